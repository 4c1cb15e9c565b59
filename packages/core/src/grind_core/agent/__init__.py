"""The companion. `run_agent` is the way in."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from grind_core.agent.run import compact_conversation, run_agent
    from grind_core.agent.warming import warm_up

__all__ = ["compact_conversation", "run_agent", "warm_up"]


def __getattr__(name: str) -> Any:
    # Loaded on first use, so that listing conversations does not import the tools.
    if name in __all__:
        module = "warming" if name == "warm_up" else "run"
        return getattr(import_module(f"{__name__}.{module}"), name)
    raise AttributeError(name)

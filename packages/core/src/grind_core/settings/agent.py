"""The model and the companion."""

import os

from grind_core.settings.section import Section


class AgentSettings(Section):
    model: str | None = None


def from_environment() -> dict[str, str]:
    return {"model": model} if (model := os.environ.get("GRIND_MODEL")) else {}

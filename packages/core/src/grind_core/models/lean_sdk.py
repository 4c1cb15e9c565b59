"""Importing OpenAI's SDK without its typed models, which take over half of the time.

Grind sends and reads plain JSON, so it needs none of them. This is for a process that only Grind
runs in: a program that uses the SDK itself should get it as its makers load it.
"""

import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import ModuleType
from typing import Any


class _OnFirstUse(SourceFileLoader):
    """Runs a package's `__init__` when a name is asked of it. Its modules import as usual."""

    def exec_module(self, module: ModuleType) -> None:
        def load(name: str) -> Any:
            del module.__getattr__
            SourceFileLoader.exec_module(self, module)
            return getattr(module, name)

        vars(module)["__getattr__"] = load


class _TypePackages:
    @staticmethod
    def find_spec(
        name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path) if f"{name}.".startswith("openai.types.") else None
        if spec and spec.submodule_search_locations and isinstance(spec.loader, SourceFileLoader):
            spec.loader = _OnFirstUse(name, spec.loader.path)
        return spec


def defer_sdk_types() -> None:
    if "openai" not in sys.modules and _TypePackages not in sys.meta_path:
        sys.meta_path.insert(0, _TypePackages)

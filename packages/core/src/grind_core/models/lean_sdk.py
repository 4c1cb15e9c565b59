"""Importing only as much of an SDK as is used.

The packages named here begin by importing thousands of typed models, and Grind sends and reads
plain JSON. This is for a process that only Grind runs in: a program that uses an SDK itself should
get it as its makers load it.
"""

import re
import sys
from collections.abc import Sequence
from functools import cached_property
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import ModuleType
from typing import Any

# `openai` itself is not among them: its `__init__` holds settings as well as imports.
_PACKAGES = r"anthropic|(anthropic|openai)\.types(\..+)?"
_IMPORT = r"(?m)^from (\.[\w.]+) import (\([^)]*|.*)"


class _NameByName(SourceFileLoader):
    """Takes each name from where the `__init__` would. A name it cannot place runs the whole."""

    @cached_property
    def _homes(self) -> dict[str, tuple[str, str]]:
        """For each name that the `__init__` imports: from which module, and its name there."""
        source = re.sub(r"#.*", "", self.get_source(self.name) or "")
        return {
            alias or name: (module, name)
            for module, names in re.findall(_IMPORT, source)
            for name, alias in re.findall(r"(\w+)(?: as (\w+))?", names)
        }

    def exec_module(self, module: ModuleType) -> None:
        def load(name: str) -> Any:
            if home := self._homes.get(name):
                return getattr(import_module(home[0], self.name), home[1])
            if PathFinder.find_spec(f"{self.name}.{name}", module.__path__):
                return import_module(f".{name}", self.name)
            del module.__getattr__
            SourceFileLoader.exec_module(self, module)
            return getattr(module, name)

        vars(module)["__getattr__"] = load


class _Finder:
    @staticmethod
    def find_spec(
        name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if not (name.startswith(("anthropic", "openai")) and re.fullmatch(_PACKAGES, name)):
            return None
        spec = PathFinder.find_spec(name, path)
        if spec and spec.submodule_search_locations and isinstance(spec.loader, SourceFileLoader):
            spec.loader = _NameByName(name, spec.loader.path)
        return spec


def import_sdks_sparingly() -> None:
    sys.meta_path.insert(0, _Finder)

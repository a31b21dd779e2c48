"""Lets a program import a module or a name from where an earlier release had it. `moves.py` is the table."""

import sys
from collections.abc import Sequence
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import ModuleType

from whyred.moves import MOVED_MODULES, MOVED_NAMES, REMOVED_PACKAGES


def serve_old_paths() -> None:
    if not any(isinstance(finder, _Finder) for finder in sys.meta_path):
        sys.meta_path.insert(0, _Finder())


class _Finder:
    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name in MOVED_MODULES:
            return ModuleSpec(name, _AliasLoader(name, ""))
        if name in REMOVED_PACKAGES:
            return ModuleSpec(name, None, is_package=True)
        if name in MOVED_NAMES and (spec := PathFinder.find_spec(name, path)) and spec.origin:
            spec.loader = _ForwardingLoader(name, spec.origin)
            return spec
        return None


class _AliasLoader(SourceFileLoader):
    """The old path gives the very module that the new one does, so classes and patches are shared."""

    def exec_module(self, module: ModuleType) -> None:
        sys.modules[self.name] = import_module(MOVED_MODULES[self.name])


class _ForwardingLoader(SourceFileLoader):
    """Loads a module that has lost some names, and looks those up in their new places on demand."""

    def exec_module(self, module: ModuleType) -> None:
        super().exec_module(module)
        moved = MOVED_NAMES[self.name]

        def find_moved(name: str) -> object:
            if name not in moved:
                raise AttributeError(f"module {self.name!r} has no attribute {name!r}")
            new_module, _, new_name = moved[name].partition(":")
            return getattr(import_module(new_module or self.name), new_name)

        vars(module)["__getattr__"] = find_moved

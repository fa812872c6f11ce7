"""Imports a module of ours once another package is there, without importing that package."""

from __future__ import annotations

import sys
import warnings
from collections.abc import Sequence
from importlib import import_module
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any


def _import_follower(follower: str) -> None:
    """A version of the package that we cannot work with must still import."""
    try:
        import_module(follower)
    except Exception as error:
        warnings.warn(f"{follower} could not be imported: {error!r}", RuntimeWarning, stacklevel=1)


class _Watcher:
    """A finder that leaves the finding to the others."""

    def __init__(self, package: str, follower: str) -> None:
        self.package, self.follower = package, follower

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name != self.package or self.follower in sys.modules:
            return None
        later = sys.meta_path[sys.meta_path.index(self) + 1 :]
        finds = (x.find_spec(name, path, target) for x in later if hasattr(x, "find_spec"))
        spec = next(filter(None, finds), None)
        if spec is not None and hasattr(spec.loader, "exec_module"):
            spec.loader = _Loader(spec, self.follower)  # type: ignore[assignment]
        return spec


class _Loader:
    """Stands for a package's own loader, until that has been asked to run the package."""

    def __init__(self, spec: ModuleSpec, follower: str) -> None:
        self._spec, self._follower = spec, follower
        self._loader: Any = spec.loader

    def __getattr__(self, name: str) -> Any:
        return getattr(self._loader, name)

    def exec_module(self, module: ModuleType) -> None:
        self._spec.loader = module.__loader__ = self._loader
        self._loader.exec_module(module)
        _import_follower(self._follower)


def import_after(package: str, follower: str) -> None:
    if sys.modules.get(package) is None:
        sys.meta_path.insert(0, _Watcher(package, follower))
    else:
        _import_follower(follower)

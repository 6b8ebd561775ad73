"""Has Python import a worktree's own code, where `pip install -e` points at another checkout.

fleet puts this file's folder on PYTHONPATH. FLEET_TREES lists, as JSON, each worktree with the roots of its
packages and a pattern for the other checkouts of its repo.
"""

from __future__ import annotations

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from importlib.machinery import ModuleSpec
    from types import ModuleType

TREES: list[tuple[str, list[str], list[str]]] = []


def own(path: str) -> str:
    """Where `path` is in a worktree, if it lies in another checkout and is no installed package."""
    from fnmatch import fnmatchcase

    parts = os.path.realpath(path).split(os.sep)
    if "site-packages" in parts or (os.path.realpath(path) + os.sep).startswith(
        os.path.realpath(sys.base_prefix) + "/lib/"
    ):
        return path
    for end in range(len(parts), 1, -1):
        above = os.sep.join(parts[:end])
        for tree, _, others in TREES:
            if above == tree:
                return path
            if any(other.count(os.sep) == end - 1 and fnmatchcase(above, other) for other in others):
                return os.path.join(tree, *parts[end:])
    return path


class OwnCodeFinder:
    """Asks the finders that installed packages have added, and sends what they find to the worktree."""

    def __init__(self, finder: object) -> None:
        self.finder = finder

    def __getattr__(self, name: str) -> object:
        return getattr(self.finder, name)

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        spec: ModuleSpec | None = self.finder.find_spec(name, path, target)  # type: ignore[attr-defined]
        if (
            spec is None
            or not spec.origin
            or not os.path.isabs(spec.origin)
            or own(spec.origin) == spec.origin
        ):
            return spec
        from importlib.util import spec_from_file_location

        return spec_from_file_location(name, own(spec.origin)) if os.path.exists(own(spec.origin)) else None


def prefer_own_code() -> None:
    from json import loads

    TREES.extend(loads(os.environ.get("FLEET_TREES", "[]")))
    paths = [own(entry) if os.path.isabs(entry) else entry for entry in sys.path]
    # After the standard library, so that a module of the project's hides none of it.
    installed = next((at for at, entry in enumerate(paths) if entry.endswith("-packages")), len(paths))
    paths[installed:installed] = [root for _, roots, _ in TREES for root in roots]
    sys.path[:] = dict.fromkeys(paths)
    for at, finder in enumerate(sys.meta_path):
        if "editable" in getattr(finder, "__module__", "").lower():
            sys.meta_path[at] = OwnCodeFinder(finder)


def run_the_one_that_this_hides() -> None:
    from importlib.machinery import PathFinder
    from importlib.util import module_from_spec

    # The folder of another fleet's copy of this file has the same name.
    here = os.path.basename(os.path.dirname(__file__))
    spec = PathFinder.find_spec(
        "sitecustomize", [entry for entry in sys.path if os.path.basename(entry) != here]
    )
    if spec and spec.loader:
        spec.loader.exec_module(module_from_spec(spec))


prefer_own_code()
run_the_one_that_this_hides()

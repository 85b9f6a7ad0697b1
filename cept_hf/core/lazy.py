"""Public names that are imported on first use: training's libraries take seconds, and prediction needs none."""

import importlib
from collections.abc import Callable


def lazy_names(package: str, **modules: str) -> Callable[[str], object]:
    """A module-level `__getattr__`, given the submodule of each name."""

    def get(name: str) -> object:
        if name not in modules:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        return getattr(importlib.import_module(f"{package}.{modules[name]}"), name)

    return get

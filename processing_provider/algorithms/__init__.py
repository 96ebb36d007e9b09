"""One thin class per algorithm, in a module that is named by its id."""

from importlib import import_module
from inspect import getmembers, isclass
from pkgutil import iter_modules


def algorithm_classes() -> list[type]:
    modules = (import_module(f"{__name__}.{each.name}") for each in iter_modules(__path__))
    return [c for m in modules for _, c in getmembers(m, isclass) if c.__module__ == m.__name__]

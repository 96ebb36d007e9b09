"""One thin class per algorithm, in a module that is named by its id."""

from inspect import getmembers, isclass
from pkgutil import iter_modules


def algorithm_classes() -> list[type]:
    """Return the class of every algorithm.

    On a reload, QGIS forgets only the modules that came through `__import__`. Any other would go on
    running the former code, and report its runs to the former dock.
    """
    names = [f"{__name__}.{each.name}" for each in iter_modules(__path__)]
    modules = [__import__(name, fromlist=["__name__"]) for name in names]
    return [c for m in modules for _, c in getmembers(m, isclass) if c.__module__ == m.__name__]

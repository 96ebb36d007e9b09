"""The Processing algorithms: one thin class each, in a module that is named by its id."""

from inspect import getmembers, isclass
from pkgutil import iter_modules


def algorithm_classes() -> list[type]:
    """Return the class of every algorithm.

    On a reload, QGIS forgets only the modules that came through `__import__`. Any other would go on
    running the former code, and report its runs to the former dock.
    """
    classes: list[type] = []
    for entry in iter_modules(__path__):
        module = __import__(f"{__name__}.{entry.name}", fromlist=["__name__"])
        members = getmembers(module, isclass)
        classes += [cls for _, cls in members if cls.__module__ == module.__name__]
    return classes

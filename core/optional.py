"""The libraries that only some inputs of the Python interface need."""

from __future__ import annotations

import importlib
import sys
from typing import Any

from .errors import MissingLibraryError
from .language import tr


def library(module: str) -> Any:
    """Import a module, or say how to install it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        name = module.partition(".")[0]
        text = tr("This input needs {name}. Run: pip install {name}", name=name)
        raise MissingLibraryError(text) from error


def is_instance(value: Any, module: str, *kinds: str) -> bool:
    """Tell whether a value is of one of a module's classes, without importing that module."""
    loaded = sys.modules.get(module)
    return loaded is not None and isinstance(value, tuple(getattr(loaded, kind) for kind in kinds))

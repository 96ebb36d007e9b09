"""scikit-learn, which QGIS does not ship, and how to get it."""

from __future__ import annotations

import importlib
import platform
import sys
from pathlib import Path

from .errors import MissingLibraryError
from .language import tr

_MODULES = (
    "cluster",
    "cross_decomposition",
    "decomposition",
    "discriminant_analysis",
    "ensemble",
    "isotonic",
    "linear_model",
    "neighbors",
    "svm",
)


def require_scikit_learn() -> None:
    """Import the parts of scikit-learn that the core uses, or say how to install it.

    Call this on the main thread: on Windows, the first import of a compiled module from a worker
    can crash QGIS.
    """
    try:
        for module in _MODULES:
            importlib.import_module(f"sklearn.{module}")
    except ImportError as error:
        advice = install_advice(platform.system(), Path(sys.prefix))
        raise MissingLibraryError(
            tr(
                "This needs scikit-learn, which QGIS's Python cannot import ({error}). {advice} "
                "Then restart QGIS. Only models, k-means and connected regions need it.",
                error=error,
                advice=advice,
            )
        ) from error


def install_advice(system: str, prefix: Path) -> str:
    """How to add scikit-learn to the Python at `prefix` on this operating system."""
    if (prefix / "conda-meta").is_dir():
        return tr(
            'Run: conda install --prefix "{prefix}" -c conda-forge scikit-learn.', prefix=prefix
        )
    if system == "Windows":
        return tr(
            "Run OSGeo4W Setup and add the package python3-scikit-learn, or open the OSGeo4W Shell "
            "and run: python -m pip install scikit-learn."
        )
    if system == "Darwin":
        return tr(
            'Install the qpip plugin, which offers to add it, or run in Terminal: "{python}" -m '
            "pip install scikit-learn.",
            python=prefix / "bin" / "python3",
        )
    return tr(
        "Install your distribution's package: 'sudo apt install python3-sklearn' on Debian and "
        "Ubuntu, 'sudo dnf install python3-scikit-learn' on Fedora."
    )

"""The libraries that the product needs, and how to get them. This imports none of them at first."""

from __future__ import annotations

import importlib
import platform
import re
import sys
from collections.abc import Iterable
from pathlib import Path

from .errors import MissingLibraryError
from .language import tr

#: Without these, nothing runs. The others of requirements.txt are needed only to fit models.
BASICS = ("numpy", "scipy", "matplotlib", "jinja2")
_SKLEARN_MODULES = (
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


def lowest_versions() -> dict[str, str]:
    """Return the lowest supported version of each library in requirements.txt, by name."""
    lines = (Path(__file__).parents[1] / "requirements.txt").read_text(encoding="utf-8").split()
    return dict(line.split(">=") for line in lines)


def missing_libraries_message(names: Iterable[str]) -> str:
    """Return a message on which of these libraries are missing or too old, and how to get them.

    It is '' if all are there.
    """
    lowest = lowest_versions()
    faults = {}
    for name in names:
        try:
            installed = importlib.import_module(name.replace("scikit-learn", "sklearn")).__version__
        except ImportError:
            installed = ""
        if _version_numbers(installed) < _version_numbers(lowest[name]):
            text = tr("{name} {lowest} or later ({found} is installed)")
            faults[name] = text.format(
                name=name, lowest=lowest[name], found=installed or tr("none")
            )
    if not faults:
        return ""
    wanted = {name: lowest[name] for name in faults}
    return tr(
        "GeoHoldout needs {libraries}. {advice} Then restart QGIS.",
        libraries=tr(", ").join(faults.values()),
        advice=install_advice(wanted, platform.system(), Path(sys.prefix)),
    )


def require_scikit_learn() -> None:
    """Import the parts of scikit-learn that the core uses, or say how to install it.

    On Windows, call this on the main thread: the first import of a compiled module from a worker
    can crash QGIS there.
    """
    if lacking := missing_libraries_message(
        name for name in lowest_versions() if name not in BASICS
    ):
        only = tr("Only models, k-means and connected regions need that.")
        raise MissingLibraryError(f"{lacking} {only}")
    for module in _SKLEARN_MODULES:
        importlib.import_module(f"sklearn.{module}")


def install_advice(wanted: dict[str, str], system: str, prefix: Path) -> str:
    """Return a message on how to get at least these versions into the Python at `prefix`."""
    pins = " ".join(f'"{name}>={version}"' for name, version in wanted.items())
    if (prefix / "conda-meta").is_dir():
        return tr(
            'Run: conda install --prefix "{prefix}" -c conda-forge {pins}.',
            prefix=prefix,
            pins=pins,
        )
    if system == "Windows":
        return tr(
            "Run OSGeo4W Setup, and add or update {packages}. A QGIS whose packages are too old "
            "needs a newer installer.",
            packages=", ".join(f"python3-{name}" for name in wanted),
        )
    app = next((folder for folder in (prefix, *prefix.parents) if folder.suffix == ".app"), None)
    if system == "Darwin" and app:
        folders = (app / "Contents/MacOS/bin", app / "Contents/MacOS")
        pythons = (path for folder in folders for path in sorted(folder.glob("python3*")))
        python = next(pythons, "python3")
        # QGIS's own GDAL is built for its numpy's major version.
        major = _version_numbers(getattr(sys.modules.get("numpy"), "__version__", "1"))[0]
        return tr(
            'Install a current QGIS, or run in Terminal: "{python}" -m pip install --user {pins}.',
            python=python,
            pins=f'{pins} "numpy<{major + 1}"',
        )
    return tr(
        "Install your distribution's packages ('sudo apt install {packages}' on Debian and "
        "Ubuntu), or if those are too old, run: python3 -m pip install --user {pins}.",
        packages=" ".join(f"python3-{name.replace('scikit-learn', 'sklearn')}" for name in wanted),
        pins=pins,
    )


def _version_numbers(version: str) -> list[int]:
    return [int(part) for part in re.findall(r"\d+", version)[:3]]

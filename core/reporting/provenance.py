"""Checks whether a replay reproduces a run's record: input fingerprints, versions and results."""

from __future__ import annotations

import hashlib
import math
import platform
import re
import sys
from collections.abc import Iterable, Iterator
from typing import Any

from .. import __version__
from ..geo.sources import chunks_of
from ..language import tr
from ..progress import Progress
from .migration import RETIRED, was_not_measured
from .record import Record
from .schema import PARTS, absent_keys, part_schema

#: Figures agree when they differ by no more than rounding could explain.
TOLERANCE = 1e-6
#: The parts of a record that describe the run, not its results. A `legend` may come from a
#: layer's style, which is no part of its fingerprint.
CIRCUMSTANCES = (
    *("format", "version", "migrated_from", "versions"),
    *("inputs", "notes", "data_notes", "replay", "legend"),
)
#: The keys that hold wording, which changes with the language and the release.
WORDING = (
    *("name", "basis", "weights", "reason", "block_reason"),
    *("finding", "FINDING", "sentence", "limits", "next_steps", "label_copies"),
    *("why", "next_step"),
    *("best", "first", "second"),  # The names of models that are compared.
)


def library_versions() -> dict[str, str]:
    """Return the versions of GeoHoldout, of Python, and of the libraries that are loaded."""
    modules = {"numpy": "numpy", "scipy": "scipy", "GDAL": "osgeo.gdal", "scikit-learn": "sklearn"}
    versions = {
        library: sys.modules[module].__version__
        for library, module in modules.items()
        if module in sys.modules
    }
    return {"GeoHoldout": __version__, "Python": platform.python_version(), **versions}


def file_fingerprint(paths: Iterable[str], progress: Progress) -> str:
    """Return the SHA-256 of the files' bytes, one file after the other."""
    digest = hashlib.sha256()
    for path in paths:
        for chunk in chunks_of(path, 1 << 24):
            progress.update(1)
            digest.update(chunk)
    return digest.hexdigest()


def rows_fingerprint(rows: Iterable[bytes]) -> str:
    """Return the SHA-256 of the rows' sorted digests, so that their order does not matter."""
    digests = sorted(hashlib.sha256(row).digest() for row in rows)
    return hashlib.sha256(b"".join(digests)).hexdigest()


def lost_parts(old: Record, new: Record) -> list[str]:
    """Return the results and keys that the `new` record has, and the `old` one lacks.

    A record that has lost them is damaged, and any replay would agree with it.
    """
    lost = [key for key in new["results"] if key not in old["results"]]
    for part in (new.keys() & PARTS.keys()) - {"legend"}:  # Earlier records have no legend.
        schema = part_schema(new["algorithm"], part)
        lost += absent_keys(old[part], schema) if part in old else [part]
    return sorted(lost)


def compare_records(old: Record, new: Record) -> Record:
    """Return whether a replay reproduced a record, and the inputs, versions and results changed."""
    inputs = [
        name
        for name, given in old["inputs"].items()
        if isinstance(given, dict)
        and given.get("fingerprint") != new["inputs"][name]["fingerprint"]
    ]
    versions = [
        tr(
            "{library} {old} then, {new} now",
            library=name,
            old=version,
            new=new["versions"].get(name, tr("not used")),
        )
        for name, version in old["versions"].items()
        if version != new["versions"].get(name)
    ]
    parts = sorted(set(old) - set(CIRCUMSTANCES), key=lambda part: (part != "results", part))
    results = list(_differences({part: old[part] for part in parts}, new, "", old))
    return {
        "reproduced": not inputs and not results,
        "inputs": inputs,
        "versions": versions,
        "results": results[:20],
        "result_count": len(results),
    }


def _is_wording(path: str, key: str) -> bool:
    """Return whether a key holds our own wording. Class names and model parameters never do."""
    is_class_name = key == "name" and re.search(r"\.classes\[\d+\]$", path)
    is_parameter = ".parameters" in path
    return key in WORDING and not (is_class_name or is_parameter)


def _differences(old: Any, new: Any, path: str, record: Record) -> Iterator[str]:
    """Yield a line for each value that differs, and at most one for a list.

    What later releases add to a record is no difference.
    """
    if isinstance(old, dict) and isinstance(new, dict):
        for key, value in old.items():
            is_gone = path == "results" and key in RETIRED
            if not (
                is_gone or _is_wording(path, key) or was_not_measured(record, path, key, value)
            ):
                yield from _differences(value, new.get(key), f"{path}.{key}".lstrip("."), record)
    elif isinstance(old, list) and isinstance(new, list):
        if len(old) != len(new):
            yield tr(
                "{path}: {old:,} entries then, {new:,} now", path=path, old=len(old), new=len(new)
            )
            return
        for index, (old_item, new_item) in enumerate(zip(old, new)):
            for line in _differences(old_item, new_item, f"{path}[{index}]", record):
                yield line
                return
    elif isinstance(old, (int, float)) and isinstance(new, (int, float)):
        if not math.isclose(old, new, rel_tol=TOLERANCE, abs_tol=1e-9):
            yield _changed(path, f"{old:.7g}", f"{new:.7g}")
    elif old != new:
        yield _changed(path, str(old)[:80], str(new)[:80])


def _changed(path: str, old: str, new: str) -> str:
    return tr("{path}: {old} then, {new} now", path=path, old=old, new=new)

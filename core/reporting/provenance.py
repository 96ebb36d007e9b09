"""What a record needs to be run again: fingerprints, library versions, and a comparison."""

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
#: The parts of a record that describe the run, not its results.
CIRCUMSTANCES = (
    *("format", "version", "migrated_from", "versions"),
    *("inputs", "notes", "data_notes", "replay"),
)
#: The keys that hold wording, which changes with the language and the release.
WORDING = (
    *("name", "basis", "weights", "reason", "block_reason"),
    *("finding", "FINDING", "sentence", "limits", "next_steps", "label_copies"),
    *("why", "next_step"),
)


def library_versions() -> dict[str, str]:
    names = {"numpy": "numpy", "scipy": "scipy", "GDAL": "osgeo.gdal", "scikit-learn": "sklearn"}
    versions = {
        n: sys.modules[name].__version__ for n, name in names.items() if name in sys.modules
    }
    return {"GeoHoldout": __version__, "Python": platform.python_version(), **versions}


def file_fingerprint(paths: Iterable[str], progress: Progress) -> str:
    """SHA-256 of the files' bytes, one after the other."""
    digest = hashlib.sha256()
    for path in paths:
        for chunk in chunks_of(path, 1 << 24):
            progress.update(1)
            digest.update(chunk)
    return digest.hexdigest()


def rows_fingerprint(rows: Iterable[bytes]) -> str:
    """SHA-256 of the rows' own sorted digests, so that their order does not matter."""
    return hashlib.sha256(
        b"".join(sorted(hashlib.sha256(row).digest() for row in rows))
    ).hexdigest()


def lost_parts(old: Record, new: Record) -> list[str]:
    """The results and parts that a record has lost. Without them, any replay would agree."""
    lost = [key for key in new["results"] if key not in old["results"]]
    for part in new.keys() & PARTS.keys():
        schema = part_schema(new["algorithm"], part)
        lost += absent_keys(old[part], schema) if part in old else [part]
    return sorted(lost)


def compare_records(old: Record, new: Record) -> Record:
    """Whether a replay reproduced a record, and what differs in inputs, versions and results."""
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
    """Class names and a model's parameters are the user's own, whatever their keys."""
    users = ".parameters" in path or (key == "name" and re.search(r"\.classes\[\d+\]$", path))
    return key in WORDING and not users


def _differences(old: Any, new: Any, path: str, record: Record) -> Iterator[str]:
    """What later releases add to a record is no difference. A list gives at most one."""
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
        for index, pair in enumerate(zip(old, new)):
            for line in _differences(pair[0], pair[1], f"{path}[{index}]", record):
                yield line
                return
    elif isinstance(old, (int, float)) and isinstance(new, (int, float)):
        if not math.isclose(old, new, rel_tol=TOLERANCE, abs_tol=1e-9):
            yield _changed(path, f"{old:.7g}", f"{new:.7g}")
    elif old != new:
        yield _changed(path, str(old)[:80], str(new)[:80])


def _changed(path: str, old: str, new: str) -> str:
    return tr("{path}: {old} then, {new} now", path=path, old=old, new=new)

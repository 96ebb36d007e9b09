"""The folder, inside a map's own, that holds the labels which teach that map."""

from __future__ import annotations

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ...core.geo.writing import unwritable
from ..maps.bundle import MapBundle
from ..runs.recorded_inputs import path_of

_SETTINGS = "settings.json"


@dataclass(frozen=True)
class LessonFolder:
    """The paths of the files that teach one map, and the settings that are kept with them.

    Those are `is_open`, while the dock shows the Teach page, the `required` score, and the answers
    that were `copied` from the check.
    """

    path: Path

    @classmethod
    def of(cls, bundle: MapBundle | None) -> LessonFolder | None:
        """Return where a map is taught, starting from its points. Only Improve's maps can be."""
        if bundle is None or bundle.folder is None or bundle.points is None:
            return None
        if bundle.points_folder == bundle.folder:
            return cls(bundle.folder.path / "teaching")
        points = path_of(bundle.points) or Path(bundle.points.providerType(), "points")
        return cls(bundle.folder.path / f"teaching from {points.parent.name} {points.stem}")

    @property
    def polygons(self) -> Path:
        """The file of the polygons."""
        return self.path / "polygons.gpkg"

    def batch(self, tried: int) -> Path:
        """Return the file of the points that are drawn once so many have been `tried`."""
        return self.path / f"points_after_{tried:04}.gpkg"

    def batches(self) -> list[int]:
        """Return, in order, how many points had been labelled or skipped before each batch."""
        endings = (file.stem.rpartition("_")[2] for file in self.path.glob("points_after_*.gpkg"))
        return sorted(int(ending) for ending in endings if ending.isdecimal())

    def settings(self) -> dict[str, Any]:
        """Read the settings. A damaged file has none."""
        try:
            stored = json.loads((self.path / _SETTINGS).read_bytes())
        except (OSError, ValueError):
            return {}
        return stored if isinstance(stored, dict) else {}

    def store(self, **settings: object) -> None:
        """Change some of the settings."""
        text = json.dumps({**self.settings(), **settings})
        try:
            self.path.mkdir(exist_ok=True)
            (self.path / _SETTINGS).write_text(text, encoding="utf-8")
        except OSError as error:
            raise unwritable(str(self.path), error.strerror) from error

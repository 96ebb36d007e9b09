"""A map together with its check points, its folder and its accuracy statement."""

from __future__ import annotations

import os
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any

from qgis.core import QgsProject

from ...core.errors import InputError
from ...core.reporting.record import Record
from ...processing_provider import compat
from ...processing_provider.input_provenance import local_file
from ...processing_provider.layers import raster_source
from ..runs.recorded_inputs import fingerprint_of, path_of
from .judgement_folder import JudgementFolder, folder_holding
from .map_folder import AREA, HELD_OUT_STATEMENT, MapFolder, record_at

STATEMENT = "accuracy_statement"
#: How the files of the plans that the dock draws begin.
PLAN = "validation_points"
#: The custom property of a layer of points that holds the id of the map that they were drawn for.
DRAWN_FOR = "geoholdout/drawn_for"


@dataclass(frozen=True)
class Statement:
    """The accuracy statement of one map. `record` is None until it has been delivered."""

    page: Path
    record: Record | None = None

    def outputs(self) -> dict[str, str]:
        """Return the destinations to give to Map accuracy and areas."""
        return {"STATEMENT": str(self.page), "RECORD": str(self.page.with_suffix(".json"))}


@dataclass(frozen=True)
class MapBundle:
    """A map, the points that check it, and another map to compare, by the ids of their layers.

    All else is read from the files beside the map, so it cannot be another map's, and it is the
    same after a restart. A map that was made elsewhere has no `folder`, and no known inputs.
    """

    map_id: str
    points_id: str = ""
    other_id: str = ""

    @property
    def map(self) -> Any:
        """The map's layer, or None if that has been removed."""
        return QgsProject.instance().mapLayer(self.map_id)

    @property
    def points(self) -> Any:
        """The points' layer, or None if there is none."""
        return QgsProject.instance().mapLayer(self.points_id)

    @property
    def other(self) -> Any:
        """The layer of the map that it is compared with, or None."""
        return QgsProject.instance().mapLayer(self.other_id)

    @property
    def has_labels(self) -> bool:
        """Whether any of its points has been labelled."""
        features = () if self.points is None else self.points.getFeatures()
        return not all(compat.is_null(point["label"]) or point["label"] == "" for point in features)

    @property
    def folder(self) -> MapFolder | None:
        """The folder in which Improve made the map."""
        return MapFolder.holding(self.map, "PREDICTION")

    @property
    def points_folder(self) -> MapFolder | None:
        """The folder of the map that the points were drawn for, which may be an earlier one."""
        return None if self.points is None else folder_holding(self.points, "CHECK_POINTS")

    @property
    def drawn_for(self) -> Any:
        """The layer of the map that the dock drew the points for, if the project knows it."""
        folder = self.points_folder
        if isinstance(folder, JudgementFolder):
            layers = folder.given("MAP")
            return next(
                (layer for layer in (self.map, self.other, *layers) if layer in layers), None
            )
        key = "" if self.points is None else str(self.points.customProperty(DRAWN_FOR, ""))
        return QgsProject.instance().mapLayer(key)

    @property
    def area(self) -> Path | None:
        """The area in which the points were drawn, if that was not the whole map."""
        folder = self.points_folder or self._clipped_folder()
        return folder.path / AREA if folder and (folder.path / AREA).is_file() else None

    @property
    def held_out_statement(self) -> Path | None:
        """For a taught map, the statement that rests on the points which taught it."""
        page = self.folder.path / HELD_OUT_STATEMENT if self.folder else None
        return page if page and page.is_file() else None

    def record(self) -> Record | None:
        """Read the record of the run that made the map, which names its inputs."""
        return self.folder.record() if self.folder else None

    def statement(self) -> Statement:
        """Find the map's statement, or else where it is to be written."""
        if self.folder:
            page = self.folder.path / f"{STATEMENT}.html"
            record = record_at(page.with_suffix(".json"))
            is_its_statement = (
                record is not None and page.is_file() and self._is_about_map(record, page)
            )
            return Statement(page, record if is_its_statement else None)
        # Two maps may share a folder and a stem, or even a file.
        for number in count(1):
            page = self._page_beside_map(number)
            record = record_at(page.with_suffix(".json"))
            if record is None or self._is_about_map(record, page):
                break
        return Statement(page, record if page.is_file() else None)

    def is_current(self, statement: Statement) -> bool:
        """Return whether a statement rests on the map and on the labels as they are now."""
        if statement.record is None or self.points is None:
            return False
        path = path_of(self.map)
        if path and not self.folder and path.stat().st_mtime > statement.page.stat().st_mtime:
            return False
        compared = statement.record["inputs"].get("OTHER_MAP")
        other_name = None if self.other is None else self.other.name()
        if (compared and compared["name"]) != other_name:
            return False
        stated = statement.record["inputs"]["LABELS"]["fingerprint"]
        return bool(stated == fingerprint_of(self.points_id))

    def _clipped_folder(self) -> MapFolder | None:
        """The folder of the map that a plan was drawn for, if that map has only its area."""
        folder = None if self.drawn_for is None else MapFolder.holding(self.drawn_for)
        record = folder.record() if folder else None
        return folder if record and record["inputs"].get("CLIP") else None

    def _page_beside_map(self, number: int) -> Path:
        """Return a path for the statement of a map that has no folder.

        It lies beside the map, or beside the points if the dock drew those or the map's own folder
        cannot be written.
        """
        map_path = path_of(self.map)
        points = None if self.points is None else path_of(self.points)
        is_plan = points is not None and points.name.startswith(PLAN)
        is_judged = isinstance(self.points_folder, JudgementFolder)
        paths = [points, map_path] if is_plan or is_judged else [map_path, points]
        folders = [path.parent for path in paths if path and os.access(path.parent, os.W_OK)]
        if not folders:
            raise InputError(
                "No statement can be written beside '{layer}'. Export it to a folder of your own, "
                "and choose that copy.",
                layer=self.map.name(),
            )
        stem = map_path.stem if map_path else "map"
        ending = f"_{number}" if number > 1 else ""
        return folders[0] / f"{stem}_{STATEMENT}{ending}.html"

    def _is_about_map(self, record: Record, page: Path) -> bool:
        """Return whether the record of the statement at `page` names this map."""
        origin = record["inputs"].get("MAP", {})
        path, parts = local_file(raster_source(self.map))
        if path is None:
            return bool(origin.get("name") == self.map.name())
        stated = origin.get("relative_path") or origin.get("path") or ""
        return bool((page.parent / stated).resolve() == path and origin.get("parts") == parts)

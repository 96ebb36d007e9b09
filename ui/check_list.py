"""The points of a plan in their order, whose labels are saved as they are entered."""

from __future__ import annotations

import json
from dataclasses import replace
from pathlib import Path
from typing import Any

from qgis.core import QgsProject

from ..core.errors import InputError
from ..core.fieldwork.reference_sample import SKIPPED
from ..core.language import tr
from ..core.progress import Progress
from ..core.samples.labels import is_blank
from ..core.samples.raster import Raster
from ..core.samples.task import Task
from ..core.workflows.steps.reference_points import MapRequest
from ..processing_provider import compat
from ..processing_provider.algorithms.mapaccuracy import read_map_request
from ..processing_provider.arguments import read_arguments
from ..processing_provider.command import bare_context
from ..processing_provider.layers import raster_source
from .bundle import MapBundle
from .jobs import algorithm
from .keeping import is_temporary, keep_map, keep_points
from .label_writing import must, refuse_edits, write_label, writing
from .map_folder import MapFolder


def open_check(bundle: MapBundle | None, root: Path) -> CheckList:
    """Return a map's check. What of it would go with the session is first saved under `root`."""
    if bundle is None or bundle.points is None:
        raise InputError(
            "Improve makes a map and its check points. Or choose any map, and a sampling plan "
            "of it."
        )
    refuse_edits(bundle.points)
    if is_temporary(bundle.points) or is_temporary(bundle.map):
        folder = MapFolder.new(root)
        if is_temporary(bundle.points):
            keep_points(bundle.points, folder)
        if is_temporary(bundle.map):
            keep_map(bundle.map, folder)
    return CheckList(bundle)


class CheckList:
    """The points that check a bundle's map.

    `position` is the point that is shown, in the plan's order. Beyond the last, all are done.
    """

    def __init__(self, bundle: MapBundle) -> None:
        self.bundle = bundle
        self.points = points = bundle.points
        self.map = map_layer = bundle.map
        area = bundle.area
        raster = Raster(raster_source(map_layer))
        self.has_numbers = not (raster.is_integer or raster.has_classes)
        self._refuse_other_kind()
        with writing(points) as provider:
            if points.fields().lookupField(SKIPPED) < 0:
                must(provider.addAttributes([compat.field(SKIPPED, int)]), points)
        points.updateFields()
        task = Task.NUMBERS if self.has_numbers else Task.CLASSES
        #: Of Map accuracy and areas.
        self.parameters = {"MAP": map_layer.id(), "LABELS": points.id(), "FIELD": "label"}
        self._features = list(points.getFeatures())
        classes = {} if self.has_numbers else self._classes(raster.legend)
        self.choices = [*classes.values()]
        names = {str(code): str(label) for code, (_, label) in classes.items()}
        self.parameters.update(
            TASK=int(task), AREA=area and str(area), CLASS_NAMES=json.dumps(names)
        )
        with bare_context() as context:
            context.setProject(QgsProject.instance())
            arguments = read_arguments(algorithm("mapaccuracy"), self.parameters, context)
            self._request = read_map_request(arguments, Progress())
            arguments.clear()
        labels = self._request.labels
        self._cells, self._skipped = [*labels.cells], [*(labels.attributes or {})[SKIPPED]]
        self._order = sorted(range(len(self._cells)), key=lambda row: self._features[row]["site"])
        self.position = self._first_open(0)

    def __len__(self) -> int:
        return len(self._order)

    @property
    def place(self) -> Any:
        return self._features[self._order[self.position]].geometry().centroid().asPoint()

    @property
    def request(self) -> MapRequest:
        """With the labels so far."""
        labels = self._request.labels
        fields = {**(labels.attributes or {}), SKIPPED: [*self._skipped]}
        return replace(
            self._request, labels=replace(labels, cells=[*self._cells], attributes=fields)
        )

    @property
    def counts(self) -> dict[str, int]:
        labelled = sum(not is_blank(cell) for cell in self._cells)
        return {"planned": len(self), "labelled": labelled, "skipped": self._skipped.count(1)}

    def enter(self, label: object) -> None:
        """Write the shown point's label into its file, and go on. None skips the point."""
        row = self._order[self.position]
        write_label(self.points, self._features[row], label, is_skipped=label is None)
        self._cells[row] = label
        self._skipped[row] = int(label is None)
        self.position = self._first_open(self.position + 1)

    def _refuse_other_kind(self) -> None:
        """Classes entered at another map's points of numbers would spoil that map's check too."""
        folder = self.bundle.points_folder
        record = folder.record() if folder and folder != self.bundle.folder else None
        if record and bool(record["samples"]["classes"]) == self.has_numbers:
            raise InputError(
                "One of '{map}' and '{points}' is for classes, and the other for numbers. Choose "
                "the map's own points.",
                map=self.map.name(),
                points=self.points.name(),
            )

    def _first_open(self, start: int) -> int:
        rows = enumerate(self._order[start:], start)
        return next(
            (at for at, row in rows if is_blank(self._cells[row]) and not self._skipped[row]),
            len(self),
        )

    def _classes(self, legend: dict[int, str]) -> dict[int, tuple[str, object]]:
        """By code: the name, and what is written for it. The last is a class that the map lacks."""
        strata = {str(feature["stratum"]) for feature in self._features}
        codes = sorted(int(code) for code in strata if code.lstrip("-").isdecimal())
        names = legend or {code: str(code) for code in codes}
        other = max(names, default=0) + 1
        as_codes = self.points.fields().field("label").isNumeric()
        classes = {code: (name, code if as_codes else name) for code, name in names.items()}
        return {**classes, other: (tr("Another class"), other if as_codes else "other")}

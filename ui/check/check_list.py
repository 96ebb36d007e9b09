"""The check points of a map in their order, whose labels are saved as they are entered.

A check is the labelling of random points to measure a map's accuracy.
"""

from __future__ import annotations

import json
from dataclasses import replace
from pathlib import Path
from typing import Any

from qgis.core import QgsProject

from ...core.errors import InputError
from ...core.fieldwork.label_choices import Choice
from ...core.fieldwork.reference_sample import SKIPPED
from ...core.progress import Progress
from ...core.samples.labels.task import Task
from ...core.samples.labels.values import is_blank
from ...core.samples.maps.class_map import looks_like_numbers
from ...core.samples.rasters.raster import Raster
from ...core.workflows.steps.reference_points import MapRequest
from ...processing_provider import compat
from ...processing_provider.algorithms.mapaccuracy import read_map_request
from ...processing_provider.arguments import read_arguments
from ...processing_provider.command import bare_context
from ...processing_provider.layers import raster_source
from ..maps.bundle import MapBundle
from ..maps.layer_copies import is_temporary, keep_map, keep_points
from ..maps.map_folder import MapFolder
from ..runs.jobs import algorithm
from ..runs.recorded_inputs import task_of
from .class_choices import choices_for
from .label_storage import refuse_edits, require_saved, write_label, writing


def open_check(bundle: MapBundle | None, root: Path) -> CheckList:
    """Return the `CheckList` of a map. Temporary layers are first saved under `root`."""
    if bundle is None:
        raise InputError("Choose a map, or make one under Improve.")
    if bundle.points is None:
        raise InputError("This map has no points yet. Draw a sampling plan of it under Check.")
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
        self.has_numbers = _has_numbers(bundle)
        self._refuse_other_kind()
        with writing(points) as provider:
            if points.fields().lookupField(SKIPPED) < 0:
                require_saved(provider.addAttributes([compat.field(SKIPPED, int)]), points)
        points.updateFields()
        task = Task.NUMBERS if self.has_numbers else Task.CLASSES
        #: The parameters with which the algorithm Map accuracy and areas measures this map.
        self.parameters = {"MAP": map_layer.id(), "LABELS": points.id(), "FIELD": "label"}
        self._features = list(points.getFeatures())
        self.parameters.update(
            TASK=int(task), AREA=area and str(area), OTHER_MAP=bundle.other_id or None
        )
        #: The last is a class that the map lacks. A map of numbers has none.
        self.choices: tuple[Choice, ...] = ()
        if not self.has_numbers:
            offered = choices_for(bundle)
            self.choices = offered.choices
            self.parameters["CLASS_NAMES"] = json.dumps(offered.class_names[0])
            if bundle.other is not None:
                self.parameters["OTHER_CLASS_NAMES"] = json.dumps(offered.class_names[1])
        with bare_context() as context:
            context.setProject(QgsProject.instance())
            arguments = read_arguments(algorithm("mapaccuracy"), self.parameters, context)
            self._request = read_map_request(arguments, Progress())
            arguments.clear()
        labels = self._request.labels
        self._cells = [*labels.cells]
        self._skipped = [*(labels.attributes or {})[SKIPPED]]
        self._order = sorted(range(len(self._cells)), key=lambda row: self._features[row]["site"])
        self.position = self._first_open(0)

    def __len__(self) -> int:
        return len(self._order)

    @property
    def place(self) -> Any:
        """The position of the shown point, in the CRS of the points' layer."""
        return self._features[self._order[self.position]].geometry().centroid().asPoint()

    @property
    def request(self) -> MapRequest:
        """The inputs for estimating the map's accuracy, with the labels so far."""
        labels = self._request.labels
        fields = {**(labels.attributes or {}), SKIPPED: [*self._skipped]}
        return replace(
            self._request, labels=replace(labels, cells=[*self._cells], attributes=fields)
        )

    @property
    def counts(self) -> dict[str, int]:
        """How many points are `planned`, `labelled` and `skipped`."""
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
        """Refuse points that were drawn for numbers if the map has classes, and the reverse.

        Classes entered at another map's points of numbers would spoil that map's check too.
        """
        folder = self.bundle.points_folder
        record = folder.record() if folder and folder != self.bundle.folder else None
        if record and (task_of(record) == Task.NUMBERS) != self.has_numbers:
            raise InputError(
                "One of '{map}' and '{points}' is for classes, and the other for numbers. Choose "
                "the map's own points.",
                map=self.map.name(),
                points=self.points.name(),
            )

    def _first_open(self, start: int) -> int:
        """Return the first position from `start` with neither label nor skip, or else the end."""
        rows = enumerate(self._order[start:], start)
        return next(
            (at for at, row in rows if is_blank(self._cells[row]) and not self._skipped[row]),
            len(self),
        )


def _has_numbers(bundle: MapBundle) -> bool:
    """Return whether a map holds numbers rather than classes.

    Whole numbers without a legend may be either. The points were then drawn for one or other.
    """
    if record := bundle.record():
        return task_of(record) == Task.NUMBERS
    source = raster_source(bundle.map)
    raster = Raster(source)
    if bundle.points.fields().field("label").type() == compat.field("label", float).type():
        return not raster.has_classes
    return not raster.is_integer and looks_like_numbers(source)

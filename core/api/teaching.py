"""A round of teaching with a caller's points and labels."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from ..arrays import Array
from ..errors import InputError
from ..geo.grid import Grid, as_pixels
from ..geo.shapes import point_wkb
from ..language import tr
from ..mapping.model import MapModel
from ..progress import Progress
from ..samples.class_pairing import ClassNames
from ..samples.label_layer import LabelLayer
from ..samples.labels import is_blank, name_key, spelling
from ..samples.loading import SampleSource
from ..statistics.metrics import check_required
from ..teaching.new_labels import NewLabels
from ..workflows.steps.final_map import FinalMap
from ..workflows.steps.new_label_layers import joined, read_new_labels
from ..workflows.steps.taught_map import MapTeacher
from .maps import pools_of, recognise
from .points import as_array, as_cells, as_places, check_shapes, plan_fields
from .rows import TargetRows


@dataclass(frozen=True)
class Mapped:
    """What a model was made to map: a `final` map of an image, or of some `rows`."""

    final: FinalMap
    rows: TargetRows | None

    @cached_property
    def teacher(self) -> MapTeacher:
        """What teaches that map, in every round."""
        table = self.rows.as_table(self.final.model.samples.bands) if self.rows else None
        return MapTeacher.of(self.final, table, True, Progress())

    @property
    def shape(self) -> tuple[int, ...]:
        """Of the map."""
        if self.final.image:
            return self.final.image.raster.grid.shape
        return (self.rows.count if self.rows else 0,)

    def teach(
        self,
        model: MapModel,
        points: Any,
        labels: Any,
        required: float | None,
        names: ClassNames,
        progress: Progress,
    ) -> FinalMap:
        """Return the map that a model's earlier new labels and these teach together."""
        check_required(required, model.assessor.resampler.metric)
        places = as_places(points, self.shape)
        labels = as_array(labels)
        check_shapes({"labels": labels}, (len(places),))
        if getattr(points, "sites", None) is None:
            points = recognise(places, pools_of(model, self.final.model))
        plan = plan_fields(points, {})
        if plan and model.taught:
            # In points[10:20], the first ten were an earlier round's, and were not skipped.
            plan["site"] = plan["site"] - plan["site"].min() + 1
        cells = as_cells(labels)
        new = self._new_labels(places, cells, plan, model, names, progress)
        self.teacher.check(new)
        if model.taught:
            new = joined([model.taught.new_labels, new], model.samples.labels)
        final = self.teacher.teach(new, required, progress)
        values = _class_values(final.model, model, cells)
        return replace(final, model=replace(final.model, class_values=values))

    def _new_labels(
        self,
        places: Array,
        cells: list[object],
        plan: dict[str, Array],
        model: MapModel,
        names: ClassNames,
        progress: Progress,
    ) -> NewLabels:
        """Read them as a layer."""
        if all(map(is_blank, cells)):
            raise InputError("labels holds no label: all of it is masked or empty.")
        grid = Grid((self.shape[0], self.shape[1] if len(self.shape) > 1 else 1))
        pixels = as_pixels(places)
        geometries = [point_wkb(x, y) for x, y in grid.centres(pixels).tolist()]
        fields = {name: as_cells(values) for name, values in plan.items()}
        layer = LabelLayer(tr("the labels"), "labels", cells, geometries, plan=fields or None)
        are_numbers = not model.samples.labels.classes
        source = SampleSource(layer, zero_is_label=are_numbers, names=names)
        return read_new_labels([source], model.samples, grid, None, progress)


def _class_values(taught: MapModel, before: MapModel, cells: list[object]) -> Array | None:
    """Return each of a taught model's classes as the caller has written it."""
    classes = taught.samples.labels.classes
    if classes is None or before.class_values is None:
        return None
    kind = before.class_values.dtype
    written: dict[str, object] = {}
    if kind.kind in "iuf":  # class_names gives a number as text.
        written = {name: int(name) for name in classes if name.isdecimal()}
    written.update((name_key(spelling(cell)), cell) for cell in cells if cell is not None)
    earlier = map(name_key, before.samples.labels.classes or ())
    written.update(zip(earlier, before.class_values.tolist()))
    values = np.array([written.get(name_key(name), name) for name in classes])
    is_lossless = values.dtype.kind in "iuf" and (values.astype(kind) == values).all()
    return values.astype(kind) if kind.kind in "iuf" and is_lossless else values

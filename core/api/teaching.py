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
from ..samples.labels.class_pairing import ClassNames
from ..samples.labels.values import is_blank, name_key, spelling
from ..samples.loading.label_layer import LabelLayer
from ..samples.loading.load_samples import SampleSource
from ..statistics.metrics import check_required
from ..workflows.steps.final_map import FinalMap
from ..workflows.steps.new_label_layers import joined, read_new_labels
from ..workflows.steps.taught_map import MapTeacher
from .maps import pools_of, recognise
from .points import as_array, as_cells, as_places, check_shapes, plan_fields
from .rows import TargetRows
from .vectors import is_vector, label_layer, read_frame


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
        """The map's shape: (rows, columns) of an image, or (rows,) of a table."""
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
        if is_vector(points):
            layer, grid = self._layer_of_shapes(points, labels, progress)
        else:
            layer, grid = self._layer_of_pixels(points, labels, model)
        cells = [*layer.cells]
        if all(map(is_blank, cells)):
            raise InputError("labels holds no label: all of it is masked or empty.")
        source = SampleSource(layer, zero_is_label=not model.samples.labels.classes, names=names)
        new = read_new_labels([source], model.samples, grid, None, progress)
        self.teacher.check(new)
        if model.taught:
            new = joined([model.taught.new_labels, new], model.samples.labels)
        final = self.teacher.teach(new, required, progress)
        values = _class_values(final.model, model, cells)
        return replace(final, model=replace(final.model, class_values=values))

    def _layer_of_shapes(
        self, shapes: Any, field: Any, progress: Progress
    ) -> tuple[LabelLayer, Grid]:
        """Return points or polygons as a layer, with the grid that it lies on."""
        grid = self.final.image.raster.measured(progress.quiet()) if self.final.image else None
        if grid is None or not grid.crs:
            raise InputError(
                "What is mapped has no CRS, so points or polygons have no place on it. Give row "
                "numbers or (row, column) pairs."
            )
        return label_layer(read_frame(shapes), field, grid.crs, progress), grid

    def _layer_of_pixels(
        self, points: Any, labels: Any, model: MapModel
    ) -> tuple[LabelLayer, Grid]:
        """Return row numbers, or (row, column) pairs, as a layer and its grid."""
        places = as_places(points, self.shape)
        labels = as_array(labels)
        check_shapes({"labels": labels}, (len(places),))
        if getattr(points, "sites", None) is None:
            points = recognise(places, pools_of(model, self.final.model))
        plan = plan_fields(points, {})
        if plan and model.taught:
            # In points[10:20], the first ten were an earlier round's, and were not skipped.
            plan["site"] = plan["site"] - plan["site"].min() + 1
        grid = Grid((self.shape[0], self.shape[1] if len(self.shape) > 1 else 1))
        geometries = [point_wkb(x, y) for x, y in grid.centres(as_pixels(places)).tolist()]
        fields = {name: as_cells(values) for name, values in plan.items()}
        cells = as_cells(labels)
        return LabelLayer(tr("the labels"), "labels", cells, geometries, plan=fields or None), grid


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

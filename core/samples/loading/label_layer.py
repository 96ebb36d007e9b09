"""Turning a vector layer's points, lines and polygons into samples.

With an image, the samples are its pixels. Without one, they are points.
"""

from __future__ import annotations

import dataclasses
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import compress
from typing import Any

import numpy as np

from ...arrays import Array, linked
from ...errors import InputError
from ...geo import shapes
from ...geo.crs import ground_for
from ...geo.distance_metric import Ground
from ...geo.grid import Grid, extent_text
from ...geo.sites import Sites
from ...language import tr
from ...phrases import counted, sentences
from ...progress import Progress
from ..labels.class_styles import ClassStyles
from ..labels.task import Task
from ..labels.times import read_days
from ..labels.values import (
    Labels,
    group_keys,
    is_blank,
    missing_cells,
    missing_values_text,
    read_cells,
)
from ..rasters.categories import Categories, table_features
from ..samples import Band, Samples, check_count, count_distinct, drop_missing

#: The fields of a sampling plan, and of check points.
PLAN_FIELDS = ("site", "stratum", "weight")
#: So many labels off the image are no strays, however many others lie on it.
MANY_OFF_IMAGE = 10


@dataclass(frozen=True)
class LabelLayer:
    """A vector layer in memory: its geometries, its label field, and any other fields in use.

    A column's cells are its values, one for each feature.
    """

    name: str
    #: The name of the label field, and its cells.
    field: str
    cells: Sequence[object]
    #: WKB in `crs`, or None for a feature without a geometry.
    geometries: Sequence[bytes | None]
    crs: str = ""
    #: The cells of the group field.
    groups: Sequence[object] | None = None
    #: The cells of each field that is a predictor, by its name.
    attributes: Mapping[str, Sequence[object]] | None = None
    #: The cells of the `PLAN_FIELDS`, if it has them all.
    plan: Mapping[str, Sequence[object]] | None = None
    #: The numbers, from 1, of the `attributes` that are declared categorical.
    categorical: frozenset[int] = frozenset()
    #: For a target, the training samples' categories.
    known: Categories | None = None
    #: The cells of the time field.
    times: Sequence[object] | None = None
    #: How the layer shows the values of `field`.
    styles: ClassStyles = dataclasses.field(default_factory=ClassStyles)

    def take(self, rows: Sequence[int]) -> LabelLayer:
        """Return the layer with only the features in these rows."""

        def take_cells(column: Sequence[Any]) -> list[Any]:
            return [column[row] for row in rows]

        def take_columns(columns: Mapping[str, Sequence[object]] | None) -> dict[str, list[Any]]:
            return {name: take_cells(cells) for name, cells in (columns or {}).items()}

        return replace(
            self,
            cells=take_cells(self.cells),
            geometries=take_cells(self.geometries),
            groups=None if self.groups is None else take_cells(self.groups),
            attributes=take_columns(self.attributes),
            plan=take_columns(self.plan),
            times=None if self.times is None else take_cells(self.times),
        )

    @property
    def origin(self) -> str:
        """The words that name the label field at the start of a message."""
        return tr("The field '{field}' of '{layer}'", field=self.field, layer=self.name)


def samples_at_pixels(layer: LabelLayer, grid: Grid, task: Task, progress: Progress) -> Samples:
    """Return a sample for each point, and for each pixel of each polygon and line.

    `layer` is in the grid's CRS. Labels off the grid are dropped, and so are pixels where shapes
    with different labels overlap. The image's values are not read here.
    """
    usable, labels = _read_labels(layer, task, progress)
    points, areas, extent = _rasterise(layer, usable, grid, progress)

    table = np.array(points).reshape(-1, 3)
    rows = table[:, 0].astype(np.int64)
    pixels, inside = grid.pixels_at(table[:, 1:])
    if not areas and not inside.any():
        raise off_image_error(layer.name, np.vstack([table[:, 1:], *extent]), grid)
    if not inside.all():
        _note_off_image(labels.take(rows[~inside]), len(points) + len(areas), progress)
    rows = rows[inside]
    pixels = pixels[inside]
    shape = np.arange(len(rows))
    if areas:
        area_rows, area_pixels, area_shape = _merge_overlaps(areas, labels, grid, progress)
        shape = np.concatenate([shape, area_shape + len(rows)])
        rows = np.concatenate([rows, area_rows])
        pixels = np.vstack([pixels, area_pixels])
    if len(rows) == 0:
        raise InputError(
            "Every pixel of '{layer}' lies in shapes with different labels. Filter it to one "
            "label for each place, such as one date.",
            layer=layer.name,
        )
    return _build_samples(
        layer,
        np.array(usable)[rows],
        Sites.on_grid(grid, pixels),
        labels.take(rows),
        shape,
        progress,
    )


def _rasterise(
    layer: LabelLayer, usable: list[int], grid: Grid, progress: Progress
) -> tuple[list[tuple[float, ...]], list[tuple[int, Array]], list[Array]]:
    """Return the points as (row, x, y), the other shapes as (row, pixels), and the shapes' bounds.

    A row is a position in `usable`.
    """
    points: list[tuple[float, ...]] = []
    areas = []
    extent = []
    count = 0
    for row, part in _geometry_parts(layer, usable, grid.ground, progress):
        if part.GetDimension() > 0:
            extent.append(shapes.bounds(part))
            covered = []
            for strip in shapes.covered_pixels(part, grid):
                count += len(strip)
                check_count(count, f"'{layer.name}'")
                covered.append(strip)
            if covered:
                areas.append((row, np.vstack(covered)))
                continue
        # A shape that covers no pixel centre counts as a point.
        points.append((row, *shapes.inner_point(part)))
    return points, areas, extent


def _note_off_image(lost: Labels, total: int, progress: Progress) -> None:
    """Say that the `lost` labels, of a `total` of points and shapes, lie off the image."""
    count = len(lost.values)
    text = tr(
        "Dropped {labels} off the image{by_class}.",
        labels=counted(count, "label"),
        by_class=lost.tally(),
    )
    if count >= MANY_OFF_IMAGE:
        progress.alert(text)
    else:
        progress.dropped(count / total, text)


def samples_at_points(layer: LabelLayer, task: Task, progress: Progress) -> Samples:
    """Return a sample for each point, and one inside each polygon or line feature.

    This is for labels without an image. The samples' features are the layer's `attributes`.
    """
    usable, labels = _read_labels(layer, task, progress)
    points: list[tuple[float, ...]] = []
    areas: set[int] = set()
    for row, part in _geometry_parts(layer, usable, Ground(), progress):
        if row not in areas:
            points.append((row, *shapes.inner_point(part)))
        if part.GetDimension() > 0:
            areas.add(row)
    if areas:
        progress.note(
            "With no image, each of {lines} is one sample, and distances are measured from a "
            "point inside it.",
            lines=counted(len(areas), "polygon or line", "polygons or lines"),
        )
    table = np.array(points)
    rows = table[:, 0].astype(np.int64)
    ground = ground_for(layer.crs, table[:, 1:], layer.name, progress)
    sites = Sites(ground.wrap(table[:, 1:]), ground, layer.crs)
    samples = _build_samples(
        layer, np.array(usable)[rows], sites, labels.take(rows), np.arange(len(rows)), progress
    )
    return drop_missing(samples, layer.name, progress) if layer.attributes else samples


def _build_samples(
    layer: LabelLayer, index: Array, sites: Sites, labels: Labels, shape: Array, progress: Progress
) -> Samples:
    """Return samples with the groups, attributes and times of the layer's rows `index`."""
    group = None
    if layer.groups is not None:
        lacking = sum(is_blank(layer.groups[feature]) for feature in np.unique(index))
        if lacking:
            raise InputError(
                "GROUP_FIELD is empty for {features} of '{layer}'. Give each a group, or filter "
                "them out.",
                features=_counted_features(lacking),
                layer=layer.name,
            )
        group = np.array(group_keys(layer.groups))[index]
        shape = linked(shape, group)
    features: Array | None = None
    bands: tuple[Band, ...] = ()
    if layer.attributes:
        features, bands = table_features(
            layer.attributes, layer.categorical, layer.known, layer.name, progress
        )
        features = features[index]
    days = None
    if layer.times is not None:
        used, position = np.unique(index, return_inverse=True)
        days = read_days([layer.times[row] for row in used], layer.name, progress)[position]
    samples = Samples.located(sites, labels, shape, features, days)
    group = None if group is None else group[samples.row]
    return replace(samples, bands=bands, group=group, layer_row=index[samples.row])


def _counted_features(count: int) -> str:
    return counted(count, "feature", context="of a vector layer")


def off_image_error(name: str, xy: Array, grid: Grid) -> InputError:
    """Return the error for the layer `name`, whose map points `xy` all lie off the image."""
    return InputError(
        "Nothing in '{name}' lies on the image. It spans {extent}; the image spans "
        "{image_extent}. Check that the two belong together, and that each has the right CRS.",
        name=name,
        extent=extent_text(xy),
        image_extent=extent_text(grid.corners()),
    )


def _read_labels(layer: LabelLayer, task: Task, progress: Progress) -> tuple[list[int], Labels]:
    """Return the rows of the features that have a label and a geometry, and their labels."""
    missing = missing_cells(layer.cells, task)
    labelled = np.flatnonzero(~missing).tolist()
    usable = [index for index in labelled if layer.geometries[index] is not None]
    if not usable:
        raise InputError(
            "'{layer}' has no feature with both a geometry and a value in '{field}' ({features}, "
            "{count:,} with a value). Check the field, and any filter or selection on the layer.",
            layer=layer.name,
            field=layer.field,
            features=_counted_features(len(layer.cells)),
            count=len(labelled),
        )
    if len(labelled) < len(layer.cells):
        features = _counted_features(len(layer.cells) - len(labelled))
        lost = tr(
            "Dropped {features} of '{layer}' without a value in '{field}'.",
            features=features,
            layer=layer.name,
            field=layer.field,
        )
        text = sentences(lost, missing_values_text(compress(layer.cells, missing)))
        if layer.plan:  # A plan may stop anywhere.
            progress.warn(text)
        else:
            progress.dropped(float(missing.mean()), text)
    if len(usable) < len(labelled):
        features = _counted_features(len(labelled) - len(usable))
        lost = tr(
            "Dropped {features} of '{layer}' without a usable geometry.",
            features=features,
            layer=layer.name,
        )
        progress.dropped(1 - len(usable) / len(labelled), lost)
    cells = [layer.cells[index] for index in usable]
    return usable, read_cells(cells, task, layer.origin, progress)


def _geometry_parts(
    layer: LabelLayer, usable: list[int], ground: Ground, progress: Progress
) -> Iterator[tuple[int, shapes.Geometry]]:
    """Yield each single point, line and polygon, with its feature's position in `usable`."""
    for row, index in enumerate(usable):
        if row % 100 == 0:
            progress.update(row / len(usable))
        for part in shapes.parts_of_wkb(layer.geometries[index] or b"", ground):
            yield row, part


def _merge_overlaps(
    areas: list[tuple[int, Array]], labels: Labels, grid: Grid, progress: Progress
) -> tuple[Array, Array, Array]:
    """Return the row, the pixel and the shape number of each sample that the `areas` give.

    A pixel counts once, and is dropped where labels differ. Shapes that share a pixel are joined.
    """
    sizes = [len(pixels) for _, pixels in areas]
    rows = np.repeat([row for row, _ in areas], sizes)
    shape = np.repeat(np.arange(len(areas)), sizes)
    pixels = np.vstack([pixels for _, pixels in areas])
    place = pixels[:, 0] * grid.shape[1] + pixels[:, 1]
    places, label_counts = count_distinct(place, labels.values[rows])
    in_conflict = label_counts > 1
    agreed = ~np.isin(place, places[in_conflict])
    if not agreed.all():
        lost = tr(
            "Dropped {pixels} where shapes with different labels overlap{by_class}.",
            pixels=counted(int(in_conflict.sum()), "pixel"),
            by_class=labels.take(rows[~agreed]).tally(),
        )
        progress.dropped(float(in_conflict.mean()), lost)
        rows = rows[agreed]
        shape = shape[agreed]
        pixels = pixels[agreed]
        place = place[agreed]
    shape = linked(shape, place) if len(rows) else shape
    _, keep = np.unique(place, return_index=True)
    if len(keep) < len(rows):
        progress.note(
            "Shapes with the same label overlap in {pixels}; each pixel counts once.",
            pixels=counted(len(rows) - len(keep), "pixel"),
        )
    return rows[keep], pixels[keep], shape[keep]

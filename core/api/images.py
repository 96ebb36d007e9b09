"""A caller's images and their labels as the sources that the workflows read."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Union

import numpy as np

from ..arrays import Array
from ..errors import InputError
from ..fieldwork.placeholders import without_minus_one, without_unreached
from ..language import tr
from ..progress import Progress
from ..samples.labels.class_pairing import ClassNames
from ..samples.labels.task import Task
from ..samples.labels.values import Labels, is_blank, name_key, spelling
from ..samples.loading.label_layer import LabelLayer
from ..samples.loading.load_samples import SampleSource
from ..samples.rasters.alignment import own_grid
from ..samples.rasters.array_raster import ArraySource
from ..samples.samples import Samples
from .rasters import DescribedSource, described, whole_image
from .sources import are_tiles, read_image_of, read_raster, read_tiles, with_bands_last
from .tables import blank_texts
from .tiles import are_scattered, joined, laid_apart, mosaic, without_gaps
from .vectors import is_vector, label_layer, on_sheet, read_frame

GivenLabels = Union[ArraySource, LabelLayer]


@dataclass(frozen=True)
class LabelInput:
    """Labels as the caller holds them. Points or polygons have a `field`, and may have `groups`."""

    name: str
    data: Any
    field: Any = None
    groups: Any = None

    def rasters(self, keep_fill: bool, count: int | None) -> list[ArraySource]:
        """Return the labels' raster or tiles. `count` is that of the image's tiles, if any."""
        if self.data is None or is_vector(self.data):
            return []
        is_stack = count is not None and getattr(self.data, "shape", ())[:-2] == (count,)
        if are_tiles(self.data, 2) or (is_stack and isinstance(self.data, np.ndarray)):
            return read_tiles(self.data, self.name, keep_fill, 2)
        return [read_raster(self.data, self.name, keep_fill, 2)]

    def on(self, image: ArraySource, rasters: list[ArraySource], progress: Progress) -> GivenLabels:
        """Return the labels for an image, given their `rasters`."""
        if not rasters:
            return self._layer(image, progress)
        tiles = [*map(described, rasters)]
        are_placed = all(each.grid.georeferenced for each in (*tiles, described(image)))
        if has_tiles(image) and not are_placed:
            return _tile_on_tile(tiles, described(image), self.name)
        if len(rasters) == 1:
            return rasters[0]
        if not are_placed:
            raise InputError(
                "{name} holds tiles, but they or the image have no georeferencing. Give a tile of "
                "the image for each.",
                name=self.name,
            )
        return without_gaps(mosaic(tiles, self.name))

    def _layer(self, image: ArraySource, progress: Progress) -> LabelLayer:
        frame = read_frame(self.data)
        field = self.field
        groups = self.groups
        parts = [tile.source for tile in described(image).form] if has_tiles(image) else [image]
        is_bare = not described(parts[0]).grid.georeferenced
        if type(image) is ArraySource or (is_bare and (frame.crs or len(parts) > 1)):
            raise InputError(
                "{name} holds points or polygons, but the image has no georeferencing, so they "
                "have no place on it. Give its file, its rasterio dataset or its xarray, and not a "
                "bare array.",
                name=self.name,
            )
        if is_sheet_of_placed_tiles(image):
            frame = on_sheet(frame, field, groups, described(image).form, progress)
            field = "labels"
            groups = None if groups is None else "groups"
        layer = label_layer(frame, field, image.crs or "", progress, groups)
        layer = without_unreached(layer, layer.plan or {}, progress)
        return layer if image.keep_fill else without_minus_one(layer, (), progress)


@dataclass(frozen=True)
class Images:
    """An image with its labels, and perhaps a target with its own.

    Arrays of labels that were text are codes from 1 into the `names`.
    """

    image: ArraySource
    labels: GivenLabels
    target: ArraySource | None
    target_labels: GivenLabels | None
    names: Array | None

    @classmethod
    def of(
        cls,
        X: Any,
        y: LabelInput,
        target_X: Any,
        target_y: LabelInput,
        keep_fill: bool,
        progress: Progress,
    ) -> Images:
        """Read images, tiles and labels in any form. Tiles that make no image are laid apart."""
        ours = y.rasters(keep_fill, _tile_count(X))
        theirs = target_y.rasters(keep_fill, _tile_count(X if target_X is None else target_X))
        names, ours, theirs = _with_codes(ours, theirs)
        image = _labelled_image(X, ours, keep_fill, progress)
        target = None
        if target_X is not None:
            count = image.values.shape[2]
            target = read_image_of(target_X, count, tr("the target"), keep_fill, progress)
            target = replace(target, path="target")  # Which tells it from the labelled image.
        labels = y.on(image, ours, progress)
        if target_y.data is None:
            return cls(image, labels, target, None, names)
        return cls(image, labels, target, target_y.on(target or image, theirs, progress), names)

    def titles(self, given: ClassNames) -> ClassNames:
        """Return what to call each class code: what is `given`, or else the labels' own text."""
        if self.names is None:
            return given
        names = enumerate(self.names.tolist(), 1)
        return ClassNames({str(at): given.given.get(name_key(name), name) for at, name in names})

    def labelled(self, task: Task, zero_is_label: bool) -> SampleSource:
        """Return the labels with their image, as the source of samples that a workflow reads."""
        if self.names is not None:
            task = task_for_text(task)
        return label_source(self.labels, self.image, task, zero_is_label)

    def labelled_target(self, task: Task, zero_is_label: bool) -> SampleSource | None:
        """Return the target's labels, on its image or else on the labelled one."""
        if self.target_labels is None:
            return None
        return label_source(self.target_labels, self.target or self.image, task, zero_is_label)

    def arrays(self, samples: Samples, target: Samples | None) -> list[Array]:
        """Return the image and any target in their samples' bands. Bare arrays stay whole."""
        pairs = [
            (self.image, samples),
            *([(self.target, target)] if self.target and target else []),
        ]
        if all(type(source) is ArraySource for source, _ in pairs):
            return [source.values for source, _ in pairs]
        return [whole_image(source, [band.number for band in own.bands]) for source, own in pairs]

    def class_values(self, labels: Labels) -> Array | None:
        """Return each of some samples' classes as y has it, or None for numbers."""
        if not labels.classes:
            return None
        if isinstance(self.labels, LabelLayer):
            return _as_written(labels.classes, self.labels.cells)
        if labels.classes[0].startswith("#"):  # Colours.
            return np.array(labels.classes)
        codes = np.array(labels.classes, float)
        if self.names is None:
            return codes.astype(self.labels.values.dtype)
        return self.names[codes.astype(np.int64) - 1]


def has_tiles(image: ArraySource) -> bool:
    """Tell whether an image is made of the caller's tiles."""
    return isinstance(image, DescribedSource) and isinstance(image.form, tuple)


def is_sheet_of_placed_tiles(image: ArraySource) -> bool:
    """Tell whether an image's tiles have places, but were laid apart since no grid holds them.

    Such an image is called a sheet. Distances between its tiles are not those on the ground.
    """
    if not has_tiles(image):
        return False
    sheet = described(image)
    return sheet.form[0].source.grid.georeferenced and not sheet.grid.georeferenced


def label_source(
    labels: GivenLabels, image: ArraySource, task: Task, zero_is_label: bool
) -> SampleSource:
    """Return some labels with their image, as the source of samples that a workflow reads.

    Where NaN stands for no number in an array, 0 is a measurement. Where booleans are masked, False
    is a class.
    """
    arrays = []
    if isinstance(labels, ArraySource):
        tiles = [tile.source for tile in described(labels).form] if has_tiles(labels) else [labels]
        arrays = [each.values for each in tiles if isinstance(each.values, np.ndarray)]
    has_gaps = any(each.dtype.kind == "f" and np.isnan(each).any() for each in arrays)
    has_false = any(each.dtype.kind == "b" and np.ma.is_masked(each) for each in arrays)
    has_zero = zero_is_label or has_false or (task == Task.NUMBERS and has_gaps)
    return SampleSource(labels, image, task, has_zero)


def is_text(labels: Array) -> bool:
    """Tell whether an array holds anything but numbers and booleans."""
    return labels.dtype.kind not in "biuf"


def as_codes(arrays: list[Array]) -> tuple[Array, list[Array]]:
    """Return the names in some arrays of text, and each as codes from 1, masked where empty."""
    blanks = [blank_texts(each) for each in arrays]
    texts = [np.asarray(each).astype(str) for each in arrays]
    names = np.unique(np.concatenate([text[~blank] for text, blank in zip(texts, blanks)]))
    codes = [np.searchsorted(names, text) + 1 for text in texts]
    return names, [np.ma.masked_array(own, blank) for own, blank in zip(codes, blanks)]


def task_for_text(task: Task) -> Task:
    """Return the task for labels that are text."""
    if task == Task.NUMBERS:
        raise InputError("y holds text, which can only be classes. For numbers, convert it first.")
    return Task.CLASSES


def _tile_count(X: Any) -> int | None:
    return len(X) if are_tiles(X, 3) else None


def _with_codes(
    ours: list[ArraySource], theirs: list[ArraySource]
) -> tuple[Array | None, list[ArraySource], list[ArraySource]]:
    """Return the names in `ours` if they are text, and both lists with codes for any text."""
    every = [*ours, *theirs]
    worded = [at for at, each in enumerate(every) if is_text(each.values)]
    if not worded:
        return None, ours, theirs
    names, codes = as_codes([every[at].values for at in worded])
    # Where only one side is text, the other's names find their codes by a legend.
    legend = {} if len(worded) == len(every) else dict(enumerate(names.tolist(), 1))
    for at, own in zip(worded, codes):
        every[at] = replace(every[at], values=own, legend=legend)
    return names if ours and worded[0] == 0 else None, every[: len(ours)], every[len(ours) :]


def _labelled_image(
    X: Any, labels: list[ArraySource], keep_fill: bool, progress: Progress
) -> ArraySource:
    """Return the image or its tiles. Their `labels` show where a bare array has its bands."""
    name = tr("the image")
    sizes = [each.values.shape[:2] for each in labels]
    if not are_tiles(X, 3):
        image = read_raster(X, name, keep_fill)
        return with_bands_last(image, progress, size=sizes[0]) if sizes else image
    tiles = read_tiles(X, "X", keep_fill)
    if len(sizes) == len(tiles):
        tiles = [with_bands_last(tile, progress, size=size) for tile, size in zip(tiles, sizes)]
    sources = [*map(described, tiles)]
    if are_scattered(sources):
        return laid_apart(sources, name)
    if len(tiles) > 1 and not sources[0].grid.georeferenced:
        progress.warn(
            "The tiles have no georeferencing, so each is taken to lie far from all others. If "
            "some are neighbours or overlap, the spatial score is too good: give them as files or "
            "as xarray."
        )
    return mosaic(sources, name)


def _tile_on_tile(
    labels: Sequence[DescribedSource], image: DescribedSource, name: str
) -> ArraySource:
    """Return tiles of labels, each on the image's tile at its place in the list."""
    if len(labels) != len(image.form):
        raise InputError(
            "There are {count:,} tiles, but {name} has labels for {labelled:,}. Give a list with "
            "the labels of each tile.",
            count=len(image.form),
            name=name,
            labelled=len(labels),
        )
    for own, tile in zip(labels, image.form):
        grid = tile.source.grid
        if own_grid(own.open(), grid, Progress()) is not grid:
            raise InputError(
                "'{labels}' does not lie on '{tile}' pixel by pixel. List the tiles and their "
                "labels in the same order.",
                labels=own.name,
                tile=tile.source.name,
            )
    return without_gaps(joined(labels, image.grid, [tile.window for tile in image.form], name))


def _as_written(classes: Sequence[str], cells: Sequence[object]) -> Array:
    """Return some classes as numbers or booleans if the cells are such, and else by their names."""
    written = {name_key(spelling(cell)): cell for cell in set(cells) if not is_blank(cell)}
    values = [written.get(name_key(name), name) for name in classes]
    return np.array(classes if any(isinstance(value, str) for value in values) else values)

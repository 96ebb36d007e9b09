"""Turning a label raster into samples at an image's pixels, whatever grid the raster is on."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike
from scipy import ndimage

from ...arrays import Array
from ...geo.crs import reference, same_crs, transformer
from ...geo.gdal_modules import gdal
from ...geo.grid import Grid, Window
from ...geo.shapes import memory_raster
from ...geo.sites import Sites
from ...geo.without_gdal import nearest_values
from ...language import tr
from ...phrases import counted
from ...progress import Progress
from ..labels.task import Task
from ..labels.values import note_task
from ..rasters.alignment import own_grid
from ..rasters.raster import Raster
from ..samples import Samples, check_count
from .label_codes import LabelCodes, interpret_codes
from .label_layer import off_image_error

#: Of a label raster with more pixels, only the part over the image is read.
MOST_READ_WHOLE = 25_000_000
#: The largest side of the tiles in which labels are resampled, in the image's pixels.
TILE = 1024


@dataclass(frozen=True)
class _Overlay:
    """The mapping from the pixels of a `source` grid to those of a `target` grid."""

    source: Grid
    target: Grid
    #: Transforms map points from the source's CRS to the target's.
    move: Callable[[Array], Array]

    @classmethod
    def of(cls, source: Grid, target: Grid) -> _Overlay:
        """Return the mapping between two grids, in any CRS."""
        if same_crs(source.crs, target.crs):
            return cls(source, target, target.ground.wrap)
        transform = transformer(reference(source.crs), reference(target.crs))
        return cls(source, target, lambda xy: target.ground.wrap(transform(xy)))

    def pixels(self, pixels: Array) -> tuple[Array, Array]:
        """Return the target's pixel under each source pixel's centre, and whether there is one."""
        return self.target.pixels_at(self.move(self.source.centres(pixels)))

    def window(self, window: Window) -> Window | None:
        """Return the target's window over a source window, with a margin; None if there is none."""
        xy = self.move(self.source.to_map(_lattice(window[:2], window[2:])))
        xy = xy[np.isfinite(xy).all(axis=1)]
        covering = self.target.window_over(xy) if len(xy) else None
        return None if covering is None else covering.grown(2, 2, self.target.shape)

    def pixel_area(self, window: Window) -> float:
        """Return how many target pixels one source pixel covers, in the middle of a window."""
        middle = np.add(window[:2], window[2:]) / 2
        corners = middle + np.array([[0, 0], [1, 0], [0, 1]])
        corners = self.target.from_map(self.move(self.source.to_map(corners)))
        sides = np.nan_to_num(corners[1:] - corners[0])
        area = float(np.nan_to_num(abs(np.linalg.det(sides))))
        return area or 1.0


def _lattice(first: ArrayLike, last: ArrayLike) -> Array:
    """Return (row, column) positions that are spread evenly between two opposite corners."""
    rows, columns = np.linspace(np.asarray(first), np.asarray(last), 21).T
    return np.stack(np.meshgrid(rows, columns), -1).reshape(-1, 2)


def label_raster_pixels(
    raster: Raster,
    grid: Grid,
    task: Task,
    zero_is_label: bool,
    progress: Progress,
    classes: Collection[str] = (),
) -> Samples:
    """Return a sample for each pixel of the image's `grid` that the raster labels.

    `classes` are known from other labels. The image's values are not read here.
    """
    label_grid = own_grid(raster, grid, progress)
    to_image = _Overlay.of(label_grid, grid)
    whole = Window(0, 0, *label_grid.shape)
    shared: Window | None = whole
    if label_grid is not grid:
        shared = _Overlay.of(grid, label_grid).window(Window(0, 0, *grid.shape))
    if shared is None:
        raise off_image_error(raster.name, to_image.move(label_grid.corners()), grid)
    is_large = np.prod(label_grid.shape, dtype=float) > MOST_READ_WHOLE
    region = shared if is_large else whole
    if region != whole:
        progress.note("Only the part of '{raster}' over the image is read.", raster=raster.name)
    samples_per_pixel = 0.0  # Only a large raster is refused early for giving too many samples.
    if is_large:
        # On another grid, up to half of the region may lie beside the image.
        samples_per_pixel = 1 if label_grid is grid else to_image.pixel_area(shared) / 2
    judging = progress.part(0, 0.4)
    codes = interpret_codes(
        raster, region, samples_per_pixel, task, zero_is_label, classes, judging
    )

    reading = progress.part(0.4, 1)
    pieces = []
    count = 0
    if label_grid is grid:
        parts = _labelled_pixels(codes, region, reading)
    else:
        parts = _resample(codes, to_image, shared, reading)
    for part in parts:
        pieces.append(part)
        count += len(part[0])
        check_count(count, codes.origin)
    if count == 0:
        raise off_image_error(raster.name, to_image.move(label_grid.corners()), grid)
    pixels, values = (np.concatenate(column) for column in zip(*pieces))

    outside: Counter[float] = Counter()
    if label_grid is not grid:
        outside = _count_outside(codes, to_image, region, progress.part(1, 1))
    # Classes off the image are read with the samples, so that the log can name them.
    outside_classes = list(outside) if codes.task == Task.CLASSES else []
    labels = codes.labels(np.append(values, outside_classes))
    if task == Task.AUTOMATIC and not raster.has_classes:
        note_task(labels, codes.origin, progress)
    if outside:
        lost = sum(outside.values())
        lost_labels = labels.take(count + np.arange(len(outside_classes)))
        text = tr(
            "Dropped {pixels} off the image{by_class}.",
            pixels=counted(lost, "label pixel"),
            by_class=lost_labels.tally(list(outside.values())),
        )
        progress.dropped(lost / (count + lost), text)
    samples = Samples.located(Sites.on_grid(grid, pixels), labels.take(np.arange(count)))
    return replace(samples, from_raster=True, legend=raster.legend)


def _labelled_pixels(
    codes: LabelCodes, region: Window, progress: Progress
) -> Iterator[tuple[Array, Array]]:
    """Yield the label raster's own labelled pixels and their values, a window at a time."""
    windows = list(filter(None, map(region.overlap, codes.raster.windows(4))))
    for done, window in enumerate(windows):
        progress.update(done / len(windows))
        values = codes.read(window)
        yield np.argwhere(~np.isnan(values)) + window[:2], values[~np.isnan(values)]


def _count_outside(
    codes: LabelCodes, to_image: _Overlay, region: Window, progress: Progress
) -> Counter[float]:
    """Count the label pixels beside the image, by class. Numbers all count under 0."""
    outside: Counter[float] = Counter()
    _, inside = to_image.pixels(_lattice(region[:2], np.subtract(region[2:], 1)))
    if inside.all():
        return outside
    for pixels, values in _labelled_pixels(codes, region, progress):
        if len(values):
            _, inside = to_image.pixels(pixels)
            lost = values[~inside]
            if codes.task != Task.CLASSES:
                lost = np.zeros(len(lost))
            distinct, counts = np.unique(lost, return_counts=True)
            outside.update(dict(zip(distinct.tolist(), counts.tolist())))
    return outside


def _resample(
    codes: LabelCodes, to_image: _Overlay, shared: Window, progress: Progress
) -> Iterator[tuple[Array, Array]]:
    """Yield the image's labelled pixels and their values, a tile at a time.

    As for polygons, those are the pixels whose centres have a label, and those under patches that
    cover no centre.
    """
    label_grid = to_image.source
    grid = to_image.target
    area = to_image.pixel_area(shared)
    to_labels = _Overlay.of(grid, label_grid)
    cover = to_image.window(shared)
    side = int(np.clip(TILE * np.sqrt(area), 8, TILE))
    tiles = cover.tiles(side, side) if cover else []
    rim_count = 0
    small_count = 0
    progress.note(
        "{origin} is on another grid. Each pixel takes the label at its centre.",
        origin=codes.origin,
    )
    for done, tile in enumerate(tiles):
        progress.update(done / len(tiles))
        padded = tile.grown(2, 2, grid.shape)
        window = to_labels.window(padded)
        if window is None:
            continue
        values = codes.read(window)
        if np.isnan(values).all():
            continue
        index = _nearest_index(window, label_grid, padded, grid)
        resampled = np.where(index >= 0, values.ravel()[index], np.nan)
        tile_labels = resampled[tile.relative_to(padded).slices]
        has_label = ~np.isnan(tile_labels)
        yield np.argwhere(has_label) + tile[:2], tile_labels[has_label]
        if area > 2 or has_label.all():
            continue

        # Some label pixels lie in image pixels whose centres have no label. Those of a patch that
        # is tiny, or that no centre meets, are kept. The others are the rims of larger patches.
        patch, _ = ndimage.label(~np.isnan(values), np.ones((3, 3)))
        sizes = np.bincount(patch.ravel())
        meets_centre = np.isin(np.arange(len(sizes)), patch.flat[index[index >= 0]])
        is_small = (sizes * area <= 0.5) | ~meets_centre
        pixels, inside = to_image.pixels(np.argwhere(patch) + window[:2])
        missed = inside & ((pixels >= tile[:2]) & (pixels < tile[2:])).all(axis=1)
        rows, columns = (pixels[missed] - tile[:2]).T
        missed[missed] = ~has_label[rows, columns]
        kept = missed & is_small[patch[patch > 0]]
        table = np.unique(np.column_stack([pixels[kept], values[patch > 0][kept]]), axis=0)
        rim_count += int((missed & ~kept).sum())
        small_count += len(table)
        yield table[:, :2].astype(np.int64), table[:, 2]
    if small_count:
        progress.note(
            "{pixels} more take the label of a patch that covers no pixel's centre.",
            pixels=counted(small_count, "pixel"),
        )
    if rim_count:
        progress.warn(
            "Dropped {pixels} at the rims of patches, in pixels whose centres have no label.",
            pixels=counted(rim_count, "label pixel"),
        )


def _nearest_index(window: Window, label_grid: Grid, target: Window, image: Grid) -> Array:
    """Return the flat index in `window` of the label at each `target` pixel's centre, or -1."""
    index = np.arange(np.prod(window.shape), dtype=float).reshape(window.shape)
    if gdal is None:
        return nearest_values(index, window, label_grid, target, image).astype(np.int64)
    source = memory_raster(index, label_grid.transform_from(*window[:2]))
    result = memory_raster(np.full(target.shape, -1.0), image.transform_from(*target[:2]))
    if not same_crs(label_grid.crs, image.crs):
        source.SetProjection(label_grid.crs)
        result.SetProjection(image.crs)
    gdal.Warp(result, source, resampleAlg="near", errorThreshold=0)
    return np.frombuffer(result.ReadRaster(), float).reshape(target.shape).astype(np.int64)

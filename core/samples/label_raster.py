"""A label raster as labelled pixels of an image, whatever grid it is on."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, replace

import numpy as np
from scipy import ndimage

from ..arrays import Array
from ..geo.crs import reference, same_crs, transformer
from ..geo.gdal_modules import gdal
from ..geo.grid import Grid, Window
from ..geo.shapes import memory_raster
from ..geo.sites import Sites
from ..geo.without_gdal import nearest_values
from ..language import tr
from ..phrases import counted
from ..progress import Progress
from .alignment import own_grid
from .label_codes import LabelCodes, interpret_codes
from .label_layer import off_image
from .labels import note_task
from .raster import Raster
from .samples import Samples, check_count
from .task import Task

#: Of a larger label raster, only the part over the image is read.
MOST_READ_WHOLE = 25_000_000
TILE = 1024


@dataclass(frozen=True)
class _Overlay:
    """The way from one grid to another."""

    source: Grid
    target: Grid
    move: Callable[[Array], Array]

    @classmethod
    def of(cls, source: Grid, target: Grid) -> _Overlay:
        if same_crs(source.crs, target.crs):
            return cls(source, target, target.ground.wrap)
        transform = transformer(reference(source.crs), reference(target.crs))
        return cls(source, target, lambda xy: target.ground.wrap(transform(xy)))

    def pixels(self, pixels: Array) -> tuple[Array, Array]:
        """The target's pixel under the centre of each, and whether there is one."""
        return self.target.pixels_at(self.move(self.source.centres(pixels)))

    def window(self, window: Window) -> Window | None:
        across = np.linspace(window[:2], window[2:], 21)
        xy = self.move(self.source.to_map(np.stack(np.meshgrid(*across.T), -1).reshape(-1, 2)))
        xy = xy[np.isfinite(xy).all(axis=1)]
        covering = self.target.window_over(xy) if len(xy) else None
        return covering and covering.grown(2, 2, self.target.shape)

    def pixel_area(self, window: Window) -> float:
        """How many of the target's pixels one pixel covers, in the middle of a window."""
        ends = np.add(window[:2], window[2:]) / 2 + np.array([[0, 0], [1, 0], [0, 1]])
        ends = self.target.from_map(self.move(self.source.to_map(ends)))
        return float(np.nan_to_num(abs(np.linalg.det(np.nan_to_num(ends[1:] - ends[0]))))) or 1.0


def label_raster_pixels(
    raster: Raster,
    grid: Grid,
    task: Task,
    zero_is_label: bool,
    progress: Progress,
    classes: Collection[str] = (),
) -> Samples:
    """A sample per labelled pixel of `grid`. `classes` are known from other labels."""
    own = own_grid(raster, grid, progress)
    onto, whole = _Overlay.of(own, grid), Window(0, 0, *own.shape)
    shared = whole if own is grid else _Overlay.of(grid, own).window(Window(0, 0, *grid.shape))
    if shared is None:
        raise off_image(raster.name, onto.move(own.corners()), grid)
    large = np.prod(own.shape, dtype=float) > MOST_READ_WHOLE
    region = shared if large else whole
    if region != whole:
        progress.note("Only the part of '{raster}' over the image is read.", raster=raster.name)
    # On another grid, up to half of the region may lie beside the image.
    density = large * (1 if own is grid else onto.pixel_area(shared) / 2)
    judging = progress.part(0, 0.4)
    codes = interpret_codes(raster, region, density, task, zero_is_label, classes, judging)

    reading, pieces, count = progress.part(0.4, 1), [], 0
    parts = (
        _read(codes, region, reading) if own is grid else _resample(codes, onto, shared, reading)
    )
    for part in parts:
        pieces.append(part)
        count += len(part[0])
        check_count(count, codes.origin)
    if count == 0:
        raise off_image(raster.name, onto.move(own.corners()), grid)
    pixels, values = (np.concatenate(column) for column in zip(*pieces))
    outside = Counter() if own is grid else _outside(codes, onto, region, progress.part(1, 1))
    others = list(outside) if codes.task == Task.CLASSES else []
    labels = codes.labels(np.append(values, others))
    if task == Task.AUTOMATIC and not raster.has_classes:
        note_task(labels, codes.origin, progress)
    if outside:
        lost = sum(outside.values())
        text = tr(
            "Dropped {pixels} off the image{by_class}.",
            pixels=counted(lost, "label pixel"),
            by_class=labels.take(count + np.arange(len(others))).tally(list(outside.values())),
        )
        progress.dropped(lost / (count + lost), text)
    samples = Samples.located(Sites.on_grid(grid, pixels), labels.take(np.arange(count)))
    return replace(samples, from_raster=True, legend=raster.legend)


def _read(codes: LabelCodes, region: Window, progress: Progress) -> Iterator[tuple[Array, Array]]:
    """The label raster's own labelled pixels, with their values."""
    windows = list(filter(None, map(region.overlap, codes.raster.windows(4))))
    for done, window in enumerate(windows):
        progress.update(done / len(windows))
        values = codes.read(window)
        yield np.argwhere(~np.isnan(values)) + window[:2], values[~np.isnan(values)]


def _outside(
    codes: LabelCodes, onto: _Overlay, region: Window, progress: Progress
) -> Counter[float]:
    """The label pixels beside the image, by class."""
    outside: Counter[float] = Counter()
    ends = np.linspace(region[:2], np.subtract(region[2:], 1), 21)
    if onto.pixels(np.stack(np.meshgrid(*ends.T), -1).reshape(-1, 2))[1].all():
        return outside
    for pixels, values in _read(codes, region, progress):
        if len(values):
            lost = values[~onto.pixels(pixels)[1]] * (codes.task == Task.CLASSES)
            distinct, counts = np.unique(lost, return_counts=True)
            outside.update(dict(zip(distinct.tolist(), counts.tolist())))
    return outside


def _resample(
    codes: LabelCodes, onto: _Overlay, shared: Window, progress: Progress
) -> Iterator[tuple[Array, Array]]:
    """As for polygons: the pixels whose centres have a label, and those under smaller patches."""
    own, grid, area = onto.source, onto.target, onto.pixel_area(shared)
    back, cover = _Overlay.of(grid, own), onto.window(shared)
    side = int(np.clip(TILE * np.sqrt(area), 8, TILE))
    tiles, rims, small = cover.tiles(side, side) if cover else [], 0, 0
    progress.note(
        "{origin} is on another grid. Each pixel takes the label at its centre.",
        origin=codes.origin,
    )
    for done, tile in enumerate(tiles):
        progress.update(done / len(tiles))
        around = tile.grown(2, 2, grid.shape)
        window = back.window(around)
        values = np.empty(0) if window is None else codes.read(window)
        if window is None or np.isnan(values).all():
            continue
        index = _nearest(window, own, around, grid)
        taken = np.where(index >= 0, values.ravel()[index], np.nan)
        inner = taken[tile.relative_to(around).slices]
        yield np.argwhere(~np.isnan(inner)) + tile[:2], inner[~np.isnan(inner)]
        if area > 2 or not np.isnan(inner).any():
            continue
        patch = ndimage.label(~np.isnan(values), np.ones((3, 3)))[0]
        sizes = np.bincount(patch.ravel())
        missed = (sizes * area <= 0.5) | ~np.isin(
            np.arange(len(sizes)), patch.flat[index[index >= 0]]
        )
        labelled = np.argwhere(patch)
        pixels, inside = onto.pixels(labelled + window[:2])
        lost = inside & ((pixels >= tile[:2]) & (pixels < tile[2:])).all(axis=1)
        lost[lost] = np.isnan(inner[tuple((pixels[lost] - tile[:2]).T)])
        kept = lost & missed[patch[patch > 0]]
        table = np.unique(np.column_stack([pixels[kept], values[patch > 0][kept]]), axis=0)
        rims, small = rims + int((lost & ~kept).sum()), small + len(table)
        yield table[:, :2].astype(np.int64), table[:, 2]
    if small:
        progress.note(
            "{pixels} more take the label of a patch that covers no pixel's centre.",
            pixels=counted(small, "pixel"),
        )
    if rims:
        progress.warn(
            "Dropped {pixels} at the rims of patches, in pixels whose centres have no label.",
            pixels=counted(rims, "label pixel"),
        )


def _nearest(window: Window, own: Grid, target: Window, image: Grid) -> Array:
    """For each pixel of `target`, the flat index of the label pixel at its centre, or -1."""
    index = np.arange(np.prod(window.shape), dtype=float).reshape(window.shape)
    if gdal is None:
        return nearest_values(index, window, own, target, image).astype(np.int64)
    source = memory_raster(index, own.transform_from(*window[:2]))
    result = memory_raster(np.full(target.shape, -1.0), image.transform_from(*target[:2]))
    if not same_crs(own.crs, image.crs):
        source.SetProjection(own.crs)
        result.SetProjection(image.crs)
    gdal.Warp(result, source, resampleAlg="near", errorThreshold=0)
    return np.frombuffer(result.ReadRaster(), float).reshape(target.shape).astype(np.int64)

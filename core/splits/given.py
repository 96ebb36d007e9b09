"""Splits that the user gives ready-made, as a layer of polygons or points with a fold field."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.spatial import cKDTree

from ..arrays import Array
from ..errors import InputError
from ..geo import shapes
from ..geo.distance_metric import Ground
from ..geo.grid import Grid, extent_text
from ..geo.sites import Sites
from ..language import tr
from ..phrases import counted, listed
from ..progress import Progress
from ..samples.labels.values import group_keys, reading_order
from ..samples.loading.label_layer import LabelLayer
from ..samples.nodata.marks import is_missing_word
from ..samples.samples import Samples
from .config import MAX_FOLDS
from .split import TRAINING_ONLY, Split

#: The fold of pixels and samples that lie in no block.
OUTSIDE = MAX_FOLDS + 1
#: Blocks of different folds may overlap by slivers, up to this share.
OVERLAP_LIMIT = 0.1
#: A point is at a site if it is within this share of the mapped area's side.
_SAME_POINT = 1e-6


@dataclass(frozen=True)
class Blocks:
    """The features of a layer of ready-made blocks, with their folds."""

    #: The layer's name.
    name: str
    polygons: list[shapes.Geometry]
    #: Each block's fold, from 1, or `TRAINING_ONLY`.
    folds: Array
    #: If the features are points, one for each sample: their (x, y).
    points: Array | None = None

    def by_fold(self) -> list[int]:
        """Return the blocks' indices by ascending fold, so that the higher wins an overlap."""
        return np.argsort(self.folds, kind="stable").tolist()


def read_blocks(layer: LabelLayer, ground: Ground, progress: Progress) -> Blocks:
    """Return a layer's blocks and their folds. A block without a value is only trained on.

    Whole numbers from 1 stay as they are; any other fold names are numbered in order.
    """
    features = [
        (shapes.from_wkb(wkb, ground), cell)
        for wkb, cell in zip(layer.geometries, layer.cells)
        if wkb is not None
    ]
    are_points = all(geometry.GetDimension() == 0 for geometry, _ in features)
    if are_points:
        features = [
            (point, cell) for geometry, cell in features for point in shapes.parts(geometry)
        ]
    else:
        features = [(shapes.multipolygon([geometry]), cell) for geometry, cell in features]
        features = [(polygon, cell) for polygon, cell in features if not polygon.IsEmpty()]
    keys = group_keys([cell for _, cell in features])
    texts = ["" if is_missing_word(key) else key for key in keys]
    names = sorted(set(texts) - {""}, key=reading_order)
    if not names or len(set(texts)) < 2:
        raise InputError(
            "{origin} gives {folds}. Give polygons or points in at least two folds.",
            origin=layer.origin,
            folds=counted(len(names), "fold"),
        )
    if len(names) > MAX_FOLDS:
        raise InputError(
            "{origin} has {count:,} values; the limit is {limit} folds. Choose the field that "
            "holds the fold.",
            origin=layer.origin,
            count=len(names),
            limit=MAX_FOLDS,
        )
    if all(name.isdecimal() and 1 <= int(name) <= MAX_FOLDS for name in names):
        number = {name: int(name) for name in names}
    else:
        number = {name: index for index, name in enumerate(names, 1)}
        pairs = listed(
            tr("{name} is {number}", name=fold_name, number=fold_number)
            for fold_name, fold_number in number.items()
        )
        progress.note("Folds count from 1: {pairs}.", pairs=pairs)
    if "" in texts:
        progress.note(
            "{blocks} without a fold: used only to train.", blocks=counted(texts.count(""), "block")
        )
    folds = np.array([number.get(text, TRAINING_ONLY) for text in texts])
    xy = np.array([shapes.inner_point(point) for point, _ in features]) if are_points else None
    return Blocks(layer.name, [geometry for geometry, _ in features], folds, xy)


def split_by_blocks(samples: Samples, blocks: Blocks, progress: Progress) -> tuple[Samples, Split]:
    """Return the samples that lie in a block, and their split. It logs the others as dropped."""
    if blocks.points is None:
        block, disputed = locate_in_blocks(samples.sites, blocks, progress)
    else:
        block, disputed = _points_at(samples.sites, blocks.points, blocks.folds)
    inside = block >= 0
    if len(np.unique(blocks.folds[block[inside]])) < 2:
        corners = np.vstack([shapes.bounds(polygon) for polygon in blocks.polygons])
        raise InputError(
            "The samples lie in fewer than two folds of '{blocks}'. The blocks span {extent}; the "
            "samples span {sample_extent}. Give blocks that cover the samples and do not overlap.",
            blocks=blocks.name,
            extent=extent_text(corners),
            sample_extent=extent_text(samples.sites.xy),
        )
    _check_overlap(blocks, disputed, int(inside.sum()), counted(disputed, "sample"), progress)
    if not inside.all():
        message = tr(
            "Dropped {samples} outside the blocks{by_class}.",
            samples=counted(int((~inside).sum()), "sample"),
            by_class=samples.tally(~inside),
        )
        progress.dropped(float((~inside).mean()), message)
        samples = samples.take(inside)
    split = Split(block[inside], blocks.folds)
    if blocks.points is not None:
        used, block = np.unique(split.block, return_inverse=True)
        split = Split(block, blocks.folds[used])
    # The distinct pairs of a label polygon and a fold, each as one number.
    pairs = np.unique(samples.shape * OUTSIDE + split.fold)
    is_divided = np.bincount(pairs // OUTSIDE) > 1
    if is_divided.any():
        progress.note(
            "The blocks divide {shapes} between folds.",
            shapes=counted(int(is_divided.sum()), "label shape"),
        )
    return samples, split


def fold_raster(blocks: Blocks, grid: Grid, progress: Progress) -> Array:
    """Return the fold at each pixel's centre, or `OUTSIDE`, as a (rows, columns) array."""
    if blocks.points is not None:
        raise InputError(
            "'{blocks}' holds points, and a mask needs areas. Give it to the block split as "
            "BLOCKS, whose OUTPUT has a polygon around each point.",
            blocks=blocks.name,
        )
    folds = np.full(grid.shape, OUTSIDE, np.uint16)
    disputed = 0
    for done, index in enumerate(blocks.by_fold()):
        progress.update(done / len(blocks.folds))
        burnt = shapes.burn(blocks.polygons[index], grid)
        if burnt is not None:
            window, mask = burnt
            part = folds[window.slices]
            disputed += int(np.count_nonzero(part[mask] < blocks.folds[index]))
            part[mask] = blocks.folds[index]
    covered = int(np.count_nonzero(folds != OUTSIDE))
    if not covered:
        corners = np.vstack([shapes.bounds(polygon) for polygon in blocks.polygons])
        raise InputError(
            "No block of '{blocks}' lies on the image. They span {extent}; the image spans "
            "{image_extent}. Check the CRS of both.",
            blocks=blocks.name,
            extent=extent_text(corners),
            image_extent=extent_text(grid.corners()),
        )
    _check_overlap(blocks, disputed, covered, counted(disputed, "pixel"), progress)
    return folds


def locate_in_blocks(sites: Sites, blocks: Blocks, progress: Progress) -> tuple[Array, int]:
    """Return each site's block or -1, and how many sites lie in blocks of several folds.

    A site on an edge goes where `shapes.burn` puts its pixel; one on the outer border goes inside.
    """
    from matplotlib.path import Path  # The Python interface loads without it.

    # A site is moved a tiny step along one diagonal after another, until it is in a block.
    axes = np.eye(2) * np.ptp(sites.frame, axis=0) / 1e4 if sites.grid is None else sites.grid.axes
    nudges = np.array([[1, 1], [-1, -1], [1, -1], [-1, 1]]) @ axes * shapes.NUDGE
    block = np.full(len(sites), -1)
    disputed = 0
    for turn, nudge in enumerate(nudges):
        waiting = np.flatnonzero(block < 0)
        if len(waiting) == 0:
            break
        waiting = waiting[np.argsort(sites.xy[waiting, 0])]
        xy = sites.xy[waiting] + nudge
        x = np.ascontiguousarray(xy[:, 0])
        for done, index in enumerate(blocks.by_fold()):
            progress.update((turn + done / len(blocks.folds)) / len(nudges))
            west, east, south, north = blocks.polygons[index].GetEnvelope()
            near = np.arange(*np.searchsorted(x, [west, east]))
            near = near[(xy[near, 1] >= south) & (xy[near, 1] <= north)]
            within = np.zeros(len(near), bool)
            if len(near):
                for ring in shapes.rings(blocks.polygons[index]):
                    within ^= Path(ring).contains_points(xy[near])  # A hole takes them out again.
            covered = waiting[near[within]]
            earlier = block[covered]
            earlier_folds = blocks.folds[earlier[earlier >= 0]]
            disputed += int(np.count_nonzero(earlier_folds < blocks.folds[index]))
            block[covered] = index
    return block, disputed


def _points_at(sites: Sites, xy: Array, folds: Array) -> tuple[Array, int]:
    """Return what `locate_in_blocks` does, for blocks that are points at the sites' pixels.

    Without a grid, they lie at the sites themselves.
    """
    if sites.grid is not None:
        pixels, inside = sites.grid.pixels_at(xy)
        xy = np.where(inside[:, None], sites.grid.centres(pixels), xy)
    gaps, site = cKDTree(sites.xy).query(sites.ground.wrap(xy))
    near = np.flatnonzero(gaps <= _SAME_POINT * np.ptp(sites.frame, axis=0).max())
    near = near[np.argsort(folds[near], kind="stable")]
    place = sites.place[site[near]]
    point_at = np.full(sites.place.max() + 1, -1)
    point_at[place] = near
    return point_at[sites.place], int((folds[point_at[place]] != folds[near]).sum())


def _check_overlap(
    blocks: Blocks, disputed: int, total: int, places: str, progress: Progress
) -> None:
    """Warn of `disputed` samples or pixels, which lie in several folds, or refuse too many."""
    if disputed > OVERLAP_LIMIT * total:
        raise InputError(
            "Blocks of different folds in '{blocks}' overlap in {places}. Give a layer in which "
            "each place has one fold.",
            blocks=blocks.name,
            places=places,
        )
    if disputed:
        progress.warn(
            "Blocks of different folds in '{blocks}' overlap in {places}; these go to the higher "
            "fold.",
            blocks=blocks.name,
            places=places,
        )

"""Square or hexagonal blocks ("tiles"): putting samples into them, and choosing their size.

Sizes are in ground units. A label polygon that fits in a tile is kept whole. A "place" is a point
at which one or more samples lie.
"""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from scipy import ndimage

from ..arrays import Array, linked
from ..errors import InputError
from ..geo.sites import Sites
from ..language import tr
from ..phrases import counted, round_down, sentences, unit_name
from ..samples.samples import Samples
from .config import Assignment, Method, SplitConfig, Stream
from .fold_assignment import assign_folds
from .split import Split
from .tiling import HexagonTiling, Tiling

#: The limit on tiles. A size that gives more is most likely in the wrong unit.
MAX_TILES = 1_000_000
#: An automatic block spans this many ranges, held between these shares of the area's side.
RANGES_PER_BLOCK = 4
SIDE_SHARES = (1 / 12, 1 / 5)
#: A size that gives too few blocks is multiplied by this, until it gives enough.
_SHRINK = 0.8


def tile_split(samples: Samples, config: SplitConfig, size: float, draw: int) -> Split | None:
    """Return the split into tiles for one random draw.

    Draw 0 starts at the image's corner, and is refused if it gives too few blocks. Later draws
    shift the tiles, and then give None.
    """
    generator = config.generator(Stream.SPLIT, draw)
    shift = generator.random(2) if draw else None
    tiling = lay_tiles(samples.sites, size, config.method, shift)
    block, cells = assign_tiles(samples, tiling)
    fault = None
    if len(cells) < config.least_folds:
        fault = too_few_blocks(samples, size, len(cells), config)
    elif config.assignment != Assignment.CHECKERBOARD:
        block_fold = assign_folds(block, samples.labels.strata(), config, generator)
        return Split(block, block_fold, tiling, cells)
    else:
        colour = cells.sum(axis=1) % 2
        if np.ptp(colour):
            return Split(block, colour + 1, tiling, cells)
    if draw:
        return None
    raise fault or InputError(
        "All samples lie on squares of one colour of the checkerboard. Choose another BLOCK_SIZE, "
        "or balanced folds."
    )


def lay_tiles(sites: Sites, size: float, method: Method, shift: Array | None = None) -> Tiling:
    """Return tiles from the mapped area's top-left corner, moved by `shift` (shares of a tile)."""
    check_tile_count(np.ptp(sites.uv, axis=0), size, sites.ground.unit)
    west = sites.frame[:, 0].min()
    north = sites.frame[:, 1].max()
    # The origin takes its u from the west edge at the sites' mean y, and its v from the corner.
    on_west_edge = np.array([[west, sites.xy[:, 1].mean()], [west, north]])
    origin = np.diag(sites.plane.forward(on_west_edge))
    pixel = square_pixel(sites)
    if shift is not None:
        offset = np.floor(shift * size / pixel) * pixel if pixel else shift * size
        origin = origin + offset * (-1, 1)
    tiling_class = HexagonTiling if method == Method.HEXAGONS else Tiling
    tiling = tiling_class(size, (origin[0], origin[1]))
    # If a site lies on an edge, the tiles move a little.
    slack = 1e-4 * (pixel or size / 100)
    if tiling.touches(sites.uv, slack):
        return replace(tiling, origin=(origin[0] - 10 * slack, origin[1] + 10 * slack))
    return tiling


def check_tile_count(extent: Array, size: float, unit: str) -> None:
    """Refuse a `size` that would cut an area of this width and height into over `MAX_TILES`."""
    tiles = float(np.prod(np.floor(extent / size) + 1))
    if tiles > MAX_TILES:
        unit = unit_name(unit)
        raise InputError(
            "Blocks of {size:g} {unit} would make {tiles:,.0f} blocks; the limit is {limit:,}. "
            "BLOCK_SIZE is in {unit}: raise it, or leave it unset.",
            size=size,
            unit=unit,
            tiles=tiles,
            limit=MAX_TILES,
        )


def assign_tiles(samples: Samples, tiling: Tiling) -> tuple[Array, Array]:
    """Return each sample's block, and each block's (row, column). Only tiles with samples count.

    A label polygon that is no larger than a tile goes whole to the tile that holds most of it.
    """
    cells = tiling.cells(samples.sites.uv)
    first = cells.min(axis=0)
    width = cells[:, 1].max() - first[1] + 1
    tile = (cells - first) @ (width, 1)  # Numbered in reading order.
    if samples.shape.max() + 1 < len(samples):
        tile = _keep_whole(samples, tile, tiling.size)
    occupied, block = np.unique(tile, return_inverse=True)
    return block, np.column_stack(np.divmod(occupied, width)) + first


def automatic_size(samples: Samples, reach: float, config: SplitConfig) -> tuple[float, str]:
    """Return a block size from the autocorrelation range `reach`, and the reason for it.

    It grows to hold the largest label polygon, and shrinks if the samples fill too few blocks.
    """
    sites = samples.sites
    extent = np.ptp(sites.uv, axis=0) + (square_pixel(sites) or 0)
    size, reason = size_for_range(extent, reach)
    widest = shape_extents(samples).max() + 1.5 * (square_pixel(sites) or size / 50)
    largest_size, _ = size_for_range(extent, np.inf)
    if size < widest <= largest_size:
        size = widest
        reason = tr("just enough to keep the largest label shape whole")
    size = whole_pixels(size, sites)
    # Two blocks for each fold if that is possible, or else one.
    smaller = (
        size_giving(samples, size, config.method, 2 * config.least_folds)
        or size_giving(samples, size, config.method, config.least_folds)
        or size
    )
    if smaller < size:
        reason = tr("the largest that spreads these clustered samples over enough blocks")
    return smaller, reason


def size_for_range(extent: Array, reach: float) -> tuple[float, str]:
    """Return a block size of four ranges, and the reason for it.

    It is held within `SIDE_SHARES` of the side of an area whose width and height are `extent`.
    """
    # The side of a square of the same area, or for a narrow strip a fifth of its length.
    side = max(float(np.sqrt(extent.prod())), extent.max() / 5)
    smallest, largest = (side * share for share in SIDE_SHARES)
    if RANGES_PER_BLOCK * reach > largest:
        return largest, tr(
            "a fifth of the area's side, since four ranges would leave too few blocks"
        )
    if RANGES_PER_BLOCK * reach < smallest:
        return smallest, tr("a twelfth of the area's side, which is more than four ranges")
    return RANGES_PER_BLOCK * reach, tr("about four times the range")


def size_giving(samples: Samples, size: float, method: Method, blocks: int) -> float | None:
    """Return the first size, from `size` down, that puts samples in so many blocks; or None."""
    extent = np.ptp(samples.sites.uv, axis=0)
    while samples.sites.place.max() + 1 >= blocks and np.prod(extent / size + 1) <= MAX_TILES:
        if len(assign_tiles(samples, lay_tiles(samples.sites, size, method))[1]) >= blocks:
            return size
        size = whole_pixels(min(size, 2 * extent.max()) * _SHRINK, samples.sites)
    return None


def too_few_blocks(samples: Samples, size: float, count: int, config: SplitConfig) -> InputError:
    """Return the error for samples that lie in only `count` blocks, with a size that would work."""
    ground = samples.sites.ground
    least_folds = config.least_folds
    working = size_giving(samples, size, config.method, least_folds)
    fault = tr(
        "With blocks of {distance}, the samples lie in {blocks}, too few for {piles} folds.",
        distance=ground.length(size),
        blocks=counted(count, "block"),
        piles=least_folds,
    )
    remedy = tr("Add samples, or use fewer FOLDS.")
    if working:
        remedy = tr("A BLOCK_SIZE of {size:g} works, as does leaving it unset.", size=working)
    return InputError(sentences(fault, remedy))


def whole_pixels(distance: float, sites: Sites) -> float:
    """Return a distance rounded down to whole pixels if they are square, else to three digits."""
    pixel = square_pixel(sites)
    if pixel and distance >= pixel:
        return float(np.floor(distance / pixel + 1e-6) * pixel)
    return round_down(distance)


def square_pixel(sites: Sites) -> float | None:
    """Return the pixels' ground side if they are square, unrotated and of one size; else None."""
    grid = sites.grid
    if grid is None or not grid.ground.flat or grid.transform[2] or grid.transform[4]:
        return None
    height, width = grid.pixel_size
    return width if np.isclose(height, width, rtol=1e-6, atol=0) else None


def shape_extents(samples: Samples) -> Array:
    """Return the greater of the ground width and height of each label polygon or group."""
    shape = samples.shape
    numbers = np.arange(samples.shape.max() + 1)
    extents = [
        np.subtract(ndimage.maximum(along, shape, numbers), ndimage.minimum(along, shape, numbers))
        for along in samples.sites.uv.T
    ]
    return np.maximum(*extents)


def units(samples: Samples, size: float) -> Array:
    """Return a number for each sample, which those share that must stay in one block.

    These are the samples at one place, and those of a label polygon smaller than `size`.
    """
    small = shape_extents(samples)[samples.shape] < size
    alone = len(samples) + np.arange(len(samples))
    return linked(np.where(small, samples.shape, alone), samples.sites.place)


def _keep_whole(samples: Samples, tile: Array, size: float) -> Array:
    """Return each sample's tile once each of the `units` has gone to the one that holds most."""
    unit = units(samples, size)
    # The distinct pairs of a unit and a tile, each as one number.
    pairs, counts = np.unique(unit * (tile.max() + 1) + tile, return_counts=True)
    pair_unit, pair_tile = np.divmod(pairs, tile.max() + 1)
    order = np.lexsort((-counts, pair_unit))  # By unit, with its fullest tile first.
    return pair_tile[order][np.searchsorted(pair_unit[order], unit)]

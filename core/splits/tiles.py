"""Samples into tiles, with label polygons kept whole, and the choice of the tiles' size."""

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

MAX_TILES = 1_000_000
#: An automatic block spans this many ranges, held between these shares of the area's side.
RANGES_PER_BLOCK = 4
SIDE_SHARES = (1 / 12, 1 / 5)


def tile_split(samples: Samples, config: SplitConfig, size: float, draw: int) -> Split | None:
    """The first draw starts at the image's corner; later ones shift the tiles, and may fail."""
    generator = config.generator(Stream.SPLIT, draw)
    tiling = lay_tiles(samples.sites, size, config.method, generator.random(2) if draw else None)
    block, cells = assign_tiles(samples, tiling)
    fault = None
    if len(cells) < config.least_folds:
        fault = too_few_blocks(samples, size, len(cells), config)
    elif config.assignment != Assignment.CHECKERBOARD:
        return Split(
            block, assign_folds(block, samples.labels.strata(), config, generator), tiling, cells
        )
    elif np.ptp(cells.sum(axis=1) % 2):
        return Split(block, cells.sum(axis=1) % 2 + 1, tiling, cells)
    if draw:
        return None
    raise fault or InputError(
        "All samples lie on squares of one colour of the checkerboard. Choose another BLOCK_SIZE, "
        "or balanced folds."
    )


def lay_tiles(sites: Sites, size: float, method: Method, shift: Array | None = None) -> Tiling:
    """Tiles from the mapped area's top-left corner, moved by `shift` (shares of a tile)."""
    check_tile_count(np.ptp(sites.uv, axis=0), size, sites.ground.unit)
    west, north = sites.frame[:, 0].min(), sites.frame[:, 1].max()
    origin = np.diag(sites.plane.forward(np.array([[west, sites.xy[:, 1].mean()], [west, north]])))
    pixel = square_pixel(sites)
    if shift is not None:
        offset = np.floor(shift * size / pixel) * pixel if pixel else shift * size
        origin = origin + offset * (-1, 1)
    tiling = (HexagonTiling if method == Method.HEXAGONS else Tiling)(size, (origin[0], origin[1]))
    slack = 1e-4 * (pixel or size / 100)
    if tiling.touches(sites.uv, slack):
        return replace(tiling, origin=(origin[0] - 10 * slack, origin[1] + 10 * slack))
    return tiling


def check_tile_count(extent: Array, size: float, unit: str) -> None:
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
    """Each sample's block, and each block's cell.

    A label polygon that is no larger than a tile goes whole to the tile that holds most of it.
    """
    cells = tiling.cells(samples.sites.uv)
    first = cells.min(axis=0)
    width = cells[:, 1].max() - first[1] + 1
    tile = (cells - first) @ (width, 1)
    if samples.shape.max() + 1 < len(samples):
        tile = _keep_whole(samples, tile, tiling.size)
    occupied, block = np.unique(tile, return_inverse=True)
    return block, np.column_stack(np.divmod(occupied, width)) + first


def automatic_size(samples: Samples, reach: float, config: SplitConfig) -> tuple[float, str]:
    """A block size from the autocorrelation range, and the reason for it."""
    sites = samples.sites
    extent = np.ptp(sites.uv, axis=0) + (square_pixel(sites) or 0)
    size, reason = size_for_range(extent, reach)
    widest = shape_extents(samples).max() + 1.5 * (square_pixel(sites) or size / 50)
    if size < widest <= size_for_range(extent, np.inf)[0]:
        size, reason = widest, tr("just enough to keep the largest label shape whole")
    size = whole_pixels(size, sites)
    tried = (size_giving(samples, size, config.method, n * config.least_folds) for n in (2, 1))
    smaller = next(filter(None, tried), size)
    if smaller < size:
        reason = tr("the largest that spreads these clustered samples over enough blocks")
    return smaller, reason


def size_for_range(extent: Array, reach: float) -> tuple[float, str]:
    """Four ranges, unless an area of this width and height would get too few or too many."""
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
    """The first size, from `size` down, that puts samples in at least this many blocks."""
    extent = np.ptp(samples.sites.uv, axis=0)
    while samples.sites.place.max() + 1 >= blocks and np.prod(extent / size + 1) <= MAX_TILES:
        if len(assign_tiles(samples, lay_tiles(samples.sites, size, method))[1]) >= blocks:
            return size
        size = whole_pixels(min(size, 2 * extent.max()) * 0.8, samples.sites)
    return None


def too_few_blocks(samples: Samples, size: float, count: int, config: SplitConfig) -> InputError:
    ground, least_folds = samples.sites.ground, config.least_folds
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
    """Round a distance down to whole pixels where they are square, else to three digits."""
    pixel = square_pixel(sites)
    if pixel and distance >= pixel:
        return float(np.floor(distance / pixel + 1e-6) * pixel)
    return round_down(distance)


def square_pixel(sites: Sites) -> float | None:
    """The side of the pixels, if blocks can follow their edges."""
    grid = sites.grid
    if grid is None or not grid.ground.flat or grid.transform[2] or grid.transform[4]:
        return None
    height, width = grid.pixel_size
    return width if np.isclose(height, width, rtol=1e-6, atol=0) else None


def shape_extents(samples: Samples) -> Array:
    """The width or the height of each label shape, whichever is greater."""
    shape, numbers = samples.shape, np.arange(samples.shape.max() + 1)
    extents = [
        np.subtract(ndimage.maximum(along, shape, numbers), ndimage.minimum(along, shape, numbers))
        for along in samples.sites.uv.T
    ]
    return np.maximum(*extents)


def units(samples: Samples, size: float) -> Array:
    """Number what must stay together: samples at one place, and shapes that fit in a block."""
    small = shape_extents(samples)[samples.shape] < size
    alone = len(samples) + np.arange(len(samples))
    return linked(np.where(small, samples.shape, alone), samples.sites.place)


def _keep_whole(samples: Samples, tile: Array, size: float) -> Array:
    shape = units(samples, size)
    pairs, counts = np.unique(shape * (tile.max() + 1) + tile, return_counts=True)
    owner, held_in = np.divmod(pairs, tile.max() + 1)
    order = np.lexsort((-counts, owner))
    return held_in[order][np.searchsorted(owner[order], shape)]

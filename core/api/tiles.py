"""Tiles as one image, so that buffers and windows reach across their edges."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Array
from ..errors import InputError
from ..geo.crs import same_crs
from ..geo.grid import PIXEL_TRANSFORM, Grid, Window
from ..phrases import counted, listed
from ..samples.rasters.surface import MAX_PIXELS
from .rasters import DescribedSource, LazyValues

#: Tiles are too far apart for one image if it would have over so many pixels, and they would fill
#: less than this share of it.
SMALL_IMAGE = 25_000_000
LEAST_FILLED = 0.05
#: Tiles are on one grid while their far corners lie within this many pixels of where it puts them.
GRID_TOLERANCE = 0.1


@dataclass(frozen=True)
class Tile:
    """One of the caller's tiles, and its window in the image that they make together."""

    source: DescribedSource
    window: Window


class MosaicValues(LazyValues):
    """Arrays side by side, each in its window. Where two overlap, the later one's data hold."""

    def __init__(self, shape: tuple[int, int], parts: Sequence[tuple[Window, Array]]) -> None:
        self.shape = (*shape, parts[0][1].shape[2])
        self.dtype = np.result_type(*{values.dtype for _, values in parts})
        self._parts = parts
        self._corners = np.array([window for window, _ in parts])

    def read(self, window: Window) -> np.ma.MaskedArray:
        """Return all bands of a window, masked between the tiles."""
        values = np.zeros((*window.shape, self.shape[2]), self.dtype)
        missing = np.ones(values.shape, bool)
        for number in _overlapping(self._corners, window):
            own, tile = self._parts[number]
            shared = own.overlap(window) or own
            part = tile[shared.relative_to(own).slices]
            has_data = ~np.ma.getmaskarray(part) & ~np.isnan(np.ma.getdata(part))
            place = shared.relative_to(window).slices
            np.copyto(values[place], np.ma.getdata(part), where=has_data)
            missing[place] &= ~has_data
        return np.ma.masked_array(values, missing)


def are_scattered(sources: Sequence[DescribedSource]) -> bool:
    """Tell whether tiles have places, but no one image can hold them there."""
    return _are_placed(sources) and _on_one_grid(sources) is None


def make_one_image(sources: Sequence[DescribedSource]) -> bool:
    """Tell whether tiles have places on one grid, and lie near enough to each other."""
    return _are_placed(sources) and not are_scattered(sources)


def mosaic(sources: Sequence[DescribedSource], name: str) -> DescribedSource:
    """Return tiles as one image: at their places, or far apart if they have none."""
    if not _are_placed(sources):
        return laid_apart(sources, name)
    placed = _on_one_grid(sources)
    if placed is None:
        raise InputError(
            "The tiles of {name} lie far apart, or differ in their CRS or pixel size, so they make "
            "no image together. Give those of one region at a time, on one grid.",
            name=name,
        )
    return joined(sources, *placed, name)


def laid_apart(sources: Sequence[DescribedSource], name: str) -> DescribedSource:
    """Return tiles as one image without georeferencing, with the longest side between any two."""
    gap = max(max(each.grid.shape) for each in sources)
    width = int(
        np.sqrt(sum(np.prod(np.add(each.grid.shape, gap), dtype=float) for each in sources))
    )
    windows: list[Window] = []
    top = left = bottom = 0
    for each in sources:
        rows, columns = each.grid.shape
        if left and left + columns > width:
            top = bottom + gap
            left = 0
        windows.append(Window(top, left, top + rows, left + columns))
        bottom = max(bottom, top + rows)
        left += columns + gap
    shape = (bottom, max(window.right for window in windows))
    return joined(sources, Grid(shape, PIXEL_TRANSFORM), windows, name)


def joined(
    sources: Sequence[DescribedSource], grid: Grid, windows: Sequence[Window], name: str
) -> DescribedSource:
    """Return the image of a grid, with each of the tiles in its window."""
    first = sources[0]
    for each in sources:
        if not _have_same_bands(each, first):
            raise InputError(
                "'{tile}' has {theirs} and '{first}' has {ours}, or they differ in their order or "
                "scale. Give tiles with the same bands, in the same order and unit.",
                tile=each.name,
                theirs=counted(len(each.facts), "band"),
                first=first.name,
                ours=len(first.facts),
            )
    values = MosaicValues(grid.shape, [(own, each.values) for own, each in zip(windows, sources)])
    return replace(
        first,
        path=name,
        name=name,
        values=values,  # type: ignore[arg-type]
        transform=grid.transform,
        crs=grid.crs,
        legend={code: text for each in sources for code, text in each.legend.items()},
        has_nodata=all(each.has_nodata for each in sources),
        form=tuple(map(Tile, sources, windows)),
    )


def without_gaps(labels: DescribedSource) -> DescribedSource:
    """Return tiles of labels of which only the tiles are read.

    The gaps would else count as their NoData, and so make a class of their 0.
    """
    corners = np.array([tile.window for tile in labels.form])
    filled: list[Window] = []
    for number, tile in enumerate(labels.form):
        pieces = [tile.window]
        for earlier in _overlapping(corners[:number], tile.window):
            pieces = [rest for each in pieces for rest in _less(each, labels.form[earlier].window)]
        filled += pieces
    return replace(labels, filled=tuple(filled))


def _are_placed(sources: Sequence[DescribedSource]) -> bool:
    placed = [each.grid.georeferenced for each in sources]
    if any(placed) and not all(placed):
        raise InputError(
            "The tiles {numbers} have no georeferencing, unlike the others. Give each its place.",
            numbers=listed(np.flatnonzero(np.logical_not(placed)).tolist()),
        )
    return all(placed)


def _on_one_grid(sources: Sequence[DescribedSource]) -> tuple[Grid, list[Window]] | None:
    """Return the grid around all tiles and each one's window, or None if there is no such grid.

    A tile that is off the grid by a part of a pixel is moved onto it, and never resampled.
    """
    first = sources[0].grid
    if not all(same_crs(crs, first.crs) for crs in {each.grid.crs for each in sources}):
        return None
    corners = np.array([first.from_map(each.grid.corners()) for each in sources])
    upright = np.array([Grid(each.grid.shape).corners()[:, ::-1] * (-1, 1) for each in sources])
    if np.abs(corners - corners[:, :1] - upright).max() > GRID_TOLERANCE:
        return None
    starts = corners[:, 0].round().astype(np.int64)
    origin = starts.min(axis=0)
    sizes = np.array([each.grid.shape for each in sources], np.int64)
    windows = [
        Window(*own) for own in np.hstack([starts - origin, starts - origin + sizes]).tolist()
    ]
    shape = (max(own.bottom for own in windows), max(own.right for own in windows))
    most = min(max(SMALL_IMAGE, sizes.prod(axis=1).sum() / LEAST_FILLED), MAX_PIXELS)
    if shape[0] * shape[1] > max(most, sizes.prod(axis=1).sum()):
        return None
    return Grid(shape, first.transform_from(*origin), first.crs), windows


def _have_same_bands(first: DescribedSource, second: DescribedSource) -> bool:
    """Names may differ, as those of two dates do. But the same names must be in the same order."""
    ours, theirs = ([(band.scale, band.offset) for band in each.facts] for each in (first, second))
    have_same_names = sorted(first.band_names) == sorted(second.band_names)
    return ours == theirs and (first.band_names == second.band_names or not have_same_names)


def _overlapping(corners: Array, window: Window) -> list[int]:
    """Return the numbers of those windows, given as rows of corners, that overlap another."""
    overlaps = (corners[:, :2] < window[2:]) & (corners[:, 2:] > window[:2])
    return np.flatnonzero(overlaps.all(axis=1)).tolist()


def _less(window: Window, other: Window) -> list[Window]:
    """Return what is left of a window without another, as up to four windows."""
    shared = window.overlap(other)
    if shared is None:
        return [window]
    pieces = [
        Window(window.top, window.left, shared.top, window.right),
        Window(shared.bottom, window.left, window.bottom, window.right),
        Window(shared.top, window.left, shared.bottom, shared.left),
        Window(shared.top, shared.right, shared.bottom, window.right),
    ]
    return [piece for piece in pieces if min(piece.shape) > 0]

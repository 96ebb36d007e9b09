"""A raster of predicted classes: their names, and the ground that each covers."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from ..arrays import Array
from ..errors import InputError
from ..geo.areas import PixelAreas
from ..geo.grid import Grid, Window
from ..language import tr
from ..phrases import counted, listed
from ..progress import Progress
from .labels import MAX_CLASSES, name_key, spelling
from .raster import Raster

#: Class names by pixel value.
Legend = Mapping[int, str]


@dataclass(frozen=True)
class Cover:
    """The codes of a class map in rising order, and their pixels and ground areas."""

    codes: Array
    pixels: Array
    areas: Array


def parse_legend(text: str | bytes, origin: str) -> Legend:
    try:
        return {int(code): spelling(name) for code, name in json.loads(text or "{}").items()}
    except (ValueError, AttributeError) as error:
        raise InputError(
            tr(
                "{origin} is not a JSON object of class names by code, such as {example}.",
                origin=origin,
                example='{"1": "forest", "2": "water"}',
            )
        ) from error


def single_band(raster: Raster) -> Raster:
    if raster.band_count > 1:
        raise InputError(
            tr(
                "'{name}' has {bands}. Give a raster with one band of predicted classes or "
                "values, not an image or class probabilities.",
                name=raster.name,
                bands=counted(raster.band_count, "band"),
            )
        )
    return raster


def name_codes(codes: Array, legend: Legend, classes: Sequence[str], name: str) -> list[str]:
    """Each code as the labels' `classes` would call it: by its name, or else by its number."""
    check_whole(codes, name)
    numbers = [spelling(code) for code in codes.tolist()]
    names = [legend.get(int(code)) or number for code, number in zip(codes, numbers)]
    known = {name_key(each) for each in classes}
    by_name, by_number = (sum(name_key(w) in known for w in words) for words in (names, numbers))
    if classes and not (by_name or by_number):
        raise InputError(
            tr(
                "'{name}' has the classes {mapped}, and the labels have {labels}. Choose the "
                "label field that holds the same codes, or name the codes in CLASS_NAMES.",
                name=name,
                mapped=listed(names, 6),
                labels=listed(classes, 6),
            )
        )
    return names if by_name >= by_number else numbers


def check_whole(codes: Array, name: str) -> None:
    if len(codes) > MAX_CLASSES or (codes != np.round(codes)).any():
        raise InputError(
            tr(
                "'{name}' holds fractions, or over {limit} values, so it is no class map. Give a "
                "raster of whole class codes.",
                name=name,
                limit=MAX_CLASSES,
            )
        )


def value_tiles(
    raster: Raster, grid: Grid, progress: Progress
) -> Iterator[tuple[Window, Array, Array]]:
    """The first band tile by tile, with the ground area of each pixel."""
    areas, tiles = PixelAreas(grid), raster.tiles(4)
    for done, window in enumerate(tiles):
        progress.update(done / len(tiles))
        yield window, raster.read(window, [1])[0], areas.within(window)


def measure_cover(raster: Raster, grid: Grid, zero_is_class: bool, progress: Progress) -> Cover:
    totals: dict[float, Array] = {}
    for _, values, areas in value_tiles(raster, grid, progress):
        mapped = ~np.isnan(values)
        codes, code = np.unique(values[mapped], return_inverse=True)
        check_whole(np.union1d(codes, list(totals)), raster.name)
        sums = np.column_stack([np.bincount(code), np.bincount(code, areas[mapped])])
        totals.update({key: totals.get(key, 0) + row for key, row in zip(codes.tolist(), sums)})
    if 0 in totals and not (zero_is_class or raster.legend.get(0) == "0"):
        progress.note(
            tr(
                "{pixels} of value 0 count as unmapped. If 0 is a class, set ZERO_IS_LABEL.",
                pixels=counted(int(totals.pop(0)[0]), "pixel"),
            )
        )
    if not totals:
        raise InputError(
            tr("'{name}' holds only 0 and NoData. Give the class map.", name=raster.name)
        )
    pixels, areas = np.array([totals[code] for code in sorted(totals)]).T
    return Cover(np.array(sorted(totals)), pixels.astype(np.int64), areas)

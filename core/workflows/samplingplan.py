"""The samplingplan workflow: new training sites, or a validation sample of a map."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np

from ..arrays import Array
from ..autocorrelation.within_class import residual_semivariogram
from ..errors import InputError
from ..fieldwork import allocation
from ..fieldwork.drawing import draw_pixels
from ..fieldwork.training_sites import SitePicker
from ..geo.crs import same_crs
from ..geo.grid import Grid, Window
from ..geo.sites import Sites
from ..phrases import counted, listed, round_down
from ..progress import Progress
from ..samples.areas.map_area import Polygons
from ..samples.labels.values import Labels, spelling
from ..samples.loading.label_layer import LabelLayer
from ..samples.maps.class_map import measure_cover, open_class_map, single_band, value_tiles
from ..samples.rasters.raster import Raster, RasterSource
from ..samples.rasters.spectra import read_pixels
from ..samples.samples import Samples
from .applicability import RANGE_TAG
from .steps.map_evidence import training_places_of
from .steps.number_accuracy import LEAST_POINTS

#: Training sites are chosen among so many random pixels.
CANDIDATES = 20_000
#: The default number of training sites.
SITES = 50
MAX_SITES = 2000
#: The default 95 % margin of overall accuracy that a validation sample is sized for.
MARGIN = 0.05
#: The default for the least number of validation points in a class.
PER_CLASS = 50
MAX_VALIDATION = 100_000
#: The default size of the validation sample of a map of numbers.
NUMBER_SITES = 100


@dataclass(frozen=True)
class TrainingPlan:
    """New sites to label. Those that stand for the most unfamiliar ground come first."""

    sites: Sites
    #: The dissimilarity index at each site.
    dissimilarity: Array
    #: The sites are at least this far apart.
    spacing: float


@dataclass(frozen=True)
class ValidationPlan:
    """Sites in random order. `weights` are the shares of the map that each stands for."""

    sites: Sites
    strata: Labels
    weights: Array
    #: The margin of overall accuracy to expect. A map of numbers has none.
    margin: float | None


def plan_training(
    source: RasterSource,
    image: RasterSource | None,
    area: LabelLayer | None,
    count: int,
    spacing: float | None,
    seed: int,
    progress: Progress,
) -> TrainingPlan:
    """Return `count` training sites, chosen by the dissimilarity raster `source`.

    The phases: draw candidate pixels in the accessible `area`, read their spectra from the `image`,
    and pick sites that are `spacing` apart. Without a spacing, it is the autocorrelation range,
    narrowed until the sites fit.
    """
    raster = single_band(source.open(progress))
    grid = raster.measured(progress)
    tiles = value_tiles(raster, grid, progress.part(0, 0.5))
    allowed = _allowed(area, grid)
    pixels, index = draw_pixels(tiles, allowed, np.array([CANDIDATES]), seed)
    if not count <= min(len(pixels), MAX_SITES):
        raise InputError(
            "COUNT is {count:,}, but at most {most:,} sites can be chosen here. Lower it, or "
            "check that the accessible area lies on the data of '{name}'.",
            count=count,
            most=min(len(pixels), MAX_SITES),
            name=raster.name,
        )
    if index.min() < 0:
        raise InputError(
            "'{name}' has negative values. Give a dissimilarity index.", name=raster.name
        )
    sites = Sites.on_grid(grid, pixels)
    picker = SitePicker(sites, index, _spectra(image, sites, progress.part(0.5, 0.8)), count, seed)
    wanted = _range(raster, sites, index, progress.part(0.8, 1)) if spacing is None else spacing
    used = wanted
    chosen = picker.pick(wanted)
    length = grid.ground.length
    while len(chosen) < count:
        progress.update(1)
        used = round_down(used * min(0.9, np.sqrt(len(chosen) / count)))
        chosen = picker.pick(used)
    values = {"count": count, "wanted": length(wanted), "used": length(used)}
    if used < wanted and spacing is not None:
        raise InputError(
            "There is no room for {count} sites that are {wanted} apart; they fit at {used}. "
            "Lower COUNT or RANGE.",
            **values,
        )
    if used < wanted:
        progress.warn(
            "There is no room for {count} sites that are a range ({wanted}) apart.", **values
        )
    progress.note("The {count} sites are at least {used} apart.", **values)
    return TrainingPlan(sites.take(chosen), index[chosen], used)


def plan_validation(
    source: RasterSource,
    count: int | None,
    margin: float | None,
    accuracy: float,
    least: int | None,
    zero_is_class: bool,
    seed: int,
    progress: Progress,
) -> ValidationPlan:
    """Return a random sample of a class map, stratified by its classes.

    Its size is `count`, or else what gives this `margin` at the expected `accuracy`. `least` is the
    fewest points for a class. The phases: measure the classes' areas, allocate the points, and draw
    them.
    """
    if count is not None and margin is not None:
        raise InputError("Give COUNT or MARGIN, not both.")
    if not (0 < accuracy < 1 and (margin is None or 0 < margin < 0.5)):
        raise InputError(
            "MARGIN and EXPECTED_ACCURACY are shares. For 5 % and 80 %, give 0.05 and 0.8."
        )
    raster = open_class_map(source, progress)
    grid = raster.measured(progress.quiet())
    known_classes = [0] if zero_is_class else []
    cover = measure_cover(raster, grid, known_classes, progress.part(0, 0.4))
    shares = cover.areas / cover.areas.sum()
    if count is None:
        least = least or PER_CLASS
        sizes = allocation.for_margin(shares, cover.pixels, margin or MARGIN, accuracy, least)
        _check_count(int(sizes.sum()), 0, cover.pixels)
    else:
        least = least or int(np.clip(count // (2 * len(shares)), 2, PER_CLASS))
        _check_count(count, least, cover.pixels)
        sizes = allocation.for_count(shares, cover.pixels, count, least)

    def stratum_of(_: Window, values: Array) -> Array:
        return np.where(np.isin(values, cover.codes), np.searchsorted(cover.codes, values), -1)

    tiles = value_tiles(raster, grid, progress.part(0.4, 1))
    pixels, values = _in_random_order(raster, tiles, stratum_of, sizes, seed)
    stratum = np.searchsorted(cover.codes, values)
    legend = raster.legend
    names = tuple(legend.get(int(code)) or spelling(code) for code in cover.codes.tolist())
    expected = allocation.expected_margin(shares, sizes, accuracy)
    progress.note(
        "Drew {samples} ({classes}). If the map's accuracy is {accuracy:g}, its 95 % margin will "
        "be {margin:.3f}.",
        samples=counted(len(pixels), "sample"),
        classes=listed((f"{name}: {size:,}" for name, size in zip(names, sizes)), 30),
        accuracy=accuracy,
        margin=expected,
    )
    sites = Sites.on_grid(grid, pixels)
    return ValidationPlan(sites, Labels(stratum, names), (shares / sizes)[stratum], expected)


def plan_for_numbers(
    source: RasterSource, count: int | None, seed: int, progress: Progress
) -> ValidationPlan:
    """Return a simple random sample of a map of numbers, with chances by ground area."""
    raster = single_band(source.open(progress))
    grid = raster.measured(progress.quiet())
    count = count or NUMBER_SITES
    tiles = value_tiles(raster, grid, progress)
    wanted = np.array([min(count, MAX_VALIDATION)])
    pixels, _ = _in_random_order(raster, tiles, _allowed(None, grid), wanted, seed)
    if not LEAST_POINTS <= count <= len(pixels):
        raise InputError(
            "COUNT is {count:,}, but must be at least {least}, and no more than '{name}' has "
            "pixels with a value. Change it.",
            count=count,
            least=LEAST_POINTS,
            name=raster.name,
        )
    progress.note(
        "'{name}' is read as a map of numbers, so {samples} are drawn at random. If it holds "
        "classes, set TASK.",
        name=raster.name,
        samples=counted(count, "sample"),
    )
    sites = Sites.on_grid(grid, pixels)
    return ValidationPlan(sites, Labels(np.ones(count)), np.full(count, 1 / count), None)


def _in_random_order(
    raster: Raster,
    tiles: Iterable[tuple[Window, Array, Array]],
    stratum_of: Callable[[Window, Array], Array],
    sizes: Array,
    seed: int,
) -> tuple[Array, Array]:
    """Draw a map's pixels as `draw_pixels` does, and return them and their values shuffled."""
    training = training_places_of(raster)
    if training is not None:  # With one seed, it would else redraw points that it was trained on.
        seed += training.checksum
    pixels, values = draw_pixels(tiles, stratum_of, sizes, seed)
    order = np.random.default_rng(seed).permutation(len(pixels))
    return pixels[order], values[order]


def _check_count(count: int, least: int, pixels: Array) -> None:
    fewest = np.minimum(least, pixels).sum()
    most = min(pixels.sum(), MAX_VALIDATION)
    if not fewest <= count <= most:
        raise InputError(
            "The plan would have {count:,} samples; this map takes {fewest:,} to {most:,}. Change "
            "COUNT, MARGIN or MIN_PER_CLASS.",
            count=count,
            fewest=max(fewest, 1),
            most=most,
        )


def _allowed(area: LabelLayer | None, grid: Grid) -> Callable[[Window, Array], Array]:
    """Return what puts the pixels with data in the `area` in stratum 0, and the others in -1."""
    polygons = Polygons.of(area, grid) if area else None

    def stratum_of(window: Window, values: Array) -> Array:
        return np.where(~np.isnan(values) & (polygons is None or polygons.cover(window)), 0, -1)

    return stratum_of


def _spectra(source: RasterSource | None, sites: Sites, progress: Progress) -> Array:
    """Return the image's values as (sites, bands), in the bands that have no gap there."""
    if source is None:
        progress.note("Without RASTER, the sites are spread in space, but not in spectrum.")
        return np.empty((len(sites), 0))
    image = Raster(source, progress)
    pixels, inside = image.grid.pixels_at(sites.xy)
    if not (inside.all() and same_crs(image.grid.crs, sites.crs)):
        raise InputError(
            "'{name}' is not the image of this dissimilarity raster. Give that.", name=image.name
        )
    spectra = read_pixels(image, pixels, image.good_bands(progress), 0, progress)[:, 0]
    return spectra[:, ~np.isnan(spectra).any(axis=0)]


def _range(raster: Raster, sites: Sites, index: Array, progress: Progress) -> float:
    """Return the range at the labels, which `applicability` passes on, or else the raster's own."""
    if RANGE_TAG in raster.tags:
        return float(raster.tags[RANGE_TAG])
    return residual_semivariogram(Samples.located(sites, Labels(index)), progress.quiet()).reach

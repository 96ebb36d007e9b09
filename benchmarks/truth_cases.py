"""Scenes whose every pixel is known, and the ways in which people label a little of them.

A scene is an array of (bands + 1, rows, columns), with the truth last and NaN where it is unknown.
"""

from __future__ import annotations

import json
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from map_scores import read
from scipy import ndimage
from scipy.cluster.vq import kmeans2
from scipy.spatial import cKDTree

from geoholdout.core.arrays import Array, standardise

PLOTS, PER_PLOT, SQUARES = 40, 20, 32
LAYOUTS = ("plots", "polygons", "access", "far side", "other image", "other date")
#: Scenes of classes that also give a task of numbers: a class's share of each cell of 3 x 3 pixels.
SHARES = {"dubai_a": 2, "loveda": 7, "zion": 4, "sf_airsar": 4, "nc_landsat": 1}
#: Scenes that come from the same data set as some real pairs, with those pairs' family.
SAME_SOURCE = {"spain_flood_s2": "floods"}


@dataclass(frozen=True)
class Scene:
    """`family` names the land, so that tuning can leave all of its tasks out together."""

    name: str
    family: str
    numbers: bool
    cube: Array
    #: Another place, and a real second date of this one.
    other: Array | None = None
    later: Array | None = None


@dataclass(frozen=True)
class Case:
    """The labels are `pixels` of `cube`. The score is wanted in `area`, of `target` if given."""

    cube: Array
    pixels: Array
    #: A number that the pixels of one polygon share.
    shape: Array | None
    area: Array
    target: Array | None = None


@cache
def scenes(data: Path) -> dict[str, Scene]:
    def stack(folder: Path, *names: str) -> Array:
        return _known(np.vstack([read(folder / name) for name in names]))

    every = [
        Scene(name, name, False, stack(data / name, *files))
        for name, files in (
            ("nc_landsat", ("landsat_multiband.tif", "strata.tif")),
            ("indian_pines", ("derived/cube.tif", "derived/gt.tif")),
        )
    ]
    every[1].cube[:, every[1].cube[-1] == 0] = np.nan
    every.append(Scene("bioclim", "bioclim", True, stack(data, "knndm_bioclim/species_stack.grd")))
    for folder in sorted((data / "complete").iterdir()):
        about, name = json.loads((folder / "about.json").read_bytes()), folder.name
        other = stack(folder, "target_image.tif", "target_truth.tif") if "pair" in about else None
        cube = stack(folder, "image.tif", "truth.tif")
        family = SAME_SOURCE.get(name, name.partition("_")[0])
        every.append(Scene(name, family, about["task"] != "classes", cube, other))
    for scene in [each for each in every if each.name in SHARES]:
        code = SHARES[scene.name]
        other = None if scene.other is None else _shares(scene.other, code)
        every.append(
            Scene(f"{scene.name} share", scene.family, True, _shares(scene.cube, code), other)
        )
    for pair in (each for each in list(every) if each.name == "oscd_change"):
        cubes = {"oscd a": pair.cube, "oscd b": pair.other}
        every += [_two_dates(name, cube) for name, cube in cubes.items() if cube is not None]
    return {scene.name: scene for scene in every}


def cases(data: Path, draws: range) -> Iterator[tuple[str, str, int]]:
    """Pairs are few, so they count in both directions. A real date stands for its layout alone."""
    for draw in draws:
        for name, scene in scenes(data).items():
            for layout in LAYOUTS if scene.later is None else LAYOUTS[-1:]:
                if layout != "other image":
                    yield name, layout, draw
                elif scene.other is not None:
                    yield from ((name, layout, 2 * draw + back) for back in (0, 1))


def make_case(scene: Scene, layout: str, draw: int) -> Case:
    generator = np.random.default_rng([zlib.crc32(f"{scene.name} {layout}".encode()), draw])
    cube, target = scene.cube, None
    if layout == "other image" and scene.other is not None:
        cube, target = (scene.other, cube) if draw % 2 else (cube, scene.other)
    if layout == "other date":
        target = _other_date(cube, generator) if scene.later is None else scene.later
    known, area = (
        np.argwhere(~np.isnan(cube[-1])),
        ~np.isnan((cube if target is None else target)[-1]),
    )
    if layout == "polygons":
        return Case(cube, *_squares(cube[-1], scene.numbers, generator), area)
    if layout == "points":
        return Case(cube, generator.choice(known, PLOTS * PER_PLOT, replace=False), None, area)
    centres = _accessible(known, generator) if layout == "access" else known
    if layout == "far side":
        axis, sign = generator.integers(2), generator.choice([-1, 1])
        along = sign * np.indices(area.shape)[axis]
        near, far = np.quantile(along[area], [0.45, 0.55])
        centres = known = np.argwhere(area & (along <= near))
        area = area & (along >= far)
    return Case(cube, draw_plots(cube, known, centres, generator), None, area, target)


def draw_plots(
    cube: Array, known: Array, centres: Array | None, generator: np.random.Generator
) -> Array:
    """Return the pixels of plots around some `centres`, or anywhere, that hold several labels."""
    pixels = _plots(known, known if centres is None else centres, generator)
    while np.ptp(cube[-1][tuple(pixels.T)]) == 0:
        pixels = _plots(known, known, generator)
    return pixels


def _known(cube: Array) -> Array:
    cube[:, np.isnan(cube).any(axis=0)] = np.nan
    return cube.astype(np.float32)


def _shares(cube: Array, code: int) -> Array:
    rows, columns = (size // 3 for size in cube.shape[1:])
    cube = np.vstack([cube[:-1], [cube[-1] == code]])[:, : 3 * rows, : 3 * columns]
    return _known(cube.reshape(-1, rows, 3, columns, 3).mean(axis=(2, 4)))


def _two_dates(name: str, cube: Array) -> Scene:
    """Model-labelled classes: clusters of the first date, smoothed. Changed land is unknown."""
    first, second = np.split(cube[:-1], 2)
    smooth = ndimage.uniform_filter(np.log(first + 1), (1, 3, 3)).reshape(len(first), -1).T
    classes = kmeans2(standardise(smooth), 5, minit="++", seed=0)[1].reshape(1, *cube.shape[1:]) + 1
    later = _known(np.vstack([second, np.where(cube[-1] == 1, classes, np.nan)]))
    return Scene(name, "oscd", False, _known(np.vstack([first, classes])), later=later)


def _plots(known: Array, centres: Array, generator: np.random.Generator) -> Array:
    """From compact plots to loose ones, a twentieth of the scene across."""
    room = max(PER_PLOT, int(len(known) * generator.choice([0, 0.0005, 0.002])))
    near = cKDTree(known).query(generator.choice(centres, PLOTS, replace=False), room)[1]
    return known[np.unique([generator.choice(each, PER_PLOT, replace=False) for each in near])]


def _accessible(known: Array, generator: np.random.Generator) -> Array:
    """The tenth of the scene that is nearest to three villages, or to a road between two."""
    places = generator.choice(known, 3, replace=False)
    if generator.random() < 0.5:
        heading = (places[1] - places[0]) / np.linalg.norm(places[1] - places[0])
        distance = np.abs((known - places[0]) @ (heading[1], -heading[0]))
    else:
        distance = cKDTree(places).query(known)[0]
    return known[distance <= np.quantile(distance, 0.1)]


def _squares(truth: Array, numbers: bool, generator: np.random.Generator) -> tuple[Array, Array]:
    """As many for each class, well inside its patches. Thirds of the range stand in for classes."""
    kinds = truth
    if numbers:
        low, high = np.nanquantile(truth, [0.02, 0.98])
        edges = np.linspace(low, high, 4)[1:-1]
        kinds = np.where(np.isnan(truth), np.nan, np.searchsorted(edges, truth))
    rooms = []
    for kind in np.unique(kinds[~np.isnan(kinds)]):
        inner = (ndimage.minimum_filter(kinds == kind, side, mode="constant") for side in (7, 5))
        rooms += [np.argwhere(room) for room in inner if room.sum() >= 3][:1]
    centres = np.vstack([generator.choice(room, -(-SQUARES // len(rooms))) for room in rooms])
    pixels = (centres[:, None] + np.argwhere(np.ones((5, 5))) - 2).reshape(-1, 2)
    pixels, first = np.unique(pixels, axis=0, return_index=True)
    return pixels, first // 25


def _other_date(cube: Array, generator: np.random.Generator) -> Array:
    """Other gains and offsets, uneven haze and noise, from slight to severe; and changed land."""

    def field(scale: float) -> Array:
        smooth = ndimage.gaussian_filter(generator.normal(size=shape), max(shape) * scale)
        return (smooth - smooth.mean()) / smooth.std()

    shape, bands = cube.shape[1:], len(cube) - 1
    moved = np.roll(cube, generator.integers(np.array(shape) // 4, np.array(shape) // 2), (1, 2))
    patches = field(1 / 40)
    changed = patches > np.quantile(patches, 1 - generator.uniform(0, 0.15))
    later = np.where(changed & ~np.isnan(moved[-1] + cube[-1]), moved, cube)
    strength = generator.choice([0.05, 0.2, 0.6, 1.2, 2])
    mean, spread = (each(cube[:-1], (1, 2), keepdims=True) for each in (np.nanmean, np.nanstd))
    knots = generator.normal(size=(2, 1)) + generator.normal(size=(2, min(bands, 6))) * 0.6
    gain, offset = (
        np.interp(np.linspace(0, len(own) - 1, bands), range(len(own)), own)[:, None, None]
        for own in knots * strength
    )
    haze = strength * 0.4 * field(1 / 8).clip(0) * np.linspace(1, 0.3, bands)[:, None, None]
    noise = generator.uniform(0.02, 0.1) * generator.normal(size=(bands, *shape))
    centred = (later[:-1] - mean) * np.exp(0.2 * gain)
    later[:-1] = mean + centred + spread * (0.6 * offset + haze + noise)
    return later

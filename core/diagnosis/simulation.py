"""Simulated scenes whose fault is known.

Spectra are a signal of the label, plus noise of unit variance. With leakage, part of that noise is
a random field per band, which a model can memorise. Labels lie in the west; with shift, the east
has a spectral offset.
"""

from __future__ import annotations

from dataclasses import dataclass
from enum import IntEnum

import numpy as np
from scipy import fft
from scipy.spatial import cKDTree

from ..arrays import Array
from ..errors import InputError
from ..geo.distance_metric import Ground
from ..geo.grid import Grid
from ..geo.sites import Sites
from ..samples.labels import Labels
from ..samples.samples import Samples

BANDS = 12
CLASSES = ("bare soil", "cropland", "forest", "grassland", "wetland")
PIXEL = 10.0
#: The typical side of a patch of land, and the radius of a cluster of labels, in pixels.
PATCH = 18
CLUSTER_RADIUS = 4
TARGET_SAMPLES = 1000
LABEL_DRAWS = 20
#: Without leakage or shift, the best possible accuracy is about 0.8, and R² about 0.7.
CLASS_SIGNAL, NUMBER_SIGNAL = 2.1, 1.5
CLASS_OFFSET, NUMBER_OFFSET = 4.0, 2.0


class Cause(IntEnum):
    NONE = 0
    LEAKAGE = 1
    GENERALISATION = 2
    BOTH = 3


class Layout(IntEnum):
    CLUSTERS = 0
    #: Fewer and larger, like label polygons.
    FIELDS = 1
    #: Random pixels all over the west.
    SCATTERED = 2


@dataclass(frozen=True)
class Recipe:
    """`range` is in metres, and `size` in pixels. `strength` scales both faults, from 0 to 1."""

    cause: Cause = Cause.LEAKAGE
    range: float = 160.0
    size: int = 300
    samples: int = 2000
    strength: float = 0.8
    layout: Layout = Layout.CLUSTERS
    numbers: bool = False
    seed: int = 0

    def __post_init__(self) -> None:
        if not 64 <= self.size <= 2000 or not 0 <= self.strength <= 1:
            raise InputError("SIZE must be from 64 to 2,000 pixels, and STRENGTH from 0 to 1.")
        if not 2 * PIXEL <= self.range <= self.size * PIXEL / 4:
            raise InputError(
                "RANGE is in metres, and pixels are {pixel:g} m. For this SIZE, give {least:g} to "
                "{most:g}.",
                pixel=PIXEL,
                least=2 * PIXEL,
                most=self.size * PIXEL / 4,
            )


@dataclass(frozen=True)
class Simulation:
    """`truth` covers every pixel. `offset` is what the east's bands were shifted by."""

    grid: Grid
    cube: Array
    truth: Labels
    labelled: Array
    target: Array
    offset: Array

    def samples(self, pixels: Array) -> Samples:
        labels = self.truth.take(np.ravel_multi_index(tuple(pixels.T), self.grid.shape))
        features = self.cube[:, pixels[:, 0], pixels[:, 1]].T
        return Samples.located(Sites.on_grid(self.grid, pixels), labels, None, features)


def simulate(recipe: Recipe, crs: str = "") -> Simulation:
    generator, size = np.random.default_rng(recipe.seed), recipe.size
    pixels = np.argwhere(np.ones((size, size), bool))
    axes = np.linalg.qr(generator.normal(size=(BANDS, len(CLASSES))))[0]
    if recipe.numbers:
        values = random_field(size, 2 * PATCH, generator).ravel()
        truth = Labels((50 + 10 * values).round(2))
        signal, offset = NUMBER_SIGNAL * axes[:, :1] * values, NUMBER_OFFSET * axes[:, 0]
    else:
        seeds = generator.random((size**2 // PATCH**2, 2)) * size
        truth = Labels(cKDTree(seeds).query(pixels)[1] % len(CLASSES), CLASSES)
        signal = CLASS_SIGNAL * axes[:, truth.values]
        offset = CLASS_OFFSET * (axes[:, 0] - axes[:, 1]) / np.sqrt(2)
    offset = offset * recipe.strength * (recipe.cause in (Cause.GENERALISATION, Cause.BOTH))
    memorable = 0.98 * recipe.strength * (recipe.cause in (Cause.LEAKAGE, Cause.BOTH))

    cube = signal.reshape(BANDS, size, size).astype(np.float32)
    for band, shift in zip(cube, offset):
        band += np.sqrt(1 - memorable) * generator.normal(size=band.shape)
        band += np.sqrt(memorable) * random_field(size, recipe.range / PIXEL, generator)
        band[:, size // 2 :] += shift
    west = pixels[pixels[:, 1] < size // 2]
    east = pixels[pixels[:, 1] >= size // 2 + recipe.range / PIXEL]
    target = generator.choice(east, min(TARGET_SAMPLES, len(east) // 2), replace=False)
    grid = Grid((size, size), (500_000.0, PIXEL, 0.0, 5_000_000.0, 0.0, -PIXEL), crs, Ground("m"))
    # A class without labels would be a failure to generalise that the recipe did not ask for.
    for _ in range(LABEL_DRAWS):
        labelled = _label_pixels(west, recipe, generator)
        if len(np.unique(truth.values.reshape(size, size)[tuple(labelled.T)])) >= len(CLASSES):
            break
    return Simulation(grid, cube, truth, labelled, target, offset)


def random_field(size: int, reach: float, generator: np.random.Generator) -> Array:
    """White noise averaged over a disc: unit variance, and no correlation beyond `reach` pixels."""
    padded = fft.next_fast_len(size + int(reach) + 1, real=True)
    steps = np.minimum(np.arange(padded), padded - np.arange(padded))
    disc = np.hypot(steps[:, None], steps) <= reach / 2
    spectrum = fft.rfft2(generator.normal(size=disc.shape)) * fft.rfft2(disc / np.sqrt(disc.sum()))
    return fft.irfft2(spectrum, disc.shape)[:size, :size]


def _label_pixels(west: Array, recipe: Recipe, generator: np.random.Generator) -> Array:
    count = min(recipe.samples, len(west) // 3)
    if recipe.layout == Layout.SCATTERED:
        return generator.choice(west, count, replace=False)
    area = np.pi * CLUSTER_RADIUS**2 * (1 if recipe.layout == Layout.CLUSTERS else 2.5)
    centres = generator.choice(west, max(int(1.5 * count / area), 12), replace=False)
    nearest = np.argsort(cKDTree(centres).query(west)[0], kind="stable")[: int(1.5 * count)]
    return generator.choice(west[nearest], count, replace=False)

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
from ..samples.labels.values import Labels
from ..samples.samples import Samples

#: The simulated image's bands: enough to give each class a direction of its own.
BANDS = 12
CLASSES = ("bare soil", "cropland", "forest", "grassland", "wetland")
#: The side of a pixel, in metres.
PIXEL = 10.0
#: The typical side of a patch of land, in pixels.
PATCH = 18
#: The radius of a cluster of labels, in pixels.
CLUSTER_RADIUS = 4
#: A field of labels has this many times the area of a cluster.
FIELD_AREA = 2.5
#: Clusters and fields hold this many pixels for each one that is labelled.
PIXELS_PER_LABEL = 1.5
LEAST_CLUSTERS = 12
TARGET_SAMPLES = 1000
#: The labels are drawn up to this many times, until they hold every class.
LABEL_DRAWS = 20
#: The length of a class's signal. Without leakage or shift, the best accuracy is then about 0.8.
CLASS_SIGNAL = 2.1
#: The same for a standard deviation of a number, whose best R² is then about 0.7.
NUMBER_SIGNAL = 1.5
#: The length of the east's spectral offset at full strength, for classes and for numbers.
CLASS_OFFSET = 4.0
NUMBER_OFFSET = 2.0
#: The share of the noise's variance that a model can memorise, with leakage at full strength.
MOST_MEMORABLE = 0.98


class Cause(IntEnum):
    """The fault that is planted in a scene."""

    NONE = 0
    LEAKAGE = 1
    GENERALISATION = 2
    BOTH = 3


class Layout(IntEnum):
    """How the labelled pixels lie."""

    CLUSTERS = 0
    #: Fewer and larger, like label polygons.
    FIELDS = 1
    #: Random pixels all over the west.
    SCATTERED = 2


@dataclass(frozen=True)
class Recipe:
    """The settings of a simulated scene."""

    cause: Cause = Cause.LEAKAGE
    #: The range of the noise that can be memorised, in metres.
    range: float = 160.0
    #: The side of the square image, in pixels.
    size: int = 300
    samples: int = 2000
    #: Scales both faults, from 0 to 1.
    strength: float = 0.8
    layout: Layout = Layout.CLUSTERS
    #: Whether the labels are numbers rather than classes.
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
    """A simulated image, its true labels, and the pixels that serve as samples."""

    grid: Grid
    #: The image, as (bands, rows, columns).
    cube: Array
    #: The label of every pixel, row by row.
    truth: Labels
    #: The row and column of each training pixel, in the west.
    labelled: Array
    #: The row and column of each target pixel, in the east.
    target: Array
    #: What each band was shifted by in the east.
    offset: Array

    def samples(self, pixels: Array) -> Samples:
        """Return the labelled samples at some `pixels`, each given as a row and a column."""
        labels = self.truth.take(np.ravel_multi_index(tuple(pixels.T), self.grid.shape))
        features = self.cube[:, pixels[:, 0], pixels[:, 1]].T
        return Samples.located(Sites.on_grid(self.grid, pixels), labels, None, features)


def simulate(recipe: Recipe, crs: str = "") -> Simulation:
    """Return the scene of a recipe. The same recipe always gives the same scene."""
    generator = np.random.default_rng(recipe.seed)
    size = recipe.size
    pixels = np.argwhere(np.ones((size, size), bool))
    # Orthonormal directions among the bands, one for each class.
    axes = np.linalg.qr(generator.normal(size=(BANDS, len(CLASSES))))[0]
    if recipe.numbers:
        values = random_field(size, 2 * PATCH, generator).ravel()
        truth = Labels((50 + 10 * values).round(2))
        signal = NUMBER_SIGNAL * axes[:, :1] * values
        offset = NUMBER_OFFSET * axes[:, 0]
    else:
        patch_centres = generator.random((size**2 // PATCH**2, 2)) * size
        patch = cKDTree(patch_centres).query(pixels)[1]
        truth = Labels(patch % len(CLASSES), CLASSES)
        signal = CLASS_SIGNAL * axes[:, truth.values]
        offset = CLASS_OFFSET * (axes[:, 0] - axes[:, 1]) / np.sqrt(2)
    has_shift = recipe.cause in (Cause.GENERALISATION, Cause.BOTH)
    has_leakage = recipe.cause in (Cause.LEAKAGE, Cause.BOTH)
    offset = offset * (recipe.strength if has_shift else 0.0)
    memorable = MOST_MEMORABLE * recipe.strength if has_leakage else 0.0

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
        labels = truth.values.reshape(size, size)[tuple(labelled.T)]
        if len(np.unique(labels)) >= len(CLASSES):
            break
    return Simulation(grid, cube, truth, labelled, target, offset)


def random_field(size: int, reach: float, generator: np.random.Generator) -> Array:
    """Return a (size, size) field of unit variance, with no correlation beyond `reach` pixels.

    It is white noise averaged over a disc.
    """
    padded = fft.next_fast_len(size + int(reach) + 1, real=True)
    steps = np.minimum(np.arange(padded), padded - np.arange(padded))
    disc = np.hypot(steps[:, None], steps) <= reach / 2
    spectrum = fft.rfft2(generator.normal(size=disc.shape)) * fft.rfft2(disc / np.sqrt(disc.sum()))
    return fft.irfft2(spectrum, disc.shape)[:size, :size]


def _label_pixels(west: Array, recipe: Recipe, generator: np.random.Generator) -> Array:
    """Return the row and column of each pixel to label, drawn from those of the `west`."""
    count = min(recipe.samples, len(west) // 3)
    if recipe.layout == Layout.SCATTERED:
        return generator.choice(west, count, replace=False)
    area = np.pi * CLUSTER_RADIUS**2 * (1 if recipe.layout == Layout.CLUSTERS else FIELD_AREA)
    covered = PIXELS_PER_LABEL * count
    centres = generator.choice(west, max(int(covered / area), LEAST_CLUSTERS), replace=False)
    to_centre = cKDTree(centres).query(west)[0]
    nearest = np.argsort(to_centre, kind="stable")[: int(covered)]
    return generator.choice(west[nearest], count, replace=False)

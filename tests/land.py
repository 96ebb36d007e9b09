"""A scene with complete truth, to be saved in the ways that people save theirs."""

import itertools
import re

import numpy as np
import pytest
from qgis.core import QgsProcessingException
from scenes import UTM, centres, patches, random_field, write_points, write_raster

NAMES = np.array(["crop", "forest", "town", "water"])
#: The linear model in one repeat, which takes a fraction of a second.
QUICK = {"MODEL": 4, "REPEATS": 1}
FEW_TREES = {"MODEL_PARAMETERS": '{"n_estimators": 8}', "REPEATS": 1}


class Land:
    """120 x 120 pixels of 30 m, six bands, four classes in patches, and 500 random points.

    `cover` counts from 0, and `made` is a map of it that is wrong at a fifth of the pixels.
    """

    def __init__(self, folder, seed=0, side=120):
        self.folder, self._count = folder, itertools.count()
        self.generator = generator = np.random.default_rng(seed)
        shape = (side, side)
        self.cover = patches(shape, 4, 80, generator)
        means = generator.normal(size=(6, 4)) * 110 + 1000 + 200 * np.arange(6)[:, None]
        fields = np.array([random_field(shape, 4, generator) for _ in range(6)])
        noise = 70 * fields + 70 * generator.normal(size=fields.shape)
        self.cube = np.round(means[:, self.cover] + noise).astype(np.int16)
        self.pixels = self.random_pixels(500)
        wrong = (generator.random(shape) < 0.2) * generator.integers(1, 4, shape)
        self.made = (self.cover + wrong) % 4

    def random_pixels(self, count, where=None):
        every = np.argwhere(np.ones(self.cover.shape) if where is None else where)
        return self.generator.choice(every, count, replace=False)

    def at(self, image, pixels=None):
        return image[tuple((self.pixels if pixels is None else pixels).T)]

    def path(self, ending):
        return self.folder / f"{next(self._count)}.{ending}"

    def raster(self, values, transform=UTM, **options):
        return write_raster(self.path("tif"), values, transform, **options)

    def points(self, label=None, pixels=None, **fields):
        """Unless `label` is given, the points have their true class's name."""
        pixels = self.pixels if pixels is None else pixels
        label = NAMES[self.at(self.cover, pixels)] if label is None else label
        return write_points(self.path("gpkg"), centres(pixels), label=label, **fields)

    def samples(self, cube=None, label=None, pixels=None):
        image = self.raster(self.cube if cube is None else cube)
        return {"RASTER": image, "LABELS": self.points(label, pixels), "FIELD": "label"}

    def sparse(self, values, background=0, dtype=np.uint8):
        """A label raster's array, with `values` at the points."""
        image = np.full(self.cover.shape, background, dtype)
        image[tuple(self.pixels.T)] = values
        return image

    def collared(self, values, fill, width=(17, 40, 23, 9), **options):
        """The same ground inside a collar, whose `width` is north, south, west and east."""
        pad = [(0, 0)] * (values.ndim - 2) + [width[:2], width[2:]]
        transform = (UTM[0] - 30 * width[2], 30, 0, UTM[3] + 30 * width[0], 0, -30)
        return self.raster(np.pad(values, pad, constant_values=fill), transform, **options)


def figures(results):
    """A run's numbers and codes, without the names of its files and layers."""
    return {name: value for name, value in results.items() if not re.search("[/_]", str(value))}


def refused(pattern):
    return pytest.raises(QgsProcessingException, match=pattern)

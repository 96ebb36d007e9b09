"""A labelled image, another place where its model fails, and a user who labels that place."""

from pathlib import Path

import numpy as np
from land import Land
from osgeo import ogr
from running import run_algorithm
from scenes import (
    UTM,
    box,
    centres,
    patches,
    random_field,
    read_layer,
    read_raster,
    write_layer,
    write_points,
)

SIDE = 64
THERE = (UTM[0] + 90_000, *UTM[1:])
#: The last is absent from the labelled image, and would sort first.
NAMES = np.array(["crop", "forest", "water", "bog"])
CODES = np.array([10, 20, 40, 15])
QUICK = {"FOLDS": 3, "WINDOW": 3, "THREADS": 1}


class Pair:
    """Two images of four bands. On the target, two classes have moved and a fourth appears.

    `kind` is how labels are written: as "names", as "codes", or as "numbers" that follow the cover.
    """

    def __init__(self, folder, kind="names", seed=0):
        self.land = Land(folder, seed, side=SIDE)
        self.kind = kind
        generator = self.land.generator
        shape = (SIDE, SIDE)
        means = generator.normal(size=(4, 4)) * 130 + 1000
        moved = means.copy()
        moved[:, 0] += 0.7 * (means[:, 1] - means[:, 0])
        moved[:, 1] += generator.normal(size=4) * 90

        def image(centres, cover):
            fields = np.array([random_field(shape, 4, generator) for _ in range(4)])
            noise = 60 * fields + 70 * generator.normal(size=fields.shape)
            return np.float32(centres[:, cover] + noise)

        def labels(cover, cube):
            if kind == "numbers":
                return 10.0 * cover + cube[0] / 20 + generator.normal(0, 2, shape)
            return (NAMES if kind == "names" else CODES)[cover]

        home_cover = patches(shape, 3, 40, generator)
        self.cover = patches(shape, 4, 40, generator)
        self.home = image(means, home_cover)
        self.target = image(moved, self.cover)
        self.home_truth = labels(home_cover, self.home)
        self.truth = labels(self.cover, self.target)
        self.pixels = self.land.random_pixels(200)

    def inputs(self):
        """Write the images and the first labels, and return them as parameters of `improve`."""
        first = self.land.samples(
            self.home, self.land.at(self.home_truth, self.pixels), self.pixels
        )
        return {**first, "TARGET_RASTER": self.land.raster(self.target, THERE), **QUICK}

    def improve(self, given, **parameters):
        """Run `improve`, with check points in a file."""
        parameters.setdefault("CHECK_POINTS", self.land.path("gpkg"))
        return run_algorithm("improve", **{**given, **parameters})

    def filled(self, check_points, rows=slice(None), blank=(), truth=None, transform=THERE):
        """Return a copy of some `rows` of check points, with their true labels unless `blank`."""
        table = read_layer(check_points)
        truth = self.truth if truth is None else truth
        label = self.land.at(truth, pixels_of(check_points, transform)).astype(object)
        label[list(blank)] = None
        fields = {name: table[name][rows] for name in ("site", "stratum", "weight")}
        return write_points(self.land.path("gpkg"), table["xy"][rows], label=label[rows], **fields)

    def picked(self, pixels, label=None):
        """Return a layer of hand-picked points on the target."""
        label = self.land.at(self.truth, pixels) if label is None else label
        return write_points(self.land.path("gpkg"), centres(pixels, THERE), label=label)

    def polygons(self, boxes, label):
        """Return a layer of rectangles on the target, each as (top, left, bottom, right)."""
        wkts = [box(*each, THERE) for each in boxes]
        return write_layer(self.land.path("gpkg"), wkts, kind=ogr.wkbPolygon, label=np.array(label))

    def mapped(self, found):
        """Return a run's PREDICTION as the labels are written."""
        values = read_raster(found["PREDICTION"])
        if self.kind != "names":
            return values
        record = found.record
        names = (record.get("teaching") or record["samples"])["classes"]
        by_code = dict(zip(record["class_codes"], names))
        return np.vectorize(by_code.get)(values)

    def true_score(self, mapped):
        """Return the overall accuracy, or R², of a map of the target."""
        if self.kind == "numbers":
            return 1 - np.mean((mapped - self.truth) ** 2) / self.truth.var()
        return np.mean(mapped == self.truth)


def pixels_of(points, transform=THERE):
    """Return the (row, column) of each point of a layer."""
    x, y = read_layer(points)["xy"].T
    return np.column_stack([(transform[3] - y) // 30, (x - transform[0]) // 30]).astype(int)


def text_of(page):
    """Return an HTML file's text."""
    return Path(page).read_text(encoding="utf-8")

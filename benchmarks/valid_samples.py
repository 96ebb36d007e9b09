"""How often does mapaccuracy refuse a probability sample, and how often one that is none?

Usage: valid_samples.py DATA [DRAWS], where DATA holds nc_landsat/ and indian_pines/.
The tests were tuned on seed 0.
"""

from __future__ import annotations

import struct
import sys
from collections.abc import Callable
from pathlib import Path

import numpy as np
from joblib import Parallel, delayed

from geoholdout.core.arrays import Array
from geoholdout.core.errors import InputError
from geoholdout.core.progress import Progress
from geoholdout.core.samples.labels.class_pairing import ClassNames
from geoholdout.core.samples.loading.label_layer import LabelLayer
from geoholdout.core.samples.rasters.raster import Raster, RasterSource
from geoholdout.core.workflows.mapaccuracy import assess_map
from geoholdout.core.workflows.steps.reference_points import MapRequest

#: From a map's pixels, their classes, a wanted count and a generator to the chosen indices.
Design = Callable[[Array, Array, int, np.random.Generator], Array]


def at_random(pixels: Array, classes: Array, count: int, generator: np.random.Generator) -> Array:
    return generator.choice(len(pixels), count, replace=False)


def stratified(pixels: Array, classes: Array, count: int, generator: np.random.Generator) -> Array:
    strata = [np.flatnonzero(classes == code) for code in np.unique(classes)]
    return np.concatenate([generator.permutation(own)[: count // len(strata)] for own in strata])


def systematic(pixels: Array, classes: Array, count: int, generator: np.random.Generator) -> Array:
    step = round((len(pixels) / count) ** 0.5)
    return np.flatnonzero((pixels % step == generator.integers(0, step, 2)).all(axis=1))


def one_side(pixels: Array, classes: Array, count: int, generator: np.random.Generator) -> Array:
    along = pixels @ generator.normal(size=2)
    return generator.choice(np.flatnonzero(along < np.quantile(along, 2 / 3)), count, replace=False)


def in_plots(pixels: Array, classes: Array, count: int, generator: np.random.Generator) -> Array:
    middles = generator.choice(pixels, count // 9)
    return np.unique([np.abs(pixels - middle).max(axis=1).argsort()[:9] for middle in middles])


def refusals(path: Path, design: Design, draws: int) -> int:
    """A valid sample that misses a class of the map is rightly refused, and is not counted."""
    source = RasterSource(str(path), path.stem)
    raster, generator, refused = Raster(source), np.random.default_rng(1), 0
    cover = np.nan_to_num(raster.read(raster.grid.mapped, [1])[0])
    pixels, classes = np.argwhere(cover), cover[cover > 0]
    for _ in range(draws):
        chosen = design(pixels, classes, int(generator.choice([100, 300, 1000])), generator)
        points = [struct.pack("<BIdd", 1, 1, *xy) for xy in raster.grid.centres(pixels[chosen])]
        layer = LabelLayer("points", "label", classes[chosen].tolist(), points, raster.grid.crs)
        try:
            assess_map(MapRequest(source, layer, ClassNames()), Progress())
        except InputError as error:
            refused += design in (one_side, in_plots) or "no probability sample" in str(error)
    return refused


def main(data: str, draws: str = "1500") -> None:
    maps = [Path(data, "nc_landsat/strata.tif"), Path(data, "indian_pines/derived/gt.tif")]
    designs = {
        "Random": (at_random, int(draws)),
        "Equally many in each class": (stratified, int(draws)),
        "Systematic": (systematic, int(draws)),
        "Two thirds of the map only": (one_side, 100),
        "Plots of nine pixels": (in_plots, 100),
    }
    print("| Points | Refused, NC Landsat | Refused, Indian Pines |\n|---|---|---|")
    for name, (design, count) in designs.items():
        refused = Parallel(-1)(delayed(refusals)(path, design, count) for path in maps)
        cells = " | ".join(f"{each:,} of {count:,}" for each in refused)
        print(f"| {name} | {cells} |", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])

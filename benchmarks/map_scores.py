"""How far each method's estimate is from the true score of a map whose truth is complete.

Usage: map_scores.py DATA [DRAWS], where DATA holds nc_landsat/ and knndm_bioclim/.
"""

from __future__ import annotations

import sys
from pathlib import Path
from typing import Any

import numpy as np
from joblib import Parallel, delayed
from scipy.spatial import cKDTree
from sklearn.base import is_classifier
from sklearn.ensemble import ExtraTreesClassifier, ExtraTreesRegressor
from sklearn.metrics import accuracy_score, r2_score
from sklearn.model_selection import KFold, cross_val_predict

from geoholdout.core import api
from geoholdout.core.arrays import Array
from geoholdout.core.geo.grid import Window
from geoholdout.core.samples.rasters.raster import Raster, RasterSource

CLUSTERS, PER_CLUSTER = 40, 20
#: A cluster's radius, as a share of the square root of the map's area.
RADIUS = 1 / 40
TRUTH_PIXELS = 40_000


def read(path: Path) -> Array:
    raster = Raster(RasterSource(str(path), path.name))
    return raster.read(Window(0, 0, *raster.grid.shape), range(1, raster.band_count + 1))


def draw_samples(pixels: Array, clustered: bool, generator: Any) -> tuple[Array, Array]:
    """Indices into `pixels`, and each sample's cluster."""
    cluster = np.repeat(np.arange(CLUSTERS), PER_CLUSTER)
    if not clustered:
        return generator.choice(len(pixels), len(cluster), replace=False), cluster
    centres = generator.choice(pixels, CLUSTERS, replace=False)
    near = cKDTree(pixels).query_ball_point(centres, RADIUS * len(pixels) ** 0.5)
    drawn = np.concatenate([generator.choice(found, PER_CLUSTER) for found in near])
    index, first = np.unique(drawn, return_index=True)
    return index, cluster[first]


def one_draw(cube: Array, model: Any, clustered: bool, seed: int) -> dict[str, float]:
    """The true score, and each method's estimate. The last band of `cube` is the truth."""
    generator = np.random.default_rng(seed)
    pixels = np.argwhere(~np.isnan(cube).any(axis=0))
    table = cube[:, pixels[:, 0], pixels[:, 1]].T
    index, cluster = draw_samples(pixels, clustered, generator)
    X, y = table[index, :-1], table[index, -1]
    score = accuracy_score if is_classifier(model) else r2_score
    everywhere = generator.permutation(len(pixels))[:TRUTH_PIXELS]
    truth = score(table[everywhere, -1], model.fit(X, y).predict(table[everywhere, :-1]))

    places = api.from_pixels(pixels[index, 0], pixels[index, 1], cube.shape[1:])
    area = api.from_pixels(
        pixels[everywhere[:4000], 0], pixels[everywhere[:4000], 1], cube.shape[1:]
    )
    methods = {
        "Random k-fold": KFold(5, shuffle=True, random_state=seed),
        "Distance-matched": api.DistanceMatchedKFold(places, prediction_places=area, seed=seed),
        "Grid": api.GridKFold(places, seed=seed),
        "Hexagons": api.HexagonKFold(places, seed=seed),
        "k-means": api.KMeansKFold(places, seed=seed),
        "Connected regions": api.RegionKFold(places, seed=seed),
    }
    if clustered:
        methods["Groups (the clusters)"] = api.SpatialGroupKFold(places, groups=cluster, seed=seed)
    estimates = {
        name: score(y, cross_val_predict(model, X, y, cv=cv)) for name, cv in methods.items()
    }
    # What a second field campaign of the same design would measure: the floor for any method.
    second = draw_samples(pixels, clustered, generator)[0]
    estimates["A second, independent sample"] = score(
        table[second, -1], model.predict(table[second, :-1])
    )
    return {"truth": truth, **estimates}


def main(data: Path, draws: int) -> None:
    landsat = [read(data / "nc_landsat" / name) for name in ("landsat_multiband.tif", "strata.tif")]
    maps = {
        "NC Landsat": (np.vstack(landsat), ExtraTreesClassifier(random_state=0)),
        "Bioclim": (
            read(data / "knndm_bioclim/species_stack.grd"),
            ExtraTreesRegressor(random_state=0),
        ),
    }
    columns: dict[str, dict[str, str]] = {}
    for name, (cube, model) in maps.items():
        for layout in ("random", "clustered"):
            jobs = (delayed(one_draw)(cube, model, layout == "clustered", n) for n in range(draws))
            found = Parallel(-1)(jobs)
            truth = np.array([draw.pop("truth") for draw in found])
            errors = {key: np.array([draw[key] for draw in found]) - truth for key in found[0]}
            columns[f"{name}, {layout}"] = {
                "True score": f"{truth.mean():.3f}",
                **{key: f"{e.mean():+.3f} ({np.abs(e).mean():.3f})" for key, e in errors.items()},
            }
    print(f"Estimate minus true score over {draws} draws: mean (mean absolute).\n")
    print(f"| Method | {' | '.join(columns)} |\n|{'---|' * (len(columns) + 1)}")
    for row in max(columns.values(), key=len):
        print(f"| {row} | {' | '.join(column.get(row, '') for column in columns.values())} |")


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]) if len(sys.argv) > 2 else 30)

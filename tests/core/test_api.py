"""The Python interface, inside scikit-learn and against the QGIS algorithms."""

import doctest
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from scenes import leaky_scene, true_distances, write_raster
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV, cross_val_predict, cross_val_score
from sklearn.neighbors import KNeighborsClassifier, NearestCentroid
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from geoholdout.core import api

CUBE, LABELS = leaky_scene()
ROWS, COLUMNS = np.random.default_rng(0).permutation(np.argwhere(LABELS)).T
X, Y = CUBE[:, ROWS, COLUMNS].T, np.array(["", "crop", "forest", "water"])[LABELS[ROWS, COLUMNS]]
PIXELS = api.from_pixels(ROWS, COLUMNS, LABELS.shape)
GROUPS = ROWS // 7 * 100 + COLUMNS // 7
SPLITTERS = [
    api.GridKFold,
    api.HexagonKFold,
    api.KMeansKFold,
    api.RegionKFold,
    api.SpatialGroupKFold,
    api.DistanceMatchedKFold,
]


@pytest.mark.parametrize("splitter", SPLITTERS)
def test_splitters_work_as_cv_and_keep_the_buffer_in_the_callers_order(splitter):
    places = api.from_degrees(10 + COLUMNS * 0.0005, 60 - ROWS * 0.0003)
    cv = splitter(places, buffer=100, n_splits=4, n_repeats=2)
    model = KNeighborsClassifier()
    assert len(cross_val_score(model, X, Y, groups=GROUPS, cv=cv)) == cv.get_n_splits() == 8
    search = GridSearchCV(model, {"n_neighbors": [1, 9]}, cv=cv).fit(X, Y, groups=GROUPS)
    assert search.n_splits_ == 8
    for train, test in cv.split(X, Y, GROUPS):
        assert true_distances(places.xy[train], places.xy[test], places.ground).min() > 100


@pytest.mark.parametrize(("method", "splitter"), list(enumerate(SPLITTERS[:4])))
def test_evaluate_gives_the_algorithms_scores(run, tmp_path, method, splitter):
    image, labels = (
        write_raster(tmp_path / f"{n}.tif", a, None) for n, a in enumerate((CUBE, LABELS))
    )
    expected = run("evaluate", RASTER=image, LABEL_RASTER=labels, METHOD=method, MODEL=6, REPEATS=2)
    model = make_pipeline(StandardScaler(), NearestCentroid())
    found = api.evaluate(model, X.astype(float), Y, splitter(PIXELS, n_repeats=2))
    assert found.split.buffer.value == expected["BUFFER_USED"]
    for arm in ("random", "matched", "spatial"):
        assert getattr(found, arm).score.mean == expected[f"SCORE_{arm.upper()}"]


@pytest.mark.parametrize(
    ("model", "y"), [(KNeighborsClassifier(1), Y), (Ridge(), X[:, 0] * X[:, 1])]
)
def test_predictions_come_back_in_the_callers_order(model, y):
    cv, features = (
        api.GridKFold(np.column_stack([COLUMNS, ROWS]), block_size=15, buffer=2),
        X.astype(float),
    )
    found, expected = (
        api.evaluate(model, features, y, cv),
        cross_val_predict(model, features, y, cv=cv),
    )
    assert found.predictions.tolist() == pytest.approx(expected.tolist())


def test_a_dask_cluster_gives_the_same_record(tmp_path):
    script = Path(__file__).with_name("on_dask.py")
    found = json.loads(subprocess.check_output([sys.executable, script], cwd=tmp_path, timeout=300))
    assert found["threads"] == found["dask"]
    assert found["tasks"] > 0


def test_leave_one_out_splitters():
    model = KNeighborsClassifier()
    buffered = api.BufferedLeaveOneOut(PIXELS, buffer=4, n_samples=25)
    assert len(cross_val_score(model, X, Y, cv=buffered)) == buffered.get_n_splits() == 25
    by_group = api.SpatialGroupKFold(PIXELS, groups=GROUPS, assignment="leave_one_out", buffer=0)
    assert sorted(set(GROUPS[test]).pop() for _, test in by_group.split()) == sorted(set(GROUPS))


def test_a_subset_of_the_samples_is_refused():
    with pytest.raises(ValueError, match="X has 50 rows"):
        next(api.GridKFold(PIXELS).split(X[:50], Y[:50]))


def test_the_packages_example():
    assert doctest.testmod(api) == (0, 4)

"""Defaults hold for counts, tiny units, many bands and few repeats."""

import numpy as np
import pytest
from land import FEW_TREES, QUICK, refused
from scenes import centres, random_field, read_layer, write_points
from sklearn.metrics import balanced_accuracy_score

from geoholdout.core import api
from geoholdout.core.errors import InputError, InputWarning
from geoholdout.core.samples.labels.task import Task, guess_task


def guessed(values):
    return guess_task(*np.unique(values, return_counts=True), values.dtype.kind == "f")


@pytest.mark.parametrize("kind", ["counts", "cover"])
def test_counts_and_cover_are_numbers_in_every_algorithm(run, land, kind):
    field = land.at(random_field((120, 120), 30, land.generator))
    values = land.generator.poisson(np.exp(1.6 + 0.4 * field))
    if kind == "cover":
        values = np.clip(np.round(5 + 2.5 * field), 0, 10) * 10
    given = {"POINTS": land.points(values), "FIELD": "label"}
    for algorithm, figure in (("autocorrelation", "MORAN_I"), ("semivariogram", "SILL")):
        assert run(algorithm, **given)[figure] == run(algorithm, **given, TASK=2)[figure]
        assert run(algorithm, **given)[figure] != run(algorithm, **given, TASK=1)[figure]
    assert not run("blocksplit", LABELS=given["POINTS"], FIELD="label").record["samples"]["classes"]


def test_small_counts_are_asked_about(run, land):
    points = land.points(land.generator.poisson(1.2, 500))
    for algorithm in ("autocorrelation", "semivariogram"):
        with refused("Set TASK to classes or to numbers"):
            run(algorithm, POINTS=points, FIELD="label")


@pytest.mark.parametrize("mean", [1, 2, 4, 8, 20])
def test_counts_are_never_classes(mean):
    draws = [np.random.default_rng(seed).poisson(mean, 500) for seed in range(30)]
    assert Task.CLASSES not in map(guessed, draws)


@pytest.mark.parametrize(
    ("codes", "counts"),
    [
        (range(4), [120, 130, 110, 140]),
        (
            range(1, 17),
            [46, 1428, 830, 237, 483, 730, 28, 478, 20, 972, 2455, 593, 205, 1265, 386, 93],
        ),
        (range(1, 8), [400, 200, 90, 40, 20, 9, 2]),
        ([10, 20, 30, 40, 50, 60, 70, 80, 90, 95, 100], [90, 40, 70, 80, 9, 30, 5, 40, 9, 3, 2]),
        ([11, 21, 22, 23, 24, 31, 41, 42, 43, 52, 71, 81, 82, 90, 95], [30] * 15),
        ([1, 2, 3, 99], [100, 100, 100, 5]),
        ([0, 1], [490, 10]),
    ],
)
def test_ordinary_legends_are_classes(codes, counts):
    assert guessed(np.repeat(codes, counts)) == Task.CLASSES


@pytest.mark.parametrize("model", [0, 1])
def test_trees_see_features_of_any_size(run, land, model):
    scores = [
        run("evaluate", **land.samples(np.float32(land.cube * unit)), MODEL=model, **FEW_TREES)
        for unit in (1, 1e-11)
    ]
    assert scores[1]["SCORE_RANDOM"] == pytest.approx(scores[0]["SCORE_RANDOM"], abs=0.01)


@pytest.mark.parametrize("numbers", [False, True])
def test_the_linear_model_bears_nearly_as_many_bands_as_samples(run, land, numbers):
    generator, pixels = land.generator, land.pixels[:260]
    kind = land.at(land.cover, pixels)
    label = kind + generator.normal(size=260) / 3 if numbers else kind + 1
    signal = np.outer(generator.normal(size=200), kind) if numbers else None
    signal = generator.normal(size=(200, 4))[:, kind] if signal is None else signal
    bands = {f"b{n}": band for n, band in enumerate(signal / 2 + generator.normal(size=(200, 260)))}
    table = write_points(land.path("gpkg"), centres(pixels), label=label, **bands)
    found = run("evaluate", LABELS=table, FIELD="label", FEATURE_FIELDS=list(bands), **QUICK)
    assert found["SCORE_RANDOM"] > (0.85 if numbers else 0.98)


def test_the_buffer_does_not_depend_on_the_repeats(run, data):
    meuse = {"RASTER": data / "meuse/derived/predictors.vrt", "LABELS": data / "meuse/meuse.shp"}
    runs = [run("evaluate", **meuse, FIELD="zinc", MODEL=4, REPEATS=n) for n in (1, 5, 8)]
    assert len({found["BUFFER_USED"] for found in runs}) == 1


def test_average_accuracy_is_over_the_same_classes_everywhere(run, land):
    """One class lies in one corner, where no spatial fold can both learn and test it."""
    pixels = np.vstack([land.pixels, np.argwhere(np.ones((4, 4)))])
    label = np.append(land.at(land.cover) + 1, [9] * 16)
    found = run(
        "evaluate", **land.samples(None, label, pixels), **QUICK, PREDICTIONS=land.path("gpkg")
    )
    assert found.record["split"]["not_assessable"] == ["9"]
    points = read_layer(found["PREDICTIONS"])
    for arm, field in (("random", "rand_pred"), ("spatial", "predicted")):
        wanted = pytest.approx(balanced_accuracy_score(points["label"], points[field]))
        assert found.record["evaluation"][arm]["figures"]["average_accuracy"]["mean"] == wanted
        given = {"LABELS": found["PREDICTIONS"], "FIELD": "label", "PREDICTED_FIELD": field}
        assert (
            run("scorepredictions", **given).record["scores"]["figures"]["average_accuracy"]
            == wanted
        )


def test_python_refuses_a_buffer_that_it_cannot_measure_and_passes_warnings_on(land):
    places, y = api.from_pixels(*land.pixels.T, (120, 120)), land.at(land.cover)
    with pytest.raises(InputError, match="X and y, or give the splitter a buffer"):
        next(api.GridKFold(places).split())
    assert len(list(api.GridKFold(places, buffer=3).split())) == 5
    X = land.cube[:, land.pixels[:, 0], land.pixels[:, 1]].T
    y[np.argsort(land.pixels.sum(axis=1))[:3]] = 9
    with pytest.warns(InputWarning, match="9"):
        next(api.GridKFold(places).split(X, y))
    y = np.where(np.arange(500) < 6, -9999, X[:, 0] / 7)
    with pytest.warns(InputWarning, match="6 rows are in no fold"):
        tested = np.concatenate([test for _, test in api.GridKFold(places).split(X, y)])
    assert sorted(tested) == list(range(6, 500))

"""Models and protocols, against scikit-learn's own cross-validation."""

import threading
import time
from dataclasses import replace

import numpy as np
import pytest
from scenes import GRIDS, scattered_samples
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import QuadraticDiscriminantAnalysis
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.neighbors import KNeighborsClassifier, NearestCentroid
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_info, threadpool_limits

from geoholdout.core.arrays import renumber
from geoholdout.core.errors import CancelledError, InputError
from geoholdout.core.evaluation.forests import grow
from geoholdout.core.evaluation.model_kinds import FORESTS, Kind
from geoholdout.core.evaluation.models import Model, parse_parameters
from geoholdout.core.evaluation.runners import run_jobs
from geoholdout.core.progress import Progress
from geoholdout.core.reporting.schema import encode, part_schema
from geoholdout.core.samples.labels.values import Labels
from geoholdout.core.splits.config import Method, SplitConfig
from geoholdout.core.workflows.blocksplit import SplitRequest, split_samples
from geoholdout.core.workflows.evaluate import ModelSettings, evaluate

CLASSES_ONLY = (Kind.MAXIMUM_LIKELIHOOD, Kind.MINIMUM_DISTANCE, Kind.SPECTRAL_ANGLE)
GRID = GRIDS["pixels"]((60, 60))


def evaluated(samples, model, threads=None, **settings):
    config = SplitConfig(**{"block_size": 12, "buffer": 2, "repeats": 2, "folds": 3, **settings})
    splitting = split_samples(samples, SplitRequest(config), Progress())
    return evaluate(splitting, ModelSettings(model, threads=threads), Progress()).evaluation


def plain(evaluation):
    return encode(evaluation, part_schema("evaluate", "evaluation"))


def quick(kind):
    return Model(kind, {"n_estimators": 15} if kind in FORESTS else {})


@pytest.mark.parametrize("classes", [3, 0])
@pytest.mark.parametrize("kind", Kind)
def test_every_model_learns_and_gives_one_result_at_any_thread_count(kind, classes):
    samples = scattered_samples(GRID, 0, classes=classes)
    if classes:
        samples = replace(samples, features=samples.features + 5 * np.eye(4)[samples.labels.values])
    elif kind in CLASSES_ONLY:
        with pytest.raises(InputError, match="only predicts classes"):
            quick(kind).check(samples.labels, 4)
        return
    one, four = (evaluated(samples, quick(kind), threads) for threads in (1, 4))
    assert plain(one) == plain(four)
    assert np.array_equal(one.predictions["spatial"].values, four.predictions["spatial"].values)
    assert one.spatial.score.mean > (0.9 if classes else 0.55)


@pytest.mark.parametrize("method", Method)
def test_every_method_gives_one_result_at_any_thread_count(method):
    samples = scattered_samples(GRID, 0, 900)
    samples = samples.take((samples.sites.pixels % 15 < 8).all(axis=1))
    group = renumber(samples.sites.pixels // 5 @ (100, 1))
    samples = replace(samples, shape=group, group=group)
    found = []
    for threads in (1, 3):
        with threadpool_limits(threads):
            found.append(plain(evaluated(samples, quick(Kind.EXTRA_TREES), threads, method=method)))
    assert found[0] == found[1]


def test_another_seed_gives_another_split():
    samples = scattered_samples(GRID, 0)
    first, second = (evaluated(samples, Model(Kind.LINEAR), seed=seed) for seed in (0, 1))
    assert not np.array_equal(first.spatial.fold_scores, second.spatial.fold_scores)


@pytest.mark.parametrize(
    ("model", "twin"),
    [
        (
            Model(Kind.NEAREST_NEIGHBOURS, {"n_neighbors": 3}, components=2),
            make_pipeline(StandardScaler(), PCA(2), KNeighborsClassifier(3)),
        ),
        (Model(Kind.MINIMUM_DISTANCE), make_pipeline(StandardScaler(), NearestCentroid())),
        (
            Model(Kind.EXTRA_TREES, {"n_estimators": 9}),
            ExtraTreesClassifier(n_estimators=9, random_state=0),
        ),
    ],
)
def test_predictions_equal_a_pipeline_fitted_inside_each_fold(model, twin):
    samples = scattered_samples(GRID, 1)
    samples.features[:8, 0] *= 200  # Outliers, so that scaling on all samples would show.
    found, truth = evaluated(samples, model, repeats=1), samples.labels.values
    for arm in ("random", "matched", "spatial"):
        folds = [(fold.train, fold.test) for fold in found.predictions[arm].folds[0]]
        expected, features = np.empty(len(truth)), samples.features.astype(float)
        for train, test in folds:
            order = list(dict.fromkeys(truth[train]))  # A tie goes to the class that came first.
            twin.fit(features[train], [order.index(code) for code in truth[train]])
            expected[test] = np.take(order, twin.predict(features[test]))
        assert np.array_equal(found.predictions[arm].values[0], expected)
        summary = getattr(found, arm)
        assert summary.score.mean == pytest.approx(np.mean(expected == truth))
        worst = min(np.mean(expected[test] == truth[test]) for _, test in folds)
        assert summary.worst_fold == pytest.approx(worst)


def test_a_forest_grown_in_steps_is_the_same_forest():
    generator = np.random.default_rng(0)
    features, codes = generator.normal(size=(520, 2000)), generator.integers(0, 2, 520)
    looks = []
    fitted = Model(parameters={"n_estimators": 45}).fit_rows(
        features, Labels(codes, ("a", "b")), 3, lambda: looks.append(1)
    )
    twin = ExtraTreesClassifier(45, random_state=3).fit(features, codes)
    assert np.allclose(fitted.forecast(-features), twin.predict_proba(-features))
    assert len(looks) == 45
    rest = grow(ExtraTreesClassifier(45, random_state=3), features, codes, list, skip=9)
    assert [tree.random_state for tree in rest] == [t.random_state for t in twin.estimators_[9:]]


def test_maximum_likelihood_without_pooling_is_qda():
    generator = np.random.default_rng(0)
    codes = np.arange(3000) % 3
    features = generator.normal(size=(3000, 4)) * (1 + codes[:, None]) + codes[:, None]
    model = Model(Kind.MAXIMUM_LIKELIHOOD, {"pooling": 0})
    predicted = (
        model.fit_rows(features, Labels(codes, tuple("abc")), 0, lambda: None)
        .predict(features)
        .values
    )
    expected = QuadraticDiscriminantAnalysis().fit(features, codes).predict(features)
    assert np.mean(predicted == expected) > 0.998


def test_spectral_angle_ignores_brightness():
    spectra = np.array([[1.0, 2, 3], [30, 20, 10]])
    fitted = Model(Kind.SPECTRAL_ANGLE).fit_rows(
        spectra, Labels(np.arange(2), ("a", "b")), 0, print
    )
    assert fitted.predict(spectra * [[10], [0.1]]).values.tolist() == [0, 1]


@pytest.mark.parametrize("kind", Kind)
def test_more_bands_than_samples_and_a_class_in_one_place(kind):
    samples = scattered_samples(GRID, 2, count=60, classes=2)
    codes = np.where(np.arange(60) == 30, 2, samples.labels.values)
    features = np.random.default_rng(0).normal(size=(60, 100)) + codes[:, None]
    features[:, 0] = 1
    samples = replace(samples, labels=Labels(codes, tuple("abc")), features=features)
    found = evaluated(samples, quick(kind)).spatial
    assert np.isnan(found.classes.producers).tolist() == [False, False, True]
    assert found.figures["average_accuracy"].mean == pytest.approx(
        found.classes.producers[:2].sum() / 3
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [("{trees: 5}", "not JSON"), ("[1]", "not a JSON object"), ('{"trees": 5}', "n_estimators")],
)
def test_bad_model_parameters(text, message):
    with pytest.raises(InputError, match=message):
        Model(parameters=parse_parameters(text)).check(Labels(np.arange(2), ("a", "b")), 3)


def test_cancelling_skips_waiting_jobs_and_leaves_a_stuck_one():
    started, release, limits = [], threading.Event(), threadpool_info()

    def stuck(check_cancel):
        started.append(1)
        release.wait(60)

    with pytest.raises(CancelledError):
        run_jobs([stuck] * 20, 2, Progress(is_cancelled=lambda: len(started) == 2))
    release.set()
    time.sleep(0.3)
    assert len(started) == 2
    assert threadpool_info() == limits


def test_many_samples_give_the_random_protocols_their_first_repeats(monkeypatch):
    samples, model = scattered_samples(GRID, 1), Model(Kind.MINIMUM_DISTANCE)
    full = evaluated(samples, model, repeats=3).predictions
    monkeypatch.setattr("geoholdout.core.evaluation.workload.MANY_SAMPLES", len(samples))
    fewer = evaluated(samples, model, repeats=3).predictions
    for arm, repeats in (("random", 2), ("matched", 2), ("spatial", 3)):
        assert np.array_equal(fewer[arm].values, full[arm].values[:repeats])

"""Which model is better, and leakage through pre-training."""

import csv

import numpy as np
import pytest
from scenes import leaky_scene
from scipy.spatial.distance import cdist
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.decomposition import PCA
from sklearn.dummy import DummyRegressor
from sklearn.linear_model import Ridge
from sklearn.model_selection import cross_val_predict
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier, NearestCentroid
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from geoholdout.core import api
from geoholdout.core.diagnosis.differences import paired_difference
from geoholdout.core.errors import InputError, InputWarning
from geoholdout.core.evaluation.store import Predictions
from geoholdout.core.reporting.view_model import drop_by_cause
from geoholdout.core.samples.labels.values import Labels
from geoholdout.core.splits.split import Fold
from geoholdout.core.statistics.resampling import Resampler

pytestmark = pytest.mark.filterwarnings("ignore::geoholdout.core.errors.InputWarning")
CUBE, LABELS = leaky_scene()
IMAGE = CUBE.transpose(1, 2, 0)
X, Y, PLACES, _ = api.read_samples(IMAGE, LABELS)
SPLIT = {"n_splits": 3, "block_size": 15, "buffer": 4}


class Memoriser(TransformerMixin, BaseEstimator):
    """Encodes a row as the label of the most similar one that it has seen."""

    def fit(self, X, y=None):
        self.nearest_ = KNeighborsClassifier(1).fit(X, y)
        return self

    def transform(self, X):
        return self.nearest_.predict_proba(X) @ self.nearest_.classes_[:, None] * [1.0]


def test_scores_and_differences_are_those_of_scikit_learn_on_the_same_folds(tmp_path):
    models = {
        "memory": KNeighborsClassifier(1),
        "=means_&": NearestCentroid(),
        "bayes": GaussianNB(),
    }
    found = api.compare(models, X, Y, PLACES, n_repeats=3, **SPLIT)
    folds = list(api.GridKFold(PLACES, n_repeats=3, **SPLIT).split(X, Y))
    expected = {
        name: np.mean(
            [cross_val_predict(own, X, Y, cv=folds[at : at + 3]) == Y for at in (0, 3, 6)]
        )
        for name, own in models.items()
    }
    assert {name: found.score(name).value for name in models} == pytest.approx(expected)
    assert found.ranking() == sorted(expected, key=expected.get, reverse=True)
    lead = found.difference("memory", "bayes")
    assert lead.value == pytest.approx(expected["memory"] - expected["bayes"])
    assert found.difference("bayes", "memory").low == -lead.high
    assert found.difference("memory", "bayes", "random").low > 0
    assert "Only random folds clearly favour memory over" in found.finding

    two = api.compare(
        {n: models[n] for n in ("memory", "bayes")}, X, Y, PLACES, n_repeats=3, **SPLIT
    )
    assert lead.low < two.difference("memory", "bayes").low < lead.value

    found.save_tables(tmp_path)
    with (tmp_path / "comparison.csv").open(encoding="utf-8-sig") as file:
        rows = {row["Model"]: float(row["Spatial, value"]) for row in csv.DictReader(file)}
    assert rows["'=means_&"] == pytest.approx(expected["=means_&"])
    assert r"=means\_\& & $" in (tmp_path / "comparison.tex").read_text()


def test_a_difference_of_errors_is_the_first_minus_the_second():
    models = {"ridge": Ridge(), "mean": DummyRegressor()}
    found = api.compare(models, X, X[:, 0] + X[:, 1], PLACES, metric="rmse", n_repeats=1, **SPLIT)
    assert found.results["BEST"] == "ridge"
    assert found.difference("ridge", "mean").high < 0


def test_only_the_named_models_read_patches():
    def of_shape(shape):
        def flat(given):
            assert given.shape[1:] == shape
            return given.reshape(len(given), -1)

        return make_pipeline(FunctionTransformer(flat), GaussianNB())

    models = {"patch": of_shape((3, 3, 8)), "pixel": of_shape((8,))}
    found = api.compare(models, IMAGE, LABELS, patches=["patch"], window=3, n_repeats=1, **SPLIT)
    assert found.record["split"]["protocol"]["window"] == 3


@pytest.mark.parametrize("repeats", [1, 5])
def test_lucky_fits_do_not_make_equal_models_differ(repeats):
    """Each fit is better or worse at all its tests, which resampling blocks takes for a lead."""
    generator = np.random.default_rng(0)
    block = np.arange(1000) % 50
    labels = Labels(np.arange(1000) // 500, ("a", "b"))
    resampler = Resampler(labels, block, 0)
    alarms = []
    for _ in range(60):
        fold_of = [generator.permutation(50)[block] % 5 for _ in range(repeats)]
        folds = [
            [Fold(n, np.flatnonzero(own == n), block[:0]) for n in range(5)] for own in fold_of
        ]
        pair = []
        for _ in range(2):
            chance = np.array([generator.uniform(0.5, 1, 5)[own] for own in fold_of])
            values = 1.0 * (labels.values == (generator.random(chance.shape) < chance))
            pair.append(Predictions(folds, values, values, values))
        both = (
            paired_difference(*pair, resampler),
            resampler.difference(*(p.values for p in pair)),
        )
        alarms.append([not each.low <= 0 <= each.high for each in both])
    with_training, by_blocks_alone = np.mean(alarms, axis=0)
    assert with_training <= 0.1
    assert by_blocks_alone > 0.25


@pytest.mark.parametrize(
    ("models", "options", "message"),
    [
        ([GaussianNB(), GaussianNB()], {}, "by their names"),
        ({"a": GaussianNB(), "b": Ridge()}, {}, "one kind"),
        ({"a": GaussianNB(), "b": "folder"}, {}, "only folders"),
        ({"a": GaussianNB(), "b": GaussianNB()}, {"patches": ["c"]}, "a, b"),
    ],
)
def test_what_cannot_be_compared_is_refused(models, options, message):
    with pytest.raises(InputError, match=message):
        api.compare(models, X, Y, PLACES, **options)


def test_an_encoder_that_memorises_labels_is_a_part_of_the_drop():
    options = {"n_repeats": 1, **SPLIT}
    with pytest.warns(InputWarning, match="fitted on all labels"):
        found = api.diagnose(GaussianNB(), X, Y, PLACES, pretrain=Memoriser(), **options)
    clean = api.diagnose(make_pipeline(Memoriser(), GaussianNB()), X, Y, PLACES, **options)
    results = found.results
    for name in ("SCORE_RANDOM", "SCORE_SPATIAL", "NET_LEAKAGE"):
        assert results[name] == clean.results[name]
    assert results["PRETRAIN_SAW"] == "labels"
    assert results["SCORE_SPATIAL"] + results["PRETRAIN_LEAKAGE"] == pytest.approx(1)
    assert results["PRETRAIN_LEAKAGE_LOW"] > 0.2
    first, *losses, last = (bar.estimate["value"] for bar in drop_by_cause(found.record))
    assert (first, first - sum(losses)) == pytest.approx((1, last))
    assert clean.results["PRETRAIN_LEAKAGE"] is None


def test_an_encoder_without_labels_sees_the_image_but_nothing_near_the_tests():
    fits = []

    class Watched(PCA):
        def fit(self, X, y=None):
            self.seen_ = X[:, :2]
            return super().fit(X[:, 2:])

        def transform(self, X):
            fits.append((self.seen_, X[:, :2]))
            return super().transform(X[:, 2:])

    with_places = np.dstack([*np.indices(LABELS.shape), IMAGE])
    options = {"n_repeats": 1, "n_jobs": 1, **SPLIT}
    found = api.diagnose(GaussianNB(), with_places, LABELS, pretrain=Watched(4), **options)
    assert found.results["PRETRAIN_SAW"] == "pixels"
    assert not found.record["pretraining"]["counts"]
    assert max(len(seen) for seen, _ in fits) >= LABELS.size
    for _, test in api.GridKFold(PLACES, **SPLIT).split(X, Y):
        tested = PLACES.pixels[test]
        encoders = [seen for seen, asked in fits if np.array_equal(asked[: len(test)], tested)]
        gaps = sorted(cdist(tested, seen).min() for seen in encoders)
        assert gaps[0] == 0  # The one that was fitted on everything.
        assert any(4 < gap < 4.5 for gap in gaps)  # The others are those of the buffer curve.
        assert sum(gap == 0 for gap in gaps) == 1


def test_an_encoder_that_never_repeats_itself_gets_no_labels():
    draws = np.random.default_rng(0)

    class Unseeded(PCA):
        def fit(self, X, y=None):
            self.had_labels_ = y is not None
            return super().fit(X + draws.normal(0, 0.1, X.shape))

        def transform(self, X):
            used.append(self.had_labels_)
            return super().transform(X)

    used = []
    with pytest.warns(InputWarning, match="differs from fit to fit"):
        found = api.diagnose(
            GaussianNB(), X, Y, PLACES, pretrain=Unseeded(4), n_repeats=1, n_jobs=1, **SPLIT
        )
    assert found.results["PRETRAIN_SAW"] == "pixels"
    assert sum(used) == 1  # The fit that tries whether labels matter.


def test_embeddings_keep_their_windows_apart_and_get_no_means():
    options = {"n_repeats": 1, "n_splits": 3, "block_size": 15, "buffer": 0, "window": 5}
    models = {"memory": KNeighborsClassifier(1), "bayes": GaussianNB()}
    found = api.compare(models, IMAGE, LABELS, embeddings=True, **options)
    folds = list(api.GridKFold(PLACES, **options).split(X, Y))
    for train, test in folds:
        assert cdist(PLACES.pixels[train], PLACES.pixels[test], "chebyshev").min() == 5
    expected = np.mean(cross_val_predict(GaussianNB(), X, Y, cv=folds) == Y)
    assert found.score("bayes").value == pytest.approx(expected)
    with pytest.raises(InputError, match="embeddings=True, give as window"):
        api.compare(models, IMAGE, LABELS, embeddings=True)


def test_an_encoder_that_cannot_be_refitted_is_refused():
    with pytest.raises(InputError, match="ready-made embeddings"):
        api.diagnose(GaussianNB(), X, Y, PLACES, pretrain=np.sqrt)

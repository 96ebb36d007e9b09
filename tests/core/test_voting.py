import numpy as np
import pytest
from sklearn.ensemble import ExtraTreesClassifier, ExtraTreesRegressor, RandomForestRegressor

from geoholdout.core.errors import InputError
from geoholdout.core.evaluation import tree_walk
from geoholdout.core.evaluation.tree_walk import PackedTrees
from geoholdout.core.evaluation.voting import Forest

X = np.random.default_rng(0).integers(0, 9, (6000, 4)).astype(np.float32)
Y = (X[:, 0] + X[:, 1] + np.random.default_rng(1).integers(0, 4, 6000)) // 4


@pytest.mark.parametrize("settings", [{}, {"min_samples_leaf": 5}, {"class_weight": "balanced"}])
def test_votes_and_classes_are_scikit_learns(settings, monkeypatch):
    monkeypatch.setattr(tree_walk, "CELLS", 3000)
    monkeypatch.setattr(tree_walk, "WAYS", 7000)
    fitted = ExtraTreesClassifier(50, random_state=0, **settings).fit(X[:1000], Y[:1000])
    forest, chances = Forest.of(fitted), fitted.predict_proba(X)
    assert forest.votes(X) / 50 == pytest.approx(chances)
    some = sum(tree.predict_proba(X) for tree in fitted[20:45])
    assert forest.votes(np.asfortranarray(X), slice(20, 45)) == pytest.approx(some)


def test_numbers_are_scikit_learns():
    fitted = ExtraTreesRegressor(20, random_state=0).fit(X[:1000], Y[:1000])
    forest = Forest.of(fitted)
    assert np.array_equal(forest.numbers(X), [tree.predict(X) for tree in fitted])
    assert forest.votes(X)[:, 0] / 20 == pytest.approx(fitted.predict(X))


@pytest.mark.parametrize("kind", [ExtraTreesRegressor, RandomForestRegressor])
@pytest.mark.parametrize("bands", [1, 2, 3, 256, 257])
def test_values_at_and_next_to_each_threshold_go_scikit_learns_way(kind, bands):
    generator = np.random.default_rng(bands)
    sizes = generator.choice([-1e30, -3000.1, -1, 1, 0.3, 1e30], (150, bands))
    known = (sizes * generator.integers(1, 4, sizes.shape)).astype(np.float32)
    fitted = kind(3, random_state=0).fit(known, generator.normal(size=150))
    at = np.concatenate([tree.tree_.threshold for tree in fitted]).astype(np.float32)
    beside = (np.nextafter(at, np.float32(way)) for way in (-np.inf, np.inf))
    odd = np.repeat([0.0, -0.0, 1e-45, -1e-45, 3e38, -3e38], 20)
    pixels = generator.choice(np.concatenate([at, *beside, odd]), (8000, bands)).astype(np.float32)
    theirs = [tree.tree_.predict(pixels).ravel() for tree in fitted]
    assert np.array_equal(Forest.of(fitted).numbers(pixels), theirs)


def test_trees_of_one_leaf_and_no_pixels():
    constant = Forest.of(ExtraTreesRegressor(3).fit(X[:9], np.full(9, 7.0)))
    assert constant.numbers(X[:2]).tolist() == [[7, 7]] * 3
    assert constant.votes(X[:0]).shape == (0, 1)


def test_large_trees_are_walked_fewer_at_a_time_and_never_overflow(monkeypatch):
    fitted = ExtraTreesRegressor(9, random_state=0).fit(X[:300], Y[:300])
    largest = max(tree.tree_.node_count for tree in fitted)
    monkeypatch.setattr(PackedTrees, "most_nodes", 2 * largest)
    assert Forest.of(fitted).numbers(X).mean(axis=0) == pytest.approx(fitted.predict(X))
    monkeypatch.setattr(PackedTrees, "most_nodes", largest - 1)
    with pytest.raises(InputError, match="MAX_SAMPLES"):
        Forest.of(fitted)

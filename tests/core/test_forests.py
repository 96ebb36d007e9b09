import numpy as np
import pytest
from sklearn.ensemble import ExtraTreesClassifier, ExtraTreesRegressor

from geoholdout.core.evaluation.forests import add_votes, grow
from geoholdout.core.evaluation.tree_builder import builder_like

X = np.random.default_rng(0).integers(0, 9, (3000, 4)).astype(np.float32)
Y = (X[:, 0] + X[:, 1] + np.random.default_rng(1).integers(0, 4, 3000)) // 4


@pytest.mark.parametrize("kind", [ExtraTreesClassifier, ExtraTreesRegressor])
@pytest.mark.parametrize(
    ("settings", "is_direct"),
    [
        ({}, True),
        ({"min_samples_leaf": 2, "max_features": 1 / 3}, True),
        ({"min_samples_leaf": 0.01}, False),
        ({"max_depth": 40}, False),
        ({"bootstrap": True}, False),
    ],
)
def test_trees_are_those_of_one_fit_and_usual_ones_are_built_directly(kind, settings, is_direct):
    fitted = kind(8, random_state=5, **settings).fit(X[:400], Y[:400] + 3)
    grown = grow(kind(8, random_state=5, **settings), X[:400], Y[:400] + 3, list)
    assert np.array_equal(*(add_votes(0.0, trees, X) for trees in (grown, fitted)))
    assert (builder_like(fitted, X[:400], Y[:400] + 3) is not None) == is_direct

"""Extra trees from scikit-learn's own builder, without the checks around each.

On a few hundred samples, those checks take three times as long as growing the tree. The builder
is no public interface, so it is used only once it has given exactly the tree that a forest grew.
"""

from __future__ import annotations

from collections.abc import Callable
from copy import copy
from operator import index
from typing import Any

import numpy as np

from ..arrays import Array

#: The settings that may differ from the defaults.
_FOLLOWED = {"random_state", "max_features", "min_samples_leaf"}
#: A tree of so many nodes proves the builder for all forests of its kind and settings.
PROVING_NODES = 50
_proven: set[tuple[type, str, int]] = set()


def builder_like(forest: Any, features: Array, targets: Array) -> Callable[[int], Any] | None:
    """Return a function that grows a tree like the fitted forest's first from a seed.

    Return None where it cannot be promised to grow the same tree as the forest would.
    """
    first = forest.estimators_[0]
    defaults = vars(type(first)())
    unusual = any(
        str(vars(first)[name]) != str(defaults[name]) for name in defaults.keys() - _FOLLOWED
    )
    is_weighted = forest.bootstrap or getattr(forest, "class_weight", None)
    if unusual or is_weighted or first.splitter != "random":
        return None
    settings = (type(first), str(first.max_features), first.min_samples_leaf)
    try:
        build = _builder(first, features, targets)
        if settings in _proven:
            return build
        rebuilt = build(first.random_state).tree_
    except (ImportError, AttributeError, TypeError, ValueError):
        return None
    parts = ("feature", "threshold", "value")
    if not all(
        np.array_equal(getattr(rebuilt, part), getattr(first.tree_, part)) for part in parts
    ):
        return None
    if rebuilt.node_count >= PROVING_NODES:
        _proven.add(settings)
    return build


def _builder(first: Any, features: Array, targets: Array) -> Callable[[int], Any]:
    """Return a function from a seed to a fitted tree with the settings of the tree `first`."""
    from sklearn.tree import _criterion, _splitter, _tree

    features = np.ascontiguousarray(features, np.float32)
    classes = getattr(first, "classes_", None)
    targets = targets if classes is None else np.unique(targets, return_inverse=True)[1]
    targets = np.ascontiguousarray(targets[:, None], float)
    sizes = np.array([1 if classes is None else len(classes)], np.intp)
    least_in_leaf = index(first.min_samples_leaf)
    generator = np.random.RandomState()
    criterion = _criterion.MSE(1, len(targets)) if classes is None else _criterion.Gini(1, sizes)
    constraints = [None] if hasattr(first, "monotonic_cst") else []  # Only in newer versions.
    splitter = _splitter.RandomSplitter(
        criterion, first.max_features_, least_in_leaf, 0.0, generator, *constraints
    )
    grower = _tree.DepthFirstTreeBuilder(
        splitter, 2 * least_in_leaf, least_in_leaf, 0.0, 2**31 - 1, 0.0
    )

    def build(seed: int) -> Any:
        generator.seed(seed)
        tree = copy(first)
        tree.random_state = seed
        tree.tree_ = _tree.Tree(features.shape[1], sizes, 1)
        grower.build(tree.tree_, features, targets)
        return tree

    return build

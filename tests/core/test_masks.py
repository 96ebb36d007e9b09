"""Buffer masks, against brute force."""

import numpy as np
import pytest
from scenes import GRIDS, patches, true_distances

from geoholdout.core.errors import InputError
from geoholdout.core.progress import Progress
from geoholdout.core.splits.given import OUTSIDE
from geoholdout.core.splits.masks import FoldMasks, Role

SHAPE = (37, 45)


def zoning(name, pixels, window=1, both_sides=False):
    generator, grid = np.random.default_rng(0), GRIDS[name](SHAPE)
    folds = (patches(SHAPE, 4, 4, generator) + 1).astype(np.uint16)
    folds[folds == 4] = OUTSIDE
    coverage = generator.random(SHAPE) > 0.05
    return FoldMasks(folds, coverage, grid, pixels * grid.pixel_size[1], window, both_sides)


def gaps(zones, source):
    """From every pixel to the nearest `source` pixel: on the ground, and in king's moves."""
    every, some = np.argwhere(np.ones(SHAPE)), np.argwhere(source)
    ground = true_distances(zones.grid.centres(every), zones.grid.centres(some), zones.grid.ground)
    moves = np.abs(every[:, None] - some[None]).max(axis=2)
    return ground.min(axis=1).reshape(SHAPE), moves.min(axis=1).reshape(SHAPE)


@pytest.mark.parametrize(("pixels", "window"), [(0, 1), (3.1, 1), (11.3, 1), (2.2, 5), (0, 3)])
@pytest.mark.parametrize("name", GRIDS)
def test_one_sided_roles_equal_brute_force(name, pixels, window):
    zones = zoning(name, pixels, window)
    usable = zones.coverage & (zones.folds != OUTSIDE)
    test = usable & (zones.folds == 1)
    ground, moves = gaps(zones, test)
    near = (ground <= zones.buffer) | (moves < window)
    expected = np.select([~usable, test, near], [0, 2, 3], 1)
    assert np.array_equal(zones.roles(1, Progress()), expected)


def test_a_pixel_exactly_at_the_buffer_is_in_it():
    folds = np.repeat([[1] * 5 + [2] * 10], 3, axis=0).astype(np.uint8)
    zones = FoldMasks(folds, folds > 0, GRIDS["utm"](folds.shape), 120)
    assert zones.roles(1, Progress())[1].tolist() == [2] * 5 + [3] * 4 + [1] * 6
    zones = FoldMasks(folds, folds > 0, GRIDS["utm"](folds.shape), 120, both_sides=True)
    assert zones.roles(1, Progress())[1].tolist() == [2] * 3 + [3] * 4 + [1] * 8


@pytest.mark.parametrize("name", GRIDS)
def test_both_sides_share_the_same_gap(name):
    zones = zoning(name, 5.2, 5, both_sides=True)
    roles = zones.roles(2, Progress())
    ground, moves = gaps(zones, roles == Role.TEST)
    assert ground[roles == Role.TRAINING].min() > zones.buffer
    assert moves[roles == Role.TRAINING].min() >= 5
    assert {2} < set(zones.folds[roles == Role.BUFFER].tolist())


def test_a_buffer_that_leaves_nothing_names_one_that_works():
    with pytest.raises(InputError, match="nothing to train on") as caught:
        zoning("pixels", 100).masks(Progress())
    widest = float(str(caught.value).split("about ")[1].rstrip("."))
    assert list(zoning("pixels", widest).masks(Progress())) == [1, 2, 3]

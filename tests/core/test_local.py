"""Local tests against their published formulas, and against every shuffle."""

from itertools import permutations

import numpy as np
import pytest
from scenes import GRIDS, random_field

from geoholdout.core.autocorrelation.local import (
    false_discovery,
    getis_ord,
    group_excess,
    local_moran,
)
from geoholdout.core.autocorrelation.moran import nearest_links
from geoholdout.core.geo.grid import Grid
from geoholdout.core.geo.infer_grid import with_pixels
from geoholdout.core.geo.sites import Sites
from geoholdout.core.samples.edges import Position, positions
from geoholdout.core.samples.labels.values import Labels
from geoholdout.core.samples.samples import Samples


def test_gi_star_is_that_of_ord_and_getis():
    generator = np.random.default_rng(0)
    x, links = generator.gamma(2, size=40), nearest_links(generator.random((40, 2)))[1]
    w = np.eye(40)
    w[tuple(links.T)] = w[tuple(links.T[::-1])] = 1
    spread = np.sqrt((40 * (w**2).sum(axis=1) - w.sum(axis=1) ** 2) / 39)
    assert getis_ord(x, links).z == pytest.approx(
        (w @ x - x.mean() * w.sum(1)) / (x.std() * spread)
    )


def test_local_moran_against_every_shuffle_of_the_others():
    x, links = np.array([3.0, 9, 1, 4, 4.5, 0]), np.array([[0, 1], [0, 2], [2, 3], [3, 4], [4, 5]])
    statistic, test = local_moran(x, links)
    z = (x - x.mean()) / x.std()
    assert statistic[0] == pytest.approx(z[0] * (z[1] + z[2]) / 2)
    sums = np.array([a + b for a, b in permutations(x[1:], 2)])
    assert test.z[0] == pytest.approx((x[1] + x[2] - sums.mean()) / sums.std())


def test_a_groups_excess_against_every_shuffle_within_strata():
    values = np.array([5.0, 1, 0, 2, 30, 10, 11])
    group, strata = np.array([0, 0, 1, 1, 0, 1, 1]), np.array([0, 0, 0, 0, 1, 1, 1])
    sums = np.array([a + b + c for a, b in permutations(values[:4], 2) for c in values[4:]])
    expected, test = group_excess(values, group, strata)
    assert expected[0] == pytest.approx(sums.mean())
    assert test.z[0] == pytest.approx((36 - sums.mean()) / sums.std())


def test_false_discovery_rates_of_benjamini_and_hochberg():
    """The 15 p-values of their paper, of which four are rejected at 0.05."""
    p = [1, 4, 19, 95, 201, 278, 298, 344, 459, 3240, 4262, 5719, 6528, 7590, 10000]
    assert (false_discovery(np.array(p[::-1]) / 1e4) < 0.05).tolist() == [False] * 11 + [True] * 4


def test_positions_against_a_look_at_every_neighbour():
    generator = np.random.default_rng(1)
    image = np.digitize(random_field((30, 34), 10, generator), [-0.3, 0.4])
    image[random_field((30, 34), 4, generator) > 0.9] = 0
    image[0:3, 0:3], image[1, 1] = 0, 1
    pixels = np.argwhere(image)
    labels = Labels(image[image > 0] - 1, ("a", "b"))
    found = positions(Samples.located(Sites.on_grid(Grid(image.shape), pixels), labels))
    for (row, column), kind in zip(pixels, found):
        around = np.delete(np.pad(image, 1)[row : row + 3, column : column + 3].ravel(), 4)
        alike = np.count_nonzero(around == image[row, column])
        other = np.count_nonzero(around) - alike
        name = "BORDER" if other else "INTERIOR" if alike == 8 else "RIM" if alike else "ALONE"
        assert kind == Position[name]
    assert set(found) == set(Position)


@pytest.mark.parametrize("name", GRIDS)
def test_points_of_an_image_find_their_pixels_again(name):
    grid = GRIDS[name]((40, 50))
    pixels = np.argwhere(random_field(grid.shape, 8, np.random.default_rng(2)) > 0.5)
    found = with_pixels(Sites(grid.centres(pixels), grid.ground))
    steps = [np.abs(each[:, None] - each).max(axis=2) for each in (found.pixels, pixels)]
    assert np.array_equal(*steps)
    assert found.grid.centres(found.pixels) == pytest.approx(found.xy, abs=1e-7)


def test_scattered_points_have_no_pixels():
    assert with_pixels(Sites(np.random.default_rng(0).random((500, 2)))).pixels is None

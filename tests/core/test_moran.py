"""Moran's I and Geary's C, against their definitions and all permutations."""

from itertools import permutations

import numpy as np
import pytest
from scenes import random_field

from geoholdout.core.autocorrelation import moran
from geoholdout.core.autocorrelation.semivariogram import Lags
from geoholdout.core.errors import InputError
from geoholdout.core.geo.grid import Grid, Surface
from geoholdout.core.geo.sites import Sites
from geoholdout.core.progress import Progress
from geoholdout.core.workflows.autocorrelation import image_correlation


def by_definition(values, weights):
    z = values - values.mean(axis=0)
    differences = ((z[:, None] - z[None]) ** 2).sum(axis=2)
    scale = weights.sum() * (z**2).sum()
    return (
        len(z) * (weights * (z @ z.T)).sum() / scale,
        (len(z) - 1) * (weights * differences).sum() / (2 * scale),
    )


def queen(pixels):
    return np.abs(pixels[:, None] - pixels[None]).max(axis=2) == 1


def test_one_to_four_in_a_row():
    found = moran.raster_autocorrelation(np.array([[1.0, 2, 3, 4]]))
    assert (found.moran, found.moran_expected) == pytest.approx((1 / 3, -1 / 3))


def test_masked_raster_in_strips_equals_the_definition(monkeypatch):
    monkeypatch.setattr(moran, "_STRIP_ROWS", 4)
    generator = np.random.default_rng(0)
    values = random_field((15, 22), 4, generator)
    values[generator.random(values.shape) < 0.3] = np.nan
    pixels = np.argwhere(~np.isnan(values))
    column = values[tuple(pixels.T)][:, None]
    found = moran.raster_autocorrelation(values)
    assert (found.moran, found.geary) == pytest.approx(by_definition(column, queen(pixels)))
    twin = moran.site_autocorrelation(Sites.on_grid(Grid((15, 22)), pixels), column, queen=True)
    assert (found.moran_z, found.geary_z) == pytest.approx((twin.moran_z, twin.geary_z))


@pytest.mark.parametrize(
    "values", [np.array([[1.0], [9], [2], [4], [4], [0], [30]]), np.eye(3)[[0, 0, 1, 2, 0, 1, 1]]]
)
def test_significance_uses_the_exact_moments_of_all_permutations(values):
    pixels = np.array([(0, 0), (0, 1), (0, 2), (1, 0), (1, 2), (2, 2), (3, 3)])
    every = np.array(
        [by_definition(values[list(p)], queen(pixels)) for p in permutations(range(7))]
    )
    found = moran.site_autocorrelation(Sites.on_grid(Grid((4, 4)), pixels), values, queen=True)
    assert (found.moran, found.geary) == pytest.approx(every[0])
    z = (every[0] - every.mean(axis=0)) / every.std(axis=0)
    assert (found.moran_z, found.geary_z) == pytest.approx(z)


def test_noise_is_significant_one_time_in_twenty():
    generator = np.random.default_rng(0)
    sites = Sites(generator.random((150, 2)))
    found = [moran.site_autocorrelation(sites, generator.normal(size=(150, 1))) for _ in range(400)]
    assert 0.025 < np.mean([each.moran_p < 0.05 for each in found]) < 0.08


def test_correlogram_equals_the_definition_and_fades_at_the_range():
    values = random_field((200, 200), 14, np.random.default_rng(3))
    found = image_correlation(Surface(values, Grid((200, 200)), "z"), Lags(), Progress())
    assert found.correlogram.fades_at == pytest.approx(13, abs=2)

    small = values[:12, :15]
    pixels = np.argwhere(np.ones(small.shape))
    apart = np.linalg.norm(pixels[:, None] - pixels[None], axis=2)
    by_lag = image_correlation(
        Surface(small, Grid((12, 15)), "z"), Lags(6, 3), Progress()
    ).correlogram
    expected = by_definition(small.reshape(-1, 1), (apart > 2) & (apart <= 4))
    assert (by_lag.moran[1], by_lag.geary[1]) == pytest.approx(expected)


def test_constant_values_are_refused():
    with pytest.raises(InputError, match="no variance"):
        moran.raster_autocorrelation(np.ones((5, 5)))

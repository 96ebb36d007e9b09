"""Fits and ranges, against simulated truths."""

import numpy as np
import pytest
from scenes import patches, random_field
from scipy import ndimage

from geoholdout.core.autocorrelation.fit import Structure, fit_model
from geoholdout.core.autocorrelation.semivariogram import Lags
from geoholdout.core.autocorrelation.within_class import residual_semivariogram
from geoholdout.core.geo.grid import Grid, Surface
from geoholdout.core.geo.sites import Sites
from geoholdout.core.progress import Progress
from geoholdout.core.samples.labels.values import Labels
from geoholdout.core.samples.samples import Samples
from geoholdout.core.workflows.semivariogram import image_ranges

CURVES = {
    "spherical": lambda h: np.where(h < 1, 1.5 * h - 0.5 * h**3, 1),
    "exponential": lambda h: 1 - 0.05**h,
    "gaussian": lambda h: 1 - 0.05 ** (h * h),
}


def ranges_of(values):
    return image_ranges(Surface(values, Grid(values.shape), "z"), None, Lags(), None, Progress())


@pytest.mark.parametrize("scale", [1e-9, 1, 1e9])
@pytest.mark.parametrize("model", CURVES)
def test_best_fit_recovers_the_model_and_its_practical_range(model, scale):
    distance = np.arange(1, 31) * 100.0
    semivariance = scale * (2 + 8 * CURVES[model](distance / 1200))
    fit = fit_model(distance, semivariance, np.full(30, 500), None)
    assert fit.model == model
    assert (fit.range, fit.nugget / scale, fit.sill / scale) == pytest.approx((1200, 2, 10), 2e-3)


@pytest.mark.parametrize(
    ("values", "structure"),
    [
        (np.random.default_rng(0).normal(size=(80, 90)), Structure.NO_STRUCTURE),
        (np.add.outer(np.arange(80.0), np.arange(90.0)), Structure.NO_SILL),
        (np.full((80, 90), 0.1), Structure.NO_VARIANCE),
    ],
)
def test_curves_without_a_range_are_named_and_give_no_number(values, structure):
    found = ranges_of(values).overall
    assert (found.fit.structure, found.fit.range) == (structure, None)
    assert structure.value in found.finding


def test_a_simulated_range_is_found_in_every_direction():
    found = ranges_of(random_field((300, 300), 16, np.random.default_rng(0)))
    assert found.overall.fit.range == pytest.approx(16, rel=0.15)
    assert found.anisotropy.ratio < 1.2
    assert found.advice.buffer == found.overall.fit.range
    assert found.advice.block_size == pytest.approx(min(4 * found.advice.buffer, 60), abs=0.1)


@pytest.mark.parametrize(
    ("kernel", "azimuth"),
    [(np.ones((21, 1)), 0), (np.eye(15)[::-1], 45), (np.ones((1, 21)), 90), (np.eye(15), 135)],
)
def test_anisotropy_points_along_the_stripes(kernel, azimuth):
    field = random_field((250, 250), 6, np.random.default_rng(1))
    found = ranges_of(ndimage.correlate(field, kernel, mode="wrap")).anisotropy
    assert found.azimuth == azimuth
    assert found.ratio > 1.5


@pytest.mark.parametrize("numbers", [False, True])
@pytest.mark.parametrize("reach", [0, 12])
def test_residual_range_ignores_the_patches_of_the_labels(reach, numbers):
    generator, shape = np.random.default_rng(2), (150, 150)
    cover = patches(shape, 4, 16, generator)
    cube = generator.normal(size=(6, 4))[:, cover] * 3 + generator.normal(size=(6, *shape)) * 0.4
    if reach:
        cube += [random_field(shape, reach, generator) for _ in cube]
    pixels = np.argwhere(generator.random(shape) < 0.12)
    codes = cover[tuple(pixels.T)]
    labels = Labels(codes * 1.5) if numbers else Labels(codes, tuple("abcd"))
    features = cube[:, pixels[:, 0], pixels[:, 1]].T
    samples = Samples(Sites.on_grid(Grid(shape), pixels), labels, np.arange(len(codes)), features)
    assert residual_semivariogram(samples, Progress()).reach == pytest.approx(reach, rel=0.3)

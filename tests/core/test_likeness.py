import numpy as np
import pytest
from scipy.spatial.distance import cdist

from geoholdout.core.diagnosis.applicability import DissimilarityIndex, FeatureSpace


@pytest.mark.parametrize("known", [1, 700])
@pytest.mark.parametrize("bands", [1, 4, 10, 200])
def test_the_search_finds_the_nearest_sample_whatever_the_batch(bands, known):
    generator = np.random.default_rng(0)
    spectra = np.round(3000 + 20 * generator.normal(size=(known + 500, bands)).cumsum(axis=1))
    train, pixels = spectra[:known].astype(np.float32), spectra[known - 1 :].astype(np.float32)
    scale = generator.random(bands) * (np.arange(bands) != 2)
    measure = DissimilarityIndex(FeatureSpace(train.mean(axis=0, dtype=float), scale), train)
    found = measure(pixels)
    assert found == pytest.approx(cdist(pixels * scale, train * scale).min(axis=1), rel=1e-6)
    assert found[0] == 0
    assert np.array_equal(found, np.concatenate([measure(p) for p in np.array_split(pixels, 37)]))


@pytest.mark.parametrize("bands", [4, 10, 60])
def test_single_precision_finds_the_nearest_among_many(bands):
    rows = np.random.default_rng(0).normal(size=(3600, bands)).astype(np.float32)
    space = FeatureSpace(np.zeros(bands), np.full(bands, (2 * bands) ** -0.5))
    found = DissimilarityIndex(space, rows[:3000])(rows[2900:])
    exact = cdist(space.place(rows[2900:]), space.place(rows[:3000])).min(axis=1)
    assert found == pytest.approx(exact, rel=1e-5)


@pytest.mark.parametrize("bands", [2, 10])
def test_a_search_that_may_stop_early_still_tells_which_rows_are_within_a_distance(bands):
    generator = np.random.default_rng(0)
    rows = generator.normal(size=(6000, bands)) + 3 * generator.integers(0, 3, (6000, 1))
    space = FeatureSpace(np.full(bands, 3.0), np.full(bands, 0.1))
    exact = cdist(space.place(rows[3000:]), space.place(rows[:3000])).min(axis=1)
    enough = np.quantile(exact, 0.9) * (1 + 1e-4)
    measure = DissimilarityIndex(space, np.vstack([rows[:3000], rows[:900]]))
    assert measure(rows[3000:]) == pytest.approx(exact, rel=1e-4)
    quick = measure(rows[3000:], enough)
    assert np.array_equal(quick <= enough, exact <= enough)
    assert quick[exact > enough] == pytest.approx(exact[exact > enough], rel=1e-4)
    assert (quick > 1.01 * exact).any()

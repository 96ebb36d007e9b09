import numpy as np
import pytest
from scipy.spatial.distance import cdist

from geoholdout.core.diagnosis.applicability import (
    MOST_TREE_FEATURES,
    DissimilarityIndex,
    FeatureSpace,
)


@pytest.mark.parametrize("known", [1, 700])
@pytest.mark.parametrize("bands", [1, 4, MOST_TREE_FEATURES, MOST_TREE_FEATURES + 1, 200])
def test_both_searches_find_the_nearest_sample_whatever_the_batch(bands, known):
    generator = np.random.default_rng(0)
    spectra = np.round(3000 + 20 * generator.normal(size=(known + 500, bands)).cumsum(axis=1))
    train, pixels = spectra[:known].astype(np.float32), spectra[known - 1 :].astype(np.float32)
    scale = generator.random(bands) * (np.arange(bands) != 2)
    measure = DissimilarityIndex(FeatureSpace(train.mean(axis=0, dtype=float), scale), train)
    found = measure(pixels)
    assert found == pytest.approx(cdist(pixels * scale, train * scale).min(axis=1), rel=1e-6)
    assert found[0] == 0
    assert np.array_equal(found, np.concatenate([measure(p) for p in np.array_split(pixels, 37)]))

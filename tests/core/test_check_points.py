"""Check points are a probability sample, whose interval is honest and narrow."""

import numpy as np
import pytest

from geoholdout.core.fieldwork.check_points import draw_check_points, teaching_priorities
from geoholdout.core.geo.sites import Sites
from geoholdout.core.samples.labels.values import Labels
from geoholdout.core.statistics.map_accuracy import binomial_interval
from geoholdout.core.statistics.metrics import all_metrics
from geoholdout.core.statistics.sampled_score import sampled_score
from geoholdout.core.statistics.weighted_accuracy import Design, Sampling

SITES = Sites(np.column_stack([np.arange(5000.0), np.zeros(5000)]))


@pytest.mark.parametrize("informed", [True, False])
def test_the_score_is_unbiased_and_covered_whether_or_not_the_expected_loss_is_right(informed):
    generator = np.random.default_rng(0)
    chance = generator.beta(0.4, 1.2, len(SITES))
    wrong = generator.random(len(SITES)) < (chance if informed else chance[::-1])
    scores = []
    for seed in range(600):
        drawn = draw_check_points(SITES, chance, np.sqrt(chance * (1 - chance) + 0.02), 50, seed)
        made = wrong[drawn.sites.xy[:, 0].astype(int)][None] * 1.0
        sampling = Sampling(Design(drawn.weights, drawn.stratum - 1), 0, 0)
        score = sampled_score(
            Labels(np.zeros(50, int), ("a", "b")), made, sampling, all_metrics()["overall_accuracy"]
        )
        scores.append((score.value, score.low, score.high))
    (value, low, high), truth = np.transpose(scores), 1 - wrong.mean()
    assert value.mean() == pytest.approx(truth, abs=0.006)
    assert np.mean((low <= truth) & (truth <= high)) > 0.92
    simple = np.ptp(binomial_interval(np.array(truth * 50), np.array(50)))
    assert np.mean(high - low) < simple * (0.85 if informed else 1.1)


@pytest.mark.parametrize(("pixels", "count"), [(5000, 37), (120, 100), (30, 50)])
def test_a_few_pixels_of_huge_loss_leave_the_count_and_the_weights_whole(pixels, count):
    loss = np.append(np.ones(pixels - 3), [1e6] * 3)
    drawn = draw_check_points(SITES.take(np.arange(pixels)), loss, loss, count, 0)
    assert len(np.unique(drawn.sites.xy[:, 0])) == len(drawn.sites) == min(count, pixels)
    assert drawn.weights.sum() == pytest.approx(1)


@pytest.mark.parametrize("labelled", [50, 12])
def test_errors_only_at_light_points_neither_narrow_the_interval_nor_void_it(labelled):
    """A taught map's points lie thickest on its few close calls, and seldom err elsewhere."""
    generator = np.random.default_rng(0)
    is_close = np.arange(len(SITES)) < 100
    wrong = generator.random(len(SITES)) < np.where(is_close, 0.5, 0.03)
    rank, worth = teaching_priorities(is_close * 1.0, np.zeros(len(SITES)), of_classes=True)
    ends = []
    for seed in range(200):
        drawn = draw_check_points(SITES, rank, worth, 50, seed)
        stratum = drawn.stratum[:labelled] - 1
        weight = drawn.weights[:labelled] * 5 / np.bincount(stratum)[stratum]
        made = wrong[None, drawn.index[:labelled]] * 1.0
        truth = Labels(np.zeros(labelled, int), ("a", "b"))
        sampling = Sampling(Design(weight, stratum), 0, 0)
        score = sampled_score(truth, made, sampling, all_metrics()["overall_accuracy"])
        ends.append((score.low, score.high))
    low, high = np.transpose(ends)
    assert np.mean((low <= 1 - wrong.mean()) & (1 - wrong.mean() <= high)) > 0.92
    assert np.median(low) > 0.3

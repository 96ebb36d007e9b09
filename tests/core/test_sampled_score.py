"""Scores from a weighted sample, against the whole population's."""

import numpy as np
import pytest
from sklearn.metrics import cohen_kappa_score, f1_score, recall_score

from geoholdout.core.samples.labels.values import Labels
from geoholdout.core.statistics.metrics import all_metrics
from geoholdout.core.statistics.sampled_score import sampled_score
from geoholdout.core.statistics.weighted_accuracy import Design, Sampling


def test_kappas_interval_holds_where_a_sample_finds_few_errors():
    generator = np.random.default_rng(0)
    truth = generator.integers(0, 4, 20_000)
    mapped = np.where(generator.random(len(truth)) < 0.04, (truth + 1) % 4, truth)
    true = cohen_kappa_score(truth, mapped)
    chance = generator.choice([1.0, 3.0], len(truth))
    holds = []
    for _ in range(200):
        drawn = generator.choice(len(truth), 40, p=chance / chance.sum())
        weight = 1 / chance[drawn]
        sampling = Sampling(Design(weight / weight.sum(), np.zeros(40, int)), 0, 0.0)
        labels = Labels(truth[drawn], tuple("abcd"))
        score = sampled_score(labels, 1.0 * mapped[None, drawn], sampling, all_metrics()["kappa"])
        holds.append(score.low <= true <= score.high)
    assert np.mean(holds) >= 0.93


@pytest.mark.parametrize("key", ["f1", "average_accuracy"])
def test_a_mean_over_classes_allows_for_errors_in_the_small_ones(key):
    generator = np.random.default_rng(0)
    truth = generator.choice(4, 20_000, p=[0.6, 0.25, 0.1, 0.05])
    is_wrong = generator.random(len(truth)) < np.array([0.01, 0.02, 0.12, 0.3])[truth]
    mapped = np.where(is_wrong, (truth + 1) % 4, truth)
    true = {"f1": f1_score, "average_accuracy": recall_score}[key](truth, mapped, average="macro")
    sampling = Sampling(Design(np.full(50, 1 / 50), np.zeros(50, int)), 0, 0.0)
    holds = []
    for _ in range(200):
        drawn = generator.choice(len(truth), 50)
        labels = Labels(truth[drawn], tuple("abcd"))
        score = sampled_score(labels, 1.0 * mapped[None, drawn], sampling, all_metrics()[key])
        holds.append(score.low <= true <= score.high)
    assert np.mean(holds) >= 0.92, np.mean(holds)

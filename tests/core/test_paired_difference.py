"""The difference of two maps at the same points, against formulas and a simulated truth."""

import numpy as np
import pytest

from geoholdout.core.fieldwork.check_points import draw_check_points
from geoholdout.core.geo.sites import Sites
from geoholdout.core.judging.disagreement import deciding_priorities
from geoholdout.core.statistics.paired_difference import difference_in_accuracy, difference_in_rmse
from geoholdout.core.statistics.weighted_accuracy import Design


def simple(count):
    return Design(np.full(count, 1 / count), np.zeros(count, int))


def test_a_simple_random_sample_gives_the_interval_of_matched_pairs():
    first = np.repeat([1.0, 1, 0, 0], [794, 150, 86, 570])
    second = np.repeat([1.0, 0, 1, 0], [794, 150, 86, 570])
    found = difference_in_accuracy(first, second, simple(1600))
    margin = 1.96 * np.sqrt(150 + 86 - (150 - 86) ** 2 / 1600) / 1600
    expected = (0.04, 0.04 - margin, 0.04 + margin)
    assert (found.value, found.low, found.high) == pytest.approx(expected, abs=1e-4)


def test_points_that_never_differ_leave_the_question_open():
    right = np.ones(30)
    found = difference_in_accuracy(right, right, simple(30))
    assert found.low < -0.08 < 0.08 < found.high


def test_skipped_points_may_favour_either_map():
    first = np.ones(100)
    second = np.repeat([1.0, 0], [80, 20])
    assert difference_in_accuracy(first, second, simple(100)).low > 0
    assert difference_in_accuracy(first, second, simple(100), skipped_share=0.2).low < 0


@pytest.mark.parametrize("of_classes", [True, False])
def test_deciding_points_cover_the_truth_with_half_the_labels(of_classes):
    generator = np.random.default_rng(0)
    size = 4000
    differs = generator.random(size) < 0.2
    if of_classes:
        first = 1.0 * (generator.random(size) < 0.65)
        second = np.where(differs, 1 - first, first)
        true = first.mean() - second.mean()
        measure = difference_in_accuracy
    else:
        first = generator.normal(size=size)
        second = first + generator.normal(size=size) * np.where(differs, 1.5, 0.05)
        true = np.sqrt(np.mean(first**2)) - np.sqrt(np.mean(second**2))
        measure = difference_in_rmse
    unknown = generator.uniform(0.4, 0.6, (2, size))
    priorities = deciding_priorities(first - second, *unknown, of_classes)
    own = []
    random = []
    for seed in range(300):
        points = draw_check_points(Sites(np.zeros((size, 2))), *priorities, 50, seed)
        design = Design(points.weights, points.stratum - 1)
        own.append(measure(first[points.index], second[points.index], design))
        some = generator.integers(size, size=100)
        random.append(measure(first[some], second[some], simple(100)))
    assert 0.92 <= np.mean([each.low <= true <= each.high for each in own]) <= 0.985
    widths = [np.mean([each.high - each.low for each in found]) for found in (own, random)]
    assert widths[0] < widths[1]

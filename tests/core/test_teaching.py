"""A few labels mend a failed map, leave a good one, and measure it without flattering it."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import ConstantKernel, Matern

from geoholdout.core.fieldwork.check_points import draw_check_points, teaching_priorities
from geoholdout.core.geo.sites import Sites
from geoholdout.core.progress import Progress
from geoholdout.core.samples.labels.values import Labels
from geoholdout.core.statistics.map_accuracy import binomial_interval
from geoholdout.core.statistics.metrics import all_metrics
from geoholdout.core.statistics.resampling import Estimate
from geoholdout.core.teaching.correction import OFFSET_VARIANCE, Correction, Kernel, Settings
from geoholdout.core.teaching.feature_space import Points, TeachingSpace
from geoholdout.core.teaching.held_out import hold_out, is_surely_met, shapes_beside
from geoholdout.core.teaching.new_labels import MOST_LEARNT, NewLabels
from geoholdout.core.teaching.rounds import Goal, teach_round
from geoholdout.core.teaching.teacher import Teacher

CLASSES = ("a", "b", "c", "d")
ACCURACY = all_metrics()["overall_accuracy"]
COUNT = 1500


class Table:
    """Rows of Gaussian classes, and a first model that is Bayes' rule for what it was told."""

    def __init__(self, shares=(1, 1, 1, 1), known=4, told=(0, 1, 2, 3), apart=4.0, prior=None):
        self.generator = generator = np.random.default_rng(0)
        means = apart * np.eye(4, 5)
        self.truth = generator.choice(4, COUNT, p=np.divide(shares, sum(shares)))
        rows = means[self.truth] + generator.normal(size=(COUNT, 5))
        prior = np.array(prior or [1] * known)
        first = prior * np.exp(-((rows[:, None] - means[list(told)[:known]]) ** 2).sum(axis=2) / 2)
        first /= first.sum(axis=1, keepdims=True)
        places = generator.random((COUNT, 2))
        space = TeachingSpace.of(rows, places, first, None, None)
        self.points = space.points(rows, places, first)
        trained = Labels(np.repeat(np.arange(known), prior), CLASSES[:known])
        self.teacher = Teacher(self.points, space.group, trained)
        self.first_accuracy = np.mean(first.argmax(axis=1) == self.truth)

    def labels(self, rows, weight=1.0):
        pixels = np.column_stack([rows, 0 * rows])
        truth = Labels(self.truth[rows], CLASSES)
        return NewLabels(pixels, truth, np.arange(len(rows)), np.full(len(rows), weight))

    def random(self, count):
        return self.labels(self.generator.permutation(COUNT)[:count])

    def teach(self, new, required=None):
        points = self.points.take(new.pixels[:, 0])
        goal = Goal(ACCURACY, required)
        return teach_round(self.teacher, new, new, points, goal, False, Progress())

    def accuracy(self, taught):
        return np.mean(taught.forecast.values.argmax(axis=1) == self.truth)


def test_the_process_is_scikit_learns_on_the_first_models_residuals():
    generator = np.random.default_rng(0)
    points = Points(*(generator.normal(size=(60, width)) for width in (3, 2, 1)))
    targets = generator.normal(size=(40, 1))
    settings = Settings(Kernel(np.array([0.25]), 1.0, 0.0), 0.2, 0.6)
    labelled, others = points.take(slice(40)), points.take(slice(40, None))
    ours = Correction.fit(labelled, np.zeros(3, int), targets, np.zeros(1), settings)
    kernel = ConstantKernel(OFFSET_VARIANCE) + Matern(2.0, nu=1.5)
    theirs = GaussianProcessRegressor(kernel, alpha=0.2, optimizer=None)
    theirs.fit(labelled.features, (targets - 0.6 * labelled.first)[:, 0])
    mean, deviation = theirs.predict(others.features, return_std=True)
    found = ours.at(others, with_variance=True)
    assert found.values[:, 0] == pytest.approx(mean + 0.6 * others.first[:, 0])
    assert found.unknown == pytest.approx(deviation**2)


def test_the_first_model_counts_as_far_as_the_labels_bear_it_out():
    good, failed = Table(), Table(told=(1, 2, 3, 0))
    kept, replaced = (table.teach(table.random(30)) for table in (good, failed))
    assert kept.findings.trust > 0.9
    assert good.accuracy(kept) > good.first_accuracy - 0.005
    assert failed.first_accuracy < 0.1
    assert replaced.findings.trust < 0.2
    assert failed.accuracy(replaced) > 0.9


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ({"known": 3}, "unseen"),
        ({"shares": (30, 1, 1, 1), "apart": 1.5, "prior": [1, 5, 5, 5]}, "mix"),
        ({"told": (1, 0, 2, 3)}, "appearance"),
        ({"apart": 1.0}, "hard"),
    ],
)
def test_the_cause_that_was_simulated_is_the_largest(table, cause):
    land = Table(**table)
    shares = vars(land.teach(land.random(50)).findings.causes)
    assert shares[cause] > 0.6
    assert sum(shares.values()) == pytest.approx(1)


def test_no_point_is_predicted_by_a_model_that_saw_its_label():
    table = Table(apart=2.0)
    new = table.random(20)
    changed = replace(
        new, labels=Labels((new.labels.values + np.eye(20, dtype=int)[7]) % 4, CLASSES)
    )
    points = table.points.take(new.pixels[:, 0])
    tied = shapes_beside(new, False)
    before, after = (
        hold_out(table.teacher, each, points, 20, tied, Progress()).forecast.values
        for each in (new, changed)
    )
    assert np.array_equal(before[7], after[7])
    assert not np.allclose(before, after)


def test_a_polygon_beside_a_check_point_is_held_out_with_it():
    table = Table(known=3)
    new = table.random(20)
    at = int(np.argmax(new.labels.values == 3))
    rows = np.flatnonzero(table.truth == 3)[:8]
    beside = new.pixels[at] + np.column_stack([0 * rows, np.arange(1, 9)])
    polygon = replace(table.labels(rows, 0.0), pixels=beside, shape=0 * rows)
    both = new.followed_by(polygon)

    def forecast(labels, points):
        tied = shapes_beside(labels, True)
        return hold_out(table.teacher, labels, points, 20, tied, Progress()).forecast.values

    points = table.points.take(new.pixels[:, 0])
    alone = forecast(new, points)
    with_polygon = forecast(both, points.followed_by(table.points.take(rows)))
    assert np.array_equal(alone[at], with_polygon[at])
    assert not np.allclose(alone, with_polygon)


def test_hand_picked_mistakes_measure_nothing_and_do_not_overturn_the_map():
    table = Table(apart=2.5)
    mistakes = np.flatnonzero(table.points.first.argmax(axis=1) != table.truth)[:5]
    taught = table.teach(table.labels(mistakes, 0.0))
    assert taught.findings.score is None
    assert taught.errors is None
    assert table.accuracy(taught) > table.first_accuracy - 0.02


def test_a_class_that_no_label_has_looked_at_stays_on_the_map():
    table = Table(shares=(20, 1, 0, 0))
    taught = table.teach(table.labels(np.flatnonzero(table.truth == 0)[:30]))
    assert np.mean(taught.forecast.values[table.truth == 1].argmax(axis=1) == 1) > 0.7


def test_labelling_stops_at_the_required_score_or_where_the_map_has_settled():
    good, failed = Table(), Table(told=(1, 2, 3, 0), apart=2.0)
    new = good.random(40)
    assert good.teach(new, required=0.7).findings.advice == "met"
    assert good.teach(new, required=0.999).findings.advice == "stalled"
    assert failed.teach(failed.random(40), required=0.9).findings.advice == "go on"


@pytest.mark.parametrize("truth", [0.6, 0.85, 0.95])
def test_a_score_just_below_the_required_one_is_seldom_called_met_in_thirty_looks(truth):
    counts = np.arange(10, 301, 10)
    hits = np.random.default_rng(0).binomial(10, truth, (2000, len(counts))).cumsum(axis=1)
    lows, highs = binomial_interval(hits, counts + 0 * hits)
    said = [
        any(
            is_surely_met(Estimate(hit / count, low, high, 0), truth + 1e-9, count, ACCURACY)
            for hit, count, low, high in zip(own_hits, counts, own_lows, own_highs)
        )
        for own_hits, own_lows, own_highs in zip(hits, lows, highs)
    ]
    assert np.mean(said) <= 0.05 < np.mean((lows > truth).any(axis=1))


def test_each_pixel_is_drawn_with_the_chance_that_its_weight_states():
    worth = np.random.default_rng(0).random(60) ** 3 + 0.1
    sites = Sites(np.column_stack([np.arange(60.0), np.zeros(60)]))
    sums = np.zeros(60)
    for seed in range(4000):
        drawn = draw_check_points(sites, worth, worth, 10, seed)
        sums[drawn.index] += drawn.weights
    assert sums / 4000 * 60 == pytest.approx(1, abs=0.15)


def test_a_rare_class_gets_several_times_its_share_of_the_points():
    mapped = (np.arange(5000) < 50).astype(int)
    worth = teaching_priorities(np.ones(5000), mapped, of_classes=True)[1]
    assert worth[:50].sum() / worth.sum() > 0.03


def test_large_polygons_are_thinned_evenly_and_check_points_never():
    pixels = np.argwhere(np.ones((100, 100)))
    shape = np.append(np.arange(9900) // 100, 99 + np.arange(100))
    new = NewLabels(pixels, Labels(np.zeros(10_000)), shape, (shape >= 99) * 1.0).thinned()
    assert len(new) == MOST_LEARNT
    assert new.is_check_point.sum() == 100
    assert set(np.bincount(new.shape)[:99]) <= {9, 10}

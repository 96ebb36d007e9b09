"""Fits a correction to new labels, so that it changes the map where they say so, and only there.

That correction, a Gaussian process on the first model's forecasts, is the "lesson". An "anchor" is
an unlabelled pixel that joins the labels with the answer that the map already has.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial.distance import cdist

from ..arrays import Array, members
from ..samples.labels.values import Labels
from .correction import Correction, choose_settings
from .feature_space import USUAL_WEIGHTS, Points
from .new_labels import NewLabels, pixel_numbers
from .taught_model import Lesson

#: The settings are chosen on at most so many labels.
MOST_FOR_SETTINGS = 200
#: At most so many of those are of one polygon.
MOST_OF_A_SHAPE = 3
#: A polygon has no more noise than this, so that the map follows it.
NOISE_IN_POLYGONS = 0.1
#: Beside hand-picked labels, so many pixels keep the map as it was, unless a label is like them.
ANCHOR_COUNT = 50
#: An anchor yields over this much more distance if half of those labels agree with the map.
MORE_REACH = 0.5
#: So many pixels keep a class that no new label has looked at.
ANCHORS_PER_CLASS = 2
#: A number counts for less beyond so many robust standard deviations from what the others predict.
OUTLIER = 3.5
#: The standard deviation of normal errors, over their median size.
MEDIAN_TO_DEVIATION = 1.48
#: The pixels on which the usual distance to a label is measured.
PROBES = 300

#: Gives the class or the number that a map has at some points.
Labelling = Callable[[Points], Array]


@dataclass(frozen=True)
class Teacher:
    """Fits lessons for one first model, which was trained on `first_labels`, and one area."""

    #: Pixels that stand for the mapped area.
    pool: Points
    #: The group of each column of the feature space.
    group: Array
    first_labels: Labels

    def fit(self, new: NewLabels, points: Points) -> Lesson:
        """Return the lesson of some new labels, whose features and places are the `points`.

        Hand-picked labels gather where the map is wrong. Taken as a sample, they would overturn all
        of it. So they come with anchors: pixels that keep what the check points alone would map.
        """
        order = np.argsort(pixel_numbers(new.pixels), kind="stable")
        new = new.take(order)
        points = points.take(order)
        is_picked = ~new.is_check_point
        if is_picked.any():
            labelling = self._mapped_without(is_picked, new, points)
            anchors = self._unlike(new.take(is_picked), points.take(is_picked), labelling)
            answers = labelling(self.pool.take(anchors))
        else:
            anchors = self._unchecked_classes(new, points)
            answers = self._labels_of(self.pool.first[anchors])

        count = len(anchors)
        labels = replace(new.labels, values=np.concatenate([new.labels.values, answers]))
        shape = np.concatenate([new.shape, -1 - np.arange(count)])
        correction = self._correction(points.followed_by(self.pool.take(anchors)), labels, shape)
        probes = self.pool.take(slice(None, None, len(self.pool) // PROBES + 1))
        usual_distance = float(np.median(correction.at(probes, with_variance=False).nearest))
        all_values = np.concatenate([self.first_labels.values, labels.values])
        limits = None if labels.classes else np.array([all_values.min(), all_values.max()])
        return Lesson(correction, limits, usual_distance or np.inf)

    def _correction(self, points: Points, labels: Labels, shape: Array) -> Correction:
        """Return the fitted process. Numbers are fitted again, with more noise on their outliers.

        `shape` numbers each label's point or polygon, and is negative for an anchor.
        """
        targets = labels.columns()
        mean = targets.mean(axis=0)
        variance = float(self.first_labels.values.var()) or 1.0
        if labels.classes:
            mean = (mean > 0) / (mean > 0).sum()
            variance = 1.0
        shapes = members(shape)
        subset = np.concatenate([_evenly_thinned(rows, MOST_OF_A_SHAPE) for rows in shapes])
        subset = _evenly_thinned(np.sort(subset), MOST_FOR_SETTINGS)
        in_polygon = np.isin(shape, [shape[rows[0]] for rows in shapes if len(rows) > 1])

        def fitted(more_noise: Array) -> Correction:
            settings = choose_settings(
                points.take(subset), self.group, targets[subset], mean, variance, more_noise[subset]
            )
            noise = np.minimum(settings.noise, np.where(in_polygon, NOISE_IN_POLYGONS, np.inf))
            settings = replace(settings, noise=noise + more_noise)
            return Correction.fit(points, self.group, targets, mean, settings)

        correction = fitted(np.zeros(len(points)))
        if labels.classes:
            return correction
        surprises, variances = correction.surprises()
        is_label = shape >= 0
        deviation = MEDIAN_TO_DEVIATION * np.median(surprises[is_label]) or np.inf
        is_lone_label = is_label & ~in_polygon
        excess = ((surprises / (OUTLIER * deviation)) ** 2 - 1).clip(0) * is_lone_label
        return fitted(excess * variances) if excess.any() else correction

    def _unchecked_classes(self, new: NewLabels, points: Points) -> Array:
        """Return the surest pixels of each class that is neither labelled nor mapped at a label."""
        if new.labels.classes is None:
            return np.arange(0)
        mapped = self.pool.first.argmax(axis=1)
        checked = np.union1d(new.labels.values, points.first.argmax(axis=1))
        anchors = [np.arange(0)]
        for code in np.setdiff1d(mapped, checked):
            of_class = np.flatnonzero(mapped == code)
            surest_first = np.argsort(-self.pool.first[of_class, code])
            anchors.append(of_class[surest_first[:ANCHORS_PER_CLASS]])
        return np.concatenate(anchors)

    def _mapped_without(self, left_out: Array, new: NewLabels, points: Points) -> Labelling:
        """Return what gives the labels that the map has without some of the new ones."""
        if left_out.all():
            return lambda pixels: self._labels_of(pixels.first)
        lesson = self.fit(new.take(~left_out), points.take(~left_out))
        return lambda pixels: self._labels_of(lesson.forecast(pixels).values)

    def _unlike(self, picked: NewLabels, points: Points, labelling: Labelling) -> Array:
        """Return random pixels of the pool, but for those that are like a hand-picked label."""
        anchors = np.random.default_rng(0).permutation(len(self.pool))[:ANCHOR_COUNT]
        stretch = np.sqrt(USUAL_WEIGHTS)[self.group]
        features = self.pool.features[anchors] * stretch
        between = cdist(features, features) + np.diag(np.full(len(anchors), np.inf))
        agreeing = np.mean(labelling(points) == picked.labels.values)
        reach = np.median(between.min(axis=1)) * (1 + MORE_REACH * min(2 * agreeing, 1))
        return anchors[cdist(features, points.features * stretch).min(axis=1) > reach]

    def _labels_of(self, forecast: Array) -> Array:
        return forecast.argmax(axis=1) if self.first_labels.classes else forecast[:, 0]


def _evenly_thinned(rows: Array, most: int) -> Array:
    """Return every so many of the rows, so that at most `most` are left."""
    return rows[:: math.ceil(len(rows) / most)]

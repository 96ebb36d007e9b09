"""The loss to expect of a prediction, learnt from tests as far from labels as the area is.

The "tests" are out-of-fold predictions at the labels. The "opinion" on a prediction is that of a
second, light model, the witness. A model's "doubt" is its own uncalibrated estimate of its loss.

docs/unlabelled.md explains the method. `make truth` and `make improve` measure it.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import expit, logit, ndtri

from ..arrays import Array
from ..evaluation.learner import Predicted
from ..samples.labels.values import Labels
from ..statistics.resampling import Resampler
from .tuned import TunedConstants
from .witness import ClassOpinion, Opinion, log_spread, take_opinion

#: The ridge penalty, against the information in one test.
PENALTY = 0.15
#: Models are confident on spectra that are far from all that they know, such as a cloud's. So from
#: the first to the second multiple of the applicability's threshold, the least loss rises to that
#: of a guess.
STRANGE = (1, 4)
#: Numbers often carry on in such land, so their score takes only this share of that loss.
STRANGE_SHARE_OF_NUMBERS = 1 / 4
#: A pixel is wholly remote from this share of the labels' diagonal on.
REMOTE = 1 / 2
#: A forest's votes are too modest: the log-odds of being right are about this line of theirs.
VOTES_INTERCEPT = 0.3
VOTES_SLOPE = 1.2
#: The constants were set on tests of so many folds.
TUNED_FOLDS = 5
#: A chance below this rules a class out.
RULED_OUT = 1e-30
#: Tests that were not ruled out get a regression of their own from so many on.
FEWEST_TESTS = 20
#: Added to the residuals' variance, so that tests with hardly an error show no patches.
LEAST_VARIANCE = 1e-3
#: A model can be far better than the opinions on it. From the first to the second excess of their
#: loss at the tests, over the tests' own loss, the opinions lose their weight.
DISPROVED = (0.1, 0.2)
#: That excess counts only beyond so many standard errors.
SURE = 3
#: The share of the true numbers that a pixel's interval is to hold.
LEVEL = 0.9
#: Keeps a share off 0 and 1, and a loss off 0.
TINY = 1e-4
#: An area's error rate is kept this far from 0 and 1 before its log-odds are taken.
LEAST_RATE = 0.003
#: Added to each signal's standard deviation, so that one which hardly varies is not magnified.
SPREAD_FLOOR = 0.05


@dataclass(frozen=True)
class Pixels:
    """All that is known of some pixels of a map without their labels."""

    predicted: Predicted
    opinion: Opinion
    #: The distance to the nearest label, as a share of their diagonal. Infinite on other ground.
    distance: Array

    @property
    def remoteness(self) -> Array:
        """Each pixel's distance from the labels, from 0 at a label to 1 far from all of them."""
        return np.minimum(self.distance / REMOTE, 1)

    def take(self, chosen: Array) -> Pixels:
        """Return some of the pixels."""
        opinion = take_opinion(self.opinion, chosen)
        return Pixels(self.predicted.take(chosen), opinion, self.distance[chosen])


@dataclass(frozen=True)
class Tests:
    """Out-of-fold predictions, each with the opinion of its fold's witness.

    Each array has a value per prediction. A sample may be tested in several sets of folds.
    """

    repeat: Array
    #: Whether each is of the split's own folds, and not of those at the map's distances.
    is_block: Array
    #: The index of the sample that is tested.
    sample: Array
    predicted: Predicted
    opinion: Opinion
    #: The ground distance to the nearest training sample.
    distance: Array
    fold_count: int

    @property
    def handicap(self) -> float:
        """How many labels the tests' models lack, on a log scale on which five folds give 1."""
        count = max(self.fold_count, 3)
        return float(np.log(1 - 1 / count) / np.log(1 - 1 / TUNED_FOLDS))

    def take(self, chosen: Array) -> Tests:
        """Return some of the tests."""
        return replace(
            self,
            repeat=self.repeat[chosen],
            is_block=self.is_block[chosen],
            sample=self.sample[chosen],
            predicted=self.predicted.take(chosen),
            opinion=take_opinion(self.opinion, chosen),
            distance=self.distance[chosen],
        )

    def by_sample(self, values: Array, count: int) -> Array:
        """Return the tests' `values` as (sets of folds, `count` samples), with NaN for no test."""
        fold_set = 2 * self.repeat + self.is_block  # Each repeat has up to two.
        row = np.unique(fold_set, return_inverse=True)[1]
        table = np.full((row.max() + 1, count), np.nan)
        table[row, self.sample] = values
        return table


@dataclass(frozen=True)
class _Regression:
    """A logistic regression of shares on standardised signals, with a ridge penalty."""

    centre: Array
    spread: Array
    slopes: Array
    intercept: float

    @classmethod
    def fit(cls, signals: Array, share: Array) -> _Regression:
        """Return the regression of each row's `share`, which lies strictly between 0 and 1."""
        from sklearn.linear_model import LogisticRegression

        centre = signals.mean(axis=0)
        spread = signals.std(axis=0) + SPREAD_FLOOR
        # Each test counts as right and as wrong, in proportion to its share.
        weights = np.append(1 - share, share) / (share.sum() * (1 - share.mean()))
        model = LogisticRegression(C=1 / PENALTY, tol=1e-6, max_iter=500).fit(
            np.tile((signals - centre) / spread, (2, 1)),
            np.repeat([0, 1], len(share)),
            weights,
        )
        return cls(centre, spread, model.coef_[0], float(model.intercept_[0]))

    def predict(self, signals: Array) -> Array:
        """Return the share to expect of each row."""
        scaled = (signals - self.centre) / self.spread
        return expit((scaled * self.slopes).sum(axis=1) + self.intercept)


class ErrorModel:
    """Predicts each pixel's loss from its signals, such as the second opinion on it.

    It is a logistic regression of the tests' loss, as a share of the largest. Few blocks leave its
    level uncertain, so the uncalibrated opinions then count too.
    """

    def __init__(self, tests: Tests, resampler: Resampler, threshold: float) -> None:
        """Fit it to the tests. `threshold` is that of the area of applicability."""
        labels = resampler.labels
        self.tests = tests
        self._metric = resampler.metric
        self._threshold = threshold or np.inf
        self._variance = float(labels.values.var())
        self._loss_of_a_guess = _loss_of_a_guess(resampler)
        self._class_shares = labels.columns().mean(axis=0) if labels.classes else None
        self._observed = self._metric.loss(labels.take(tests.sample), tests.predicted.values)
        self._max_loss = 1.0
        if not labels.classes:
            self._max_loss = max(self._observed.max(), TINY**2 * self._variance)

        share = (self._observed / self._max_loss).clip(TINY, 1 - TINY)
        signals = self._signals(tests)
        self._regression = _Regression.fit(signals, share)
        #: The regression's loss at each test.
        self.fitted = self._calibrated(tests)
        #: The tests' mean loss.
        self.tested = float(share.mean() * self._max_loss)
        residuals = tests.by_sample(self._observed - self.fitted, len(labels.values))
        #: The standard error of the level that the tests give.
        self.error = resampler.estimate(0, resampler.means(residuals)).standard_error
        #: From 0 to 1, how far the errors that no signal explains come in whole blocks.
        self.patchiness = _correlation_within_blocks(residuals / self._max_loss, resampler.block)
        self._credit = self._credit_of_opinion()

        # A test whose fold lacked its class is wrong whatever its signals. The map's model knows
        # that class, so such tests count by their share, and not in its pixels' regression.
        is_ruled_out = _is_ruled_out(tests, labels)
        self._ruled_out = float(is_ruled_out.mean())
        if is_ruled_out.any() and np.sum(~is_ruled_out) >= FEWEST_TESTS:
            self._regression = _Regression.fit(signals[~is_ruled_out], share[~is_ruled_out])

    def other_mix(self, pixels: Pixels) -> float:
        """Return the share of some pixels that would have to change class to match the labels."""
        if self._class_shares is None:
            return 0.0
        classes = pixels.predicted.values.round().astype(np.int64)
        shares = np.bincount(classes, minlength=len(self._class_shares)) / len(classes)
        return float(np.abs(shares - self._class_shares).sum() / 2)

    def loss(self, pixels: Pixels, other_mix: float, tuned: TunedConstants) -> Array:
        """Return each pixel's chance of a wrong class, or the loss to expect of its number.

        `other_mix` is that of the whole area which the pixels belong to.
        """
        learnt = self._calibrated(pixels)
        opinion = self._uncalibrated(pixels, tuned.own_share)
        weight = self._weight_of_opinion(tuned)
        rise = self._rise(pixels, other_mix, tuned)
        if self._metric.for_classes:
            chance = (1 - weight) * learnt + weight * opinion.clip(0, 1)
            return np.maximum(with_odds_times(chance, np.exp(rise)), self._least(pixels))
        loss = learnt ** (1 - weight) * np.maximum(opinion, TINY * self.tested) ** weight
        return np.maximum(np.exp(rise) * loss, STRANGE_SHARE_OF_NUMBERS * self._least(pixels))

    def dissent(self, pixels: Pixels, tuned: TunedConstants) -> float:
        """Return how far the tests move the opinions on some pixels' classes, in log-odds."""
        if not self._metric.for_classes:
            return 0.0
        learnt = self._calibrated(pixels).mean()
        opinion = self._uncalibrated(pixels, tuned.own_share).mean()
        rates = np.clip([learnt, opinion], LEAST_RATE, 1 - LEAST_RATE)
        return self._credit * float(np.ptp(logit(rates)))

    def margins(self, losses: Array, pixels: Pixels) -> Array:
        """Return the half-widths that would hold `LEVEL` of the tests, at some expected losses.

        They are conformal: a quantile of the tests' errors, each in units of its expected size.
        They are never narrower than for normal errors.
        """
        return self._quantile * self._size(np.maximum(losses, self._least(pixels)))

    def _rise(self, pixels: Pixels, other_mix: float, tuned: TunedConstants) -> Array:
        """Return what each pixel's loss gains on the tests', in log-odds or on a log scale.

        Where errors come in patches, the land looks different from place to place. The map is then
        better than its tests near the labels, and worse far from them.
        """
        remoteness = pixels.remoteness
        far_off = tuned.remote + tuned.patchy_remote * self.patchiness
        nearby = tuned.patchy_near * self.patchiness * self.tests.handicap
        nearby += tuned.other_mix * other_mix
        in_the_image = far_off * remoteness - nearby * (1 - remoteness)
        by_place = np.where(np.isinf(pixels.distance), tuned.elsewhere, in_the_image)
        return by_place + tuned.ruled_out * self._ruled_out

    def _least(self, pixels: Pixels) -> Array:
        """Return each pixel's least loss, which rises with its dissimilarity. See `STRANGE`."""
        strangeness = pixels.opinion.dissimilarity / self._threshold
        return np.interp(strangeness, STRANGE, (0, self._loss_of_a_guess))

    @cached_property
    def _quantile(self) -> float:
        """The multiple of its expected size that `LEVEL` of the tests' errors stay within."""
        expected = self._size(self.fitted).clip(TINY * self._size(np.array(self.tested)))
        quantile = float(np.quantile(self._size(self._observed) / expected, LEVEL))
        # Labels from pure patches have many exact hits, which the land around them lacks.
        return max(quantile, normal_quantile(is_absolute=self._metric.key == "mae"))

    def _size(self, losses: Array) -> Array:
        """Return losses as errors in the label's unit."""
        return losses if self._metric.key == "mae" else np.sqrt(losses)

    def _signals(self, seen: Tests | Pixels) -> Array:
        """Return the regression's columns: the opinion's, and the model's doubt if it has one."""
        signals = seen.opinion.signals(seen.predicted.values, self._variance)
        doubt = seen.predicted.doubt
        if doubt is None:
            return signals
        if self._metric.for_classes:
            return np.column_stack([signals, _odds_of_votes(doubt)])
        return np.column_stack([signals, log_spread(doubt, self._variance)])

    def _calibrated(self, seen: Tests | Pixels) -> Array:
        """Return the loss by the regression."""
        return self._max_loss * self._regression.predict(self._signals(seen))

    def _uncalibrated(self, seen: Tests | Pixels, own_share: float) -> Array:
        """Return the loss by the second opinion, and by the model's own doubt if it has any."""
        loss = seen.opinion.loss(seen.predicted.values)
        doubt = seen.predicted.doubt
        if doubt is not None:
            if self._metric.for_classes:
                doubt = expit(-VOTES_INTERCEPT - VOTES_SLOPE * _odds_of_votes(doubt))
            loss = (1 - own_share) * loss + own_share * doubt
        # Normal errors of variance v have a mean size of √(2v/π).
        return np.sqrt(loss * 2 / np.pi) if self._metric.key == "mae" else loss

    def _weight_of_opinion(self, tuned: TunedConstants) -> float:
        """Return the opinion's weight against the tests', by their inverse squared errors."""
        error = tuned.opinion_error
        if not self._metric.for_classes:  # A square's relative error is twice its root's.
            error *= self.tested * (1 if self._metric.key == "mae" else 2)
        return self._credit * self.error**2 / (self.error**2 + error**2)

    def _credit_of_opinion(self) -> float:
        """Return 1, or down to 0 where the tests disprove the opinions on classes with doubts."""
        if not self._metric.for_classes or self.tests.predicted.doubt is None:
            return 1.0
        opinion_loss = self._uncalibrated(self.tests, own_share=0.5).mean()
        excess = opinion_loss - self.tested - SURE * self.error
        return float(np.interp(excess, DISPROVED, (1, 0)))


def normal_quantile(is_absolute: bool) -> float:
    """Return how many RMSEs, or mean absolute errors, hold `LEVEL` of normal errors."""
    return float(ndtri((1 + LEVEL) / 2) * (np.sqrt(np.pi / 2) if is_absolute else 1))


def with_odds_times(chance: Array, factor: Array | float) -> Array:
    """Return the chances whose odds are some `factor` times these."""
    return chance * factor / (1 - chance + chance * factor)


def factor_on_odds(chances: Array, mean: float) -> float:
    """Return the factor on the odds of some chances that gives them this `mean`."""
    factors = np.logspace(-4, 4, 401)
    means = [with_odds_times(chances, factor).mean() for factor in factors]
    return float(np.interp(mean, means, factors))


def _correlation_within_blocks(residuals: Array, block: Array) -> float:
    """Return the correlation of two samples of one block, or 0 if it is negative or unknown.

    `residuals` are shares of the largest loss, with a column per sample and NaN for no test.
    """
    is_tested = ~np.isnan(residuals).all(axis=0)
    values = np.nanmean(residuals[:, is_tested], axis=0)
    values -= values.mean()
    block = block[is_tested]
    others = np.bincount(block)[block] - 1
    sum_of_others = np.bincount(block, values)[block] - values
    has_others = others > 0
    if not has_others.any():
        return 0.0
    mean_of_others = sum_of_others[has_others] / others[has_others]
    covariance = np.mean(values[has_others] * mean_of_others)
    return float(np.clip(covariance / (values.var() + LEAST_VARIANCE), 0, 1))


def _is_ruled_out(tests: Tests, labels: Labels) -> Array:
    """Return whether each test's true class had no chance. Only models with doubts use this."""
    if not isinstance(tests.opinion, ClassOpinion) or tests.predicted.doubt is None:
        return np.zeros(len(tests.sample), bool)
    truth = np.arange(len(tests.sample)), labels.values[tests.sample]
    return tests.opinion.chances()[truth] < RULED_OUT


def _odds_of_votes(doubt: Array) -> Array:
    """Return the log-odds that a model's own votes give to its class."""
    return logit((1 - doubt).clip(0.01, 0.99))


def _loss_of_a_guess(resampler: Resampler) -> float:
    """Return the loss of a class that is drawn by lot, or of the labels' mean."""
    labels = resampler.labels
    if labels.classes:
        return 1 - 1 / len(labels.classes)
    constant = np.full(len(labels.values), labels.values.mean())
    return float(resampler.metric.loss(labels, constant).mean())

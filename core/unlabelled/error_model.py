"""The loss to expect of a prediction, learnt from tests at about the area's distance from labels.

docs/unlabelled.md explains the method. `make truth` and `make improve` measure it.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import expit, logit, ndtri

from ..arrays import Array
from ..evaluation.learner import Predicted
from ..samples.labels import Labels
from ..statistics.resampling import Resampler
from .tuned import Tuned
from .witness import ClassOpinion, Opinion, log_spread, some_of

#: The ridge penalty, against the information in one test.
PENALTY = 0.15
#: Models are confident on spectra that are far from all that they know, such as a cloud's. So from
#: the first to the second multiple of the applicability's threshold, the least loss rises to that
#: of a guess. Numbers often carry on in such land, so their score takes only a share of that.
STRANGE = (1, 4)
STRANGE_SHARE_OF_NUMBERS = 1 / 4
#: A pixel is wholly remote from this share of the labels' diagonal on.
REMOTE = 1 / 2
#: A forest's votes are too modest: the log-odds of being right are about this line of theirs.
VOTES_INTERCEPT = 0.3
VOTES_SLOPE = 1.2
FEW_BLOCKS = 2
#: The constants were set on tests of so many folds.
TUNED_FOLDS = 5
#: A chance below this rules a class out.
RULED_OUT = 1e-30
#: The share of the true numbers that a pixel's interval is to hold.
LEVEL = 0.9
TINY = 1e-4


@dataclass(frozen=True)
class Pixels:
    """All that is known of some pixels of a map without their labels."""

    predicted: Predicted
    opinion: Opinion
    #: To the nearest label, as a share of the labels' diagonal; endless on other ground.
    distance: Array

    @property
    def remoteness(self) -> Array:
        """From 0 at a label to 1 far from all of them."""
        return np.minimum(self.distance / REMOTE, 1)

    def take(self, chosen: Array) -> Pixels:
        """Return some of the pixels."""
        opinion = some_of(self.opinion, chosen)
        return Pixels(self.predicted.take(chosen), opinion, self.distance[chosen])


@dataclass(frozen=True)
class Tests:
    """Out-of-fold predictions, each with the opinion of its fold's witness."""

    repeat: Array
    #: Whether each is of the split's own folds, and not of those at the map's distances.
    is_block: Array
    sample: Array
    predicted: Predicted
    opinion: Opinion
    #: To the nearest training sample.
    distance: Array
    fold_count: int = TUNED_FOLDS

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
            opinion=some_of(self.opinion, chosen),
            distance=self.distance[chosen],
        )

    def by_sample(self, values: Array, count: int) -> Array:
        """Return a row per set of folds and a column per sample, with NaN for no test."""
        row = np.unique(2 * self.repeat + self.is_block, return_inverse=True)[1]
        table = np.full((row.max() + 1, count), np.nan)
        table[row, self.sample] = values
        return table


class ErrorModel:
    """A logistic regression of the tests' loss, as a share of the largest, on their signals.

    Few blocks leave its level uncertain. The uncalibrated opinions then have a say, too.
    """

    def __init__(self, tests: Tests, resampler: Resampler, threshold: float) -> None:
        """`threshold` is the highest dissimilarity inside the area of applicability."""
        from sklearn.linear_model import LogisticRegression

        labels = resampler.labels
        self.tests = tests
        self._metric = resampler.metric
        self._threshold = threshold or np.inf
        self._variance = float(labels.values.var())
        self._loss_of_a_guess = _loss_of_a_guess(resampler)
        self._class_shares = labels.columns().mean(axis=0) if labels.classes else None
        self._local_classes = _share_in_few_places(labels, resampler.block)
        self._ruled_out = 0.0
        if isinstance(tests.opinion, ClassOpinion):
            truth = np.arange(len(tests.sample)), labels.values[tests.sample]
            self._ruled_out = float(np.mean(tests.opinion.chances()[truth] < RULED_OUT))
        self._observed = self._metric.loss(labels.take(tests.sample), tests.predicted.values)
        self._most = 1.0 if labels.classes else max(self._observed.max(), TINY**2 * self._variance)

        share = (self._observed / self._most).clip(TINY, 1 - TINY)
        signals = self._signals(tests)
        self._centre = signals.mean(axis=0)
        self._spread = signals.std(axis=0) + 0.05
        # Each test counts as right and as wrong, in proportion to its share.
        weights = np.append(1 - share, share) / (share.sum() * (1 - share.mean()))
        regression = LogisticRegression(C=1 / PENALTY, tol=1e-6, max_iter=500).fit(
            np.tile((signals - self._centre) / self._spread, (2, 1)),
            np.repeat([0, 1], len(share)),
            weights,
        )
        self._slopes = regression.coef_[0]
        self._intercept = float(regression.intercept_[0])

        #: The regression's loss at each test.
        self.fitted = self._calibrated(tests)
        #: The tests' mean loss, and the standard error of the level that they give.
        self.tested = float(share.mean() * self._most)
        residuals = tests.by_sample(self._observed - self.fitted, len(labels.values))
        self.error = resampler.estimate(0, resampler.means(residuals)).standard_error

    def other_mix(self, pixels: Pixels) -> float:
        """Return the share of some pixels that would have to change class to match the labels."""
        if self._class_shares is None:
            return 0.0
        classes = pixels.predicted.values.round().astype(np.int64)
        shares = np.bincount(classes, minlength=len(self._class_shares)) / len(classes)
        return float(np.abs(shares - self._class_shares).sum() / 2)

    def loss(self, pixels: Pixels, other_mix: float, tuned: Tuned) -> Array:
        """Return each pixel's chance of a wrong class, or the loss to expect of its number.

        `other_mix` is that of the whole area which the pixels belong to.
        """
        learnt = self._calibrated(pixels)
        opinion = self._uncalibrated(pixels, tuned)
        say = self._say_of_opinion(tuned)
        remoteness = pixels.remoteness
        remote = tuned.remote + tuned.local_classes * self._local_classes
        rise = np.where(np.isinf(pixels.distance), tuned.elsewhere, remote * remoteness)
        rise += tuned.ruled_out * self._ruled_out
        near = tuned.near * self.tests.handicap + tuned.other_mix * other_mix
        rise -= near * (1 - remoteness)
        if self._metric.for_classes:
            chance = (1 - say) * learnt + say * opinion.clip(0, 1)
            return np.maximum(with_odds_times(chance, np.exp(rise)), self._least(pixels))
        loss = learnt ** (1 - say) * np.maximum(opinion, TINY * self.tested) ** say
        return np.maximum(np.exp(rise) * loss, STRANGE_SHARE_OF_NUMBERS * self._least(pixels))

    def dissent(self, pixels: Pixels, tuned: Tuned) -> float:
        """Return how far the tests move the opinions on some pixels' classes, in log-odds."""
        if not self._metric.for_classes:
            return 0.0
        means = [self._calibrated(pixels).mean(), self._uncalibrated(pixels, tuned).mean()]
        return float(np.ptp(logit(np.clip(means, 0.003, 0.997))))

    def margins(self, losses: Array, pixels: Pixels) -> Array:
        """Return the half-widths that would hold `LEVEL` of the tests, at some expected losses.

        They are conformal: a quantile of the tests' errors, each in units of its expected size.
        They are never narrower than for normal errors.
        """
        return self._quantile * self._size(np.maximum(losses, self._least(pixels)))

    def _least(self, pixels: Pixels) -> Array:
        strangeness = pixels.opinion.dissimilarity / self._threshold
        return np.interp(strangeness, STRANGE, (0, self._loss_of_a_guess))

    @cached_property
    def _quantile(self) -> float:
        expected = self._size(self.fitted).clip(TINY * self._size(np.array(self.tested)))
        quantile = float(np.quantile(self._size(self._observed) / expected, LEVEL))
        # Labels from pure patches have many exact hits, which the land around them lacks.
        normal = ndtri((1 + LEVEL) / 2) * (np.sqrt(np.pi / 2) if self._metric.key == "mae" else 1)
        return max(quantile, float(normal))

    def _size(self, losses: Array) -> Array:
        return losses if self._metric.key == "mae" else np.sqrt(losses)

    def _signals(self, seen: Tests | Pixels) -> Array:
        signals = seen.opinion.signals(seen.predicted.values, self._variance)
        doubt = seen.predicted.doubt
        if doubt is None:
            return signals
        own = (
            _odds_of_votes(doubt) if self._metric.for_classes else log_spread(doubt, self._variance)
        )
        return np.column_stack([signals, own])

    def _calibrated(self, seen: Tests | Pixels) -> Array:
        signals = (self._signals(seen) - self._centre) / self._spread
        return self._most * expit((signals * self._slopes).sum(axis=1) + self._intercept)

    def _uncalibrated(self, pixels: Pixels, tuned: Tuned) -> Array:
        """Return the loss by the second opinion, and by the model's own doubt if it has any."""
        loss = pixels.opinion.loss(pixels.predicted.values)
        own = pixels.predicted.doubt
        if own is not None:
            if self._metric.for_classes:
                own = expit(-VOTES_INTERCEPT - VOTES_SLOPE * _odds_of_votes(own))
            loss = (1 - tuned.own_share) * loss + tuned.own_share * own
        return np.sqrt(loss * 2 / np.pi) if self._metric.key == "mae" else loss

    def _say_of_opinion(self, tuned: Tuned) -> float:
        """Weigh the opinion against the tests, each by the inverse of its error's square."""
        error = tuned.opinion_error
        if not self._metric.for_classes:  # A square's relative error is twice its root's.
            error *= self.tested * (1 if self._metric.key == "mae" else 2)
        return self.error**2 / (self.error**2 + error**2)


def with_odds_times(chance: Array, factor: Array | float) -> Array:
    """Return the chances whose odds are some `factor` times these."""
    return chance * factor / (1 - chance + chance * factor)


def factor_on_odds(chances: Array, mean: float) -> float:
    """Return the factor on the odds of some chances that gives them this `mean`."""
    factors = np.logspace(-4, 4, 401)
    means = [with_odds_times(chances, factor).mean() for factor in factors]
    return float(np.interp(mean, means, factors))


def _share_in_few_places(labels: Labels, block: Array) -> float:
    """Return the share of the labels whose class lies in at most `FEW_BLOCKS`."""
    if labels.classes is None:
        return 0.0
    pairs = np.unique(np.column_stack([labels.values, block]), axis=0)
    return float(np.mean(np.bincount(pairs[:, 0])[labels.values] <= FEW_BLOCKS))


def _odds_of_votes(doubt: Array) -> Array:
    return logit((1 - doubt).clip(0.01, 0.99))


def _loss_of_a_guess(resampler: Resampler) -> float:
    """Return the loss of a class that is drawn by lot, or of the labels' mean."""
    labels = resampler.labels
    if labels.classes:
        return 1 - 1 / len(labels.classes)
    constant = np.full(len(labels.values), labels.values.mean())
    return float(resampler.metric.loss(labels, constant).mean())

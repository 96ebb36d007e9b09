"""The loss to expect of a prediction, learnt from tests at about the area's distance from labels.

docs/unlabelled.md explains the method. `make truth` measures it.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..arrays import Array
from ..diagnosis.resampling import Resampler
from .witness import Opinion, some_of

#: The ridge penalty, against the information in one test.
PENALTY = 0.15
#: How far a witness's own opinion is usually off: in accuracy, and as a share of an RMSE.
WITNESS_ERROR, RELATIVE_WITNESS_ERROR = 0.06, 0.25
#: Models are confident on spectra that are far from all that they know. So from the first to the
#: second multiple of the applicability's threshold, the least loss rises to this chance of a wrong
#: class, or to half of this share of a constant answer's loss.
STRANGE, STRANGE_LOSS = (1, 4), 0.5
TINY = 1e-4


@dataclass(frozen=True)
class Tests:
    """Out-of-fold predictions, each with the opinion of its fold's witness."""

    repeat: Array
    sample: Array
    predicted: Array
    opinion: Opinion
    #: To the nearest training sample.
    distance: Array

    def take(self, chosen: Array) -> Tests:
        own = {name: part[chosen] for name, part in vars(self).items() if name != "opinion"}
        return Tests(**own, opinion=some_of(self.opinion, chosen))

    def by_sample(self, values: Array, count: int) -> Array:
        """A row per repeat and a column per sample, with NaN where there was no test."""
        repeat = np.unique(self.repeat, return_inverse=True)[1]
        table = np.full((repeat.max() + 1, count), np.nan)
        table[repeat, self.sample] = values
        return table


class ErrorModel:
    """A logistic regression of the loss, as a share of the largest, on the witness's signals.

    Few blocks leave its level uncertain. The witness's own opinion then has a say, too.
    """

    def __init__(self, tests: Tests, resampler: Resampler, threshold: float) -> None:
        from sklearn.linear_model import LogisticRegression

        labels, self._metric = resampler.labels, resampler.metric
        self._threshold, self._strange_loss = threshold or np.inf, STRANGE_LOSS
        if labels.classes is None:
            constant = np.full(len(labels.values), labels.values.mean())
            self._strange_loss *= self._metric.loss(labels, constant).mean() / 2
        self._variance = float(labels.values.var())
        loss = self._metric.loss(labels.take(tests.sample), tests.predicted)
        self._most = 1.0 if labels.classes else max(loss.max(), TINY**2 * self._variance)
        share = (loss / self._most).clip(TINY, 1 - TINY)
        signals = tests.opinion.signals(tests.predicted, self._variance)
        self._centre, self._spread = signals.mean(axis=0), signals.std(axis=0) + 0.05
        weights = np.append(1 - share, share) / (share.sum() * (1 - share.mean()))
        self._regression = LogisticRegression(C=1 / PENALTY, tol=1e-6, max_iter=500).fit(
            np.tile((signals - self._centre) / self._spread, (2, 1)),
            np.repeat([0, 1], len(share)),
            weights,
        )
        self.tests, self.fitted = tests, self.calibrated(tests.opinion, tests.predicted)
        residuals = tests.by_sample(loss - self.fitted, len(labels.values))
        #: The tests' mean loss, and the standard error of the level that they give.
        self.tested = float(share.mean() * self._most)
        self.error = resampler.estimate(0, resampler.means(residuals)).standard_error
        usual = RELATIVE_WITNESS_ERROR * self.tested * (1 if self._metric.key == "mae" else 2)
        self._say = self.error**2 / (
            self.error**2 + (WITNESS_ERROR if labels.classes else usual) ** 2
        )

    def calibrated(self, opinion: Opinion, predicted: Array) -> Array:
        signals = (opinion.signals(predicted, self._variance) - self._centre) / self._spread
        return self._most * self._regression.predict_proba(signals)[:, 1]

    def __call__(self, opinion: Opinion, predicted: Array) -> Array:
        learnt, own, say = self.calibrated(opinion, predicted), opinion.loss(predicted), self._say
        least = np.interp(opinion.dissimilarity / self._threshold, STRANGE, (0, self._strange_loss))
        if self._metric.for_classes:
            return np.maximum((1 - say) * learnt + say * own.clip(0, 1), least)
        own = np.sqrt(own * 2 / np.pi) if self._metric.key == "mae" else own
        return np.maximum(learnt ** (1 - say) * np.maximum(own, TINY * self.tested) ** say, least)

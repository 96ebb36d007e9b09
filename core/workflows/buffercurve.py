"""The buffercurve workflow: a model's score as the buffer between training and test widens."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

from ..diagnosis.curve import Curve, analyse_curve, curve_widths, plan_curve
from ..evaluation.fit_plan import CrossValidation
from ..evaluation.learner import Learner
from ..evaluation.sample_table import SampleTable
from ..progress import Progress
from ..statistics.metrics import Metric
from .blocksplit import SplitResult, split_samples
from .evaluate import FitRequest, as_tested, load_request


@dataclass(frozen=True)
class CurveRun:
    """A buffer curve, with the split and the model that it is of."""

    splitting: SplitResult
    split_parts: dict[str, Any]
    model: Learner
    metric: Metric
    curve: Curve

    def parts(self) -> dict[str, Any]:
        """Return the parts of the record."""
        return {**self.split_parts, "model": self.model, "metric": self.metric, "curve": self.curve}


def run_buffer_curve(
    request: FitRequest, widest: float | None, steps: int, progress: Progress
) -> CurveRun:
    """Return the score at each width of the buffer, on one split.

    The phases: load and split the samples, choose the widths, fit at each, and analyse the curve.
    """
    samples = load_request(request, progress.part(0, 0.05))
    config = replace(request.split.config, buffer=request.split.config.buffer or 0, repeats=1)
    splitting = split_samples(
        samples, replace(request.split, config=config), progress.part(0.05, 0.1)
    )
    samples = splitting.samples
    plan = splitting.plan
    residual = splitting.scene.find_range()
    trial, resampler = request.trial_on(samples, None, progress.part(0.1, 0.1)).prepared(splitting)
    model = trial.model
    fitting = progress.part(0.1, 1).counting_down()
    widths = curve_widths(samples, plan, residual.reach, widest, steps, progress)
    store = trial.store(SampleTable.of(samples), config.seed, fitting)
    if request.trial.max_samples is None:  # Then enough folds will do, as in a diagnosis.
        plan = replace(plan, config=replace(plan.config, repeats=None))
    predictions = store.predict(plan_curve(samples, plan, CrossValidation(model, []), widths))
    curve = analyse_curve(samples, widths, predictions, residual.fit.range, resampler, progress)
    tested = as_tested(model, store, progress)
    return CurveRun(splitting, splitting.sections(progress), tested, resampler.metric, curve)

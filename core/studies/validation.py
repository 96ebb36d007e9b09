"""The evaluate and diagnose jobs."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

from ..autocorrelation.semivariogram import Lags
from ..evaluation.evaluation import Evaluation, check_learnable, evaluate
from ..evaluation.models import Model
from ..progress import Progress
from ..reporting.sketches import sketch_fit
from ..samples.loading import SampleSource, load_samples
from .correlation import label_correlation
from .ranges import sample_ranges
from .splitting import SplitRequest, Splitting, split_samples


@dataclass(frozen=True)
class Request:
    source: SampleSource
    split: SplitRequest
    model: Model
    threads: int | None = None
    #: How many samples buffered leave-one-out tests.
    left_out: int = 0


@dataclass(frozen=True)
class Validation:
    """`sections` are the parts of the record."""

    splitting: Splitting
    evaluation: Evaluation
    sections: dict[str, Any]


def run_evaluation(request: Request, progress: Progress) -> Validation:
    samples = load_samples(request.source, progress.part(0, 0.05), request.split.protocol.window)
    check_learnable(samples, request.model)
    splitting = split_samples(samples, request.split, progress.part(0.05, 0.12))
    sections = splitting.sections(progress)
    samples, plan, fitting = splitting.samples, splitting.plan, progress.part(0.12, 1)
    evaluation = evaluate(samples, plan, request.model, request.threads, fitting, request.left_out)
    sections.update(evaluation=evaluation, fit=sketch_fit(samples, evaluation))
    return Validation(splitting, evaluation, sections)


def run_diagnosis(request: Request, progress: Progress) -> Validation:
    found = run_evaluation(request, progress.part(0, 0.9))
    samples, residual = found.splitting.samples, found.splitting.scene.find_range()
    ranges = sample_ranges(samples, request.source.image, residual, progress.part(0.9, 0.96))
    correlation = label_correlation(samples, Lags(), progress.part(0.96, 1))
    return replace(found, sections={**found.sections, "ranges": ranges, "correlation": correlation})

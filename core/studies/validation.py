"""The evaluate and diagnose jobs."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

from ..autocorrelation.semivariogram import Lags
from ..evaluation.evaluation import Evaluation, check_learnable, evaluate
from ..evaluation.models import Model
from ..progress import Progress
from ..reporting.sketches import sketch_fit, sketch_split
from ..samples.census import take_census
from ..samples.label_layer import LabelLayer
from ..samples.loading import SampleSource, load_samples
from ..samples.raster import Raster
from ..samples.samples import Samples
from ..samples.surface import read_surface
from ..splits.account import account_for
from ..splits.plan import RangeSource
from ..splits.protocol import Protocol
from .correlation import label_correlation
from .ranges import image_ranges
from .splitting import Splitting, split_samples


@dataclass(frozen=True)
class Request:
    source: SampleSource
    protocol: Protocol
    model: Model
    blocks: LabelLayer | None = None
    threads: int | None = None


@dataclass(frozen=True)
class Validation:
    """`sections` are the parts of the record."""

    splitting: Splitting
    evaluation: Evaluation
    sections: dict[str, Any]


def run_evaluation(request: Request, progress: Progress) -> Validation:
    samples = _load(request, progress.part(0, 0.05))
    return _validate(samples, request, None, progress.part(0.05, 1))


def run_diagnosis(request: Request, progress: Progress) -> Validation:
    samples = _load(request, progress.part(0, 0.04))
    if request.source.image is None:
        raise ValueError("A diagnosis needs an image.")
    surface = read_surface(Raster(request.source.image), None, progress.part(0.04, 0.07))
    ranges = image_ranges(surface, samples, Lags(), None, progress.part(0.07, 0.12))
    correlation = label_correlation(samples, Lags(), progress.part(0.12, 0.15))
    basis = ranges.residual or ranges.overall
    found = _validate(samples, request, lambda: basis, progress.part(0.15, 1))
    sections = {**found.sections, "ranges": ranges, "correlation": correlation}
    return replace(found, sections=sections)


def _load(request: Request, progress: Progress) -> Samples:
    samples = load_samples(request.source, progress, request.protocol.window)
    check_learnable(samples, request.model)
    return samples


def _validate(
    samples: Samples, request: Request, find_range: RangeSource | None, progress: Progress
) -> Validation:
    planning = progress.part(0, 0.05)
    splitting = split_samples(samples, request.protocol, request.blocks, planning, find_range)
    samples, plan = splitting.samples, splitting.plan
    account = account_for(samples, plan, progress)
    evaluation = evaluate(samples, plan, request.model, request.threads, progress.part(0.05, 1))
    sections = {
        "samples": take_census(samples),
        "split": account,
        "map": sketch_split(samples, plan, splitting.outlines, 0),
        "evaluation": evaluation,
        "fit": sketch_fit(samples, evaluation),
    }
    return Validation(splitting, evaluation, sections)

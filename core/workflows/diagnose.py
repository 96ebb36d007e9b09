"""The evaluate, buffercurve and diagnose jobs."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

from ..autocorrelation.semivariogram import Lags
from ..diagnosis.applicability import calibrate
from ..diagnosis.comparison import compare_models
from ..diagnosis.curve import Curve, buffer_curve, default_reach, equal_widths, settle_buffer
from ..diagnosis.diagnosis import conclude, predict_controls, resampler_for
from ..diagnosis.transfer import Target, transfer
from ..evaluation.evaluation import Evaluation, check_learnable, evaluate
from ..evaluation.models import Model
from ..evaluation.workload import FEW_TREES, bearable, lighter
from ..language import tr
from ..progress import Progress
from ..reporting.thumbnails import sketch_errors, sketch_fit
from ..samples.checks import check_data, coordinate_warning
from ..samples.loading import SampleSource, load_samples
from ..samples.raster import Raster, RasterSource
from ..samples.samples import Samples
from ..samples.scene import load_scene, sample_scene
from ..samples.target import load_target, place_on
from ..splits.config import Method
from .autocorrelation import label_correlation
from .blocksplit import SplitRequest, Splitting, split_samples
from .coverage import coverage_of
from .errormap import Scoring, first_repeat
from .semivariogram import sample_ranges

#: The steps of the buffer curve in a diagnosis. The second is the automatic buffer.
DIAGNOSIS_STEPS = 4


@dataclass(frozen=True)
class Trial:
    """The model under test, and what else is to be fitted."""

    model: Model
    rivals: tuple[Model, ...] = ()
    #: How many samples buffered leave-one-out tests.
    left_out: int = 0
    threads: int | None = None
    max_samples: int | None = None


@dataclass(frozen=True)
class Request:
    source: SampleSource
    split: SplitRequest
    trial: Trial


@dataclass(frozen=True)
class Validation:
    """`sections` are the parts of the record."""

    splitting: Splitting
    evaluation: Evaluation
    sections: dict[str, Any]
    #: The first repeat's errors by block, in a diagnosis.
    scoring: Scoring | None = None


def run_evaluation(request: Request, progress: Progress) -> Validation:
    samples = load_request(request, progress.part(0, 0.05))
    splitting = split_samples(samples, request.split, progress.part(0.05, 0.12))
    return _validate(splitting, request.trial, progress.part(0.12, 1))


def run_buffer_curve(
    request: Request, widest: float | None, steps: int, progress: Progress
) -> tuple[Splitting, dict[str, Any]]:
    """The curve's one split, on which it sets its own buffers, and the sections of the record."""
    samples = load_request(request, progress.part(0, 0.05))
    protocol = replace(request.split.protocol, buffer=request.split.protocol.buffer or 0, repeats=1)
    splitting = split_samples(
        samples, replace(request.split, protocol=protocol), progress.part(0.05, 0.1)
    )
    reach = splitting.scene.find_range().reach
    curve = _curve(splitting, request.trial, reach, widest, steps, progress.part(0.1, 1))
    return splitting, {**splitting.sections(progress), "model": request.trial.model, "curve": curve}


def run_diagnosis(
    request: Request,
    target_source: SampleSource | None,
    scene_source: RasterSource | None,
    required: float | None,
    progress: Progress,
) -> Validation:
    """`scene_source` is the image to be mapped, if it is not the labelled one."""
    window, image = request.split.protocol.window, request.source.image
    samples, target, scene = load_request(request, progress.part(0, 0.02)), None, None
    if target_source is not None:
        loading = progress.part(0.02, 0.025)
        samples, found = load_target(samples, request.source, target_source, window, loading)
        target = Target(found, place_on(samples.sites, found.sites, progress))
        if scene_source is not None:
            scene = sample_scene(
                Raster(scene_source, progress), found.bands, window, progress.part(0.025, 0.03)
            )
    elif scene_source is not None:
        samples, scene = load_scene(samples, image, scene_source, window, progress.part(0.02, 0.03))
    data_notes = len(progress.notes)
    splitting = split_samples(samples, request.split, progress.part(0.03, 0.06))
    samples, residual = splitting.samples, splitting.scene.find_range()
    evidence = {
        "data_notes": data_notes,
        "ranges": sample_ranges(samples, image, residual, progress.part(0.06, 0.08)),
        "correlation": label_correlation(samples, Lags(), progress.part(0.08, 0.1)),
    }
    result = diagnose(splitting, request.trial, target, required, progress.part(0.1, 0.95))
    return _locate_faults(
        replace(result, sections={**evidence, **result.sections}),
        scene_source or image,
        scene,
        request.trial.threads,
        progress.part(0.95, 1),
    )


def _locate_faults(
    found: Validation,
    image: RasterSource | None,
    scene: Samples | None,
    threads: int | None,
    progress: Progress,
) -> Validation:
    """Add the map of the errors, and the share of the image that the model does not apply to."""
    samples, protocol = found.splitting.samples, found.splitting.plan.protocol
    spatial, diagnosis = found.evaluation.predictions["spatial"], found.sections["diagnosis"]
    sections: dict[str, Any] = {
        **found.sections,
        "error_map": None,
        "spots": None,
        "coverage": None,
    }
    scoring, verdict = (
        first_repeat(found.splitting, spatial, progress.part(0, 0.2)),
        diagnosis.verdict,
    )
    limits = [*coordinate_warning(samples), *verdict.limits]
    if scoring is not None:
        sections.update(scoring.error_sections(progress))
    if image is not None:
        known = calibrate(samples, spatial, protocol.seed, threads, progress.part(0.2, 0.8))
        rest = progress.part(0.8, 1)
        scene = scene or sample_scene(Raster(image, rest), samples.bands, protocol.window, rest)
        sections["coverage"] = coverage = coverage_of(scene, image.name, known, threads, rest)
        progress.note(coverage.finding)
        limits.append(coverage.finding)
    sections["diagnosis"] = replace(diagnosis, verdict=replace(verdict, limits=tuple(limits)))
    return replace(found, sections=sections, scoring=scoring)


def diagnose(
    splitting: Splitting,
    trial: Trial,
    target: Target | None,
    required: float | None,
    progress: Progress,
) -> Validation:
    """Settle the buffer by its curve, evaluate, and find the cause of the drop."""
    samples, plan, scene = splitting.samples, splitting.plan, splitting.scene
    reach = plan.buffer.value or scene.find_range().reach
    light = replace(trial, model=lighter(trial.model, samples))
    if light != trial:
        progress.note(tr("The buffer curve uses forests of {count} trees.", count=FEW_TREES))
    curve = _curve(splitting, light, reach, None, DIAGNOSIS_STEPS, progress.part(0, 0.25))
    if plan.protocol.buffer is None and plan.protocol.method != Method.DISTANCE_MATCHED:
        plan = settle_buffer(samples, plan, curve, progress)
    end = 0.9 if target is None else 0.8
    found = _validate(replace(splitting, plan=plan), trial, progress.part(0.25, end - 0.15))
    evaluation, threads, resampler = (
        found.evaluation,
        trial.threads,
        resampler_for(samples, plan, scene),
    )
    controls = predict_controls(
        samples, plan, scene, evaluation, threads, progress.part(end - 0.15, end + 0.1)
    )
    moved = None
    if target is not None:
        moved = transfer(
            samples, target, plan, evaluation, resampler, threads, progress.part(0.9, 1)
        )
    diagnosis = conclude(samples, plan, scene, evaluation, controls, moved, required, resampler)
    progress.note(
        tr(
            "Verdict: {code}. {sentence}",
            code=diagnosis.verdict.code,
            sentence=diagnosis.verdict.sentence,
        )
    )
    return replace(found, sections={**found.sections, "curve": curve, "diagnosis": diagnosis})


def load_request(request: Request, progress: Progress) -> Samples:
    samples = load_samples(request.source, progress, request.split.protocol.window)
    models = (request.trial.model, *request.trial.rivals)
    for model in models:
        check_learnable(samples, model)
    check_data(samples, progress)
    return bearable(samples, models, request.trial.max_samples, progress)


def _curve(
    splitting: Splitting,
    trial: Trial,
    reach: float,
    widest: float | None,
    steps: int,
    progress: Progress,
) -> Curve:
    samples, plan, scene = splitting.samples, splitting.plan, splitting.scene
    if widest is None:
        widest = default_reach(samples, plan, reach)
        progress.note(
            tr("The buffer curve runs to {distance}.", distance=samples.sites.ground.length(widest))
        )
    widths, resampler = equal_widths(widest, steps), resampler_for(samples, plan, scene)
    known = scene.find_range().fit.range
    return buffer_curve(
        samples, plan, trial.model, widths, known, resampler, trial.threads, progress
    )


def _validate(splitting: Splitting, trial: Trial, progress: Progress) -> Validation:
    sections, samples, plan = splitting.sections(progress), splitting.samples, splitting.plan
    share = 3 / (3 + 2 * len(trial.rivals))
    evaluation = evaluate(
        samples, plan, trial.model, trial.threads, progress.part(0, share), trial.left_out
    )
    sections.update(
        evaluation=evaluation,
        fit=sketch_fit(samples, evaluation),
        errors=sketch_errors(samples, evaluation),
        models=(),
    )
    if trial.rivals:
        resampler, seed = resampler_for(samples, plan, splitting.scene), plan.protocol.seed
        sections["models"] = compare_models(
            samples,
            evaluation,
            trial.rivals,
            resampler,
            seed,
            trial.threads,
            progress.part(share, 1),
        )
    return Validation(splitting, evaluation, sections)

"""The diagnose job: the seven steps, from an image and its labels to a verdict."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from ..autocorrelation.semivariogram import Lags
from ..autocorrelation.within_class import MAX_SAMPLES
from ..diagnosis.applicability import calibrate
from ..diagnosis.comparison import plan_rivals
from ..diagnosis.curve import analyse_curve, curve_widths, plan_curve, settle_buffer
from ..diagnosis.diagnosis import Analysis, Question, plan_once, plan_provisional, plan_repeated
from ..diagnosis.resampling import resampler_for
from ..diagnosis.stopping import ENOUGH_REPEATS, are_settled, is_firm
from ..diagnosis.transfer import Target, warn_of
from ..evaluation.runners import on_threads
from ..evaluation.store import PredictionStore
from ..language import tr
from ..progress import Progress
from ..samples.checks import coordinate_warning
from ..samples.loading import SampleSource
from ..samples.raster import Raster, RasterSource
from ..samples.samples import Samples
from ..samples.scene import load_scene, sample_scene
from ..samples.target import load_target, place_on
from .autocorrelation import label_correlation
from .blocksplit import Splitting, split_samples
from .coverage import coverage_of
from .errormap import first_repeat
from .evaluate import Request, Trial, Validation, load_request, validation_of
from .semivariogram import sample_ranges

#: The steps of the buffer curve. The second is the automatic buffer.
CURVE_STEPS = 4


def run_diagnosis(
    request: Request,
    target_source: SampleSource | None,
    scene_source: RasterSource | None,
    required: float | None,
    progress: Progress,
) -> Validation:
    """`scene_source` is the image to be mapped, if it is not the labelled one."""
    window, image = request.split.config.window, request.source.image
    loading = progress.part(0.02, 0.02)
    samples, target, scene = load_request(request, progress.part(0, 0.02)), None, None
    if target_source is not None:
        samples, theirs = load_target(samples, request.source, target_source, window, loading)
        target = Target(theirs, place_on(samples.sites, theirs.sites, progress))
        if scene_source is not None:
            scene = sample_scene(Raster(scene_source, progress), theirs.bands, window, loading)
    elif scene_source is not None:
        samples, scene = load_scene(samples, image, scene_source, window, loading)
    data_notes = len(progress.notes)
    splitting = split_samples(samples, request.split, progress.part(0.02, 0.05))
    samples, residual = splitting.samples, splitting.scene.find_range()
    caveats = coordinate_warning(samples)
    ranges = sample_ranges(samples, image, residual, progress.part(0.05, 0.08))

    rest = progress.part(0.08, 1).counting_down()
    result = diagnose(splitting, request.trial, target, required, rest.part(0, 0.92))
    correlation = label_correlation(samples, Lags(most_points=MAX_SAMPLES), rest.part(0.92, 0.95))
    result.sections.update(data_notes=data_notes, ranges=ranges, correlation=correlation)
    threads, diagnosis = request.trial.threads, result.sections["diagnosis"]
    result = _locate_faults(result, scene_source or image, scene, threads, rest.part(0.95, 1))
    coverage = result.sections["coverage"]
    limits = (*caveats, *diagnosis.verdict.limits, *([coverage.finding] if coverage else ()))
    result.sections["diagnosis"] = replace(
        diagnosis, verdict=replace(diagnosis.verdict, limits=limits)
    )
    return result


def diagnose(
    splitting: Splitting,
    trial: Trial,
    target: Target | None,
    required: float | None,
    progress: Progress,
) -> Validation:
    samples, whole, scene = splitting.samples, splitting.plan, splitting.scene
    trial, resampler = trial.in_stages(samples), resampler_for(samples, whole, scene)
    question = Question(samples, scene, resampler, trial.model, target, required)
    store = PredictionStore(question.table, whole.config.seed, on_threads(trial.threads), progress)
    analysis, residual = Analysis(question, whole), scene.find_range()
    reach = whole.buffer.value or residual.reach
    widths = curve_widths(samples, whole, reach, None, CURVE_STEPS, progress)
    first = plan_provisional(question, whole)
    steps = plan_curve(samples, whole, first["spatial"], widths)
    likely = plan_repeated(question, whole.first(whole.config.repeats or ENOUGH_REPEATS))
    store.expect(first, steps, likely, plan_rivals(likely, trial.rivals))

    early = analysis.provisional(whole, store.predict(first))
    text = tr("Provisional verdict, from the first fits: {code}. {sentence}")
    progress.on_status("verdict", text.format(code=early.code, sentence=early.sentence))

    curve = analyse_curve(
        samples, widths, store.predict(steps), residual.fit.range, resampler, progress
    )
    whole = settle_buffer(samples, whole, curve, progress)

    once = plan_once(question, whole, trial.left_out, store.progress.part(0, 0))
    likely = plan_repeated(question, whole.first(whole.config.repeats or ENOUGH_REPEATS))
    store.expect(once, likely, plan_rivals(likely, trial.rivals))
    for plan in whole.stages():
        predictions = store.predict({**once, **plan_repeated(question, plan)})
        if len(plan.splits) == len(whole.splits) or are_settled(predictions, resampler):
            diagnosis = analysis.diagnosis(plan, predictions)
            if is_firm(diagnosis.evidence):
                break
    if len(trial.model.stages) > 1 and not is_firm(diagnosis.evidence, more_repeats=False):
        store.end_shortcuts(trial.model)
        predictions = store.predict({**once, **plan_repeated(question, plan)})
        diagnosis = analysis.diagnosis(plan, predictions)

    result = validation_of(
        replace(splitting, plan=plan), trial, store, predictions, resampler, progress
    )
    result.sections.update(curve=curve, diagnosis=diagnosis)
    if diagnosis.target:
        warn_of(diagnosis.target, progress)
    code, sentence = diagnosis.verdict.code, diagnosis.verdict.sentence
    progress.note("Verdict: {code}. {sentence}", code=code, sentence=sentence)
    return result


def _locate_faults(
    result: Validation,
    image: RasterSource | None,
    scene: Samples | None,
    threads: int | None,
    progress: Progress,
) -> Validation:
    """Add the map of the errors, and the share of the image that the model does not apply to."""
    samples, config = result.splitting.samples, result.splitting.plan.config
    sections: dict[str, Any] = {"error_map": None, "spots": None, "coverage": None}
    spatial = result.sections["evaluation"].predictions["spatial"]
    scoring = first_repeat(result.splitting, spatial, progress.part(0, 0.2))
    if scoring is not None:
        sections.update(scoring.error_sections(progress))
    if image is not None:
        known = calibrate(samples, spatial, config.seed, threads, progress.part(0.2, 0.8))
        rest = progress.part(0.8, 1)
        scene = scene or sample_scene(Raster(image, rest), samples.bands, config.window, rest)
        sections["coverage"] = coverage = coverage_of(scene, image.name, known, threads, rest)
        progress.note(coverage.finding)
    return Validation(result.splitting, {**result.sections, **sections}, scoring)

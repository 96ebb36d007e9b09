"""The diagnose job: the seven steps, from an image and its labels to a verdict."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

from ..autocorrelation.semivariogram import Lags
from ..autocorrelation.within_class import MAX_SAMPLES
from ..diagnosis.applicability import calibrate
from ..diagnosis.comparison import plan_rivals
from ..diagnosis.curve import analyse_curve, curve_widths, plan_curve, settle_buffer
from ..diagnosis.diagnosis import (
    Analysis,
    Diagnosis,
    Question,
    folds_like_the_map,
    plan_once,
    plan_provisional,
    plan_repeated,
)
from ..diagnosis.stopping import ENOUGH_REPEATS, are_settled, is_firm
from ..diagnosis.transfer import Target, warn_of
from ..diagnosis.verdict import judge
from ..errors import InputError
from ..evaluation.metrics import Metric
from ..evaluation.runners import on_threads
from ..evaluation.store import PredictionStore
from ..fieldwork.check_points import Sampling, read_plan, sampling_of
from ..language import tr
from ..progress import Progress
from ..samples.checks import coordinate_warning
from ..samples.loading import SampleSource
from ..samples.raster import Raster, RasterSource
from ..samples.scene import load_scene, sample_scene
from ..samples.target import load_target, place_on
from ..unlabelled.area_score import Doubts, widened
from ..unlabelled.survey import Survey, far_share
from .autocorrelation import label_correlation
from .blocksplit import Splitting, split_samples
from .coverage import coverage_of
from .errormap import first_repeat
from .evaluate import Request, Trial, Validation, load_request, validation_of
from .semivariogram import sample_ranges
from .unlabelled import Scenes, Unlabelled, read_scenes, score_land, with_plan

#: The steps of the buffer curve. The second is the automatic buffer.
CURVE_STEPS = 4


@dataclass(frozen=True)
class Use:
    """Where the model is to be used, and how well it must do there."""

    target: Target | None = None
    required: float | None = None
    scenes: Scenes | None = None
    #: Whether the user has drawn the area to be mapped.
    has_area: bool = False
    #: How the labels were drawn, if they are a probability sample.
    sampling: Sampling | None = None


def run_diagnosis(
    request: Request,
    target_source: SampleSource | None,
    scene_source: RasterSource | None,
    required: float | None,
    progress: Progress,
) -> Validation:
    """`scene_source` is the image to be mapped, if it is not the labelled one."""
    window, image = request.split.config.window, request.source.image
    loading, (request, drawn) = progress.part(0.02, 0.02), with_plan(request)
    samples, target, scene = load_request(request, progress.part(0, 0.02)), None, None
    if target_source is not None:
        target_source, plan = read_plan(target_source, loading)
        samples, theirs = load_target(samples, request.source, target_source, window, loading)
        xy = place_on(samples.sites, theirs.sites, progress)
        target = Target(theirs, xy, sampling_of(theirs, plan))
        if scene_source is not None:
            scene = sample_scene(Raster(scene_source, progress), theirs.bands, window, loading)
    elif scene_source is not None:
        samples, scene = load_scene(samples, image, scene_source, window, loading)
    data_notes = len(progress.notes)
    splitting = split_samples(samples, request.split, progress.part(0.02, 0.05))
    samples, residual = splitting.samples, splitting.scene.find_range()
    ranges = sample_ranges(samples, image, residual, progress.part(0.05, 0.07))
    other = (scene_source, scene) if scene_source and scene else None
    scenes = read_scenes(samples, request.split, other, progress.part(0.07, 0.08))
    use = Use(target, required, scenes, bool(request.split.area), sampling_of(samples, drawn))

    rest = progress.part(0.08, 1).counting_down()
    result = diagnose(splitting, request.trial, use, rest.part(0, 0.95))
    correlation = label_correlation(samples, Lags(most_points=MAX_SAMPLES), rest.part(0.95, 0.98))
    result.sections.update(data_notes=data_notes, ranges=ranges, correlation=correlation)
    spatial = result.sections["evaluation"].predictions["spatial"]
    scoring = first_repeat(result.splitting, spatial, rest.part(0.98, 1))
    errors = scoring.error_sections(progress) if scoring else {"error_map": None, "spots": None}
    return Validation(result.splitting, {**result.sections, **errors}, scoring)


def diagnose(splitting: Splitting, trial: Trial, use: Use, progress: Progress) -> Validation:
    samples, whole, scene = splitting.samples, splitting.plan, splitting.scene
    trial, resampler = trial.prepared(splitting)
    question = Question(samples, scene, resampler, trial.model, use.target, use.required)
    _check_required(use.required, resampler.metric)
    land, seed = use.scenes and use.scenes.land, whole.config.seed
    has_areas = land and (land.home or land.target)
    survey = Survey(samples, whole, land, question.table) if land and has_areas else None
    table, fitting = survey.table if survey else question.table, progress.part(0, 0.9)
    store = PredictionStore(table, seed, on_threads(trial.threads), fitting)
    analysis, residual = Analysis(question, whole), scene.find_range()
    reach = whole.buffer.value or residual.reach
    widths = curve_widths(samples, whole, reach, None, CURVE_STEPS, progress)
    first = plan_provisional(question, whole)
    if survey:  # These fits are made now, and must predict all that will be asked of them.
        first["tests"] = replace(survey.plan(trial.model, [])["block tests"], quick=True)
    steps = plan_curve(samples, whole, first["spatial"], widths)
    likely = plan_repeated(question, whole.first(whole.config.repeats or ENOUGH_REPEATS))
    store.expect(first, steps, likely, plan_rivals(likely, trial.rivals))

    early = analysis.provisional(whole, store.predict(first))
    text = tr("Provisional verdict, from the first fits: {code}. {sentence}")
    progress.on_status("verdict", text.format(code=early.code, sentence=early.sentence))

    curve = analyse_curve(
        samples, widths, store.predict(steps), residual.fit.range, resampler, progress
    )
    whole = settle_buffer(samples, whole, curve, resampler.metric.scale, progress)

    near = folds_like_the_map(question, whole, store.progress.part(0, 0))
    once = plan_once(question, whole, trial.left_out, near)
    once.update(survey.plan(trial.model, near) if survey else {})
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
    sections: dict[str, Any] = {"curve": curve, "coverage": None, "unlabelled": None}
    if use.scenes:
        threads, judged = trial.threads, use.scenes.judged
        known = calibrate(samples, predictions["spatial"], seed, threads, progress.part(0.9, 0.94))
        rest = progress.part(0.94, 0.95)
        sections["coverage"] = coverage_of(judged, use.scenes.name, known, threads, rest)
        progress.note(sections["coverage"].finding)
        sections["unlabelled"] = survey and score_land(
            survey,
            question,
            predictions,
            known,
            seed,
            threads,
            progress.part(0.95, 1),
            use.sampling,
        )
    limits = (*coordinate_warning(samples), *([sections["coverage"].finding] if use.scenes else ()))
    diagnosis = _concluded(diagnosis, question, use, sections["unlabelled"], limits)
    result.sections.update(sections, diagnosis=diagnosis)
    if diagnosis.target:
        warn_of(diagnosis.target, progress)
    code, sentence = diagnosis.verdict.code, diagnosis.verdict.sentence
    progress.note("Verdict: {code}. {sentence}", code=code, sentence=sentence)
    return result


def _check_required(required: float | None, metric: Metric) -> None:
    if required is not None and required > 1 and metric.sign > 0:
        raise InputError(
            "REQUIRED_SCORE is {required:g}, but scores run to 1. For 85 %, give 0.85.",
            required=required,
        )


def _concluded(
    diagnosis: Diagnosis,
    question: Question,
    use: Use,
    unlabelled: Unlabelled | None,
    limits: tuple[str, ...],
) -> Diagnosis:
    """With what the images show. A requirement is held against the place that the user named."""
    score, evidence = diagnosis.map, diagnosis.evidence
    if unlabelled and unlabelled.map:
        score = unlabelled.map.score
    elif score:
        far = far_share(question.scene.map_distances(), question.samples.all_sites)
        score = widened(score, Doubts(far), question.resampler)
    if not use.target and unlabelled and unlabelled.target:
        evidence = replace(evidence, held=unlabelled.target.score)
    elif not use.target and use.has_area and score:
        evidence = replace(evidence, held=score)
    evidence = replace(evidence, image_shift=unlabelled.shift if unlabelled else None)
    verdict = judge(evidence)
    verdict = replace(verdict, limits=(*verdict.limits, *limits))
    return replace(diagnosis, map=score, evidence=evidence, verdict=verdict)

"""The diagnose workflow: from an image and its labels to a verdict on the model.

The verdict says why the score drops from random to spatial folds: by leakage between neighbours, or
by a real failure to generalise. `load_diagnosis` reads the inputs, and `run_diagnosis` does the
rest.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from ..autocorrelation.semivariogram import Lags
from ..autocorrelation.within_class import MAX_SAMPLES
from ..diagnosis.comparison import plan_rivals
from ..diagnosis.curve import analyse_curve, curve_widths, plan_curve, settle_buffer
from ..diagnosis.diagnosis import folds_like_the_map, plan_once, plan_provisional, plan_repeated
from ..diagnosis.stopping import ENOUGH_REPEATS, are_settled, is_firm
from ..diagnosis.transfer import Target
from ..fieldwork.check_points import read_target_plan, sampling_of
from ..language import tr
from ..progress import Progress
from ..samples.areas.scene import load_scene, sample_scene
from ..samples.loading.load_samples import SampleSource
from ..samples.loading.target import load_target, transform_sites
from ..samples.rasters.raster import RasterSource
from .autocorrelation import Correlation, label_correlation
from .blocksplit import SplitResult, split_samples
from .errormap import BlockedPredictions, first_repeat
from .evaluate import FitRequest, ModelSettings, load_request
from .semivariogram import Ranges, sample_ranges
from .steps.examination import Deployment, DiagnosisRunner, Findings
from .steps.unlabelled import read_scenes, with_sampling_plan

#: The steps of the buffer curve. The second is the automatic buffer.
CURVE_STEPS = 4


@dataclass(frozen=True)
class LoadedDiagnosis:
    """All the inputs of a diagnosis, read and split."""

    splitting: SplitResult
    use: Deployment
    image: RasterSource | None
    #: How many of the log's first notes concern the data.
    data_notes: int
    trial: ModelSettings


@dataclass(frozen=True)
class DiagnosisRun:
    """A whole diagnosis. `scoring` has the first repeat's errors by block."""

    findings: Findings
    data_notes: int
    ranges: Ranges
    correlation: Correlation | None
    scoring: BlockedPredictions | None
    error_parts: dict[str, Any]

    def parts(self) -> dict[str, Any]:
        """Return the parts of the record."""
        context = {
            "data_notes": self.data_notes,
            "ranges": self.ranges,
            "correlation": self.correlation,
        }
        return {**self.findings.parts(), **context, **self.error_parts}


def load_diagnosis(
    request: FitRequest,
    target_source: SampleSource | None,
    scene_source: RasterSource | None,
    required: float | None,
    progress: Progress,
) -> LoadedDiagnosis:
    """Return the inputs of a diagnosis: its samples, their split, and any target.

    `target_source` has the labels of a target. `scene_source` is the image to be mapped, if it is
    not the labelled one. `required` is the score that the user needs.
    """
    window = request.split.config.feature_window
    image = request.source.image
    loading = progress.part(0.3, 0.3)
    request, drawn = with_sampling_plan(request)
    samples = load_request(request, progress.part(0, 0.3))
    target = None
    scene = None
    if scene_source is not None:
        scene_source = request.target_as_read(samples, scene_source, loading)
    if target_source is not None:
        target_source, plan = read_target_plan(target_source, samples.labels, loading)
        target_source = replace(target_source, image=scene_source or target_source.image)
        samples, target_samples, paired = load_target(
            samples, request.source, target_source, window, loading
        )
        if scene_source is not None:
            scene_source = paired
        xy = transform_sites(samples.sites, target_samples.sites, progress)
        target = Target(
            target_samples, xy, sampling_of(target_samples, plan), scene_source is not None
        )
        if scene_source is not None:
            scene = sample_scene(scene_source.open(progress), target_samples.bands, window, loading)
    elif scene_source is not None:
        samples, scene, scene_source = load_scene(samples, image, scene_source, window, loading)
    data_notes = len(progress.notes)
    splitting = split_samples(samples, request.split, progress.part(0.3, 0.8))
    samples = splitting.samples
    target_scene = (scene_source, scene) if scene_source and scene else None
    scenes = read_scenes(samples, request.split, target_scene, progress.part(0.8, 1))
    use = Deployment(
        target, required, scenes, bool(request.split.area), sampling_of(samples, drawn)
    )
    return LoadedDiagnosis(
        splitting,
        use,
        image,
        data_notes,
        request.trial_on(samples, target_scene, progress.part(1, 1)),
    )


def diagnose(
    splitting: SplitResult, trial: ModelSettings, use: Deployment, progress: Progress
) -> Findings:
    """Return the scores, the causes of their drop, and the verdict.

    There are four phases of fits, and each decides the next:

    1. Quick fits, for a provisional verdict.
    2. The buffer curve, which settles the buffer.
    3. Repeats, until the verdict is firm.
    4. Full forests, if it still is not.
    """
    exam = DiagnosisRunner(splitting, trial, use, progress)
    samples = splitting.samples
    full_plan = splitting.plan
    question = exam.question
    resampler = exam.resampler
    store = exam.store
    assessment = exam.assessment
    model = exam.trial.model
    rivals = exam.trial.rivals
    residual = splitting.scene.find_range()

    # 1. Quick fits.
    quick_fits = plan_provisional(question, full_plan)
    curve_fits = {}
    curve = None
    if full_plan.holds_places and not full_plan.within_class:
        reach = full_plan.buffer.value or residual.reach
        widths = curve_widths(samples, full_plan, reach, None, CURVE_STEPS, progress)
        curve_fits = plan_curve(samples, full_plan, quick_fits["spatial"], widths)
        # These fits are made now, and must predict all that will be asked of them.
        if assessment:
            for name, tests in assessment.tests([]).items():
                quick_fits[name] = replace(tests, quick=True)
    likely_fits = plan_repeated(
        question, full_plan.first(full_plan.config.repeats or ENOUGH_REPEATS)
    )
    store.expect(quick_fits, curve_fits, likely_fits, plan_rivals(likely_fits, rivals))

    provisional = exam.analysis.provisional(full_plan, store.predict(quick_fits))
    text = tr("Provisional verdict, from the first fits: {code}. {sentence}")
    progress.on_status("verdict", text.format(code=provisional.code, sentence=provisional.sentence))

    # 2. The buffer curve.
    if curve_fits:
        curve_predictions = store.predict(curve_fits)
        curve = analyse_curve(
            samples, widths, curve_predictions, residual.fit.range, resampler, progress
        )
        full_plan = settle_buffer(samples, full_plan, curve, resampler.metric.scale, progress)

    # 3. Repeats.
    map_folds = folds_like_the_map(question, full_plan, store.progress.part(0, 0))
    unrepeated = plan_once(question, full_plan, trial.left_out, map_folds)
    if assessment:
        unrepeated.update(assessment.tests(map_folds, full_plan), whole=assessment.like_the_map())
    likely_fits = plan_repeated(
        question, full_plan.first(full_plan.config.repeats or ENOUGH_REPEATS)
    )
    store.expect(unrepeated, likely_fits, plan_rivals(likely_fits, rivals))
    for plan in full_plan.stages():
        predictions = store.predict({**unrepeated, **plan_repeated(question, plan)})
        if len(plan.splits) == len(full_plan.splits) or are_settled(predictions, resampler):
            diagnosis = exam.analysis.diagnosis(plan, predictions)
            if is_firm(diagnosis.evidence):
                break

    # 4. Full forests.
    if len(model.stages) > 1 and not is_firm(diagnosis.evidence, more_repeats=False):
        store.end_shortcuts(model)
        predictions = store.predict({**unrepeated, **plan_repeated(question, plan)})
        diagnosis = exam.analysis.diagnosis(plan, predictions)
    return replace(exam.conclude(plan, predictions, diagnosis), curve=curve)


def run_diagnosis(
    loaded: LoadedDiagnosis,
    progress: Progress,
    examine: Callable[[SplitResult, ModelSettings, Deployment, Progress], Findings] = diagnose,
) -> DiagnosisRun:
    """Return the verdict, with the autocorrelation and the map of the errors beside it."""
    samples = loaded.splitting.samples
    residual = loaded.splitting.scene.find_range()
    ranges = sample_ranges(samples, loaded.image, residual, progress.part(0, 0.03))
    rest = progress.part(0.03, 1).counting_down()
    findings = examine(loaded.splitting, loaded.trial, loaded.use, rest.part(0, 0.95))
    correlation = label_correlation(samples, Lags(most_points=MAX_SAMPLES), rest.part(0.95, 0.98))
    spatial = findings.validation.evaluation.predictions["spatial"]
    scoring = first_repeat(findings.validation.splitting, spatial, rest.part(0.98, 1))
    errors = scoring.error_sections(progress) if scoring else {"error_map": None, "spots": None}
    return DiagnosisRun(findings, loaded.data_notes, ranges, correlation, scoring, errors)

"""What every diagnosis starts from and ends with, however its fits are chosen.

It starts with the store of fits. It ends with the verdict, the area of applicability, and the score
to expect of the unlabelled pixels.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from ...diagnosis.applicability import calibrate
from ...diagnosis.curve import Curve
from ...diagnosis.diagnosis import Diagnosis, DiagnosisAnalysis, DiagnosisInputs
from ...diagnosis.pretraining import Pretraining, measure_pretraining
from ...diagnosis.transfer import Target, warn_of_transfer
from ...diagnosis.verdict import judge
from ...evaluation.learner import Predicted
from ...evaluation.store import Predictions
from ...mapping.coverage import Coverage, coverage_of
from ...phrases import sentences
from ...progress import Progress
from ...samples.checks import coordinate_warning
from ...splits.plan import Plan
from ...statistics.metrics import check_required
from ...statistics.weighted_accuracy import Sampling
from ...unlabelled.assessment_plan import TESTED, AssessmentPlan
from ..blocksplit import SplitResult
from ..evaluate import ModelSettings, Validation, validation_of
from .job_files import Jobs
from .unlabelled import Scenes, UnlabelledScores, map_score, score_areas


@dataclass(frozen=True)
class Deployment:
    """Where the model is to be used, and how well it must do there."""

    #: Labelled samples from the place of use.
    target: Target | None = None
    #: The score that the user needs.
    required: float | None = None
    #: The pixels that were read of the images.
    scenes: Scenes | None = None
    #: Whether the user has drawn the area to be mapped.
    has_area: bool = False
    #: How the labels were drawn, if they are a probability sample.
    sampling: Sampling | None = None


@dataclass(frozen=True)
class Findings:
    """The results of a diagnosis: the scores, the verdict, and what the images show."""

    validation: Validation
    diagnosis: Diagnosis
    #: How much of the map lies outside the area of applicability.
    coverage: Coverage | None
    #: The scores to expect of the land without labels.
    unlabelled: UnlabelledScores | None
    curve: Curve | None = None
    #: Where the fits were a folder's jobs.
    jobs: Jobs | None = None
    pretraining: Pretraining | None = None

    def parts(self) -> dict[str, Any]:
        """Return the parts of the record."""
        names = ("coverage", "unlabelled", "diagnosis", "curve", "jobs", "pretraining")
        return {**self.validation.parts(), **{name: getattr(self, name) for name in names}}


class DiagnosisRunner:
    """The state of one diagnosis: its inputs, its store of fits, and their analysis.

    The caller makes its fits through `store`, and then calls `conclude`.
    """

    def __init__(
        self, splitting: SplitResult, trial: ModelSettings, use: Deployment, progress: Progress
    ) -> None:
        samples = splitting.samples
        plan = splitting.plan
        self.splitting = splitting
        self.use = use
        self.progress = progress
        self.trial, self.resampler = trial.prepared(splitting)
        check_required(use.required, self.resampler.metric)
        question = DiagnosisInputs(
            samples, splitting.scene, self.resampler, self.trial.model, use.target, use.required
        )
        self.question = question
        self.analysis = DiagnosisAnalysis(question, plan)
        self.assessment = None
        table = question.table
        if use.scenes and (use.scenes.land.home or use.scenes.land.target):
            self.assessment = AssessmentPlan(
                samples, plan, use.scenes.land, table, self.trial.model
            )
            table = self.assessment.table
        self.store = self.trial.store(table, plan.config.seed, progress.part(0, 0.9))

    def conclude(
        self,
        plan: Plan,
        predictions: Mapping[str, Predictions],
        diagnosis: Diagnosis,
        caveat: str = "",
    ) -> Findings:
        """Return the findings, with what the images show. A `caveat` leads the verdict."""
        splitting = replace(self.splitting, plan=plan)
        progress = self.progress
        validation = validation_of(
            splitting, self.trial, self.store, predictions, self.resampler, progress
        )
        coverage, unlabelled = self._from_images(predictions, progress.part(0.9, 1))
        diagnosis = self._with_unlabelled(diagnosis, unlabelled)
        verdict = judge(diagnosis.evidence)
        limits = [*coordinate_warning(splitting.samples)]
        if coverage and coverage.matters:
            limits.append(coverage.finding)
        pretraining = measure_pretraining(
            self.trial.pretrained, predictions, self.store, self.resampler, progress
        )
        sentence = sentences(caveat, verdict.sentence, pretraining.finding if pretraining else "")
        verdict = replace(verdict, sentence=sentence, limits=(*verdict.limits, *limits))
        diagnosis = replace(diagnosis, verdict=verdict)
        if diagnosis.target and self.use.target:
            warn_of_transfer(diagnosis.target, self.use.target, progress)
        progress.note("Verdict: {code}. {sentence}", code=verdict.code, sentence=sentence)
        return Findings(validation, diagnosis, coverage, unlabelled, pretraining=pretraining)

    def _from_images(
        self, predictions: Mapping[str, Predictions], progress: Progress
    ) -> tuple[Coverage | None, UnlabelledScores | None]:
        """Return the coverage by the area of applicability, and the unlabelled land's scores."""
        scenes = self.use.scenes
        threads = self.trial.threads
        plan = self.splitting.plan
        if scenes is None or scenes.judged is None:
            return None, None
        # Compact patches are no measure of what all the labels know.
        map_tests = predictions.get("map") if plan.within_class else None
        tests = map_tests or predictions["spatial"]
        seed = plan.config.seed
        unlabelled = None
        applicability = calibrate(
            self.splitting.samples, tests, seed, threads, progress.part(0, 0.4)
        )
        coverage = coverage_of(
            scenes.judged, scenes.name, applicability, threads, progress.part(0.4, 0.5)
        )
        progress.note(coverage.finding)
        if self.assessment and "whole" in predictions and set(TESTED) & set(predictions):
            whole = predictions["whole"]
            doubt = None if whole.further_doubt is None else whole.further_doubt[0]
            estimates = self.assessment.estimate(
                predictions,
                Predicted(whole.further[0], doubt),
                applicability,
                self.resampler,
                self.question.clustered,
                threads,
                progress.part(0.5, 1),
            )
            near = predictions.get("random") or predictions.get("near tests")
            unlabelled = score_areas(
                self.assessment.land,
                estimates,
                self.splitting.samples,
                near.values if near else None,
                self.use.sampling,
                progress,
            )
        return coverage, unlabelled

    def _with_unlabelled(
        self, diagnosis: Diagnosis, unlabelled: UnlabelledScores | None
    ) -> Diagnosis:
        """Return the diagnosis with the map's score and the target's shift.

        A required score is held against the place that the user named.
        """
        evidence = diagnosis.evidence
        use = self.use
        score = map_score(unlabelled, diagnosis.map, self.splitting, self.resampler)
        if not use.target and unlabelled and unlabelled.target:
            evidence = replace(evidence, held=unlabelled.target.score)
        elif not use.target and use.has_area and score:
            evidence = replace(evidence, held=score)
        evidence = replace(evidence, image_shift=unlabelled.shift if unlabelled else None)
        return replace(diagnosis, map=score, evidence=evidence)

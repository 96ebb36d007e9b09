"""The evaluate workflow, and what the other workflows that fit models share with it.

It scores a model under each protocol, which is a way of making folds, such as random or spatial.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from ..diagnosis.blocks import resampler_for
from ..diagnosis.comparison import Comparison, by_model, compare_models, plan_rivals
from ..diagnosis.pretraining import Seen
from ..diagnosis.stopping import ENOUGH_REPEATS, are_settled
from ..evaluation.evaluation import (
    Evaluation,
    check_learnable,
    evaluation_of,
    plan_protocols,
    plan_unrepeated,
)
from ..evaluation.learner import Learner
from ..evaluation.runners import Runner, on_threads
from ..evaluation.sample_table import SampleTable
from ..evaluation.store import Predictions, PredictionStore
from ..evaluation.workload import in_stages, within_sample_limit
from ..improvement.normalising import IfUnclear, normalised
from ..mapping.images import PixelSize
from ..phrases import counted
from ..progress import Progress
from ..reporting.thumbnails import CodeThumbnail, FitThumbnail, error_thumbnail, fit_thumbnail
from ..samples.checks import check_data
from ..samples.loading.load_samples import SampleSource, load_samples
from ..samples.rasters.raster import RasterSource
from ..samples.samples import Samples
from ..statistics.metrics import choose_metric
from ..statistics.resampling import Resampler
from .blocksplit import SplitRequest, SplitResult, split_samples


@dataclass(frozen=True)
class ModelSettings:
    """The model under test, and what else is to be fitted."""

    model: Learner
    rivals: tuple[Learner, ...] = ()
    #: How many samples buffered leave-one-out tests.
    left_out: int = 0
    threads: int | None = None
    max_samples: int | None = None
    #: One of the metrics' `CHOICES`.
    metric: str = ""
    #: Runs the model's fits, if not on threads.
    runner: Runner | None = None
    #: The model with an encoder that was fitted once on everything, by what that encoder saw.
    pretrained: Mapping[Seen, Learner] = field(default_factory=dict)

    def prepared(self, splitting: SplitResult) -> tuple[ModelSettings, Resampler]:
        """Return the trial with its models set up for these samples, and what scores them."""
        samples = splitting.samples
        metric = choose_metric(splitting.samples.labels, self.metric)
        models = [self.model, *self.rivals]
        if not splitting.plan.budget:
            models = [in_stages(learner, samples) for learner in models]
        model, *rivals = (learner.changed(graded=metric.needs_grades) for learner in models)
        resampler = resampler_for(samples, splitting.plan, splitting.scene, metric)
        pretrained = {
            seen: learner.changed(graded=metric.needs_grades)
            for seen, learner in self.pretrained.items()
        }
        return replace(self, model=model, rivals=tuple(rivals), pretrained=pretrained), resampler

    def store(self, table: SampleTable, seed: int, progress: Progress) -> PredictionStore:
        """Return an empty store of fits, with all that the model reads of a table's rows."""
        table = self.model.with_context(table, progress.part(0, 0.05))
        runner = self.runner or on_threads(self.threads)
        return PredictionStore(table, seed, runner, progress.part(0.05, 1))


@dataclass(frozen=True)
class FitRequest:
    """The inputs of a workflow that fits models: the samples, their split, and the models."""

    source: SampleSource
    split: SplitRequest
    trial: ModelSettings

    def with_models_window(self) -> FitRequest:
        """Return the request with folds that keep clear of the window that its model reads."""
        model = self.trial.model
        config = self.split.config
        if not model.has_own_context:
            return self
        window = max(config.window, model.window)
        if config.embeddings:  # Each pixel that the model reads has seen further ones.
            window = config.window + model.window - 1
        config = replace(config, window=window, window_means=False)
        return replace(self, split=replace(self.split, config=config))

    def target_as_read(
        self, samples: Samples, target: RasterSource, progress: Progress
    ) -> RasterSource:
        """Return a target image as the model reads it, or refuse one at another scale."""
        model = self.trial.model
        if samples.sites.grid and max(model.window, self.split.config.window) > 1:
            grid = target.open().measured(progress.quiet())
            PixelSize.of(samples.sites.grid).check(grid, target.name)
        if not model.normalises:
            return target
        target, date = normalised(samples, self.source.image, target, IfUnclear.KEEP, progress)
        if date:
            progress.note("The target shows the same ground, so its gains and offsets were undone.")
        return target

    def trial_on(
        self,
        samples: Samples,
        target: tuple[RasterSource | None, Samples] | None,
        progress: Progress,
    ) -> ModelSettings:
        """Return the trial with its models ready for the labelled image and a target's."""
        images = [(self.source.image, samples.bands)]
        if target:
            target_image, target_pixels = target
            images.append((target_image, target_pixels.bands))
        window = self.split.config.feature_window
        models = (self.trial.model, *self.trial.rivals)
        model, *rivals = (each.on_images(images, window, progress) for each in models)
        return replace(self.trial, model=model, rivals=tuple(rivals))


@dataclass(frozen=True)
class Validation:
    """A model's scores under each protocol, pictures of its errors, and how any rivals compare."""

    splitting: SplitResult
    split_parts: dict[str, Any]
    evaluation: Evaluation
    fit: FitThumbnail | None
    errors: CodeThumbnail | None
    comparison: Comparison | None

    def parts(self) -> dict[str, Any]:
        """Return the parts of the record."""
        return {
            **self.split_parts,
            "metric": self.evaluation.metric,
            "evaluation": self.evaluation,
            "fit": self.fit,
            "errors": self.errors,
            "models": self.comparison.standings if self.comparison else (),
            "comparison": self.comparison,
        }


def load_request(request: FitRequest, progress: Progress) -> Samples:
    """Return the samples that a request's models will use, or refuse what they cannot learn."""
    samples = load_samples(request.source, progress, request.split.config.feature_window)
    models = (request.trial.model, *request.trial.rivals)
    samples = request.trial.model.select(samples, progress)
    for model in models:
        check_learnable(samples, model)
    choose_metric(samples.labels, request.trial.metric)
    check_data(samples, progress)
    return within_sample_limit(samples, models, request.trial.max_samples, progress)


def run_evaluation(request: FitRequest, progress: Progress) -> Validation:
    """Return a model's scores under each protocol: load the samples, split them, and evaluate."""
    samples = load_request(request, progress.part(0, 0.05))
    splitting = split_samples(samples, request.split, progress.part(0.05, 0.12))
    trial = request.trial_on(samples, None, progress.part(0.12, 0.12))
    return evaluate(splitting, trial, progress.part(0.12, 1).counting_down())


def evaluate(splitting: SplitResult, trial: ModelSettings, progress: Progress) -> Validation:
    """Return a model's scores under each protocol, from repeats until they have settled."""
    samples = splitting.samples
    full_plan = splitting.plan
    trial, resampler = trial.prepared(splitting)
    store = trial.store(SampleTable.of(samples), full_plan.config.seed, progress)
    unrepeated = plan_unrepeated(samples, full_plan, trial.model, trial.left_out)
    likely_fits = plan_protocols(
        samples, full_plan.first(full_plan.config.repeats or ENOUGH_REPEATS), trial.model
    )
    store.expect(unrepeated, likely_fits, plan_rivals(likely_fits, trial.rivals))
    for plan in full_plan.stages():
        predictions = store.predict({**unrepeated, **plan_protocols(samples, plan, trial.model)})
        if are_settled(predictions, resampler):
            break
    return validation_of(
        replace(splitting, plan=plan), trial, store, predictions, resampler, progress
    )


def as_tested(model: Learner, store: PredictionStore, progress: Progress) -> Learner:
    """Return the model with only the stages that its forests grew through."""
    sizes = model.sizes[: store.stage(model) + 1]
    if sizes != model.sizes:
        model = model.changed(sizes=sizes)
        progress.note(
            "The forests have {trees}, since more would add little. For another number, set "
            "n_estimators in MODEL_PARAMETERS.",
            trees=counted(sizes[-1], "tree"),
        )
    return model


def validation_of(
    splitting: SplitResult,
    trial: ModelSettings,
    store: PredictionStore,
    predictions: Mapping[str, Predictions],
    resampler: Resampler,
    progress: Progress,
) -> Validation:
    """Return the summary of a model's `predictions`, after running any rivals on its folds."""
    samples = splitting.samples
    plan = splitting.plan
    split_parts = splitting.sections(progress)
    rivals = store.predict(plan_rivals(predictions, trial.rivals))
    model = as_tested(trial.model, store, progress)
    metric = resampler.metric
    fits = len(store.jobs)
    evaluation = evaluation_of(samples.labels, model, metric, predictions, fits, progress)
    progress.note(
        "{fits} were made. The spatial folds have {spatial}, and the random ones {random}.",
        fits=counted(evaluation.fits, "fit"),
        spatial=counted(len(plan.splits), "repeat"),
        random=counted(evaluation.random.repeats, "repeat"),
    )
    comparison = None
    if rivals:
        names = [learner.name for learner in (trial.model, *trial.rivals)]
        model_predictions = by_model({**predictions, **rivals}, len(names))
        comparison = compare_models(names, model_predictions, resampler, progress)
    fit = fit_thumbnail(samples, evaluation)
    errors = error_thumbnail(samples, evaluation)
    return Validation(splitting, split_parts, evaluation, fit, errors, comparison)

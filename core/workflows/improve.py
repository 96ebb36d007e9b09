"""The improve workflow: choose a better model, test that choice, teach it new labels, and map.

A recipe is the chosen model with its features. Context features sum up a window around each pixel.
A second date is a target image that shows the same ground as the labelled one.
"""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from ..arrays import Array
from ..diagnosis.blocks import resampler_for
from ..errors import InputError
from ..evaluation.forecasts import predicted_from
from ..evaluation.learner import ImageBands
from ..evaluation.random_baselines import random_folds
from ..evaluation.sample_table import SampleTable
from ..evaluation.store import Predictions
from ..evaluation.summary import Summary, summarise
from ..fieldwork.check_points import sampling_of
from ..fieldwork.reference_sample import ReferenceSample
from ..improvement.candidates import Candidate
from ..improvement.context import ContextFeatures
from ..improvement.findings import Improvement, improvement_of, recalled_improvement
from ..improvement.folds import check_folds, regional_folds, with_widest_window
from ..improvement.normalising import IfUnclear, normalised, with_second_date
from ..improvement.predictors import PredictorSelection, predictors_of
from ..improvement.recipe import Recipe, context_columns, predictor_name
from ..improvement.search import OUTER_TREES, Search, SearchTable
from ..language import tr
from ..mapping.held_maps import HeldMaps
from ..mapping.images import KnownTarget, LabelledImage, PixelSize
from ..mapping.mapper import Mapper
from ..progress import Note, Progress
from ..reporting.record import Record
from ..reporting.schema import Encoded
from ..samples.areas.scene import load_scene, sample_scene
from ..samples.loading.load_samples import SampleSource
from ..samples.rasters.raster import RasterSource
from ..samples.samples import Samples
from ..splits.distances import clustering_of
from ..splits.plan import Plan
from ..statistics.metrics import check_required, choose_metric
from ..unlabelled.land import Image
from ..unlabelled.second_date import SecondDate
from .blocksplit import SplitResult, split_samples
from .evaluate import FitRequest, load_request
from .steps.final_map import FinalMap, make_map
from .steps.finishing import Finishing
from .steps.new_label_layers import read_batches
from .steps.taught_map import MapTeacher, with_map_names, with_new_styles
from .steps.unlabelled import Scenes, TargetScene, read_scenes, with_sampling_plan


@dataclass(frozen=True)
class ImproveOptions:
    """The settings of `improve`, beyond the labels and their split."""

    #: The image to be mapped, if it is not the labelled one.
    target: RasterSource | None = None
    #: The widest window to try, in pixels. None to have it chosen.
    window: int | None = None
    #: Whether never to normalise a second date.
    keep_radiometry: bool = False
    #: Whether to normalise it even where its change may be real.
    normalise: bool = False
    #: Layers of new labels on the image that is mapped.
    new_labels: tuple[SampleSource, ...] = ()
    #: The score at which their labelling may stop.
    required: float | None = None
    #: What was noted while those layers were read.
    new_label_notes: tuple[Note, ...] = ()
    #: The record of a run on the same labels and images, whose choice is taken without a search.
    earlier: Record | None = None
    #: How the caller will finish the map, so that what cannot be done is refused at once.
    finishing: Finishing = field(default_factory=Finishing)


@dataclass(frozen=True)
class _Choice:
    """The recipe that was `found`, the bands `kept`, and the context of all bands."""

    found: Improvement
    kept: Array
    context: ContextFeatures | None
    spatial: Summary | Encoded


@dataclass(frozen=True)
class Improved:
    """What was chosen, its score on the folds that the choice never saw, and its map."""

    splitting: SplitResult
    split_parts: dict[str, Any]
    improvement: Improvement
    spatial: Summary | Encoded
    map: FinalMap

    def parts(self, mapper: Mapper | HeldMaps | None) -> dict[str, Any]:
        """Return the parts of the record."""
        choice_parts: dict[str, Any] = {"improvement": self.improvement, "spatial": self.spatial}
        choice_parts["teaching"] = self.map.teaching
        return {**self.split_parts, **choice_parts, **self.map.parts(mapper)}


def improve(request: FitRequest, options: ImproveOptions, progress: Progress) -> Improved:
    """Return the best model that the labels give, with its score and its map.

    The phases: load the samples and any target image, search among the candidate models, test and
    fit the chosen one, and teach it any new labels.
    """
    request, drawn = with_sampling_plan(request)
    samples = load_request(request, progress.part(0, 0.05))
    metric = choose_metric(samples.labels, request.trial.metric)
    check_required(options.required, metric)
    mapped = options.target or request.source.image
    grid = mapped.open().measured(progress.quiet()) if mapped else None
    options.finishing.check(samples.labels, metric, grid)
    if not options.new_labels:
        return _improve_on_first_labels(samples, drawn, request, options, progress)

    if grid is None:
        raise InputError(
            "NEW_LABELS lie on the image that is mapped, and there is none. Give it as "
            "TARGET_RASTER, or add them to LABELS."
        )
    area = request.split.area
    # The new labels are read first, so that a fault in them does not wait for the search.
    new_label_log = replace(progress.quiet(), notes=[*options.new_label_notes])
    layers = with_map_names(options.new_labels, samples)
    batches = read_batches(layers, samples, grid, area, new_label_log.part(0.05, 0.05))
    improved = _improve_on_first_labels(samples, drawn, request, options, progress.part(0, 0.85))
    teacher = MapTeacher.of(improved.map, None, area is None, progress.part(0.85, 0.9))

    progress.note("So far, this log is of the first labels and their model. Now it is taught.")
    teaching = replace(progress, notes=[], on_note=lambda note: progress.repeat([note]))
    teaching.repeat(new_label_log.notes)
    taught = teacher.teach_batches(batches, options.required, teaching.part(0.9, 1))
    return replace(improved, map=with_new_styles(taught, layers))


def _improve_on_first_labels(
    samples: Samples,
    drawn: ReferenceSample | None,
    request: FitRequest,
    options: ImproveOptions,
    progress: Progress,
) -> Improved:
    """Load a target image, choose a model, and make its map."""
    if_unclear = IfUnclear.of(options.keep_radiometry, options.normalise)
    image = request.source.image
    source = options.target
    if source is None:
        return improve_samples(samples, None, None, request, options, drawn, progress.part(0.05, 1))

    if samples.sites.grid is not None and options.window != 1:
        remedy = tr("Or set WINDOW=1 for a model of single pixels.")
        grid = source.open().measured(progress.quiet())
        PixelSize.of(samples.sites.grid).check(grid, source.name, remedy)
    date = None
    if not options.keep_radiometry:
        source, date = normalised(samples, image, source, if_unclear, progress.part(0.05, 0.08))
    samples, scene, source = load_scene(samples, image, source, 1, progress.part(0.08, 0.1))
    rest = progress.part(0.1, 1)
    return improve_samples(samples, (source, scene), date, request, options, drawn, rest)


def improve_samples(
    samples: Samples,
    target: TargetScene | None,
    date: SecondDate | None,
    request: FitRequest,
    options: ImproveOptions,
    drawn: ReferenceSample | None,
    progress: Progress,
) -> Improved:
    """Return the chosen model of loaded samples, with its score and its map.

    With a `date`, the `target` is a normalised second date. `drawn` is the samples' plan, if any.
    """
    image = request.source.image
    split = request.split
    if target and image and not date:
        split = replace(split, elsewhere=True)
    like_map = split_samples(samples, split, progress.part(0, 0.02))
    samples = like_map.samples
    check_folds(like_map.plan)
    widening = progress.part(0.03, 0.04)
    plan = with_widest_window(
        samples, like_map.plan, like_map.mapped_scene, options.window, widening
    )
    splitting = replace(like_map, plan=plan)
    split_parts = splitting.sections(progress)

    then = tr("Then the map is drawn.") if image or (target and target[0]) else ""
    rest = progress.part(0.04, 1).counting_down(then)
    if options.earlier:
        choice = _recall(options.earlier, samples, image, plan.config.window, rest.part(0, 0.1))
        rest = rest.part(0.1, 1)
    else:
        choice = _search(like_map, plan, target, date, request, rest.part(0, 0.58))
        rest = rest.part(0.58, 1)
    improvement = choice.found
    progress.note(improvement.finding)

    used = samples.with_columns(choice.kept)
    if target:
        target = _as_mapped(target, choice.kept, improvement.recipe.normalises, progress)
    scenes = read_scenes(used, split, target, rest.part(0, 0.1), with_home=target is None)
    same_ground = scenes.land.same_ground
    if options.keep_radiometry and same_ground and same_ground.label_change is not None:
        scenes = replace(scenes, land=scenes.land.as_other_ground())  # The change is real.
    recipe = _as_learner(improvement.recipe, choice.context, choice.kept, image, used, target)
    tested = make_map(
        replace(splitting, samples=used, plan=plan.first(1)),
        replace(request.trial, model=recipe),
        scenes,
        sampling_of(used, drawn),
        rest.part(0.1, 1),
        will_be_taught=bool(options.new_labels),
    )
    final = _with_its_images(tested.map, scenes, target if same_ground or date else None, progress)
    columns = samples.bands if image is None else ()
    model = replace(final.model, columns=columns, widest_window=options.window)
    return Improved(
        splitting, split_parts, improvement, choice.spatial, replace(final, model=model)
    )


def _search(
    like_map: SplitResult,
    plan: Plan,
    target: TargetScene | None,
    date: SecondDate | None,
    request: FitRequest,
    progress: Progress,
) -> _Choice:
    """Choose among the candidates under a `plan`, which has the buffer of the widest window."""
    image = request.source.image
    threads = request.trial.threads
    labels = like_map.samples.labels
    selection = _selection(like_map, request, progress.part(0, 0.02))
    reading = progress.part(0.02, 0.12)
    table = _search_table(selection, image, target, date, plan.config.window, reading)
    repeats = [plan.folds(repeat) for repeat in range(len(plan.splits))]
    search = Search(table, selection, repeats)
    outcome = search.run(threads, progress.part(0.12, 0.92))
    importance = selection.importance(outcome.kept, threads, progress.part(0.92, 1))
    resampler = selection.resampler
    elsewhere = bool(target and not date)
    improvement = improvement_of(outcome, search.candidates, importance, resampler, date, elsewhere)
    after = predicted_from(outcome.after, bool(labels.classes), resampler.metric.needs_grades)
    nested = Predictions(repeats, after.values, after.values, np.empty(0))
    return _Choice(
        improvement, outcome.kept, table.context, summarise(labels, nested, resampler.metric)
    )


def _recall(
    record: Record, samples: Samples, image: RasterSource | None, window: int, progress: Progress
) -> _Choice:
    """Return the choice that a record of the same labels and images has made."""
    improvement = recalled_improvement(record, "MODEL_RECORD")
    recipe = improvement.recipe
    kept = np.flatnonzero([predictor_name(band) not in recipe.dropped for band in samples.bands])
    context = None
    if image is not None and recipe.window > 1:
        columns = context_columns(samples.bands, recipe.smooth)
        context = ContextFeatures.of(image.open(), samples.bands, columns, window, progress)
    progress.note("The model is that of the earlier record, so there is no new search.")
    return _Choice(improvement, kept, context, Encoded(record["spatial"]))


def _selection(
    splitting: SplitResult, request: FitRequest, progress: Progress
) -> PredictorSelection:
    """Return the predictors to choose among, with the folds and the scorer that judge them."""
    samples = splitting.samples
    plan = splitting.plan
    scene = splitting.mapped_scene
    image = request.source.image
    return PredictorSelection(
        samples,
        predictors_of(samples, plan, image.open() if image else None, progress),
        regional_folds(samples, plan, scene, progress),
        random_folds(replace(plan, budget=None), 0, samples.labels.strata()),
        clustering_of(samples.all_sites, scene.map_distances()).clustered,
        resampler_for(samples, plan, scene, choose_metric(samples.labels, request.trial.metric)),
        plan.config.seed,
    )


def _search_table(
    selection: PredictorSelection,
    source: RasterSource | None,
    target: TargetScene | None,
    date: SecondDate | None,
    window: int,
    progress: Progress,
) -> SearchTable:
    """Return the samples' table with their context features, on a second date too."""
    samples = selection.samples
    if source is None:
        return SearchTable(SampleTable.of(samples), None)
    image = Image(source.open(progress), samples.bands, 1)
    smooth = [predictor.name for predictor in selection.predictors if predictor.smooth]
    columns = context_columns(samples.bands, smooth)
    context = ContextFeatures.of(
        image.raster, samples.bands, columns, window, progress.part(0, 0.3)
    )
    search_table = SearchTable(SampleTable.of(samples), context)
    if date and target and target[0]:
        part = progress.part(0.3, 0.6)
        table, *rows = with_second_date(samples, image, target[0], target[1], date, part)
        search_table = SearchTable(table, context, *rows)
    images = _images(source, samples, target)
    widest = Recipe((Candidate("trees", window),), context=context, images=images)
    return replace(
        search_table, table=widest.with_context(search_table.table, progress.part(0.6, 1))
    )


def _as_mapped(
    target: TargetScene, kept: Array, normalises: bool, progress: Progress
) -> TargetScene:
    """Return the target in the bands that were `kept`, and normalised only if that was chosen."""
    source, scene = target
    scene = scene.with_columns(kept)
    if source is None or normalises or not source.radiometry:
        return source, scene
    source = replace(source, radiometry={})
    return source, sample_scene(source.open(), scene.bands, 1, progress.quiet().part(0, 0))


def _as_learner(
    recipe: Recipe,
    context: ContextFeatures | None,
    kept: Array,
    image: RasterSource | None,
    used: Samples,
    target: TargetScene | None,
) -> Recipe:
    """Return the chosen recipe, ready for images that have only the bands `kept`."""
    recipe = replace(recipe, test_trees=OUTER_TREES)
    if context is None or recipe.window == 1:
        return recipe
    context = replace(context, columns=np.searchsorted(kept, context.columns), window=recipe.window)
    return replace(recipe, context=context, images=_images(image, used, target))


def _images(
    image: RasterSource | None, samples: Samples, target: TargetScene | None
) -> tuple[ImageBands, ...]:
    """Return the labelled image and any target, each with its bands."""
    others = [(target[0], target[1].bands)] if target else []
    return (image, samples.bands), *others


def _with_its_images(
    final: FinalMap, scenes: Scenes, second_date: TargetScene | None, progress: Progress
) -> FinalMap:
    """Add to the model what it must remember of the labelled image, and of a second date."""
    if scenes.home is None or scenes.home_scene is None:
        return final
    quiet = progress.quiet().part(1, 1)
    model = replace(final.model, image=LabelledImage.of(scenes.home, scenes.home_scene, quiet))
    if second_date and second_date[0]:
        model = replace(model, second_date=KnownTarget.of(second_date[0], second_date[1], quiet))
    return replace(final, model=model)

"""Teaching a map: its model learns from new labels on it, and makes a better one.

Check points are new labels that were drawn with known chances. Each is held out in turn to measure
the taught map. QGIS, the dock and Python all come here.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...arrays import Array
from ...diagnosis.verdict import shown
from ...errors import InputError
from ...fieldwork.check_points import CheckPool, teaching_priorities
from ...geo.grid import Grid, as_pixels
from ...improvement.context import WINDOWS, ContextFeatures
from ...improvement.recipe import FittedRecipe, context_columns
from ...mapping.images import Fingerprint, PixelSize
from ...mapping.model import MapModel, Taught
from ...phrases import counted, listed
from ...progress import Progress
from ...samples.labels.class_pairing import ClassNames
from ...samples.labels.values import Labels, name_key
from ...samples.loading.load_samples import SampleSource
from ...samples.samples import Samples
from ...statistics.metrics import choose_metric
from ...statistics.resampling import Estimate
from ...teaching.feature_space import Points, TeachingSpace
from ...teaching.findings import Teaching
from ...teaching.new_labels import NewLabels, pixel_numbers
from ...teaching.places import ImagePlaces, Places, TablePlaces
from ...teaching.rounds import Goal, Round, teach_round
from ...teaching.taught_model import Forecast, Reader, TaughtModel
from ...teaching.teacher import Teacher
from ...unlabelled.findings import AreaScore
from ...unlabelled.land import Area, Image
from .final_map import FinalMap, with_coverage_of_area
from .new_label_layers import check_sample, joined, with_new_classes
from .unlabelled import loss_thumbnail

NO_SCORE = Estimate(np.nan, np.nan, np.nan, np.nan)


@dataclass(frozen=True)
class Table:
    """The rows that are mapped, where there is no image. Those with gaps have NaN features."""

    features: Array
    #: Each row's coordinates in a plane, if they are known.
    places: Array | None


@dataclass(frozen=True)
class MapTeacher:
    """Teaches the model of a `first` map. Made once, it serves every round.

    It reads the first map's image, so only one thread at a time may use it.
    """

    first: FinalMap
    table: Table | None
    reader: Reader
    space: TeachingSpace
    teacher: Teacher
    #: Whether the first map's area is all of its image.
    is_whole: bool

    @classmethod
    def of(
        cls, final: FinalMap, table: Table | None, is_whole: bool, progress: Progress
    ) -> MapTeacher:
        """Return the teacher of a map, having read the pixels that stand for its area.

        A model that was taught before loses its earlier lesson.
        """
        final = replace(final, model=untaught(final.model))
        model = final.model
        area = _area_of(final)
        if not isinstance(model.fitted, FittedRecipe):
            raise TypeError("Only the models of improve can be taught.")
        context = _wide_context(model, final.image, progress.part(0, 0.3)) if final.image else None
        reader = Reader(model.fitted, context, _places(final.image, table))
        rows = _rows(reader, final.image, area.pixels.features, _pixels_of(area))
        progress.update(0.8)
        labels = model.samples.labels
        parts = reader.split(rows)
        space = TeachingSpace.of(*parts, context, None if labels.classes else labels.values.var())
        teacher = Teacher(space.points(*parts), space.group, labels)
        return cls(final, table, reader, space, teacher, is_whole)

    def check(self, batch: NewLabels) -> None:
        """Refuse check points of an image that are no fresh sample of the first map's area."""
        if self.first.image is not None:
            check_sample(batch, _area_of(self.first), self.first.model.samples.sites)

    def teach_batches(
        self, batches: Sequence[NewLabels], required: float | None, progress: Progress
    ) -> FinalMap:
        """Return the map that some batches teach together."""
        for batch in batches:  # Among the others, one drawn for another area would not show.
            self.check(batch)
        return self.teach(joined(batches, self.first.model.samples.labels), required, progress)

    def teach(self, new: NewLabels, required: float | None, progress: Progress) -> FinalMap:
        """Return the map that all `new` labels so far teach. A score may be `required` of it.

        All warnings that `progress` has kept are taken to be about the new labels.
        """
        image = self.first.image
        assessor = self.first.model.assessor
        new = _without_unused_classes(new, self.teacher.first_labels)
        choose_metric(new.labels, assessor.metric_key)  # AUC cannot take a third class.
        new, learnt, features = self._with_data(new, progress.part(0, 0.05))
        self.check(new)

        rows = _rows(self.reader, image, features, learnt.pixels)
        points = self.space.points(*self.reader.split(rows))
        goal = Goal(assessor.resampler.metric, required)
        measuring = progress.part(0.1, 1)
        result = teach_round(self.teacher, new, learnt, points, goal, image is not None, measuring)
        model = self._model(result, new, learnt.pixels, features)
        findings = with_titles(result.findings, model.samples)
        _log_findings(findings, model, progress)
        findings = replace(
            findings, limits=tuple(note.text for note in progress.notes if note.warning)
        )

        final = replace(self.first, model=model, teaching=findings)
        final = with_coverage_of_area(final, 1)
        return with_measured_score(final, measured_losses(model, result.forecast))

    def _with_data(self, new: NewLabels, progress: Progress) -> tuple[NewLabels, NewLabels, Array]:
        """Return the labels but for any found on NoData, those to learn from, and their bands."""
        learnt = new.thinned()
        image = self.first.image
        if image is not None:
            features = image.features(learnt.pixels, progress)
        elif self.table is not None:
            features = self.table.features[learnt.pixels[:, 0]]
        else:
            raise ValueError("Nothing is mapped.")
        has_data = np.asarray(~np.isnan(features).any(axis=1))
        if not has_data.any():
            raise InputError("All new labels lie where there are no data. Label the mapped area.")
        if not has_data.all():
            progress.alert(
                "Dropped {labels} on NoData{by_class}.",
                labels=counted(int((~has_data).sum()), "new label"),
                by_class=learnt.labels.take(~has_data).tally(),
            )
        empty = pixel_numbers(learnt.pixels[~has_data])
        new = new.take(~np.isin(pixel_numbers(new.pixels), empty))
        return new, learnt.take(has_data), features[has_data]

    def _model(self, result: Round, new: NewLabels, pixels: Array, features: Array) -> MapModel:
        """Return the model of a round, which has learnt from these `pixels` of the `new` labels."""
        first = self.first.model
        area = _area_of(self.first)
        grid = Grid((len(self.table.features), 1)) if self.table else area.sites.grid
        if grid is None:
            raise ValueError("Nothing is mapped.")
        taught = Taught(new, pixels, features, result.errors, area.name, self.is_whole, grid)
        if self.first.image:
            means = area.pixels.features.mean(axis=1, dtype=float)
            fingerprint = Fingerprint(area.sites, means)
            taught = replace(taught, fingerprint=fingerprint, pixel_size=PixelSize.of(grid))
        labels = with_new_classes(first.samples.labels, new.labels)
        return replace(
            first,
            fitted=TaughtModel(self.reader, self.space, result.lesson),
            samples=replace(first.samples, labels=labels),
            score=result.findings.score,
            pool=teaching_pool(area, result.forecast, self.teacher.pool, new),
            taught=taught,
        )


def with_map_names(sources: Sequence[SampleSource], first: Samples) -> list[SampleSource]:
    """Return layers of new labels that may also write a class as the map's legend calls it."""
    classes = first.labels.classes or ()
    named = zip(first.map_styles.names_of(classes), classes)
    pairs = {name_key(name): label for name, label in named if name_key(name) != name_key(label)}
    return [
        replace(source, names=ClassNames({**pairs, **source.names.given})) for source in sources
    ]


def with_new_styles(final: FinalMap, sources: Sequence[SampleSource]) -> FinalMap:
    """Return a taught map whose new classes look as they do in their layers of new labels."""
    model = final.model
    styles = model.samples.styles
    for source in sources:
        styles = styles.over(source.styles().without(model.assessor.labels.classes or ()))
    return replace(final, model=replace(model, samples=replace(model.samples, styles=styles)))


def untaught(model: MapModel) -> MapModel:
    """Return a model as it was before any teaching, but without its score and check points."""
    if not isinstance(model.fitted, TaughtModel):
        return model
    classes = model.assessor.labels.classes
    samples = replace(model.samples, labels=Labels(model.samples.labels.values, classes))
    values = None if model.class_values is None else model.class_values[: len(classes or ())]
    first = model.fitted.reader.first
    return replace(
        model,
        fitted=first,
        samples=samples,
        class_values=values,
        taught=None,
        score=None,
        pool=None,
    )


def teaching_pool(
    area: Area, forecast: Forecast, points: Points, new: NewLabels | None
) -> CheckPool:
    """Return the pixels of an area that are left to check, each with what a label would teach.

    The `forecast` is at their `points`. The check points among `new` labels are left out.
    """
    left = np.ones(len(points), bool)
    if new is not None:
        checked = new.pixels[new.is_check_point]
        left = ~np.isin(pixel_numbers(_pixels_of(area)), pixel_numbers(checked))
    if not left.any():
        left[:] = True
    of_classes = forecast.values.shape[1] > 1
    values = forecast.values[left]
    rank, worth = teaching_priorities(forecast.worth[left], values.argmax(axis=1), of_classes)
    answers = values if of_classes else values / (values.std() * np.sqrt(2) or 1)
    features = np.hstack([points.features[left], np.nan_to_num(points.places[left]), answers])
    rows = None if area.rows is None else area.rows[left]
    return CheckPool.of(area.sites.take(left), rank, worth, features, rows)


def measured_losses(model: MapModel, forecast: Forecast) -> Array | None:
    """Return the losses of a taught model's forecast, if check points have measured their level."""
    errors = model.taught.errors if model.taught else None
    return errors.losses(forecast.loss) if errors else None


def with_measured_score(final: FinalMap, losses: Array | None) -> FinalMap:
    """Return a taught map that states its model's score. The `losses` are at its area's pixels."""
    unlabelled = final.unlabelled
    area = _area_of(final)
    model = final.model
    score = AreaScore(
        area.name,
        len(area.sites),
        model.score or NO_SCORE,
        np.nan,
        np.nan,
        np.nan,
        None,
        "held out",
    )
    thumbnail = None
    if losses is not None:
        thumbnail = loss_thumbnail(area.sites, losses, model.assessor.resampler)
    is_target = unlabelled.land.target is not None
    unlabelled = replace(
        unlabelled,
        map=None if is_target else score,
        target=score if is_target else None,
        shift=None,
        thumbnail=thumbnail,
    )
    coverage = final.coverage
    if coverage:
        coverage = replace(coverage, is_measured=model.score is not None)
    return replace(final, unlabelled=unlabelled, coverage=coverage)


def _area_of(final: FinalMap) -> Area:
    if final.unlabelled.area is None:
        raise ValueError("Nothing is mapped.")
    return final.unlabelled.area


def _pixels_of(area: Area) -> Array:
    if area.rows is None:
        return np.asarray(area.sites.pixels)
    return as_pixels(area.rows)


def _rows(reader: Reader, image: Image | None, features: Array, pixels: Array) -> Array:
    """Return all that the model reads of some pixels, or of a table's rows."""
    if image is None:
        return reader.rows_of_table(features)
    return reader.rows(features, image.raster, image.bands, pixels)


def _wide_context(model: MapModel, image: Image, progress: Progress) -> ContextFeatures | None:
    """Return the context features of the widest window that the user allows.

    The first labels' folds may have afforded only a narrow window. The new ones need no folds.
    """
    window = max(side for side in (1, *WINDOWS) if side <= (model.widest_window or side))
    first_context = model.fitted.context if isinstance(model.fitted, FittedRecipe) else None
    if first_context is not None:
        return replace(first_context, window=max(window, first_context.window))
    columns = context_columns(model.samples.bands, ())
    return ContextFeatures.of(image.raster, image.bands, columns, window, progress)


def _places(image: Image | None, table: Table | None) -> Places | None:
    if image is not None:
        return ImagePlaces.of(image.raster.measured(Progress()))
    if table is None or table.places is None:
        return None
    usable = ~np.isnan(table.features).any(axis=1)
    return TablePlaces.of(table.features[usable], table.places[usable])


def _without_unused_classes(new: NewLabels, first: Labels) -> NewLabels:
    """Return the labels without any new class whose last label has been replaced."""
    if first.classes is None or new.labels.classes is None:
        return new
    kept = np.union1d(np.arange(len(first.classes)), new.labels.values)
    classes = tuple(new.labels.classes[code] for code in kept)
    return replace(new, labels=Labels(np.searchsorted(kept, new.labels.values), classes))


def with_titles(findings: Teaching, samples: Samples) -> Teaching:
    """Return the findings with the classes as the user calls them."""
    titles = samples.class_titles
    if not titles:
        return findings
    accuracy = replace(findings.accuracy, classes=titles) if findings.accuracy else None
    return replace(findings, classes=titles, accuracy=accuracy)


def _log_findings(findings: Teaching, model: MapModel, progress: Progress) -> None:
    if findings.new_classes:
        progress.alert(
            "The new labels bring classes that the first ones lack: {names}.",
            names=listed(model.samples.class_names[-len(findings.new_classes) :]),
        )
    if findings.score and findings.before:
        metric = model.assessor.resampler.metric
        progress.note(
            "On {points}, each held out in turn, the taught map scores {score}. The first map "
            "scores {before}.",
            points=counted(findings.check_points, "check point"),
            score=shown(findings.score, metric),
            before=shown(findings.before, metric),
        )
    if findings.why:
        progress.note(findings.why)
    progress.note(findings.next_step)

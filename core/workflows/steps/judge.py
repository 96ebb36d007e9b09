"""The judge of a map that was made elsewhere: our best model, and what it expects there.

The map's score is estimated from where it agrees with the judge, so it takes no new label.
"""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ...arrays import Array
from ...errors import InputError
from ...evaluation.forecasts import predicted_from
from ...evaluation.models import Model
from ...improvement.recipe import FittedRecipe
from ...judging.evidence import AreaEvidence, Evidence
from ...judging.scores import Scorer
from ...language import tr
from ...mapping.drawing import EstimatedErrors
from ...progress import Progress
from ...samples.areas.scene import sample_area, sample_scene
from ...samples.loading.label_layer import LabelLayer
from ...samples.maps.given_map import GivenMap
from ...samples.rasters.neighbourhoods import Neighbourhoods
from ...samples.samples import Band
from ...statistics.metrics import Metric
from ...unlabelled.area_score import ExpectedLosses
from ...unlabelled.land import Area, Image
from .final_map import FinalMap

#: A forest as most tools would fit it, on single pixels.
PLAIN = Model(parameters={"n_estimators": 24})
#: With fewer pixels that can be judged, a map gets no score.
LEAST_PIXELS = 30
#: If the image has data at a smaller share of a map's pixels, the user is told.
LEAST_COVERED = 0.99


@dataclass(frozen=True)
class Judge:
    """An improved model's forecast at the pixels of an `area` that stand for a given map."""

    final: FinalMap
    fitted: FittedRecipe
    image: Image
    area: Area
    #: A row for each pixel: the chance of each class, or a number and its variance.
    forecast: Array
    #: What to expect of the judge's own answers there.
    expected: ExpectedLosses
    #: The class or number of each pixel by a plain forest.
    plain: Array

    @classmethod
    def over(
        cls, given: GivenMap, final: FinalMap, polygons: LabelLayer | None, progress: Progress
    ) -> Judge:
        """Return the judge of a map's part in some `polygons`. `final` is the improved map."""
        fitted = final.model.fitted
        image = final.image
        if image is None or not isinstance(fitted, FittedRecipe):
            raise ValueError("Only an improved model with an image can judge.")
        area = _area_of(given, final, image, polygons, progress.part(0, 0.5))
        pixels = np.asarray(area.sites.pixels)
        rows = fitted.with_context(area.pixels.features, image.raster, image.bands, pixels)
        forecast = fitted.forecast(rows)
        progress.update(0.7)
        expected = _expectation(final, area, forecast, progress.threads)
        plain = _plain_answers(final, area.pixels, progress)
        return cls(final, fitted, image, area, forecast, expected, plain)

    @property
    def pixels(self) -> Array:
        """The row and column of each of the area's pixels."""
        return np.asarray(self.area.sites.pixels)

    @property
    def can_tell(self) -> bool:
        """Whether its tests say anything of this area."""
        may_have_changed = self.final.unlabelled.estimates.if_real is not None
        return not (self.expected.extrapolation.is_too_far or may_have_changed)

    def evidence_on(self, given: GivenMap) -> Evidence:
        """Return what is known of a map at all of the area's pixels."""
        return Evidence(given.read(self.pixels), self.forecast, self.expected.losses)

    def summed_up(self, evidence: Evidence, name: str) -> AreaEvidence:
        """Return the part of that evidence from which the score of the map `name` comes."""
        judgeable = evidence.can_be_judged
        if judgeable.sum() < LEAST_PIXELS:
            raise InputError(
                "Next to nothing of '{name}' can be judged here. Check that it shows the same "
                "land, in the labels' classes.",
                name=name,
            )
        expected = self.expected
        if not judgeable.all():
            expected = replace(expected, pixels=expected.pixels.take(judgeable))
        ends = expected.loss_ends(self.final.model.assessor.resampler.metric, expected.tuned)
        unknown_share = 1 - judgeable.sum() / evidence.given.has_data.sum()
        return AreaEvidence(
            evidence.take(judgeable), self.plain[judgeable], ends, float(unknown_share)
        )

    def scorer(self, metric: Metric) -> Scorer:
        """Return what turns a map's losses into scores in a metric."""
        labels = self.final.model.assessor.labels
        if labels.classes:
            return Scorer(labels, metric)
        tests = self.expected.errors.tests
        errors = tests.predicted.values - labels.values[tests.sample]
        absolute_share = np.abs(errors).mean() / (np.sqrt(np.mean(errors**2)) or 1)
        return Scorer(labels, metric, self.expected.variance(labels), float(absolute_share))

    def errors(self) -> EstimatedErrors | None:
        """Return what gives the judge's own loss at any pixel of the image, if it can tell."""
        if not self.can_tell:
            return None
        grid = self.image.raster.measured(Progress())
        assessor = self.final.model.assessor
        return EstimatedErrors(assessor, self.expected, grid, self.area, self.final.first_date)


def _area_of(
    given: GivenMap, final: FinalMap, image: Image, polygons: LabelLayer | None, progress: Progress
) -> Area:
    """Return pixels that stand for the land which has a value in the map, and data in the image."""
    one_band = (Band(1, given.name),)
    if polygons is None:
        scene = sample_scene(given.mapped, one_band, 1, progress.part(0, 0.5))
    elif part := sample_area(given.mapped, polygons, one_band, progress.part(0, 0.5)):
        scene = part
    else:
        raise InputError("PREDICTION_AREA lies off '{name}'. Unset it.", name=given.name)

    features = image.features(np.asarray(scene.sites.pixels), progress.part(0.5, 0.6))
    has_data = ~np.isnan(features).any(axis=1)
    if has_data.sum() < LEAST_PIXELS:
        raise InputError(
            "'{image}' has next to no data where '{name}' lies. Give the image that the map shows.",
            image=image.raster.name,
            name=given.name,
        )
    if has_data.mean() < LEAST_COVERED:
        progress.dropped(
            1 - has_data.mean(),
            tr(
                "{share:.0%} of '{name}' has no data in the image, and is not in its score.",
                share=1 - has_data.mean(),
                name=given.name,
            ),
        )
    sites = scene.sites.take(np.flatnonzero(has_data))
    pixels = image.read(np.asarray(sites.pixels), progress.part(0.6, 1))
    judge_area = final.unlabelled.area
    return Area(given.name, sites, pixels, judge_area.labelled if judge_area else None)


def _expectation(
    final: FinalMap, area: Area, forecast: Array, threads: int | None
) -> ExpectedLosses:
    """Return what to expect of the judge in an area, by the same tests as on its own map."""
    assessor = final.model.assessor
    estimates = final.unlabelled.estimates
    on_own_map = estimates.target or estimates.home
    if on_own_map is None:
        raise ValueError("The judge has no area.")
    predicted = predicted_from(forecast, bool(assessor.labels.classes))
    first_date = final.first_date
    if first_date is None:
        opinion = assessor.opinion_on(area.pixels, threads)
        return replace(assessor.expect(area, predicted, opinion), factor=on_own_map.factor)

    opinion = assessor.opinion_on(first_date.restore(area.sites, area.pixels), threads)
    expected = assessor.expect(area, predicted, opinion, on_own_map.errors.tests, is_target=True)
    return expected.with_changed_land(first_date.date.changed)


def _plain_answers(final: FinalMap, pixels: Neighbourhoods, progress: Progress) -> Array:
    """Return each pixel's class or number by a forest that sees no neighbours."""
    assessor = final.model.assessor
    land = final.unlabelled.land
    pixel_columns = assessor.context.axes.shape[1]
    features = assessor.context(land.labelled)[:, :pixel_columns]
    labels = assessor.labels.take(land.witnessed)
    forest = PLAIN.forest(features, labels, assessor.seed, progress.check_cancel)
    forecast = forest.forecast(assessor.context(pixels)[:, :pixel_columns])
    return predicted_from(forecast, bool(labels.classes)).values

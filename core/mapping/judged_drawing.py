"""The rasters of a given map: where it is probably wrong, and where it differs from another.

A given map is one that was made elsewhere. The "judge" is our own model of the same labels.
"""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Array
from ..evaluation.forecasts import predicted_from
from ..geo.writing import RasterLayout
from ..improvement.recipe import FittedRecipe
from ..judging.disagreement import sides
from ..judging.evidence import Evidence
from ..judging.scores import Judgement, Scorer
from ..progress import Progress
from ..reporting.sides import side_legend
from ..samples.maps.given_map import GivenMap, MapPixels
from ..unlabelled.land import Image
from .drawing import Drawing
from .layouts import NO_FLAG


@dataclass(frozen=True)
class JudgedRaster:
    """A `given` map, and what to expect of it."""

    given: GivenMap
    judgement: Judgement

    def losses(self, evidence: Evidence) -> Array:
        """Return the loss to expect at each pixel, or NaN where it cannot be judged."""
        losses = np.full(len(evidence.forecast), np.nan)
        is_judged = evidence.can_be_judged & ~np.isnan(evidence.judges_loss)
        losses[is_judged] = self.judgement.loss_at(evidence.take(is_judged))
        return losses


@dataclass(frozen=True)
class JudgedDrawing:
    """Draws the `wanted` rasters of one or two `maps`, beside those of the `judge`'s drawing."""

    judge: Drawing
    fitted: FittedRecipe
    maps: tuple[JudgedRaster, ...]
    scorer: Scorer
    wanted: frozenset[str]

    def hastened(self, image: Image, progress: Progress) -> JudgedDrawing:
        """Return itself: a map's class may be any, so it needs the judge's whole forecast."""
        return self

    def __call__(self, image: Image, pixels: Array) -> dict[str, Array]:
        """Return each raster's values at some pixels, which have data in the image."""
        drawn = self.judge(image, pixels)
        if not self.wanted & {"expected", "disagreement"}:
            return drawn
        around = image.read(pixels, Progress())
        rows = self.fitted.with_context(around.features, image.raster, image.bands, pixels)
        forecast = self.fitted.forecast(rows)
        judges_loss = np.full(len(pixels), np.nan)
        if self.judge.errors is not None:
            predicted = predicted_from(forecast, self.fitted.of_classes)
            index = drawn.get("dissimilarity")
            judges_loss = self.judge.errors.at(pixels, around, predicted, index)[0]

        read = [judged.given.read(pixels) for judged in self.maps]
        losses = [
            judged.losses(Evidence(map_pixels, forecast, judges_loss))
            for judged, map_pixels in zip(self.maps, read)
        ]
        drawn["expected"] = self.scorer.of_pixels(losses[0])
        if len(self.maps) > 1:
            gaps = gaps_between(self.maps[0].given, read[0], self.maps[1].given, read[1])
            side = sides(gaps, losses[0], losses[1], self.fitted.of_classes)
            drawn["disagreement"] = np.where(np.isnan(gaps), NO_FLAG, side)
        return drawn


def gaps_between(first: GivenMap, ours: MapPixels, second: GivenMap, theirs: MapPixels) -> Array:
    """Return one map's numbers less the other's, or 1 where their classes differ and else 0.

    It is NaN where either has no data. Classes meet by name, also those that the labels lack.
    """
    if first.codes is None or second.codes is None:
        return ours.values - theirs.values
    differ = np.not_equal.outer(*(np.array(each.keys, object) for each in (first, second)))
    gaps = differ[first.positions(ours.codes), second.positions(theirs.codes)]
    return np.where(ours.has_data & theirs.has_data, gaps, np.nan)


def disagreement_layout(flags: RasterLayout, name: str, other: str) -> RasterLayout:
    """Return the layout of the raster of disagreement between the maps `name` and `other`.

    It has the grid and the type of the layout `flags`.
    """
    return replace(flags, bands=["disagreement"], legend=side_legend(name, other))

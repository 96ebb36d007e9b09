"""The result of teaching a map with new labels, for the log, report, dock and statement."""

from __future__ import annotations

from dataclasses import dataclass

from ..language import tr
from ..phrases import listed, sentences
from ..statistics.map_accuracy import MapAccuracy
from ..statistics.resampling import Estimate
from .causes import Causes
from .held_out import LEAST_CHECK_POINTS

#: A cause with a smaller share of the first map's error is not named.
LEAST_CAUSE = 0.15


@dataclass(frozen=True)
class CurvePoint:
    """The held-out score of the map, once it has learnt from its first `labels` check points."""

    labels: int
    score: Estimate


@dataclass(frozen=True)
class Teaching:
    """What the new labels have done for a map: its score, why it failed, and whether to go on."""

    #: The labelled points of the probability sample, on which the score rests.
    check_points: int
    #: The check points that were passed over.
    skipped: int
    #: Hand-picked points and polygons, which teach but measure nothing.
    hand_picked: int
    #: All classes of the taught map. None for numbers.
    classes: tuple[str, ...] | None
    #: Those of them that the first labels lack.
    new_classes: tuple[str, ...]
    #: How far the first model still counts, from 0 to 1.
    trust: float
    #: "met", "stalled", "go on", or without a score "unmeasured".
    advice: str
    required: float | None
    #: The first map's score at the same points.
    before: Estimate | None = None
    #: The taught map's score. None without enough check points.
    score: Estimate | None = None
    curve: tuple[CurvePoint, ...] = ()
    causes: Causes | None = None
    #: What a statement quotes, whatever the metric: for classes, and for numbers.
    accuracy: MapAccuracy | None = None
    rmse: Estimate | None = None
    #: The mean of the map less the truth, which corrects the map's own mean.
    bias: Estimate | None = None
    #: The texts of the warnings about the new labels. A run's others are of the first model.
    limits: tuple[str, ...] = ()

    @property
    def why(self) -> str:
        """Sentences on why the first map was wrong, with the largest cause first."""
        if self.causes is None:
            return tr("The first map was right at every check point.") if self.score else ""
        largest_first = sorted(self._causes(self.causes), key=lambda cause: -cause[0])
        names = listed(self.new_classes)
        lines = (
            text.format(share=share, names=names)
            for share, text in largest_first
            if share >= LEAST_CAUSE
        )
        return sentences(*lines)

    @property
    def next_step(self) -> str:
        """The advice on whether to go on labelling, in words."""
        if self.advice == "unmeasured":
            return tr(
                "Hand-picked labels teach the map, but cannot measure it. For a score, label at "
                "least {count} of its check points.",
                count=LEAST_CHECK_POINTS,
            )
        return {
            "met": tr("You can stop: the required score is met, however often you have looked."),
            "stalled": tr(
                "More labels no longer improve the map, and only narrow its interval. A better one "
                "needs better predictors."
            ),
            "go on": tr("More labels are likely to help. Label the next check points."),
        }[self.advice]

    def _causes(self, causes: Causes) -> list[tuple[float, str]]:
        """Return each cause's share, with its sentence still to be formatted."""
        unseen = tr("{share:.0%} of the first map's error is in classes that it lacked: {names}.")
        mix = tr("{share:.0%} of the first map's error comes from another mix of classes here.")
        look = tr("{share:.0%} of the first map's error is in classes that look different here.")
        if self.classes is None:
            unseen = tr("{share:.0%} of the first map's error is at values beyond its labels'.")
            mix = tr("{share:.0%} of the first map's error comes from another general level here.")
            look = tr("{share:.0%} of the first map's error is in values that look different here.")
        hard = tr("{share:.0%} of the first map's error is not mended yet.")
        if self.advice == "stalled":
            hard = tr(
                "{share:.0%} of the first map's error is on land that is hard even with labels."
            )
        return [
            (causes.unseen, unseen),
            (causes.mix, mix),
            (causes.appearance, look),
            (causes.hard, hard),
        ]

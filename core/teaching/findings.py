"""What teaching has found, for the log, the report, the dock and the statement."""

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
    """The held-out score of the map that the first so many check points teach."""

    labels: int
    score: Estimate


@dataclass(frozen=True)
class Teaching:
    """The `score` rests on `check_points`. Without enough of them, it is None."""

    check_points: int
    skipped: int
    #: Hand-picked points and polygons, which teach but measure nothing.
    hand_picked: int
    #: All classes of the taught map, and those of them that the first labels lack.
    classes: tuple[str, ...] | None
    new_classes: tuple[str, ...]
    #: How far the first model still counts, from 0 to 1.
    trust: float
    #: "met", "stalled", "go on", or without a score "unmeasured".
    advice: str
    required: float | None
    #: The first map's score at the same points, and the taught map's.
    before: Estimate | None = None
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
        """Why the first map was wrong, with the largest cause first."""
        if self.causes is None:
            return tr("The first map was right at every check point.") if self.score else ""
        named = sorted(self._causes(self.causes), key=lambda cause: -cause[0])
        names = listed(self.new_classes)
        lines = (t.format(share=s, names=names) for s, t in named if s >= LEAST_CAUSE)
        return sentences(*lines)

    @property
    def next_step(self) -> str:
        """Whether to go on labelling."""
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

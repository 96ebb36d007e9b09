"""The output of check points: a random sample of places to label in order to measure a map."""

from __future__ import annotations

from ...core.fieldwork.check_points import CHECK_COUNT, CheckPoints
from ...core.language import tr
from ...core.progress import Progress
from ...core.samples.labels.values import Labels
from .. import compat, styles
from ..arguments import Arguments
from ..outputs import Outputs
from ..tables import check_point_table
from .form import Form


def add_check_points(form: Form, *, by_default: bool = True) -> None:
    """Add the number of check points, and their layer as an output."""
    form.advanced.added.integer(
        "CHECK_COUNT",
        tr("Number of check points"),
        tr("Four times as many halve the interval."),
        CHECK_COUNT,
        least=10,
    )
    form.layer_output(
        "CHECK_POINTS",
        tr("Check points"),
        tr(
            "The places whose labels would settle the score of the target image, or else of "
            "the map. Fill in their labels in order, and give them to Map accuracy and areas, "
            "to Diagnose as the target labels, or to Improve the map as new labels."
        ),
        compat.POINT_LAYER,
        by_default=by_default,
    )


def check_count(arguments: Arguments) -> int:
    """Return how many check points to draw."""
    return int(arguments["CHECK_COUNT"] or CHECK_COUNT)


def write_check_points(
    points: CheckPoints | None, labels: Labels, outputs: Outputs, progress: Progress
) -> None:
    """Write the check points, if there are any and they are wanted."""
    if points and outputs.wanted("CHECK_POINTS"):
        outputs.layer("CHECK_POINTS", check_point_table(points, labels), progress, styles.sites)

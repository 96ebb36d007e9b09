"""The dock's charts of a record, each with its figures and a line on how to read it.

A "view" is the name of one kind of chart, such as "matrix".
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from matplotlib.axes import Axes

from ..errors import InputError
from ..language import tr
from . import chart_tables
from .chart_tables import ChartTable
from .class_names import with_class_names
from .plots import (
    autocorrelation,
    classes,
    diagnosis,
    distances,
    improvement,
    scores,
    spectra,
    teaching,
)
from .record import Record

#: The lines of text that a plot with named rows needs beside those rows.
_AXIS_LINES = 7


@dataclass(frozen=True)
class Chart:
    """A plot that can be drawn on any axes, with the table of its figures."""

    draw: Callable[[Axes], None]
    table: ChartTable
    #: How to read the plot.
    guide: str
    #: What the plot shows for these data, in words.
    finding: str = ""
    #: The lines of text that its height must have room for.
    lines: int = 0


def view_titles() -> dict[str, str]:
    """Return the title of every view, in the order in which they are offered."""
    return {
        "learning": tr("What the new labels have taught"),
        "drop": tr("Why the score drops"),
        "gains": tr("What helped, and what hurt"),
        "importance": tr("Which predictors only tell the place"),
        "folds": tr("Scores by fold"),
        "curve": tr("Buffer curve"),
        "matrix": tr("Error matrix"),
        "classes": tr("Scores by class"),
        "fit": tr("Predicted against observed"),
        "spectra": tr("Spectra of a block"),
        "distances": tr("Distances to training"),
        "correlogram": tr("Correlogram"),
        "residuals": tr("Semivariogram of the residuals"),
        "semivariogram": tr("Semivariogram of the image"),
        "comparison": tr("Comparison with another run"),
    }


def charts_of(record: Record) -> dict[str, Callable[[], Chart]]:
    """Return, for each view that a record has the data for, a function that makes its chart.

    The record's parts decide, not its algorithm. Views that need more than a record are left out.
    """
    record = with_class_names(record)
    evaluation = record.get("evaluation") or {}
    ranges = record.get("ranges") or {}
    spatial = evaluation.get("spatial") or {}
    # By view: the data that it draws, or something false if the record lacks what it needs.
    parts = {
        "learning": (record.get("teaching") or {}).get("curve") and record,
        "drop": record.get("diagnosis") and record,
        **dict.fromkeys(("gains", "importance"), record.get("improvement") and record),
        "folds": evaluation.get("matched") and record.get("split") and record,
        "curve": record.get("curve") and record,
        "matrix": spatial.get("matrix") and record,
        "classes": spatial.get("classes") and evaluation.get("random") and record,
        "fit": evaluation and record.get("fit"),
        "distances": record.get("split") and record.get("distances"),
        "correlogram": record.get("correlation"),
        "residuals": ranges.get("residual"),
    }
    return {view: partial(_view, view, part) for view, part in parts.items() if part}


def semivariogram_chart(curves: Sequence[Record]) -> Chart:
    """Return the chart of one semivariogram, or of several that are scaled to their peaks."""
    if len({curve["unit"] for curve in curves}) > 1:
        raise InputError(
            "These semivariograms measure distance in different units, so they share no axis."
        )
    finding = "\n".join(map(_finding, curves))
    if len(curves) == 1:
        guide = tr(
            "Two places differ more the further apart they are, until the curve levels off. "
            "Within that distance, the range, a place gives away something about its neighbours."
        )
        return _chart(autocorrelation.semivariogram, _one_curve, curves[0], guide, finding)
    guide = tr(
        "Each curve is scaled to its own peak, and dashed lines mark the ranges. The later a "
        "curve levels off, the further its values resemble each other."
    )
    draw = autocorrelation.overlaid_semivariograms
    lines = 14 + len(curves)
    return _chart(draw, chart_tables.semivariograms, curves, guide, finding, lines)


def spectra_chart(block: Record) -> Chart:
    """Return the chart of a class's spectra in one block, against its training samples'."""
    guide = tr(
        "Lines are means, and shading one standard deviation. Where the block leaves the training "
        "shading, the model meets spectra that it has not learnt."
    )
    finding = "" if block["training"]["count"] else tr("This fold trains without this class.")
    return _chart(spectra.block_spectra, chart_tables.block_spectra, block, guide, finding)


def _chart(
    draw: Callable[[Axes, Any], None],
    tabulate: Callable[[Any], ChartTable],
    data: Any,
    guide: str,
    finding: str = "",
    lines: int = 0,
) -> Chart:
    return Chart(lambda axes: draw(axes, data), tabulate(data), guide, finding, lines)


def _one_curve(curve: Record) -> ChartTable:
    return chart_tables.semivariograms([curve])


def _finding(curve: Record) -> str:
    return tr("Semivariogram of {name}: {finding}.", name=curve["name"], finding=curve["finding"])


def _view(view: str, part: Record) -> Chart:
    """Return a view's chart of the `part` of a record that it draws."""
    draw, tabulate = _VIEWS[view]
    finding = ""
    lines = 0
    if view == "curve":
        finding = part["curve"]["finding"]
    elif view == "correlogram":
        finding = tr("Autocorrelation of {name}.", name=part["name"])
    elif view == "residuals":
        finding = _finding(part)
    elif view in ("matrix", "classes") and part["samples"]["classes"]:
        lines = min(len(part["samples"]["classes"]), classes.MOST_NAMES) + _AXIS_LINES
    elif view == "importance":
        lines = len(improvement.shown_predictors(part)) + _AXIS_LINES
    return _chart(draw, tabulate, part, _guides()[view], finding, lines)


_VIEWS: dict[str, tuple[Callable[[Axes, Any], None], Callable[[Any], ChartTable]]] = {
    "learning": (teaching.learning_curve, chart_tables.learning_curve),
    "drop": (diagnosis.waterfall, chart_tables.waterfall),
    "gains": (improvement.gains, chart_tables.gains),
    "importance": (improvement.importance, chart_tables.importance),
    "folds": (scores.fold_scores, chart_tables.fold_scores),
    "curve": (diagnosis.buffer_curve, chart_tables.buffer_curve),
    "matrix": (classes.error_matrix, chart_tables.error_matrix),
    "classes": (classes.class_scores, chart_tables.class_scores),
    "fit": (scores.predicted_against_observed, chart_tables.predicted_against_observed),
    "distances": (distances.against_map, chart_tables.distances),
    "correlogram": (autocorrelation.correlogram, chart_tables.correlogram),
    "residuals": (autocorrelation.residual_semivariogram, _one_curve),
}


def _guides() -> dict[str, str]:
    """Return, by view, the line on how to read it."""
    return {
        "learning": tr(
            "The map's score as more check points are used for training, with its 95 % "
            "interval. Each score is measured at all the check points."
        ),
        "drop": tr(
            "From the left, each grey bar is what one cause takes from the random score. Thin "
            "lines are 95 % intervals."
        ),
        "gains": tr(
            "Each model against the plain one, with 95 % intervals. The map averages the blue ones."
        ),
        "importance": tr(
            "What the plain model's score loses when a predictor is shuffled. One that matters "
            "only under random folds tells the place, not the land."
        ),
        "folds": tr(
            "Each dot is one test, and each line the pooled score. Spatial dots that score worse "
            "mean that the model does worse away from its labels."
        ),
        "curve": tr(
            "The buffer takes away training samples near the test; the control takes away as many "
            "at random. Use the width from which the gap between the two stops growing."
        ),
        "matrix": tr(
            "Each column shows what one true class was taken for under the spatial split, over all "
            "repeats. Dark cells off the diagonal are common mistakes."
        ),
        "classes": tr(
            "1 is perfect. A long line is a class that is only recognised near its labels. One "
            "that is mostly absent from training when it is tested cannot be assessed."
        ),
        "fit": tr(
            "Each mark is a sample of the first repeat. Perfect predictions lie on the line."
        ),
        "distances": tr(
            "Folds estimate this map's score when their curve follows the map's. Left of it, the "
            "test is easier than the map; right of it, harder."
        ),
        "correlogram": tr(
            "Places at a distance are more alike than chance while Moran's I is above the grey "
            "band and Geary's C below 1. That is a risk of leakage, not proof of it."
        ),
        "residuals": tr(
            "This is the likeness of neighbours that their labels do not explain, which a model "
            "can memorise. The automatic buffer starts from the distance at which the curve levels "
            "off."
        ),
    }

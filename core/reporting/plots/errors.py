"""Plots of where errors lie, and of how unlike the training samples a scene is."""

from __future__ import annotations

import numpy as np
from matplotlib.axes import Axes

from ...language import tr
from ...phrases import figure, unit_name
from ...splits.distances import QUANTILES
from ...statistics.metrics import metrics_for
from .. import palette
from ..record import Record
from ..sides import side_legend
from .axes import label_axes, legend_below
from .maps import draw_map


def spots(axes: Axes, thumbnail: Record) -> None:
    """Draw a map of the blocks that are hot or cold spots of error."""
    legend = {
        1: (tr("hot spot"), palette.VERMILION),
        0: (tr("as expected"), palette.PALE),
        -1: (tr("cold spot"), palette.BLUE),
    }
    draw_map(axes, thumbnail, thumbnail["code"], legend)


def blocks(axes: Axes, record: Record) -> None:
    """Draw each block's error against the error that the same labels have overall."""
    by_block = {key: np.array(values) for key, values in record["error_map"]["blocks"].items()}
    sizes = 8 + 110 * by_block["samples"] / by_block["samples"].max()
    for spot, marker, colour, label in (
        (0, "o", palette.GREY, tr("as expected")),
        (-1, "v", palette.BLUE, tr("cold spot")),
        (1, "^", palette.VERMILION, tr("hot spot")),
    ):
        chosen = by_block["spot"] == spot
        x = by_block["expected"][chosen]
        y = by_block["error"][chosen]
        axes.scatter(x, y, sizes[chosen], colour, marker=marker, alpha=0.75, lw=0)
        axes.plot([], [], marker, c=colour, label=label)
    ends = [by_block["expected"].min(), by_block["expected"].max()]
    axes.plot(ends, ends, c=palette.INK, lw=1)
    label_axes(axes, tr("Error of the same labels overall"), _error_name(record))
    legend_below(axes, 3)


def by_distance(axes: Axes, record: Record) -> None:
    """Draw the score by distance to training, and what the mix of labels alone would give.

    Numbers show their error instead, since R² needs a spread.
    """
    rings = record["error_map"]["by_distance"]
    classes = bool(record["samples"]["classes"])
    table = [
        [*map(ring["error"].get, ("value", "low", "high")), ring["expected"]] for ring in rings
    ]
    errors = np.array(table, float)
    plotted = 1 - errors if classes else errors
    value, low, high, expected = plotted.T
    distance = [ring["key"] for ring in rings]
    axes.fill_between(distance, low, high, color=palette.BLUE, alpha=0.15, lw=0)
    axes.plot(distance, value, "o-", ms=4, c=palette.BLUE, label=tr("measured"))
    axes.plot(distance, expected, "s--", ms=3, c=palette.ORANGE, label=tr("from the label mix"))
    axes.set_xlim(left=0)
    unit = unit_name(record["samples"]["unit"])
    title = _usual_score(record) if classes else _error_name(record)
    label_axes(axes, tr("Distance to training ({unit})", unit=unit), title)
    legend_below(axes, 2)


def expected(axes: Axes, record: Record) -> None:
    """Draw a map of the error to expect where there are no labels, in three grades."""
    names = (tr("small errors"), tr("middling"), tr("large errors"))
    if record["samples"]["classes"]:
        names = (tr("over 80 % right"), tr("50 to 80 %"), tr("under 50 %"))
    colours = (palette.SKY, palette.YELLOW, palette.VERMILION)
    thumbnail = record["unlabelled"]["thumbnail"]
    draw_map(axes, thumbnail, thumbnail["code"], dict(enumerate(zip(names, colours))))


def disagreement(axes: Axes, record: Record) -> None:
    """Draw where two judged maps differ, and which is probably right there."""
    judged = record["judged"]
    thumbnail = record["disagreement"]
    legend = side_legend(judged["name"], judged["other"]["name"])
    draw_map(axes, thumbnail, thumbnail["code"], legend)


def outside(axes: Axes, coverage: Record) -> None:
    """Draw a map of the pixels inside and outside the area of applicability."""
    legend = {0: (tr("inside"), palette.SKY), 1: (tr("outside"), palette.VERMILION)}
    draw_map(axes, coverage["sketch"], coverage["sketch"]["code"], legend)


def dissimilarities(axes: Axes, coverage: Record) -> None:
    """Draw the cumulative dissimilarity index of the scene's pixels and of the test samples."""
    applicability = coverage["applicability"]
    axes.plot(coverage["quantiles"], QUANTILES, c=palette.INK, lw=2.2, label=tr("the scene"))
    axes.plot(applicability["held_out"], QUANTILES, c=palette.BLUE, label=tr("test samples"))
    axes.set_xlim(0, max(coverage["quantiles"][97], 1.5 * applicability["threshold"]) or 1)
    axes.set_ylim(0, 1.02)
    _finish(axes, applicability, tr("Share up to this dissimilarity"))


def score_by_dissimilarity(axes: Axes, record: Record) -> None:
    """Draw the test samples' score by dissimilarity index, with the fitted curve."""
    applicability = record["coverage"]["applicability"]
    axes.plot(
        applicability["dissimilarity"],
        applicability["score"],
        "o",
        ms=4,
        c=palette.BLUE,
        label=tr("measured"),
    )
    along = [0, *applicability["dissimilarity"], applicability["threshold"]]
    fitted = [applicability["fitted"][0], *applicability["fitted"], applicability["fitted"][-1]]
    axes.plot(along, fitted, c=palette.INK, lw=1.2, label=tr("fitted"))
    axes.set_xlim(left=0)
    axes.set_ylim(min(axes.get_ylim()[0], 0), 1.03)
    _finish(axes, applicability, _usual_score(record))


def _finish(axes: Axes, applicability: Record, title: str) -> None:
    """Mark the threshold of the area of applicability, and add the titles and the legend."""
    label = tr("threshold {value}", value=figure(float(f"{applicability['threshold']:.2g}")))
    axes.axvline(applicability["threshold"], c=palette.VERMILION, ls="--", lw=1.2, label=label)
    label_axes(axes, tr("Dissimilarity index"), title)
    legend_below(axes, 3)


def _usual_score(record: Record) -> str:
    """Return the title of overall accuracy or R².

    Only these two can be taken over any part of the samples, whatever METRIC is.
    """
    return metrics_for(record["samples"]["classes"])[0].title


def _error_name(record: Record) -> str:
    return (
        tr("Share of wrong classes") if record["samples"]["classes"] else tr("Mean absolute error")
    )

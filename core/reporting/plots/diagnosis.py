"""Plots of the score's drop by cause (a waterfall), and of the score by buffer width."""

from __future__ import annotations

import numpy as np
from matplotlib.axes import Axes

from ...language import tr
from ...phrases import figure, unit_name
from .. import palette
from ..record import Record
from ..view_model import drop_by_cause, metric_of, score_name
from .axes import label_axes, legend_below


def waterfall(axes: Axes, record: Record) -> None:
    """Draw the random score, a floating bar for each cause's loss, and the score that is left."""
    diagnosis = record["diagnosis"]
    bars = drop_by_cause(record)
    level = 0.0
    metric = metric_of(record)
    for position, bar in enumerate(bars):
        estimate = bar.estimate
        colour = bar.colour
        value = estimate["value"]
        ends = np.array([estimate["low"], estimate["high"]], float)
        if colour:  # A score, and not a loss.
            start = 0.0
            level = value
            text = metric.text(value)
        else:
            start = level
            level = start - metric.sign * value
            ends = start - metric.sign * ends
            text = metric.text(level - start)
            text = f"+{text}" if float(text) > 0 else text
        axes.bar(position, level - start, 0.64, start, color=colour or palette.GREY)
        axes.plot([position] * 2, ends, c=palette.INK, lw=1)
        if position + 1 < len(bars):
            axes.hlines(level, position - 0.32, position + 1.32, color=palette.INK, lw=0.5)
        top = np.nanmax([start, level, *ends])
        axes.annotate(
            text.replace("-", "\N{MINUS SIGN}"),
            (position, top),
            (0, 3),
            textcoords="offset points",
            ha="center",
            size="small",
        )
    axes.axhline(diagnosis["no_skill"], c=palette.INK, ls=":", lw=1, label=tr("no skill"))
    for name, score, colour, line in (
        (tr("spatial"), diagnosis["target"] and diagnosis["spatial"]["value"], palette.BLUE, "-"),
        (tr("whole sites"), record["results"]["SCORE_SITES"], palette.GREEN, "-."),
        (tr("required"), diagnosis["evidence"]["required"], palette.VERMILION, "--"),
    ):
        if score is not None:
            axes.axhline(score, c=colour, ls=line, lw=1, label=name, zorder=0)
    axes.set_xticks(range(len(bars)))
    names = [bar.name.replace(" ", "\n").replace("-", "-\n") for bar in bars]
    axes.set_xticklabels(names, size="x-small")
    low, high = axes.dataLim.intervaly
    ceiling = 1 if metric.sign > 0 else high
    axes.set_ylim(min(low * 1.05, 0), max(high + 0.09 * (ceiling - min(low, 0)), ceiling))
    label_axes(axes, "", score_name(record))
    legend_below(axes, 3, drop=0.16)


def buffer_curve(axes: Axes, record: Record) -> None:
    """Draw the score by buffer width, and its control, which drops as many samples at random."""
    curve = record["curve"]
    _band(axes, curve, "control", "s--", palette.ORANGE, tr("control"))
    _band(axes, curve, "score", "o-", palette.BLUE, tr("buffered"))
    label_axes(axes, buffer_title(curve), score_name(record))
    legend_below(axes, 2)


def buffer_gap(axes: Axes, curve: Record) -> None:
    """Draw the gap between the buffered score and its control, with the plateau and the range."""
    axes.axhline(0, c=palette.GREY, lw=0.8)
    _band(axes, curve, "difference", "o-", palette.GREEN, tr("gap"))
    for name, label, line, colour in (
        ("plateau", tr("plateau {distance}"), "-.", palette.INK),
        ("range", tr("range {distance}"), "--", palette.VERMILION),
    ):
        if curve[name] is not None and curve[name] <= curve["steps"][-1]["width"] * 1.5:
            axes.axvline(
                curve[name],
                c=colour,
                ls=line,
                lw=1.2,
                label=label.format(distance=figure(curve[name])),
            )
    label_axes(axes, buffer_title(curve), tr("Gap"))
    legend_below(axes, 3)


def buffer_title(curve: Record) -> str:
    """Return an axis title such as "Buffer (m)"."""
    return tr("Buffer ({unit})", unit=unit_name(curve["unit"]))


def _band(axes: Axes, curve: Record, part: str, style: str, colour: str, label: str) -> None:
    """Draw one estimate of the curve's steps as a line, with its interval shaded."""
    widths = [step["width"] for step in curve["steps"]]
    value, low, high = (
        np.array([step[part][key] for step in curve["steps"]], float)
        for key in ("value", "low", "high")
    )
    axes.fill_between(widths, low, high, color=colour, alpha=0.15, lw=0)
    axes.plot(widths, value, style, ms=4, c=colour, label=label)

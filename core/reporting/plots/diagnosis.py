"""The waterfall of the drop, and the buffer curve."""

from __future__ import annotations

import numpy as np
from matplotlib.axes import Axes

from ...language import tr
from ...phrases import figure, unit_name
from .. import palette
from ..record import Record
from .axes import label_axes, legend_below, score_name


def waterfall_bars(record: Record) -> list[tuple[str, Record, str | None]]:
    """Each bar's name and estimate. Scores have a colour, and the losses between them none."""
    diagnosis = record["diagnosis"]
    parts = diagnosis["evidence"]["parts"]
    bars = [
        (tr("Random"), diagnosis["beside"], palette.ORANGE),
        (tr("Sample\nsize"), parts["sample_size"], None),
    ]
    if record["samples"]["classes"]:
        bars.append((tr("Unseen\nclasses"), parts["unseen_classes"], None))
    bars += [
        (tr("Leakage"), parts["leakage"], None),
        (tr("Spatial"), diagnosis["spatial"], palette.BLUE),
    ]
    if diagnosis["target"]:
        bars += [
            (tr("Shift"), parts["shift"], None),
            (tr("Target"), diagnosis["target"]["score"], palette.GREEN),
        ]
    return bars


def waterfall(axes: Axes, record: Record) -> None:
    diagnosis, bars = record["diagnosis"], waterfall_bars(record)
    level = 0.0
    for position, (_, found, colour) in enumerate(bars):
        value, ends = found["value"], np.array([found["low"], found["high"]], float)
        if colour:
            start, level, text = 0.0, value, f"{value:.2f}"
        else:
            start, level, ends = level, level - value, level - ends
            text = f"{-value:+.2f}" if abs(value) >= 0.005 else "0.00"
        axes.bar(position, level - start, 0.64, start, color=colour or palette.GREY)
        axes.vlines(position, *ends, color=palette.INK, lw=1)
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
    if diagnosis["evidence"]["required"] is not None:
        axes.axhline(
            diagnosis["evidence"]["required"], c=palette.VERMILION, ls="--", label=tr("required")
        )
    axes.set_xticks(range(len(bars)))
    axes.set_xticklabels(
        [name for name, _, _ in bars], size="x-small" if len(bars) > 5 else "small"
    )
    low, high = axes.dataLim.intervaly
    axes.set_ylim(min(low * 1.05, 0), max(high + 0.09 * (1 - min(low, 0)), 1))
    label_axes(axes, "", score_name(record))
    legend_below(axes, 2, drop=0.16)


def buffer_curve(axes: Axes, record: Record) -> None:
    curve = record["curve"]
    _band(axes, curve, "control", "s--", palette.ORANGE, tr("control"))
    _band(axes, curve, "score", "o-", palette.BLUE, tr("buffered"))
    label_axes(axes, buffer_title(curve), score_name(record))
    legend_below(axes, 2)


def buffer_gap(axes: Axes, curve: Record) -> None:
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
    label_axes(axes, buffer_title(curve), tr("Control minus buffered score"))
    legend_below(axes, 3)


def buffer_title(curve: Record) -> str:
    return tr("Buffer ({unit})", unit=unit_name(curve["unit"]))


def _band(axes: Axes, curve: Record, part: str, style: str, colour: str, label: str) -> None:
    widths = [step["width"] for step in curve["steps"]]
    value, low, high = (
        np.array([step[part][key] for step in curve["steps"]], float)
        for key in ("value", "low", "high")
    )
    axes.fill_between(widths, low, high, color=colour, alpha=0.15, lw=0)
    axes.plot(widths, value, style, ms=4, c=colour, label=label)

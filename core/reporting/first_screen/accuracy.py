"""The first screen of a finished map that fresh points have measured."""

from __future__ import annotations

from dataclasses import replace

from ...language import tr
from ...phrases import counted
from ..record import Record
from ..view_model import metric_of, score_card
from .judging import difference_card
from .parts import Headline

#: A smaller unmapped share would be shown as 0.0 %.
LEAST_UNMAPPED = 0.0005


def accuracy_headline(record: Record) -> Headline:
    """Return a map's measured accuracy, and the points that it rests on."""
    points = record["points"]
    metric = metric_of(record)
    advice = tr("Quote it for this map: it was measured there.")
    if record["numbers"]:
        titles = {"rmse": tr("RMSE"), "bias": tr("Bias"), "r2": "R²"}
        cards = tuple(
            score_card(
                replace(metric, scale=1) if key == "r2" else metric,
                title,
                record["numbers"][key],
                advice,
            )
            for key, title in titles.items()
        )
    else:
        overall = record["assessment"]["accuracy"]["overall"]
        cards = (score_card(metric, tr("Overall accuracy"), overall, advice),)
    basis = tr("Points planned: {planned:,}, labelled: {labelled:,}, skipped: {skipped:,}.")
    basis = basis.format(**points) if points else ""
    screen = Headline(tr("How good is my map?"), cards, basis, accuracy_caveats(record))
    other = record["other_map"]
    if other is None:
        return screen
    difference = difference_card(record, other["name"], other["other_name"], other["difference"])
    return replace(
        screen,
        cards=(*cards, difference),
        why=tr("Which map is better?"),
        code="inconclusive" if other["better"] == "open" else "none",
        title=str(other["finding"]),
    )


def accuracy_caveats(record: Record) -> tuple[str, ...]:
    """Return what a map's accuracy leaves out: a part of the area, and some of the points."""
    has_area = "AREA" in record.get("inputs", {})
    caveats = unmapped_caveats(record["unmapped"] or 0, bool(record["numbers"]), has_area)
    points = record["points"]
    if points and points["skipped"]:
        caveats.append(skipped_caveat(points["skipped"]))
    return tuple(caveats)


def unmapped_caveats(unmapped: float, of_numbers: bool, has_area: bool) -> list[str]:
    """Return a sentence on the share of an area, or of a map's extent, that is `unmapped`."""
    if unmapped < LEAST_UNMAPPED:
        return []
    # Near either end, whole per cents would read as 0 % or 100 %.
    share = f"{unmapped:.0%}" if 0.01 <= unmapped <= 0.99 else f"{unmapped:.1%}"
    of_area = tr("{share} of the area has no class, and is not in these figures.")
    of_extent = tr("{share} of the map's extent has no class, and is not in these figures.")
    if of_numbers:
        of_area = tr("{share} of the area has no value, and is not in these figures.")
        of_extent = tr("{share} of the map's extent has no value, and is not in these figures.")
    return [(of_area if has_area else of_extent).format(share=share)]


def skipped_caveat(count: int) -> str:
    """Return what it means for a score that some of its points were skipped."""
    return tr(
        "Labelling skipped {points}. Those are often the hard ones, so rely on the "
        "interval, which allows for that.",
        points=counted(count, "point"),
    )

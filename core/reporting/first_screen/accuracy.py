"""The first screen of a finished map that fresh points have measured."""

from __future__ import annotations

from dataclasses import replace

from ...language import tr
from ...phrases import counted
from ..record import Record
from ..view_model import metric_of, score_card
from .judging import difference_card
from .parts import Headline, Step

#: A smaller unmapped share would be shown as 0.0 %.
LEAST_UNMAPPED = 0.0005
#: More points are advised for an interval wider than this share of the metric's scale. It is a
#: convention: for an accuracy, 0.05 to either side.
WIDE_INTERVAL = 0.1


def accuracy_headline(record: Record) -> Headline:
    """Return a map's measured accuracy, the points that it rests on, and the next steps."""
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
    screen = replace(screen, steps=_next_steps(record))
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


def _next_steps(record: Record) -> tuple[Step, ...]:
    """Return what to quote, whether more points are needed, and where the map is weakest."""
    if record["numbers"]:
        score = record["numbers"]["rmse"]
        quote = tr("Quote the RMSE with its interval. For a client, use the accuracy statement.")
    else:
        score = record["assessment"]["accuracy"]["overall"]
        quote = tr(
            "Quote the accuracy with its interval, and the estimated areas rather than the mapped "
            "ones. For a client, use the accuracy statement."
        )
    steps = [Step(quote)]
    if _is_wide(record, score):
        more = tr("For an interval half as wide, label a sample about four times as large.")
        steps.append(Step(more, algorithm="samplingplan"))
    if record["assessment"]:
        steps += _mend_weakest_class(record)
    return tuple(steps)


def _is_wide(record: Record, score: Record) -> bool:
    if score["low"] is None or score["high"] is None:
        return False
    return bool(score["high"] - score["low"] > WIDE_INTERVAL * metric_of(record).scale)


def _mend_weakest_class(record: Record) -> list[Step]:
    """Return the step on the two classes whose confusion costs most area, if any are confused."""
    accuracy = record["assessment"]["accuracy"]
    errors = [
        (share or 0, mapped, true)
        for mapped, shares in zip(accuracy["classes"], accuracy["shares"])
        for true, share in zip(accuracy["classes"], shares)
        if mapped != true
    ]
    share, mapped, true = max(errors, default=(0, "", ""))
    if not share:
        return []
    text = tr(
        "The largest error in the sample is '{true}' mapped as '{mapped}', on about {share:.1%} of "
        "the map. For a better map, add training data of both, and measure it with new points.",
        true=true,
        mapped=mapped,
        share=share,
    )
    return [Step(text, algorithm="improve")]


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

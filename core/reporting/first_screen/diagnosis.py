"""The first screen of a diagnosis, and of an evaluation."""

from __future__ import annotations

import re
from dataclasses import replace

from ...language import tr
from ...phrases import listed, sentences
from ..record import Record
from ..view_model import Card, area_cards, metric_of, score_card, score_name, scored
from .parts import MOST_STEPS, Headline, Step

#: Smaller differences between scores, as shares of their scale, go unexplained.
SLIGHT = 0.015


def diagnosis_headline(record: Record) -> Headline:
    """Return the scores to expect, the verdict and its next steps."""
    verdict = record["diagnosis"]["verdict"]
    actions = verdict["actions"] or [""] * len(verdict["next_steps"])
    steps = []
    for note in (note for note in record["notes"] if note["drop"] and "RASTER" in record["inputs"]):
        bands = _band_names(record, note["drop"])
        text = tr("Leave out {bands}, and diagnose again.", bands=listed(bands, 4))
        steps.append(Step(text, "drop", ", ".join(bands)))
    for text, action in zip(verdict["next_steps"], actions):
        if action != "drop" or not steps:
            steps.append(Step(str(text), "" if action == "drop" else action))
    title, meaning = _verdicts()[verdict["code"]]
    return Headline(
        tr("How good will my map be?"),
        _scores(record),
        _basis(record),
        why=tr("Why is that less than I measured?")
        if _falls(record)
        else tr("Can I trust a random split?"),
        code=verdict["code"],
        title=title,
        meaning=sentences(*_reasons(record)) or meaning,
        sentence=str(verdict["sentence"]),
        steps=tuple(steps[:MOST_STEPS]),
        further_steps=tuple(steps[MOST_STEPS:]),
        details=((tr("Limits"), [*map(str, verdict["limits"])]),),
    )


def _values(record: Record) -> dict[str, float]:
    """The scores that exist, turned so that higher is better, as shares of their scale."""
    diagnosis, metric, unlabelled = (
        record["diagnosis"],
        metric_of(record),
        record["unlabelled"] or {},
    )
    target = diagnosis["target"] or unlabelled.get("target") or {}
    every = {name: (diagnosis[name] or {}).get("value") for name in ("beside", "map", "new_region")}
    every.update(tested=(unlabelled.get("map") or {}).get("tested"))
    every.update(target=target.get("score", {}).get("value"))
    return {
        name: metric.sign * value / metric.scale
        for name, value in every.items()
        if value is not None
    }


def _falls(record: Record) -> bool:
    values = _values(record)
    return values["beside"] - values.get("target", values.get("map", values["beside"] - 1)) > SLIGHT


def _reasons(record: Record) -> list[str]:
    """From the random score to the map's in steps, and whatever stands in a surprising order."""
    values, metric = _values(record), metric_of(record)
    shown = {
        name: scored(metric, metric.sign * value * metric.scale) for name, value in values.items()
    }

    def above(first: str, second: str, by: float = SLIGHT) -> bool:
        known = first in values and second in values and shown[first] != shown[second]
        return known and values[first] - values[second] > by

    if "map" not in values or record["diagnosis"]["verdict"]["quotable"] is False:
        return [""]
    lines = [tr("A random split gives {beside}, by testing beside the training pixels.")]
    if above("beside", "tested"):
        lines.append(
            tr("Tested at the map's own distance from the labels, the model scores {tested}.")
        )
    if above("tested", "map"):
        lines.append(
            tr("The map's own pixels look harder than the labelled ones, which leaves {map}.")
        )
    elif above("map", "tested") or above("map", "beside", 0):
        lines.append(
            tr("The map's own pixels look easier than the labelled ones, which gives {map}.")
        )
    if above("new_region", "map", 0):
        lines.append(
            tr(
                "The score for new places is better, since it counts only pixels like those that "
                "you labelled."
            )
        )
    if above("new_region", "beside", 0):
        lines.append(tr("It can beat the random score by chance, where neighbours are of no help."))
    if above("map", "target"):
        lines.append(tr("The target is further off, or less alike, and comes to {target}."))
    elif above("target", "map"):
        lines.append(tr("The target's pixels are easier than the map's, and come to {target}."))
    return [line.format(**shown) for line in lines] if len(lines) > 1 else [""]


def _band_names(record: Record, numbers: list[int]) -> list[str]:
    """As bands are left out: by a name that can mean nothing else, or by number."""
    names = {band["number"]: str(band["name"]) for band in record["samples"]["bands"]}
    plain = {n: name for n, name in names.items() if re.fullmatch(r"[^\d,;][^,;]*", name)}
    return [plain[n] if [*names.values()].count(plain.get(n, "")) == 1 else str(n) for n in numbers]


def evaluation_headline(record: Record) -> Headline:
    """Return the scores of random and spatial folds, without a verdict."""
    return Headline(cards=_protocols(record), basis=_basis(record))


def _verdicts() -> dict[str, tuple[str, str]]:
    return {
        "none": (
            tr("No clear fault"),
            tr("Testing away from the training samples shows no clear sign of an inflated score."),
        ),
        "leakage": (
            tr("Neighbour leakage"),
            tr("A random split flatters this model: it tests on neighbours of what it trained on."),
        ),
        "generalisation": (
            tr("Failure to generalise"),
            tr("The model does poorly away from its labels, and another split will not mend that."),
        ),
        "both": (
            tr("Leakage and failure to generalise"),
            tr("A random split flatters this model, and it does poorly away from its labels."),
        ),
        "inconclusive": (
            tr("Inconclusive"),
            tr("The labels do not allow a verdict. What would settle it is listed below."),
        ),
    }


def _scores(record: Record) -> tuple[Card, ...]:
    """A target comes first, and its measured score replaces the expected one."""
    diagnosis, metric = record["diagnosis"], metric_of(record)
    *target, on_map = area_cards(record)
    if diagnosis["target"]:
        advice = tr("Quote it for the target: it was measured there.")
        target = [score_card(metric, tr("On the target"), diagnosis["target"]["score"], advice)]
    near = tr("Quote it only for places as near to labels as the labels are to each other.")
    like = tr("Quote it for a region without labels that is like the labelled one.")
    last = score_card(metric, tr("In a new region"), diagnosis["new_region"], like)
    dated = {
        "dates": (tr("On a new date"), tr("Quote it for other dates at the labelled places.")),
        "both": (tr("At a new place and date"), like),
    }
    if new := dated.get(record["split"]["protocol"]["hold_out"]):
        last = score_card(metric, new[0], diagnosis["new_region"], new[1])
    if diagnosis["evidence"]["known_fields"]:
        advice = tr("Quote it for new pixels of the labelled fields, not for new regions.")
        last = score_card(metric, tr("In known fields"), diagnosis["spatial"], advice)
    cards = (
        *target,
        on_map,
        score_card(metric, tr("Beside the labels"), diagnosis["beside"], near),
        last,
    )
    if diagnosis["verdict"]["quotable"] is False:
        advice = tr("Do not quote it: a constant answer scores {score}.")
        advice = advice.format(score=scored(metric, diagnosis["no_skill"]))
        return tuple(replace(card, advice=advice) for card in cards)
    return cards


def _protocols(record: Record) -> tuple[Card, ...]:
    arms = {
        "random": (tr("Random"), tr("Test samples lie among the training samples.")),
        "matched": (
            tr("Random, same size"),
            tr("The same, with as few training samples as the spatial split leaves."),
        ),
        "spatial": (tr("Spatial"), tr("Test samples lie apart from the training samples.")),
        "sites": (
            tr("Whole sites"),
            tr(
                "The labels lie at sites that are far apart, and each is tested by a model of the "
                "others."
            ),
        ),
    }
    metric = metric_of(record)
    cards = (
        Card(title, scored(metric, record["evaluation"][arm]["score"]["mean"]), "", advice)
        for arm, (title, advice) in arms.items()
        if record["evaluation"][arm]
    )
    gap = tr("Same-size random against spatial: the loss that sample size does not explain.")
    return (*cards, Card(tr("Gap"), scored(metric, record["evaluation"]["gap"]), "", gap))


def _basis(record: Record) -> str:
    text = tr("{measure} of {model} on {count:,} samples.")
    if record.get("diagnosis"):
        text = tr("{measure} of {model} on {count:,} samples, with 95 % intervals.")
    model, count = record["evaluation"]["model"]["name"], record["samples"]["count"]
    return text.format(measure=score_name(record), model=model, count=count)

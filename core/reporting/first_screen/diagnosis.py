"""The first screen of a diagnosis, and of an evaluation: the scores, and why they differ.

The scores go by these names: "beside" (random folds), "tested" (folds at the map's distances from
the labels), "map" (the whole map), "new_region" (spatial folds) and "target" (another image or
region).
"""

from __future__ import annotations

import re
from dataclasses import replace

from ...language import tr
from ...phrases import listed, sentences
from ...splits.distances import QUANTILES
from ..record import Record
from ..view_model import Card, area_cards, metric_of, score_card, score_name, scored
from .parts import MOST_STEPS, Headline, Step

#: Smaller differences between scores, as shares of their scale, go unexplained.
SLIGHT = 0.015
#: Training pixels are named as the cause of a map's better score if they can explain this much.
MAIN_CAUSE = 0.5


def diagnosis_headline(record: Record) -> Headline:
    """Return the scores to expect, the verdict and its next steps."""
    verdict = record["diagnosis"]["verdict"]
    steps = _next_steps(record)
    title, meaning = _verdicts()[verdict["code"]]
    return Headline(
        tr("How good will my map be?"),
        _scores(record),
        _basis(record),
        why=tr("Why is that worse than a random split's score?")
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


def _next_steps(record: Record) -> list[Step]:
    """Return the steps to take: first leaving out the bands that notes name, then the verdict's."""
    verdict = record["diagnosis"]["verdict"]
    actions = verdict["actions"] or [""] * len(verdict["next_steps"])
    steps = []
    for note in record["notes"]:
        if note["drop"] and "RASTER" in record["inputs"]:
            bands = _band_names(record, note["drop"])
            text = tr("Leave out {bands}, and diagnose again.", bands=listed(bands, 4))
            steps.append(Step(text, "drop", ", ".join(bands)))
    for text, action in zip(verdict["next_steps"], actions):
        if action != "drop" or not steps:
            steps.append(Step(str(text), "" if action == "drop" else action))
    return steps


def _values(record: Record) -> dict[str, float]:
    """Return the scores that exist, turned so that higher is better, as shares of their scale."""
    diagnosis = record["diagnosis"]
    metric = metric_of(record)
    unlabelled = record["unlabelled"] or {}
    target = diagnosis["target"] or unlabelled.get("target") or {}
    scores = {
        name: (diagnosis[name] or {}).get("value") for name in ("beside", "map", "new_region")
    }
    scores.update(tested=(unlabelled.get("map") or {}).get("tested"))
    scores.update(target=target.get("score", {}).get("value"))
    return {
        name: metric.sign * value / metric.scale
        for name, value in scores.items()
        if value is not None
    }


def _falls(record: Record) -> bool:
    """Return whether the target's score, or else the map's, is worse than the random one.

    Without either score, it is taken to be.
    """
    values = _values(record)
    expected = values.get("target", values.get("map"))
    return expected is None or values["beside"] - expected > SLIGHT


def _reasons(record: Record) -> list[str]:
    """Return sentences that lead from the random score to the map's and the target's.

    A sentence names a cause only where the record shows it. With nothing to explain, there is one
    empty sentence.
    """
    values = _values(record)
    diagnosis = record["diagnosis"]
    metric = metric_of(record)
    shown = {
        name: scored(metric, metric.sign * value * metric.scale) for name, value in values.items()
    }

    def above(first: str, second: str, by: float = SLIGHT) -> bool:
        differ = first in values and second in values and shown[first] != shown[second]
        return differ and values[first] - values[second] > by

    if "map" not in values or diagnosis["verdict"]["quotable"] is False:
        return [""]
    lines = [tr("A random split gives {beside}, by testing beside the training pixels.")]
    basis = ((record["unlabelled"] or {}).get("map") or {}).get("basis")
    if basis == "sample" and (above("beside", "map") or above("map", "beside", 0)):
        lines.append(tr("With each label weighted by the area that it stands for, it is {map}."))
    if basis == "pixels":  # Otherwise the map's score does not come from its pixels.
        if above("beside", "tested"):
            lines.append(
                tr("Tested at the map's own distance from the labels, the model scores {tested}.")
            )
        if above("tested", "map"):
            lines.append(
                tr(
                    "The estimate for the whole map is worse, {map}: its pixels look harder to "
                    "predict than the tested ones, or lie further from the labels."
                )
            )
        elif above("map", "tested") or above("map", "beside", 0):
            lines.append(_why_map_beats_tests(record, values))
    if above("new_region", "beside", 0):
        lines.append(
            tr(
                "The spatial split scores better than the random one, which can happen by chance "
                "where neighbours are of no help."
            )
        )
    if basis in ("pixels", "sample") and above("new_region", "map", 0):
        lines.append(
            tr(
                "The spatial split's {new_region} beats the map's score, but is of the labelled "
                "samples only."
            )
        )
    if above("map", "target") or above("target", "map"):
        if diagnosis["target"]:
            lines.append(tr("Measured at the target's own labels, the score is {target}."))
        else:
            lines.append(tr("Estimated from the target's own pixels, the score is {target}."))
    if len(lines) == 1:
        return [""]
    return [line.format(share=_training_share(record), **shown) for line in lines]


def _why_map_beats_tests(record: Record, values: dict[str, float]) -> str:
    """Return the sentence, still with its placeholders, on a map that scores above its tests."""
    tested = values.get("tested", values["beside"])
    rise = values["map"] - tested
    perfect = 1.0 if metric_of(record).sign > 0 else 0.0
    # What the map would gain if it were perfect at its training pixels, and as tested elsewhere.
    from_training = _training_share(record) * (perfect - tested)
    if rise > 0 and from_training >= MAIN_CAUSE * rise:
        return tr(
            "The whole map comes to {map}, since about {share:.0%} of it is its own training data. "
            "Expect worse where it has no labels."
        )
    return tr("Estimated from the map's own pixels, the score is {map}.")


def _training_share(record: Record) -> float:
    """Return the share of the map's pixels that the model trains on, or 0 if that is not known.

    These are the pixels at distance 0 from a label. With a target, the record's distances are the
    target's, and with a limit on the training size, most labelled pixels do not train.
    """
    protocol = record["split"]["protocol"]
    has_target = record["diagnosis"]["target"] or (record["unlabelled"] or {}).get("target")
    if has_target or protocol["train_per_class"] or protocol["train_share"]:
        return 0.0
    distances = record["distances"]["map"]
    shares = [share for share, distance in zip(QUANTILES, distances) if distance == 0]
    return float(max(shares, default=0))


def _band_names(record: Record, numbers: list[int]) -> list[str]:
    """Return what to write in DROP_BANDS for each band: its name if unambiguous, or its number."""
    names = {band["number"]: str(band["name"]) for band in record["samples"]["bands"]}
    all_names = list(names.values())
    # A name that starts with a digit would be read as a number, and , or ; would split it.
    plain = {n: name for n, name in names.items() if re.fullmatch(r"[^\d,;][^,;]*", name)}
    return [plain[n] if all_names.count(plain.get(n, "")) == 1 else str(n) for n in numbers]


def evaluation_headline(record: Record) -> Headline:
    """Return the scores of random and spatial folds, without a verdict, and how to get one."""
    diagnose = tr(
        "Run a diagnosis on the same inputs. It says whether the gap is more than chance, what "
        "causes it, and which score to expect of your map."
    )
    steps = (Step(diagnose, algorithm="diagnose"),)
    return Headline(cards=_protocols(record), basis=_basis(record), steps=steps)


def _verdicts() -> dict[str, tuple[str, str]]:
    """Return the title and the meaning of each verdict, by its code."""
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
    """Return a diagnosis's score cards.

    A target comes first, and its measured score replaces the expected one.
    """
    diagnosis = record["diagnosis"]
    metric = metric_of(record)
    *target, on_map = area_cards(record)
    if diagnosis["target"]:
        advice = tr("Quote it for the target: it was measured there.")
        target = [score_card(metric, tr("On the target"), diagnosis["target"]["score"], advice)]
    advice_beside = tr(
        "Quote it only for places as near to labels as the labels are to each other."
    )
    advice_region = tr("Quote it for a region without labels that is like the labelled one.")
    held_out = score_card(metric, tr("In a new region"), diagnosis["new_region"], advice_region)
    dated = {
        "dates": (tr("On a new date"), tr("Quote it for other dates at the labelled places.")),
        "both": (tr("At a new place and date"), advice_region),
    }
    hold_out = record["split"]["protocol"]["hold_out"]
    if hold_out in dated:
        title, advice = dated[hold_out]
        held_out = score_card(metric, title, diagnosis["new_region"], advice)
    if diagnosis["evidence"]["known_fields"]:
        advice = tr("Quote it for new pixels of the labelled fields, not for new regions.")
        held_out = score_card(metric, tr("In known fields"), diagnosis["spatial"], advice)
    cards = (
        *target,
        on_map,
        score_card(metric, tr("Beside the labels"), diagnosis["beside"], advice_beside),
        held_out,
    )
    if diagnosis["verdict"]["quotable"] is False:
        advice = tr("Do not quote it: a constant answer scores {score}.")
        advice = advice.format(score=scored(metric, diagnosis["no_skill"]))
        return tuple(replace(card, advice=advice) for card in cards)
    return cards


def _protocols(record: Record) -> tuple[Card, ...]:
    """Return a card for each way of splitting that was scored, and one for the gap."""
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
    """Return the line under the cards, which names the metric, the model and the sample count."""
    text = tr("{measure} of {model} on {count:,} samples.")
    if record.get("diagnosis"):
        text = tr("{measure} of {model} on {count:,} samples, with 95 % intervals.")
    model = record["evaluation"]["model"]["name"]
    count = record["samples"]["count"]
    return text.format(measure=score_name(record), model=model, count=count)

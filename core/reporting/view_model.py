"""A record at a glance, as both the report and the dock show it."""

from __future__ import annotations

from dataclasses import dataclass

from ..evaluation.metrics import metrics_for
from ..language import tr
from . import palette
from .record import Record

MISSING = "\N{EN DASH}"


@dataclass(frozen=True)
class Card:
    title: str
    value: str
    interval: str
    advice: str


@dataclass(frozen=True)
class Headline:
    """A record with neither verdict nor scores has only `details`."""

    code: str = ""
    title: str = ""
    meaning: str = ""
    sentence: str = ""
    cards: tuple[Card, ...] = ()
    basis: str = ""
    #: Lists by their titles.
    details: tuple[tuple[str, list[str]], ...] = ()


@dataclass(frozen=True)
class Bar:
    """A score, which has a `colour`; or a loss, which has a `meaning`."""

    name: str
    estimate: Record
    meaning: str = ""
    colour: str | None = None


def score_name(record: Record) -> str:
    return metrics_for(record["samples"]["classes"])[0].title


def drop_by_cause(record: Record) -> list[Bar]:
    """From the random score to the target's, or else to the spatial one."""
    diagnosis = record["diagnosis"]
    parts, target = diagnosis["evidence"]["parts"], diagnosis["target"]
    causes = {
        "sample_size": (
            tr("Sample size"),
            tr("Random score minus the same at the spatial training size"),
        ),
        "unseen_classes": (
            tr("Unseen classes"),
            tr("Further loss on test samples whose class is absent from training"),
        ),
        "label_mix": (
            tr("Label mix"),
            tr("The rest: a test has other shares of the labels than its training samples"),
        ),
        "net_leakage": (
            tr("Leakage"),
            tr(
                "The same folds with labels of a kind swapped among places, minus the spatial score"
            ),
        ),
        "net_shift": (
            tr("Shift"),
            tr("The spatial folds' models on the target against at home, label for label"),
        ),
    }
    if not record["samples"]["classes"]:
        del causes["unseen_classes"]
    losses = [Bar(name, parts[key], how) for key, (name, how) in causes.items() if parts[key]]
    end = Bar(tr("Spatial"), diagnosis["spatial"], colour=palette.BLUE)
    end = Bar(tr("Target"), target["score"], colour=palette.GREEN) if target else end
    return [Bar(tr("Random"), diagnosis["beside"], colour=palette.ORANGE), *losses, end]


def headline(record: Record) -> Headline:
    details = ((tr("Warnings"), [str(n["text"]) for n in record["notes"] if n["warning"]]),)
    if record.get("diagnosis"):
        verdict = record["diagnosis"]["verdict"]
        advice = (
            (tr("What to do next"), list(map(str, verdict["next_steps"]))),
            (tr("Limits"), list(map(str, verdict["limits"]))),
        )
        return Headline(
            verdict["code"],
            *_verdicts()[verdict["code"]],
            str(verdict["sentence"]),
            _three_scores(record["diagnosis"]),
            _basis(record),
            advice + details,
        )
    if (record.get("evaluation") or {}).get("matched"):
        return Headline(cards=_protocols(record), basis=_basis(record), details=details)
    return Headline(details=details)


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


def _three_scores(diagnosis: Record) -> tuple[Card, ...]:
    cards = [
        _card(
            tr("Beside the labels"),
            diagnosis["beside"],
            tr("Quote it only for places as near to labels as the labels are to each other."),
        ),
        _card(
            tr("Over this map"),
            diagnosis["map"],
            tr("Quote it for this map, as far as the labels are typical of it."),
        ),
        _card(
            tr("In a new region"),
            diagnosis["new_region"],
            tr("Quote it for a region without labels that is like the labelled one."),
        ),
    ]
    if diagnosis["target"]:
        advice = tr("Quote it for the target: it was measured there.")
        cards.append(_card(tr("On the target"), diagnosis["target"]["score"], advice))
    return tuple(cards)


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
    cards = (
        Card(title, _score(record["evaluation"][arm]["score"]["mean"]), "", advice)
        for arm, (title, advice) in arms.items()
        if record["evaluation"][arm]
    )
    gap = tr("Same-size random minus spatial: the loss that sample size does not explain.")
    return (*cards, Card(tr("Gap"), _score(record["evaluation"]["gap"]), "", gap))


def _card(title: str, estimate: Record | None, advice: str) -> Card:
    if estimate is None:
        return Card(title, MISSING, "", tr("These folds do not estimate this score."))
    interval = ""
    if estimate["low"] is not None:
        interval = tr("{low} to {high}", low=_score(estimate["low"]), high=_score(estimate["high"]))
    return Card(title, _score(estimate["value"]), interval, advice)


def _score(value: float | None) -> str:
    if value is None:
        return MISSING
    return f"{round(value, 2) + 0.0:.2f}".replace("-", "\N{MINUS SIGN}")


def _basis(record: Record) -> str:
    text = tr("{measure} of {model} on {count:,} samples.")
    if record.get("diagnosis"):
        text = tr("{measure} of {model} on {count:,} samples, with 95 % intervals.")
    model, count = record["evaluation"]["model"]["name"], record["samples"]["count"]
    return text.format(measure=score_name(record), model=model, count=count)

"""A record's scores in words, as both the report and the dock show them.

A record is a run's results as JSON data. An "estimate" in it has a `value`, and the `low` and
`high` ends of its 95 % interval. Any of them may be None.
"""

from __future__ import annotations

from dataclasses import dataclass, replace

from ..language import tr
from ..statistics.metrics import Metric, all_metrics, metrics_for
from . import palette
from .record import Record

MISSING = "\N{EN DASH}"


@dataclass(frozen=True)
class Card:
    """One score as it is shown, with its interval and advice on when to quote it."""

    title: str
    value: str
    interval: str
    advice: str


@dataclass(frozen=True)
class Bar:
    """One bar of the waterfall: a score, which has a `colour`, or a loss, which has a `meaning`."""

    name: str
    estimate: Record
    meaning: str = ""
    colour: str | None = None


def metric_of(record: Record) -> Metric:
    """Return the metric that a record's scores are in."""
    if record.get("metric"):
        return replace(all_metrics()[record["metric"]["key"]], scale=record["metric"]["scale"])
    if record.get("numbers"):
        return error_metric(record["numbers"]["rmse"])
    if record.get("assessment"):
        return all_metrics()["overall_accuracy"]
    return metrics_for((record.get("samples") or {}).get("classes"))[0]


def error_metric(rmse: Record) -> Metric:
    """Return the RMSE, with as many decimals as this estimate of it needs."""
    return replace(all_metrics()["rmse"], scale=rmse["value"] or 1.0)


def score_name(record: Record) -> str:
    """Return the title of a record's metric, such as "Overall accuracy"."""
    return metric_of(record).title


def scored(metric: Metric, value: float | None, places: int = 2) -> str:
    """Return a score as text, or a dash for None."""
    return MISSING if value is None else metric.text(value, places).replace("-", "\N{MINUS SIGN}")


def span(metric: Metric, estimate: Record, places: int = 2) -> str:
    """Return an estimate's interval in words, or "" if it has none. One end may be open."""
    low, high = (scored(metric, estimate[end], places) for end in ("low", "high"))
    if estimate["low"] is None:
        return "" if estimate["high"] is None else tr("at most {high}", high=high)
    if estimate["high"] is None:
        return tr("at least {low}", low=low)
    return tr("{low} to {high}", low=low, high=high)


def excludes_zero(estimate: Record) -> bool:
    """Return whether an estimate's interval lies wholly on one side of 0."""
    return estimate["low"] is not None and not estimate["low"] <= 0 <= estimate["high"]


def area_cards(record: Record) -> list[Card]:
    """Return the scores of the target image and of the map, as far as the record has them."""
    unlabelled = record.get("unlabelled") or {}
    diagnosis = record.get("diagnosis")
    metric = metric_of(record)
    target = unlabelled.get("target")
    home = unlabelled.get("map")
    area = target or home
    if area and area["basis"] == "held out":
        return [_taught_card(metric, area["score"])]

    cards = []
    if target:
        advice = tr("It rests on the image alone. Check points would measure it.")
        cards.append(score_card(metric, tr("On the target image"), target["score"], advice))
    score = (diagnosis or {}).get("map") or (home or {}).get("score")
    if score or diagnosis:
        advice = tr("Quote it for this map, with its interval.")
        cards.append(score_card(metric, tr("Over this map"), score, advice))
    return cards


def _taught_card(metric: Metric, score: Record) -> Card:
    title = tr("The taught map")
    if score["value"] is None:
        advice = tr("A taught map has a score only where check points have measured it.")
        return Card(title, MISSING, "", advice)
    advice = tr("Measured at its check points, each held out in turn.")
    return score_card(metric, title, score, advice)


def drop_by_cause(record: Record) -> list[Bar]:
    """Return the waterfall's bars: the random score, each cause's loss, and the score left.

    That last score is the target's, or else the spatial one.
    """
    diagnosis = record["diagnosis"]
    parts = diagnosis["evidence"]["parts"]
    target = diagnosis["target"]
    causes = {
        "sample_size": (
            tr("Sample size"),
            tr("What the random score loses at the spatial training size"),
        ),
        "unseen_classes": (
            tr("Unseen classes"),
            tr("Further loss on test samples whose class is absent from training"),
        ),
        "compactness": (
            tr("Compact training"),
            tr("Loss from training on compact patches instead of as many scattered samples"),
        ),
        "label_mix": (
            tr("Label mix"),
            tr("The remainder: test and training samples hold the labels in different proportions"),
        ),
        "net_leakage": (
            tr("Leakage"),
            tr("Random folds with the same mix of labels, against the spatial folds"),
        ),
        "net_shift": (
            tr("Shift"),
            tr(
                "The same models on the target against the labelled area, at the same mix of labels"
            ),
        ),
    }
    if not record["samples"]["classes"]:
        del causes["unseen_classes"]
    losses = [Bar(name, parts[key], how) for key, (name, how) in causes.items() if parts[key]]
    if target:
        end = Bar(tr("Target"), target["score"], colour=palette.GREEN)
    else:
        end = Bar(tr("Spatial"), diagnosis["spatial"], colour=palette.BLUE)
    return [*_first_bars(record), *losses, end]


def _first_bars(record: Record) -> list[Bar]:
    """Return the random score, or the way down to it from that with a pre-trained encoder."""
    random = record["diagnosis"]["beside"]
    pretraining = record.get("pretraining")
    if not (pretraining and pretraining["random_gap"]):
        return [Bar(tr("Random"), random, colour=palette.ORANGE)]
    gap = pretraining["random_gap"]["value"]
    no_interval = {"low": None, "high": None}
    as_in_papers = {"value": random["value"] + metric_of(record).sign * gap, **no_interval}
    overlap = {"value": gap - pretraining["leakage"]["value"], **no_interval}
    return [
        Bar(tr("As in papers"), as_in_papers, colour=palette.VERMILION),
        pretraining_bar(record),
        Bar(
            tr("Overlap"),
            overlap,
            tr("What the encoder and the neighbours both give away, which must count only once"),
        ),
    ]


def pretraining_bar(record: Record) -> Bar:
    """Return the loss from fitting the encoder within each fold."""
    how = tr("One encoder that saw everything against one for each fold, under spatial folds")
    return Bar(tr("Pre-training"), record["pretraining"]["leakage"], how)


def score_card(metric: Metric, title: str, estimate: Record | None, advice: str) -> Card:
    """Return an estimate's card. Where it has no value, the reason replaces the `advice`."""
    if estimate is None:
        return Card(title, MISSING, "", tr("These folds do not estimate this score."))
    if estimate["value"] is None:
        advice = tr("The image alone gives no figure. Label the check points.")
    return Card(title, scored(metric, estimate["value"]), span(metric, estimate), advice)


def in_sentence(title: str) -> str:
    """Return a title with a small first letter, unless it starts with an abbreviation."""
    return title[0].lower() + title[1:] if title[1:2].islower() else title

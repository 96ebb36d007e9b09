"""The first screen of a finished map that was judged without new labels.

To judge a map is to estimate its score from its agreement with a model that was tested.
"""

from __future__ import annotations

from ...language import tr
from ...phrases import figure
from ..record import Record
from ..view_model import Card, metric_of, score_card, score_name, scored
from .parts import Headline, Step, ten_labels_elsewhere


def judged_headline(record: Record) -> Headline:
    """Return a given map's score, how it compares with another, and what would make sure."""
    judged = record["judged"]
    other = judged["other"]
    metric = metric_of(record)
    score = record["unlabelled"]["map"]["score"]
    advice = tr("An estimate from the image. Check points would measure it.")
    cards = [score_card(metric, judged["name"], score, advice)]
    if other:
        cards.append(score_card(metric, other["name"], other["score"], advice))
        cards.append(difference_card(record, judged["name"], other["name"], other["difference"]))

    check = Step(
        tr("Label the check points, to measure the map instead of estimating it."), "check"
    )
    if other:
        check = Step(tr("Label the check points. They lie where they tell the two apart."), "check")
    steps = [check, Step(tr("Make a better map from the same labels, and teach it."), "improve")]
    if judged["elsewhere"]:
        steps[0] = ten_labels_elsewhere()
    title, meaning = _why(record)
    return Headline(
        tr("How good are the two maps?") if other else tr("How good is my map?"),
        tuple(cards),
        tr("{measure}, with 95 % intervals. No label is new.", measure=score_name(record)),
        why=tr("Which map is better?") if other else tr("What does that rest on?"),
        code="inconclusive",
        title=title,
        meaning=meaning,
        sentence=tr(
            "A map repeats the labels that it was trained on, so those cannot measure it. It is "
            "compared with a model that GeoHoldout trained and tested. Errors that both make may "
            "go unnoticed."
        ),
        steps=tuple(steps),
    )


def difference_card(record: Record, name: str, other: str, difference: Record) -> Card:
    """Return the card of one map's score less another's."""
    how = tr("'{name}' minus '{other}'.", name=name, other=other)
    return score_card(metric_of(record), tr("Difference"), difference, how)


def _why(record: Record) -> tuple[str, str]:
    """Return the finding's title, and how the map stands to our model or to the other map."""
    judged = record["judged"]
    other = judged["other"]
    metric = metric_of(record)
    of_classes = bool(record["samples"]["classes"])
    if other:
        apart = tr("The two differ at {share:.0%} of their pixels.", share=other["distance"])
        if not of_classes:
            apart = tr("The two typically differ by {gap}.", gap=figure(other["distance"]))
        return str(other["finding"]), apart
    if judged["judges_score"] is None:
        return tr("Our model cannot judge this land"), tr("Only labels there can tell.")
    model_score = scored(metric, judged["judges_score"])
    meaning = tr(
        "From the same labels, our best model is expected to score {own} here. The map differs "
        "from it at {share:.0%} of the pixels.",
        own=model_score,
        share=judged["distance"],
    )
    if not of_classes:
        meaning = tr(
            "From the same labels, our best model is expected to score {own} here. The map "
            "typically differs from it by {gap}.",
            own=model_score,
            gap=figure(judged["distance"]),
        )
    return tr("Agreement with a tested model"), meaning

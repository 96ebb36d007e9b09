"""The first screen of a map that was improved, or made by a saved model, without new labels."""

from __future__ import annotations

from ...language import tr
from ..record import Record
from ..view_model import area_cards, metric_of, score_card, score_name
from .parts import Headline, Step, is_elsewhere


def improvement_headline(record: Record) -> Headline:
    """Return the written map's score, its gain over the plain model, and the next step.

    The map's score leads, since the gain is known only at the labels.
    """
    improvement = record["improvement"]
    metric = metric_of(record)
    gain = improvement["gain"]
    is_clear = (gain["low"] or 0) > 0
    titles = {
        "gain": (tr("Gain at the labels"), tr("Over the plain model, on the same samples.")),
        "after": (
            tr("Improved, at the labels"),
            tr("On folds that were not used to choose the model."),
        ),
        "before": (tr("Plain model"), tr("Extra trees on single pixels, on the same folds.")),
    }
    map_cards = area_cards(record)
    cards = [score_card(metric, name, improvement[key], how) for key, (name, how) in titles.items()]

    title = tr("A better map")
    meaning = tr("On labels that were held out, it is clearly better.")
    if improvement["keeps_plain"]:
        title = tr("The plain model stays")
        meaning = ""
    elif improvement["elsewhere"]:
        title = tr("Better at the labels") if is_clear else tr("No clear gain")
        meaning = tr("Whether the target gains too is not known. Only check points can tell.")
    elif not is_clear:
        title = tr("Probably a better map") if (gain["value"] or 0) > 0 else tr("No clear gain")
        meaning = tr("These labels are too few to be sure of the gain.")
    basis = tr(
        "{measure}, with 95 % intervals. Those at the labels are of {count:,} samples of the "
        "labelled area.",
        measure=score_name(record),
        count=record["samples"]["count"],
    )
    shift = (record["unlabelled"] or {}).get("shift")
    shift_matters = shift and (shift["found"] or shift["loss"]["value"] is None)
    check = tr(
        "Label the check points, to measure the map instead of estimating it. The same labels "
        "then teach it."
    )
    return Headline(
        tr("How good is this map?") if map_cards else tr("How much better is the map?"),
        (*map_cards, *cards),
        basis,
        (str(shift["finding"]),) if shift and shift_matters else (),
        why=tr("What has changed?"),
        code="none" if is_clear and not improvement["elsewhere"] else "inconclusive",
        title=title,
        meaning=meaning,
        sentence=str(improvement["finding"]),
        steps=(Step(check, "check"),),
    )


def applied_headline(record: Record) -> Headline:
    """Return the score of a saved model's map, and the next step."""
    basis = tr("{measure}, with its 95 % interval.", measure=score_name(record))
    return Headline(
        tr("How good is this map?"), tuple(area_cards(record)), basis, steps=_after_applying(record)
    )


def _after_applying(record: Record) -> tuple[Step, ...]:
    """Return how to measure a saved model's map, unless check points have measured it already."""
    area = (record["unlabelled"] or {}).get("map")
    if area and area["basis"] == "held out" and area["score"]["value"] is not None:
        return (Step(tr("Quote the score with its interval: check points have measured it.")),)
    if is_elsewhere(record):  # Its first screen already asks for labels.
        return ()
    measure = tr("To measure this map, write its check points, an optional output, and label them.")
    return (Step(measure, algorithm="mapaccuracy"),)

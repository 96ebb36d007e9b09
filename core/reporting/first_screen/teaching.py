"""The first screen of a taught map: one whose model was trained again with new labels.

"Check points" are randomly drawn new labels, which also measure it. The "first map" is the one
before teaching.
"""

from __future__ import annotations

from ...language import tr
from ...phrases import counted, sentences
from ..record import Record
from ..view_model import area_cards, metric_of, score_card, score_name
from .accuracy import skipped_caveat
from .parts import Headline, Step


def teaching_headline(record: Record) -> Headline:
    """Return the taught map's held-out score, the first map's, and why that one was wrong.

    The gain at the first labels stays out, since it would pass for this map's.
    """
    teaching = record["teaching"]
    teach = Step(str(teaching["next_step"]), "teach")
    if teaching["score"] is None:
        return Headline(
            tr("How good is this map?"),
            tuple(area_cards(record)),
            _labels_used(teaching),
            why=tr("What has changed?"),
            code="inconclusive",
            title=tr("Taught, but not measured"),
            meaning=tr("The map has learnt from the new labels. Whether it gained is not known."),
            steps=(teach,),
        )

    metric = metric_of(record)
    at_same_points = tr("Before the new labels, at the same check points.")
    first_map = score_card(metric, tr("The first map"), teaching["before"], at_same_points)
    measure = tr("{measure}, with 95 % intervals.", measure=score_name(record))
    is_mended = _gain(record) > 0 and _largest_cause(teaching) != "hard"
    facts = []
    if _gain(record) < 0:
        facts.append(tr("At these check points, the taught map scores worse than the first one."))
    if teaching["skipped"]:
        facts.append(skipped_caveat(teaching["skipped"]))
    check = tr("For a score that rests on fresh points, label this map's own check points.")
    return Headline(
        tr("How good is this map?"),
        (*area_cards(record), first_map),
        sentences(measure, _labels_used(teaching)),
        tuple(facts),
        why=tr("Why was the first map wrong?"),
        code="none" if is_mended or teaching["advice"] == "met" else "inconclusive",
        title=_main_cause(teaching),
        meaning=str(teaching["why"]),
        steps=(teach,),
        further_steps=(Step(check, "check"),),
    )


def warnings_before_teaching(record: Record) -> list[str]:
    """Return a taught map's warnings about the first labels and their model.

    They limit what those labels can show. The taught map's score does not rest on them.
    """
    teaching = record.get("teaching")
    if not teaching:
        return []
    warnings = (str(note["text"]) for note in record["notes"] if note["warning"])
    return [text for text in warnings if text not in teaching["limits"]]


def _gain(record: Record) -> float:
    """Return how much better the taught map does at the check points, in two decimals."""
    metric = metric_of(record)
    after = record["teaching"]["score"]["value"]
    before = record["teaching"]["before"]["value"]
    if metric.key == "overall_accuracy":  # As the first map's is, by the points' plain share.
        error_matrix = record["teaching"]["accuracy"]["shares"]
        after = sum(row[index] for index, row in enumerate(error_matrix))
    if after is None or before is None or metric.text(after) == metric.text(before):
        return 0.0
    return float(metric.sign * (after - before))


def _labels_used(teaching: Record) -> str:
    """Return a sentence on the new labels. A kind of which there are none is not named."""
    points = counted(teaching["check_points"], "check point")
    picked = counted(teaching["hand_picked"], "hand-picked label")
    if teaching["check_points"] and teaching["hand_picked"]:
        return tr("It has learnt from {points} and {picked}.", points=points, picked=picked)
    return tr("It has learnt from {labels}.", labels=picked if teaching["hand_picked"] else points)


def _largest_cause(teaching: Record) -> str | None:
    """Return the key of the largest cause of the first map's error, or None if it made none."""
    causes = teaching["causes"]
    if causes is None:
        return None
    return max(("unseen", "mix", "appearance", "hard"), key=lambda cause: causes[cause] or 0)


def _main_cause(teaching: Record) -> str:
    """Return the largest cause of the first map's error, in a few words."""
    cause = _largest_cause(teaching)
    if cause is None:
        return tr("No error was found")
    titles = {
        "unseen": tr("Classes that it lacked"),
        "mix": tr("Another mix of classes"),
        "appearance": tr("Classes look different here"),
        "hard": tr("Errors that are not mended yet"),
    }
    if teaching["classes"] is None:
        titles["unseen"] = tr("Values beyond its labels")
        titles["mix"] = tr("Values are higher or lower overall")
        titles["appearance"] = tr("Values look different here")
    if teaching["advice"] == "stalled":
        titles["hard"] = tr("Land that is hard to map")
    return titles[cause]

"""What the report and the dock say first: how good the map will be, why, and what to do now.

That is the "first screen". `headline` builds it from a record, a run's results as JSON data.
"""

from __future__ import annotations

from dataclasses import replace

from ...language import tr
from ..class_names import with_class_names
from ..record import Record
from .accuracy import accuracy_caveats, accuracy_headline
from .diagnosis import diagnosis_headline, evaluation_headline
from .improvement import applied_headline, improvement_headline
from .inputs import inputs_used
from .judging import judged_headline
from .parts import Headline, Step, is_elsewhere, ten_labels_elsewhere
from .teaching import teaching_headline, warnings_before_teaching

__all__ = [
    "Headline",
    "Step",
    "accuracy_caveats",
    "headline",
    "inputs_used",
    "warnings_before_teaching",
]


def headline(record: Record) -> Headline:
    """Return the first screen of any record, with the run's alerts among its facts."""
    screen = _without_notes(with_class_names(record))
    if is_elsewhere(record) and not record.get("teaching"):
        screen = screen.starting_with(ten_labels_elsewhere())
    earlier = warnings_before_teaching(record)
    warnings = [note for note in record["notes"] if note["warning"] and note["text"] not in earlier]
    facts = [str(note["text"]) for note in warnings if note["alert"]]
    coverage = record.get("coverage")
    if coverage and coverage["matters"]:
        facts.append(str(coverage["finding"]))
    lesser = [str(note["text"]) for note in warnings if not note["alert"]]
    details = (*screen.details, (tr("Warnings"), lesser))
    if earlier:
        details = (*details, (tr("Warnings about the first model, before it was taught"), earlier))
    return replace(screen, facts=(*screen.facts, *facts), details=details)


def _without_notes(record: Record) -> Headline:
    """Return the first screen that suits the parts of a record, before warnings are added."""
    if record.get("judged"):
        return judged_headline(record)
    if record.get("diagnosis"):
        return diagnosis_headline(record)
    if record.get("teaching"):
        return teaching_headline(record)
    if record.get("improvement"):
        return improvement_headline(record)
    if record["algorithm"] == "applymodel":
        return applied_headline(record)
    if record.get("assessment") or record.get("numbers"):
        return accuracy_headline(record)
    if (record.get("evaluation") or {}).get("matched"):
        return evaluation_headline(record)
    return Headline()

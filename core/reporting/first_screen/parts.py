"""The types that describe a first screen: what the report and the dock show before all else."""

from __future__ import annotations

from dataclasses import dataclass, replace

from ...language import tr
from ..record import Record
from ..view_model import Card

#: The steps that a first screen shows.
MOST_STEPS = 3


@dataclass(frozen=True)
class Step:
    """One piece of advice on what to do next."""

    text: str
    #: What the dock's button does, if the step has one.
    action: str = ""
    #: For the action "drop": the bands to leave out.
    bands: str = ""
    #: For a step without an action: the id of the algorithm that does it, which a shell shows.
    algorithm: str = ""

    @property
    def button(self) -> str:
        """The title of the dock's button."""
        return {
            "improve": tr("Improve"),
            "check": tr("Check"),
            "teach": tr("Teach"),
            "plan": tr("Plan sites"),
            "split": tr("Make blocks"),
            "target": tr("Choose it"),
            "drop": tr("Leave out"),
        }.get(self.action, "")

    @property
    def tool(self) -> str:
        """The title of the toolbox's algorithm that does it, or "" if there is none."""
        return {
            "improve": tr("Improve the map"),
            "check": tr("Map accuracy and areas"),
            "teach": tr("Improve the map"),
            "plan": tr("Sampling plan"),
            "split": tr("Block split"),
        }.get(self.action, "")


def ten_labels_elsewhere() -> Step:
    """Return the first step on land that is another place than the labelled one."""
    text = tr(
        "Label the first ten check points. This land is another place, and there a map can fail in "
        "ways that no image shows. The same labels then teach it."
    )
    return Step(text, "check")


def is_elsewhere(record: Record) -> bool:
    """Return whether a record's target is another place, on which no label has been tested."""
    shift = (record.get("unlabelled") or {}).get("shift")
    is_measured = (record.get("diagnosis") or {}).get("target")
    return bool(shift and not shift["same_ground"] and not is_measured)


@dataclass(frozen=True)
class Headline:
    """The content of a first screen. Without verdict and scores, it has only `details`."""

    question: str = ""
    #: The scores. The first answers the `question`, if there is one.
    cards: tuple[Card, ...] = ()
    #: A line on what the scores measure.
    basis: str = ""
    #: Warnings that change the answer.
    facts: tuple[str, ...] = ()
    #: The second question, which `title`, `meaning` and `sentence` answer in rising detail.
    why: str = ""
    #: The verdict's code, such as "leakage" or "none".
    code: str = ""
    title: str = ""
    meaning: str = ""
    sentence: str = ""
    steps: tuple[Step, ...] = ()
    #: The steps beyond `MOST_STEPS`.
    further_steps: tuple[Step, ...] = ()
    #: Lists by their titles, for further down.
    details: tuple[tuple[str, list[str]], ...] = ()

    def starting_with(self, first: Step) -> Headline:
        """Return a copy that starts with this step, and has no other of the same action."""
        others = [
            step for step in (*self.steps, *self.further_steps) if step.action != first.action
        ]
        steps = (first, *others)
        return replace(self, steps=steps[:MOST_STEPS], further_steps=steps[MOST_STEPS:])

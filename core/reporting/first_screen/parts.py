"""What a first screen is made of."""

from __future__ import annotations

from dataclasses import dataclass

from ...language import tr
from ..view_model import Card


@dataclass(frozen=True)
class Step:
    """`action` is what the dock's button does, if it has one. For "drop", the `bands` say which."""

    text: str
    action: str = ""
    bands: str = ""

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
        """The algorithm that does it."""
        return {
            "improve": tr("Improve the map"),
            "check": tr("Map accuracy and areas"),
            "teach": tr("Improve the map"),
            "plan": tr("Sampling plan"),
            "split": tr("Block split"),
        }.get(self.action, "")


@dataclass(frozen=True)
class Headline:
    """The first of the `cards` answers the `question`, if there is one. `facts` change that answer.

    A record with neither verdict nor scores has only `details`.
    """

    question: str = ""
    cards: tuple[Card, ...] = ()
    basis: str = ""
    facts: tuple[str, ...] = ()
    why: str = ""
    code: str = ""
    title: str = ""
    meaning: str = ""
    sentence: str = ""
    steps: tuple[Step, ...] = ()
    further_steps: tuple[Step, ...] = ()
    #: Lists by their titles, for further down.
    details: tuple[tuple[str, list[str]], ...] = ()

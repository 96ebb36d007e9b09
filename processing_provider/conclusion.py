"""The few plain lines that end a run: what it found, and what to do next.

They repeat the report's first screen, and are not notes of the record.
"""

from __future__ import annotations

import textwrap
from typing import Any

from qgis.core import Qgis, QgsMessageLog
from qgis.PyQt.QtCore import QCoreApplication, Qt

from ..core.language import tr
from ..core.reporting.first_screen import Step, headline
from ..core.reporting.record import Record
from ..core.reporting.view_model import Card
from . import compat

#: The algorithm that takes a next step, by the step's action.
_ALGORITHM_FOR = {
    "improve": "improve",
    "teach": "improve",
    "check": "mapaccuracy",
    "plan": "samplingplan",
    "split": "blocksplit",
    "target": "diagnose",
    "drop": "diagnose",
}
#: The options with which qgis_process answers in JSON. A lone dash reads the inputs as JSON.
_JSON_OPTIONS = {"--json", "-"}
#: The columns of a line in a shell.
_WIDTH = 100


def conclusion_of(record: Record) -> list[str]:
    """Return the scores, the finding and the first steps, or nothing if there are no scores."""
    if not record:
        return []
    view = headline(record)
    if not (view.cards or view.title):
        return []
    lines = [view.question, *map(_score_line, view.cards), view.basis, *view.facts]
    if view.title:
        lines += [tr("Finding: {title}", title=view.title), view.meaning, view.sentence]
    if "replay" in record and not record["replay"]["reproduced"]:
        lines.append(tr("This replay did not reproduce its record. The report says why."))
    if view.steps:
        lines.append(tr("What do I do now?"))
        lines += [_step_line(number, step) for number, step in enumerate(view.steps, 1)]
    return [line for line in lines if line]


def show_conclusion(lines: list[str], feedback: Any) -> None:
    """End the log with the `lines`, or in a shell print them after the list of results."""
    if not lines:
        return
    if compat.in_shell() and _JSON_OPTIONS.isdisjoint(QCoreApplication.arguments()):
        # qgis_process destroys its feedback once it has printed the results.
        feedback.destroyed.connect(lambda: _print(lines), Qt.ConnectionType.DirectConnection)
    else:
        for line in lines:
            feedback.pushInfo(line)


def _print(lines: list[str]) -> None:
    """Print to standard error, so that scripts find only results at the end of standard output.

    qgis_process prints a critical message there as it is, and first flushes the results. Python's
    own streams would overtake those in a pipe.
    """
    wrapped = [_wrap(line) for line in lines]
    QgsMessageLog.logMessage("\n".join(["", *wrapped]), "GeoHoldout", Qgis.MessageLevel.Critical)


def _wrap(line: str) -> str:
    indent = "     " if line.startswith(" ") else ""
    return textwrap.fill(line, _WIDTH, subsequent_indent=indent, break_on_hyphens=False)


def _score_line(card: Card) -> str:
    interval = f" ({card.interval})" if card.interval else ""
    return f"  {card.title}: {card.value}{interval}"


def _step_line(number: int, step: Step) -> str:
    algorithm = _ALGORITHM_FOR.get(step.action, step.algorithm)
    pointer = f" (geoholdout:{algorithm})" if algorithm else ""
    return f"  {number}. {step.text}{pointer}"

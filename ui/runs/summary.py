"""The verdict and the scores, or the figures of a record that has neither."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial

from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtWidgets import QGridLayout, QPushButton, QWidget

from ...core.language import tr
from ...core.phrases import sentences
from ...core.reporting import palette
from ...core.reporting.chart_tables import shown
from ...core.reporting.first_screen import Headline, Step, headline
from ...core.reporting.record import Record
from ...core.reporting.view_model import Card
from ..controls.widgets import Folding, Text, button, column, holding
from .area_table import area_table
from .brief_inputs import brief_inputs
from .jobs import algorithm

#: The object name of the line that names the run's inputs.
INPUTS = "run_inputs"
_COLOURS = {"none": palette.GREEN, "leakage": palette.ORANGE, "inconclusive": palette.GREY}


def summary_of(record: Record, follow: Callable[[Step], None]) -> QWidget:
    """Return a widget with a run's scores, verdict and advice.

    `follow` is called with the piece of advice whose button is pressed.
    """
    view = headline(record)
    layout = column()
    if "replay" in record:
        same = record["replay"]["reproduced"]
        replay = Text(tr("This replay reproduced its record."))
        if not same:
            replay.setText(tr("This replay did not reproduce its record. The report says why."))
        replay.mark(palette.GREEN if same else palette.VERMILION)
        layout.addWidget(replay)
    if view.question:
        layout.addWidget(Text(view.question, bold=True))
    if view.cards:
        layout.addLayout(_cards(view.cards))
    else:
        layout.addLayout(_figures(record))
    layout.addWidget(Text(sentences(view.basis, _on_comparing(record)), scale=0.85))
    inputs = Text(brief_inputs(record), scale=0.85)
    inputs.setObjectName(INPUTS)
    layout.addWidget(inputs)
    for fact in view.facts:
        text = Text(fact, scale=0.9)
        text.setObjectName("fact")
        text.mark(palette.ORANGE)
        layout.addWidget(text)
    if areas := area_table(record):
        layout.addWidget(areas)
    if view.code:
        title = Text(view.title, scale=1.15, bold=True)
        title.setObjectName("verdict")
        title.mark(_COLOURS.get(view.code, palette.VERMILION))
        for text in (
            Text(view.why, bold=True),
            title,
            Text(view.meaning),
            Text(view.sentence, scale=0.9),
        ):
            layout.addWidget(text)
    if view.steps:
        layout.addWidget(Text(tr("What do I do now?"), bold=True))
        layout.addLayout(_steps(record, view.steps, follow))
    if view.cards or any(lines for _, lines in view.details):
        caption = tr("Which score to quote, and its limits") if view.code else tr("Notes")
        layout.addWidget(Folding(caption, _details(record, view, follow)))
    return holding(layout)


def _on_comparing(record: Record) -> str:
    """Return, for an improved map, a caution: its score and its diagnosis's are two estimates."""
    if record["algorithm"] != "improve" or record.get("teaching"):
        return ""
    return tr("To see what has improved, go by the gain, and not by the diagnosis.")


def _button_title(record: Record, step: Step) -> str:
    """Return what a piece of advice's button says. A run without a map must make one to check."""
    has_map = record["algorithm"] == "improve" or record.get("judged")
    return tr("Map and check") if step.action == "check" and not has_map else step.button


def _steps(record: Record, steps: Sequence[Step], follow: Callable[[Step], None]) -> QGridLayout:
    grid = QGridLayout()
    grid.setContentsMargins(0, 0, 0, 0)
    grid.setColumnStretch(0, 1)
    for line, step in enumerate(steps):
        grid.addWidget(Text(step.text, scale=0.9), line, 0)
        if step.button:
            grid.addWidget(
                button(
                    _button_title(record, step),
                    f"do_{step.action}",
                    partial(follow, step),
                    QPushButton,
                ),
                line,
                1,
            )
    return grid


def _cards(cards: tuple[Card, ...]) -> QGridLayout:
    grid = QGridLayout()
    grid.setVerticalSpacing(0)
    grid.setContentsMargins(0, 4, 0, 0)
    for position, card in enumerate(cards):
        is_main = position == 0
        value = Text(card.value, scale=1.8 if is_main else 1.3, bold=is_main)
        value.setObjectName("score")
        texts = (Text(card.title, scale=0.9), value, Text(card.interval, scale=0.9))
        for line, text in enumerate(texts):
            text.setAlignment(Qt.AlignmentFlag.AlignHCenter | Qt.AlignmentFlag.AlignBottom)
            text.setToolTip(card.advice)
            grid.addWidget(text, line, position)
        grid.setColumnStretch(position, 1)
    return grid


def _figures(record: Record) -> QGridLayout:
    grid = QGridLayout()
    run_algorithm = algorithm(record["algorithm"])
    results = {name: value for name, value in record["results"].items() if value is not None}
    for line, (name, value) in enumerate(results.items()):
        output = run_algorithm and run_algorithm.outputDefinition(name)
        grid.addWidget(Text(output.description() if output else name), line, 0)
        grid.addWidget(Text(shown(value), bold=True), line, 1)
    grid.setVerticalSpacing(2)
    grid.setColumnStretch(0, 3)
    grid.setColumnStretch(1, 2)
    return grid


def _details(record: Record, view: Headline, follow: Callable[[Step], None]) -> QWidget:
    layout = column(_steps(record, view.further_steps, follow))
    quoting = [(card.title, [card.advice]) for card in view.cards]
    for title, lines in (*quoting, *view.details):
        if lines:
            layout.addWidget(Text(title, bold=True))
        for line in lines:
            layout.addWidget(Text(line))
    return holding(layout)

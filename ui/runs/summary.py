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
from ...core.reporting.first_screen import Headline, Step, headline, inputs_used
from ...core.reporting.record import Record
from ...core.reporting.view_model import Card
from ..controls.widgets import Folding, Text, button, column, holding
from .jobs import algorithm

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
    layout.addWidget(Text(sentences(view.basis, inputs_used(record)), scale=0.85))
    for fact in view.facts:
        text = Text(fact, scale=0.9)
        text.setObjectName("fact")
        text.mark(palette.ORANGE)
        layout.addWidget(text)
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
        layout.addLayout(_steps(view.steps, follow))
    if view.cards or any(lines for _, lines in view.details):
        caption = tr("Which score to quote, and its limits") if view.code else tr("Notes")
        layout.addWidget(Folding(caption, _details(view, follow)))
    return holding(layout)


def _steps(steps: Sequence[Step], follow: Callable[[Step], None]) -> QGridLayout:
    grid = QGridLayout()
    grid.setContentsMargins(0, 0, 0, 0)
    grid.setColumnStretch(0, 1)
    for line, step in enumerate(steps):
        grid.addWidget(Text(step.text, scale=0.9), line, 0)
        if step.button:
            grid.addWidget(
                button(step.button, f"do_{step.action}", partial(follow, step), QPushButton),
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


def _details(view: Headline, follow: Callable[[Step], None]) -> QWidget:
    layout = column(_steps(view.further_steps, follow))
    quoting = [(card.title, [card.advice]) for card in view.cards]
    for title, lines in (*quoting, *view.details):
        if lines:
            layout.addWidget(Text(title, bold=True))
        for line in lines:
            layout.addWidget(Text(line))
    return holding(layout)

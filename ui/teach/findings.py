"""What the last round has found: the scores, why the first map failed, and whether to stop."""

from __future__ import annotations

from qgis.PyQt.QtWidgets import QWidget

from ...core.language import tr
from ...core.phrases import counted, sentences
from ...core.reporting import palette
from ...core.reporting.first_screen import headline
from ...core.reporting.record import Record
from ...core.reporting.view_model import metric_of, score_card, score_name
from ..controls.widgets import Text, column


class Findings(QWidget):
    """Shows the scores and the advice in the record of a round of teaching."""

    def __init__(self) -> None:
        super().__init__()
        self._score = _named(Text(scale=1.3, bold=True), "teach_score")
        self._before = _named(Text(), "teach_before")
        self._basis = _named(Text(scale=0.9), "teach_basis")
        self._advice = _named(Text(), "teach_advice")
        self._why = _named(Text(scale=0.9), "teach_why")
        self._alerts = _named(Text(scale=0.9), "teach_alerts")
        self._alerts.mark(palette.ORANGE)
        self._texts = (
            self._score,
            self._before,
            self._basis,
            self._advice,
            self._why,
            self._alerts,
        )
        self.setLayout(column(*self._texts))

    def show_round(self, record: Record | None) -> None:
        """Show a round's findings, or none."""
        for text in self._texts:
            text.say("")
        if record is None:
            return
        teaching = record["teaching"]
        self._advice.mark(palette.GREEN if teaching["advice"] == "met" else palette.SKY)
        self._advice.say(teaching["next_step"])
        self._why.say(teaching["why"])
        self._alerts.say("\n".join(headline(record).facts))
        if teaching["score"] is None:
            return

        line = tr("{title}: {value} ({interval})")
        metric = metric_of(record)
        taught = score_card(metric, tr("Taught map"), teaching["score"], "")
        first = score_card(metric, tr("The first map"), teaching["before"], "")
        self._score.say(line.format(**vars(taught)))
        self._before.say(line.format(**vars(first)))
        measure = tr("{measure}, with 95 % intervals.", measure=score_name(record))
        points = counted(teaching["check_points"], "check point")
        held_out = tr("From {points}, each held out in turn.", points=points)
        self._basis.say(sentences(measure, held_out))


def _named(text: Text, name: str) -> Text:
    text.setObjectName(name)
    return text

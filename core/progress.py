"""Progress, cancelling, and the account of a run's choices and losses."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field, replace

from .errors import CancelledError
from .language import tr


@dataclass(frozen=True)
class Note:
    """One line of the log, kept for the report."""

    text: str
    warning: bool = False


@dataclass(frozen=True)
class Progress:
    """The caller's view of a run. With no arguments it is silent and only collects the notes."""

    on_fraction: Callable[[float], None] = lambda fraction: None
    on_note: Callable[[Note], None] = lambda note: None
    is_cancelled: Callable[[], bool] = lambda: False
    notes: list[Note] = field(default_factory=list)
    span: tuple[float, float] = (0.0, 1.0)
    prefix: str = ""

    def part(self, start: float, end: float) -> Progress:
        """The progress of a step that takes this share of the present one."""
        return replace(self, span=(self._overall(start), self._overall(end)))

    def about(self, subject: str) -> Progress:
        """The same progress, with notes that say what they are about."""
        return replace(self, prefix=tr("{subject}: ", subject=subject))

    def quiet(self) -> Progress:
        """The same progress, for a step whose notes are of no interest."""
        return replace(self, on_note=lambda note: None, notes=[])

    def update(self, fraction: float) -> None:
        """Say how far the present step is, and stop here if the user has cancelled."""
        self.on_fraction(self._overall(fraction))
        self.check_cancel()

    def check_cancel(self) -> None:
        if self.is_cancelled():
            raise CancelledError(tr("Cancelled."))

    def note(self, text: str) -> None:
        """State a choice that was made, or a fact that was found."""
        self._add(Note(self.prefix + text))

    def warn(self, text: str) -> None:
        """State a loss, or a limit on what the result shows."""
        self._add(Note(self.prefix + text, warning=True))

    def _add(self, note: Note) -> None:
        if note not in self.notes:
            self.notes.append(note)
            self.on_note(note)

    def _overall(self, fraction: float) -> float:
        return self.span[0] + fraction * (self.span[1] - self.span[0])

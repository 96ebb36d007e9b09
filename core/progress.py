"""A run's progress, its cancelling, and the log of what it chose and what it dropped."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from time import monotonic

from .errors import CancelledError
from .language import tr
from .phrases import counted

#: From this share of the labels, dropping them changes the answer.
MATERIAL_SHARE = 0.05
#: The time left is told only once the rest of a step is less than this many times the part done.
_MOST_EXTRAPOLATION = 20
#: From this many seconds, the time left is told in minutes. Below, it is rounded up to fives.
_MINUTES_FROM = 90


@dataclass(frozen=True)
class Note:
    """One line of the log, kept for the report."""

    text: str
    warning: bool = False
    #: Whether it changes the answer, and so stands on the report's first screen.
    alert: bool = False
    #: The numbers of the bands that the user could leave out to mend it.
    drop: tuple[int, ...] = ()


@dataclass(frozen=True)
class Progress:
    """The callbacks through which a run reports its progress and notes, and learns of a cancel.

    With no arguments it is silent and only collects the notes.
    """

    on_fraction: Callable[[float], None] = lambda fraction: None
    on_note: Callable[[Note], None] = lambda note: None
    is_cancelled: Callable[[], bool] = lambda: False
    #: Takes a topic and a passing message, such as the time left. These are not kept as notes.
    on_status: Callable[[str, str], None] = lambda topic, text: None
    notes: list[Note] = field(default_factory=list)
    #: The fractions of the whole run at which the present step starts and ends.
    span: tuple[float, float] = (0.0, 1.0)
    #: Put before the text of every note.
    prefix: str = ""
    #: The most threads that the caller allows the run, if not one for each core.
    threads: int | None = None

    def part(self, start: float, end: float) -> Progress:
        """Return the progress of a step that runs between these fractions of the present one."""
        return replace(self, span=(self._overall(start), self._overall(end)))

    def about(self, subject: str) -> Progress:
        """Return the same progress, with notes that start with their `subject`."""
        return replace(self, prefix=tr("{subject}: ", subject=subject))

    def quiet(self) -> Progress:
        """Return the same progress, with notes that are neither shown nor kept for the report."""
        return replace(self, on_note=lambda note: None, notes=[])

    def counting_down(self, then: str = "") -> Progress:
        """Return the same progress, which also says the step's time left, and what comes `then`."""
        start = monotonic()
        due = start + 2  # When the next message may come.

        def on_fraction(overall: float) -> None:
            nonlocal due
            self.on_fraction(overall)
            now = monotonic()
            done = overall - self.span[0]
            rest = self.span[1] - overall
            if now >= due and 0 < rest < _MOST_EXTRAPOLATION * done:
                seconds_left = (now - start) * rest / done
                if seconds_left < _MINUTES_FROM:
                    time = counted(5 * int(seconds_left // 5 + 1), "second")
                else:
                    time = counted(round(seconds_left / 60), "minute")
                self.on_status("time", (tr("About {time} left.", time=time) + " " + then).strip())
                due = now + max(seconds_left / 4, 5)

        return replace(self, on_fraction=on_fraction)

    def update(self, fraction: float) -> None:
        """Say how far the present step is, and stop here if the user has cancelled."""
        self.on_fraction(self._overall(fraction))
        self.check_cancel()

    def check_cancel(self) -> None:
        """Raise `CancelledError` if the user has cancelled."""
        if self.is_cancelled():
            raise CancelledError(tr("Cancelled."))

    def note(self, text: str, /, **values: object) -> None:
        """Log a choice that was made, or a fact that was found. It translates, as `tr` does."""
        self._add(Note(self.prefix + tr(text, **values)))

    def warn(self, text: str, /, **values: object) -> None:
        """Log a warning: of data that was dropped, or of a limit on what the result shows."""
        self._add(Note(self.prefix + tr(text, **values), warning=True))

    def alert(self, text: str, /, *, drop: Sequence[int] = (), **values: object) -> None:
        """Log a warning of what changes the answer, in words that name no parameter.

        `drop` has the numbers of the bands that the user could leave out to mend it.
        """
        bands = () if self.prefix else tuple(drop)
        self._add(Note(self.prefix + tr(text, **values), warning=True, alert=True, drop=bands))

    def dropped(self, share: float, text: str) -> None:
        """Log that a `share` of the labels is not used: as an alert, or if small as a warning."""
        say = self.alert if share >= MATERIAL_SHARE else self.warn
        say(text)

    def repeat(self, notes: list[Note]) -> None:
        """Log the notes that another `Progress` has kept."""
        for note in notes:
            self._add(replace(note, text=self.prefix + note.text))

    def _add(self, note: Note) -> None:
        if note not in self.notes:
            self.notes.append(note)
            self.on_note(note)

    def _overall(self, fraction: float) -> float:
        """Return a fraction of the present step as a fraction of the whole run."""
        return self.span[0] + fraction * (self.span[1] - self.span[0])

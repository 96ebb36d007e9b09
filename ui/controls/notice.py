"""Where the dock says what went wrong, or what has been done."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from qgis.PyQt.QtCore import pyqtSignal

from ...core.errors import InputError
from ...core.reporting import palette
from ...core.reporting.runs import errors_as_messages
from .widgets import Text


class Notice(Text):
    """A line with a coloured bar, which is hidden while it has nothing to say."""

    #: The text has been replaced or cleared.
    said = pyqtSignal()

    def __init__(self, name: str) -> None:
        super().__init__()
        self.setObjectName(name)

    def say(self, text: str) -> None:
        """Show a text, or none."""
        super().say(text)
        self.said.emit()

    def tell(self, text: str) -> None:
        """Show a piece of information, with a blue bar."""
        self.mark(palette.SKY)
        self.say(text)

    def refuse(self, text: str) -> None:
        """Show an error, with a red bar."""
        self.mark(palette.VERMILION)
        self.say(text)

    @contextmanager
    def refusals(self, stored: bool = False) -> Iterator[None]:
        """Catch an InputError in the block, and show its message.

        `stored` says that the block reads a record from a file, which may be damaged.
        """
        try:
            with errors_as_messages(stored):
                yield
        except InputError as error:
            self.refuse(str(error))

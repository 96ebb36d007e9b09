"""Translation of every text that a user reads. It is English until a language is chosen."""

from __future__ import annotations

import gettext
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

CATALOGUES = Path(__file__).parents[1] / "i18n"

_catalogue = gettext.NullTranslations()


class _Reworded(gettext.NullTranslations):
    """The chosen translations, reworded for another interface than QGIS, such as Python's."""

    def __init__(self, reword: Callable[[str], str]) -> None:
        super().__init__()
        self.add_fallback(_catalogue)
        self._reword = reword
        #: Finished texts in which a user's value looks like a parameter, such as a column AREA.
        self._finished: list[str] = []

    def gettext(self, message: str) -> str:
        """Return a message translated, then reworded."""
        return self._reword(super().gettext(message))

    def say(self, text: str, values: dict[str, object]) -> str:
        """Return a text with its values filled in. These are not reworded, now or if it recurs."""
        if not values:
            is_finished = any(earlier in text for earlier in self._finished)
            return text if is_finished else self.gettext(text)
        finished = self.gettext(text).format(**values)
        if self._reword(finished) != finished:
            self._finished.append(finished)
        return finished


_reworded: ContextVar[_Reworded | None] = ContextVar("reworded", default=None)


def use_language(code: str) -> None:
    """Choose a language by its locale, such as 'zh_CN'. One without a catalogue gives English."""
    global _catalogue
    _catalogue = gettext.translation("geoholdout", CATALOGUES, [code], fallback=True)


@contextmanager
def reworded(reword: Callable[[str], str]) -> Iterator[None]:
    """Pass every translated text through `reword`, before its values are put in.

    It holds for this thread and the jobs that it starts, so not for an algorithm that QGIS runs
    meanwhile.
    """
    token = _reworded.set(_Reworded(reword))
    try:
        yield
    finally:
        _reworded.reset(token)


def catalogue() -> gettext.NullTranslations:
    """Return the translations that hold now."""
    return _reworded.get() or _catalogue


def language_tag() -> str:
    """Return the language that texts come out in, as HTML names it: 'en', 'zh-Hans-CN'."""
    return _catalogue.info().get("language", "en").replace("_", "-")


def tr(text: str, /, **values: object) -> str:
    """Translate a literal text, then fill in its `{fields}` if any values are given."""
    wording = _reworded.get()
    if text and wording:
        return wording.say(text, values)
    # For an empty text, gettext would give the catalogue's header.
    translated = _catalogue.gettext(text) if text else text
    return translated.format(**values) if values else translated

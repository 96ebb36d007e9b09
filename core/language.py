"""The language of every text that a user reads. It is English until another is chosen."""

from __future__ import annotations

import gettext
from pathlib import Path

CATALOGUES = Path(__file__).parents[1] / "i18n"

_catalogue = gettext.NullTranslations()


def use_language(code: str) -> None:
    """Choose a language by its locale, such as 'zh_CN'. One without a catalogue gives English."""
    global _catalogue
    _catalogue = gettext.translation("geoholdout", CATALOGUES, [code], fallback=True)


def catalogue() -> gettext.NullTranslations:
    return _catalogue


def language_tag() -> str:
    """The language that texts come out in, as HTML names it: 'en', 'zh-Hans-CN'."""
    return _catalogue.info().get("language", "en").replace("_", "-")


def tr(text: str, /, **values: object) -> str:
    """Translate a literal text, then fill in its `{fields}` if any values are given."""
    translated = text and _catalogue.gettext(text)
    return translated.format(**values) if values else translated

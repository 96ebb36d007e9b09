"""Users' text in plots: shown as it is written, in a font that has its characters."""

from __future__ import annotations

from functools import cache
from pathlib import Path
from unicodedata import east_asian_width

from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.ft2font import FT2Font

#: The starts of the file names of fonts with Chinese characters, the best first: those of Linux,
#: Windows and macOS. They are found by file, since matplotlib's list of fonts is never refreshed.
CJK_FONTS = (
    "notosanssc-regular",
    "notosanscjksc-regular",
    "sourcehansanssc-regular",
    "sourcehansanscn-regular",
    "msyh.",
    "hiragino sans gb",
    "wqy-microhei",
    "notosanscjk-regular",
    "sourcehansans-regular",
    "notosanscjk",
    "wqy-zenhei",
    "simhei",
    "simsun.",
    "pingfang",
    "stheiti",
    "arial unicode",
    "msjh.",
    "yugothr",
    "malgun.",
    "droidsansfallback",
)


def breadth(text: str) -> int:
    """Return a text's width in letters. Chinese characters count as two."""
    return sum(1 + (east_asian_width(letter) in "WF") for letter in text)


def shortened(text: str, most: int) -> str:
    """Return a text of at `most` this breadth. Names that are alike usually differ at an end."""
    if breadth(text) <= most:
        return text
    most = most * len(text) // breadth(text)
    head = most // 2
    return text[:head] + "\N{HORIZONTAL ELLIPSIS}" + text[len(text) - (most - head - 1) :]


def literal(text: str, most: int = 60) -> str:
    """Return a shortened label that matplotlib neither reads as maths nor drops from a legend."""
    text = shortened(text, most)
    return (" " if text.startswith("_") else "") + text.replace("$", r"\$")


def choose_fonts(axes: Axes) -> None:
    """Give each text that its font cannot write the installed font that writes most of it."""
    legend = axes.get_legend()
    texts = [axes.xaxis.label, axes.yaxis.label, axes.title, *axes.texts]
    texts += [*axes.get_xticklabels(), *axes.get_yticklabels()]
    for text in texts + (legend.get_texts() if legend else []):
        if text.get_text().isascii():
            continue
        wanted = {ord(letter) for letter in text.get_text() if not letter.isspace()}
        font = text.get_fontproperties().copy()
        current = font_manager.findfont(font)
        if not wanted <= _characters(current):
            best = max((current, *_cjk_files()), key=lambda file: len(wanted & _characters(file)))
            font.set_file(best)
            text.set_fontproperties(font)


@cache
def _cjk_files() -> tuple[str, ...]:
    """Return the installed files of `CJK_FONTS`, the best first."""
    installed = sorted(font_manager.findSystemFonts())
    paths = (
        next((file for file in installed if Path(file).name.lower().startswith(start)), None)
        for start in CJK_FONTS
    )
    return tuple(dict.fromkeys(file for file in paths if file))


@cache
def _characters(file: str) -> frozenset[int]:
    """Return the code points that a font file can write."""
    return frozenset(FT2Font(file).get_charmap())

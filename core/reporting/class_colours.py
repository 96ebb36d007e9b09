"""Colours for the classes of a map, which readers with red-green colour blindness can tell apart.

The distance of two colours is the least of their distances in Oklab (Ottosson 2020) for normal
sight, protanopia and deuteranopia (Machado, Oliveira and Fernandes 2009).
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import cache
from itertools import product

import numpy as np
from scipy.spatial.distance import cdist

from ..arrays import Array
from . import palette

#: Colours at this distance are easy to tell apart.
EASY = 0.11
#: Colours at this distance can still be told apart.
LEAST = 0.07
#: A shade of a conventional colour lies within this distance of it, and this angle of its hue.
SHADE_REACH = 0.3
HUE_REACH = np.radians(14)
#: A colour with less chroma than this is a grey.
GREY = 0.03
#: A colour with more chroma than this is garish.
GARISH = 0.19
#: The range of lightness that shows neither as black nor as paper.
LIGHTNESS = (0.3, 0.95)

#: The words in a class's name that call for a colour. The first match counts, so that a "forested
#: wetland" is a wetland, and earlier ones get first choice of a shade. These colours
#: are as far apart as their hues allow.
CONVENTIONS = (
    (r"wetland|marsh|swamp|bog\b|peat|mangrove|reed|feucht|humedal|湿地|沼泽", "#3fb8b0"),
    (r"water(?!melon)|lake|river|ocean|sea\b|pond|flood|wasser|[aá]gua|eau\b|水体|水域", "#2166c4"),
    (r"snow|ice\b|glacier|cloud|schnee|nieve|neige|雪|冰|云", "#e6f0fa"),
    (r"forest|tree|wood|conifer|decidu|evergreen|\w*wald|bosque|for[eê]t|florest|林", "#005500"),
    (r"road|street|asphalt|highway|rail|pave|impervious|stra(ss|ß)e|道路", "#444455"),
    (r"buil|urban|develop|settle|resid|industr|roof|hous|town|city|siedl|bâti|建|城", "#bb5555"),
    (r"shrub|scrub|bush|heath|matorral|灌", "#aa9933"),
    (r"grass|herb|meadow|pasture|lawn|vegetat|wiese|grünland|pasto|prairie|草|植被", "#aacc55"),
    (r"crop|agric|farm|arable|cultiv|paddy|acker|耕地|农田", "#ffee66"),
    (r"bare|barren|soil|sand|sediment|desert|rock|beach|boden|suelo|solo\b|裸|沙", "#eeccbb"),
)
#: What denies the word after it, as in "non-forest".
_DENIAL = r"\b(non?|not|un|kein)\b|非"
#: The first choices for other classes. Blues and greens come late, since they suggest a meaning.
_OTHERS = (palette.ORANGE, "#7b3294", palette.YELLOW, palette.SKY, palette.GREEN, palette.BLUE)

#: Linear RGB as it is seen with normal sight, protanopia and deuteranopia (Machado et al.).
_SIGHTS = np.array(
    [
        np.eye(3),
        [[0.1523, 1.0526, -0.2049], [0.1145, 0.7863, 0.0992], [-0.0039, -0.0481, 1.0520]],
        [[0.3673, 0.8606, -0.2280], [0.2801, 0.6725, 0.0474], [-0.0118, 0.0429, 0.9689]],
    ]
)
#: Oklab's two matrices: from linear RGB to cone responses, and from their cube roots to Lab.
_TO_CONES = np.array([[0.4122, 0.5363, 0.0514], [0.2119, 0.6807, 0.1074], [0.0883, 0.2817, 0.63]])
_TO_OKLAB = np.array(
    [[0.2105, 0.7936, -0.0041], [1.978, -2.4286, 0.4506], [0.0259, 0.7828, -0.8087]]
)


def class_colours(names: Sequence[str], given: Sequence[str | None] = ()) -> list[str]:
    """Return a '#rrggbb' for each class. Those that are `given`, from the first class on, stay.

    A class with an ordinary name gets its conventional colour, or the nearest shade of it that
    stands apart from the others. Any other gets the colour that stands apart best.
    """
    chosen = {index: colour for index, colour in enumerate(given) if colour}
    conventions = [_convention(name) for name in names]
    for index in np.argsort(conventions, kind="stable").tolist():
        if index not in chosen:
            chosen[index] = _choose(conventions[index], [*chosen.values()])
    return [chosen[index] for index in range(len(names))]


def _convention(name: str) -> int:
    """Return the position of a name's convention, or one past the last if it has none."""
    words = re.sub(r"[_-]", " ", name.casefold())
    if not re.search(_DENIAL, words):
        for position, (pattern, _) in enumerate(CONVENTIONS):
            if re.search(rf"(?<![a-z])({pattern})", words):
                return position
    return len(CONVENTIONS)


def _choose(convention: int, taken: list[str]) -> str:
    """Return the first fitting colour that is easy to tell from the `taken`, or else the best."""
    lattice = _lattice()
    choices = [(_OTHERS, EASY), (lattice, 0.0)]
    if convention < len(CONVENTIONS):
        choices.insert(0, (_shades(CONVENTIONS[convention][1]), LEAST))
    for colours, least in choices:
        gaps = _gaps(colours, taken)
        if colours is not lattice and gaps.max() >= EASY:
            return colours[int(np.argmax(gaps >= EASY))].lower()
        if gaps.max() >= least:
            break
    return colours[int(gaps.argmax())].lower()


def _gaps(colours: tuple[str, ...], taken: list[str]) -> Array:
    """Return each colour's distance to the nearest of those that are taken."""
    seen = _as_seen(colours)
    if not taken:
        return np.full(len(colours), np.inf)
    others = np.hstack([_as_seen((colour,)) for colour in taken])
    return np.min(
        [
            cdist(in_sight, taken_in_sight).min(axis=1)
            for in_sight, taken_in_sight in zip(seen, others)
        ],
        axis=0,
    )


@cache
def _shades(colour: str) -> tuple[str, ...]:
    """Return a colour, and then the others of its hue, the most similar first."""
    lattice = _lattice()
    lattice_lab = _as_seen(lattice)[0]
    lab = _as_seen((colour,))[0, 0]
    # With Oklab's a and b as a complex number, the modulus is the chroma and the angle the hue.
    hues = lattice_lab[:, 1] + 1j * lattice_lab[:, 2]
    hue = lab[1] + 1j * lab[2]
    has_its_hue = np.abs(hues) < GREY
    if abs(hue) >= GREY:
        has_its_hue = (np.abs(hues) > abs(hue) / 2) & (np.abs(np.angle(hues / hue)) < HUE_REACH)
    distance = np.linalg.norm(lattice_lab - lab, axis=1)
    fitting = np.flatnonzero(has_its_hue & (distance < SHADE_REACH))
    return colour, *(lattice[index] for index in fitting[np.argsort(distance[fitting])])


@cache
def _lattice() -> tuple[str, ...]:
    """Return the colours of an even lattice that suit a map."""
    every = tuple(f"#{bytes(levels).hex()}" for levels in product(range(0, 256, 17), repeat=3))
    lightness, *hue = _as_seen(every)[0].T
    suits = (lightness > LIGHTNESS[0]) & (lightness < LIGHTNESS[1]) & (np.hypot(*hue) < GARISH)
    return tuple(every[index] for index in np.flatnonzero(suits))


@cache
def _as_seen(colours: tuple[str, ...]) -> Array:
    """Return the colours in Oklab, shaped (kinds of sight, colours, 3)."""
    encoded = np.array([[*bytes.fromhex(colour[1:])] for colour in colours]) / 255
    # The transfer function of sRGB.
    linear = np.where(encoded > 0.04045, ((encoded + 0.055) / 1.055) ** 2.4, encoded / 12.92)
    seen = np.einsum("sij,cj->sci", _SIGHTS, linear).clip(0, 1)
    return np.cbrt(seen @ _TO_CONES.T) @ _TO_OKLAB.T

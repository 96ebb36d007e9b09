"""Matching the bands of an image with those of a target image, by their names alone."""

from __future__ import annotations

import re
from collections.abc import Sequence
from os.path import commonprefix

import numpy as np

from ..labels.values import name_key, spelling
from ..samples import Band

#: A date, a sensor's band such as b8a, "band 2", a word, or a number.
_WORD = re.compile(r"\d{4}[-_.]\d\d[-_.]\d\d|\bb ?\d+a?\b|band ?\d+|[^\W\d_]+|\d+")
#: A word, and how often it has stood in the name before: wc2.1_bio_1 has the word 1 twice.
Word = tuple[str, int]


def match_names(image_bands: Sequence[Band], target_bands: Sequence[Band]) -> dict[int, int]:
    """Return the target's band number, by the number of each band whose name matches exactly one.

    Equal names pair first. Of the rest, two pair if each shares more words with the other than with
    any third, as `dem_north` and `dem_south` do.
    """
    pairs = _pair_equal(image_bands, target_bands, _keys(image_bands), _keys(target_bands))
    for image_number, target_number in _pair_most_alike(image_bands, target_bands, set()).items():
        if image_number not in pairs and target_number not in pairs.values():
            pairs[image_number] = target_number

    # The words of paired bands say nothing of the rest: north, once dem_north serves both areas.
    image_rest, target_rest = _unpaired(image_bands, target_bands, pairs)
    used_words = {word for band in image_bands if band.number in pairs for word in _words(band)}
    pairs.update(_pair_most_alike(image_rest, target_rest, used_words))

    # Names without separators, such as demnorth and rainnorth, are told by what differs.
    image_rest, target_rest = _unpaired(image_bands, target_bands, pairs)
    image_stems = _stems(_keys(image_rest))
    target_stems = _stems(_keys(target_rest))
    if len(image_rest) > 1 and sorted(image_stems) == sorted(target_stems):
        pairs.update(_pair_equal(image_rest, target_rest, image_stems, target_stems))
    return pairs


def differ_only_in_numbers(first: Band, second: Band) -> bool:
    """Return whether two names are the same but for numbers, as those of two dates are."""
    first_key, second_key = _keys([first, second])
    return re.sub(r"\d", "", first_key) == re.sub(r"\d", "", second_key)


def date_in(band: Band) -> str:
    """Return the digits of a date in a band's name that starts with its year; '' for none."""
    date = re.search(r"(?<!\d)(19|20)\d\d([-_.]?\d\d){0,2}(?!\d)", band.name)
    return re.sub(r"\D", "", date[0]) if date else ""


def _unpaired(
    image_bands: Sequence[Band], target_bands: Sequence[Band], pairs: dict[int, int]
) -> tuple[list[Band], list[Band]]:
    image_rest = [band for band in image_bands if band.number not in pairs]
    target_rest = [band for band in target_bands if band.number not in pairs.values()]
    return image_rest, target_rest


def _pair_equal(
    image_bands: Sequence[Band],
    target_bands: Sequence[Band],
    image_keys: list[str],
    target_keys: list[str],
) -> dict[int, int]:
    """Pair the bands whose key occurs once on each side."""
    return {
        band.number: target_bands[target_keys.index(key)].number
        for band, key in zip(image_bands, image_keys)
        if image_keys.count(key) == target_keys.count(key) == 1
    }


def _pair_most_alike(
    image_bands: Sequence[Band], target_bands: Sequence[Band], ignored: set[Word]
) -> dict[int, int]:
    """Pair the bands that share more words with each other than with any third."""
    target_words = [_words(band) - ignored for band in target_bands]
    shared = np.zeros((len(image_bands), len(target_bands)), int)
    for row, words in enumerate(map(_words, image_bands)):
        shared[row] = [len(words & other) for other in target_words]
    # A best match shares at least one word, and has no tie.
    best_of_row = shared == shared.max(axis=1, keepdims=True, initial=1)
    best_of_column = shared == shared.max(axis=0, keepdims=True, initial=1)
    best_of_row &= best_of_row.sum(axis=1, keepdims=True) == 1
    best_of_column &= best_of_column.sum(axis=0, keepdims=True) == 1
    return {
        image_bands[row].number: target_bands[column].number
        for row, column in np.argwhere(best_of_row & best_of_column)
    }


def _words(band: Band) -> set[Word]:
    """Split a name into words, such as dem and north for demNorth, or b2 and 10 for B02_10."""
    name = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", spelling(band.name))
    # An underscore between digits may be part of a date, unless it follows a band such as b02.
    name = re.sub(r"(?<!\d)_|_(?!\d)", " ", name_key(name))
    name = re.sub(r"(\bb ?\d+a?)_", r"\1 ", name)
    words = [_tidy(word) for word in _WORD.findall(name)]
    return {(word, words[:index].count(word)) for index, word in enumerate(words)}


def _keys(bands: Sequence[Band]) -> list[str]:
    """Return the bands' names in a form that is equal however each is spelt."""
    return [_tidy(name_key(spelling(band.name))) for band in bands]


def _tidy(name: str) -> str:
    """Drop spaces and leading zeros, so that b02, b2 and 'b 2' are one name."""
    return re.sub(r"[ _]|(?<![\d.])0+(?=\d)", "", name)


def _stems(names: list[str]) -> list[str]:
    """Return the names without what they all start and end with."""
    start = len(commonprefix(names))  # noqa: RUF071
    end = len(commonprefix([name[::-1] for name in names]))  # noqa: RUF071
    return [name[start : len(name) - end] for name in names]

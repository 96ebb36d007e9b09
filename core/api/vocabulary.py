"""Python's words for what the messages, which are written for QGIS, call by a parameter's name."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Optional

from ..language import reworded

#: By QGIS's words, Python's. None is a remedy that Python lacks, which is then not offered.
Vocabulary = Mapping[str, Optional[str]]

#: Names are the same in every language.
NAMES: Vocabulary = {
    "ASSIGNMENT": "assignment",
    "BLOCK_SIZE": "block_size",
    "BUFFER": "buffer",
    "CLASS_NAMES": "class_names",
    "CLUSTERS": "n_clusters",
    "CLUSTER_FIELD": "clusters",
    "EMBEDDINGS": "embeddings=True",
    "FOLDS": "n_splits",
    "GROUP_FIELD": "groups",
    "KEEP_FILL": "keep_fill=True",
    "KEEP_RADIOMETRY": "keep_radiometry=True",
    "MAP": "map",
    "MAX_SAMPLES": "max_samples",
    "METHOD": "method",
    "METRIC": "metric",
    "MODEL": "estimator",
    "MODEL_FILE": "model file",
    "NEW_LABELS": "labels",
    "NORMALISE": "normalise=True",
    "OTHER_MAP": "other_map",
    "PREDICTION_AREA": "prediction area",
    "PROBABILITIES": "probabilities",
    "RASTER": "X",
    "REPEATS": "n_repeats",
    "REQUIRED_SCORE": "required_score",
    "SEED": "seed",
    "SPECTRAL_WEIGHT": "spectral_weight",
    "TARGET_RASTER": "target_X",
    "TASK": "task",
    "TEST_SHARE": "test_share",
    "TRAIN_PER_CLASS": "train_per_class",
    "TRAIN_SHARE": "train_share",
    "WEIGHT_FIELD": "weights",
    "WINDOW": "window",
    "ZERO_IS_LABEL": "zero_is_label=True",
    **dict.fromkeys(("AREA", "BLOCKS", "CATEGORICAL", "DROP_BANDS", "MODEL_PARAMETERS")),
    **dict.fromkeys(("EXTRA_RASTERS", "TARGET_EXTRA_RASTERS", "HOLD_OUT", "TIME_FIELD")),
    "OTHER_CLASS_NAMES": None,
    **dict.fromkeys(("CLIP", "MIN_AREA", "POLYGONS", "TITLE")),
    "geoholdout:scorepredictions": None,
    "%(tool)s": None,  # The algorithm in the toolbox that takes a next step.
}
#: In English, what goes beyond a name. Another language keeps its sentence, with the `NAMES`.
PHRASES: Vocabulary = {
    "set TASK to classes": 'set task="classes"',
    "set TASK to numbers": 'set task="numbers"',
    "Set TASK to classes or to numbers": 'Set task="classes" or task="numbers"',
    "map of numbers, set TASK": 'map of numbers, set task="numbers"',
    "Choose the field that holds the class": "Give each sample's class",
    ", or choose another field": "",
    "needs a RASTER": "needs an image, or places that are from_pixels",
    " or PREDICTION_AREA": "",
    "Give GROUP_FIELD, label polygons or a label raster": "Give groups",
    "give it as AREA": "mask the rest of the map",
    "and that part as AREA": "and mask the rest of the map",
    ", and its further files as EXTRA_RASTERS": "",
    "with DROP_BANDS": "of X",
    "with DROP_BANDS={numbers}": "of X",
    "Choose the label field that holds the same codes": "Give labels with the same codes",
    "Classes need TASK set to classes": 'For classes, set task="classes"',
    "the MODEL_FILE that Improve the map wrote": "the saved model",
    "Those of Improve the map": "Those of improve",
    "make it the NoData value": "mask it",
    "make it NoData too": "mask it too",
    "make -1 its NoData value": "mask the -1",
    "make the background its NoData value": "mask the background",
    "make these NoData": "mask these",
    "empty those cells": "mask those labels",
    ", or set each band's scale": "",
}
#: Where the caller's estimator decides between classes and numbers.
WITH_ESTIMATOR: Vocabulary = {
    "TASK": None,
    "set TASK to classes": "give a classifier",
    "set TASK to numbers": "give a regressor",
    "Set TASK to classes or to numbers": None,
}
#: Where no map is drawn, and so no check points are.
WITHOUT_MAP: Vocabulary = {
    "Label its check points": "Label the check points that applicability draws for it",
}
#: Where a splitter's class is the method, and y only balances its folds.
WITH_SPLITTER: Vocabulary = {
    **{words: None for words in (*NAMES, *PHRASES) if "TASK" in words},
    "METHOD": "splitter",
}

#: A sentence with the space after it, in English or Chinese. A stop inside a word ends none.
_SENTENCE = re.compile(r"(.+?)(\.(?:\s+|$)|。|$)", re.DOTALL)
#: What stands between the remedies of one sentence.
_BETWEEN = re.compile("(; |, or |\N{FULLWIDTH SEMICOLON}|\N{FULLWIDTH COMMA}或者?)")
#: A way through QGIS's menus, in brackets.
_MENU = re.compile(r" ?[(\uff08][^()\uff08\uff09]* > [^()\uff08\uff09]*[)\uff09]")
#: Stands for a remedy that Python lacks, until its clause is taken out.
_LACKING = "\0"


@contextmanager
def python_words(*changes: Vocabulary) -> Iterator[None]:
    """Word all texts for Python within this block, or within a function that it decorates."""
    vocabulary = {**NAMES, **PHRASES}
    for change in changes:
        vocabulary.update(change)
    longest_first = sorted(vocabulary, key=len, reverse=True)
    known = re.compile("|".join(map(_as_whole_words, longest_first)))

    def in_python(found: re.Match[str]) -> str:
        own = vocabulary[found[0]]
        return _LACKING if own is None else own

    def reword(text: str) -> str:
        text = known.sub(in_python, _MENU.sub("", text))
        return _without_lacking(text) if _LACKING in text else text

    with reworded(reword):
        yield


def _as_whole_words(words: str) -> str:
    """Return a pattern that does not find BUFFER in TIME_BUFFER. Chinese has no spaces to go by."""
    start = "(?<![A-Za-z_])" if words[0].isalpha() else ""
    return f"{start}{re.escape(words)}(?![A-Za-z_])"


def _without_lacking(text: str) -> str:
    """Return a text without the clauses that offer what Python lacks."""
    kept = []
    for sentence, stop in _SENTENCE.findall(text):
        parts = ["", *_BETWEEN.split(sentence)]
        clauses = [pair for pair in zip(parts[::2], parts[1::2]) if _LACKING not in pair[1]]
        if not clauses:
            continue
        joint, first = clauses[0]
        opening = first[:1].upper() + first[1:] if joint else first
        kept.append(opening + "".join(map("".join, clauses[1:])) + stop)
    return "".join(kept).rstrip()

"""One-hot encoding of categorical predictors, such as a soil map or a field of words.

Each category becomes an indicator: a feature that is 1 where the predictor has that value.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence

import numpy as np

from ...arrays import Array
from ...errors import InputError
from ...phrases import listed
from ...progress import Progress
from ..labels.task import Task
from ..labels.values import are_words, missing_cells, name_key, read_measurements, spelling
from ..samples import Band

#: A predictor with more values than this is refused.
MOST_CATEGORIES = 100

#: The names of each categorical band's or field's values.
Categories = Mapping[Band, tuple[str, ...]]


def categories_of(bands: Iterable[Band]) -> Categories:
    """Return the categories of each predictor that has indicators among `bands`."""
    categories: dict[Band, tuple[str, ...]] = {}
    for band in bands:
        if band.predictor is not None:
            earlier = categories.get(band.predictor, ())
            categories[band.predictor] = (*earlier, band.category)
    return categories


def indicators(
    predictor: Band,
    present: Collection[str],
    trained: Sequence[str],
    first: int,
    progress: Progress,
) -> list[Band]:
    """Return one indicator band for each category of a predictor, numbered from `first`.

    `present` are the categories that it holds here. For a target, `trained` are those of the
    training samples, and the indicators are theirs. Otherwise `trained` is empty.
    """
    name_of_key = {name_key(name): name for name in sorted(present, reverse=True)}
    new_keys = name_of_key.keys() - set(map(name_key, trained))
    new = [name_of_key[key] for key in sorted(new_keys)]
    values = {"name": predictor.name, "count": len(new), "names": listed(new, 6)}
    if trained and len(new) == len(name_of_key):
        raise InputError(
            "The target's '{name}' holds {names}, and the training samples' {known}. Give both "
            "the same names or codes.",
            **values,
            known=listed(trained, 6),
        )
    if not trained and len(new) > MOST_CATEGORIES:
        raise InputError(
            "'{name}' has {count:,} values, too many for categories. Merge them, or leave it out.",
            **values,
        )
    if not trained:
        progress.note("'{name}' is read as categories: {names}.", **values)
    elif new:
        progress.warn(
            "The target's '{name}' has categories that training lacks: {names}.", **values
        )
    return [
        Band(number, f"{predictor.name} = {name}", predictor=predictor, category=name)
        for number, name in enumerate(trained or new, first)
    ]


def table_features(
    fields: Mapping[str, Sequence[object]],
    declared: Collection[int],
    trained: Categories | None,
    layer: str,
    progress: Progress,
) -> tuple[Array, tuple[Band, ...]]:
    """Return a table's fields as features shaped (rows, features), and a `Band` for each feature.

    Fields of words are categorical, and so are those whose numbers, from 1, are `declared`. For a
    target, the `trained` categories decide instead. Indicators come after all other fields.
    """
    columns: dict[Band, Array] = {}
    next_number = len(fields) + 1
    for number, (name, cells) in enumerate(fields.items(), 1):
        field = Band(number, name)
        if trained is not None:
            is_categorical = field in trained
        else:
            is_categorical = number in declared or are_words(cells)
        if not is_categorical:
            columns[field] = read_measurements(cells, name, layer)
            continue
        missing = missing_cells(cells, Task.CLASSES)
        texts = np.array([*map(spelling, cells)])
        keys = np.array([*map(name_key, texts)])
        present = set(texts[~missing].tolist())
        trained_categories = trained.get(field, ()) if trained else ()
        for band in indicators(field, present, trained_categories, next_number, progress):
            columns[band] = np.where(missing, np.nan, keys == name_key(band.category))
            next_number += 1
    bands = tuple(sorted(columns, key=lambda band: band.number))
    return np.column_stack([columns[band] for band in bands]).astype(np.float32), bands

"""A caller's rows as the features of GeoHoldout's own models, read as a layer's fields are."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.sparse import issparse

from ..arrays import Array
from ..errors import InputError
from ..language import tr
from ..phrases import counted, listed
from ..progress import Progress
from ..samples.nodata.marks import is_missing_value
from ..samples.rasters.categories import categories_of, table_features
from ..samples.samples import Band
from .tables import blank_texts


@dataclass(frozen=True)
class Columns:
    """The columns of an array or a data frame, which messages call `origin`."""

    origin: str
    bands: tuple[Band, ...]
    cells: list[Array]

    @classmethod
    def of(cls, X: Any, origin: str) -> Columns:
        """Take the columns of anything with a row for each sample."""
        names: list[Any] = []
        if hasattr(X, "iloc") and X.ndim == 2:  # pandas
            names = [*X.columns]
            cells = [X.iloc[:, at].to_numpy() for at in range(len(names))]
        elif hasattr(X, "get_columns"):  # polars
            names = [*X.columns]
            cells = [column.to_numpy() for column in X.get_columns()]
        else:
            table = np.asanyarray(X.toarray() if issparse(X) else X)
            cells = [*np.ma.asarray(table).T] if table.ndim == 2 else []
        if not cells or len(cells[0]) == 0:
            raise InputError(
                "{name} has the shape {shape}. Give rows as (samples, columns).",
                name=origin,
                shape=np.shape(X),
            )
        numbers = range(1, len(cells) + 1)
        if not any(isinstance(name, str) for name in names):
            names = [tr("band {number}", number=number) for number in numbers]
        if len(set(map(str, names))) < len(names):
            raise InputError("Some columns of {name} have the same name. Rename them.", name=origin)
        return cls(origin, tuple(map(Band, numbers, map(str, names))), cells)

    def features(self, progress: Progress) -> tuple[Array, tuple[Band, ...]]:
        """Return all columns, with NaN for no value. One of words gives a band for each word."""
        if all(map(_holds_numbers, self.cells)):
            return np.column_stack([*map(_as_numbers, self.cells)]), self.bands
        fields = {band.name: _as_cells(cells) for band, cells in zip(self.bands, self.cells)}
        return table_features(fields, (), None, self.origin, progress)

    def features_like(
        self, used: Sequence[Band], given: Sequence[Band], progress: Progress
    ) -> Array:
        """Return the bands that a model has `used`, of all those that it was `given`."""
        categories = categories_of(given)
        column_of = self._paired(_predictors(used), _predictors(given))
        read = {}
        for predictor, cells in column_of.items():
            if predictor not in categories and _holds_numbers(cells):
                read[predictor.number, ""] = _as_numbers(cells)
                continue
            names = categories.get(predictor, ())
            known = {Band(1, predictor.name): names} if names else {}
            field = {predictor.name: _as_cells(cells)}
            table, bands = table_features(field, (), known, self.origin, progress)
            for band, column in zip(bands, table.T):
                read[predictor.number, band.category] = column
        return np.column_stack([read[(b.predictor or b).number, b.category] for b in used])

    def _paired(self, used: list[Band], given: list[Band]) -> dict[Band, Array]:
        """Return the column for each predictor: by name where both have names, else by position."""
        if any(band.is_named for band in given) and any(band.is_named for band in self.bands):
            by_name = {band.name: cells for band, cells in zip(self.bands, self.cells)}
            lacking = [band.name for band in used if band.name not in by_name]
            if lacking:
                raise InputError(
                    "{name} lacks the columns {lacking}, which the model reads. It has {theirs}. "
                    "Add or rename them.",
                    name=self.origin,
                    lacking=listed(lacking),
                    theirs=listed(by_name),
                )
            return {band: by_name[band.name] for band in used}
        if len(self.cells) != len(given):
            raise InputError(
                "{name} has {columns}, but the model was trained on {count}: {ours}. Give rows "
                "with these columns, or an image of (rows, columns, bands) with them as its bands.",
                name=self.origin,
                columns=counted(len(self.cells), "column"),
                count=len(given),
                ours=listed(band.name for band in given),
            )
        by_number = {band.number: cells for band, cells in zip(given, self.cells)}
        return {band: by_number[band.number] for band in used}


def _predictors(bands: Sequence[Band]) -> list[Band]:
    """Return the columns that some bands come from, in their order."""
    return sorted({band.predictor or band for band in bands}, key=lambda band: band.number)


def _holds_numbers(cells: Array) -> bool:
    return cells.dtype.kind in "biuf"


def _as_numbers(cells: Array) -> Array:
    numbers = np.ma.filled(cells.astype(np.float32), np.nan)
    return np.where(is_missing_value(numbers) | np.isinf(numbers), np.float32("nan"), numbers)


def _as_cells(cells: Array) -> list[object]:
    if cells.dtype.kind in "mM":  # As plain values, these would pass for measurements.
        cells = cells.astype(str)
    return [None if blank else cell for cell, blank in zip(cells.tolist(), blank_texts(cells))]

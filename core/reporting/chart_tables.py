"""The figures behind each plot: what hovering shows, what a click picks, and what CSV holds.

Each function is named after the plot whose table it returns.
"""

from __future__ import annotations

import csv
import io
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from ..language import tr
from ..phrases import figure, unit_name
from ..splits.distances import QUANTILES
from .plots import improvement
from .plots.autocorrelation import peak
from .plots.axes import distance_title
from .plots.diagnosis import buffer_title
from .plots.scores import arm_names, fold_positions
from .plots.spectra import band_axis
from .record import Record
from .view_model import drop_by_cause, score_name

Cell = Any


@dataclass(frozen=True)
class Row:
    """One row of a table, and the place (`x`, `y`) at which the plot draws it.

    Without one of the two, it stands for a whole horizontal or vertical line of the plot.
    """

    cells: Sequence[Cell]
    x: float | None = None
    y: float | None = None
    #: What a click on it picks.
    key: Any = None


@dataclass(frozen=True)
class ChartTable:
    """A plot's figures, as column titles and rows."""

    titles: Sequence[str]
    rows: Sequence[Row]

    def reading(self, row: Row) -> str:
        """Return a row's tooltip: a line of "title: value" for each cell that has one."""
        return "\n".join(
            tr("{name}: {value}", name=title, value=shown(cell))
            for title, cell in zip(self.titles, row.cells)
            if cell is not None
        )

    def as_csv(self) -> str:
        """Return the table as CSV text, with the titles in its first line."""
        stream = io.StringIO()
        lines = [self.titles, *(row.cells for row in self.rows)]
        csv.writer(stream).writerows([_guarded(cell) for cell in line] for line in lines)
        return stream.getvalue()


def shown(cell: Cell) -> str:
    """Return a cell as text, with numbers rounded for reading."""
    if cell is None:
        return "\N{EN DASH}"
    if isinstance(cell, float) and 0 < abs(cell) < 1e-6:
        return f"{cell:.3g}"
    return figure(cell) if type(cell) in (int, float) else str(cell)


def _guarded(cell: Cell) -> Cell:
    """Return a cell, with a quote before any text that a spreadsheet would run as a formula."""
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(tuple("=+-@\t\r")) else cell


def one_line(name: str) -> str:
    """Return a name with spaces for its line breaks."""
    return name.replace("\n", " ")


def waterfall(record: Record) -> ChartTable:
    """Return a row for each bar of the drop by cause: its score or its loss, and its interval."""
    rows = []
    for position, bar in enumerate(drop_by_cause(record)):
        value, low, high = map(bar.estimate.get, ("value", "low", "high"))
        cells = (value, None) if bar.colour else (None, value)
        rows.append(Row((bar.name, *cells, low, high), position))
    titles = (tr("Step"), score_name(record), tr("Loss"), tr("95 % from"), tr("95 % to"))
    return ChartTable(titles, rows)


def fold_scores(record: Record) -> ChartTable:
    """Return the score of each fold, under each protocol (way of splitting).

    A row's key is its protocol, and its place among that protocol's folds.
    """
    numbers = [fold["number"] for fold in record["split"]["folds"]]
    rows = []
    for position, (arm, name) in enumerate(arm_names().items()):
        scores = record["evaluation"][arm]["fold_scores"]
        folds, rest = divmod(len(scores), record["evaluation"][arm]["repeats"])
        can_be_numbered = not rest and folds <= len(numbers)
        for index, (x, score) in enumerate(zip(fold_positions(position, len(scores)), scores)):
            repeat, place = divmod(index, folds)
            repeat_and_fold = (repeat + 1, numbers[place]) if can_be_numbered else (None, None)
            cells = (one_line(name), *repeat_and_fold, score)
            rows.append(Row(cells, x, score or 0, (arm, index)))
    return ChartTable((tr("Protocol"), tr("Repeat"), tr("Fold"), score_name(record)), rows)


def semivariograms(curves: Sequence[Record]) -> ChartTable:
    """Return a row for each distance bin of each semivariogram."""
    rows = [
        Row(
            (curve["name"], distance, value, pairs, curve["fit"]["range"]),
            distance,
            value / peak(curve) if len(curves) > 1 else None,
        )
        for curve in curves
        for distance, value, pairs in zip(curve["distance"], curve["semivariance"], curve["pairs"])
    ]
    distance = distance_title(curves[0]["unit"])
    return ChartTable((tr("Values"), distance, tr("Semivariance"), tr("Pairs"), tr("Range")), rows)


def correlogram(correlation: Record) -> ChartTable:
    """Return Moran's I, Geary's C and the number of pairs at each distance."""
    columns = (correlation["correlogram"][key] for key in ("distance", "moran", "geary", "pairs"))
    titles = (distance_title(correlation["unit"]), tr("Moran's I"), tr("Geary's C"), tr("Pairs"))
    return ChartTable(titles, [Row(cells, cells[0]) for cells in zip(*columns)])


def buffer_curve(record: Record) -> ChartTable:
    """Return the score, its control and their gap at each buffer. A row's key is its index."""
    rows = []
    for index, step in enumerate(record["curve"]["steps"]):
        gap = [step["difference"][key] for key in ("value", "low", "high")]
        scores = (step["score"]["value"], step["control"]["value"])
        cells = (step["width"], *scores, *gap, step["training_size"])
        rows.append(Row(cells, step["width"], key=index))
    titles = (buffer_title(record["curve"]), score_name(record), tr("Control"), tr("Gap"))
    return ChartTable((*titles, tr("95 % from"), tr("95 % to"), tr("Mean training samples")), rows)


def distances(quantiles: Record) -> ChartTable:
    """Return the quantiles of the distance to training: of the map, and of both kinds of folds."""
    unit = unit_name(quantiles["unit"])
    titles = (
        tr("Share within this distance"),
        tr("The map ({unit})", unit=unit),
        tr("Random folds ({unit})", unit=unit),
        tr("Spatial folds ({unit})", unit=unit),
    )
    lines = zip(
        QUANTILES.round(6).tolist(), quantiles["map"], quantiles["random"], quantiles["spatial"]
    )
    return ChartTable(titles, [Row(cells, y=cells[0]) for cells in lines])


def error_matrix(record: Record) -> ChartTable:
    """Return a row for each cell of the spatial folds' error matrix.

    A row's key is the codes of the predicted and the reference class.
    """
    names = record["samples"]["classes"]
    matrix = record["evaluation"]["spatial"]["matrix"]
    totals = [sum(column) for column in zip(*matrix)]
    rows = [
        Row((names[y], names[x], count, count / totals[x] if totals[x] else None), x, y, (y, x))
        for y, counts in enumerate(matrix)
        for x, count in enumerate(counts)
    ]
    titles = (tr("Predicted class"), tr("Reference class"), tr("Count, over all repeats"))
    return ChartTable((*titles, tr("Share of the reference class")), rows)


def class_scores(record: Record) -> ChartTable:
    """Return each class's F1 under both splits, and its spatial producer's and user's accuracy."""
    random, spatial = (record["evaluation"][arm]["classes"] for arm in ("random", "spatial"))
    columns = {
        tr("Class"): record["samples"]["classes"],
        tr("Samples"): record["samples"]["class_counts"],
        tr("F1, random"): random["f1"],
        tr("F1, spatial"): spatial["f1"],
        tr("Producer's accuracy, spatial"): spatial["producers"],
        tr("User's accuracy, spatial"): spatial["users"],
    }
    return ChartTable(
        list(columns), [Row(cells, y=y) for y, cells in enumerate(zip(*columns.values()))]
    )


def predicted_against_observed(fit: Record) -> ChartTable:
    """Return a row for each plotted prediction of a number, under both splits."""
    rows = [
        Row((arm_names()[arm], observed, predicted), observed, predicted)
        for arm in ("random", "spatial")
        for observed, predicted in zip(fit["observed"], fit[arm])
        if predicted is not None
    ]
    return ChartTable((tr("Protocol"), tr("Observed"), tr("Predicted")), rows)


def block_spectra(spectra: Record) -> ChartTable:
    """Return each band's mean and standard deviation, in a block and in its training samples."""
    positions, title = band_axis(spectra["bands"])
    absent = [None] * len(positions)
    columns = {
        tr("Name"): [band["name"] for band in spectra["bands"]],
        title: positions.tolist(),
        tr("Block, mean"): spectra["block"]["mean"],
        tr("Block, standard deviation"): spectra["block"]["sd"],
        tr("Training, mean"): spectra["training"].get("mean", absent),
        tr("Training, standard deviation"): spectra["training"].get("sd", absent),
    }
    return ChartTable(list(columns), [Row(cells, cells[1]) for cells in zip(*columns.values())])


def gains(record: Record) -> ChartTable:
    """Return each model's gain over the plain one, with its interval and its weight in the map."""
    rows = []
    for position, model in enumerate(improvement.gain_rows(record)):
        gain = [model["gain"][key] for key in ("value", "low", "high")]
        rows.append(Row((model["name"], *gain, model["weight"]), y=position))
    return ChartTable(
        (tr("Model"), tr("Gain"), tr("Lower end"), tr("Upper end"), tr("Weight")), rows
    )


def importance(record: Record) -> ChartTable:
    """Return each plotted predictor's permutation importance, under both splits."""
    rows = [
        Row((predictor["name"], predictor["random"], predictor["spatial"]), y=position)
        for position, predictor in enumerate(improvement.shown_predictors(record))
    ]
    return ChartTable((tr("Predictor"), tr("Random"), tr("Spatial")), rows)


def learning_curve(record: Record) -> ChartTable:
    """Return a taught map's score by the number of check points. The first map has 0."""
    rows = []
    for point in record["teaching"]["curve"]:
        figures = [point["score"][key] for key in ("value", "low", "high")]
        rows.append(Row((point["labels"], *figures), point["labels"]))
    titles = (tr("Check points labelled"), score_name(record), tr("95 % from"), tr("95 % to"))
    return ChartTable(titles, rows)

"""A record as a paper needs it: a table of scores as CSV and LaTeX, and figures as SVG and PDF."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

from ..language import tr
from ..progress import Progress
from ..statistics.metrics import all_metrics
from .chart_tables import ChartTable, Row, learning_curve
from .class_names import with_class_names
from .record import Record
from .report import draw_figure, render_report
from .view_model import excludes_zero, metric_of

_LATEX = {
    **{ord(sign): f"\\{sign}" for sign in "&%$#_{}"},
    **{ord(sign): f"{{{sign}}}" for sign in "[]*"},
    **{ord(sign): f"${sign}$" for sign in "<>|"},
    ord("\\"): r"\textbackslash{}",
    ord("~"): r"\textasciitilde{}",
    ord("^"): r"\textasciicircum{}",
    ord("²"): "$^2$",
}

#: A mean and a standard deviation, either of which may be missing.
Cell = tuple["float | None", "float | None"]


def write_for_paper(record: Record, folder: Path, progress: Progress) -> None:
    """Write a record's tables, and its report's plots, into a folder."""
    titles, lines = _scores(record)
    heads = [
        tr("{score}, {part}", score=title, part=part)
        for title in titles
        for part in (tr("mean"), tr("SD"))
    ]
    rows = [Row((name, *chain.from_iterable(cells))) for _, name, cells in lines]
    if titles:
        table = ChartTable((tr("Score"), *heads), rows)
        (folder / "scores.csv").write_bytes(table.as_csv().encode("utf-8-sig"))
        # Scripts look up the CSV's rows by label, while readers want the classes' names.
        latex = _latex(record, *_scores(with_class_names(record)))
        (folder / "scores.tex").write_text("\n".join(latex), encoding="utf-8")
    if (record.get("teaching") or {}).get("curve"):
        (folder / "teaching.csv").write_bytes(learning_curve(record).as_csv().encode("utf-8-sig"))
        (folder / "teaching.tex").write_text("\n".join(_teaching_latex(record)), encoding="utf-8")
    if record.get("comparison"):
        _write_comparison(record, folder)
    names: list[str] = []

    def save_figure(draw: Any, data: Record, height: float) -> str:
        names.append(draw.__name__)
        for kind in ("svg", "pdf"):
            progress.update(1)
            path = folder / f"figure_{len(names):02}_{names[-1]}.{kind}"
            path.write_bytes(draw_figure(draw, data, height, kind))
        return ""

    # The page is thrown away. Rendering it calls `save_figure` for each of its plots.
    render_report(record, save_figure)


def _scores(record: Record) -> tuple[list[str], list[tuple[str, str, list[Cell]]]]:
    """Return the columns' titles, and each line's metric, name and cells. Classes come first."""
    columns = dict(_columns(record))
    if not columns:
        return [], []
    summaries = list(columns.values())
    lines = []
    for code, name in enumerate(record["samples"]["classes"] or ()):
        cells = [
            (summary["by_class"][code]["mean"], summary["by_class"][code]["sd"])
            for summary in summaries
        ]
        lines.append(("class", name, cells))
    for key in summaries[0]["figures"]:
        cells = [
            (summary["figures"][key]["mean"], summary["figures"][key]["sd"])
            for summary in summaries
        ]
        lines.append((key, all_metrics()[key].title, cells))
    return list(columns), lines


def _columns(record: Record) -> Iterator[tuple[str, Record]]:
    """Yield the title and the summary of each model or protocol that a record has scores of."""
    names = {"random": tr("Random"), "matched": tr("Same size"), "spatial": tr("Spatial")}
    for model in record.get("models") or ():
        for arm, summary in model["summaries"].items():
            yield tr("{score}, {part}", score=model["name"], part=names[arm]), summary
    if record.get("evaluation") and not record["models"]:
        same = record["evaluation"]["matched"] == record["evaluation"]["random"]
        for arm in ("random", "spatial") if same else names:
            yield names[arm], record["evaluation"][arm]
    if record.get("teaching"):
        yield tr("First model at the first labels"), record["spatial"]
    elif record.get("spatial"):
        yield names["spatial"], record["spatial"]
    if record.get("scores"):
        scores = record["scores"]
        figures = {**scores["figures"], metric_of(record).key: scores["score"]["value"]}
        by_class = (scores["classes"] or {}).get("producers", ())
        yield (
            tr("Predictions"),
            {
                "figures": {key: {"mean": value, "sd": None} for key, value in figures.items()},
                "by_class": [{"mean": value, "sd": None} for value in by_class],
            },
        )


def _latex(
    record: Record, titles: list[str], lines: list[tuple[str, str, list[Cell]]]
) -> Iterator[str]:
    """Yield the lines of a tabular that needs no package. Shares are in per cent, as in papers."""
    classes = bool(record["samples"]["classes"])
    errors = [cell[0] for key, _, cells in lines for cell in cells if key == "rmse" and cell[0]]

    def shown(key: str, cell: Cell) -> str:
        metric = all_metrics().get(key, metric_of(record))
        metric = replace(metric, scale=max(errors, default=1) if metric.lowest is None else 1)
        figures = [figure for figure in cell if figure is not None]
        texts = [f"{100 * figure:.2f}" if classes else metric.text(figure, 3) for figure in figures]
        return "$" + r" \pm ".join(texts) + "$" if texts else "--"

    yield rf"\begin{{tabular}}{{l{'r' * len(titles)}}}"
    yield r"\hline"
    yield _line([text.translate(_LATEX) for text in ("%" if classes else "", *titles)])
    for index, (key, name, cells) in enumerate(lines):
        if index == 0 or (lines[index - 1][0] == "class" and key != "class"):
            yield r"\hline"
        yield _line([name.translate(_LATEX), *(shown(key, cell) for cell in cells)])
    yield r"\hline"
    yield "\\end{tabular}\n"


def _teaching_latex(record: Record) -> Iterator[str]:
    """Yield the lines of a tabular of the taught map's score by the number of check points."""
    table = learning_curve(record)
    metric = metric_of(record)
    of_classes = bool(record["samples"]["classes"])

    def shown(value: float | None) -> str:
        if value is None:
            return "--"
        return f"${100 * value:.2f}$" if of_classes else f"${metric.text(value, 3)}$"

    yield r"\begin{tabular}{rrrr}"
    yield r"\hline"
    yield _line([title.translate(_LATEX) for title in table.titles])
    yield r"\hline"
    for row in table.rows:
        count, *figures = row.cells
        yield _line([str(count), *map(shown, figures)])
    yield r"\hline"
    yield "\\end{tabular}\n"


def _write_comparison(record: Record, folder: Path) -> None:
    """Write each model's scores and ranks, and the lead of every model over every other."""
    comparison = record["comparison"]
    arms = {"random": tr("Random"), "spatial": tr("Spatial")}
    ends = (tr("value"), tr("95 % from"), tr("95 % to"))
    heads = [tr("{score}, {part}", score=arm, part=end) for arm in arms.values() for end in ends]
    ranks = [tr("{score}, {part}", score=arm, part=tr("rank")) for arm in arms.values()]

    def figures(entry: Record) -> list[float | None]:
        return [entry[arm][key] for arm in arms for key in ("value", "low", "high")]

    models = [
        Row((entry["name"], *figures(entry), standing["random_rank"], standing["spatial_rank"]))
        for entry, standing in zip(comparison["scores"], record["models"])
    ]
    pairs = [
        Row((entry["first"], entry["second"], *figures(entry))) for entry in comparison["pairs"]
    ]
    for name, table in (
        ("comparison", ChartTable((tr("Model"), *heads, *ranks), models)),
        ("differences", ChartTable((tr("Lead of"), tr("Over"), *heads), pairs)),
    ):
        (folder / f"{name}.csv").write_bytes(table.as_csv().encode("utf-8-sig"))
    (folder / "comparison.tex").write_text("\n".join(_comparison_latex(record)), encoding="utf-8")


def _comparison_latex(record: Record) -> Iterator[str]:
    """Yield the lines of a tabular of the models, best first. A star marks one clearly behind."""
    metric = metric_of(record)
    of_classes = bool(record["samples"]["classes"])

    def shown(estimate: Record, mark: str = "") -> str:
        figures = [estimate[key] for key in ("value", "low", "high") if estimate[key] is not None]
        value, *ends = (
            f"{100 * figure:.1f}" if of_classes else metric.text(figure, 3) for figure in figures
        )
        return f"${value}{mark}$" + (f" $[{', '.join(ends)}]$" if ends else "")

    titles = (tr("Random"), tr("Rank"), tr("Spatial"), tr("Rank"), tr("Behind the first"))
    yield r"\begin{tabular}{lrrrrr}"
    yield r"\hline"
    corner = f"{metric.title} (%)" if of_classes else metric.title
    yield _line([text.translate(_LATEX) for text in (corner, *titles)])
    yield r"\hline"
    for index, (scores, standing) in enumerate(
        zip(record["comparison"]["scores"], record["models"])
    ):
        behind = standing["behind"]
        cells = [shown(scores["random"]), str(standing["random_rank"])]
        cells += [shown(scores["spatial"]), str(standing["spatial_rank"])]
        if index == 0:
            cells.append("--")
        else:
            cells.append(shown(behind, "^*" if excludes_zero(behind) else ""))
        yield _line([scores["name"].translate(_LATEX), *cells])
    yield r"\hline"
    yield "\\end{tabular}\n"


def _line(cells: list[str]) -> str:
    """Return one row of a tabular."""
    return " & ".join(cells) + r" \\"

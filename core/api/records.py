"""The base classes of results, which give an algorithm's figures, record and report."""

from __future__ import annotations

import html
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ..progress import Progress
from ..reporting.map_sketch import MapSketch
from ..reporting.provenance import library_versions
from ..reporting.record import Record, make_record, record_text
from ..reporting.results import look_up, results_of
from .vocabulary import python_words


@dataclass(frozen=True, eq=False)
class Recorded:
    """`results` has the algorithm's outputs by name, and `record` is its RECORD."""

    record: Record

    @property
    def results(self) -> dict[str, Any]:
        """The figures that the algorithm of the same name gives."""
        return dict(self.record["results"])

    def save_report(self, path: str | Path) -> None:
        """Write the report, as one HTML file."""
        Path(path).write_text(self._page(), encoding="utf-8")

    def save_record(self, path: str | Path) -> None:
        """Write the record, as JSON."""
        Path(path).write_text(record_text(self.record), encoding="utf-8")

    def _repr_html_(self) -> str:
        """In a frame of its own, so that its style stays out of the notebook."""
        style = "width: 100%; height: 760px; border: 0"
        return f'<iframe sandbox style="{style}" srcdoc="{html.escape(self._page())}"></iframe>'

    @python_words()
    def _page(self) -> str:
        from ..reporting.report import render_report

        return render_report(self.record)

    @python_words()
    def _save_statement(self, path: str | Path, title: str, sketch: MapSketch | None) -> None:
        from ..reporting.report import render_statement

        record = {**self.record, "inputs": {**self.record["inputs"], "TITLE": title}}
        Path(path).write_text(render_statement(record, sketch), encoding="utf-8")


class RecordedWithTables(Recorded):
    """A result that also has tables and plots for a paper."""

    @python_words()
    def save_tables(self, folder: str | Path) -> None:
        """Write the scores as CSV and LaTeX, and the plots as SVG and PDF."""
        from ..reporting.paper import write_for_paper

        Path(folder).mkdir(parents=True, exist_ok=True)
        write_for_paper(self.record, Path(folder), Progress())


def record_of(
    algorithm: str,
    parts: Mapping[str, Any],
    inputs: Mapping[str, Any],
    progress: Progress,
    **figures: float,
) -> Record:
    """Return the record of a run. `figures` are the results that its `parts` do not hold."""
    results = {name: look_up(parts, path) for name, (_, path) in results_of(algorithm).items()}
    heading = {"versions": library_versions(), "inputs": inputs, "results": {**figures, **results}}
    return make_record(algorithm, heading, progress.notes, parts)


def without_thumbnails(parts: Mapping[str, Any]) -> dict[str, Any]:
    """Return the parts of a record for rows that have no places, and so no picture."""
    blank = {name: replace(parts[name], thumbnail=None) for name in ("coverage", "unlabelled")}
    return {**parts, **blank}

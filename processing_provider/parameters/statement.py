"""The output of the accuracy statement: a short document on a map's accuracy, for a client."""

from __future__ import annotations

from pathlib import Path

from ...core.language import tr
from ...core.reporting.map_sketch import MapSketch
from ...core.reporting.report import render_statement
from ..outputs import Outputs
from ..pdf import write_pdf
from .form import Form


def add_title(form: Form) -> None:
    """Add the statement's title."""
    form.advanced.text(
        "TITLE", tr("Title of the statement"), tr("Such as: Land cover of Wake County, 2000.")
    )


def add_statement(form: Form, help: str) -> None:
    """Add the statement, which is HTML or PDF."""
    kinds = f"{tr('HTML files (*.html)')};;{tr('PDF files (*.pdf)')}"
    form.page_output("STATEMENT", tr("Accuracy statement"), help, kinds=kinds)


def write_statement(outputs: Outputs, sketch: MapSketch) -> None:
    """Write the statement of the run's record, in the format that its file's name asks for."""

    def write(path: Path) -> None:
        page = render_statement(outputs.record, sketch)
        if path.suffix.lower() == ".pdf":
            write_pdf(page, path)
        else:
            path.write_text(page, encoding="utf-8")

    outputs.file("STATEMENT", write)

"""Renders a record, a run's results as JSON data, as one HTML page that needs no network."""

from __future__ import annotations

import base64
import io
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from ..language import catalogue, language_tag
from ..phrases import counted, figure, listed, unit_name
from ..splits.methods import method_names
from ..statistics.metrics import all_metrics
from . import view_model
from .class_names import with_class_names
from .first_screen import headline, inputs_used, warnings_before_teaching
from .map_sketch import MapSketch
from .plots import (
    autocorrelation,
    comparison,
    diagnosis,
    distances,
    errors,
    improvement,
    maps,
    scores,
    spectra,
    statement,
    teaching,
)
from .record import Record
from .statement import Statement
from .view_model import MISSING

_PLOT_MODULES = (
    autocorrelation,
    comparison,
    diagnosis,
    distances,
    errors,
    improvement,
    maps,
    scores,
    spectra,
    statement,
    teaching,
)
#: Of a report's plots, in inches.
WIDTH = 4.6
#: matplotlib's text layout keeps caches that two threads must not fill at once.
_drawing = threading.Lock()


def render_statement(record: Record, sketch: MapSketch | None = None) -> str:
    """Return a page on the accuracy of a measured or a taught map, and one on the method.

    The map's `sketch` gives the picture, and a taught map's hectares or mean.
    """
    return render_report(record, page="statement", sketch=sketch)


def render_report(
    record: Record,
    picture: Callable[..., str] | None = None,
    page: str = "",
    sketch: MapSketch | None = None,
) -> str:
    """Return the report of a record, or another `page` that its algorithm has.

    `picture` takes each plot's function, data and height, and returns the image's URL.
    """
    record = with_class_names(record)
    metric = view_model.metric_of(record)
    environment = Environment(
        loader=FileSystemLoader(str(Path(__file__).with_name("templates"))),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        extensions=["jinja2.ext.i18n"],
    )
    environment.policies["ext.i18n.trimmed"] = True
    environment.install_gettext_translations(catalogue(), newstyle=True)  # type: ignore[attr-defined]
    environment.filters.update(
        score=lambda value, places=3: _shown(value, f".{places}f"),
        scored=lambda value, places=3: view_model.scored(metric, value, places),
        percent=lambda value, places=0: _shown(value, f".{places}%"),
        whole=lambda value: _shown(value, ",.0f"),
        figure=lambda value: MISSING if value is None else figure(value),
        counted=counted,
        listed=listed,
        unit=unit_name,
    )
    plots = {module.__name__.rpartition(".")[2]: module for module in _PLOT_MODULES}
    environment.globals.update(
        picture=picture or _picture, plots=plots, zip=zip, language=language_tag()
    )
    environment.globals.update(
        view=view_model,
        headline=headline(record),
        inputs_used=inputs_used(record),
        warnings_before_teaching=warnings_before_teaching(record),
        statement=Statement(record, sketch),
        metric=metric,
        metrics=all_metrics(),
        methods={method.name.lower(): names[1] for method, names in method_names().items()},
    )
    template = f"{record['algorithm']}_{page}" if page else record["algorithm"]
    return environment.get_template(f"{template}.html").render(record=record)


def _shown(value: float | None, style: str) -> str:
    """Return a number in a format `style`, with a true minus sign, and none on a zero."""
    if value is None:
        return MISSING
    text = format(value, style)
    is_zero = not text.strip("-0.%")
    return text.replace("-", "" if is_zero else "\N{MINUS SIGN}")


def draw_figure(draw: Any, data: Any, height: float, kind: str, width: float = WIDTH) -> bytes:
    """Return the "png", "svg" or "pdf" file of the plot `draw(axes, data)`. Sizes are in inches.

    The file holds no date or program name, so that one record always gives the same bytes.
    """
    stream = io.BytesIO()
    unset = {"png": "Software", "svg": "Date", "pdf": "CreationDate"}[kind]
    with _drawing:
        page = Figure(figsize=(width, height), dpi=160, constrained_layout=True)
        draw(page.add_subplot(), data)
        if kind == "png":
            FigureCanvasAgg(page).print_png(stream, metadata={unset: None})
        else:
            FigureCanvasAgg(page).print_figure(stream, format=kind, metadata={unset: None})
    return stream.getvalue()


def _picture(draw: Any, data: Any, height: float, width: float = WIDTH) -> str:
    """Return a plot as a PNG data URL."""
    png = draw_figure(draw, data, height, "png", width)
    return "data:image/png;base64," + base64.b64encode(png).decode()

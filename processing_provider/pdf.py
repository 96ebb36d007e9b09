"""Printing the accuracy statement's HTML as PDF.

It uses Qt's own text engine, which every QGIS has and any thread may use.
"""

from __future__ import annotations

import re
from pathlib import Path
from typing import Any

from qgis.PyQt.QtCore import QBuffer, QMarginsF
from qgis.PyQt.QtGui import QPageLayout, QPageSize, QPainter, QPdfWriter, QTextDocument

from ..core.geo.writing import unwritable

#: The statement's template has this before and after each page, and fences off the styles for a
#: browser. Users' text is escaped, so it holds neither.
PAGE_MARK = "<!-- page -->"
FOR_BROWSERS = re.compile("<!-- browser -->.*?<!-- /browser -->", re.DOTALL)
#: The page's margin on every side.
MARGIN_MM = 14
#: The width of the text in a browser's pixels.
WIDTH = 688
#: The factor by which a page that is too long is shrunk at each step.
SHRINKING = 1.04


def write_pdf(page: str, path: Path) -> None:
    """Write the HTML of a statement with an A4 sheet for each of its pages.

    A page that is too long for its sheet is printed smaller.
    """
    parts = FOR_BROWSERS.sub("", page).split(PAGE_MARK)
    head = parts[0]
    tail = parts[-1]
    pages = [head + body + tail for body in parts[1:-1]] or parts
    file = QBuffer()
    file.open(QBuffer.OpenModeFlag.WriteOnly)
    writer = QPdfWriter(file)
    writer.setCreator("GeoHoldout")
    writer.setTitle(
        _document(pages[0]).metaInformation(QTextDocument.MetaInformation.DocumentTitle)
    )
    writer.setPageSize(QPageSize(QPageSize.PageSizeId.A4))
    writer.setPageMargins(QMarginsF(*[MARGIN_MM] * 4), QPageLayout.Unit.Millimeter)

    painter = QPainter(writer)
    painter.setRenderHint(QPainter.RenderHint.LosslessImageRendering)
    try:
        for number, text in enumerate(pages):
            if number:
                writer.newPage()
            _print(_document(text), painter, writer.width(), writer.height())
    finally:
        painter.end()
    try:
        path.write_bytes(bytes(file.data()))
    except OSError as error:
        raise unwritable(path.name, error.strerror) from error


def _document(text: str) -> Any:
    document = QTextDocument()
    document.setUseDesignMetrics(True)  # Else the letters are spaced for a screen.
    document.setDocumentMargin(0)
    document.setHtml(text)
    return document


def _print(document: Any, painter: Any, width: int, height: int) -> None:
    """Draw a document on a sheet, set wider and so smaller until it fits."""
    document.setTextWidth(WIDTH)
    while document.size().height() * width > height * document.size().width():
        document.setTextWidth(document.size().width() * SHRINKING)
    scale = width / document.size().width()
    painter.save()
    painter.scale(scale, scale)
    document.drawContents(painter)
    painter.restore()

"""The choice of the rasters and bands whose semivariograms are drawn."""

from __future__ import annotations

from qgis.gui import QgsRasterBandComboBox
from qgis.PyQt.QtCore import pyqtSignal
from qgis.PyQt.QtWidgets import QCheckBox, QWidget

from ...core.autocorrelation.semivariogram import Lags
from ...core.language import tr
from ...core.progress import Progress
from ...core.reporting.record import Record
from ...core.reporting.schema import SEMIVARIOGRAM, encode
from ...core.samples.rasters.raster import Raster
from ...core.samples.rasters.surface import read_surface
from ...core.workflows.semivariogram import image_ranges
from ...processing_provider.layers import raster_source
from ..controls.layer_guesses import is_image
from ..controls.notice import Notice
from ..controls.pickers import LayerPicker
from ..controls.widgets import Form, fitted
from ..runs.jobs import Jobs

#: As many as there are colours.
MOST_CURVES = 8


class Variograms(QWidget):
    """The choice of a raster and a band, whose semivariogram it computes in the background."""

    changed = pyqtSignal()

    def __init__(self, jobs: Jobs) -> None:
        super().__init__()
        self._jobs = jobs
        self._notice = Notice("variogram_notice")
        #: By layer and band, the newest last. The run's own is under None.
        self._curves: dict[tuple[str, int | None] | None, Record] = {}
        self._own: Record | None = None
        self._layer = LayerPicker("variogram_layer", is_image, tr("As in the run"))
        self._band = fitted(QgsRasterBandComboBox(), "variogram_band")
        self._band.setShowNotSetOption(True, tr("First principal component"))
        self._overlay = QCheckBox(tr("Overlay the next ones that I choose"))
        self._overlay.setObjectName("variogram_overlay")
        layout = Form()
        layout.add_row(tr("Raster"), self._layer)
        layout.add_row(tr("Band"), self._band)
        layout.add_row("", self._overlay)
        layout.add_row("", self._notice)
        self.setLayout(layout)
        self._layer.activated.connect(self._choose_layer)
        self._layer.settled.connect(self._offer_bands)
        self._band.activated.connect(self._measure)
        self._overlay.toggled.connect(self._trim)

    @property
    def curves(self) -> list[Record]:
        """The semivariograms to draw, as a record holds them, the newest last."""
        return list(self._curves.values())

    def start_from(self, own: Record | None) -> None:
        """Show only a run's own semivariogram."""
        self._jobs.drop("variogram")
        own = own and {**own, "name": tr("{name} (this run)", name=own["name"])}
        self._own = own
        self._curves = {None: own} if own else {}
        self._layer.setItemText(0, tr("As in the run") if own else tr("Choose a raster…"))
        self._layer.choose(None)
        self._offer_bands()
        self._notice.say("")

    def _offer_bands(self) -> None:
        layer = self._layer.currentLayer()
        if layer is None or self._band.layer() is not layer:
            self._band.setLayer(layer)
            self._band.setCurrentIndex(-1 if layer is None else 0)
        self._band.setEnabled(layer is not None)

    def _choose_layer(self) -> None:
        self._offer_bands()
        self._measure()

    def _measure(self) -> None:
        layer = self._layer.currentLayer()
        band = self._band.currentBand()
        self._jobs.drop("variogram")
        if layer is None:
            self._add(None, self._own)
            return
        source = raster_source(layer)
        band = band if band > 0 else None
        key = (layer.id(), band)

        def measure(progress: Progress) -> Record:
            surface = read_surface(Raster(source, progress), band, progress.part(0, 0.7))
            curve = encode(
                image_ranges(surface, None, Lags(), None, progress.part(0.7, 1)).overall,
                SEMIVARIOGRAM,
            )
            name = tr("{layer}, band {band}") if band else tr("{layer}, first component")
            return {**curve, "name": name.format(layer=source.name, band=band)}

        self._notice.tell(tr("Measuring…"))
        self._jobs.compute(
            "variogram",
            measure,
            lambda curve_record: self._add(key, curve_record),
            self._notice.refuse,
        )

    def _add(self, key: tuple[str, int | None] | None, curve: Record | None) -> None:
        self._notice.say("")
        self._curves.pop(key, None)
        if curve is not None:
            self._curves[key] = curve
        elif not self._overlay.isChecked():
            self._curves.clear()
        self._trim()

    def _trim(self) -> None:
        kept = MOST_CURVES if self._overlay.isChecked() else 1
        self._curves = dict(list(self._curves.items())[-kept:])
        self.changed.emit()

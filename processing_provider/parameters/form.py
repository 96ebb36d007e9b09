"""Short ways to declare parameters and outputs. Every parameter gets help."""

from __future__ import annotations

import copy
from typing import Any

from qgis.core import (
    QgsProcessingOutputBoolean,
    QgsProcessingOutputNumber,
    QgsProcessingOutputString,
    QgsProcessingParameterBand,
    QgsProcessingParameterBoolean,
    QgsProcessingParameterEnum,
    QgsProcessingParameterFeatureSink,
    QgsProcessingParameterFeatureSource,
    QgsProcessingParameterField,
    QgsProcessingParameterFile,
    QgsProcessingParameterFileDestination,
    QgsProcessingParameterFolderDestination,
    QgsProcessingParameterMultipleLayers,
    QgsProcessingParameterNumber,
    QgsProcessingParameterRasterDestination,
    QgsProcessingParameterRasterLayer,
    QgsProcessingParameterString,
)

from ...core.language import tr
from .. import compat


class Form:
    """Adds parameters and outputs to an algorithm.

    Most methods take the parameter's name, its label in the dialog, and its help. A `parent` is the
    name of the parameter whose layer holds the band or the fields.
    """

    def __init__(self, algorithm: Any) -> None:
        self._algorithm = algorithm
        self._flags: list[Any] = []

    @property
    def advanced(self) -> Form:
        """The same form, for parameters that are folded away under "Advanced"."""
        return self._with(compat.ADVANCED)

    @property
    def added(self) -> Form:
        """The same form, for optional parameters.

        Those that came in a later release need it, since QGIS faults a saved model that lacks a
        required one.
        """
        return self._with(compat.OPTIONAL)

    def _with(self, flag: Any) -> Form:
        form = copy.copy(self)
        form._flags = [*self._flags, flag]
        return form

    def raster(self, name: str, label: str, help: str, *, optional: bool = True) -> None:
        """Add an input of one raster layer."""
        self._add(QgsProcessingParameterRasterLayer(name, label, optional=optional), help)

    def rasters(self, name: str, label: str, help: str) -> None:
        """Add an optional input of several raster layers."""
        kind = compat.RASTER_LAYER
        self._add(QgsProcessingParameterMultipleLayers(name, label, kind, optional=True), help)

    def vectors(self, name: str, label: str, help: str) -> None:
        """Add an optional input of several vector layers or tables."""
        kind = compat.TABLE  # Any vector layer, also a spreadsheet with x, y and crs.
        self._add(QgsProcessingParameterMultipleLayers(name, label, kind, optional=True), help)

    def band(self, name: str, label: str, help: str, parent: str) -> None:
        """Add an optional choice of one band."""
        self._add(QgsProcessingParameterBand(name, label, None, parent, optional=True), help)

    def vector(self, name: str, label: str, help: str, kind: Any, *, optional: bool = True) -> None:
        """Add an input of one vector layer, whose `kind` is such as `compat.POLYGON_LAYER`."""
        kinds = [kind, compat.TABLE] if kind == compat.ANY_LAYER else [kind]  # With x, y and crs.
        self._add(QgsProcessingParameterFeatureSource(name, label, kinds, optional=optional), help)

    def field(
        self, name: str, label: str, help: str, parent: str, default: str | None = None
    ) -> None:
        """Add an optional choice of one field."""
        parameter = QgsProcessingParameterField(
            name, label, default, parent, compat.ANY_FIELD, optional=True
        )
        self._add(parameter, help)

    def fields(self, name: str, label: str, help: str, parent: str) -> None:
        """Add an optional choice of several fields."""
        parameter = QgsProcessingParameterField(
            name, label, None, parent, compat.ANY_FIELD, allowMultiple=True, optional=True
        )
        self._add(parameter, help)

    def integer(
        self, name: str, label: str, help: str, default: int | None = None, least: int = 1
    ) -> None:
        """Add a whole number of at least `least`. Without a default, it may stay unset."""
        parameter = QgsProcessingParameterNumber(
            name, label, compat.INTEGER, default, optional=default is None, minValue=least
        )
        self._add(parameter, help)

    def number(
        self,
        name: str,
        label: str,
        help: str,
        default: float | None = None,
        *,
        signed: bool = False,
    ) -> None:
        """Add a real number, negative only if `signed`. Without a default, it may stay unset."""
        parameter = QgsProcessingParameterNumber(
            name, label, compat.DOUBLE, default, optional=default is None
        )
        if not signed:
            parameter.setMinimum(0)
        self._add(parameter, help)

    def choice(
        self, name: str, label: str, help: str, options: list[str], default: int = 0
    ) -> None:
        """Add a choice of one of the `options`. Its value is that option's index."""
        self._add(QgsProcessingParameterEnum(name, label, options, defaultValue=default), help)

    def choices(self, name: str, label: str, help: str, options: list[str]) -> None:
        """Add a choice of any number of the `options`. Its value is a list of indices."""
        parameter = QgsProcessingParameterEnum(
            name, label, options, allowMultiple=True, optional=True
        )
        self._add(parameter, help)

    def file(self, name: str, label: str, help: str, kinds: str) -> None:
        """Add an input file. `kinds` is the file dialog's filter."""
        self._add(QgsProcessingParameterFile(name, label, fileFilter=kinds), help)

    def record(self, name: str, label: str, help: str) -> None:
        """Add an optional input of an earlier run's JSON record."""
        self.added.file(name, label, help, tr("JSON files (*.json)"))

    def model(self, name: str, label: str, help: str) -> None:
        """Add an input of a saved model's file."""
        self.file(name, label, help, tr("Model files (*.npz)"))

    def folder(self, name: str, label: str, help: str) -> None:
        """Add an optional input folder."""
        self._add(QgsProcessingParameterFile(name, label, compat.FOLDER, optional=True), help)

    def switch(self, name: str, label: str, help: str) -> None:
        """Add a check box, which is off by default."""
        self.added._add(QgsProcessingParameterBoolean(name, label, False), help)

    def text(self, name: str, label: str, help: str) -> None:
        """Add an optional line of text."""
        self._add(QgsProcessingParameterString(name, label, optional=True), help)

    def layer_output(
        self, name: str, label: str, help: str, kind: Any, *, by_default: bool = True
    ) -> None:
        """Add an output vector layer or table. Unless `by_default`, it is written only if named."""
        parameter = QgsProcessingParameterFeatureSink(
            name, label, kind, optional=True, createByDefault=by_default
        )
        self._add(parameter, help)

    def raster_output(self, name: str, label: str, help: str, *, by_default: bool = True) -> None:
        """Add an output raster."""
        parameter = QgsProcessingParameterRasterDestination(
            name, label, optional=True, createByDefault=by_default
        )
        self._add(parameter, help)

    def folder_output(self, name: str, label: str, help: str, *, by_default: bool = False) -> None:
        """Add an output folder."""
        parameter = QgsProcessingParameterFolderDestination(
            name, label, optional=True, createByDefault=by_default
        )
        self._add(parameter, help)

    def page_output(
        self, name: str, label: str, help: str, *, by_default: bool = False, kinds: str = ""
    ) -> None:
        """Add an output document: HTML, unless the file filter `kinds` says otherwise."""
        kinds = kinds or tr("HTML files (*.html)")
        parameter = QgsProcessingParameterFileDestination(
            name, label, kinds, optional=True, createByDefault=by_default
        )
        self._add(parameter, help)

    def model_output(self, name: str, label: str, help: str) -> None:
        """Add an output file for a fitted model."""
        parameter = QgsProcessingParameterFileDestination(
            name, label, tr("Model files (*.npz)"), optional=True, createByDefault=False
        )
        self._add(parameter, help)

    def report_outputs(
        self, *, report_by_default: bool = True, record_by_default: bool = True
    ) -> None:
        """Add the outputs REPORT, which is HTML, and RECORD, which is JSON."""
        report = tr("One HTML file with the results and their plots. It needs no network.")
        self.page_output("REPORT", tr("Report"), report, by_default=report_by_default)
        self._add(
            QgsProcessingParameterFileDestination(
                "RECORD",
                tr("Record"),
                tr("JSON files (*.json)"),
                optional=True,
                createByDefault=record_by_default,
            ),
            tr("The inputs, the results and the data of every plot, as JSON. It can be replayed."),
        )

    def figures(self, **labels: str) -> None:
        """Add results that are numbers, each given as NAME=label."""
        for name, label in labels.items():
            self._algorithm.addOutput(QgsProcessingOutputNumber(name, label))

    def flags(self, **labels: str) -> None:
        """Add results that are true or false, each given as NAME=label."""
        for name, label in labels.items():
            self._algorithm.addOutput(QgsProcessingOutputBoolean(name, label))

    def words(self, **labels: str) -> None:
        """Add results that are text, each given as NAME=label."""
        for name, label in labels.items():
            self._algorithm.addOutput(QgsProcessingOutputString(name, label))

    def _add(self, parameter: Any, help: str) -> None:
        parameter.setHelp(help)
        for flag in self._flags:
            parameter.setFlags(parameter.flags() | flag)
        self._algorithm.addParameter(parameter)

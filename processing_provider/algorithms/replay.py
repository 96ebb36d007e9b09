"""geoholdout:replay, which reproduces a run from its record: the JSON of its inputs and results."""

from __future__ import annotations

from functools import cache
from pathlib import Path
from typing import Any

from ...core import __version__
from ...core.errors import InputError
from ...core.language import tr
from ...core.progress import Progress
from ...core.reporting.provenance import compare_records, lost_parts
from ...core.reporting.record import lacking, read_record
from .. import compat
from ..algorithm import Algorithm
from ..arguments import Arguments, read_arguments, stacked
from ..input_provenance import recorded_values
from ..outputs import Outputs
from ..parameters.form import Form
from . import algorithm_classes


class ReplayAlgorithm(Algorithm):
    """Runs a record's algorithm again on the recorded inputs, and reports what differs."""

    GROUP = "validation"
    TAGS = "reproduce,record,review,re-run,provenance"
    READS_RASTERS = False

    def about(self) -> tuple[str, str]:
        """Return the title, and help on where the inputs are looked for."""
        return tr("Replay a record"), tr(
            "Runs a record again, and says whether its inputs and results are the same, or what "
            "differs.\n"
            "Inputs are looked for as they lay from the record, then where they were, then beside "
            "the record, so its folder may move. Give any other under the advanced parameters."
        )

    def define(self, form: Form) -> None:
        """Add the record, and a replacement for each layer or file that a record can name."""
        form.file(
            "INPUT",
            tr("Record"),
            tr("The JSON record of an earlier run."),
            tr("JSON files (*.json)"),
        )
        instead = tr("Use this layer instead of the one that the record names.")
        for name, kind in _recorded_inputs():
            if kind == "raster":
                form.advanced.raster(name, name, instead)
            elif name == "NEW_LABELS":
                form.advanced.vectors(name, name, instead)
            elif kind == "multilayer":
                form.advanced.rasters(name, name, instead)
            elif kind == "source":
                form.advanced.vector(name, name, instead, compat.ANY_LAYER)
            elif name == "MODEL_RECORD":
                form.advanced.record(name, name, instead)
            elif name == "MODEL_FILE":
                form.advanced.added.model(name, name, instead)
            elif kind == "file":
                form.advanced.folder(name, name, instead)
        form.report_outputs(record_by_default=False)
        form.flags(REPRODUCED=tr("Reproduced"))
        form.words(DIFFERENCES=tr("What differs"))

    def read(self, parameters: dict[str, Any], context: Any) -> Arguments:
        """Return the recorded run's arguments, and the record as INPUT. They name no output."""
        given = super().read(parameters, context)
        path = given["INPUT"] or Path.cwd()
        self._record = read_record(path)
        algorithm = self.provider().algorithm(self._record["algorithm"])
        if (
            algorithm is None
            or algorithm.name() == self.name()
            or not algorithm.parameterDefinition("RECORD")
        ):
            raise InputError(
                "'{file}' is a record of an algorithm that this release lacks.", file=path.name
            )
        self._recorded = type(algorithm)()
        self._recorded.initAlgorithm()
        values = recorded_values(self._recorded, self._record, path, given, parameters, context)
        return {**read_arguments(self._recorded, values, context), "INPUT": path}

    def execute(self, arguments: Arguments, outputs: Outputs, progress: Progress) -> None:
        """Run the recorded algorithm without its outputs, and compare the two records."""
        file = arguments["INPUT"].name
        arguments = {name: value for name, value in arguments.items() if name != "INPUT"}
        rerun = outputs.only_record(self._recorded, arguments)
        self._recorded.execute(stacked(arguments), rerun, progress.part(0, 0.98))
        for key in lost_parts(self._record, rerun.record):
            raise lacking(file, key)
        comparison = compare_records(self._record, rerun.record)
        changed = [tr("the input {name} has changed", name=name) for name in comparison["inputs"]]
        differences = changed + comparison["results"]
        progress.note(tr("Reproduced.") if comparison["reproduced"] else tr("Not reproduced."))
        if comparison["results"] and self._record["versions"].get("GeoHoldout") != __version__:
            progress.note(
                "Another release of GeoHoldout made this record, and a better method may give "
                "other figures. Its changelog lists what has changed."
            )
        for line in differences:
            progress.warn("Differs: {difference}.", difference=line)
        for line in comparison["versions"]:
            progress.note("Version: {difference}.", difference=line)
        outputs.figures(REPRODUCED=comparison["reproduced"], DIFFERENCES="; ".join(differences))
        outputs.map_data = rerun.map_data
        outputs.write_record({**rerun.record, "replay": comparison})


@cache
def _recorded_inputs() -> list[tuple[str, str]]:
    """Return the name and type of each parameter of the algorithms that write records."""
    others = [cls().create() for cls in algorithm_classes() if cls is not ReplayAlgorithm]
    inputs = set()
    for algorithm in others:
        if algorithm.parameterDefinition("RECORD"):
            for parameter in algorithm.parameterDefinitions():
                inputs.add((parameter.name(), parameter.type()))
    return sorted(inputs)

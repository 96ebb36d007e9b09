"""geoholdout:replay"""

from __future__ import annotations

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
from ..arguments import Arguments, read_arguments
from ..input_provenance import reopen
from ..outputs import Outputs
from ..parameters.form import Form

#: Every layer parameter of the algorithms that write records.
RASTERS = (
    "RASTER",
    "LABEL_RASTER",
    "TARGET_RASTER",
    "TARGET_LABEL_RASTER",
    "TRAIN_RASTER",
    "TEST_RASTER",
    "PREDICTION_RASTER",
    "MAP",
)
VECTORS = (
    "LABELS",
    "TARGET_LABELS",
    "BLOCKS",
    "PREDICTION_AREA",
    "POINTS",
    "TRAIN",
    "TEST",
    "PREDICTIONS",
    "AREA",
)
FOLDER = "FOLD_FOLDER"


class ReplayAlgorithm(Algorithm):
    ID = "replay"
    GROUP = "validation"
    TAGS = "reproduce,record,review,re-run,provenance"
    READS_RASTERS = False

    def displayName(self) -> str:
        return tr("Replay a record")

    def shortHelpString(self) -> str:
        return tr(
            "Runs a record again, and says whether its inputs and results are the same, or what "
            "differs.\n"
            "Inputs are looked for as they lay from the record, then where they were, then beside "
            "the record, so its folder may move. Give any other under the advanced parameters."
        )

    def define(self, form: Form) -> None:
        form.file(
            "INPUT",
            tr("Record"),
            tr("The JSON record of an earlier run."),
            tr("JSON files (*.json)"),
        )
        instead = tr("Use this layer instead of the one that the record names.")
        for name in RASTERS:
            form.advanced.raster(name, name, instead)
        for name in VECTORS:
            form.advanced.vector(name, name, instead, compat.ANY_LAYER)
        form.advanced.folder(FOLDER, FOLDER, instead)
        form.report_outputs(record_by_default=False)
        form.flags(REPRODUCED=tr("Reproduced"))
        form.words(DIFFERENCES=tr("What differs"))

    def read(self, parameters: dict[str, Any], context: Any) -> Arguments:
        """The recorded run's arguments, and the record as INPUT. It never names an output."""
        given = super().read(parameters, context)
        path = given["INPUT"] or Path.cwd()
        self._record = read_record(path)
        known = self.provider().algorithm(self._record["algorithm"])
        if known is None or known.name() == self.ID or not known.parameterDefinition("RECORD"):
            raise InputError(
                "'{file}' is a record of an algorithm that this release lacks.", file=path.name
            )
        self._recorded = type(known)()
        self._recorded.initAlgorithm()
        values = {}
        try:
            for name, value in self._record["inputs"].items():
                if name not in (*RASTERS, *VECTORS, FOLDER):
                    values[name] = value
                else:
                    values[name] = (
                        parameters[name]
                        if given[name]
                        else reopen(name, value, path.parent, context)
                    )
        except (KeyError, TypeError, AttributeError) as error:
            raise InputError(
                "The inputs in '{file}' are damaged. Use an intact copy.", file=path.name
            ) from error
        return {**read_arguments(self._recorded, values, context), "INPUT": path}

    def needs_scikit_learn(self, arguments: Arguments) -> bool:
        return self._recorded.needs_scikit_learn(arguments)

    def execute(self, arguments: Arguments, outputs: Outputs, progress: Progress) -> None:
        file = arguments["INPUT"].name
        arguments = {name: value for name, value in arguments.items() if name != "INPUT"}
        rerun = outputs.only_record(self._recorded, arguments)
        self._recorded.execute(arguments, rerun, progress.part(0, 0.98))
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

"""The parameter JOBS: a folder of training sets, with the predictions of the user's own model.

Its manifest is the record of the run that wrote it, and stands in for a diagnosis's other inputs.
"""

from __future__ import annotations

from typing import Any

from ...core.errors import InputError
from ...core.language import tr
from ...core.progress import Progress
from ...core.reporting.record import Record, lacking, read_record
from ...core.workflows.steps.job_files import MANIFEST
from ..arguments import Arguments, read_arguments
from ..input_provenance import describe, recorded_values
from .form import Form

#: The parameters that may still be chosen once the models have trained.
FREE = ("JOBS", "METRIC", "REQUIRED_SCORE", "CHECK_COUNT", "LABEL_NAMES", "THREADS")


def add_jobs(form: Form) -> None:
    """Add the folder of training jobs."""
    form.advanced.folder(
        "JOBS",
        tr("Folder of training jobs"),
        tr("Instead of all other inputs: what Training jobs wrote, with your model's predictions."),
    )


def manifest_of(arguments: Arguments) -> Record:
    """Return the manifest in the folder JOBS, or refuse a folder without a sound one."""
    path = arguments["JOBS"].path / MANIFEST
    if not path.is_file():
        raise InputError(
            "'{name}' has no manifest.json. Give the folder that Training jobs wrote.",
            name=path.parent.name,
        )
    manifest = read_record(path)
    if not (manifest.get("jobs") and manifest["inputs"].get("MAX_JOBS")):
        raise lacking(MANIFEST, "jobs")
    return manifest


def with_manifest(
    algorithm: Any, given: Arguments, parameters: dict[str, Any], context: Any
) -> Arguments:
    """Return the arguments that the jobs were written with, but for any given `FREE` ones.

    A layer that is given replaces the manifest's, in case that has moved.
    """
    manifest = manifest_of(given)
    path = given["JOBS"].path / MANIFEST
    values = recorded_values(algorithm, manifest, path, given, parameters, context)
    values.update({name: parameters[name] for name in FREE if name in parameters and given[name]})
    return read_arguments(algorithm, values, context)


def check_unchanged(manifest: Record, arguments: Arguments, progress: Progress) -> None:
    """Refuse an input layer whose content has changed since the jobs were written."""
    layers = {
        name: recorded
        for name, recorded in manifest["inputs"].items()
        if isinstance(recorded, dict)
    }
    current = describe({name: arguments[name] for name in layers}, None, progress)
    for name, recorded in layers.items():
        if current[name]["fingerprint"] != recorded["fingerprint"]:
            raise InputError(
                "{name}, '{layer}', has changed since the jobs were written. Give the original "
                "as {name}, or write the jobs again.",
                name=name,
                layer=recorded["name"],
            )

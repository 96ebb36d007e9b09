"""The line that names a run's inputs, kept short enough for the dock."""

from __future__ import annotations

from ...core.language import tr
from ...core.phrases import counted
from ...core.reporting.comparing import layers_of
from ...core.reporting.first_screen import inputs_used
from ...core.reporting.record import Record

#: More further rasters than this are counted, and not named.
MOST_RASTERS = 3


def brief_inputs(record: Record) -> str:
    """Return a run's inputs by role. Band files and rounds of labels are only counted.

    The report names them all.
    """
    inputs = dict(record["inputs"])
    inputs.pop("MODEL_RECORD", None)
    for name in ("EXTRA_RASTERS", "TARGET_EXTRA_RASTERS"):
        count = len(layers_of(inputs[name])) if inputs.get(name) else 0
        if count > MOST_RASTERS:
            inputs[name] = tr("{count} more rasters", count=count)
    if inputs.get("NEW_LABELS"):
        inputs["NEW_LABELS"] = counted(len(layers_of(inputs["NEW_LABELS"])), "layer")
    return inputs_used({**record, "inputs": inputs})

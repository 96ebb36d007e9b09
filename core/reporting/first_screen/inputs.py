"""The line under a page's title, which names a run's layers."""

from __future__ import annotations

from ...language import tr
from ...phrases import listed
from ..record import Record


def inputs_used(record: Record) -> str:
    """Return the layers of a run, by what they were used as."""
    inputs = record["inputs"]
    parts = []
    roles = {
        tr("Image"): ("RASTER", "EXTRA_RASTERS"),
        tr("Map"): ("MAP", "PREDICTION_RASTER", "PREDICTIONS", "FOLD_FOLDER"),
        tr("Other map"): ("OTHER_MAP",),
        tr("Labels"): ("LABELS", "LABEL_RASTER", "POINTS"),
        tr("Field"): ("FIELD",),
        tr("Training"): ("TRAIN", "TRAIN_RASTER"),
        tr("Test"): ("TEST", "TEST_RASTER"),
        tr("Left out"): ("DROP_BANDS",),
        tr("Area"): ("PREDICTION_AREA", "AREA"),
        tr("Target image"): ("TARGET_RASTER", "TARGET_EXTRA_RASTERS"),
        tr("Target labels"): ("TARGET_LABELS", "TARGET_LABEL_RASTER"),
        tr("New labels"): ("NEW_LABELS",),
        tr("Blocks"): ("BLOCKS",),
        tr("Model"): ("MODEL_RECORD", "MODEL_FILE", "JOBS"),
    }
    for role, names in roles.items():
        given = [inputs[name] for name in names if inputs.get(name)]
        if given:
            layer_names = listed(
                layer["name"] if isinstance(layer, dict) else layer for layer in given
            )
            parts.append(tr("{subject}: ", subject=role) + layer_names)
    return " \N{MIDDLE DOT} ".join(parts)

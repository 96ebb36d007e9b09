"""What a raster file declares of its classes.

Names and colours are a legend where they tell the raster's values apart. Per-cent cover is shipped
with colours and names too, but they run on from each value to the next: it is a measurement.
"""

from __future__ import annotations

import json
import re
from typing import Any

import numpy as np

from ...arrays import Array
from ...geo.gdal_modules import gdal
from ...geo.writing import CLASSES_TAG, LABELS_TAG
from .attribute_tables import Colour, read_attribute_table
from .glimpse import glimpse

#: Along a ramp, red, green and blue change by no more than this from one value to the next.
RAMP_STEP = 32
#: A legend may be graded too, but has no more than this many classes in one grade.
MOST_GRADED = 20
#: A ramp in steps gives one colour to at least this many values in a row.
LEAST_ALIKE = 5
#: Beside per cents, NLCD and Copernicus use these for "outside", "cloud" and the like.
PER_CENT_FLAGS = (127, 250, 251, 252, 253, 254, 255)


def class_names(dataset: Any) -> dict[int, str]:
    """Return the class names of a GDAL dataset's first band by value, as labels write them."""
    return _tidy(json.loads(dataset.GetMetadata().get(LABELS_TAG, "{}"))) or shown_names(dataset)


def shown_names(dataset: Any) -> dict[int, str]:
    """Return the same names as its legend shows them."""
    # Until it is asked for tags, GDAL has not read the file that holds a GeoTIFF's categories.
    tags = dataset.GetMetadata()
    band = dataset.GetRasterBand(1)
    return (
        _tidy(dict(enumerate(band.GetCategoryNames() or ())))
        or _tidy(json.loads(tags.get(CLASSES_TAG, "{}")))
        or _tidy(read_attribute_table(dataset).names)
        or _tidy(_flag_meanings(band))
    )


def declares_classes(dataset: Any) -> bool:
    """Return whether a GDAL dataset's first band names or colours its values as classes."""
    names = class_names(dataset)
    colours = class_colours(dataset)
    if not (names or colours):
        return False
    if CLASSES_TAG in dataset.GetMetadata():
        return True
    present = np.unique(glimpse(dataset.GetRasterBand(1))).tolist()
    per_cents = _per_cent_values(names)
    if _mostly_among(present, per_cents) and len(per_cents) > MOST_GRADED:
        return False
    if _mostly_among(present, _ramp_values(colours) | _shared_colours(colours)):
        # Only names that differ in more than a number outweigh a ramp.
        wordings = {re.sub(r"\d", "", names[value]) for value in present if value in names}
        return len(wordings) > len(present) / 2
    # A measurement may have names for a few flags, such as water.
    return bool(colours) or len(present) <= MOST_GRADED or _mostly_among(present, set(names))


def flag_values(dataset: Any) -> tuple[int, ...]:
    """Return the values that flag "no measurement" in a band of per cents; () for other bands."""
    if dataset.GetRasterBand(1).DataType != gdal.GDT_Byte:
        return ()
    scale = _ramp_values(class_colours(dataset)) or _per_cent_values(class_names(dataset))
    if len(scale) <= MOST_GRADED or max(scale) not in (100, 101) or declares_classes(dataset):
        return ()
    present = glimpse(dataset.GetRasterBand(1))
    return PER_CENT_FLAGS if np.isin(present[present > 100], PER_CENT_FLAGS).all() else ()


def _tidy(names: dict[Any, str]) -> dict[int, str]:
    return {int(code): " ".join(name.split()) for code, name in names.items() if name.strip()}


def _flag_meanings(band: Any) -> dict[int, str]:
    """Return the class names of a NetCDF variable, by the CF conventions."""
    values = re.findall(r"-?\d+", band.GetMetadataItem("flag_values") or "")
    meanings = (band.GetMetadataItem("flag_meanings") or "").split()
    return dict(zip(map(int, values), meanings)) if len(values) == len(meanings) else {}


def class_colours(dataset: Any) -> dict[int, Colour]:
    """Return red, green and blue by value, from the colour table or the attribute table."""
    table = dataset.GetRasterBand(1).GetColorTable()
    if table is None:
        return read_attribute_table(dataset).colours
    return {value: table.GetColorEntry(value)[:3] for value in range(table.GetCount())}


def _per_cent_values(names: dict[int, str]) -> set[int]:
    """Return the values whose name is that many per cent, as "35% tree cover" is."""
    return {
        value
        for value, name in names.items()
        if re.search(rf"(?<![\d.]){value} ?(%|per ?cent)", name, re.IGNORECASE)
    }


def _ramp_values(colours: dict[int, Colour]) -> set[int]:
    """Return the values whose colours change gradually, through more shades than a legend has."""
    on_ramp: set[int] = set()
    for values, shades in _runs(colours, RAMP_STEP):
        if len(np.unique(shades, axis=0)) > MOST_GRADED:
            last_change = np.flatnonzero(np.diff(shades, axis=0).any(axis=1))[-1]
            on_ramp.update(values[: last_change + 2].tolist())  # Not the table's unused rest.
    return on_ramp


def _shared_colours(colours: dict[int, Colour]) -> set[int]:
    """Return the values that have the same colour as several before or after them."""
    runs = (values.tolist() for values, _ in _runs(colours, 0) if len(values) >= LEAST_ALIKE)
    return {value for values in runs for value in values}


def _runs(colours: dict[int, Colour], step: int) -> list[tuple[Array, Array]]:
    """Split the values, with their colours, wherever the colour changes by more than `step`."""
    if not colours:
        return []
    values = np.array(sorted(colours))
    shades = np.array([colours[value] for value in values.tolist()])
    changes = np.abs(np.diff(shades, axis=0)).max(axis=1)
    starts = np.flatnonzero(changes > step) + 1

    return list(zip(np.split(values, starts), np.split(shades, starts)))


def _mostly_among(present: list[float], among: set[int]) -> bool:
    """Return whether over two thirds of the values `present` in a raster are `among` some."""
    return sum(value in among for value in present) > 2 / 3 * len(present)

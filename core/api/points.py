"""A caller's points and their labels, as the fields of a layer."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from ..arrays import Array
from ..errors import InputError
from .maps import Points
from .tables import blank_texts


def as_array(values: Any) -> Array:
    """Return an array, without the axis of a raster's only band."""
    array = values if np.ma.isMaskedArray(values) else np.asarray(values)
    if array.ndim == 3 and 1 in array.shape[::2]:
        return array[0] if len(array) == 1 else array[..., 0]
    return array


def as_cells(values: Array) -> list[object]:
    """Return an array as the cells of a field, with None where it is empty."""
    return [None if blank else cell for cell, blank in zip(values.tolist(), blank_texts(values))]


def check_shapes(arrays: Mapping[str, Array], shape: tuple[int, ...]) -> None:
    """Refuse any of some named arrays that has another shape."""
    for name, array in arrays.items():
        if array.shape != shape:
            raise InputError(
                "{name} has the shape {theirs}, not {ours}. Give one for each of the points or, "
                "without points, an array like the map.",
                name=name,
                theirs=array.shape,
                ours=shape,
            )


def as_places(points: Any, shape: tuple[int, ...]) -> Array:
    """Return points with one column for each of the map's axes."""
    places = np.asarray(points)
    places = places[:, None] if places.ndim == 1 else places
    fits = places.ndim == 2 and places.shape[1] == len(shape) and places.dtype.kind in "iuf"
    if not fits or not ((places >= 0) & (places < shape) & (places % 1 == 0)).all():
        raise InputError(
            "points must be whole numbers inside the map's shape {shape}: a (row, column) pair for "
            "each pixel, or a number for each row.",
            shape=shape,
        )
    return places.astype(np.int64)


def plan_fields(points: Any, design: Mapping[str, Array]) -> dict[str, Array]:
    """Return how the points were drawn, under the names of a sampling plan's fields.

    They are each point's number in the order of labelling ("site"), its "stratum" and its "weight".
    """
    fields = {}
    if isinstance(points, Points) and points.sites is not None:
        fields = {"site": points.sites, "stratum": points.strata, "weight": points.weights}
    if "weights" in design:
        fields["weight"] = design["weights"]
    if "strata" in design:
        fields["stratum"] = design["strata"]
    if "stratum" in fields and "weight" not in fields:
        raise InputError(
            "strata need weights: each label's is its stratum's area over that stratum's number of "
            "labels. If the strata are the map's own classes, leave both out."
        )
    return {name: np.asarray(values) for name, values in fields.items()}

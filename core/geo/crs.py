"""Coordinate reference systems: comparing them, transforming points, and measuring in them.

A `Ground` is what turns map coordinates into true distances on the ground.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from ..arrays import Array
from ..errors import InputError
from ..phrases import figure
from ..progress import Progress
from .distance_metric import CurvedGround, Ground, middle_meridian
from .gdal_modules import osr

#: A projection within this share of true scale over the whole area is used as it is.
SCALE_TOLERANCE = 0.01
#: In degrees. It is over 90, because global grids overshoot the poles by half a cell.
_MAX_LATITUDE = 92


def reference(crs: str) -> Any:
    """Return an `osr.SpatialReference` with x east and y north, from WKT or an authority code."""
    system = osr.SpatialReference()
    system.SetFromUserInput(crs)
    system.SetAxisMappingStrategy(osr.OAMS_TRADITIONAL_GIS_ORDER)
    return system


def same_crs(first: str, second: str) -> bool:
    """Tell whether two CRSs are the same, however they are written. '' is no CRS.

    A datum without a name matches one with the same ellipsoid.
    """
    if first == second or not (first and second):
        return first == second
    systems = [reference(first), reference(second)]
    if systems[0].IsSame(systems[1]):
        return True
    if not any("unknown" in (system.GetAttrValue("DATUM") or "").lower() for system in systems):
        return False
    terms = [set(system.ExportToProj4().split()) - {"+towgs84=0,0,0,0,0,0,0"} for system in systems]
    return terms[0] == terms[1]


def transformer(source: Any, target: Any) -> Callable[[Array], Array]:
    """Return a function that transforms (points, 2) coordinates between two spatial references.

    Points that cannot be transformed become NaN.
    """
    transformation = osr.CoordinateTransformation(source, target)

    def transform(xy: Array) -> Array:
        try:
            moved = np.array(transformation.TransformPoints(xy.tolist())).reshape(-1, 3)[:, :2]
        except RuntimeError:  # With exceptions on, GDAL lets one bad point fail the whole call.
            if len(xy) == 1:
                return np.full((1, 2), np.nan)
            return np.vstack([transform(half) for half in np.array_split(xy, 2)])
        return np.where(np.isfinite(moved), moved, np.nan)

    return transform


def ground_for(crs: str, xy: Array, name: str, progress: Progress) -> Ground:
    """Return the `Ground` that measures distances over the area that the points `xy` span.

    It gives metres if the CRS is on the Earth. `name` is the layer's, for messages.
    """
    system = reference(crs) if crs else None
    if system is None or not (system.IsGeographic() or system.IsProjected()):
        if system is not None and system.IsLocal() and system.GetLinearUnits() != 1:
            return Ground("m", system.GetLinearUnits())
        progress.note(
            "'{name}' has no CRS on the Earth, so distances are in its map units.", name=name
        )
        return Ground()

    radians = system.GetAngularUnits()
    ellipsoid = {"semi_major": system.GetSemiMajor(), "semi_minor": system.GetSemiMinor()}
    if system.IsGeographic():
        _check_latitudes(xy[:, 1] * radians, name)
        turn = round(2 * np.pi / radians, 6)
        progress.note("'{name}' is in degrees. Distances are metres on the ground.", name=name)
        return CurvedGround(
            to_radians=lambda points: points * radians,
            turn=turn,
            meridian=middle_meridian(xy[:, 0], turn),
            **ellipsoid,
        )

    geographic = system.CloneGeogCS()
    geographic.SetAxisMappingStrategy(osr.OAMS_TRADITIONAL_GIS_ORDER)
    unproject = transformer(system, geographic)
    curved = CurvedGround(
        to_radians=lambda points: unproject(points) * radians, turn=None, **ellipsoid
    )
    metres = system.GetLinearUnits()
    scales = _scales(curved, xy, metres, name)
    if np.abs(scales - 1).max() <= SCALE_TOLERANCE:
        progress.note("Distances are metres on the ground.")
        return Ground("m", metres)
    progress.note(
        "In the CRS of '{name}' ({crs}), a map metre is {least:.3f} to {most:.3f} m on the ground "
        "here. Distances are converted to ground metres.",
        name=name,
        crs=system.GetName(),
        least=scales.min(),
        most=scales.max(),
    )
    return curved


def _scales(ground: Ground, xy: Array, metres: float, name: str) -> Array:
    """Return the greatest and least ground length of a map metre, at points across the area.

    They are the singular values of the projection's Jacobian. `metres` is the size of a map unit.
    """
    across = np.linspace(xy.min(axis=0), xy.max(axis=0), 7)
    probes = np.stack(np.meshgrid(*across.T), axis=-1).reshape(-1, 2)
    steps = ground.steps(probes, *(np.eye(2) / metres))
    steps = steps[np.isfinite(steps).all(axis=(1, 2))]
    if len(steps) == 0:
        raise InputError(
            "The coordinates of '{name}' lie outside the area that its CRS can map. Assign the "
            "CRS that they were made in.",
            name=name,
        )
    return np.linalg.svd(steps, compute_uv=False)


def _check_latitudes(latitudes: Array, name: str) -> None:
    """Refuse latitudes, given in radians, that lie beyond the poles."""
    furthest = float(np.degrees(np.abs(latitudes).max()))
    if furthest > _MAX_LATITUDE:
        raise InputError(
            "'{name}' has a CRS in degrees, but its y coordinates reach {furthest}. Assign the "
            "CRS that the coordinates were made in.",
            name=name,
            furthest=figure(furthest),
        )

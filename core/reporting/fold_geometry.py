"""The shapes that the dock draws on the map: a fold's zones and samples, blocks, and errors.

A sample's "role" in a fold is "training", "buffer" or "test". A role's "zone" is the area that it
covers.
"""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
from scipy import ndimage

from ..arrays import Array
from ..geo import shapes
from ..geo.distance_metric import Ground
from ..geo.gdal_modules import ogr
from ..geo.grid import Grid, Window
from ..progress import Progress
from ..splits.masks import within
from .map_data import MapData
from .record import Record

#: Up to this many samples are drawn as dots, since single pixels would be too small to see.
MOST_DOTS = 3000
#: The corners of the polygon that is drawn for a circle.
DISC_CORNERS = 64


@dataclass(frozen=True)
class FoldPreview:
    """One fold by role: the zones and the samples as WKB, and the number of samples.

    Random folds have no zones, and their "buffer" is what was left out to match the spatial size.
    """

    zones: dict[str, bytes]
    samples: dict[str, bytes]
    counts: dict[str, int]
    #: West, south, east and north of the test samples and their blocks.
    test_bounds: tuple[float, ...]


def preview_fold(
    map_data: MapData, arm: str, index: int, step: int | None, progress: Progress
) -> FoldPreview:
    """Return the shapes of fold `index` of the `arm` "random", "matched" or "spatial".

    It has the run's buffer, or that of a `step` of the buffer curve.
    """
    test = map_data.chosen(f"{arm}_test", index)
    if step is None:
        width = map_data.facts["buffer"]
        train = map_data.chosen(f"{arm}_train", index)
    else:
        width = map_data.facts["widths"][step]
        train = map_data.chosen("curve_train", step, index)
    roles = {"training": train, "buffer": ~(test | train), "test": test}
    zones = _zones(map_data, index, test, width, progress) if arm == "spatial" else {}
    corners = map_data.arrays["xy"][test]
    if zones:
        corners = np.vstack([corners, shapes.bounds(zones["test"])])
    return FoldPreview(
        {role: bytes(zone.ExportToWkb()) for role, zone in zones.items()},
        {role: _drawn(map_data, chosen) for role, chosen in roles.items() if chosen.any()},
        {role: int(chosen.sum()) for role, chosen in roles.items()},
        (*corners.min(axis=0).tolist(), *corners.max(axis=0).tolist()),
    )


def all_blocks(map_data: MapData) -> bytes:
    """Return the outlines of the blocks that can be picked, as one multipolygon in WKB."""
    return bytes(shapes.multipolygon(map_data.outlines(map_data.facts["repeat"])).ExportToWkb())


@dataclass(frozen=True)
class PickedBlock:
    """A block that the user has clicked on, with its spectra."""

    number: int
    #: The fold that tests it. 0 if none does.
    fold: int
    outline: bytes
    #: By class code, in the form that their plot takes.
    spectra: dict[int, Record]
    #: The class code of the sample nearest to the click.
    nearest_class: int


def pick_block(map_data: MapData, record: Record, x: float, y: float) -> PickedBlock | None:
    """Return the block at a map point, or None if no block with samples lies there.

    One that is never tested is compared with the first fold's training samples.
    """
    arrays = map_data.arrays
    repeat = map_data.facts["repeat"]
    place = map_data.ground.wrap(np.array([[x, y]]))
    point = ogr.Geometry(ogr.wkbPoint)
    outlines = map_data.outlines(repeat)
    point.AddPoint_2D(*place[0].tolist())
    under = [block for block, outline in enumerate(outlines) if outline.Intersects(point)]
    inside = np.flatnonzero(np.isin(arrays["block"], under))
    if not len(inside):
        return None
    nearest = inside[np.linalg.norm(arrays["xy"][inside] - place, axis=1).argmin()]
    block = int(arrays["block"][nearest])
    fold = int(arrays[f"block_fold_{repeat}"][block])
    in_block = _moments(map_data, "block", block)
    in_training = _moments(map_data, "training", fold or arrays["training_keys"][0, 0])
    bands = record["samples"]["bands"]
    spectra = {
        code: {"bands": bands, "block": moments, "training": in_training.get(code, {"count": 0})}
        for code, moments in in_block.items()
    }
    code = int(arrays["labels"][nearest]) if record["samples"]["classes"] else 0
    return PickedBlock(block + 1, fold, bytes(outlines[block].ExportToWkb()), spectra, code)


def matrix_cell(map_data: MapData, predicted: int, reference: int) -> tuple[Array, Array]:
    """Return the (x, y) of the samples in a cell of the error matrix, and each one's count.

    That is the number of repeats in which it fell into the cell.
    """
    times = (map_data.arrays["predicted"] == predicted).sum(axis=0)
    chosen = (times > 0) & (map_data.arrays["labels"] == reference)
    return map_data.arrays["xy"][chosen], times[chosen]


def _moments(map_data: MapData, kind: str, owner: int) -> dict[int, Record]:
    """Return each class's count, mean and SD, in one "block" or in one fold's "training"."""
    keys = map_data.arrays[f"{kind}_keys"]
    spectra = map_data.arrays[f"{kind}_spectra"]
    is_owned = keys[:, 0] == owner
    return {
        code: {"count": count, "mean": mean, "sd": sd}
        for (_, code, count), (mean, sd) in zip(keys[is_owned].tolist(), spectra[is_owned].tolist())
    }


def _zones(
    map_data: MapData, index: int, test: Array, width: float, progress: Progress
) -> dict[str, shapes.Geometry]:
    """Return a spatial fold's zones by role. The buffer lies around test samples, not blocks."""
    repeat, number = map_data.folds[index]
    tested = (map_data.arrays[f"block_fold_{repeat}"] == number).tolist()
    blocks = list(zip(map_data.outlines(repeat), tested))
    test_zone = _united([outline for outline, is_test in blocks if is_test])
    others = _united([outline for outline, is_test in blocks if not is_test])
    xy = map_data.arrays["xy"][test]
    grid = map_data.grid
    window = map_data.facts["window"]
    if width == 0 and window == 1:
        return {"training": others, "test": test_zone}
    if grid is None:
        near = _discs(xy, map_data.ground, width)
    else:
        near = _near_pixels(xy, grid, width, window, progress)
    return {
        "training": shapes.multipolygon([others.Difference(near)]),
        "buffer": shapes.multipolygon([near.Difference(test_zone)]),
        "test": test_zone,
    }


def _near_pixels(
    xy: Array, grid: Grid, width: float, window: int, progress: Progress
) -> shapes.Geometry:
    """Return the pixels within `width` of some points, or whose windows overlap theirs."""
    mask, part = _pixel_mask(xy, grid, max(_pixels_across(xy, grid, width), window))
    near = ndimage.maximum_filter(mask, 2 * window - 1)
    if width:
        near |= within(mask, part, width, progress)
    return shapes.multipolygon([shapes.trace(near, part.transform)[1].MakeValid()])


def _pixels_across(xy: Array, grid: Grid, width: float) -> int:
    """Return more pixels than a ground distance spans, in any direction from any point."""
    probes = xy[:: len(xy) // 1000 + 1]  # At most 1,000 of them.
    steps = grid.pixel_steps(grid.from_map(probes))
    # The least singular value is the shortest ground distance that a step of one pixel can be.
    shortest_step = np.linalg.svd(steps, compute_uv=False).min()
    return int(1.5 * width / shortest_step) + 2


def _pixel_mask(xy: Array, grid: Grid, margin: int) -> tuple[Array, Grid]:
    """Return a mask of the pixels at some points, and the part of the grid that it covers."""
    pixels = np.floor(grid.from_map(xy)).astype(np.int64)
    window = Window.around(pixels).grown(margin, margin, grid.shape)
    mask = np.zeros(window.shape, bool)
    rows, columns = (pixels - window[:2]).T
    mask[rows, columns] = True
    return mask, replace(grid, shape=window.shape, transform=grid.transform_from(*window[:2]))


def _discs(xy: Array, ground: Ground, width: float) -> shapes.Geometry:
    """Return the union of circles of radius `width` on the ground. A map may show ellipses."""
    angles = np.linspace(0, 2 * np.pi, DISC_CORNERS, endpoint=False)
    directions = np.column_stack([np.cos(angles), np.sin(angles)])
    xy = np.unique(xy, axis=0)
    step = (float(np.abs(xy).max()) or 1) * 1e-7
    x_step, y_step = np.eye(2) * step
    # (points, directions): the ground distance of one map unit, by finite differences.
    stretch = np.linalg.norm(directions @ ground.steps(xy, x_step, y_step) / step, axis=2)
    rings = xy[:, None] + directions * (width / stretch)[..., None]
    return _united([shapes.polygon(ring) for ring in rings])


def _united(polygons: list[shapes.Geometry]) -> shapes.Geometry:
    valid = shapes.multipolygon(polygon.MakeValid() for polygon in polygons)
    return valid if valid.IsEmpty() else shapes.multipolygon([valid.UnionCascaded()])


def _drawn(map_data: MapData, chosen: Array) -> bytes:
    """Return samples in WKB: as dots, or as their pixels where there are many."""
    xy = map_data.arrays["xy"][chosen]
    grid = map_data.grid
    if grid is not None and len(chosen) > MOST_DOTS:
        mask, part = _pixel_mask(xy, grid, 0)
        return bytes(shapes.trace(mask, part.transform)[1].ExportToWkb())
    dots = ogr.Geometry(ogr.wkbMultiPoint)
    dot = ogr.Geometry(ogr.wkbPoint)
    for x, y in xy.tolist():
        dot.SetPoint_2D(0, x, y)
        dots.AddGeometry(dot)
    return bytes(dots.ExportToWkb())

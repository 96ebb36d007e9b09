"""GeoDataFrames and vector files as label layers and as places. geopandas reads and reprojects."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from ..arrays import Array
from ..errors import InputError
from ..fieldwork.reference_sample import SKIPPED
from ..geo.crs import ground_for, same_crs
from ..geo.grid import Grid
from ..geo.sites import Sites
from ..language import tr
from ..optional import is_instance, library
from ..phrases import counted, listed, sentences
from ..progress import Progress
from ..samples.loading.label_layer import PLAN_FIELDS, LabelLayer
from .raster_files import is_path
from .tables import blank_texts
from .tiles import Tile

#: A file with one of these endings holds points, lines or polygons, and any other a raster.
VECTOR_ENDINGS = (".gpkg", ".shp", ".geojson", ".json", ".fgb", ".gml", ".kml", ".parquet", ".zip")


def is_frame(data: Any) -> bool:
    """Tell whether something is a GeoDataFrame or a GeoSeries."""
    return is_instance(data, "geopandas", "GeoDataFrame", "GeoSeries")


def is_vector(data: Any) -> bool:
    """Tell whether something holds points, lines or polygons, or is the path of such a file."""
    return is_frame(data) or (is_path(data) and Path(data).suffix.lower() in VECTOR_ENDINGS)


def read_frame(data: Any) -> Any:
    """Return a GeoDataFrame: the one that is given, or that of a GeoSeries or a file."""
    geopandas = library("geopandas")
    if is_frame(data):
        return data if hasattr(data, "columns") else geopandas.GeoDataFrame(geometry=data)
    path = Path(data)
    if not path.exists():
        raise InputError("'{file}' does not exist. Check the path.", file=path)
    if path.suffix.lower() == ".parquet":
        return geopandas.read_parquet(path)
    try:
        layers = geopandas.list_layers(path).dropna()["name"].tolist()
    except RuntimeError as error:
        raise InputError(
            "'{file}' cannot be read as points or polygons ({cause}). Check that it is whole.",
            file=path.name,
            cause=error,
        ) from error
    if len(layers) != 1:
        raise InputError(
            "'{file}' has the layers {names}, and not one. Give geopandas.read_file(path, "
            "layer=...), or for a raster rasterio.open(path).",
            file=path.name,
            names=listed(layers) or tr("none"),
        )
    return geopandas.read_file(path, layer=layers[0])


def column(frame: Any, given: Any, argument: str) -> list[object]:
    """Return the cells of the column that is named, or the values that are given for the rows."""
    fields = [name for name in frame.columns if name != frame.geometry.name]
    if given is None or (isinstance(given, str) and given not in fields):
        fault = tr("The labels have no column '{name}'.", name=given) if given else ""
        choices = listed((f"'{name}'" for name in fields), 30) or tr("none")
        remedy = tr("Set {argument} to one of: {choices}.", argument=argument, choices=choices)
        raise InputError(sentences(fault or tr("The labels are points or polygons."), remedy))
    values = frame[given] if isinstance(given, str) else given
    cells = values if np.ma.isMaskedArray(values) else np.asarray(values, object)
    if cells.shape != (len(frame),):
        raise InputError(
            "{name} has the shape {shape}, but there are {count:,} points or polygons. Give one "
            "for each, or a column's name.",
            name=argument,
            shape=cells.shape,
            count=len(frame),
        )
    return [None if blank else _plain(cell) for cell, blank in zip(cells, blank_texts(cells))]


def label_layer(
    frame: Any, field: Any, crs: str, progress: Progress, groups: Any = None
) -> LabelLayer:
    """Return a GeoDataFrame's labels in an image's CRS, as QGIS gives those of a layer.

    `field` and `groups` each name a column, or have a value for each row.
    """
    name = tr("the labels")
    cells = column(frame, field, "field")
    field = field if isinstance(field, str) else "labels"
    plan = None
    if set(PLAN_FIELDS) <= set(frame.columns) - {field}:
        planned = [each for each in (*PLAN_FIELDS, SKIPPED) if each in frame.columns]
        plan = {each: column(frame, each, each) for each in planned}
    shapes = _in_crs(_repaired(frame.geometry, name, progress), crs, name, progress)
    has_place = np.isfinite(shapes.bounds.to_numpy()).all(axis=1)
    geometries = [wkb if placed else None for wkb, placed in zip(shapes.to_wkb(), has_place)]
    group_cells = None if groups is None else column(frame, groups, "groups")
    return LabelLayer(name, field, cells, geometries, crs, group_cells, plan=plan)


def on_sheet(frame: Any, field: Any, groups: Any, tiles: Sequence[Tile], progress: Progress) -> Any:
    """Return the columns "labels" and "groups", with the shapes moved onto a sheet of tiles."""
    name = tr("the labels")
    columns = {"labels": column(frame, field, "field")}
    columns["groups"] = columns["labels"] if groups is None else column(frame, groups, "groups")
    shapes = _repaired(frame.geometry, name, progress)
    by_crs = {
        crs: _in_crs(shapes, crs, name, progress) for crs in {t.source.grid.crs for t in tiles}
    }
    rows = []
    pieces = []
    for tile in tiles:
        grid = tile.source.grid
        inside = by_crs[grid.crs].clip(library("shapely").Polygon(grid.corners()))
        rows += inside.index.tolist()
        pieces += (
            library("shapely").transform(inside.to_numpy(), partial(_onto_sheet, tile)).tolist()
        )
    lost = len(frame) - len(set(rows))
    if lost:
        text = tr("Dropped {labels} off the tiles.", labels=counted(lost, "label"))
        progress.dropped(lost / len(frame), text)
    taken = {key: np.array(cells, object)[rows] for key, cells in columns.items()}
    return library("geopandas").GeoDataFrame(taken, geometry=pieces)


def _onto_sheet(tile: Tile, xy: Array) -> Array:
    grid = tile.source.grid
    return Grid(grid.shape).to_map(grid.from_map(xy) + tile.window[:2])


def sites_of(frame: Any) -> Sites:
    """Return a point in each shape, with the ground that its CRS measures."""
    xy = frame.geometry.representative_point().bounds.to_numpy()[:, :2]
    lacking = int((~np.isfinite(xy).all(axis=1)).sum())
    if lacking:
        raise InputError(
            "The places lack a geometry in {rows}. Leave those out of the places, X and y.",
            rows=counted(lacking, "row"),
        )
    crs = frame.crs.to_wkt() if frame.crs else ""
    ground = ground_for(crs, xy, tr("the places"), Progress())
    return Sites(ground.wrap(xy), ground, crs)


def _plain(cell: Any) -> object:
    cell = cell.item() if isinstance(cell, np.generic) else cell
    return cell if isinstance(cell, (bool, int, float, str)) else str(cell)


def _repaired(shapes: Any, name: str, progress: Progress) -> Any:
    shapes = shapes.reset_index(drop=True).force_2d()
    is_invalid = shapes.geom_type.isin(["Polygon", "MultiPolygon"]) & ~shapes.is_valid
    if is_invalid.any():
        count = counted(int(is_invalid.sum()), "invalid polygon")
        progress.note("Repaired {polygons} of '{layer}'.", polygons=count, layer=name)
        shapes[is_invalid] = shapes[is_invalid].make_valid()
    return shapes


def _in_crs(shapes: Any, crs: str, name: str, progress: Progress) -> Any:
    own = shapes.crs.to_wkt() if shapes.crs else ""
    if same_crs(own, crs):
        return shapes
    if own and crs:
        return shapes.to_crs(crs)
    progress.warn(
        "Only one of the image and '{raster}' has a CRS. Their coordinates are compared as they "
        "are.",
        raster=name,
    )
    return shapes

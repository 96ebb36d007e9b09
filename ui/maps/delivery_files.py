"""What lets a delivery's folder stand on its own: statements as PDF, and a QGIS project."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from qgis.core import QgsProject, QgsReferencedRectangle
from qgis.PyQt import sip

from ...core.errors import InputError
from ...core.geo.copying import copy_as_geotiff
from ...core.geo.writing import unwritable
from ...core.progress import Progress
from ...processing_provider.pdf import write_pdf
from ..runs.jobs import Failed, Jobs
from ..runs.recorded_inputs import path_of
from .bundle import MapBundle
from .layer_copies import relocate, write_layer

#: The project in the folder of a map that Improve has made.
PROJECT = "map.qgz"


def project_beside(bundle: MapBundle, page: Path) -> Path:
    """Return the file of the project that goes with a map's statement."""
    return page.with_name(PROJECT) if bundle.folder else page.with_suffix(".qgz")


def pack(
    jobs: Jobs, bundle: MapBundle, page: Path, title: str, done: Callable[[], None], failed: Failed
) -> None:
    """Save a statement's `page` as PDF, and a project of its map.

    A map or points that lie elsewhere are copied into a folder beside the page.
    """
    copies = page.with_name(f"{page.stem}_layers")
    source = bundle.map.source()
    map_copy = None if _lies_in(bundle.map, page.parent) else copies / "map.tif"
    points_copy = None
    if bundle.points is not None and not _lies_in(bundle.points, page.parent):
        points_copy = copies / "points.gpkg"

    def write_files(_: Progress) -> None:
        write_pdf(page.read_text(encoding="utf-8"), page.with_suffix(".pdf"))
        if map_copy or points_copy:
            copies.mkdir(exist_ok=True)
        if map_copy:
            copy_as_geotiff(source, map_copy)

    def finish(_: None) -> None:
        if bundle.map is None:
            return
        moved = {bundle.map_id: map_copy}
        try:
            if points_copy and bundle.points is not None:
                moved[bundle.points_id] = Path(write_layer(bundle.points, points_copy))
            _write_project(project_beside(bundle, page), title, bundle, moved)
        except InputError as error:
            failed(str(error))
        else:
            done()

    jobs.compute(f"pack {page}", write_files, finish, failed)


def _lies_in(layer: Any, folder: Path) -> bool:
    """Whether a layer is a file in a folder. A virtual raster needs files from elsewhere."""
    path = path_of(layer)
    return path is not None and path.parent == folder and path.suffix.lower() != ".vrt"


def _layers_of(bundle: MapBundle) -> Sequence[Any]:
    """Return the points, the rasters and polygons of the map's folder, and the map."""
    outputs = bundle.folder.layers() if bundle.folder else []
    left_out = (bundle.map, bundle.folder and bundle.folder.loaded("CHECK_POINTS"))
    layers = [bundle.points, *(output for output in outputs if output not in left_out), bundle.map]
    return [layer for layer in layers if layer is not None]


def _write_project(
    path: Path, title: str, bundle: MapBundle, moved: dict[str, Path | None]
) -> None:
    """Write a project that shows the map. Some layers have `moved` to copies, by their ids."""
    project = QgsProject()
    try:
        project.setTitle(title)
        project.setCrs(bundle.map.crs())
        extent = QgsReferencedRectangle(bundle.map.extent(), bundle.map.crs())
        project.viewSettings().setDefaultViewExtent(extent)
        project.writeEntryBool("Paths", "/Absolute", False)
        for layer in _layers_of(bundle):
            clone = layer.clone()
            if copy := moved.get(layer.id()):
                relocate(clone, copy)
            project.addMapLayer(clone, False)
            node = project.layerTreeRoot().addLayer(clone)
            node.setItemVisibilityChecked(layer is bundle.map)
            node.setExpanded(layer is bundle.map)
        if not project.write(str(path)):
            raise unwritable(str(path), project.error())
    finally:
        sip.delete(project)

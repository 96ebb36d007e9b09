"""The manual's pictures, from the files that its own commands have written in a folder."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from osgeo import gdal

from geoholdout.core.reporting import palette
from geoholdout.core.reporting.charts import charts_of
from geoholdout.core.reporting.plots.teaching import learning_curve

ROLES = {"training": palette.SKY, "test": palette.VERMILION, "buffer": "#cccccc"}
COVER = {
    "developed": "#d55e00",
    "agriculture": "#f0e442",
    "herbaceous": "#b8d98a",
    "shrubland": "#cc79a7",
    "forest": "#00694c",
    "water": "#0072b2",
    "sediment": "#999999",
}


def read(path: Path) -> Any:
    dataset = gdal.Open(str(path))
    values = np.ma.masked_invalid(dataset.ReadAsArray().astype(float))
    return np.ma.masked_equal(values, dataset.GetRasterBand(1).GetNoDataValue())


def page(titles: list[str], height: float = 3.6, width: float = 8.4) -> tuple[Figure, Any]:
    figure = Figure(figsize=(width, height), dpi=100, constrained_layout=True)
    panels = figure.subplots(1, len(titles), squeeze=False)[0]
    for axes, title in zip(panels, titles):
        axes.set_title(title, fontsize=11)
    return figure, panels


def show_classes(figure: Figure, panels: Any, maps: list[Any], colours: dict[str, str]) -> Figure:
    """Codes count from 1, in the order of the colours."""
    shades = ListedColormap([*colours.values()])
    for axes, codes in zip(panels, maps):
        codes = np.ma.masked_less(codes, 1)
        axes.imshow(codes, cmap=shades, vmin=0.5, vmax=len(colours) + 0.5, interpolation="nearest")
        axes.set(xticks=[], yticks=[])
    patches = [Patch(color=colour, label=name) for name, colour in colours.items()]
    panels[-1].legend(handles=patches, loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
    return figure


def two_splits(folder: Path) -> Figure:
    labelled, fold = read(folder / "gt.tif").filled(0) > 0, np.load(folder / "folds/fold_1.npz")
    scattered = labelled * (1 + (np.random.default_rng(0).random(labelled.shape) < 0.2))
    blocked = np.select([fold["train"] > 0, fold["test"] > 0, labelled], [1, 2, 3])
    titles = ["A random fold", "A fold of blocks, with a buffer"]
    return show_classes(*page(titles), [scattered, blocked], ROLES)


def controls(folder: Path) -> Figure:
    charts = charts_of(json.loads((folder / "record.json").read_bytes()))
    figure, panels = page(["Moving the training samples away", "The drop by cause"], 3.9)
    for axes, view in zip(panels, ("curve", "drop")):
        charts[view]().draw(axes)
    return figure


def land_cover(folder: Path) -> Figure:
    truth = read(folder / "strata.tif")
    maps = [_in_reference_codes(folder / name) for name in ("first.tif", "map.tif")]
    east = np.arange(truth.shape[1]) >= truth.shape[1] * 0.53
    known = (maps[1] > 0) & east
    right = [np.mean((each == truth)[known]) for each in maps]
    titles = [f"First map: {right[0]:.0%} right", f"50 labels later: {right[1]:.0%}", "Reference"]
    shown = [each[:, east] for each in (*maps, truth * known)]
    return show_classes(*page(titles, 4.2), shown, COVER)


def _in_reference_codes(path: Path) -> Any:
    names = json.loads(gdal.Open(str(path)).GetMetadataItem("GEOHOLDOUT_CLASSES")).values()
    codes = np.array([0, *(1 + [*COVER].index(name) for name in names)])
    return codes[read(path).filled(0).astype(int)]


def judged(folder: Path) -> Figure:
    """Draw a foreign map, the chance that it is wrong, and where it is."""
    made = read(folder / "forest.tif")
    is_wrong = made != read(folder / "strata.tif")
    doubt = 1 - read(folder / "expected.tif")
    titles = [
        "The map",
        f"Expected to be wrong: {doubt.mean():.0%}",
        f"Wrong: {is_wrong.mean():.0%}",
    ]
    figure, panels = page(titles, 2.9)
    shades = ListedColormap([*COVER.values()])
    panels[0].imshow(made, cmap=shades, vmin=0.5, vmax=len(COVER) + 0.5, interpolation="nearest")
    for axes, values in zip(panels[1:], (doubt, is_wrong * 1.0)):
        axes.imshow(values, cmap="Reds", vmin=0, vmax=1, interpolation="antialiased")
    for axes in panels:
        axes.set(xticks=[], yticks=[])
    return figure


def learning(folder: Path) -> Figure:
    figure, (axes,) = page(["The east of the North Carolina scene"], 3.2, width=5.2)
    learning_curve(axes, json.loads((folder / "taught.json").read_bytes()))
    return figure


def statement(folder: Path) -> Figure:
    """Return the statement's two pages side by side."""
    figure, panels = page(["", ""], 7.8, width=11)
    for number, axes in enumerate(panels, 1):
        sheet = gdal.OpenEx(f"PDF:{number}:{folder / 'statement.pdf'}", open_options=["DPI=200"])
        axes.imshow(sheet.ReadAsArray().transpose(1, 2, 0))
        axes.set(xticks=[], yticks=[])
    return figure


def soil(folder: Path) -> Figure:
    figure, panels = page(["Lower end", "Zinc, ppm", "Upper end"])
    for axes, name in zip(panels, ("lower", "zinc", "upper")):
        image = axes.imshow(read(folder / f"{name}.tif"), vmin=0, vmax=1600, cmap="viridis")
        axes.set(xticks=[], yticks=[])
    figure.colorbar(image, ax=panels, extend="both")
    return figure


PICTURES = {
    "why": {"why-splits.png": two_splits, "why-controls.png": controls},
    "land-cover": {"land-cover.png": land_cover, "teach-curve.png": learning},
    "judge": {"judge.png": judged},
    "deliver": {"deliver.png": statement},
    "soil": {"soil.png": soil},
}

"""A model's maps as arrays, with labels as the caller has them, and their check points."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..arrays import Array
from ..errors import InputError
from ..evaluation.learner import Predicted
from ..fieldwork.check_points import CHECK_COUNT, CheckPool
from ..fieldwork.training_places import TrainingPlaces
from ..geo.grid import Grid, Window, as_pixels
from ..geo.sites import Sites
from ..geo.writing import RasterLayout
from ..mapping.layouts import NO_FLAG, class_codes, class_legend
from ..mapping.mapper import Mapper
from ..mapping.model import MapModel
from ..optional import library
from ..progress import Progress
from ..reporting.map_sketch import MapSketch, sketch_map
from ..statistics.resampling import Estimate
from ..workflows.steps.final_map import FinalMap, predict_rows
from .map_arrays import MapArray, Stored
from .rasters import DescribedSource
from .records import Recorded
from .rows import TargetRows

#: The core's names for all maps. Those of classes have no ends, and those of numbers no confidence.
ALL_MAPS = ("prediction", "confidence", "lower", "upper", "inside", "dissimilarity", "expected")
#: Check points that come back without weights are known again from so many, and while at most so
#: many others of their draw are left out.
LEAST_RECOGNISED = 10
MOST_UNREACHED = 200
#: A map is measured in strips of so many rows, which bounds the memory.
SKETCHED_ROWS = 256


class Points(np.ndarray):
    """Check points in the order to label them: row numbers, or (row, column) pairs of an image.

    They lie thickest where the map is in doubt, so each has one of the `weights` and `strata`.
    `map_accuracy` reads those from here, and a selection such as `points[:20]` keeps its own.
    """

    weights: Array | None = None
    strata: Array | None = None
    #: Each point's place in the order, from 1.
    sites: Array | None = None
    #: Their coordinates, and the CRS of those as WKT, if the map has one.
    xy: Array | None = None
    crs: str = ""

    def __getitem__(self, index: Any) -> Any:
        taken = self.view(np.ndarray)[index]
        if self.sites is None or np.ndim(taken) != self.ndim:
            return taken
        of_points = index[0] if isinstance(index, tuple) else index
        return self._passed_to(taken, of_points)

    def __reduce__(self) -> Any:
        return _points, (self.view(np.ndarray), self.crs, *self._columns)

    def copy(self, order: Any = "C") -> Any:
        """Return a copy that has the weights too."""
        return self._passed_to(self.view(np.ndarray).copy(order), slice(None))

    def to_geodataframe(self) -> Any:
        """Return them with their weights and an empty column `label`, to be filled in any GIS."""
        if self.xy is None or not self.crs:
            raise InputError(
                "The map has no CRS, so its points have no coordinates. Give the image as a file, "
                "a rasterio dataset or an xarray."
            )
        geopandas = library("geopandas")
        columns = {"site": self.sites, "stratum": self.strata, "weight": self.weights}
        points = geopandas.points_from_xy(*self.xy.T, crs=self.crs)
        return geopandas.GeoDataFrame({**columns, "label": None}, geometry=points)

    @property
    def _columns(self) -> tuple[Array | None, ...]:
        return self.weights, self.strata, self.sites, self.xy

    def _passed_to(self, places: Array, rows: Any) -> Points:
        columns = (None if each is None else each[rows] for each in self._columns)
        return _points(places, self.crs, *columns)


def _points(places: Array, crs: str, *columns: Array | None) -> Points:
    points = places.view(Points)
    points.crs = crs
    points.weights, points.strata, points.sites, points.xy = columns
    return points


class Prediction(MapArray):
    """A map of labels. It remembers how its check points are drawn, to restore their weights."""

    #: What its check points are drawn from, each with its seed.
    pools: tuple[tuple[CheckPool, int], ...] = ()

    def sketch(self, grid: Grid, model: MapModel) -> MapSketch:
        """Return what a statement shows of this map, which a model has drawn on a measured grid."""
        stored = self._stored_values()
        strips = Window(0, 0, *grid.shape).tiles(SKETCHED_ROWS, grid.shape[1])
        tiles = ((strip, stored[strip.slices]) for strip in strips)
        codes = class_codes(model.samples.labels)
        if codes is None:
            return sketch_map(tiles, grid, None)
        position_of = {code: position for position, code in enumerate(codes.tolist())}
        return sketch_map(tiles, grid, None, class_legend(model), position_of)


def recognise(places: Array, pools: Sequence[tuple[CheckPool, int]]) -> Points | None:
    """Return some places as check points with their weights, if some pool and seed drew them.

    A list or a file has no weights, and without them the points would make the map look worse.
    """
    keys = _keys(places)
    found = []
    for pool, seed in pools:
        if len(keys) < LEAST_RECOGNISED or not set(keys) <= set(_keys(_places_in(pool))):
            continue
        most = min(len(keys) + MOST_UNREACHED, len(pool.sites) // 2)
        for count in range(len(keys), most + 1):
            drawn = draw_points(pool, count, seed)
            position = {key: at for at, key in enumerate(_keys(drawn))}
            if all(key in position for key in keys):
                found.append(drawn[[position[key] for key in keys]])
    # Draws of several sizes share points. The likeliest has the fewest gaps among them.
    return min(found, key=lambda points: points.sites.max(), default=None)


def _keys(places: Array) -> list[tuple[int, ...]]:
    return [*map(tuple, np.reshape(places, (len(places), -1)).tolist())]


def _places_in(pool: CheckPool) -> Array:
    return np.asarray(pool.sites.pixels if pool.rows is None else pool.rows)


def draw_points(pool: CheckPool, count: int, seed: int) -> Points:
    """Draw so many check points from a pool."""
    if not isinstance(count, (int, np.integer)) or count < 1:
        raise InputError("count is {count!r}. Give a whole number from 1.", count=count)
    drawn = pool.draw(count, seed)
    sites = np.arange(len(drawn.index)) + 1
    places = _places_in(pool)[drawn.index]
    return _points(places, pool.sites.crs, drawn.weights, drawn.stratum, sites, drawn.sites.xy)


@dataclass(frozen=True, eq=False, repr=False)
class Map(Recorded):
    """A model's map of an image or of rows, and how far it can be trusted.

    Each array has the shape of the image, or a value for each row. It is masked where there are no
    data, or where nothing can be known. Of an xarray each is a DataArray, and of tiles a list.
    """

    prediction: np.ma.MaskedArray
    #: For classes, the chance that each is right.
    confidence: np.ma.MaskedArray | None
    #: For numbers, the ends of the interval that holds 90 % of the true values.
    lower: np.ma.MaskedArray | None
    upper: np.ma.MaskedArray | None
    #: The score to expect of pixels like each one.
    expected_score: np.ma.MaskedArray
    #: How unlike the training samples each is, and whether it is in the area of applicability.
    dissimilarity: np.ma.MaskedArray
    inside: np.ma.MaskedArray
    _model: MapModel

    @classmethod
    def of(cls, record: dict[str, Any], maps: Mapping[str, Any], model: MapModel) -> Map:
        """Return the arrays that a model has drawn, by their names in `ALL_MAPS`."""
        maps = {name: array.as_given() for name, array in maps.items()}
        return cls(
            record,
            maps["prediction"],
            maps.get("confidence"),
            maps.get("lower"),
            maps.get("upper"),
            maps["expected"],
            maps["dissimilarity"],
            maps["inside"],
            model,
        )

    @property
    def score(self) -> Estimate:
        """The score to expect of this map: `value`, which may be NaN, `low` and `high`."""
        return score_of(self._model)

    def check_points(self, count: int = CHECK_COUNT, *, seed: int | None = None) -> Points:
        """Return the places whose labels would measure this map, and then teach it."""
        return check_points_of(self._model, count, seed)

    def __repr__(self) -> str:
        made = self.prediction
        size = f"tiles={len(made)}" if isinstance(made, list) else f"shape={made.shape}"
        return f"Map({size}, score={score_text(self.score)})"


def score_of(model: MapModel) -> Estimate:
    """Return the score of a model's map, which is NaN where it has none."""
    return model.score or Estimate(np.nan, np.nan, np.nan, np.nan)


def score_text(score: Estimate) -> str:
    """Return a score as a result's `repr` shows it."""
    return f"{score.value:.3g} [{score.low:.3g}, {score.high:.3g}]"


def check_points_of(model: MapModel, count: int, seed: int | None) -> Points:
    """Draw check points of the map that a model was made for, by default with its own seed."""
    pool = model.pool
    if pool is None:
        raise InputError(
            "The model was made without rows to map, so there is nothing to check. Give them to "
            "improve as target_X, or take model.apply(rows).check_points()."
        )
    return draw_points(
        pool, count, (model.assessor.seed if seed is None else seed) + model.check_seed
    )


def pools_of(*models: MapModel) -> list[tuple[CheckPool, int]]:
    """Return what some models' check points are drawn from, each with its usual seed."""
    return [(each.pool, each.assessor.seed + each.check_seed) for each in models if each.pool]


def with_pools(prediction: Prediction, *models: MapModel) -> Prediction:
    """Add to a prediction the check point pools of more models that draw it, and return it."""
    pools = pools_of(*models)
    prediction.pools = (*pools, *prediction.pools)
    return prediction


def gathered(mapper: Mapper | None, model: MapModel, progress: Progress) -> dict[str, Any]:
    """Draw the maps of an image, and return them by name as whole masked arrays."""
    if mapper is None:
        raise ValueError("There is no image to draw.")
    shape = mapper.image.raster.grid.shape
    maps = {name: np.empty(shape, layout.dtype) for name, layout in mapper.layouts.items()}
    for window, drawn in mapper.tiles(progress):
        for name, values in drawn.items():
            maps[name][window.slices] = values
    whole = "prediction" if "prediction" in maps else "inside"
    masked = as_masked(maps, has_data_in(maps[whole], mapper.layouts[whole]), model)
    source = mapper.image.raster.source
    source = getattr(source, "array", None) or source  # A stack of categories holds it.
    grid = Grid(shape)
    form = None
    if isinstance(source, DescribedSource):
        grid = source.grid
        form = source.form
    for name, array in masked.items():
        array.stored = Stored(replace(mapper.layouts[name], grid=grid), form=form)
    if "prediction" not in masked:
        return masked

    made = masked["prediction"]
    made.tags = mapper.layouts["prediction"].tags
    codes = class_codes(model.samples.labels)
    if codes is not None:
        made.stored = replace(made.stored, classes=_callers_classes(model, codes), codes=codes)
    return masked


def has_data_in(mapped: Array, layout: RasterLayout) -> Array:
    """Tell which pixels of a map, as its raster would hold it, have a value."""
    return ~np.isnan(mapped) & (mapped != layout.nodata)


def drawn_for_rows(
    final: FinalMap, rows: TargetRows, threads: int | None, predicted: Predicted | None = None
) -> dict[str, Any]:
    """Draw the maps of some rows. Unless they are `predicted`, the model reads their features."""
    features = rows.usable.features
    predicted = predicted or predict_rows(final.model.fitted, features, threads, Progress())
    return on_all_rows(final.draw_rows(ALL_MAPS, features, predicted, threads), rows, final.model)


def on_all_rows(drawn: Mapping[str, Array], rows: TargetRows, model: MapModel) -> dict[str, Any]:
    """Return maps that were drawn for the usable rows, with a value for every row."""
    uncertainty = ("confidence",) if model.samples.labels.classes else ("lower", "upper")
    maps = {}
    for name in ("prediction", "inside", "dissimilarity", "expected", *uncertainty):
        nothing = NO_FLAG if name == "inside" else np.nan
        maps[name] = np.full(rows.count, nothing)
        maps[name][rows.usable.row] = drawn.get(name, nothing)
    masked = as_masked(maps, ~np.isnan(maps["prediction"]), model)
    masked["prediction"].tags = _training_tags_of_rows(rows, model)
    return masked


def _training_tags_of_rows(rows: TargetRows, model: MapModel) -> dict[str, str]:
    """Return the tags for a map of rows, as a column. A training row is known by its features."""
    trained = np.vstack(
        [model.samples.features, *([model.taught.features] if model.taught else [])]
    )
    both = np.ascontiguousarray(np.vstack([trained, rows.usable.features]))
    kind = np.unique(both.view(f"V{both[0].nbytes}").ravel(), return_inverse=True)[1]
    is_trained = np.isin(kind[len(trained) :], kind[: len(trained)])
    numbers = np.asarray(rows.usable.row)[is_trained]
    grid = Grid((rows.count, 1))
    sites = Sites.on_grid(grid, as_pixels(numbers))
    return TrainingPlaces.of(sites, grid).tags()


def as_masked(maps: Mapping[str, Array], has_data: Array, model: MapModel) -> dict[str, Any]:
    """Return the maps, as their rasters would hold them, in the form that the caller gets."""
    masked: dict[str, Any] = {}
    for name, values in maps.items():
        if name == "prediction":
            masked[name] = with_pools(_as_labels(values, has_data, model), model)
        elif name == "inside":
            masked[name] = MapArray(values == 1, values == NO_FLAG)
        elif name == "disagreement":
            masked[name] = MapArray(values, values == NO_FLAG)
        else:
            masked[name] = MapArray(values, np.isnan(values), fill_value=np.nan)
    return masked


def _as_labels(mapped: Array, has_data: Array, model: MapModel) -> Prediction:
    """Return numbers, or classes as the labels had them. No class lies under the mask."""
    labels = model.samples.labels
    codes = class_codes(labels)
    if codes is None:
        return Prediction(mapped, ~has_data, fill_value=np.nan)
    classes = _callers_classes(model, codes)
    nothing = _no_class(classes)
    order = np.argsort(codes)
    values = np.full(mapped.shape, nothing, classes.dtype)
    values[has_data] = classes[order[np.searchsorted(codes[order], mapped[has_data])]]
    return Prediction(values, ~has_data, fill_value=nothing)


def _callers_classes(model: MapModel, codes: Array) -> Array:
    """Return a model's classes as its labels had them."""
    if model.class_values is not None:
        return model.class_values
    labels = model.samples.labels
    return codes if labels.whole_codes() else np.array(labels.classes)


def _no_class(classes: Array) -> Any:
    """Return a value of the classes' type that is none of them. Booleans have only the mask."""
    kind = classes.dtype.kind
    if kind not in "iu":
        return np.nan if kind == "f" else classes.dtype.type()
    highest = np.iinfo(classes.dtype).max
    candidates = (0, -1 if kind == "i" else highest, *range(highest, highest - len(classes), -1))
    return next((value for value in candidates if value not in classes.tolist()), 0)

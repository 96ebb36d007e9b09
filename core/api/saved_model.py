"""A fitted model that maps any rows or image with its bands, and its file."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from ..dependencies import require_scikit_learn
from ..errors import InputError
from ..fieldwork.check_points import CHECK_COUNT
from ..geo.distance_metric import MAP_UNITS
from ..geo.grid import Grid
from ..geo.sites import Sites
from ..language import tr
from ..mapping.layouts import as_mapped
from ..mapping.model import MapModel
from ..mapping.model_file import read_model, write_model
from ..progress import Progress
from ..samples.rasters.array_raster import ArraySource
from ..samples.sample_summary import summarise_samples
from ..statistics.resampling import Estimate
from ..teaching.findings import Teaching
from ..teaching.taught_model import TaughtModel
from ..workflows.applymodel import ApplyOptions, apply_model, apply_to_rows
from ..workflows.steps.final_map import FinalMap, predict_rows
from ..workflows.steps.taught_map import untaught
from .columns import Columns
from .dask_maps import is_on_dask, lazy_map, read_dask_image
from .inputs import without_geometry
from .maps import (
    ALL_MAPS,
    Map,
    Points,
    check_points_of,
    drawn_for_rows,
    gathered,
    on_all_rows,
    score_of,
    score_text,
    with_pools,
)
from .options import read_class_names, read_threads
from .places import warning_progress
from .rasters import described
from .records import record_of, without_thumbnails
from .rows import TargetRows
from .settings import default_settings
from .sources import are_tiles, is_image, read_image_of, read_tiles
from .teaching import Mapped
from .tiles import make_one_image
from .vectors import is_frame
from .vocabulary import python_words

Self = TypeVar("Self", bound="Model")
Source = TypeVar("Source", bound=ArraySource)


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """A model that `improve` has made, here or in QGIS."""

    _model: MapModel
    #: What the last round of `teach` has found: `why`, `next_step`, `advice` and the `curve`.
    teaching: Teaching | None
    _mapped: Mapped | None

    @property
    def score(self) -> Estimate:
        """The score of the map that it was made for: `value`, `low` and `high`, or else NaN."""
        return score_of(self._model)

    @property
    def window(self) -> int:
        """The side of the square that it reads around a pixel. With 1, it also predicts rows."""
        return self._model.fitted.window

    @python_words()
    def predict(
        self,
        X: Any,
        *,
        keep_fill: bool = False,
        keep_radiometry: bool = False,
        normalise: bool = False,
        n_jobs: int | None = None,
    ) -> Any:
        """Return a label for each row or pixel, as y had them, masked where X has no data.

        The map of a file has its `crs` and `transform`, and `save` writes it. That of an xarray is
        a DataArray of class codes, and that of tiles a list. That of an image on Dask is lazy too.

        :param X: Rows, a data frame, an image in any form that `improve` takes, or tiles.
        :param keep_fill: In an image, take as data what looks like fill: a collar of 0, or -9999.
        :param keep_radiometry: Never normalise a second date of the labelled image.
        :param normalise: Normalise it even if its change may be real.
        :param n_jobs: Threads. By default one per core, and on Dask one for each chunk.
        """
        progress = warning_progress()
        options = ApplyOptions(None, keep_radiometry, normalise, read_threads(n_jobs))
        if are_tiles(X, 3) and not make_one_image([*map(described, read_tiles(X, "X", keep_fill))]):
            return [self._predicted(tile, keep_fill, options, progress) for tile in X]
        if is_image(X):
            return self._predicted(X, keep_fill, options, progress)
        rows = self._rows(X, progress)
        made = predict_rows(self._model.fitted, rows.usable.features, options.threads, progress)
        drawn = {"prediction": as_mapped(made.values, self._model.samples.labels)}
        return on_all_rows(drawn, rows, self._model)["prediction"]

    @python_words()
    def apply(
        self,
        X: Any,
        *,
        keep_fill: bool = False,
        keep_radiometry: bool = False,
        normalise: bool = False,
        n_jobs: int | None = None,
    ) -> Map:
        """Predict as `predict` does, with the confidence or the intervals, and this map's score.

        It is the algorithm `applymodel`.
        """
        progress = warning_progress()
        options = ApplyOptions(None, keep_radiometry, normalise, read_threads(n_jobs))
        if is_image(X):
            final = self._on_image(X, keep_fill, options, progress)
            mapper = final.mapper(ALL_MAPS, options.threads)
            maps = gathered(mapper, final.model, progress)
            parts = final.parts(mapper)
        else:
            rows = self._rows(X, progress)
            final = self._on_rows(rows, options.threads, progress)
            maps = drawn_for_rows(final, rows, options.threads)
            parts = without_thumbnails(final.parts(None))
        with_pools(maps["prediction"], self._model)
        parts = {"samples": summarise_samples(self._model.samples), **parts}
        inputs = {"keep_radiometry": keep_radiometry, "normalise": normalise}
        return Map.of(record_of("applymodel", parts, inputs, progress), maps, final.model)

    def check_points(self, count: int = CHECK_COUNT, *, seed: int | None = None) -> Points:
        """Return the places whose labels would measure its map, and then `teach` it."""
        return check_points_of(self._model, count, seed)

    @python_words()
    def teach(
        self: Self,
        points: Any,
        labels: Any = None,
        *,
        field: str | None = None,
        required_score: float | None = None,
        class_names: Mapping[Any, str] | None = None,
        X: Any = None,
        places: Any = None,
    ) -> Self:
        """Return the model that has learnt from these labels, and from those of earlier rounds.

        Its `score` is measured at the check points, each held out in turn. Other points teach
        too, but measure nothing. This model stays as it is.

        :param points: `check_points`, or any row numbers or (row, column) pairs of what is mapped.
            For an image, also a GeoDataFrame or a file of points or polygons.
        :param labels: One for each point. None or NaN skips it. A class may be a new one.
        :param field: Instead, their column in a GeoDataFrame. By default it is "label".
        :param required_score: The least score, or the most error, at which labelling may stop.
        :param class_names: What the first labels call each of these, if they differ.
        :param X: For a model from a file, the image or the rows that the points lie on.
        :param places: Where those rows lie.
        """
        progress = warning_progress()
        names = read_class_names(class_names)
        with default_settings():
            model, mapped = self._with_what_is_mapped(X, places, progress)
            if labels is None:
                labels = field or "label"
            final = mapped.teach(model, points, labels, required_score, names, progress)
        return self._taught(final, mapped, progress)

    def __getstate__(self) -> dict[str, Any]:
        """A copy does not hold the image that was mapped."""
        return {**vars(self), "_mapped": None}

    @python_words()
    def save(self, path: str | Path) -> None:
        """Write the model to a file of this name, which `load_model` and `applymodel` read."""
        write_model(self._model, Path(path))

    def __repr__(self) -> str:
        return f"{type(self).__name__}(window={self.window}, score={score_text(self.score)})"

    def _predicted(self, X: Any, keep_fill: bool, options: ApplyOptions, progress: Progress) -> Any:
        if is_on_dask(X):
            name = tr("a chunk of the image")
            source = read_dask_image(X, self._band_count, name, keep_fill, progress)
            model = self._model
            if source.form is None:
                model, source = _pixel_on_pixel(model, source)
            with default_settings():
                return lazy_map(model, source, options, progress)
        final = self._on_image(X, keep_fill, options, progress)
        mapper = final.mapper(["prediction"], options.threads)
        prediction = gathered(mapper, final.model, progress)["prediction"]
        with_pools(prediction, self._model)
        return prediction.as_given()

    def _taught(self: Self, final: FinalMap, mapped: Mapped, progress: Progress) -> Self:
        return replace(self, _model=final.model, teaching=final.teaching, _mapped=mapped)

    def _with_what_is_mapped(
        self, X: Any, places: Any, progress: Progress
    ) -> tuple[MapModel, Mapped]:
        """Return the model as it stands on what is to be taught, and that image or table."""
        if X is None:
            if self._mapped is None:
                raise InputError(
                    "The model does not hold what it is to map. Give that image, or those rows, "
                    "to teach as X."
                )
            return self._model, self._mapped
        if self._model.taught and not self._model.taught.is_whole:
            raise InputError(
                "The model was taught on a part of its image, '{area}', and X has no such part. "
                "Go on teaching it in QGIS, or teach the first model.",
                area=self._model.taught.area,
            )
        first = replace(self, _model=untaught(self._model))
        if is_image(X):
            taught = self._model.taught and self._on_image(X, False, ApplyOptions(), Progress())
            is_same = bool(taught and _is_on_taught_image(taught))
            mapped = Mapped(first._on_image(X, False, ApplyOptions(), progress.quiet()), None)
        else:
            rows = first._rows(X, progress, places)
            features = rows.as_table(self._model.samples.bands).features
            is_same = bool(self._model.taught and self._model.taught.is_of_table(features))
            if is_same and places is None and _knows_places(self._model):
                raise InputError("The model was taught with its rows' places. Give them as places.")
            mapped = Mapped(first._on_rows(rows, None, progress.quiet()), rows)
        if self._model.taught and not is_same:
            raise InputError(
                "The model was taught on another X. Give that one, or teach the first model."
            )
        return self._model, mapped

    def _on_rows(self, rows: TargetRows, threads: int | None, progress: Progress) -> FinalMap:
        if self._model.assessor.reads_neighbours:
            raise InputError(
                "The model was made from an image, and judges each pixel by its neighbours. "
                "Give an image of (rows, columns, bands). For rows, use predict."
            )
        table = rows.as_table(self._model.samples.bands)
        with default_settings():
            return apply_to_rows(self._model, table, rows.scene, "X", threads, progress)

    def _rows(self, X: Any, progress: Progress, places: Any = None) -> TargetRows:
        model = self._model
        if self.window > 1:
            raise InputError(
                "The model reads {window} by {window} pixels around each pixel, which rows do not "
                "have. Give an image of (rows, columns, bands), or improve with window=1.",
                window=self.window,
            )
        bands = model.samples.bands
        if is_frame(X) and places is None:
            places = X.geometry
        features = Columns.of(without_geometry(X), "X").features_like(
            bands, model.given_bands, progress
        )
        rows = TargetRows.of(features, bands, places, model.samples, "X")
        rows.check_scaling(model.samples, progress)
        return rows

    @property
    def _band_count(self) -> int:
        return len({band.predictor or band for band in self._model.given_bands})

    def _on_image(
        self, X: Any, keep_fill: bool, options: ApplyOptions, progress: Progress
    ) -> FinalMap:
        source = read_image_of(X, self._band_count, tr("the image"), keep_fill, progress)
        model = self._model
        if type(source) is ArraySource:
            model, source = _pixel_on_pixel(model, source)
        with default_settings():
            return apply_model(model, source, options, progress)


@python_words()
def load_model(path: str | Path) -> Model:
    """Read the model that `Model.save` has written, or the algorithm `improve` as MODEL_FILE."""
    require_scikit_learn()
    return Model(read_model(Path(path)), None, None)


def _is_on_taught_image(final: FinalMap) -> bool:
    taught = final.model.taught
    if taught is None or taught.fingerprint is None or final.image is None:
        return False
    if final.image.raster.grid.shape != taught.grid.shape:
        return False
    return np.allclose(final.image.features(taught.pixels, Progress()), taught.features)


def _knows_places(model: MapModel) -> bool:
    return isinstance(model.fitted, TaughtModel) and model.fitted.reader.places is not None


def _pixel_on_pixel(model: MapModel, source: Source) -> tuple[MapModel, Source]:
    """Put an array and the georeferenced images of its size that a model knows on one grid.

    The model then recognises its own image and a second date, as it would their files. The grid has
    the labelled image's pixel size, so distances to the labels keep their unit.
    """
    image = model.image
    date = model.second_date
    if image is None or image.probes.grid is None or not image.probes.grid.georeferenced:
        return model, source
    taught = model.taught if model.taught and model.taught.fingerprint else None
    prints = [each.fingerprint for each in (date, taught) if each and each.fingerprint]
    known = [image.probes, *(each.sites for each in prints)]
    if source.values.shape[:2] not in [sites.grid.shape for sites in known if sites.grid]:
        return model, source
    side = image.pixel_size.side
    transform = (side, side, 0.0, 0.0, 0.0, -side)

    def moved(sites: Sites) -> Sites:
        shape = sites.grid.shape if sites.grid else (0, 0)
        return Sites.on_grid(Grid(shape, transform, ground=MAP_UNITS), np.asarray(sites.pixels))

    def with_moved(owner: Any) -> Any:
        return replace(owner, sites=moved(owner.sites))

    model = replace(
        model,
        samples=with_moved(model.samples),
        image=replace(image, probes=moved(image.probes), fingerprint=with_moved(image.fingerprint)),
        second_date=date and replace(date, fingerprint=with_moved(date.fingerprint)),
    )
    if taught:
        grid = Grid(taught.grid.shape, transform, ground=MAP_UNITS)
        taught = replace(taught, grid=grid, fingerprint=with_moved(taught.fingerprint))
        model = replace(model, taught=taught)
    return model, replace(source, transform=transform)

"""A better model from the same labels, with its map's score."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np

from ..dependencies import require_scikit_learn
from ..errors import InputError
from ..evaluation.models import Model as BuiltInModel
from ..improvement.normalising import IfUnclear
from ..mapping.model import MapModel
from ..progress import Progress
from ..samples.labels.class_styles import ClassStyles
from ..samples.labels.task import Task, guess_task, undecided
from ..samples.labels.values import note_task
from ..samples.samples import Band, Samples, drop_missing
from ..statistics.resampling import Estimate
from ..workflows.blocksplit import SplitRequest
from ..workflows.evaluate import FitRequest, ModelSettings
from ..workflows.improve import ImproveOptions, improve_samples
from ..workflows.improve import improve as improve_sources
from ..workflows.steps.final_map import FinalMap
from .columns import Columns
from .images import Images, is_text, task_for_text
from .inputs import Inputs
from .maps import ALL_MAPS, Map, drawn_for_rows, gathered
from .options import check_metric, read_class_names, read_task, read_threads
from .places import as_samples, as_sites, check_row_count, class_values, warning_progress
from .records import RecordedWithTables, record_of, without_thumbnails
from .rows import NO_SOURCE, TargetRows, checked
from .saved_model import Model
from .settings import default_settings
from .splitters import split_config
from .tables import read_labels
from .teaching import Mapped
from .vocabulary import python_words


@dataclass(frozen=True, eq=False, repr=False)
class ImprovedModel(Model, RecordedWithTables):
    """A model with the record of the run that chose it."""

    #: Over the plain model, at the labels, from folds that the choice never saw.
    gain: Estimate
    #: The warnings about the first labels, which stay true after teaching.
    _first_notes: tuple[dict[str, Any], ...]
    _draw: Callable[[], Mapping[str, Any]] | None

    @cached_property
    def map(self) -> Map:
        """The map that `score` is of: the target's, else the image's. Drawn when first used."""
        return Map.of(self.record, self._arrays, self._model)

    @cached_property
    def _arrays(self) -> Mapping[str, Any]:
        if self._draw is None:
            raise InputError(
                "The model was made without rows to map. Give them to improve as target_X, or to "
                "model.apply."
            )
        with python_words(), default_settings():
            return self._draw()

    def __getstate__(self) -> dict[str, Any]:
        """A copy holds the map, and not the images that it is drawn from."""
        drawn = {"_arrays": self._arrays} if self._draw else {}
        return {**super().__getstate__(), **drawn, "_draw": None}

    @python_words()
    def save_statement(self, path: str | Path, title: str = "") -> None:
        """Write a page for a client, with a taught map's picture, areas and held-out accuracy."""
        taught = self._model.taught
        if self.teaching is None or taught is None:
            raise InputError("A statement needs labels on the map. Label check_points, and teach.")
        is_of_image = taught.sites is not None
        sketch = (
            self._arrays["prediction"].sketch(taught.grid, self._model) if is_of_image else None
        )
        self._save_statement(path, title, sketch)

    def _taught(self, final: FinalMap, mapped: Mapped, progress: Progress) -> ImprovedModel:
        """Return the taught model, whose record keeps what the first labels have shown."""
        parts = {**final.parts(None), "teaching": final.teaching}
        if mapped.rows and not mapped.rows.has_places:
            parts = without_thumbnails(parts)
        new = record_of("improve", parts, self.record["inputs"], progress)
        of_map = ("SCORE_MAP", "SCORE_EXPECTED", "ADVICE", "SHARE_OUTSIDE")
        results = {name: value for name, value in new["results"].items() if name.startswith(of_map)}
        record = {**self.record, **new, "results": {**self.results, **results}}
        record["notes"] = [*self._first_notes, *new["notes"]]
        draw = partial(_draw, final, mapped.rows, progress.threads)
        return replace(super()._taught(final, mapped, progress), record=record, _draw=draw)


@python_words()
def improve(
    X: Any,
    y: Any,
    places: Any = None,
    *,
    field: str | None = None,
    target_X: Any = None,
    target_places: Any = None,
    task: str | None = None,
    groups: Any = None,
    window: int | None = None,
    keep_radiometry: bool = False,
    normalise: bool = False,
    keep_fill: bool = False,
    zero_is_label: bool = False,
    metric: str = "",
    class_names: Mapping[Any, str] | None = None,
    max_samples: int | None = None,
    n_jobs: int | None = None,
    **split: Any,
) -> ImprovedModel:
    """Choose and fit a model, and say how good its map is, as the algorithm `improve` does.

    :param X: An image: a path, a rasterio dataset, an xarray, an array of (rows, columns, bands),
        or a list of tiles. Or, with `places`, a row for each sample.
    :param y: Its labels in such a form, in which 0 is no class and NaN no number. Or a GeoDataFrame
        or a file of points or polygons. For rows, a label for each.
    :param places: A GeoDataFrame, projected x and y, `from_degrees(...)` or `from_pixels(...)`.
    :param field: The column that holds the labels of points or polygons.
    :param target_X: What is to be mapped, in the form of `X`. By default the image itself.
    :param target_places: Where the target's rows lie, in the coordinates of `places`.
    :param task: "classes" or "numbers". By default the labels tell.
    :param groups: What stays in one block: a value for each row, or a column of the polygons.
    :param window: For an image, the widest window to try. With 1, the model also predicts rows.
    :param keep_radiometry: Never normalise a target that is a second date of the image.
    :param normalise: Normalise it even if its change may be real.
    :param keep_fill: In an image, take as data what looks like fill: a collar of 0, or -9999.
    :param zero_is_label: In an image's labels, take 0 as a class or a measurement.
    :param metric: "average_accuracy", "kappa", "f1", "auc", "rmse" or "mae".
    :param class_names: What to call class codes in the report.
    :param max_samples: The most samples to use, by default 60,000.
    :param n_jobs: Threads. By default one per core.
    :param split: `seed`, `method` ("distance_matched" by default) and the splitters' options.
    """
    require_scikit_learn()
    check_metric(metric)
    IfUnclear.of(keep_radiometry, normalise)
    if window is not None and window < 1:
        raise InputError("window is {window}. Give 1 or more, or leave it out.", window=window)
    progress = warning_progress()
    if split.pop("embeddings", False):
        raise InputError(
            "In improve, window is the widest one to try. For embeddings, give window=1, and a "
            "buffer of 1.5 times the side of the square that each pixel has seen."
        )
    config = split_config(**{"method": "distance_matched", **split})
    threads = read_threads(n_jobs)
    trial = ModelSettings(BuiltInModel(), threads=threads, max_samples=max_samples, metric=metric)
    titles = read_class_names(class_names)
    rows = None
    data = Inputs(
        X,
        y,
        places,
        field,
        groups,
        target_X,
        target_places=target_places,
        keep_fill=keep_fill,
        zero_is_label=zero_is_label,
    ).read(read_task(task), progress)
    with default_settings():
        if images := data.images:
            source = images.labelled(read_task(task), zero_is_label)
            source = replace(source, titles=images.titles(titles))
            splitting = SplitRequest(config, images.image, target=images.target)
            options = ImproveOptions(images.target, window, keep_radiometry, normalise)
            improved = improve_sources(FitRequest(source, splitting, trial), options, progress)
            model = _with_classes_of(images, improved.map.model)
        else:
            if (window or 1) > 1 or normalise:
                raise InputError(
                    "window and normalise need an image. Give X as (rows, columns, bands) and no "
                    "places, or leave them out."
                )
            samples = _samples(data.X, data.y, data.places, data.groups, read_task(task), progress)
            given = samples.bands
            samples = drop_missing(replace(samples, titles=titles.given), "X", progress)
            samples = checked(samples, trial, progress)
            rows = _target(data.target_X, data.target_places, samples, given, progress)
            splitting = SplitRequest(config, target=rows.xy if rows else None)
            request = FitRequest(NO_SOURCE, splitting, trial)
            target = (None, rows.scene) if rows else None
            options = ImproveOptions(window=1)
            improved = improve_samples(samples, target, None, request, options, None, progress)
            model = improved.map.model
            model = replace(model, columns=given, class_values=class_values(samples, data.y))

    final = replace(improved.map, model=model)
    parts = improved.parts(None)
    if rows and not rows.has_places:
        parts = without_thumbnails(parts)
    inputs = {"task": task, "window": window, "metric": metric, **split}
    inputs.update(keep_radiometry=keep_radiometry, normalise=normalise)
    record = record_of("improve", parts, inputs, progress)
    draw = partial(_draw, final, rows, threads) if rows or final.image else None
    warnings = tuple(note for note in record["notes"] if note["warning"])
    mapped = Mapped(final, rows) if draw else None
    return ImprovedModel(record, model, None, mapped, improved.improvement.gain, warnings, draw)


def _with_classes_of(images: Images, model: MapModel) -> MapModel:
    """Return a model with its classes as y has them. Text also names them in QGIS's legend."""
    values = images.class_values(model.samples.labels)
    colours = getattr(images.labels, "colours", {})
    if values is not None and colours:
        in_file = ClassStyles.of((code, "", colours.get(code)) for code in values.tolist())
        samples = replace(model.samples, styles=model.samples.styles.over(in_file))
        model = replace(model, samples=samples)
    if images.names is None or values is None:
        return replace(model, class_values=values)

    def renamed(owner: Any) -> Any:
        return replace(owner, labels=replace(owner.labels, classes=tuple(values.tolist())))

    samples = replace(renamed(model.samples), titles={})
    return replace(model, samples=samples, assessor=renamed(model.assessor), class_values=values)


def _samples(X: Any, y: Any, places: Any, groups: Any, task: Task, progress: Progress) -> Samples:
    """Return the labelled rows with all their columns, which may have gaps."""
    sites = as_sites(places)
    features, bands = Columns.of(X, "X").features(progress)
    check_row_count("X", features, sites)
    labels, missing = read_labels(y, task)
    is_guessed = task == Task.AUTOMATIC and labels.dtype.kind in "iuf"
    if is_guessed:
        distinct, counts = np.unique(labels[~missing], return_counts=True)
        task = guess_task(distinct, counts, labels.dtype.kind == "f")
        if task == Task.AUTOMATIC:
            raise undecided(distinct, "y")
    elif is_text(labels):
        task = task_for_text(task)
    elif task == Task.NUMBERS:
        y = np.ma.masked_array(labels.astype(float), missing)
    samples = as_samples(sites, None, y, groups, task or Task.CLASSES, progress)
    if is_guessed:
        note_task(samples.labels, "y", progress)
    return replace(samples, features=features[samples.row], bands=bands)


def _target(
    X: Any, places: Any, samples: Samples, given: tuple[Band, ...], progress: Progress
) -> TargetRows | None:
    if X is None:
        if places is not None:
            raise InputError("target_places needs its rows. Give target_X.")
        return None
    features = Columns.of(X, "target_X").features_like(samples.bands, given, progress)
    rows = TargetRows.of(features, samples.bands, places, samples, "target_X")
    rows.check_scaling(samples, progress)
    return rows


def _draw(final: FinalMap, rows: TargetRows | None, threads: int | None) -> dict[str, Any]:
    if rows is None:
        return gathered(final.mapper(ALL_MAPS, threads), final.model, Progress())
    used = rows.usable.with_bands([band.number for band in final.model.samples.bands])
    return drawn_for_rows(final, replace(rows, usable=used), threads)

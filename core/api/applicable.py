"""The map of any scikit-learn estimator, and where it can be trusted."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, cast

import numpy as np

from ..dependencies import require_scikit_learn
from ..errors import InputError
from ..evaluation.models import Model
from ..evaluation.runners import on_joblib
from ..workflows.applicability import load_applicability, map_split
from ..workflows.blocksplit import SplitRequest, split_samples
from ..workflows.evaluate import FitRequest, ModelSettings
from ..workflows.improve import ImproveOptions
from .inputs import Inputs
from .judging import judge, labelled_by_name, map_sources
from .maps import ALL_MAPS, Map, drawn_for_rows, gathered
from .models import FittedCallersModel, model_of, on_images, on_rows, task_of
from .options import check_metric, read_class_names, read_task, read_threads
from .places import as_samples, as_sites, warning_progress
from .records import record_of, without_thumbnails
from .rows import NO_SOURCE, TargetRows, checked, target_sites
from .settings import default_settings
from .splitters import split_config
from .subsets import remember
from .tables import row_count
from .tuning import CallersRows, tuning_for
from .vocabulary import WITH_ESTIMATOR, python_words


@python_words(WITH_ESTIMATOR)
def applicability(
    estimator: Any,
    X: Any,
    y: Any,
    places: Any = None,
    *,
    field: str | None = None,
    target_X: Any = None,
    target_places: Any = None,
    map: Any = None,
    other_map: Any = None,
    probabilities: Any = None,
    groups: Any = None,
    task: str | None = None,
    keep_radiometry: bool = False,
    normalise: bool = False,
    params: Mapping[str, Any] | None = None,
    patches: bool = False,
    keep_fill: bool = False,
    zero_is_label: bool = False,
    metric: str = "",
    class_names: Mapping[Any, str] | None = None,
    max_samples: int | None = None,
    n_jobs: int | None = None,
    **split: Any,
) -> Any:
    """Map with an estimator, and say where it can be trusted, as the algorithm of this name does.

    The arguments are those of `diagnose`. The map is of `target_X`, which rows need, or else of the
    image. It is drawn by a clone that is fitted to all samples, and returned as a `Map`.

    With None as the estimator, a finished map is judged instead, and returned as a `JudgedMap`.

    :param map: That map, in any form that `map_accuracy` takes. `class_names` then says what the
        labels call its codes.
    :param other_map: A second one, to compare it with.
    :param probabilities: The first one's, with a band for each class.
    :param task: With a map: "classes" or "numbers". By default the labels tell.
    :param keep_radiometry: With a map: as in `improve`, and so is `normalise`.
    """
    require_scikit_learn()
    check_metric(metric)
    progress = warning_progress()
    of_map = (map, other_map, probabilities, task, keep_radiometry or None, normalise or None)
    has_map = any(each is not None for each in of_map)
    if has_map == (estimator is not None):
        raise InputError(
            "Give an estimator to map with, or else None and a finished map. other_map, "
            "probabilities, task, keep_radiometry and normalise go with the map."
        )
    kind = read_task(task) if has_map else task_of(estimator)
    data = Inputs(
        X,
        y,
        places,
        field,
        groups,
        target_X,
        target_places=target_places,
        params=params,
        keep_fill=keep_fill,
        zero_is_label=zero_is_label,
    ).read(kind, progress, needs_image=True)
    config = split_config(**{"n_repeats": None, "window": data.patch_side, **split})
    threads = read_threads(n_jobs)
    if has_map:
        images = data.images
        if images is None or params or patches:
            raise InputError(
                "A finished map is judged on an image. Give X as that, with no places, params or "
                "patches."
            )
        sources = map_sources(
            map, other_map, probabilities, class_names, keep_fill, zero_is_label, progress
        )
        source = labelled_by_name(images, kind, zero_is_label)
        trial = ModelSettings(Model(), threads=threads, max_samples=max_samples, metric=metric)
        request = FitRequest(
            source, SplitRequest(config, images.image, target=images.target), trial
        )
        options = ImproveOptions(images.target, None, keep_radiometry, normalise)
        with default_settings():
            return judge(request, sources, options, {"task": task, **split}, progress)

    model = model_of(estimator)
    runner = on_joblib(n_jobs)
    trial = ModelSettings(
        model, threads=threads, max_samples=max_samples, metric=metric, runner=runner
    )
    titles = read_class_names(class_names)
    given = None
    rows = None
    with default_settings():
        if images := data.images:
            source = replace(images.labelled(kind, zero_is_label), titles=images.titles(titles))
            request = FitRequest(
                source, SplitRequest(config, images.image, target=images.target), trial
            )
            samples, target = load_applicability(request, images.target, progress)
            side = config.window if patches else None
            model = on_images(model, images, samples, target[1] if target else None, side)
        else:
            if target_X is None:
                raise InputError("Rows have no image to map. Give the rows to map as target_X.")
            sites = as_sites(data.places)
            samples = replace(
                as_samples(sites, data.X, data.y, data.groups, kind, progress), titles=titles.given
            )
            samples = checked(samples, trial, progress)
            remember(sites, data.X)
            count = row_count(target_X)
            there = target_sites(data.target_places, count, samples)
            theirs = as_samples(there, data.target_X, None, None, kind, progress, like=samples)
            rows = TargetRows(theirs, count, data.target_places is not None)
            rows.check_scaling(samples, progress)
            target = None, rows.scene
            request = FitRequest(NO_SOURCE, SplitRequest(config, target=rows.xy), trial)
            given = CallersRows.of(data.y, data.groups, kind)
            model = on_rows(
                model, samples, data.X, given, params, [(data.target_X, np.asarray(rows.scene.row))]
            )

        splitting = split_samples(samples, request.split, progress)
        tuning = tuning_for(estimator, samples, config, splitting.scene, given, progress)
        request = replace(request, trial=replace(trial, model=replace(model, tuning=tuning)))
        found = map_split(splitting, target, request, None, progress)
        if tuning:
            tuning.note_exceptions(progress)
        final = replace(found.map, model=replace(found.map.model, class_values=model.classes))
        mapper = found.mapper(ALL_MAPS, threads)
        if rows is None:
            maps = gathered(mapper, final.model, progress)
        else:
            fitted = cast(FittedCallersModel, final.model.fitted)
            predicted = fitted.predict_given(data.target_X, np.asarray(rows.usable.row))
            maps = drawn_for_rows(final, rows, threads, predicted)

    parts = found.parts(mapper)
    if rows:
        share_outside = float(1 - maps["inside"].mean())
        parts["coverage"] = replace(parts["coverage"], share_outside=share_outside, sampled=None)
    if rows and not rows.has_places:
        parts = without_thumbnails(parts)
    progress.note(parts["coverage"].finding)
    inputs = {"estimator": " ".join(repr(estimator).split()), **split}
    record = record_of("applicability", parts, inputs, progress, RANGE=found.range)
    return Map.of(record, maps, final.model)

"""The whole diagnosis for any scikit-learn estimator."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..arrays import Array
from ..dependencies import require_scikit_learn
from ..diagnosis.transfer import Target
from ..diagnosis.verdict import Verdict
from ..errors import InputError
from ..evaluation.runners import on_joblib
from ..language import tr
from ..progress import Progress
from ..samples.labels.task import Task
from ..samples.samples import Samples
from ..splits.config import SplitConfig
from ..unlabelled.land import land_of_rows
from ..workflows.blocksplit import SplitRequest, split_samples
from ..workflows.diagnose import LoadedDiagnosis, load_diagnosis, run_diagnosis
from ..workflows.evaluate import FitRequest, ModelSettings
from ..workflows.steps.examination import Deployment
from ..workflows.steps.unlabelled import Scenes
from .inputs import Inputs
from .models import model_of, on_images, on_rows, task_of
from .options import check_metric, read_class_names, read_threads
from .places import as_samples, as_sites, warning_progress
from .pretraining import check_encoder, with_pretraining
from .records import RecordedWithTables, record_of, without_thumbnails
from .rows import TargetRows, checked, target_sites
from .settings import default_settings
from .splitters import split_config
from .subsets import remember
from .tables import row_count
from .tuning import CallersRows, tuning_for
from .vocabulary import WITH_ESTIMATOR, WITHOUT_MAP, python_words


@dataclass(frozen=True, repr=False)
class Diagnosis(RecordedWithTables):
    """A verdict, with the results and the record that it rests on."""

    verdict: Verdict

    def __repr__(self) -> str:
        return f"{self.verdict.code}: {self.verdict.sentence}"


@python_words(WITH_ESTIMATOR, WITHOUT_MAP)
def diagnose(
    estimator: Any,
    X: Any,
    y: Any,
    places: Any = None,
    *,
    field: str | None = None,
    target_X: Any = None,
    target_y: Any = None,
    target_field: str | None = None,
    target_places: Any = None,
    groups: Any = None,
    params: Mapping[str, Any] | None = None,
    patches: bool = False,
    pretrain: Any = None,
    keep_fill: bool = False,
    zero_is_label: bool = False,
    metric: str = "",
    required_score: float | None = None,
    class_names: Mapping[Any, str] | None = None,
    max_samples: int | None = None,
    n_jobs: int | None = None,
    **split: Any,
) -> Diagnosis:
    """Tell leakage from a failure to generalise, as the algorithm `diagnose` does.

    :param estimator: Cloned for every fit. A search inside it gets spatial folds.
    :param X: An image: a path, a rasterio dataset, an xarray, an array of (rows, columns, bands),
        or a list of tiles. Or, with `places`, a row or a patch for each sample.
    :param y: Its labels in such a form, in which 0 is no class and NaN no number. Or a GeoDataFrame
        or a file of points or polygons. For rows, a label for each. What is masked has no value.
    :param places: A GeoDataFrame, projected x and y, `from_degrees(...)` or `from_pixels(...)`.
    :param field: The column that holds the labels of points or polygons.
    :param target_X: Another region or date, in the form of `X`.
    :param target_y: Its labels, if there are any. For an image, they may lie on `X` itself.
    :param target_field: Their column, if it is not `field`.
    :param target_places: Where the target's rows lie, in the coordinates of `places`.
    :param groups: What stays in one block: a value for each row, or a column of the polygons.
    :param params: For rows, passed on to the estimator's `fit`, as in `cross_val_score`.
    :param patches: From an image, give the estimator (samples, window, window, bands).
    :param pretrain: An encoder with `fit` and `transform`, whose output the estimator reads. It is
        fitted within each fold. What one fit on everything would add is PRETRAIN_LEAKAGE.
    :param keep_fill: In an image, take as data what looks like fill: a collar of 0, or -9999.
    :param zero_is_label: In an image's labels, take 0 as a class or a measurement.
    :param metric: "average_accuracy", "kappa", "f1", "auc", "rmse" or "mae".
    :param required_score: The least score, or the most error, that will do.
    :param class_names: What to call class codes in the report.
    :param max_samples: The most samples to use, by default 60,000.
    :param n_jobs: Fits at once, on the caller's joblib backend. By default one per core.
    :param split: `method` ("grid", "hexagons", "k_means", "regions", "groups", "distance_matched"
        or "within_class"), and the splitters' options. `n_repeats` is automatic. `window` is the
        side in pixels of the patch that a model reads. It then gets each band's mean over that
        patch too, unless `embeddings=True` says that each pixel has seen it already.

    >>> from sklearn.neighbors import KNeighborsClassifier
    >>> xy = np.random.default_rng(0).uniform(0, 1000, (600, 2))
    >>> y = (xy // 100).sum(axis=1).astype(int) % 2  # A chequerboard, which only place can tell.
    >>> found = diagnose(KNeighborsClassifier(1), xy, y, xy, buffer=60, n_repeats=1)
    >>> found.results["SCORE_RANDOM"] > found.results["SCORE_SPATIAL"] + 0.2
    True
    """
    require_scikit_learn()
    check_metric(metric)
    check_encoder(pretrain)
    progress = warning_progress()
    task = task_of(estimator)
    data = Inputs(
        X,
        y,
        places,
        field,
        groups,
        target_X,
        target_y,
        target_places,
        target_field,
        params,
        keep_fill,
        zero_is_label,
    ).read(task, progress, needs_image=patches or split.get("window", 1) > 1)
    config = split_config(**{"n_repeats": None, "window": data.patch_side, **split})
    model = model_of(estimator)
    threads = read_threads(n_jobs)
    trial = ModelSettings(
        model, threads=threads, max_samples=max_samples, metric=metric, runner=on_joblib(n_jobs)
    )
    given = None
    titles = read_class_names(class_names)
    with default_settings():
        if images := data.images:
            titles = images.titles(titles)
            splitting = SplitRequest(config, images.image, target=images.target)
            request = FitRequest(images.labelled(task, zero_is_label), splitting, trial)
            theirs = images.labelled_target(task, zero_is_label)
            loaded = load_diagnosis(request, theirs, images.target, None, progress)
            scene = loaded.use.scenes.judged if loaded.use.scenes else None
            side = config.window if patches else None
            model = on_images(model, images, loaded.splitting.samples, scene, side)
        else:
            sites = as_sites(data.places)
            own = as_samples(sites, data.X, data.y, data.groups, task, progress)
            remember(sites, data.X)
            target = (data.target_X, data.target_y, data.target_places)
            loaded, lots = _from_rows(own, *target, config, trial, progress)
            given = CallersRows.of(data.y, data.groups, task)
            model = on_rows(model, loaded.splitting.samples, data.X, given, params, lots)
        samples = replace(loaded.splitting.samples, titles=titles.given)
        tuned = [estimator, pretrain]
        tuning = tuning_for(tuned, samples, config, loaded.splitting.scene, given, progress)
        trial = replace(trial, model=replace(model, tuning=tuning))
        if pretrain is not None:
            trial = with_pretraining(trial, pretrain, samples, loaded.image, config, progress)
        loaded = replace(
            loaded,
            splitting=replace(loaded.splitting, samples=samples),
            use=replace(loaded.use, required=required_score),
            trial=trial,
        )
        sections = run_diagnosis(loaded, progress).parts()
    if tuning:
        tuning.note_exceptions(progress)
    if not images and target_X is not None and data.target_places is None:
        sections = without_thumbnails(sections)
    inputs = {"estimator": " ".join(repr(estimator).split()), **split}
    if pretrain is not None:
        inputs["pretrain"] = " ".join(repr(pretrain).split())
    record = record_of("diagnose", sections, inputs, progress)
    return Diagnosis(record, sections["diagnosis"].verdict)


def _from_rows(
    samples: Samples,
    X: Any,
    y: Any,
    places: Any,
    config: SplitConfig,
    trial: ModelSettings,
    progress: Progress,
) -> tuple[LoadedDiagnosis, list[tuple[Any, Array]]]:
    """Return the inputs of a diagnosis of rows, and the target's rows that follow the samples.

    `X`, `y` and `places` are the target's.
    """
    samples = checked(samples, trial, progress)
    use = Deployment()
    lots = []
    request = SplitRequest(config)
    if X is not None:
        count = row_count(X)
        task = Task.CLASSES if samples.labels.classes else Task.NUMBERS
        sites = target_sites(places, count, samples)
        theirs = as_samples(sites, X, y, None, task, progress, like=samples)
        if y is not None and places is None:
            progress.warn(
                "Without target_places, the target's rows count as independent and far away."
            )
        if y is not None:
            use = Deployment(Target(theirs, theirs.sites.xy * (np.nan if places is None else 1)))
            lots.append((X, np.asarray(theirs.row)))
        rows = TargetRows(theirs, count, places is not None)
        some = rows.scene
        request = replace(request, target=rows.xy)
        name = tr("the target")
        use = replace(use, scenes=Scenes(some, name, land_of_rows(samples, some, name)))
        lots.append((X, np.asarray(some.row)))
    elif y is not None:
        raise InputError("target_y needs its features. Give target_X.")
    data_notes = len(progress.notes)
    splitting = split_samples(samples, request, progress)
    return LoadedDiagnosis(splitting, use, None, data_notes, trial), lots

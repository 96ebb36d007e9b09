"""Which of several models is better, from estimators or from folders of jobs."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ..dependencies import require_scikit_learn
from ..diagnosis import comparison
from ..errors import InputError
from ..evaluation.runners import on_joblib
from ..progress import Progress
from ..samples.labels.task import Task
from ..samples.rasters.raster import RasterSource
from ..splits.config import AUTOMATIC_REPEATS, SplitConfig
from ..statistics.metrics import Metric
from ..statistics.resampling import Estimate
from ..workflows.blocksplit import SplitRequest, split_samples
from ..workflows.compare import Compared, compare_folders, compare_learners
from ..workflows.evaluate import FitRequest, ModelSettings, load_request
from ..workflows.steps.job_predictions import FolderModel
from .inputs import Inputs
from .models import CallersModel, model_of, on_images, on_rows, task_of
from .options import check_metric, read_class_names, unknown_choice
from .places import as_samples, as_sites, warning_progress
from .raster_files import is_path
from .records import RecordedWithTables, record_of
from .rows import checked
from .settings import default_settings
from .sources import read_raster
from .splitters import split_config
from .subsets import remember
from .tuning import CallersRows, tuning_for
from .vocabulary import WITH_ESTIMATOR, python_words


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(RecordedWithTables):
    """Models on the same folds. A `protocol` is "spatial" or "random"."""

    _found: comparison.Comparison
    _metric: Metric

    @property
    def finding(self) -> str:
        """In words: which model is best, how clearly, and what random folds would have shown."""
        return self._found.finding

    def ranking(self, protocol: str = "spatial") -> list[str]:
        """Return the models' names, from the best down."""
        names = [each.name for each in self._found.scores]
        return sorted(names, key=lambda name: -self._metric.sign * self.score(name, protocol).value)

    def score(self, name: str, protocol: str = "spatial") -> Estimate:
        """Return a model's score: `value`, and `low` and `high` of its 95 % interval."""
        scores = {each.name: each for each in self._found.scores}
        if name not in scores:
            raise unknown_choice("name", name, [*scores])
        if protocol not in comparison.PROTOCOLS:
            raise unknown_choice("protocol", protocol, [*comparison.PROTOCOLS])
        return getattr(scores[name], protocol)

    def difference(self, first: str, second: str, protocol: str = "spatial") -> Estimate:
        """Return the first model's score minus the second's. All such intervals hold at once."""
        for name in (first, second):
            self.score(name, protocol)
        for pair in self._found.pairs:
            if (pair.first, pair.second) in ((first, second), (second, first)):
                sign = self._metric.sign * (1 if pair.first == first else -1)
                return getattr(pair, protocol).times(sign)
        return Estimate(0.0, 0.0, 0.0, 0.0)

    def __repr__(self) -> str:
        text = self._metric.text
        width = max(len(each.name) for each in self._found.standings)
        lines = [f"{'':{width}}  {'random':>8}  {'spatial':>8}  behind the first"]
        for at, own in enumerate(self._found.standings):
            line = f"{own.name:{width}}  {text(own.random, 3):>8}  {text(own.spatial, 3):>8}"
            behind = [text(end, 3) for end in (own.behind.value, own.behind.low, own.behind.high)]
            lines.append(line + "  {} [{}, {}]".format(*behind) if at else line)
        return "\n".join([*lines, self.finding])


@python_words(WITH_ESTIMATOR)
def compare(
    models: Mapping[str, Any],
    X: Any = None,
    y: Any = None,
    places: Any = None,
    *,
    field: str | None = None,
    groups: Any = None,
    params: Mapping[str, Any] | None = None,
    patches: bool | Collection[str] = False,
    keep_fill: bool = False,
    zero_is_label: bool = False,
    metric: str = "",
    class_names: Mapping[Any, str] | None = None,
    max_samples: int | None = None,
    n_jobs: int | None = None,
    **split: Any,
) -> Comparison:
    """Score models on the same random and spatial folds, and say which differences are clear.

    The arguments are those of `diagnose`, and `n_repeats` is 5.

    :param models: By name, scikit-learn estimators. Or folders of the same training jobs, each with
        one model's predictions, which take no other argument than `metric`.
    :param patches: Whether the estimators read patches of an image, or the names of those that do.
        The others then read single pixels.

    >>> import numpy as np
    >>> from sklearn.dummy import DummyClassifier
    >>> from sklearn.naive_bayes import GaussianNB
    >>> xy, X = np.random.default_rng(0).uniform(0, 1000, (2, 300, 2))
    >>> found = compare({"a": GaussianNB(), "b": DummyClassifier()}, X, X[:, 0] > 500, xy)
    >>> found.ranking(), found.difference("a", "b").low > 0.3
    (['a', 'b'], True)
    """
    check_metric(metric)
    if not isinstance(models, Mapping) or len(models) < 2:
        raise InputError("Give two or more models, in a dict by their names.")
    models = {str(name): model for name, model in models.items()}
    progress = warning_progress()
    if any(map(is_path, models.values())):
        if X is not None or split or not all(map(is_path, models.values())):
            raise InputError(
                "Folders of jobs bring their own samples and folds. Give only folders, and no data "
                "or options of the split."
            )
        folders = [
            FolderModel(name, folder=Path(own), raster=_raster) for name, own in models.items()
        ]
        found = compare_folders(folders, metric, progress)
    else:
        require_scikit_learn()
        with_patches = _with_patches(models, patches)
        data = Inputs(
            X,
            y,
            places,
            field,
            groups,
            params=params,
            keep_fill=keep_fill,
            zero_is_label=zero_is_label,
        ).read(
            _shared_task(models, y),
            progress,
            needs_image=bool(patches) or split.get("window", 1) > 1,
        )
        config = split_config(
            **{"n_repeats": AUTOMATIC_REPEATS, "window": data.patch_side, **split}
        )
        config = replace(config, window_means=not with_patches)
        learners = [replace(model_of(own), title=name) for name, own in models.items()]
        trial = ModelSettings(
            learners[0], max_samples=max_samples, metric=metric, runner=on_joblib(n_jobs)
        )
        with default_settings():
            found = _of_estimators(
                learners, with_patches, data, config, trial, class_names, progress
            )
    inputs = {"models": [" ".join(repr(own).split()) for own in models.values()], **split}
    record = record_of("compare", found.parts(), inputs, progress)
    return Comparison(record, found.comparison, found.metric)


def _of_estimators(
    learners: list[CallersModel],
    with_patches: Collection[str],
    data: Inputs,
    config: SplitConfig,
    trial: ModelSettings,
    class_names: Mapping[Any, str] | None,
    progress: Progress,
) -> Compared:
    task = task_of(learners[0].estimator)
    titles = read_class_names(class_names)
    given = None
    if images := data.images:
        titles = images.titles(titles)
        request = SplitRequest(config, images.image)
        source = images.labelled(task, data.zero_is_label)
        samples = load_request(FitRequest(source, request, trial), progress)
        sides = [config.window if each.name in with_patches else None for each in learners]
        learners = [
            on_images(each, images, samples, None, side) for each, side in zip(learners, sides)
        ]
    else:
        request = SplitRequest(config)
        sites = as_sites(data.places)
        samples = as_samples(sites, data.X, data.y, data.groups, task, progress)
        samples = checked(samples, trial, progress)
        remember(sites, data.X)
        given = CallersRows.of(data.y, data.groups, task)
        learners = [on_rows(each, samples, data.X, given, data.params) for each in learners]
    splitting = split_samples(replace(samples, titles=titles.given), request, progress)
    estimators = [each.estimator for each in learners]
    tuning = tuning_for(estimators, samples, config, splitting.scene, given, progress)
    first, *rivals = (replace(each, tuning=tuning) for each in learners)
    found = compare_learners(splitting, replace(trial, model=first, rivals=tuple(rivals)), progress)
    if tuning:
        tuning.note_exceptions(progress)
    return found


def _shared_task(models: Mapping[str, Any], y: Any) -> Task:
    if y is None:
        raise InputError("Estimators need data to be compared on. Give X and y.")
    tasks = {task_of(estimator) for estimator in models.values()}
    if len(tasks) > 1:
        raise InputError("Some of the models are classifiers, and some are not. Give one kind.")
    return tasks.pop()


def _with_patches(models: Mapping[str, Any], patches: bool | Collection[str]) -> list[str]:
    """Return the names of the models that read patches."""
    if isinstance(patches, bool):
        return [*models] if patches else []
    names = [patches] if isinstance(patches, str) else [*patches]
    for name in set(names) - set(models):
        raise unknown_choice("patches", name, [*models])
    return names


def _raster(path: Path) -> RasterSource:
    return read_raster(path, path.name, keep_fill=True)

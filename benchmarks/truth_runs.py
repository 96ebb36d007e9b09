"""Running the product on cases whose truth is known, and keeping what it expected of each map."""

from __future__ import annotations

import tempfile
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from joblib import Parallel, delayed, dump, load
from joblib.externals.loky import wrap_non_picklable_objects
from truth_cases import Case, cases, make_case, scenes
from truth_pairs import LAYOUT, RowsCase, make_pair, pair_cases

from geoholdout.core.api.places import as_sites, from_degrees
from geoholdout.core.arrays import Array
from geoholdout.core.geo import shapes
from geoholdout.core.geo.grid import Grid, Window
from geoholdout.core.geo.sites import Sites
from geoholdout.core.geo.writing import write_raster
from geoholdout.core.mapping.layouts import class_codes
from geoholdout.core.progress import Progress
from geoholdout.core.samples.labels.task import Task
from geoholdout.core.samples.labels.values import Labels, labels_from_array
from geoholdout.core.samples.loading.label_layer import LabelLayer
from geoholdout.core.samples.loading.load_samples import SampleSource
from geoholdout.core.samples.rasters.raster import RasterSource
from geoholdout.core.samples.samples import Band, Samples
from geoholdout.core.splits.config import SplitConfig
from geoholdout.core.statistics.metrics import all_metrics
from geoholdout.core.statistics.resampling import Estimate, Resampler
from geoholdout.core.unlabelled.area_score import ExpectedLosses
from geoholdout.core.unlabelled.tuned import TunedConstants
from geoholdout.core.workflows.blocksplit import SplitRequest
from geoholdout.core.workflows.evaluate import FitRequest, ModelSettings
from geoholdout.core.workflows.steps.final_map import FinalMap

TRUTH_PIXELS = 10_000
#: Every image gets these coordinates, so that only its content can tell the same ground.
TRANSFORM = (0.0, 10.0, 0.0, 0.0, 0.0, -10.0)


@dataclass(frozen=True)
class Problem:
    """A case as the product gets it, with the truth at some pixels or rows of what is mapped."""

    name: str
    #: The source of the data. Tuning leaves out all of its cases together.
    family: str
    layout: str
    numbers: bool
    case: Case | RowsCase
    source: SampleSource
    target: RasterSource | None = None
    area: LabelLayer | None = None

    def request(self, config: SplitConfig, trial: ModelSettings) -> FitRequest:
        """Return the request for a run on one thread."""
        split = SplitRequest(config, self.source.image, area=self.area, target=self.target)
        trial = replace(trial, threads=1, metric="rmse" if self.numbers else "")
        return FitRequest(self.source, split, trial)

    @cached_property
    def tables(self) -> tuple[Samples, Samples]:
        """For a pair of tables, the samples and the target's rows."""
        case: Any = self.case
        both = []
        for rows in (case.source, case.target):
            sites = as_sites(from_degrees(*rows.xy.T) if case.in_degrees else rows.xy)
            labels = labels_from_array(rows.y, Task.CLASSES, "y")
            bands = tuple(Band(at, f"x{at}") for at in range(1, rows.X.shape[1] + 1))
            samples = Samples.located(sites, labels, features=rows.X.astype(np.float32))
            both.append(replace(samples, bands=bands))
        return both[0], both[1]

    @cached_property
    def probes(self) -> tuple[Array, Array, Array]:
        """The pixels or rows that give the true score, their bands, and their truth."""
        case = self.case
        generator = np.random.default_rng(0)
        if isinstance(case, RowsCase):
            rows = generator.permutation(len(case.target.y))[:TRUTH_PIXELS]
            return rows, case.target.X[rows].astype(np.float32), case.target.y[rows]
        pixels = generator.permutation(np.argwhere(case.area))[:TRUTH_PIXELS]
        values = self.mapped[:, pixels[:, 0], pixels[:, 1]]
        return pixels, values[:-1].T, values[-1]

    @property
    def mapped(self) -> Array:
        """The scene that is mapped."""
        case: Any = self.case
        return case.cube if case.target is None else case.target

    def true_labels(self, values: Array, like: Labels) -> Labels:
        """Return true values in the model's classes. Those that it lacks come last, as one."""
        codes = class_codes(like)
        if codes is None:
            return Labels(values.astype(float))
        known = np.where(np.isin(values, codes), np.searchsorted(codes, values), len(codes))
        return Labels(known, (*map(str, codes), "new"))

    def true_scores(self, made: Array, like: Labels) -> dict[str, float]:
        """Return the scores of predictions at the `probes`."""
        truth = self.true_labels(self.probes[2], like)
        return {key: all_metrics()[key].pooled(truth, made[None] * 1.0) for key in self.metrics}

    @property
    def metrics(self) -> tuple[str, ...]:
        """The keys of the scores that are reported, the main one first."""
        return ("rmse", "r2") if self.numbers else ("overall_accuracy", "kappa", "average_accuracy")


@dataclass(frozen=True)
class Run:
    """What the product expected of one map, and the truth. `more` is a benchmark's own."""

    scene: str
    family: str
    layout: str
    model: str
    truth: dict[str, float]
    expected: ExpectedLosses
    #: What it stated, where that does not come from `expected`.
    fixed: Estimate | None
    #: The truth at the pixels of `expected`, and where it is known.
    at_pixels: Labels
    is_known: Array
    resampling: tuple[Labels, Array, int, Array]
    more: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def of(cls, problem: Problem, model: str, final: FinalMap, **more: Any) -> Run:
        """Return the run that has made a map."""
        found = final.unlabelled
        area: Any = found.area
        stated: Any = found.target or found.map
        expected: Any = found.estimates.target or found.estimates.home
        assessor = final.model.assessor
        if isinstance(problem.case, RowsCase):
            values = problem.case.target.y[area.rows].astype(float)
        else:
            values = problem.mapped[-1][tuple(area.sites.pixels.T)]
        is_fixed = stated.basis != "pixels" or found.estimates.if_real is not None
        return cls(
            problem.name,
            problem.family,
            problem.layout,
            model,
            problem.true_scores(predicted_at_probes(problem, final), assessor.labels),
            expected,
            stated.score if is_fixed else None,
            problem.true_labels(values, assessor.labels),
            ~np.isnan(values),
            (assessor.labels, assessor.block, assessor.seed, assessor.place),
            more,
        )

    @property
    def numbers(self) -> bool:
        """Whether the map is of numbers."""
        return "rmse" in self.truth

    @property
    def key(self) -> str:
        """The main score."""
        return next(iter(self.truth))

    def stated(self, tuned: TunedConstants) -> dict[str, Estimate]:
        """Return each score that the product would state with some constants."""
        resampler = Resampler(*self.resampling)
        expected = replace(self.expected, tuned=tuned)
        stated = {k: expected.score(resampler.in_metric(all_metrics()[k])) for k in self.truth}
        return {**stated, self.key: self.fixed} if self.fixed else stated


def predicted_at_probes(problem: Problem, final: FinalMap) -> Array:
    """Return the map at the problem's probes."""
    places, features, _ = problem.probes
    fitted = final.model.fitted
    image = final.image
    if image is None:
        return fitted.predict(features[:, [b.number - 1 for b in final.model.samples.bands]]).values
    features = image.features(places, Progress())
    return fitted.predict(fitted.with_context(features, image.raster, image.bands, places)).values


def run_all(
    run_one: Callable[[Problem], list[Any]],
    data: Path,
    draws: range,
    keep: Path | None,
    is_wanted: Callable[[str, str], bool] = lambda name, layout: True,
) -> list[Any]:
    """Run the wanted cases of some draws. Those that the folder `keep` holds are not run again."""
    wanted = [case for n in draws for case in _cases_of_draw(data, n) if is_wanted(*case[:2])]
    jobs = (delayed(_run_or_load)(run_one, data, keep, *case) for case in wanted)
    return [run for runs in Parallel(-1)(jobs) for run in runs]


def _cases_of_draw(data: Path, draw: int) -> list[tuple[str, str, int]]:
    return [*pair_cases(range(draw, draw + 1)), *cases(data, range(draw, draw + 1))]


def _run_or_load(
    run_one: Callable[[Problem], list[Any]],
    data: Path,
    keep: Path | None,
    name: str,
    layout: str,
    draw: int,
) -> list[Any]:
    path = keep and keep / f"{name} {layout} {draw}.joblib"
    if path and path.is_file():
        return [*load(path)]
    with tempfile.TemporaryDirectory() as folder:
        runs = run_one(_problem(data, name, layout, draw, Path(folder)))
    if path:
        path.parent.mkdir(parents=True, exist_ok=True)
        dump(wrap_non_picklable_objects(runs, keep_wrapper=False), path)
    return runs


def _problem(data: Path, name: str, layout: str, draw: int, folder: Path) -> Problem:
    if layout == LAYOUT:
        family = name.split()[0]
        numbers = False
        case = make_pair(data, name, draw)
    else:
        scene = scenes(data)[name]
        family = scene.family
        numbers = scene.numbers
        case = make_case(scene, layout, draw)
    if isinstance(case, RowsCase):
        nothing = SampleSource(LabelLayer("labels", "label", [], []))
        return Problem(name, family, layout, numbers, case, nothing)

    grid = Grid(case.cube.shape[1:], TRANSFORM)
    image = _saved(case.cube, folder / "image.tif")
    target = None if case.target is None else _saved(case.target, folder / "target.tif")
    points = [b"\1\1\0\0\0" + xy.astype("<f8").tobytes() for xy in grid.centres(case.pixels)]
    cells = case.cube[-1][tuple(case.pixels.T)].tolist()
    groups = None if case.shape is None else case.shape.tolist()  # A polygon's pixels.
    layer = LabelLayer("labels", "label", cells, points, groups=groups)
    source = SampleSource(layer, image, Task.NUMBERS if numbers else Task.CLASSES)
    problem = Problem(name, family, layout, numbers, case, source, target)
    has_data = ~np.isnan(problem.mapped[0])
    if case.area.sum() > 0.95 * has_data.sum():
        return problem
    return replace(problem, area=_polygons(case.area, has_data, grid))


def _saved(cube: Array, path: Path) -> RasterSource:
    bands = {f"band {number}": band for number, band in enumerate(cube[:-1], 1)}
    write_raster(str(path), bands, Grid(cube.shape[1:], TRANSFORM), np.nan)
    return RasterSource(str(path), path.stem, keep_fill=True)


def _polygons(area: Array, has_data: Array, grid: Grid) -> LabelLayer:
    """Return an area as its box if that will do, and else as its runs of pixels."""
    windows = [Window.around(np.argwhere(area))]
    if not np.array_equal(area[windows[0].slices], has_data[windows[0].slices]):
        edges = np.argwhere(np.diff(area, axis=1, prepend=False, append=False)).reshape(-1, 4)
        windows = [Window(row, start, row + 1, end) for row, start, _, end in edges.tolist()]
    boxes = [bytes(shapes.polygon(grid.corners(each)).ExportToWkb()) for each in windows]
    return LabelLayer("area", "", [None] * len(boxes), boxes)


def sites_of(run: Run) -> Sites:
    """Return stand-ins for the places of a run's pixels, whose x is each one's number."""
    count = len(run.is_known)
    return Sites(np.column_stack([np.arange(count), np.zeros(count)]))

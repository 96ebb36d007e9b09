"""Judging foreign maps whose truth is known, and keeping the evidence on each."""

from __future__ import annotations

import tempfile
import zlib
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from foreign_maps import STRONG, ForeignMap, foreign_maps
from improvement import improved
from truth_cases import Case
from truth_runs import TRANSFORM, Problem

from geoholdout.core.arrays import Array
from geoholdout.core.errors import InputError
from geoholdout.core.geo.grid import Grid
from geoholdout.core.geo.writing import write_raster
from geoholdout.core.judging.evidence import AreaEvidence, Evidence
from geoholdout.core.judging.scores import Scorer
from geoholdout.core.progress import Progress
from geoholdout.core.samples.labels.class_pairing import ClassNames
from geoholdout.core.samples.maps.given_map import GivenMap
from geoholdout.core.samples.rasters.raster import RasterSource
from geoholdout.core.statistics.metrics import choose_metric
from geoholdout.core.workflows.steps.given_maps import check_classes
from geoholdout.core.workflows.steps.judge import Judge

#: The pixels of each run that are kept.
PIXELS = 2500


@dataclass(frozen=True)
class JudgedRun:
    """One foreign map of one case. `truth` is its overall accuracy or RMSE over the whole area."""

    case: str
    family: str
    layout: str
    kind: str
    numbers: bool
    truth: float
    #: Whether the product gives a score, and whether it took the classes for misnumbered.
    can_tell: bool
    is_refused: bool
    scorer: Scorer
    area: AreaEvidence
    #: Pixels that the maps of a case share, with the true code or number of each.
    pixels: Evidence
    true_values: Array

    @property
    def is_strong(self) -> bool:
        """Whether the map has seen labels that the product has not."""
        return self.kind in STRONG


def run_judge(problem: Problem) -> list[JudgedRun]:
    """Return a run for each kind of map. One judge serves them all, since they cover one area."""
    case = problem.case
    if not isinstance(case, Case):
        return []
    name = f"{problem.name} {problem.layout} {zlib.crc32(case.pixels.tobytes())}"
    final = improved(problem)[0].map
    samples = final.model.samples
    grid = Grid(problem.mapped.shape[1:], TRANSFORM)
    metric = choose_metric(samples.labels, "rmse" if problem.numbers else "")
    progress = Progress(threads=1)

    runs = []
    judge = None
    with tempfile.TemporaryDirectory() as folder:
        for kind, made in foreign_maps(case, problem.numbers, zlib.crc32(name.encode())).items():
            source = _saved(made.values, grid, Path(folder) / f"{kind}.tif")
            given = GivenMap.open(source, grid, samples, ClassNames(), False, progress)
            judge = judge or Judge.over(given, final, problem.area, progress)
            if made.chance is not None:
                chances = _saved(made.chance, grid, Path(folder) / f"{kind} chances.tif")
                given = given.with_probabilities(chances, judge.pixels, progress)
            true_values = problem.mapped[-1][tuple(judge.pixels.T)]
            kept = np.random.default_rng(0).permutation(np.flatnonzero(~np.isnan(true_values)))
            evidence = judge.evidence_on(given)
            run = JudgedRun(
                name,
                problem.family,
                problem.layout,
                kind,
                problem.numbers,
                _true_score(made, problem),
                judge.can_tell,
                _is_refused(given, judge),
                judge.scorer(metric),
                _thinned(judge.summed_up(evidence, kind)),
                evidence.take(kept[:PIXELS]),
                true_values[kept[:PIXELS]],
            )
            runs.append(run)
    return runs


def _saved(values: Array, grid: Grid, path: Path) -> RasterSource:
    write_raster(str(path), {"map": values}, grid, np.nan)
    return RasterSource(str(path), path.stem)


def _true_score(made: ForeignMap, problem: Problem) -> float:
    area = problem.case.area & ~np.isnan(made.values)
    errors = (made.values - problem.mapped[-1])[area]
    return float(np.sqrt(np.mean(errors**2)) if problem.numbers else np.mean(errors == 0))


def _is_refused(given: GivenMap, judge: Judge) -> bool:
    try:
        check_classes(given, judge, ClassNames())
    except InputError:
        return True
    return False


def _thinned(area: AreaEvidence) -> AreaEvidence:
    kept = np.random.default_rng(0).permutation(len(area.plain))[:PIXELS]
    return replace(area, pixels=area.pixels.take(kept), plain=area.plain[kept])

"""Selecting predictors: those that only tell the place are left out.

A predictor that is smooth in space, such as a coordinate, lets a model recognise where a sample
lies. It is kept only if it also helps far from the labels, as permutation tests show.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.linalg import orth
from scipy.spatial import cKDTree

from ..arrays import Array, standardise
from ..evaluation.forecasts import forecast_width, predicted_from, residuals
from ..evaluation.learner import Check
from ..evaluation.runners import run_jobs
from ..language import tr
from ..progress import Progress
from ..samples.areas.noise import read_noise
from ..samples.checks import coordinate_bands
from ..samples.rasters.raster import Raster
from ..samples.samples import Band, Samples
from ..splits.plan import Plan
from ..splits.split import Fold
from ..statistics.resampling import Estimate, Resampler
from .candidates import PLAIN
from .folds import within

#: Of more predictors than this, runs of neighbouring bands are shuffled together.
MOST_ALONE = 40
#: The number of those runs.
RUNS = 20
#: A smooth predictor differs between neighbours by less than this share of its variance.
SMOOTH = 0.1
#: It also differs this many times less than the rougher predictors do.
SMOOTHER = 2.5
#: They explain less than this share of it, which tells it from an image's own quiet bands.
EXPLAINED = 0.5
#: The standard errors by which unproven predictors must help together, to stay after all.
JOINT_ERRORS = 3
#: The trees of a fold's forest in a permutation test, and its most training and test samples.
TREES = 20
MOST_TRAINED = 2000
MOST_TESTED = 400
#: Variances are estimated from at most so many rows.
_MOST_ROWS = 5000


@dataclass(frozen=True)
class Predictor:
    """A band, a field, all indicators of a category, or a run of bands."""

    name: str
    columns: Array
    smooth: bool
    is_coordinate: bool = False


@dataclass(frozen=True)
class Importance:
    """What the plain model's score loses when a predictor is shuffled."""

    name: str
    #: The loss under random folds, and under spatial ones.
    random: float
    spatial: float
    smooth: bool
    used: bool


def predictors_of(
    samples: Samples, plan: Plan, image: Raster | None, progress: Progress
) -> list[Predictor]:
    """Return the predictors to test, each with whether it is smooth.

    Smoothness compares neighbours: pixels of the image, or else the samples nearest to each other.
    """
    columns: dict[Band, list[int]] = {}
    for column, band in enumerate(samples.bands):
        columns.setdefault(band.predictor or band, []).append(column)
    if image is None:
        values = samples.spectra
        semivariance = _nearest_semivariance(samples, plan)
    else:
        values, noise = read_noise(image, [band.number for band in samples.bands], 1, progress)
        semivariance = np.diag(noise)
    variance = values.var(axis=0, dtype=float)
    roughness = np.array(
        [
            semivariance[positions].sum() / (variance[positions].sum() or np.nan)
            for positions in columns.values()
        ]
    )
    smooth = roughness < min(SMOOTH, np.nanquantile(roughness, 0.75) / SMOOTHER)
    rough_columns = [
        column
        for positions, is_smooth in zip(columns.values(), smooth)
        if not is_smooth
        for column in positions
    ]
    unexplained = _unexplained(values, rough_columns)
    smooth &= [
        unexplained[positions].sum() > (1 - EXPLAINED) * variance[positions].sum()
        for positions in columns.values()
    ]
    is_place = coordinate_bands(samples) & plan.holds_places
    predictors = []
    for (band, positions), is_smooth in zip(columns.items(), smooth):
        is_coordinate = bool(is_place[positions].all())
        predictors.append(
            Predictor(
                band.name, np.array(positions), bool(is_smooth) or is_coordinate, is_coordinate
            )
        )
    if len(predictors) <= MOST_ALONE:
        return predictors
    bands = [
        predictor
        for predictor in predictors
        if len(predictor.columns) == 1 and not predictor.smooth
    ]
    runs = [
        bands[run[0] : run[-1] + 1] for run in np.array_split(range(len(bands)), RUNS) if len(run)
    ]
    return [
        *map(_run, runs),
        *(predictor for predictor in predictors if len(predictor.columns) > 1 or predictor.smooth),
    ]


@dataclass(frozen=True)
class PredictorSelection:
    """Tests predictors by shuffling them, under `regional` folds and under random ones."""

    samples: Samples
    predictors: list[Predictor]
    regional: list[Fold]
    random: list[Fold]
    #: Whether the labels leave parts of the map far from any of them.
    clustered: bool
    resampler: Resampler
    seed: int

    def kept(self, rows: Array, check: Check) -> Array:
        """Return the feature columns to use, judged on some `rows` of the samples alone.

        A smooth predictor stays if shuffling it clearly hurts and adding it to the rough ones
        helps, or if the smooth ones clearly help together. Where the labels are clustered,
        coordinates go, unless nothing else is left.
        """
        all_columns = np.arange(len(self.samples.bands))
        smooth = [each for each in self.predictors if each.smooth]
        folds = within(self.regional, rows)
        if not (smooth and folds):
            return all_columns
        losses = self._losses(folds, all_columns, smooth, check)
        coordinates = [each for each in smooth if each.is_coordinate and self.clustered]
        proven = [
            each
            for each, loss in zip(smooth, losses[1:])
            if each.name not in {place.name for place in coordinates}
            and self._rise(loss, losses[0]).low > 0
        ]
        rough = np.setdiff1d(all_columns, _columns(smooth))
        without_coordinates = np.setdiff1d(all_columns, _columns(coordinates))

        def loss_with(columns: Array) -> Array:
            return self._losses(folds, columns, [], check)[0]

        if not len(rough):
            return without_coordinates if len(without_coordinates) else all_columns
        rough_loss = loss_with(rough)
        helping = [
            predictor
            for predictor in proven
            if np.nanmean(loss_with(np.union1d(rough, predictor.columns)) - rough_loss) < 0
        ]
        kept = np.union1d(rough, _columns(helping))
        if len(smooth) - len(coordinates) - len(helping) < 2:
            return kept
        # Predictors that stand in for each other do not show one by one.
        missed = self._rise(
            loss_with(kept) if helping else rough_loss, loss_with(without_coordinates)
        )
        return without_coordinates if missed.value > JOINT_ERRORS * missed.standard_error else kept

    def importance(self, kept: Array, threads: int | None, progress: Progress) -> list[Importance]:
        """Return each predictor's permutation importance. `kept` are the columns in use."""
        all_columns = np.arange(len(self.samples.bands))
        labels = self.samples.labels
        metric = self.resampler.metric

        def drops(folds: list[Fold], check: Check) -> Array:
            forecasts = self._shuffled(folds, all_columns, self.predictors, check)
            predicted = predicted_from(forecasts, bool(labels.classes), metric.needs_grades).values
            scores = np.array([metric.pooled(labels, row[None]) for row in predicted])
            return metric.sign * (scores[0] - scores[1:])

        jobs = [partial(drops, folds) for folds in (self.random, self.regional)]
        return [
            Importance(each.name, random, spatial, each.smooth, each.columns[0] in kept)
            for each, random, spatial in zip(self.predictors, *run_jobs(jobs, threads, progress))
        ]

    def _rise(self, loss: Array, usual: Array) -> Estimate:
        """Return the mean rise of the samples' losses over the `usual` ones, with its interval."""
        rise = (loss - usual)[None]
        return self.resampler.estimate(float(np.nanmean(rise)), self.resampler.means(rise))

    def _losses(
        self, folds: list[Fold], columns: Array, shuffled: list[Predictor], check: Check
    ) -> Array:
        """Return each sample's squared error, with a row for each forecast of `_shuffled`."""
        forecasts = self._shuffled(folds, columns, shuffled, check)
        return (residuals(forecasts, self.samples.labels) ** 2).sum(axis=2)

    def _shuffled(
        self, folds: list[Fold], columns: Array, shuffled: list[Predictor], check: Check
    ) -> Array:
        """Return out-of-fold forecasts: as they are, and then with each predictor shuffled."""
        spectra = self.samples.spectra
        labels = self.samples.labels
        generator = np.random.default_rng(self.seed)
        shape = (len(shuffled) + 1, len(spectra), forecast_width(labels))
        forecasts = np.full(shape, np.nan, np.float32)
        for fold in folds:
            train = np.sort(generator.permutation(fold.train)[:MOST_TRAINED])
            test = generator.permutation(fold.test)[:MOST_TESTED]
            model = PLAIN.fit(
                spectra[np.ix_(train, columns)], labels.take(train), self.seed, TREES, check
            )
            tested = np.tile(spectra[test], (shape[0], 1, 1))
            donors = generator.choice(train, len(test))
            for rows, predictor in zip(tested[1:], shuffled):
                rows[:, predictor.columns] = spectra[np.ix_(donors, predictor.columns)]
            forecast = model.forecast(tested[..., columns].reshape(-1, len(columns)))
            forecasts[:, test] = forecast.reshape(shape[0], len(test), -1)
        return forecasts


def _columns(predictors: list[Predictor]) -> Array:
    return np.array([at for each in predictors for at in each.columns], int)


def _run(bands: list[Predictor]) -> Predictor:
    """Return neighbouring bands as one predictor."""
    name = tr("{low} to {high}", low=bands[0].name, high=bands[-1].name)
    columns = np.concatenate([each.columns for each in bands])
    return Predictor(name, columns, False) if len(bands) > 1 else bands[0]


def _unexplained(values: Array, causes: list[int]) -> Array:
    """Return each column's variance that a linear regression on the columns `causes` leaves."""
    rows = values[:: len(values) // _MOST_ROWS + 1].astype(float)
    causes_vary = np.ptp(rows[:, causes], axis=0).any()
    basis = orth(standardise(rows[:, causes])) if causes_vary else rows[:, :0]
    total_squares = rows.var(axis=0) * len(rows)
    explained_squares = ((basis.T @ (rows - rows.mean(axis=0))) ** 2).sum(axis=0)
    return (total_squares - explained_squares) / max(len(rows) - basis.shape[1], 1)


def _nearest_semivariance(samples: Samples, plan: Plan) -> Array:
    """Return each band's semivariance between nearest samples in what is held out.

    That is space or time. If it is both, the smaller one counts.
    """
    dimensions = [samples.sites.space] if plan.holds_places else []
    dimensions += [samples.days[:, None]] if plan.holds_dates and samples.days is not None else []
    rows = np.arange(0, len(samples), len(samples) // _MOST_ROWS + 1)
    semivariances = []
    for positions in dimensions:
        pairs = cKDTree(positions).query(positions[rows], 2)[1]
        nearest = np.where(pairs[:, 0] == rows, pairs[:, 1], pairs[:, 0])
        semivariances.append(
            ((samples.spectra[rows] - samples.spectra[nearest]).astype(float) ** 2).mean(axis=0) / 2
        )
    return np.min(semivariances, axis=0)

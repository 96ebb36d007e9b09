"""The applymodel workflow: a saved model's map of any image that has its bands.

A taught model is one that has also learnt from new labels on its map. A second date is another
image of the ground that the model was trained on.
"""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Array
from ..errors import InputError
from ..improvement.normalising import IfUnclear, is_to_be_undone, with_radiometry_undone
from ..mapping.coverage import coverage_of
from ..mapping.images import stand_in
from ..mapping.model import MapModel
from ..phrases import listed
from ..progress import Progress
from ..samples.areas.scene import load_scene, sample_area, sample_scene
from ..samples.loading.label_layer import LabelLayer
from ..samples.loading.target import paired_source
from ..samples.rasters.neighbourhoods import Neighbourhoods
from ..samples.rasters.raster import RasterSource
from ..samples.samples import Samples
from ..unlabelled.assessment_plan import AreaEstimates
from ..unlabelled.land import Area, Image, LandPixels, moved_to
from .steps.final_map import FinalMap, predict_rows
from .steps.taught_elsewhere import taught_on_image, taught_on_rows
from .steps.taught_map import Table
from .steps.unlabelled import score_areas


@dataclass(frozen=True)
class ApplyOptions:
    """The user's settings for applying a saved model."""

    #: The part of the image that the score and the check points are for.
    area: LabelLayer | None = None
    #: Whether never to undo the gains and offsets of a second date.
    keep_radiometry: bool = False
    #: Whether to undo them even where the change may be real.
    normalise: bool = False
    threads: int | None = None


def apply_model(
    model: MapModel, source: RasterSource, options: ApplyOptions, progress: Progress
) -> FinalMap:
    """Return a saved model's map of an image, with its score, ready to be drawn.

    The phases: pair the image's bands with the model's, normalise a second date, sample the pixels
    of the area, and assess the predictions there.
    """
    source, scene = _pair_bands(model, source, progress.part(0, 0.3))
    image = Image(source.open(progress), scene.bands, 1)
    is_labelled_image = model.image is not None and model.image.fingerprint.matches(
        image, scene.sites
    )
    if not is_labelled_image and (
        normalised := _normalised(model, source, image, scene, options, progress)
    ):
        image = Image(normalised.open(progress), scene.bands, 1)
    scene = sample_scene(image.raster, scene.bands, 1, progress.part(0.3, 0.5))
    area_pixels = scene
    if options.area is not None:
        within = sample_area(image.raster, options.area, scene.bands, progress.part(0.5, 0.6))
        if within is None:
            raise InputError("PREDICTION_AREA lies off the image that is to be mapped. Unset it.")
        area_pixels = within

    pixels = np.asarray(area_pixels.sites.pixels)
    assessor = model.assessor
    neighbourhoods = Neighbourhoods.alone(area_pixels.features)
    if assessor.reads_neighbours and not model.taught:
        neighbourhoods = image.read(pixels, progress.part(0.6, 0.7))
    labelled = moved_to(model.samples.sites, area_pixels.sites) if is_labelled_image else None
    area = Area(
        options.area.name if options.area else source.name,
        area_pixels.sites,
        neighbourhoods,
        labelled,
    )
    rest = progress.part(0.7, 1)
    if model.taught:
        coverage = coverage_of(scene, source.name, model.applicability, options.threads, rest)
        return taught_on_image(model, image, area, options.area is None, coverage, rest)
    rows = model.fitted.with_context(area_pixels.features, image.raster, image.bands, pixels)
    final = _assess(model, area, rows, scene, source.name, options.threads, rest)
    return replace(final, image=image)


def apply_to_rows(
    model: MapModel,
    table: Table,
    scene: Samples,
    name: str,
    threads: int | None,
    progress: Progress,
) -> FinalMap:
    """Return the assessed map of a table, by a model that was trained on a table.

    `scene` has the rows that stand for it, and `name` is what the user calls it.
    """
    area = Area(name, scene.sites, Neighbourhoods.alone(scene.features), None, rows=scene.row)
    if model.taught:
        coverage = coverage_of(scene, name, model.applicability, threads, progress)
        return taught_on_rows(model, table, area, coverage, progress)
    return _assess(model, area, scene.features, scene, name, threads, progress)


def _assess(
    model: MapModel,
    area: Area,
    rows: Array,
    scene: Samples,
    name: str,
    threads: int | None,
    progress: Progress,
) -> FinalMap:
    """Assess the map of an area, of whose pixels the model reads the `rows`.

    `scene` stands for all that is mapped, which has this `name`.
    """
    assessor = model.assessor
    land = LandPixels(np.arange(0), area.pixels, home=area)
    coverage = coverage_of(scene, name, model.applicability, threads, progress.part(0, 0.3))
    predicted = predict_rows(model.fitted, rows, threads, progress.part(0.3, 1))
    expected = assessor.expect(area, predicted, assessor.opinion_on(area.pixels, threads))
    estimates = AreaEstimates(assessor, home=expected)
    unlabelled = score_areas(land, estimates, model.samples, model.near_tests, None, progress)
    score = unlabelled.map.score if unlabelled.map else None
    model = replace(model, score=score, pool=unlabelled.check_pool(model.samples.sites))
    return FinalMap(model, unlabelled, coverage, None)


def _pair_bands(
    model: MapModel, source: RasterSource, progress: Progress
) -> tuple[RasterSource, Samples]:
    """Return the image cut to the model's bands, and pixels of it, or refuse one that differs."""
    bands = model.samples.bands
    image_bands = source.open().describe()
    trained_on = None
    if model.image:
        trained_on = model.image.stand_in(bands)
    elif len(image_bands) == len(
        model.columns
    ):  # Then those that the model leaves out are there too.
        trained_on = stand_in(source.name, model.columns, bands, model.samples.spectra)
    try:
        paired_source(model.samples, trained_on, source, progress.quiet())
    except InputError as error:  # Its remedies are for a run that can still leave bands out.
        raise InputError(
            "'{name}' has the bands {theirs}, but the model reads {ours}. Give an image with the "
            "bands that it was trained on, and its further files as EXTRA_RASTERS.",
            name=source.name,
            theirs=listed(band.name for band in image_bands),
            ours=listed(band.name for band in bands),
        ) from error
    quiet = progress.quiet()
    shared, scene, source = load_scene(model.samples, trained_on, source, 1, quiet)
    if len(shared.bands) < len(bands):
        raise InputError(
            "'{name}' has no data in {bands}, which the model reads. Give an image that has.",
            name=source.name,
            bands=listed(band.name for band in bands if band not in shared.bands),
        )
    progress.repeat(quiet.notes)
    learnt_on = model.taught or model.image
    if learnt_on and learnt_on.pixel_size and model.fitted.window > 1 and scene.sites.grid:
        learnt_on.pixel_size.check(scene.sites.grid, source.name)
    return source, scene


def _normalised(
    model: MapModel,
    source: RasterSource,
    image: Image,
    scene: Samples,
    options: ApplyOptions,
    progress: Progress,
) -> RasterSource | None:
    """Return a second date with its gains and offsets undone, or None to read the image as it is.

    The date that the model was made for is read as it was then, unless the user says otherwise.
    """
    if_unclear = IfUnclear.of(options.keep_radiometry, options.normalise)
    if model.image is None or options.keep_radiometry:
        return None
    saved_date = model.second_date
    fit = None
    if saved_date and saved_date.fingerprint.matches(image, scene.sites):
        if saved_date.radiometry is None and not options.normalise:
            return None
        fit = saved_date.radiometry
    if fit is None:
        date = model.image.second_date(image, scene.sites)
        if date is None or not is_to_be_undone(date, model.samples, source.name, if_unclear):
            return None
        fit = date.radiometry
    progress.note("The target shows the same ground, so its gains and offsets were undone.")
    return with_radiometry_undone(source, scene.bands, fit)

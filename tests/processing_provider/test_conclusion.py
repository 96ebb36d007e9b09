"""A run's closing lines end with what to do next."""

import numpy as np
from land import NAMES, QUICK
from osgeo import gdal


def steps_in(found):
    return found.log.partition("What do I do now?\n")[2].splitlines()


def test_an_evaluation_points_to_the_diagnosis(run, land):
    (step,) = steps_in(run("evaluate", **land.samples(), **QUICK))
    assert step.endswith("(geoholdout:diagnose)")


def test_a_measured_map_is_told_its_largest_error_and_whether_to_label_more(run, land):
    made = land.cover + 1
    made[:60][land.cover[:60] == 2] = 1
    path = land.raster(made.astype(np.uint8))
    dataset = gdal.Open(path)
    dataset.GetRasterBand(1).SetCategoryNames(["", *NAMES.tolist()])
    del dataset

    def measured(count):
        pixels = land.pixels[:count]
        points = land.points(land.at(land.cover, pixels) + 1, pixels)
        return steps_in(run("mapaccuracy", MAP=path, LABELS=points, FIELD="label"))

    quote, mend = measured(500)
    assert "estimated areas" in quote
    assert "'town' mapped as 'crop'" in mend
    assert measured(100)[1].endswith("four times as large. (geoholdout:samplingplan)")


def test_a_map_without_errors_has_nothing_to_mend(run, land):
    points = land.points(land.at(land.cover) + 1)
    made = land.raster(np.uint8(land.cover + 1))
    assert len(steps_in(run("mapaccuracy", MAP=made, LABELS=points, FIELD="label"))) == 1

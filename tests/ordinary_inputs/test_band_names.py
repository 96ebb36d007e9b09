"""A target's files meet the image's by their names, in whatever order they are listed."""

import numpy as np
import pytest
from land import QUICK
from scenes import read_raster, write_raster

from geoholdout.core.errors import InputError
from geoholdout.core.progress import Progress
from geoholdout.core.samples.loading.band_pairing import pair_bands
from geoholdout.core.samples.rasters.raster import RasterSource
from geoholdout.core.samples.rasters.stack import StackSource


def stack(land, names, layers):
    """The scene's six bands, and a further raster under each name."""
    others = [RasterSource(land.raster(layer), name) for name, layer in zip(names.split(), layers)]
    first = RasterSource(land.raster(land.cube), "image")
    return StackSource(**vars(first), others=tuple(others)).open()


def further_pairs(image, target, progress=None):
    pairs = pair_bands(image.describe(), image, target, progress or Progress())
    return [number - 6 for number in pairs.values()][6:]


@pytest.mark.parametrize(
    ("ours", "theirs", "expected"),
    [
        ("dem_north rain_north", "rain_south dem_south", [2, 1]),
        ("north-dem north-rain slope", "slope Rain.2021 SRTM_DEM", [3, 2, 1]),
        ("demNorth rainNorth", "rainSouth demSouth", [2, 1]),
        ("demnorth rainnorth", "rainsouth demsouth", [2, 1]),
        ("a_bio1 a_bio12 a_bio2", "bio12_b bio2_b bio1_b", [3, 1, 2]),
        ("t_min_a t_max_a p_max_a", "p_max_b t_max_b t_min_b", [3, 2, 1]),
        ("x_B08_10m x_B8A_20m", "y_B8A y_B8", [2, 1]),
        ("dem_north rain_north", "rain_south dem_north", [2, 1]),
        ("wc2.1_bio_1 wc2.1_bio_2", "wc2.1_bio_2_ssp wc2.1_bio_1_2050", [2, 1]),
        ("dem rain", "dem precipitation", [1, 2]),
        ("ndvi_2020_04_06 ndvi_2020_07_10", "ndvi_2021_03_07 ndvi_2021_06_12", [1, 2]),
    ],
)
def test_further_rasters_pair_by_the_words_of_their_names(land, ours, theirs, expected):
    assert further_pairs(stack(land, ours, land.cube), stack(land, theirs, land.cube)) == expected


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ("ndvi_2019 ndvi_2020", "ndvi_2020 ndvi_2021"),
        ("dem_north rain_north", "precipitation_south dem_south"),
        ("ndvi_20200406 ndvi_20200710", "ndvi_20210712 ndvi_20210407"),
    ],
)
def test_names_that_contradict_the_order_are_refused(land, ours, theirs):
    with pytest.raises(InputError, match=r"lacks a match|another order"):
        further_pairs(stack(land, ours, land.cube), stack(land, theirs, land.cube))


def test_unrelated_names_pair_by_position_only_if_the_values_confirm_it(land):
    height = land.cube[0]
    rain = land.cube[1] // 10
    image = stack(land, "dem rain", [height, rain])
    progress = Progress()
    target = stack(land, "elevation precipitation", [height + 50, rain + 5])
    assert further_pairs(image, target, progress) == [1, 2]
    assert "by position: dem = elevation, rain = precipitation." in progress.notes[-1].text
    with pytest.raises(InputError, match="which of the target's precipitation, elevation"):
        further_pairs(image, stack(land, "precipitation elevation", [rain, height]))
    alike = [height, height.T]
    with pytest.raises(InputError, match="Neither names nor values"):
        further_pairs(stack(land, "dem rain", alike), stack(land, "elevation wetness", alike))


def test_the_map_does_not_depend_on_the_order_of_the_targets_files(run, land):
    layers = {
        "dem": land.cube[4],
        "rain": land.cube[5],
        "soil": np.uint8(land.made + 1),
        "rock": np.uint8(land.made.T + 1),
    }
    north, south = (
        [write_raster(land.folder / f"{name}_{side}.tif", layer) for name, layer in layers.items()]
        for side in ("north", "south")
    )
    given = {**land.samples(land.cube[:2]), **QUICK, "CATEGORICAL": "soil_north, rock_north"}
    given.update(EXTRA_RASTERS=north, TARGET_RASTER=given["RASTER"])
    home = run("applicability", **given, TARGET_EXTRA_RASTERS=north)
    away = run("applicability", **given, TARGET_EXTRA_RASTERS=[south[at] for at in (1, 0, 3, 2)])
    assert np.array_equal(read_raster(away["PREDICTION"]), read_raster(home["PREDICTION"]))
    assert "dem_north = dem_south, rain_north = rain_south" in away.log

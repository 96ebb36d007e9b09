"""A saved model on Dask, in a Python without osgeo. test_without_qgis.py runs these."""

import dask
import dask.array
import kinds
import numpy as np
import pytest
import rioxarray
from distributed import Client, get_task_stream
from kinds import COVER, CRS, CUBE, LABELS, NODATA, UTM

from geoholdout.core import api
from geoholdout.core.errors import InputError

pytestmark = pytest.mark.filterwarnings("ignore")
#: They are uneven, the last are narrower than a halo, and the bands are in chunks too.
CHUNKS = {"band": 4, "y": 29, "x": 35}
MASKED = np.ma.masked_equal(CUBE, NODATA)
SECOND_DATE = (MASKED * 1.3 + 500).astype("i2").filled(NODATA)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("dask")


@pytest.fixture(scope="module")
def image(folder):
    return kinds.write(folder / "image.tif", CUBE, nodata=NODATA)


@pytest.fixture(scope="module")
def model(folder, image):
    api.improve(image, LABELS, task="classes", window=7, n_splits=3).save(folder / "model.npz")
    loaded = api.load_model(folder / "model.npz")
    assert loaded.window > 1
    return loaded


def computed(lazy):
    assert lazy.data.npartitions > 3
    return lazy.compute()


@pytest.mark.sampled(0)
def test_two_worker_processes_draw_the_map_of_one_machine(model, image):
    expected = model.predict(image).filled(0)
    with Client(n_workers=2, threads_per_worker=1, dashboard_address=None) as client:
        lazy = model.predict(rioxarray.open_rasterio(image, chunks=CHUNKS, lock=False))
        with get_task_stream(client) as tasks:
            made = computed(lazy)
        of_bare = model.predict(dask.array.from_array(CUBE, (6, 30, 36))).compute()
    assert np.array_equal(made, expected)
    assert np.array_equal(of_bare.filled(0), expected)
    assert len({task["worker"] for task in tasks.data}) == 2
    assert (lazy.rio.crs, lazy.rio.transform(), lazy.rio.nodata) == (CRS, UTM, 0)


@pytest.mark.parametrize("copies", [(1, 1, 1), (1, 3, 3)], ids=["labelled image", "elsewhere"])
def test_one_chunk_is_read_before_the_map_is_computed(model, copies):
    reads = []

    def counted(block):
        reads.append(block.shape)
        return block

    cube = np.ma.masked_equal(np.tile(CUBE, copies), NODATA)
    chunked = dask.array.from_array(cube, (6, 30, 36), asarray=False)
    lazy = model.predict(chunked.map_blocks(counted, meta=cube[:0, :0, :0]))
    assert len(reads) == 1
    made = lazy.compute()
    assert len(reads) == 1 + chunked.npartitions
    expected = model.predict(cube)
    assert np.array_equal(made.mask, expected.mask)
    assert np.array_equal(made.filled(0), expected.filled(0))


def test_a_second_date_is_normalised_once_for_all_chunks(model, folder):
    path = kinds.write(folder / "later.tif", SECOND_DATE, nodata=NODATA)
    later = rioxarray.open_rasterio(path, chunks=CHUNKS, masked=True)
    expected = model.predict(path).filled(0)
    as_it_is = model.predict(path, keep_radiometry=True).filled(0)
    assert (expected != as_it_is).mean() > 0.1
    assert np.array_equal(computed(model.predict(later)), expected)
    assert np.array_equal(computed(model.predict(later, keep_radiometry=True)), as_it_is)


@pytest.mark.sampled(0)
def test_a_taught_model_knows_where_each_chunk_lies(model, image):
    points = model.check_points(30)
    labels = np.where(points[:, 0] < 25, 7, COVER[points[:, 0], points[:, 1]])
    taught = model.teach(points, labels, X=image)
    expected = taught.predict(image).filled(0)
    assert (expected == 7).any()
    lazy = taught.predict(rioxarray.open_rasterio(image, chunks=CHUNKS))
    assert np.array_equal(computed(lazy), expected)


def test_chunks_of_undeclared_fill_stay_unmapped(model):
    cube = np.pad(MASKED.filled(0), ((0, 0), (0, 45), (40, 0)))
    made = model.predict(dask.array.from_array(cube, (6, 30, 36))).compute()
    assert np.array_equal(made.mask, cube[0] == 0)
    assert np.array_equal(made.filled(0), model.predict(cube).filled(0))


def test_what_cannot_be_mapped_is_refused_at_once(model, image):
    cube = rioxarray.open_rasterio(image, chunks=CHUNKS, masked=True)
    for given, message in (
        (cube[:4], "the model reads"),
        (cube / 10_000, "scaled differently"),
        (cube * np.nan, "next to no pixels"),
        (cube[:, ::2, ::2], "Resample it"),
    ):
        with pytest.raises(InputError, match=message):
            model.predict(given)

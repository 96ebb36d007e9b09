"""Reading images: missing values, bad bands, and how much is read."""

import numpy as np
import pytest
from scenes import write_raster
from scipy import ndimage
from sklearn.decomposition import PCA

from geoholdout.core.errors import InputError
from geoholdout.core.geo.sites import Sites
from geoholdout.core.progress import Progress
from geoholdout.core.samples.labels.values import Labels
from geoholdout.core.samples.rasters.raster import Raster, RasterSource
from geoholdout.core.samples.rasters.spectra import with_spectra
from geoholdout.core.samples.rasters.surface import read_coverage, read_surface
from geoholdout.core.samples.samples import Samples

TILED = ["TILED=YES", "BLOCKXSIZE=16", "BLOCKYSIZE=16"]


@pytest.fixture
def cube():
    return np.random.default_rng(0).integers(1, 30000, (4, 40, 50)).astype(np.float32)


gdal = pytest.importorskip("osgeo.gdal")


def opened(path):
    return Raster(RasterSource(str(path), "image"))


def sample(image, pixels=None, window=1):
    pixels = np.argwhere(np.ones(image.grid.shape)) if pixels is None else np.array(pixels)
    samples = Samples.located(Sites.on_grid(image.grid, pixels), Labels(np.zeros(len(pixels))))
    return with_spectra(samples, image, window, Progress())


@pytest.mark.parametrize(
    ("fill", "tag"),
    [(np.nan, None), (-32768, -32768), (-3.4e38, -3.39e38), (np.inf, None), (-0.1, -0.1)],
)
def test_empty_bands_are_dropped_before_pixels(cube, tmp_path, fill, tag):
    cube[1], cube[2, 3, 4] = fill, fill
    image = opened(write_raster(tmp_path / "a.tif", cube, nodata=tag))
    samples = sample(image)
    assert [band.number for band in samples.bands] == [1, 3, 4]
    expected = np.delete(cube[[0, 2, 3]].reshape(3, -1).T, 3 * 50 + 4, axis=0)
    assert np.array_equal(samples.features, expected)
    assert np.argwhere(~read_coverage(image, Progress())).tolist() == [[3, 4]]


@pytest.mark.parametrize("interleave", ["BSQ", "BIL", "BIP"])
def test_envi_bad_band_list_and_wavelengths(cube, tmp_path, interleave):
    write_raster(tmp_path / "a.img", cube, driver="ENVI", options=[f"INTERLEAVE={interleave}"])
    with (tmp_path / "a.hdr").open("a") as header:
        header.write("bbl = {1, 0.0,\n 1, 1}\nwavelength units = nm\nwavelength = {4, 5, 6, 7}\n")
    (tmp_path / "a.img.aux.xml").unlink(missing_ok=True)
    samples = sample(opened(tmp_path / "a.img"))
    assert [band.wavelength for band in samples.bands] == ["4 nm", "6 nm", "7 nm"]
    assert np.array_equal(samples.features, cube[[0, 2, 3]].reshape(3, -1).T)


def test_alpha_mask_scale_and_offset(cube, tmp_path):
    alpha = np.full((1, 40, 50), 255)
    alpha[0, 0] = 0
    path = write_raster(tmp_path / "a.tif", np.vstack([cube, alpha]).astype(np.uint16))
    dataset = gdal.Open(path, gdal.GA_Update)
    dataset.GetRasterBand(5).SetColorInterpretation(gdal.GCI_AlphaBand)
    dataset.GetRasterBand(1).SetScale(1e-4)
    dataset.GetRasterBand(1).SetOffset(-0.1)
    dataset.CreateMaskBand(gdal.GMF_PER_DATASET)
    dataset.GetRasterBand(1).GetMaskBand().WriteArray(alpha[0, ::-1])
    del dataset
    samples = sample(opened(path))
    assert samples.features.shape == (38 * 50, 4)
    np.testing.assert_allclose(
        samples.features[:, 0], cube[0, 1:-1].ravel() * 1e-4 - 0.1, atol=1e-6
    )


def test_only_blocks_with_labels_are_read_and_each_once(cube, tmp_path, monkeypatch):
    image = opened(write_raster(tmp_path / "a.tif", cube, options=TILED))
    touched, read = [], image.read

    def spy(window, bands):
        rows, columns = (range(at.start // 16, (at.stop - 1) // 16 + 1) for at in window.slices)
        touched.extend((row, column) for row in rows for column in columns)
        return read(window, bands)

    monkeypatch.setattr(image, "read", spy)
    sample(image, [(0, 0), (15, 15), (3, 9), (39, 49), (20, 3)])
    assert sorted(touched) == [(0, 0), (1, 0), (2, 3)]


@pytest.mark.parametrize("options", [TILED, ["BLOCKYSIZE=1"]])
def test_window_means_skip_nodata_and_cross_blocks(cube, tmp_path, options):
    cube[:, 10:18, 14:17] = np.nan
    samples = sample(opened(write_raster(tmp_path / "a.tif", cube, options=options)), window=5)
    present = ~np.isnan(cube[0])
    sums, counts = (
        ndimage.correlate(layers.astype(float), np.ones((1, 5, 5)), mode="constant")[:, present]
        for layers in (np.nan_to_num(cube), present[None])
    )
    np.testing.assert_allclose(samples.features[:, 4:], (sums / counts).T, rtol=1e-6)
    assert np.array_equal(samples.spectra, cube[:, present].T)


def test_first_component_equals_scikit_learn_despite_a_constant_band(cube, tmp_path):
    cube[1] += cube[0]
    cube[3], cube[2, :5] = 7, np.nan
    surface = read_surface(opened(write_raster(tmp_path / "a.tif", cube)), None, Progress())
    table = cube[:3, 5:].reshape(3, -1).T.astype(float)
    expected = PCA(1, svd_solver="full").fit_transform(table)[:, 0]
    found = surface.values[5:].ravel()
    np.testing.assert_allclose(np.abs(found - found.mean()), np.abs(expected), atol=1e-6)
    assert np.isnan(surface.values[:5]).all()


def test_a_truncated_file_is_refused_by_name(cube, tmp_path):
    path = tmp_path / "a.tif"
    write_raster(path, cube)
    path.write_bytes(path.read_bytes()[:9000])
    with pytest.raises(InputError, match="'image' cannot be read"):
        sample(opened(path))

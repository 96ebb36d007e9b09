"""Users' names and Chinese text in plots."""

import warnings

import matplotlib
import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from geoholdout.core.reporting.plots import autocorrelation, classes, improvement, spectra


def drawn(draw, data):
    """matplotlib warns of every character that its font lacks."""
    figure = Figure(figsize=(4, 3), constrained_layout=True)
    draw(figure.add_subplot(), data)
    canvas = FigureCanvasAgg(figure)
    with warnings.catch_warnings():
        warnings.filterwarnings("error", "Glyph")
        canvas.draw()
    return figure.axes[0], np.array(canvas.buffer_rgba())


def matrix_of(*names):
    summary = {"matrix": np.eye(len(names), dtype=int).tolist()}
    return {"samples": {"classes": names}, "evaluation": {"spatial": summary}}


def curve(name, unit="m"):
    fit = {"distance": None, "range": 2}
    return {"name": name, "unit": unit, "distance": [1, 2], "semivariance": [1, 2], "fit": fit}


def test_chinese_class_names_are_drawn_without_touching_global_settings():
    settings = dict(matplotlib.rcParams)
    _, one = drawn(classes.error_matrix, matrix_of("水稻", "a"))
    _, other = drawn(classes.error_matrix, matrix_of("建筑", "a"))
    assert (one != other).any()
    assert dict(matplotlib.rcParams) == settings


def test_chinese_in_axis_titles_and_legends():
    axes, _ = drawn(autocorrelation.semivariogram, curve("a", "像元"))
    for text in (axes.xaxis.label, axes.get_legend().get_texts()[-1]):
        assert text.get_fontproperties().get_file()


def test_names_are_neither_formulas_nor_hidden():
    axes, _ = drawn(classes.error_matrix, matrix_of("$x$", "x", r"$\frac$"))
    dollars, plain, _ = (label.get_window_extent().width for label in axes.get_yticklabels())
    assert dollars > 2.5 * plain
    axes, _ = drawn(autocorrelation.overlaid_semivariograms, [curve("_old"), curve("$^$")])
    assert len(axes.get_legend().get_texts()) == 2


def test_many_long_names_do_not_overlap():
    axes, _ = drawn(
        classes.error_matrix, matrix_of(*(f"{n} 建筑用地和道路 and more" for n in range(30)))
    )
    boxes = [label.get_window_extent() for label in axes.get_xticklabels()]
    assert len(boxes) > 8
    assert all(left.x1 <= right.x0 + 1 for left, right in zip(boxes, boxes[1:]))


def test_spectra_go_by_wavelength_only_where_all_bands_share_its_unit():
    def axis(*wavelengths):
        bands = [{"number": n, "wavelength": each} for n, each in enumerate(wavelengths, 3)]
        positions, title = spectra.band_axis(bands)
        return positions.tolist(), title

    assert axis("450.5 Nanometers", "900 Nanometers") == ([450.5, 900], "Wavelength (nm)")
    assert axis("450 nm", "0.9 um") == axis("450 nm", None) == ([3, 4], "Band")


def test_the_title_of_the_gains_fits_beside_long_names():
    gain = {"value": 0.1, "low": 0, "high": 0.2}
    tried = [{"name": "Extra trees with wide surroundings", "gain": gain, "weight": 1}]
    record = {"samples": {"classes": ["a", "b"]}, "improvement": {"tried": tried, "gain": gain}}
    axes, _ = drawn(improvement.gains, record)
    title = axes.xaxis.label.get_window_extent()
    assert 0 <= title.x0 < title.x1 <= axes.figure.bbox.x1

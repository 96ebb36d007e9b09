"""Label values as people write them."""

import numpy as np
import pytest

from geoholdout.core.errors import InputError
from geoholdout.core.progress import Progress
from geoholdout.core.samples.labels.task import Task
from geoholdout.core.samples.labels.values import read_cells

GENERATOR = np.random.default_rng(0)


def read(cells, task=Task.AUTOMATIC, progress=None):
    return read_cells(cells, task, "The field", progress or Progress())


@pytest.mark.parametrize(
    ("cells", "classes"),
    [
        ([14, 1, 10, 0, 1], ("0", "1", "10", "14")),
        ([2.0, 1.0, 2.0], ("1", "2")),
        (["02", "01", "02"], ("01", "02")),
        ([True, False, True], ("false", "true")),
        (["森林", "crop 10", "crop 2"], ("crop 2", "crop 10", "森林")),
        (list(range(1, 17)) * 2, tuple(map(str, range(1, 17)))),
    ],
)
def test_classes_are_shown_as_written(cells, classes):
    assert read(cells).classes == classes


def test_full_width_letters_are_the_same_class():
    cells = ["Oak", "Oak", "\uff2f\uff41\uff4b", "elm\0"]
    assert read_cells(cells, Task.AUTOMATIC, "", Progress()).classes == ("elm", "Oak")


def test_spellings_are_joined_and_logged():
    progress = Progress()
    labels = read(["Forest", " forest ", "Forest", "fore\u0302t", "forêt"], progress=progress)
    assert (labels.classes, labels.values.tolist()) == (("Forest", "forêt"), [0, 0, 0, 1, 1])
    assert "' forest ', 'Forest' as 'Forest'" in progress.notes[0].text


@pytest.mark.parametrize(
    "cells",
    [
        [0.5, 1, 2],
        ["0.5", "1e3", "-2"],
        GENERATOR.integers(100, 1900, 155).tolist(),
        GENERATOR.poisson(25, 200).tolist(),
        GENERATOR.integers(0, 100, 5000).tolist(),
    ],
)
def test_measurements_are_numbers(cells):
    labels = read(cells)
    assert labels.classes is None
    assert labels.values.tolist() == [float(cell) for cell in cells]


def test_task_overrides_the_choice():
    assert read([1, 2, 1], Task.NUMBERS).classes is None
    assert read([0.5, 1.5], Task.CLASSES).classes == ("0.5", "1.5")


@pytest.mark.parametrize(
    "cells", [[f"{n},5" for n in range(40)], [*(f"{n}.5" for n in range(40)), "n/a"]]
)
def test_spoilt_measurements_do_not_become_classes(cells):
    with pytest.raises(InputError, match="not a number"):
        read(cells)

"""The loss to expect of a model with doubts, from simulated tests whose errors are planted."""

from dataclasses import replace

import numpy as np
import pytest

from geoholdout.core.evaluation.learner import Predicted
from geoholdout.core.samples.labels.values import Labels
from geoholdout.core.statistics.resampling import Resampler
from geoholdout.core.unlabelled import error_model
from geoholdout.core.unlabelled.area_score import ExpectedLosses, Extrapolation
from geoholdout.core.unlabelled.error_model import ErrorModel, Pixels
from geoholdout.core.unlabelled.tuned import tuned_for
from geoholdout.core.unlabelled.witness import ClassOpinion

COUNT = 2000
BLOCK = np.arange(COUNT) // 20
TUNED = tuned_for(of_classes=True, has_doubt=True)


def opinion_of(doubt, third=0.01):
    """Class 0 is predicted everywhere. Class 1 has the chance `doubt`, and class 2 `third`."""
    chances = np.column_stack(np.broadcast_arrays(1 - doubt - third, doubt, third))
    return ClassOpinion(chances, chances, np.zeros(len(doubt)), np.full(len(doubt), 0.1))


def model_of(truth, doubt, block=BLOCK, third=0.01, folds=5):
    count = len(truth)
    doubt = np.broadcast_to(doubt, count)
    tests = error_model.Tests(
        repeat=np.zeros(count, int),
        is_block=np.zeros(count, bool),
        sample=np.arange(count),
        predicted=Predicted(np.zeros(count), doubt),
        opinion=opinion_of(doubt, third),
        distance=np.ones(count),
        fold_count=folds,
    )
    resampler = Resampler(Labels(truth.astype(int), ("a", "b", "c")), block, seed=0)
    return ErrorModel(tests, resampler, threshold=1), resampler


def pixels_at(distance, doubt):
    doubt = np.full(10, doubt)
    return Pixels(Predicted(np.zeros(10), doubt), opinion_of(doubt), np.full(10, distance))


def errors_in_patches(correlation):
    """Return errors that copy their block's so often that two of a block have this correlation."""
    generator = np.random.default_rng(0)
    of_block = BLOCK % 4 == 0
    own = generator.random(COUNT) < 0.25
    return np.where(generator.random(COUNT) < np.sqrt(correlation), of_block, own)


@pytest.mark.parametrize("correlation", [0, 0.3, 0.7, 1])
def test_patchiness_is_the_planted_correlation(correlation):
    model, _ = model_of(errors_in_patches(correlation), 0.25)
    assert model.patchiness == pytest.approx(correlation, abs=0.05)


@pytest.mark.parametrize("size", [1, 2])
def test_small_blocks_show_no_patches_by_chance(size):
    model, _ = model_of(errors_in_patches(0), 0.25, block=np.arange(COUNT) // size)
    assert model.patchiness < 0.06


def test_errors_in_patches_make_the_map_better_nearby_and_worse_far_off():
    def near_and_far(correlation):
        model, _ = model_of(errors_in_patches(correlation), 0.25)
        return [model.loss(pixels_at(distance, 0.25), 0, TUNED).mean() for distance in (0, 1)]

    even_near, even_far = near_and_far(0)
    patchy_near, patchy_far = near_and_far(0.7)
    assert even_near == pytest.approx(0.25, abs=0.02)
    assert patchy_near < even_near < even_far < even_near + 0.05 < patchy_far


def test_fewer_folds_understate_the_map_more():
    models = [model_of(errors_in_patches(0.7), 0.25, folds=folds)[0] for folds in (3, 5, 10)]
    losses = [model.loss(pixels_at(0, 0.25), 0, TUNED).mean() for model in models]
    assert losses[0] < losses[1] < losses[2]


def test_a_class_that_a_fold_lacked_does_not_discredit_sure_pixels():
    """That fold's model is sure of its wrong answers, while the map's model knows the class."""
    generator = np.random.default_rng(0)
    doubt = generator.uniform(0.02, 0.5, COUNT)
    truth = (generator.random(COUNT) < doubt).astype(int)
    lacked = np.arange(COUNT) % 5 == 0
    truth[lacked] = 2
    doubt[lacked] = 0.05
    model, _ = model_of(truth, doubt, third=np.where(lacked, 0, 0.01))
    only_regression = replace(TUNED, ruled_out=0, opinion_error=10)
    assert model.loss(pixels_at(0, 0.05), 0, only_regression).mean() < 0.1
    assert model.fitted.mean() == pytest.approx(np.mean(truth != 0), abs=0.01)


def test_opinions_that_the_tests_disprove_move_neither_the_score_nor_its_interval():
    """The model is right four times in five, where all opinions give it three in ten."""
    truth = np.random.default_rng(0).random(400) < 0.2
    model, resampler = model_of(truth, 0.7, block=BLOCK[:400])
    score = ExpectedLosses(model, pixels_at(0, 0.7), Extrapolation(0), TUNED).score(resampler)
    assert score.low < 0.8 < score.high < score.low + 0.2

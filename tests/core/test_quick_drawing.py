import numpy as np
import pytest
from sklearn.ensemble import ExtraTreesClassifier

from geoholdout.core.evaluation.polling import Voter, poll
from geoholdout.core.improvement.context import ContextFeatures
from geoholdout.core.improvement.student import VOTE, Student
from geoholdout.core.improvement.window_sums import WindowSums
from geoholdout.core.mapping.stand_in import StandIn
from geoholdout.core.progress import Progress
from geoholdout.core.samples.rasters import array_raster, raster
from geoholdout.core.samples.rasters.array_raster import ArraySource

CENTRES = np.array([[0, 0, 0], [3, 0, 0], [0, 3, 0], [2, 2, 3]])
RARE = 3


def pixels_of(count, seed):
    generator = np.random.default_rng(seed)
    truth = generator.choice(4, count, p=[0.5, 0.3, 0.19, 0.01])
    return (CENTRES[truth] + generator.normal(size=(count, 3))).astype(np.float32), truth


def run_here(jobs):
    return [job(lambda: None) for job in jobs]


def counting_voter(forest, votes):
    def chances(rows, trees):
        votes.append(len(rows) * len(forest[trees]))
        return np.mean([tree.predict_proba(rows) for tree in forest[trees]], axis=0)

    return Voter(chances, 100)


@pytest.fixture(scope="module")
def forest():
    return ExtraTreesClassifier(100, random_state=0).fit(*pixels_of(2000, 0))


@pytest.fixture(scope="module")
def student(forest):
    return Student.fit(
        forest.predict_proba, pixels_of(5000, 1)[0], *pixels_of(2000, 0), 0, run_here
    )


def test_a_poll_gives_the_forests_classes_from_a_fraction_of_its_trees(forest):
    votes = []
    voters = [counting_voter(forest, votes)]
    rows = pixels_of(8000, 2)[0]
    polled = poll(voters, rows)
    assert np.mean(polled.argmax(axis=1) == forest.predict(rows)) > 0.995
    assert sum(votes) < 0.3 * 100 * len(rows)
    assert np.array_equal(poll(voters, rows[100:137]), polled[100:137])


def test_a_poll_with_a_tolerance_saves_votes_and_changes_only_close_calls(forest):
    votes = []
    voters = [counting_voter(forest, votes)]
    rows = pixels_of(8000, 2)[0]
    poll(voters, rows)
    strict_votes = sum(votes)
    votes.clear()
    drawn = poll(voters, rows, tolerance=0.05).argmax(axis=1)
    assert sum(votes) < 0.95 * strict_votes
    by_all_trees = forest.predict_proba(rows)
    behind = by_all_trees.max(axis=1) - by_all_trees[np.arange(len(rows)), drawn]
    assert behind.mean() < 0.001
    assert np.mean(behind > 0.2) < 0.001


def test_a_student_costs_neither_accuracy_nor_the_rare_class(forest, student):
    rows, truth = pixels_of(30_000, 2)
    theirs = forest.predict(rows)
    chances, _, is_sure = student.answer(rows)
    drawn = np.where(is_sure, chances.argmax(axis=1), theirs)
    assert is_sure.mean() > 0.6
    assert np.mean(drawn == truth) > np.mean(theirs == truth) - 0.003
    assert np.mean(drawn[theirs == RARE] == RARE) > 0.98


def test_a_students_vote_shortens_the_poll_and_spares_the_rare_class(forest, student):
    votes = []
    rows, truth = pixels_of(30_000, 2)
    answer = student.answer(rows)
    unsure = np.flatnonzero(~answer.is_sure)
    voters = [counting_voter(forest, votes)]
    alone = poll(voters, rows[unsure])
    votes_alone = sum(votes)
    votes.clear()
    helped = poll(voters, rows[unsure], head_start=answer.votes(unsure))
    assert sum(votes) < 0.95 * votes_alone
    assert helped.sum(axis=1) == pytest.approx(1, abs=1e-6)
    hits = [np.sum(each.argmax(axis=1) == truth[unsure]) for each in (alone, helped)]
    assert hits[1] > hits[0] - 0.001 * len(rows)
    is_rare = alone.argmax(axis=1) == RARE
    assert np.mean(helped[is_rare].argmax(axis=1) == RARE) > 0.98


def test_a_students_answer_does_not_depend_on_the_batch(student):
    rows = pixels_of(5000, 3)[0]
    parts = [student.answer(part)[0] for part in np.split(np.asfortranarray(rows), [1, 8, 2100])]
    assert np.array_equal(np.vstack(parts), student.answer(rows)[0])


def test_a_student_leaves_strange_pixels_to_the_model(student):
    rows = np.array([[-1, -1, 0], [-40, -1, 0], [3e38, 0, 0], [np.nan, 0, 0]], np.float32)
    answer = student.answer(rows)
    assert answer.is_sure.tolist() == [True, False, False, False]
    assert answer.votes(np.arange(4)).sum(axis=0) == pytest.approx([VOTE, 0, 0, 0])


def test_a_model_that_cannot_be_learnt_gets_no_student():
    def stripes(rows):
        return np.eye(2)[(rows[:, 0] * 200).astype(int) % 2]

    assert Student.fit(stripes, pixels_of(3000, 1)[0], *pixels_of(500, 0), 0, run_here) is None


def test_a_stand_in_is_levelled_and_only_used_if_it_is_close():
    generator = np.random.default_rng(0)
    exact = generator.random(2500)
    stand_in = StandIn.of(exact**2, exact)
    assert stand_in.will_do
    assert stand_in.levelled(np.array([0.25, 0.64])) == pytest.approx([0.5, 0.8], abs=0.01)
    assert not StandIn.of(generator.random(2500), exact).will_do
    assert not StandIn.of(exact[:100], exact[:100]).will_do


@pytest.mark.parametrize("side", [3, 5, 13, 31])
@pytest.mark.parametrize("count", [2, 900])
def test_window_sums_are_those_of_brute_force(side, count):
    generator = np.random.default_rng(0)
    planes = generator.integers(0, 9, (2, 50, 60)).astype(np.float32)
    rows, columns = generator.integers(15, 35, (2, count))
    half = side // 2
    windows = [
        planes[:, row - half : row + half + 1, column - half : column + half + 1]
        for row, column in zip(rows, columns)
    ]
    sums = WindowSums(planes.reshape(2, -1), 60).around(rows * 60 + columns, side)
    assert np.array_equal(sums.T, np.sum(windows, axis=(2, 3)))


@pytest.mark.parametrize("cells", [4_000_000, 9000])
def test_context_is_the_same_for_few_pixels_and_for_all_in_any_strips(cells, monkeypatch):
    values = np.random.default_rng(0).normal(size=(90, 100, 3))
    values[40:44, 50:60] = np.nan
    image = ArraySource("", "image", values=values).open()
    bands = image.describe()
    context = ContextFeatures(np.arange(3), np.zeros(3), np.eye(3), 15)
    every = np.argwhere(np.ones((90, 100)))
    whole = context.read(image, bands, every, Progress()).reshape(90, 100, -1)
    widest = context.sides_of_means() == 15
    assert whole[0, 98, widest] == pytest.approx(values[:8, 91:].mean(axis=(0, 1)), abs=1e-6)
    means = np.nanmean(values[32:47, 45:60], axis=(0, 1))
    assert whole[39, 52, widest] == pytest.approx(means, abs=1e-6)

    monkeypatch.setattr(raster, "READ_CELLS", cells)
    monkeypatch.setattr(array_raster, "READ_CELLS", cells)
    few = np.array([[0, 98], [39, 52], [89, 0], [3, 3], [60, 99]])
    assert np.array_equal(context.read(image, bands, few, Progress()), whole[tuple(few.T)])
    assert np.array_equal(context.read(image, bands, every, Progress()), whole[tuple(every.T)])

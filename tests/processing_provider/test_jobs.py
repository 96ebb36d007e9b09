"""A diagnosis through a folder of training jobs."""

import shutil

import numpy as np
import pytest
from land import Land, refused
from scipy.spatial.distance import cdist
from sklearn.neighbors import KNeighborsClassifier, NearestCentroid
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from geoholdout.core import api
from geoholdout.core.errors import InputError
from geoholdout.core.evaluation.model_kinds import Kind
from geoholdout.core.evaluation.models import Model
from geoholdout.processing_provider.algorithms import evaluate

PLAIN = {"PREDICTIONS": None, "SPLIT": None, "ERRORS": None}


def train_all(folder, cube, later=None, form="image", neighbours=5):
    """As a user would: the built-in nearest neighbours, or with none the nearest mean."""
    pixels = cube.transpose(1, 2, 0).astype(float)
    for path in sorted(folder.glob("job_??.npz")):
        job = dict(np.load(path))
        last = KNeighborsClassifier(neighbours) if neighbours else NearestCentroid()
        model = make_pipeline(StandardScaler(), last)
        model.fit(pixels[job["train"] > 0], job["train"][job["train"] > 0])
        for ending, image, key in (
            ("predicted", pixels, "test"),
            ("target_predicted", later, "target"),
        ):
            if key in job and (job[key].any() or form != "chances"):
                image = image if key == "test" else image.transpose(1, 2, 0).astype(float)
                made = model.predict(image.reshape(-1, len(cube))).reshape(image.shape[:2])
                if form == "chances":
                    made = model.predict_proba(image[job[key] > 0])
                np.save(
                    folder / f"{path.stem}_{ending}.npy",
                    made[job[key] > 0] if form == "list" else made,
                )


@pytest.fixture(scope="module")
def written(qgis_app, tmp_path_factory):
    from running import run_algorithm

    land = Land(tmp_path_factory.mktemp("jobs"), side=72)
    pixels = land.random_pixels(900, np.indices(land.cover.shape)[1] < 45)
    given = {**land.samples(pixels=pixels), "WINDOW": 1, "BUFFER": 90}
    found = run_algorithm("trainingjobs", **given, OUTPUT=land.folder / "jobs")
    return land, given, found


@pytest.fixture
def jobs(written, tmp_path):
    return shutil.copytree(written[0].folder / "jobs", tmp_path / "jobs")


def test_jobs_are_few_and_their_validation_part_lies_apart(written, jobs):
    assert written[2]["JOB_COUNT"] == len([*jobs.glob("job_*.npz")]) == 20
    for job in map(np.load, jobs.glob("job_*.npz")):
        train, test, validation, apart = (
            job[k] > 0 for k in ("train", "test", "validation", "train_apart")
        )
        assert not (train & test).any()
        assert not ((validation | apart) & ~train).any()
        assert 0.1 < validation.sum() / train.sum() < 0.25
        assert cdist(np.argwhere(validation), np.argwhere(apart)).min() > 3


def test_a_folder_gives_the_figures_of_the_same_jobs_run_directly(run, written, jobs, monkeypatch):
    land, given, _ = written
    train_all(jobs, land.cube, neighbours=1)
    found = run(
        "diagnose", JOBS=jobs, **PLAIN, RECORD=jobs.parent / "r.json", REPORT=jobs.parent / "r.html"
    )
    assert (found["JOBS_LEFT"], found.record["unlabelled"]["map"]["pixels"] > 1000) == (0, True)
    plain = run("evaluate", **given, MODEL=3, MODEL_PARAMETERS='{"n_neighbors": 1}', REPEATS=1)
    assert [found[n] for n in ("SCORE_RANDOM", "SCORE_SPATIAL")] == [
        plain[n] for n in ("SCORE_RANDOM", "SCORE_SPATIAL")
    ]
    assert run("replay", INPUT=found["RECORD"])["REPRODUCED"]
    read_trial, model = evaluate.read_trial, Model(Kind.NEAREST_NEIGHBOURS, {"n_neighbors": 1})
    monkeypatch.setattr(evaluate, "read_trial", lambda *given: type(read_trial(*given))(model))
    assert run("diagnose", JOBS=jobs, **PLAIN).record["results"] == found.record["results"]


def test_a_partial_folder_gives_a_provisional_verdict(run, written, jobs):
    train_all(jobs, written[0].cube, form="list")
    for number in range(7, 21):
        (jobs / f"job_{number:02}_predicted.npy").unlink()
    found = run("diagnose", JOBS=jobs, REPORT=jobs.parent / "r.html")
    assert (found["JOBS_LEFT"], found.record["jobs"]["provisional"]) == (14, True)
    assert "provisional. The jobs 7, 8, 9, 10, 11, 12 would settle it." in found.log
    (jobs / "job_02_predicted.npy").unlink()
    with refused("needs the predictions of the jobs 2"):
        run("diagnose", JOBS=jobs)


@pytest.mark.parametrize(("form", "other"), [("image", 2), ("image", 5), ("list", 2), ("list", 5)])
@pytest.mark.sampled(2)
def test_swapped_predictions_are_refused(run, written, jobs, form, other):
    train_all(jobs, written[0].cube, form=form, neighbours=1)
    first, second = (jobs / f"job_{number:02}_predicted.npy" for number in (1, other))
    both = first.read_bytes(), second.read_bytes()
    first.write_bytes(both[1]), second.write_bytes(both[0])
    with refused(f"job_0[1{other}]_predicted.npy.* (another|of this) job"):
        run("diagnose", JOBS=jobs)


def test_other_inputs_and_an_earlier_folder_are_refused(run, written, jobs):
    land, given, _ = written
    with refused("has changed since the jobs were written"):
        run("diagnose", JOBS=jobs, RASTER=land.raster(land.cube + np.int16(1)))
    with refused("empty folder"):
        run("trainingjobs", **given, OUTPUT=jobs)
    train_all(jobs, land.cube, form="list")
    np.save(jobs / "job_01_predicted.npy", np.load(jobs / "job_01_predicted.npy") + 1)
    with refused("not their positions"):
        run("diagnose", JOBS=jobs)


def test_probabilities_and_a_target_image(run, written, tmp_path):
    land, theirs = written[0], written[0].random_pixels(300)
    later = land.cube + np.int16([200, -200] * 3)[:, None, None] * land.made.astype(np.int16)
    given = {
        **land.samples(label=land.at(land.cover) // 2),
        "METRIC": 4,
        "FOLDS": 3,
        "MAX_JOBS": 12,
    }
    given.update(
        TARGET_RASTER=land.raster(later),
        TARGET_LABELS=land.points(land.at(land.cover, theirs) // 2, theirs),
    )
    run("trainingjobs", **given, OUTPUT=tmp_path)
    train_all(tmp_path, land.cube, later, form="chances")
    found = run("diagnose", JOBS=tmp_path, **PLAIN)
    assert found["VERDICT"] == "generalisation"
    assert found["SCORE_SPATIAL"] > 0.9 > found["SCORE_TARGET"]


@pytest.mark.parametrize("form", ["image", "list"])
def test_one_finished_map_for_all_jobs_is_refused(run, written, jobs, form):
    """It has learnt every label by heart, so it passes every job's test."""
    land = written[0]
    finished = land.made + 1
    for job in map(np.load, jobs.glob("job_??.npz")):
        finished = np.where(job["train"] > 0, job["train"], finished)
    for path in jobs.glob("job_??.npz"):
        tested = np.load(path)["test"] > 0
        made = finished[tested] if form == "list" and tested.any() else finished
        np.save(jobs / f"{path.stem}_predicted.npy", made)
    with refused("as if one finished map had been saved for all"):
        run("diagnose", JOBS=jobs, **PLAIN)


def test_models_may_agree_where_the_classes_lie_far_apart(run, land, tmp_path):
    cube = np.int16(land.cube + 3000 * (np.arange(6)[:, None, None] == land.cover))
    run("trainingjobs", **land.samples(cube), MAX_JOBS=12, FOLDS=3, OUTPUT=tmp_path / "jobs")
    train_all(tmp_path / "jobs", cube)
    assert run("diagnose", JOBS=tmp_path / "jobs", **PLAIN)["SCORE_SPATIAL"] == 1


def test_one_finished_map_for_all_folds_is_refused(run, land, tmp_path):
    run("blocksplit", **land.samples(), BUFFER=0, EXPORT=tmp_path / "folds")
    for fold in range(1, 6):
        np.save(tmp_path / "folds" / f"fold_{fold}_predicted.npy", land.cover + 1)
    with refused("fold_2_predicted.npy' is the same image as 'fold_1"):
        run("scorepredictions", FOLD_FOLDER=tmp_path / "folds")


def test_pre_training_may_see_what_is_as_far_from_the_tests_as_training(jobs):
    for job in map(np.load, [jobs / f"job_{number:02}.npz" for number in (1, 2, 3)]):
        tests = np.argwhere(job["test"])
        gap = cdist(tests, np.argwhere(job["train"])).min()
        distance = cdist(np.argwhere(np.ones(job["test"].shape)), tests).min(axis=1)
        assert np.array_equal(job["pretrain"].ravel(), distance >= gap)
        assert (gap > 3) == ("spatial" in job["protocols"])


def test_a_folder_measures_the_leakage_of_pre_training(run, written, jobs):
    train_all(jobs, written[0].cube, form="list")
    for path in jobs.glob("job_??.npz"):
        job = np.load(path)
        if "spatial" in job["protocols"]:
            np.save(jobs / f"{path.stem}_all_labels_predicted.npy", job["test"])
            shutil.copy(
                jobs / f"{path.stem}_predicted.npy", jobs / f"{path.stem}_all_pixels_predicted.npy"
            )
    found = run("diagnose", JOBS=jobs, **PLAIN, REPORT=jobs.parent / "r.html")
    assert found["PRETRAIN_LEAKAGE"] == pytest.approx(1 - found["SCORE_SPATIAL"])
    assert (found["PRETRAIN_SAW"], found.record["pretraining"]["of_pixels"]["value"]) == (
        "labels",
        0,
    )
    (jobs / "job_01_all_labels_predicted.npy").unlink()
    with refused("jobs 1 lack their job_NN_all_labels_predicted"):
        run("diagnose", JOBS=jobs, **PLAIN)


def test_folders_of_one_plan_compare_as_their_models_do(run, written, jobs):
    land, given, _ = written
    other = shutil.copytree(jobs, jobs.with_name("other"))
    train_all(jobs, land.cube, neighbours=0)
    train_all(other, land.cube, form="list", neighbours=1)
    found = api.compare({"means": jobs, "nearest": str(other)})
    nearest = {"MODEL": 3, "MODEL_PARAMETERS": '{"n_neighbors": 1}'}
    direct = run("evaluate", **given, **nearest, COMPARE_MODELS=[6], REPEATS=1)
    direct = direct.record["comparison"]["pairs"][0]["spatial"]
    lead = found.difference(*found.ranking())
    assert [lead.value, lead.low, lead.high] == pytest.approx(
        [direct[k] for k in ("value", "low", "high")]
    )
    (other / "job_01_predicted.npy").unlink()
    with pytest.raises(InputError, match="nearest lacks the predictions of the jobs 1"):
        api.compare({"means": jobs, "nearest": other})
    run("trainingjobs", **given, SEED=1, OUTPUT=jobs.with_name("third"))
    with pytest.raises(InputError, match="cannot be paired"):
        api.compare({"means": jobs, "third": jobs.with_name("third")})

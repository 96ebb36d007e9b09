"""Stations that are measured again and again, with places, dates or both held out."""

from dataclasses import replace
from datetime import datetime

import numpy as np
import pytest
from land import figures, refused
from scenes import read_layer

from geoholdout.core.errors import InputError
from geoholdout.core.geo.distance_metric import Ground
from geoholdout.core.geo.sites import Sites
from geoholdout.core.progress import Progress
from geoholdout.core.samples.joining import join_samples
from geoholdout.core.samples.labels.times import read_days
from geoholdout.core.samples.labels.values import Labels
from geoholdout.core.samples.samples import Samples

NEAREST = {"MODEL": 3, "MODEL_PARAMETERS": '{"n_neighbors": 1}', "REPEATS": 2}


def stations(land, order=slice(None), spell=str):
    """30 stations on 24 dates. Each date has a level of its own, which `stamp` only identifies."""
    station, date = (each.ravel() for each in np.indices((30, 24)))
    generator = np.random.default_rng(1)
    level, stamp, rain = (
        generator.normal(size=24),
        generator.normal(size=24),
        generator.normal(size=720),
    )
    columns = {
        "stamp": stamp[date] * 100,
        "rain": rain,
        "day": np.array([spell(np.datetime64("2020-01-06") + 7 * each) for each in date]),
    }
    label = 2 * level[date] + rain + generator.normal(0, 0.2, 720)
    points = land.points(
        label[order], land.pixels[station][order], **{n: c[order] for n, c in columns.items()}
    )
    return {
        "LABELS": points,
        "FIELD": "label",
        "FEATURE_FIELDS": ["stamp", "rain"],
        "TIME_FIELD": "day",
    }


def test_only_new_dates_expose_a_feature_that_identifies_the_date(run, land):
    given = {**stations(land), "MODEL_PARAMETERS": '{"n_estimators": 10}', "REPEATS": 2}
    places, dates = (
        run("diagnose", **given, HOLD_OUT=each, REPORT=land.path("html")) for each in (0, 1)
    )
    assert places["SCORE_SPATIAL"] > 0.6
    assert (places["VERDICT"], dates["VERDICT"] in ("leakage", "both")) == ("none", True)
    assert dates["SCORE_SPATIAL"] < 0.2
    assert "On a new date" in land.folder.joinpath(dates["REPORT"]).read_text(encoding="utf-8")
    assert run("replay", INPUT=dates["RECORD"])["REPRODUCED"]
    assert run("improve", **stations(land), HOLD_OUT=1, FOLDS=3)["FEATURES_USED"] == "rain"


@pytest.mark.parametrize("hold_out", [1, 2])
def test_no_training_sample_is_near_a_test_in_what_is_held_out(run, land, hold_out, monkeypatch):
    from geoholdout.core.workflows import evaluate

    seen, usual = [], evaluate.evaluate
    monkeypatch.setattr(evaluate, "evaluate", lambda s, *a: seen.append(s) or usual(s, *a))
    buffer = {"BUFFER": 200} if hold_out == 2 else {}
    found = run(
        "evaluate",
        **stations(land),
        **NEAREST,
        HOLD_OUT=hold_out,
        TIME_BUFFER=7,
        **buffer,
        PREDICTIONS=land.path("gpkg"),
    )
    samples, plan = seen[0].samples, seen[0].plan
    for fold in (*plan.folds(0), *plan.folds(1)):
        assert np.abs(samples.days[fold.train][:, None] - samples.days[fold.test]).min() == 14
        nearest = samples.sites.distances(fold.test, fold.train).min()
        assert nearest > 200 if hold_out == 2 else nearest == 0
    predicted = read_layer(found["PREDICTIONS"])["predicted"]
    tested = np.mean([value is not None for value in predicted])
    assert tested == 1 if hold_out == 1 else 0.15 < tested < 0.35


@pytest.mark.parametrize("hold_out", [0, 1, 2])
def test_the_splits_text_says_what_is_held_out(run, land, hold_out):
    days = [str(np.datetime64("2020-01-06") + 7 * (row % 24)) for row in range(len(land.pixels))]
    given = {**land.samples(), "LABELS": land.points(day=np.array(days)), "TIME_FIELD": "day"}
    buffer = {"TIME_BUFFER": 7} if hold_out else {}
    run("blocksplit", **given, **buffer, HOLD_OUT=hold_out, REPEATS=1, EXPORT=land.folder / "out")
    text = (land.folder / "out/split.txt").read_text("utf-8")
    assert ("square blocks" in text) == (hold_out != 1)
    assert ("No test sample lies within" in text) == (hold_out != 1)
    assert ("periods of dates" in text) == ("a buffer of 7 days" in text) == (hold_out != 0)


def test_joined_samples_keep_their_dates():
    def dated(*days):
        sites = Sites(np.column_stack([days, days]).astype(float), Ground("m"))
        return Samples.located(sites, Labels(np.ones(len(days))), days=np.array(days))

    assert join_samples(dated(2, 1), dated(3)).days.tolist() == [2, 1, 3]
    assert join_samples(dated(2, 1), replace(dated(3), days=None)).days is None


def test_neither_the_spelling_of_dates_nor_the_order_of_rows_matters(run, land):
    settings = {**NEAREST, "HOLD_OUT": 2}
    usual = figures(run("evaluate", **stations(land), **settings))
    for spell in (
        lambda day: str(day).replace("-", "/"),
        lambda day: int(str(day).replace("-", "")),
    ):
        assert (
            figures(run("evaluate", **stations(land, slice(None, None, -1), spell), **settings))
            == usual
        )


@pytest.mark.parametrize(
    ("cells", "apart"),
    [
        (["2020-02-28", "2020-03-01T12:00:00Z"], 2.5),
        (["2020-02-28 00:00", "2020-02-28T02:00:00+02:00"], 0),
        ([2019, 2021.0], 730.5),
        ([43831, 43841], 10),
        ([2459745, 2459755.5], 10.5),
        ([738000, 738010], 10),
        ([991231, 115], 15),
        ([2022.25, 2022.75], 182.625),
    ],
)
def test_days_apart(cells, apart):
    assert np.diff(read_days(cells, "", Progress())) == pytest.approx([apart])


DATES = [datetime(2022, 1, 15), datetime(2022, 2, 1), datetime(2023, 12, 3)]


@pytest.mark.parametrize(
    "form",
    [
        *("%Y/%-m/%-d", "%Y.%m.%d", "%Y_%m_%d", "%Y%m%d", "%Y%j", "%Y-%j", "%Y年%-m月%-d日"),
        *("%d/%m/%Y", "%-m/%-d/%Y", "%d.%m.%Y", "%-d%m%Y", "%m/%d/%y", "%m/%d/%Y %I:%M %p"),
        *("%d %b %Y", "%B %-d, %Y", "%d-%b-%y", "%Y%m%dT%H%M%S", "%Y%m%d%H%M", "%F %T UTC"),
        *("%Y:%m:%d %T", "seconds", "milliseconds"),
    ],
)
def test_dates_are_read_in_any_form_that_leaves_no_doubt(form):
    days = [(date - datetime(1970, 1, 1)).days for date in DATES]
    cells = {
        "seconds": [day * 86_400 for day in days],
        "milliseconds": [day * 86_400_000.0 for day in days],
    }.get(form) or [date.strftime(form) for date in DATES]
    progress = Progress()
    assert read_days(cells, "", progress).tolist() == days
    assert "dates from 2022-01-15 to 2023-12-03" in progress.notes[0].text


@pytest.mark.parametrize("form", ["%Y-%m", "%Y%m", "%Y/%-m", "%m/%Y", "%b %Y", "%Y.%m"])
def test_months_are_read_as_their_first_days(form):
    cells = [date.strftime(form) for date in DATES]
    assert np.diff(read_days(cells, "", Progress())).tolist() == [31, 668]


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ([230615, 210716], "any of 2021-07-16, 2016-07-21"),
        (["01/02/2024", "03/04/2024"], "any of 2024-02-01, 2024-01-02"),
        (["15/01/2022", "16/01/2022", "01/17/2022"], "'01/17/2022', which is no date, or is not"),
        ([20220115, 20220116, 20221345], "'20221345'"),
        (["2022-01-15", "2022-02-30"], "'2022-02-30'"),
        (["2022-01-15", "44576"], "'44576'"),
        (["15 Jan", "16 Jan"], "'15 Jan'"),
        (["Jan-22", "Feb-22"], "'Feb-22'"),
        (["10:30", "11:30"], "'10:30'"),
        (["spring", "autumn"], "'autumn'"),
    ],
)
def test_doubtful_dates_are_asked_about(cells, message):
    with pytest.raises(InputError, match=message):
        read_days(cells, "", Progress())


def test_refusals(run, land):
    given = {**stations(land), **NEAREST}
    for wrong, message in (
        ({"HOLD_OUT": 1, "TIME_FIELD": None}, "give the labels' TIME_FIELD"),
        ({"TIME_BUFFER": 5}, "Set HOLD_OUT"),
        ({"HOLD_OUT": 1, "BUFFER": 100}, "hold out both"),
        ({"HOLD_OUT": 1, "TIME_BUFFER": 300}, "Lower TIME_BUFFER"),
        (stations(land, spell=lambda day: day.item().strftime("%y%m%d")), "year first"),
    ):
        with refused(message):
            run("evaluate", **{**given, **wrong})


def test_cookfarms_repeated_stations(run, data):
    points = data / "cast_cookfarm/derived/cookfarm_2012-03-25.gpkg"
    fields = ["DEM", "TWI", "Easting", "Northing", "altitude"]
    found = run(
        "evaluate", LABELS=points, FIELD="VW", FEATURE_FIELDS=fields, TIME_FIELD="Date", **NEAREST
    )
    assert (found["SAMPLE_COUNT"], "lie at 37 places" in found.log) == (164, True)

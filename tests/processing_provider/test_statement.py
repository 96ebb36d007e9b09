"""What a client reads in a statement is of the delivered map."""

import html

import numpy as np
from taught_land import Pair, text_of

from geoholdout.core.reporting.first_screen import headline
from geoholdout.core.reporting.report import render_report


def test_warnings_about_the_first_labels_are_not_said_of_the_taught_map(tmp_path, qgis_app):
    pair = Pair(tmp_path)
    pair.home_truth = pair.home_truth.copy()
    pair.home_truth[tuple(pair.pixels[0])] = "bog"  # In one place, so no fold can assess it.
    given = pair.inputs()
    first = pair.improve(given)
    assert "not assessable: bog" in " ".join(headline(first.record).facts)

    off_the_image = pair.picked(np.array([[1, 1], [-9, -9]]), ["crop", "crop"])
    new = [pair.filled(first["CHECK_POINTS"]), off_the_image]
    again = {"MODEL_RECORD": first["RECORD"], "STATEMENT": tmp_path / "statement.html"}
    taught = pair.improve(given, NEW_LABELS=new, **again)
    screen = headline(taught.record)
    for text in (" ".join(screen.facts), text_of(taught["STATEMENT"])):
        assert "not assessable" not in text
        assert "Dropped 1 label off the image" in text
    earlier = dict(screen.details)["Warnings about the first model, before it was taught"]
    assert any("not assessable: bog" in text for text in earlier)
    report = html.unescape(render_report(taught.record, lambda *_, **__: ""))
    assert "Of the first model: These classes are not assessable: bog" in report
    assert taught.log.index("not assessable") < taught.log.index("Now it is taught")
    assert taught.log.index("Now it is taught") < taught.log.index("off the image")

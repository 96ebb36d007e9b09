"""Compares two runs by their records: a chart of their results, and the inputs that differ."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from ..errors import InputError
from ..language import tr
from .chart_tables import ChartTable, Row, shown
from .charts import Chart, semivariogram_chart
from .plots.scores import compared_scores
from .record import Record
from .view_model import metric_of, score_name


def comparison_chart(records: Sequence[Record], names: Sequence[str]) -> Chart:
    """Return a chart of the runs' scores, or else of their semivariograms."""
    if all("SCORE_SPATIAL" in record["results"] for record in records):
        return _scores(records, names)
    if all(record.get("ranges") for record in records):
        curves = [
            {**record["ranges"]["overall"], "name": name} for record, name in zip(records, names)
        ]
        return semivariogram_chart(curves)
    raise InputError("Only two runs with scores, or two with semivariograms, can be compared.")


def differing_inputs(first: Record, second: Record) -> dict[str, tuple[Any, Any]]:
    """Return the two values of each parameter in which the runs differ.

    Layers are told apart by their contents, CRS and NoData.
    """
    differing = {}
    for name in {**first["inputs"], **second["inputs"]}:
        one = first["inputs"].get(name)
        other = second["inputs"].get(name)
        if _identity(one) != _identity(other):
            differing[name] = (one, other)
    return differing


def layers_of(given: Record) -> list[Record]:
    """Return the layers of a recorded input, which is one layer or several."""
    return list(given.get("layers", [given]))


def with_differences(chart: Chart, differences: Mapping[str, Sequence[Any]]) -> Chart:
    """Return the chart with a finding that lists each differing setting's two values."""
    lines = [
        tr("{name}: {first} against {second}", name=name, first=shown(one), second=shown(other))
        for name, (one, other) in differences.items()
    ]
    return replace(
        chart, finding="\n".join(lines) or tr("The settings that they share are the same.")
    )


def _identity(value: Any) -> Any:
    """Return what decides whether two inputs are the same. All empty values but 0 are alike."""
    if isinstance(value, dict):
        keys = ("fingerprint", "crs", "missing", "untagged")
        return [[layer.get(key) for key in keys] for layer in layers_of(value)]
    if value:
        return value
    return 0 if value == 0 else None


def _scores(records: Sequence[Record], names: Sequence[str]) -> Chart:
    """Return a bar chart of each kind of score that either run has."""
    measures = {score_name(record) for record in records}
    if len(measures) > 1:
        raise InputError("These runs have different metrics, so they share no axis.")
    kinds = {
        "SCORE_RANDOM": tr("Random"),
        "SCORE_MATCHED": tr("Same size"),
        "SCORE_MAP": tr("This map"),
        "SCORE_SPATIAL": tr("Spatial"),
        "SCORE_WORST_FOLD": tr("Worst fold"),
        "SCORE_EXPECTED": tr("Target image"),
        "SCORE_TARGET": tr("Target"),
    }
    by_kind = {
        kind: [record["results"].get(key) for record in records] for key, kind in kinds.items()
    }
    scores = {kind: pair for kind, pair in by_kind.items() if pair != [None, None]}
    measure = measures.pop()
    rows = [Row((kind, *pair), y=y) for y, (kind, pair) in enumerate(scores.items())]
    guide = tr(
        "For use away from the labels, prefer the better spatial score. Scores compare fairly "
        "only where labels, blocks and buffer are the same."
    )
    return Chart(
        lambda axes: compared_scores(axes, scores, names, metric_of(records[0])),
        ChartTable((measure, *names), rows),
        guide,
        lines=2 * len(scores) + 8,
    )

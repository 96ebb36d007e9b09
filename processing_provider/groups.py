"""The groups of the Processing toolbox: the four main jobs, then the single steps."""

from __future__ import annotations

from ..core.language import tr


def group_titles() -> dict[str, str]:
    """Return each group's title by its id, in the order of the English toolbox.

    QGIS sorts groups by title, so the jobs are numbered. Digits come first in every language.
    """
    jobs = {
        "diagnose": tr("Diagnose"),
        "make": tr("Make a map"),
        "judge": tr("Judge a map without new labels"),
        "measure": tr("Measure a map with new labels"),
    }
    steps = {
        "autocorrelation": tr("Single steps: autocorrelation"),
        "data": tr("Single steps: data"),
        "fieldwork": tr("Single steps: maps and field work"),
        "splits": tr("Single steps: splits"),
        "validation": tr("Single steps: validation"),
    }
    numbered = {job: f"{number}. {title}" for number, (job, title) in enumerate(jobs.items(), 1)}
    return {**numbered, **steps}

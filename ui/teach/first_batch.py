"""The first batch of points that teach a map: a copy of the map's check points.

The check itself stays as it is, and with it the first map's statement. The copy writes classes by
name, so that it can take one that the map lacks.
"""

from __future__ import annotations

from typing import Any

from ...core.samples.labels.values import spelling
from ..check.check_list import CheckList
from .batch import OPEN, Answer, Batch, Site
from .lesson_folder import LessonFolder

#: In the copy: a class that the map lacks, and that the user has still to name.
UNNAMED = Answer("(another class)")


def copy_check(check: CheckList, folder: LessonFolder) -> None:
    """Copy a check's points into `folder`, or update the copy with answers that have changed."""
    sites = [
        _site_of(feature, check) for feature in check.points.getFeatures() if feature.hasGeometry()
    ]
    answers = {str(site.number): [site.answer.label, site.answer.is_skipped] for site in sites}
    copied = folder.settings().get("copied")
    path = folder.batch(0)
    if not path.is_file():
        Batch.create(path, sites, check.points.crs(), float if check.has_numbers else str)
    elif isinstance(copied, dict) and copied != answers:
        changed = {site: answer for site, answer in answers.items() if answer != copied.get(site)}
        _update(Batch(path), changed)
    folder.store(copied=answers)


def _update(batch: Batch, changed: dict[str, Any]) -> None:
    try:
        for row in range(len(batch.answers)):
            answer = Answer(*changed.get(str(batch.site(row)), ()))
            if answer != OPEN:
                batch.write(row, answer)
    finally:
        batch.close()


def _site_of(feature: Any, check: CheckList) -> Site:
    place = feature.geometry().centroid().asPoint()
    answer = _by_name(Answer.of(feature), check)
    return Site(feature["site"], place, spelling(feature["stratum"]), feature["weight"], answer)


def _by_name(answer: Answer, check: CheckList) -> Answer:
    """Return an answer with its class's name in place of the label that the check wrote."""
    if answer.label is None or check.has_numbers:
        return answer
    *classes, other = check.choices
    names = {spelling(choice.label): choice.name for choice in classes}
    written = spelling(answer.label)
    if written == spelling(other.label) and written not in names:
        return UNNAMED
    return Answer(names.get(written, written))

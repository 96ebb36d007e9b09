"""Reading layers of new labels as pixels of the mapped image, to teach its model.

Check points are new labels that were drawn with known chances, so they also measure the map. A
batch is the check points of one draw.
"""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...arrays import Array
from ...errors import InputError
from ...fieldwork.batches import batches_in
from ...fieldwork.check_points import without_placeholders
from ...fieldwork.reference_sample import distinct_points, numbers_in, read_reference
from ...fieldwork.spread import uneven_part
from ...fieldwork.training_overlap import check_fresh
from ...geo.grid import Grid
from ...geo.sites import Sites
from ...mapping.layouts import class_codes
from ...phrases import listed
from ...progress import Progress
from ...samples.areas.map_area import Polygons
from ...samples.areas.prediction_area import cut_to_image
from ...samples.labels.class_pairing import ClassNames
from ...samples.labels.task import Task
from ...samples.labels.values import Labels, group_keys, missing_cells, name_key
from ...samples.loading.label_layer import LabelLayer, samples_at_pixels
from ...samples.loading.load_samples import SampleSource
from ...samples.samples import Samples
from ...teaching.new_labels import NewLabels, no_labels, pixel_numbers
from ...unlabelled.land import Area

#: Whether check points cover the area is judged in so many cells along each side.
SPREAD_CELLS = 16


def read_new_labels(
    sources: Sequence[SampleSource],
    first: Samples,
    grid: Grid,
    area: LabelLayer | None,
    progress: Progress,
) -> NewLabels:
    """Return the labels of some layers in their order, with the classes of the `first` samples.

    A layer without any label yet is passed over. Check points measure only within the `area`.
    """
    return joined(read_batches(sources, first, grid, area, progress), first.labels)


def read_batches(
    sources: Sequence[SampleSource],
    first: Samples,
    grid: Grid,
    area: LabelLayer | None,
    progress: Progress,
) -> list[NewLabels]:
    """Return what `read_new_labels` does, apart: each batch, and each layer of other labels."""
    polygons = Polygons(cut_to_image(area, grid)[0], grid) if area else None
    batches: list[NewLabels] = []
    for number, source in enumerate(sources):
        part = progress.part(number / len(sources), (number + 1) / len(sources))
        if not isinstance(source.labels, LabelLayer):
            raise TypeError("New labels are points or polygons.")
        count_before = len(batches)
        for layer in batches_in(source.labels):
            # A later batch may use the code that the map has given to a new class.
            labels_so_far = with_new_classes(first.labels, joined(batches, first.labels).labels)
            batch = _read_batch(
                layer, source, replace(first, labels=labels_so_far), grid, polygons, part
            )
            if batch:
                batches.append(batch)
        if len(batches) == count_before:
            part.note("'{layer}' has no label yet.", layer=source.labels.name)
    if not batches:
        raise InputError(
            "NEW_LABELS has no label. Fill in the field 'label' of the check points, and save it."
        )
    return batches


def joined(batches: Sequence[NewLabels], first: Labels) -> NewLabels:
    """Return some batches as one. One that is given again counts its skipped points only once."""
    checked = [
        set(pixel_numbers(labels.pixels[labels.is_check_point]).tolist()) for labels in batches
    ]
    all_labels = no_labels(first)
    for number, batch in enumerate(batches):
        points = checked[number]
        is_part_of_earlier = any(points < other for other in checked[:number])
        is_given_again = any(points <= other for other in checked[number + 1 :])
        if points and (is_part_of_earlier or is_given_again):
            batch = replace(batch, skipped=0, skipped_weight=0.0)
        all_labels = all_labels.followed_by(batch)
    return all_labels


def with_new_classes(first: Labels, new: Labels) -> Labels:
    """Return the `first` labels with the classes of some `new` ones, which include theirs.

    The first classes keep their codes. A new one has its own, or else the next that is free.
    """
    first_codes = class_codes(first)
    if first_codes is None or new.classes is None or new.classes == first.classes:
        return first
    added = new.classes[len(first_codes) :]
    codes = first_codes.tolist()
    are_own_codes = first.classes is not None and _own_code(first.classes[0]) == codes[0]
    for name in added:
        written_code = _own_code(name) if are_own_codes else None
        is_free = written_code is not None and written_code not in codes
        codes.append(written_code if is_free else max(codes) + 1)
    return Labels(first.values, new.classes, tuple(codes))


def check_sample(new: NewLabels, area: Area, trained: Sites) -> None:
    """Refuse an image's check points if they were `trained` on, or miss much of the `area`."""
    grid = area.sites.grid
    checked = new.take(new.is_check_point)
    if grid is None or len(checked) == 0:
        return
    weight = checked.weight / checked.weight.sum()
    if area.labelled is not None:
        check_fresh(Sites.on_grid(grid, checked.pixels), weight, trained)

    pool = np.asarray(area.sites.pixels)
    corner = pool.min(axis=0)
    side = np.ptp(pool, axis=0) + 1

    def shares(pixels: Array, weights: Array) -> Array:
        cells = ((pixels - corner) * SPREAD_CELLS // side).clip(0, SPREAD_CELLS - 1)
        sums = np.bincount(cells @ (SPREAD_CELLS, 1), weights, SPREAD_CELLS**2)
        return sums.reshape(SPREAD_CELLS, SPREAD_CELLS) / weights.sum()

    expected_shares = shares(pool, np.ones(len(pool)))
    gap = uneven_part(
        shares(checked.pixels, weight), expected_shares, 1 / (weight @ weight), grid=False
    )
    # Check points gather where the map is in doubt, so only a part without any tells.
    if gap is not None and gap.found < 1e-9:
        raise InputError(
            "No check point lies in a part that is {share:.0%} of '{name}', so they were drawn for "
            "another area. Give that area as PREDICTION_AREA.",
            share=gap.expected,
            name=area.name,
        )


def _own_code(name: str) -> int | None:
    """Return the whole number that a class is written as, if any."""
    codes = Labels(np.arange(1), (name,)).whole_codes()
    return codes[0] if codes else None


def _read_batch(
    layer: LabelLayer,
    source: SampleSource,
    first: Samples,
    grid: Grid,
    area: Polygons | None,
    progress: Progress,
) -> NewLabels | None:
    """Return the labels of a `layer`, which is all or part of a source's, or None without any."""
    task = Task.CLASSES if first.labels.classes else Task.NUMBERS
    layer = without_placeholders(layer, source, first.labels, progress)
    layer = distinct_points(layer, progress) if layer.plan else layer
    if missing_cells(layer.cells, task).all():
        return None
    # A batch of check points may stop anywhere, so its blank ones are no loss to tell of.
    quiet = progress.quiet()
    samples = samples_at_pixels(layer, grid, task, quiet if layer.plan else progress)
    progress.repeat([note for note in quiet.notes if note.alert])
    labels = _in_first_classes(samples.labels.compact(), first, source.names, layer.name)
    new = NewLabels(np.asarray(samples.sites.pixels), labels, samples.shape, np.zeros(len(samples)))
    are_points = samples.shape.max() + 1 == len(samples)
    if layer.plan and are_points:
        return _as_check_points(new, layer, np.asarray(samples.layer_row), area, progress)
    return new


def _as_check_points(
    new: NewLabels, layer: LabelLayer, rows: Array, area: Polygons | None, progress: Progress
) -> NewLabels:
    """Return a plan's points with their weights, in its order. `rows` are theirs in the layer."""
    fields = dict(layer.plan or {})
    # Merged batches that could not be told apart differ in their weights.
    fields["stratum"] = [*map(str, zip(group_keys(fields["stratum"]), fields["weight"]))]
    plan = read_reference(
        replace(layer, attributes=fields, groups=None), weighted=True, stands_alone=False
    )
    weights = numbers_in(fields["weight"])
    weight = weights[rows] / np.nanmean(weights)
    skipped_weight = weight.sum() * plan.skipped_share / (1 - plan.skipped_share)
    inside = np.ones(len(rows), bool) if area is None else area.hold(new.pixels)
    if not inside.all():
        progress.warn(
            "{count:,} check points of '{layer}' lie outside the area. They teach the map, but do "
            "not measure it.",
            count=int((~inside).sum()),
            layer=layer.name,
        )
    new = replace(new, weight=weight * inside, skipped=plan.skipped, skipped_weight=skipped_weight)
    return new.take(np.argsort(numbers_in(fields["site"])[rows], kind="stable"))


def _in_first_classes(labels: Labels, first: Samples, names: ClassNames, layer: str) -> Labels:
    """Return labels as the first ones write them. They may use the map's codes, or class names."""
    first_classes = first.labels.classes
    codes = class_codes(first.labels)
    if labels.classes is None or first_classes is None or codes is None:
        return labels
    titles = {}
    for code, name in zip(codes, first_classes):
        if name_key(name) in first.titles:
            titles[code] = first.titles[name_key(name)]
    legend = dict(zip(codes.tolist(), first_classes))
    first_legend = {**first.legend, **titles}
    first_keys = set(map(name_key, first_classes))
    as_names = names.translate(labels.classes, {}, first_classes, first_legend)
    as_codes = names.translate(labels.classes, legend, first_classes, first_legend)
    # A number that is a class's name, as 1 is of true, is a code only where that explains more.
    new_classes = max(
        as_names, as_codes, key=lambda reading: len(first_keys & set(map(name_key, reading)))
    )
    unmatched = [
        name for name in new_classes if name_key(name) not in first_keys and not names.states(name)
    ]
    if len(unmatched) == len(new_classes) > 1:
        raise InputError(
            "'{layer}' has the classes {theirs}, and the first labels have {ours}. Write them "
            "alike, or state in CLASS_NAMES what each is, such as {example}.",
            layer=layer,
            theirs=listed(new_classes, 6),
            ours=listed(first_classes, 6),
            example=json.dumps(
                {new_classes[0]: first_classes[0], new_classes[1]: new_classes[1]},
                ensure_ascii=False,
            ),
        )
    return Labels(labels.values, new_classes)

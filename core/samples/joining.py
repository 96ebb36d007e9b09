"""Joining two sets of labels or samples, such as training and test, into one."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..arrays import Array, renumber
from ..errors import InputError
from ..geo.sites import Sites
from .labels.values import Labels, name_key, reading_order
from .samples import Samples


def join_labels(first: Labels, second: Labels, *, keep_codes: bool = False) -> Labels:
    """Return the labels of `first`, then those of `second`, with one list of classes.

    Classes of one name are one class. If either side has numbers, both are numbers. With
    `keep_codes`, new classes come last, so that predictions for `first` keep their meaning.
    """
    if first.classes is None or second.classes is None:
        return Labels(np.concatenate([_as_numbers(first), _as_numbers(second)]))
    name_of_key = {name_key(name): name for name in second.classes + first.classes}
    keys = sorted(name_of_key, key=reading_order)
    if keep_codes:
        keys = list(dict.fromkeys([*map(name_key, first.classes), *keys]))
    values = []
    for side in (first, second):
        joint_index = np.array([keys.index(name_key(name)) for name in side.classes or ()])
        values.append(joint_index[side.values])
    return Labels(np.concatenate(values), tuple(name_of_key[key] for key in keys))


def join_samples(first: Samples, second: Samples) -> Samples:
    """Return the samples of `first`, then those of `second`, which is on the same grid or CRS."""
    if first.sites.grid and first.sites.pixels is not None and second.sites.pixels is not None:
        pixels = np.vstack([first.sites.pixels, second.sites.pixels])
        sites = Sites.on_grid(first.sites.grid, pixels)
    else:
        xy = np.vstack([first.sites.xy, second.sites.xy])
        sites = replace(first.sites, xy=first.sites.ground.wrap(xy))
    shape = np.concatenate([first.shape, second.shape + first.shape.max() + 1])
    group = None
    if first.group is not None and second.group is not None:
        group = np.concatenate([first.group, second.group])
        shape = renumber(group)
    days = None
    if first.days is not None and second.days is not None:
        days = np.concatenate([first.days, second.days])
    return replace(
        first,
        sites=sites,
        labels=join_labels(first.labels, second.labels),
        shape=shape,
        features=np.vstack([first.features, second.features]),
        row=np.arange(len(sites)),
        group=group,
        layer_row=None,
        days=days,
        styles=first.styles.over(second.styles),
    )


def _as_numbers(labels: Labels) -> Array:
    if labels.classes is None:
        return labels.values
    try:
        return np.array(labels.classes, float)[labels.values]
    except ValueError as error:
        raise InputError(
            "One set of labels holds numbers, and the other classes. Give both the same kind."
        ) from error

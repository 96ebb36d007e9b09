"""The classes among which a user chooses at a check point, and what is written for each.

The points have one field of labels, but may judge several maps that code their classes differently.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from ..language import tr
from ..samples.labels.class_styles import ClassStyles
from ..samples.labels.values import name_key
from ..samples.rasters.raster import RasterSource
from ..samples.rasters.raster_styles import map_legend, raster_styles

#: In a field of text, the label of a class that no map has.
ANOTHER = "other"


@dataclass(frozen=True)
class MapClasses:
    """A map's class `names` by code, and the `styles` with which its layer shows them."""

    names: Mapping[int, str]
    styles: ClassStyles = field(default_factory=ClassStyles)
    #: What the training labels call each code, if the map was judged by some.
    paired: Mapping[int, str] = field(default_factory=dict)

    @classmethod
    def of(cls, source: RasterSource, paired: Mapping[str, str]) -> MapClasses:
        """Read the classes of a map. `paired` is by code, as a record has it."""
        by_code = {int(code): name for code, name in paired.items()}
        names = {**{code: str(code) for code in by_code}, **map_legend(source)}
        return cls(dict(sorted(names.items())), raster_styles(source), by_code)

    def with_codes(self, classes: Sequence[str]) -> MapClasses:
        """Return a map whose codes are not known in full, with those among some `classes`."""
        codes = {int(each): each for each in classes if _is_code(each)}
        return MapClasses(dict(sorted({**codes, **self.names}.items())), self.styles, self.paired)


@dataclass(frozen=True)
class Choice:
    """A class by the `name` in its map's file, and the `label` that is written for it.

    It is shown with its layer's `title` and '#rrggbb' `colour`.
    """

    name: str
    label: object
    title: str
    colour: str | None = None
    code: int | None = None


@dataclass(frozen=True)
class LabelChoices:
    """The `choices`, of which the last is a class that no map has."""

    choices: tuple[Choice, ...]
    #: For each map: the label of each of its codes, as CLASS_NAMES states it.
    class_names: tuple[dict[str, str], ...]


def label_choices(
    maps: Sequence[MapClasses],
    drawn_for: MapClasses,
    known: Sequence[str],
    *,
    as_codes: bool,
    as_training_labels: bool,
) -> LabelChoices:
    """Return the classes of some `maps` and of their points, in a judged map's order if any.

    The points were `drawn_for` one map, and are `known` to have certain classes. They write them
    as that map does, or else `as_training_labels` do. A field of numbers takes them `as_codes`.
    """
    pairing = _Pairing(known, as_codes)
    paired = drawn_for.paired if as_training_labels else {}
    own_labels = pairing.labels_of(drawn_for.names, paired)
    pairing.learn(drawn_for, own_labels)
    labels = [
        own_labels if each is drawn_for else pairing.labels_of(each.names, each.paired)
        for each in maps
    ]

    choices: dict[str, Choice] = {}
    for each, by_code in zip([*maps, drawn_for], [*labels, own_labels]):
        for code, label in by_code.items():
            choices.setdefault(name_key(label), _choice(each, code, label, as_codes))
    for label in known:
        choices.setdefault(name_key(label), Choice(label, _written(label, as_codes), label))

    # Keys that the user has learnt at one map must mean the same at the next.
    pairs = zip([drawn_for, *maps], [own_labels, *labels])
    familiar = next((by_code for each, by_code in pairs if each.paired), own_labels)
    order = dict.fromkeys([*map(name_key, familiar.values()), *choices])

    codes = [*drawn_for.names, *maps[0].names, *(int(key) for key in choices if _is_code(key))]
    spare = max(codes, default=0) + 1
    another = Choice(tr("Another class"), spare if as_codes else ANOTHER, tr("Another class"))
    class_names = [{str(code): label for code, label in each.items()} for each in labels]
    for other, stated in zip(maps[1:], class_names[1:]):
        if not other.paired and all(code == label for code, label in stated.items()):
            stated.clear()  # Stating it would switch off the test for codes that are shuffled.
    class_names[0][str(spare)] = str(another.label)
    return LabelChoices((*(choices[key] for key in order), another), tuple(class_names))


class _Pairing:
    """The points' labels by all the names that they go by."""

    def __init__(self, known: Sequence[str], as_codes: bool) -> None:
        self._as_codes = as_codes
        self._labels = {name_key(label): label for label in known}

    def labels_of(self, names: Mapping[int, str], paired: Mapping[int, str]) -> dict[int, str]:
        """Return the label of each code of a map. A class that is new gets one of its own."""
        if self._labels.keys().isdisjoint(map(name_key, paired.values())):
            paired = {}  # It was judged by other labels.
        # Codes often agree by chance, so one shared name outweighs them.
        words = [name for code, name in names.items() if name != str(code)]
        by_name = not self._as_codes or not self._labels.keys().isdisjoint(map(name_key, words))
        labels: dict[int, str] = {}
        for code, name in names.items():
            key = name_key(paired.get(code, name if by_name else str(code)))
            if key not in self._labels:
                self._labels[key] = self._new_label(code, paired.get(code, names[code]))
            labels[code] = self._labels[key]
        return labels

    def learn(self, classes: MapClasses, labels: Mapping[int, str]) -> None:
        """Know the labels of a map by its names too. Its codes count unless it is paired."""
        own = set(labels.values())
        self._labels = {key: label for key, label in self._labels.items() if label not in own}
        for code, label in labels.items():
            self._labels[name_key(classes.paired.get(code, str(code)))] = label
        for code, label in labels.items():
            if classes.names[code] != str(code):
                self._labels[name_key(classes.names[code])] = label

    def _new_label(self, code: int, name: str) -> str:
        if not self._as_codes:
            return name
        taken = [int(label) for label in self._labels.values() if _is_code(label)]
        return str(max(taken) + 1 if code in taken else code)


def _choice(classes: MapClasses, code: int, label: str, as_codes: bool) -> Choice:
    name = classes.names[code]
    title = classes.styles.names.get(str(code), label if name == str(code) else name)
    colour = classes.styles.colours.get(str(code))
    return Choice(name, _written(label, as_codes), title, colour, code)


def _written(label: str, as_codes: bool) -> object:
    return int(label) if as_codes and _is_code(label) else label


def _is_code(text: str) -> bool:
    return text.removeprefix("-").isdecimal()

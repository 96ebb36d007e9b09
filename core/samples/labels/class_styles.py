"""The names and colours that a user has given to classes, for the map to take over."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from .values import group_keys, name_key


@dataclass(frozen=True)
class ClassStyles:
    """Names, and colours as '#rrggbb', by the `name_key` of a label. Any may be missing."""

    names: Mapping[str, str] = field(default_factory=dict)
    colours: Mapping[str, str] = field(default_factory=dict)

    @classmethod
    def of(cls, entries: Iterable[tuple[object, str, str | None]]) -> ClassStyles:
        """Return the styles of some labels, each given with its name and colour.

        A name without a letter, such as the label's own code, is none.
        """
        names = {}
        colours = {}
        for label, name, colour in entries:
            (key,) = group_keys([label])
            if key and any(map(str.isalpha, name)):
                names[key] = " ".join(name.split())
            if key and colour:
                colours[key] = colour
        return cls(names, colours)

    def over(self, others: ClassStyles) -> ClassStyles:
        """Return these styles, and the `others` where these say nothing."""
        return ClassStyles({**others.names, **self.names}, {**others.colours, **self.colours})

    def without(self, classes: Iterable[str]) -> ClassStyles:
        """Return the styles of all but some classes."""
        keys = set(map(name_key, classes))
        names = {key: name for key, name in self.names.items() if key not in keys}
        colours = {key: colour for key, colour in self.colours.items() if key not in keys}
        return ClassStyles(names, colours)

    def for_labels(self, styled: Sequence[object], labels: Sequence[object]) -> ClassStyles:
        """Return these styles keyed by the `labels`, in place of the values that are `styled`.

        Both are a field's values, feature by feature. Unless they go one to one, there are no
        styles.
        """
        pairs = {pair for pair in zip(group_keys(styled), group_keys(labels)) if all(pair)}
        label_of = dict(pairs)
        is_one_to_one = len(pairs) == len(label_of) == len(set(label_of.values()))
        if not is_one_to_one:
            return ClassStyles()
        written = dict(zip(group_keys(styled), styled))
        return ClassStyles.of(
            (label, self.names.get(key, str(written[key])), self.colours.get(key))
            for key, label in pairs
        )

    def names_of(self, classes: Sequence[str]) -> list[str]:
        """Return a name for each class. Those that would share one keep their labels."""
        names = [self.names.get(name_key(label), label) for label in classes]
        uses = Counter(map(name_key, names))
        labels = set(map(name_key, classes))
        return [
            label if uses[key] > 1 or key in labels - {name_key(label)} else name
            for label, name, key in zip(classes, names, map(name_key, names))
        ]

    def legend_of(self, classes: Sequence[str]) -> dict[str, str]:
        """Return, by label, the name of each class that has one other than its label."""
        named = zip(classes, self.names_of(classes))
        return {label: name for label, name in named if name != label}

    def colours_of(self, classes: Sequence[str]) -> list[str | None]:
        """Return each class's colour, or None where it has none."""
        return [self.colours.get(name_key(label)) for label in classes]

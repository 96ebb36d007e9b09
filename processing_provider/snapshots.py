"""Features that stay readable when their layer is removed during a run."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from . import compat
from .arguments import Arguments
from .layers import VectorSource


class FeatureSnapshot:
    """Stands in for a feature source, which only points at its layer.

    An open iterator owns what it needs of the layer. It is opened on the main thread, which costs
    nothing, and read on the run's.
    """

    def __init__(self, source: Any) -> None:
        self._fields = source.fields()
        self._crs = source.sourceCrs()
        self._source = source
        self._type = source.wkbType()
        self._unread = compat.every_feature(source, self._fields.allAttributesList())
        self._features: list[Any] = []

    def fill(self) -> None:
        """Read the features, which frees the connection to their file or database."""
        if self._unread is not None:
            self._features = list(self._unread)
            self._unread = None

    def fields(self) -> Any:
        """Return the source's fields."""
        return self._fields

    def sourceCrs(self) -> Any:
        """Return the source's CRS."""
        return self._crs

    def wkbType(self) -> Any:
        """Return the source's type of geometry."""
        return self._type

    def featureCount(self) -> int:
        """Return the exact number of features, after reading them all."""
        self.fill()
        return len(self._features)

    def getFeatures(self, request: Any, flags: Any) -> Iterator[Any]:
        """Return all features with all attributes, whatever `compat.every_feature` asks for."""
        self.fill()
        return iter(self._features)


def detached(arguments: Arguments) -> Arguments:
    """Return the same arguments, with snapshots in the place of the project's vector layers."""
    return {name: _detached(value) for name, value in arguments.items()}


def fill_snapshots(arguments: Arguments) -> None:
    """Read the features of every snapshot among the arguments."""
    for argument in arguments.values():
        for value in argument if isinstance(argument, tuple) else (argument,):
            if isinstance(value, VectorSource) and isinstance(value.features, FeatureSnapshot):
                value.features.fill()


def _detached(value: Any) -> Any:
    if isinstance(value, tuple):
        return tuple(map(_detached, value))
    if isinstance(value, VectorSource):
        return replace(value, features=FeatureSnapshot(value.features))
    return value

"""A recorded run as a command line for qgis_process."""

from __future__ import annotations

import os
import platform
import re
import shlex
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from qgis.core import QgsApplication, QgsProcessingContext

from ..core.errors import InputError
from ..core.progress import Progress
from ..core.reporting.comparing import differing_inputs, layers_of
from ..core.reporting.record import Record
from .arguments import LAYER_KINDS, read_arguments
from .input_provenance import FILE_PROVIDERS, describe, reopen
from .snapshots import detached

#: The names of open options that may hold a password.
_SECRET = re.compile(r"pass|pwd|secret|token|key|auth", re.IGNORECASE)


class Command:
    """The command that repeats the run of a record. `folder` is where the record lies.

    Make it on the main thread; `line` runs on any.
    """

    def __init__(self, algorithm: Any, record: Record, folder: Path) -> None:
        self._algorithm = algorithm.id()
        self._inputs = {}
        self._values: dict[str, Any] = {}
        with bare_context() as context:
            for name, value in record["inputs"].items():
                definition = algorithm.parameterDefinition(name)
                if definition is None or definition.isDestination():
                    raise InputError("This release has no input {name}.", name=name)
                if definition.type() in LAYER_KINDS:
                    sources = [
                        _source(name, origin, folder, context) for origin in layers_of(value)
                    ]
                    self._inputs[name] = value
                    self._values[name] = tuple(sources) if "layers" in value else sources[0]
                elif value != [] and value != definition.defaultValue():
                    self._values[name] = value
            self._arguments = detached(read_arguments(algorithm, self._values, context))

    def line(self, progress: Progress) -> str:
        """Return the command, quoted for this system's shell.

        It refuses where the files would not give qgis_process what the run was given.
        """
        layers = {name: self._arguments[name] for name in self._inputs}
        current = {"inputs": describe(layers, None, progress)}
        for name in differing_inputs({"inputs": self._inputs}, current):
            raise InputError(
                "The file of '{layer}' is not what the run used: it has changed, or QGIS added a "
                "selection, edits, a CRS or NoData. Export the layer, and run on that file.",
                layer=self._inputs[name]["name"],
            )
        values = []
        for name, value in self._values.items():
            items = value if isinstance(value, tuple) else [value]
            values += [f"{name}={_text(item)}" for item in items]
        words = [
            launcher(platform.system(), Path(QgsApplication.prefixPath())),
            "run",
            self._algorithm,
            "--",
            *values,
        ]
        return " ".join(map(cmd_quote if os.name == "nt" else shlex.quote, words))


def launcher(system: str, prefix: Path) -> str:
    """Return the program that starts qgis_process, for a QGIS that is installed at `prefix`."""
    if system == "Windows" and prefix.parent.name == "apps":  # OSGeo4W, and the installers.
        return f"qgis_process-{prefix.name}.bat"
    if system == "Darwin":
        for folder in ("bin", "", "Contents/MacOS"):
            program = prefix / folder / "qgis_process"
            if program.is_file():
                return str(program)
    return "qgis_process"


def cmd_quote(word: str) -> str:
    """Return a word quoted for cmd.exe, which the OSGeo4W Shell is.

    That expands % even within quotes, so each is escaped outside them.
    """
    if re.fullmatch(r"[\w:=./\\-]+", word, re.ASCII):
        return word
    if "\n" in word or "\r" in word:
        word = " ".join(word.splitlines())
    # Double each quote, and the backslashes before a quote or the end.
    pieces = (re.sub(r'(\\*)("|\Z)', r"\1\1\2\2", piece) for piece in word.split("%"))
    return "^%".join(f'"{piece}"' for piece in pieces)


@contextmanager
def bare_context() -> Iterator[Any]:
    """Yield a context without the project, so that files are opened as by qgis_process.

    Its layers end here. The garbage collector could end them on a worker, which crashes QGIS.
    """
    context = QgsProcessingContext()
    try:
        yield context
    finally:
        context.temporaryLayerStore().removeAllMapLayers()


def _source(name: str, origin: Record, folder: Path, context: Any) -> str:
    """Return a recorded layer as qgis_process takes it, or refuse one that is no plain file."""
    after = origin["parts"].get("around", [""])[-1]
    options = [*origin["parts"].get("openOptions", ()), *after.split("|option:")[1:]]
    secret = any(_SECRET.search(option.partition("=")[0]) for option in options)
    if secret or not origin["path"] or origin["provider"] not in (*FILE_PROVIDERS, "folder"):
        raise InputError(
            "'{layer}' is a temporary layer, or its source may hold a password. Export it to a "
            "file, and run on that file.",
            layer=origin["name"],
        )
    layer = reopen(name, origin, folder, context)
    if origin["provider"] == "folder":
        return str(layer)
    source = layer.source()
    provider = layer.providerType()
    context.temporaryLayerStore().removeMapLayer(layer)  # Or it would answer for its source.
    return source if provider in ("gdal", "ogr") else f"{provider}://{source}"


def _text(value: Any) -> str:
    """Return a value as qgis_process reads it: fields joined by ';', and choices by ','."""
    if isinstance(value, list):
        separator = ";" if isinstance(value[0], str) else ","
        return separator.join(map(str, value))
    return str(value).lower() if isinstance(value, bool) else str(value)

"""Print the algorithm reference. `make reference` writes it to docs/algorithms.md."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from qgis.core import QgsApplication

import geoholdout
from geoholdout.core.language import use_language


def kind(parameter: Any) -> str:
    if parameter.type() == "enum":
        return ", ".join(f"{index} {name}" for index, name in enumerate(parameter.options()))
    names = {"source": "vector", "sink": "layer", "string": "text", "boolean": "true or false"}
    return str(names.get(parameter.type(), parameter.type().removesuffix("Destination")))


def row(parameter: Any) -> str:
    default = parameter.defaultValue()
    shown = "" if default is None else f"; default `{str(default).lower()}`"
    text = f"{parameter.description()}. {parameter.help()}"
    return f"| `{parameter.name()}` | {kind(parameter)}{shown} | {text} |"


def lines(algorithms: list[Any]) -> Iterator[str]:
    yield "# Algorithm reference\n"
    yield "`make reference` writes this page. Each algorithm's id starts with `geoholdout:`."
    yield "A parameter that several share is described under the first.\n"
    yield " · ".join(f"[{each.name()}](#{each.name()})" for each in algorithms)
    described: set[str] = set()
    for algorithm in algorithms:
        yield f"\n## {algorithm.name()}\n\n**{algorithm.displayName()}** ({algorithm.group()}).\n"
        yield algorithm.shortHelpString().replace("\n", "\n\n")
        inputs = [each for each in algorithm.parameterDefinitions() if not each.isDestination()]
        shared = [f"`{each.name()}`" for each in inputs if row(each) in described]
        if shared:
            yield f"\nAs above: {', '.join(shared)}."
        if len(shared) < len(inputs):
            yield "\n| Input | Type | Meaning |\n|---|---|---|"
            yield from (row(each) for each in inputs if row(each) not in described)
        described.update(map(row, inputs))
        yield "\n| Output | Type | Meaning |\n|---|---|---|"
        for output in algorithm.outputDefinitions():
            file = algorithm.parameterDefinition(output.name())
            if file is not None and file.isDestination():
                yield row(file)
            else:
                value = output.type().removeprefix("output").lower().replace("string", "text")
                yield f"| `{output.name()}` | {value} | {output.description()} |"


def main() -> None:
    application = QgsApplication([], False)
    application.initQgis()
    plugin: Any = geoholdout.classFactory(None)
    use_language("en")
    plugin.initProcessing()
    algorithms = application.processingRegistry().providerById("geoholdout").algorithms()
    print(
        *lines(sorted(algorithms, key=lambda each: (each.name() != "diagnose", each.name()))),
        sep="\n",
    )
    plugin.unload()
    application.exitQgis()


if __name__ == "__main__":
    main()

"""Print the algorithm reference for the manual, or with `html` for the Help buttons."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from typing import Any

from jinja2 import Template
from qgis.core import QgsApplication

import geoholdout
from geoholdout.core.language import use_language

PAGE = """<!doctype html>
<html lang="en"><meta charset="utf-8"><title>GeoHoldout's algorithms</title>
<!-- `make reference` writes this page. -->
<style>body { font: 16px/1.45 sans-serif; max-width: 56em; margin: 2em auto; padding: 0 1em }
td { vertical-align: top; border-top: 1px solid #ccc; padding: .3em .6em .3em 0 }</style>
<h1>GeoHoldout's algorithms</h1>
<ul>{% for a in algorithms %}<li><a href="#{{ a.name() }}">{{ a.displayName() }}</a>
{% endfor %}</ul>
{% for a in algorithms %}<section id="{{ a.name() }}">
<h2>{{ a.displayName() }} ({{ a.id() }})</h2>
{% for text in a.shortHelpString().splitlines() %}<p>{{ text }}{% endfor %}
<table>{% for p in a.parameterDefinitions() %}
<tr><td><code>{{ p.name() }}</code><td><b>{{ p.description() }}.</b> {{ p.help() }}
{%- if p.type() == "enum" %} Choices: {{ kind(p) }}.{% endif %}{% endfor %}
</table></section>
{% endfor %}"""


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
    # As the toolbox sorts them.
    algorithms.sort(key=lambda each: (each.group().lower(), each.displayName().lower()))
    if "html" in sys.argv:
        print(Template(PAGE, autoescape=True).render(algorithms=algorithms, kind=kind))
    else:
        print(*lines(algorithms), sep="\n")
    plugin.unload()
    application.exitQgis()


if __name__ == "__main__":
    main()

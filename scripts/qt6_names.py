"""Look up in PyQt6 every name that the plugin takes from qgis.PyQt, and each attribute of it."""

from __future__ import annotations

import ast
import importlib
import sys
from collections.abc import Iterator
from functools import reduce
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[1]
#: Methods of Qt 5 that Qt 6 has dropped, whatever they are called on.
GONE = {"exec_", "toTime_t", "setMargin", "delta"}


def imported(tree: ast.AST) -> Iterator[tuple[str, str]]:
    """Each name, and its module in PyQt6."""
    for node in ast.walk(tree):
        if isinstance(node, ast.ImportFrom) and (node.module or "").startswith("qgis.PyQt."):
            module = str(node.module).replace("qgis.PyQt", "PyQt6")
            yield from ((each.name, module) for each in node.names)


def faults(path: Path) -> Iterator[str]:
    tree = ast.parse(path.read_text(encoding="utf-8"))
    modules = dict(imported(tree))
    used = {ast.unparse(node) for node in ast.walk(tree) if isinstance(node, ast.Attribute)}
    yield from (name for name in used if name.rpartition(".")[2] in GONE)
    for name in sorted({*modules, *used}):
        parts = name.split(".")
        if parts[0] in modules and all(part.isidentifier() for part in parts):
            start: Any = importlib.import_module(modules[parts[0]])
            try:
                reduce(getattr, parts, start)
            except AttributeError:
                yield name


def main() -> None:
    paths = [
        ROOT / "plugin.py",
        *(ROOT / "ui").rglob("*.py"),
        *ROOT.glob("processing_provider/**/*.py"),
    ]
    found = [f"{path.relative_to(ROOT)}: {name}" for path in paths for name in faults(path)]
    print(f"Checked {len(paths)} files against PyQt6.")
    sys.exit("\n".join(found) or None)


if __name__ == "__main__":
    main()

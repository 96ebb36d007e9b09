"""Imports point one way."""

import ast
from importlib.util import resolve_name

from shell import ROOT

#: A folder imports only from those before it. `core` is its few shared modules.
CORE = ["geo", "samples", "statistics", "autocorrelation", "splits", "fieldwork", "evaluation"]
CORE += ["diagnosis", "unlabelled", "improvement", "teaching", "judging", "reporting"]
CORE += ["mapping", "workflows", "api"]
ORDER = ["core", *(f"core.{folder}" for folder in CORE), "processing_provider", "ui"]


def rank(module):
    return max(at for at, folder in enumerate(ORDER) if f"{module}.".startswith(f"{folder}."))


def test_no_folder_imports_from_a_later_one():
    backwards, folders = [], set()
    for path in (
        p for top in ("core", "processing_provider", "ui") for p in (ROOT / top).rglob("*.py")
    ):
        package = ".".join(path.parent.relative_to(ROOT).parts)
        folders.add(package if package.count(".") == 1 and package.startswith("core") else "core")
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.ImportFrom) and node.level:
                base = resolve_name("." * node.level + (node.module or ""), f"plugin.{package}")
                imported = [f"{base}.{each.name}".removeprefix("plugin.") for each in node.names]
                backwards += [(path.name, each) for each in imported if rank(each) > rank(package)]
    assert folders <= set(ORDER)
    assert not backwards

"""Imports point one way."""

import ast
from importlib.util import resolve_name

import numpy as np
import pytest
from scipy.sparse.csgraph import connected_components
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


def import_graph(root):
    """Return each module's imports among the plugin's, also in functions and for type checking."""
    paths = list(root.glob("*.py"))
    for folder in ("core", "processing_provider", "ui"):
        paths += (root / folder).rglob("*.py")
    files = {}
    for path in paths:
        parts = path.relative_to(root).with_suffix("").parts
        files[".".join(["geoholdout", *parts]).removesuffix(".__init__")] = path
    graph = {}
    for module, path in files.items():
        package = module if path.stem == "__init__" else module.rpartition(".")[0]
        imported = set()
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import):
                imported.update(alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                base = resolve_name("." * node.level + (node.module or ""), package)
                for alias in node.names:
                    submodule = f"{base}.{alias.name}"
                    imported.add(submodule if submodule in files else base)
        graph[module] = imported & set(files)
    return graph


def import_cycles(root):
    """Return each set of modules that import each other, directly or through others."""
    graph = import_graph(root)
    modules = sorted(graph)
    links = [[other in graph[module] for other in modules] for module in modules]
    _, components = connected_components(np.array(links), connection="strong")
    members = {}
    for module, component in zip(modules, components):
        members.setdefault(component, []).append(module)
    return [cycle for cycle in members.values() if len(cycle) > 1]


def test_no_modules_import_each_other_in_a_cycle():
    assert import_cycles(ROOT) == []


@pytest.mark.parametrize(
    "closing",
    [
        "from .a import A",
        "import geoholdout.core.a",
        "def late():\n    from . import a",
        "if TYPE_CHECKING:\n    from ..core.a import A",
    ],
)
def test_a_cycle_is_found_however_it_is_closed(tmp_path, closing):
    core = tmp_path / "core"
    core.mkdir()
    (core / "a.py").write_text("from .b import B")
    (core / "b.py").write_text("from . import c, d")
    (core / "c.py").write_text("")
    (core / "d.py").write_text("from .c import C")
    assert import_cycles(tmp_path) == []
    (core / "c.py").write_text(closing)
    assert import_cycles(tmp_path) == [[f"geoholdout.core.{name}" for name in "abcd"]]

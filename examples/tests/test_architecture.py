"""Tests of the toolkit's imports."""

import ast
import unittest
from graphlib import TopologicalSorter
from importlib.util import resolve_name

import online_linear as ol
import online_toolkit as tk
from test_online_linear import ROOT


def iter_modules():
    """Yield (module name, package name, AST nodes) for each file of the toolkit."""
    for path in (ROOT / "examples/online_toolkit").rglob("*.py"):
        *package, stem = path.relative_to(ROOT / "examples").with_suffix("").parts
        name = ".".join(package if stem == "__init__" else [*package, stem])
        yield name, ".".join(package), list(ast.walk(ast.parse(path.read_text("utf-8"))))


class Architecture(unittest.TestCase):
    def test_toolkit_reexports_module_api_except_extension_api(self):
        self.assertEqual(set(ol.__all__[: ol.__all__.index("Backend")]) - set(tk.__all__), set())

    def test_toolkit_uses_only_documented_names_of_module(self):
        private_members = {name for cls in (ol.Learner, ol.Command) for name in vars(cls) if name.startswith("_")}
        private_members = {"_weight_store", *(name for name in private_members if not name.endswith("__"))}
        for name, _, nodes in iter_modules():
            defined = {node.name for node in nodes if isinstance(node, ast.FunctionDef)}
            for node in nodes:
                if isinstance(node, ast.ImportFrom) and node.module == "online_linear":
                    self.assertEqual({alias.name for alias in node.names} - set(ol.__all__), set(), name)
                if isinstance(node, ast.Attribute):
                    self.assertNotIn(node.attr, private_members - defined, name)
                    if ast.unparse(node.value) == "online_linear":
                        self.assertIn(node.attr, ol.__all__, name)

    def test_toolkit_has_no_import_cycle(self):
        graph = {}
        for name, package, nodes in iter_modules():
            imports = [node for node in nodes if isinstance(node, ast.ImportFrom) and node.level]
            graph[name] = {resolve_name("." * node.level + (node.module or ""), package) for node in imports}
        self.assertEqual(set(TopologicalSorter(graph).static_order()), graph.keys())  # a cycle raises CycleError

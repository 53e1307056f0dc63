"""The rules of docs/architecture.md, checked against the source."""

import ast
import re
import subprocess
import sys
from dataclasses import fields
from graphlib import TopologicalSorter

import pytest

import srbench
import srbench.toolkit
from helpers import ROOT, page
from srbench.images.resize import KERNELS
from srbench.registry import installed


def module_name(path):
    parts = path.relative_to(ROOT).with_suffix("").parts
    return ".".join(part for part in parts if part not in ("plugins", "__init__"))


SOURCES = {
    module_name(path): path.read_text("utf-8")
    for path in [*ROOT.glob("srbench/**/*.py"), *ROOT.glob("plugins/srbench_*/*.py")]
}
TREES = {name: ast.parse(source) for name, source in SOURCES.items()}
CORE = [name for name in SOURCES if name.partition(".")[0] == "srbench"]


def imports(module):
    """Every (module, name) that it imports: at the top, in a function, for types only, or by a string."""
    for node in ast.walk(TREES[module]):
        if isinstance(node, ast.Import):
            yield from ((alias.name, None) for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            for alias in node.names:
                submodule = f"{node.module}.{alias.name}"
                yield (submodule, None) if submodule in SOURCES else (node.module, alias.name)
        elif isinstance(node, ast.Constant) and "." in str(node.value) and node.value in SOURCES:
            yield node.value, None


def test_no_module_is_part_of_an_import_cycle():
    graph = {module: {imported for imported, _ in imports(module)} for module in SOURCES}
    assert set(TopologicalSorter(graph).static_order()) >= SOURCES.keys()


def test_each_package_imports_only_those_below_it_in_the_architecture_page():
    table = page("architecture.md").partition("## Layers")[2].partition("\n## ")[0]
    order = re.findall(r"`(\w+)(?:\.py|/)`", "".join(re.findall(r"^\| (`.*?) \|", table, re.M)))
    for module in set(CORE) - {"srbench", "srbench.__main__"}:
        allowed = order[order.index(module.split(".")[1]) :]
        for imported, _ in imports(module):
            if imported.startswith("srbench"):
                assert imported.partition(".")[2].partition(".")[0] in allowed, f"{module}: {imported}"


def test_the_plugin_contract_imports_nothing_of_srbench():
    assert not [module for module, _ in imports("srbench.hookspecs") if module.startswith("srbench")]


def test_built_in_methods_use_only_the_public_api_and_their_common_package():
    public = {"srbench": srbench.__all__, "srbench.toolkit": srbench.toolkit.__all__}
    for module in SOURCES.keys() - CORE:
        for imported, name in imports(module):
            if imported in CORE and not module.startswith("srbench_common"):
                assert imported in public, f"{module} imports {imported}"
                assert name in [None, *public[imported]], f"{module} imports {imported}.{name}"


@pytest.mark.parametrize("module", CORE)
def test_the_core_knows_no_method(module):
    # Four methods are named after the resizing kernels, which the core must know.
    methods = [method for method in installed().methods.everything() if method.name not in KERNELS]
    source, nodes = SOURCES[module], list(ast.walk(TREES[module]))
    specs = [f"{method.name}:{option.name}=" for method in methods for option in fields(method.options)]
    assert not [spec for spec in specs if spec in source]

    comparisons = [part for node in nodes if isinstance(node, ast.Compare) for part in ast.walk(node)]
    compared_with = {part.value for part in comparisons if isinstance(part, ast.Constant)}
    assert not compared_with & {method.name for method in methods}

    # A protocol or a download may credit a paper in a string. No name, comment or docstring does.
    docstrings = {id(node.value) for node in nodes if isinstance(node, ast.Expr)}
    strings = [node for node in nodes if isinstance(node, ast.Constant) and id(node) not in docstrings]
    for method in (method for method in methods if method.paper):
        word = re.compile(rf"(?<![a-z]){method.name}(?![a-z])", re.IGNORECASE)
        in_strings = sum(len(word.findall(str(node.value))) for node in strings)
        assert len(word.findall(source)) == in_strings, method.name


@pytest.mark.slow
@pytest.mark.parametrize(
    "words", [["--help"], ["list"], ["run", "--methods", "typo"], ["train", "--help"], ["upscale", "--help"]]
)
def test_listing_and_typos_import_nothing_heavy(words):
    command = [sys.executable, "-X", "importtime", "-m", "srbench", *words]
    imported = re.findall(r"\| +(\S+)$", subprocess.run(command, capture_output=True, text=True).stderr, re.M)
    assert "srbench.cli" in imported
    assert not {"torch", "pandas", "numpy"}.intersection(imported)

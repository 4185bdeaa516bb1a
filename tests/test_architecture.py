"""Data flows one way, so imports do too. Each name means one thing."""

import ast
import re
from collections import Counter
from pathlib import Path

import pytest

import pdreport

ROOT = Path(pdreport.__file__).parent
LAYERS = """
    version arrays errors shared_state progress quiet links report numerals options config
    tables models features curves findings analysis site signing demo api terminal cli __main__ __init__
""".split()  # noqa: SIM905
MODULES = {file.relative_to(ROOT): ast.parse(file.read_text(encoding="utf-8")) for file in ROOT.rglob("*.py")}


def layer_of(file):
    return file.parts[0].removesuffix(".py")


def imports(*layers):
    for file, tree in MODULES.items():
        for node in ast.walk(tree) if layer_of(file) in layers else ():
            if isinstance(node, ast.ImportFrom):
                yield from (f"{node.module}.{name.name}" for name in node.names)
            elif isinstance(node, ast.Import):
                yield from (name.name for name in node.names)


def layers_used_by(layer):
    return {name.split(".")[1] for name in imports(layer) if name.startswith("pdreport.")}


def test_every_module_has_its_place():
    assert set(map(layer_of, MODULES)) == set(LAYERS)


@pytest.mark.parametrize("layer", LAYERS)
def test_a_layer_imports_only_what_comes_before_it(layer):
    assert layers_used_by(layer) <= set(LAYERS[: LAYERS.index(layer) + 1])


def test_findings_never_see_the_model():
    assert not (layers_used_by("findings") | layers_used_by("features")) & {"models", "curves"}


def test_only_the_site_draws_and_never_through_pyplot():
    assert not [name for name in imports(*LAYERS[: LAYERS.index("site")]) if name.startswith("matplotlib")]
    assert not [name for name in imports(*LAYERS) if name.startswith("matplotlib.pyplot")]


def test_nothing_private_is_imported():
    assert not [name for name in imports(*LAYERS) if re.search(r"\._[^_]", name)]


def test_no_two_modules_define_the_same_public_name():
    """A command has the name of the function that it calls."""
    names = Counter(
        name
        for file, tree in MODULES.items()
        for node in tree.body
        if layer_of(file) != "cli"
        for target in getattr(node, "targets", [getattr(node, "target", node)])
        if not (name := getattr(target, "name", getattr(target, "id", "_"))).startswith("_")
    )
    assert [name for name, count in names.items() if count > 1] == []

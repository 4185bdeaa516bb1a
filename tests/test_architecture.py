"""Data flows one way, so imports do too. Each name means one thing."""

import ast
import re
from collections import Counter
from pathlib import Path

import pytest
from jinja2 import Environment, nodes

import pdreport
from pdreport.site.names import BUNDLE

ROOT = Path(pdreport.__file__).parent
LAYERS = """
    version arrays errors shared_state progress quiet threads memory links report numerals options config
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


WORDING = {file: tree for file, tree in MODULES.items() if layer_of(file) in ("site", "terminal")}


def test_the_site_has_no_threshold_or_test_to_use():
    used = set(imports("site", "terminal"))
    assert not [name for name in used if re.match(r"pdreport.findings|statistics|scipy", name)]
    # The table of rows and a notebook's figures ask the model for more, and conclude nothing.
    assert {name.split(".")[-1] for name in used if name.startswith("pdreport.analysis")} == {"Analysis", "Live"}


def test_the_site_compares_no_measured_number_and_reads_none_of_its_prose():
    """It may count, take a sign, and lay a figure out."""
    measured = r"\.(low|high|share|explained|average|disagreement|movement|extrapolated|start_share|sd|h|recovery)\b"
    for file, tree in WORDING.items():
        for node in ast.walk(tree):
            code = ast.unparse(node) if isinstance(node, ast.Compare | ast.Call) else ""
            if isinstance(node, ast.Compare) and {type(op) for op in node.ops} & {ast.Lt, ast.LtE, ast.Gt, ast.GtE}:
                assert not re.search(measured, code), (file, code)
                assert "figures" in file.parts or not re.search(r"\d\.\d|\de-| / ", code), (file, code)
            assert not re.search(r"(sentence|_text\(.*\)|short|long)\.(startswith|endswith|split|partition)\(", code)
            assert not re.search(r"\.(startswith|endswith)\('[A-Z]|' in \S*(sentence|_text\()", code), (file, code)


def test_no_template_compares_a_measured_number():
    for file in (BUNDLE / "templates").glob("*.md"):
        tree = Environment().parse(file.read_text(encoding="utf-8"))
        assert not [node for node in tree.find_all(nodes.Const) if isinstance(node.value, float)], file
        for node in tree.find_all(nodes.Compare):
            if {operand.op for operand in node.ops} & {"lt", "lteq", "gt", "gteq"}:
                assert "length" in [one.name for one in node.find_all(nodes.Filter)], (file, node.lineno)

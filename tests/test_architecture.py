"""Data flows one way, so imports do too."""

import ast
from pathlib import Path

import pytest

import pdreport

ROOT = Path(pdreport.__file__).parent
BASE = {"report", "errors", "options", "arrays", "progress", "bundled", "layout", "processes", "config"}
MAY_IMPORT = {
    "report": set(),
    "inputs": BASE,
    "engine": BASE | {"inputs"},
    "findings": BASE | {"engine.grids", "engine.ale", "engine.surfaces"},
    "words": BASE | {"findings.comparison"},
    "analysis": BASE | {"inputs", "engine", "findings", "words", "__version__"},
    "figures": BASE | {"words", "findings.comparison"},
    "pages": BASE | {"words", "findings.comparison"},
    "publish": BASE | {"analysis", "figures", "pages", "findings.comparison"},
    **dict.fromkeys(BASE - {"report"}, BASE),
}


def imports(layer):
    for file in [*ROOT.glob(f"{layer}.py"), *ROOT.glob(f"{layer}/**/*.py")]:
        for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
            if isinstance(node, ast.ImportFrom):
                yield from (f"{node.module}.{name.name}" for name in node.names)
            elif isinstance(node, ast.Import):
                yield from (name.name for name in node.names)


@pytest.mark.parametrize("layer", sorted(MAY_IMPORT))
def test_a_layer_imports_only_what_comes_before_it(layer):
    allowed = tuple(f"pdreport.{name}." for name in (layer, *MAY_IMPORT[layer]))
    found = set(imports(layer))
    assert found and not {name for name in found if name.startswith("pdreport.") and not f"{name}.".startswith(allowed)}


@pytest.mark.parametrize("layer", sorted(MAY_IMPORT))
def test_only_figures_draw_and_never_through_pyplot(layer):
    banned = "matplotlib.pyplot" if layer == "figures" else "matplotlib"
    assert not [name for name in imports(layer) if name.startswith(banned)]

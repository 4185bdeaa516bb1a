"""Partial dependence and ICE reports that find the effects an average hides."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from pdreport.api import analyze, build, compare, explain, ice, load, plot, render, review
from pdreport.errors import InputError
from pdreport.progress import Progress
from pdreport.report.effects import Effect, Feature, Subgroup
from pdreport.report.explanation import Explanation
from pdreport.report.measures import Check
from pdreport.report.schema import Report
from pdreport.report.values import Condition
from pdreport.version import __version__

if TYPE_CHECKING:
    from pdreport.analysis.ice import Curves
    from pdreport.report.comparison import Comparison

__all__ = [
    "Check",
    "Comparison",
    "Condition",
    "Curves",
    "Effect",
    "Explanation",
    "Feature",
    "InputError",
    "Progress",
    "Report",
    "Subgroup",
    "__version__",
    "analyze",
    "build",
    "compare",
    "explain",
    "ice",
    "load",
    "plot",
    "render",
    "review",
]

# These import NumPy, which `pdreport --help` should not wait for.
_ON_DEMAND = {"Curves": "pdreport.analysis.ice", "Comparison": "pdreport.report.comparison"}


def __getattr__(name: str) -> Any:
    if name not in _ON_DEMAND:
        raise AttributeError(f"module 'pdreport' has no attribute {name!r}")
    return getattr(import_module(_ON_DEMAND[name]), name)


def __dir__() -> list[str]:
    return [*globals(), *_ON_DEMAND]

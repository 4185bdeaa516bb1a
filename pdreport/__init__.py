"""Partial dependence and ICE reports that find the effects an average hides."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from pdreport.analysis.ice import Curves
    from pdreport.api import analyze, build, compare, explain, ice, load, plot, render, review
    from pdreport.errors import InputError
    from pdreport.progress import Progress
    from pdreport.report.comparison import Comparison
    from pdreport.report.effects import Effect, Feature, Subgroup
    from pdreport.report.explanation import Explanation
    from pdreport.report.measures import Check
    from pdreport.report.schema import Report
    from pdreport.report.values import Condition
    from pdreport.version import __version__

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

_HOMES = (
    "version",
    "api",
    "report.effects",
    "report.measures",
    "report.explanation",
    "report.comparison",
    "analysis.ice",
)
"""The modules that hold those names, the quickest to import first."""


def __getattr__(name: str) -> Any:
    """Names load on first use, so that a worker's process imports only what it runs."""
    if name not in __all__:
        raise AttributeError(f"module 'pdreport' has no attribute {name!r}")
    modules = (import_module(f"pdreport.{home}") for home in _HOMES)
    return next(getattr(module, name) for module in modules if hasattr(module, name))


def __dir__() -> list[str]:
    return [*globals(), *__all__]

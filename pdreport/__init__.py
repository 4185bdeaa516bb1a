"""Partial dependence and ICE reports that find the effects an average hides."""

from pdreport.api import analyze, build, compare, ice, load, plot, render
from pdreport.errors import InputError
from pdreport.report import Report

__version__ = "0.1.0"
__all__ = ["InputError", "Report", "analyze", "build", "compare", "ice", "load", "plot", "render"]

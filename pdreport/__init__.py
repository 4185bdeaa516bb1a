"""Partial dependence and ICE reports that find the effects an average hides."""

__version__ = "0.1.0"

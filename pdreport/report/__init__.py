"""The results of an analysis: their schema, their stored form, and what changed between two."""

from pdreport.report.schema import Report

__all__ = ["Report"]

"""Stored reports of any format, as today's."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from pdreport.analysis.conclusions import conclude
from pdreport.findings.thresholds import ENOUGH_ROWS
from pdreport.options import MIN_LEVEL_ROWS
from pdreport.report.effects import Effect, Moves
from pdreport.report.moves import measure_moves
from pdreport.report.schema import Report
from pdreport.report.stored import read_report

_MAY_MATTER = ("It looks like", "It has fewer than two levels", "--features", "The model raised", "The model answered")
"""The first files of format 1 have no `may_matter`. Their fixed reasons for an input that may matter begin so."""


def load_report(path: Path) -> Report:
    report, version = read_report(path)
    return _from_format_1(report) if version == 1 else report


def _from_format_1(report: Report) -> Report:
    """It holds numbers and verdicts, from which the other conclusions follow."""
    features = [replace(one, effects=[*map(_completed, one.effects)]) for one in report.features]
    skipped = [replace(one, may_matter=one.may_matter or one.reason.startswith(_MAY_MATTER)) for one in report.skipped]
    checks = [replace(check, of_breakers=check.rows >= MIN_LEVEL_ROWS) for check in report.checks]
    return conclude(replace(report, features=features, skipped=skipped, checks=checks), lambda _: report.pairs)


def _completed(effect: Effect) -> Effect:
    effect = replace(effect, segments=[replace(one, few=one.rows < ENOUGH_ROWS) for one in effect.segments])
    if effect.moves != Moves():
        return effect
    # The first files lack the rows' moves, so those of the drawn curves stand for them.
    group = np.array(effect.sample.subgroup)
    weights = np.array([one.share for one in effect.subgroups]).clip(1e-9)[group] / np.bincount(group)[group]
    return replace(effect, moves=measure_moves(np.array(effect.sample.ice), weights, effect.contrast, 0))

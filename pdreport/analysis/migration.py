"""Stored reports of any format, as today's."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from pdreport.analysis.conclusions import conclude
from pdreport.findings.thresholds import ENOUGH_ROWS, ROUNDING
from pdreport.options import MIN_LEVEL_ROWS
from pdreport.report.conclusions import Mention
from pdreport.report.effects import Effect, Family, Moves
from pdreport.report.moves import measure_moves
from pdreport.report.review import claim_of
from pdreport.report.schema import Report
from pdreport.report.stored import read_report
from pdreport.report.texts import SignOff, Texts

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
    report = replace(report, features=features, skipped=skipped, checks=checks, texts=_with_subjects(report))
    families = [Family(feature.name, [feature.name]) for feature in report.ranked]
    return conclude(replace(report, other_outputs=_other_outputs(report), families=families), lambda _: report.pairs)


def _with_subjects(report: Report) -> Texts:
    """Its sign-offs stand under the ids of their findings. A bare note approves the finding as it is stored."""
    texts, sign_offs = report.texts, {}
    for feature, effect in report.findings:
        if (name := str(effect.id)) in texts.sign_offs or name in texts.reviewed:
            one = texts.sign_offs.get(name) or SignOff(texts.reviewed[name])
            claim = one.claim or claim_of(report, feature, effect)
            sign_offs[name] = replace(one, about=Mention(feature.name, effect.output), digest=claim.digest)
    return replace(texts, sign_offs=texts.sign_offs | sign_offs)


def _other_outputs(report: Report) -> int:
    """It does not say how many `--class` left out, but all classes' chances add up to 1."""
    whole = report.model.task == "multiclass" and sum(output.mean for output in report.outputs) > 1 - ROUNDING
    lone = report.model.task in ("binary", "score") and len(report.outputs) == 1
    return int(bool(report.options.get("classes")) and not (whole or lone))


def _completed(effect: Effect) -> Effect:
    effect = replace(effect, segments=[replace(one, few=one.rows < ENOUGH_ROWS) for one in effect.segments])
    if effect.moves != Moves():
        return effect
    # The first files lack the rows' moves, so those of the drawn curves stand for them.
    group = np.array(effect.sample.subgroup)
    weights = np.array([one.share for one in effect.subgroups]).clip(1e-9)[group] / np.bincount(group)[group]
    return replace(effect, moves=measure_moves(np.array(effect.sample.ice), weights, effect.contrast, 0))

"""Two reports in one figure: a feature's curves, and how its values are spread."""

import numpy as np
from matplotlib.axes import Axes

from pdreport.report.comparison import Drift, Shift
from pdreport.site.figures.effect import draw_view
from pdreport.site.figures.rows import Dots, draw_rows_of
from pdreport.site.figures.style import GROUPS
from pdreport.site.figures.views import Curve, View, change_title, outcome_title
from pdreport.site.words.accuracy import band_name
from pdreport.site.words.rules import rule_text
from pdreport.site.words.voice import Voice


def draw_overlay(ax: Axes, voice: Voice, shift: Shift, names: tuple[str, str]) -> None:
    """On the new grid. Where a group has changed more than the average has, it is the one that is drawn."""
    (feature, effect), who = shift.new, "" if shift.group is None else rule_text(voice, shift.group)
    old, new = np.array(shift.curves, dtype=float)
    curves = [Curve(names[0], GROUPS[1], old, dashed=True), Curve(names[1], GROUPS[0], new)]
    title = change_title(voice, effect.output, f"where {who}") if who else outcome_title(voice, effect.output)
    draw_view(ax, View(voice, feature, effect.output, title, curves, is_change=bool(who)))


def draw_drift(ax: Axes, voice: Voice, drift: Drift, names: tuple[str, str]) -> None:
    feature = voice.report.by_name[drift.feature]
    rows = [(band_name(voice, feature, conditions), "") for conditions in drift.bins]
    series = [Dots(names[0], GROUPS[1], drift.shares[0], "s"), Dots(names[1], GROUPS[0], drift.shares[1])]
    draw_rows_of(ax, voice, None, rows, series, (voice.axis_name(feature.name), "Share of the rows, roughly"))

"""Who reacts how: the groups of a finding, and those that the reader chose."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from matplotlib.axes import Axes

from pdreport.errors import counted
from pdreport.numerals import capital, number, percent
from pdreport.report.effects import Effect, Feature, Sample, Segment, Subgroup
from pdreport.report.measures import Gap
from pdreport.report.values import Estimate
from pdreport.site.figures.effect import draw_view
from pdreport.site.figures.readout import record
from pdreport.site.figures.rows import Dots, dots_key, dots_limits, draw_rows_of, real_and_predicted
from pdreport.site.figures.style import GREY, GROUPS, draw_key, frame, key_height, outcome_ticks, set_ticks, strokes
from pdreport.site.figures.views import change_title, outcome_title, view_of
from pdreport.site.names import INK
from pdreport.site.words.gaps import errors_by_level
from pdreport.site.words.rules import group_letter, group_name, rule_text
from pdreport.site.words.sentences import action
from pdreport.site.words.voice import Voice

_MOST_LABELLED, _MOST_TICKS = 4, 6


def draw_who(ax: Axes, voice: Voice, feature: Feature, effect: Effect) -> None:
    """A few groups, each named where it is drawn."""
    drawn, groups = effect.reading.drawn or range(len(effect.subgroups))[:_MOST_LABELLED], effect.subgroups
    names = [group_name(voice, effect, one) if at in drawn else None for at, one in enumerate(groups)]
    if voice.on_line(feature) or not effect.has_groups:
        draw_view(ax, view_of(voice, feature, effect, "centered", names))
        return
    rows = [(str(names[at]), voice.share(groups[at].share)) for at in drawn] + [("Average", "")]
    changes = [*(groups[at].change for at in drawn), effect.change]
    _draw_changes(ax, voice, feature, effect, effect.output, rows, changes, [*(GROUPS[at] for at in drawn), GREY])


def draw_lettered(ax: Axes, voice: Voice, feature: Feature, effect: Effect, kind: str) -> None:
    """Every group, with the rules written under the figure."""
    letters = [*map(group_letter, range(len(effect.subgroups)))]
    key = [
        (f"{letters[at]}: {rule_text(voice, one.conditions)}", GROUPS[at]) for at, one in enumerate(effect.subgroups)
    ]
    draw_view(
        ax, view_of(voice, feature, effect, kind, letters), key if effect.has_groups and kind != "average" else []
    )


def draw_segments(
    ax: Axes, voice: Voice, feature: Feature, effect: Effect, segments: list[Segment], kind: str | None = None
) -> bool:
    """Curves in colours while those can be told apart, and otherwise each group's change. Returns which.

    With a `kind`, as for a notebook, there may be more curves, which are numbered.
    """
    names = [voice.group(one.column, one.level) for one in segments]
    most = len(GROUPS) if kind else _MOST_LABELLED
    if not 2 <= len(segments) <= most or not any(one.ice for one in segments):
        order = np.argsort([-one.change.value for one in segments], kind="stable")
        rows = [(names[at], "too few to judge" if segments[at].few else "") for at in order]
        colours = [GREY if segments[at].few else GROUPS[0] for at in order]
        _draw_changes(
            ax, voice, feature, segments[0], effect.output, rows, [segments[at].change for at in order], colours
        )
        return False
    ice = [curve for one in segments for curve in one.ice]
    sample = Sample(ice, [at for at, one in enumerate(segments) for _ in one.ice], ["0" * len(feature.grid)] * len(ice))
    groups = [Subgroup([], one.rows, 0, one.curve, one.change, []) for one in segments]
    grouped = replace(effect, sample=sample, subgroups=groups, contrast=segments[0].contrast)
    marks = [str(at + 1) for at in range(len(names))] if kind else names
    key = [(f"{at + 1}: {name}", GROUPS[at]) for at, name in enumerate(names) if kind]
    draw_view(ax, view_of(voice, feature, grouped, kind or "centered", marks), key)
    return True


def _draw_changes(
    ax: Axes,
    voice: Voice,
    feature: Feature,
    compared: Effect | Segment,
    output: str,
    rows: Sequence[tuple[str, str]],
    changes: Sequence[Estimate],
    colours: Sequence[str],
) -> None:
    titles = capital(action(voice, feature, compared)), change_title(voice, output, "")
    draw_rows_of(ax, voice, output, rows, [Dots("Change", colours, changes)], titles, change=True)


def draw_gap(ax: Axes, voice: Voice, gap: Gap) -> None:
    ordered = gap.over_time or len(gap.levels) <= len(GROUPS)
    levels = gap.levels if ordered else sorted(gap.levels, key=lambda one: -one.mean_prediction.value)
    series = real_and_predicted(
        [one.outcome.observed if one.outcome else None for one in levels], [one.mean_prediction for one in levels]
    )
    title = f"{outcome_title(voice, gap.output, real=len(series) > 1)}, on average"
    if gap.over_time:
        _draw_periods(ax, voice, gap, series, title, voice.report.output(gap.output).sd, voice.probability)
    else:
        names = [(voice.group(gap.column, one.level), counted(one.rows, "row")) for one in levels]
        draw_rows_of(ax, voice, gap.output, names, series, (voice.grouping(gap.column), title))


def draw_error_over_time(ax: Axes, voice: Voice, gap: Gap) -> None:
    name, errors = errors_by_level(voice, gap)
    least = max(one.value for one in errors if one) / 2 or 1
    _draw_periods(ax, voice, gap, [Dots(name, INK, errors)], name, least, False)


def _draw_periods(
    ax: Axes, voice: Voice, gap: Gap, series: Sequence[Dots], title: str, least: float, probability: bool
) -> None:
    names, key, limits = [one.level for one in gap.levels], dots_key(series), dots_limits(series, least)
    x, step = np.arange(len(names), dtype=float), -(-len(names) // _MOST_TICKS) + (max(map(len, names)) > 8)
    ax.set(xlim=(-0.5, len(x) - 0.5), ylim=limits)
    ax.yaxis.grid(True)
    ax.xaxis.grid(False)
    set_ticks(ax.xaxis, x[::step], names[::step])
    left = outcome_ticks(ax.yaxis, limits, probability=probability)
    frame(ax, top=title, below=voice.grouping(gap.column), left=left, right=24, footer=key_height(key))
    for one in series:
        ax.plot(*strokes(x[:, None], one.table[:, 1:]), color=one.colour, lw=1.2, alpha=0.6)
        ax.plot(x, one.table[:, 0], f"{one.marker}-", color=one.colour, lw=1.8, ms=5, gid=one.name)
        record(
            ax,
            one.name,
            (x, one.table[:, 0]),
            [(name, name) for name in names],
            one.table[:, 0],
            percent if probability else number,
        )
    draw_key(ax, key)

"""Figures that explain themselves, for use away from a report's pages."""

from matplotlib import font_manager, rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from pdreport.errors import InputError, did_you_mean
from pdreport.figures.effect import draw_effect
from pdreport.figures.style import GROUPS, RC, wrapped
from pdreport.report import Effect, Feature, Report
from pdreport.words.rules import group_letter, rule_text
from pdreport.words.voice import Voice

KINDS = ("both", "average", "individual", "centered", "slopes")

_LINE = 15
_WIDE_FONTS = (
    *("Noto Sans CJK KR", "Noto Sans CJK JP", "Noto Sans CJK SC", "NanumGothic"),
    *("Malgun Gothic", "Microsoft YaHei", "Apple SD Gothic Neo", "Hiragino Sans", "Arial Unicode MS"),
)


def feature_figure(report: Report, name: str, kind: str, output: str | None) -> Figure:
    if name not in report.by_name:
        raise InputError(f"The report has no curves for {name!r}.{did_you_mean(str(name), report.by_name)}")
    if kind not in KINDS:
        raise InputError(f"kind is {kind!r}; expected one of {', '.join(KINDS)}.{did_you_mean(kind, KINDS)}")
    feature = report.by_name[name]
    effects = {effect.output: effect for effect in feature.effects}
    if output is not None and output not in effects:
        raise InputError(f"output is {output!r}; expected one of {', '.join(effects)}.")
    installed = {font.name for font in font_manager.fontManager.ttflist}
    with rc_context({**RC, "font.family": ["DejaVu Sans", *(font for font in _WIDE_FONTS if font in installed)]}):
        figure = Figure()
        effect = feature.lead if output is None else effects[output]
        draw_with_key(figure.add_axes((0, 0, 1, 1)), Voice(report), feature, effect, kind)
    return figure


def draw_with_key(ax: Axes, voice: Voice, feature: Feature, effect: Effect, kind: str) -> None:
    """The figure, with the groups' rules written under it."""
    groups = effect.subgroups if effect.is_finding and kind != "average" else []
    draw_effect(ax, voice, feature, effect, kind, footer=_LINE * len(groups))
    for index, group in enumerate(groups):
        rule = wrapped(f"{group_letter(index)}: {rule_text(voice, group.conditions)}", 68)
        place = (8, 6 + _LINE * (len(groups) - 1 - index))
        ax.annotate(rule, place, xycoords="figure points", color=GROUPS[index], size=10)

"""`pdreport.plot`: a report's figures for a Python caller."""

import io
from collections.abc import Sequence
from dataclasses import dataclass, replace
from numbers import Integral
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.text import Text

from pdreport.errors import InputError, did_you_mean
from pdreport.report.effects import Effect, Feature, Pair, Sample
from pdreport.report.schema import Report
from pdreport.site.figures.groups import draw_lettered, draw_segments
from pdreport.site.figures.observed import draw_observed
from pdreport.site.figures.pair import draw_pair
from pdreport.site.figures.style import WIDTH, house_style, outcome_ticks, own_axes
from pdreport.site.words.voice import Voice

if TYPE_CHECKING:
    from pdreport.analysis.source import Live

KINDS = ("both", "average", "individual", "centered", "slopes")
_WIDE_FONTS = (
    *("Noto Sans CJK KR", "Noto Sans CJK JP", "Noto Sans CJK SC", "NanumGothic"),
    *("Malgun Gothic", "Microsoft YaHei", "Apple SD Gothic Neo", "Hiragino Sans", "Arial Unicode MS"),
)
_MOST_ACROSS, _LINES = 3, 60
_PANEL, _MARGINS, _LINE = (4.3, 2.6), 1.1, 0.19
"""In inches: a panel's least width and height, the room above and below it, and a line of text."""


class ShownFigure(Figure):
    """It displays in a notebook with no need of pyplot or of `%matplotlib`."""

    def _repr_png_(self) -> bytes:
        file = io.BytesIO()
        self.savefig(file, format="png", dpi=110)
        return file.getvalue()


def plot_figure(
    report: Report, wanted: Any, kind: str, output: Any, ax: Any, lines: int | None, color_by: Any
) -> Figure:
    if kind not in (known := (*KINDS, "observed")):
        raise InputError(f"kind is {kind!r}; expected one of {', '.join(known)}.{did_you_mean(kind, known)}")
    if output is not None and str(output) not in (names := [one.name for one in report.outputs]):
        raise InputError(f"output is {output!r}; expected one of {', '.join(names)}.")
    if lines is not None and not (isinstance(lines, Integral) and lines >= 1):
        raise InputError(f"lines is {lines!r}; expected a whole number from 1 up. For none, use kind='average'.")
    single = isinstance(wanted, str | Integral) or (isinstance(wanted, tuple) and len(wanted) == 2)
    items, plotter = [wanted] if single else list(wanted), _Plotter(report, kind, output, lines, color_by)
    installed = {font.name for font in font_manager.fontManager.ttflist}
    with house_style([font for font in _WIDE_FONTS if font in installed]):
        axes = _new_axes(len(items), single) if ax is None else [*np.ravel(ax)]
        if len(axes) < len(items) or not items:
            raise InputError(f"There are {len(items)} things to draw and {len(axes)} axes; expected one for each.")
        shared = [each for item, each in zip(items, axes, strict=False) if plotter.draw(each, item)]
        if len(shared) > 1 and kind != "slopes":
            plotter.share_scale(shared)
        if ax is None and not single:
            _size_panels(axes, wide=len(shared) < len(items))
    figure = axes[0].figure.figure
    assert isinstance(figure, Figure)
    return figure


def _new_axes(count: int, single: bool) -> Sequence[Axes]:
    if single:
        return [own_axes(ShownFigure())]
    across = min(max(count, 1), _MOST_ACROSS if count != 4 else 2)
    down = -(-max(count, 1) // across)
    figure = ShownFigure(layout="constrained")
    grid = figure.add_gridspec(down, across)
    return [figure.add_subplot(grid[at]) for at in range(count)]


def _size_panels(axes: Sequence[Axes], *, wide: bool) -> None:
    """Each row as tall as its labels and keys need. Levels and pairs need `wide` panels."""
    figure, grid = axes[0].figure, axes[0].get_gridspec()
    assert isinstance(figure, Figure) and grid is not None
    rows = [axes[at : at + grid.ncols] for at in range(0, len(axes), grid.ncols)]

    def lines(texts: Sequence[Text]) -> list[int]:
        return [1 + text.get_text().count("\n") for text in texts]

    labels = [[lines(ax.get_yticklabels()) for ax in row] for row in rows]
    heights = [max(_PANEL[1], *(_LINE * len(each) * (max(each, default=0) + 0.2) for each in row)) for row in labels]
    keys = [max(sum(lines(key.get_texts())) if (key := ax.get_legend()) else 0 for ax in row) for row in rows]
    grid.set_height_ratios(heights)
    width = WIDTH + 0.3 if wide else _PANEL[0]
    figure.set_size_inches(width * grid.ncols, sum(heights) + _LINE * sum(keys) + _MARGINS * len(rows))


@dataclass(frozen=True)
class _Plotter:
    report: Report
    kind: str
    output: Any
    lines: int | None
    color_by: Any

    def draw(self, ax: Axes, item: Any) -> bool:
        """Whether the prediction is on the vertical axis."""
        voice = Voice(self.report)
        if isinstance(item, tuple | list):
            draw_pair(ax, voice, self._pair([self._feature(one).name for one in item]))
            return False
        feature = self._feature(item)
        effect = feature.lead if self.output is None else self.report.effect(feature.name, str(self.output))
        if self.kind == "observed" and not effect.observed:
            raise InputError("kind='observed' needs a report with labels, of a model that predicts their mean.")
        if self.kind == "observed":
            draw_observed(ax, voice, feature, effect)
            return voice.on_line(feature)
        if self.color_by is None:
            draw_lettered(ax, voice, feature, replace(effect, sample=self._sample(feature, effect)), self.kind)
            return voice.on_line(feature)
        segments = [one for one in effect.segments if isinstance(self.color_by, str) and one.column == self.color_by]
        if not segments or self.lines:
            segments = self._live("color_by").segments(feature.name, effect, self.color_by, self.lines or _LINES)
        return draw_segments(ax, voice, feature, effect, segments, self.kind) and voice.on_line(feature)

    def share_scale(self, axes: list[Axes]) -> None:
        ends = np.array([ax.get_ylim() for ax in axes])
        limits = float(ends.min()), float(ends.max())
        for ax in axes if self.report.model.gives_probability or len(self.report.outputs) == 1 else ():
            ax.set_ylim(limits)
            outcome_ticks(
                ax.yaxis, limits, probability=self.report.model.gives_probability, change=self.kind == "centered"
            )

    def _feature(self, item: Any) -> Feature:
        """By its name, or by the position of its column."""
        places = {int(one.stem.partition("-")[0]): one for one in self.report.features}
        feature = self.report.by_name.get(str(item)) or (places.get(int(item)) if isinstance(item, Integral) else None)
        if feature is None:
            raise InputError(f"The report has no curves for {item!r}.{did_you_mean(str(item), self.report.by_name)}")
        return feature

    def _sample(self, feature: Feature, effect: Effect) -> Sample:
        if self.lines is None:
            return effect.sample
        if self.report.live is not None or self.lines > len(effect.sample.ice):
            return self._live(f"More than {len(effect.sample.ice)} lines").single_rows(feature.name, effect, self.lines)
        kept = np.linspace(0, len(effect.sample.ice) - 1, self.lines).astype(int)
        stored = effect.sample
        return Sample(
            [stored.ice[at] for at in kept], [stored.subgroup[at] for at in kept], [stored.far[at] for at in kept]
        )

    def _pair(self, names: list[str]) -> Pair:
        if len(set(names)) != 2 or len(names) != 2:
            raise InputError(f"A pair is two different features; got {names}.")
        pairs = [pair for pair in self.report.pairs if set(pair.features) == set(names)]
        if not any(self.output is None or pair.output == str(self.output) for pair in pairs):
            pairs = self._live("A pair that the report lacks").pairs((names[0], names[1]))
        pairs = [pair for pair in pairs if self.output is None or pair.output == str(self.output)]
        return max(pairs, key=lambda pair: pair.h / self.report.output(pair.output).sd)

    def _live(self, what: str) -> "Live":
        live: Live | None = self.report.live
        if live is None:
            raise InputError(
                f"{what} needs the model, which a stored report lacks. Use the result of pdreport.analyze."
            )
        return live

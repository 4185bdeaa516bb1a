"""What each kind of figure shows of a feature, before any drawing."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from pdreport.arrays import Bools, Floats
from pdreport.numerals import capital, number
from pdreport.report.effects import Effect, Feature, urgency
from pdreport.report.values import Value
from pdreport.site.figures.ruler import places_of
from pdreport.site.figures.style import GREY, GROUPS, padded
from pdreport.site.names import INK
from pdreport.site.words.voice import Voice

_EVERY_STEP, _SLOPE_STEPS, _STEEP = 31, 10, 0.12


@dataclass(frozen=True)
class Curve:
    name: str
    colour: str
    values: Floats
    """(points,) for a bold curve, and (rows, points) for thin ones."""
    far: Bools | None = None
    """Like the values: where no real rows are."""
    dashed: bool = False


@dataclass(frozen=True)
class View:
    """Curves over one feature's grid."""

    voice: Voice
    feature: Feature
    output: str
    title: str
    bold: Sequence[Curve]
    thin: Sequence[Curve] = ()
    band: Floats | None = None
    """(2, points): the lower and upper ends of the band from refits."""
    is_change: bool = False
    steps: Floats | None = None
    """The places of the points, if they are not the grid's."""
    least: float = 1
    """The shortest axis, in standard deviations of the prediction, so that a small effect looks small."""
    bare: bool = False
    """The values are no predictions, and have no unit."""
    marked: int | None = None
    """A point of the last bold curve to ring."""

    @cached_property
    def limits(self) -> tuple[float, float]:
        shown = [*(curve.values for curve in (*self.bold, *self.thin)), *([] if self.band is None else [self.band])]
        low, high = min(np.nanmin(part) for part in shown), max(np.nanmax(part) for part in shown)
        least = self.least * (1 if self.bare else self.voice.report.output(self.output).sd)
        return padded(float(low), float(high), least, (0, 1) if self.voice.probability and not self.is_change else None)

    def show(self, value: float) -> str:
        if self.bare:
            return number(value, 2)
        return (self.voice.change if self.is_change else self.voice.level)(self.output, value)


def outcome_title(voice: Voice, output: str, *, real: bool = False) -> str:
    """With `real`, the axis has real outcomes too."""
    outcome, unit = voice.outcome(output).removeprefix("predicted " * real), voice.label(output).unit
    return capital(outcome) + (f" ({unit})" if unit and not voice.probability else "")


def change_title(voice: Voice, output: str, against: str, *, real: bool = False) -> str:
    unit = "points" if voice.probability else voice.label(output).unit
    return (
        f"Change in {voice.outcome(output).removeprefix('predicted ' * real)}{f' ({unit})' if unit else ''} {against}"
    )


def grid_words(voice: Voice, feature: Feature) -> list[tuple[Value, str]]:
    name = voice.name(feature.name)
    return [(value, f"{name}: {voice.value(feature.name, value, unit=True)}") for value in feature.grid]


def _far(effect: Effect) -> Bools:
    far: Bools = np.array([list(row) for row in effect.sample.far]) == "1"
    return far


def effect_view(voice: Voice, feature: Feature, effect: Effect, *, rows: bool = True) -> View:
    """The average, and the family's curve. Rows' curves are moved to the average's level, so that their shapes show."""
    pd, fits, mass = np.array(effect.pd), effect.fits, np.array(feature.mass) + 1e-9
    bold = [Curve("Changed alone" if effect.together else "Average", INK, pd)]
    if effect.together:
        bold.append(Curve("With its family", GROUPS[0], np.array(effect.together)))
    elif effect.ale and (effect.ale_disagrees or not rows):
        bold.append(Curve("ALE", GROUPS[6], np.array(effect.ale, dtype=float), dashed=True))
    ice = np.array(effect.sample.ice)
    ice += np.average(pd - ice, axis=1, weights=mass)[:, None]
    thin = [Curve("ice-0", GREY, ice, _far(effect))] if rows else []
    thin += [Curve("fits", GROUPS[2], np.array(fits.curves))] if fits else []
    band = np.mean(fits.curves, axis=0) + np.outer([-1, 1], fits.margin) if fits and fits.margin else None
    return View(voice, feature, effect.output, outcome_title(voice, effect.output), bold, thin, band)


def outputs_view(voice: Voice, feature: Feature) -> View:
    """Every output, in one order. Of more than there are colours, those that move most."""
    kept = sorted(feature.effects, key=urgency)[: len(GROUPS)]
    bold, thin, bare = [], [], voice.report.model.task == "regression" and not voice.report.model.quantiles
    for colour, effect in zip(GROUPS, (one for one in feature.effects if one in kept), strict=False):
        output = voice.report.output(effect.output)
        joint, alone = (
            (np.array(one.pd) - bare * output.mean) / (output.sd if bare else 1) for one in (effect.jointly, effect)
        )
        bold.append(Curve(voice.which(effect.output), colour, joint))
        thin += [Curve("alone", colour, alone[None])] if effect.together else []
    title = (
        "Distance from each one's mean, in standard deviations"
        if bare
        else "Chance"
        if voice.probability
        else "Prediction"
    )
    return View(voice, feature, kept[0].output, title, bold, thin, is_change=bare, bare=bare)


def view_of(voice: Voice, feature: Feature, effect: Effect, kind: str, names: Sequence[str | None]) -> View:
    """`names` has one for each group, or None to leave it out."""
    if kind == "average":
        return effect_view(voice, feature, effect, rows=False)
    view = View(
        voice, feature, effect.output, outcome_title(voice, effect.output), [], is_change=kind in ("centered", "slopes")
    )
    far, start = _far(effect), effect.contrast[0]
    shape: Callable[[Floats], Floats] = np.asarray
    if kind == "centered":
        against = f"from {voice.name(feature.name)}\xa0=\xa0{voice.value(feature.name, feature.grid[start], unit=True)}"
        shape = lambda y: y - y[..., [start]]  # noqa: E731
    elif kind == "slopes" and voice.on_line(feature):
        against, places = (
            "per day" if feature.kind == "date" else f"per unit of {voice.name(feature.name)}",
            places_of(feature),
        )
        steps, far, shape = _slopes(places, far, np.array([effect.pd, *(group.curve for group in effect.subgroups)]))
        view = replace(view, steps=steps, least=2 / float(np.nanmax(places) - np.nanmin(places)))
    elif kind == "slopes":
        against = "from the row's mean over levels"
        shape = lambda y: y - y.mean(axis=-1, keepdims=True)  # noqa: E731
    ice, member, bold, thin = shape(np.array(effect.sample.ice)), np.array(effect.sample.subgroup), [], []
    for at, (group, name) in enumerate(zip(effect.subgroups, names, strict=True)):
        colour, own = GROUPS[at] if effect.has_groups else GREY, member == at
        thin += [Curve(f"ice-{at}", colour, ice[own], far[own])] if name and own.any() else []
        if name and effect.has_groups:
            bold.append(Curve(name, colour, shape(np.array(group.curve)), 2 * far[own].sum(axis=0) > own.sum()))
    bold = [] if kind == "individual" else [*bold, Curve("Average", INK, shape(np.array(effect.pd)))]
    return replace(
        view, bold=bold, thin=thin, title=change_title(voice, effect.output, against) if view.is_change else view.title
    )


def _slopes(places: Floats, far: Bools, curves: Floats) -> tuple[Floats, Bools, Callable[[Floats], Floats]]:
    """Level over each step. On a long grid a tree's slope between neighbours is mostly noise, so steps are joined,
    but never one in which PD, or a group's curve, makes much of its change."""
    on = np.flatnonzero(np.isfinite(places))
    count, moves = len(on), np.abs(np.diff(curves[:, on]))
    steep = np.flatnonzero((moves > _STEEP * np.ptp(curves[:, on], axis=1).max()).any(axis=0))
    even = np.linspace(0, count - 1, count if count <= _EVERY_STEP else _SLOPE_STEPS + 1).round().astype(int)
    edges = on[np.unique(np.r_[even, steep, steep + 1])]
    step = np.arange(len(edges) - 1).repeat(2)
    far = (far[:, edges[1:]] & far[:, edges[:-1]])[:, step]
    return places[edges].repeat(2)[1:-1], far, lambda y: (np.diff(y[..., edges]) / np.diff(places[edges]))[..., step]


def level_ranks(feature: Feature, heights: Sequence[float] | Floats) -> Floats:
    """Each level's place from the top: by its effect, unless the levels have an order of their own."""
    order = np.argsort(-np.array(heights), kind="stable") if feature.kind == "categorical" else np.arange(len(heights))
    return np.argsort(order) * 1.0

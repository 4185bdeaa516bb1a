"""What each kind of figure shows of one effect, before any drawing."""

from collections.abc import Callable
from dataclasses import dataclass
from string import ascii_uppercase

import numpy as np
from matplotlib.axis import Axis

from pdreport.arrays import Bools, Floats, Ints
from pdreport.numerals import capital
from pdreport.report.effects import Effect, Feature
from pdreport.report.values import Value
from pdreport.site.figures.style import GREY, GROUPS, outcome_ticks, padded
from pdreport.site.words.voice import Voice

_EVERY_STEP, _SLOPE_STEPS, _STEEP = 31, 10, 0.12


@dataclass(frozen=True)
class View:
    """Curves over the same `places`. What a kind does not show has no rows."""

    places: Floats
    """(points,): numbers, days, or positions of levels. NaN is "missing" on a number line."""
    ice: Floats
    far: Bools
    subgroup: Ints
    means: Floats
    """(groups, points)."""
    pd: Floats
    """(0 or 1, points)."""
    others: Floats
    """(fits, points): PD in the other fits."""
    band: Floats | None
    """(2, points): the lower and upper ends of the band from refits."""
    ale: Floats | None
    colours: tuple[str, ...]
    marks: str
    """A letter or a digit for each group."""
    title: str
    limits: tuple[float, float]
    is_change: bool
    probability: bool

    def tick(self, axis: Axis) -> float:
        """Mark the prediction's axis, and return the margin that its labels need."""
        return outcome_ticks(axis, self.limits, probability=self.probability, change=self.is_change)


def places_of(feature: Feature, grid: list[Value] | None = None) -> Floats:
    """NaN for a blank, and for a number that stands apart."""
    places = np.array(feature.places(grid), dtype=float)
    return np.where(np.isin(places, feature.apart), np.nan, places)


def outcome_title(voice: Voice, output: str, *, real: bool = False) -> str:
    """With `real`, the axis has real outcomes too."""
    outcome, unit = voice.outcome(output).removeprefix("predicted " * real), voice.label(output).unit
    return capital(outcome) + (f" ({unit})" if unit and not voice.probability else "")


def view_of(voice: Voice, feature: Feature, effect: Effect, kind: str) -> View:
    sample, least = effect.sample, voice.report.output(effect.output).sd
    places = places_of(feature) if voice.on_line(feature) else np.arange(len(feature.grid), dtype=float)
    far = np.array([list(row) for row in sample.far]) == "1"
    title = outcome_title(voice, effect.output)
    shape: Callable[[Floats], Floats] = np.asarray
    if kind in ("centered", "slopes"):
        unit = "points" if voice.probability else voice.label(effect.output).unit
        start = voice.value(feature.name, feature.grid[effect.contrast[0]], unit=True)
        if kind == "centered":
            against, shape = (
                f"from {voice.name(feature.name)}\xa0=\xa0{start}",
                lambda y: y - y[:, [effect.contrast[0]]],
            )
        elif voice.on_line(feature):
            against = "per day" if feature.kind == "date" else f"per unit of {voice.name(feature.name)}"
            least *= 2 / float(np.nanmax(places) - np.nanmin(places))
            places, far, shape = _slopes(
                places, far, np.array([effect.pd, *(group.curve for group in effect.subgroups)])
            )
        else:
            against, shape = "from the row's mean over levels", lambda y: y - y.mean(axis=1, keepdims=True)
        title = f"Change in {voice.outcome(effect.output)}{f' ({unit})' if unit else ''} {against}"
    averages = kind != "individual"
    ice = shape(np.array(sample.ice))[: 0 if kind == "average" else None]
    means = shape(np.array([group.curve for group in effect.subgroups]))
    pd = shape(np.array([effect.pd]))
    fits = effect.fits if kind == "average" else None
    others = np.array(fits.curves) if fits else pd[:0]
    band = others.mean(axis=0) + np.outer([-1, 1], fits.margin) if fits and fits.margin else None
    ale = np.array(effect.ale, dtype=float) if effect.ale and kind == "average" else None
    # The kinds with and without the average share their limits, so that switching tabs moves nothing.
    beside = [part for part in (others, band, ale) if part is not None and len(part)]
    shown = [pd, *beside] if kind == "average" else [ice, means, pd]
    low, high = min(np.nanmin(part) for part in shown), max(np.nanmax(part) for part in shown)
    is_change = kind in ("centered", "slopes")
    return View(
        places=places,
        ice=ice,
        far=far[: len(ice)],
        subgroup=np.array(sample.subgroup[: len(ice)], dtype=int),
        means=means[: None if effect.has_groups and averages and kind != "average" else 0],
        pd=pd[: int(averages)],
        others=others,
        band=band,
        ale=ale,
        colours=GROUPS[: len(effect.subgroups)] if effect.has_groups else (GREY,),
        marks=ascii_uppercase,
        title=title,
        limits=padded(float(low), float(high), least, (0, 1) if voice.probability and not is_change else None),
        is_change=is_change,
        probability=voice.probability,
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
    return places[edges].repeat(2)[1:-1], far, lambda y: (np.diff(y[:, edges]) / np.diff(places[edges]))[:, step]

"""The shape of an average curve in words: its turns, plateaus, jumps and spikes. Shares here are of its range."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from statistics import correlation

from pdreport.numerals import listing
from pdreport.report.effects import Effect, Feature
from pdreport.site.words.voice import Voice

_TURN = 0.25
"""A curve turns when it comes back by this much."""
_SUDDEN = 0.35
"""A step this large is a jump, if far steeper than its neighbours and the whole. Two opposite ones are a spike."""
_LEVEL, _WIDE, _FILLED = 0.05, 0.2, 0.1
"""A plateau stays within the first, over the second share of the feature's range and the third of the rows."""
_TREND = 0.7
"""A jagged curve still has a direction if it follows the grid this closely."""
_ENOUGH_POINTS = 6
"""Among fewer, every step is sudden."""
_COMMON = 0.02
"""A level with fewer of the rows does not stand for its feature."""


@dataclass(frozen=True)
class Shape:
    """Every landmark is a position on the grid."""

    x: list[float]
    y: list[float]
    mass: list[float]

    @property
    def span(self) -> float:
        return max(self.y) - min(self.y)

    @cached_property
    def spikes(self) -> list[int]:
        y, inner = self.y, range(1, len(self.y) - 1) if len(self.y) > _ENOUGH_POINTS else ()
        found = [at for at in inner if abs(y[at] - sorted(y[at - 1 : at + 2])[1]) > _SUDDEN * self.span]
        return found if len(found) <= 2 and not any(b - a == 1 for a, b in pairwise(found)) else []

    @cached_property
    def steady(self) -> list[float]:
        """The curve without its spikes."""
        return [sorted(self.y[at - 1 : at + 2])[1] if at in self.spikes else y for at, y in enumerate(self.y)]

    @cached_property
    def jumps(self) -> list[int]:
        """Where each starts."""
        steps = [abs(b - a) for a, b in pairwise(self.steady)]
        slopes = [
            0,
            *(step / (end - start or 1) for step, (start, end) in zip(steps, pairwise(self.x), strict=True)),
            0,
        ]
        whole = self.span / (self.x[-1] - self.x[0])
        steep = [at for at in range(len(steps)) if slopes[at + 1] > 3 * max(whole, slopes[at], slopes[at + 2])]
        found = [at for at in steep if steps[at] > _SUDDEN * self.span]
        return found if len(found) <= 2 and len(self.x) >= _ENOUGH_POINTS else []

    @cached_property
    def legs(self) -> list[tuple[bool, int]]:
        """Whether each stretch rises, and where it ends."""
        y, low, high = self.steady, 0, 0
        legs: list[tuple[bool, int]] = []
        for at, point in enumerate(y):
            low, high = at if point < y[low] else low, at if point > y[high] else high
            rising = legs[-1][0] if legs else None
            if rising is not True and point - y[low] > _TURN * self.span:
                legs, high = [*legs, (True, at)], at
            elif rising is not False and y[high] - point > _TURN * self.span:
                legs, low = [*legs, (False, at)], at
            elif legs:
                legs[-1] = legs[-1][0], high if rising else low
        return legs

    def plateau(self, around: int) -> tuple[int, int] | None:
        """The first and last position of the flat stretch that holds this one, if it is long enough to name."""
        y, first, last = self.steady, around, around
        while first > 0 and abs(y[first - 1] - y[around]) <= _LEVEL * self.span:
            first -= 1
        while last + 1 < len(y) and abs(y[last + 1] - y[around]) <= _LEVEL * self.span:
            last += 1
        # A smooth turn is level for a while on both sides.
        wide = self.x[last] - self.x[first] > _WIDE * (self.x[-1] - self.x[0]) * (1 + (0 < around < len(y) - 1) / 2)
        return (first, last) if wide and last - first >= 2 and sum(self.mass[first : last + 1]) > _FILLED else None


def shape_of(voice: Voice, feature: Feature, effect: Effect) -> Shape | None:
    """None if the feature is no number line of three points or more."""
    x = [place for place in feature.places() if place is not None]
    if not voice.on_line(feature) or len(x) < 3:
        return None
    shape = Shape(x, effect.pd[: len(x)], feature.mass[: len(x)])
    return shape if shape.span > 0 else None


def course(voice: Voice, feature: Feature, effect: Effect, *, always: bool = False, name: str | None = None) -> str:
    """Such as "As tenure grows, the chance of churn falls, then levels off from 30.".

    Unless `always`, it is empty for a plain rise or fall, which one contrast tells whole.
    """
    shape = shape_of(voice, feature, effect)
    if shape is None:
        return ""

    def at(position: int) -> str:
        return voice.value(feature.name, feature.grid[position], unit=True)

    def amount(first: int, second: int) -> str:
        return voice.amount(effect.output, abs(shape.y[second] - shape.y[first]))

    events = [f"{'spikes' if shape.y[one] > shape.steady[one] else 'dips'} at {at(one)}" for one in shape.spikes] + [
        f"{'jumps' if shape.steady[one + 1] > shape.steady[one] else 'drops'} by {amount(one, one + 1)} "
        f"between {voice.value(feature.name, feature.grid[one])} and {at(one + 1)}"
        for one in shape.jumps
        if not {one, one + 1} & {*shape.spikes}
    ]
    legs, last = shape.legs, len(shape.y) - 1
    if len(legs) > 3:
        high, low = (shape.y.index(pick(shape.y)) for pick in (max, min))
        trend = correlation(range(last + 1), shape.y)
        way = (
            f"{'rises' if trend > 0 else 'falls'} unevenly" if abs(trend) > _TREND else "rises and falls several times"
        )
        parts = [f"{way}: it is highest at {at(high)} and lowest at {at(low)}"]
    else:
        parts = [f"is nearly flat up to {at(flat[1])}"] if legs and (flat := shape.plateau(0)) else []
        for index, (rises, end) in enumerate(legs):
            verb, extreme = ("rises", "peak") if rises else ("falls", "low")
            if index + 1 == len(legs):
                parts.append(verb)
            elif flat := shape.plateau(end):
                parts.append(
                    f"{verb}, stays level from {voice.value(feature.name, feature.grid[flat[0]])} to {at(flat[1])}"
                )
            else:
                parts.append(f"{verb} to a {extreme} at {at(end)}")
        if legs and (flat := shape.plateau(last)):
            parts.append(f"levels off from {at(flat[0])}")
    if len(parts) < 2 and len(legs) < 2 and not events and not always:
        return ""
    path = ", then ".join([", ".join(parts[:-1]), parts[-1]] if parts[1:] else parts) or "changes little"
    grows = "gets later" if feature.kind == "date" else "grows"
    text = f"As {name or voice.name(feature.name)} {grows}, the {voice.outcome(effect.output)} {path}."
    return f"{text} It {listing(events)}." if events else text


def extremes(voice: Voice, feature: Feature, effect: Effect) -> tuple[int, int]:
    """The positions of PD's lowest and highest points, among the values that many rows have."""
    filled = [at for at, value in enumerate(feature.grid) if value is not None]
    common = [at for at, share in enumerate(feature.mass) if share >= _COMMON]
    among = filled if shape_of(voice, feature, effect) else common if len(common) > 1 else range(len(feature.grid))
    return min(among, key=effect.pd.__getitem__), max(among, key=effect.pd.__getitem__)


def outline(voice: Voice, feature: Feature, effect: Effect, name: str | None = None) -> str:
    """What a feature does on average, whatever its kind. `name` stands for its own, where that has just been said."""
    low, high = extremes(voice, feature, effect)
    least, most = (voice.level(effect.output, effect.pd[at]) for at in (low, high))
    if shape := shape_of(voice, feature, effect):
        ends = (least, most) if low < high else (most, least)
        span = "goes from {} to {}".format(*ends) if len(shape.legs) == 1 else f"ranges from {least} to {most}"
        return f"{course(voice, feature, effect, always=True, name=name)} On average it {span}."
    lowest, highest = (voice.value(feature.name, feature.grid[at], unit=True) for at in (low, high))
    name, outcome = name or voice.name(feature.name), voice.outcome(effect.output)
    return f"With {name} set to {highest}, the {outcome} averages {most}. With {lowest} it is {least}."

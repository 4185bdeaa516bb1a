"""The horizontal axis of a numeric or date feature."""

from dataclasses import dataclass
from datetime import UTC
from functools import cached_property
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from pdreport.arrays import Floats, roundest
from pdreport.numerals import digits_to_tell_apart, plain_value
from pdreport.report.effects import Feature
from pdreport.report.values import Value
from pdreport.site.figures.style import GREY, round_places, set_ticks, shade, short, text_width, wrapped
from pdreport.site.words.voice import Voice, level_key

_SLOT = 0.2
"""How far before the line each value that is not on it is drawn, where the line runs from 0 to 1."""
_BARS = 30
_ROOM = 370
"""About how many points of width the ticks and the lines' names share."""


@dataclass(frozen=True)
class Ruler:
    voice: Voice
    feature: Feature

    @cached_property
    def line(self) -> Floats:
        places = places_of(self.feature)
        return places[np.isfinite(places)]

    @cached_property
    def bend(self) -> tuple[float, float] | None:
        """Where an even scale would crowd most points together: their middle, and the width beyond which it shrinks."""
        low, middle, high = np.quantile(self.line, [0.25, 0.5, 0.75])
        crowded = len(self.line) > 5 and 0 < high - low < 0.18 * np.ptp(self.line) and self.feature.kind != "date"
        return (float(middle), float(high - low) / 2) if crowded else None

    def _even(self, values: Any) -> Any:
        return np.arcsinh((values - self.bend[0]) / self.bend[1]) if self.bend else values

    def _real(self, even: Any) -> Any:
        return np.sinh(even) * self.bend[1] + self.bend[0] if self.bend else even

    def share(self, values: Floats) -> Floats:
        """How far along the line as drawn those values are."""
        first, last = self._even(self.line[[0, -1]])
        shares: Floats = (self._even(values) - first) / (last - first)
        return shares

    @property
    def name(self) -> str:
        return self.voice.axis_name(self.feature.name) + (", on a compressed scale" if self.bend else "")

    @cached_property
    def slots(self) -> dict[Value, float]:
        """For a blank and each number that stands apart, how far along it is drawn: clear of the line's start."""
        values = [value for at, value in enumerate(self.feature.grid) if at not in self.feature.line]
        return {value: _SLOT * (at - len(values)) for at, value in enumerate(values)}

    def beside(self, grid: list[Value] | None = None) -> list[tuple[int, float]]:
        """The positions of those values in a grid, and where they are drawn."""
        slots = enumerate(self.slots.get(value) for value in grid or self.feature.grid)
        return [(at, float(self.at(np.array(slot)))) for at, slot in slots if slot]

    def at(self, fraction: Floats) -> Floats:
        """The values at those fractions of the way along the line as drawn."""
        first, last = self._even(self.line[[0, -1]])
        values: Floats = self._real(first + fraction * (last - first))
        return values

    def scale(self, ax: Axes) -> None:
        if self.bend:
            ax.set_xscale("function", functions=(self._even, self._real))
            ax.minorticks_off()
        ax.set_xlim(*self.at(np.array([min(self.slots.values()) - 0.08 if self.slots else -0.03, 1.03])))

    def tick(self, ax: Axes, right: float = 16) -> float:
        """`right` is the margin there. Returns the room that labels of several lines need, in points."""
        places, labels = self._ticks((_ROOM - right) / (1 + _SLOT * len(self.slots)))
        for value, (_, place) in zip(self.slots, self.beside(), strict=True):
            name = "missing" if value is None else self.voice.value(self.feature.name, value)
            places, labels = [*places, place], [*labels, wrapped(name, 9)]
        set_ticks(ax.xaxis, places, labels)
        return 13 * max((label.count("\n") for label in labels), default=0)

    def show_data(self, ax: Axes, height: float) -> None:
        """A histogram along the bottom, `height` of the axes tall."""
        mass = np.array(self.feature.mass)
        line, shares = self.line, mass[self.feature.line]
        if len(line) < _BARS and not self.bend:
            half = min(np.diff(line).min() * 0.4, np.ptp(line) / 50)
            lefts, rights = line - half, line + half
        else:
            edges = self.at(np.linspace(0, 1, _BARS + 1))
            middles = np.r_[1.5 * line[0] - line[1] / 2, (line[1:] + line[:-1]) / 2, 1.5 * line[-1] - line[-2] / 2]
            middles[[0, -1]] = line[[0, -1]] if shares.max() > 0.1 else middles[[0, -1]]
            shares = np.diff(np.interp(edges, middles, np.r_[0, np.cumsum(shares)]))
            lefts, rights = edges[:-1], edges[1:]
        for slot, (at, _) in zip(self.slots.values(), self.beside(), strict=True):
            left, right = self.at(slot + np.array([-0.02, 0.02]))
            lefts, rights, shares = np.r_[lefts, left], np.r_[rights, right], np.r_[shares, mass[at]]
        tops = shares / max(shares.max(), 1e-12) * height
        x, y = np.c_[lefts, lefts, rights, rights].ravel(), np.c_[0 * tops, tops, tops, 0 * tops].ravel()
        shade(ax, x, y, color=GREY, alpha=0.45, transform=ax.get_xaxis_transform(), gid="data")

    def _ticks(self, room: float) -> tuple[list[float], list[str]]:
        feature, line = self.feature, self.line
        low, high = map(float, self.at(np.array([-0.03, 1.03])))
        values = [feature.grid[at] for at in feature.line]
        if len(line) <= 12 and not self.bend:
            own = [self.voice.value(feature.name, value) for value in values]
            if np.diff(line).min() / np.ptp(line) * room > max(map(text_width, own)) + 6:
                return line.tolist(), own
        if named := [value for value in values if level_key(value) in self.voice.label(feature.name).levels]:
            # Some values have names, such as 0 for "never". Each takes the place of the numbers near it.
            own_places = places_of(feature, [*named])
            clear = [
                (at, text)
                for at, text in zip(*self._numbers(low, high, room), strict=True)
                if np.abs(own_places - at).min() > np.ptp(line) / 6
            ]
            return [*own_places.tolist(), *(at for at, _ in clear)], [
                *(wrapped(self.voice.value(feature.name, v), 16) for v in named),
                *(text for _, text in clear),
            ]
        return self._numbers(low, high, room)

    def _numbers(self, low: float, high: float, room: float) -> tuple[list[float], list[str]]:
        feature = self.feature
        if feature.kind == "date":
            from matplotlib.dates import AutoDateLocator, num2date

            days = AutoDateLocator(UTC, minticks=2, maxticks=max(int(room // 75), 3)).tick_values(
                num2date(low), num2date(high)
            )
            places = [float(day) for day in days if low <= day <= high]
            return places, [f"{num2date(day):{'%Y-%m-%d' if high - low > 4 else '%m-%d %H:%M'}}" for day in places]
        if self.bend:
            near = np.linspace(0, 1, int(np.clip(room // 55, 3, 6)))
            ends = (self.at((near + step).clip(-0.03, 1.03)) for step in (-0.06, 0.06))
            places = sorted({*roundest(next(ends), next(ends), self.at(near), feature.kind == "integer").tolist()})
            return places, [plain_value(place) if abs(place) < 1e4 else short(place, 6, abs(place)) for place in places]
        digits = digits_to_tell_apart([low, high]) + 1
        most = int(np.clip(room / (text_width(short(high, digits - 2, high - low)) + 22), 2, 6))
        places = round_places(low, high, most, whole=feature.kind == "integer")
        return places, [plain_value(p, digits) if abs(p) < 1e4 else short(p, digits, high - low) for p in places]


def places_of(feature: Feature, grid: list[Value] | None = None) -> Floats:
    """NaN for a blank, and for a number that stands apart."""
    places = np.array(feature.places(grid), dtype=float)
    return np.where(np.isin(places, feature.apart), np.nan, places)

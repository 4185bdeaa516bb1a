"""What one report calls its features, values and outputs."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, cached_property
from math import floor, log10
from typing import NamedTuple

from pdreport.numerals import MISSING, alike, digits_to_tell_apart, number, percent, plain_value, signed
from pdreport.report.effects import Feature
from pdreport.report.schema import Report
from pdreport.report.texts import Label
from pdreport.report.values import NUMBER_LINE, POOLED, Estimate, Value

VERDICTS = {
    "hidden": ("Hidden", "The average hides rows that move in opposite directions, or a small group that moves far."),
    "heterogeneous": ("Differs by group", "Some rows react plainly unlike the average."),
    "uniform": ("Rows agree", "Real rows mostly move as the average does."),
    "inactive": ("Small", "The feature moves nearly all rows very little."),
}
"""The label and meaning of each verdict."""
_TINY = 1e-8
"""A smaller chance would need an exponent."""
_YES = {"1", "1.0", "true", "yes", "y"}
_VERBS = {"buy", "cancel", "churn", "claim", "click", "convert", "default", "fail", "leave", "renew", "respond"}
_BARE = re.compile(r"(?i)[^a-z\u0080-\u2000\u3000-\uffff]*|yes|no|true|false|(up to|over|after) .*|\(missing\)")
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


class Wording(NamedTuple):
    """One conclusion, said in passing and in full."""

    short: str
    long: str


def printable(text: str) -> str:
    """Control characters break pages, figures and terminals, and direction marks reorder their neighbours."""
    return _UNPRINTABLE.sub(" ", text)


def level_key(value: Value) -> str:
    """How the config file spells a level."""
    return str(int(value)) if isinstance(value, float) and value.is_integer() else str(value)


@dataclass(frozen=True)
class Voice:
    report: Report

    @property
    def probability(self) -> bool:
        return self.report.model.gives_probability

    @property
    def title(self) -> str:
        target = self.report.data.target
        return self.report.texts.title or (
            f"Model of {self.name(target)}" if target else f"Report on {self.report.model.name}"
        )

    def label(self, column: str | None) -> Label:
        labels, report = self.report.texts.labels, self.report
        if report.model.quantiles and column not in labels and any(column == one.name for one in report.outputs):
            target = self.label(report.data.target) if report.data.target else Label()
            name = target.name and f"{str(column).partition(' of ')[0]} of {target.name}"
            return Label(name, target.unit)
        label, feature = labels.get(column or "", Label()), report.by_name.get(column or "")
        return (
            replace(label, unit="percentile") if feature and feature.withheld and feature.kind == "numeric" else label
        )

    @property
    def per_unit(self) -> str:
        exposure = self.report.data.exposure
        return f" per unit of {self.name(exposure)}" if exposure else ""

    def name(self, column: str) -> str:
        return printable(self.label(column).name or column).strip() or "(unnamed)"

    def axis_name(self, column: str) -> str:
        unit = self.label(column).unit
        return f"{self.name(column)} ({printable(unit)})" if unit else self.name(column)

    def value(self, column: str, value: Value, *, exact: bool = False, unit: bool = False) -> str:
        """A threshold must be `exact`; a grid value needs only enough digits to be found on the axis."""
        label, feature = self.label(column), self.report.by_name.get(column)
        key = level_key(value)
        if value is not None and key in label.levels:
            return printable(label.levels[key])
        if feature and value in feature.codes:
            return f"code {plain_value(value)}"
        if feature and value in (0, 1) and _is_flag(feature):
            return "yes" if value else "no"
        if feature and feature.kind not in NUMBER_LINE and value is not None:
            return printable(plain_value(key))
        whole = feature is not None and feature.kind == "integer"
        text = printable(plain_value(value, 15 if exact or whole else self._digits(column)))
        return _with_unit(text, label.unit) if unit and isinstance(value, int | float) else text

    @cached_property
    def _digits(self) -> Callable[[str], int]:
        features = self.report.by_name
        return cache(lambda column: digits_to_tell_apart(features[column].grid if column in features else []))

    def on_line(self, feature: Feature) -> bool:
        """Whether a feature is drawn along a number line. Numbers that all have names in the config are levels."""
        values, named = [value for value in feature.grid if value is not None], self.label(feature.name).levels
        levels = _is_flag(feature) or all(level_key(one) in named for one in values)
        return feature.kind in NUMBER_LINE and len(values) > 1 and not levels

    def grouping(self, column: str) -> str:
        """The name of a `--group-by` column, or of two that are crossed."""
        return " and ".join(map(self.name, self._crossings.get(column, ([column], {}))[0]))

    def group(self, column: str, level: str) -> str:
        """One of its levels. One that says nothing alone, such as "1" or "over 50", gets its column's name."""
        columns, levels = self._crossings.get(column, ([column], {}))
        parts = []
        for name, part in zip(columns, levels.get(level, [level]), strict=False):
            flag = {own[columns.index(name)] for own in levels.values()} - {MISSING} in ({"0", "1"}, {"False", "True"})
            word = ("no", "yes")[part in ("1", "True")] if flag and part != MISSING else part
            parts.append(
                printable(
                    self.label(name).levels.get(part)
                    or (f"{self.name(name)} {word}" if _BARE.fullmatch(word) else word)
                )
            )
        return " & ".join(parts[:1] if level == POOLED else parts)

    @cached_property
    def _crossings(self) -> dict[str, tuple[list[str], dict[str, list[str]]]]:
        return {gap.column: (gap.columns, {one.level: one.parts for one in gap.levels}) for gap in self.report.gaps}

    def share(self, share: float) -> str:
        return f"{percent(share)} of rows{' by weight' if self.report.data.weights else ''}"

    def output_name(self, output: str) -> str:
        if self.probability and self.report.model.task != "multilabel":
            return printable(self.label(self.report.data.target).levels.get(output, output))
        return self.name(output)

    def which(self, output: str) -> str:
        """An output's name where it stands alone. A bare number would not say that it is a class."""
        name = self.output_name(output)
        return f"class {name}" if name.replace(".", "").isdecimal() and self.report.model.task != "regression" else name

    def outcome(self, output: str) -> str:
        """What the model predicts, without an article: "chance of churn", "predicted price"."""
        name = self.output_name(output)
        if self.probability:
            return f"chance of {self.event(output)}"
        if self.report.model.task == "score":
            return name if "score" in name else f"score for {name}"
        return (name if output == "prediction" else f"predicted {name}") + self.per_unit

    def event(self, output: str) -> str:
        """A class in words that can stand alone: "churn", "churn = no", "approved"."""
        report, name = self.report, self.output_name(output)
        target = report.data.target if report.model.task != "multilabel" else None
        if target and name == output and report.model.task == "binary" and output.casefold() in _YES:
            return self.name(target)
        if not re.search(r"[^\W\d]", name) or name.casefold() in {*_YES, "no", "false"}:
            return f"{self.name(target)} = {name}" if target else f"class {name}"
        return name

    def decision(self, output: str) -> str:
        """Such as "predicted to churn", or "predicted as approved"."""
        event = self.event(output)
        return f"predicted to {event.lower()}" if event.casefold() in _VERBS else f"predicted as {event}"

    def amount(self, output: str, change: float, *, unit: bool = True) -> str:
        """A difference between predictions: in percentage points, or in the target's unit."""
        if not self.probability:
            return _with_unit(number(change, 2 if abs(change) < 100 else 3), self.label(output).unit if unit else None)
        text = number(round(100 * change, 4), 2)
        return f"{text} point{'' if text.lstrip('−') == '1' else 's'}" if unit else text

    def change(self, output: str, change: float) -> str:
        return signed(self.amount(output, self.rounded(output, change)))

    def rounded(self, output: str, change: float) -> float:
        """To about a thousandth of the prediction's spread. Further digits are the arithmetic's."""
        return round(change, 3 - floor(log10(self.report.output(output).sd))) + 0

    def interval(self, output: str, change: Estimate) -> tuple[str, str]:
        """The change and its interval, to the same decimal place, so that the one lies within the other."""
        scale, unit = (100, "points") if self.probability else (1, self.label(output).unit)
        ends = [scale * self.rounded(output, end) for end in (change.value, change.low, change.high)]
        value, low, high = (signed(text) if end else "0" for end, text in zip(ends, alike(ends), strict=True))
        return _with_unit(value, unit), f"{low}\N{NO-BREAK SPACE}to\N{NO-BREAK SPACE}{high}"

    def level(self, output: str, prediction: float) -> str:
        """A prediction itself."""
        return self._level(output, prediction, 2 if self.probability and round(100 * prediction) != 100 else 3)

    def levels(self, output: str, predictions: list[float]) -> list[str]:
        """With enough digits to tell them apart."""
        for digits in range(3 - self.probability, 7):
            texts = [self._level(output, each, digits) for each in predictions]
            if len(set(texts)) == len(texts):
                break
        return texts

    def _level(self, output: str, prediction: float, digits: int) -> str:
        if not self.probability:
            return _with_unit(number(prediction, digits), self.label(output).unit)
        return f"under {number(100 * _TINY)}%" if 0 < prediction < _TINY else f"{number(100 * prediction, digits)}%"

    def column_of(self, output: str, predictions: list[float]) -> list[str]:
        """To the same decimal place: a hundredth of the prediction's spread, or finer."""
        scale = 100 if self.probability else 1
        places = min(2 - floor(log10(scale * self.report.output(output).sd)), 15)
        return [
            f"{round(scale * one, places) + 0:,.{max(places, 0)}f}{'%' * self.probability}".replace("-", "−")
            for one in predictions
        ]

    def level_interval(self, output: str, figure: Estimate) -> str:
        value, low, high = (self.level(output, each) for each in (figure.value, figure.low, figure.high))
        return f"{value} ({low}\N{NO-BREAK SPACE}to\N{NO-BREAK SPACE}{high})"

    def ratio(self, curve: list[float], contrast: list[int]) -> str:
        """Such as " That multiplies the average by 1.25.", for a model that multiplies."""
        start, end = (curve[at] for at in contrast)
        multiplies = self.report.model.link == "log" and not self.probability and min(start, end) > 0
        return f" That multiplies the average by {number(end / start)}." if multiplies else ""


def _is_flag(feature: Feature) -> bool:
    return {*feature.grid} - {None} == {0, 1} and not (feature.withheld or feature.rare_levels)


def _with_unit(text: str, unit: str | None) -> str:
    if unit == "percentile":
        return f"percentile {text}"
    return text if not unit else f"{text}%" if unit == "%" else f"{text} {printable(unit)}"


def as_cell(cell: object) -> object:
    """A spreadsheet runs text that starts like a formula, unless an apostrophe comes first."""
    risky = isinstance(cell, str) and (cell.lstrip().startswith(tuple("=+-@")) or cell.startswith(("\t", "\r")))
    return f"'{cell}" if risky else cell

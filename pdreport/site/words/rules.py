"""Groups of rows in words."""

from string import ascii_uppercase

from pdreport.numerals import listing, percent
from pdreport.report.schema import Condition, Trait, Value
from pdreport.site.words.voice import Voice

_MOST_LEVELS = 6
_FEW_BLANKS = 0.01
"""Where a smaller share of rows is blank, a range does not say which side they are on. `report.json` does."""


def group_letter(index: int) -> str:
    return ascii_uppercase[index]


def rule_text(voice: Voice, conditions: list[Condition]) -> str:
    """Such as "12 < tenure ≤ 24 and plan is basic or plus"."""
    features = dict.fromkeys(condition.feature for condition in conditions)
    parts = [_about(voice, name, [c for c in conditions if c.feature == name]) for name in features]
    if len(parts) > 1:
        parts = [f"({part})" if " or " in part else part for part in parts]
    return " and ".join(parts) or "all rows"


def traits_text(voice: Voice, traits: list[Trait]) -> str:
    return "; ".join(_trait_text(voice, trait) for trait in traits) + "."


def _trait_text(voice: Voice, trait: Trait) -> str:
    name = voice.name(trait.feature)
    if trait.statistic == "median":
        inside, outside = (voice.value(trait.feature, value, unit=True) for value in (trait.inside, trait.outside))
        return f"typical {name} is {inside} against {outside}"
    shares = " against ".join(percent(float(share or 0)) for share in (trait.inside, trait.outside))
    return f"{name} is {voice.value(trait.feature, trait.level)} for {shares}"


def _about(voice: Voice, feature: str, conditions: list[Condition]) -> str:
    name, first = voice.name(feature), conditions[0]
    if isinstance(first.value, list):
        levels = [voice.value(feature, level) for level in first.value]
        if first.op == "in":
            return f"{name} is {listing([*['missing'] * first.missing, *levels], 'or', _MOST_LEVELS)}"
        grid = voice.report.by_name[feature].grid if feature in voice.report.by_name else []
        excluded = [*levels, *["missing"] * (not first.missing and (None in grid or not levels))]
        return f"{name} is not {listing(excluded, 'or', _MOST_LEVELS)}" if excluded else f"{name} is anything"
    ends: dict[str, Value] = {c.op: c.value for c in conditions if not isinstance(c.value, list)}
    text = _range(voice, feature, ends.get(">"), ends.get("<="))
    known = voice.report.by_name.get(feature)
    few_blanks = known is not None and known.mass[-1] < _FEW_BLANKS
    return f"{text} or is missing" if first.missing and not few_blanks else text


def _range(voice: Voice, feature: str, low: Value, high: Value) -> str:
    name, known = voice.name(feature), voice.report.by_name.get(feature)

    def show(value: Value, unit: bool = True) -> str:
        return voice.value(feature, value, exact=True, unit=unit)

    if known and known.kind == "integer":
        if isinstance(low, int) and isinstance(high, int):
            return f"{name} is {show(high)}" if high == low + 1 else f"{name} is {show(low + 1, False)} to {show(high)}"
        if {value for value in known.grid if value is not None} == {0, 1} and 0 in (low, high):
            return f"{name} is {show(int(high is None))}"
    if low is None:
        return f"{name} ≤ {show(high)}"
    return f"{name} > {show(low)}" if high is None else f"{show(low, False)} < {name} ≤ {show(high)}"

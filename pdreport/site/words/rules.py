"""Groups of rows in words."""

from string import ascii_uppercase
from typing import Any

from pdreport.numerals import capital, listing, percent, plain_value
from pdreport.report.conclusions import SAID_FEATURES
from pdreport.report.effects import Effect, Feature, Influence, Subgroup
from pdreport.report.values import Condition, Place, Trait, Value
from pdreport.site.words.voice import Voice

_MOST_LEVELS = 6


def group_letter(index: int) -> str:
    return ascii_uppercase[index]


def rule_text(voice: Voice, conditions: list[Condition], *, whole: bool = False) -> str:
    """Such as "12 < tenure ≤ 24 and plan is basic or plus". A long list of levels is cut short unless `whole`."""
    features = dict.fromkeys(condition.feature for condition in conditions)
    parts = [
        _about(voice, name, [c for c in conditions if c.feature == name], None if whole else _MOST_LEVELS)
        for name in features
    ]
    if len(parts) > 1:
        parts = [f"({part})" if " or " in part else part for part in parts]
    return " and ".join(parts) or "all rows"


def group_name(voice: Voice, effect: Effect, group: Subgroup) -> str:
    """For a figure, which has no room for a long rule. The table beside it has."""
    if len({condition.feature for condition in group.conditions}) > SAID_FEATURES:
        return f"Group {group_letter(effect.subgroups.index(group))}"
    return rule_text(voice, group.conditions)


def listed_rule(voice: Voice, effect: Effect, group: Subgroup) -> str:
    """For a table of all the groups, where one need not repeat the many levels that the others name."""
    rest = [one for one in effect.subgroups if any(map(_excludes_many, one.conditions))]
    return "all other rows" if rest == [group] else rule_text(voice, group.conditions, whole=True)


def _excludes_many(condition: Condition) -> bool:
    return condition.op == "not in" and isinstance(condition.value, list) and len(condition.value) > _MOST_LEVELS


def place_text(voice: Voice, feature: str, place: Place, *, whole: bool = False) -> str:
    """Such as "high", or "basic or plus"."""
    if isinstance(place, list):
        levels = ["missing" if level is None else voice.value(feature, level) for level in place]
        return listing(levels, "or", None if whole else _MOST_LEVELS)
    return {"middle": "middling", "ends": "very low or very high"}.get(place, place)


def reaction(voice: Voice, effect: Effect) -> str:
    """Such as "It rises where b and c are high. It also depends on plan."."""
    way, drivers = effect.reading.way, [one for one in effect.influences if one.feature in effect.reading.depends_on]
    if not drivers:
        return "No clear pattern in the other features was found to say which rows do what."
    placed = [(one.feature, place) for one in drivers if (place := driver_places(effect, one)[0])][:SAID_FEATURES]
    others = sorted(voice.name(one.feature) for one in drivers if one.feature not in dict(placed))
    if not placed:
        return f"It depends on {listing(others)}{' together' if others[1:] else ''}."
    places: dict[str, list[str]] = {}
    for name, place in sorted(placed, key=lambda one: one[0]):
        places.setdefault(place_text(voice, name, place), []).append(voice.name(name))
    where = ", and ".join(f"{listing(names)} {'are' if names[1:] else 'is'} {place}" for place, names in places.items())
    text = f"It {'rises' if way == 'both' else f'{way} most'} where {where}."
    return f"{text} It also depends on {listing(others)}." if others else text


def driver_headings(effect: Effect) -> tuple[str, str]:
    """For the two places that `driver_places` gives."""
    way = effect.reading.way
    return ("Towards a rise at", "Towards a fall at") if way == "both" else (f"{capital(way)} most at", "And least at")


def driver_places(effect: Effect, driver: Influence) -> tuple[Place | None, Place | None]:
    return (driver.lower, driver.higher) if effect.reading.way == "falls" else (driver.higher, driver.lower)


def where_text(voice: Voice, conditions: list[Condition]) -> str:
    """For a sentence, which has no room for a long rule."""
    names = [*dict.fromkeys(voice.name(condition.feature) for condition in conditions)]
    return (
        f"in one group, set by {listing(names)}" if names[SAID_FEATURES:] else f"where {rule_text(voice, conditions)}"
    )


def traits_text(voice: Voice, traits: list[Trait]) -> str:
    return " ".join(f"{_trait_text(voice, trait)}." for trait in traits)


def _trait_text(voice: Voice, trait: Trait) -> str:
    name = voice.name(trait.feature)
    if trait.statistic == "median":
        inside, outside = (voice.value(trait.feature, value, unit=True) for value in (trait.inside, trait.outside))
        return f"Typical {name} is {inside}, against {outside}"
    inside, outside = (percent(float(share or 0)) for share in (trait.inside, trait.outside))
    if isinstance(trait.level, str) and any(gap.column == trait.feature for gap in voice.report.gaps):
        return f"{inside} are {voice.group(trait.feature, trait.level)}, against {outside}"
    return f"{name} is {voice.value(trait.feature, trait.level)} for {inside}, against {outside}"


def _about(voice: Voice, feature: str, conditions: list[Condition], most: int | None) -> str:
    name, first, known = voice.name(feature), conditions[0], voice.report.by_name.get(feature)
    few_blanks = known is not None and known.rare_blanks
    if isinstance(first.value, list):
        grid = known.grid if known else []
        inside, values = first.op == "in", first.value
        others: list[Value] = [level for level in grid if level is not None and level not in values]
        if inside and 0 < 2 * len(others) < len(values):
            inside, values = False, others
        levels = [voice.value(feature, level) for level in values]
        if inside:
            blanks = ["missing"] * (first.missing and not (few_blanks and levels))
            return f"{name} is {listing([*levels, *blanks], 'or', most)}"
        excluded = [*levels, *["missing"] * (not first.missing and ((None in grid and not few_blanks) or not levels))]
        return f"{name} is not {listing(excluded, 'or', most)}" if excluded else f"{name} is anything"
    text = _range(voice, feature, {c.op: c for c in conditions})
    if known and known.codes:
        text = _with_codes(voice, known, conditions)
    return f"{text} or is missing" if first.missing and not few_blanks else text


def _with_codes(voice: Voice, feature: Feature, conditions: list[Condition]) -> str:
    """A code is named, and is never a low or a high value."""
    ends = {one.op: one.value for one in conditions if not isinstance(one.value, list)}
    numbers = [value for value in feature.grid if isinstance(value, int | float)]
    inside = [value for value in numbers if _between(value, ends.get(">"), ends.get("<="))]
    amounts, name = [value for value in numbers if value not in feature.codes], voice.name(feature.name)
    codes = [voice.value(feature.name, code) for code in feature.codes if code in inside]
    if {*amounts}.isdisjoint(inside) and codes:
        return f"{name} is {listing(codes, 'or')}"
    # A cut that only parts the codes from the amounts says nothing of the amounts.
    cuts = {str(one.op): one for one in conditions if not all(_between(value, *_as_ends(one)) for value in amounts)}
    if not cuts:
        return (
            f"{name} is not {listing([voice.value(feature.name, c) for c in feature.codes if c not in inside], 'or')}"
        )
    return _range(voice, feature.name, {**cuts}) + f" or is {listing(codes, 'or')}" * bool(codes)


def _as_ends(condition: Condition) -> tuple[Any, Any]:
    return (condition.value, None) if condition.op == ">" else (None, condition.value)


def _between(value: float, low: Value, high: Value) -> bool:
    return not (isinstance(low, int | float) and value <= low) and not (isinstance(high, int | float) and value > high)


def _range(voice: Voice, feature: str, ends: dict[str, Condition]) -> str:
    name, known = voice.name(feature), voice.report.by_name.get(feature)
    cuts = {
        op: end.value if end.edge is None else end.edge for op, end in ends.items() if not isinstance(end.value, list)
    }
    low, high = cuts.get(">"), cuts.get("<=")
    from_edge, to_edge = (op in ends and ends[op].edge is not None for op in (">", "<="))

    def show(value: Value, unit: bool = True) -> str:
        return (
            plain_value(value) if known and value in known.codes else voice.value(feature, value, exact=True, unit=unit)
        )

    if known and known.kind == "integer":
        inside = [at for at in known.grid if isinstance(at, int | float) and _between(at, low, high)]
        if inside and not voice.on_line(known):
            return f"{name} is {listing([show(at) for at in inside], 'or')}"
        if isinstance(low, int) and isinstance(high, int):
            return f"{name} is {show(high)}" if high == low + 1 else f"{name} is {show(low + 1, False)} to {show(high)}"
        if {value for value in known.grid if value is not None} == {0, 1} and 0 in (low, high):
            return f"{name} is {show(int(high is None))}"
    if low == high:
        return f"{name} is {show(high)}"
    if high is None:
        return f"{name} {'≥' if from_edge else '>'} {show(low)}"
    below = f"{name} {'<' if to_edge else '≤'} {show(high)}"
    return below if low is None else f"{show(low, False)} {'≤' if from_edge else '<'} {below}"

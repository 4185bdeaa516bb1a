"""Groups of rows in words."""

from string import ascii_uppercase

from pdreport.numerals import listing, percent
from pdreport.report.effects import Effect
from pdreport.report.values import Condition, Place, Trait, Value
from pdreport.site.words.voice import Voice

_MOST_LEVELS = 6
_WORTH_SAYING = 0.2
"""A sentence names the drivers with this share of the first one's. The page has all."""
_FEW_BLANKS = 0.01
"""Where a smaller share of rows is blank, a rule does not say which side they are on. `report.json` does."""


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


def place_text(voice: Voice, feature: str, place: Place, *, whole: bool = False) -> str:
    """Such as "high", or "basic or plus"."""
    if isinstance(place, list):
        levels = ["missing" if level is None else voice.value(feature, level) for level in place]
        return listing(levels, "or", None if whole else _MOST_LEVELS)
    return {"middle": "middling", "ends": "very low or very high"}.get(place, place)


def reaction(voice: Voice, effect: Effect) -> str:
    """Such as "It rises where b and c are high, and plan is pro."."""
    low, high = effect.change_range
    opposed = effect.verdict == "hidden" or effect.stands_in_for
    falls = not opposed and effect.change.value < 0
    places: dict[str | None, list[str]] = {}
    for one in (one for one in effect.influences if one.share >= _WORTH_SAYING * effect.influences[0].share):
        place = one.lower if falls else one.higher
        places.setdefault(None if place is None else place_text(voice, one.feature, place), []).append(one.feature)
    order = {name: at for at, name in enumerate(voice.report.by_name)}
    named = {
        place: [*map(voice.name, sorted(names, key=lambda name: order.get(name, 0)))] for place, names in places.items()
    }
    unplaced = named.pop(None, [])
    parts = [f"{listing(names)} {'are' if names[1:] else 'is'} {place}" for place, names in named.items()]
    verb = "rises" if opposed and low < 0 < high else "falls most" if falls else "rises most"
    where = ", and ".join([", ".join(parts[:-1]), parts[-1]] if parts[1:] else parts)
    if not parts:
        return f"It depends on {listing(unplaced)}{' together' * (len(unplaced) > 1)}." if unplaced else ""
    return f"It {verb} where {where}." + (f" It also depends on {listing(unplaced)}." if unplaced else "")


def traits_text(voice: Voice, traits: list[Trait]) -> str:
    return "; ".join(_trait_text(voice, trait) for trait in traits) + "."


def _trait_text(voice: Voice, trait: Trait) -> str:
    name = voice.name(trait.feature)
    if trait.statistic == "median":
        inside, outside = (voice.value(trait.feature, value, unit=True) for value in (trait.inside, trait.outside))
        return f"typical {name} is {inside} against {outside}"
    inside, outside = (percent(float(share or 0)) for share in (trait.inside, trait.outside))
    if isinstance(trait.level, str) and any(gap.column == trait.feature for gap in voice.report.gaps):
        return f"{inside} are {voice.group(trait.feature, trait.level)}, against {outside}"
    return f"{name} is {voice.value(trait.feature, trait.level)} for {inside} against {outside}"


def _about(voice: Voice, feature: str, conditions: list[Condition], most: int | None) -> str:
    name, first, known = voice.name(feature), conditions[0], voice.report.by_name.get(feature)
    few_blanks = known is not None and known.grid[-1] is None and known.mass[-1] < _FEW_BLANKS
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
    return f"{text} or is missing" if first.missing and not few_blanks else text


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
        return voice.value(feature, value, exact=True, unit=unit)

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


def tells_all(effect: Effect) -> bool:
    """Whether the rule is on the one driver alone, and explains as much."""
    named = {condition.feature for group in effect.subgroups for condition in group.conditions}
    return len(named) == 1 and [*named] == effect.drivers and effect.explained >= 0.9 * effect.influences[0].share

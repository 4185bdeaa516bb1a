"""Findings in plain sentences, in the data's own units."""

from dataclasses import replace

from pdreport.errors import counted
from pdreport.findings.thresholds import HANDFUL
from pdreport.numerals import capital, listing, percent, signed
from pdreport.report.effects import Effect, Feature, Segment, Subgroup
from pdreport.report.schema import Report
from pdreport.report.values import Estimate
from pdreport.site.words.rules import reaction, rule_text
from pdreport.site.words.shapes import course, outline
from pdreport.site.words.voice import Voice

_COUNTS = {2: "two", 3: "three", 4: "four", 5: "five", 6: "six", 7: "seven", 8: "eight"}
_SLIGHT = 0.1
"""A change under this share of the largest group's is called slight."""
_NEARLY_ALL = 0.9
_NAMED_GROUPS = 3
_FEW_ROWS = 50
_HEADLINE_NAMES = 70


def headline(report: Report) -> str:
    voice = Voice(report)
    hidden = list(dict.fromkeys(f.name for f, effect in report.findings if effect.verdict == "hidden"))
    if not hidden:
        doubt = f", but {len(report.rows)} rows are too few to tell" if len(report.rows) < _FEW_ROWS else ""
        return f"No hidden effect was found in {counted(len(report.features), 'feature')}{doubt}."
    names = listing([voice.name(name) for name in hidden], most=5)
    verb = "has" if len(hidden) == 1 else "have"
    found = f"{len(hidden)} of {counted(len(report.features), 'feature')} {verb} a hidden effect"
    return f"{found}: {names}." if len(names) < _HEADLINE_NAMES else f"{found}."


def sentence(voice: Voice, feature: Feature, effect: Effect) -> str:
    name = voice.name(feature.name)
    if effect.only_extrapolated:
        return (
            f"Groups of rows react differently to {name}, but mainly in combinations of values that the data does not "
            f"hold, where the model is guessing. {_who(voice, feature, effect)}"
        )
    if effect.stands_in_for:
        return (
            f"The model uses {name} partly in place of {voice.name(effect.stands_in_for)}, which goes closely with it "
            f"and has the larger effect. {_who(voice, feature, effect)}"
        )
    told = {"hidden": _hidden, "heterogeneous": _differing, "erratic": _erratic, "inactive": _small, "uniform": _shared}
    return told[effect.verdict](voice, feature, effect)


def _hidden(voice: Voice, feature: Feature, effect: Effect) -> str:
    name, span = voice.name(feature.name), max(effect.pd) - min(effect.pd)
    if effect.diffuse:
        hides, hidden = "rows that move in opposite directions", effect.moves.typical
    else:
        hides = "a large effect in a small group" if _lone(effect) else f"{_COUNTS[len(effect.subgroups)]} groups"
        hidden = max(max(group.curve) - min(group.curve) for group in effect.subgroups)
    # The whole curve counts, since PD may turn between the two values that are compared.
    if span < 3 * _SLIGHT * hidden and span < 3 * voice.small(effect.output):
        does = "nothing" if span < min(_SLIGHT * hidden, voice.small(effect.output)) else "little"
        return f"On average {name} does {does}, but that hides {hides}. {_who(voice, feature, effect)}"
    if abs(effect.change.value) < span / 2:
        return f"{outline(voice, feature, effect)} That hides {hides}. {_who(voice, feature, effect)}"
    hides += " that pull apart" * hides.endswith("groups")
    return f"{_on_average(voice, feature, effect)}, but that hides {hides}. {_who(voice, feature, effect, again=True)}"


def _differing(voice: Voice, feature: Feature, effect: Effect) -> str:
    opening = _on_average(voice, feature, effect)
    if effect.diffuse:
        return f"{opening}, but rows differ: {_nine_in_ten(voice, effect)}. {reaction(voice, effect)}"
    opposed = ", and some go the other way" if against(effect) else ""
    return f"{opening}, but groups of rows differ{opposed}. {_groups(voice, feature, effect, again=True)}"


def _erratic(voice: Voice, feature: Feature, effect: Effect) -> str:
    moves, outcome = effect.moves, voice.outcome(effect.output)
    share, by = max((moves.rise, moves.rise_by), (moves.fall, -moves.fall_by))
    if share >= _NEARLY_ALL:
        verb = "raises" if by > 0 else "lowers"
        text = (
            f"{capital(action(voice, feature, effect))} {verb} the {outcome} for {voice.share(share)}, typically by "
            f"{voice.amount(effect.output, abs(by))}, but by uneven amounts: {_nine_in_ten(voice, effect)}."
        )
    else:
        text = f"Rows react to {voice.name(feature.name)} in different ways. {_both_ways(voice, feature, effect)}"
    if not effect.influences:
        return f"{text} No pattern in the other features says which."
    names = listing([voice.name(one.feature) for one in effect.influences], most=4)
    explained = percent(min(sum(one.share for one in effect.influences), 1))
    return f"{text} Of those differences, {explained} can be put down to {names}."


def _small(voice: Voice, feature: Feature, effect: Effect) -> str:
    name, outcome, moves = voice.name(feature.name), voice.outcome(effect.output), effect.moves
    if voice.verdict(effect) == "idle":
        return f"Changing {name} does not change the {outcome} for any row that was tried."
    typical, most, largest = (voice.amount(effect.output, move) for move in (moves.typical, moves.most, moves.largest))
    text = f"The effect of {name} is small: over all its values, the {outcome} of a typical row moves by {typical}"
    if most == typical == largest:
        return f"{text}."
    return f"{text}, and that of 19 rows in 20 by up to {most}. The largest move is {largest}."


def _shared(voice: Voice, feature: Feature, effect: Effect) -> str:
    average = _moves(voice, effect, effect.change.value, f"the {voice.outcome(effect.output)}")
    average += voice.ratio(effect.pd, effect.contrast)
    opening = f"{course(voice, feature, effect)} {capital(action(voice, feature, effect))} {average}".lstrip()
    if len({voice.change(effect.output, end) for end in effect.change_range}) == 1:
        return f"{opening}, for at least nine rows in ten."
    return f"{opening} on average. {capital(_nine_in_ten(voice, effect))}."


def _on_average(voice: Voice, feature: Feature, effect: Effect) -> str:
    average = _moves(voice, effect, effect.change.value, f"the {voice.outcome(effect.output)}")
    average += voice.ratio(effect.pd, effect.contrast)
    return f"On average, {action(voice, feature, effect)} {average}"


def _nine_in_ten(voice: Voice, effect: Effect) -> str:
    low, high = effect.change_range
    ends = signed(voice.amount(effect.output, low, unit=False)), voice.change(effect.output, high)
    return f"for nine rows in ten the change is {ends[0]} to {ends[1]}"


def _who(voice: Voice, feature: Feature, effect: Effect, *, again: bool = False) -> str:
    if effect.diffuse:
        return f"{_both_ways(voice, feature, effect, again=again)} {reaction(voice, effect)}"
    return _groups(voice, feature, effect, again=again)


def _both_ways(voice: Voice, feature: Feature, effect: Effect, *, again: bool = False) -> str:
    moves, what = effect.moves, "it" if again else f"the {voice.outcome(effect.output)}"
    clauses: list[str] = []
    for verb, share, by in (("raises", moves.rise, moves.rise_by), ("lowers", moves.fall, moves.fall_by)):
        if share:
            rows = f"it for {percent(share)}" if clauses else f"{what} for {voice.share(share)}"
            clauses.append(f"{verb} {rows}, typically by {voice.amount(effect.output, by)}")
    subject = "That step" if again else capital(action(voice, feature, effect))
    return f"{subject} {', and '.join(clauses) or f'leaves {what} unchanged'}."


def _lone(effect: Effect) -> Subgroup | None:
    """The one small group that moves, if the others hardly do."""
    *others, first = sorted(effect.subgroups, key=lambda group: abs(group.change.value))
    still = all(abs(group.change.value) < 2 * _SLIGHT * abs(first.change.value) for group in others)
    return first if still and first.share < 2 * _SLIGHT else None


def thin_ends(effect: Effect) -> list[tuple[Subgroup, int]]:
    """Each group of a finding with only a handful of real rows near an end of the contrast, and which end."""
    groups = effect.subgroups if effect.is_finding and not effect.diffuse else []
    return [(group, end) for group in groups for end, rows in enumerate(group.near) if rows <= HANDFUL]


def action(voice: Voice, feature: Feature, effect: Effect | Segment) -> str:
    """Such as "raising discount from 0 to 30"."""
    start, end = (feature.grid[at] for at in effect.contrast)
    rises = voice.on_line(feature) and feature.kind != "date" and end is not None and len(feature.grid) > 2
    ends = voice.value(feature.name, start, unit=bool(feature.withheld)), voice.value(feature.name, end, unit=True)
    return f"{'raising' if rises else 'changing'} {voice.name(feature.name)} from {ends[0]} to {ends[1]}"


def against(effect: Effect) -> list[Subgroup]:
    """The groups that clearly move against the average over the contrast."""
    slight = _SLIGHT * _largest(effect)
    return [
        group
        for group in effect.subgroups
        if group.change.value * effect.change.value < 0
        and group.change.low * group.change.high > 0
        and min(abs(group.change.value), abs(effect.change.value)) > slight
    ]


def _groups(voice: Voice, feature: Feature, effect: Effect, *, again: bool = False) -> str:
    """With `again`, the action and the outcome have just been named."""
    groups = effect.subgroups
    if effect.verdict == "hidden" and (lone := _lone(effect)):
        rest = (effect.change.value - lone.share * lone.change.value) / max(1 - lone.share, 1e-9)
        groups = [lone, replace(lone, conditions=[], share=1 - lone.share, change=Estimate(rest, rest, rest))]
    elif len(groups) > _NAMED_GROUPS:
        by_change = sorted(groups, key=lambda group: group.change.value)
        opposed = against(effect) if effect.verdict == "heterogeneous" else []
        named = [group for group in groups if group in (by_change[0], by_change[-1], *opposed)]
        groups = named if len(named) < len(groups) - 1 else groups
    elif len(groups) == 2:
        # A clearly smaller group is the one that is named.
        groups = sorted(groups, key=lambda group: round(group.share, 1) > 0.5)
    clauses: list[str] = []
    for group in groups:
        where = f"where {rule_text(voice, group.conditions)} ({voice.share(group.share)}),"
        where = "elsewhere" if clauses and (len(effect.subgroups) == 2 or not group.conditions) else where
        change = group.change.value
        if again:
            clauses.append(f"{where} {'it' if clauses else 'the change'} is {voice.change(effect.output, change)}")
        elif clauses:
            clauses.append(f"{where} it {_moves(voice, effect, change, 'it')}")
        else:
            moves = _moves(voice, effect, change, f"the {voice.outcome(effect.output)}")
            clauses.append(f"{where} {action(voice, feature, effect)} {moves}")
    unnamed = 1 - sum(group.share for group in groups)
    thin = {effect.contrast[end] for group, end in thin_ends(effect) if group in groups and effect.verdict != "hidden"}
    ends = listing([voice.value(feature.name, feature.grid[at], unit=True) for at in sorted(thin)], "or")
    clauses[-1] += f", though some of these groups have few real rows near {ends}" * bool(thin)
    return f"W{'; '.join(clauses)[1:]}." + f" The other groups ({voice.share(unnamed)}) lie between." * (unnamed > 1e-6)


def _moves(voice: Voice, effect: Effect, change: float, what: str) -> str:
    if abs(change) < 1e-3 * voice.report.output(effect.output).sd:
        return f"leaves {what} unchanged"
    return f"{'raises' if change > 0 else 'lowers'} {what} by {voice.amount(effect.output, abs(change))}"


def _largest(effect: Effect) -> float:
    return max(abs(group.change.value) for group in effect.subgroups)

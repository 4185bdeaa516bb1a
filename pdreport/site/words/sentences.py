"""Findings in plain sentences, in the data's own units."""

from dataclasses import replace
from typing import TYPE_CHECKING

from pdreport.errors import counted, did_you_mean
from pdreport.numerals import capital, listing, number, signed
from pdreport.progress import Progress
from pdreport.report.schema import NUMBER_LINE, Check, Effect, Feature, Label, Report, Subgroup, Texts
from pdreport.site.words.rules import rule_text
from pdreport.site.words.voice import Voice, level_key, printable

if TYPE_CHECKING:
    from pdreport.report.comparison import Comparison

_COUNTS = {2: "two", 3: "three", 4: "four", 5: "five", 6: "six", 7: "seven", 8: "eight"}
_SLIGHT = 0.1
"""A change under this share of the largest group's is called slight."""
_NAMED_GROUPS = 3
_FEW_ROWS = 50
_HEADLINE_NAMES = 70
_TURN = 0.3
"""A curve turns when it comes back by this share of its range."""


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


def comparison_headline(comparison: "Comparison") -> str:
    new, changed, gone = (len(comparison.with_status(status)) for status in ("new", "changed", "gone"))
    hidden = sum(change.latest[1].verdict == "hidden" for change in comparison.with_status("new"))
    text = f"{counted(new, 'new finding')}{f' ({hidden} hidden)' if new else ''}, {changed} changed, {gone} gone."
    text = text if new + changed + gone else "No finding is new, changed or gone."
    moved = list(dict.fromkeys(Voice(comparison.new).name(shift.new[0].name) for shift in comparison.moved))
    return f"{text} The curves moved for {listing(moved, most=4)}." if moved else text


def sentence(voice: Voice, feature: Feature, effect: Effect) -> str:
    name, outcome = voice.name(feature.name), voice.outcome(effect.output)
    typical = voice.amount(effect.output, effect.movement * voice.report.output(effect.output).sd)
    low, high = (signed(voice.amount(effect.output, end, unit=False)) for end in effect.change_range)
    span = low, voice.change(effect.output, effect.change_range[1])
    act = action(voice, feature, effect)
    average = _moves(voice, effect, effect.change.value, f"the {outcome}")
    if effect.only_extrapolated:
        return (
            f"Groups of rows react differently to {name}, but only in combinations of values that the data does not "
            f"hold, where the model is guessing. {_groups(voice, feature, effect)}"
        )
    if effect.stands_in_for:
        real = voice.name(effect.stands_in_for)
        return (
            f"The model uses {name} partly in place of {real}, which goes closely with it and has the larger effect. "
            f"{_groups(voice, feature, effect)}"
        )
    if effect.verdict == "hidden":
        left = abs(effect.change.value) / max(_largest(effect), 1e-300)
        hides = f"but that hides {_COUNTS[len(effect.subgroups)]} groups"
        if left > 3 * _SLIGHT:
            return (
                f"On average, {act} {average}, {hides} that pull apart. {_groups(voice, feature, effect, again=True)}"
            )
        does = "nothing" if left < _SLIGHT else "little"
        return f"On average {name} does {does}, {hides}. {_groups(voice, feature, effect)}"
    if effect.verdict == "heterogeneous":
        opposed = ", and some go the other way" if against(effect) else ""
        groups = _groups(voice, feature, effect, again=True)
        return f"On average, {act} {average}, but groups of rows differ{opposed}. {groups}"
    if effect.verdict == "erratic":
        return (
            f"Changing {name} moves rows in different ways, and no short rule says which. For nine rows in ten, "
            f"{act} changes the {outcome} by between {span[0]} and {span[1]}."
        )
    if effect.verdict == "inactive":
        if effect.movement < 1e-6:
            return f"Changing {name} does not change the {outcome} for any row that was tried."
        return f"Changing {name} barely matters: it moves the {outcome} of a typical row by about {typical}."
    opening = f"{_turns(voice, feature, effect)}{capital(act)} {average}"
    if low == high:
        return f"{opening}, for at least nine rows in ten."
    return f"{opening} on average. For nine rows in ten the change is {span[0]} to {span[1]}."


def action(voice: Voice, feature: Feature, effect: Effect) -> str:
    """Such as "raising discount from 0 to 30"."""
    start, end = (feature.grid[at] for at in effect.contrast)
    rises = feature.kind in NUMBER_LINE and feature.kind != "date" and end is not None and len(feature.grid) > 2
    ends = voice.value(feature.name, start), voice.value(feature.name, end, unit=True)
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


def evidence_text(voice: Voice, effect: Effect) -> str:
    """Whether the labels bear a finding out, claiming no more than is known of where the rows came from."""
    evaluation, rise = voice.report.evaluation, effect.evidence
    if evaluation is None:
        return "No labels were given, so this describes the model only. It has not been checked against real outcomes."
    if rise is None:
        score = voice.report.model.task == "score"
        why = "the model's score is not on their scale" if score else "the model makes no error on these rows"
        return f"The labels cannot test this, because {why}."
    size, low, high = (f"{number(100 * end, 2)}%" for end in (abs(rise.value), rise.low, rise.high))
    figures = f"{size} (95% interval {signed(low)} to {signed(high)})"
    without = "without the differences between these groups, the model's squared error"
    if rise.high < 0:
        return f"The labels speak against it: {without} falls by {figures}."
    if rise.low <= 0:
        return f"The labels neither support nor contradict it: {without} changes by {figures}."
    if evaluation.held_out:
        return f"The labels bear it out: {without} on held-out rows rises by {figures}."
    return (
        f"It fits the labels in this file: {without} rises by {figures}. "
        "That is evidence only if the model was not trained on these rows, which is not known."
    )


def expectation_text(voice: Voice, check: Check) -> str:
    name, outcome = voice.name(check.expectation.feature), voice.outcome(check.output)
    if check.expectation.rule == "no-effect":
        text = f"Changing {name} has no effect on the {outcome}"
    else:
        text = f"The {outcome} {check.expectation.rule.replace('-', ' ')} as {name} rises"
    tolerance = check.expectation.tolerance
    return printable(f"{text}, to within {voice.amount(check.output, tolerance)}" if tolerance else text)


def _groups(voice: Voice, feature: Feature, effect: Effect, *, again: bool = False) -> str:
    """With `again`, the action and the outcome have just been named."""
    groups = effect.subgroups
    if len(groups) > _NAMED_GROUPS:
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
        where = "elsewhere" if clauses and len(effect.subgroups) == 2 else where
        change = group.change.value
        if again:
            clauses.append(f"{where} {'it' if clauses else 'the change'} is {voice.change(effect.output, change)}")
        elif clauses:
            clauses.append(f"{where} it {_moves(voice, effect, change, 'it')}")
        else:
            moves = _moves(voice, effect, change, f"the {voice.outcome(effect.output)}")
            clauses.append(f"{where} {action(voice, feature, effect)} {moves}")
    others = voice.share(1 - sum(group.share for group in groups))
    rest = f" The other groups ({others}) lie between." if len(groups) < len(effect.subgroups) else ""
    return f"W{'; '.join(clauses)[1:]}.{rest}"


def _turns(voice: Voice, feature: Feature, effect: Effect) -> str:
    """A sentence on a curve that changes direction, of which one contrast shows only a part."""
    curve = [pd for pd, value in zip(effect.pd, feature.grid, strict=True) if value is not None]
    enough, low, high = _TURN * (max(curve) - min(curve)), curve[0], curve[0]
    legs: list[str] = []
    for point in curve if feature.kind in NUMBER_LINE else ():
        low, high = min(low, point), max(high, point)
        if point - low > enough and legs[-1:] != ["rises"]:
            legs, high = [*legs, "rises"], point
        elif high - point > enough and legs[-1:] != ["falls"]:
            legs, low = [*legs, "falls"], point
    shape = ", then ".join(legs) if len(legs) < 4 else "rises and falls several times"
    return f"As {voice.name(feature.name)} grows, the {voice.outcome(effect.output)} {shape}. " * (len(legs) > 1)


def _moves(voice: Voice, effect: Effect, change: float, what: str) -> str:
    if abs(change) < 1e-3 * voice.report.output(effect.output).sd:
        return f"leaves {what} unchanged"
    return f"{'raises' if change > 0 else 'lowers'} {what} by {voice.amount(effect.output, abs(change))}"


def _largest(effect: Effect) -> float:
    return max(abs(group.change.value) for group in effect.subgroups)


def apply_texts(report: Report, texts: Texts, progress: Progress) -> Report:
    """The report with those texts that are about something in it, and with its sentences said in their words."""
    # It imports pandas, which the command's start does not wait for.
    from pdreport.tables.spelling import spelled_as

    columns = [*report.by_name, *(skip.name for skip in report.skipped), *report.data.ignored]
    columns += [*(output.name for output in report.outputs), *filter(None, [report.data.target])]
    known = dict.fromkeys(columns)
    texts = replace(texts, labels={spelled_as(name, known): label for name, label in texts.labels.items()})
    for name in texts.labels:
        if name not in columns:
            progress.warn(
                f"The config describes the column {name!r}, which is not in the report.{did_you_mean(name, columns)}"
            )
    ids = [effect.id for _, effect in report.findings if effect.id]
    for name in texts.reviewed:
        if name not in ids:
            progress.warn(
                f"The config signs off {name!r}, which is not a finding of this report.{did_you_mean(name, ids)}"
            )
    labels = {name: _shown_part(report, name, label) for name, label in texts.labels.items() if name in columns}
    reviewed = {name: note for name, note in texts.reviewed.items() if name in ids}
    voice = Voice(replace(report, texts=replace(texts, labels=labels, reviewed=reviewed)))
    features = [
        replace(feature, effects=[replace(e, sentence=sentence(voice, feature, e)) for e in feature.effects])
        for feature in report.features
    ]
    return replace(voice.report, features=features)


def _shown_part(report: Report, name: str, label: Label) -> Label:
    """A display name for a rare level would publish that level, so only those that the report shows are kept."""
    shown = {level_key(value) for value in report.by_name[name].grid} if name in report.by_name else set()
    shown |= {output.name for output in report.outputs}
    shown |= {part.level for part in (report.evaluation.slices if report.evaluation else []) if part.column == name}
    return replace(label, levels={key: text for key, text in label.levels.items() if key in shown})

"""What changed between two reports, in words."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import replace
from typing import TYPE_CHECKING

from pdreport.errors import counted
from pdreport.numerals import capital, listing, number, percent
from pdreport.report.measures import Check, Gap, Level
from pdreport.site.words.expectations import RESULTS, expectation_text, result_text
from pdreport.site.words.review import unseen_reasons
from pdreport.site.words.rules import where_text
from pdreport.site.words.sentences import action
from pdreport.site.words.voice import Voice, printable

if TYPE_CHECKING:
    from pdreport.report.comparison import Change, Comparison, Shift


_UNTESTED = {
    "no labels": "Accuracy cannot be compared, since a report has no labels. Build both with --target and --held-out.",
    "other task": "Accuracy cannot be compared, since the two predict different targets or classes.",
    "trained on": "Neither model can be called more accurate, since one may have been trained on these rows. "
    "Build both with --held-out, on rows that neither has seen.",
}


def comparison_lead(comparison: Comparison) -> list[str]:
    """Inputs, then accuracy, then behaviour."""
    return [*filter(None, [inputs_text(comparison), contest_text(comparison), behaviour_text(comparison)])]


def _model(comparison: Comparison, side: str) -> str:
    name = comparison.names[side == "new"]
    return f"the {side} model" if name == side.title() else printable(name)


def inputs_text(comparison: Comparison) -> str:
    changes = (
        ("no longer takes", comparison.removed, comparison.old),
        ("also takes", comparison.added, comparison.new),
    )
    parts = [f"{verb} {listing([*map(Voice(own).name, names)], most=8)}" for verb, names, own in changes if names]
    return f"{capital(_model(comparison, 'new'))} {', and '.join(parts)}." if parts else ""


def contest_text(comparison: Comparison) -> str:
    contest = comparison.contest
    if contest.metrics is None or contest.result in _UNTESTED:
        return _UNTESTED[contest.result]
    was, now = _apart([metric.estimate.value for metric in contest.metrics])
    name = contest.metrics[1].name.replace("Log", "log").replace("Pin", "pin").replace("Con", "con")
    if contest.result == "unsettled":
        which = "on which table the model" if comparison.same_model else "which model"
        text = f"The rows cannot tell {which} is more accurate: the {name} went from {was} to {now}."
    elif comparison.same_model:
        way = "less" if contest.result == "old" else "more"
        text = f"The same model is {way} accurate on the new table: its {name} went from {was} to {now}."
    else:
        own, other = (was, now) if contest.result == "old" else (now, was)
        text = f"{capital(_model(comparison, contest.result))} is more accurate: its {name} is {own}, against {other}."
    if contest.result == "old" and comparison.removed:
        removed = listing([*map(Voice(comparison.old).name, comparison.removed)], most=4)
        text += f" That is the cost of removing {removed}."
    if contest.paired:
        return f"{text} The test is paired, on the same held-out rows."
    return f"{text} The rows could not be paired, so their intervals were compared."


def _apart(values: list[float]) -> list[str]:
    """With enough digits to tell them apart, within reason."""
    each = [[number(one, digits) for one in values] for digits in (3, 4, 5)]
    return next((texts for texts in each if len({*texts}) > 1), each[0])


def behaviour_text(comparison: Comparison) -> str:
    voice, parts = Voice(comparison.new), []
    for before, after in comparison.levels[:2]:
        means = voice.levels(after.name, [before.mean, after.mean])
        parts.append(f"On average the {voice.outcome(after.name)} went from {means[0]} to {means[1]}.")
    if moved := [voice.name(shift.new[0].name) for shift in comparison.material]:
        parts.append(f"The effect changed for {listing(moved, most=5)}.")
    if hidden := [*dict.fromkeys(voice.name(feature.name) for feature, _ in comparison.new_hidden)]:
        parts.append(f"A hidden effect awaits review for {listing(hidden, most=5)}.")
    if comparison.not_compared:
        names = listing([*map(voice.name, comparison.not_compared)], most=5)
        parts.append(f"Only one report shows {names}, so that was not compared.")
    if len(outputs := {shift.new[1].output for shift in comparison.shifts}) < max(
        len(comparison.old.outputs), len(comparison.new.outputs)
    ):
        parts.append(f"Curves were compared only for {listing(sorted(map(voice.which, outputs)), most=8)}.")
    if not (comparison.levels or moved or hidden):
        among = " for the inputs that both have" if parts or comparison.added or comparison.removed else ""
        parts.insert(0, f"Nothing material changed in behaviour{among}.")
    return " ".join(parts)


def shift_text(voice: Voice, shift: Shift) -> str:
    (feature, effect), (start, end) = shift.new, shift.ends
    if shift.rows_differ:
        return f"Rows now differ {shift.rows_differ} from one another in how they react to {voice.name(feature.name)}."
    was, now = (voice.change(effect.output, curve[end] - curve[start]) for curve in shift.curves)
    where = f"{capital(where_text(voice, shift.group))}, that" if shift.group else "That"
    which = f" for {voice.which(effect.output)}" if voice.report.outputs[1:] else ""
    step = action(voice, feature, replace(effect, contrast=[start, end]))
    return f"Consider {step}. {where} now gives {now}{which}, and gave {was} before."


def hidden_changes(comparison: Comparison) -> list[Change]:
    """Those that a reviewer must see, changed or not."""
    return [
        change
        for change in comparison.changes
        if any(found and found[1].verdict == "hidden" for found in (change.old, change.new))
        or (change.new and comparison.new.sign_offs(*change.new))
    ]


def source_text(comparison: Comparison) -> str:
    """Whether a change comes from the model or from the table."""
    names = [Voice(comparison.new).name(drift.feature) for drift in comparison.drift]
    spread = (
        f"The new table is spread differently in {listing(names, most=8)}."
        if names
        else "No input was shown to be spread differently."
    )
    if comparison.same_data:
        return (
            "The model file and the table are the same."
            if comparison.same_model
            else "The table is the same, so any change comes from the model."
        )
    if comparison.same_model:
        return f"The model file is the same, so any change comes from the table. {spread}"
    return f"The table differs, so a change may come from it or from the model. {spread} To tell, build both on one."


def comparison_gates(comparison: Comparison, gates: Collection[str]) -> list[str]:
    """Why those gates trip, if they do."""
    reasons = []
    if "worse" in gates and comparison.contest.result not in ("new", "unsettled"):
        reasons.append(contest_text(comparison).rstrip("."))
    if "hidden" in gates:
        count = len(comparison.new_hidden)
        reasons += [counted(count, "new or changed hidden effect")] * bool(count) + unseen_reasons(comparison.new)
    return reasons


def expectation_row(comparison: Comparison, was: Check | None, now: Check | None) -> tuple[str, str, str]:
    """An expectation, and how it fared in each report."""
    old, new = Voice(comparison.old), Voice(comparison.new)

    def fared(voice: Voice, check: Check | None) -> str:
        return "Not tried" if check is None else f"{RESULTS[check.result]}: {result_text(voice, check)}"

    text = expectation_text(new, now) if now else expectation_text(old, was) if was else ""
    return text, fared(old, was), fared(new, now)


def gap_rows(voice: Voice, old: Gap, new: Gap) -> list[tuple[str, str, str]]:
    """A measure, and its value in each report."""
    before = {one.level: one for one in old.levels}
    pairs = [
        (before[one.level], one)
        for one in new.levels
        if one.level in before and one.judged and before[one.level].judged
    ]
    if len(pairs) < 2:
        return []
    pairs.sort(key=lambda pair: pair[1].mean_prediction.value)
    low, high = (voice.group(new.column, pair[1].level) for pair in (pairs[0], pairs[-1]))
    gaps = [
        voice.change(new.output, b.mean_prediction.value - a.mean_prediction.value)
        for a, b in zip(pairs[0], pairs[-1], strict=True)
    ]
    rows = [(f"Mean prediction: {high} less {low}", gaps[0], gaps[1])]
    for measure in ("selection_rate", "true_positive_rate", "false_positive_rate"):
        was, now = (_spread([pair[side] for pair in pairs], measure) for side in (0, 1))
        rows += [(f"{capital(measure.replace('_', ' '))}: lowest to highest", was, now)] * bool(was and now)
    return rows


def _spread(levels: list[Level], measure: str) -> str:
    rates = [getattr(one, measure).value for one in levels if getattr(one, measure)]
    if len(rates) < 2:
        return ""
    ratio = f" (ratio {min(rates) / max(rates):.2f})" if max(rates) else ""
    return f"{percent(min(rates))} to {percent(max(rates))}{ratio}"

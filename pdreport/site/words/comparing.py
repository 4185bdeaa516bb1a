"""What changed between two reports, in words."""

from __future__ import annotations

from typing import TYPE_CHECKING

from pdreport.errors import counted
from pdreport.numerals import capital, listing, percent
from pdreport.report.measures import Check, Gap, Level
from pdreport.site.words.expectations import RESULTS, expectation_text, result_text
from pdreport.site.words.voice import Voice

if TYPE_CHECKING:
    from pdreport.report.comparison import Comparison, Shift


def comparison_headline(comparison: Comparison) -> str:
    voice = Voice(comparison.new)
    new, changed, gone = (len(comparison.with_status(status)) for status in ("new", "changed", "gone"))
    hidden = sum(change.latest[1].verdict == "hidden" for change in comparison.with_status("new"))
    parts = [
        f"{counted(new, 'new finding')}{f' ({hidden} hidden)' if new else ''}, {changed} changed, {gone} gone."
    ] * bool(new + changed + gone)
    for before, after in comparison.levels[:2]:
        means = voice.levels(after.name, [before.mean, after.mean])
        parts.append(f"On average the {voice.outcome(after.name)} went from {means[0]} to {means[1]}.")
    if moved := list(dict.fromkeys(voice.name(shift.new[0].name) for shift in comparison.moved)):
        parts.append(f"The curves moved for {listing(moved, most=4)}.")
    return " ".join(parts) or "No finding is new, changed or gone."


def shift_text(voice: Voice, shift: Shift) -> str:
    if shift.shape is None:
        return "The two grids have no values in common."
    output = shift.new[1].output
    effect = (
        f"Its effect differs by up to {voice.amount(output, shift.shape)}" if shift.shape else "Its effect is the same"
    )
    return (
        f"{effect}, and the whole curve moved by {voice.change(output, shift.level)}." if shift.lifted else f"{effect}."
    )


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

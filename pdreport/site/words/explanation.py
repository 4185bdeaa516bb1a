"""One row's prediction in words."""

from pdreport.numerals import capital, listing
from pdreport.report.explanation import Explanation, WhatIf
from pdreport.site.words.families import relatives_text
from pdreport.site.words.voice import Voice

_MOST_REASONS = 3


def own_value(voice: Voice, found: Explanation, name: str) -> str:
    return voice.value(name, found.values[name], exact=True, unit=True) if name in found.values else "(withheld)"


def prediction_text(voice: Voice, found: Explanation) -> str:
    own, mean = voice.levels(found.output, [found.prediction, found.baseline])
    return f"The {voice.outcome(found.output)} is {own}. The table's mean is {mean}."


def reasons(voice: Voice, found: Explanation) -> list[str]:
    lines = []
    for family in voice.report.families[:_MOST_REASONS]:
        part, lead, others = (
            found.contributions[family.name],
            family.features[0],
            relatives_text(voice, family.features[0]),
        )
        what = f"{voice.name(lead)} is {own_value(voice, found, lead)}" + f", with {others}" * bool(others)
        lines += [f"{what}: {voice.change(found.output, part)}"] * bool(voice.rounded(found.output, part))
    return lines


def unusual_text(voice: Voice, found: Explanation) -> str:
    names = listing([*map(voice.name, found.unusual)], most=6)
    return f"This row is unlike the table's others in {names}, so the model may be guessing." * bool(names)


def _changing(voice: Voice, name: str, start: str, end: str) -> str:
    others = relatives_text(voice, name)
    return f"changing {voice.name(name)} from {start} to {end}" + f", with {others} following" * bool(others)


def what_if_text(voice: Voice, found: Explanation, one: WhatIf) -> str:
    if one.unlike is None:
        others = relatives_text(voice, one.feature)
        return f"The curves have {others} following." * bool(others)
    end = voice.value(one.feature, voice.report.by_name[one.feature].grid[one.unlike], unit=True)
    own, usual = (voice.change(found.output, curve[one.unlike] - curve[one.at]) for curve in (one.own, one.average))
    step = _changing(voice, one.feature, own_value(voice, found, one.feature), end)
    return f"This row reacts unlike the average. Consider {step}. That gives {own} here, and {usual} on average."


def crossing_text(voice: Voice, found: Explanation) -> str:
    if found.selected is None:
        return ""
    now = f"This row is {'not ' * (not found.selected)}{voice.decision(found.output)}."
    if (one := found.crossing) is None:
        return f"{now} No change of one family was found to alter that, among values that real rows have."
    step = _changing(
        voice, one.feature, own_value(voice, found, one.feature), voice.value(one.feature, one.value, unit=True)
    )
    level = f"the {voice.outcome(found.output)} would be {voice.level(found.output, one.prediction)}"
    return f"{now} The nearest way to the other side is by {step}. {capital(level)}."

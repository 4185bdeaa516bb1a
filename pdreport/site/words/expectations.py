"""What people expect of a model, and how it fared."""

from pdreport.numerals import number, percent
from pdreport.report.measures import Check
from pdreport.site.words.voice import Voice, printable


def expectation_text(voice: Voice, check: Check) -> str:
    name, outcome = voice.name(check.expectation.feature), voice.outcome(check.output)
    if measure := check.expectation.measure:
        what, which = measure.replace("_", " ").replace("e pos", "e-pos"), f" for {voice.event(check.output)}"
        if measure in ("mean_prediction", "selection_rate"):
            share = f"share of rows predicted as {voice.event(check.output)}"
            what, which = f"mean {outcome}" if measure == "mean_prediction" else share, ""
        groups, bound = (
            f"By {voice.grouping(check.expectation.feature)}",
            _figure(voice, check, check.expectation.bound),
        )
        if check.expectation.rule == "ratio-at-least":
            return f"{groups}, the lowest {what}{which} is at least {bound} times the highest"
        return f"{groups}, the {what}{which} differs by at most {bound}"
    if check.expectation.rule == "no-effect":
        text = f"Changing {name} has no effect on the {outcome}"
    else:
        text = f"The {outcome} {check.expectation.rule.replace('-', ' ')} as {name} rises"
    tolerance = check.expectation.tolerance
    return printable(f"{text}, to within {voice.amount(check.output, tolerance)}" if tolerance else text)


RESULTS = {"holds": "Holds", "broken": "Broken", "unchecked": "Not checked"}


def answered(voice: Voice, check: Check) -> str:
    """As a question and its answer."""
    answer = {"holds": "Yes", "broken": "No", "unchecked": "Not known"}[check.result]
    return f"{expectation_text(voice, check)}? {answer}: {result_text(voice, check)}."


def result_text(voice: Voice, check: Check) -> str:
    """Such as "it breaks for 12% of rows"."""
    expectation = check.expectation
    if check.result == "unchecked":
        return check.unchecked or "too few groups can be judged, or all their figures are 0"
    if check.value is not None:
        low, high = (voice.group(expectation.feature, level) for level in check.between)
        return f"it is {_figure(voice, check, check.value)}, for {low} against {high}"
    if not check.rows:
        return "no row breaks it"
    allowed = f", where up to {percent(expectation.allow)} may" * bool(expectation.allow)
    return f"it breaks for {voice.share(check.share)}{allowed}"


def detail_text(voice: Voice, check: Check) -> str:
    """Where on the curve it breaks, and what was tried."""
    name, parts = check.expectation.feature, []
    if check.stretch:
        start, end = (
            "a blank or a rare level" if one is None else voice.value(name, one, exact=True, unit=True)
            for one in check.stretch
        )
        where = f"near {start}" if start == end else f"between {start} and {end}"
        parts.append(f"It breaks most {where}. The largest breach is {voice.amount(check.output, check.worst)}.")
    if check.tried:
        low, high = (voice.value(name, check.tried[at], exact=True, unit=True) for at in (0, -1))
        parts.append(f"It was tried over the whole range of real values, from about {low} to {high}.")
    return " ".join(parts)


def _figure(voice: Voice, check: Check, value: float) -> str:
    if check.expectation.rule == "ratio-at-least":
        return number(value)
    return (
        voice.amount(check.output, value)
        if check.expectation.measure == "mean_prediction"
        else f"{number(100 * value)} point{'s' * (number(100 * value) != '1')}"
    )

"""What people expect of a model, and how it fared."""

from pdreport.numerals import number, percent
from pdreport.report.schema import Check
from pdreport.site.words.voice import Voice, printable


def expectation_text(voice: Voice, check: Check) -> str:
    name, outcome = voice.name(check.expectation.feature), voice.outcome(check.output)
    if measure := check.expectation.measure:
        what = (
            f"mean {outcome}" if measure == "mean_prediction" else measure.replace("_", " ").replace("e pos", "e-pos")
        )
        which = f" for {voice.which(check.output)}" * (len(voice.report.outputs) > 1 and measure != "mean_prediction")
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


def result_text(voice: Voice, check: Check) -> str:
    """Such as "broken for 12% of rows"."""
    expectation = check.expectation
    if not expectation.measure:
        allowed = f", and up to {percent(expectation.allow)} may" * bool(expectation.allow)
        return f"{voice.share(check.share)} break it{allowed}" if check.rows else "no row breaks it"
    if check.value is None:
        return "fewer than two groups have enough rows to judge, so it cannot be shown to hold"
    low, high = (voice.group(expectation.feature, level) for level in check.between)
    figure = _figure(voice, check, check.value)
    return f"it is {figure}, for {low} against {high}"


def _figure(voice: Voice, check: Check, value: float) -> str:
    if check.expectation.rule == "ratio-at-least":
        return number(value)
    return (
        voice.amount(check.output, value)
        if check.expectation.measure == "mean_prediction"
        else f"{number(100 * value)} points"
    )

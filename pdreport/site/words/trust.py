"""How far a finding, and the model as a whole, can be relied on."""

from pdreport.errors import counted
from pdreport.findings.thresholds import PARTLY_LINKED
from pdreport.numerals import listing, number, percent, signed
from pdreport.report.effects import Additivity, Effect, Feature
from pdreport.report.schema import Report
from pdreport.report.values import Estimate
from pdreport.site.words.rules import group_letter
from pdreport.site.words.sentences import action, thin_ends
from pdreport.site.words.voice import Voice

NOTABLE_EXTRAPOLATION = 0.1

_NOISY_FEATURES = 3
_ALL_BUT_ADDITIVE = 0.995


def trust_line(voice: Voice, feature: Feature, effect: Effect) -> str:
    if effect.diffuse:
        share = percent(min(sum(one.share for one in effect.influences), 1))
        parts = [f"Those features account for at least {share} of the disagreement between rows."]
    else:
        parts = [f"These groups explain {percent(effect.explained)} of the disagreement between rows."]
    if feature.extrapolated >= NOTABLE_EXTRAPOLATION:
        parts.append(f"Of the combinations tried, {percent(feature.extrapolated)} are unlike any real row.")
    parts += [fits_count(effect)] * bool(effect.fits)
    if thin_ends(effect):
        parts.append("Some groups have few real rows at the values compared.")
    evaluation, rise = voice.report.evaluation, effect.evidence
    if evaluation is None or rise is None or effect.only_extrapolated:
        parts.append("Real outcomes cannot test it." if evaluation else "Not checked against real outcomes.")
    elif rise.low > 0 and effect.outcomes != "unclear":
        unsure = "Real outcomes agree, but the model may have been trained on them."
        parts.append("Held-out outcomes bear it out." if evaluation.held_out else unsure)
    elif effect.start_share >= PARTLY_LINKED:
        parts.append("Real outcomes show no difference beyond what follows from where rows start.")
    else:
        parts.append("Real outcomes speak against it." if rise.high < 0 else "Real outcomes do not settle it.")
    return " ".join(parts)


def borne_out(voice: Voice, found: list[tuple[Feature, Effect]]) -> str:
    """The same for findings that are told as one."""
    if not (voice.report.evaluation and voice.report.evaluation.held_out):
        return "Not checked against held-out outcomes."
    names = [voice.name(feature.name) for feature, effect in found if effect.outcomes == "confirm"]
    if len(names) == len(found):
        return "Held-out outcomes bear it out."
    return f"Held-out outcomes bear it out for {listing(names)} only." if names else "Held-out outcomes do not show it."


def fits_count(effect: Effect) -> str:
    if not effect.fits:
        return ""
    count = f"in {effect.fits.holds} of {counted(effect.fits.of, 'other fit')}"
    if not average_holds(effect):
        return f"It holds {count}."
    details = "This step of the curve holds" if effect.verdict == "uniform" else "The differences between rows hold"
    return f"{details} {count}, and the average curve as a whole in {effect.fits.average_holds}."


def average_holds(effect: Effect) -> bool:
    """Whether other fits lack only the details of an effect."""
    fits = effect.fits
    return bool(fits and effect.others_lack_it and effect.verdict != "hidden" and 2 * fits.average_holds >= fits.of)


def fits_cell(effect: Effect) -> str:
    fits = effect.fits
    return (
        f"{fits.holds} of {fits.of}" + f"; the average in {fits.average_holds}" * average_holds(effect) if fits else ""
    )


def fits_text(voice: Voice, feature: Feature, effect: Effect) -> str:
    if not effect.fits:
        return ""
    low, high = (voice.change(effect.output, end(effect.fits.changes)) for end in (min, max))
    span = low if low == high else f"from {low} to {high}"
    text = (
        f"{fits_count(effect)} On average, {action(voice, feature, effect)} gives "
        f"{voice.change(effect.output, effect.change.value)} in this fit, and {span} in the others."
    )
    if effect.is_accident and not average_holds(effect):
        return f"{text} It is probably an accident of this one fit."
    if effect.others_lack_it and not effect.is_accident:
        return f"{text} Held-out outcomes bear it out, so the other fits have probably failed to learn it."
    return text


def other_fits_text(report: Report) -> str:
    if not (fits := report.other_fits):
        return "All of this describes one fit of the model. Training it again could give other curves."
    given = [f"{counted(fits.given, 'other fit')} that the model's owners gave"] * bool(fits.given)
    total = report.evaluation.rows if report.evaluation else 0
    again = f"{counted(fits.refits, 'refit')}, each on {fits.refit_rows:,} rows drawn from the {total:,} labelled rows"
    return f"Each effect was also tried in {listing(given + [f'{again} of this table'] * bool(fits.refits))}."


def thin_text(voice: Voice, feature: Feature, effect: Effect) -> str:
    ends = [voice.value(feature.name, feature.grid[at], unit=True) for at in effect.contrast]
    thin = [f"{group_letter(effect.subgroups.index(group))} near {ends[end]}" for group, end in thin_ends(effect)]
    return f"Few real rows stand behind {listing(thin)}, so there the change is largely the model's guess." * bool(thin)


def evidence_text(voice: Voice, effect: Effect) -> str:
    """Whether the labels bear a disagreement out, claiming no more than is known of where the rows came from."""
    evaluation, rise = voice.report.evaluation, effect.evidence
    if evaluation is None:
        return "No labels were given, so this describes the model only. It has not been checked against real outcomes."
    if effect.only_extrapolated:
        return "The labels cannot test this, because few real rows lie where the groups differ."
    if rise is None:
        return "The labels cannot test this, because they are too few or the model does not predict their mean."
    beyond = ", beyond what follows from where they start" * (effect.start_share >= PARTLY_LINKED)
    between = "these groups" if effect.is_finding and not effect.diffuse else "rows"
    without = f"without the differences between {between}{beyond}, the model's squared error"
    if rise.high < 0:
        return f"The labels speak against it: {without} falls by {_figures(rise)}."
    if rise.low <= 0:
        return f"The labels do not settle it: {without} changes by {'−' if rise.value < 0 else '+'}{_figures(rise)}."
    if effect.outcomes == "unclear":
        return f"The labels do not show it by themselves, although {without} rises by {_figures(rise)}."
    if evaluation.held_out:
        return f"The labels bear it out: {without} on held-out rows rises by {_figures(rise)}."
    return (
        f"It fits the labels in this file: {without} rises by {_figures(rise)}. "
        "That is evidence only if the model was not trained on these rows, which is not known."
    )


def _figures(rise: Estimate) -> str:
    if rise.low > 10:
        return "over ten times itself"
    size, low, high = (f"{number(round(100 * end, 3), 2)}%" for end in (abs(rise.value), rise.low, rise.high))
    return f"{size} (95% interval {signed(low)} to {signed(high)})"


def whole_text(voice: Voice) -> str:
    """How much the average curves reproduce, and whether the rest is of any use."""
    report = voice.report
    if not report.additivity:
        return ""
    shares = [whole.share for whole in report.additivity]
    scale = {"log": "multiplied together", "transformed": "added up on the model's own scale"}
    combined = scale.get(report.model.link, "combined as odds") if report.additivity[0].on_link else "added up"
    if min(shares) > _ALL_BUT_ADDITIVE:
        return f"The average curves, {combined}, reproduce the model's predictions."
    span = " to ".join(dict.fromkeys(map(percent, (min(shares), max(shares)))))
    text = f"The average curves alone, {combined}, reproduce {span} of the variation in predictions."
    text += " The rest depends on combinations of features"
    if not (report.evaluation and report.evaluation.held_out):
        return f"{text}, and only held-out outcomes can tell whether that is real."
    helps = [whole for whole in report.additivity if whole.outcomes == "confirm"]
    if helps:
        return f"{text}, and it makes the model more accurate on held-out rows{_for(voice, helps)}."
    if hurts := [whole for whole in report.additivity if whole.outcomes == "contradict"]:
        return f"{text}, and it makes the model less accurate on held-out rows{_for(voice, hurts)}."
    return f"{text}, and held-out rows do not show that it helps."


def _for(voice: Voice, some: list[Additivity]) -> str:
    names = listing([voice.which(whole.output) for whole in some], most=5)
    return f" for {names}" if len(some) < len(voice.report.additivity) else ""


def noisy_features(report: Report) -> list[Feature]:
    """Those on which rows disagree and that nothing bears out, if there are enough to say something of the model.

    Where combinations do help, or there are no outcomes to ask, only the erratic ones count.
    """
    tested = any(whole.outcomes and whole.evidence for whole in report.additivity)
    useless = tested and all(whole.outcomes != "confirm" for whole in report.additivity)
    suspect = ("erratic", "heterogeneous") if useless else ("erratic",)
    found = [
        feature
        for feature in report.ranked
        if feature.lead.verdict in suspect
        and feature.lead.start_share < 1 / 2
        and all(effect.outcomes != "confirm" for effect in feature.effects)
    ]
    return found if len(found) >= _NOISY_FEATURES else []


def noise_text(voice: Voice) -> tuple[str, str]:
    """A heading and its reason."""
    report, count = voice.report, counted(len(noisy_features(voice.report)), "feature")
    if not any(feature.lead.outcomes and feature.lead.evidence for feature in noisy_features(report)):
        return (
            "Many effects are erratic.",
            f"For {count}, rows differ with little pattern. Held-out outcomes can tell whether that is noise.",
        )
    reason = f"Rows react differently to {count} in ways that held-out outcomes do not bear out"
    outcomes = {whole.outcomes for whole in report.additivity}
    if outcomes and "confirm" not in outcomes:
        does = "better" if "contradict" in outcomes else "about as well"
        return "This model has learnt noise.", f"{reason}, and its average curves alone predict {does}."
    return "Some of what this model has learnt may be noise.", f"{reason}."

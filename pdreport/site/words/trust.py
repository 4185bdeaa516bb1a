"""How far a finding, and the model as a whole, can be relied on."""

from pdreport.errors import counted
from pdreport.numerals import listing, number, percent, signed
from pdreport.report.effects import Effect, Feature
from pdreport.report.schema import Report
from pdreport.site.words.rules import group_letter
from pdreport.site.words.sentences import action
from pdreport.site.words.voice import Voice, Wording


def trust_line(voice: Voice, feature: Feature, effect: Effect) -> str:
    parts = [thin_rows(effect).short, in_other_fits(voice, feature, effect).short]
    return " ".join(filter(None, [*parts, borne_out(voice, effect).short]))


def borne_out(voice: Voice, effect: Effect) -> Wording:
    """Whether held-out outcomes show the differences between rows."""
    evaluation, rise = voice.report.evaluation, effect.evidence
    if evaluation is None:
        text = "Not checked against real outcomes."
        return Wording(text, f"{text} No labels were given, so this describes the model only.")
    if effect.only_extrapolated or rise is None:
        why = "few real rows lie where the groups differ"
        why = why if effect.only_extrapolated else "they are too few or the model does not predict their mean"
        return Wording("Real outcomes cannot test it.", f"Real outcomes cannot test it, because {why}.")
    if effect.outcomes is None:
        text = "Not checked against held-out outcomes."
        return Wording(text, f"{text} The model may have been trained on these labels, and would fit them anyway.")
    says = {"confirm": "bear it out", "contradict": "speak against it", "unclear": "do not settle it"}[effect.outcomes]
    text, size = f"Held-out outcomes {says}.", signed(f"{number(round(100 * rise.value, 3), 2)}%")
    return Wording(text, f"{text} Without these differences, the model's squared error changes by {size}.")


def in_other_fits(voice: Voice, feature: Feature, effect: Effect) -> Wording:
    if not (fits := effect.fits):
        return Wording("", "")
    weaker = voice.report.other_fits is not None and voice.report.other_fits.refits
    meaning = {
        "shown": "",
        "small": ", so it may be peculiar to this one",
        "unsettled": ". Refits see fewer rows, so that does not settle it" if weaker else ", which does not settle it",
    }[effect.reading.fits]
    text = f"It holds in {fits.holds} of {counted(fits.of, 'other fit')}{meaning}."
    low, high = (voice.change(effect.output, end(fits.changes)) for end in (min, max))
    average = f" The average curve holds in {fits.average_holds}." if effect.verdict == "heterogeneous" else ""
    return Wording(
        text,
        f"{text}{average} In this fit, {action(voice, feature, effect)} gives "
        f"{voice.change(effect.output, effect.change.value)}. "
        f"In the others it gives {low if low == high else f'from {low} to {high}'}.",
    )


def other_fits_text(report: Report) -> str:
    if not (fits := report.other_fits):
        return "All of this describes one fit of the model. Training it again could give other curves."
    parts = [f"{counted(fits.given, 'other fit')} that the model's owners gave"] if fits.given else []
    if fits.refits:
        parts.append(f"{counted(fits.refits, 'refit')}, each on {fits.refit_rows:,} of this table's labelled rows")
    return f"Each effect was also tried in {listing(parts)}."


def thin_rows(effect: Effect) -> Wording:
    """An absent group has no change to doubt: the table says that it has no such rows."""
    thin = sorted({group for group, _ in effect.reading.thin}.difference(effect.reading.absent))
    where = "every group" if len(thin) == len(effect.subgroups) else listing([*map(group_letter, thin)])
    return Wording(
        "Some groups have few real rows at the values compared." * bool(effect.reading.thin),
        f"In {where}, few real rows have the values compared, so the change is largely the model's guess." * bool(thin),
    )


def whole_text(voice: Voice) -> str:
    """How much the average curves reproduce, and whether the rest is of any use."""
    report = voice.report
    if not report.additivity:
        return ""
    scale = {"log": "multiplied together", "transformed": "added up on the model's own scale"}
    combined = scale.get(report.model.link, "combined as odds") if report.additivity[0].on_link else "added up"
    if report.overview.additive:
        return f"The average curves, {combined}, reproduce the model's predictions."
    shares = [whole.share for whole in report.additivity]
    span = " to ".join(dict.fromkeys(map(percent, (min(shares), max(shares)))))
    rest = {
        None: "only held-out outcomes can tell whether that is real",
        "confirm": "it makes the model more accurate on held-out rows",
        "contradict": "it makes the model less accurate on held-out rows",
        "unclear": "held-out rows do not settle whether it helps",
    }[report.overview.combinations]
    return (
        f"The average curves alone, {combined}, reproduce {span} of the variation in predictions. "
        f"The rest depends on combinations of features, and {rest}."
    )

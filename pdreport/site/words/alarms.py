"""What the overview warns of, and what to do about it."""

from dataclasses import dataclass
from itertools import groupby

from pdreport.numerals import listing
from pdreport.report.conclusions import Alarm, AlarmKind
from pdreport.report.measures import Evaluation
from pdreport.site.words.accuracy import spot_text, versus
from pdreport.site.words.expectations import answered
from pdreport.site.words.families import family_name
from pdreport.site.words.review import unexamined_text
from pdreport.site.words.voice import Voice

_TITLES_AND_ADVICE: dict[AlarmKind, tuple[str, str]] = {
    "mismatch": (
        "Do not rely on this report: the table is not like the one that trained the model.",
        "Prepare the table as it was for training, and build the report again.",
    ),
    "worse-than-constant": (
        "The model and the data probably do not belong together.",
        "Check the files and the target column before you read on.",
    ),
    "caution": ("Mind how this report was made.", "Check that this is what you meant before you rely on it."),
    "unexamined": ("Not all of the model is shown.", "See the reasons under “How it was made”."),
    "expectation": ("Expectation broken.", "Mend the model, or agree on another expectation."),
    "unchecked": ("An expectation could not be checked.", "Until it is, do not take it to hold."),
    "leak": (
        "One input may give the answer away.",
        "If it is not known at the time of prediction, train without it. If it is, set known = true for its column.",
    ),
    "noise": ("This model has learnt noise.", "Train a simpler model, or train it on more rows."),
    "too-sure": ("The model is too sure.", "Recalibrate its chances before anyone acts on them."),
    "log-loss": ("Its log loss is worse than a constant's.", "Until it is recalibrated, use it only to rank rows."),
    "level": ("Predictions are off overall.", "Recalibrate the model, or check that this table is typical."),
    "weak-spot": ("The model is far off for some rows.", "Do not rely on it there until it is mended."),
}
_PAGES = {"unexamined": "about.md", "expectation": "expectations.md", "unchecked": "expectations.md"}
_PAGES |= dict.fromkeys(["too-sure", "log-loss", "level", "weak-spot"], "accuracy.md")
_GRAVE = "mismatch", "worse-than-constant"


@dataclass(frozen=True)
class Notice:
    """The alarms of one kind. The short wording is the title and the facts, and the long one adds the advice."""

    title: str
    facts: str
    advice: str
    page: str | None
    """Where there is more on it."""


def notices(voice: Voice, *, grave: bool = False) -> list[Notice]:
    """With `grave`, only those that cast doubt on every page."""
    found = []
    for kind, own in groupby(voice.report.alarms, lambda alarm: alarm.kind):
        if kind in _GRAVE or not grave:
            title, advice = _TITLES_AND_ADVICE[kind]
            found.append(Notice(title, " ".join(_fact(voice, alarm) for alarm in own), advice, _PAGES.get(kind)))
    return found


def _fact(voice: Voice, alarm: Alarm) -> str:
    report = voice.report
    match alarm.kind, report.evaluation:
        case "mismatch", _:
            return report.data.mismatch or ""
        case "caution", _:
            return report.data.cautions[alarm.at]
        case "unexamined", _:
            return f"{unexamined_text(report)}."
        case "expectation" | "unchecked", _:
            return answered(voice, report.checks[alarm.at])
        case "leak", _:
            family = report.family_of[alarm.features[0]]
            return f"By itself, {family_name(voice, family)} predicts the outcome almost perfectly."
        case "noise", _:
            names = listing([voice.name(name) for name in alarm.features])
            most = f" Rows react differently to {names} in ways that outcomes do not bear out." if names else ""
            return f"On held-out rows, its average curves alone predict better than it does.{most}"
        case "log-loss", _:
            return "By that measure, giving each of these rows the same chance would do better."
        case "too-sure", Evaluation(calibration=curves):
            (curve,) = (one for one in curves if one.output == alarm.output)
            predicted, observed = voice.levels(
                curve.output, [curve.predicted[alarm.at], curve.observed[alarm.at].value]
            )
            ends = {0: "the rows with the lowest", len(curve.predicted) - 1: "the rows with the highest"}
            rows = f"{ends.get(alarm.at, 'one band of the')} {voice.outcome(curve.output)}"
            return f"For {rows}, it predicts {predicted} against {observed} observed."
        case "level", Evaluation(overall=bands):
            band = bands[alarm.at]
            return f"The {voice.outcome(band.output)} is too {band.too}: on average the model {versus(voice, band)}."
        case "weak-spot", Evaluation(weak_spots=bands):
            return spot_text(voice, bands[alarm.at])
    return "On this table the model does worse than giving every row the same answer."

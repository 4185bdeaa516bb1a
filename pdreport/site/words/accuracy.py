"""Where the model's predictions and what happened part ways."""

from pdreport.errors import counted
from pdreport.numerals import capital, listing, number, percent
from pdreport.report.conclusions import Result
from pdreport.report.effects import Effect, Feature
from pdreport.report.measures import Outliers
from pdreport.report.schema import Report
from pdreport.report.values import NUMBER_LINE, Band
from pdreport.site.words.rules import rule_text, where_text
from pdreport.site.words.voice import Voice, Wording

_NAMED_BANDS = 3


def versus(voice: Voice, band: Band) -> str:
    """Such as "predicts 35% against 24% observed"."""
    predicted, observed = voice.levels(band.output, [band.predicted, band.observed.value])
    return f"predicts {predicted} against {observed} observed"


def errors_along(voice: Voice, effect: Effect) -> Wording:
    """Whether predictions are off anywhere along a feature."""
    bands, off = effect.observed, [effect.observed[at] for at in effect.reading.off]
    if not off:
        room = voice.amount(effect.output, max(max(-band.error.low, band.error.high) for band in bands))
        if effect.reading.errors == "small":
            text = f"Along the whole feature, predictions match real outcomes to within {room}."
            return Wording(text, text)
        text = "The labelled rows do not settle whether predictions are off along this feature."
        return Wording(text, f"{text} They leave room for an error of up to {room}.")
    ways = {band.too for band in off}
    how = "off" if len(ways) > 1 else f"too {ways.pop()}"
    text = f"The model is {how} by more than chance in {len(off)} of {counted(len(bands), 'band')}."
    worst = [f"{capital(where_text(voice, band.conditions))}, it {versus(voice, band)}." for band in off[:_NAMED_BANDS]]
    return Wording(f"{text} {worst[0]}", " ".join([text, *worst]))


def band_name(voice: Voice, feature: Feature, band: Band) -> str:
    """Without the feature's name, where a level says it all."""
    first = band.conditions[0] if band.conditions else None
    if first is None or not isinstance(first.value, list):
        return rule_text(voice, band.conditions).removeprefix(f"{voice.name(feature.name)} is ")
    if first.op == "not in":
        named = [voice.value(feature.name, level) for level in feature.grid if level not in (None, *first.value)]
        return (
            listing([*named * (len(named) < 3), "rarer levels"]) if feature.kind not in NUMBER_LINE else "not missing"
        )
    return listing([voice.value(feature.name, level) for level in first.value] or ["missing"], "or")


def outliers_text(voice: Voice, few: Outliers) -> str:
    assert voice.report.evaluation is not None
    which = f" for {voice.which(few.output)}" * (len(voice.report.outputs) > 1)
    rows = f"{few.rows:,} of the {counted(voice.report.evaluation.rows, 'labelled row')}"
    return f"Just {rows} {'makes' if few.rows == 1 else 'make'} {percent(few.share)} of the squared error{which}."


def spot_text(voice: Voice, band: Band) -> str:
    which = f" for {voice.which(band.output)}" * (len(voice.report.outputs) > 1)
    where = f"{capital(where_text(voice, band.conditions))} ({counted(band.rows, 'row')})"
    return f"{where}, the model {versus(voice, band)}{which}."


def skill_text(voice: Voice) -> str:
    """How well the model predicts, by the measure that is easiest to say."""
    report, evaluation = voice.report, voice.report.evaluation
    if evaluation is None:
        return "No labels were given, so its accuracy is not known."
    value = {metric.key: metric.estimate.value for metric in evaluation.metrics if metric.output is None}
    if "accuracy" in value and (report.model.task == "multiclass" or "roc_auc" not in value):
        does = f"it picks the right class {percent(value['accuracy'])} of the time"
    elif "roc_auc" in value:
        does = f"it ranks a row in which that happened above one in which it did not {percent(value['roc_auc'])}"
        does += " of the time, where guessing gives 50%"
    elif "mae" in value:
        does = f"it is off by {voice.amount(report.outputs[0].name, value['mae'])} on average"
        does += f", and accounts for {percent(value['r2'])} of the variation" if value.get("r2", 0) > 0 else ""
    else:
        return ""
    rows = "held-out rows" if evaluation.held_out else "this table, which it may have been trained on"
    return f"On {rows}, {does}."


def threshold_text(voice: Voice) -> str:
    model = voice.report.model
    if model.decides == "usual":
        return "A row counts as selected for the class that the model finds likeliest." * model.gives_probability
    if model.threshold is None:
        return "A row counts as selected where the model's own predict says so."
    level = f"{number(100 * model.threshold, 4)}%" if model.gives_probability else number(model.threshold, 4)
    source = (
        "the threshold given for this report" if model.decides == "given" else "about where the model's own rule lies"
    )
    return f"A row counts as selected from a prediction of {level}, which is {source}."


def features_with_errors(report: Report, result: Result) -> list[Feature]:
    """A feature counts under the result that says most: shown in any output, or small in all."""

    def of(feature: Feature) -> Result:
        results = {effect.reading.errors for effect in feature.effects}
        return "shown" if "shown" in results else "small" if results == {"small"} else "unsettled"

    return [feature for feature in report.ranked if of(feature) == result]

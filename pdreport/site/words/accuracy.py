"""Where the model's predictions and what happened part ways."""

from pdreport.errors import counted
from pdreport.numerals import capital, listing, number, percent
from pdreport.report.conclusions import Result
from pdreport.report.effects import Effect, Feature
from pdreport.report.measures import Gains, Outliers
from pdreport.report.schema import Report
from pdreport.report.values import NUMBER_LINE, Band, Condition
from pdreport.site.words.rules import rule_text, where_text
from pdreport.site.words.voice import Voice, Wording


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
    worst = [f"One is {where_text(voice, band.conditions)}. There it {versus(voice, band)}." for band in off[:1]]
    return Wording(text, f"{text} {worst[0]}")


def band_name(voice: Voice, feature: Feature, conditions: list[Condition]) -> str:
    """Without the feature's name, where a level says it all."""
    first = conditions[0] if conditions else None
    if first is None or not isinstance(first.value, list):
        return rule_text(voice, conditions).removeprefix(f"{voice.name(feature.name)} is ")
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
    return (
        f"It is off {where_text(voice, band.conditions)}. In those {band.rows:,} rows it {versus(voice, band)}{which}."
    )


def skill_text(voice: Voice) -> str:
    """How well the model predicts, by the measure that is easiest to say."""
    report, evaluation = voice.report, voice.report.evaluation
    if evaluation is None:
        return "Without labels, its accuracy is not known."
    value = {metric.key: metric.estimate.value for metric in evaluation.metrics if metric.output is None}
    if "accuracy" in value and (report.model.task == "multiclass" or "roc_auc" not in value):
        does = f"it picks the right class {percent(value['accuracy'])} of the time"
    elif "roc_auc" in value:
        does = f"it ranks a real case above a non-case {percent(value['roc_auc'])} of the time"
    elif "mae" in value:
        does = f"it is off by {voice.amount(report.outputs[0].name, value['mae'])} on average"
        does += f", and explains {percent(value['r2'])} of the variation" if value.get("r2", 0) > 0 else ""
    else:
        return ""
    rows = "held-out rows" if evaluation.held_out else "this table, which it may have been trained on"
    return f"On {rows}, {does}."


def threshold_text(voice: Voice) -> str:
    model = voice.report.model
    if model.decides == "usual":
        return "Each row is predicted as its likeliest class." if model.gives_probability else ""
    if model.threshold is None:
        return "Each row is predicted as the model's own rule says."
    level = f"{number(100 * model.threshold, 4)}%" if model.gives_probability else number(model.threshold, 4)
    source = (
        "the threshold given for this report" if model.decides == "given" else "about where the model's own rule lies"
    )
    return f"A row is {voice.decision(voice.report.outputs[0].name)} from a prediction of {level}, which is {source}."


def gains_text(voice: Voice, gains: Gains) -> str:
    caught = f"{percent(gains.top_tenth)} of those with {voice.event(gains.output)}"
    return f"Calling the top tenth of rows would catch {caught}."


def real_ends_text(voice: Voice, feature: Feature, effect: Effect) -> str:
    start, end = (voice.value(feature.name, feature.grid[at], unit=True) for at in effect.contrast)
    near = "is near" if voice.on_line(feature) else "is"
    return f"Real rows where {voice.name(feature.name)} {near} {end}, against {start}"


def real_groups_text(voice: Voice, effect: Effect) -> str:
    """The two groups whose real outcomes differ most."""
    changes = sorted(
        ((one.observed.value, one.conditions) for one in effect.observed_groups if one.observed), key=lambda one: one[0]
    )
    return " ".join(
        f"{capital(where_text(voice, conditions))}, real outcomes differ by {voice.change(effect.output, change)}."
        for change, conditions in changes[-1:] + changes[:1]
    )


def features_with_errors(report: Report, result: Result) -> list[Feature]:
    """A feature counts under the result that says most: shown in any output, or small in all."""

    def of(feature: Feature) -> Result:
        results = {effect.reading.errors for effect in feature.effects}
        return "shown" if "shown" in results else "small" if results == {"small"} else "unsettled"

    return [feature for feature in report.ranked if of(feature) == result]

"""The smaller statements around a finding: what the model is, how far to trust it, what a figure shows."""

from collections.abc import Collection

from pdreport.errors import counted
from pdreport.numerals import alike, listing, percent
from pdreport.report.effects import Effect, Feature, Pair
from pdreport.report.schema import Report
from pdreport.report.values import Metric
from pdreport.site.words.accuracy import errors_along, skill_text
from pdreport.site.words.sentences import action
from pdreport.site.words.voice import Voice

METRICS = {
    "r2": "The share of the variation that the model accounts for. 1 is perfect.",
    "rmse": "The typical error, with large errors counting more.",
    "mae": "The average size of an error.",
    "mean_error": "How far predictions are too high on average.",
    "roc_auc": "How well rows are ranked. 1 is perfect, and 0.5 is chance.",
    "log_loss": "The error of the chances, hard on confident mistakes. 0 is perfect.",
    "brier_score": "The average squared error of the chances. 0 is perfect.",
    "accuracy": "The share of rows for which the model's decision is right.",
    "selection_rate": "The share of rows that the model selects.",
    "precision": "Of the selected rows, the share in which it happened.",
    "recall": "Of the rows in which it happened, the share selected. Also called the true-positive rate.",
    "false_positive_rate": "Of the rows in which it did not happen, the share selected.",
    "deviance": "The error that a model of counts or amounts is trained on. 0 is perfect.",
    "deviance_explained": "How much of that error it avoids, against one answer for all. 1 is perfect.",
    "pinball_loss": "The error of a percentile, with misses on its rarer side counting more. 0 is perfect.",
    "coverage": "The share of real outcomes that do not exceed it. For the 90th percentile, 0.9 is right.",
    "concordance": "Of any two rows with different labels, how often the better scores higher. 0.5 is chance.",
    "ndcg": "How near the top ten of each list are to the best order. 1 is perfect.",
}

_MOST_COLUMNS = 4
_MAIN_ERROR = ("deviance", "rmse", "brier_score", "log_loss", "roc_auc", "pinball_loss", "concordance", "ndcg")


def feature_names(voice: Voice, features: list[Feature], most: int) -> str:
    return listing([voice.name(feature.name) for feature in features], most=most)


def features_named(report: Report, names: list[str]) -> list[Feature]:
    return [report.by_name[name] for name in names]


def output_names(voice: Voice, effects: list[Effect]) -> str:
    return listing([voice.which(effect.output) for effect in effects], most=6)


def predicts(voice: Voice) -> str:
    report = voice.report
    outputs, target = report.outputs, report.data.target
    if report.model.task == "multiclass":
        classes = listing([voice.output_name(output.name) for output in outputs], most=6)
        return f"the chance of each {voice.name(target) if target else 'class'} ({classes})"
    if report.model.task == "regression":
        names = listing([voice.name(out.name) for out in outputs if out.name != "prediction"], most=6)
        return "the " * bool(report.model.quantiles) + (names or "a number") + voice.per_unit
    return "the " + listing([voice.outcome(output.name) for output in outputs], most=6)


def about_model(voice: Voice) -> str:
    report = voice.report
    rows, total = len(report.rows), report.data.rows
    tried = f"all {counted(rows, 'row')}" if rows == total else f"{rows:,} rows drawn from the {total:,}"
    weighted = f", weighted by {voice.name(report.data.weights)}" if report.data.weights else ""
    return (
        f"This model ({report.model.name}) predicts {predicts(voice)}. {skill_text(voice)} "
        f"Each feature was varied in turn for {tried} in {report.data.file or 'the table'}{weighted}."
    )


def driver_names(voice: Voice, effect: Effect) -> str:
    return (
        "where a row starts" if effect.fans_out and effect.drivers else ", ".join(map(voice.name, effect.drivers[:2]))
    )


def tab(kind: str) -> str:
    return {
        "centered": "Change",
        "average": "Average (PD)",
        "both": "Rows (ICE)",
        "slopes": "Slopes",
        "observed": "Outcomes",
    }[kind]


def caption(voice: Voice, feature: Feature, effect: Effect, kind: str) -> str:
    name, line = voice.name(feature.name), voice.on_line(feature)
    start = voice.value(feature.name, feature.grid[effect.contrast[0]], unit=True)
    each = "a sampled row" if effect.sample.rows_each == 1 else f"the average of {effect.sample.rows_each} similar rows"
    rows = f"Each {'thin line' if line else 'small dot'} is {each}"
    bold = "bold line" if line else "diamond"
    average = f"The {bold} is the average of all rows."
    if effect.has_groups:
        average = (
            f"Letters mark each group's average, and the {'line named Average' if line else bold} is that of all rows."
        )
    band = "This is one fit of the model: trained again, it could give another curve."
    if effect.fits:
        band = f"Each thin {'line' if line else 'mark'} is the average in another fit."
        band += " Shading is where the model's recipe would put it on other data, 95 times in 100." * bool(
            effect.fits.margin
        )
    faint = " Faint parts are far from any real row." if any("1" in far for far in effect.sample.far) else ""
    data = " The grey bars show where the data lies." if line else ""
    ale = f" {'The dashed line' if line else 'The triangle'} (ALE) uses only realistic changes." if effect.ale else ""
    return {
        "centered": f"{rows}, measured from its prediction at {name} = {start} (centred ICE). {average}{faint}",
        "average": f"The average prediction if every row had that value of {name}. {band}{ale}",
        "both": f"{rows}, with {name} changed and all else kept. {average}{faint}",
        "slopes": f"How steeply each row's prediction rises (above zero) or falls (below zero) as {name} grows.{faint}",
        "observed": (
            f"Rows are grouped by their own {name}. Dots are what happened, with the range that chance allows, "
            "and squares the mean prediction for the same rows. "
            "The average curve (PD) sets every row to that value, so it may differ."
        ),
    }[kind] + data * (kind != "observed")


def alt_text(voice: Voice, feature: Feature, effect: Effect, kind: str) -> str:
    subject = f"the {voice.outcome(effect.output)} against {voice.name(feature.name)}"
    if kind == "centered":
        return f"Chart of the change in {subject}. {effect.sentence}"
    if kind == "observed":
        return f"Chart of real outcomes and {subject}. {errors_along(voice, effect).short}"
    if kind in ("average", "small"):
        low, high = (voice.level(effect.output, end(effect.pd)) for end in (min, max))
        return f"Chart of {subject}, on average. It runs between {low} and {high}."
    low, high = (voice.change(effect.output, end) for end in effect.change_range)
    what = "slopes" if kind == "slopes" else "curves"
    return f"Chart of rows' {what} for {subject}. For most, {action(voice, feature, effect)} gives {low} to {high}."


def link_text(report: Report) -> str:
    opening = "The curves fan out because of where rows start."
    if report.model.link == "transformed":
        return (
            f"{opening} The model adds effects up on a scale of its own, where the feature moves every row by about "
            "the same amount. Turning that back into a prediction stretches some rows more than others."
        )
    if report.model.task == "multiclass":
        return (
            f"{opening} The feature multiplies the odds between any two classes by about the same amount in nearly "
            "every row. What that does to one class depends on which others are likely."
        )
    if report.model.gives_probability or report.model.link == "logit":
        ends = "a chance near 50% further than one near 0% or 100%"
        ends = ends if report.model.gives_probability else "a prediction near 0.5 further than one near 0 or 1"
        return (
            f"{opening} The feature multiplies nearly every row's odds by about the same amount, and that moves {ends}."
        )
    return (
        f"{opening} The feature changes nearly every row's prediction by about the same percentage, which is a larger "
        "amount where the prediction is larger."
    )


def start_text(report: Report, effect: Effect) -> str:
    """A row's starting level as a driver, where it is one but not the only one."""
    if effect.fans_out or not effect.reading.linked:
        return ""
    why = "a middling chance has more room to move than one near 0% or 100%"
    why = why if report.model.gives_probability else "the same effect moves predictions of different sizes differently"
    return f"Where a row starts accounts for {percent(effect.start_share)} of the disagreement by itself: {why}."


def dependence_text(voice: Voice, feature: Feature) -> str:
    others = listing([voice.name(other.feature) for other in feature.dependent], most=4)
    return f"In the data, {voice.name(feature.name)} goes closely with {others}."


def pair_names(voice: Voice, pair: Pair) -> str:
    return " × ".join(map(voice.name, pair.features))


def pairs_with(report: Report, feature: Feature) -> list[tuple[int, Pair]]:
    return [(position, pair) for position, pair in enumerate(report.pairs) if feature.name in pair.features]


def pair_text(voice: Voice, pair: Pair) -> str:
    first, second = map(voice.name, pair.features)
    amount, bent = voice.amount(pair.output, pair.h), voice.report.model.link != "identity"
    if not pair.interacts:
        return (
            f"Averaged over all rows, the separate effects of these two add up to within about {amount}. "
            "They may still act together with a third feature."
        )
    return (
        f"The effect of {first} depends on {second}. Adding up their separate effects would miss "
        f"the {voice.outcome(pair.output)} by about {amount}, as a root mean square over rows."
        + (
            " Some or all of that may be because this kind of model does not simply add effects up."
            if pair.requested and bent
            else ""
        )
    )


def metric_name(voice: Voice, metric: Metric) -> str:
    return f"{metric.name} ({voice.name(metric.output)})" if metric.output else metric.name


def with_interval(metric: Metric) -> str:
    figure = metric.estimate
    if not metric.sure:
        return alike([figure.value])[0]
    return "{} ({}\N{NO-BREAK SPACE}to\N{NO-BREAK SPACE}{})".format(*alike([figure.value, figure.low, figure.high]))


def metric_cells(columns: list[Metric], own: list[Metric]) -> list[str]:
    """A group's figure for each of the report's metrics, where its rows define one."""
    figures = {(metric.key, metric.output): with_interval(metric) for metric in own}
    return [figures.get((metric.key, metric.output), "–") for metric in columns]


def side_by_side(metrics: list[Metric], without: Collection[str] = ()) -> list[list[Metric]]:
    """The columns of as many tables as it takes for each to fit a page."""
    kept = [metric for metric in metrics if metric.key not in without]
    width = -(-len(kept) // -(-len(kept) // _MOST_COLUMNS)) if kept else 1
    return [kept[start : start + width] for start in range(0, len(kept), width)]


def main_error(report: Report, effect: Effect) -> list[Metric]:
    """The one metric that stands beside each group of a finding, if there are labels."""
    metrics = [m for m in (report.evaluation.metrics if report.evaluation else []) if m.output in (None, effect.output)]
    return [metric for key in _MAIN_ERROR for metric in metrics if metric.key == key][:1]

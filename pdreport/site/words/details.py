"""The smaller statements around a finding: what the model is, how far to trust it, what a figure shows."""

from collections.abc import Collection

from pdreport.errors import counted
from pdreport.numerals import alike, listing
from pdreport.report.effects import Feature, Pair
from pdreport.report.schema import Report
from pdreport.report.values import Metric
from pdreport.site.words.accuracy import skill_text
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
    "selection_rate": "The share of rows that are predicted to be a case.",
    "precision": "Of the rows predicted to be a case, the share that are.",
    "recall": "Of the real cases, the share that are caught.",
    "false_positive_rate": "Of the other rows, the share that are taken for a case.",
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
    return f"The model predicts {predicts(voice)}. {skill_text(voice)}"


def caption(voice: Voice, feature: Feature) -> str:
    """Of a feature's first figure."""
    effect, line = feature.lead, voice.on_line(feature)
    if feature.effects[1:]:
        return "Bold marks have its family following, and thin ones have it changed alone." if effect.together else ""
    parts = [f"Grey {'lines' if line else 'dots'} are rows, moved to the average's level."]
    if any("1" in far for far in effect.sample.far):
        parts.append("Faint parts are unlike any real row.")
    if line:
        parts.append("Bars show where the data lie.")
    if effect.fits:
        parts.append("Green is other fits of the model.")
    return " ".join(parts)


def alt_text(voice: Voice, feature: Feature, kind: str) -> str:
    """The sentences beside a figure say what it shows."""
    subject = f"the {voice.outcome(feature.lead.output)} against {voice.name(feature.name)}"
    return {
        "effect": f"Chart of {subject}, on average.",
        "who": f"Chart of the change in {subject}, for groups of rows.",
        "by": f"Chart of the change in {subject}, for the chosen groups.",
        "outcomes": f"Chart of real outcomes and {subject}.",
    }[kind]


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


def values_text(feature: Feature) -> str:
    """Which of its values are not shown as they are."""
    parts = []
    if feature.withheld:
        shown = "its values are shown as percentiles" if feature.kind == "numeric" else "its levels are numbered"
        parts.append(f"{feature.withheld}, so {shown}.")
    if feature.one_hot:
        parts.append("It stands for several yes-or-no columns, which were set together.")
    if feature.rare_levels:
        parts.append(f"Not shown, to protect their rows: {counted(feature.rare_levels, 'rare level')}.")
    if feature.more_levels:
        parts.append(f"Not shown, for lack of room: {counted(feature.more_levels, 'less common level')}.")
    return " ".join(parts)


def dependence_text(voice: Voice, feature: Feature) -> str:
    others = listing([voice.name(other.feature) for other in feature.dependent], most=4)
    return f"In the data, {voice.name(feature.name)} goes closely with {others}."


def pair_names(voice: Voice, pair: Pair) -> str:
    return " × ".join(map(voice.name, pair.features))


def pairs_with(report: Report, feature: Feature) -> list[tuple[int, Pair]]:
    return [(position, pair) for position, pair in enumerate(report.pairs) if feature.name in pair.features]


def pair_text(voice: Voice, pair: Pair) -> str:
    first, second = map(voice.name, pair.features)
    if not pair.interacts:
        h = voice.rounded(pair.output, pair.h)
        within = f" to within about {voice.amount(pair.output, h)}" * bool(h)
        return f"On average, the separate effects of these two add up{within}."
    text = f"The effect of {first} depends on {second}."
    if pair.corners:
        (start, end, *others), rows = pair.corners, pair.pd
        ends = [voice.value(pair.features[0], pair.grids[0][at], unit=True) for at in (start, end)]
        text += f" Consider changing {first} from {ends[0]} to {ends[1]}."
        for at in others:
            where = f"{second} is {voice.value(pair.features[1], pair.grids[1][at], unit=True)}"
            text += f" Where {where}, that gives {voice.change(pair.output, rows[end][at] - rows[start][at])}."
    bent = pair.requested and voice.report.model.link != "identity"
    return f"{text} That may be only because this kind of model does not simply add effects up." if bent else text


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


def main_error(report: Report, output: str) -> list[Metric]:
    """The one metric that stands for a group of rows, if there are labels."""
    metrics = [m for m in (report.evaluation.metrics if report.evaluation else []) if m.output in (None, output)]
    return [metric for key in _MAIN_ERROR for metric in metrics if metric.key == key][:1]

"""Differences between the groups that the reader chose. They are measurements, and no verdict on anyone."""

from itertools import groupby
from math import hypot

from pdreport.errors import counted
from pdreport.findings.thresholds import JUDGED_ROWS, of_extremes
from pdreport.numerals import capital, listing, percent
from pdreport.options import MIN_LEVEL_ROWS
from pdreport.report.effects import Effect, Feature, Segment
from pdreport.report.measures import Carrier, Gap, Level
from pdreport.report.schema import Report
from pdreport.report.values import Estimate, Metric
from pdreport.site.words.rules import rule_text
from pdreport.site.words.sentences import action
from pdreport.site.words.voice import Voice

_TOLD = 8
_SLIGHT = 0.02
"""A carrier with a smaller share is folded into "other inputs"."""


def main_gaps(report: Report) -> list[Gap]:
    """For each column, that of the output in which its groups differ most."""
    return [
        max(gaps, key=lambda gap: gap.difference.value / report.output(gap.output).sd if gap.difference else 0)
        for _, gaps in groupby(report.gaps, lambda gap: gap.column)
    ]


def _ends(gap: Gap) -> list[Level]:
    return [next(one for one in gap.levels if one.level == level) for level in gap.between]


def gap_text(voice: Voice, gap: Gap) -> str:
    if gap.difference is None:
        return f"Fewer than two groups have the {JUDGED_ROWS} rows that a comparison needs."
    means = voice.levels(gap.output, [one.mean_prediction.value for one in _ends(gap)])
    low, high = (f"{mean} for {voice.group(gap.column, level)}" for mean, level in zip(means, gap.between, strict=True))
    text = f"The {voice.outcome(gap.output)} averages {high} and {low}"
    text += ", the highest and lowest of the groups" * (len(gap.levels) > 2)
    text += ", a gap that chance could give." if gap.difference.low <= 0 else "."
    rates = sorted((one.selection_rate.value, one.level) for one in gap.levels if one.selection_rate and one.judged)
    if len(rates) < 2:
        return text
    least, most = (f"{percent(rate)} for {voice.group(gap.column, level)}" for rate, level in (rates[0], rates[-1]))
    return f"{text} The share selected is {most} and {least}."


def _apart(figures: list[Estimate]) -> bool:
    """Whether the highest and the lowest differ by more than chance gives among so many."""
    if len(figures) < 2:
        return False
    low, high = (pick(figures, key=lambda figure: figure.value) for pick in (min, max))
    return high.value - low.value > of_extremes(len(figures)) * hypot(high.value - high.low, low.high - low.value)


def errors_text(voice: Voice, gap: Gap) -> str:
    """Where the groups' rates of error, or their calibration, differ by more than chance."""
    parts = []
    for name, pick in (("true-positive", "true_positive_rate"), ("false-positive", "false_positive_rate")):
        rates: list[tuple[Estimate, str]] = [
            (getattr(one, pick), one.level) for one in gap.levels if one.judged and getattr(one, pick)
        ]
        rates.sort(key=lambda rate: rate[0].value)
        if _apart([rate for rate, _ in rates]):
            low, high = (
                f"{percent(rate.value)} for {voice.group(gap.column, level)}" for rate, level in (rates[0], rates[-1])
            )
            parts.append(f"The {name} rate is {high} and {low}.")
    for over, how in ((True, "high"), (False, "low")):
        off = [
            one
            for one in gap.levels
            if one.judged
            and one.outcome
            and one.outcome.off
            and (one.outcome.predicted > one.outcome.observed.value) == over
        ]
        names = listing([voice.group(gap.column, one.level) for one in off], most=5)
        parts += [f"Predictions are too {how} by more than chance for {names}."] * bool(off)
    return " ".join(parts)


def told_carriers(gap: Gap) -> tuple[list[Carrier], float]:
    """The main ones, and the share of all the others. There are none for a gap that chance could give."""
    if gap.difference is None or gap.difference.low <= 0:
        return [], 0
    told = [carrier for carrier in gap.carriers[:_TOLD] if abs(carrier.share) >= _SLIGHT]
    return told, sum(carrier.share for carrier in gap.carriers[len(told) :])


def signed_share(share: float) -> str:
    return f"{round(100 * share):d}%".replace("-", "−")


def carrier_text(voice: Voice, gap: Gap) -> str:
    main = [carrier for carrier in told_carriers(gap)[0] if carrier.share >= 0.1][:3]
    if len(main) == 1 and main[0].share >= 0.995:
        return f"All of the gap comes from {voice.name(main[0].feature)}."
    names = listing([f"{voice.name(carrier.feature)} ({signed_share(carrier.share)})" for carrier in main])
    return f"The gap is carried most by {names}." if main else ""


def proxy_text(voice: Voice, gap: Gap) -> str:
    name, other = voice.grouping(gap.column), "other " * bool(gap.direct)
    if gap.recovery is None:
        return f"No proxy was found: the model's {other}inputs did not reveal {name} clearly better than chance."
    how = (
        "all but give away"
        if gap.recovery >= 0.9
        else "reveal much of"
        if gap.recovery >= 0.7
        else "reveal a little of"
    )
    score = f"ROC AUC {gap.recovery:.2f} on held-out rows, where 0.5 is chance and 1 is certainty"
    text = f"The model's {other}inputs {how} {name}: {score}."
    best = listing([f"{voice.name(proxy.feature)} ({proxy.auc:.2f})" for proxy in gap.proxies[:3]])
    return (
        f"{text} The strongest {'proxies are' if gap.proxies[1:] else 'proxy is'} {best}."
        if best
        else f"{text} No one input does alone."
    )


def direct_text(voice: Voice, gap: Gap) -> str:
    if gap.difference is None or gap.direct is None:
        return ""
    low, high = (voice.group(gap.column, level) for level in gap.between)
    change, flips = gap.direct.change.value, gap.direct.flips
    text = f"Changing a row from {low} to {high}, and nothing else, gives {voice.change(gap.output, change)} on average"
    text += "." if flips is None else f", and flips the decision for {voice.share(flips)}."
    if gap.difference.low > 0 and change < gap.difference.value / 2:
        apart = voice.amount(gap.output, gap.difference.value)
        text += f" That does not mean that the groups fare alike: they differ by {apart}, mostly through other inputs."
    return text


def pooling_text(gap: Gap) -> str:
    parts = [f"Groups of under {JUDGED_ROWS} rows are too small to judge, and are not compared."] * any(
        one.few for one in gap.levels
    )
    if gap.left_out:
        parts.append(
            f"Not shown: {counted(gap.left_out, 'row')} without weight, or in groups of under {MIN_LEVEL_ROWS}."
        )
    elif gap.pooled:
        parts.append(f"Pooled as other levels: {counted(gap.pooled, 'group')} too small or too many to name.")
    return " ".join(parts)


def rate(figure: Estimate | None) -> str:
    return (
        "–" if figure is None else f"{percent(figure.value)} ({100 * figure.low:.0f}\xa0to\xa0{100 * figure.high:.0f})"
    )


def times(figure: Estimate | None) -> str:
    if figure is None or figure.low == figure.high:
        return "–" if figure is None else "1"
    return f"{figure.value:.2f} ({figure.low:.2f}\xa0to\xa0{figure.high:.2f})"


def by_column(effect: Effect) -> list[tuple[str, list[Segment]]]:
    return [(column, list(segments)) for column, segments in groupby(effect.segments, lambda segment: segment.column)]


def segments_text(voice: Voice, feature: Feature, effect: Effect, segments: list[Segment]) -> str:
    judged = sorted((one for one in segments if one.rows >= JUDGED_ROWS), key=lambda one: one.change.value)
    if len(judged) < 2:
        return "The groups have too few rows to compare."
    act = capital(action(voice, feature, judged[0]))
    low, high = (
        f"{voice.change(effect.output, one.change.value)} for {voice.group(one.column, one.level)}"
        for one in (judged[0], judged[-1])
    )
    if not segments_differ(voice, effect, segments):
        return f"{act} does much the same in each group: from {low} to {high}."
    return f"{act} gives from {low} to {high}." if judged[2:] else f"{act} gives {high}, but {low}."


def segments_differ(voice: Voice, effect: Effect, segments: list[Segment]) -> bool:
    changes = [one.change for one in segments if one.rows >= JUDGED_ROWS]
    values = [change.value for change in changes]
    return _apart(changes) and max(values) - min(values) >= max(
        voice.small(effect.output) / 2, 0.2 * max(map(abs, values))
    )


def differing(voice: Voice, column: str) -> list[tuple[Feature, Effect, list[Segment]]]:
    """The features whose effect differs between a column's groups, each in the first output in which it does."""
    found = {}
    for feature in voice.report.ranked:
        for effect in reversed(feature.effects):
            segments = dict(by_column(effect)).get(column, [])
            if segments_differ(voice, effect, segments):
                found[feature.name] = feature, effect, segments
    return list(found.values())


def slice_rows(voice: Voice, column: str) -> list[tuple[str, str, list[Metric]]]:
    slices = voice.report.evaluation.slices if voice.report.evaluation else []
    return [(voice.group(column, one.level), f"{one.rows:,}", one.metrics) for one in slices if one.column == column]


def subgroup_rows(voice: Voice, effect: Effect) -> list[tuple[str, str, list[Metric]]]:
    return [(rule_text(voice, one.conditions, whole=True), percent(one.share), one.metrics) for one in effect.subgroups]

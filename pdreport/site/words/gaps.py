"""Differences between the groups that the reader chose. They are measurements, and no verdict on anyone."""

from itertools import groupby

from pdreport.errors import counted
from pdreport.numerals import listing, percent
from pdreport.options import MIN_LEVEL_ROWS
from pdreport.report.conclusions import Result
from pdreport.report.effects import Effect, Feature, Segment
from pdreport.report.measures import Carrier, Gap, Level
from pdreport.report.schema import Report
from pdreport.report.values import POOLED, Estimate, Metric
from pdreport.site.words.details import main_error
from pdreport.site.words.rules import listed_rule
from pdreport.site.words.sentences import action
from pdreport.site.words.voice import Voice

_SETTLED: dict[Result, str] = {
    "shown": "",
    "small": "Any real difference is small.",
    "unsettled": "The rows do not settle whether that is more than chance.",
}


def main_gaps(report: Report) -> list[Gap]:
    return [report.gaps[at] for at in report.overview.gaps]


def _ends(gap: Gap) -> list[Level]:
    return [next(one for one in gap.levels if one.level == level) for level in gap.between]


def gap_text(voice: Voice, gap: Gap) -> str:
    if gap.difference is None:
        return "Fewer than two groups have enough rows to be compared."
    means = voice.levels(gap.output, [one.mean_prediction.value for one in _ends(gap)])
    low, high = (f"{mean} for {voice.group(gap.column, level)}" for mean, level in zip(means, gap.between, strict=True))
    ends = ("is highest, at", "is lowest, at") if gap.levels[2:] else ("averages", "is")
    text = f"The {voice.outcome(gap.output)} {ends[0]} {high}. It {ends[1]} {low}"
    text += f". {_SETTLED[gap.reading.differences.get('mean_prediction', 'unsettled')]}".rstrip()
    return text


def decisions_text(voice: Voice, gap: Gap) -> str:
    rates = sorted((one.selection_rate.value, one.level) for one in gap.levels if one.selection_rate and one.judged)
    if len(rates) < 2:
        return ""
    least, most = (f"{percent(rate)} for {voice.group(gap.column, level)}" for rate, level in (rates[0], rates[-1]))
    return f"The share {voice.decision(gap.output)} is {most}. It is {least}."


def errors_text(voice: Voice, gap: Gap) -> str:
    """Where the groups' rates of error, or their calibration, differ by more than chance."""
    parts = []
    for name, pick in (
        ("real cases that are caught", "true_positive_rate"),
        ("others taken for a case", "false_positive_rate"),
    ):
        rates: list[tuple[Estimate, str]] = [
            (getattr(one, pick), one.level) for one in gap.levels if one.judged and getattr(one, pick)
        ]
        rates.sort(key=lambda rate: rate[0].value)
        if rates and gap.reading.differences.get(pick) == "shown":
            low, high = (
                f"{percent(rate.value)} for {voice.group(gap.column, level)}" for rate, level in (rates[0], rates[-1])
            )
            parts.append(f"The share of {name} is {high}. It is {low}.")
    for how, off in (("high", gap.reading.too_high), ("low", gap.reading.too_low)):
        if off:
            names = counted(len(off), "group") if off[1:] else voice.group(gap.column, off[0])
            names = listing([voice.group(gap.column, level) for level in off]) if len(off) == 2 else names
            parts.append(f"Predictions are too {how} by more than chance for {names}.")
    return " ".join(parts)


def other_shares(gap: Gap) -> list[tuple[str, float]]:
    """What the listed carriers leave of the gap, where that rounds to a percent."""
    others = sum(carrier.share for carrier in gap.carriers[gap.reading.listed :])
    parts = ("All other inputs", others), ("Remainder: inputs acting together", gap.remainder)
    return [(name, share) for name, share in parts if round(100 * share)]


def signed_share(share: float) -> str:
    return f"{round(100 * share):d}%".replace("-", "−")


def carrier_text(voice: Voice, gap: Gap) -> str:
    main = [carrier for carrier in gap.carriers if carrier.feature in gap.reading.main]
    names = listing([f"{voice.name(carrier.feature)} ({signed_share(carrier.share)})" for carrier in main])
    return f"The gap is carried most by {names}." if main else ""


def proxy_text(voice: Voice, gap: Gap) -> str:
    is_input = gap.direct or not voice.report.by_name.keys().isdisjoint(gap.columns)
    name, other = voice.grouping(gap.column), "other " * bool(is_input)
    if gap.recovery is None:
        return f"The model's {other}inputs were not shown to reveal {name}. That does not rule a proxy out."
    score = f"They tell two rows of different groups apart {percent(gap.recovery)} of the time"
    text = f"The model's {other}inputs reveal {name}. {score}, where guessing gives 50%."
    best = listing([f"{voice.name(proxy.feature)} ({percent(proxy.auc)})" for proxy in gap.proxies[:3]])
    return (
        f"{text} The strongest {'proxies are' if gap.proxies[1:] else 'proxy is'} {best}."
        if best
        else f"{text} No one input was shown to do so alone."
    )


def direct_text(voice: Voice, gap: Gap) -> str:
    if gap.difference is None or gap.direct is None:
        return ""
    low, high = (voice.group(gap.column, level) for level in gap.between)
    change, flips = gap.direct.change.value, gap.direct.flips
    text = f"Changing a row from {low} to {high}, and nothing else, gives {voice.change(gap.output, change)} on average"
    text += "." if flips is None else f". It flips the decision for {voice.share(flips)}."
    if gap.reading.indirect:
        apart = voice.amount(gap.output, gap.difference.value)
        text += f" That does not mean that the groups fare alike: they differ by {apart}, mostly through other inputs."
    return text


def pooling_text(gap: Gap) -> str:
    parts = ["Groups that are too small to judge are not compared."] * any(one.few for one in gap.levels)
    if gap.left_out:
        parts.append(
            f"Not shown: {counted(gap.left_out, 'row')} without weight, or in groups of under {MIN_LEVEL_ROWS}."
        )
    elif gap.pooled and any(one.level == POOLED for one in gap.levels):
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


def differing_segments(effect: Effect) -> list[Segment]:
    """Those of the first column between whose groups the effect is shown to differ."""
    return next((own for column, own in by_column(effect) if effect.reading.segments.get(column) == "shown"), [])


def errors_by_level(voice: Voice, gap: Gap) -> tuple[str, list[Estimate | None]]:
    """The name of the model's main error, and its size in each group."""
    main = [(metric.key, metric.output, metric.name) for metric in main_error(voice.report, gap.output)]
    slices = [
        one for one in (voice.report.evaluation.slices if voice.report.evaluation else []) if one.column == gap.column
    ]
    found = {one.level: m.estimate for one in slices for m in one.metrics if (m.key, m.output, m.name) in main}
    return "".join(name for *_, name in main), [found.get(one.level) for one in gap.levels]


def carried_by(voice: Voice, gap: Gap, carrier: Carrier) -> str:
    """How the high group differs from the low one on an input."""
    if (trait := carrier.trait) is None:
        return ""
    if trait.statistic == "median":
        high, low = (voice.value(trait.feature, value, unit=True) for value in (trait.inside, trait.outside))
        return f"typically {high}, against {low}"
    high, low = (percent(float(share or 0)) for share in (trait.inside, trait.outside))
    return f"{voice.value(trait.feature, trait.level)} for {high}, against {low}"


def segments_text(voice: Voice, feature: Feature, effect: Effect, segments: list[Segment]) -> str:
    judged = sorted((one for one in segments if not one.few), key=lambda one: one.change.value)
    if len(judged) < 2:
        return "The groups have too few rows to compare."
    act, result = action(voice, feature, judged[0]), effect.reading.segments.get(judged[0].column, "unsettled")
    low, high = (
        f"{voice.change(effect.output, one.change.value)} for {voice.group(one.column, one.level)}"
        for one in (judged[0], judged[-1])
    )
    if result == "shown" and not judged[2:]:
        return f"Consider {act}. That gives {high}. But it gives {low}."
    return f"Consider {act}. That gives {high}. At the other extreme it gives {low}. {_SETTLED[result]}".rstrip()


def with_segments(report: Report, column: str, result: Result) -> list[tuple[Feature, Effect, list[Segment]]]:
    """The features with that result between a column's groups, each in the first output that has it."""
    found = {}
    for feature in report.ranked:
        for effect in reversed(feature.effects):
            if effect.reading.segments.get(column) == result:
                found[feature.name] = feature, effect, [one for one in effect.segments if one.column == column]
    return list(found.values())


def slice_rows(voice: Voice, column: str) -> list[tuple[str, str, list[Metric]]]:
    slices = voice.report.evaluation.slices if voice.report.evaluation else []
    return [(voice.group(column, one.level), f"{one.rows:,}", one.metrics) for one in slices if one.column == column]


def subgroup_rows(voice: Voice, effect: Effect) -> list[tuple[str, str, list[Metric]]]:
    return [(listed_rule(voice, effect, one), percent(one.share), one.metrics) for one in effect.subgroups]

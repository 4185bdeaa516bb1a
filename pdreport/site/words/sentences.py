"""Effects in plain sentences, in the data's own units."""

from pdreport.errors import counted
from pdreport.numerals import capital, listing, percent, signed
from pdreport.report.effects import Effect, Feature, Segment, Subgroup
from pdreport.report.schema import Report
from pdreport.site.words.families import finding_together, joint_outline, parting_text
from pdreport.site.words.rules import reaction, rule_text
from pdreport.site.words.shapes import course, one_way, outline, points_apart
from pdreport.site.words.voice import Voice

_COUNTS = {2: "two", 3: "three", 4: "four", 5: "five", 6: "six", 7: "seven", 8: "eight"}
_HEADLINE_NAMES = 70
_GUESSED = (
    "Groups of rows react differently mainly in combinations of values that the data does not hold, where the model "
    "is guessing."
)


def headline(report: Report) -> str:
    hidden = list(dict.fromkeys(feature.name for feature, _ in report.hidden))
    if not hidden:
        doubt = f", but {len(report.rows)} rows are too few to tell" if report.overview.few_rows else ""
        return f"No hidden effect was found in {counted(len(report.features), 'feature')}{doubt}."
    names = listing([Voice(report).name(name) for name in hidden], most=5)
    verb = "has" if len(hidden) == 1 else "have"
    found = f"{len(hidden)} of {counted(len(report.features), 'feature')} {verb} a hidden effect"
    return f"{found}: {names}." if len(names) < _HEADLINE_NAMES else f"{found}."


def sentence(voice: Voice, feature: Feature, effect: Effect) -> str:
    """A member of a family is told by the changes that can happen, and then by any finding on its own."""
    joint = effect.reading.joint
    if joint is None or effect.verdict == "hidden" or (effect.verdict == "inactive" and joint.small):
        return f"{_alone(voice, feature, effect)} {finding_together(voice, feature, effect)}".strip()
    parts = [joint_outline(voice, feature, effect), parting_text(voice, feature, effect)]
    if effect.verdict == "heterogeneous":
        parts += ["Rows differ when it is changed alone.", _who(voice, feature, effect) * (joint.finding == "shown")]
        parts.append(finding_together(voice, feature, effect))
    elif effect.only_extrapolated:
        parts.append(_GUESSED)
    return " ".join(filter(None, parts))


def _alone(voice: Voice, feature: Feature, effect: Effect) -> str:
    name = voice.name(feature.name)
    if effect.only_extrapolated:
        return f"{outline(voice, feature, effect)} {_GUESSED} {_who(voice, feature, effect)}"
    if effect.stands_in_for:
        return (
            f"The model uses {name} partly in place of {voice.name(effect.stands_in_for)}, which goes closely with it "
            f"and has the larger effect. {_who(voice, feature, effect)}"
        )
    told = {"hidden": _hidden, "heterogeneous": _differing, "inactive": _small, "uniform": _shared}
    return told[effect.verdict](voice, feature, effect).strip()


def _hidden(voice: Voice, feature: Feature, effect: Effect) -> str:
    reading, who = effect.reading, _who(voice, feature, effect)
    if reading.by_groups:
        hides = "a large effect in a small group" if reading.lone else f"{_COUNTS[len(effect.subgroups)]} groups"
    else:
        hides = "rows that move in opposite directions"
    if reading.shape.size == "plain":
        return f"{outline(voice, feature, effect)} That hides {hides}. {who}"
    return f"On average {voice.name(feature.name)} does {reading.shape.size}, but that hides {hides}. {who}"


def _differing(voice: Voice, feature: Feature, effect: Effect) -> str:
    who = "groups of rows" if effect.reading.by_groups else "rows"
    path = course(voice, feature, effect)
    if path and not one_way(effect):
        return f"{path}{points_apart(voice, feature, effect)} But {who} differ. {_who(voice, feature, effect)}"
    step = f"On average, {_step(voice, feature, effect)}, but {who} differ.{voice.ratio(effect.pd, effect.contrast)}"
    return f"{_shape_first(voice, feature, effect)} {step} {_who(voice, feature, effect, again=True)}"


def _small(voice: Voice, feature: Feature, effect: Effect) -> str:
    name, outcome, moves = voice.name(feature.name), voice.outcome(effect.output), effect.moves
    if effect.reading.idle:
        return f"Changing {name} does not change the {outcome} for any row that was tried."
    typical, most, largest = (voice.amount(effect.output, move) for move in (moves.typical, moves.most, moves.largest))
    text = f"The effect of {name} is small: over all its values, the {outcome} of a typical row moves by {typical}"
    if most == typical == largest:
        return f"{text}."
    return f"{text}. For 19 rows in 20 the move is at most {most}. The largest is {largest}."


def _shared(voice: Voice, feature: Feature, effect: Effect) -> str:
    opening = f"{_shape_first(voice, feature, effect)} {capital(_step(voice, feature, effect))}"
    if len({voice.change(effect.output, end) for end in effect.change_range}) == 1:
        return f"{opening}, for at least nine rows in ten.{voice.ratio(effect.pd, effect.contrast)}"
    return f"{opening} on average.{voice.ratio(effect.pd, effect.contrast)} {_nine_in_ten(voice, effect)}"


def _shape_first(voice: Voice, feature: Feature, effect: Effect) -> str:
    """Nothing for a plain rise or fall, which one step tells whole."""
    shape = effect.reading.shape
    plain = len(shape.legs) == 1 and not (shape.spikes or shape.dips or shape.jumps or feature.apart)
    path = "" if plain else course(voice, feature, effect)
    return path and path + points_apart(voice, feature, effect)


def _step(voice: Voice, feature: Feature, effect: Effect) -> str:
    moves = _moves(voice, effect, effect.change.value, f"the {voice.outcome(effect.output)}")
    return f"{action(voice, feature, effect)} {moves}"


def _nine_in_ten(voice: Voice, effect: Effect) -> str:
    return f"For nine rows in ten the change is {_span(voice, effect, effect.change_range)}."


def _span(voice: Voice, effect: Effect, changes: list[float]) -> str:
    low = signed(voice.amount(effect.output, voice.rounded(effect.output, min(changes)), unit=False))
    return f"{low} to {voice.change(effect.output, max(changes))}"


def action(voice: Voice, feature: Feature, effect: Effect | Segment) -> str:
    """Such as "raising discount from 0 to 30"."""
    start, end = (feature.grid[at] for at in effect.contrast)
    rises = voice.on_line(feature) and feature.kind != "date" and end is not None and len(feature.grid) > 2
    rises = rises and {start, end}.isdisjoint(feature.codes)
    ends = voice.value(feature.name, start, unit=bool(feature.withheld)), voice.value(feature.name, end, unit=True)
    return f"{'raising' if rises else 'changing'} {voice.name(feature.name)} from {ends[0]} to {ends[1]}"


def _who(voice: Voice, feature: Feature, effect: Effect, *, again: bool = False) -> str:
    """With `again`, the action and the outcome have just been named."""
    if effect.reading.by_groups:
        return _groups(voice, feature, effect, again)
    if effect.reading.way == "both":
        return f"{_both_ways(voice, feature, effect, again)} {reaction(voice, effect)}"
    step = "" if again else f"On average, {_step(voice, feature, effect)}. "
    return f"{step}{_nine_in_ten(voice, effect)} {reaction(voice, effect)}"


def _taking(voice: Voice, feature: Feature, effect: Effect, again: bool) -> str:
    """The step has a sentence of its own, so that no other holds too many numbers."""
    return "" if again else f"Consider {action(voice, feature, effect)}. "


def _both_ways(voice: Voice, feature: Feature, effect: Effect, again: bool) -> str:
    moves, what = effect.moves, "it" if again else f"the {voice.outcome(effect.output)}"
    rise, fall = (voice.amount(effect.output, by) for by in (moves.rise_by, moves.fall_by))
    return (
        f"{_taking(voice, feature, effect, again)}That raises {what} for "
        f"{voice.share(moves.rise)}, typically by {rise}. It lowers it for {percent(moves.fall)}, typically by {fall}."
    )


def _groups(voice: Voice, feature: Feature, effect: Effect, again: bool) -> str:
    """A sentence for each named group. The others are given as a range, since their mean may be true of none."""
    groups, named, outcome = effect.subgroups, effect.reading.named, f"the {voice.outcome(effect.output)}"
    rest = [group for at, group in enumerate(groups) if at not in (*named, *effect.reading.absent)]
    if not named:
        if not rest:
            return "No group has real rows at both of the levels compared."
        span = _span(voice, effect, [group.change.value for group in rest])
        step = _taking(voice, feature, effect, again)
        return (
            f"{step}Across the groups, that changes {'it' if again else outcome} by {span}. {reaction(voice, effect)}"
        )

    def gives(group: Subgroup, subject: str = "it", what: str = "it") -> str:
        if again:
            return f"the change is {voice.change(effect.output, group.change.value)}"
        return f"{subject} {_moves(voice, effect, group.change.value, what)}"

    told: list[str] = []
    for group in (groups[at] for at in named):
        clause = gives(group) if told else gives(group, "that", outcome)
        share = "" if group.conditions[1:] else f" ({voice.share(group.share)})"
        told.append(f"Where {rule_text(voice, group.conditions)}{share}, {clause}.")
    if len(rest) == 1 and not effect.reading.absent:
        told.append(f"Elsewhere {gives(rest[0])}.")
    elif rest:
        span = _span(voice, effect, [group.change.value for group in rest])
        told.append(f"In the other groups ({voice.share(sum(group.share for group in rest))}) the change is {span}.")
    return _taking(voice, feature, effect, again) + " ".join(told)


def _moves(voice: Voice, effect: Effect, change: float, what: str) -> str:
    if not voice.rounded(effect.output, change):
        return f"leaves {what} unchanged"
    return f"{'raises' if change > 0 else 'lowers'} {what} by {voice.amount(effect.output, abs(change))}"

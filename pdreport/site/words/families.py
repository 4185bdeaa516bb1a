"""Features that move together, and what the model's accuracy rests on."""

from pdreport.numerals import listing, percent
from pdreport.report.conclusions import Result
from pdreport.report.effects import Effect, Family, Feature
from pdreport.site.words.shapes import course, outline, points_apart
from pdreport.site.words.voice import Voice, printable

_MOST_NAMED = 3
_FINDING: dict[Result, str] = {
    "shown": "This also shows when its family moves along.",
    "small": "This does not show when its family moves along, as in real rows.",
    "unsettled": "The rows do not settle whether this also shows when its family moves along.",
}


def relatives_text(voice: Voice, name: str) -> str:
    family = voice.report.family_of.get(name)
    others = [voice.name(other) for other in (family.features if family else ()) if other != name]
    return listing(others) if len(others) <= _MOST_NAMED else f"{len(others)} related features"


def family_lines(voice: Voice, family: Family) -> list[str]:
    """Such as "temp" and "with atemp"."""
    lead = family.features[0]
    if family.name not in family.features:
        return [printable(family.name)]
    return [voice.name(lead), *[f"with {relatives_text(voice, lead)}"] * bool(family.features[1:])]


def family_name(voice: Voice, family: Family) -> str:
    return ", ".join(family_lines(voice, family))


def _move(voice: Voice, feature: Feature) -> str:
    return (
        f"{relatives_text(voice, feature.name)} move{'s' * (len(voice.report.family_of[feature.name].features) == 2)}"
    )


def joint_outline(voice: Voice, feature: Feature, effect: Effect) -> str:
    """What a feature does on average in changes that can happen."""
    if (joint := effect.reading.joint) is None:
        return outline(voice, feature, effect)
    if joint.small:
        name, outcome = voice.name(feature.name), voice.outcome(effect.output)
        within = " over its usual range" * voice.on_line(feature)
        return f"When {_move(voice, feature)} along, {name} hardly changes the average {outcome}{within}."
    return outline(voice, feature, effect.jointly, along=relatives_text(voice, feature.name))


def brief(voice: Voice, feature: Feature, effect: Effect) -> str:
    """What follows a family's name on the overview."""
    effect = effect.jointly
    shape, which = effect.reading.shape, voice.outcome(effect.output)
    if path := course(voice, feature, effect, subject="it"):
        return f"{path[0].lower()}{path[1:]}{points_apart(voice, feature, effect)}"
    least, most = voice.levels(effect.output, [effect.pd[shape.low], effect.pd[shape.high]])
    lowest, highest = (voice.value(feature.name, feature.grid[at], unit=True) for at in (shape.low, shape.high))
    return f"the {which} is {most} with {highest}. It is {least} with {lowest}."


def parting_text(voice: Voice, feature: Feature, effect: Effect) -> str:
    """Why the two curves differ, if they do."""
    if not (effect.reading.joint and effect.reading.joint.differs):
        return ""
    name = voice.name(feature.name)
    return f"The curve for {name} alone differs because it holds its family still, which real rows do not."


def finding_together(voice: Voice, feature: Feature, effect: Effect) -> str:
    joint = effect.reading.joint
    return _FINDING[joint.finding] if joint and effect.is_finding else ""


def question_text(voice: Voice) -> str:
    if (family := voice.report.question) is None:
        return ""
    share, name = percent(family.accuracy_share or 0), family_name(voice, family)
    return f"{share} of the model's accuracy rests on {name}. Is that known at the time of prediction?"

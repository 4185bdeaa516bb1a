"""Features that move together, and what the model's accuracy rests on."""

from pdreport.numerals import listing, percent
from pdreport.report.conclusions import Result
from pdreport.report.effects import Effect, Family, Feature
from pdreport.site.words.shapes import outline
from pdreport.site.words.voice import Voice, printable

_MOST_NAMED = 3
_FINDING: dict[Result, str] = {
    "shown": "This also shows when {} along.",
    "small": "This does not show when {} along, as in real rows.",
    "unsettled": "The rows do not settle whether this also shows when {} along.",
}


def relatives_text(voice: Voice, name: str) -> str:
    family = voice.report.family_of.get(name)
    others = [voice.name(other) for other in (family.features if family else ()) if other != name]
    return listing(others) if len(others) <= _MOST_NAMED else f"{len(others)} related features"


def family_name(voice: Voice, family: Family) -> str:
    """Such as "temp, with atemp"."""
    lead = family.features[0]
    if family.name != lead:
        return printable(family.name)
    return voice.name(lead) + f", with {relatives_text(voice, lead)}" * bool(family.features[1:])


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


def parting_text(voice: Voice, feature: Feature, effect: Effect) -> str:
    """Why the two curves differ, if they do."""
    if not (effect.reading.joint and effect.reading.joint.differs):
        return ""
    name, others = voice.name(feature.name), relatives_text(voice, feature.name)
    return f"The curve for {name} alone differs because it holds {others} still, which real rows do not."


def finding_together(voice: Voice, feature: Feature, effect: Effect) -> str:
    joint = effect.reading.joint
    return _FINDING[joint.finding].format(_move(voice, feature)) if joint and effect.is_finding else ""


def question_text(voice: Voice) -> str:
    if (family := voice.report.question) is None:
        return ""
    share, name = percent(family.accuracy_share or 0), family_name(voice, family)
    return f"{share} of the model's accuracy rests on {name}. Is that known at the time of prediction?"

"""The shape of an average curve in words."""

from pdreport.numerals import listing
from pdreport.report.effects import Effect, Feature
from pdreport.site.words.voice import Voice


def course(voice: Voice, feature: Feature, effect: Effect, along: str = "", subject: str = "") -> str:
    """Such as "As tenure grows, the chance of churn falls, then levels off from 30.". Empty for levels."""
    if not voice.on_line(feature) or len(feature.line) < 3:
        return ""
    shape, parts = effect.reading.shape, []

    def at(position: int, unit: bool = True) -> str:
        return voice.value(feature.name, feature.grid[position], unit=unit)

    for before, leg, after in zip([None, *shape.legs], shape.legs, [*shape.legs[1:], None], strict=False):
        if leg.way != "level":
            turns = after is not None and after.way != "level"
            parts.append(
                f"{leg.way} to a {'peak' if leg.way == 'rises' else 'low'} at {at(leg.end)}" if turns else leg.way
            )
        elif before is None:
            parts.append(f"is nearly flat up to {at(leg.end)}")
        else:
            parts.append(
                f"stays level from {at(before.end, False)} to {at(leg.end)}"
                if after
                else f"levels off from {at(before.end)}"
            )
    events = [
        f"{verb} at {listing([*map(at, places)])}"
        for verb, places in (("spikes", shape.spikes), ("dips", shape.dips))
        if places
    ]
    # A level stretch names two numbers.
    most = 2 if any(leg.way == "level" for leg in shape.legs[1:-1]) else 3
    numbered = len(parts) - sum(leg.way != "level" for leg in shape.legs[-1:])
    runs = [parts[start : start + most] for start in range(0, len(parts), most)] if numbered > most else [parts]
    path = ". It then ".join(", then ".join([", ".join(run[:-1]), run[-1]] if run[1:] else run) for run in runs)
    extremes = f"highest at {at(shape.high)} and lowest at {at(shape.low)}"
    path = path or ("is mostly flat" if events else f"goes up and down: it is {extremes}")
    for start in shape.jumps:
        step = effect.pd[start + 1] - effect.pd[start]
        verb, size = "jumps" if step > 0 else "drops", voice.amount(effect.output, abs(step))
        events.append(f"{verb} by {size} between {at(start, False)} and {at(start + 1)}")
    grows = "gets later" if feature.kind == "date" else "grows"
    grows += f" from {at(feature.line[0])}" * bool(feature.apart)
    grows += f", and {along} with it" * bool(along)
    text = f"As {subject or voice.name(feature.name)} {grows}, the {voice.outcome(effect.output)} {path}."
    return " ".join([text, *(f"It {event}." for event in events)])


def points_apart(voice: Voice, feature: Feature, effect: Effect) -> str:
    """Such as "At never contacted (82% of rows) it averages 9%."."""
    parts = [
        f" At {voice.value(feature.name, value, unit=True)} ({voice.share(feature.mass[at])}) it averages "
        f"{voice.level(effect.output, effect.pd[at])}."
        for at, value in enumerate(feature.grid)
        if value in feature.apart
    ]
    return "".join(parts)


def one_way(effect: Effect) -> bool:
    """Whether the average never turns, so that one step is typical of it."""
    return len({leg.way for leg in effect.reading.shape.legs} - {"level"}) == 1


def outline(voice: Voice, feature: Feature, effect: Effect, along: str = "") -> str:
    """What a feature does on average, whatever its kind. `along` names the features that follow it."""
    low, high = effect.reading.shape.low, effect.reading.shape.high
    least, most = voice.levels(effect.output, [effect.pd[low], effect.pd[high]])
    if path := course(voice, feature, effect, along):
        ends = (least, most) if low < high else (most, least)
        span = "goes from {} to {}".format(*ends) if one_way(effect) else f"ranges from {least} to {most}"
        return f"{path} On average it {span}.{points_apart(voice, feature, effect)}"
    lowest, highest = (voice.value(feature.name, feature.grid[at], unit=True) for at in (low, high))
    name, outcome = voice.name(feature.name), voice.outcome(effect.output)
    highest += f", and {along} to suit" * bool(along)
    return f"With {name} set to {highest}, the {outcome} averages {most}. With {lowest} it is {least}."

"""A feature's curves and outcomes as tables of text. The first row of each is its heading."""

from pdreport.numerals import capital, percent
from pdreport.report.effects import Effect, Feature
from pdreport.site.words.accuracy import band_name
from pdreport.site.words.rules import group_letter
from pdreport.site.words.voice import Voice

_Cells = list[list[str]]


def number_tables(voice: Voice, feature: Feature) -> list[_Cells]:
    """Every output side by side, with the groups and the outcomes of the lead effect."""
    lead, columns = feature.lead, []
    for effect in feature.effects:
        name = capital(voice.which(effect.output)) if feature.effects[1:] else "Average"
        curves = [(name, effect.pd), (f"{name}, with its family", effect.together)]
        if effect is lead and effect.has_groups:
            curves += [(f"Group {group_letter(at)}", group.curve) for at, group in enumerate(effect.subgroups)]
        columns += [[heading, *voice.column_of(effect.output, curve)] for heading, curve in curves if curve]
    predicted = f"Predicted: {voice.which(lead.output)}" if feature.effects[1:] else "Predicted"
    return [_along_grid(voice, feature, columns), *_observed(voice, feature, lead, predicted)]


def _along_grid(voice: Voice, feature: Feature, columns: list[list[str]]) -> _Cells:
    values = [voice.axis_name(feature.name), *(voice.value(feature.name, value) for value in feature.grid)]
    return [[*row] for row in zip(values, ["Rows nearest", *map(percent, feature.mass)], *columns, strict=True)]


def _observed(voice: Voice, feature: Feature, effect: Effect, predicted: str) -> list[_Cells]:
    bands = [
        [
            band_name(voice, feature, band.conditions),
            f"{band.rows:,}",
            voice.level_interval(band.output, band.observed),
            voice.level(band.output, band.predicted),
        ]
        for band in effect.observed
    ]
    heading = [voice.axis_name(feature.name), "Labelled rows", "Observed (range that chance allows)", predicted]
    return [[heading, *bands]] if bands else []

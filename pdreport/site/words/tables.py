"""A feature's curves and outcomes as tables of text. The first row of each is its heading."""

from itertools import chain

from pdreport.numerals import capital, percent
from pdreport.report.effects import Effect, Feature
from pdreport.site.words.accuracy import band_name
from pdreport.site.words.rules import group_letter
from pdreport.site.words.voice import Voice

_Cells = list[list[str]]


def number_tables(voice: Voice, feature: Feature, effect: Effect) -> list[_Cells]:
    groups = effect.subgroups if effect.has_groups else []
    curves = [("Average", effect.pd), *((f"Group {group_letter(at)}", group.curve) for at, group in enumerate(groups))]
    columns = [[name, *voice.column_of(effect.output, curve)] for name, curve in curves]
    return [_along_grid(voice, feature, columns), *_observed(voice, feature, effect, "Predicted")]


def average_tables(voice: Voice, feature: Feature, effects: list[Effect]) -> list[_Cells]:
    """Several outputs side by side, without their groups."""
    names = [voice.which(effect.output) for effect in effects]
    columns = [[capital(name), *voice.column_of(one.output, one.pd)] for name, one in zip(names, effects, strict=True)]
    observed = (_observed(voice, feature, one, f"Predicted: {name}") for name, one in zip(names, effects, strict=True))
    return [_along_grid(voice, feature, columns), *chain.from_iterable(observed)]


def _along_grid(voice: Voice, feature: Feature, columns: list[list[str]]) -> _Cells:
    values = [voice.axis_name(feature.name), *(voice.value(feature.name, value) for value in feature.grid)]
    return [[*row] for row in zip(values, ["Rows nearest", *map(percent, feature.mass)], *columns, strict=True)]


def _observed(voice: Voice, feature: Feature, effect: Effect, predicted: str) -> list[_Cells]:
    bands = [
        [
            band_name(voice, feature, band),
            f"{band.rows:,}",
            voice.level_interval(band.output, band.observed),
            voice.level(band.output, band.predicted),
        ]
        for band in effect.observed
    ]
    heading = [voice.axis_name(feature.name), "Labelled rows", "Observed (range that chance allows)", predicted]
    return [[heading, *bands]] if bands else []

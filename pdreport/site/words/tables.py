"""A feature's curves and outcomes as tables of text. The first row of each is its heading."""

from pdreport.numerals import percent
from pdreport.report.effects import Effect, Feature
from pdreport.site.words.accuracy import band_name
from pdreport.site.words.rules import group_letter
from pdreport.site.words.voice import Voice


def number_tables(voice: Voice, feature: Feature, effect: Effect) -> list[list[list[str]]]:
    groups = effect.subgroups if effect.has_groups else []
    curves, name = [effect.pd, *(group.curve for group in groups)], voice.axis_name(feature.name)
    cells = voice.column_of(effect.output, [point for curve in curves for point in curve])
    points = [
        [voice.value(feature.name, value), percent(share), *cells[at :: len(feature.grid)]]
        for at, (value, share) in enumerate(zip(feature.grid, feature.mass, strict=True))
    ]
    tables = [[[name, "Rows nearest", "Average", *(f"Group {group_letter(at)}" for at in range(len(groups)))], *points]]
    bands = [
        [
            band_name(voice, feature, band),
            f"{band.rows:,}",
            voice.level_interval(band.output, band.observed),
            voice.level(band.output, band.predicted),
        ]
        for band in effect.observed
    ]
    return tables + [[[name, "Labelled rows", "Observed (95% interval)", "Predicted"], *bands]] * bool(bands)

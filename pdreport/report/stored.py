"""`report.json` on disk."""

import json
import logging
import reprlib
from collections.abc import Iterator, Mapping, Sized
from functools import cache
from pathlib import Path
from typing import Any, get_args

from pydantic import TypeAdapter, ValidationError

from pdreport.errors import InputError
from pdreport.report.effects import Feature, Pair
from pdreport.report.schema import FORMAT_VERSION, Report
from pdreport.report.values import NUMBER_LINE, Band, Condition, GroupRule, Trait, Value

REPORT_NAME = "report.json"

_log = logging.getLogger(__name__)
_MOST_FAULTS = 3


def report_json(report: Report) -> str:
    return json.dumps(report.to_dict(), ensure_ascii=False, allow_nan=False, separators=(",", ":")) + "\n"


def report_folder(path: Path) -> Path:
    """The folder of a stored report, given either it or its file."""
    return path.parent if path.is_file() else path


def read_report(path: Path) -> tuple[Report, int]:
    """With its format. The file may have been edited or come from anyone, so all of it is checked before use."""
    file = path / REPORT_NAME if path.is_dir() else path
    advice = "Give a folder that `pdreport build` wrote."
    try:
        stored = json.loads(file.read_bytes())
    except OSError as error:
        raise InputError(f"Cannot read the report {file}: {error.strerror}. {advice}") from error
    except (ValueError, RecursionError) as error:
        raise InputError(f"{file} is damaged, or is not a pdreport report ({error}). {advice}") from error
    version = stored.get("format_version") if isinstance(stored, dict) else None
    if type(version) is not int or version < 1:
        raise InputError(f"{file} is damaged, or is not a pdreport report (it has no format_version). {advice}")
    if version > FORMAT_VERSION:
        raise InputError(
            f"{file} has format version {version}, and this pdreport reads up to {FORMAT_VERSION}. Upgrade pdreport."
        )
    try:
        report = _checker().validate_python(stored)
        faults = list(_faults(report))
    except ValidationError as error:
        faults = list(dict.fromkeys(map(_wrong_type, error.errors())))
    if faults:
        more = f"; and {len(faults) - _MOST_FAULTS:,} more" * (len(faults) > _MOST_FAULTS)
        raise InputError(
            f"{file} is damaged: {'; '.join(faults[:_MOST_FAULTS])}{more}. Restore the file, or build the report again."
        )
    return report, version


@cache
def _checker() -> TypeAdapter[Report]:
    return TypeAdapter(Report)


def _wrong_type(error: Mapping[str, Any]) -> str:
    place = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in error["loc"]).lstrip(".")
    if error["type"] == "missing":
        return f"{place} is missing"
    return f"{place} is {reprlib.repr(error['input'])} ({error['msg']})"


def _faults(report: Report) -> Iterator[str]:
    """Where parts that are each well formed do not fit together."""
    outputs = [output.name for output in report.outputs]
    if not len(report.by_name) == len({feature.stem for feature in report.features}) == len(report.features):
        yield "two features have the same name or page"
    if not all(
        isinstance(report.options.get(name, []), list)
        for name in ("target", "classes", "features", "pairs", "group_by", "withhold", "publish")
    ):
        yield "options has a single value where a list belongs"
    for at, feature in enumerate(report.features):
        yield from (f"features[{at}] {fault}" for fault in _feature_faults(feature, outputs))
    for at, pair in enumerate(report.pairs):
        yield from (f"pairs[{at}] {fault}" for fault in _pair_faults(pair, report, outputs))
    for at, check in enumerate(report.checks):
        on_groups = check.expectation.rule in get_args(GroupRule)
        if on_groups != (check.expectation.measure is not None) or len(check.between) != 2 * (check.value is not None):
            yield f"checks[{at}] has a rule and figures that do not go together"
        if not (on_groups or (check.output in outputs and check.expectation.feature in report.by_name)):
            yield f"checks[{at}] names a feature or an output that the report lacks"
        line = check.expectation.feature in report.by_name and _is_grid(
            report.by_name[check.expectation.feature], check.tried
        )
        if (
            len(check.tried) != len(check.curve)
            or len(check.stretch) not in (0, 2)
            or (check.tried and not (line and check.tried[1:]))
        ):
            yield f"checks[{at}] has a curve that does not suit its feature"
        faults = _group_faults([one for part in check.where for one in part.conditions], check.traits)
        yield from (f"checks[{at}] {fault}" for fault in faults)
    for at, gap in enumerate(report.gaps):
        compared = len(gap.between) == 2 * (gap.difference is not None) and {*gap.between} <= {
            g.level for g in gap.levels
        }
        if gap.output not in outputs or not compared or any(len(g.parts) != len(gap.columns) for g in gap.levels):
            yield f"gaps[{at}] names an output or groups that the report lacks"
        yield from (
            f"gaps[{at}] {fault}" for fault in _band_faults([g.outcome for g in gap.levels if g.outcome], outputs)
        )
    if not {one.column for _, effect in report.effects() for one in effect.segments} <= {g.column for g in report.gaps}:
        yield "has segments of a column that its gaps lack"
    if not _concludes_on_its_own(report):
        yield "alarms or overview name something that the report lacks"
    if not {whole.output for whole in report.additivity} <= set(outputs):
        yield "additivity names an output that the report lacks"
    if evaluation := report.evaluation:
        yield from (
            f"evaluation {fault}" for fault in _band_faults(evaluation.overall + evaluation.weak_spots, outputs)
        )
        if not {few.output for few in evaluation.outliers} <= set(outputs):
            yield "evaluation.outliers names an output that the report lacks"
    for at, curve in enumerate(report.evaluation.calibration if report.evaluation else ()):
        if curve.output not in outputs or len(curve.predicted) != len(curve.observed):
            yield f"evaluation.calibration[{at}] names an unknown output, or has lists of unequal length"


def _concludes_on_its_own(report: Report) -> bool:
    """Whether the alarms and the overview speak only of what the report holds."""
    overview, evaluation = report.overview, report.evaluation
    sizes: dict[tuple[str, str | None], int] = {("caution", None): len(report.data.cautions)}
    sizes |= {(kind, one.output): len(report.checks) for one in report.checks for kind in ("expectation", "unchecked")}
    sizes |= {
        (kind, None): 1 for kind in ("mismatch", "worse-than-constant", "unexamined", "leak", "noise", "log-loss")
    }
    if evaluation:
        sizes |= {("too-sure", curve.output): len(curve.predicted) for curve in evaluation.calibration}
        sizes |= {("level", band.output): len(evaluation.overall) for band in evaluation.overall}
        sizes |= {("weak-spot", band.output): len(evaluation.weak_spots) for band in evaluation.weak_spots}
    told = {(one.feature, one.output) for one in overview.main + overview.differences}
    return (
        all(alarm.at < sizes.get((alarm.kind, alarm.output), 0) for alarm in report.alarms)
        and told <= {(feature.name, effect.output) for feature, effect in report.effects()}
        and all(at < len(report.gaps) for at in overview.gaps)
    )


def _feature_faults(feature: Feature, outputs: list[str]) -> Iterator[str]:
    points = len(feature.grid)
    if not _is_grid(feature, feature.grid):
        yield f"has a grid that is not distinct {feature.kind} values in order, with any null last"
    if feature.apart and len(feature.line) < 2:
        yield "has all its values apart from its line"
    if [effect.output for effect in feature.effects] != outputs:
        yield "does not have one effect for each output"
    curves: list[Sized] = [feature.mass]
    for effect in feature.effects:
        sample, groups = effect.sample, effect.subgroups
        curves += [
            effect.pd,
            effect.pd_margin,
            effect.ale or effect.pd,
            effect.together or effect.pd,
            *sample.ice,
            *sample.far,
        ]
        curves += [group.curve for group in groups]
        curves += [*effect.fits.curves, effect.fits.margin or effect.pd] if effect.fits else []
        curves += [curve for segment in effect.segments for curve in (segment.curve, *segment.ice)]
        yield from _band_faults(effect.observed, outputs)
        if max(*effect.contrast, *(at for one in effect.segments for at in one.contrast)) >= points:
            yield "has a contrast outside its grid"
        if not len(sample.ice) == len(sample.far) == len(sample.subgroup) or max(sample.subgroup) >= len(groups):
            yield "has drawn curves that do not each have one of its groups"
        if effect.ale and all(value is None for value in effect.ale):
            yield "has an ALE curve without values"
        untold = effect.verdict == "hidden" and not (effect.id and (effect.has_groups or effect.diffuse))
        if untold or (effect.id and not effect.is_finding) or any(len(g.near) not in (0, 2) for g in groups):
            yield "has a verdict, an id and groups that do not go together"
        for group in groups:
            yield from _group_faults(group.conditions, group.traits)
        reading, shape = effect.reading, effect.reading.shape
        places = [
            shape.low,
            shape.high,
            *shape.spikes,
            *shape.dips,
            *(at + 1 for at in shape.jumps),
            *(leg.end for leg in shape.legs),
        ]
        named = [*reading.named, *reading.drawn, *(group for group, _ in reading.thin)]
        if (
            max(places) >= points
            or max(named, default=0) >= len(groups)
            or max(reading.off, default=-1) >= len(effect.observed)
        ):
            yield "has conclusions about points, groups or bands that it lacks"
    if lengths := set(map(len, curves)) - {points}:
        yield f"has a grid of {points} values, but a curve of {min(lengths)}"


def _pair_faults(pair: Pair, report: Report, outputs: list[str]) -> Iterator[str]:
    if pair.output not in outputs or not set(pair.features) <= set(report.by_name):
        yield "names a feature or an output that the report lacks"
    elif not all(_is_grid(report.by_name[name], grid) for name, grid in zip(pair.features, pair.grids, strict=True)):
        yield "has a grid that does not suit its feature"
    down, across = map(len, pair.grids)
    if any(list(map(len, table)) != [across] * down for table in (pair.pd, pair.empty)):
        yield f"has grids of {down} and {across} values, but a table of another shape"


def _band_faults(bands: list[Band], outputs: list[str]) -> Iterator[str]:
    for band in bands:
        yield from _group_faults(band.conditions, [])
        if band.output not in outputs:
            yield "has observed outcomes for an output that the report lacks"


def _group_faults(conditions: list[Condition], traits: list[Trait]) -> Iterator[str]:
    for condition in conditions:
        if condition.value is None or isinstance(condition.value, list) != (condition.op in ("in", "not in")):
            yield f"has a condition whose value does not suit {condition.op!r}"
    for trait in traits:
        shares = (isinstance(share, int | float) and 0 <= share <= 1.001 for share in (trait.inside, trait.outside))
        if trait.statistic == "share" and not all(shares):
            yield "has a trait whose shares are not from 0 to 1"


def _is_grid(feature: Feature, grid: list[Value]) -> bool:
    filled = [value for value in grid if value is not None]
    if not filled or None in grid[:-1]:
        return False
    if feature.kind not in NUMBER_LINE:
        return True
    if not all(isinstance(value, str if feature.kind == "date" else int | float) for value in filled):
        return False
    try:
        places = [float(place or 0) for place in feature.places([*filled])]
    except (ValueError, TypeError, OverflowError) as error:
        _log.debug("A grid value of %r has no place on a line: %s", feature.name, error)
        return False
    return places == sorted(places) and (len(places) == 1 or places[0] < places[-1])

"""Settling what a percentage, a dash or a missing marker means, by what the model saw in training."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from pdreport.arrays import Floats
from pdreport.errors import Problems
from pdreport.models.binding.dry_run import run_trial
from pdreport.models.binding.probes import Trial, agree, frame_of, probe
from pdreport.models.binding.step_inputs import Sighting, encounters_of
from pdreport.models.chain.assembly import ZeroIsBlank
from pdreport.options import Options
from pdreport.tables.amounts import takes_fractions
from pdreport.tables.blanks import marker_numbers
from pdreport.tables.column_spec import is_marker
from pdreport.tables.spelling import match_names, spelled_as

_AS_BLANK = "What --missing names in {!r} reaches the model as a blank, as it did in training."


def settle_rivals(trial: Trial) -> Trial:
    """Raises with a question for each column of which the model shows nothing."""
    rivals = {name: column.rival for name, column in trial.columns.items() if column.rival}
    if not rivals:
        return trial
    sightings, columns, problems = _sightings(trial), dict(trial.columns), Problems()
    for name, rival in rivals.items():
        own, values = sightings[name], trial.columns[name].values
        if rival.kind == "fraction":
            taken = problems.attempt(takes_fractions, values, own[0].seen.marks if own else np.zeros(0), rival)
        elif (taken := _saw(0.0, rival.values.to_numpy(dtype=float), own)) is None:
            # An accountant's dash is 0, but only a model that takes no blank rules the other meaning out.
            refuses = any(one.column == name for one in trial.refused) or any(one.saw_blank() is False for one in own)
            if not (taken := rival.formatted and refuses) and _differs(trial, name, rival.values):
                problems.add(rival.question, fix=rival.asked().fix)
        columns[name] = replace(columns[name], values=rival.values if taken else values, rival=None)
    problems.check()
    return run_trial([trial.predictor], columns)


def _differs(trial: Trial, name: str, other: pd.Series) -> bool:
    """Whether the model minds which of two readings a column's doubtful rows get."""
    rows = np.flatnonzero(trial.columns[name].values.isna() & other.notna())[: len(trial.rows)]
    frame = frame_of(trial.columns, rows)
    own, changed = (probe(trial.predictor, one) for one in (frame, frame.assign(**{name: other.to_numpy()[rows]})))
    return own is None or changed is None or not agree(own, changed)


def settle_markers(trial: Trial, options: Options, special: Collection[str]) -> tuple[Trial, dict[str, list[float]]]:
    """`--missing`: a marker reaches the model as it is, unless the model shows that it saw blanks in its place.

    One marker is shown as missing. Of several each keeps its own point, and those are returned by column.
    """
    markers, said = marker_numbers(options), match_names([*special], [*trial.columns])
    marked = {
        name: one
        for name, one in trial.columns.items()
        if markers and one.values.dtype.kind in "iuf" and name not in said
        if not (one.categorical or is_marker(one.blank) or one.values.isin([0, 1]).all())
        if one.values.isin(markers).any() or (one.values.hasnans and not markers[1:])
    }
    if not marked:
        return trial, {}
    sightings, columns, codes = _sightings(trial), dict(trial.columns), {}
    sparse = any(isinstance(step, ZeroIsBlank) for step in trial.predictor.steps)
    fills = {spelled_as(name, columns): fill for name, fill in options.fill.items()}
    for name, one in marked.items():
        blanks, filled = one.values.mask(one.values.isin(markers)), one.values.fillna(markers[0]).to_numpy()
        saw = {_saw(marker, filled, sightings[name]) for marker in markers}
        if sparse or fills.get(name) == "blank" or (False in saw and True not in saw):
            columns[name] = replace(one, values=blanks, notes=(*one.notes, _AS_BLANK.format(name)))
        elif markers[1:]:
            codes[name] = markers
        else:
            columns[name] = replace(one, values=blanks, blank=markers[0])
    return run_trial([trial.predictor], columns), codes


def _sightings(trial: Trial) -> defaultdict[str | None, list[Sighting]]:
    """For each column, at the steps that get it unchanged."""
    found = defaultdict(list)
    for encounter in encounters_of(trial.predictor, frame_of(trial.columns, trial.rows)):
        for sighting in encounter.sightings:
            if sighting.unchanged:
                found[sighting.column].append(sighting)
    return found


def _saw(value: float, column: Floats, sightings: Sequence[Sighting]) -> bool | None:
    """Whether training had this value where `column` has it, and not a blank. None if nothing shows."""
    others = column[np.isfinite(column) & (column != value)]
    if not len(others):
        return None
    nearest = others[np.abs(others - value).argmin()]
    low, high = sorted((value, nearest))
    for one in sightings:
        seen, marks = one.seen, one.seen.marks
        if seen.kind == "values":
            return bool(np.isclose(marks, value).any())
        if seen.kind == "moments" and abs((mean := np.nanmean(column)) - others.mean()) > others.std() / 10:
            return bool(abs(marks[2] - mean) < abs(marks[2] - others.mean()))
        if seen.blank_left is not None:
            between = (marks >= low) & (marks < high)
            midway = np.abs(marks - (low + high) / 2) < (high - low) / 4
            if (midway | (between & (seen.blank_left != (value < nearest)))).any():
                return True
            if one.saw_blank():
                return False
    # An imputer is there to take blanks.
    return False if any(one.seen.kind == "typical" for one in sightings) else None

"""Settling what a percentage, a dash or a missing marker means, by what the model saw in training."""

import logging
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from pdreport.arrays import Floats
from pdreport.errors import Problems
from pdreport.models.chain.assembly import ZeroIsBlank
from pdreport.models.probing import Refused, Trial, frame_of
from pdreport.models.sightings import Sighting, encounters_of
from pdreport.models.trial import run_trial
from pdreport.tables.amounts import takes_fractions
from pdreport.tables.needs import is_marker
from pdreport.tables.readings import without

_log = logging.getLogger(__name__)


def settle_rivals(trial: Trial) -> Trial:
    """Raises with a question for each column of which the model shows nothing."""
    rivals = {name: column.rival for name, column in trial.columns.items() if column.rival}
    if not rivals:
        return trial
    sightings, columns, problems = _sightings(trial), dict(trial.columns), Problems()
    for name, rival in rivals.items():
        own = sightings[name]
        values = trial.columns[name].values
        if rival.kind == "fraction":
            marks = own[0].seen.marks if own else np.zeros(0)
            taken = problems.attempt(takes_fractions, values, marks, rival.question)
        elif (taken := _saw(0.0, rival.values.to_numpy(dtype=float), own)) is None:
            problems.add(rival.question)
        columns[name] = replace(columns[name], values=rival.values if taken else values, rival=None)
    problems.check()
    return run_trial([trial.predictor], columns)


def settle_marker(trial: Trial, marker: float) -> tuple[Trial, str]:
    """With blanks for the marker, and a note on what the model gets for a blank: the marker again, or NaN."""
    numeric = {
        name: one for name, one in trial.columns.items() if one.values.dtype.kind in "iuf" and not one.categorical
    }
    blanked = {name: replace(one, values=without(one.values, marker)) for name, one in numeric.items()}
    blanked = {name: one for name, one in blanked.items() if one.values.hasnans and not is_marker(one.blank)}
    if not blanked:
        return trial, ""
    as_number = run_trial(
        [trial.predictor], trial.columns | {n: replace(one, blank=marker) for n, one in blanked.items()}
    )
    sightings = _sightings(as_number)
    saw = any(_saw(marker, one.values.fillna(marker).to_numpy(), sightings[name]) for name, one in blanked.items())
    sparse = any(isinstance(step, ZeroIsBlank) for step in trial.predictor.steps)
    note = f"The value {marker:g} is shown as missing, and reaches the model as "
    if sparse or not saw:
        try:
            as_blank = run_trial([trial.predictor], trial.columns | blanked)
        except Refused as refusal:
            _log.info("With blanks for %g, the model %s.", marker, refusal)
        else:
            if not any(oddity.column in blanked for oddity in as_blank.refused):
                return as_blank, f"{note}a blank."
    return as_number, f"{note}that number."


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
    for seen in (one.seen for one in sightings):
        marks = seen.marks
        if seen.kind == "values":
            return bool(np.isclose(marks, value).any())
        if seen.kind == "moments" and abs((mean := np.nanmean(column)) - others.mean()) > others.std() / 10:
            return bool(abs(marks[2] - mean) < abs(marks[2] - others.mean()))
        if seen.blank_left is not None and len(marks) >= 5:
            between = (marks >= low) & (marks < high)
            midway = np.abs(marks - (low + high) / 2) < (high - low) / 4
            return bool((midway | (between & (seen.blank_left != (value < nearest)))).any())
    return None

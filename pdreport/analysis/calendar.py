"""The hour, the weekday and the month of a timestamp as features of their own, where the model goes round with them.

A grid of dates steps over such cycles. With these held fixed, the timestamp's own curve shows only the trend.
"""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from pdreport.findings.thresholds import SLIGHT
from pdreport.models.predictor import Failure, attempt
from pdreport.models.problem import Problem
from pdreport.quiet import quietly

_ROWS = 200
_DAYS = pd.CategoricalDtype(["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"], True)
_CYCLES = {
    "month": ("month", "months", 12, 600),
    "weekday": ("day_of_week", "days", 7, 14),
    "hour": ("hour", "hours", 24, 0),
}
"""Each one's name in pandas, its step, its length in steps, and the days that a grid of dates must span to miss it."""


def with_calendar(problem: Problem) -> Problem:
    X, parts = problem.X, {}
    for name in (name for name in X if X[name].dtype.kind == "M" and name not in problem.unread | problem.categorical):
        for part in _CYCLES:
            if f"{name} ({part})" not in X and _goes_round(problem, name, part):
                parts[f"{name} ({part})"] = name, part
    if not parts:
        return problem
    columns = {own: _place(X[name].ffill().bfill(), part).astype(int) for own, (name, part) in parts.items()}
    columns |= {
        own: pd.Categorical.from_codes(columns[own], dtype=_DAYS)
        for own, (_, part) in parts.items()
        if part == "weekday"
    }
    fits = [replace(fit, front=partial(_joined, parts)) for fit in (problem.predictor, *problem.other_fits)]
    return replace(problem, X=X.assign(**columns), predictor=fits[0], other_fits=tuple(fits[1:]))


def _place(times: pd.Series, part: str) -> pd.Series:
    return getattr(times.dt, _CYCLES[part][0])


def _goes_round(problem: Problem, name: str, part: str) -> bool:
    """Whether predictions move within the cycle far more than from one turn of it to the next."""
    times, (_, step, length, span) = problem.X[name].dropna(), _CYCLES[part]
    if _place(times, part).nunique() < 2 or (times.max() - times.min()).days < span:
        return False
    X = problem.X.loc[times.index[:_ROWS]].reset_index(drop=True)
    steps = [0, length // 3, 2 * length // 3, length, 2 * length]
    moved = pd.concat(
        [X.assign(**{name: X[name] + pd.DateOffset(**{step: count})}) for count in steps], ignore_index=True
    )
    with quietly():
        if isinstance(predicted := attempt(problem.predictor, moved), Failure):
            return False
    own, early, late, again, twice = np.split(predicted, len(steps))
    within = np.hypot(np.std(early - (2 * own + again) / 3), np.std(late - (own + 2 * again) / 3))
    return bool(within > max(SLIGHT * own.std(), 2 * np.std(again - (own + twice) / 2)))


def _joined(parts: dict[str, tuple[str, str]], frame: pd.DataFrame) -> pd.DataFrame:
    """Each timestamp at its row's month, then weekday within that month, then hour."""
    rows = frame.drop(columns=[*parts])
    for own, (name, part) in parts.items():
        zone, times = rows[name].dt.tz, rows[name].dt.tz_localize(None)
        wanted = frame[own].cat.codes if part == "weekday" else frame[own]
        steps = (wanted - _place(times, part)).fillna(0).astype(int)
        if part == "month":
            for count in set(steps) - {0}:
                times[steps == count] += pd.DateOffset(months=count)
        else:
            moved = times + pd.to_timedelta(steps, unit="D" if part == "weekday" else "h")
            times = moved - pd.to_timedelta(7 * np.sign(steps) * (moved.dt.month != times.dt.month), unit="D")
        local = times.dt.tz_localize(zone, ambiguous=np.ones(len(times), dtype=bool), nonexistent="shift_forward")
        rows[name] = rows[name].where(steps == 0, local.astype(rows[name].dtype))
    return rows

"""A calculation packed for another process, with the means to prove that it arrived whole."""

import pickle
from collections.abc import Sequence

import numpy as np

from pdreport.arrays import Floats
from pdreport.engine.failures import attempt
from pdreport.engine.methods import Calculation
from pdreport.engine.sweep import Failure
from pdreport.engine.tables import Work

_TRIAL_ROWS = slice(8)


def pack(calculation: Calculation, works: Sequence[Work]) -> bytes:
    """Pickle the calculation with a small trial and its answer. Lambdas and `__main__` go by value."""
    from joblib import wrap_non_picklable_objects

    for sweep in range(len(works[0].patches)):
        trial = [work.part(_TRIAL_ROWS, [sweep]) for work in works]
        if not isinstance(answer := attempt(calculation, trial), Failure):
            break
    return pickle.dumps(wrap_non_picklable_objects((calculation, trial, answer), keep_wrapper=False))


def unpack(parcel: bytes) -> Calculation:
    """The calculation, unless other library versions or missing state change its answers here."""
    contents: tuple[Calculation, list[Work], Floats | Failure] = pickle.loads(parcel)
    calculation, trial, expected = contents
    found = attempt(calculation, trial)
    if isinstance(expected, Failure):
        return calculation
    if isinstance(found, Failure):
        raise ValueError(f"the model fails there ({found.detail})")
    if found.shape != expected.shape or np.abs(found - expected).max() > 1e-6 * np.abs(expected).max():
        raise ValueError("the model gives other predictions there")
    return calculation

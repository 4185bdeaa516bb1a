"""A calculation packed for another process, with the means to prove that it arrived whole."""

import pickle
import sys
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from importlib import import_module
from importlib.util import find_spec
from types import ModuleType

import numpy as np

from pdreport.arrays import Floats
from pdreport.engine.failures import attempt
from pdreport.engine.methods import Calculation
from pdreport.engine.sweep import Failure
from pdreport.engine.tables import Work

_TRIAL_ROWS = slice(8)


def pack(calculation: Calculation, works: Sequence[Work]) -> bytes:
    """Pickle the calculation with a small trial and its answer."""
    for sweep in range(len(works[0].patches)):
        trial = [work.part(_TRIAL_ROWS, [sweep]) for work in works]
        if not isinstance(answer := attempt(calculation, trial), Failure):
            break
    return _dumps((calculation, trial, answer))


def _dumps(contents: object) -> bytes:
    """The user's own code goes along where it can, since a worker may not be able to import it."""
    cloudpickle = import_module("cloudpickle" if find_spec("cloudpickle") else "joblib.externals.cloudpickle")
    registered = cloudpickle.list_registry_pickle_by_value()
    with suppress(Exception), ExitStack() as undo:
        for name, module in list(sys.modules.items()):
            if name not in registered and _is_own_code(name, module):
                cloudpickle.register_pickle_by_value(module)
                undo.callback(cloudpickle.unregister_pickle_by_value, module)
        return bytes(cloudpickle.dumps(contents))
    return bytes(cloudpickle.dumps(contents))


def _is_own_code(name: str, module: object) -> bool:
    details = vars(module) if type(module) is ModuleType else {}
    file = str(details.get("__file__"))
    installed = name.partition(".")[0] in {"pdreport", *sys.stdlib_module_names} or "-packages" in file
    return file.endswith(".py") and details["__name__"] == name and not installed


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

"""Sending a method to other processes, and proving that it arrived whole."""

import logging
import pickle
import sys
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from functools import partial
from types import ModuleType
from typing import TypeAlias

import cloudpickle
import numpy as np

from pdreport.arrays import Floats
from pdreport.curves.executor import Crew, processes
from pdreport.curves.patches import Work
from pdreport.curves.tasks import Task
from pdreport.errors import cause
from pdreport.memory import free_memory
from pdreport.models.predictor import Failure
from pdreport.quiet import quietly

_log = logging.getLogger(__name__)

_INTERPRETER_BYTES = 300 * 2**20


Doer: TypeAlias = Callable[[Task], tuple[Floats | Failure, float]]


def pack(do: Doer, works: Sequence[Work]) -> bytes:
    """Pickle the function with a small trial and its answer. The user's own code goes along where it can."""
    for sweep in range(len(works[0].patches)):
        trial = Task(range(1), slice(8), [work.part(slice(8), [sweep]) for work in works])
        if not isinstance(answer := do(trial)[0], Failure):
            break
    registered = cloudpickle.list_registry_pickle_by_value()
    try:
        with ExitStack() as undo:
            for name, module in list(sys.modules.items()):
                if name not in registered and _is_own_code(name, module):
                    cloudpickle.register_pickle_by_value(module)
                    undo.callback(cloudpickle.unregister_pickle_by_value, module)
            return bytes(cloudpickle.dumps((do, trial, answer)))
    except Exception as error:
        _log.info("The model's own code cannot be pickled, so workers must import it (%s).", cause(error))
    return bytes(cloudpickle.dumps((do, trial, answer)))


def _is_own_code(name: str, module: object) -> bool:
    details = vars(module) if type(module) is ModuleType else {}
    file = str(details.get("__file__"))
    installed = name.partition(".")[0] in {"pdreport", *sys.stdlib_module_names} or "-packages" in file
    return file.endswith(".py") and details["__name__"] == name and not installed


def unpack(packed: bytes) -> Doer:
    """The function, unless other library versions or missing state change its answers here."""
    with quietly():
        contents: tuple[Doer, Task, Floats | Failure] = pickle.loads(packed)
    do, trial, expected = contents
    found, _ = do(trial)
    if isinstance(expected, Failure):
        return do
    if isinstance(found, Failure):
        raise ValueError(f"the model fails there ({found.detail})")
    if found.shape != expected.shape or np.abs(found - expected).max() > 1e-6 * np.abs(expected).max():
        raise ValueError("the model gives other predictions there")
    return do


def local_crews(do: Doer, works: Sequence[Work], wanted: int) -> list[Crew]:
    """Processes on this machine, as many as its memory has room for. None, if the model cannot be sent."""
    try:
        packed = pack(do, works)
    except Exception as error:
        _log.info("The model stays in this process, since it cannot be pickled (%s).", cause(error))
        return []
    size = min(wanted, free_memory() // 2 // (3 * len(packed) + _INTERPRETER_BYTES))
    return processes(partial(unpack, packed), size) if size else []

"""Which models threads may share."""

from functools import partial
from types import FunctionType, MethodType
from typing import Any

import numpy as np

from pdreport.models.libraries.base import package_of

_TRANSPARENT = {"sklearn", "pdreport"}
_NUMERICAL = {*_TRANSPARENT, "builtins", "collections", "numpy", "pandas", "scipy", "_loss"}


def is_thread_safe(model: Any) -> bool:
    """Whether the model is scikit-learn's or ours through and through, and so keeps no state between predictions."""
    if package_of(type(model)) not in _TRANSPARENT:
        return False
    pending, seen = [model], set()
    while pending:
        thing = pending.pop()
        if id(thing) in seen:
            continue
        seen.add(id(thing))
        owner = thing if isinstance(thing, type | FunctionType) else type(thing)
        # That distance keeps a scratch buffer.
        if (isinstance(thing, str) and thing == "mahalanobis") or not (
            isinstance(thing, partial) or package_of(owner) in _NUMERICAL
        ):
            return False
        pending += _contents(thing)
    return True


def _contents(thing: Any) -> list[Any]:
    if isinstance(thing, dict):
        return list(thing.values())
    if isinstance(thing, list | tuple):
        return list(thing)
    if isinstance(thing, np.ndarray):
        # An array of objects holds either levels or estimators that are all alike.
        return list(thing.flat[:1]) if thing.dtype == object else []
    if isinstance(thing, partial):
        return [thing.func, thing.args, thing.keywords]
    if isinstance(thing, MethodType):
        return [thing.__self__]
    if isinstance(thing, type | FunctionType) or package_of(type(thing)) not in _TRANSPARENT:
        return []
    return list(getattr(thing, "__dict__", {}).values())

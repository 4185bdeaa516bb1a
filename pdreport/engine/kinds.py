"""Recognises a library's classes by name, so that no library is imported just to be ruled out."""

from functools import partial
from types import FunctionType, MethodType
from typing import Any

import numpy as np

_LIBRARIES = {"sklearn", "lightgbm", "xgboost", "catboost"}
_NUMERICAL = {"builtins", "collections", "numpy", "pandas", "scipy", "sklearn", "_loss"}


def kind(thing: Any) -> str:
    """Such as "sklearn.Ridge". A subclass counts as its parent only if it cannot predict differently."""
    added: set[str] = set()
    for cls in type(thing).__mro__:
        if (library := _package(cls)) in _LIBRARIES:
            overridden = (name for name in added - {"fit"} if not name.startswith(("__", "_abc_", "set_")))
            if any(hasattr(cls, name) for name in overridden):
                break
            return f"{library}.{cls.__name__}"
        added.update(vars(cls))
    return ""


def is_thread_safe(model: Any) -> bool:
    """Whether the model is scikit-learn through and through, and so keeps no state between predictions."""
    if _package(type(model)) != "sklearn":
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
            isinstance(thing, partial) or _package(owner) in _NUMERICAL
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
    if isinstance(thing, type | FunctionType) or _package(type(thing)) != "sklearn":
        return []
    return list(getattr(thing, "__dict__", {}).values())


def _package(definition: Any) -> str:
    return str(definition.__module__).partition(".")[0]

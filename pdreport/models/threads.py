"""Which models threads may share, and holding libraries to a number of threads without changing the model."""

import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import lru_cache, partial
from types import FunctionType, MethodType
from typing import Any

import numpy as np

from pdreport.models.library import package_of


@lru_cache(maxsize=1)
def _libraries(_modules: int) -> Any:
    """Looking for native libraries takes milliseconds, and finds new ones only after an import."""
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


@contextmanager
def process_limit(threads: int) -> Iterator[None]:
    """Limit BLAS, whose setting all threads share. No limit is ever raised."""
    with _limit("blas", threads):
        yield


@contextmanager
def thread_limit(threads: int) -> Iterator[None]:
    """Limit OpenMP and joblib, whose settings belong to the calling thread."""
    with ExitStack() as limits:
        limits.enter_context(_limit("openmp", threads))
        if joblib := sys.modules.get("joblib"):
            limits.enter_context(joblib.parallel_config(backend="sequential"))
        yield


@contextmanager
def _limit(api: str, threads: int) -> Iterator[None]:
    libraries = _libraries(len(sys.modules)).select(user_api=api).lib_controllers
    above = [(library, before) for library in libraries if (before := library.num_threads) > threads]
    try:
        for library, _ in above:
            library.set_num_threads(threads)
        yield
    finally:
        for library, before in above:
            library.set_num_threads(before)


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

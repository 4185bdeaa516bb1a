"""Holding libraries to a number of threads without changing the model."""

import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import lru_cache
from typing import Any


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

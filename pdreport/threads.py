"""Holding libraries to a number of threads without changing the model."""

import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import lru_cache
from typing import Any

from pdreport.shared_state import shared

_found: list[Any] = []


@lru_cache(maxsize=1)
def _libraries(_modules: int) -> Any:
    """Looking for native libraries takes milliseconds, and finds new ones only after an import."""
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


@shared
def _looked_for() -> Iterator[None]:
    """Looking takes the loader's lock and then Python's, and an import in another thread takes them in reverse.

    That would hang, so only the outermost limit looks, before any thread starts within it.
    """
    _found[:] = [_libraries(len(sys.modules))]
    yield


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
    with _looked_for(), ExitStack() as undo:
        for library in _found[0].select(user_api=api).lib_controllers:
            if (before := library.num_threads) > threads:
                undo.callback(library.set_num_threads, before)
                library.set_num_threads(threads)
        yield

"""Holding libraries to a number of threads without changing the model, and using threads of our own."""

import sys
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import lru_cache
from typing import Any, TypeVar

from pdreport.shared_state import shared

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")
_LONG_ROWS, _MOST_THREADS = 50_000, 4
"""Shorter arrays spend their time in Python, and each thread holds its own copies of longer ones."""
_found: list[Any] = []


def over_columns(function: Callable[[_Item], _Result], items: Iterable[_Item], rows: int, cores: int) -> list[_Result]:
    """For work on arrays of so many rows, which calls no model."""
    if rows < _LONG_ROWS:
        return [*map(function, items)]
    with process_limit(1), ThreadPoolExecutor(min(cores, _MOST_THREADS), "pdreport") as pool:
        return [*pool.map(function, items)]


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

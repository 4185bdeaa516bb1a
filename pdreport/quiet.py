"""Hiding the warnings of the code that pdreport calls, and nobody else's."""

import logging
import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from pdreport.shared_state import shared

_log = logging.getLogger(__name__)
_thread = threading.local()


def _is_quiet() -> bool:
    return getattr(_thread, "quiet", False)


class _ByThread(type):
    def __subclasscheck__(cls, _: type) -> bool:
        return _is_quiet()


class _AnyInQuietThread(Warning, metaclass=_ByThread):
    """As a filter's category: every warning of a thread that is inside `quietly`, and none of any other."""


@contextmanager
def quietly() -> Iterator[None]:
    """Hide this thread's warnings."""
    was_quiet, _thread.quiet = _is_quiet(), True
    try:
        with _filtering():
            yield
    finally:
        _thread.quiet = was_quiet


@shared
def _filtering() -> Iterator[None]:
    """The filters belong to the whole process, and libraries swap them as they run, which threads interleave."""
    with warnings.catch_warnings(action="ignore", category=_AnyInQuietThread):
        warnings.showwarning = partial(_show, warnings.showwarning)
        yield


def _show(usual: Callable[..., None], message: Warning | str, *details: Any, **more: Any) -> None:
    """Catches what slips by while a library has swapped the filters."""
    if _is_quiet():
        _log.debug("A library warned: %s", message)
    else:
        usual(message, *details, **more)

"""Hiding the warnings of the code that pdreport calls, and nobody else's."""

import logging
import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any

_log = logging.getLogger(__name__)
_thread = threading.local()
_entering = threading.Lock()
_undo = ExitStack()
_inside = 0


def _is_quiet() -> bool:
    return getattr(_thread, "quiet", False)


class _ByThread(type):
    def __subclasscheck__(cls, _: type) -> bool:
        return _is_quiet()


class _AnyInQuietThread(Warning, metaclass=_ByThread):
    """As a filter's category: every warning of a thread that is inside `quietly`, and none of any other."""


@contextmanager
def quietly() -> Iterator[None]:
    """Hide this thread's warnings.

    The filters belong to the whole process, and libraries swap them as they run, which threads interleave. So
    the first thread to enter saves them, and the last to leave puts them back.
    """
    global _inside
    was_quiet, _thread.quiet = _is_quiet(), True
    with _entering:
        _inside += 1
        if _inside == 1:
            _undo.enter_context(warnings.catch_warnings(action="ignore", category=_AnyInQuietThread))
            warnings.showwarning = partial(_show, warnings.showwarning)
    try:
        yield
    finally:
        _thread.quiet = was_quiet
        with _entering:
            _inside -= 1
            if not _inside:
                _undo.close()


def _show(usual: Callable[..., None], message: Warning | str, *details: Any, **more: Any) -> None:
    """Catches what slips by while a library has swapped the filters."""
    if _is_quiet():
        _log.debug("A library warned: %s", message)
    else:
        usual(message, *details, **more)

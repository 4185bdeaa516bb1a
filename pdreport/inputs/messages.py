"""Pieces of error messages and notes, gathering several problems into one error, and hiding warnings."""

import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

from pdreport.errors import InputError

T = TypeVar("T")


def listing(items: Iterable[Any], most: int = 12) -> str:
    """Quoted and joined, as in "'a', 'b' and 3 more"."""
    texts = [str(item) for item in items]
    shown = ", ".join(repr(text if len(text) <= 60 else text[:57] + "...") for text in texts[:most])
    return shown if len(texts) <= most else f"{shown} and {len(texts) - most:,} more"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def cause(error: BaseException) -> str:
    """Another library's exception on one line. It may quote data, so it is never published."""
    text = " ".join(str(error).split("Stack trace:")[0].split())
    text = text if len(text) <= 300 else text[:297] + "..."
    return f"{type(error).__name__}: {text.rstrip('.')}" if text else type(error).__name__


class Problems:
    """Lets independent checks all run, so that the user sees every problem at once."""

    def __init__(self) -> None:
        self._found: list[str] = []

    def add(self, *problems: str) -> None:
        self._found.extend(problems)

    def attempt(self, step: Callable[..., T], *arguments: Any) -> T | None:
        """The step's result, or None after keeping its problems."""
        try:
            return step(*arguments)
        except InputError as error:
            self.add(*error.problems)
            return None

    def error(self) -> InputError:
        return InputError(*dict.fromkeys(self._found))

    def check(self) -> None:
        if self._found:
            raise self.error()


@contextmanager
def quietly() -> Iterator[None]:
    """Hide warnings in every thread."""
    # Libraries swap the filters as they run, which threads can interleave. Recording catches what slips by.
    with warnings.catch_warnings(record=True):
        # scikit-learn installs every filter anew for each tree of a forest, so only one is left.
        warnings.resetwarnings()
        warnings.simplefilter("ignore")
        yield

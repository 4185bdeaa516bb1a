"""How long work tells whoever is waiting."""

import logging
import warnings
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, nullcontext

from pdreport.shared_state import shared


class Progress:
    """The quiet default, for Python callers. The command has one that draws a bar."""

    def stage(self, name: str, total: int) -> Callable[[float], None]:
        """Start a stage, and return the function that says how much more of it is done."""
        return lambda done: None

    def warn(self, message: str) -> None:
        """Something that the user should know and the report must not publish."""
        warnings.warn(message, stacklevel=2)

    def trip(self, message: str) -> None:
        """A gate has tripped. The output is written all the same."""
        self.warn(message)


def logged(verbose: bool) -> AbstractContextManager[None]:
    """Meanwhile, if asked, show pdreport's log on standard error."""
    return _showing_log() if verbose else nullcontext()


@shared
def _showing_log() -> Iterator[None]:
    logger, handler = logging.getLogger("pdreport"), logging.StreamHandler()
    level = logger.level
    logger.addHandler(handler)
    logger.setLevel(logging.DEBUG)
    try:
        yield
    finally:
        logger.removeHandler(handler)
        logger.setLevel(level)

"""How long work tells whoever is waiting."""

import warnings
from collections.abc import Callable


class Progress:
    """The quiet default, for Python callers. The command has one that draws a bar."""

    def stage(self, name: str, total: int) -> Callable[[float], None]:
        """Start a stage, and return the function that says how much more of it is done."""
        return lambda done: None

    def warn(self, message: str) -> None:
        """Something that the user should know and the report must not publish."""
        warnings.warn(message, stacklevel=2)

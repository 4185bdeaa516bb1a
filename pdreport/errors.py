"""The errors that pdreport raises on purpose, and the pieces of their messages."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from difflib import get_close_matches
from typing import Any, TypeVar


class InputError(ValueError):
    """Something that the user can mend. Each problem says what was found, what was expected and what to do.

    The command prints it without a traceback and exits 2. It is never written into a report.
    """

    def __init__(self, *problems: str, fix: Mapping[str, Sequence[str]] | None = None) -> None:
        super().__init__(*problems)
        self.problems = problems
        self.fix = dict(fix or {})
        """The options that would most likely mend it, each with its values. They are offered, and never applied.
        Where only a file can tell the values, `analysis.first_run` looks for one."""

    def joined(self, other: "InputError") -> "InputError":
        fix = {name: [*dict.fromkeys([*self.fix.get(name, ()), *values])] for name, values in other.fix.items()}
        return InputError(*dict.fromkeys(self.problems + other.problems), fix=self.fix | fix)

    def __str__(self) -> str:
        if len(self.problems) == 1:
            return self.problems[0]
        return "\n".join([f"{len(self.problems)} problems:", *(f"- {problem}" for problem in self.problems)])


def did_you_mean(name: str, known: Iterable[str]) -> str:
    """A sentence with a leading space that offers the nearest known name, or nothing."""
    by_folded = {candidate.casefold(): candidate for candidate in known}
    close = get_close_matches(name.casefold(), by_folded, n=1)
    return f" Did you mean {by_folded[close[0]]!r}?" if close else ""


_Result = TypeVar("_Result")


def quoted(items: Iterable[Any], most: int = 12) -> str:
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
        self._found = InputError()

    def __bool__(self) -> bool:
        return bool(self._found.problems)

    def add(self, *problems: str, fix: Mapping[str, Sequence[str]] | None = None) -> None:
        self._found = self._found.joined(InputError(*problems, fix=fix))

    def attempt(self, step: Callable[..., _Result], *arguments: Any) -> _Result | None:
        """The step's result, or None after keeping its problems."""
        try:
            return step(*arguments)
        except InputError as error:
            self.add(*error.problems, fix=error.fix)
            return None

    def error(self) -> InputError:
        return self._found

    def check(self) -> None:
        if self:
            raise self.error()

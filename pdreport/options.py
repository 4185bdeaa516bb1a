"""The options of a build, checked once, whether they come from the command, the config file or Python."""

import os
import reprlib
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, fields
from numbers import Integral
from pathlib import Path
from typing import Any, Literal

from pdreport.errors import InputError, did_you_mean

MIN_LEVEL_ROWS = 5
"""A category level with fewer rows than this is never named in a report."""

GATES = ("hidden", "expectations")

# Python keywords cannot be argument names, so these options have a second spelling.
_ALIASES = {"class": "classes", "class_": "classes", "import": "imports"}


@dataclass(frozen=True)
class Options:
    """Each field is the option of `pdreport build` with the same name."""

    target: tuple[str, ...] = ()
    id: str | None = None
    drop: tuple[str, ...] = ()
    weights: str | None = None
    group_by: tuple[str, ...] = ()
    held_out: bool = False
    classes: tuple[str, ...] = ()
    features: tuple[str, ...] = ()
    pairs: tuple[str, ...] = ()
    rows: int | Literal["all"] = 2000
    grid: int = 40
    seed: int = 0
    jobs: int | None = None
    scheduler: str | None = None
    imports: tuple[Path, ...] = ()
    trust: tuple[str, ...] = ()
    encoding: str | None = None
    decimal: str | None = None
    date_order: str | None = None
    sheet: str | None = None
    out: Path = Path("report")
    title: str | None = None
    fail_on: tuple[str, ...] = ()
    export_rows: Path | None = None
    source: Path | None = None
    summary: Path | None = None

    @property
    def cores(self) -> int:
        """How many cores to use."""
        if self.jobs:
            return self.jobs
        return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def read_options(*layers: Mapping[str, Any]) -> Options:
    """Check and merge settings. A later layer wins, and None means "not given"."""
    known = [field.name for field in fields(Options)]
    values: dict[str, Any] = {}
    problems = []
    for layer in layers:
        for key, value in layer.items():
            name = option_name(key)
            if name not in known:
                problems.append(f"There is no option {key!r}.{did_you_mean(name, known)}")
            elif value is not None:
                try:
                    values[name] = _READERS[name](value)
                except ValueError as expected:
                    problems.append(f"Option {key.replace('_', '-')} is {reprlib.repr(value)}; expected {expected}.")
    if problems:
        raise InputError(*problems)
    return Options(**values)


def option_name(key: str) -> str:
    """The field of `Options` for any accepted spelling."""
    return _ALIASES.get(key, key.replace("-", "_"))


def split_names(given: Iterable[str], known: Iterable[str]) -> list[str]:
    """Expand "A,B" into names. A known name that holds a comma stays whole."""
    whole = set(known)
    parts = ([item] if item in whole else [part.strip() for part in item.split(",")] for item in given)
    return list(dict.fromkeys(name for part in parts for name in part if name))


def _many(value: Any) -> list[Any]:
    return list(value) if isinstance(value, Iterable) and not isinstance(value, str) else [value]


def _text(value: Any) -> str:
    if isinstance(value, Iterable) and not isinstance(value, str):
        raise ValueError("one name or text, such as a column's name")
    return str(value)


def _texts(value: Any) -> tuple[str, ...]:
    return tuple(str(item) for item in _many(value))


def _pairs(value: Any) -> tuple[str, ...]:
    return tuple(":".join(_texts(pair)) for pair in _many(value))


def _whole(least: int, most: int, otherwise: str = "") -> Callable[[Any], int]:
    def read(value: Any) -> int:
        number = int(value) if isinstance(value, str) and value.isdecimal() else value
        if isinstance(number, bool) or not isinstance(number, Integral) or not least <= int(number) <= most:
            raise ValueError(f"a whole number from {least} to {most:,}{otherwise}")
        return int(number)

    return read


def _one_of(*allowed: str) -> Callable[[Any], str]:
    def read(value: Any) -> str:
        if value not in allowed:
            raise ValueError(" or ".join(map(repr, allowed)))
        return str(value)

    return read


def _flag(value: Any) -> bool:
    if not isinstance(value, bool):
        raise ValueError("true or false")
    return value


def _path(value: Any) -> Path:
    if not isinstance(value, str | os.PathLike) or value == "":
        raise ValueError("a path")
    return Path(value).expanduser()


_READERS: dict[str, Callable[[Any], Any]] = {
    **dict.fromkeys(["target", "drop", "group_by", "classes", "features", "trust"], _texts),
    **dict.fromkeys(["out", "export_rows", "source", "summary"], _path),
    **dict.fromkeys(["id", "weights", "scheduler", "encoding", "sheet", "title"], _text),
    "pairs": _pairs,
    "held_out": _flag,
    "rows": lambda value: value if value == "all" else _whole(2, 10**9, ", or 'all'")(value),
    "grid": _whole(2, 1000),
    "seed": _whole(0, 2**32 - 1),
    "jobs": lambda value: None if value in (-1, "-1") else _whole(1, 1024, ", or -1 for every core")(value),
    "imports": lambda value: tuple(map(_path, _many(value))),
    "decimal": _one_of(".", ","),
    "date_order": _one_of("day-first", "month-first"),
    "fail_on": lambda value: tuple(map(_one_of(*GATES), split_names(_texts(value), ()))),
}

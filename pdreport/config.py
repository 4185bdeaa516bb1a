"""Reading `pdreport.toml`: options, what people write, and what they expect."""

import tomllib
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any, get_args

from pdreport.errors import InputError, did_you_mean
from pdreport.options import Options, option_name, read_options
from pdreport.report import Expectation, Label, Rule, Texts

CONFIG_NAME = "pdreport.toml"

CARD_KEYS = (
    *("description", "developers", "version", "contact", "license", "tags", "dataset"),
    *("intended_use", "out_of_scope", "factors", "evaluation_data", "training_data"),
    *("ethical_considerations", "caveats"),
)

_TABLES = ("card", "columns", "expect", "reviewed")
_PATHS = ("out", "export_rows", "source", "summary", "imports")


@dataclass(frozen=True)
class Config:
    options: dict[str, Any] = field(default_factory=dict)
    texts: Texts = field(default_factory=Texts)
    expectations: list[Expectation] = field(default_factory=list)


def read_config(path: Path) -> Config:
    """Paths in the file are relative to its folder. All of its problems are raised together."""
    try:
        stored = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise InputError(
            f"Cannot read the config file {path}: {error.strerror}. `pdreport init` writes one."
        ) from error
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text, which TOML must be. Save it as UTF-8.") from error
    except tomllib.TOMLDecodeError as error:
        hint = "Text needs quotes around it, and a path with backslashes needs single quotes."
        raise InputError(f"{path} is not valid TOML: {error}. {hint}") from error
    reader = _Reader()
    options = reader.options({key: value for key, value in stored.items() if key not in _TABLES}, path.parent)
    columns = reader.table(stored.get("columns", {}), "[columns]")
    texts = Texts(
        title=options.get("title"),
        card=reader.texts(reader.table(stored.get("card", {}), "[card]", CARD_KEYS), "[card]"),
        labels={name: reader.label(table, f"[columns.{name}]") for name, table in columns.items()},
        reviewed=reader.texts(reader.table(stored.get("reviewed", {}), "[reviewed]"), "[reviewed]"),
    )
    entries = stored.get("expect", [])
    expectations = [reader.expectation(entry) for entry in (entries if isinstance(entries, list) else [entries])]
    if reader.problems:
        raise InputError(*(f"{path}: {problem}" for problem in reader.problems))
    return Config(options, texts, expectations)


@dataclass(frozen=True)
class _Reader:
    problems: list[str] = field(default_factory=list)

    def options(self, given: dict[str, Any], folder: Path) -> dict[str, Any]:
        known = [*(option.name for option in fields(Options)), *_TABLES]
        options = {}
        for key, value in given.items():
            name = option_name(key)
            if name not in known or isinstance(value, dict):
                hint = " Names and units go under [columns.NAME]." if name == "features" else did_you_mean(name, known)
                self.problems.append(f"There is no option or section {key!r}.{hint}")
                continue
            try:
                checked = getattr(read_options({key: value}), name)
            except InputError as error:
                self.problems.extend(error.problems)
                continue
            if name in _PATHS:
                checked = [folder / part for part in checked] if isinstance(checked, tuple) else folder / checked
            options[name] = checked
        return options

    def table(self, given: Any, where: str, keys: Iterable[str] | None = None) -> dict[str, Any]:
        if not isinstance(given, dict):
            self.problems.append(f"{where} is {given!r}; expected a section of keys and values.")
            return {}
        if keys is None:
            return given
        table = {key.replace("-", "_"): value for key, value in given.items()}
        for key in sorted(table.keys() - set(keys)):
            misplaced = option_name(key) in {option.name for option in fields(Options)}
            hint = " Options go at the top of the file, before any section." if misplaced else did_you_mean(key, keys)
            self.problems.append(f"{where} has no key {key!r}.{hint or ' Its keys are ' + ', '.join(keys) + '.'}")
            del table[key]
        return table

    def texts(self, table: Mapping[str, Any], where: str) -> dict[str, str]:
        """Empty text counts as unanswered."""
        texts = {}
        for key, value in table.items():
            if isinstance(value, dict | bool):
                self.problems.append(f"{where} {key} is {value!r}; expected text in quotes.")
            elif text := (", ".join(map(str, value)) if isinstance(value, list) else str(value)).strip():
                texts[key] = text
        return texts

    def label(self, given: Any, where: str) -> Label:
        table = self.table(given, where, [key.name for key in fields(Label)])
        levels = self.texts(self.table(table.get("levels", {}), f"{where} levels"), f"{where} levels")
        return Label(**self.texts({k: v for k, v in table.items() if k != "levels"}, where), levels=levels)

    def expectation(self, given: Any) -> Expectation:
        table = self.table(given, "[[expect]]", [key.name for key in fields(Expectation)])

        def read(key: str, default: Any, fits: Callable[[Any], bool], expected: str) -> Any:
            value = table.get(key, default)
            if not fits(value):
                found = f"is {value!r}" if key in table else "is missing"
                self.problems.append(f"[[expect]] {key} {found}; expected {expected}.")
            return value

        def within(most: float) -> Callable[[Any], bool]:
            return lambda value: type(value) in (int, float) and 0 <= value <= most

        rules = get_args(Rule)
        return Expectation(
            feature=read("feature", None, lambda value: isinstance(value, str), "a feature's name in quotes"),
            rule=read("rule", None, lambda value: value in rules, " or ".join(map(repr, rules))),
            output=str(table["output"]) if "output" in table else None,
            tolerance=read("tolerance", 0.0, within(1e300), "a number from 0 up, in the prediction's units"),
            allow=read("allow", 0.0, within(1), "a share of rows from 0 to 1"),
        )

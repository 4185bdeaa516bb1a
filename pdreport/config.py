"""Reading `pdreport.toml`: options, what people write, and what they expect."""

import hashlib
import os
import textwrap
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, get_args

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    FiniteFloat,
    Json,
    PlainValidator,
    StrictBool,
    StrictStr,
    ValidationError,
    WrapValidator,
    model_validator,
)

from pdreport.errors import InputError, Problems, did_you_mean
from pdreport.options import LevelCodes, Options, expecting, option_name, read_options
from pdreport.report.measures import Expectation
from pdreport.report.texts import Approval, Claim, Label, SignOff, Texts
from pdreport.report.values import GroupRule, Measure, Rule

CONFIG_NAME = "pdreport.toml"

_PATHS = ("out", "export_rows", "source", "summary", "imports", "prepare", "before", "other_fit")


class _Typed(float):
    """A number that as text is what was typed, so that version 1.10 does not become 1.1."""

    def __init__(self, text: str) -> None:
        self._text = text

    def __str__(self) -> str:
        return self._text


def _as_text(value: Any) -> str | None:
    if value is None or isinstance(value, dict | bool):
        return None
    return textwrap.dedent(", ".join(map(str, value)) if isinstance(value, list) else str(value)).strip()


def _answered(texts: dict[str, Any]) -> dict[str, Any]:
    """Empty text counts as unanswered."""
    return {key: text for key, text in texts.items() if text}


_Words = Annotated[str, BeforeValidator(_as_text), expecting("text in quotes")]
_Notes = Annotated[dict[str, _Words], AfterValidator(_answered)]


class _Section(BaseModel):
    model_config = ConfigDict(extra="forbid", defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _dashes(cls, given: Any) -> Any:
        return {key.replace("-", "_"): value for key, value in given.items()} if isinstance(given, dict) else given


class _Card(_Section):
    description: _Words = ""
    developers: _Words = ""
    version: _Words = ""
    contact: _Words = ""
    license: _Words = ""
    tags: _Words = ""
    dataset: _Words = ""
    intended_use: _Words = ""
    out_of_scope: _Words = ""
    factors: _Words = ""
    evaluation_data: _Words = ""
    training_data: _Words = ""
    ethical_considerations: _Words = ""
    caveats: _Words = ""


class _Column(_Section):
    name: _Words = ""
    unit: _Words = ""
    description: _Words = ""
    levels: _Notes = {}
    known: Annotated[StrictBool, expecting("true or false")] = False
    codes: LevelCodes = {}
    bands: Annotated[list[FiniteFloat], expecting("the numbers to cut at, such as [7, 30, 90]")] = []
    special: Annotated[
        dict[FiniteFloat, _Words], expecting('each code with its meaning, such as { "-1" = "never" }')
    ] = {}


def _one_of(choices: Any) -> WrapValidator:
    return expecting(" or ".join(map(repr, get_args(choices))))


class _Expect(_Section):
    feature: Annotated[StrictStr, expecting("a feature's name in quotes")] = Field(None, validate_default=True)
    rule: Annotated[Rule, _one_of(Rule)] = Field(None, validate_default=True)
    output: Annotated[str, BeforeValidator(str)] | None = None
    tolerance: Annotated[
        float, Field(ge=0, le=1e300, strict=True), expecting("a number from 0 up, in the prediction's units")
    ] = 0.0
    allow: Annotated[float, Field(ge=0, le=1, strict=True), expecting("a share of rows from 0 to 1")] = 0.0


class _ExpectOfGroups(_Section):
    group: Annotated[StrictStr, expecting("a column's name in quotes")]
    rule: Annotated[GroupRule, _one_of(GroupRule)] = Field(None, validate_default=True)
    measure: Annotated[Measure, _one_of(Measure)] = Field(None, validate_default=True)
    bound: Annotated[float, Field(ge=0, le=1e150, strict=True), expecting("a number from 0 up, such as 0.8")] = Field(
        None, validate_default=True
    )
    output: Annotated[str, BeforeValidator(str)] | None = None


def _expectation(given: Any) -> Expectation:
    if isinstance(given, dict) and "group" in given:
        checked = dict(_ExpectOfGroups.model_validate(given))
        return Expectation(checked.pop("group"), **checked)
    return Expectation(**dict(_Expect.model_validate(given)))


class _Signed(_Section):
    by: _Words = Field(None, validate_default=True)
    date: _Words = Field(None, validate_default=True)
    note: _Words = Field(None, validate_default=True)


class _Approval(_Signed):
    model: _Words


class _SignOff(_Signed):
    approved: list[_Words] = []
    record: Annotated[Json[Claim], expecting("the text that `pdreport review` wrote")] = Field(
        None, validate_default=True
    )


def _sign_off(given: Any) -> SignOff | Approval:
    if not isinstance(given, dict):
        return SignOff(_as_text(given) or "")
    if "model" in given:
        return Approval(**dict(_Approval.model_validate(given)))
    checked = _SignOff.model_validate(given)
    return SignOff(checked.note, checked.by, checked.date, checked.approved, checked.record)


class _Sections(_Section):
    card: _Card = Field(default_factory=_Card)
    columns: dict[str, _Column] = {}
    families: dict[str, Annotated[list[StrictStr], Field(min_length=1), expecting("a list of columns in quotes")]] = {}
    expect: Annotated[
        list[Annotated[Expectation, PlainValidator(_expectation)]],
        BeforeValidator(lambda given: given if isinstance(given, list) else [given]),
    ] = []
    reviewed: dict[str, Annotated[SignOff | Approval, PlainValidator(_sign_off)]] = {}


@dataclass(frozen=True)
class Config:
    options: dict[str, Any] = field(default_factory=dict)
    texts: Texts = field(default_factory=Texts)
    expectations: list[Expectation] = field(default_factory=list)
    codes: dict[str, dict[str, float]] = field(default_factory=dict)
    bands: dict[str, list[float]] = field(default_factory=dict)
    special: dict[str, list[float]] = field(default_factory=dict)
    """The numbers in a column that are no quantity."""
    families: dict[str, list[str]] = field(default_factory=dict)


def read_config(path: Path) -> Config:
    """Paths in the file are relative to its folder. All of its problems are raised together."""
    try:
        stored = tomllib.loads(path.read_text(encoding="utf-8-sig"), parse_float=_Typed)
    except OSError as error:
        raise InputError(
            f"Cannot read the config file {path}: {error.strerror}. `pdreport init` writes one."
        ) from error
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text, which TOML must be. Save it as UTF-8.") from error
    except tomllib.TOMLDecodeError as error:
        hint = "Text needs quotes around it, and a path with backslashes needs single quotes."
        raise InputError(f"{path} is not valid TOML: {error}. {hint}") from error
    problems = Problems()
    top = {key: value for key, value in stored.items() if key not in _Sections.model_fields}
    options = dict(filter(None, (problems.attempt(_option, key, value, path.parent) for key, value in top.items())))
    written = problems.attempt(_sections, {key: value for key, value in stored.items() if key not in top})
    if problems or written is None:
        raise InputError(*(f"{path}: {problem}" for problem in problems.error().problems))
    signed = {name: one for name, one in written.reviewed.items() if isinstance(one, SignOff)}
    texts = Texts(
        title=options.get("title"),
        card=_answered(dict(written.card)),
        labels={name: Label(**shown) for name, column in written.columns.items() if (shown := _shown(column))},
        reviewed={name: one.note for name, one in signed.items() if one.note and not one.claim},
        sign_offs={name: one for name, one in signed.items() if one.claim},
        approvals=[one for one in written.reviewed.values() if isinstance(one, Approval)],
    )
    codes = {name: column.codes for name, column in written.columns.items() if column.codes}
    bands = {name: sorted({*column.bands}) for name, column in written.columns.items() if column.bands}
    special = {name: [*column.special] for name, column in written.columns.items() if column.special}
    return Config(options, texts, written.expect, codes, bands, special, written.families)


def _shown(column: _Column) -> dict[str, Any]:
    codes = {str(code).removesuffix(".0"): meaning for code, meaning in column.special.items()}
    return _answered(
        column.model_dump(include={"name", "unit", "description", "known"}) | {"levels": codes | column.levels}
    )


def _option(key: str, value: Any, folder: Path) -> tuple[str, Any]:
    name, known = option_name(key), [*Options.model_fields, *_Sections.model_fields]
    if name not in known or (isinstance(value, dict) and name != "fill"):
        hint = " Names and units go under [columns.NAME]." if name == "features" else did_you_mean(name, known)
        raise InputError(f"There is no option or section {key!r}.{hint}")
    checked = getattr(read_options({key: value}), name)
    if name in _PATHS:
        paths = [
            folder / Path(str(part)).expanduser() for part in (checked if isinstance(checked, tuple) else [checked])
        ]
        checked = paths if isinstance(checked, tuple) else paths[0]
    return name, checked


def _sections(stored: dict[str, Any]) -> _Sections:
    try:
        return _Sections.model_validate(stored)
    except ValidationError as error:
        raise InputError(*map(_problem, error.errors())) from None


def _problem(error: Mapping[str, Any]) -> str:
    section, *inner = (part for part in error["loc"] if isinstance(part, str))
    heading = f"{section}.{inner.pop(0)}" if section in ("columns", "reviewed") and inner else section
    where = "[[expect]]" if section == "expect" else f"[{heading}]"
    if error["type"] == "extra_forbidden":
        kinds: Any = {
            "card": [_Card],
            "columns": [_Column],
            "expect": [_Expect, _ExpectOfGroups],
            "reviewed": [_SignOff],
        }[section]
        keys = [key for key in dict.fromkeys(key for kind in kinds for key in kind.model_fields) if key != inner[0]]
        misplaced = option_name(inner[0]) in Options.model_fields
        hint = " Options go at the top of the file, before any section." if misplaced else did_you_mean(inner[0], keys)
        return f"{where} has no key {inner[0]!r}.{hint or ' Its keys are ' + ', '.join(keys) + '.'}"
    # TOML has no null, so it can only be a default.
    found = "is missing" if error["input"] is None else f"is {error['input']!r}"
    expected = error["msg"] if error["type"] == "expected" else "a section of keys and values"
    return f"{' '.join([where, *inner])} {found}; expected {expected}."


def config_mark(config: Path, report: Path) -> str:
    """What a report's folder knows its config file by, wherever the two are moved together. It gives no path away."""
    config, report = config.resolve(), report.resolve()
    way = Path(os.path.relpath(config, report)) if config.anchor == report.anchor else config
    return hashlib.sha256(os.fsencode(way.as_posix())).hexdigest()[:8]

"""The options of a build, checked once, whether they come from the command, the config file or Python."""

import reprlib
from collections.abc import Callable, Collection, Iterable, Mapping
from inspect import Parameter, Signature, signature
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    StrictBool,
    ValidationError,
    WrapValidator,
)
from pydantic_core import PydanticCustomError

from pdreport.errors import InputError, did_you_mean

MIN_LEVEL_ROWS = 5
"""A category level with fewer rows than this is never named in a report."""

DEFAULT_OUT = Path("report")

PUBLISHED_OPTIONS = (
    *("rows", "grid", "seed", "target", "classes", "features", "pairs", "weights"),
    *("group_by", "held_out", "threshold", "refit", "withhold", "publish"),
)
"""Those that a report lists. The others name paths or machines, or do not change the results."""

Scale = Literal["log", "log1p", "log10", "sqrt", "none"]

# Python keywords cannot be argument names, so these options have a second spelling.
_ALIASES = {"class": "classes", "class_": "classes", "import": "imports", "other_fits": "other_fit"}


def expecting(what: str) -> WrapValidator:
    """Makes `what` the message of any failure of the type that it annotates."""

    def validate(value: Any, inner: Callable[[Any], Any]) -> Any:
        try:
            return inner(value)
        except ValidationError as error:
            raise PydanticCustomError("expected", what) from error

    return WrapValidator(validate)


def split_names(given: Iterable[str], known: Iterable[str]) -> list[str]:
    """Expand "A,B" into names. A known name that holds a comma stays whole."""
    whole = set(known)
    parts = ([item] if item in whole else [part.strip() for part in item.split(",")] for item in given)
    return list(dict.fromkeys(name for part in parts for name in part if name))


def _is_many(value: Any) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str)


def _many(value: Any) -> list[Any]:
    return list(value) if _is_many(value) else [value]


def _texts(value: Any) -> list[str]:
    return list(map(str, _many(value)))


def _whole(least: int, most: int) -> tuple[Any, ...]:
    return Field(ge=least, le=most), BeforeValidator(lambda value: None if isinstance(value, bool) else value)


_Text = Annotated[
    str,
    BeforeValidator(lambda value: None if _is_many(value) else str(value)),
    expecting("one name or text, such as a column's name"),
]
_Texts = Annotated[tuple[str, ...], BeforeValidator(_texts)]
_Flag = Annotated[StrictBool, expecting("true or false")]
_Path = Annotated[
    Path,
    BeforeValidator(lambda value: None if value == "" else value),
    AfterValidator(Path.expanduser),
    expecting("a path"),
]
_Pairs = Annotated[tuple[str, ...], BeforeValidator(lambda value: [":".join(_texts(pair)) for pair in _many(value)])]
_Rows = Annotated[
    Annotated[int, *_whole(2, 10**9)] | Literal["all"], expecting("a whole number from 2 to 1,000,000,000, or 'all'")
]
_Grid = Annotated[int, *_whole(2, 1000), expecting("a whole number from 2 to 1,000")]
_Seed = Annotated[int, *_whole(0, 2**32 - 1), expecting("a whole number from 0 to 4,294,967,295")]
_Refits = Annotated[int, *_whole(2, 200), expecting("a whole number from 2 to 200")]
_Threshold = Annotated[float, Field(allow_inf_nan=False), expecting("a number, such as 0.3 for a chance of 30%")]
_Jobs = Annotated[
    Annotated[int, *_whole(1, 1024)] | None,
    BeforeValidator(lambda value: None if value in (-1, "-1") else value),
    expecting("a whole number from 1 to 1,024, or -1 for every core"),
]
_Gates = Annotated[
    tuple[Literal["hidden", "expectations", "worse"], ...],
    BeforeValidator(lambda value: split_names(_texts(value), ())),
    expecting("'hidden' or 'expectations', or for a comparison 'hidden' or 'worse'"),
]
_Mark = Annotated[Literal[".", ","], expecting("'.' or ','")]
_Order = Annotated[Literal["day-first", "month-first"], expecting("'day-first' or 'month-first'")]

_Scale = Annotated[Scale, expecting("'log', 'log1p', 'log10', 'sqrt' or 'none'")]
_Percent = Annotated[Literal["fraction", "points"], expecting("'fraction' or 'points'")]
_Dash = Annotated[Literal["zero", "missing"], expecting("'zero' or 'missing'")]
_Parts = Annotated[
    tuple[Any, ...], BeforeValidator(lambda value: value if isinstance(value, list | tuple) else [value])
]
LevelCodes = Annotated[
    dict[Annotated[str, BeforeValidator(str)], Annotated[float, Field(allow_inf_nan=False)]],
    expecting("each level with its number, such as { no = 0, yes = 1 }"),
]


class Codes(BaseModel):
    """How text was numbered before training."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    given: dict[str, LevelCodes] = {}
    rest_sorted: bool = False


def _codes(value: Any) -> Any:
    if isinstance(value, str):
        return {"rest_sorted": True} if value == "sorted" else None
    return value if isinstance(value, Codes) else {"given": value}


_Codes = Annotated[Codes, BeforeValidator(_codes), expecting("'sorted', or each column's levels with their numbers")]


def _fills(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {str(name): str(fill) for name, fill in value.items()}
    parts = [text.partition("=") for text in _texts(value)]
    return {name: fill for name, _, fill in parts} if all(name and sign for name, sign, _ in parts) else None


_Fills = Annotated[dict[str, str], BeforeValidator(_fills), expecting("COL=VALUE, such as age=median")]


def _option(default: Any, value: str, text: str) -> Any:
    """`value` stands for what follows its flag. An option whose default is empty may be repeated."""
    return Field(default, title=value, description=text)


class Options(BaseModel):
    """Each field is the option of `pdreport build` with the same name. Its description is its help."""

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)

    out: _Path = _option(DEFAULT_OUT, "DIR", "The report's folder. Default: report.")
    target: _Texts = _option((), "COL", "The column of true outcomes, for metrics and evidence.")
    held_out: _Flag = _option(False, "", "State that the model was not trained on these rows.")
    classes: _Texts = _option((), "LABEL", "The classes to report on. Default: all, or the second of two.")
    features: _Texts = _option((), "A,B", "The features to report on. Default: all.")
    pairs: _Pairs = _option((), "A:B", "Pairs to show together, beside the strongest, each as A:B.")
    rows: _Rows = _option(2000, "N|all", "How many rows to sample, or 'all'. Default for a report: 2000.")
    grid: _Grid = _option(40, "N", "The most values to try for a numeric feature. Default: 40.")
    seed: _Seed = _option(0, "N", "The seed of the sample. Default: 0.")
    weights: _Text | None = _option(None, "COL", "The column of row weights.")
    group_by: _Texts = _option((), "COL", "Compare the groups of this column, input or not. A:B crosses two columns.")
    threshold: _Threshold | None = _option(
        None, "P", "The chance from which a row counts as selected. Default: the model's own."
    )
    other_fit: _Parts = _option(
        (), "FILE", "Another fold or seed of the model, or a file of several, to test each effect in."
    )
    refit: _Refits | None = _option(
        None, "N", "Refit the model this many times on halves of the labelled rows, likewise."
    )
    id: _Text | None = _option(None, "COL", "The column that names rows. It is never published.")
    withhold: _Texts = _option((), "COL", "A column to analyse without publishing its values.")
    publish: _Texts = _option(
        (), "COL", "A column whose values may be published, though they look private or are many."
    )
    drop: _Texts = _option((), "A,B", "Columns that a model without feature names does not take.")
    export_rows: _Path | None = _option(None, "FILE", "Write each row's group and slope to this private CSV.")
    fail_on: _Gates = _option(
        (),
        "GATE",
        "Trip on unreviewed 'hidden' effects, or 'expectations' not shown to hold. The command exits 1; Python warns.",
    )
    title: _Text | None = _option(None, "TEXT", "The report's title.")
    source: _Path | None = _option(None, "DIR", "Also write the Markdown, figures and mkdocs.yml here.")
    summary: _Path | None = _option(None, "FILE", "Also write a short Markdown summary, for a pull request.")
    prepare: Any = _option(
        None, "FILE.py:NAME", "A function from the raw table to the model's table, as FILE.py:NAME. It runs first."
    )
    before: _Parts = _option(
        (), "FILE", "A fitted step or a column list that was saved apart. Give them in the order applied."
    )
    codes: _Codes | None = _option(None, "sorted", "'sorted', if text was numbered in sorted order before training.")
    missing: _Texts = _option(
        (), "VALUE", "A value that stands for 'missing' in the table, such as -999. Repeat it for more."
    )
    fill: _Fills = _option(
        {}, "COL=VALUE", "What training put in a column's blanks: COL=VALUE, median, mean, mode or blank."
    )
    probabilities: _Flag = _option(False, "", "State that the model, such as a function, gives probabilities.")
    target_scale: _Scale | None = _option(
        None, "SCALE", "The model predicts this of the target: log, log1p, log10, sqrt or none. The report undoes it."
    )
    exposure: _Text | None = _option(
        None, "COL", "The column of exposures. The model's prediction is a rate per unit of it."
    )
    query: _Text | None = _option(None, "COL", "For a ranking model's metrics, the column of the lists that it orders.")
    allow_mismatch: _Flag = _option(False, "", "Go on although the table is not like the one that trained the model.")
    imports: Annotated[tuple[_Path, ...], BeforeValidator(_many)] = _option(
        (), "FILE.py", "A file that defines the model's own classes."
    )
    trust: _Texts = _option((), "TYPE", "A type that a skops file may load.")
    encoding: _Text | None = _option(None, "NAME", "The table's text encoding.")
    decimal: _Mark | None = _option(None, ".|,", "The table's decimal mark: '.' or ','.")
    date_order: _Order | None = _option(None, "ORDER", "The order in the table's dates: day-first or month-first.")
    percent: _Percent | None = _option(
        None, "fraction|points", "How the model takes 34%: as a fraction (0.34), or as points (34)."
    )
    dash: _Dash | None = _option(None, "zero|missing", "What a dash among numbers stands for: zero or missing.")
    sheet: _Text | None = _option(None, "NAME", "The Excel sheet to read.")
    jobs: _Jobs = _option(None, "N", "How many cores to use. Default: all.")
    scheduler: _Text | None = _option(None, "ADDRESS", "Run the model on the Dask cluster at this address.")
    verbose: _Flag = _option(False, "", "Say what is tried, and why a shortcut is not taken.")

    @property
    def cores(self) -> int:
        """How many cores to use."""
        from joblib import cpu_count

        return self.jobs or int(cpu_count())


_OF_A_REPORT = {"out", "held_out", "features", "pairs", "rows", "group_by", "threshold", "other_fit", "refit", "query"}
_OF_A_REPORT |= {"withhold", "publish", "export_rows", "fail_on", "title", "source", "summary"}
_READING = [name for name in Options.model_fields if name not in _OF_A_REPORT]
OPTIONS_OF: dict[str, Collection[str]] = {
    "build": Options.model_fields.keys(),
    "analyze": Options.model_fields.keys() - {"out", "source"},
    "ice": {*_READING, "features", "rows"},
    "explain": {*_READING, "query", "threshold", "withhold", "publish", "title"},
    "render": {"fail_on", "title", "source", "summary", "jobs", "verbose"},
}
"""What each command, and the function of its name, takes."""


def read_options(*layers: Mapping[str, Any]) -> Options:
    """Check and merge settings. A later layer wins, but takes no safeguard away. None means "not given"."""
    given: dict[str, Any] = {}
    for name, value in ((option_name(key), value) for layer in layers for key, value in layer.items()):
        if value is not None:
            adds = name in ("fail_on", "withhold") and name in given
            given[name] = [*dict.fromkeys(_texts(given[name]) + _texts(value))] if adds else value
    try:
        return Options.model_validate(given)
    except ValidationError as error:
        raise InputError(*map(_problem, error.errors())) from None


def option_name(key: str) -> str:
    """The field of `Options` for any accepted spelling."""
    return _ALIASES.get(key, key.replace("-", "_"))


def help_for(name: str) -> str:
    return str(Options.model_fields[name].description)


def signature_with_options(function: Callable[..., Any], annotation: Callable[[str], Any]) -> Signature:
    """The function's own, with its options by name in the place of its `**` parameter."""
    *own, _ = signature(function).parameters.values()
    names = [name for name in Options.model_fields if name in OPTIONS_OF[function.__name__]]
    more = [Parameter(name, Parameter.KEYWORD_ONLY, default=None, annotation=annotation(name)) for name in names]
    return signature(function).replace(parameters=own + [one for one in more if one.name not in {p.name for p in own}])


def _problem(error: Mapping[str, Any]) -> str:
    name = str(error["loc"][0])
    if error["type"] == "extra_forbidden":
        return f"There is no option {name!r}.{did_you_mean(name, Options.model_fields)}"
    return f"Option {name.replace('_', '-')} is {reprlib.repr(error['input'])}; expected {error['msg']}."

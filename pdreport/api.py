"""The Python API. Each function imports its stages when called, so that it pays only for what it uses."""

from __future__ import annotations

import inspect
import textwrap
from collections.abc import Callable, Iterable, Mapping, Sequence, Sized
from contextlib import closing
from dataclasses import replace
from functools import wraps
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, ParamSpec, TypeAlias, TypeVar

from pdreport.config import CONFIG_NAME, Config, config_mark, read_config
from pdreport.errors import InputError, did_you_mean
from pdreport.numerals import listing
from pdreport.options import (
    OPTIONS_OF,
    PUBLISHED_OPTIONS,
    Codes,
    Options,
    help_for,
    option_name,
    read_options,
    signature_with_options,
    split_names,
)
from pdreport.progress import Progress, logged
from pdreport.report.review import merged_texts
from pdreport.report.schema import Report
from pdreport.report.stored import report_folder

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from pdreport.analysis.ice import Curves
    from pdreport.report.comparison import Comparison
    from pdreport.report.explanation import Explanation
    from pdreport.site.publish import SiteExecutor

AnyPath: TypeAlias = str | PathLike[str]
Names: TypeAlias = str | int | Iterable[str | int]
"""One name or several. Text may also list them, as "A,B"."""

Plotted: TypeAlias = str | int | tuple[str | int, str | int]

_Keywords = ParamSpec("_Keywords")
_Result = TypeVar("_Result")


def _with_options(function: Callable[_Keywords, _Result]) -> Callable[_Keywords, _Result]:
    """Add its options to its signature and docstring, and answer a keyword that it lacks with the nearest."""
    whole = signature_with_options(function, lambda _: inspect.Parameter.empty)
    known = whole.parameters

    @wraps(function)
    def checked(*arguments: _Keywords.args, **keywords: _Keywords.kwargs) -> _Result:
        given = {option_name(key): value for key, value in keywords.items()}
        problems = [
            f"{function.__name__}() has no option {key!r}."
            + (" It applies to build()." if key in Options.model_fields else did_you_mean(key, known))
            for key in given
            if key not in known
        ]
        if problems:
            raise InputError(*problems)
        return function(*arguments, **given)  # type: ignore[arg-type]

    lines = [
        textwrap.fill(f"{name}: {help_for(name)}", 100, initial_indent=" " * 4, subsequent_indent=" " * 8)
        for name in known
        if name in OPTIONS_OF[function.__name__]
    ]
    vars(checked)["__signature__"] = whole
    checked.__doc__ = "\n".join([inspect.getdoc(function) or "", "", "Options, where None means the default:", *lines])
    return checked


@_with_options
def ice(model: Any, X: Any, **given: Any) -> dict[str, Curves]:
    """The curves of every feature, for all rows of X in their order, or for a sample of `rows`.

    `model` and `X` are objects or paths. `id` and `drop` only set columns aside. The table is taken as it is:
    only a report checks it against the one that trained the model.
    """
    options, _ = settle(None, given | {"rows": "all" if given.get("rows") is None else given["rows"]})
    from pdreport.analysis.ice import all_curves
    from pdreport.models.loading.files import code_files
    from pdreport.models.loading.own_code import importable

    with logged(options.verbose), importable(code_files(model, options)):
        return all_curves(model, X, options)


@_with_options
def analyze(model: Any, X: Any, y: Any = None, *, config: AnyPath | None = None, **given: Any) -> Report:
    """Curves, verdicts and groups, with no site.

    `model` and `X` are objects or paths, and `y` holds the labels. `config` names a pdreport.toml, over which
    the keywords win.
    """
    options, written = settle(config, given)
    from pdreport.site.folder import check_destinations
    from pdreport.site.publish import write_summary

    check_destinations(options, [model, X, config], site=False)
    progress = Progress()
    with logged(options.verbose):
        report = _analyse(model, X, y, options, written, progress)
    write_summary(report, options)
    _tell_gates(report, options, progress)
    return report


@_with_options
def build(
    model: Any,
    data: Any,
    out: AnyPath | None = None,
    *,
    y: Any = None,
    config: AnyPath | None = None,
    progress: Progress | None = None,
    **given: Any,
) -> Report:
    """`analyze`, then `render` into `out`.

    `model` and `data` are objects or paths, and `y` holds the labels. `config` names a pdreport.toml, over which
    the keywords win. `progress` is told of each stage and warning.
    """
    options, written = settle(config, given | {"out": out})
    from pdreport.curves.trees.ahead import compiling_for
    from pdreport.site.folder import check_destinations
    from pdreport.site.publish import SiteExecutor, publish_report

    check_destinations(options, [model, data, config])
    progress = progress or Progress()
    # Its worker gets ready while this process loads the model's libraries.
    errands = compiling_for(model, data)
    with logged(options.verbose), closing(SiteExecutor(options.cores, *errands)) as executor:
        report = _analyse(model, data, y, options, written, progress, executor)
        publish_report(report, options, executor, progress)
    _tell_gates(report, options, progress)
    return report


@_with_options
def render(
    report: Report | AnyPath,
    out: AnyPath | None = None,
    *,
    config: AnyPath | None = None,
    progress: Progress | None = None,
    **given: Any,
) -> Path:
    """Write the site for a report, or for a stored one, and return the path of its first page.

    A stored report is rebuilt in place unless `out` is given. `config` replaces its texts if it is the file
    that they came from, and otherwise adds to them.
    `progress` is told of each stage and warning.
    """
    if not isinstance(report, Report):
        out, report = out or report_folder(Path(report)), load(report)
    options, written = settle(config, given | {"out": out})
    from pdreport.analysis.alarms import with_alarms
    from pdreport.site.folder import check_destinations
    from pdreport.site.publish import SiteExecutor, publish_report
    from pdreport.site.words.texts import apply_texts
    from pdreport.tables.spelling import spelled_as

    progress = progress or Progress()
    check_destinations(options.model_copy(update={"export_rows": None}), [config])
    expected = {replace(one, feature=spelled_as(one.feature, report.by_name)) for one in written.expectations}
    own = bool(config) and written.texts.source == report.texts.source
    if (own or expected) and expected != {check.expectation for check in report.checks}:
        stale = "The config's expectations differ from the stored ones. Checking them needs `pdreport build`."
        if "expectations" in options.fail_on:
            raise InputError(stale)
        progress.warn(stale)
    held = [{*family.features} for family in report.families]
    other = any({spelled_as(name, report.by_name) for name in names} not in held for names in written.families.values())
    if unmet := _unmet(report, written.options) + ["[families]"] * other:
        progress.warn(f"The config sets {listing(unmet)}, which the stored report lacks. That needs `pdreport build`.")
    _check_gates(options, report.checks)
    texts = merged_texts(report.texts, written.texts) if config else replace(report.texts, reviewed={})
    report = with_alarms(apply_texts(report, replace(texts, title=options.title or texts.title), progress, {}))
    with logged(options.verbose), closing(SiteExecutor(options.cores)) as executor:
        publish_report(report, options, executor, progress)
    _tell_gates(report, options, progress)
    return options.out / "index.html"


@_with_options
def explain(
    model: Any,
    X: Any,
    *,
    row: int | None = None,
    where: str | Iterable[str] | Mapping[str, Any] | None = None,
    case: Any = None,
    out: AnyPath | None = None,
    config: AnyPath | None = None,
    **given: Any,
) -> Explanation:
    """Why one row gets its prediction, and what would change it. With `out`, also write that as one HTML file.

    `model` and `X` are objects or paths. Name the row in one way: `row` counts from 0, `where` is COL=VALUE or a
    dict, and `case` is a row that is not in the table, as a file, a dict or a frame. `config` names a pdreport.toml.
    """
    options, written = settle(config, given)
    from pdreport.analysis.explanation import explain_row
    from pdreport.site.folder import check_private_page, write_whole
    from pdreport.tables.chosen import ChosenRow

    chosen = ChosenRow(row, where, case, options)
    if out is not None:
        check_private_page(Path(out), options.out)
    with logged(options.verbose):
        explanation = explain_row(model, X, chosen, options, written)
    if out is not None:
        from pdreport.site.explanation import explanation_page

        write_whole(Path(out), [explanation_page(explanation)])
    return explanation


def plot(
    report: Report,
    feature: Plotted | Iterable[Plotted],
    kind: str = "both",
    *,
    output: Any = None,
    ax: Any = None,
    lines: int | None = None,
    color_by: Any = None,
) -> Figure:
    """The figure of a feature, of a pair given as a tuple, or of a list of those. A number is a column's position.

    `kind` is "both", "average", "individual", "centered", "slopes" or "observed". Where there are several outputs,
    the default is the one with the most urgent finding. `ax` has one Axes for each. `lines` draws so many single
    rows, and `color_by` colours them by a column, or by a value for each row of the table. More than
    eight groups cannot be told apart by colour, so the figure then shows the change in each.
    """
    from pdreport.site.figures.notebook import plot_figure

    return plot_figure(report, feature, kind, output, ax, lines, color_by)


def load(path: AnyPath) -> Report:
    """A stored report, from its folder or its `report.json`."""
    from pdreport.analysis.migration import load_report

    return load_report(Path(path))


def compare(
    old: Report | AnyPath,
    new: Report | AnyPath,
    out: AnyPath | None = None,
    *,
    names: str | Sequence[str] | None = None,
    summary: AnyPath | None = None,
    fail_on: Names | None = None,
    progress: Progress | None = None,
) -> Comparison:
    """What changed between two reports. With `out`, also write that as a site, where `names` labels the two.

    `summary` gets its lead as Markdown. `fail_on` takes "worse" and "hidden", and warns through `progress`.
    """
    from pdreport.analysis.comparing import compare_reports
    from pdreport.site.folder import check_destinations
    from pdreport.site.publish import publish_comparison, write_summary
    from pdreport.site.words.comparing import comparison_gates

    options = read_options({"summary": summary, "fail_on": fail_on})
    if "expectations" in options.fail_on:
        raise InputError("`compare` can fail on 'worse' or 'hidden'. Expectations are for `build` and `render`.")
    labels = ["Old", "New"] if names is None else split_names([names], ()) if isinstance(names, str) else [*names]
    if len(labels) != 2:
        raise InputError(f"--names is {names!r}; expected two different names, such as champion,challenger.")
    check_destinations(options, [old, new], site=False)
    first, second = (each if isinstance(each, Report) else load(each) for each in (old, new))
    comparison = compare_reports(first, second, (str(labels[0]), str(labels[1])))
    if out is not None:
        publish_comparison(comparison, Path(out))
    write_summary(comparison, options)
    if reasons := comparison_gates(comparison, options.fail_on):
        (progress or Progress()).trip(f"--fail-on tripped: {'; '.join(reasons)}.")
    return comparison


def review(report: Report | AnyPath, id: str, *, by: str, note: str, config: AnyPath = CONFIG_NAME) -> list[str]:
    """Sign a finding off in the config file, or with the id "model" the model. Returns what was approved, in words."""
    from pdreport.signing import sign_off

    return sign_off(report if isinstance(report, Report) else load(report), id, by, note, Path(config))


def settle(config: AnyPath | None, given: Mapping[str, Any]) -> tuple[Options, Config]:
    """The options of a run, where those among `given` win over the config file's, and the rest of that file."""
    written = Config() if config is None else read_config(Path(config))
    if "worse" in read_options({"fail_on": given.get("fail_on")}).fail_on:
        raise InputError("--fail-on worse needs two reports. Give it to `pdreport compare`.")
    options = read_options(written.options, {name: given.get(name) for name in Options.model_fields})
    if config is not None:
        written = replace(written, texts=replace(written.texts, source=config_mark(Path(config), options.out)))
    if written.codes:
        codes = options.codes or Codes()
        options = options.model_copy(update={"codes": codes.model_copy(update={"given": written.codes | codes.given})})
    return options, written


def _analyse(
    model: Any,
    data: Any,
    y: Any,
    options: Options,
    written: Config,
    progress: Progress,
    helpers: SiteExecutor | None = None,
) -> Report:
    _check_gates(options, written.expectations)
    from pdreport.analysis.alarms import with_alarms
    from pdreport.analysis.source import Live
    from pdreport.analysis.stages import run_analysis
    from pdreport.site.export import write_rows
    from pdreport.site.words.texts import apply_texts

    compiling = helpers.await_errands if helpers and helpers.errands else None
    with run_analysis(model, data, y, options, written, progress, helpers, compiling) as analysis:
        report = apply_texts(analysis.report, replace(written.texts, title=options.title), progress, analysis.standings)
        report = with_alarms(report)
        if options.export_rows:
            write_rows(options.export_rows, analysis, report, progress)
    report.keep_live(Live(analysis.study, analysis.found, data))
    return report


def _unmet(report: Report, given: Mapping[str, Any]) -> list[str]:
    """The config's options that shape an analysis, and that this one was not made with."""
    if "withhold" in given and {*given["withhold"]} - {*report.options.get("withhold", ())}:
        raise InputError("The config withholds columns that the stored report shows. Run `pdreport build` again.")

    def met(wanted: Any, stored: Any) -> bool:
        return {*wanted} <= {*(stored or ())} if isinstance(wanted, tuple) else bool(wanted == stored)

    return [name for name in PUBLISHED_OPTIONS if name in given and not met(given[name], report.options.get(name))]


def _check_gates(options: Options, expectations: Sized) -> None:
    if "expectations" in options.fail_on and not len(expectations):
        raise InputError("--fail-on expectations has nothing to check. Add an [[expect]] section to pdreport.toml.")


def _tell_gates(report: Report, options: Options, progress: Progress) -> None:
    from pdreport.site.words.review import gate_reasons

    if reasons := gate_reasons(report, options.fail_on):
        progress.trip(f"--fail-on tripped: {'; '.join(reasons)}.")

"""The Python API. Each function imports its stages when called, so that it pays only for what it uses."""

from __future__ import annotations

from collections.abc import Mapping, Sized
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from pdreport.config import Config, read_config
from pdreport.errors import InputError
from pdreport.options import Options, read_options
from pdreport.progress import Progress
from pdreport.report import Report

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from pdreport.analysis.curves import Curves
    from pdreport.findings.comparison import Comparison

AnyPath: TypeAlias = str | PathLike[str]


def ice(model: Any, X: Any, **options: Any) -> dict[str, Curves]:
    """The curves of every feature, for all rows of X in their order.

    `model` and `X` are objects or paths. The options that apply include `features`, `grid`, `classes`,
    `weights` and `jobs`.
    """
    from pdreport.analysis.curves import all_curves

    return all_curves(model, X, read_options(options))


def analyze(model: Any, X: Any, y: Any = None, *, config: AnyPath | None = None, **options: Any) -> Report:
    """Curves, verdicts and groups. `y` holds the labels, and the options are those of `pdreport build`."""
    from pdreport.analysis.stages import run_analysis
    from pdreport.publish.extras import check_destinations, write_rows

    settings, written = settle(config, options)
    check_destinations(settings, [model, X, config], site=False)
    analysis = run_analysis(model, X, y, settings, written, Progress())
    write_rows(analysis, settings, Progress())
    return analysis.report


def plot(report: Report, feature: str, kind: str = "both", *, output: Any = None) -> Figure:
    """One feature's figure: "both", "average", "individual", "centered" or "slopes".

    Where there are several outputs, the default is the one with the most urgent finding.
    """
    from pdreport.figures.standalone import feature_figure

    return feature_figure(report, str(feature), kind, None if output is None else str(output))


def render(
    report: Report | AnyPath,
    out: AnyPath | None = None,
    *,
    config: AnyPath | None = None,
    progress: Progress | None = None,
    **options: Any,
) -> Path:
    """Write the site for a report, or for a stored one, and return the path of its first page.

    A stored report is rebuilt in place unless `out` is given. `config` replaces the texts that it was made with.
    """
    from pdreport.publish.extras import check_destinations
    from pdreport.publish.site import publish_report
    from pdreport.publish.stored import report_folder
    from pdreport.publish.workers import Workers
    from pdreport.words.texts import apply_texts

    progress = progress or Progress()
    if not isinstance(report, Report):
        out, report = out or report_folder(Path(report)), load(report)
    settings, written = settle(config, {**options, "out": out})
    check_destinations(replace(settings, export_rows=None), [config])
    if config and set(written.expectations) != {check.expectation for check in report.checks}:
        stale = "The config's expectations differ from the stored ones. Checking them needs `pdreport build`."
        if "expectations" in settings.fail_on:
            raise InputError(stale)
        progress.warn(stale)
    _check_gate(settings, report.checks)
    texts = written.texts if config else report.texts
    report = apply_texts(report, replace(texts, title=settings.title or texts.title), progress)
    with Workers(settings.cores) as workers:
        publish_report(report, settings, workers, progress)
    return settings.out / "index.html"


def build(
    model: Any,
    data: Any,
    out: AnyPath | None = None,
    *,
    y: Any = None,
    config: AnyPath | None = None,
    progress: Progress | None = None,
    **options: Any,
) -> Report:
    """`analyze`, then `render` into `out` ("report" by default)."""
    from pdreport.publish.extras import check_destinations, write_rows
    from pdreport.publish.workers import Workers

    progress = progress or Progress()
    settings, written = settle(config, {**options, "out": out})
    check_destinations(settings, [model, data, config])
    _check_gate(settings, written.expectations)
    with Workers(settings.cores) as workers:
        # The workers load the drawing and site libraries while this process loads the model's.
        workers.warm_up()
        from pdreport.analysis.stages import run_analysis
        from pdreport.publish.site import publish_report

        analysis = run_analysis(model, data, y, settings, written, progress)
        write_rows(analysis, settings, progress)
        publish_report(analysis.report, settings, workers, progress)
    return analysis.report


def load(path: AnyPath) -> Report:
    """A stored report, from its folder or its `report.json`."""
    from pdreport.publish.stored import read_report

    return read_report(Path(path))


def compare(old: Report | AnyPath, new: Report | AnyPath, out: AnyPath | None = None) -> Comparison:
    """What changed between two reports. With `out`, also write that as a site."""
    from pdreport.findings.comparison import compare_reports
    from pdreport.publish.site import publish_comparison

    comparison = compare_reports(*(each if isinstance(each, Report) else load(each) for each in (old, new)))
    if out is not None:
        publish_comparison(comparison, Path(out))
    return comparison


def settle(config: AnyPath | None, given: Mapping[str, Any]) -> tuple[Options, Config]:
    """The options of a run, where those given win over the config file's, and the rest of that file."""
    written = Config() if config is None else read_config(Path(config))
    return read_options(written.options, given), written


def _check_gate(settings: Options, expectations: Sized) -> None:
    if "expectations" in settings.fail_on and not len(expectations):
        raise InputError("--fail-on expectations has nothing to check. Add an [[expect]] section to pdreport.toml.")

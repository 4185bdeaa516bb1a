"""The `pdreport` command."""

import gc
import io
import shlex
import signal
import sys
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any

import typer

from pdreport import __version__, api, terminal
from pdreport.bundled import BUNDLE
from pdreport.config import CONFIG_NAME
from pdreport.errors import InputError
from pdreport.options import Options
from pdreport.report import Report
from pdreport.words.numbers import count, listing

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None)


def _option(metavar: str, text: str, *names: str) -> Any:
    return typer.Option(*names, metavar=metavar, help=text, show_default=False)


Text = str | None
Texts = list[str] | None
Number = int | None
File = Path | None
Out = Annotated[File, _option("DIR", "The report's folder. Default: report.", "-o", "--out")]
ConfigFile = Annotated[File, _option("FILE", f"The config file. Default: {CONFIG_NAME}, if it is here.")]
Title = Annotated[Text, _option("TEXT", "The report's title.")]
FailOn = Annotated[
    Texts, _option("GATE", "Exit 1 on 'hidden' effects that are not reviewed, or broken 'expectations'.")
]
Source = Annotated[File, _option("DIR", "Also write the Markdown, figures and mkdocs.yml here.")]
Summary = Annotated[File, _option("FILE", "Also write a short Markdown summary, for a pull request.")]
Jobs = Annotated[Number, _option("N", "How many cores to use. Default: all.")]


def _version(asked: bool) -> None:
    if asked:
        print(f"pdreport {__version__}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Partial dependence and ICE reports that find the effects an average hides."""


@app.command()
def build(
    model: Annotated[Path, typer.Argument(help="The saved model. Loading a pickle runs its code.")],
    data: Annotated[Path, typer.Argument(help="A table of rows: CSV, TSV, Parquet or Excel.")],
    out: Out = None,
    target: Annotated[Texts, _option("COL", "The column of true outcomes, for metrics and evidence.")] = None,
    held_out: Annotated[
        bool | None,
        typer.Option(
            "--held-out/--not-held-out",
            help="State that the model was not trained on these rows.",
            show_default=False,
        ),
    ] = None,
    classes: Annotated[
        Texts, _option("LABEL", "A class to report on; repeat for more. Default: all.", "--class")
    ] = None,
    features: Annotated[Texts, _option("A,B", "The features to report on. Default: all.")] = None,
    pairs: Annotated[Texts, _option("A:B", "Pairs to show together, beside the strongest.")] = None,
    rows: Annotated[Text, _option("N|all", "How many rows to sample. Default: 2000.")] = None,
    grid: Annotated[Number, _option("N", "The most values to try for a numeric feature. Default: 40.")] = None,
    seed: Annotated[Number, _option("N", "The seed of the sample. Default: 0.")] = None,
    weights: Annotated[Text, _option("COL", "The column of row weights.")] = None,
    group_by: Annotated[Texts, _option("COL", "Give the metrics for each value of this column.")] = None,
    id: Annotated[Text, _option("COL", "The column that names rows. It is never published.")] = None,
    drop: Annotated[Texts, _option("A,B", "Columns that a model without feature names does not take.")] = None,
    export_rows: Annotated[File, _option("FILE", "Write each row's group and slope to this private CSV.")] = None,
    fail_on: FailOn = None,
    config: ConfigFile = None,
    title: Title = None,
    source: Source = None,
    summary: Summary = None,
    imports: Annotated[
        list[Path] | None, _option("FILE.py", "A file that defines the model's own classes.", "--import")
    ] = None,
    trust: Annotated[Texts, _option("TYPE", "A type that a skops file may load.")] = None,
    encoding: Annotated[Text, _option("NAME", "The table's text encoding.")] = None,
    decimal: Annotated[Text, _option(".|,", "The table's decimal mark.")] = None,
    date_order: Annotated[Text, _option("ORDER", "day-first or month-first.")] = None,
    sheet: Annotated[Text, _option("NAME", "The Excel sheet to read.")] = None,
    jobs: Jobs = None,
    scheduler: Annotated[Text, _option("ADDRESS", "Run the model on this Dask cluster.")] = None,
) -> None:
    """Analyse a model on a table, and write the report."""
    given = {**locals(), "config": _config_file(config)}
    with terminal.progress() as progress:
        report = api.build(**given, progress=progress)
    _conclude(report, api.settle(given["config"], {"out": out, "fail_on": fail_on})[0])


@app.command()
def demo(out: Out = None) -> None:
    """Build the report of a made-up model, and leave its files beside it."""
    from pdreport.demo import TARGET, write_demo
    from pdreport.publish.folders import check_replaceable, replacing

    out = out or Options.out
    check_replaceable(out, "report")
    inputs = (out if out.name not in ("", "..") else out.resolve()).with_name(f"{out.resolve().name}-inputs")
    with terminal.progress() as progress:
        progress.stage("Training a model on made-up customers", 1)
        with replacing(inputs, "demo") as (folder, _):
            names = [path.name for path in write_demo(folder)]
        model, data = (inputs / name for name in names)
        report = api.build(model, data, out, target=TARGET, held_out=True, progress=progress)
    again = ["pdreport", "build", str(model), str(data), "--target", TARGET, "--held-out", "-o", str(out)]
    print(f"To build it again: {shlex.join(again)}\n")
    terminal.show_report(report, out)


@app.command()
def render(
    report: Annotated[Path, typer.Argument(help="A report's folder.")] = Options.out,
    out: Annotated[File, _option("DIR", "Write here, and not over the report.", "-o", "--out")] = None,
    config: ConfigFile = None,
    title: Title = None,
    fail_on: FailOn = None,
    source: Source = None,
    summary: Summary = None,
    jobs: Jobs = None,
) -> None:
    """Rebuild the site and card from a stored report and the config, without the model."""
    given = {**locals(), "config": _config_file(config)}
    with terminal.progress() as progress:
        folder = api.render(**given, progress=progress).parent
    _conclude(api.load(folder), api.settle(given["config"], {"out": folder, "fail_on": fail_on})[0])


@app.command()
def compare(
    old: Annotated[Path, typer.Argument(help="The earlier report's folder.")],
    new: Annotated[Path, typer.Argument(help="The later report's folder.")],
    out: Annotated[Path, _option("DIR", "The comparison's folder. Default: comparison.", "-o", "--out")] = Path(
        "comparison"
    ),
    fail_on: Annotated[Text, _option("hidden", "Exit 1 on a new hidden effect that is not reviewed.")] = None,
) -> None:
    """Write a site of what changed between two reports. It needs no model."""
    if fail_on not in (None, "hidden"):
        raise InputError(f"--fail-on is {fail_on!r}; `compare` can fail only on 'hidden'.")
    comparison = api.compare(old, new, out)
    terminal.show_comparison(comparison, out)
    if fail_on and comparison.new_hidden:
        _fail([count(len(comparison.new_hidden), "new hidden effect")])


@app.command()
def serve(
    report: Annotated[Path, typer.Argument(help="A report's folder.")] = Options.out,
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 picks a free one.")] = 8000,
) -> None:
    """Show a report on this machine only."""
    from pdreport.serve import open_server

    with open_server(report, port) as server, suppress(KeyboardInterrupt):
        print(f"Open http://127.0.0.1:{server.server_port}/ and press Ctrl-C to stop.", flush=True)
        server.serve_forever()


@app.command()
def init(file: Annotated[Path, typer.Argument(help="Where to write it.")] = Path(CONFIG_NAME)) -> None:
    """Write a commented config file."""
    from pdreport.publish.folders import write_whole

    if file.exists():
        raise InputError(f"{file} exists already, and was left alone. Edit it, or name another file.")
    write_whole(file, [(BUNDLE / "templates" / CONFIG_NAME).read_text(encoding="utf-8")])
    print(f"Wrote {file}")


def _config_file(given: Path | None) -> Path | None:
    return given or (Path(CONFIG_NAME) if Path(CONFIG_NAME).is_file() else None)


def _conclude(report: Report, options: Options) -> None:
    terminal.show_report(report, options.out)
    reasons = []
    if "hidden" in options.fail_on and report.unreviewed:
        ids = listing([str(effect.id) for _, effect in report.unreviewed])
        reasons.append(f"no note under [reviewed] in {CONFIG_NAME} for {ids}")
    if "expectations" in options.fail_on and (broken := sum(not check.holds for check in report.checks)):
        reasons.append(count(broken, "broken expectation"))
    if reasons:
        _fail(reasons)


def _fail(reasons: list[str]) -> None:
    print(f"--fail-on tripped: {'; '.join(reasons)}.", file=sys.stderr)
    raise typer.Exit(1)


def main() -> None:
    # Imports make many objects and little garbage, so collecting less often starts the command sooner.
    gc.set_threshold(100_000)
    # A polite kill unwinds like Ctrl-C, and so clears away the unfinished build.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app(prog_name="pdreport")
    except InputError as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2)
    except MemoryError:
        print("Error: the machine ran out of memory. Use fewer --rows, or a smaller --grid.", file=sys.stderr)
        sys.exit(2)
    except Exception as error:
        # Status 1 means that a gate tripped, so a fault of our own must not use it.
        sys.excepthook(type(error), error, error.__traceback__)
        sys.exit(3)
    finally:
        gc.freeze()

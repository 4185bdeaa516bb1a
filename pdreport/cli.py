"""The `pdreport` command."""

import gc
import io
import shlex
import signal
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any

import typer

from pdreport import api, terminal
from pdreport.config import CONFIG_NAME, config_mark
from pdreport.errors import InputError
from pdreport.options import DEFAULT_OUT, help_for
from pdreport.report.stored import report_folder
from pdreport.site.names import BUNDLE
from pdreport.version import __version__

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None)


def _option(name: str, metavar: str | None, *flags: str) -> Any:
    return typer.Option(*flags, metavar=metavar, help=help_for(name), show_default=False)


def _other(metavar: str, text: str, *flags: str) -> Any:
    return typer.Option(*flags, metavar=metavar, help=text, show_default=False)


_Text = str | None
_Texts = list[str] | None
_Whole = int | None
_File = Path | None
_Out = Annotated[_File, _option("out", "DIR", "-o", "--out")]
_Config = Annotated[_File, _other("FILE", f"The config file. Default: {CONFIG_NAME}, if it is here.")]
_Title = Annotated[_Text, _option("title", "TEXT")]
_FailOn = Annotated[_Texts, _option("fail_on", "GATE")]
_Source = Annotated[_File, _option("source", "DIR")]
_Summary = Annotated[_File, _option("summary", "FILE")]
_Jobs = Annotated[_Whole, _option("jobs", "N")]
_Verbose = Annotated[bool | None, _option("verbose", None, "-v", "--verbose")]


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
    model: Annotated[
        Path, typer.Argument(help="A saved model, an MLflow folder, or FILE.py:NAME. Loading a pickle runs its code.")
    ],
    data: Annotated[Path, typer.Argument(help="A table of rows: CSV, Parquet, Excel, Feather, JSON lines or .npy.")],
    out: _Out = None,
    target: Annotated[_Texts, _option("target", "COL")] = None,
    held_out: Annotated[bool | None, _option("held_out", None, "--held-out/--not-held-out")] = None,
    classes: Annotated[_Texts, _option("classes", "LABEL", "--class")] = None,
    features: Annotated[_Texts, _option("features", "A,B")] = None,
    pairs: Annotated[_Texts, _option("pairs", "A:B")] = None,
    rows: Annotated[_Text, _option("rows", "N|all")] = None,
    grid: Annotated[_Whole, _option("grid", "N")] = None,
    seed: Annotated[_Whole, _option("seed", "N")] = None,
    weights: Annotated[_Text, _option("weights", "COL")] = None,
    group_by: Annotated[_Texts, _option("group_by", "COL")] = None,
    threshold: Annotated[float | None, _option("threshold", "P")] = None,
    other_fit: Annotated[list[Path] | None, _option("other_fit", "FILE")] = None,
    refit: Annotated[_Whole, _option("refit", "N")] = None,
    id: Annotated[_Text, _option("id", "COL")] = None,
    withhold: Annotated[_Texts, _option("withhold", "COL")] = None,
    publish: Annotated[_Texts, _option("publish", "COL")] = None,
    drop: Annotated[_Texts, _option("drop", "A,B")] = None,
    export_rows: Annotated[_File, _option("export_rows", "FILE")] = None,
    fail_on: _FailOn = None,
    config: _Config = None,
    title: _Title = None,
    source: _Source = None,
    summary: _Summary = None,
    prepare: Annotated[_Text, _option("prepare", "FILE.py:NAME")] = None,
    before: Annotated[list[Path] | None, _option("before", "FILE")] = None,
    codes: Annotated[_Text, _option("codes", "sorted")] = None,
    missing: Annotated[_Texts, _option("missing", "VALUE")] = None,
    fill: Annotated[_Texts, _option("fill", "COL=VALUE")] = None,
    probabilities: Annotated[bool | None, _option("probabilities", None, "--probabilities")] = None,
    target_scale: Annotated[_Text, _option("target_scale", "SCALE")] = None,
    exposure: Annotated[_Text, _option("exposure", "COL")] = None,
    query: Annotated[_Text, _option("query", "COL")] = None,
    allow_mismatch: Annotated[bool | None, _option("allow_mismatch", None, "--allow-mismatch")] = None,
    imports: Annotated[list[Path] | None, _option("imports", "FILE.py", "--import")] = None,
    trust: Annotated[_Texts, _option("trust", "TYPE")] = None,
    encoding: Annotated[_Text, _option("encoding", "NAME")] = None,
    decimal: Annotated[_Text, _option("decimal", ".|,")] = None,
    date_order: Annotated[_Text, _option("date_order", "ORDER")] = None,
    percent: Annotated[_Text, _option("percent", "fraction|points")] = None,
    dash: Annotated[_Text, _option("dash", "zero|missing")] = None,
    sheet: Annotated[_Text, _option("sheet", "NAME")] = None,
    jobs: _Jobs = None,
    scheduler: Annotated[_Text, _option("scheduler", "ADDRESS")] = None,
    verbose: _Verbose = None,
) -> None:
    """Analyse a model on a table, and write the report."""
    given = {**locals(), "config": _config_file(config)}
    with terminal.watching() as progress:
        report = api.build(**given, progress=progress)
    terminal.show_report(report, api.settle(given["config"], given)[0].out)
    _exit_if(progress.tripped)


@app.command()
def demo(out: _Out = None) -> None:
    """Build the report of a made-up model, and leave its files beside it."""
    from pdreport.demo import GROUP, TARGET, write_demo
    from pdreport.site.folder import check_replaceable, replacing

    out = out or DEFAULT_OUT
    check_replaceable(out, "report")
    inputs = (out if out.name not in ("", "..") else out.resolve()).with_name(f"{out.resolve().name}-inputs")
    with terminal.watching() as progress:
        progress.stage("Training a model on made-up customers", 1)
        with replacing(inputs, "demo") as (folder, _):
            names = [path.name for path in write_demo(folder)]
        model, data = (inputs / name for name in names)
        report = api.build(model, data, out, target=TARGET, held_out=True, group_by=GROUP, refit=5, progress=progress)
    again = ["pdreport", "build", str(model), str(data), "--target", TARGET, "--held-out"]
    again += ["--group-by", GROUP, "--refit", "5", "-o", str(out)]
    print(f"To build it again: {shlex.join(again)}\n")
    terminal.show_report(report, out)


@app.command()
def render(
    report: Annotated[_File, typer.Argument(help="A report's folder. Default: the config's out, or report.")] = None,
    out: Annotated[_File, _other("DIR", "Write here, and not over the report.", "-o", "--out")] = None,
    config: _Config = None,
    title: _Title = None,
    fail_on: _FailOn = None,
    source: _Source = None,
    summary: _Summary = None,
    jobs: _Jobs = None,
    verbose: _Verbose = None,
) -> None:
    """Rebuild the site and card from a stored report and the config, without the model."""
    given = {**locals(), "config": _config_file(config)}
    given["report"] = report or _usual_report(given["config"])
    with terminal.watching() as progress:
        folder = api.render(**given, progress=progress).parent
    terminal.show_report(api.load(folder), folder)
    _exit_if(progress.tripped)


@app.command()
def compare(
    old: Annotated[Path, typer.Argument(help="The earlier report's folder.")],
    new: Annotated[Path, typer.Argument(help="The later report's folder.")],
    out: Annotated[Path, _other("DIR", "The comparison's folder. Default: comparison.", "-o", "--out")] = Path(
        "comparison"
    ),
    fail_on: Annotated[
        _Texts,
        _other("GATE", "Exit 1 if the new model is 'worse', or has a new or changed 'hidden' effect with no sign-off."),
    ] = None,
    names: Annotated[_Text, _other("A,B", "What to call the two, such as champion,challenger.")] = None,
    summary: _Summary = None,
) -> None:
    """Say which model is more accurate, what changed, and whether the data moved. It needs no model."""
    gates = [*(fail_on or ()), *{"worse"}.intersection(api.settle(_config_file(None), {})[0].fail_on)]
    with terminal.watching() as progress:
        comparison = api.compare(old, new, out, names=names, summary=summary, fail_on=gates, progress=progress)
    terminal.show_comparison(comparison, out)
    _exit_if(progress.tripped)


@app.command()
def review(
    report: Annotated[Path, typer.Argument(help="The folder of the report that you read.")],
    id: Annotated[str, typer.Argument(help="The finding's id, which is on its page, or 'model' for the whole.")],
    by: Annotated[str, _other("NAME", "Who approves it.")],
    note: Annotated[str, _other("TEXT", "Why, and on what conditions.")],
    config: Annotated[
        Path, _other("FILE", f"The config file, which is made if need be. Default: {CONFIG_NAME}.")
    ] = Path(CONFIG_NAME),
) -> None:
    """Sign a finding off. That covers later models for as long as the same rows move the same way."""
    sentence, *_ = api.review(report, id, by=by, note=note, config=config)
    terminal.say(f"Approved: {sentence}")
    again = shlex.join(["pdreport", "render", str(report), "--config", str(config)])
    print(f"Wrote {config}. To show it in the report, run: {again}")
    if api.load(report).texts.source not in (None, config_mark(config, report_folder(report))):
        print("The report was built with another config file. For later builds to count this, sign with --config FILE.")


@app.command()
def serve(
    report: Annotated[_File, typer.Argument(help="A report's folder. Default: the config's out, or report.")] = None,
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 picks a free one.")] = 8000,
) -> None:
    """Show a report on this machine only."""
    from pdreport.site.server import open_server

    with open_server(report or _usual_report(_config_file(None)), port) as server, suppress(KeyboardInterrupt):
        print(f"Open http://127.0.0.1:{server.server_port}/ and press Ctrl-C to stop.", flush=True)
        server.serve_forever()


@app.command()
def init(file: Annotated[Path, typer.Argument(help="Where to write it.")] = Path(CONFIG_NAME)) -> None:
    """Write a commented config file."""
    from pdreport.site.folder import write_whole

    if file.exists():
        raise InputError(f"{file} exists already, and was left alone. Edit it, or name another file.")
    write_whole(file, [(BUNDLE / "templates" / CONFIG_NAME).read_text(encoding="utf-8")])
    print(f"Wrote {file}")


def _config_file(given: Path | None) -> Path | None:
    return given or (Path(CONFIG_NAME) if Path(CONFIG_NAME).is_file() else None)


def _usual_report(config: Path | None) -> Path:
    return api.settle(config, {})[0].out


def _exit_if(tripped: str | None) -> None:
    if tripped:
        print(tripped, file=sys.stderr)
        raise typer.Exit(1)


def _mended(fix: Mapping[str, Sequence[str]]) -> str:
    """The command as it was typed, with those options. "model" takes the place of the first argument."""
    words = ["pdreport", *sys.argv[1:]]
    for name, values in fix.items():
        if name == "model":
            words[next((at for at, word in enumerate(words) if Path(word) == Path(values[0])), 2)] = values[1]
        else:
            flag = {"imports": "import"}.get(name, name.replace("_", "-"))
            words += [word for value in values for word in (f"--{flag}", value)]
    return shlex.join(words)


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
        if error.fix and "build" in sys.argv:
            print(f"\nCheck that these are the right answers, then run:\n{_mended(error.fix)}", file=sys.stderr)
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

"""The `pdreport` command."""

import gc
import io
import shlex
import signal
import subprocess
import sys
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any, TypeVar

import typer

from pdreport import api, terminal
from pdreport.config import CONFIG_NAME, config_mark
from pdreport.errors import InputError
from pdreport.options import DEFAULT_OUT, Options, help_for, signature_with_options
from pdreport.report.stored import report_folder
from pdreport.site.names import BUNDLE
from pdreport.version import __version__

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None)


_FLAGS = {
    "out": ["-o", "--out"],
    "held_out": ["--held-out/--not-held-out"],
    "classes": ["--class"],
    "imports": ["--import"],
    "verbose": ["-v", "--verbose"],
}
_PAGE = Path("explanation.html")
_Command = TypeVar("_Command", bound=Callable[..., None])


def _flags(name: str) -> list[str]:
    return _FLAGS.get(name, [f"--{name.replace('_', '-')}"])


def _other(metavar: str, text: str, *flags: str) -> Any:
    return typer.Option(*flags, metavar=metavar or None, help=text, show_default=False)


def _option(name: str) -> Any:
    """Its value stays text, since `Options` checks it."""
    field = Options.model_fields[name]
    kind: Any = bool if field.default is False else list[str] if field.default in ((), {}) else str
    return Annotated[kind | None, _other(str(field.title), help_for(name), *_flags(name))]


def _with_options(command: _Command) -> _Command:
    vars(command)["__signature__"] = whole = signature_with_options(command, _option)
    command.__annotations__ = {name: one.annotation for name, one in whole.parameters.items()}
    return command


_Text = str | None
_Texts = list[str] | None
_File = Path | None
_Model = Annotated[
    Path, typer.Argument(help="A saved model, an MLflow folder, or FILE.py:NAME. Loading a pickle runs its code.")
]
_Data = Annotated[Path, typer.Argument(help="A table of rows: CSV, Parquet, Excel, Feather, JSON lines or .npy.")]
_Config = Annotated[_File, _other("FILE", f"The config file. Default: {CONFIG_NAME}, if it is here.")]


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
@_with_options
def build(model: _Model, data: _Data, config: _Config = None, **given: Any) -> None:
    """Analyse a model on a table, and write the report."""
    with terminal.watching() as progress:
        report = api.build(model, data, config=_config_file(config), progress=progress, **given)
    terminal.show_report(report, api.settle(_config_file(config), given)[0].out)
    _exit_if(progress.tripped)


@app.command()
@_with_options
def explain(
    model: _Model,
    data: _Data,
    row: Annotated[int | None, _other("N", "The row to explain, counted from 0.")] = None,
    where: Annotated[_Texts, _other("COL=VALUE", "Or the one row with this value. Repeat it for more.")] = None,
    case: Annotated[_File, _other("FILE", "Or a table of one row, with the same columns.")] = None,
    out: Annotated[Path, _other("FILE", f"The page. Default: {_PAGE}.", "-o", "--out")] = _PAGE,
    config: _Config = None,
    **given: Any,
) -> None:
    """Say why one row gets its prediction, and what would change it."""
    found = api.explain(model, data, row=row, where=where, case=case, out=out, config=_config_file(config), **given)
    terminal.show_explanation(found, out)


@app.command()
def demo(out: Annotated[Path, _other("DIR", help_for("out"), "-o", "--out")] = DEFAULT_OUT) -> None:
    """Build the report of a made-up model, and leave its files beside it."""
    from pdreport.demo import GROUP, TARGET, write_demo
    from pdreport.site.folder import check_replaceable, replacing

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
    print(f"To build it again: {_as_typed(again)}\n")
    terminal.show_report(report, out)


@app.command()
@_with_options
def render(
    report: Annotated[_File, typer.Argument(help="A report's folder. Default: the config's out, or report.")] = None,
    out: Annotated[_File, _other("DIR", "Write here, and not over the report.", "-o", "--out")] = None,
    config: _Config = None,
    **given: Any,
) -> None:
    """Rebuild the site and card from a stored report and the config, without the model."""
    config = _config_file(config)
    with terminal.watching() as progress:
        folder = api.render(report or _usual_report(config), out, config=config, progress=progress, **given).parent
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
    summary: Annotated[_File, _other("FILE", help_for("summary"))] = None,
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
    again = _as_typed(["pdreport", "render", str(report), "--config", str(config)])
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


def _as_typed(words: list[str]) -> str:
    """cmd.exe reads only double quotes."""
    return subprocess.list2cmdline(words) if sys.platform == "win32" else shlex.join(words)


def _mended(fix: Mapping[str, Sequence[str]]) -> str:
    """The command as it was typed, with those options. "model" takes the place of the first argument."""
    words = ["pdreport", *sys.argv[1:]]
    for name, values in fix.items():
        if name == "model":
            words[next((at for at, word in enumerate(words) if Path(word) == Path(values[0])), 2)] = values[1]
        else:
            words += [word for value in values for word in (_flags(name)[-1], value)]
    return _as_typed(words)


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
        if error.fix and {"build", "explain"} & {*sys.argv}:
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

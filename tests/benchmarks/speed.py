"""Measures pdreport against its rivals and prints Markdown tables: python -m tests.benchmarks.speed"""

import argparse
import platform
import subprocess
import sys
import tempfile
import warnings
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache, partial
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path

import joblib
import numpy as np
from sklearn.inspection import partial_dependence
from sklearn.model_selection import cross_validate

import pdreport
from pdreport.options import Options
from tests.benchmarks.speed_cases import CASES, Fitted, Unavailable, boosted, labelled
from tests.benchmarks.speed_measure import PDREPORT, Usage, print_table, ratio, run, summarise, timed

GRID = Options().grid
NUMERICAL = {"numpy", "pandas", "scipy", "sklearn", "matplotlib", "numba", "llvmlite"}


@cache
def fitted_case(name: str, rows: int) -> Fitted:
    return CASES[name].make(rows)


def available(settings: argparse.Namespace) -> Iterator[tuple[str, Fitted]]:
    for name in settings.cases:
        try:
            yield name, fitted_case(name, settings.rows)
        except Unavailable as reason:
            print(f"Skipped {name}: {reason}.", file=sys.stderr)


def build(files: tuple[Path, Path], *options: object, **how) -> Usage:
    with tempfile.TemporaryDirectory() as folder:
        return run([*PDREPORT, "build", *files, "-o", Path(folder, "report"), *options], **how)


def scikit_learn_ice(fitted: Fitted, curves: dict) -> list:
    levels = list(fitted.X.select_dtypes(exclude="number")) or None
    ask = partial(partial_dependence, fitted.model, fitted.X, kind="individual", categorical_features=levels)
    with warnings.catch_warnings(action="ignore"):
        return [ask([name], custom_values={name: list(ours.grid)})["individual"] for name, ours in curves.items()]


def ice(settings: argparse.Namespace) -> None:
    tree_ratios = []

    def rows():
        for name, fitted in available(settings):
            call = partial(pdreport.ice, fitted.model, fitted.X)
            call()
            ours, curves = timed(call, settings.repeats)
            theirs, expected = timed(partial(scikit_learn_ice, fitted, curves))
            error = max(np.abs(a.ice - b).max() for a, b in zip(curves.values(), expected, strict=True))
            if CASES[name].is_trees:
                tree_ratios.append(theirs / ours)
            yield CASES[name].title, f"{theirs:.2f} s", f"{ours:.3f} s", ratio(theirs / ours), f"{error:.0e}"

    header = ["Model", "scikit-learn", "`pdreport.ice`", "Ratio", "Largest difference"]
    print_table("ICE curves of all features", header, rows())
    summarise("Tree models", tree_ratios)


def command(settings: argparse.Namespace) -> None:
    script = Path(__file__).with_name("speed_rivals.py")
    has_effector = not subprocess.run([settings.effector, "-c", "import effector"], capture_output=True).returncode
    usual, first = [], []

    def rows():
        for name, fitted in available(settings):
            if not CASES[name].whole_command:
                continue
            folder = settings.folder / name
            files, options = fitted.save(folder), ("--rows", settings.rows)
            cold = build(files, *options, NUMBA_CACHE_DIR=str(folder / "cache"))
            warm = build(files, *options, NUMBA_CACHE_DIR=str(folder / "cache"))
            loop = run([sys.executable, script, "display", *files, folder / "display", GRID])
            # Only the faster rival counts, so the second is stopped once it has lost.
            other = [settings.effector, script, "effector", *files, folder / "effector", GRID]
            effector = run(other, limit=loop.seconds) if has_effector else None
            best = min(rival.seconds for rival in (loop, effector) if rival)
            usual.append(best / warm.seconds)
            first.append(best / cold.seconds)
            yield (
                CASES[name].title,
                loop,
                effector or "not installed",
                warm,
                ratio(usual[-1]),
                cold,
                ratio(first[-1]),
            )

    header = ["Model", "Display loop", "effector", "`pdreport build`", "Ratio", "First run", "Ratio"]
    print_table("The whole command", header, rows())
    summarise("Against the faster rival", usual)
    summarise("On the first run after install", first)


def startup(_: argparse.Namespace) -> None:
    arguments = [PDREPORT[0], "-X", "importtime", *PDREPORT[1:], "--help"]
    log = subprocess.run(arguments, capture_output=True, text=True, check=True).stderr
    imported = NUMERICAL & {line.rpartition("|")[2].strip() for line in log.splitlines()}
    row = [
        "`pdreport --help`",
        f"{run([*PDREPORT, '--help']).seconds:.2f} s",
        ", ".join(sorted(imported)) or "none",
    ]
    print_table("Start-up", ["Command", "Time", "Numerical libraries imported"], [row])


def scaling(settings: argparse.Namespace) -> None:
    def measure(rows: int = settings.rows, **shape: int) -> np.ndarray:
        fitted = boosted(20, **shape)(rows)
        call = partial(pdreport.ice, fitted.model, fitted.X)
        call()
        usage = build(fitted.save(settings.folder / "scaling"), "--rows", "all", memory=True)
        return np.array([timed(call, settings.repeats)[0], usage.seconds, usage.peak_bytes])

    def rows():
        base = measure()
        yield (
            f"Rows, {settings.rows:,} to {10 * settings.rows:,}",
            *map(ratio, measure(10 * settings.rows) / base),
        )
        yield "Features, 10 to 100", *map(ratio, measure(features=100) / base)
        yield "Classes, 3 to 30", *map(ratio, measure(classes=30) / measure(classes=3))

    print_table("Ten times the size", ["What grows", "`ice` time", "`build` time", "`build` memory"], rows())


def additions(settings: argparse.Namespace) -> None:
    """Each addition to a build, and each other command, as a process and through the API."""
    folder = settings.folder / "additions"
    folds, config, stored, out = (folder / name for name in ("folds.pkl", "expect.toml", "stored", "out"))
    labelled_with = {
        "Labels": {},
        "`--group-by`": {"group_by": "x1"},
        "An expectation": {"config": config},
        "Five other fits": {"other_fit": folds},
        "`--refit 5`": {"refit": 5},
    }

    def calls(fitted: Fitted, files: tuple[Path, Path]) -> Iterator[tuple[str, Callable, Callable]]:
        yield "No labels", partial(build, files), partial(pdreport.analyze, fitted.model, fitted.X, drop="label")
        for name, options in labelled_with.items():
            flags = [f"--{key.replace('_', '-')}={value}" for key, value in options.items()]
            analyze = partial(pdreport.analyze, fitted.model, fitted.X, target="label", **options)
            yield name, partial(build, files, "--target=label", *flags), analyze
        for name, words, call in (
            ("render", [stored, "-o", out / "r"], partial(pdreport.render, stored, out / "r")),
            ("compare", [stored, stored, "-o", out / "c"], partial(pdreport.compare, stored, stored, out / "c")),
            ("explain", [*files, "--row=0", "-o", out / "e.html"], partial(pdreport.explain, *files, row=0)),
        ):
            yield f"`{name}`", partial(run, [*PDREPORT, name, *words]), call

    def measure(rows: int) -> dict[str, list[str]]:
        fitted = labelled(rows, features=20)
        files, X, y = fitted.save(folder), fitted.X.head(2000).drop(columns="label"), fitted.X.label.head(2000)
        joblib.dump(cross_validate(fitted.model, X, y, return_estimator=True)["estimator"], folds)
        config.write_text('[[expect]]\nfeature = "x3"\nrule = "never-falls"\n', encoding="utf-8")
        pdreport.build(*files, stored, target="label")
        seconds = {name: np.array([timed(call, 3)[0] for call in both]) for name, *both in calls(fitted, files)}
        return {
            name: [
                f"{each:.1f} s ({ratio(times)})" for each, times in zip(own, own / seconds["No labels"], strict=True)
            ]
            for name, own in seconds.items()
        }

    sizes = settings.rows, 100 * settings.rows
    header = ["With", *(f"{way}, {rows:,} rows" for rows in sizes for way in ("Command", "API"))]
    small, large = map(measure, sizes)
    print_table("Additions and other commands", header, ([name, *small[name], *large[name]] for name in small))


def memory(settings: argparse.Namespace) -> None:
    def rows():
        for times, options in [(500, []), (500, ["--group-by", "x1", "--refit", "5"]), (50, ["--rows", "all"])]:
            files = labelled(times * settings.rows, features=50).save(settings.folder / "memory")
            usage = build(files, "--target=label", "--held-out", *options, memory=True)
            table = f"{times * settings.rows:,} labelled rows × 50 columns"
            yield table, " ".join(options) or "defaults", usage, f"{usage.peak_bytes / 1e9:.2f} GB"

    print_table("Peak memory", ["CSV", "Options", "Time", "Peak memory"], rows())


def size(settings: argparse.Namespace) -> None:
    files = boosted(50, features=settings.features)(settings.rows).save(settings.folder / "size")
    site = settings.folder / "size" / "report"
    usage = run([*PDREPORT, "build", *files, "-o", site])
    total = sum(path.stat().st_size for path in site.rglob("*") if path.is_file())
    row = [settings.features, usage, f"{total / 1e6:.1f} MB", f"{total / settings.features / 1e3:.0f} kB"]
    print_table("A wide report", ["Features", "Time", "Site", "For each feature"], [row])


PARTS = {part.__name__: part for part in (ice, command, startup, scaling, additions, memory, size)}


def describe(rows: int) -> str:
    info = Path("/proc/cpuinfo")
    names = [line for line in info.read_text().splitlines() if "model name" in line] if info.exists() else []
    processor = names[0].partition(":")[2].strip() if names else platform.machine()
    libraries = []
    for name in (
        "scikit-learn",
        "numpy",
        "pandas",
        "numba",
        "lightgbm",
        "xgboost",
        "xgboost-cpu",
        "catboost",
        "effector",
    ):
        with suppress(PackageNotFoundError):
            libraries.append(f"{name} {version(name)}")
    return (
        f"{rows:,} rows and {GRID} grid points, on {Options().cores} cores ({processor}), "
        f"with {platform.system()}, Python {platform.python_version()}, {', '.join(libraries)}."
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--cases", nargs="+", choices=CASES, default=list(CASES), help="for ice and command")
    parser.add_argument("--rows", type=int, default=2000, help="the larger tables are multiples of this")
    parser.add_argument("--features", type=int, default=500, help="of the wide report")
    parser.add_argument("--repeats", type=int, default=5, help="of pdreport.ice, whose median is taken")
    parser.add_argument("--effector", default=sys.executable, metavar="PYTHON", help="an interpreter that has it")
    settings = parser.parse_args()
    print(describe(settings.rows))
    with tempfile.TemporaryDirectory() as folder:
        settings.folder = Path(folder)
        for part in settings.parts:
            PARTS[part](settings)


if __name__ == "__main__":
    main()

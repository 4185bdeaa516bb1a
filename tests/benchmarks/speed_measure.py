"""Timing calls and whole processes, and printing tables."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import psutil

PDREPORT = [sys.executable, "-c", "from pdreport.cli import main; main()"]


@dataclass(frozen=True)
class Usage:
    seconds: float
    peak_bytes: int = 0
    stopped: bool = False
    """It was still running at its time limit."""

    def __str__(self) -> str:
        return f"{'over ' if self.stopped else ''}{self.seconds:.1f} s"


def timed(call: Callable[[], Any], repeats: int = 1) -> tuple[float, Any]:
    """The median seconds, and the last result."""
    seconds = []
    for _ in range(repeats):
        started = time.perf_counter()
        result = call()
        seconds.append(time.perf_counter() - started)
    return statistics.median(seconds), result


def run(command: Sequence[object], *, limit: float | None = None, memory: bool = False, **settings: str) -> Usage:
    """Run a process to its end. Memory is the largest sum over it and its children, sampled every 50 ms."""
    with tempfile.TemporaryFile() as output:
        started, peak = time.perf_counter(), 0
        process = subprocess.Popen(list(map(str, command)), stdout=output, stderr=output, env=os.environ | settings)
        try:
            while memory and process.poll() is None:
                peak = max(peak, _resident(process.pid))
                time.sleep(0.05)
            process.wait(limit)
        except subprocess.TimeoutExpired:
            return Usage(time.perf_counter() - started, stopped=True)
        finally:
            process.kill()
            process.wait()
        if process.returncode:
            output.seek(0)
            raise RuntimeError(f"{command} failed:\n{output.read().decode(errors='replace')}")
        return Usage(time.perf_counter() - started, peak)


def _resident(pid: int) -> int:
    """Pages that forked processes share count once, where the system can tell."""
    total = 0
    with suppress(psutil.Error):
        parent = psutil.Process(pid)
        children = parent.children(recursive=True)
        for process in (parent, *children):
            usage = process.memory_full_info() if children else process.memory_info()
            total += getattr(usage, "pss", usage.rss)
    return total


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """A Markdown table, each row as soon as it is measured."""
    print(f"\n### {title}\n")
    for cells in (header, ["---"] + ["--:"] * (len(header) - 1)):
        print("|", " | ".join(cells), "|", flush=True)
    for row in rows:
        print("|", " | ".join([*map(str, row), *[""] * (len(header) - len(row))]), "|", flush=True)


def ratio(value: float) -> str:
    return f"{value:.0f}×" if value >= 20 else f"{value:.1f}×"


def summarise(what: str, ratios: Sequence[float]) -> None:
    if ratios:
        mean = statistics.geometric_mean(ratios)
        print(f"\n{what}: geometric mean {ratio(mean)}, least {ratio(min(ratios))}.")

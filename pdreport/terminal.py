"""What the command shows: a progress bar, and the results in a few lines."""

from __future__ import annotations

import shutil
import sys
import textwrap
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from pdreport.progress import Progress
from pdreport.report import Report
from pdreport.words.numbers import listing
from pdreport.words.sentences import comparison_headline, expectation_text, headline
from pdreport.words.voice import Voice, printable

if TYPE_CHECKING:
    import rich.progress

    from pdreport.findings.comparison import Comparison

_MOST_LINES = 5


class _Plain(Progress):
    def warn(self, message: str) -> None:
        print(f"Warning: {printable(message)}", file=sys.stderr)


class _Bar(_Plain):
    def __init__(self, bar: rich.progress.Progress) -> None:
        self._bar = bar

    def stage(self, name: str, total: int) -> Callable[[float], None]:
        for task in self._bar.task_ids:
            self._bar.remove_task(task)
        return partial(self._bar.advance, self._bar.add_task(name, total=total if total > 1 else None))


@contextmanager
def progress() -> Iterator[Progress]:
    """A bar with the time left on a terminal, and only warnings elsewhere."""
    if not sys.stderr.isatty():
        yield _Plain()
        return
    import rich.console
    import rich.progress

    with rich.progress.Progress(console=rich.console.Console(stderr=True), transient=True) as bar:
        yield _Bar(bar)


def show_report(report: Report, out: Path) -> None:
    voice = Voice(report)
    if report.evaluation and report.evaluation.worse_than_constant:
        say("The model does worse than a constant on this table. The files probably do not belong together.")
    say(headline(report))
    hidden = [effect for _, effect in report.findings if effect.verdict == "hidden"]
    for effect in hidden[:_MOST_LINES]:
        say(f"{effect.sentence} [{effect.id}{', reviewed' * (effect.id in report.texts.reviewed)}]", item=True)
    if hidden[_MOST_LINES:]:
        say(f"The report has {len(hidden) - _MOST_LINES} more.", item=True)
    others = list(dict.fromkeys(voice.name(f.name) for f, e in report.findings if e.verdict == "heterogeneous"))
    if others:
        say(f"Effects that differ by group: {listing(others, most=8)}.")
    for check in report.checks:
        if not check.holds:
            say(f"Expectation broken for {voice.share(check.share)}: {expectation_text(voice, check)}.")
    for note in report.data.notes[:_MOST_LINES]:
        say(f"Note: {note}")
    print(f"Open {out / 'index.html'}")


def show_comparison(comparison: Comparison, out: Path) -> None:
    say(comparison_headline(comparison))
    for _, effect in comparison.new_hidden[:_MOST_LINES]:
        say(f"{effect.sentence} [{effect.id}]", item=True)
    if not comparison.same_data:
        say("The two reports were made from different data.")
    print(f"Open {out / 'index.html'}")


def say(text: str, *, item: bool = False) -> None:
    """Lines are wrapped for a terminal, and left whole for a log."""
    width = min(shutil.get_terminal_size().columns, 110) if sys.stdout.isatty() else sys.maxsize
    first, rest = "  - " * item, "    " * item
    print(textwrap.fill(printable(text), width, initial_indent=first, subsequent_indent=rest, break_on_hyphens=False))

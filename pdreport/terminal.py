"""What the command shows: a progress bar, and the results in a few lines."""

from __future__ import annotations

import shutil
import sys
import textwrap
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from pdreport.numerals import listing
from pdreport.progress import Progress
from pdreport.report.explanation import Explanation
from pdreport.report.schema import Report
from pdreport.site.words.alarms import notices
from pdreport.site.words.comparing import comparison_lead, expectation_row, shift_text, source_text
from pdreport.site.words.explanation import prediction_text, reasons, unusual_text
from pdreport.site.words.families import question_text
from pdreport.site.words.gaps import gap_text, main_gaps
from pdreport.site.words.leads import opening
from pdreport.site.words.sentences import headline
from pdreport.site.words.voice import Voice, printable

if TYPE_CHECKING:
    import rich.progress

    from pdreport.report.comparison import Comparison

_MOST_LINES = 5
_LONG_SECONDS = 5.0


class Watcher(Progress):
    """The command's: it prints warnings at once, and keeps a tripped gate for after the results."""

    tripped: str | None = None

    def trip(self, message: str) -> None:
        self.tripped = message

    def warn(self, message: str) -> None:
        print(f"Warning: {printable(message)}", file=sys.stderr)


class _Lines(Watcher):
    """A line for each stage, for a log. They are held back until the build has proved long."""

    def __init__(self) -> None:
        self._started = time.monotonic()
        self._held: list[str] | None = []
        self._lock = threading.Lock()

    def stage(self, name: str, total: int) -> Callable[[float], None]:
        line = f"[{time.monotonic() - self._started:4.0f} s] {name}"
        with self._lock:
            if self._held is None:
                print(line, file=sys.stderr, flush=True)
            else:
                self._held.append(line)
        return super().stage(name, total)

    def release(self) -> None:
        with self._lock:
            for line in self._held or ():
                print(line, file=sys.stderr, flush=True)
            self._held = None


class _Bar(Watcher):
    def __init__(self, bar: rich.progress.Progress) -> None:
        self._bar = bar

    def stage(self, name: str, total: int) -> Callable[[float], None]:
        for task in self._bar.task_ids:
            self._bar.remove_task(task)
        return partial(self._bar.advance, self._bar.add_task(name, total=total if total > 1 else None))


@contextmanager
def watching() -> Iterator[Watcher]:
    """A bar with the time left on a terminal, and lines elsewhere."""
    if not sys.stderr.isatty():
        lines = _Lines()
        timer = threading.Timer(_LONG_SECONDS, lines.release)
        timer.start()
        try:
            yield lines
        finally:
            timer.cancel()
        return
    import rich.console
    import rich.progress

    with rich.progress.Progress(console=rich.console.Console(stderr=True), transient=True) as bar:
        yield _Bar(bar)


def show_report(report: Report, out: Path) -> None:
    from pdreport.features.privacy import CATEGORIES, MANY_LEVELS

    voice = Voice(report)
    for notice in notices(voice):
        say(f"{notice.title} {notice.facts}")
    for line in dict.fromkeys([opening(voice), headline(report)]):
        say(line)
    hidden = [effect for _, effect in report.hidden]
    for effect in hidden[:_MOST_LINES]:
        say(f"{effect.sentence} [{effect.id}{', reviewed' * (effect.id in report.texts.reviewed)}]", item=True)
    if hidden[_MOST_LINES:]:
        say(f"The report has {len(hidden) - _MOST_LINES} more.", item=True)
    others = list(dict.fromkeys(voice.name(f.name) for f, e in report.findings if e.verdict == "heterogeneous"))
    if others:
        say(f"Effects that differ by group: {listing(others, most=8)}.")
    if report.question and not report.question.suffices:
        say(f"{question_text(voice)} If so, set known = true under [columns.{report.question.features[0]}].")
    for gap in main_gaps(report):
        say(gap_text(voice, gap))
    if numbered := [feature.name for feature in report.features if feature.withheld in (CATEGORIES, MANY_LEVELS)]:
        names = listing(numbered, most=8)
        say(f"The levels of {names} are numbered, in case they are private. To name them, add --publish COL.")
    if report.model.chain:
        say(f"Steps: {'. '.join(report.model.chain)}.")
    for note in report.data.notes[:_MOST_LINES]:
        say(f"Note: {note}")
    print(f"Open {out / 'index.html'}")


def show_comparison(comparison: Comparison, out: Path) -> None:
    voice = Voice(comparison.new)
    for line in comparison_lead(comparison):
        say(line)
    for shift in comparison.drawn:
        say(shift_text(voice, shift), item=True)
    for _, effect in comparison.new_hidden[:_MOST_LINES]:
        say(f"Hidden, and not reviewed: {effect.sentence} [{effect.id}]", item=True)
    for checks in comparison.checks:
        if sum(check is not None and not check.holds for check in checks) == 1:
            text, was, now = expectation_row(comparison, *checks)
            say(f"{text}. {comparison.names[0]}: {was}. {comparison.names[1]}: {now}.")
    say(source_text(comparison))
    print(f"Open {out / 'index.html'}")


def show_explanation(found: Explanation, out: Path) -> None:
    voice = Voice(found.about)
    say(prediction_text(voice, found))
    for line in reasons(voice, found):
        say(line, item=True)
    for line in filter(None, [unusual_text(voice, found), *found.about.data.cautions]):
        say(line)
    print(f"Open {out}, which holds this row's values")


def say(text: str, *, item: bool = False) -> None:
    """Lines are wrapped for a terminal, and left whole for a log."""
    width = min(shutil.get_terminal_size().columns, 110) if sys.stdout.isatty() else sys.maxsize
    first, rest = "  - " * item, "    " * item
    print(textwrap.fill(printable(text), width, initial_indent=first, subsequent_indent=rest, break_on_hyphens=False))

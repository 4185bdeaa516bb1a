"""From a `Report`, or a comparison of two, to its folder.

A job imports its libraries when it is run, in whichever process runs it.
"""

from __future__ import annotations

import logging
import operator
import shutil
import sys
from collections.abc import Callable, Collection, Mapping
from concurrent.futures import Future
from contextlib import closing
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from pdreport.curves.executor import Executor, processes
from pdreport.errors import cause
from pdreport.options import Options
from pdreport.progress import Progress
from pdreport.report.effects import Feature
from pdreport.report.schema import Report
from pdreport.report.stored import REPORT_NAME, report_json
from pdreport.site import names
from pdreport.site.document import with_figures
from pdreport.site.folder import check_extra_file, replacing, sealed, write_whole

if TYPE_CHECKING:
    from pdreport.report.comparison import Comparison

Job: TypeAlias = Callable[[], Mapping[str, bytes]]
"""Makes some of a site's files, by their names in its folder."""

_log = logging.getLogger(__name__)
_BATCH = 3
_FIGURES_PER_WORKER = 60
"""A new process takes about as long to start as this many figures take to draw."""


class SiteExecutor(Executor[Callable[[], Any], Any]):
    """With a worker that starts at once, unless this process already has the libraries that it would load."""

    def __init__(self, cores: int, *errands: Callable[[], None]) -> None:
        """The worker runs the `errands` before it loads them."""
        super().__init__(operator.call)
        self.errands: list[Future[None]] = []
        self.hire(int(cores > 1 and "mkdocs" not in sys.modules), *errands)

    def hire(self, workers: int, *errands: Callable[[], None]) -> None:
        for crew in processes(lambda: operator.call, workers):
            self.crews.append(crew)
            self.errands += map(crew.give, errands)
            crew.give(_load_pages)
            crew.give(_load_figures)

    def await_errands(self) -> None:
        """The wait goes to loading what this process will draw with."""
        if not all(errand.done() for errand in self.errands):
            _load_figures()
        for error in filter(None, (errand.exception() for errand in self.errands)):
            _log.info("A worker could not work ahead (%s).", cause(error))


def publish_report(report: Report, options: Options, executor: SiteExecutor, progress: Progress) -> None:
    planned = [*names.feature_figures(report).items()]
    figures = sum(len(kinds) for _, kinds in planned)
    executor.hire(min(options.cores, figures // _FIGURES_PER_WORKER) - executor.lanes)
    # Nothing may still be writing once the folder is swapped in or cleared away.
    with replacing(options.out, "report") as (out, scratch), closing(executor):
        source = scratch / "source"
        # A job is sent only what it needs, since a report of many features is large.
        bare = replace(report, rows=[], extra_rows=[], skipped=[], pairs=[], checks=[], evaluation=None)
        jobs: list[Job] = [
            partial(_report_pages, report, source, out),
            # The longest come first, so that no process ends alone.
            *(partial(_figures, batch, report) for batch in ("pair_figures", "figures_of_card", "other_figures")),
            *(
                partial(_figures, "page_figures", replace(bare, features=_with_rules(report, kinds)), kinds)
                for kinds in (dict(planned[at : at + _BATCH]) for at in range(0, len(planned), _BATCH))
            ),
        ]
        advance = progress.stage("Drawing and writing the site", len(jobs))
        # MkDocs empties the folder that it builds into, so the other files join it afterwards.
        made = scratch / "made"
        stored = cache(partial(report_json, report))
        for _, files in executor.run(jobs, meanwhile=stored):
            _write(files, made)
            advance(1)
        for folder in made.iterdir():
            folder.rename(out / folder.name)
        document = with_figures(
            (out / names.DOCUMENT).read_text(encoding="utf-8"), lambda name: (out / name).read_bytes()
        )
        (out / names.DOCUMENT).write_text(document, encoding="utf-8")
        (out / REPORT_NAME).write_text(stored(), encoding="utf-8", errors="backslashreplace")
        if options.source:
            with replacing(options.source, "site source") as (kept, _):
                shutil.copytree(source, kept, dirs_exist_ok=True)
                shutil.copytree(out / "figures", kept / "docs" / "figures")
    write_summary(report, options)


def _with_rules(report: Report, wanted: Collection[str]) -> list[Feature]:
    """The features, and without their curves the others that words about them depend on."""
    features = [report.by_name[name] for name in wanted]
    named = {one.feature for feature in features for group in feature.lead.subgroups for one in group.conditions}
    others = named & report.by_name.keys() - {feature.name for feature in features}
    return [*features, *(replace(report.by_name[name], effects=[]) for name in others)]


def write_summary(report: Report | Comparison, options: Options) -> None:
    if options.summary:
        from pdreport.site.pages import summary

        check_extra_file("--summary", options.summary)
        write_whole(options.summary, [sealed(summary(report))])


def publish_comparison(comparison: Comparison, out: Path) -> None:
    from pdreport.site.builder import build_site
    from pdreport.site.figures.files import comparison_figures
    from pdreport.site.pages import comparison_site

    with replacing(out, "comparison") as (folder, scratch):
        build_site(comparison_site(comparison), scratch, folder)
        _write(comparison_figures(comparison), folder)


def _load_pages() -> None:
    from pdreport.site.builder import load_page_parts

    load_page_parts()


def _load_figures() -> None:
    from pdreport.site.figures.files import load_fonts

    load_fonts()


def _report_pages(report: Report, source: Path, out: Path) -> dict[str, bytes]:
    from pdreport.site.builder import build_site
    from pdreport.site.pages import card_readme, document, report_site

    build_site(report_site(report), source, out)
    return {
        f"{names.CARD_FOLDER}/README.md": card_readme(report).encode(),
        names.DOCUMENT: document(report).encode(errors="replace"),
    }


def _figures(batch: str, *arguments: object) -> dict[str, bytes]:
    """`batch` names a function of the module that draws, which only the process that runs this imports."""
    from pdreport.site.figures import files

    drawn: dict[str, bytes] = getattr(files, batch)(*arguments)
    return drawn


def _write(files: Mapping[str, bytes], folder: Path) -> None:
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)

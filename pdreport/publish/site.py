"""From a `Report`, or a comparison of two, to its folder."""

from __future__ import annotations

import shutil
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from pdreport.options import Options
from pdreport.progress import Progress
from pdreport.publish import jobs
from pdreport.publish.folders import check_replaceable, replacing, write_whole
from pdreport.publish.stored import REPORT_NAME, report_json
from pdreport.publish.workers import Workers
from pdreport.report import Report

if TYPE_CHECKING:
    from pdreport.findings.comparison import Comparison


def publish_report(report: Report, options: Options, workers: Workers, progress: Progress) -> None:
    with replacing(options.out, "report") as (out, scratch):
        source, drawn = scratch / "source", scratch / "drawn"
        # A job is sent only what it needs, since a report of many features is large.
        bare = replace(report, rows=[], skipped=[], pairs=[], checks=[], evaluation=None)
        figures = [partial(jobs.figures, "features", replace(bare, features=[f]), drawn) for f in report.features]
        shared = [partial(jobs.figures, batch, report, drawn) for batch in ("overview", "card")]
        advance = progress.stage("Drawing and writing the site", len(figures) + len(shared) + 1)
        effects = len(report.features) * len(report.outputs)
        workers.run(partial(jobs.report_pages, report, source, out), [*shared, *figures], effects, advance)
        (out / REPORT_NAME).write_text(report_json(report), encoding="utf-8", errors="backslashreplace")
        (drawn / "figures").rename(out / "figures")
        shutil.copytree(drawn, out, dirs_exist_ok=True)
        if options.source:
            with replacing(options.source, "site source") as (kept, _):
                shutil.copytree(source, kept, dirs_exist_ok=True)
                shutil.copytree(out / "figures", kept / "docs" / "figures")
    if options.summary:
        from pdreport.pages.sites import summary

        write_whole(options.summary, [summary(report)])


def publish_comparison(comparison: Comparison, out: Path) -> None:
    check_replaceable(out, "comparison")
    with replacing(out, "comparison") as (folder, scratch):
        jobs.comparison_files(comparison, scratch, folder)

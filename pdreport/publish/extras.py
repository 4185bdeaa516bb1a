"""Where a build's outputs may go, and the one of them that holds private rows."""

from __future__ import annotations

from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pdreport.errors import InputError
from pdreport.options import Options
from pdreport.progress import Progress
from pdreport.publish.folders import check_replaceable, write_whole

if TYPE_CHECKING:
    from pdreport.analysis.stages import Analysis

_ROWS, _SUMMARY = b"finding,feature,output,group,rule", b"<!-- pdreport -->"


def check_destinations(options: Options, inputs: list[Any], *, site: bool = True) -> None:
    """Refuse, before any work, outputs that would destroy something or publish private rows."""
    folders = {"report": options.out, "site source": options.source} if site else {}
    places = [folder.resolve() for folder in folders.values() if folder]
    for kind, folder in folders.items():
        if folder:
            check_replaceable(folder, kind)
    if len(places) == 2 and (places[0].is_relative_to(places[1]) or places[1].is_relative_to(places[0])):
        raise InputError(f"--source {options.source} overlaps the report {options.out}. Give each its own folder.")
    read = {Path(each).resolve() for each in inputs if isinstance(each, str | PathLike)}
    for option, path, mark in (("--export-rows", options.export_rows, _ROWS), ("--summary", options.summary, _SUMMARY)):
        if path and (path.resolve() in read or not _is_ours(path, mark)):
            raise InputError(
                f"{option} {path} is an input of this build, or holds something that {option} did not write. "
                "It was left alone. Choose a new file."
            )
    if options.export_rows and any(options.export_rows.resolve().is_relative_to(place) for place in places):
        raise InputError(
            f"--export-rows {options.export_rows} is inside a folder that gets published, and it names private rows. "
            "Choose a place outside."
        )


def write_rows(analysis: Analysis, options: Options, progress: Progress) -> None:
    if options.export_rows:
        from pdreport.analysis.exporting import exported_rows

        write_whole(options.export_rows, exported_rows(analysis.study, analysis.found, analysis.report))
        if not analysis.report.findings and not any(check.rows for check in analysis.report.checks):
            progress.warn(f"{options.export_rows} has only its header, because no groups of rows were found.")


def _is_ours(path: Path, mark: bytes) -> bool:
    """Whether a file is absent, empty, or has that mark on its first line."""
    if not path.is_file():
        return not path.exists()
    with path.open("rb") as file:
        line = file.readline(200)
    return not line or mark in line

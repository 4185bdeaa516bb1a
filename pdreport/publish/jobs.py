"""The pieces of work that make a site. Each imports its libraries when run, in whichever process runs it."""

from __future__ import annotations

from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from pdreport.report import Report

if TYPE_CHECKING:
    from pdreport.findings.comparison import Comparison


def load_page_libraries() -> None:
    from pdreport.pages.mkdocs_run import rehearse

    rehearse()


def load_figure_libraries() -> None:
    from pdreport.figures.files import rehearse

    import_module("pdreport.figures.catalog")
    rehearse()


def report_pages(report: Report, source: Path, out: Path) -> None:
    from pdreport.layout import CARD_FOLDER
    from pdreport.pages.card import card_readme
    from pdreport.pages.mkdocs_run import build_site, write_source
    from pdreport.pages.sites import report_site

    write_source(report_site(report), source)
    build_site(source, out)
    (out / CARD_FOLDER).mkdir()
    (out / CARD_FOLDER / "README.md").write_text(card_readme(report), encoding="utf-8")


def comparison_files(comparison: Comparison, source: Path, out: Path) -> None:
    from pdreport.figures.catalog import write_comparison_figures
    from pdreport.pages.mkdocs_run import build_site, write_source
    from pdreport.pages.sites import comparison_site

    write_source(comparison_site(comparison), source)
    build_site(source, out)
    write_comparison_figures(comparison, out)


def figures(batch: str, report: Report, folder: Path) -> None:
    from pdreport.figures.catalog import write_figures

    write_figures(batch, report, folder)

"""Writing a site's source, and building it with MkDocs Material."""

import re
import shutil
import threading
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import yaml
from jinja2 import Environment, FileSystemLoader
from markdown import Markdown
from mkdocs.commands.build import build
from mkdocs.config import load_config
from mkdocs.theme import Theme

from pdreport.quiet import quietly
from pdreport.site.markdown import as_html, environment
from pdreport.site.names import BUNDLE
from pdreport.site.pages import Site

_SEARCH = "assets/search-iframe-worker.js"
"""Unless a script has such a name, the theme fetches one from the internet."""
_USED_TEMPLATE = re.compile(r"(main|base|partials/(languages/en|(javascripts/)?(?!post|source|tabs)[-\w]+))\.html")
"""About those of the theme's templates that our pages use."""
_BUILDING = threading.Lock()
"""MkDocs and its plugins keep state for the whole process."""


class _Templates(FileSystemLoader):
    """MkDocs lists them for every site, and then passes over the thousands of icons in the dotted folder."""

    @cached_property
    def _names(self) -> list[str]:
        return [name for name in super().list_templates() if not name.startswith((".", "sitemap"))]

    def list_templates(self) -> list[str]:
        return self._names


class _KeptTheme(Theme):
    """Compiling its templates takes as long as writing a small site, so it can be done ahead, and once."""

    @cached_property
    def _environment(self) -> Environment:
        templates = super().get_env()
        templates.loader = _Templates(self.dirs)
        return templates

    def get_env(self) -> Environment:
        return self._environment


def _settings() -> dict[str, Any]:
    settings: dict[str, Any] = yaml.safe_load((BUNDLE / "mkdocs.yml").read_bytes())
    return settings


@cache
def _theme() -> Theme:
    theme = _KeptTheme(**_settings()["theme"])
    # The sitemap and the page for a wrong link would need the site's address.
    theme.static_templates.clear()
    return theme


def _write_source(site: Site, folder: Path) -> None:
    """`mkdocs.yml` and `docs/`, with no hook or theme override, so that other builders can take them."""
    docs = folder / "docs"
    shutil.copytree(BUNDLE / "site_src" / "assets", docs / "assets", copy_function=shutil.copyfile, dirs_exist_ok=True)
    (docs / "assets").chmod(0o755)
    shutil.copyfile(BUNDLE / "site_src" / "guide.md", docs / "guide.md")
    for name, markdown in site.pages.items():
        (docs / name).parent.mkdir(exist_ok=True)
        (docs / name).write_text(markdown, encoding="utf-8")
    settings = _settings()
    settings |= {
        "site_name": as_html(site.title),
        "docs_dir": "docs",
        "nav": site.nav,
        "not_in_nav": "/features/",
    }
    settings["plugins"].append("offline")
    settings["extra"]["polyfills"] = [_SEARCH]
    (folder / "mkdocs.yml").write_text(yaml.safe_dump(settings, allow_unicode=True, sort_keys=False), encoding="utf-8")


def build_site(site: Site, source: Path, out: Path) -> None:
    """The figures are being drawn at the same time, elsewhere, so links to them are not checked."""
    _write_source(site, source)
    validation = {"links": {"not_found": "ignore"}}
    with _BUILDING, quietly():
        config = load_config(str(source / "mkdocs.yml"), site_dir=str(out), validation=validation, strict=False)
        config.theme = _theme()
        config.plugins.on_startup(command="build", dirty=False)
        try:
            build(config)
        finally:
            config.plugins.on_shutdown()


def load_page_parts() -> None:
    """Load the theme, the plugins, the Markdown extensions and the templates ahead of need."""
    config = load_config(str(BUNDLE / "mkdocs.yml"))
    Markdown(extensions=config.markdown_extensions, extension_configs=config.mdx_configs).convert("*a*")
    for name in environment().list_templates(extensions=["md"]):
        environment().get_template(name)
    theme = _theme().get_env()
    for name in theme.list_templates(filter_func=lambda name: bool(_USED_TEMPLATE.fullmatch(name))):
        theme.get_template(name)

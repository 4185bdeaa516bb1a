"""Writing a site's source, and building it with MkDocs Material."""

import json
import shutil
import threading
from importlib.resources import files
from pathlib import Path
from typing import Any

import yaml
from markdown import Markdown
from mkdocs.commands.build import build
from mkdocs.config import load_config

from pdreport.quiet import quietly
from pdreport.site.markdown import as_html, environment
from pdreport.site.names import BUNDLE
from pdreport.site.pages import Site

_WORKER_SHIM = "assets/iframe-worker.js"
_BUILDING = threading.Lock()
"""MkDocs and its plugins keep state for the whole process."""


def _write_source(site: Site, folder: Path) -> None:
    """`mkdocs.yml` and `docs/`, with no hook or theme override, so that other builders can take them."""
    docs = folder / "docs"
    shutil.copytree(BUNDLE / "site_src" / "assets", docs / "assets", copy_function=shutil.copyfile, dirs_exist_ok=True)
    (docs / "assets").chmod(0o755)
    shutil.copyfile(BUNDLE / "site_src" / "guide.md", docs / "guide.md")
    (docs / _WORKER_SHIM).write_text(_worker_shim(), encoding="utf-8")
    for name, markdown in site.pages.items():
        (docs / name).parent.mkdir(exist_ok=True)
        (docs / name).write_text(markdown, encoding="utf-8")
    settings: dict[str, Any] = yaml.safe_load((BUNDLE / "mkdocs.yml").read_bytes())
    settings |= {
        "site_name": as_html(site.title),
        "docs_dir": "docs",
        "nav": site.nav,
        "not_in_nav": "/features/",
    }
    settings["plugins"].append("offline")
    settings["extra"]["polyfills"] = [_WORKER_SHIM]
    (folder / "mkdocs.yml").write_text(yaml.safe_dump(settings, allow_unicode=True, sort_keys=False), encoding="utf-8")


def build_site(site: Site, source: Path, out: Path) -> None:
    """The figures are being drawn at the same time, elsewhere, so links to them are not checked."""
    _write_source(site, source)
    validation = {"links": {"not_found": "ignore"}}
    with _BUILDING, quietly():
        config = load_config(str(source / "mkdocs.yml"), site_dir=str(out), validation=validation, strict=False)
        config.plugins.on_startup(command="build", dirty=False)
        try:
            build(config)
        finally:
            config.plugins.on_shutdown()
    # These would need the site's address.
    for name in ("404.html", "sitemap.xml", "sitemap.xml.gz"):
        (out / name).unlink(missing_ok=True)


def load_page_parts() -> None:
    """Load the theme, the plugins, the Markdown extensions and the templates ahead of need."""
    config = load_config(str(BUNDLE / "mkdocs.yml"))
    Markdown(extensions=config.markdown_extensions, extension_configs=config.mdx_configs).convert("*a*")
    for name in environment().list_templates(extensions=["md"]):
        environment().get_template(name)


def _worker_shim() -> str:
    """A page opened from a file may not start a worker from another file, but it may start one from text."""
    workers = files("material") / "templates/assets/javascripts/workers"
    worker = next(file for file in workers.iterdir() if file.name.endswith(".min.js"))
    code = worker.read_text(encoding="utf-8").partition("//# sourceMappingURL")[0]
    return (
        'if (location.protocol === "file:") window.Worker = class extends Worker {\n'
        "  constructor(url, options) {\n"
        f"    const code = {json.dumps(code)};\n"
        f"    const ours = String(url).endsWith({json.dumps(worker.name)});\n"
        "    super(ours ? URL.createObjectURL(new Blob([code])) : url, options);\n"
        "  }\n"
        "};\n"
    )

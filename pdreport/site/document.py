"""The whole report as one HTML file, which needs no script and no other file, and prints."""

import re
from base64 import b64encode
from pathlib import Path

from pdreport.site.names import BUNDLE, DARK_FIGURES


def document_html(title: str, markdown: str) -> str:
    """With figures still by their file names. `title` is HTML."""
    from markdown import Markdown

    body = Markdown(extensions=["attr_list", "md_in_html", "tables"]).convert(markdown)
    # Users' text has no tags by now, so every link is one of ours, to a page that is not here.
    body = re.sub(r"</?a\b[^>]*>", "", body)
    style = (BUNDLE / "templates" / "document.css").read_text(encoding="utf-8")
    head = f'<meta charset="utf-8"><meta name="viewport" content="width=device-width"><title>{title}</title>'
    head += f"<style>\n{style}</style>"
    return f'<!doctype html>\n<html lang="en"><head>{head}</head><body><main>\n{body}\n</main></body></html>\n'


def embed_figures(document: Path) -> None:
    """Put the files beside it that it shows into it, in their light colours."""

    def embedded(match: re.Match[bytes]) -> bytes:
        figure = (document.parent / match[2].decode()).read_bytes().replace(DARK_FIGURES.encode(), b"")
        return match[1] + b"data:image/svg+xml;base64," + b64encode(figure)

    document.write_bytes(re.sub(rb'(<img [^>]*\bsrc=")(figures/[\w-]+\.svg)', embedded, document.read_bytes()))

"""The whole report as one HTML file, which needs no script and no other file, and prints."""

import re
from base64 import b64encode
from collections.abc import Callable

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


def with_figures(document: str, read: Callable[[str], bytes]) -> str:
    """With the files that it shows inside it, in their light colours."""

    def embedded(match: re.Match[str]) -> str:
        figure = read(match[2]).replace(DARK_FIGURES.encode(), b"")
        return f"{match[1]}data:image/svg+xml;base64,{b64encode(figure).decode()}"

    return re.sub(r'(<img [^>]*\bsrc=")(figures/[\w-]+\.svg)', embedded, document)

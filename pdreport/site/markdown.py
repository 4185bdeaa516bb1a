"""Filling templates so that every value stays text."""

import html
import re
from collections.abc import Mapping
from functools import cache
from typing import Any

import yaml
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from pdreport import numerals
from pdreport.errors import counted
from pdreport.site import names
from pdreport.site.names import BUNDLE
from pdreport.site.words import (
    accuracy,
    alarms,
    comparing,
    details,
    expectations,
    explanation,
    families,
    gaps,
    leads,
    review,
    rules,
    sentences,
    shapes,
    tables,
    trust,
)
from pdreport.site.words.voice import VERDICTS, printable

# Signs that are harmless where they stand are left as they are, so that the Markdown itself stays readable.
_ACTIVE = re.compile(
    r"""["#$&*<>@\[\\\]^`{|}~]  # anywhere
    | ^[-+=!(:] | -(?=-) | :(?!\ ) | !$ | (?<![^\W_])_ | _(?![^\W_])
    | ^\d+[.)](?=\ |$)  # a numbered list
    """,
    re.VERBOSE,
)

_ITEM = re.compile(r"\s*([-*•]|\d{1,2}[.)]) +(?=\S)")


class Markup(str):
    """Text that is already Markdown, or that we made ourselves, such as a file name."""


def inert(value: object) -> str:
    """Any value as Markdown that shows it as typed, in a paragraph, cell, link, attribute or heading."""
    if isinstance(value, Markup):
        return value
    return _ACTIVE.sub(lambda sign: f"{sign[0][:-1]}&#{ord(sign[0][-1])};", printable(str(value)).strip())


def paragraphs(text: str) -> Markup:
    """What a person wrote, with its paragraphs and its lists, and no other markup. A wrapped line is joined."""
    parts: list[tuple[str, str]] = []
    indents: list[int] = []
    gap = True
    for line in text.expandtabs(4).splitlines():
        indent, item = len(line) - len(line.lstrip()), _ITEM.match(line)
        if item:
            start = "\n" if indents else "\n\n"
            indents = [*(one for one in indents if one < indent), indent]
            parts.append(
                (start + "    " * (len(indents) - 1) + ("1. " if item[1][0].isdigit() else "- "), line[item.end() :])
            )
        elif line.strip() and gap and not (indents and indent):
            parts, indents = [*parts, ("\n\n", line)], []
        elif line.strip():
            parts[-1] = parts[-1][0], f"{parts[-1][1].rstrip()} {line.strip()}"
        gap = not line.strip()
    return Markup("".join(start + inert(words) for start, words in parts).strip())


def as_commonmark(markdown: str) -> str:
    """For GitHub and the Hub, where people read the source too. There a backslash escapes any sign."""

    def escaped(match: re.Match[str]) -> str:
        sign, before, after = chr(int(match[1])), markdown[match.start() - 1], markdown[match.end() : match.end() + 1]
        alone = before == after == " " and sign in "<>&" and markdown[match.start() - 2] not in "-.>\n"
        return sign if sign == '"' or alone else f"\\{sign}"

    return re.sub(r"&#(\d+);", escaped, markdown)


def fill(template: str, **values: Any) -> str:
    text = environment().get_template(template).render(values)
    return re.sub(r"\n{3,}", "\n\n", text).strip() + "\n"


def page(template: str, title: str, **values: Any) -> str:
    """The theme writes a page's title out raw, and would unescape one taken from the heading."""
    return front_matter({"title": as_html(title), "hide": ["toc"]}) + fill(template, title=title, **values)


def as_html(text: str) -> str:
    return html.escape(printable(text))


def front_matter(values: Mapping[str, Any]) -> str:
    return f"---\n{yaml.safe_dump(dict(values), allow_unicode=True, sort_keys=False, width=10**6)}---\n\n"


@cache
def environment() -> Environment:
    templates = Environment(
        loader=FileSystemLoader(BUNDLE / "templates"),
        finalize=inert,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.globals.update(
        accuracy=accuracy,
        alarms=alarms,
        tables=tables,
        comparing=comparing,
        review=review,
        expectations=expectations,
        explanation=explanation,
        families=families,
        gaps=gaps,
        names=names,
        details=details,
        leads=leads,
        rules=rules,
        sentences=sentences,
        shapes=shapes,
        trust=trust,
        VERDICTS=VERDICTS,
    )
    templates.tests["some"] = any
    templates.filters.update(
        ours=Markup,
        capital=numerals.capital,
        paragraphs=paragraphs,
        percent=numerals.percent,
        number=numerals.number,
        counted=counted,
        listing=numerals.listing,
    )
    return templates

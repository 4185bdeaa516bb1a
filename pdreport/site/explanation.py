"""An explanation as one HTML file, which needs no script and no other file."""

from functools import partial

from pdreport.report.explanation import Explanation
from pdreport.site.document import document_html, with_figures
from pdreport.site.figures.sheet import Sheet
from pdreport.site.figures.style import Drawing, house_style
from pdreport.site.figures.waterfall import draw_waterfall, draw_what_if
from pdreport.site.folder import EXPLANATION
from pdreport.site.markdown import as_html, fill
from pdreport.site.words.voice import Voice


def explanation_page(found: Explanation) -> str:
    voice = Voice(found.about)
    drawings: dict[str, Drawing] = {"figures/waterfall.svg": partial(draw_waterfall, voice=voice, found=found)}
    for at, one in enumerate(found.what_ifs):
        drawings[f"figures/what-if-{at}.svg"] = partial(draw_what_if, voice=voice, output=found.output, one=one)
    with house_style():
        sheet = Sheet()
        files = {name: sheet.for_page(name, drawing)[name] for name, drawing in drawings.items()}
    title = "One case" if found.row is None else f"Row {found.row}"
    page = document_html(
        as_html(f"{title}: {voice.title}"), fill("explanation.md", found=found, voice=voice, title=title)
    )
    return with_figures(page, files.__getitem__) + EXPLANATION

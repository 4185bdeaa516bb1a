"""The site in a real browser."""

import os
import re
import subprocess
import sys
import threading
from contextlib import contextmanager

import numpy as np
import pandas as pd
import pytest
from matplotlib.image import imread

import pdreport
from pdreport.site.server import open_server
from tests.support import uniform_table

SCRIPT = "</title><script>window.ran=1</script>"
MARKDOWN = "a|b [x](y) *z* $a_$"
KOREAN = "평균 등록금(원)"
LEVEL = '<img src=x onerror="window.ran=1">'


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    X = uniform_table(400, 3).set_axis([SCRIPT, MARKDOWN, KOREAN], axis=1)
    X["median_income " + "very_long_" * 9] = np.resize([LEVEL, "{{ 7*7 }}", "서울"], 400)

    def model(t):
        return (t[SCRIPT] * np.where(t.iloc[:, 3] == LEVEL, 2, -1) + t[MARKDOWN] * t[KOREAN]).to_numpy()

    folder = tmp_path_factory.mktemp("host")
    (folder / "index.html").touch()
    (folder / "c.toml").write_text(f"[[expect]]\nfeature = '{SCRIPT}'\nrule = 'never-falls'")
    options = {"y": model(X).round(1), "title": SCRIPT, "config": folder / "c.toml", "jobs": 1}
    report = pdreport.build(model, X, folder / "sub/path", **options)
    pdreport.compare(pdreport.analyze(lambda t: t[KOREAN].to_numpy(), X), report, folder / "sub/compared")
    return folder / "sub/path"


@contextmanager
def watched(browser, base, **settings):
    """A page on which any error, or any request away from `base`, fails the test."""
    page, faults = browser.new_page(**settings), []
    page.on("console", lambda message: message.type == "error" and faults.append(message.text))
    page.on("pageerror", lambda error: faults.append(str(error)))
    # Leaving a page aborts what it was still fetching, such as its icon. A blocked request fails otherwise.
    page.on("requestfailed", lambda request: request.failure == "net::ERR_ABORTED" or faults.append(request.url))
    page.route(lambda url: not url.startswith((base, "blob:", "data:")), lambda route: route.abort())
    yield page
    page.close()
    assert faults == []


@pytest.fixture(params=["file", "http"])
def base(request, site):
    if request.param == "file":
        yield site.as_uri()
        return
    with open_server(site.parents[1], 0) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/sub/path"
        server.shutdown()


def test_every_page_loads_cleanly_runs_nothing_and_fits_a_phone(browser, site):
    with watched(browser, site.parent.as_uri(), viewport={"width": 375, "height": 700}) as page:
        for file in site.parent.rglob("*.html"):
            page.goto(file.as_uri())
            assert page.evaluate("window.ran") is None
            assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)"), file
            assert page.evaluate("document.documentElement.scrollWidth") <= 375, file


def test_names_appear_as_typed(browser, site):
    report = pdreport.load(site)
    with watched(browser, site.as_uri()) as page:
        for feature in report.features:
            page.goto((site / feature.page).as_uri())
            assert page.inner_text("h1") == feature.name
            assert page.title() == f"{feature.name} - {SCRIPT}"
        page.goto((site / "index.html").as_uri())
        assert LEVEL in page.inner_text("article")


def test_search_finds_a_feature_from_a_file_and_under_a_sub_path(browser, base):
    with watched(browser, base) as page:
        page.goto(f"{base}/index.html")
        page.locator(".md-search__input").click()
        page.locator(".md-search-result__meta", has_text="Type to start").wait_for()
        for words, found in (("income", "003"), ("등록금", "002"), ("script", "000")):
            page.fill(".md-search__input", words)
            # The theme searches when a key is released.
            page.keyboard.press("End")
            page.locator(f".md-search-result__link[href*='features/{found}']").first.wait_for()
        assert page.evaluate("window.ran") is None


def test_the_table_sorts_and_filters(browser, site):
    with watched(browser, site.as_uri()) as page:
        page.goto((site / "index.html").as_uri())
        for descending in (True, False):
            page.get_by_role("button", name="Typical move").click()
            sizes = [float(text) for text in page.locator(".sortable td:nth-child(3)").all_inner_texts()]
            assert sizes == sorted(sizes, reverse=descending) and len(set(sizes)) > 1
        page.fill(".sortable input", "등록금")
        assert page.locator(".sortable tbody tr:visible td:first-child").all_inner_texts() == [KOREAN]


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_axe_finds_nothing_wrong_with_our_content(browser, site, scheme):
    script = os.environ.get("PDREPORT_TEST_AXE")
    if not script:
        pytest.skip("PDREPORT_TEST_AXE does not name axe-core's axe.min.js")
    with watched(browser, site.parent.as_uri(), color_scheme=scheme) as page:
        # One page of each kind.
        pages = [*site.glob("*.html"), site / pdreport.load(site).features[0].page, site.parent / "compared/index.html"]
        for file in pages if scheme == "light" else [site / "index.html", *pages[-2:]]:
            page.goto(file.as_uri())
            page.add_script_tag(path=script)
            ours = "body" if file.name == "document.html" else ".md-content"
            found = page.evaluate("ours => axe.run(ours, {preload: false})", ours)["violations"]
            assert [(file.name, each["id"], each["nodes"][0]["html"]) for each in found] == []


@pytest.fixture(scope="module")
def sensors(tmp_path_factory):
    names = ["sensor_17", "sensor_1", "MonthlyCharges", "age<18", "평균등록금(원)", "Female", "idle"]
    X, folder = uniform_table(200, 7).set_axis(names, axis=1), tmp_path_factory.mktemp("sensors") / "r"
    (config := folder.with_name("c.toml")).write_text('[columns.MonthlyCharges]\nname = "The bill"')
    pdreport.build(lambda t: t.to_numpy() @ np.array([5, 4, 3, 2, 2, 2, 0]), X, folder, config=config, jobs=1)
    return folder


def test_search_puts_first_the_feature_of_which_any_part_was_typed(browser, sensors):
    found = {"sensor_1": "sensor_1", "monthly charges": "The bill", "ALE": "Reading a report", "등록": "평균등록금(원)"}
    with watched(browser, sensors.as_uri()) as page:
        page.goto((sensors / "index.html").as_uri())
        page.locator(".md-search__input").click()
        page.locator(".md-search-result__meta", has_text="Type to start").wait_for()
        first = page.locator(".md-search-result__link").first
        for words, name in (found | {"age<18": "age<18"}).items():
            page.fill(".md-search__input", words)
            page.keyboard.press("End")
            first.get_by_role("heading", name=name, exact=True).wait_for(timeout=10_000)
        first.click()
        assert page.inner_text("article h1") == name


def test_the_filter_finds_every_feature_by_either_name_and_says_when_none_is_found(browser, sensors):
    with watched(browser, sensors.as_uri()) as page:
        page.goto((sensors / "index.html").as_uri())
        shown = page.locator(".sortable tbody tr:visible")
        for words, count in ((" monthly CHARGES", 1), ("the bill", 1), ("idle", 1), ("sensor 1", 2), ("zzz", 0)):
            page.fill(".sortable input", words)
            assert shown.count() == count and ("No feature matches" in page.inner_text(".sortable")) == (not count)


def test_a_figure_shows_its_values_and_saves_from_a_file(browser, sensors):
    feature = pdreport.load(sensors).by_name["sensor_1"]
    with watched(browser, sensors.as_uri(), has_touch=True) as page:
        page.goto((sensors / feature.page).as_uri())
        page.locator(".chart img").first.tap()
        at, value = re.findall(r": (\S+)", page.locator(".tip:visible").inner_text().replace("−", "-"))
        assert float(value) == pytest.approx(np.interp(float(at), feature.grid, feature.lead.pd), abs=0.02)
        saved = {}
        for kind in ("PNG", "CSV"):
            with page.expect_download() as download:
                page.get_by_role("button", name=kind).first.click()
            saved[kind] = download.value.path()
        assert imread(saved["PNG"], format="png").std() > 0.02
        assert pd.read_csv(saved["CSV"]).value.tolist() == pytest.approx(feature.lead.pd)


def test_the_first_screen_has_the_figures(browser, churn_site):
    with watched(browser, churn_site.as_uri(), viewport={"width": 1280, "height": 800}) as page:
        page.goto((churn_site / "index.html").as_uri())
        boxes = [image.bounding_box() for image in page.locator("article img").all()]
        assert len(boxes) == 2 and max(box["y"] + box["height"] for box in boxes) < 800


def test_search_works_under_zensical(browser, sensors, tmp_path):
    pytest.importorskip("zensical")
    pdreport.render(sensors, tmp_path / "r", source=tmp_path / "s", jobs=1)
    subprocess.run([sys.executable, "-m", "zensical", "build"], cwd=tmp_path / "s", check=True)
    with watched(browser, tmp_path.as_uri()) as page:
        page.goto((tmp_path / "s/site/guide.html").as_uri())
        page.locator(".md-search__button").click()
        page.keyboard.type("Female", delay=40)
        page.locator("a[href^='file:'][href*='female']").first.wait_for(timeout=10_000)


def test_the_document_prints_to_a_readable_length_with_many_features(browser, tmp_path):
    pypdf = pytest.importorskip("pypdf")
    X = uniform_table(60, 120)
    pdreport.build(lambda t: t.sum(axis=1).to_numpy(), X, tmp_path / "r", y=X.sum(axis=1).round(), grid=2)
    page = browser.new_page(java_script_enabled=False, color_scheme="dark")
    page.goto((tmp_path / "r/document.html").as_uri())
    page.pdf(path=tmp_path / "d.pdf", format="A4")
    page.close()
    pages = pypdf.PdfReader(tmp_path / "d.pdf").pages
    assert 3 <= len(pages) <= 8 and "Signatures" in "".join(each.extract_text() for each in pages[-2:])

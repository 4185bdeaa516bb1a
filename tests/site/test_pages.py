import html
import re
import subprocess
import sys
from urllib.parse import urldefrag

import markdown
import numpy as np
import pandas as pd
import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

import pdreport
from pdreport.site.markdown import inert
from pdreport.site.names import BUNDLE
from pdreport.site.words.voice import printable
from tests.support import churn_model, churn_table, published_text, uniform_table

PIECES = [*"<>&|*_`[](){}!#$\\\"'-+=.:;~^@ \n\t1a가", "<script>", "](x)", "--8<--", "{{x}}", "&amp;", "{: .x }", "==="]


def text_of(file):
    return re.sub(r"\s+", " ", html.unescape(re.sub(r"<[^>]*>", "", file.read_text(encoding="utf-8"))))


@pytest.fixture(scope="module")
def converter():
    listed = yaml.safe_load((BUNDLE / "mkdocs.yml").read_bytes())["markdown_extensions"]
    return markdown.Markdown(extensions=["tables", *listed])


@settings(max_examples=300)
@given(text=st.lists(st.sampled_from(PIECES), min_size=1, max_size=8).map("".join).filter(str.strip))
def test_any_text_stays_text(converter, text):
    places = {"{}": ["p"], "# {}": ["h1"], "- {}": ["ul", "li"], "**[{}](a)**": ["p", "strong", "a"]}
    places["| {} |\n|---|"] = ["table", "thead", "tr", "th", "tbody", "tr", "td"]
    for place, tags in places.items():
        page = converter.reset().convert(place.format(inert(text)))
        assert re.findall(r"<(\w+)", page) == tags
        assert html.unescape(re.sub(r"<[^>]*>", "", page)).strip() == printable(text).strip()


def test_the_overview_leads_with_the_finding(churn_site):
    text = text_of(churn_site / "index.html")
    order = ["predicts spend", "1 of 5 features has a hidden effect: discount.", "but that hides two", "Typical move"]
    assert [text.index(part) for part in order] == sorted(text.index(part) for part in order)


def test_a_hidden_feature_ranks_by_how_far_it_moves_rows(churn_report):
    names = [feature.name for feature in churn_report.ranked]
    assert names.index("discount") < names.index("plan")
    assert churn_report.by_name["discount"].lead.average < churn_report.by_name["plan"].lead.average


def test_every_link_and_image_leads_somewhere(churn_site):
    for page in churn_site.rglob("*.html"):
        content = page.read_text(encoding="utf-8")
        assert all(re.search(r'alt="[^"]{20}', image) for image in re.findall(r"<img[^>]*>", content))
        for link in re.findall(r'(?:href|src)="(?!data:)([^"]*)"', content):
            path, anchor = urldefrag(link)
            target = page.parent / path if path else page
            assert target.is_file(), (page, link)
            assert not anchor or f'id="{anchor}"' in target.read_text(encoding="utf-8")


def test_a_report_with_no_finding_says_so_and_a_mismatch_comes_first(tmp_path):
    X = uniform_table(200, 2)
    pdreport.build(lambda t: t.x0.to_numpy(), X, tmp_path / "r", y=-X.x0.to_numpy(), jobs=1)
    text = text_of(tmp_path / "r/index.html")
    assert text.index("probably do not belong together") < text.index("No hidden effect was found in 2 features.")


def test_evidence_claims_no_more_than_is_known(churn_site, tmp_path):
    assert "may have been trained on these labels" in text_of(churn_site / "features/001-discount.html")
    pdreport.build(
        churn_model, churn_table(), tmp_path / "r", target="spend", held_out=True, features="discount", jobs=1
    )
    assert "Held-out outcomes bear it out" in text_of(tmp_path / "r/features/001-discount.html")


def test_rare_levels_identifiers_and_free_text_are_never_published(tmp_path):
    rng = np.random.default_rng(0)
    X = uniform_table(400, 1).assign(
        town=[*["Smallville"] * 4, *rng.choice(["north", "south"], 396)],
        email=[f"person{i}@example.org" for i in range(400)],
        account_id=rng.integers(7_700_000, 7_700_040, 400),
        remark=[f"a long remark that was typed in about secret{i % 30} today" for i in range(400)],
    )
    X = X.join(pd.get_dummies([*["Zork"] * 2, *rng.choice(["cook", "clerk"], 398)], prefix="job", dtype=int))
    X["dx_Zork"] = np.arange(400) < 3
    X["reference"] = 770_000_000 + 7 * np.arange(400)
    X["patient"] = [f"secret{row % 50}" for row in range(400)]
    (tmp_path / "c.toml").write_text('[columns.town]\nlevels = { Smallville = "Small Ville" }')

    def model(t):
        return (t.x0 * np.where(t.town == "south", 1, -1)).to_numpy()

    options = {"config": tmp_path / "c.toml", "source": tmp_path / "out/source", "summary": tmp_path / "out/s.md"}
    report = pdreport.build(model, X, tmp_path / "out/r", y=model(X), group_by="town", jobs=1, **options)
    assert report.by_name["town"].rare_levels == 1 and report.by_name["x0"].lead.verdict == "hidden"
    private = [
        r"Small ?[Vv]ille",
        r"example\.org",
        r"(?<![.\d])7,?700,?0\d\d",
        r"(?<![.\d])770,?00\d,?\d\d[1-9]",
        r"secret\d",
        "Zork",
    ]
    assert not re.findall("|".join([*private, re.escape(str(tmp_path))]), published_text(tmp_path / "out"))


@pytest.mark.parametrize("column", ["email", "account_id"])
def test_metrics_are_not_given_by_identifier(column):
    X = uniform_table(300, 1).assign(email=[f"p{i}@example.org" for i in range(300)], account_id=np.arange(300) % 30)
    with pytest.raises(pdreport.InputError, match="identifier"):
        pdreport.analyze(lambda t: t.x0.to_numpy(), X, y=X.x0.to_numpy(), drop="email,account_id", group_by=column)


def test_the_card_loads_on_the_hubs_terms_and_its_figures_exist(churn_site):
    card = pytest.importorskip("huggingface_hub").ModelCard.load(churn_site / "model-card/README.md")
    assert card.data.pipeline_tag == "tabular-regression" and card.data.license is None
    assert {result.metric_type for result in card.data.eval_results} >= {"r2", "rmse", "mae"}
    figures = re.findall(r"\]\((figures/[^)]+)\)", card.text)
    assert len(figures) == 2 and all((churn_site / "model-card" / name).read_bytes()[1:4] == b"PNG" for name in figures)
    assert card.text.count("Not yet written") == 1 and "## Intended use" not in card.text
    assert "### By plan" in card.text and "tenure ≤ 12" in card.text


def test_what_people_wrote_reaches_the_site_and_the_card(churn_report, tmp_path):
    finding = churn_report.unreviewed[0][1].id
    (tmp_path / "c.toml").write_text(
        """title = "Spend <b>model</b>"
        [card]
        license = "mit"
        intended_use = "Planning *only*.\\n\\n- one\\n- two"
        [columns.tenure]
        name = "Time with us"
        unit = "months"
        [columns.plan]
        levels = { pro = "Professional" }
        """
    )
    pdreport.review(churn_report, finding, by="A reviewer", note="Known and accepted.", config=tmp_path / "c.toml")
    site = pdreport.render(churn_report, tmp_path / "r", config=tmp_path / "c.toml", jobs=1).parent
    overview, card = text_of(site / "index.html"), text_of(site / "card.html")
    assert all(part in overview for part in ("Spend <b>model</b>", "Time with us ≤ 12 months", "Known and accepted."))
    assert "Planning *only*. one two" in card and "Professional" in card
    assert "license: mit" in (site / "model-card/README.md").read_text(encoding="utf-8")
    assert not pdreport.load(site).unreviewed


@pytest.mark.parametrize("builder", ["mkdocs", "zensical"])
def test_the_source_builds_strictly_with_mkdocs_and_its_successor(churn_report, tmp_path, builder):
    pytest.importorskip(builder)
    pdreport.render(churn_report, tmp_path / "r", source=tmp_path / "source", jobs=1)
    subprocess.run([sys.executable, "-m", builder, "build", "--strict"], cwd=tmp_path / "source", check=True)
    assert "On average discount does nothing" in text_of(tmp_path / "source/site/features/001-discount.html")
    assert (tmp_path / "source/site/figures/calibration.svg").is_file()


def test_a_notebook_shows_the_summary(churn_report):
    assert "1 of 5 features hidden" in churn_report._repr_html_() and "tenure ≤ 12" in repr(churn_report)


def test_a_site_has_no_file_that_would_need_its_address(churn_site):
    assert not [*churn_site.glob("sitemap*"), *churn_site.glob("404*")]

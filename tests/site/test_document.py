import html
import re

import markdown
import pytest

import pdreport
from pdreport.site.markdown import paragraphs
from pdreport.site.pages import card_readme
from tests.support import churn_model, churn_table, uniform_table


def test_the_document_stands_alone_and_holds_the_whole_review(churn_report, tmp_path):
    config = tmp_path / "c.toml"
    config.write_text(
        '[card]\nintended_use = "Uses:\\n- calls\\n- letters"\n[[expect]]\nfeature = "opens"\nrule = "no-effect"\n'
    )
    pdreport.review(churn_report, churn_report.unreviewed[0][1].id, by="A reviewer", note="Expected.", config=config)
    churn_table().to_csv(tmp_path / "t.csv", index=False)
    report = pdreport.build(
        churn_model, tmp_path / "t.csv", tmp_path / "r", target="spend", group_by="plan", config=config, jobs=1
    )
    page = (tmp_path / "r/document.html").read_text(encoding="utf-8")
    assert not re.search(r"<script|<link|href=|src=\"(?!data:)", page) and page.count("<img") >= 5
    wanted = [
        report.data.sha256,
        "hides two groups",
        "By plan",
        "Changing opens has no effect",
        "Reviewed by A reviewer",
    ]
    assert [part for part in (*wanted, "<li>calls</li>", "Weak spots", "Signature") if part not in page] == []


def test_small_features_share_one_line(tmp_path):
    pdreport.build(lambda t: (t.x0 + 1e-3 * t.x1).to_numpy(), uniform_table(200, 4), tmp_path)
    text = (tmp_path / "document.html").read_text(encoding="utf-8")
    assert "Small:</strong> x1, x2 and x3." in text and "<td>x1</td>" not in text


@pytest.mark.parametrize(
    ("given", "metadata"),
    [
        ("Ours+ v2", "license_name: ours-v2\n"),
        ("Apache 2.0", "license: apache-2.0\n"),
        ("Ours only", "license: other\nlicense_name: ours-only\n"),
    ],
)
@pytest.mark.filterwarnings("ignore:The Hub does not list")
def test_the_cards_licence_is_one_that_the_hub_accepts(save, given, metadata):
    config = save(
        f'[card]\nlicense = "{given}"\ndataset = "Our data, 2026"\ncontact = "a@b.org <x> *y* & \\"z\\""', "c.toml"
    )
    readme = card_readme(pdreport.analyze(churn_model, churn_table(), target="spend", config=config))
    assert metadata in readme and "type: our-data-2026" in readme and "&#" not in readme
    assert 'a\\@b.org \\<x\\> \\*y\\* & "z"' in readme


def test_lists_keep_their_nesting_and_wrapped_lines_are_joined():
    text = "Two uses,\nboth ours:\n- Calls to those who\n  may leave\n  - by day\n  - by night\n- Letters\n\nNo other."
    page = html.unescape(markdown.markdown(paragraphs(text))).replace("\n", "")
    nested = "<li>Calls to those who may leave<ul><li>by day</li><li>by night</li></ul></li><li>Letters</li>"
    assert page == f"<p>Two uses, both ours:</p><ul>{nested}</ul><p>No other.</p>"

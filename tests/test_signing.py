"""What people wrote is never lost."""

import re
from concurrent.futures import ThreadPoolExecutor

import pandas as pd
import pytest

import pdreport
from pdreport.config import read_config
from pdreport.site.pages import report_site
from tests.support import churn_model, churn_table, saved_inputs

pytestmark = pytest.mark.filterwarnings("ignore:The config")


def sign(report, config, by, note="Fine."):
    return pdreport.review(report, report.hidden[0][1].id, by=by, note=note, config=config)


def test_reviewers_join_each_other_also_at_the_same_moment(churn_report, tmp_path):
    config, names = tmp_path / "c.toml", [f"Board {number}" for number in range(6)]
    with ThreadPoolExecutor(6) as threads:
        list(threads.map(lambda name: sign(churn_report, config, name), names))
    page = report_site(pdreport.analyze(churn_model, churn_table(seed=1), target="spend", config=config)).pages
    assert all(f"Reviewed by {name}" in page["index.md"] for name in names) and [*tmp_path.iterdir()] == [config]


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
@pytest.mark.parametrize(
    "start",
    [
        'reviewed.old = "fine"\nrows = 500\n',
        "reviewed = {}\nrows = 500",
        'reviewed = { old = "fine" } # ours\nrows = 500\n',
        '\ufeffrows = 500\n[reviewed]\nold = "fine"\n\n# The card\n[card]\ncaveats = """\na\nb"""\n',
    ],
)
def test_signing_leaves_the_rest_of_a_config_as_it_was(churn_report, tmp_path, start, ending):
    config = tmp_path / "c.toml"
    config.write_bytes(start.replace("\n", ending).encode())
    before = read_config(config)
    sign(churn_report, config, "A")
    config.write_bytes(config.read_bytes() + f"{ending}# Names{ending}[columns.plan]{ending}".encode())
    for by, note in (("B", "Agreed."), ("A", "Still fine.")):
        sign(churn_report, config, by, note)
    after, text = read_config(config), config.read_bytes().decode()
    assert (after.options, after.texts.card, after.texts.reviewed) == (
        before.options,
        before.texts.card,
        before.texts.reviewed,
    )
    assert [one.note for one in after.texts.sign_offs.values()] == ["Still fine.", "Agreed."]
    assert all(comment in text for comment in re.findall("#.*", f"{start}\n# Names"))
    assert set(re.findall("\r?\n", text)) == {ending} and text.startswith(start[0])


def test_another_config_adds_to_a_reports_texts_and_its_own_replaces_them(tmp_path):
    card, other, out = tmp_path / "card.toml", tmp_path / "pdreport.toml", tmp_path / "r"
    inputs, words = saved_inputs(tmp_path), 'title = "T"\n[card]\ncaveats = "Few."\n[columns.x0]\nname = "Dose"\n'
    card.write_text(words)
    report = pdreport.build(*inputs, out, config=card, grid=5, jobs=1)
    for text, reviewed in ((None, 1), (words, 0), (None, 1)):
        card.write_text(text) if text else sign(report, card, "A")
        assert len(pdreport.load(pdreport.render(out, config=card, jobs=1).parent).texts.reviewed) == reviewed
    sign(report, other, "B")
    for config in (other, card):
        texts = pdreport.load(pdreport.render(out, config=config, jobs=1).parent).texts
        assert (texts.title, texts.card, texts.labels["x0"].name) == ("T", {"caveats": "Few."}, "Dose")
        assert sorted((one.by, one.lapsed) for one in texts.sign_offs.values()) == [("A", None), ("B", None)]


def test_an_extra_file_to_which_notes_were_added_is_left_alone(tmp_path):
    inputs, rows, summary = saved_inputs(tmp_path), tmp_path / "rows.csv", tmp_path / "pr.md"
    pdreport.analyze(*inputs, export_rows=rows, summary=summary)
    pd.read_csv(rows).assign(notes="call them").to_csv(rows, index=False)
    summary.write_text(summary.read_text(encoding="utf-8") + "My notes", encoding="utf-8")
    both = {"export_rows": tmp_path / "new", "summary": tmp_path / "new"}
    for options in ({"export_rows": rows}, {"summary": summary}, both):
        with pytest.raises(pdreport.InputError, match=r"left alone|its own file"):
            pdreport.analyze(*inputs, **options)

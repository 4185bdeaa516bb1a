"""`report.json` on disk."""

import json
from dataclasses import replace
from itertools import product
from pathlib import Path
from unittest.mock import Mock

import numpy as np
import pytest

import pdreport
from pdreport.report.stored import report_json
from pdreport.site.figures.files import figures_of_card, other_figures, page_figures
from pdreport.site.names import feature_figures
from pdreport.site.pages import card_readme, report_site
from pdreport.site.words.texts import apply_texts


def holds(now, then):
    if isinstance(then, dict):
        return all(key == "format_version" or holds(now[key], part) for key, part in then.items())
    if isinstance(then, list):
        return all(holds(*pair) for pair in zip(now, then, strict=True))
    return now == ("heterogeneous" if then == "erratic" else then)


@pytest.mark.parametrize("release", ["v1", "0.2"])
@pytest.mark.filterwarnings("ignore:The sign-off")
def test_a_stored_report_opens_whole(tmp_path, release):
    """Never regenerate those files: they stand for what users have stored."""
    file = STORED.with_name(f"report-{release}.json")
    report, config = pdreport.load(file), file.with_name(f"pdreport-{release}.toml")
    assert holds(report.to_dict(), json.loads(file.read_bytes()))
    assert "expectation" in [alarm.kind for alarm in report.alarms]
    with pytest.warns(UserWarning, match="broken expectation"):
        page = pdreport.render(file, tmp_path / "r", config=config, fail_on="expectations", jobs=1)
    assert "hides two groups" in page.read_text(encoding="utf-8")
    again = pdreport.load(tmp_path / "r")
    assert (again.alarms, again.overview, again.texts.reviewed) == (
        report.alarms,
        report.overview,
        report.texts.reviewed,
    )


def test_a_real_number_is_written_as_one_whatever_the_arithmetic_gave(churn_report):
    feature = churn_report.features[0]
    texts = [
        report_json(replace(churn_report, features=[replace(feature, effects=[replace(feature.lead, explained=one)])]))
        for one in (1, 1.0)
    ]
    assert texts[0] == texts[1]


@pytest.mark.parametrize(
    ("text", "message"), [('{"format_version": 3}', "Upgrade pdreport"), ("{", "damaged"), ("[]", "damaged")]
)
def test_a_newer_or_damaged_report_is_refused(tmp_path, text, message):
    (tmp_path / "report.json").write_text(text)
    with pytest.raises(pdreport.InputError, match=message):
        pdreport.load(tmp_path)


STORED = Path(__file__).parent.parent / "stored" / "report-v1.json"
TEXT = STORED.read_bytes()
EFFECT = ("features", 1, "effects", 0)


def edited(folder, place, change):
    stored = holder = json.loads(TEXT)
    for key in place[:-1]:
        holder = holder[key]
    holder[place[-1]] = change(holder[place[-1]])
    # Some file systems wait for the disk when a file is written over.
    (folder / "report.json").unlink(missing_ok=True)
    (folder / "report.json").write_text(json.dumps(stored))
    return folder / "report.json"


@pytest.mark.parametrize(
    ("place", "change", "message"),
    [
        (
            ("features", 0, "page"),
            lambda _: "../../../../NOTES.html",
            r"features\[0\].page is '../../../../NOTES.html'",
        ),
        (("features", 0, "page"), lambda _: "features/001-discount.html", "same name or page"),
        (("features", 0, "grid"), lambda grid: grid[:-1], "a grid of 5 values, but a curve of 6"),
        (("features", 0, "grid"), lambda grid: grid[::-1], "in order"),
        (("features", 0, "kind"), lambda _: "date", "date values"),
        ((*EFFECT, "verdict"), lambda _: "hiden", "verdict is 'hiden'.*should be 'hidden'"),
        ((*EFFECT, "id"), lambda _: "`<script>alert(1)</script>", "id is"),
        ((*EFFECT, "id"), lambda _: None, "do not go together"),
        ((*EFFECT, "pd"), lambda pd: [float("nan"), *pd[1:]], r"pd\[0\] is nan"),
        ((*EFFECT, "contrast"), lambda _: [0, 6], "outside its grid"),
        (("pairs", 0, "features"), lambda _: ["plan", "nothing"], "report lacks"),
        (("format_version",), str, "no format_version"),
    ],
)
def test_a_report_that_was_tampered_with_is_refused_and_nothing_is_written(tmp_path, place, change, message):
    file = edited(tmp_path, place, change)
    with pytest.raises(pdreport.InputError, match=message):
        pdreport.render(file, tmp_path / "a/b/c/out")
    assert list(tmp_path.iterdir()) == [file]


def places(part, place=()):
    """Every place in a JSON value, with only the first item of each list."""
    inside = part.items() if isinstance(part, dict) else enumerate(part[:1]) if isinstance(part, list) else ()
    for key, each in inside:
        yield (*place, key)
        yield from places(each, (*place, key))


CHANGES = [*(lambda _, value=value: value for value in (None, "x", -1, 10**400, 0.5, [], {})), lambda part: [part]]


def test_any_edit_is_refused_or_can_be_shown(tmp_path):
    """Pages are written for a seeded part of the edits that are let through, and figures for a few of those."""
    rng, refused = np.random.default_rng(0), []
    for place, change in product(places(json.loads(TEXT)), CHANGES):
        try:
            report = pdreport.load(edited(tmp_path, place, change))
        except pdreport.InputError:
            refused.append(place)
            continue
        if rng.random() > 0.05:
            continue
        report = apply_texts(report, replace(report.texts, reviewed={}), Mock(), {})
        assert report_site(report).pages and card_readme(report) and repr(pdreport.compare(report, report))
        if rng.random() < 0.05:
            assert page_figures(report, feature_figures(report)) and other_figures(report) and figures_of_card(report)
    assert len(refused) > 500


def test_a_file_name_that_is_not_unicode_survives(tmp_path):
    assert pdreport.load(edited(tmp_path, ("data", "file"), lambda _: "caf\udce9.csv")).data.file == "caf\udce9.csv"

"""`report.json` on disk."""

import json
from pathlib import Path

import pytest

import pdreport


def test_the_stored_version_1_report_opens_whole(tmp_path):
    """Never regenerate that file: it stands for what users have stored."""
    file = Path(__file__).parent.parent / "stored" / "report-v1.json"

    def holds(now, then):
        if isinstance(then, dict):
            return all(key == "format_version" or holds(now[key], part) for key, part in then.items())
        if isinstance(then, list):
            return all(holds(*pair) for pair in zip(now, then, strict=True))
        return now == then

    assert holds(pdreport.load(file).to_dict(), json.loads(file.read_bytes()))
    page = pdreport.render(file, tmp_path / "r", config=file.with_name("pdreport-v1.toml"), jobs=1)
    assert "hides two groups" in page.read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("text", "message"), [('{"format_version": 2}', "Upgrade pdreport"), ("{", "damaged"), ("[]", "damaged")]
)
def test_a_newer_or_damaged_report_is_refused(tmp_path, text, message):
    (tmp_path / "report.json").write_text(text)
    with pytest.raises(pdreport.InputError, match=message):
        pdreport.load(tmp_path)

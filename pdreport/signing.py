"""Writing a sign-off into `pdreport.toml`, with all else in the file left as it was."""

import json
from dataclasses import asdict
from datetime import date
from pathlib import Path

import tomlkit

from pdreport.config import read_config
from pdreport.errors import InputError, did_you_mean
from pdreport.report.likeness import claim_of
from pdreport.report.schema import Report
from pdreport.site.folder import write_whole
from pdreport.site.words.review import as_read
from pdreport.site.words.voice import Voice


def sign_off(report: Report, finding: str, by: str, note: str, config: Path) -> list[str]:
    """Returns what was approved, in words."""
    found = {str(effect.id): (feature, effect) for feature, effect in report.findings}
    if finding not in found:
        hidden = ", ".join(str(effect.id) for _, effect in report.unreviewed) or "none"
        raise InputError(
            f"The report has no finding {finding!r}.{did_you_mean(finding, found)} Those that await review: {hidden}."
        )
    if not (by.strip() and note.strip()):
        raise InputError("A sign-off says who gave it and why. Give both --by and --note some text.")
    text = ""
    if config.exists():
        read_config(config)
        text = config.read_bytes().decode("utf-8-sig")
    approved, document = as_read(Voice(report), *found[finding]), tomlkit.parse(text)
    record = json.dumps(asdict(claim_of(report, *found[finding])), ensure_ascii=False, separators=(",", ":"))
    entry = tomlkit.table()
    entry.update(by=by.strip(), date=date.today(), note=note.strip())
    lines = tomlkit.array().multiline(True)
    lines.extend(approved)
    entry["approved"] = lines
    entry["record"] = tomlkit.string(record, literal="'" not in record and record.isprintable())
    reviewed = document.setdefault("reviewed", tomlkit.table(is_super_table=True))
    reviewed.pop(finding, None)
    reviewed[finding] = entry
    write_whole(config, [tomlkit.dumps(document)])
    return approved

"""Writing a sign-off into `pdreport.toml`, with all else in the file left as it was."""

import json
import tomllib
from dataclasses import asdict
from datetime import date
from pathlib import Path
from typing import Any

import tomlkit
from tomlkit.items import InlineTable

from pdreport.config import read_config
from pdreport.errors import InputError, did_you_mean
from pdreport.report.review import claim_of, free_name
from pdreport.report.schema import Report
from pdreport.site.folder import alone_with, write_whole
from pdreport.site.words.review import as_read
from pdreport.site.words.voice import Voice


def sign_off(report: Report, finding: str, by: str, note: str, config: Path) -> list[str]:
    """Returns what was approved, in words."""
    found = {str(effect.id): (feature, effect) for feature, effect in report.findings}
    if finding not in (*found, "model"):
        hidden = ", ".join(str(effect.id) for _, effect in report.unreviewed) or "none"
        raise InputError(
            f"The report has no finding {finding!r}.{did_you_mean(finding, [*found, 'model'])} "
            f"Those that await review: {hidden}. The id 'model' approves the model as a whole."
        )
    if not (by.strip() and note.strip()):
        raise InputError("A sign-off says who gave it and why. Give both --by and --note some text.")
    entry: dict[str, Any] = {"by": by.strip(), "date": date.today(), "note": note.strip()}
    if finding in found:
        record = json.dumps(asdict(claim_of(report, *found[finding])), ensure_ascii=False, separators=(",", ":"))
        approved = as_read(Voice(report), *found[finding])
        entry |= {"approved": approved, "record": record}
    elif report.model.mark:
        approved = [f"The model in {report.model.file}, and no other file."]
        entry["model"] = report.model.mark
    else:
        raise InputError(
            "An approval is for one model file, and this report was built from none. Build it from the file."
        )
    with alone_with(config):
        _write_entry(config, finding, entry)
    return approved


def _write_entry(config: Path, name: str, entry: dict[str, Any]) -> None:
    """A reviewer's own earlier entry is renewed, and anyone else's stays."""
    text = ""
    if config.exists():
        read_config(config)
        text = config.read_bytes().decode()
    mark, ending = "\ufeff" * text.startswith("\ufeff"), "\r\n" if "\r\n" in text else "\n"
    text = text.removeprefix(mark).replace("\r\n", "\n")
    wanted = tomllib.loads(text)
    reviewed = wanted.setdefault("reviewed", {})
    own = [
        key
        for key, one in reviewed.items()
        if isinstance(one, dict) and all(one.get(part) == entry.get(part) for part in ("by", "model"))
    ]
    name = free_name(name, reviewed.keys() - own)
    written = _with_entry(text, name, entry)
    reviewed[name] = entry
    try:
        if tomllib.loads(written) != wanted:
            raise ValueError("the rest of it would change")
    except ValueError as error:
        raise InputError(
            f"The sign-off cannot be added to {config} ({error}), which was left alone. "
            "Give its sign-offs a [reviewed] section at the end of the file, and try again."
        ) from error
    write_whole(config, [mark + written.replace("\n", ending)])


def _with_entry(text: str, name: str, entry: dict[str, Any]) -> str:
    """A new section goes at the very end, where it can take in no other key."""
    document, shown = tomlkit.parse(text), dict(entry)
    reviewed = document.get("reviewed", {})
    if record := entry.get("record"):
        shown["approved"] = tomlkit.array().multiline(True)
        shown["approved"].extend(entry["approved"])
        shown["record"] = tomlkit.string(record, literal="'" not in record and record.isprintable())
    if name in reviewed:
        reviewed[name].update(shown)
    elif isinstance(reviewed, InlineTable):
        reviewed[name] = tomlkit.inline_table()
        reviewed[name].update(entry)
    else:
        return "\n".join(
            [*filter(None, [text.removesuffix("\n") + "\n" * bool(text)]), tomlkit.dumps({"reviewed": {name: shown}})]
        )
    return tomlkit.dumps(document)

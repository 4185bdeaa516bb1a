"""`report.json` on disk."""

import json
from pathlib import Path

from pdreport.errors import InputError
from pdreport.report import FORMAT_VERSION, Report

REPORT_NAME = "report.json"


def report_json(report: Report) -> str:
    return json.dumps(report.to_dict(), ensure_ascii=False, allow_nan=False, separators=(",", ":")) + "\n"


def report_folder(path: Path) -> Path:
    """The folder of a stored report, given either it or its file."""
    return path.parent if path.is_file() else path


def read_report(path: Path) -> Report:
    file = path / REPORT_NAME if path.is_dir() else path
    advice = "Give a folder that `pdreport build` wrote."
    try:
        stored = json.loads(file.read_bytes())
        version = stored["format_version"]
        if version <= FORMAT_VERSION:
            return Report.from_dict(stored)
    except OSError as error:
        raise InputError(f"Cannot read the report {file}: {error.strerror}. {advice}") from error
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise InputError(f"{file} is damaged, or is not a pdreport report ({error}). {advice}") from error
    raise InputError(
        f"{file} has format version {version}, and this pdreport reads up to {FORMAT_VERSION}. Upgrade pdreport."
    )

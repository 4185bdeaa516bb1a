"""Replacing an output folder whole, and never destroying anything that pdreport did not write."""

import json
import os
import re
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from secrets import token_hex

from filelock import FileLock, Timeout

from pdreport.errors import InputError

MANIFEST = ".pdreport"
"""Marks a folder as pdreport's own, and lists the files that the next build may replace."""
_FIGURE = re.compile(r"(model-card/)?figures/(map|calibration|pair-\d+|\d{3,}[\w-]*-\d+-[a-z]+)\.(svg|png)")


def check_replaceable(out: Path, kind: str) -> None:
    """Refuse unless the folder is absent, empty, or earlier output of the same kind."""
    if out.exists() and not out.is_dir():
        raise InputError(f"{out} is a file; expected a folder for the {kind}. Choose another.")
    earlier = _earlier(out)
    if earlier and earlier[0] != kind:
        raise InputError(
            f"{out} holds a pdreport {earlier[0]}, which a {kind} must not replace. Choose another folder."
        )
    strangers = [] if earlier or not out.exists() else sorted(p.name for p in out.iterdir() if p.name[0] != ".")
    if strangers:
        raise InputError(
            f"{out} is not empty (it holds {strangers[0]!r}) and is not a pdreport {kind}, so it was left alone. "
            "Choose a new or empty folder."
        )
    parent = next(folder for folder in out.resolve().parents if folder.exists())
    if not parent.is_dir() or not os.access(parent, os.W_OK):
        raise InputError(f"Cannot write {out}: {parent} is not a writable folder. Choose another place.")


@contextmanager
def replacing(out: Path, kind: str) -> Iterator[tuple[Path, Path]]:
    """Yield a folder to fill and one for scratch. If the block ends well, the first becomes `out`.

    Files that someone else has put in `out` are carried over.
    """
    out = out.resolve()
    work = out.with_name(f".{out.name}.pdreport")
    new, old, scratch = work / "new", work / "old", work / "scratch"
    with _writing(out), _alone(work, out):
        _tidy(work, out)
        try:
            check_replaceable(out, kind)
            new.mkdir()
            scratch.mkdir()
            yield new, scratch
            (new / MANIFEST).write_text(json.dumps({"kind": kind, "files": sorted(_files(new))}), encoding="utf-8")
            if out.exists():
                _carry_over(out, new)
                standing_in = Path.cwd() == out
                out.rename(old)
                new.rename(out)
                if standing_in:
                    os.chdir(out)
            else:
                new.rename(out)
        finally:
            _tidy(work, out)


def write_whole(path: Path, pieces: Iterable[str]) -> None:
    """Write a text file so that it is either all there or as it was."""
    temporary = path.with_name(f".{path.name}.{token_hex(4)}")
    with _writing(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with temporary.open("w", encoding="utf-8", errors="replace", newline="") as file:
                file.writelines(pieces)
            temporary.replace(path)
        finally:
            temporary.unlink(missing_ok=True)


@contextmanager
def _writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(
            f"Cannot write {path}: {error.strerror or error}. What was there is unchanged. "
            "Free some space, or choose a place that you can write to."
        ) from error


@contextmanager
def _alone(work: Path, out: Path) -> Iterator[None]:
    """The system drops the lock when its process dies, so a killed build blocks nobody."""
    work.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(work / "lock").acquire(timeout=0)
    except Timeout:
        raise InputError(f"Another build is writing {out}. Wait for it to end, or choose another folder.") from None
    with lock:
        try:
            yield
        finally:
            if out.exists() or not (work / "old").exists():
                shutil.rmtree(work, ignore_errors=True)


def _tidy(work: Path, out: Path) -> None:
    """Also undoes a swap that was stopped between its two renames."""
    if (work / "old").exists() and not out.exists():
        (work / "old").rename(out)
    for name in ("new", "old", "scratch"):
        shutil.rmtree(work / name, ignore_errors=True)


def _earlier(out: Path) -> tuple[str, set[str]] | None:
    """The kind of earlier output that a folder holds, and its files."""
    try:
        if (out / MANIFEST).exists():
            manifest = json.loads((out / MANIFEST).read_bytes())
            return manifest["kind"], set(manifest["files"])
        # Archives and uploads often drop dotfiles, so a report is also known by its content.
        stored = json.loads((out / "report.json").read_bytes())
        pages = {feature["page"] for feature in stored["features"]}
        files = _files(out)
        # Someone's own folder may hold a copy of report.json, and that does not make it a report.
        whole = pages <= files or all(name == "report.json" or name[0] == "." for name in files)
        if "pdreport" not in stored["versions"] or not whole:
            return None
        return "report", pages | {name for name in files if _FIGURE.fullmatch(name)}
    except (OSError, ValueError, KeyError, TypeError):
        return None


def _carry_over(out: Path, new: Path) -> None:
    _, ours = _earlier(out) or ("", set())
    for name in _files(out) - ours:
        if not (new / name).exists():
            (new / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(out / name, new / name, follow_symlinks=False)
    for folder in out.rglob("*"):
        if folder.is_dir() and not folder.is_symlink() and not any(folder.iterdir()):
            (new / folder.relative_to(out)).mkdir(parents=True, exist_ok=True)


def _files(folder: Path) -> set[str]:
    return {path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_symlink() or not path.is_dir()}

"""Replacing the files in an output folder all together, and never destroying anything that pdreport did not write.

The folder itself stays, with its mode and its owner: it may be a mount point, or where the user's shell is.
"""

import csv
import errno
import json
import logging
import os
import re
import shutil
import zlib
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from secrets import token_hex
from typing import Any

from filelock import FileLock, SoftFileLock, Timeout

from pdreport.errors import InputError, cause
from pdreport.options import Options

MANIFEST = ".pdreport"
"""Marks a folder as pdreport's own, and lists the files that the next build may replace."""
_OPTIONAL = re.compile(
    r"(model-card/)?figures/(map|calibration|overview|small|roc|gains|[a-z]+-\d+|\d{3,}-[\w-]*)\.(svg|png|js)"
    r"|(accuracy|expectations|groups-\d+|features/(small|\d{3,}[\w-]*))\.html"
)
WORK = ".pdreport-work"
"""Inside the folder, while a build writes."""

_log = logging.getLogger(__name__)
_ADDED = "added.json"
"""In the work folder during a swap, and only then: the files that were not there before."""

EXPORTED = ["row", "id", "finding", "feature", "output", "group", "rule", "from", "to", "change", "slope"]
EXPLANATION = "<!-- pdreport explanation -->\n"
"""The last line of such a page."""
_SUMMARY = "<!-- pdreport"
_WAIT_SECONDS = 60


_REMEDIES = {
    **dict.fromkeys([errno.ENOSPC, errno.EDQUOT, errno.EFBIG], "Free some space, or choose another disk."),
    **dict.fromkeys([errno.EACCES, errno.EPERM, errno.EROFS], "Choose a place that you can write to."),
    errno.ENAMETOOLONG: "Choose a shorter name.",
    errno.EMFILE: "Raise the limit on open files.",
}


def check_destinations(options: Options, inputs: list[Any], *, site: bool = True) -> None:
    """Refuse, before any work, outputs that would destroy something or publish private rows."""
    folders = {"report": options.out, "site source": options.source} if site else {}
    places = [folder.resolve() for folder in folders.values() if folder]
    for kind, folder in folders.items():
        if folder:
            check_replaceable(folder, kind)
    if len(places) == 2 and (places[0].is_relative_to(places[1]) or places[1].is_relative_to(places[0])):
        raise InputError(f"--source {options.source} overlaps the report {options.out}. Give each its own folder.")
    read = {Path(each).resolve() for each in inputs if isinstance(each, str | PathLike)}
    if options.export_rows and options.summary and options.export_rows.resolve() == options.summary.resolve():
        raise InputError(f"--export-rows and --summary both name {options.summary}. Give each its own file.")
    for option, path in (("--export-rows", options.export_rows), ("--summary", options.summary)):
        if path:
            check_extra_file(option, path, read)
    if options.export_rows and any(options.export_rows.resolve().is_relative_to(place) for place in places):
        raise InputError(
            f"--export-rows {options.export_rows} is inside a folder that gets published, and it names private rows. "
            "Choose a place outside."
        )


def check_replaceable(out: Path, kind: str) -> None:
    """Refuse unless the folder is absent, empty, or earlier output of the same kind."""
    with _writing(out):
        if out.exists() and not out.is_dir():
            raise InputError(f"{out} is a file; expected a folder for the {kind}. Choose another.")
        nearest = next(folder for folder in (out.resolve(), *out.resolve().parents) if folder.exists())
        if not nearest.is_dir() or not os.access(nearest, os.W_OK | os.X_OK):
            raise InputError(f"Cannot write {out}: {nearest} is not a writable folder. Choose another place.")
        if (out / WORK / _ADDED).exists():
            # A swap was killed halfway. The folder is judged again once that has been undone.
            return
        earlier = _earlier(out)
        strangers = [] if earlier or not out.exists() else sorted(p.name for p in out.iterdir() if p.name[0] != ".")
    if earlier and earlier[0] != kind:
        raise InputError(
            f"{out} holds a pdreport {earlier[0]}, which a {kind} must not replace. Choose another folder."
        )
    if strangers:
        raise InputError(
            f"{out} is not empty (it holds {strangers[0]!r}) and is not a pdreport {kind}, so it was left alone. "
            "Choose a new or empty folder."
        )


@contextmanager
def replacing(out: Path, kind: str) -> Iterator[tuple[Path, Path]]:
    """Yield a folder to fill and one for scratch. If the block ends well, the first's files replace those of `out`."""
    check_replaceable(out, kind)
    out = out.resolve()
    work = out / WORK
    with _writing(out), _alone(out):
        _undo(out)
        try:
            check_replaceable(out, kind)
            (work / "new").mkdir()
            (work / "scratch").mkdir()
            yield work / "new", work / "scratch"
            _swap(out, kind)
        finally:
            _undo(out)


def write_whole(path: Path, pieces: Iterable[str]) -> None:
    """Write a text file so that it is either all there or as it was. It keeps its mode, and a link to it stays."""
    with _writing(path):
        real = path.resolve()
        temporary = real.with_name(f".pdreport-{token_hex(4)}")
        real.parent.mkdir(parents=True, exist_ok=True)
        try:
            with temporary.open("w", encoding="utf-8", errors="replace", newline="") as file:
                if real.exists():
                    shutil.copymode(real, temporary)
                file.writelines(pieces)
            temporary.replace(real)
        finally:
            temporary.unlink(missing_ok=True)


@contextmanager
def _writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        where = f" ({error.filename})" if error.filename else ""
        remedy = _REMEDIES.get(error.errno or 0, "Mend that and try again, or choose another place.")
        raise InputError(
            f"Cannot write {path}: {error.strerror or error}{where}. What was there is unchanged. {remedy}"
        ) from error


@contextmanager
def _alone(out: Path) -> Iterator[None]:
    """The system drops the lock when its process dies, so a killed build blocks nobody."""
    work, created = out / WORK, [folder for folder in (out, *out.parents) if not folder.exists()]
    if work.is_symlink():
        raise InputError(f"{work} is a link, which pdreport does not write through. Remove it.")
    work.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(work / "lock").acquire(timeout=0)
    except Timeout:
        raise InputError(f"Another build is writing {out}. Wait for it to end, or choose another folder.") from None
    try:
        with lock:
            yield
    finally:
        if not (work / _ADDED).exists():
            shutil.rmtree(work, ignore_errors=True)
        _remove_empty(created)


def _swap(out: Path, kind: str) -> None:
    """Each old file is put aside as its successor moves in, so that `_undo` can put it back."""
    work = out / WORK
    new, old = work / "new", work / "old"
    coming, there = _files(new), _files(out)
    (new / MANIFEST).write_text(json.dumps({"kind": kind, "files": sorted(coming)}), encoding="utf-8")
    coming.add(MANIFEST)
    _, ours = _earlier(out) or ("", set())
    stale = (ours & there) - coming
    _check_way(out, coming)
    write_whole(work / _ADDED, [json.dumps(sorted(coming - there))])
    for folder in {Path(name).parent for name in coming | stale}:
        (old / folder).mkdir(parents=True, exist_ok=True)
        (out / folder).mkdir(parents=True, exist_ok=True)
    for name in sorted(coming | stale):
        if name in there:
            (out / name).replace(old / name)
        if name in coming:
            (new / name).replace(out / name)
    (work / _ADDED).unlink()
    _remove_empty(out / folder for name in stale for folder in Path(name).parents[:-1])


def _check_way(out: Path, coming: set[str]) -> None:
    """A link in the place of one of our folders would lead files out of the output folder."""
    folders = {out / folder for name in coming for folder in Path(name).parents[:-1]}
    blocked = [path for path in folders if path.is_symlink() or path.is_file()]
    blocked += [out / name for name in coming if (out / name).is_dir() and not (out / name).is_symlink()]
    if blocked:
        raise InputError(f"{min(blocked)} is not pdreport's, and stands where its own files go. Move or rename it.")


def _undo(out: Path) -> None:
    """Take back a swap that did not finish, even one that was killed, and clear the work folder."""
    work = out / WORK
    if (work / _ADDED).exists():
        added, kept = _files(out) & set(json.loads((work / _ADDED).read_bytes())), _files(work / "old")
        _check_way(out, kept)
        for name in added:
            (out / name).unlink()
        for name in kept:
            (work / "old" / name).replace(out / name)
        _remove_empty(out / path.relative_to(work / "new") for path in (work / "new").rglob("*"))
        (work / _ADDED).unlink()
    for name in ("new", "old", "scratch"):
        shutil.rmtree(work / name, ignore_errors=True)


def _remove_empty(folders: Iterable[Path]) -> None:
    for folder in sorted(set(folders), reverse=True):
        if folder.is_dir() and not folder.is_symlink() and not any(folder.iterdir()):
            folder.rmdir()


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
        return "report", pages | {name for name in files if _OPTIONAL.fullmatch(name)}
    except (OSError, ValueError, KeyError, TypeError) as error:
        _log.debug("%s holds no earlier output (%s).", out, cause(error))
        return None


def _files(folder: Path) -> set[str]:
    """All that is not a folder, links included. Hidden folders, such as the work folder or .git, are passed over."""
    found: set[str] = set()
    for place, folders, files in os.walk(folder):
        links = [name for name in folders if Path(place, name).is_symlink()]
        folders[:] = [name for name in folders if name[0] != "."]
        found.update(Path(place, name).relative_to(folder).as_posix() for name in (*files, *links))
    return found


def check_extra_file(option: str, path: Path, read: Collection[Path] = ()) -> None:
    """Refuse unless it is absent, empty, or as that option wrote it."""
    ours = not path.exists()
    if path.is_file() and path.resolve() not in read:
        with path.open(encoding="utf-8-sig", errors="replace", newline="") as file:
            ours = _is_summary(file.read()) if option == "--summary" else _is_export(file)
    if not ours or path.resolve() in read:
        raise InputError(
            f"{option} {path} is an input of this build, or holds something that {option} did not write. "
            "It was left alone. Choose a new file."
        )


def check_private_page(path: Path, report: Path) -> None:
    """Refuse a place that gets published, and any file that is not an earlier such page."""
    with _writing(path):
        if any(folder == report.resolve() or _earlier(folder) for folder in path.resolve().parents):
            raise InputError(
                f"{path} is in a report's folder, which gets published, and it holds one row's values. "
                "Choose a place outside with -o."
            )
        if path.exists() and not (path.is_file() and path.read_bytes().strip().endswith(EXPLANATION.strip().encode())):
            raise InputError(f"{path} is not an earlier explanation, so it was left alone. Name a new file with -o.")


def sealed(summary: str) -> str:
    """With a last line that shows any later edit."""
    return f"{summary}{_SUMMARY} {zlib.crc32(summary.encode(errors='replace')):08x} -->\n"


def _is_summary(text: str) -> bool:
    body, seal, _ = text.replace("\r\n", "\n").rpartition(_SUMMARY)
    # The first summaries have only the opening mark.
    return not text or (bool(seal) and (sealed(body) == text.replace("\r\n", "\n") or not body))


def _is_export(file: Iterable[str]) -> bool:
    """With our columns and no other, in any row."""
    try:
        rows = csv.reader(file)
        header = next(rows, EXPORTED)
        known = header in (EXPORTED, [name for name in EXPORTED if name != "id"])
        return known and all(len(row) == len(header) for row in rows)
    except csv.Error as error:
        _log.debug("It is no file of exported rows (%s).", error)
        return False


@contextmanager
def alone_with(path: Path) -> Iterator[None]:
    """Wait for any other pdreport that is changing that file."""
    lock = path.resolve().with_name(f".{path.name}.lock")
    with _writing(path):
        try:
            with SoftFileLock(lock, timeout=_WAIT_SECONDS):
                yield
        except Timeout:
            raise InputError(f"Another command is changing {path}. If none is running, delete {lock}.") from None

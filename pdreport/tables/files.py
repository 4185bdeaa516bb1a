"""What model files and table files share: checks that come before reading, hashes and compression."""

import bz2
import gzip
import hashlib
import lzma
import os
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from pdreport.errors import InputError, did_you_mean

_HEAD_BYTES = 4096

_UNPACKERS: dict[bytes, Callable[..., Any]] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh\d1AY": bz2.open,
    rb"\xfd7zXZ": lzma.open,
}

SWAPPED = "The model comes first, then the table: pdreport build MODEL DATA."


@dataclass(frozen=True)
class Origin:
    """Where an input came from. Both fields are None for an object given in Python."""

    file: str | None
    """The file's name without its folder."""
    sha256: str | None


def path_of(source: Any) -> Path | None:
    """The path that an argument gives, or None for an object."""
    return Path(source).expanduser() if isinstance(source, str | os.PathLike) else None


def first_bytes(path: Path, role: str) -> bytes:
    """The start of a file that exists, can be read and holds something. `role` is "model" or "data"."""
    try:
        if not path.exists():
            near = did_you_mean(path.name, (other.name for other in path.parent.glob("*")))
            raise InputError(f"The {role} file {path} does not exist.{near or ' Check the path.'}")
        if not path.is_file():
            raise InputError(
                f"The {role} path {path} is a folder or a pipe. Give the path of a saved file, or of a folder that "
                f"holds {'an MLmodel file' if role == 'model' else '.parquet files'}."
            )
        with path.open("rb") as stream:
            head = stream.read(_HEAD_BYTES)
    except OSError as error:
        raise InputError(f"The {role} file {path} cannot be read: {error.strerror}.") from error
    if not head:
        raise InputError(f"The {role} file {path} is empty. Save or download it again.")
    if head.startswith(b"version https://git-lfs"):
        raise InputError(
            f"The {role} file {path} is a Git LFS pointer, not the file itself. Fetch it with `git lfs pull`."
        )
    return head


def open_unpacked(path: Path) -> IO[bytes]:
    """The file's content, whether it is plain or packed with gzip, bzip2 or xz."""
    with path.open("rb") as stream:
        head = stream.read(8)
    opener = next((opener for magic, opener in _UNPACKERS.items() if re.match(magic, head)), open)
    unpacked: IO[bytes] = opener(path, "rb")
    return unpacked


def files_in(folder: Path, pattern: str = "*") -> list[Path]:
    """In order, without what tools keep beside them under names such as _temporary and .crc."""
    found = (path for path in sorted(folder.rglob(pattern)) if path.is_file())
    return [path for path in found if not any(part.startswith(("_", ".")) for part in path.relative_to(folder).parts)]


def split_key(path: Path) -> tuple[Path, str | None]:
    """FILE:NAME as the file and the name in it."""
    name, _, key = path.name.rpartition(":")
    return (path.with_name(name), key) if name and key and not path.exists() else (path, None)


def origin_of(source: Any) -> Origin:
    """A folder's hash is that of its files' hashes."""
    given = path_of(source)
    if given is None:
        return Origin(None, None)
    path, _ = split_key(given)
    if path.is_dir():
        return Origin(path.resolve().name, hashlib.sha256("".join(map(_hash, files_in(path))).encode()).hexdigest())
    return Origin(given.name, _hash(path))


def _hash(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()

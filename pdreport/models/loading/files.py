"""Opening a model file with the loader that its first bytes call for, and comparing the versions that saved it."""

import json
import logging
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from pdreport.errors import InputError, cause, quoted
from pdreport.models.libraries import LIBRARIES
from pdreport.models.libraries.base import uncallable
from pdreport.models.loading.mlflow import read_logged
from pdreport.models.loading.own_code import defined_in, lent_to_main
from pdreport.options import Options, split_names
from pdreport.tables.files import SWAPPED, first_bytes, open_unpacked, path_of, split_key

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class VersionGap:
    package: str
    saved: str
    installed: str
    unsafe: bool
    """The model may load and then predict wrongly, with no error."""

    @property
    def note(self) -> str:
        return f"The model was saved with {self.package} {self.saved} and run with {self.installed}."

    @property
    def advice(self) -> str:
        return (
            f"The model was saved with {self.package} {self.saved}, but {self.installed} is installed. Run "
            f"pdreport where the model was trained, or `pip install {self.package}=={self.saved}`."
        )


def _version_gaps(content: bytes) -> tuple[VersionGap, ...]:
    """The libraries whose release differs from the one named in a model file's unpacked bytes."""
    found = []
    for library in LIBRARIES:
        saved = library.saved_version(content)
        if saved and library.name and library.package and find_spec(library.name):
            installed = import_module(library.name).__version__
            if _release(saved) != _release(installed):
                # An older library ignores what it does not know.
                unsafe = _release(saved) > _release(installed) or library.misreads(_release(saved), content)
                found.append(VersionGap(library.package, saved, installed, unsafe))
    return tuple(found)


def _release(version: str) -> list[int]:
    return [int(part) for part in re.findall(r"\d+", version)[:2]]


# Enough to reach the version of the first estimator in a file, without holding a huge forest twice.
_SEARCHED_BYTES = 64 * 2**20

_NETWORKS = {".pt", ".pth", ".onnx", ".h5", ".keras", ".safetensors", ".tflite"}
_FORMATS = "pickle, joblib, cloudpickle, skops, or the own format of LightGBM, XGBoost or CatBoost"


@dataclass(frozen=True)
class Loaded:
    model: Any
    version_gaps: tuple[VersionGap, ...] = ()
    columns: tuple[str, ...] = ()
    """The names of its inputs, where they were saved beside it."""

    @property
    def advice(self) -> str:
        """What to add to an error that a difference of versions may have caused."""
        return "".join(f" {gap.advice}" for gap in self.version_gaps)

    @contextmanager
    def inspecting(self) -> Iterator[None]:
        """Reading a model's attributes fails if it is not fitted, or comes from another version."""
        try:
            yield
        except InputError:
            raise
        except Exception as error:
            advice = self.advice or " It must be fitted, with the library version that is installed."
            raise uncallable(f"The model's inputs cannot be read from it ({cause(error)}).{advice}") from error


def code_files(model: Any, options: Options) -> list[Path]:
    """The user's Python files that loading and running the model may import."""
    paths = [
        split_key(path)[0]
        for path in map(path_of, [model, options.prepare, *options.before, *options.other_fit])
        if path
    ]
    folders = [path.parent if path.name == "MLmodel" else path for path in paths]
    logged = [folder / "code" / "*" for folder in folders if (folder / "MLmodel").is_file()]
    return [*options.imports, *(path for path in paths if path.suffix == ".py"), *logged]


def load_model(source: Any, options: Options) -> Loaded:
    """What a file holds, be it a model, a step or several of them. FILE:KEY is left to the caller."""
    given = path_of(source)
    if given is None:
        return Loaded(source)
    path, name = split_key(given)
    if path.suffix == ".py":
        return Loaded(defined_in(path, name))
    if logged := read_logged(path):
        trusting = options.model_copy(update={"trust": options.trust + logged.trusted})
        return replace(_load_file(logged.file, trusting), columns=logged.columns)
    if (path / "predictor.pkl").is_file():
        raise uncallable(f"{path} is an AutoGluon folder.")
    return _load_file(path, options)


def _load_file(path: Path, options: Options) -> Loaded:
    head = first_bytes(path, "model")
    differing = _version_gaps(_content(path, head))
    if unsafe := [gap.advice for gap in differing if gap.unsafe]:
        raise InputError(*(f"{advice} This version could predict wrongly with no error." for advice in unsafe))
    with lent_to_main(options.imports):
        try:
            return Loaded(_open(path, head, options), differing)
        except InputError:
            raise
        except Exception as error:
            raise InputError(_explain(error, path, head, Loaded(None, differing).advice)) from error


def _open(path: Path, head: bytes, options: Options) -> Any:
    for library in LIBRARIES:
        if library.opens(head):
            return library.load(path)
    if path.suffix.lower() in _NETWORKS:
        raise uncallable(f"{path} is a neural network's own file.")
    if re.match(rb"(binf)?.{100,300}gb(tree|linear)", head, re.DOTALL) and not head.startswith((b"\x80", b"{")):
        raise InputError(
            f"{path} is in XGBoost's old binary format. With a release before 3.1, convert it: "
            f"xgboost.Booster(model_file={str(path)!r}).save_model('model.json')."
        )
    if head.startswith(b"PK"):
        return _open_skops(path, options)
    if path.suffix.lower() == ".json":
        return json.loads(path.read_bytes())
    if path.suffix.lower() == ".txt" and path in map(path_of, options.before):
        return [line for line in path.read_text(encoding="utf-8-sig").splitlines() if line.strip()]
    if _is_table(path, head):
        raise InputError(f"The model file {path} looks like a table, not a model in {_FORMATS}. {SWAPPED}")
    import joblib

    return joblib.load(path)


def _is_table(path: Path, head: bytes) -> bool:
    # Text is never handed to the unpickler, for which a line such as "cost,..." is an instruction.
    named_so = {".csv", ".tsv", ".parquet"} & {suffix.lower() for suffix in path.suffixes}
    delimited = re.match(rb"[^\x80\0\n]*[,;\t|][^\0\n]*\n[^\0\n]*[,;\t|]", head) and head[:200].isascii()
    return bool((named_so or delimited or head.startswith(b"PAR1")) and not head.startswith(b"\x80"))


def _open_skops(path: Path, options: Options) -> Any:
    with zipfile.ZipFile(path) as archive:
        if "schema.json" not in archive.namelist():
            raise InputError(f"The model file {path} is an archive or a workbook; expected {_FORMATS}. {SWAPPED}")
    import skops.io

    trusted = split_names(options.trust, ())
    if untrusted := [name for name in skops.io.get_untrusted_types(file=path) if name not in trusted]:
        raise InputError(
            f"The skops file holds types that are not trusted by default: {quoted(untrusted, 50)}. "
            f"If you trust its author, add --trust {','.join([*trusted, *untrusted])}",
            fix={"trust": untrusted},
        )
    return skops.io.load(path, trusted=trusted)


def _content(path: Path, head: bytes) -> bytes:
    """The start of the unpacked file, or nothing if it is damaged, which loading then reports."""
    try:
        if head.startswith(b"PK"):
            with zipfile.ZipFile(path) as archive, archive.open("schema.json") as schema:
                # Drops the indentation and the bookkeeping between an attribute's name and its value.
                return re.sub(rb'\s+|"__\w+__": "?[\w.]*"?,?', b"", schema.read(_SEARCHED_BYTES))
        with open_unpacked(path) as stream:
            content = stream.read(_SEARCHED_BYTES)
        return zlib.decompressobj().decompress(content, _SEARCHED_BYTES) if head[:1] == b"x" else content
    except Exception as error:
        _log.info("The versions in %s cannot be read: %s", path.name, cause(error))
        return b""


def _explain(error: Exception, path: Path, head: bytes, advice: str) -> str:
    start = f"The model file {path} cannot be loaded"
    packages = {library.name: library.package for library in LIBRARIES} | {"skops": "skops"}
    if isinstance(error, AttributeError) and "__main__" in str(error):
        names = [name for name in re.findall(r"'([\w.]+)'", str(error)) if name != "__main__"]
        return (
            f"{start}: it uses {quoted(names[:1])}, which was defined in the script or notebook that saved "
            "it. Put that definition in a file and add --import FILE.py."
        )
    if isinstance(error, ModuleNotFoundError) and error.name in packages:
        return f"{start}: it needs a package that is not installed. Run `pip install {packages[error.name]}`."
    if isinstance(error, ModuleNotFoundError):
        module = error.name or ""
        if advice and module.startswith(("_", "sklearn.", "xgboost.", "numpy.")):
            return f"{start} ({cause(error)}).{advice}"
        if module.startswith("numpy."):
            return f"{start}: it was saved with another NumPy. Run pdreport where it was trained."
        return (
            f"{start}: it uses the module {module!r}, which is not installed. Install it or, if it is your "
            f"own code, add --import {module.replace('.', '/')}.py."
        )
    if advice:
        return f"{start} ({cause(error)}).{advice}"
    if isinstance(error, AttributeError | ImportError | TypeError) and head.startswith(b"\x80"):
        return f"{start} ({cause(error)}). Run pdreport with the Python and libraries that saved it."
    return f"{start} ({cause(error)}). It is cut short, damaged, or not {_FORMATS}. Save or download it again."

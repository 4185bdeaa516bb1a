"""Opening a table of any supported kind."""

import io
import json
import lzma
import re
import zipfile
import zlib
from collections.abc import Callable, Collection
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from pdreport.errors import InputError, cause
from pdreport.options import Options
from pdreport.tables.delimited import open_delimited
from pdreport.tables.files import SWAPPED, files_in, first_bytes, open_unpacked, path_of
from pdreport.tables.table import MAX_TABLE_BYTES, SAMPLE_ROWS, Table, check_table_size, numbered_names, unique_names
from pdreport.tables.workbook import open_workbook

_FORMATS = "CSV, TSV, Parquet, Excel (.xlsx), Feather, JSON lines or .npy"
_PARQUET = b"PAR1"
_RECORDS = re.compile(rb'(?:\xef\xbb\xbf)?\s*(\[)?\s*\{\s*"')
_PACKED_PICKLE = re.compile(rb"x[\x01^\x9c\xda].{0,200}?[\x00-\x08\x0e-\x1f]", re.DOTALL)
"""As joblib compresses one. Text can start with the same two bytes, but has no control characters."""
_DAMAGE = (
    EOFError,
    OSError,
    ValueError,
    SyntaxError,
    KeyError,
    zlib.error,
    lzma.LZMAError,
    zipfile.BadZipFile,
)


def open_table(source: Any, wanted: Collection[str], options: Options, is_model: Callable[[bytes], bool]) -> Table:
    """`wanted` holds the names that the model and the options expect, which show where the header is.

    `is_model` knows a model by its first bytes, so that swapped arguments get their own message.
    """
    path = path_of(source)
    if path is None:
        return _in_memory(source, wanted, options)
    if any((path / log).is_dir() for log in ("_delta_log", ".hoodie")) or [*path.glob("metadata/*.metadata.json")]:
        raise InputError(
            f"{path} is a Delta Lake, Hudi or Iceberg table, whose folder also holds rows that were deleted. Export "
            "it to one Parquet file, as with deltalake.DeltaTable(path).to_pandas().to_parquet('table.parquet')."
        )
    head = _PARQUET if path.is_dir() and files_in(path, "*.parquet") else first_bytes(path, "data")
    try:
        return _open_file(path, head, wanted, options, is_model)
    except InputError:
        raise
    except ModuleNotFoundError as error:
        raise InputError(f"Reading {path.name} needs another package. Run `pip install {error.name}`.") from error
    except _DAMAGE as error:
        raise InputError(
            f"The data file {path} cannot be read ({cause(error)}). It is cut short or damaged. "
            "Save or download it again."
        ) from error


def _open_file(
    path: Path, head: bytes, wanted: Collection[str], options: Options, is_model: Callable[[bytes], bool]
) -> Table:
    if head.startswith((_PARQUET, b"ARROW1")):
        return _in_memory(_read_arrow(path, "parquet" if head.startswith(_PARQUET) else "feather"), wanted, options)
    if head.startswith(b"\x93NUMPY"):
        return _in_memory(_read_array(path), wanted, options)
    if head.startswith(b"PK\x03\x04"):
        return _open_archive(path, wanted, options)
    if head.startswith(b"\xd0\xcf\x11\xe0"):
        raise InputError(f"The data file {path} is an old or locked Excel workbook. Save it as .xlsx or CSV.")
    with open_unpacked(path) as stream:
        head = stream.read(len(head))
    pickled = head[0:1] == b"\x80" and head[1:2] < b"\x06"
    if pickled or _PACKED_PICKLE.match(head) or is_model(head):
        raise InputError(f"The data file {path} is a pickle or a model; expected {_FORMATS}. {SWAPPED}")
    check_table_size(path.stat().st_size)
    if records := _RECORDS.match(head):
        return _in_memory(_read_records(path, lines=not records[1]), wanted, options)
    return open_delimited(partial(open_unpacked, path), wanted, options)


def _open_archive(path: Path, wanted: Collection[str], options: Options) -> Table:
    with zipfile.ZipFile(path) as archive:
        members = [
            one for one in archive.infolist() if not (one.is_dir() or re.search(r"(^|/)(\.|__MACOSX)", one.filename))
        ]
        if any(member.filename.startswith("xl/") for member in members):
            return open_workbook(path, wanted, options)
        if len(members) != 1 or members[0].filename == "schema.json":
            raise InputError(f"The data file {path} is a model or holds several files; expected {_FORMATS}. {SWAPPED}")
        check_table_size(members[0].file_size)
        return open_delimited(partial(io.BytesIO, archive.read(members[0])), wanted, options)


def _read_arrow(path: Path, kind: str) -> pd.DataFrame:
    """One file, or a folder of them whose subfolders may name a column's values."""
    import pyarrow.dataset

    files = list(map(str, files_in(path, "*.parquet"))) if path.is_dir() else str(path)
    opened = partial(pyarrow.dataset.dataset, files, format=kind, partitioning="hive", partition_base_dir=str(path))
    whole = opened()
    # Each part has its own types, and a column that is empty or whole in one may not be so in the next.
    schemas = [whole.schema, *(part.physical_schema for part in whole.get_fragments())]
    whole = opened(schema=pyarrow.unify_schemas(schemas, promote_options="permissive"))
    groups = (group for part in whole.get_fragments() for group in getattr(part, "row_groups", ()))
    # Repeated values are stored once, so the stored size can be far below the size in memory.
    check_table_size(max(sum(group.total_byte_size for group in groups), 8 * whole.count_rows() * len(whole.schema)))
    return whole.to_table().to_pandas()


def _read_array(path: Path) -> Any:
    check_table_size(path.stat().st_size)
    try:
        return np.load(path, allow_pickle=False)
    except ValueError as error:
        raise InputError(
            f"The array in {path} is damaged, or holds Python objects, whose loading runs code ({cause(error)}). "
            "Save the table as CSV or Parquet."
        ) from error


def _read_records(path: Path, *, lines: bool) -> pd.DataFrame:
    with open_unpacked(path) as stream:
        content = stream.read(MAX_TABLE_BYTES + 1)
    check_table_size(len(content))
    # One object may be spread over several lines.
    parts = content.splitlines() if content.lstrip().partition(b"\n")[0].rstrip().endswith(b"}") else [content]
    records = [json.loads(part) for part in parts if part.strip()] if lines else json.loads(content)
    if len(records) == 1 and any(isinstance(value, dict | list) for value in records[0].values()):
        raise InputError(
            f'The data file {path} holds one JSON object; expected one for each row. Save it with orient="records".'
        )
    return pd.DataFrame(records)


def _in_memory(data: Any, wanted: Collection[str], options: Options) -> Table:
    if hasattr(data, "to_pandas"):
        data = data.to_pandas()
    if not isinstance(data, pd.DataFrame):
        frame = _array_as_frame(data)
        named = not isinstance(frame.columns, pd.RangeIndex)
        frame.columns = frame.columns if named else numbered_names(frame.shape[1])
        return replace(_in_memory(frame, wanted, options), has_header=named)
    if levels := [name for name in data.index.names if name in wanted and name not in data.columns]:
        data = data.reset_index(levels)
    names, repeated = unique_names(map(str, data.columns.tolist()))
    # Renaming a shallow copy leaves the caller's frame as it is, without copying its values.
    frame = data.copy(deep=False)
    frame.columns, frame.index = pd.Index(names, dtype=object), pd.RangeIndex(len(frame))

    def load(forms: Collection[str]) -> tuple[dict[str, pd.Series], list[str]]:
        return {name: cells for name, cells in frame.items() if name in forms}, []

    return Table(frame.head(SAMPLE_ROWS), load, repeated, typed=True, marks=options.decimal or "")


def _array_as_frame(data: Any) -> pd.DataFrame:
    if hasattr(data, "toarray"):
        raise InputError(
            "The data is a sparse matrix, in which some models take an absent value for a missing one. "
            "Give the table as it was before encoding, with the encoder in the model's Pipeline."
        )
    array = np.array(data, dtype=object) if isinstance(data, list | tuple) else np.asarray(data)
    if array.ndim != 2 and not (array.ndim == 1 and array.dtype.names):
        raise InputError(
            f"The data is a {type(data).__name__} of shape {array.shape}. Expected a path, a DataFrame, or "
            "an array with one row for each case and one column for each input."
        )
    return pd.DataFrame(array).infer_objects()

"""What a booster says of itself in XGBoost's two model formats."""

from io import BytesIO
from typing import Any

import numpy as np
from pydantic_core import from_json

_DTYPES = dict(zip(b"iUIlLdD", map(np.dtype, ["i1", "u1", ">i2", ">i4", ">i8", ">f4", ">f8"]), strict=True))
"""UBJSON's letters for the types of arrays."""


def first_rounds(booster: Any, rounds: int) -> Any:
    """As JSON, which is slow for many trees."""
    part = booster[:rounds] if rounds < booster.num_boosted_rounds() else booster
    return from_json(part.save_raw("json"))["learner"]


def ensemble(learner: Any) -> Any:
    booster = learner["gradient_booster"]
    return booster.get("gbtree", booster)["model"]


def tree_arrays(content: bytearray, name: str, trees: int) -> list[Any]:
    """One field of the first trees, from UBJSON: its name, `[$`, a type, `#L`, a count of eight bytes, and the data."""
    marker, end, found = len(name).to_bytes(8) + f"{name}[$".encode(), 0, []
    for _ in range(trees):
        at = content.index(marker, end) + len(marker)
        found.append(np.frombuffer(content, _DTYPES[content[at]], int.from_bytes(content[at + 3 : at + 11]), at + 11))
        end = at + 11 + found[-1].nbytes
    return found


def first_field(content: bytearray, name: str) -> Any:
    """The first object of that name in UBJSON, which XGBoost writes many times sooner than JSON. Empty if none."""
    marker = len(name).to_bytes(8) + name.encode()
    at = content.find(marker + b"{")
    return {} if at < 0 else _value(BytesIO(content[at + len(marker) :]))


def _value(stream: BytesIO) -> Any:
    """An object, a list or a number, with the lengths that XGBoost gives."""
    kind = stream.read(1)
    if kind == b"{":
        fields = {}
        while stream.read(1) != b"}":
            name = stream.read(int.from_bytes(stream.read(8))).decode()
            fields[name] = _value(stream)
        return fields
    if kind != b"[":
        return _numbers(stream, kind, 1)[0]
    of_each = stream.read(2)[:1] if stream.read(1) == b"$" else None
    count = _value(stream)
    return _numbers(stream, of_each, count) if of_each else [_value(stream) for _ in range(count)]


def _numbers(stream: BytesIO, kind: bytes, count: int) -> Any:
    dtype = _DTYPES[kind[0]]
    return np.frombuffer(stream.read(count * dtype.itemsize), dtype).tolist()

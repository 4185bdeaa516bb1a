"""Decodes the Universal Binary JSON that XGBoost writes, which is many times quicker to get than its JSON."""

import struct
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np

TypedArray: TypeAlias = tuple[int, bytes]
"""The marker of its type, and its content."""

_NUMBERS = {
    ord(marker): struct.Struct(f">{code}")
    for marker, code in {"i": "b", "U": "B", "I": "h", "l": "i", "L": "q", "d": "f", "D": "d"}.items()
}
_CONSTANTS = {ord("T"): True, ord("F"): False, ord("Z"): None}
_DTYPES = {marker: np.dtype(number.format) for marker, number in _NUMBERS.items()}
_OBJECT, _OBJECT_END, _ARRAY, _TYPED, _TEXT = b"{}[$S"
_array_header = struct.Struct(">BBBxxq").unpack_from
_length = struct.Struct(">q").unpack_from
"""XGBoost writes every length as "L" and eight bytes."""


def decode(data: bytes) -> Any:
    """Dictionaries, lists, text and numbers, and a TypedArray for each typed array."""
    return _value(data + bytes(13), 0)[0]  # Room to look for a header after the last key.


def joined(arrays: Sequence[TypedArray]) -> Any:
    """Typed arrays end to end, as one NumPy array."""
    dtype = _DTYPES[arrays[0][0]]
    return np.frombuffer(b"".join([content for _, content in arrays]), dtype).astype(dtype.newbyteorder("="))


def _value(data: bytes, at: int) -> tuple[Any, int]:
    """The value at a position, and the position after it."""
    marker = data[at]
    if marker == _OBJECT:
        return _object(data, at + 1)
    if marker == _ARRAY:
        items: list[Any] = [None] * _length(data, at + 3)[0]
        at += 11
        for index in range(len(items)):
            items[index], at = _value(data, at)
        return items, at
    if marker == _TEXT:
        return _text(data, at + 1)
    if marker in _CONSTANTS:
        return _CONSTANTS[marker], at + 1
    number = _NUMBERS[marker]
    return number.unpack_from(data, at + 1)[0], at + 1 + number.size


def _object(data: bytes, at: int) -> tuple[dict[str, Any], int]:
    members: dict[str, Any] = {}
    while data[at] != _OBJECT_END:
        start = at + 9
        at = start + _length(data, at + 1)[0]
        key = data[start:at].decode()
        opening, typed, marker, count = _array_header(data, at)
        if opening == _ARRAY and typed == _TYPED:
            start, at = at + 13, at + 13 + count * _NUMBERS[marker].size
            members[key] = marker, data[start:at]
        else:
            members[key], at = _value(data, at)
    return members, at + 1


def _text(data: bytes, at: int) -> tuple[str, int]:
    stop = at + 9 + _length(data, at + 1)[0]
    return data[at + 9 : stop].decode(), stop

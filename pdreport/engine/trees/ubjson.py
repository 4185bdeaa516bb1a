"""Decodes the Universal Binary JSON that XGBoost writes, which is many times quicker to get than its JSON."""

import struct
from typing import Any

import numpy as np

_NUMBERS = {
    ord(marker): struct.Struct(f">{code}")
    for marker, code in {"i": "b", "U": "B", "I": "h", "l": "i", "L": "q", "d": "f", "D": "d"}.items()
}
_CONSTANTS = {ord("T"): True, ord("F"): False, ord("Z"): None}
_DTYPES = {marker: np.dtype(number.format) for marker, number in _NUMBERS.items()}
_OBJECT, _OBJECT_END, _ARRAY, _TYPED, _TEXT = b"{}[$S"
_length = struct.Struct(">q").unpack_from
"""XGBoost writes every length as "L" and eight bytes."""


def decode(data: bytes) -> Any:
    """Dictionaries, lists, text and numbers. A typed array becomes a view of the data."""
    return _value(data, 0)[0]


def _value(data: bytes, at: int) -> tuple[Any, int]:
    """The value at a position, and the position after it."""
    marker = data[at]
    if marker == _ARRAY and data[at + 1] == _TYPED:
        array = np.frombuffer(data, _DTYPES[data[at + 2]], _length(data, at + 5)[0], at + 13)
        return array, at + 13 + array.nbytes
    if marker == _OBJECT:
        members = {}
        at += 1
        while data[at] != _OBJECT_END:
            key, at = _text(data, at)
            members[key], at = _value(data, at)
        return members, at + 1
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


def _text(data: bytes, at: int) -> tuple[str, int]:
    stop = at + 9 + _length(data, at + 1)[0]
    return data[at + 9 : stop].decode(), stop

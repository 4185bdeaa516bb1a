"""Reads fields of a FlatBuffers table by their number in its schema."""

import struct
from dataclasses import dataclass
from typing import Any

import numpy as np


@dataclass(frozen=True)
class Record:
    data: bytes
    at: int

    @classmethod
    def pointed_to(cls, data: bytes, at: int) -> "Record":
        return cls(data, at + struct.unpack_from("<I", data, at)[0])

    def number(self, field: int, code: str, default: int) -> int:
        """A scalar, whose type is given as a `struct` code."""
        at = self._find(field)
        return struct.unpack_from(f"<{code}", self.data, at)[0] if at else default

    def record(self, field: int) -> "Record":
        return Record.pointed_to(self.data, self._find(field))

    def array(self, field: int, dtype: str) -> Any:
        start, count = self._vector(field)
        return np.frombuffer(self.data, dtype, count, start)

    def records(self, field: int) -> list["Record"]:
        start, count = self._vector(field)
        return [Record.pointed_to(self.data, start + 4 * index) for index in range(count)]

    def _vector(self, field: int) -> tuple[int, int]:
        if not self._find(field):
            return 0, 0
        at = self.record(field).at
        return at + 4, struct.unpack_from("<I", self.data, at)[0]

    def _find(self, field: int) -> int:
        """The field's position, or 0 if it is absent."""
        directory = self.at - struct.unpack_from("<i", self.data, self.at)[0]
        slot = 4 + 2 * field
        if slot >= struct.unpack_from("<H", self.data, directory)[0]:
            return 0
        offset: int = struct.unpack_from("<H", self.data, directory + slot)[0]
        return offset and self.at + offset

"""What a booster says of itself in XGBoost's two model formats."""

from typing import Any

import numpy as np
from pydantic_core import from_json

_DTYPES = dict(zip(b"iUIlLd", map(np.dtype, ["i1", "u1", ">i2", ">i4", ">i8", ">f4"]), strict=True))
"""UBJSON's letters for the types of arrays."""


def first_rounds(booster: Any, rounds: int | None = None) -> Any:
    """The JSON of the booster, which is slow for many trees. Fewer than all rounds may come without category levels."""
    part = booster[:rounds] if rounds and rounds < booster.num_boosted_rounds() else booster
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

"""Matching names that differ only in how they were typed."""

import re
from collections.abc import Sequence

from pdreport.inputs.cells import tidy
from pdreport.inputs.levels import match


def name_key(name: str) -> str:
    """Equal for names that differ in letter case, spaces, underscores or character width."""
    return re.sub(r"[\s_]+|(?<=[^\W\d])-(?=[^\W\d])|^#", "", tidy(name)).casefold()


def match_names(wanted: Sequence[str], known: Sequence[str]) -> list[str | None]:
    """For each wanted name, the known one that it stands for. No known name is given out twice."""
    found: dict[str, str] = {}
    for key in (str, lambda name: name.replace(" ", "_"), name_key):
        if len(found) == len(wanted):
            break
        taken = set(found.values())
        free = [name for name in known if name not in taken]
        open_names = [name for name in wanted if name not in found]
        # Matching both ways keeps only the pairs that are unique on both sides.
        forth, back = match(open_names, free, [key]), match(free, open_names, [key])
        found |= {name: free[at] for name, at in zip(open_names, forth, strict=True) if at >= 0 and back[at] >= 0}
    return [found.get(name) for name in wanted]

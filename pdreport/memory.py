"""How much memory a run may still use."""

from pathlib import Path

import psutil

LIMIT_FILES = (Path("/sys/fs/cgroup/memory.max"), Path("/sys/fs/cgroup/memory/memory.limit_in_bytes"))
"""Where versions 2 and 1 of Linux's control groups state a container's limit. psutil sees only the whole machine."""


def free_memory() -> int:
    """In bytes."""
    stated = [file.read_text(encoding="ascii").strip() for file in LIMIT_FILES if file.is_file()]
    used = psutil.Process().memory_info().rss
    left = [max(int(limit) - used, 0) for limit in stated if limit.isdigit()]
    return int(min([psutil.virtual_memory().available, *left]))

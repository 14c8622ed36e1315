"""How much memory this process can still take before the system, or its container, ends it."""

from collections.abc import Iterator
from pathlib import Path

import psutil

CGROUPS, OWN_CGROUPS = Path("/sys/fs/cgroup"), Path("/proc/self/cgroup")
LIMIT_FILES = {"": "memory.max", "memory": "memory.limit_in_bytes"}  # by controller: version 2 has only one


def _container_limits() -> Iterator[int]:
    """Those of our control groups and of every group above them."""
    for line in OWN_CGROUPS.read_text().splitlines() if OWN_CGROUPS.exists() else ():
        _, controller, place = line.split(":", 2)
        if controller in LIMIT_FILES:
            group = Path(place.lstrip("/"))
            for file in (CGROUPS / controller / each / LIMIT_FILES[controller] for each in (group, *group.parents)):
                if file.is_file() and (text := file.read_text().strip()).isdecimal():
                    yield int(text)


def available_bytes() -> int:
    ours = psutil.Process().memory_info().rss
    return min([psutil.virtual_memory().available, *(limit - ours for limit in _container_limits())])

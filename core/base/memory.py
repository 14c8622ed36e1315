"""How much memory this process can still take before the system, or its container, ends it."""

from collections.abc import Iterator
from pathlib import Path

import psutil

CGROUPS, OWN_CGROUPS = Path("/sys/fs/cgroup"), Path("/proc/self/cgroup")
# By controller (version 2 has only one): the file with the limit, and the line of memory.stat with what all the
# group's processes hold. Cached files are left out, since the system gives those up.
NAMES = {"": ("memory.max", "anon"), "memory": ("memory.limit_in_bytes", "total_rss")}


def _room_in(group: Path, limit_file: str, held_name: str) -> Iterator[int]:
    if (group / limit_file).is_file() and (limit := (group / limit_file).read_text().strip()).isdecimal():
        lines = (group / "memory.stat").read_text().splitlines() if (group / "memory.stat").is_file() else []
        held = [int(count) for name, count in map(str.split, lines) if name == held_name]
        yield int(limit) - max([psutil.Process().memory_info().rss, *held])


def _container_rooms() -> Iterator[int]:
    """In our control groups and in every group above them."""
    for line in OWN_CGROUPS.read_text().splitlines() if OWN_CGROUPS.exists() else ():
        _, controller, place = line.split(":", 2)
        if controller in NAMES:
            own = Path(place.lstrip("/"))
            for group in own, *own.parents:
                yield from _room_in(CGROUPS / controller / group, *NAMES[controller])


def available_bytes() -> int:
    return min([psutil.virtual_memory().available, *_container_rooms()])

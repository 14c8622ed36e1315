"""Room for kernels to work in."""

import threading
from collections.abc import Callable
from typing import TypeVar

Room = TypeVar("Room")


def per_thread(make: Callable[[], Room]) -> Callable[[], Room]:
    """Make the room once in each thread, since that takes as long as a short kernel. It holds nothing between calls."""
    kept = threading.local()

    def room() -> Room:
        if not hasattr(kept, "room"):
            kept.room = make()
        own: Room = kept.room
        return own

    return room

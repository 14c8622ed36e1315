"""Remembers Ctrl-C, since Blender's importers and numba's compiler swallow KeyboardInterrupt or rename it."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

_was_interrupted = False


def _interrupt(*_: Any) -> None:
    global _was_interrupted
    _was_interrupted = True
    raise KeyboardInterrupt


@contextmanager
def watching_for_interrupts() -> Iterator[None]:
    """Also takes Ctrl-C over from `blender -b`, which would only cancel a render. Afterwards it ends the process."""
    signal.signal(signal.SIGINT, _interrupt)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, signal.SIG_DFL)


def stop_if_interrupted() -> None:
    if _was_interrupted:
        raise KeyboardInterrupt

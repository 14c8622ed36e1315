"""A render engine that draws nothing: asked to bake, it hands over its depsgraph. Registered only around its use."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import bpy

from ..jobs import Running

IDLE_SECONDS = 0.25
_visitors: list[Callable[[Any, Any], None]] = []


class ReadingEngine(bpy.types.RenderEngine):
    bl_idname, bl_label = "MIPSCOPE_READER", "Mipscope (Temporary)"

    def bake(self, depsgraph: Any, target: Any, pass_type: str, pass_filter: int, width: int, height: int) -> None:
        if _visitors:
            _visitors[-1](self, depsgraph)


@contextmanager
def reading_engine(visit: Callable[[Any, Any], None]) -> Iterator[str]:
    """Yield the name of an engine whose bakes call `visit(engine, depsgraph)`."""
    if not ReadingEngine.is_registered:
        bpy.utils.register_class(ReadingEngine)
    _visitors.append(visit)
    try:
        yield ReadingEngine.bl_idname
    finally:
        _visitors.pop()
        if bpy.app.background:
            bpy.utils.unregister_class(ReadingEngine)
        elif not bpy.app.timers.is_registered(_unregister_when_idle):
            bpy.app.timers.register(_unregister_when_idle, persistent=True)


def _unregister_when_idle() -> float | None:
    """Unregistering a class closes all popups in Blender 5, which crashes if an event is still on its way to one.

    A job's slices run amid events, and timers do not.
    """
    if Running.job is not None:
        return IDLE_SECONDS
    bpy.utils.unregister_class(ReadingEngine)
    return None

"""Ties the viewport to Blender's drawing, timer and handlers. Nothing heavy loads until an overlay is on."""

from functools import partial
from typing import TYPE_CHECKING, Any

import bpy
from bpy.app.handlers import persistent

from ...core.base.memo import forget_all
from ...operators.compiler import COMPILER
from ...operators.export import COMPARISONS
from ...operators.jobs import Running, redraw
from ...operators.latest_audit import Latest
from ...operators.preview_switch import return_viewports, return_viewports_after_preview, swap_viewports
from ...operators.roles import forget_roles

if TYPE_CHECKING:
    from .session import Session

BUSY_SECONDS = 0.002
_session: "Session | None" = None
_draw_handles: list[Any] = []


def current_session() -> "Session | None":
    return _session


def is_showing(context: Any) -> bool:
    return bool(context.scene.mipscope.show and context.space_data.overlay.show_overlays)


def _draw_picture() -> None:
    global _session
    if not is_showing(bpy.context):
        return
    if COMPILER.is_ready:
        from .session import Session

        _session = _session or Session()
        COMPILER.attempt(partial(_session.draw_picture, bpy.context))
    if not COMPILER.failure and not bpy.app.timers.is_registered(_work):
        bpy.app.timers.register(_work)


def _draw_hud() -> None:
    if _session and is_showing(bpy.context):
        COMPILER.attempt(partial(_session.draw_hud, bpy.context))


def _work() -> float | None:
    if COMPILER.is_ready:
        return BUSY_SECONDS if _session and COMPILER.attempt(_session.work) else None
    if COMPILER.poll() or COMPILER.failure:  # otherwise a child is at work, and the compiler redraws by itself
        redraw()
    return None


def _show_compiler() -> None:
    """While a timer works for the views, it redraws them itself."""
    is_tended = bpy.app.timers.is_registered(_work) and not (COMPILER.failure or COMPILER.blocker)
    redraw(["UI"] if is_tended else ["UI", "WINDOW"])


@persistent  # type: ignore[untyped-decorator]
def _note_updates(scene: Any, depsgraph: Any) -> None:
    forget_roles()
    if _session and not any(each.mipscope.show for each in bpy.data.scenes):
        forget_scene()
        if Running.job is None:
            forget_all()
    elif _session and depsgraph:
        _session.note_updates(scene, depsgraph)


@persistent  # type: ignore[untyped-decorator]
def _note_edits(scene: Any, depsgraph: Any) -> None:
    if depsgraph.mode == "VIEWPORT":
        Latest.note_updates(depsgraph)


def forget_scene() -> None:
    global _session
    _session = None


@persistent  # type: ignore[untyped-decorator]
def _start_afresh(*_: Any) -> None:
    """Undo and loading replace all data, so nothing that was read or begun still holds."""
    Running.cancel()
    COMPARISONS.clear()
    Latest.cured.clear()
    forget_roles()
    forget_scene()


@persistent  # type: ignore[untyped-decorator]
def _forget_file(*_: Any) -> None:
    Latest.audit = None
    return_viewports()  # a file may be loaded without its interface
    if not bpy.app.background:  # a batch goes back and forth between files that share textures
        forget_all()


@persistent  # type: ignore[untyped-decorator]
def _after_undo(*_: Any) -> None:
    return_viewports_after_preview()


@persistent  # type: ignore[untyped-decorator]
def _around_saving(*_: Any) -> None:
    swap_viewports()


_HANDLERS = (
    ("undo_post", _after_undo),
    ("depsgraph_update_post", _note_updates),
    ("depsgraph_update_post", _note_edits),
    ("frame_change_post", _note_updates),
    ("save_pre", _around_saving),
    ("save_post", _around_saving),
    ("save_post_fail", _around_saving),
    ("undo_pre", _start_afresh),
    ("redo_pre", _start_afresh),
    ("load_pre", _start_afresh),
    ("load_pre", _forget_file),
)


def register() -> None:
    COMPILER.on_change = _show_compiler
    for name, handler in _HANDLERS:
        getattr(bpy.app.handlers, name).append(handler)
    for draw, stage in (_draw_picture, "POST_VIEW"), (_draw_hud, "POST_PIXEL"):
        _draw_handles.append(bpy.types.SpaceView3D.draw_handler_add(draw, (), "WINDOW", stage))


def unregister() -> None:
    while _draw_handles:
        bpy.types.SpaceView3D.draw_handler_remove(_draw_handles.pop(), "WINDOW")
    for name, handler in _HANDLERS:
        getattr(bpy.app.handlers, name).remove(handler)
    if bpy.app.timers.is_registered(_work):
        bpy.app.timers.unregister(_work)
    _start_afresh()
    _forget_file()
    COMPILER.close()

"""What the mouse and keys do in the viewport: the probe, the split's handle, and the value under the cursor."""

from functools import partial
from typing import Any

import bpy

from ...core.base.tasks import Job
from ...operators.compiler import COMPILER
from ...operators.editors import show_text
from ...operators.jobs import JobOperator, redraw
from ...operators.render import camera_shots, main_side
from .hooks import current_session, forget_scene, is_showing

GRIP_PIXELS = 12
ARROWS = {"LEFT_ARROW": (-1, 0), "RIGHT_ARROW": (1, 0), "UP_ARROW": (0, -1), "DOWN_ARROW": (0, 1)}


def _view_of(region: Any) -> Any:
    session = current_session()
    return session.view_of(region) if session else None


def _main_view(context: Any) -> Any:
    """The view of the area that a button was pressed in."""
    return next(filter(None, map(_view_of, reversed(context.area.regions))), None) if context.area else None


def _under_mouse(area: Any, event: Any) -> tuple[Any, tuple[int, int]]:
    """The area's view that the mouse is over, unless a sidebar or header covers it there."""
    for region in sorted(area.regions, key=lambda each: each.type == "WINDOW"):
        x, y = event.mouse_x - region.x, event.mouse_y - region.y
        if 0 <= x < region.width and 0 <= y < region.height:
            return _view_of(region), (x, y)
    return None, (0, 0)


def _step_quad(context: Any) -> None:
    from ...core.render.raster.frame import next_quad

    settings, view = context.scene.mipscope, _main_view(context)
    if view and view.drawn:
        last = settings.probe if settings.show_probe else (-2, -2)
        settings.probe = COMPILER.if_compiled(partial(next_quad, view.drawn[0].frame, *last)) or settings.probe
        settings.show_probe = settings.is_stepping = True


class MIPSCOPE_OT_probe(bpy.types.Operator):
    """Click any pixel to see how it was sampled. Arrow keys move the probe, and Esc puts it away"""

    bl_idname, bl_label = "mipscope.probe", "Probe Pixel"

    @classmethod
    def poll(cls, context: Any) -> bool:
        cls.poll_message_set("Use this in a 3D View")
        return bool(context.area and context.area.type == "VIEW_3D")

    def invoke(self, context: Any, event: Any) -> set[str]:
        context.scene.mipscope.show = True
        if any(each.bl_idname == self.bl_rna.identifier for each in context.window.modal_operators):
            return {"CANCELLED"}
        self._is_dragging = False
        context.workspace.status_text_set(
            "Click: probe a pixel    Arrows: move    Q: next quad    Enter: keep    Esc: put away"
        )
        context.window_manager.modal_handler_add(self)
        return {"RUNNING_MODAL"}

    def modal(self, context: Any, event: Any) -> set[str]:
        settings, is_press = context.scene.mipscope, event.value == "PRESS"
        if not (context.area and settings.show) or (event.type in ("ESC", "RET") and is_press):
            settings.show_probe &= event.type == "RET"
            self.cancel(context)
            return {"FINISHED"}
        view, point = _under_mouse(context.area, event)
        if event.type == "LEFTMOUSE":
            self._is_dragging = bool(is_press and view and not event.alt and not _grips_split(context, view, point[0]))
        if view is None or view.camera is None:
            return {"PASS_THROUGH"}
        if self._is_dragging and event.type in ("LEFTMOUSE", "MOUSEMOVE"):
            if pixel := view.pixel_at(*point):
                settings.probe, settings.show_probe, settings.is_stepping = pixel, True, False
        elif event.type in ARROWS and is_press:
            limits = view.camera.width - 1, view.camera.height - 1
            settings.probe = list(map(min, map(sum, zip(settings.probe, ARROWS[event.type], strict=True)), limits))
        elif event.type == "Q" and is_press:
            _step_quad(context)
        else:
            return {"PASS_THROUGH"}
        return {"RUNNING_MODAL"}

    def cancel(self, context: Any) -> None:
        if context.workspace:
            context.workspace.status_text_set(None)


class MIPSCOPE_OT_next_quad(bpy.types.Operator):
    """Move the probe to the next 2×2 quad that the rasterizer shades"""

    bl_idname, bl_label = "mipscope.next_quad", "Next Quad"

    @classmethod
    def poll(cls, context: Any) -> bool:
        cls.poll_message_set("Show an overlay first")
        return _main_view(context) is not None

    def execute(self, context: Any) -> set[str]:
        _step_quad(context)
        return {"FINISHED"}


class MIPSCOPE_OT_explain_pixel(JobOperator):
    """Create a text that explains the probed pixel, as the scene's camera sees it"""

    bl_idname, bl_label = "mipscope.explain_pixel", "Probe to Text"
    bl_options = {"UNDO"}

    def start(self, context: Any) -> Job[Any]:
        from ...core.jobs.probe import explain_pixel

        (shot,) = camera_shots(self, context.scene)
        return explain_pixel(shot, main_side(context.scene, shot), *context.scene.mipscope.probe)

    def finish(self, context: Any, result: Any) -> None:
        show_text(self, "Mipscope Probe", result)


class MIPSCOPE_OT_refresh(bpy.types.Operator):
    """Read the scene and its image files again"""

    bl_idname, bl_label = "mipscope.refresh", "Refresh"

    def execute(self, context: Any) -> set[str]:
        COMPILER.failure = ""
        forget_scene()
        redraw()
        return {"FINISHED"}


class MIPSCOPE_OT_leave_view(bpy.types.Operator):
    """Put the value under the cursor and the loupe away, once the mouse has left the view"""

    bl_idname, bl_label = "mipscope.leave_view", "Leave View"
    bl_options = {"INTERNAL"}

    @classmethod
    def poll(cls, context: Any) -> bool:
        session = current_session()
        return bool(session and any(view.cursor for view in session.views.values()))

    def invoke(self, context: Any, event: Any) -> set[str]:
        for area in context.screen.areas:
            for region in area.regions:
                view = _view_of(region)
                if view and view.cursor and view is not _under_mouse(area, event)[0]:
                    view.cursor = None
                    region.tag_redraw()
        return {"PASS_THROUGH"}


def _grips_split(context: Any, view: Any, x: float) -> bool:
    from .hud import split_x

    reach = GRIP_PIXELS * context.preferences.system.ui_scale
    return len(view.sides) > 1 and bool(abs(x - split_x(view, context.scene.mipscope)) < reach)


class MIPSCOPE_GT_pointer(bpy.types.Gizmo):
    """Draws nothing. Blender tells a gizmo of every mouse move, with no operator that has to keep running."""

    def draw(self, context: Any) -> None:
        pass

    def test_select(self, context: Any, location: tuple[int, int]) -> int:
        if (view := _view_of(context.region)) is None:
            return -1
        from .hud import read_cursor

        settings, has_moved = context.scene.mipscope, view.cursor != location
        view.cursor = location
        if (settings.use_loupe and has_moved) or (settings.show_legend and read_cursor(view, settings) != view.reading):
            context.region.tag_redraw()
        return 0 if _grips_split(context, view, location[0]) else -1

    def invoke(self, context: Any, event: Any) -> set[str]:
        self._start = context.scene.mipscope.split
        return {"RUNNING_MODAL"}

    def modal(self, context: Any, event: Any, tweak: Any) -> set[str]:
        if view := _view_of(context.region):
            context.scene.mipscope.split = (event.mouse_region_x - view.rect.left) / view.rect.width
        return {"RUNNING_MODAL"}

    def exit(self, context: Any, cancel: bool) -> None:
        if cancel:
            context.scene.mipscope.split = self._start


class MIPSCOPE_GGT_pointer(bpy.types.GizmoGroup):
    bl_label = "Mipscope"
    bl_space_type, bl_region_type = "VIEW_3D", "WINDOW"
    bl_options = {"PERSISTENT", "SCALE"}

    @classmethod
    def poll(cls, context: Any) -> bool:
        return is_showing(context)

    def setup(self, context: Any) -> None:
        self.gizmos.new("MIPSCOPE_GT_pointer")

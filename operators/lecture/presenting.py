"""The operators that step through the lecture."""

from typing import Any

import bpy

from ...core.base.tasks import Job
from ...core.present.lecture import STEPS
from ..jobs import FolderJobOperator, folder_property, redraw
from .operators import PropOperator, look_through_camera, switch_to
from .room import fill_screen, fills_screen, give_window_back, is_in_3d_view, leave_full_screen, take_window


def _play(context: Any, should_play: bool) -> None:
    if not bpy.app.background and context.screen.is_animation_playing != should_play:
        bpy.ops.screen.animation_play()  # which starts or stops


def _show_step(context: Any, scene: Any, number: int) -> set[str]:
    from .steps import go_to_step

    go_to_step(scene, number)
    look_through_camera(context)
    _play(context, STEPS[number - 1].is_moving)
    return {"FINISHED"}


class MIPSCOPE_OT_start_lecture(PropOperator):
    """Show the lecture in a scene of its own. Page Down and Page Up step through it"""

    bl_idname, bl_label = "mipscope.start_lecture", "Start Lecture"
    bl_options = {"UNDO"}
    __annotations__ = {
        "step": bpy.props.IntProperty(name="Step", default=1, min=1, max=len(STEPS), options={"SKIP_SAVE"})
    }

    def invoke(self, context: Any, event: Any) -> set[str]:
        is_new = not context.scene.mipscope.lecture_step
        outcome = self.execute(context)
        if is_new and is_in_3d_view(context):
            take_window(context)
        return outcome

    def execute(self, context: Any) -> set[str]:
        from .props import empty_lesson_scene

        begun = (each for each in (context.scene, *bpy.data.scenes) if each.mipscope.lecture_step and not each.library)
        scene = next(begun, None) or empty_lesson_scene("Lecture")
        switch_to(context, scene)
        return _show_step(context, scene, self.step)


class LectureOperator(PropOperator):
    bl_options = {"UNDO"}

    @classmethod
    def poll(cls, context: Any) -> bool:
        cls.poll_message_set("Start the lecture first")
        return bool(context.scene.mipscope.lecture_step and super().poll(context))


class MIPSCOPE_OT_next_step(LectureOperator):
    """Go on to the lecture's next step"""

    bl_idname, bl_label = "mipscope.next_step", "Next Step"

    def execute(self, context: Any) -> set[str]:
        return _show_step(context, context.scene, min(context.scene.mipscope.lecture_step + 1, len(STEPS)))


class MIPSCOPE_OT_previous_step(LectureOperator):
    """Go back to the lecture's step before this one"""

    bl_idname, bl_label = "mipscope.previous_step", "Previous Step"

    def execute(self, context: Any) -> set[str]:
        return _show_step(context, context.scene, max(context.scene.mipscope.lecture_step - 1, 1))


class MIPSCOPE_OT_end_lecture(LectureOperator):
    """Put the caption away, and give back the keys and the other editors. The scene stays as this step has set it"""

    bl_idname, bl_label = "mipscope.end_lecture", "End Lecture"

    def execute(self, context: Any) -> set[str]:
        context.scene.mipscope.lecture_step = 0
        _play(context, False)
        redraw()
        if is_in_3d_view(context):
            give_window_back(context)
        return {"FINISHED"}


class MIPSCOPE_OT_fill_screen(bpy.types.Operator):
    """Hide all but the lecture. Esc brings the panels back"""

    bl_idname, bl_label = "mipscope.fill_screen", "Full Screen"
    bl_options = {"INTERNAL"}

    @classmethod
    def poll(cls, context: Any) -> bool:
        return is_in_3d_view(context)

    def execute(self, context: Any) -> set[str]:
        fill_screen(context)
        return {"FINISHED"}


class MIPSCOPE_OT_leave_full_screen(bpy.types.Operator):
    """Bring the lecture's sidebar back"""

    bl_idname, bl_label = "mipscope.leave_full_screen", "Leave Full Screen"
    bl_options = {"INTERNAL"}

    @classmethod
    def poll(cls, context: Any) -> bool:
        return bool(context.scene.mipscope.lecture_step and fills_screen(context))

    def execute(self, context: Any) -> set[str]:
        leave_full_screen(context)
        return {"FINISHED"}


class MIPSCOPE_OT_write_slides(FolderJobOperator):
    """Write every step of the lecture as a numbered PNG file"""

    bl_idname, bl_label = "mipscope.write_slides", "Write Slides"
    __annotations__ = {"directory": folder_property()}

    def start(self, context: Any) -> Job[Any]:
        from .steps import write_slides

        return write_slides(self.folder())

    def finish(self, context: Any, result: Any) -> None:
        self.report({"INFO"}, f"Wrote {result} slides to {self.folder()}")

"""The lecturer's operators."""

from typing import Any

import bpy

from ...core.base.tasks import Job
from ...core.render.settings import LESSON
from ..editors import show_text
from ..jobs import JobOperator
from ..render import camera_shots
from ..settings import shading_of

FRAME_SHARE = 0.86  # of the width that the sidebar leaves


def look_through_camera(context: Any) -> None:
    for area in context.screen.areas if context.screen and not bpy.app.background else ():
        if area.type == "VIEW_3D":
            view = area.spaces.active.region_3d
            overlaps = context.preferences.system.use_region_overlap
            covered = sum(each.width for each in area.regions if each.type == "UI" and overlaps) / area.width
            # The frame takes (√2 + zoom / 50)² / 4 of the view, and an offset of 1 moves it by twice its width.
            share = FRAME_SHARE * max(1 - covered, 0.3)
            view.view_perspective, view.view_camera_zoom = "CAMERA", (2 * share**0.5 - 2**0.5) * 50
            view.view_camera_offset = covered / 4 / share, 0


def kept_checker_material() -> Any:
    from . import props

    return props.kept_material(props.checker_image())


def switch_to(context: Any, scene: Any) -> None:
    """Large Text goes along, since the projector is still the same."""
    window = context.window or context.window_manager.windows[0]
    scene.mipscope.use_large_text = window.scene.mipscope.use_large_text
    window.scene = scene


def open_lesson_scene(context: Any, material: Any) -> Any:
    """Switch to a new scene with the floor, under the lesson's settings, and return those."""
    from . import props

    scene = props.build_lesson_scene(material)
    switch_to(context, scene)
    settings = scene.mipscope
    settings.target, settings.overlay, settings.opacity, settings.show = "scene", "filtered", 1, True
    settings.sampler.filter = "trilinear"
    settings.sampler.model = settings.other_sampler.model = LESSON.sampler.model
    settings.nearest_reference = LESSON.nearest_reference
    layer = scene.view_layers[0]
    layer.update()
    layer.objects.active = next(each for each in scene.objects if each.type == "MESH")
    look_through_camera(context)
    return settings


class PropOperator(bpy.types.Operator):
    bl_options = {"REGISTER", "UNDO"}

    @classmethod
    def poll(cls, context: Any) -> bool:
        cls.poll_message_set("Switch to Object Mode")
        return bool(context.mode == "OBJECT")


class CameraPropOperator(PropOperator):
    @classmethod
    def poll(cls, context: Any) -> bool:
        cls.poll_message_set("Add a camera to the scene")
        return bool(context.scene.camera and context.scene.camera.type == "CAMERA" and super().poll(context))


class MIPSCOPE_OT_add_lesson_scene(PropOperator):
    """Create a new scene with the lesson's checkered floor and camera, and show its table of filters"""

    bl_idname, bl_label = "mipscope.add_lesson_scene", "Add Lesson Scene"

    def execute(self, context: Any) -> set[str]:
        open_lesson_scene(context, kept_checker_material()).show_table = True
        return {"FINISHED"}


class MIPSCOPE_OT_add_checker_scene(PropOperator):
    """Create a new scene with a procedural checker on the floor: point-sampled beside filtered by a filterMap"""

    bl_idname, bl_label = "mipscope.add_checker_scene", "Add Checker Scene"

    def execute(self, context: Any) -> set[str]:
        from . import props

        settings = open_lesson_scene(context, props.checker_material())
        settings.other_sampler.filter = settings.sampler.filter
        settings.sampler.checker_filter, settings.other_sampler.checker_filter = "point", "filter-map"
        settings.use_split = settings.show_table = True
        return {"FINISHED"}


def _chosen_material(scene: Any) -> tuple[Any, float]:
    """Return a material with the lecture's image, and that image's height over its width."""
    from . import props

    image = bpy.data.images.get(scene.mipscope.lecture_image)
    if image is None:
        return kept_checker_material(), 1.0
    return props.image_material(image), image.size[1] / image.size[0] if image.size[0] else 1.0


class MIPSCOPE_OT_add_floor(PropOperator):
    """Create a floor to the horizon with the chosen image, and a camera if the scene has none"""

    bl_idname, bl_label = "mipscope.add_floor", "Add Floor"

    def execute(self, context: Any) -> set[str]:
        from . import props

        material, aspect = _chosen_material(context.scene)
        props.add_floor(context.scene, material, (props.METERS_PER_TILE, props.METERS_PER_TILE * aspect))
        if context.scene.camera is None:
            props.add_camera(context.scene)
        return {"FINISHED"}


class MIPSCOPE_OT_add_wall(CameraPropOperator):
    """Create a wall that faces the camera, where anisotropic filtering costs no more than trilinear"""

    bl_idname, bl_label = "mipscope.add_wall", "Add Wall"

    def execute(self, context: Any) -> set[str]:
        from . import props

        context.view_layer.update()
        props.add_wall(context.scene, _chosen_material(context.scene)[0])
        return {"FINISHED"}


class MIPSCOPE_OT_add_camera_move(CameraPropOperator):
    """Create a camera that creeps forward and back, and play it: aliasing shimmers, and mip seams crawl"""

    bl_idname, bl_label = "mipscope.add_camera_move", "Add Camera Move"

    def execute(self, context: Any) -> set[str]:
        from . import props

        context.view_layer.update()
        props.add_moving_camera(context.scene)
        look_through_camera(context)
        if not bpy.app.background and not context.screen.is_animation_playing:
            bpy.ops.screen.animation_play()
        return {"FINISHED"}


class MIPSCOPE_OT_run_experiment(JobOperator):
    """Compare the two filter widths over views, scales, maps and prefilters, and create a text with the table"""

    bl_idname, bl_label = "mipscope.run_experiment", "Experiment to Text"
    bl_options = {"UNDO"}

    def start(self, context: Any) -> Job[Any]:
        from ...core.jobs.experiment import run_experiment

        return run_experiment()

    def finish(self, context: Any, result: Any) -> None:
        show_text(self, "Mipscope Experiment", result.lines())


class MIPSCOPE_OT_compute_table(JobOperator):
    """Compare the five filters through the camera, and create a text with the table"""

    bl_idname, bl_label = "mipscope.compute_table", "Table to Text"
    bl_options = {"UNDO"}

    def start(self, context: Any) -> Job[Any]:
        from ...core.jobs.filter_table import table_of_shot

        (shot,) = camera_shots(self, context.scene)
        return table_of_shot(shot, shading_of(context.scene))

    def finish(self, context: Any, result: Any) -> None:
        show_text(self, "Mipscope Filters", result.lines())

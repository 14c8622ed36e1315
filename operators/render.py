"""Renders the overlay through the scene's camera: into an image, or as a sequence of files."""

from typing import Any

import bpy

from ..core.base.tasks import Job
from ..core.present.catalog import OVERLAYS
from .editors import show_in_editor
from .jobs import WINDOW_BATCH_SECONDS, FolderJobOperator, JobOperator, folder_property
from .settings import camera_size, scene_frames, shading_of


def camera_shots(operator: JobOperator, scene: Any, frames: range | None = None, overlay: str = "") -> Any:
    """The active camera at the screen's size, read for `overlay` or for the one that is shown."""
    from ..core.jobs.needs import extras_for
    from .scene.shots import Shots

    extras = extras_for([overlay or scene.mipscope.overlay], shading_of(scene))
    shots = Shots(scene, "", frames, camera_size(scene), extras)
    if operator.is_sliced:
        shots.batch_seconds = WINDOW_BATCH_SECONDS
    return shots


def main_side(scene: Any, shot: Any) -> Any:
    from .previews import previewed_sides

    return previewed_sides(scene, shot.snapshot)[0]


class MIPSCOPE_OT_render_image(JobOperator):
    """Render the overlay through the camera into a new image, and show it in the Image Editor"""

    bl_idname, bl_label = "mipscope.render_image", "Render to Image"
    bl_options = {"UNDO"}

    def start(self, context: Any) -> Job[Any]:
        from ..core.jobs.render import render_plate

        (shot,) = camera_shots(self, context.scene)
        side = main_side(context.scene, shot)
        self._name = f"Mipscope {OVERLAYS[side.overlay].label}"
        return render_plate(shot, side)

    def finish(self, context: Any, result: Any) -> None:
        from .pictures import result_image

        image = result_image(self._name, result)
        show_in_editor("IMAGE_EDITOR", image=image)
        self.report({"INFO"}, f'Rendered "{image.name}"')


class MIPSCOPE_OT_render_animation(FolderJobOperator):
    """Write the overlay for every frame of the scene as numbered PNG files"""

    bl_idname, bl_label = "mipscope.render_animation", "Render Animation"
    __annotations__ = {"directory": folder_property()}

    def start(self, context: Any) -> Job[Any]:
        from ..core.jobs.render import render_sequence

        shots = camera_shots(self, context.scene, frames=scene_frames(context.scene))
        return render_sequence(shots, len(shots), lambda shot: main_side(bpy.context.scene, shot), self.folder())

    def finish(self, context: Any, result: Any) -> None:
        self.report({"INFO"}, f"Wrote {result} frames to {self.folder()}")

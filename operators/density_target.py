"""Takes the Texel Density overlay's target from the scene."""

from typing import Any

import bpy

from ..core.base.errors import InputError
from ..core.base.tasks import Job
from .jobs import JobOperator
from .settings import shading_of


class MIPSCOPE_OT_take_density_target(JobOperator):
    """Set the target to the median texel density, by area"""

    bl_idname, bl_label = "mipscope.take_density_target", "Take Density Target"
    bl_options = {"UNDO"}
    __annotations__ = {
        "selected_only": bpy.props.BoolProperty(
            name="Selected Only", description="Measure the selection, not all that is visible", options={"SKIP_SAVE"}
        )
    }

    def start(self, context: Any) -> Job[Any]:
        from ..core.jobs.density import median_density
        from .scene.reader import SceneReader

        is_measured = (lambda each: each.original.select_get()) if self.selected_only else None
        snapshot = SceneReader().read(context.evaluated_depsgraph_get(), is_measured)
        return median_density(snapshot, shading_of(context.scene).texture)

    def finish(self, context: Any, result: Any) -> None:
        if result is None and self.selected_only:
            raise InputError("The selection shows no such texture. Select a textured object, or choose another Texture")
        if result is None:
            raise InputError("Nothing visible shows such a texture. Choose another Texture")
        context.scene.mipscope.density_target = float(f"{result:.3g}")
        self.report({"INFO"}, f"The target is now {context.scene.mipscope.density_target:g} texels/m")

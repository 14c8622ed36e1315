"""The lecturer's panel."""

from typing import Any

import bpy

from .base import SidebarPanel


class MIPSCOPE_PT_lecture(SidebarPanel):
    bl_label = "Lecture"

    def draw(self, context: Any) -> None:
        settings, layout = context.scene.mipscope, self.layout
        column = layout.column(align=True)
        column.operator("mipscope.add_lesson_scene", icon="SCENE_DATA")
        column.operator("mipscope.add_checker_scene", icon="TEXTURE")
        column.operator("mipscope.add_camera_move", icon="VIEW_CAMERA")
        column = layout.column(align=True)
        column.prop_search(settings, "lecture_image", bpy.data, "images", text="Image")
        row = column.row(align=True)
        row.operator("mipscope.add_floor", icon="MESH_GRID")
        row.operator("mipscope.add_wall", icon="MESH_PLANE")
        row = layout.row()
        row.prop(settings, "use_big_pixels")
        count = row.row()
        count.active = settings.use_big_pixels
        count.prop(settings, "big_pixel_count", text="")
        column = layout.column(align=True)
        for name in "show_table", "show_chain", "diverge", "nearest_reference", "use_large_text":
            column.prop(settings, name)
        column = layout.column(align=True)
        column.operator("mipscope.compute_table", icon="TEXT")
        column.operator("mipscope.run_experiment", icon="TEXT")

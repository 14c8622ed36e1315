"""The lecturer's panel."""

from typing import Any

import bpy

from ...core.present.lecture import FILTER_WIDTHS, STEPS, TEXTURES_AND_SAMPLING
from .base import SidebarPanel, draw_progress

MENU_ROWS = 11  # more would not fit below the button at 1280×720


class MIPSCOPE_MT_lecture_steps(bpy.types.Menu):
    bl_label = "Go to Step"

    def draw(self, context: Any) -> None:
        row = self.layout.row()
        row.operator_context = "INVOKE_DEFAULT"
        for title, steps in ("Textures and Sampling", TEXTURES_AND_SAMPLING), ("Filter Widths", FILTER_WIDTHS):
            for first in range(0, len(steps), MENU_ROWS):
                column = row.column()
                column.label(text="" if first else title)
                column.separator()
                for step in steps[first : first + MENU_ROWS]:
                    number = STEPS.index(step) + 1
                    column.operator("mipscope.start_lecture", text=f"{number}. {step.title}").step = number


class MIPSCOPE_PT_lecture(SidebarPanel):
    bl_label = "Lecture"

    def draw(self, context: Any) -> None:
        settings, layout = context.scene.mipscope, self.layout
        column = layout.column(align=True)
        row = column.row(align=True)
        row.scale_y = 1.3
        if settings.lecture_step:
            row.operator("mipscope.previous_step", text="Previous", icon="TRIA_LEFT")
            row.operator("mipscope.next_step", text="Next", icon="TRIA_RIGHT")
        else:
            row.operator("mipscope.start_lecture", icon="PLAY")
        column.menu("MIPSCOPE_MT_lecture_steps")
        column = layout.column(align=True)
        if settings.lecture_step:
            column.operator("mipscope.fill_screen", icon="FULLSCREEN_ENTER")
            column.operator("mipscope.end_lecture", icon="X")
        column.operator("mipscope.write_slides", text="Write Slides…", icon="RENDERLAYERS")
        layout.prop(settings, "use_large_text")
        draw_progress(layout, context, "write_slides", "compute_table", "run_experiment")


class MIPSCOPE_PT_lecture_props(SidebarPanel):
    bl_label, bl_parent_id = "Your Own Demonstration", "MIPSCOPE_PT_lecture"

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
        for name in "show_table", "show_chain", "diverge", "nearest_reference":
            column.prop(settings, name)
        column = layout.column(align=True)
        column.operator("mipscope.compute_table", icon="TEXT")
        column.operator("mipscope.run_experiment", icon="TEXT")

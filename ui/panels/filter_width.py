"""Procedural checkers: their simulation, and the two bakes."""

from typing import Any

from .base import SidebarPanel, draw_progress


class MIPSCOPE_PT_filter_width(SidebarPanel):
    bl_label = "Filter Width"

    def draw(self, context: Any) -> None:
        settings, layout = context.scene.mipscope, self.form()
        column = layout.column()
        column.prop(settings, "width_method", text="Width Overlay")
        is_split = settings.use_split and settings.split_with == "sampler"
        column.prop(settings.sampler, "checker_filter", text="Left Filter" if is_split else "Filter")
        if is_split:
            column.prop(settings.other_sampler, "checker_filter", text="Right Filter")
        column.prop(settings, "prefilter")
        column = layout.column()
        for name in "map_size", "map_format", "map_fallback":
            column.prop(settings, name)
        column = layout.column()
        column.prop(settings, "checker_squares", text="UV Squares")
        if context.object and context.object.type == "MESH":
            column.prop_search(settings, "uv_map", context.object.data, "uv_layers")
        layout.operator_menu_enum("mipscope.add_filtered_checker", "source", icon="NODE_MATERIAL")


class MIPSCOPE_PT_filter_map(SidebarPanel):
    bl_label, bl_parent_id = "filterMap", "MIPSCOPE_PT_filter_width"

    def draw(self, context: Any) -> None:
        column = self.form().column()
        for name in "size", "format", "container":
            column.prop(context.scene.mipscope.filter_map, name)
        column = self.layout.column(align=True)
        column.operator("mipscope.bake_filter_map", text="Bake filterMap…", icon="EXPORT")
        column.operator("mipscope.filter_map_strip", icon="IMAGE_DATA")


class MIPSCOPE_PT_width_map(SidebarPanel):
    bl_label, bl_parent_id = "Width Map", "MIPSCOPE_PT_filter_width"

    def draw(self, context: Any) -> None:
        settings, layout = context.scene.mipscope.width_bake, self.form()
        layout.row().prop(settings, "space", expand=True)
        column = layout.column()
        column.active = settings.space == "uv"
        column.prop(settings, "map_side")
        column.prop(settings, "margin")
        layout.operator("mipscope.bake_widths", icon="RENDER_STILL")
        draw_progress(layout, context)

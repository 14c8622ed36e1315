"""The overlay, its sampler, the split, the probe and rendering."""

from typing import Any

import bpy

from ...core.base.native.cache import complaints
from ...operators.compiler import COMPILER, LABEL
from ...operators.jobs import Running
from ...operators.latest_audit import Latest
from ..viewport.hooks import current_session
from .base import SidebarPanel, draw_progress, paragraph

SHOWN_PROBLEMS = 6


def draw_in_overlays_popover(self: Any, context: Any) -> None:
    settings, row = context.scene.mipscope, self.layout.row()
    row.prop(settings, "show")
    choice = row.row()
    choice.active = settings.show
    choice.prop(settings, "overlay", text="")


class MIPSCOPE_PT_overlay(SidebarPanel):
    bl_label = "Overlay"
    bl_options: set[str] = set()

    def draw(self, context: Any) -> None:
        settings, row = context.scene.mipscope, self.layout.row(align=True)
        row.scale_y = 1.3
        row.prop(settings, "show", text="Show Overlay", toggle=True, icon="HIDE_OFF" if settings.show else "HIDE_ON")
        row.operator("mipscope.refresh", text="", icon="FILE_REFRESH")
        if complaints:
            paragraph(self.layout.box(), context, f"Mipscope compiles on every start. {complaints[0]}", "ERROR")
        if COMPILER.failure:
            box = self.layout.box()
            paragraph(box, context, COMPILER.failure, "ERROR")
            box.operator("mipscope.refresh", text="Try Again")
        elif COMPILER.is_running and Running.job is None:
            self.layout.progress(text=LABEL, factor=COMPILER.fraction)
        if settings.show and not context.space_data.overlay.show_overlays:
            self.layout.prop(
                context.space_data.overlay, "show_overlays", text="Overlays are off in this view", icon="ERROR"
            )
        row = self.layout.row(align=True)
        row.prop(settings, "overlay", text="")
        tools = row.row(align=True)
        tools.ui_units_x = 5
        tools.prop(settings, "use_loupe", toggle=True)
        tools.operator("mipscope.probe", text="Probe")
        if settings.overlay == "density":
            column = self.layout.column(align=True)
            column.prop(settings, "density_target", text="Texels/m")
            row = column.row(align=True)
            row.operator("mipscope.take_density_target", text="From Scene")
            row.operator("mipscope.take_density_target", text="From Selection").selected_only = True
            column.operator("mipscope.match_density")
            draw_progress(column, context, "take_density_target")
        if settings.show and (session := current_session()) and session.problems:
            _draw_problems(self.layout, context, session.problems)


def _draw_problems(layout: Any, context: Any, problems: list[str]) -> None:
    """They start folded once there is an audit, whose list needs the room."""
    has_audit = Latest.audit is not None
    header, body = layout.panel(f"mipscope_problems_{has_audit}", default_closed=has_audit)
    header.label(text=f"Not Measured ({len(problems)})", icon="ERROR")
    if body:
        for problem in problems[:SHOWN_PROBLEMS]:
            paragraph(body, context, problem)
        if len(problems) > SHOWN_PROBLEMS:
            body.label(text=f"And {len(problems) - SHOWN_PROBLEMS} more")


class MIPSCOPE_PT_overlay_settings(SidebarPanel):
    bl_label, bl_parent_id = "Settings", "MIPSCOPE_PT_overlay"

    def draw(self, context: Any) -> None:
        settings, column = context.scene.mipscope, self.form().column()
        column.prop(settings, "slot")
        if settings.slot == "image":
            column.prop_search(settings, "image", bpy.data, "images")
        column.prop(settings, "preview")
        column.prop(settings, "target")
        column.prop(settings, "opacity")
        column.prop(settings, "loupe_zoom", text="Loupe Zoom")
        column.prop(settings, "show_legend")


def _draw_sampler(layout: Any, sampler: Any) -> None:
    column = layout.column()
    column.prop(sampler, "filter")
    row = column.row()
    row.active = sampler.filter in ("anisotropic", "ewa")
    row.prop(sampler, "max_anisotropy")
    column.prop(sampler, "model")
    column.prop(sampler, "bias")
    column.prop(sampler, "checker_filter", text="Checker")


class MIPSCOPE_PT_sampler(SidebarPanel):
    bl_label, bl_parent_id = "Sampler", "MIPSCOPE_PT_overlay_settings"

    def draw(self, context: Any) -> None:
        settings, layout = context.scene.mipscope, self.form()
        _draw_sampler(layout, settings.sampler)
        column = layout.column(align=True)
        column.prop(settings.sampler, "min_lod", text="Level Min")
        column.prop(settings.sampler, "max_lod", text="Max")
        layout.prop(settings, "derivatives")


class MIPSCOPE_PT_split(SidebarPanel):
    bl_label, bl_parent_id = "Split", "MIPSCOPE_PT_overlay_settings"

    def draw_header(self, context: Any) -> None:
        self.layout.prop(context.scene.mipscope, "use_split", text="")

    def draw(self, context: Any) -> None:
        settings, layout = context.scene.mipscope, self.form()
        layout.active = settings.use_split
        layout.prop(settings, "split")
        layout.prop(settings, "split_with")
        if settings.split_with == "sampler":
            _draw_sampler(layout, settings.other_sampler)


class MIPSCOPE_PT_probe(SidebarPanel):
    bl_label, bl_parent_id = "Probe", "MIPSCOPE_PT_overlay_settings"

    def draw_header(self, context: Any) -> None:
        self.layout.prop(context.scene.mipscope, "show_probe", text="")

    def draw(self, context: Any) -> None:
        settings = context.scene.mipscope
        self.layout.operator("mipscope.next_quad", icon="FRAME_NEXT")
        column = self.form().column()
        column.active = settings.show_probe
        column.row(align=True).prop(settings, "probe")
        column.prop(settings, "is_stepping")
        column.operator("mipscope.explain_pixel", icon="TEXT")


class MIPSCOPE_PT_render(SidebarPanel):
    bl_label, bl_parent_id = "Render", "MIPSCOPE_PT_overlay_settings"

    def draw(self, context: Any) -> None:
        column = self.layout.column(align=True)
        column.operator("mipscope.render_image", icon="RENDER_STILL")
        column.operator("mipscope.render_animation", text="Render Animation…", icon="RENDER_ANIMATION")
        draw_progress(self.layout, context, "render_image", "render_animation")

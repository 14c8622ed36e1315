"""The audit's settings, its summary, and what can be done with its advice."""

from typing import Any

import bpy

from ...core.base.words import counted
from ...operators.latest_audit import Latest, limits_every_map
from .base import SidebarPanel, draw_progress, paragraph
from .findings import draw_findings

JOBS = (
    "audit",
    "optimize",
    "use_advised_sizes",
    "export_recommended",
    "write_report",
    "write_godot_imports",
    "pad_islands",
)


class MIPSCOPE_MT_audit_exports(bpy.types.Menu):
    bl_label = "Export Advice"

    def draw(self, context: Any) -> None:
        layout = self.layout
        layout.operator_context = "INVOKE_DEFAULT"
        layout.operator("mipscope.optimize", text="Optimized GLB…", icon="EXPORT")
        layout.operator("mipscope.export_recommended", text="Recommended Mip Chains…", icon="TEXTURE")
        if Latest.audit and Latest.audit.settings.preset == "godot":
            layout.operator("mipscope.write_godot_imports", text="Godot Import Settings", icon="FILE_REFRESH")
        layout.operator("mipscope.write_report", text="Report…", icon="FILE_TEXT")


class MIPSCOPE_PT_audit_figures(bpy.types.Panel):
    """What these figures mean"""

    bl_label, bl_space_type, bl_region_type, bl_ui_units_x = "Figures", "VIEW_3D", "WINDOW", 16

    def draw(self, context: Any) -> None:
        baseline = Latest.audit.baseline_words if Latest.audit else ""
        for text in (
            f"GPU memory now, and with the advice. {baseline}. A glTF viewer takes more for a PNG or a JPEG.",
            "FLIP says how different the lit picture looks in the worst view, from 0 to 1. At 0.03 the two are hard "
            "to tell apart, and at 0.05 one is a little softer up close.",
        ):
            paragraph(self.layout, context, text, characters=52)


class MIPSCOPE_PT_audit(SidebarPanel):
    bl_label = "Audit"
    bl_options: set[str] = set()

    @classmethod
    def poll(cls, context: Any) -> bool:
        """A lecture has nothing to audit, and its own buttons need the room."""
        return not context.scene.mipscope.lecture_step

    def draw(self, context: Any) -> None:
        settings, layout = context.scene.mipscope.audit, self.layout
        if Latest.audit is None:
            _draw_question(layout, settings)
            row = layout.row()
            row.scale_y = 1.3
            row.operator("mipscope.audit", icon="VIEWZOOM")
            layout.operator("mipscope.optimize", text="Export Optimized GLB…", icon="EXPORT")
            draw_progress(layout, context, *JOBS)
            return
        header, body = layout.panel("mipscope_question", default_closed=True)  # to leave room for the list
        header.label(text="Settings")
        header.operator("mipscope.audit", text="Audit Again", icon="VIEWZOOM")
        if body:
            _draw_question(body, settings)
        column = layout.column()
        _draw_summary(column, context, Latest.audit)
        _draw_actions(column.column(align=True), context)
        draw_findings(column, context)
        for note in Latest.audit.notes[:3]:
            paragraph(column, context, note, "INFO")


def _draw_question(layout: Any, settings: Any) -> None:
    column = _form_column(layout)
    column.prop(settings, "preset")
    column.prop(settings, "screen")
    column.prop(settings, "views")
    if settings.views == "turntable":
        column.prop(settings, "distance", text="Closest (m)")
    if settings.views == "walk":
        column.prop(settings, "eye_height", text="Eye (m)")
        column.operator("mipscope.pick_floors", icon="RESTRICT_SELECT_OFF")
        names = [each.name for each in settings.floors]
        column.label(text=f"{counted(len(names), 'floor')}: {', '.join(names[:3])}" if names else "No floors yet")
    column.prop(settings, "level")
    column.prop(settings, "max_flip")
    header, body = layout.panel("mipscope_limits", default_closed=True)
    header.label(text="Limits")
    if body:
        column = _form_column(body)
        column.prop(settings, "budget_mb", text="Budget (MB)")
        column.prop(settings, "percentile")
        column.label(text="For every map:" if limits_every_map(settings) else "For maps that light cannot judge:")
        column.prop(settings, "mean_limit")
        column.prop(settings, "tile_limit")


def _form_column(layout: Any) -> Any:
    column = layout.column()
    column.use_property_split, column.use_property_decorate = True, False
    return column


def _draw_summary(layout: Any, context: Any, audit: Any) -> None:
    """Progress and the warning take the figures' place, so that the list below holds still."""
    column = layout.column()
    if draw_progress(column, context, *JOBS):
        column.ui_units_y = 1.7
        return
    if warning := Latest.warning(context.scene):
        column.alert = True
        paragraph(column, context, warning)
        if (
            Latest.question
            and Latest.question.scene != context.scene.name_full
            and Latest.question.scene in bpy.data.scenes
        ):
            back = layout.operator("wm.context_set_id", text="Go Back to That Scene", icon="BACK")
            back.data_path, back.value = "window.scene", Latest.question.scene
        return
    row = column.row(align=True)
    figures = row.column()
    paragraph(figures, context, audit.saving_words, "ERROR" if audit.is_over_budget_now else "MEMORY")
    if audit.losses.flip is not None:
        paragraph(figures, context, audit.look_words, "CHECKMARK" if audit.passes else "CANCEL")
    row.popover("MIPSCOPE_PT_audit_figures", text="", icon="QUESTION")


def _draw_actions(column: Any, context: Any) -> None:
    is_shown = context.scene.mipscope.preview == "recommended"
    row = column.row(align=True)
    row.operator("mipscope.preview_recommended", text="Preview", depress=is_shown)
    close_up = row.row(align=True)
    close_up.active = is_shown
    close_up.prop(context.window_manager.mipscope, "use_close_up", toggle=True)
    row = column.row(align=True)
    row.operator("mipscope.use_advised_sizes")
    row.menu("MIPSCOPE_MT_audit_exports")

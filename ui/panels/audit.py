"""The audit's settings, its list of textures, and the chosen one's details."""

from collections.abc import Callable
from typing import Any

import bpy

from ...core.audit.settings import FAULTS
from ...core.base.words import byte_count, counted
from ...operators.cures import CURES
from ...operators.latest_audit import Latest, limits_every_map
from ...operators.settings import chosen_image
from .base import SidebarPanel, draw_progress, paragraph

VERDICT_ICONS = {
    "too-large": "TRIA_DOWN",
    "too-small": "TRIA_UP",
    "right": "CHECKMARK",
    "mixed": "UV",
    "never-seen": "HIDE_ON",
}
SORT_KEYS: dict[str, Callable[[Any], Any]] = {
    "material": lambda each: 0,  # as the rows are
    "saving": lambda each: each.advised_bytes - each.bytes_now,
    "memory": lambda each: -each.bytes_now,
    "faults": lambda each: -len(each.faults),
    "verdict": lambda each: each.words,
    "name": lambda each: each.texture.title.casefold(),
}


class MIPSCOPE_UL_findings(bpy.types.UIList):
    def draw_item(
        self, context: Any, layout: Any, data: Any, item: Any, icon: int, owner: Any, name: str, index: int
    ) -> None:
        if Latest.audit is None:
            return
        finding, row = Latest.audit.findings[index], Latest.rows[index]
        is_grouped = data.sort_by == "material" and not self.filter_name
        layout = layout.split(factor=0.74)
        names = layout.row(align=True)
        if row.material:
            names = names.split(factor=0.42, align=True)
            names.label(text=row.material if row.is_first or not is_grouped else "", translate=False)
        mark = "ERROR" if finding.faults else VERDICT_ICONS.get(finding.verdict, "QUESTION")
        names.label(text=row.name, icon=mark, translate=False)
        figure, saved = layout.row(), finding.bytes_now - finding.advised_bytes
        figure.alignment = "RIGHT"
        figure.label(text=f"{'−' if saved > 0 else '+'}{byte_count(abs(saved))}" if saved else "")

    def draw_filter(self, context: Any, layout: Any) -> None:
        row = layout.row()
        row.prop(self, "filter_name", text="")
        row.prop(context.window_manager.mipscope, "sort_by", text="", icon="SORTSIZE")

    def filter_items(self, context: Any, data: Any, name: str) -> tuple[list[int], list[int]]:
        helper, findings = bpy.types.UI_UL_list, Latest.audit.findings if Latest.audit else []
        shown = helper.filter_items_by_name(self.filter_name, self.bitflag_filter_item, data.rows)
        key = SORT_KEYS[data.sort_by]
        return shown, helper.sort_items_helper(
            list(enumerate(findings)), lambda each: (key(each[1]), Latest.rows[each[0]].place)
        )


class MIPSCOPE_PT_audit(SidebarPanel):
    bl_label = "Audit"
    bl_options: set[str] = set()

    def draw(self, context: Any) -> None:
        settings, layout = context.scene.mipscope.audit, self.form()
        if Latest.audit is None:
            _draw_question(layout.column(), settings)
        else:  # folded away, to leave room for the list
            header, body = layout.panel("mipscope_question", default_closed=True)
            header.label(text="Platform, Views and Look")
            if body:
                _draw_question(body.column(), settings)
        row = layout.row()
        row.scale_y = 1.3
        row.operator("mipscope.audit", icon="VIEWZOOM")
        layout.operator("mipscope.optimize", text="Export Optimized GLB…", icon="EXPORT")
        draw_progress(layout, context)
        if Latest.audit is not None:
            _draw_results(self.layout.column(), context, Latest.audit)


def _draw_question(column: Any, settings: Any) -> None:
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


def _draw_results(layout: Any, context: Any, audit: Any) -> None:
    listing, layout.use_property_split = context.window_manager.mipscope, False
    if warning := Latest.warning(context.scene):
        box = layout.box()
        box.alert = True
        paragraph(box, context, warning, "ERROR")
    for note in audit.notes[:3]:
        paragraph(layout, context, note, "INFO")
    paragraph(layout, context, audit.saving_words, "ERROR" if audit.is_over_budget_now else "MEMORY")
    if audit.losses.flip is not None:
        paragraph(layout, context, audit.look_words, "CHECKMARK" if audit.passes else "CANCEL")
    layout.template_list(
        "MIPSCOPE_UL_findings", "", listing, "rows", listing, "active_row", rows=min(max(len(audit.findings), 3), 9)
    )
    if finding := Latest.active_finding(context):
        box = layout.box().column()
        paragraph(box, context, finding.texture.title)
        paragraph(box, context, "{}×{}. {}.".format(*finding.size, finding.message))
        for fault in finding.faults:
            if fault.kind != finding.verdict:  # which the message has said
                paragraph(box, context, f"{FAULTS[fault.kind]}. {fault.message}.", "ERROR")
            if fault.kind in CURES:
                box.operator(CURES[fault.kind].bl_idname, icon="MODIFIER")
        if finding.bleed:
            box.operator("mipscope.select_bleeding", icon="FACESEL")
        if finding.verdict == "mixed" and finding.stats:
            match = box.operator("mipscope.match_density", icon="MODIFIER")
            match.density, match.image = finding.stats.density_at(50), finding.texture.name
        if (image := chosen_image(context)) and image.name_full == finding.texture.name:
            row = box.row()
            row.prop(image.mipscope, "lock")
            row.prop(image.mipscope, "min_size", text="Min")
    column = layout.column(align=True)
    is_shown = context.scene.mipscope.preview == "recommended"
    column.operator("mipscope.preview_recommended", icon="HIDE_OFF", depress=is_shown)
    column.operator("mipscope.use_advised_sizes", icon="FULLSCREEN_EXIT")
    column.operator("mipscope.export_recommended", text="Export Recommended…", icon="EXPORT")
    if audit.settings.preset == "godot":
        column.operator("mipscope.write_godot_imports", icon="FILE_REFRESH")
    column.operator("mipscope.write_report", text="Write Report…", icon="FILE_TEXT")


class MIPSCOPE_PT_audit_limits(SidebarPanel):
    bl_label, bl_parent_id = "Limits", "MIPSCOPE_PT_audit"

    def draw(self, context: Any) -> None:
        column, settings = self.form().column(), context.scene.mipscope.audit
        column.prop(settings, "budget_mb", text="Budget (MB)")
        column.prop(settings, "percentile")
        column.label(text="For every map:" if limits_every_map(settings) else "For maps that light cannot judge:")
        column.prop(settings, "mean_limit")
        column.prop(settings, "tile_limit")

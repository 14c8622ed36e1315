"""The audit's settings, its list of textures, and the chosen one's details."""

import os
from collections.abc import Callable
from typing import Any

import bpy

from ...core.audit.settings import FAULTS
from ...operators.latest_audit import Latest
from ...operators.settings import chosen_image
from .base import SidebarPanel, draw_progress, paragraph, room_for_text

VERDICT_ICONS = {
    "too-large": "TRIA_DOWN",
    "too-small": "TRIA_UP",
    "right": "CHECKMARK",
    "mixed": "UV",
    "never-seen": "HIDE_ON",
}
SORT_KEYS: dict[str, Callable[[Any], Any]] = {
    "saving": lambda each: each.advised_bytes - each.bytes_now,
    "memory": lambda each: -each.bytes_now,
    "faults": lambda each: -len(each.faults),
    "verdict": lambda each: each.words,
    "name": lambda each: each.case.texture.title.casefold(),
}


class MIPSCOPE_UL_findings(bpy.types.UIList):
    def draw_item(
        self, context: Any, layout: Any, data: Any, item: Any, icon: int, owner: Any, name: str, index: int
    ) -> None:
        if Latest.audit is None:
            return
        finding, room = Latest.audit.findings[index], room_for_text(context, 195)
        # The images of one asset differ at the end of their names, which Blender would cut off.
        stem = item.name if len(item.name) <= room else os.path.splitext(item.name)[0]
        name = stem if len(stem) <= room else "…" + stem[1 - room :]
        layout.label(text=name, icon=VERDICT_ICONS.get(finding.verdict, "QUESTION"), translate=False)
        row, saved = layout.row(align=True), finding.bytes_now - finding.advised_bytes
        row.alignment = "RIGHT"
        row.label(text=f"−{saved / 1e6:.1f} MB" if saved > 0 else "")
        row.label(text="", icon="ERROR" if finding.faults else "BLANK1")

    def filter_items(self, context: Any, data: Any, name: str) -> tuple[list[int], list[int]]:
        helper, findings = bpy.types.UI_UL_list, Latest.audit.findings if Latest.audit else []
        shown = helper.filter_items_by_name(self.filter_name, self.bitflag_filter_item, data.rows)
        return shown, helper.sort_items_helper(list(enumerate(findings)), lambda each: SORT_KEYS[data.sort_by](each[1]))


class MIPSCOPE_PT_audit(SidebarPanel):
    bl_label = "Audit"
    bl_options: set[str] = set()

    def draw(self, context: Any) -> None:
        settings, layout = context.scene.mipscope.audit, self.form()
        column = layout.column()
        column.prop(settings, "preset")
        column.prop(settings, "views")
        if settings.views == "turntable":
            column.prop(settings, "distance", text="Closest (m)")
        row = layout.row()
        row.scale_y = 1.3
        row.operator("mipscope.audit", icon="VIEWZOOM")
        draw_progress(layout, context)
        if Latest.audit is not None:
            _draw_results(self.layout.column(), context, Latest.audit)


def _draw_results(layout: Any, context: Any, audit: Any) -> None:
    listing, layout.use_property_split = context.window_manager.mipscope, False
    if warning := Latest.warning(context.scene):
        box = layout.box()
        box.alert = True
        paragraph(box, context, warning, "ERROR")
    for note in audit.notes[:3]:
        paragraph(layout, context, note, "INFO")
    row = layout.split(factor=0.58)
    row.label(
        text=f"{audit.bytes_now / 1e6:.1f} → {audit.advised_bytes / 1e6:.1f} MB",
        icon="ERROR" if audit.is_over_budget else "MEMORY",
    )
    row.prop(listing, "sort_by", text="", icon="SORTSIZE")
    layout.template_list("MIPSCOPE_UL_findings", "", listing, "rows", listing, "active_row", rows=4)
    if finding := Latest.active_finding(context):
        box = layout.box().column()
        paragraph(box, context, finding.case.texture.title)
        paragraph(box, context, "{}×{}: {}. {}.".format(*finding.size, finding.words, finding.advice_words))
        for fault in finding.faults:
            paragraph(box, context, f"{FAULTS[fault.kind]}. {fault.message}.", "ERROR")
        if finding.bleed:
            box.operator("mipscope.select_bleeding", icon="FACESEL")
        if (image := chosen_image(context)) and image.name_full == finding.case.texture.name:
            row = box.row()
            row.prop(image.mipscope, "lock")
            row.prop(image.mipscope, "min_size", text="Min")
    column = layout.column(align=True)
    is_shown = context.scene.mipscope.preview == "recommended"
    column.operator("mipscope.preview_recommended", icon="HIDE_OFF", depress=is_shown)
    column.operator("mipscope.export_recommended", text="Export Recommended…", icon="EXPORT")
    column.operator("mipscope.write_report", text="Write Report…", icon="FILE_TEXT")


class MIPSCOPE_PT_audit_limits(SidebarPanel):
    bl_label, bl_parent_id = "Limits", "MIPSCOPE_PT_audit"

    def draw(self, context: Any) -> None:
        column, settings = self.form().column(), context.scene.mipscope.audit
        column.prop(settings, "screen")
        column.prop(settings, "budget_mb", text="Budget (MB)")
        for name in "mean_limit", "tile_limit", "percentile":
            column.prop(settings, name)

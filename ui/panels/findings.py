"""The audit's list of textures, and the chosen one's details."""

from collections.abc import Callable
from typing import Any

import bpy

from ...core.audit.settings import FAULTS
from ...core.base.words import byte_count
from ...operators.cures import CURES
from ...operators.latest_audit import Latest
from ...operators.settings import chosen_image
from .base import paragraph, room_for_text

ROW_PIXELS, FEWEST_ROWS = 21, 5
PIXELS_BESIDE_LIST = 490  # that the sidebar needs above it, and below it for the details
PIXELS_BESIDE_NAME = 165  # for the icon, the saving and the margins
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


def _open_faults(finding: Any) -> list[Any]:
    return [fault for fault in finding.faults if (finding, fault.kind) not in Latest.cured]


class MIPSCOPE_UL_findings(bpy.types.UIList):
    def draw_item(
        self, context: Any, layout: Any, data: Any, item: Any, icon: int, owner: Any, name: str, index: int
    ) -> None:
        if Latest.audit is None:
            return
        from ...core.present.audit_rows import shortened

        row, line = Latest.rows[index], layout.row(align=True)
        names = [each.name if self._is_grouped(data) else each.lone_name for each in Latest.rows]
        text = shortened(names[index], names, room_for_text(context, 80 if row.is_heading else PIXELS_BESIDE_NAME))
        if row.is_heading:
            line.label(text=text, translate=False)
            return
        finding = Latest.audit.findings[index]
        mark = "ERROR" if _open_faults(finding) else VERDICT_ICONS.get(finding.verdict, "QUESTION")
        line.label(text=text, icon=mark, translate=False)
        if saved := finding.saved_bytes:
            figure = line.row()
            figure.alignment = "RIGHT"
            figure.label(text=f"{'−' if saved > 0 else '+'}{byte_count(abs(saved))}")

    def _is_grouped(self, listing: Any) -> bool:
        return bool(listing.sort_by == "material" and not self.filter_name)

    def draw_filter(self, context: Any, layout: Any) -> None:
        row = layout.row()
        row.prop(self, "filter_name", text="")
        row.prop(context.window_manager.mipscope, "sort_by", text="", icon="SORTSIZE")

    def filter_items(self, context: Any, data: Any, name: str) -> tuple[list[int], list[int]]:
        if Latest.audit is None or self._is_grouped(data):
            return [], [row.place for row in Latest.rows] if Latest.audit else []
        helper, findings, key = bpy.types.UI_UL_list, Latest.audit.findings, SORT_KEYS[data.sort_by]
        matches = helper.filter_items_by_name(self.filter_name or "*", self.bitflag_filter_item, data.rows)
        shown = [0 if row.is_heading else flag for row, flag in zip(Latest.rows, matches, strict=True)]
        return shown, helper.sort_items_helper(
            list(enumerate(Latest.rows)), lambda each: (key(findings[each[1].first_finding]), each[1].place)
        )


def draw_findings(layout: Any, context: Any) -> None:
    listing = context.window_manager.mipscope
    room = context.region.height / context.preferences.system.ui_scale - PIXELS_BESIDE_LIST
    count = min(len(Latest.rows), max(int(room / ROW_PIXELS), FEWEST_ROWS))
    layout.template_list("MIPSCOPE_UL_findings", "", listing, "rows", listing, "active_row", rows=count, maxrows=count)
    if finding := Latest.active_finding(context):
        _draw_details(layout.box().column(), context, finding)
    else:
        layout.label(text="Click a row to see its worst place")


def _draw_cures(box: Any, finding: Any) -> None:
    row = box.grid_flow(row_major=True, columns=2, align=True)
    for kind in (fault.kind for fault in finding.faults if fault.kind in CURES and fault.has_cure):
        if (finding, kind) in Latest.cured:
            row.label(text="Mended", icon="CHECKMARK")
        else:
            row.operator(CURES[kind].bl_idname)
    if finding.case.bleed:
        row.operator("mipscope.select_bleeding")
    if finding.verdict == "mixed" and finding.stats:
        match = row.operator("mipscope.match_density", text="Match Density")
        match.density, match.image = finding.stats.density_at(50), finding.texture.name


def _draw_details(box: Any, context: Any, finding: Any) -> None:
    """The buttons come before the long texts, which may run past the sidebar's edge."""
    if finding.faults:
        row = box.row()
        paragraph(
            row,
            context,
            "; ".join(FAULTS[fault.kind] for fault in finding.faults),
            "ERROR" if _open_faults(finding) else "CHECKMARK",
        )
        if finding.case.bleed:
            row.operator("mipscope.show_bleeding", text="", icon="HIDE_OFF")
    _draw_cures(box, finding)
    for fault in (each for each in _open_faults(finding) if each.kind != finding.verdict):  # the message says that one
        paragraph(box, context, f"{fault.message}.")
        box.separator(factor=0.5)
    paragraph(box, context, "{}×{}. {}.".format(*finding.size, finding.message))
    if (image := chosen_image(context)) and image.name_full == finding.texture.name:
        row = box.row()
        row.prop(image.mipscope, "lock")
        row.prop(image.mipscope, "min_size", text="Min")
    title = box.column()
    title.active = False
    paragraph(title, context, finding.texture.title)

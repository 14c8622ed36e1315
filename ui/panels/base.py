"""What the panels share."""

import textwrap
from typing import Any

import bpy

from ...operators.jobs import Running

CHARACTER_PIXELS = 6.6


class SidebarPanel(bpy.types.Panel):
    bl_space_type, bl_region_type, bl_category = "VIEW_3D", "UI", "Mipscope"
    bl_options = {"DEFAULT_CLOSED"}

    def form(self) -> Any:
        self.layout.use_property_split, self.layout.use_property_decorate = True, False
        return self.layout


def room_for_text(context: Any, reserved_pixels: float) -> int:
    """About how many characters fit across the region."""
    room = context.region.width / context.preferences.system.ui_scale - reserved_pixels
    return max(12, int(room / CHARACTER_PIXELS))


def paragraph(layout: Any, context: Any, text: str, icon: str = "NONE", characters: int = 0) -> None:
    """Labels do not wrap by themselves. A line has so many `characters`, or by default fills the region."""
    column = layout.column(align=True)
    column.scale_y = 0.8
    characters = characters or room_for_text(context, 85 if icon != "NONE" else 55)
    for index, line in enumerate(textwrap.wrap(text, characters)):
        column.label(text=line, icon="BLANK1" if index and icon != "NONE" else icon, translate=False)


def draw_progress(layout: Any, context: Any, *jobs: str) -> bool:
    """Show the progress of these operators, or by default of any, and return whether there is some."""
    if Running.job is None or (jobs and Running.operator.removeprefix("mipscope.") not in jobs):
        return False
    layout.progress(text=f"{Running.progress.label} (Esc stops)", factor=Running.progress.fraction)
    return True

"""Gives the lecture the whole window, and gives it back. On a projector's few pixels, cards would else be tiny."""

from typing import Any

import bpy

PARKING_PIXELS = 4


def is_in_3d_view(context: Any) -> bool:
    return bool(not bpy.app.background and context.area and context.area.type == "VIEW_3D")


def fills_screen(context: Any) -> bool:
    return is_in_3d_view(context) and context.screen.show_fullscreen and not context.space_data.show_region_header


def take_window(context: Any) -> None:
    """The sidebar stays, with the lecture's buttons."""
    if not context.screen.show_fullscreen:
        bpy.ops.screen.screen_full_area()


def give_window_back(context: Any) -> None:
    if fills_screen(context):  # only the way in brings the panels back
        bpy.ops.screen.screen_full_area(use_hide_panels=True)
    elif context.screen.show_fullscreen:
        bpy.ops.screen.back_to_previous()


def _enlarge_anew(context: Any, hides_panels: bool) -> None:
    window, space = context.window, context.area.spaces.active
    give_window_back(context)  # Blender enlarges an area only from the usual layout
    area = next(each for each in window.screen.areas if each.spaces.active == space)
    with context.temp_override(window=window, area=area):
        bpy.ops.screen.screen_full_area(use_hide_panels=hides_panels)


def fill_screen(context: Any) -> None:
    window = context.window
    _enlarge_anew(context, hides_panels=True)
    window.cursor_warp(window.width // 2, window.height - PARKING_PIXELS)  # on the picture, it would bring up a readout


def leave_full_screen(context: Any) -> None:
    _enlarge_anew(context, hides_panels=False)

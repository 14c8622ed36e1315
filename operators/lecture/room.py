"""Gives the lecture the whole window, and gives it back. On a projector's few pixels, cards would else be tiny."""

from typing import Any

import bpy


def is_in_3d_view(context: Any) -> bool:
    return bool(not bpy.app.background and context.area and context.area.type == "VIEW_3D")


def take_window(context: Any) -> None:
    """The sidebar stays, with the lecture's buttons."""
    if not context.screen.show_fullscreen:
        bpy.ops.screen.screen_full_area()


def give_window_back(context: Any) -> None:
    if context.screen.show_fullscreen:
        bpy.ops.screen.back_to_previous()


def fill_screen(context: Any) -> None:
    window, space = context.window, context.area.spaces.active
    give_window_back(context)  # Blender goes to the full screen only from the usual layout
    area = next(each for each in window.screen.areas if each.spaces.active == space)
    with context.temp_override(window=window, area=area):
        bpy.ops.screen.screen_full_area(use_hide_panels=True)

"""The add-on's keys. Each does nothing, and leaves the key to Blender, while its operator does not apply."""

from contextlib import ExitStack

import bpy

# Sidebars and lists scroll on these keys before the window hears of them, so their keymaps need them too.
CLICKER_KEYMAPS = "Window", "View2D", "View2D Buttons List"
KEYS = (
    *((keymap, "mipscope.next_step", "PAGE_DOWN", "PRESS") for keymap in CLICKER_KEYMAPS),
    *((keymap, "mipscope.previous_step", "PAGE_UP", "PRESS") for keymap in CLICKER_KEYMAPS),
    ("Window", "mipscope.leave_full_screen", "ESC", "PRESS"),
    ("Screen Editing", "mipscope.leave_view", "MOUSEMOVE", "ANY"),
)


def register(undo: ExitStack) -> None:
    if bpy.app.background:
        return
    for name, operator, key, value in KEYS:
        keymap = bpy.context.window_manager.keyconfigs.addon.keymaps.new(name=name)
        undo.callback(keymap.keymap_items.remove, keymap.keymap_items.new(operator, key, value))

"""Shows a result in one of Blender's editors."""

from typing import Any

import bpy


def show_in_editor(context: Any, kind: str, **content: Any) -> None:
    """Use an editor of this kind that is open, or open one in a new window."""
    if bpy.app.background:
        return
    windows = context.window_manager.windows
    editors = [area for window in windows for area in window.screen.areas if area.ui_type == kind]
    if not editors:
        bpy.ops.wm.window_new()
        editors = [windows[-1].screen.areas[0]]
        editors[0].ui_type = kind
    for name, value in content.items():
        setattr(editors[0].spaces.active, name, value)


def show_text(operator: Any, context: Any, name: str, lines: list[str]) -> None:
    text = bpy.data.texts.new(name)
    text.from_string("\n".join(lines) + "\n")
    text.cursor_set(0)
    show_in_editor(context, "TEXT_EDITOR", text=text)
    operator.report({"INFO"}, f'Created the text "{text.name}"')

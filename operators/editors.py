"""Shows a result in one of Blender's editors."""

from typing import Any

import bpy


def _editors(kind: str) -> list[tuple[Any, Any]]:
    windows = bpy.context.window_manager.windows
    return [(window, area) for window in windows for area in window.screen.areas if area.ui_type == kind]


def _fit_image() -> None:
    for window, area in _editors("IMAGE_EDITOR")[:1]:
        with bpy.context.temp_override(window=window, area=area, region=area.regions[-1]):
            bpy.ops.image.view_all(fit_view=True)


def show_in_editor(kind: str, **content: Any) -> None:
    """Use an editor of this kind that is open, or open one in a new window."""

    def show() -> None:
        windows = bpy.context.window_manager.windows
        if not _editors(kind):
            with bpy.context.temp_override(window=windows[0]):
                bpy.ops.wm.window_new()
            windows[-1].screen.areas[0].ui_type = kind
        for name, value in content.items():
            setattr(_editors(kind)[0][1].spaces.active, name, value)
        if "image" in content:
            bpy.app.timers.register(_fit_image, first_interval=0.2)  # a new window has no size yet

    if not bpy.app.background:
        bpy.app.timers.register(show)  # Blender never finishes a modal operator that opens a window itself


def show_text(operator: Any, name: str, lines: list[str]) -> None:
    text = bpy.data.texts.new(name)
    text.from_string("\n".join(lines) + "\n")
    text.cursor_set(0)
    show_in_editor("TEXT_EDITOR", text=text)
    operator.report({"INFO"}, f'Created the text "{text.name}"')

"""Turns the viewport to a preview beside the sources, and back to what it showed."""

from typing import Any

from ..core.scene.slots import SLOTS

SWITCHED = "preview", "overlay", "split_with", "show", "use_split", "opacity", "slot"
_before: dict[str, dict[str, Any]] = {}  # by scene name


def look_at(settings: Any, source: Any) -> None:
    """Show the slot that this image feeds."""
    settings.slot = next((slot for slot in SLOTS if slot in source.usage.all_slots), "auto")


def toggle_preview(scene: Any, preview: str, source: Any) -> None:
    """Show `preview` beside the sources: lit, or on the slot of `source` if there is one. Or go back."""
    settings = scene.mipscope
    if settings.preview == preview:
        for name, value in _before.pop(scene.name, {"preview": "source", "use_split": False}).items():
            setattr(settings, name, value)
        return
    if settings.preview == "source":
        _before[scene.name] = {name: getattr(settings, name) for name in SWITCHED}
    settings.preview, settings.overlay, settings.split_with = preview, "filtered" if source else "lit", "source"
    settings.show = settings.use_split = True
    settings.opacity = 1
    if source:
        look_at(settings, source)

"""Turns the viewport to a preview beside the sources, and back to what it showed."""

from typing import Any

import bpy

from ..core.render.screens import SCREENS
from ..core.scene.slots import SLOTS
from .latest_audit import Latest

SWITCHED = "preview", "overlay", "split_with", "show", "use_split", "opacity", "slot", "image", "target"
SAMPLED = "max_anisotropy", "bias"  # which a change of screen sets too
_before: dict[str, dict[str, Any]] = {}  # by scene name
_had_outlines: set[int] = set()


def _viewport_overlays() -> list[Any]:
    areas = (area for window in bpy.context.window_manager.windows for area in window.screen.areas)
    return [area.spaces.active.overlay for area in areas if area.type == "VIEW_3D"]


def _hide_outlines() -> None:
    """A selection's orange outline would read as bleeding color."""
    for overlay in _viewport_overlays():
        if overlay.show_outline_selected:
            overlay.show_outline_selected = False
            _had_outlines.add(overlay.as_pointer())


def restore_outlines() -> None:
    """Once no scene shows a preview. Undo can end one too, and leaves the viewport's own settings alone."""
    if any(scene.mipscope.preview != "source" for scene in bpy.data.scenes):
        return
    for overlay in _viewport_overlays():
        overlay.show_outline_selected |= overlay.as_pointer() in _had_outlines
    _had_outlines.clear()


def toggle_preview(scene: Any, preview: str, source: Any) -> None:
    """Show `preview` beside the sources: lit, or on the slot of `source` if there is one. Or go back."""
    settings = scene.mipscope
    if settings.preview == preview:
        for name, value in _before.pop(scene.name, {"preview": "source", "use_split": False}).items():
            setattr(settings.sampler if name in SAMPLED else settings, name, value)
        restore_outlines()
    else:
        show_preview(scene, preview, source)


def show_preview(scene: Any, preview: str, source: Any) -> None:
    settings = scene.mipscope
    if settings.preview == "source":
        _before[scene.name] = {name: getattr(settings, name) for name in SWITCHED}
        _before[scene.name] |= {name: getattr(settings.sampler, name) for name in SAMPLED}
    settings.preview, settings.overlay, settings.split_with = preview, "filtered" if source else "lit", "source"
    settings.show = settings.use_split = True
    settings.opacity = 1
    _hide_outlines()
    if preview == "recommended" and Latest.audit:  # the advice holds for its own screen only
        settings.target = next((name for name, each in SCREENS.items() if each.size == Latest.audit.size), "scene")
        settings.sampler.max_anisotropy = Latest.audit.sampler.max_anisotropy
    if source:
        settings.slot = next((slot for slot in SLOTS if slot in source.usage.all_slots), "auto")

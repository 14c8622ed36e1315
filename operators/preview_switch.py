"""Turns the viewport to a preview beside the sources, and back to what it showed."""

from typing import Any

import bpy

from ..core.render.screens import SCREENS
from ..core.scene.slots import SLOTS
from .latest_audit import Latest

SWITCHED = "preview", "overlay", "split_with", "show", "use_split", "opacity", "slot", "image", "target"
SAMPLED = "max_anisotropy", "bias"  # which a change of screen sets too
_before: dict[str, dict[str, Any]] = {}  # by scene name
_viewports_before: dict[int, tuple[bool, float]] = {}  # by address: whether it outlined the selection, and its lens


def _viewports() -> dict[int, Any]:
    areas = (area for window in bpy.context.window_manager.windows for area in window.screen.areas)
    return {area.spaces.active.as_pointer(): area.spaces.active for area in areas if area.type == "VIEW_3D"}


def _borrow_viewports() -> None:
    """A selection's orange outline would read as bleeding color, and a row's worst place needs its view's lens."""
    for address, space in _viewports().items():
        _viewports_before.setdefault(address, (space.overlay.show_outline_selected, space.lens))
        space.overlay.show_outline_selected = False


def swap_viewports() -> None:
    """Go between the user's own settings and the preview's. A saved file gets the user's."""
    for address, space in _viewports().items():
        if address in _viewports_before:
            now = space.overlay.show_outline_selected, space.lens
            space.overlay.show_outline_selected, space.lens = _viewports_before[address]
            _viewports_before[address] = now


def return_viewports() -> None:
    if _viewports_before:
        swap_viewports()
        _viewports_before.clear()


def return_viewports_after_preview() -> None:
    """Once no scene shows one. Undo can end it too, and leaves the viewport's own settings alone."""
    if not any(scene.mipscope.show and scene.mipscope.preview != "source" for scene in bpy.data.scenes):
        return_viewports()


def toggle_preview(scene: Any, preview: str, source: Any) -> None:
    """Show `preview` beside the sources: lit, or on the slot of `source` if there is one. Or go back."""
    settings = scene.mipscope
    if settings.preview == preview:
        for name, value in _before.pop(scene.name, {"preview": "source", "use_split": False}).items():
            setattr(settings.sampler if name in SAMPLED else settings, name, value)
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
    _borrow_viewports()
    if preview == "recommended" and Latest.audit:  # the advice holds for its own screen only
        settings.target = next((name for name, each in SCREENS.items() if each.size == Latest.audit.size), "scene")
        settings.sampler.max_anisotropy = Latest.audit.sampler.max_anisotropy
    if source:
        settings.slot = next((slot for slot in SLOTS if slot in source.usage.all_slots), "auto")

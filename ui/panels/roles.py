"""Finds out an image's role for the panels, outside of drawing."""

from functools import partial
from typing import Any

import bpy

from ...core.base.errors import EXPECTED, explain
from ...core.export.settings import ROLES, ExportSettings
from ...operators.compiler import COMPILER
from ...operators.jobs import redraw

_roles: dict[str, str] = {}  # by image name
_stale: set[str] = set()


def forget_roles() -> None:
    _stale.update(_roles)


def _find(name: str) -> float | None:
    if not COMPILER.poll():
        redraw(["UI"])
        return None if COMPILER.failure else 0.25
    from ...core.export.recipe import role_by_links
    from ...operators.scene.sources import image_sources, scene_rules

    known = _roles.get(name)
    try:
        sources = (
            image_sources(bpy.data.images[name], scene_rules(bpy.context.scene)) if name in bpy.data.images else []
        )
        _roles[name] = "".join(
            each.texture.fault or ROLES[role_by_links(each, ExportSettings())][0] for each in sources[:1]
        )
    except EXPECTED as error:
        _roles[name] = explain(error)
    if _roles[name] != known:
        redraw(["UI"])
    return None


def role_of(image: Any) -> str:
    """The role's label or the image's fault; empty until it is known."""
    if image.name not in _roles or (image.name in _stale and not image.is_dirty):
        _stale.discard(image.name)
        _roles.setdefault(image.name, "")
        bpy.app.timers.register(partial(_find, image.name), first_interval=0.1)
    return _roles[image.name]

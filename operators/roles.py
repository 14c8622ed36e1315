"""Finds out an image's role for the panels, outside of drawing. It is the answer that export will use."""

from functools import partial
from typing import Any

import bpy

from ..core.base.errors import EXPECTED, explain
from ..core.export.settings import ROLES
from .compiler import COMPILER
from .jobs import redraw

_roles: dict[str, str] = {}  # by image name
_sources: dict[str, Any] = {}  # that each was found for
_stale: set[str] = set()


def forget_roles() -> None:
    _stale.update(_roles)


def _role_in_words(name: str) -> str:
    from ..core.export.encoding import read_looks
    from ..core.export.meaning import meaning_of
    from .scene.sources import SourceFinder, scene_rules

    source = SourceFinder().of_image(bpy.data.images[name], scene_rules(bpy.context.scene))[0]
    if _sources.get(name) == source:  # reading the pixels again would stall every edit
        return _roles[name]
    meaning = meaning_of(source, read_looks(source))
    _sources[name] = source
    return f"{ROLES[meaning.role][0]}: {meaning.reason}"


def _find(name: str) -> float | None:
    known = _roles.get(name)
    try:
        COMPILER.poll()
        role = COMPILER.attempt(partial(_role_in_words, name)) if name in bpy.data.images else ""
    except EXPECTED as error:
        role, _sources[name] = explain(error), None
    if role is None:
        redraw(["UI"])
        return None if COMPILER.failure else 0.25
    _roles[name] = role
    if _roles[name] != known:
        redraw(["UI"])
    return None


def role_of(image: Any) -> str:
    """The role with its reason, or the image's fault; empty until it is known."""
    if image.name not in _roles or (image.name in _stale and not image.is_dirty):
        _stale.discard(image.name)
        _roles.setdefault(image.name, "")
        bpy.app.timers.register(partial(_find, image.name), first_interval=0.1)
    return _roles[image.name]

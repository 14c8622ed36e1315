"""Keeps edits to animated properties that have no key yet: evaluating any frame overwrites them."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import bpy

ANIMATED_DATA = (
    "objects", "cameras", "lights", "materials", "meshes", "curves", "armatures", "lattices",
    "shape_keys", "node_groups", "worlds", "scenes", "textures", "particles", "metaballs",
)  # fmt: skip


def _curves(action: Any) -> Iterator[Any]:
    if not getattr(action, "layers", None):
        return iter(getattr(action, "fcurves", ()))
    bags = (bag for layer in action.layers for strip in layer.strips for bag in strip.channelbags)
    return (curve for bag in bags for curve in bag.fcurves)


def _animated_properties() -> Iterator[tuple[Any, str]]:
    """Yield (owner, name); a custom property's name is in brackets."""
    blocks = [block for kind in ANIMATED_DATA for block in getattr(bpy.data, kind)]
    trees = [block.node_tree for block in blocks if getattr(block, "node_tree", None)]
    for block in blocks + trees:
        if animation := block.animation_data:
            actions = {animation.action, *(strip.action for track in animation.nla_tracks for strip in track.strips)}
            for path in {curve.data_path for action in actions if action for curve in _curves(action)}:
                split = path.rindex('["') if path.endswith('"]') else path.rfind(".")
                with suppress(ValueError):  # the path may lead nowhere
                    owner = block.path_resolve(path[:split]) if split > 0 else block
                    name = path[max(split, 0) :].lstrip(".")
                    owner.path_resolve(name)
                    yield owner, name


def _value(owner: Any, name: str) -> Any:
    value = owner.path_resolve(name)
    return tuple(value) if hasattr(value, "__len__") and not isinstance(value, str | set) else value


def _saved_values() -> list[tuple[Any, str, Any]]:
    return [(owner, name, _value(owner, name)) for owner, name in _animated_properties()]


def _changed(saved: list[tuple[Any, str, Any]]) -> list[tuple[Any, str, Any]]:
    return [(owner, name, value) for owner, name, value in saved if _value(owner, name) != value]


def _restore(saved: list[tuple[Any, str, Any]]) -> None:
    for owner, name, value in _changed(saved):
        if name.startswith("["):
            owner[bpy.utils.unescape_identifier(name[2:-2])] = value
        else:
            setattr(owner, name, value)


def go_to_frame(scene: Any, frame: int) -> None:
    """The scene takes that frame's pose, apart from the properties that the user has edited and not yet keyed."""
    saved = _saved_values()
    scene.frame_set(scene.frame_current, subframe=scene.frame_subframe)  # whatever this changes was such an edit
    edits = _changed(saved)
    scene.frame_set(frame)
    _restore(edits)

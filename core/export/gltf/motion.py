"""What in a glTF file may come to look otherwise than Blender shows it on one frame."""

import json
import re
from collections.abc import Iterator
from typing import Any

from .document import Document, Json, objects_in


def animated_materials(document: Document, member: str = "") -> set[int]:
    """Those with an animated member, of this name if one is given."""
    pointers = (str(each["pointer"]) for each in objects_in(document.array("animations")) if "pointer" in each)
    matches = (re.match(r"/materials/(\d{1,9})/", pointer) for pointer in pointers if member in pointer)
    return {int(match[1]) for match in matches if match}


def _materials_of(meshes: list[Json]) -> set[int]:
    return {each["material"] for each in objects_in(meshes) if type(each.get("material")) is int}


def _morphed_attributes(meshes: Any) -> set[str]:
    return {name for each in objects_in(meshes) for target in objects_in(each.get("targets")) for name in target}


def sliding_materials(document: Document) -> set[int]:
    """Those whose textures move over their faces, as a flipbook does."""
    morphed = [mesh for mesh in document.array("meshes") if any("TEXCOORD" in it for it in _morphed_attributes(mesh))]
    return animated_materials(document, "KHR_texture_transform") | _materials_of(morphed)


def unplaced_materials(document: Document) -> set[int]:
    """Those of the meshes that no node has, and that Blender therefore does not import."""
    placed = {each["mesh"] for each in objects_in(document.json.get("nodes")) if type(each.get("mesh")) is int}
    return _materials_of([mesh for index, mesh in enumerate(document.array("meshes")) if index not in placed])


def can_uncover_faces(document: Document) -> bool:
    """True if another pose or another scene may show faces that are hidden now, such as the inside of a chest."""
    cameras = [index for index, node in enumerate(document.array("nodes")) if "camera" in node]
    targets = [each for each in objects_in(document.array("animations")) if "path" in each]
    has_moving_parts = any(target.get("node") not in cameras for target in targets)
    can_deform = bool(document.array("skins") or _morphed_attributes(document.array("meshes")))
    return has_moving_parts or can_deform or len(document.array("scenes")) > 1


def _target_of(channel: Json) -> str:
    return json.dumps(channel.get("target"), sort_keys=True)


def overruled(animations: list[Json]) -> Iterator[Json]:
    """Those that move something which an earlier one moves too, as "Close" after "Open"."""
    moved: set[str] = set()
    for animation in animations:
        targets = {_target_of(each) for each in objects_in(animation.get("channels")) if "sampler" in each}
        if targets & moved:
            yield animation
        moved |= targets


def played_together(animations: list[Json]) -> Json:
    """One animation that moves all that any of these does; the first to move a thing has its way."""
    channels: dict[str, Json] = {}
    samplers: list[Any] = []
    for animation in animations:
        for channel in objects_in(animation.get("channels")):
            if type(channel.get("sampler")) is int:
                channels.setdefault(_target_of(channel), channel | {"sampler": len(samplers) + channel["sampler"]})
        if isinstance(animation.get("samplers"), list):
            samplers += animation["samplers"]
    return {"channels": list(channels.values()), "samplers": samplers}

"""Names what a scene loses on its way through Blender's glTF exporter, which says nothing of it."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from ...core.export.gltf.document import Document
from ...core.export.gltf.mending import morphing_nodes
from ...core.scene.formula import IMAGE
from ...core.scene.material import Material
from .contents import materials_of
from .files import missing_libraries
from .gltf_stage import has_shape_keys, subdivisions_to_skip
from .graph import Graph, Port
from .materials import roots_of
from .reader import SceneReader

# The nodes that the exporter reads, which are those that the importer builds.
EXPORTED_NODES = {
    *("BSDF_PRINCIPLED", "BSDF_TRANSPARENT", "EMISSION", "BACKGROUND", "MIX_SHADER", "ADD_SHADER", "LIGHT_PATH"),
    *("VOLUME_ABSORPTION", "VOLUME_SCATTER", "TEX_IMAGE", "NORMAL_MAP", "TANGENT", "UVMAP", "TEX_COORD", "MAPPING"),
    *("RGB", "VALUE", "VERTEX_COLOR", "ATTRIBUTE", "MIX", "MIX_RGB", "MATH", "VECT_MATH"),
    *("SEPARATE_COLOR", "COMBINE_COLOR", "SEPXYZ", "COMBXYZ"),
}


def _foreign_nodes(material: Any) -> Iterator[str]:
    graph, seen = Graph(), set[Port]()
    pending = roots_of(material)
    while pending:
        taker = pending.pop()
        port = graph.source(taker)
        if not port.is_constant and port not in seen:
            seen.add(port)
            pending += port.inputs
            is_gray_map = port.node.type == "RGBTOBW" and taker.socket.type == "VALUE"
            if not (port.node.type in EXPORTED_NODES or is_gray_map):
                yield f"{port.node.bl_label} node"


def _foreign_uses(material: Material) -> Iterator[str]:
    for output in (each for each in material.formula.outputs if each.is_shaded):
        if len({node for node, _ in material.formula.details_behind(output.steps, IMAGE)}) > 1:
            yield "mix of images"
    for use in material.uses:
        if use.obstacle or use.coordinates.box or use.coordinates.source != "uv":
            yield "texture coordinates other than UVs"


def changed_looks(objects: list[Any]) -> list[str]:
    """One message for the materials that share their causes."""
    reader, names = SceneReader(), defaultdict[str, list[str]](list)
    for material in materials_of(objects):
        if causes := sorted({*_foreign_uses(reader.material(material)), *_foreign_nodes(material)}):
            names[" and no ".join(causes)].append(f'"{material.name}"')
    return [
        f"glTF has no {causes}, so {', '.join(own)} will look different. Bake such materials to images first"
        for causes, own in names.items()
    ]


def lost_motion(objects: list[Any], document: Document) -> Iterator[str]:
    morphing = {node.get("name") for node in morphing_nodes(document)}
    for each in filter(has_shape_keys, objects):
        if each.modifiers and each.name not in morphing:
            yield f'"{each.name}" loses its shape keys to its modifiers. Apply or remove those first'
        elif subdivisions_to_skip(each):
            yield f'"{each.name}" is not subdivided, so that it keeps its shape keys'
    for parent in sorted({each.parent for each in objects if each.parent} - set(objects), key=lambda each: each.name):
        if parent.animation_data and parent.animation_data.action:
            yield f'"{parent.name}" is hidden, so it does not move its children. Animate an empty in its place'


def lacking_files(objects: list[Any]) -> list[str]:
    """A message for each image and library that cannot be read."""
    materials = map(SceneReader().material, materials_of(objects))
    textures = (use.texture for material in materials for use in material.uses)
    lost = dict.fromkeys(f'"{each.title}" is left out: {each.fault}' for each in textures if each.fault)
    return [*lost, *missing_libraries()]

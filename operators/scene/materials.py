"""Reads a material: every image that reaches its output, with its slots, coordinates and wrap modes."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import bpy

from ...core.base.errors import InputError
from ...core.scene.checker import checker_use
from ...core.scene.material import Coordinates, Material, Use
from ...core.scene.texture import Texture
from .coordinates import FieldReader
from .graph import Graph, ObstacleError, Port
from .opacity import read_opacity

EXTENSIONS = {"REPEAT": "repeat", "MIRROR": "mirror", "EXTEND": "clamp", "CLIP": "border"}
SHADER_SLOTS = {
    "Base Color": "base-color",
    "Color": "base-color",
    "Roughness": "roughness",
    "Metallic": "metallic",
    "Alpha": "alpha",
    "Emission Color": "emission",
    "Emission": "emission",
    "Occlusion": "occlusion",
    "Displacement": "displacement",
}
IMAGE_NODES = "TEX_IMAGE", "TEX_ENVIRONMENT"
GLTF_OUTPUT_GROUPS = "gltf material output", "gltf settings"
MAX_VISITS = 200_000  # nested groups can multiply without end


def _outputs(tree: Any) -> Iterator[Port]:
    """The inputs of the output node, surface first, and of glTF's group, which exporters read."""
    output = tree.get_output_node("EEVEE") or tree.get_output_node("CYCLES")
    groups = [node for node in tree.nodes if node.type == "GROUP" and node.node_tree]
    extras = [node for node in groups if node.node_tree.name.lower().startswith(GLTF_OUTPUT_GROUPS)]
    return (Port(socket) for node in ([output, *extras] if output else []) for socket in node.inputs)


def _shader_slot(socket: Any) -> str:
    """The slot of a shader's input. A color that is plugged in as a shader is an emission."""
    return SHADER_SLOTS.get(socket.name) or {"SHADER": "emission", "RGBA": "tint"}.get(socket.type, "other")


class _MaterialReader:
    def __init__(self, read_image: Callable[[Any], list[Texture]]) -> None:
        self.graph, self.read_image = Graph(), read_image
        self.fields = FieldReader(self.graph)
        self.slots: dict[Port, tuple[dict[str, None], dict[str, None]]] = {}  # of a node's color and alpha
        self.unpacked: set[Port] = set()  # colors whose green or blue is taken alone
        self.checkers: dict[Port, None] = {}

    def find_images(self, roots: list[Port]) -> None:
        pending = [(port, _shader_slot(port.socket)) for port in reversed(roots)]
        seen = set()
        while pending:
            port, slot = pending.pop()
            source = self.graph.source(port)
            if source.is_constant or (source, slot) in seen:
                continue
            seen.add((source, slot))
            if len(seen) > MAX_VISITS:
                raise ObstacleError(f"its groups unfold to more than {MAX_VISITS:,} nodes. Simplify them")
            if source.node.type == "SEPARATE_COLOR" and source.socket.identifier != "Red":
                self.unpacked.add(self.graph.source(source.input(0)))
            if source.node.type == "TEX_CHECKER":
                self.checkers[_first_output(source)] = None
            if source.node.type in IMAGE_NODES:
                slots = self.slots.setdefault(_first_output(source), ({}, {}))
                slots[source.socket.identifier == "Alpha"][slot] = None
            inputs = [Port(socket, source.scope) for socket in source.node.inputs if socket.enabled]
            pending += [(each, self._slot_of(source, each, slot)) for each in reversed(inputs)]

    def _slot_of(self, output: Port, port: Port, downstream: str) -> str:
        """The slot that an input feeds, given the one that its node feeds."""
        kind, name = output.node.type, port.socket.name
        if kind == "MIX_SHADER" and port.socket.type != "SHADER":
            mixed = (self.graph.source(output.input(index)).node.type for index in (1, 2))
            return "alpha" if "BSDF_TRANSPARENT" in mixed else "other"
        if output.socket.type == "SHADER":
            return "emission" if (kind, name) == ("EMISSION", "Color") else _shader_slot(port.socket)
        if kind in IMAGE_NODES or (kind in ("MIX", "MIX_RGB") and name in ("Fac", "Factor")):
            return "other"
        if (kind, name) == ("NORMAL_MAP", "Color"):  # two channels cannot hold an object-space normal
            return "normal" if output.node.space == "TANGENT" else "other"
        return "displacement" if (kind, name) == ("BUMP", "Height") else downstream

    def checker_of(self, port: Port) -> Use:
        name, inputs = port.node.label or port.node.name, port.node.inputs
        colors: list[Any] = [(*inputs[key].default_value[:3], 1.0) for key in ("Color1", "Color2")]
        try:
            field, scale = self.fields.of_texture_node(port, "generated"), self.fields.read(port.input("Scale"))
            if scale.source or any(field.wraps):
                raise ObstacleError(f'node "{name}" has a varying scale or wrapped coordinates, which we cannot follow')
        except ObstacleError as obstacle:
            return replace(checker_use(name, Coordinates(), 1), obstacle=str(obstacle))
        return checker_use(name, field.coordinates(), scale.matrix[0, 3], *colors)

    def uses_of(self, port: Port) -> list[Use]:
        node = port.node
        if node.image is None:
            return []
        color_slots, alpha_slots = (tuple(slots) for slots in self.slots[_first_output(port)])
        uses = [
            Use(
                texture,
                color_slots=color_slots,
                alpha_slots=alpha_slots,
                closest=node.interpolation == "Closest",
                is_unpacked=_first_output(port) in self.unpacked,
            )
            for texture in self.read_image(node.image.original)
        ]
        try:
            if node.type != "TEX_IMAGE" or node.projection not in ("FLAT", "BOX"):
                raise ObstacleError(f'node "{node.label or node.name}" has a curved projection, which we cannot follow')
            field = self.fields.of_texture_node(port, "uv")
        except ObstacleError as obstacle:
            return [replace(use, obstacle=str(obstacle)) for use in uses]
        u, v = (wrap or EXTENSIONS[node.extension] for wrap in field.wraps[:2])
        coordinates = field.coordinates(box=node.projection == "BOX")
        return [
            replace(use, coordinates=coordinates, wraps=("clamp", "clamp") if use.texture.tile else (u, v))
            for use in uses
        ]


def _first_output(port: Port) -> Port:
    """Stands for the node within its scope."""
    return Port(port.node.outputs[0], port.scope)


def read_material(material: Any, read_image: Callable[[Any], list[Texture]]) -> Material:
    if material is None:
        return Material("")
    plain = Material(material.name_full, culls_back=material.use_backface_culling)
    if not material.node_tree or not _uses_nodes(material) or not (roots := list(_outputs(material.node_tree))):
        return plain
    reader = _MaterialReader(read_image)
    try:
        reader.find_images(roots)
        opacity = read_opacity(reader.graph, roots[0], material.surface_render_method == "DITHERED", reader.uses_of)
    except ObstacleError as obstacle:
        raise InputError(f'Material "{material.name_full}": {obstacle}') from None
    uses = dict.fromkeys(use for port in reader.slots for use in reader.uses_of(port))
    return replace(plain, uses=tuple(uses), opacity=opacity, checkers=tuple(map(reader.checker_of, reader.checkers)))


def _uses_nodes(material: Any) -> bool:
    return bool(bpy.app.version >= (5, 0) or material.use_nodes)

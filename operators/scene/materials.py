"""Reads a material once: its formula, and every image that reaches its output with coordinates and wrap modes."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import bpy

from ...core.base.errors import InputError
from ...core.scene.checker import checker_use
from ...core.scene.formula import IMAGE, Formula, Output
from ...core.scene.material import Coordinates, Material, Use
from ...core.scene.opacity import opacity_of
from ...core.scene.texture import Texture
from .coordinates import FieldReader
from .graph import Graph, ObstacleError, Port
from .node_arithmetic import ARITHMETIC_NODES, unfollowed
from .node_shaders import SHADER_NODES, note_unshaded, read_surface
from .node_values import NodeValues, Value

EXTENSIONS = {"REPEAT": "repeat", "MIRROR": "mirror", "EXTEND": "clamp", "CLIP": "border"}
IMAGE_NODES = "TEX_IMAGE", "TEX_ENVIRONMENT"
GLTF_OUTPUT_GROUPS = "gltf material output", "gltf settings"
MAX_VISITS = 200_000  # nested groups can multiply without end

# Gives an image node's textures: those that it shows now, and those that it shows on other frames.
TextureReader = Callable[[Any], tuple[list[Texture], list[Texture]]]


def roots_of(material: Any) -> list[Port]:
    """The inputs of the output node, surface first, and of glTF's group, which exporters read."""
    tree = material.node_tree
    if not tree or not _uses_nodes(material):
        return []
    output = tree.get_output_node("EEVEE") or tree.get_output_node("CYCLES")
    groups = [node for node in tree.nodes if node.type == "GROUP" and node.node_tree]
    extras = [node for node in groups if node.node_tree.name.lower().startswith(GLTF_OUTPUT_GROUPS)]
    return [Port(socket) for node in ([output, *extras] if output else []) for socket in node.inputs]


class _MaterialReader:
    def __init__(self, read_textures: TextureReader) -> None:
        self.graph, self.read_textures = Graph(), read_textures
        self.fields, self.values = FieldReader(self.graph), NodeValues(self.graph)
        self.nodes: dict[object, int] = {}  # the number of each distinct image node
        self.uses: list[Use] = []
        self.checkers: dict[Port, None] = {}
        self.is_animated = False

    def read_formula(self, surface: Port, *others: Port) -> Formula:
        values = self.values
        self._work_out([surface, *others])
        shaded = dict(values.shader(surface).inputs)
        for port in filter(values.is_linked, others):
            if port.socket.name == "Occlusion":
                shaded["occlusion"] = (values.number(port),)
            elif port.socket.name == "Displacement":
                values.note("displacement", values.triple(port))
            else:
                note_unshaded(port, values)
        outputs = [Output(name, tuple(term.index for term in terms)) for name, terms in shaded.items()]
        return Formula(tuple(values.steps.listed), (*outputs, *values.unshaded), self.is_animated)

    def _work_out(self, roots: list[Port]) -> None:
        """Depth first, each node after its inputs. A stack of our own, since chains can be longer than Python's."""
        known = self.values.known
        pending = [(self.graph.source(port), False) for port in reversed(roots)]
        while pending:
            port, has_inputs = pending.pop()
            if port.is_constant or port in known:
                continue
            if len(known) > MAX_VISITS:
                raise ObstacleError(f"its groups unfold to more than {MAX_VISITS:,} nodes. Simplify them")
            if has_inputs:
                known[port] = self._value_of(port)
            else:
                pending += [(port, True), *((self.graph.source(each), False) for each in reversed(port.inputs))]

    def _value_of(self, port: Port) -> Value:
        kind = port.node.type
        self.is_animated |= port.node.id_data.animation_data is not None
        if kind in IMAGE_NODES:
            return self._image(port)
        if kind == "TEX_CHECKER":
            self.checkers[Port(port.node.outputs[0], port.scope)] = None
        if kind in SHADER_NODES:
            return SHADER_NODES[kind](port, self.values)
        if port.socket.type == "SHADER":
            return read_surface(port, self.values)
        value = ARITHMETIC_NODES[kind](port, self.values) if kind in ARITHMETIC_NODES else None
        return value or unfollowed(port, self.values)

    def _image(self, port: Port) -> Value:
        is_alpha = port.socket.identifier == "Alpha"
        note_unshaded(port.input("Vector"), self.values)
        if port.node.image is None:
            return self.values.steps.term(is_alpha)
        uses = self._uses_of(port)
        key = (port.node, port.scope) if uses[0].obstacle else (port.node.image.name_full, *uses)
        if key not in self.nodes:
            self.uses += [replace(use, node=len(self.nodes)) for use in uses]
            self.nodes[key] = len(self.nodes)
        *color, alpha = (self.values.steps.add(IMAGE, detail=(self.nodes[key], channel)) for channel in range(4))
        return alpha if is_alpha else tuple(color)

    def _uses_of(self, port: Port) -> list[Use]:
        node, (shown, other_frames) = port.node, self.read_textures(port.node)
        closest = node.interpolation == "Closest"
        uses = [Use(texture, closest=closest) for texture in shown]
        uses += [Use(texture, closest=closest, is_shown=False) for texture in other_frames]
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


def _with_slots(use: Use, formula: Formula) -> Use:
    slots = (slot for channel in range(4) for slot in formula.slots[use.node, channel])
    return replace(use, slots=tuple(dict.fromkeys(slots)))


def read_material(material: Any, read_textures: TextureReader) -> Material:
    if material is None:
        return Material("")
    plain = Material(material.name_full, culls_back=material.use_backface_culling)
    if not (roots := roots_of(material)):
        return plain
    reader = _MaterialReader(read_textures)
    try:
        formula = reader.read_formula(*roots)
    except ObstacleError as obstacle:
        raise InputError(f'Material "{material.name_full}": {obstacle}') from None
    uses = tuple(_with_slots(use, formula) for use in reader.uses)
    opacity = opacity_of(formula, uses, material.surface_render_method == "DITHERED")
    checkers = tuple(map(reader.checker_of, reader.checkers))
    return replace(plain, uses=uses, opacity=opacity, checkers=checkers, formula=formula)


def _uses_nodes(material: Any) -> bool:
    return bool(bpy.app.version >= (5, 0) or material.use_nodes)

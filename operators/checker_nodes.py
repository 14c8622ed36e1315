"""Builds the node groups that anti-alias a checker in Eevee and Cycles."""

from typing import Any

import bpy
import numpy as np

from ..core.base.arrays import Array
from ..core.scene.checker import SHIFT, SHRINK
from ..core.scene.material import Coordinates
from ..core.scene.meshes import Mesh

MARK = "mipscope_group"
COLUMN, ROW = 200, 220
POINT_WIDTH = 1e-4  # narrower axes are point-sampled


class _Builder:
    def __init__(self, name: str, inputs: dict[str, tuple[str, Any]], outputs: dict[str, str]) -> None:
        self.tree = bpy.data.node_groups.new(name, "ShaderNodeTree")
        self.tree[MARK] = name
        for key, (kind, default) in inputs.items():
            self.tree.interface.new_socket(key, in_out="INPUT", socket_type=f"NodeSocket{kind}").default_value = default
        for key, kind in outputs.items():
            self.tree.interface.new_socket(key, in_out="OUTPUT", socket_type=f"NodeSocket{kind}")
        self._filled: dict[int, int] = {}
        self.inputs = self.node("NodeGroupInput")

    def node(self, kind: str, *values: Any, **properties: Any) -> Any:
        """Add a node one column past its sources, and return its outputs."""
        node = self.tree.nodes.new(kind if kind.startswith("Node") else f"ShaderNode{kind}")
        for key, value in properties.items():
            setattr(node, key, value)
        column = 0
        for socket, value in zip([each for each in node.inputs if each.enabled], values, strict=False):
            if isinstance(value, bpy.types.NodeSocket):
                self.tree.links.new(value, socket)
                column = max(column, round(value.node.location.x / COLUMN) + 1)
            else:
                socket.default_value = (value,) * 3 if socket.type == "VECTOR" and np.isscalar(value) else value
        self._filled[column] = self._filled.get(column, 0) + 1
        node.location = column * COLUMN, -ROW * self._filled[column]
        return [each for each in node.outputs if each.enabled]

    def vector(self, operation: str, *values: Any) -> Any:
        return self.node("VectorMath", *values, operation=operation)[0]

    def scalar(self, operation: str, *values: Any) -> Any:
        return self.node("Math", *values, operation=operation)[0]


def _existing(name: str) -> Any:
    return next((group for group in bpy.data.node_groups if group.get(MARK) == name and not group.library), None)


def checker_group() -> Any:
    """The box filter of `core.render.checker.pattern`, with a width in squares for each axis."""
    if group := _existing("Filtered Checker"):
        return group
    inputs = {
        "Vector": ("Vector", (0, 0, 0)),
        "Color1": ("Color", (0.8, 0.8, 0.8, 1)),
        "Color2": ("Color", (0.2, 0.2, 0.2, 1)),
    }
    inputs |= {"Scale": ("Float", 5), "Widths": ("Vector", (0, 0, 0))}  # type: ignore[dict-item]
    nodes = _Builder("Filtered Checker", inputs, {"Color": "Color", "Fac": "Float"})
    vector, (place, odd, even, scale, widths) = nodes.vector, nodes.inputs[:5]
    place = vector("WRAP", vector("MULTIPLY_ADD", vector("SCALE", place, scale), SHRINK, SHIFT), 2, 0)
    low, high = (
        vector("ABSOLUTE", vector("WRAP", vector("MULTIPLY_ADD", widths, half, place), 1, -1)) for half in (-0.5, 0.5)
    )
    point = vector("MULTIPLY_ADD", vector("FLOOR", place), -2, 1)
    is_wide = vector("FLOOR", vector("MINIMUM", vector("SCALE", widths, 1 / POINT_WIDTH), 1))
    box = vector("DIVIDE", vector("SUBTRACT", high, low), widths)
    x, y, z = nodes.node("SeparateXYZ", vector("MULTIPLY_ADD", vector("SUBTRACT", box, point), is_wide, point))
    sign = nodes.scalar("MULTIPLY", nodes.scalar("MULTIPLY", x, y), z)
    share = nodes.node("Math", sign, -0.5, 0.5, operation="MULTIPLY_ADD", use_clamp=True)[0]
    nodes.node("NodeGroupOutput", nodes.node("Mix", share, even, odd, data_type="RGBA")[0], share)
    return nodes.tree


def estimate_group() -> Any:
    """One pixel's step along the view's two axes, slid along the ray onto the surface, in the pattern's units."""
    if group := _existing("Live Filter Width"):
        return group
    inputs: dict[str, Any] = {
        "Pixel per Depth": ("Float", 0.0004),
        "Orthographic Pixel": ("Float", 0),
        "In World": ("Float", 0),
    }
    inputs |= {f"{axis} per Unit": ("Vector", row) for axis, row in zip("XYZ", np.eye(3), strict=True)}
    nodes = _Builder("Live Filter Width", inputs | {"Spread per Unit": ("Vector", (0, 0, 0))}, {"Widths": "Vector"})
    vector, (per_depth, fixed, in_world, *rows, spread) = nodes.vector, nodes.inputs[:7]
    geometry = {each.name: each for each in nodes.node("NewGeometry")}
    normal, ray = geometry["True Normal"], geometry["Incoming"]
    pixel = nodes.scalar("MULTIPLY_ADD", nodes.node("CameraData")[1], per_depth, fixed)
    widths = []
    for axis in (1, 0, 0), (0, 1, 0):
        step = vector("NORMALIZE", nodes.node("VectorTransform", axis, convert_from="CAMERA", convert_to="WORLD")[0])
        slide = nodes.scalar("DIVIDE", vector("DOT_PRODUCT", step, normal), vector("DOT_PRODUCT", ray, normal))
        step = vector("SCALE", vector("SUBTRACT", step, vector("SCALE", ray, slide)), pixel)
        local = nodes.node("VectorTransform", step, convert_from="WORLD", convert_to="OBJECT")[0]
        step = nodes.node("Mix", in_world, local, step, data_type="VECTOR")[0]
        along = vector("ABSOLUTE", nodes.node("CombineXYZ", *(vector("DOT_PRODUCT", step, row) for row in rows))[0])
        widths.append(vector("ADD", along, vector("SCALE", spread, vector("LENGTH", step))))
    nodes.node("NodeGroupOutput", vector("MAXIMUM", *widths))
    return nodes.tree


def pattern_per_unit(mesh: Mesh, coordinates: Coordinates) -> tuple[Array, Array]:
    """How the pattern changes over the object: as a 3×3 matrix where one fits, else as a rate for each axis."""
    linear = np.reshape(coordinates.matrix, (3, 4))[:, :3]
    if coordinates.attribute is None:
        return linear, np.zeros(3)
    values, corners = mesh.attributes[coordinates.attribute], mesh.triangles[:: len(mesh.triangles) // 20_000 + 1]
    vertices = mesh.corner_vertices[corners]
    pattern = values[corners if values.shape[1] == 2 else vertices] @ linear[:, : values.shape[1]].T
    edges, changes = (
        (each[:, 1:] - each[:, :1]).reshape(-1, 3).astype(float) for each in (mesh.positions[vertices], pattern)
    )
    fitted = np.linalg.lstsq(edges, changes, rcond=1e-5)[0]
    if np.abs(edges @ fitted - changes).sum() <= 0.02 * np.abs(changes).sum():
        return fitted.T, np.zeros(3)
    return np.zeros((3, 3)), np.sqrt(2 * (changes**2).sum(axis=0) / (edges**2).sum())


def _group_node(tree: Any, group: Any, beside: Any, offset: tuple[float, float]) -> Any:
    node = tree.nodes.new("ShaderNodeGroup")
    node.node_tree, node.parent, node.location = group, beside.parent, np.add(beside.location, offset)
    return node


def add_filtered_checker(checker: Any) -> Any:
    """Add the group with the Checker Texture's inputs, and hand it that node's links. The node itself stays."""
    tree = checker.id_data
    node = _group_node(tree, checker_group(), checker, (0, -ROW))
    for ours, theirs in zip(node.inputs, checker.inputs, strict=False):
        ours.default_value = theirs.default_value
        for link in theirs.links:
            tree.links.new(link.from_socket, ours)
    if not node.inputs["Vector"].is_linked:
        coordinates = tree.nodes.new("ShaderNodeTexCoord")
        coordinates.location = np.add(node.location, (-2 * COLUMN, ROW))
        tree.links.new(coordinates.outputs["Generated"], node.inputs["Vector"])
    for ours, theirs in zip(node.outputs, checker.outputs, strict=True):
        for link in theirs.links:
            tree.links.new(ours, link.to_socket)
    return node


def feed_estimate(node: Any, values: list[Any]) -> None:
    estimate = _group_node(node.id_data, estimate_group(), node, (-COLUMN, -ROW))
    for socket, value in zip(estimate.inputs, values, strict=True):
        socket.default_value = value
    node.id_data.links.new(estimate.outputs[0], node.inputs["Widths"])


def feed_map(node: Any, image: Any, uv_map: str) -> None:
    tree = node.id_data
    texture, layout = tree.nodes.new("ShaderNodeTexImage"), tree.nodes.new("ShaderNodeUVMap")
    texture.image, texture.extension, layout.uv_map = image, "EXTEND", uv_map
    texture.location, layout.location = (
        np.add(node.location, (-1.5 * COLUMN, -ROW)),
        np.add(node.location, (-2.5 * COLUMN, -ROW)),
    )
    tree.links.new(layout.outputs[0], texture.inputs["Vector"])
    tree.links.new(texture.outputs["Color"], node.inputs["Widths"])

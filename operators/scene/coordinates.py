"""Works out the nodes that make a texture's coordinates, as long as they are affine in one source."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from mathutils import Euler, Matrix

from ...core.base.arrays import Array
from ...core.base.limits import MAX_NODE_DEPTH
from ...core.scene.material import Coordinates
from .graph import Graph, Port, too_deep

UNWRAPPED = ("", "", "")
LUMINANCE = 0.2126, 0.7152, 0.0722


@dataclass(frozen=True, eq=False)
class Field:
    """A vector as a 3×4 matrix on a source, or on none for a constant. A scalar is three equal rows."""

    source: tuple[str, str] | None
    matrix: Array
    wraps: tuple[str, ...] = UNWRAPPED  # by row: a wrap that nodes have applied last

    @classmethod
    def of(cls, source: str, uv_map: str = "") -> "Field":
        return cls((source, uv_map), np.eye(3, 4))

    @classmethod
    def constant(cls, value: Any) -> "Field":
        matrix = np.zeros((3, 4))
        matrix[:, 3] = np.resize(np.array(value, float), 3)
        return cls(None, matrix)

    def row(self, index: int) -> "Field":
        return Field(self.source, self.matrix[[index] * 3], (self.wraps[index],) * 3)

    def coordinates(self, box: bool = False) -> Coordinates:
        source, uv_map = self.source or ("object", "")
        return Coordinates(source, uv_map, tuple(self.matrix.ravel().tolist()), box)


class _Step:
    """One node being worked out."""

    def __init__(self, port: Port, evaluate: Callable[[Port], Field]) -> None:
        self.port, self.node, self._evaluate = port, port.node, evaluate

    def field(self, key: int | str) -> Field:
        return self._evaluate(self.port.input(key))

    def value(self, key: int | str) -> Array:
        field = self.field(key)
        if field.source:
            raise self.port.obstacle()
        return field.matrix[:, 3]

    def shared_source(self, *fields: Field) -> tuple[str, str] | None:
        sources = {field.source for field in fields} - {None}
        if len(sources) > 1:
            raise self.port.obstacle()
        return next(iter(sources), None)

    def mapped(self, field: Field, linear: Any, offset: Any = 0) -> Field:
        if any(field.wraps):
            raise self.port.obstacle()
        matrix = np.asarray(linear) @ field.matrix
        matrix[:, 3] += offset
        return Field(field.source, matrix)

    def summed(self, first: Field, second: Field, weights: tuple[float, float] = (1, 1)) -> Field:
        first, second = (
            self.mapped(each, np.eye(3) * weight) for each, weight in zip((first, second), weights, strict=True)
        )
        return Field(self.shared_source(first, second), first.matrix + second.matrix)

    def product(self) -> Field:
        varying = int(self.field(1).source is not None)
        return self.mapped(self.field(varying), np.diag(self.value(1 - varying)))

    def wrapped(self, wrap: str, is_plain: bool) -> Field:
        field = self.field(0)
        if not is_plain or any(field.wraps) or not field.source:
            raise self.port.obstacle()
        return replace(field, wraps=(wrap,) * 3)


def _reciprocal(values: Array) -> Array:
    return np.asarray(np.divide(1, values, out=np.zeros(3), where=values != 0))


def mapping_transform(kind: str, location: Any, rotation: Any, scale: Any) -> tuple[Array, Array]:
    turn, location, scale = np.array(Euler(rotation).to_matrix(), float), np.array(location), np.array(scale)
    if kind == "TEXTURE":
        linear = np.diag(_reciprocal(scale)) @ turn.T
        return linear, -linear @ location
    return turn @ np.diag(scale), location * (kind == "POINT")


def _mapping(step: _Step) -> Field:
    kind = step.node.vector_type
    if kind == "NORMAL":
        raise step.port.obstacle()
    location = np.zeros(3) if kind == "VECTOR" else step.value("Location")
    return step.mapped(
        step.field("Vector"), *mapping_transform(kind, location, step.value("Rotation"), step.value("Scale"))
    )


def _rotate(step: _Step) -> Field:
    kind = step.node.rotation_type
    if kind == "EULER_XYZ":
        turn = np.array(Euler(step.value("Rotation")).to_matrix())
    else:
        axis = step.value("Axis").tolist() if kind == "AXIS_ANGLE" else kind[0]
        turn = np.array(Matrix.Rotation(step.value("Angle")[0], 3, axis))
    turn, center = turn.T if step.node.invert else turn, step.value("Center")
    return step.mapped(step.field("Vector"), turn, center - turn @ center)


_ARITHMETIC: dict[str, Callable[[_Step], Field]] = {
    "ADD": lambda step: step.summed(step.field(0), step.field(1)),
    "SUBTRACT": lambda step: step.summed(step.field(0), step.field(1), (1, -1)),
    "MULTIPLY": _Step.product,
    "SCALE": _Step.product,
    "MULTIPLY_ADD": lambda step: step.summed(step.product(), step.field(2)),
    "DIVIDE": lambda step: step.mapped(step.field(0), np.diag(_reciprocal(step.value(1)))),
    "RADIANS": lambda step: step.mapped(step.field(0), np.eye(3) * np.pi / 180),
    "FRACT": lambda step: step.wrapped("repeat", True),
    "FRACTION": lambda step: step.wrapped("repeat", True),
    "WRAP": lambda step: step.wrapped(
        "repeat", bool((np.sort([step.value(1), step.value(2)], axis=0).T == (0, 1)).all())
    ),
    "PINGPONG": lambda step: step.wrapped("mirror", step.value(1)[0] == 1),
}


def _math(step: _Step) -> Field:
    if step.node.operation not in _ARITHMETIC or getattr(step.node, "use_clamp", False):
        raise step.port.obstacle()
    return _ARITHMETIC[step.node.operation](step)


def _mix(step: _Step) -> Field:
    factor = step.value(0)
    is_color = getattr(step.node, "data_type", "RGBA") == "RGBA"
    if (is_color and step.node.blend_type != "MIX") or np.ptp(factor):
        raise step.port.obstacle()
    share = float(np.clip(factor[0], 0, 1) if getattr(step.node, "clamp_factor", True) else factor[0])
    return (
        step.field(1 + int(share)) if share in (0, 1) else step.summed(step.field(1), step.field(2), (1 - share, share))
    )


def _combine(step: _Step) -> Field:
    fields = [step.field(axis) for axis in range(3)]
    rows = np.array([field.matrix[0] for field in fields])
    return Field(step.shared_source(*fields), rows, tuple(field.wraps[0] for field in fields))


def _texture_coordinate(step: _Step) -> Field:
    output = step.port.socket.identifier
    if output not in ("UV", "Generated", "Object") or step.node.from_instancer:
        raise step.port.obstacle()
    if output == "Object" and step.node.object:
        return Field(("world", ""), np.linalg.pinv(np.array(step.node.object.matrix_world, float))[:3])
    return Field.of(output.lower())


def _only_if(step: _Step, is_followed: bool, field: Field) -> Field:
    if not is_followed:
        raise step.port.obstacle()
    return field


_NODES: dict[str, Callable[[_Step], Field]] = {
    "TEX_COORD": _texture_coordinate,
    "UVMAP": lambda step: _only_if(step, not step.node.from_instancer, Field.of("uv", step.node.uv_map)),
    "ATTRIBUTE": lambda step: _only_if(
        step, step.node.attribute_type == "GEOMETRY", Field.of("uv", step.node.attribute_name)
    ),
    "NEW_GEOMETRY": lambda step: _only_if(step, step.port.socket.identifier == "Position", Field.of("world")),
    "VALUE": lambda step: Field.constant(step.port.socket.default_value),
    "MAPPING": _mapping,
    "VECTOR_ROTATE": _rotate,
    "MATH": _math,
    "VECT_MATH": _math,
    "MIX": _mix,
    "MIX_RGB": _mix,
    "SEPXYZ": lambda step: step.field(0).row("XYZ".index(step.port.socket.identifier)),
    "COMBXYZ": _combine,
}


class FieldReader:
    def __init__(self, graph: Graph) -> None:
        self._graph, self._depth = graph, 0
        self._known: dict[Port, Field] = {}

    def read(self, port: Port) -> Field:
        """Return what arrives at an input. Raises ObstacleError."""
        source = self._graph.source(port)
        if source.is_constant:
            field = Field.constant(getattr(source.socket, "default_value", 0))
        else:
            field = self._known.get(source) or self._output(source)
        if port.socket.type == "VALUE" and source.socket.type != "VALUE":
            weights = LUMINANCE if source.socket.type == "RGBA" else (1 / 3,) * 3
            return _Step(source, self.read).mapped(field, [weights] * 3)
        return field

    def _output(self, port: Port) -> Field:
        if port.node.type not in _NODES:
            raise port.obstacle()
        if self._depth >= MAX_NODE_DEPTH:
            raise too_deep()
        self._depth += 1
        try:
            self._known[port] = _NODES[port.node.type](_Step(port, self.read))
        finally:
            self._depth -= 1
        return self._known[port]

    def of_texture_node(self, port: Port, default: str) -> Field:
        """Return a texture node's coordinates, with the mapping that the node itself holds."""
        vector = port.input("Vector")
        field = Field.of(default) if self._graph.source(vector).is_constant else self.read(vector)
        own = port.node.texture_mapping
        linear, offset = mapping_transform(own.vector_type, own.translation, own.rotation, own.scale)
        swizzle = np.array([[axis == name for name in "XYZ"] for axis in (own.mapping_x, own.mapping_y, own.mapping_z)])
        if (linear @ swizzle == np.eye(3)).all() and not offset.any():
            return field
        return _Step(port, self.read).mapped(field, linear @ swizzle, offset)

"""Works out how see-through a material is: a constant, or one channel of an image, maybe cut off."""

from collections.abc import Callable
from typing import Any, NamedTuple

from ...core.base.limits import MAX_NODE_DEPTH
from ...core.scene.material import BLENDED, CUTOUT, Opacity, Use
from .graph import Graph, Port

GREEN, ALPHA = 1, 3
GLASS = 0.6  # shown by overlays, and seen through by the audit
_STEPS = {"GREATER_THAN": 1, "LESS_THAN": -1, "ROUND": 1}


class _Level(NamedTuple):
    """`scale * x + offset`, where x is the image's channel, or whether that reaches `threshold`."""

    offset: float
    scale: float = 0.0
    image: Port | None = None
    channel: int = ALPHA
    threshold: float | None = None
    is_known: bool = True

    def mapped(self, scale: float, offset: float) -> "_Level":
        return self._replace(scale=self.scale * scale, offset=self.offset * scale + offset)


_UNKNOWN = _Level(1.0, is_known=False)


class _Reader:
    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self.known: dict[Port, _Level] = {}

    def level(self, port: Port, depth: int = 0) -> _Level:
        source = self.graph.source(port)
        if port.socket.type == "SHADER" and source.socket.type != "SHADER":  # a color there is an emission
            return _Level(1.0)
        if source not in self.known:
            self.known[source] = self._level(source, depth) if depth < MAX_NODE_DEPTH else _UNKNOWN
        return self.known[source]

    def _level(self, port: Port, depth: int) -> _Level:
        def read(key: int | str) -> _Level:
            return self.level(port.input(key), depth + 1)

        kind = port.node.type
        if port.is_constant or kind == "VALUE":
            value: Any = getattr(port.socket, "default_value", 1.0)
            return _Level(float(value[GREEN] if hasattr(value, "__len__") else value))
        if kind == "TEX_IMAGE":
            return _Level(0.0, 1.0, port, ALPHA if port.socket.identifier == "Alpha" else GREEN)
        if kind == "SEPARATE_COLOR":
            return read(0)._replace(channel=list(port.node.outputs).index(port.socket))
        if kind == "INVERT":
            return read("Color").mapped(-1, 1)
        if kind == "MATH":
            return _math(port.node.operation, read(0), _Level(0.5) if port.node.operation == "ROUND" else read(-1))
        if kind == "VALTORGB":
            return _ramp(port, read(0))
        if kind == "BSDF_PRINCIPLED":
            alpha = read("Alpha")
            return _Level(GLASS) if alpha == _Level(1.0) and read("Transmission Weight") != _Level(0.0) else alpha
        if kind == "MIX_SHADER":
            return _mix(read(0), read(1), read(2))
        if port.socket.type == "SHADER":
            return _Level({"BSDF_TRANSPARENT": 0.0, "BSDF_GLASS": GLASS, "BSDF_REFRACTION": GLASS}.get(kind, 1.0))
        return _UNKNOWN


def _math(operation: str, first: _Level, second: _Level) -> _Level:
    if first.image and second.image:
        return first._replace(is_known=False) if operation == "MULTIPLY" else _UNKNOWN
    varying, fixed, sign = (second, first, -1) if second.image else (first, second, 1)
    if not (first.is_known and second.is_known):
        return varying._replace(is_known=False) if operation == "MULTIPLY" else _UNKNOWN
    if operation in _STEPS:
        return _step(varying, fixed.offset, _STEPS[operation] * sign)
    terms = {"MULTIPLY": (fixed.offset, 0.0), "ADD": (1.0, fixed.offset), "SUBTRACT": (sign, -sign * fixed.offset)}
    return varying.mapped(*terms[operation]) if operation in terms else _UNKNOWN


def _step(level: _Level, edge: float, direction: int) -> _Level:
    """1 where `level` is above the edge, or below it if `direction` is negative; else 0."""
    if not level.scale:
        return _Level(float((level.offset - edge) * direction > 0))
    rises = level.scale * direction > 0
    threshold = (edge - level.offset) / level.scale if level.threshold is None else level.threshold
    return level._replace(scale=1.0 if rises else -1.0, offset=0.0 if rises else 1.0, threshold=threshold)


def _ramp(port: Port, level: _Level) -> _Level:
    """Take a Color Ramp as a step between its first and last stops."""
    ramp = port.node.color_ramp
    first, last = ramp.elements[0], ramp.elements[-1]
    edge = last.position if ramp.interpolation == "CONSTANT" else (first.position + last.position) / 2
    low, high = (stop.color[ALPHA if port.socket.identifier == "Alpha" else GREEN] for stop in (first, last))
    return _step(level, edge, 1).mapped(high - low, low) if level.is_known else _UNKNOWN


def _mix(factor: _Level, first: _Level, second: _Level) -> _Level:
    if first == second:
        return first
    if not factor.is_known:
        return _UNKNOWN
    if first.image or second.image:
        varying, fixed, share = (first, second, 1 - factor.offset) if first.image else (second, first, factor.offset)
        return varying if factor.image or fixed.image else varying.mapped(share, fixed.offset * (1 - share))
    return factor.mapped(second.offset - first.offset, first.offset)


def read_opacity(graph: Graph, surface: Port, is_dithered: bool, uses_of: Callable[[Port], list[Use]]) -> Opacity:
    level = _Reader(graph).level(surface)
    uses = tuple(use for use in (uses_of(level.image) if level.image else ()) if use.is_measurable)
    if uses and (level.channel != ALPHA or any(use.texture.has_alpha for use in uses)):
        if level.threshold is not None and {level.offset, level.offset + level.scale} == {0, 1}:
            return Opacity(CUTOUT, uses, level.channel, level.scale, 0.0, level.scale * level.threshold)
        return Opacity(BLENDED, uses, level.channel, level.scale, level.offset, is_dithered=is_dithered)
    if not level.is_known or (level.image and not uses):
        return Opacity(BLENDED, scale=0.0, offset=GLASS)
    constant = level.scale + level.offset
    return Opacity() if constant >= 1 else Opacity(BLENDED, scale=0.0, offset=constant)

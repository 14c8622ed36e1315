"""The arithmetic of Blender's color, math and vector nodes. Each function gives one output, or None to give up."""

from collections.abc import Callable
from typing import Any

from ...core.scene.formula import CURVE, VERTEX_COLOR
from ...core.scene.slots import ALPHA
from ...core.scene.terms import Term
from .graph import Port
from .node_values import NodeValues, Triple, Value

CURVE_POINTS = [step / 64 for step in range(65)]
BEFORE_A_STOP = 1e-6  # a second point, so that a constant ramp jumps where its stop is


def _length(vector: Triple) -> Term:
    return _dot(vector, vector).then("power", 0.5)


def _dot(a: Triple, b: Triple) -> Term:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


MATH: dict[str, Callable[..., Term]] = {
    "ADD": lambda a, b: a + b,
    "SUBTRACT": lambda a, b: a - b,
    "MULTIPLY": lambda a, b: a * b,
    "SCALE": lambda a, b: a * b,
    "DIVIDE": lambda a, b: a / b,
    "MULTIPLY_ADD": lambda a, b, c: a * b + c,
    "POWER": lambda a, b: a.then("power", b),
    "SQRT": lambda a: a.then("power", 0.5),
    "ABSOLUTE": lambda a: a.then("maximum", 0 - a),
    "MINIMUM": lambda a, b: a.then("minimum", b),
    "MAXIMUM": lambda a, b: a.then("maximum", b),
    "LESS_THAN": lambda a, b: a.then("less", b),
    "GREATER_THAN": lambda a, b: b.then("less", a),
    "ROUND": lambda a: (a + 0.5).then("floor"),
    "FLOOR": lambda a: a.then("floor"),
    "CEIL": lambda a: 0 - (0 - a).then("floor"),
}
WHOLE_VECTOR_MATH: dict[str, Callable[..., Value]] = {
    "DOT_PRODUCT": _dot,
    "LENGTH": _length,
    "NORMALIZE": lambda vector: tuple(each / _length(vector) for each in vector),
}
# What a Mix node's first color becomes at full strength.
BLENDS: dict[str, Callable[[Term, Term], Term]] = {
    "MIX": lambda a, b: b,
    "MULTIPLY": MATH["MULTIPLY"],
    "ADD": MATH["ADD"],
    "SUBTRACT": MATH["SUBTRACT"],
    "DIVIDE": MATH["DIVIDE"],
    "DARKEN": MATH["MINIMUM"],
    "LIGHTEN": MATH["MAXIMUM"],
    "DIFFERENCE": lambda a, b: MATH["ABSOLUTE"](a - b),
    "SCREEN": lambda a, b: 1 - (1 - a) * (1 - b),
    "OVERLAY": lambda a, b: mixed(1 - (1 - a) * (1 - b) * 2, a * b * 2, a.then("less", 0.5)),
}


def mixed(first: Term, second: Term, share: Term) -> Term:
    if share.constant == 1 and second.constant is None and first.constant is not None:
        return second
    return first.then("mix", second, share)


def _math(port: Port, values: NodeValues) -> Value | None:
    if port.node.operation not in MATH:
        return None
    result = MATH[port.node.operation](*map(values.number, port.inputs))
    return result.clamped() if port.node.use_clamp else result


def _vector_math(port: Port, values: NodeValues) -> Value | None:
    operation, vectors = port.node.operation, [values.triple(each) for each in port.inputs]
    if operation in WHOLE_VECTOR_MATH:
        return WHOLE_VECTOR_MATH[operation](*vectors)
    return tuple(map(MATH[operation], *vectors)) if operation in MATH else None


def _mix(port: Port, values: NodeValues) -> Value | None:
    node, (factor, first, second) = port.node, port.inputs
    blend = node.blend_type if port.socket.type == "RGBA" else "MIX"
    shares = values.triple(factor) if factor.socket.type == "VECTOR" else (values.number(factor),) * 3
    if blend not in BLENDS:
        values.note("other", shares)
        pairs = zip(values.triple(first), values.triple(second), strict=True)
        return tuple(values.unknown(port, a, b) for a, b in pairs)
    if getattr(node, "clamp_factor", True):
        shares = tuple(share.clamped() for share in shares)
    if port.socket.type == "VALUE":
        return mixed(values.number(first), values.number(second), shares[0])
    result = []
    for a, b, share in zip(values.triple(first), values.triple(second), shares, strict=True):
        blended = BLENDS[blend](a, b)
        result.append(blended if share.constant == 1 and blend != "MIX" else mixed(a, blended, share))
    is_clamped = port.socket.type == "RGBA" and getattr(node, "clamp_result", getattr(node, "use_clamp", False))
    return tuple(each.clamped() if is_clamped else each for each in result)


def _adjusted(port: Port, values: NodeValues, change: Callable[[Term, int], Term]) -> Triple:
    """For nodes that take a factor and a color, and change each channel by itself."""
    share, color = values.number(port.input(0)), values.triple(port.input(1))
    changed = tuple(change(each, channel) for channel, each in enumerate(color))
    return changed if share.constant == 1 else tuple(map(mixed, color, changed, (share,) * 3))


def _through(term: Term, function: Callable[[float], float], points: list[float] = CURVE_POINTS) -> Term:
    return term.then(CURVE, detail=(tuple(points), tuple(map(function, points))))


def _curves(port: Port, values: NodeValues) -> Value:
    mapping = port.node.mapping
    mapping.initialize()
    *own, shared = mapping.curves
    if not own:
        value = values.number(port.input(1))
        return mixed(value, _through(value, lambda x: mapping.evaluate(shared, x)), values.number(port.input(0)))

    def change(term: Term, channel: int) -> Term:
        return _through(term, lambda x: mapping.evaluate(own[channel], mapping.evaluate(shared, x)))

    return _adjusted(port, values, change)


def _ramp(port: Port, values: NodeValues) -> Value:
    ramp, position = port.node.color_ramp, values.number(port.input(0))
    stops = [stop.position - offset for stop in ramp.elements for offset in (0, BEFORE_A_STOP)]
    points = sorted({*CURVE_POINTS, *stops})
    colors = {point: tuple(ramp.evaluate(point)) for point in points}

    def channel(index: int) -> Term:
        return _through(position, lambda x: colors[x][index], points)

    return channel(ALPHA) if port.socket.identifier == "Alpha" else tuple(map(channel, range(3)))


def _map_range(port: Port, values: NodeValues) -> Value | None:
    if port.node.data_type != "FLOAT" or port.node.interpolation_type not in ("LINEAR", "SMOOTHSTEP"):
        return None
    value, from_low, from_high, to_low, to_high = map(values.number, port.inputs)
    share = (value - from_low) / (from_high - from_low)
    if port.node.interpolation_type == "SMOOTHSTEP":
        share = share.clamped()
        share = share * share * (3 - share * 2)
    elif port.node.clamp:
        share = share.clamped()
    return to_low + share * (to_high - to_low)


def _brightness(port: Port, values: NodeValues) -> Value:
    color, brightness, contrast = values.triple(port.input(0)), *map(values.number, port.inputs[1:])
    return tuple((each * (contrast + 1) + brightness - contrast * 0.5).then("maximum", 0) for each in color)


def _is_rgb(node: Any) -> bool:
    return bool(getattr(node, "mode", "RGB") == "RGB")


def _separate(port: Port, values: NodeValues) -> Value | None:
    return values.triple(port.input(0))[list(port.node.outputs).index(port.socket)] if _is_rgb(port.node) else None


def _combine(port: Port, values: NodeValues) -> Value | None:
    return tuple(map(values.number, port.inputs)) if _is_rgb(port.node) else None


def _vertex_color(port: Port, values: NodeValues) -> Value | None:
    node = port.node
    if node.type == "ATTRIBUTE" and (node.attribute_type != "GEOMETRY" or port.socket.name not in ("Color", "Alpha")):
        return None
    name = node.attribute_name if node.type == "ATTRIBUTE" else node.layer_name
    *color, alpha = (values.steps.add(VERTEX_COLOR, detail=(name, channel)) for channel in range(4))
    return alpha if port.socket.name == "Alpha" else tuple(color)


ARITHMETIC_NODES: dict[str, Callable[[Port, NodeValues], Value | None]] = {
    "VALUE": lambda port, values: values.constant(port.socket.default_value),
    "RGB": lambda port, values: values.constant(port.socket.default_value),
    "MATH": _math,
    "VECT_MATH": _vector_math,
    "MIX": _mix,
    "MIX_RGB": _mix,
    "INVERT": lambda port, values: _adjusted(port, values, lambda term, channel: 1 - term),
    "CURVE_RGB": _curves,
    "CURVE_FLOAT": _curves,
    "VALTORGB": _ramp,
    "MAP_RANGE": _map_range,
    "CLAMP": lambda port, values: Term.clamped(*map(values.number, port.inputs)),
    "GAMMA": lambda port, values: tuple(map(MATH["POWER"], *map(values.triple, port.inputs))),
    "BRIGHTCONTRAST": _brightness,
    "RGBTOBW": lambda port, values: values.number(port.input(0)),
    "SEPARATE_COLOR": _separate,
    "SEPXYZ": _separate,
    "COMBINE_COLOR": _combine,
    "COMBXYZ": _combine,
    "VERTEX_COLOR": _vertex_color,
    "ATTRIBUTE": _vertex_color,
    # We follow the rays that leave the camera. glTF's unlit materials branch on this.
    "LIGHT_PATH": lambda port, values: values.steps.term(port.socket.name == "Is Camera Ray"),
}


def unfollowed(port: Port, values: NodeValues) -> Value:
    """Any other node: all of its inputs may matter, and its first color is our guess of what it gives."""
    linked = [values.triple(each) for each in port.inputs if values.is_linked(each)]
    colors = [values.triple(each) for each in port.inputs if each.socket.type == "RGBA"]
    guess = colors[0] if colors and port.socket.type == "RGBA" else values.terms([0.5] * 3)
    inputs = dict.fromkeys(term for triple in linked for term in triple)
    return tuple(values.unknown(port, each, *inputs) for each in guess)

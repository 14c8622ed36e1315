"""Reads shader, normal and displacement nodes as the inputs of one metallic-roughness surface."""

from collections.abc import Callable

from ...core.scene.formula import NORMAL_STRENGTH, TRANSMISSION
from ...core.scene.terms import Term
from .graph import Port
from .node_arithmetic import mixed
from .node_values import NodeValues, Shader, Value

# The model's input that each socket sets, by the socket's name.
COLORS = {"Base Color": "base-color", "Color": "base-color", "Emission Color": "emission"}
NUMBERS = {"Roughness": "roughness", "Metallic": "metallic", "Alpha": "alpha", "Transmission Weight": TRANSMISSION}
# What a kind of shader is by its nature.
FIXED = {
    "BSDF_DIFFUSE": {"roughness": 1.0},
    "BSDF_GLOSSY": {"metallic": 1.0},
    "BSDF_METALLIC": {"metallic": 1.0},
    "BSDF_GLASS": {TRANSMISSION: 1.0},
    "BSDF_REFRACTION": {TRANSMISSION: 1.0},
}


def note_unshaded(port: Port, values: NodeValues) -> None:
    """Record an input that the model has no place for."""
    if values.is_linked(port):
        slot = "tint" if port.socket.type == "RGBA" else NUMBERS.get(port.socket.name, "other")
        values.note(slot, values.triple(port))


def read_surface(port: Port, values: NodeValues) -> Shader:
    kind = port.node.type
    inputs = {name: values.terms([value]) for name, value in FIXED.get(kind, {}).items()}
    strength = values.steps.term(1.0)
    for each in port.inputs:
        name = each.socket.name
        if name in COLORS:
            inputs["emission" if kind == "EMISSION" else COLORS[name]] = values.triple(each)
        elif name in NUMBERS and NUMBERS[name] not in inputs:
            inputs[NUMBERS[name]] = (values.number(each),)
        elif name in ("Strength", "Emission Strength"):
            strength = values.number(each)
        elif name == "Normal" and isinstance(normal := values.at(each), Shader):
            inputs |= normal.inputs
        else:
            note_unshaded(each, values)
    if "emission" in inputs:
        inputs["emission"] = tuple(_scaled(each, strength, values) for each in inputs["emission"])
    return values.surface(inputs)


def _scaled(color: Term, strength: Term, values: NodeValues) -> Term:
    """As a mix from black, which makes an image on the strength a mask and not a color."""
    return color * strength if strength.constant is not None else mixed(values.steps.term(0.0), color, strength)


def _transparent(port: Port, values: NodeValues) -> Shader:
    note_unshaded(port.input("Color"), values)
    return Shader({"alpha": values.terms([0.0])})


def _combined(first: Shader, second: Shader, combine: Callable[[str, Term, Term], Term]) -> Shader:
    inputs = first.inputs | second.inputs
    for name in first.inputs.keys() & second.inputs.keys():
        inputs[name] = tuple(combine(name, a, b) for a, b in zip(first.inputs[name], second.inputs[name], strict=True))
    return Shader(inputs)


def _mix_shaders(port: Port, values: NodeValues) -> Shader:
    share, first, second = values.number(port.input(0)), values.shader(port.input(1)), values.shader(port.input(2))
    if first.inputs["alpha"] == second.inputs["alpha"]:
        values.note("other", [share])
    return _combined(first, second, lambda name, a, b: a if a == b else mixed(a, b, share.clamped()))


def _add_shaders(port: Port, values: NodeValues) -> Shader:
    """Light adds up. Of the other inputs, the model can hold only one shader's."""

    def add(name: str, a: Term, b: Term) -> Term:
        if name in ("base-color", "emission"):
            return a + b
        if name == "alpha":
            return a.then("maximum", b)
        return a if b.constant is not None else b

    first, second = values.shader(port.input(0)), values.shader(port.input(1))
    total = _combined(first, second, add)
    for name in first.inputs.keys() - {"base-color", "emission", "alpha"}:
        if first.inputs[name] != total.inputs[name]:
            values.note(name, first.inputs[name])
    return total


def _normal_map(port: Port, values: NodeValues) -> Shader:
    (x, y, z), strength = values.triple(port.input("Color")), values.number(port.input("Strength"))
    if port.node.space != "TANGENT":  # such a map points every way, so all three channels are data
        values.note("other", (x, y, z, strength))
        return Shader({})
    if getattr(port.node, "convention", "OPENGL") == "DIRECTX":
        y = 1 - y
    return Shader({"normal": (x, y, z), NORMAL_STRENGTH: (strength,)})


def _displacing(port: Port, values: NodeValues) -> Value:
    """Bump and Displacement nodes note their height, and pass on the normal that they were given."""
    result: Value = Shader({})
    for each in port.inputs:
        if each.socket.name in ("Height", "Vector"):
            values.note("displacement", values.triple(each))
        elif each.socket.name == "Normal" and isinstance(values.at(each), Shader):
            result = values.at(each)
        else:
            note_unshaded(each, values)
    return result


SHADER_NODES: dict[str, Callable[[Port, NodeValues], Value]] = {
    "BSDF_TRANSPARENT": _transparent,
    "MIX_SHADER": _mix_shaders,
    "ADD_SHADER": _add_shaders,
    "NORMAL_MAP": _normal_map,
    "BUMP": _displacing,
    "DISPLACEMENT": _displacing,
    "VECTOR_DISPLACEMENT": _displacing,
}

"""What travels along a material's links, as terms of its formula, and how Blender converts it between sockets."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from ...core.scene.formula import NORMAL_STRENGTH, TRANSMISSION, UNKNOWN, Output
from ...core.scene.terms import Steps, Term
from .coordinates import LUMINANCE
from .graph import Graph, Port

Triple = tuple[Term, ...]
# The inputs of the metallic-roughness model, for a shader that does not set them.
DEFAULTS = {
    "base-color": (0.0, 0.0, 0.0),
    "alpha": (1.0,),
    "roughness": (0.5,),
    "metallic": (0.0,),
    "emission": (0.0, 0.0, 0.0),
    "normal": (0.5, 0.5, 1.0),  # as a normal map stores it
    NORMAL_STRENGTH: (1.0,),
    TRANSMISSION: (0.0,),
}


class Shader(NamedTuple):
    """Some of the model's inputs: all from a surface shader, only alpha from a clear one, two from a normal map."""

    inputs: dict[str, tuple[Term, ...]]


Value = Term | Triple | Shader


class NodeValues:
    """The value of each output that has been worked out."""

    def __init__(self, graph: Graph) -> None:
        self.graph, self.steps = graph, Steps()
        self.known: dict[Port, Value] = {}
        self.unshaded: list[Output] = []

    def terms(self, values: Iterable[Term | float]) -> tuple[Term, ...]:
        return tuple(self.steps.term(each) for each in values)

    def at(self, port: Port) -> Value:
        """What arrives at an input, in the type that it was sent in."""
        source = self.graph.source(port)
        if not source.is_constant:
            return self.known[source]
        return self.constant(getattr(source.socket, "default_value", 0.0))

    def constant(self, value: Any) -> Value:
        if isinstance(value, str):
            return self.steps.term(0.0)
        return self.terms([*value, 0.0][:3]) if hasattr(value, "__len__") else self.steps.term(value)

    def is_linked(self, port: Port) -> bool:
        return not self.graph.source(port).is_constant

    def triple(self, port: Port) -> Triple:
        value = self.at(port)
        if isinstance(value, Shader):  # lit by Shader to RGB, or a normal that is worked on further
            for name, terms in value.inputs.items():
                self.note(name, terms)
            return (self.unknown(port, self.steps.term(0.5)),) * 3
        return (value,) * 3 if isinstance(value, Term) else value

    def number(self, port: Port) -> Term:
        red, green, blue = self.triple(port)
        if red == green == blue:
            return red
        weights = LUMINANCE if self.graph.source(port).socket.type == "RGBA" else (1 / 3,) * 3
        return red * weights[0] + green * weights[1] + blue * weights[2]

    def shader(self, port: Port) -> Shader:
        value = self.at(port)
        if isinstance(value, Shader):
            return value
        return self.surface({"emission": self.triple(port)})  # a color that is plugged in as a shader glows

    def surface(self, inputs: dict[str, tuple[Term, ...]]) -> Shader:
        return Shader({name: self.terms(values) for name, values in DEFAULTS.items()} | inputs)

    def unknown(self, port: Port, guess: Term, *inputs: Term) -> Term:
        return guess.then(UNKNOWN, *inputs, detail=port.node.label or port.node.name)

    def note(self, name: str, terms: Iterable[Term]) -> None:
        """Record terms that feed something which the metallic-roughness model lacks."""
        terms = tuple(terms)
        if any(term.constant is None for term in terms):
            self.unshaded.append(Output(name, tuple(term.index for term in terms), is_shaded=False))

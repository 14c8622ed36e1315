"""What a material computes from its images, as a list of scalar steps. Each step takes only earlier ones.

Roles, mips, engine formats and opacity are all worked out from this one record. A roughness that is a map's
green, inverted, reads:

    0  image (node 0, green)
    1  constant 1
    2  subtract (1, 0)        the output for roughness
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

# Steps that no arithmetic gives, and their `detail`.
CONSTANT = "constant"  # its value
IMAGE = "image"  # (image node, channel)
VERTEX_COLOR = "vertex-color"  # (attribute's name, channel)
UNKNOWN = "unknown"  # the name of a node that we cannot follow; its first input is our best guess of its value
CURVE = "curve"  # (inputs, outputs) of the points that it runs through

# As in Blender's shaders, what has no value is 0.
ARITHMETIC: dict[str, Callable[..., Any]] = {
    "add": np.add,
    "subtract": np.subtract,
    "multiply": np.multiply,
    "divide": lambda a, b: np.where(b != 0, np.divide(a, b), 0),
    "power": lambda a, b: np.nan_to_num(np.power(a, b), posinf=0),
    "minimum": np.minimum,
    "maximum": np.maximum,
    "less": lambda a, b: np.less(a, b).astype(np.float32),
    "floor": np.floor,
    "mix": lambda a, b, share: a + (b - a) * share,
}


class Step(NamedTuple):
    operation: str
    inputs: tuple[int, ...] = ()
    detail: Any = None


class Output(NamedTuple):
    name: str  # a slot, or one of the two below
    steps: tuple[int, ...]  # three for a color or a normal
    is_shaded: bool = True  # part of the metallic-roughness model; otherwise it feeds something beyond that


NORMAL_STRENGTH, TRANSMISSION = "normal-strength", "transmission"


@dataclass(frozen=True)
class Formula:
    steps: tuple[Step, ...] = ()
    outputs: tuple[Output, ...] = ()
    is_animated: bool = False  # its constants hold for this frame only

    def shaded(self, name: str) -> tuple[int, ...]:
        """The steps of one of the model's inputs; none if the material leaves it alone."""
        return next((output.steps for output in self.outputs if output.is_shaded and output.name == name), ())

    def behind(self, results: Iterable[int]) -> list[int]:
        """The steps that these need, themselves included, in order."""
        needed = set(results)
        for index in range(max(needed, default=-1), -1, -1):
            if index in needed:
                needed.update(self.steps[index].inputs)
        return sorted(needed)

    def details_behind(self, results: Iterable[int], operation: str) -> list[Any]:
        steps = (self.steps[index] for index in self.behind(results))
        return [step.detail for step in steps if step.operation == operation]

    def evaluate(self, results: Sequence[int], read: Callable[[Step], Any]) -> list[Any]:
        """`read` gives the number or array of each image or vertex color; it may give None for an unknown node."""
        values: dict[int, Any] = {}
        for index in self.behind(results):
            step = self.steps[index]
            given = read(step) if step.operation in (IMAGE, VERTEX_COLOR, UNKNOWN) else None
            values[index] = apply(step, [values[each] for each in step.inputs]) if given is None else given
        return [values[index] for index in results]

    @cached_property
    def slots(self) -> dict[tuple[int, int], tuple[str, ...]]:
        """The slots that each (image node, channel) feeds."""
        fed: list[dict[str, None]] = [{} for _ in self.steps]
        for output in self.outputs:
            for index in output.steps:
                fed[index]["other" if output.name in (NORMAL_STRENGTH, TRANSMISSION) else output.name] = None
        for step, slots in zip(reversed(self.steps), reversed(fed), strict=True):
            for place, index in enumerate(step.inputs):
                if step.operation == "mix" and place == 2:  # the share is a mask, whatever it mixes
                    fed[index] |= {slot if slot == "alpha" else "other": None for slot in slots}
                else:
                    fed[index] |= slots
        pairs = zip(self.steps, fed, strict=True)
        return {step.detail: tuple(slots) for step, slots in pairs if step.operation == IMAGE}


def apply(step: Step, inputs: Sequence[Any]) -> Any:
    if step.operation == CONSTANT:
        return step.detail
    if step.operation == UNKNOWN:
        return inputs[0]
    if step.operation == CURVE:
        return np.interp(inputs[0], *step.detail)
    with np.errstate(all="ignore"):
        return ARITHMETIC[step.operation](*inputs)

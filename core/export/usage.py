"""What materials do with an image, read from their formulas. A step that loses data needs leave from every use."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..base.arrays import Array
from ..scene.formula import IMAGE, UNKNOWN, Formula, Step
from ..scene.material import CUTOUT, Material, Use
from ..scene.slots import ALPHA, BLUE, GREEN, RED

Slots = frozenset[str]
NO_SLOTS: Slots = frozenset()
FLAT_NORMAL = 0.5, 0.5, 1.0, 1.0
PROBES = np.array([0.4, 0.6])  # two values of a channel, to see which way a result follows it
TRIALS = 64  # random values of everything else, to see whether a clear texel can ever show


@dataclass(frozen=True)
class Usage:
    slots: tuple[Slots, ...] = (NO_SLOTS,) * 4  # that each channel feeds
    inverted: Slots = NO_SLOTS  # slots that fall as the image rises; for "normal", its y as green rises
    is_normal: bool = False  # red and green are a normal's x and y, and nothing else
    hides_clear: bool = False  # no use can show the color of a texel whose alpha is 0
    mask_channel: int | None = None  # the channel that gives a material's opacity
    cutoff: float = 0.0  # above 0 if a material cuts that channel off
    is_only_cut: bool = False  # every use hides what lies below that one cutoff
    is_soft: bool = False  # a material really blends by it
    wraps: tuple[str, str] = ("repeat", "repeat")
    closest: bool = False
    is_palette: bool = False  # every texel is a color of its own
    swatches: tuple[tuple[int, int], ...] = ()  # in a larger image, the texels that whole faces take their color from

    @property
    def color_slots(self) -> Slots:
        return self.slots[RED] | self.slots[GREEN] | self.slots[BLUE]

    @property
    def all_slots(self) -> Slots:
        return self.color_slots | self.slots[ALPHA]

    def joined(self, other: "Usage") -> "Usage":
        masking = max(self, other, key=lambda usage: (usage.cutoff > 0, usage.mask_channel is not None))
        u, v = (ours if ours == theirs else "clamp" for ours, theirs in zip(self.wraps, other.wraps, strict=True))
        # A use that leaves a slot, or the colors, alone has no say in them.
        upright = (self.all_slots - self.inverted) | (other.all_slots - other.inverted)
        color_readers = [usage for usage in (self, other) if usage.color_slots] or [self]
        return Usage(
            slots=tuple(ours | theirs for ours, theirs in zip(self.slots, other.slots, strict=True)),
            inverted=(self.inverted | other.inverted) - upright,
            is_normal=all(usage.is_normal for usage in color_readers),
            hides_clear=all(usage.hides_clear for usage in color_readers),
            mask_channel=masking.mask_channel,
            cutoff=masking.cutoff,
            is_only_cut=self.is_only_cut and other.is_only_cut and self.cutoff == other.cutoff,
            is_soft=self.is_soft or other.is_soft,
            wraps=(u, v),
            closest=self.closest or other.closest,
            is_palette=self.is_palette or other.is_palette,
            swatches=tuple(sorted({*self.swatches, *other.swatches})),
        )


UNFOLLOWED = Usage((frozenset({"other"}),) * 4)  # a modifier or a world reads it, in ways that we cannot follow


def _slopes(formula: Formula, results: tuple[int, ...], node: int, channels: tuple[int, ...], rest: Any) -> Array:
    """How much each result rises when these channels do, while all others hold their value in `rest`."""

    def read(step: Step) -> Any:
        if step.operation != IMAGE:
            return None if step.operation == UNKNOWN else 1.0
        return PROBES if step.detail[0] == node and step.detail[1] in channels else rest[step.detail[1]]

    return np.array([np.diff(np.broadcast_to(value, 2))[0] for value in formula.evaluate(results, read)])


def _normal_y_direction(formula: Formula, node: int) -> float:
    """1 if red and green are the normal's x and y as OpenGL has them, -1 if green is inverted, and otherwise 0."""
    directions = set()
    for output in formula.outputs:
        if output.name == "normal" and any(each == node for each, _ in formula.details_behind(output.steps, IMAGE)):
            x_by_red, y_by_red, _ = _slopes(formula, output.steps, node, (RED,), FLAT_NORMAL)
            x_by_green, y_by_green, _ = _slopes(formula, output.steps, node, (GREEN,), FLAT_NORMAL)
            is_in_place = x_by_red > 4 * abs(y_by_red) and abs(y_by_green) > 4 * abs(x_by_green)
            directions.add(float(np.sign(y_by_green)) if is_in_place else 0.0)
    return directions.pop() if len(directions) == 1 else 0.0


def _is_inverted(formula: Formula, slot: str, node: int) -> bool:
    results = formula.shaded(slot)
    return len(results) == 1 and _slopes(formula, results, node, (RED, GREEN, BLUE, ALPHA), (1.0,) * 4)[0] < 0


def _hides_clear(formula: Formula, node: int) -> bool:
    """True if the surface vanishes wherever this node's alpha is 0, whatever else feeds it."""
    if formula.is_animated:
        return False
    random = np.random.default_rng(0)

    def read(step: Step) -> Any:
        if (step.operation, step.detail) == (IMAGE, (node, ALPHA)):
            return 0.0
        return np.concatenate([[0.0, 1.0], random.random(TRIALS)])

    return bool(np.all(formula.evaluate(formula.shaded("alpha"), read)[0] <= 0))


def usage_of(material: Material, use: Use) -> Usage:
    formula, opacity = material.formula, material.opacity
    slots = tuple(frozenset(formula.slots.get((use.node, channel), ())) for channel in range(4))
    y_direction = _normal_y_direction(formula, use.node) if slots[RED] == slots[GREEN] == {"normal"} else 0
    inverted = {slot for slot in use.slots if _is_inverted(formula, slot, use.node)}
    if y_direction < 0:
        inverted.add("normal")
    usage = Usage(slots, frozenset(inverted), y_direction != 0, wraps=use.wraps, closest=use.closest)
    if not any(mask.node == use.node for mask in opacity.uses):
        return usage
    # Displacement moves the vertices around a clear texel too.
    hides_clear = "displacement" not in use.slots and slots[ALPHA] == {"alpha"} and _hides_clear(formula, use.node)
    usage = replace(usage, mask_channel=opacity.channel, hides_clear=hides_clear)
    if opacity.kind == CUTOUT:
        return replace(usage, cutoff=min(max(abs(opacity.cutoff), 1e-3), 1), is_only_cut=hides_clear)
    return replace(usage, is_soft=not opacity.is_dithered)

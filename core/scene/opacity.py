"""How see-through a material is, found by running its formula for every value of the image that feeds its alpha."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ..base.arrays import Array
from .formula import IMAGE, TRANSMISSION, UNKNOWN, VERTEX_COLOR, Formula, Step
from .material import BLENDED, CUTOUT, Opacity, Use
from .slots import ALPHA, GREEN

GLASS = Opacity(BLENDED, scale=0.0, offset=0.6)  # shown by overlays, and seen through by the audit
SWEEP = np.linspace(0, 1, 1025)
SOFTEST_CUT = 0.25  # a ramp from clear to solid within this share of the image's range is still a cut-out


def _alphas(formula: Formula, node: int, values: Array) -> Array:
    """The material's alpha for each of the node's values, while nothing else takes any away."""

    def read(step: Step) -> Any:
        if step.operation == IMAGE:
            return values if step.detail[0] == node else 1.0
        if step.operation == UNKNOWN:
            is_on_the_way = any(each == node for each, _ in formula.details_behind(step.inputs, IMAGE))
            return None if is_on_the_way else 1.0
        return 1.0

    (alphas,) = formula.evaluate(formula.shaded("alpha"), read)
    return np.broadcast_to(np.clip(alphas, 0, 1), values.shape)


def _cutoff(formula: Formula, node: int, is_solid: Array) -> float:
    """The value at which the surface appears or vanishes, by a second, finer sweep around it."""
    before = int(np.argmax(is_solid != is_solid[0])) - 1
    finer = SWEEP[before] + SWEEP * SWEEP[1]
    return round(float(finer[np.argmax((_alphas(formula, node, finer) >= 0.5) != is_solid[0])]), 5)


def _of_image(formula: Formula, uses: tuple[Use, ...], channel: int, is_dithered: bool) -> Opacity:
    alphas = _alphas(formula, uses[0].node, SWEEP)
    first, last, is_solid = float(alphas[0]), float(alphas[-1]), alphas >= 0.5
    is_one_step = np.count_nonzero(is_solid[1:] != is_solid[:-1]) == 1
    is_hard = {first, last} == {0, 1} and np.mean((alphas > 0) & (alphas < 1)) <= SOFTEST_CUT
    if is_one_step and is_hard:
        direction = last - first
        return Opacity(CUTOUT, uses, channel, direction, 0.0, direction * _cutoff(formula, uses[0].node, is_solid))
    return Opacity(BLENDED, uses, channel, last - first, first, is_dithered=is_dithered)


def is_glass(formula: Formula) -> bool:
    return any(formula.evaluate(formula.shaded(TRANSMISSION), lambda step: 1.0))


def opacity_of(formula: Formula, uses: Sequence[Use], is_dithered: bool) -> Opacity:
    alpha = formula.shaded("alpha")
    if not alpha:
        return Opacity()
    channels_by_node: dict[int, list[int]] = {}
    for node, channel in formula.details_behind(alpha, IMAGE):
        channels_by_node.setdefault(node, []).append(channel)
    is_known = not formula.details_behind(alpha, UNKNOWN)
    is_painted = bool(formula.details_behind(alpha, VERTEX_COLOR))
    for node, channels in channels_by_node.items():
        masks = tuple(use for use in uses if use.node == node and use.is_shown and use.is_measurable)
        # A color that is used as a number is mostly its green.
        channel = channels[0] if len(channels) == 1 else ALPHA if ALPHA in channels else GREEN
        if not masks:
            is_known = False
        elif channel != ALPHA or any(use.texture.has_alpha for use in masks):
            return replace(_of_image(formula, masks, channel, is_dithered), is_painted=is_painted)
    (constant,) = formula.evaluate(alpha, lambda step: 1.0)
    if not is_known or (constant >= 1 and is_glass(formula)):
        return GLASS
    if is_painted:
        return replace(GLASS, is_painted=True)
    return Opacity() if constant >= 1 else Opacity(BLENDED, scale=0.0, offset=float(constant))

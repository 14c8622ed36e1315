"""Gathers the blocks that are encoded together: the colors of a chain's levels, or their alpha as gray."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ....base.arrays import Array
from ...importance import Importance
from ...mips.transfer import as_rgba
from ..blocks import as_blocks, whole_blocks
from .palette import TEXELS, Metric, single

COLOR, ALPHA = (0, 1, 2), (3, 3, 3)
LEAST_WEIGHT = 1e-4  # of a channel, so that the metric stays a distance
FULL_SHARE = 0.5  # a texel with this share of its block's mean weight is fitted in full


class Plane(NamedTuple):
    texels: Array  # (blocks, 3, 16) uint8, level after level
    weights: Array  # (blocks,) float32
    metric: Metric


def _metric(weights: Array, filtering: float) -> Metric:
    """All steps of a table run along gray, so that is the first axis."""
    roots = np.sqrt(weights)
    gray = roots / np.sqrt(weights.sum())
    hue = np.array([gray[1], -gray[0], 0]) / np.hypot(gray[0], gray[1])
    axes = np.stack([gray, hue, np.cross(gray, hue)]) * roots
    return Metric(weights.astype(np.float32), single(filtering), axes.astype(np.float32))


def _fade_unseen(texels: Array, weights: Array) -> Array:
    """Move texels of little weight toward their block's weighted mean, so that one weight a block is enough.

    `weights` is (blocks, 16). Returns the weight of each block.
    """
    means = weights.mean(1)
    uneven = np.flatnonzero(weights.min(1) < FULL_SHARE * means)
    shares, some = (weights[uneven] / means[uneven, None])[:, None], texels[uneven]
    centers = (some * shares).mean(2, keepdims=True)
    texels[uneven] = np.rint(centers + (some - centers) * np.minimum(shares / FULL_SHARE, 1))
    return np.asarray(means, np.float32)


def gather(levels: Sequence[Array], importances: Sequence[Importance], channels: tuple[int, int, int]) -> Plane:
    """`channels` is COLOR or ALPHA. The first level's importance gives the weights of the channels for all."""
    weights = np.array([importances[0].channels[channel] / channels.count(channel) for channel in channels])
    # A channel that nobody reads copies the weightiest one, and so adds no entries to the codebooks.
    channels = np.where(weights > 0, channels, channels[weights.argmax()]).tolist()
    all_texels, all_weights = [], []
    for level, importance in zip(levels, importances, strict=True):
        words = as_blocks(whole_blocks(as_rgba(level), (4, 4)).view("<u4")).reshape(-1, TEXELS)
        texels = np.stack([(words >> 8 * channel).astype(np.uint8) for channel in channels], 1)
        all_texels.append(texels)
        if importance.texels is None:
            all_weights.append(np.ones(len(texels), np.float32))
        else:
            texel_weights = as_blocks(whole_blocks(importance.texels[..., None], (4, 4))).reshape(-1, TEXELS)
            all_weights.append(_fade_unseen(texels, texel_weights))
    metric = _metric(np.maximum(weights, LEAST_WEIGHT), importances[0].filtering)
    return Plane(np.concatenate(all_texels), np.concatenate(all_weights), metric)

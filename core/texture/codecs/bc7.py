"""BC7 with effort where it pays: one line for every block, two for the worse, the library's search for the worst."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import ispc_texcomp
import numpy as np
from PIL import Image

from ...base.arrays import Array
from .bc7_blocks import Fits, keep_better, pack
from .bc7_partitions import best_partitions, partition_table
from .blocks import as_rows, block_errors, ispc_surface, pick_blocks
from .line_fit import BY_ALPHA, OWN, SHARED, fit_lines, grid

LINES = {1: grid(7, (6, 6, 6), SHARED), 3: grid(3, parity=OWN), 5: grid(3), 6: grid(15, parity=BY_ALPHA)}
NEGLIGIBLE_ERROR = 3.0
# The modes that we lack, 0, 2, 4 and 5's rotations. Its mode 6 would make opaque alpha 254.
_OPAQUE_SEARCH = ispc_texcomp.BC7EncSettings([True, False, True, False], [2] * 8, False, 0, 0, 0, 0, 2, 3)


class Effort(NamedTuple):
    shares: tuple[float, float, float]  # of a level's blocks, the worst first: split, searched if opaque, if not
    splits: int  # tried in each mode
    rounds: int
    alpha_profile: Any


EFFORTS = {
    "fast": Effort((0.1, 0, 0.02), 1, 1, "alpha_ultrafast"),
    "balanced": Effort((0.9, 0, 0.5), 3, 2, "alpha_veryfast"),
    "best": Effort((1, 0.06, 0.8), 10, 3, "alpha_basic"),
}


def _has_even_alpha(rgba: Array) -> Array:
    words = rgba.view(np.uint32).reshape(len(rgba) // 4, 4, -1)
    changes = np.bitwise_or.reduce(words ^ words[:, :1, ::4].repeat(4, axis=2), axis=1).reshape(-1, 4)
    return np.asarray(changes[:, 0] | changes[:, 1] | changes[:, 2] | changes[:, 3] < 1 << 24)


def _one_line(rgba: Array, is_even: Array, rounds: int) -> Fits:
    fits, blocks = Fits.none(len(is_even)), np.arange(len(is_even))
    for mode in 6, 5:
        fit = fit_lines(rgba, LINES[mode], rounds)
        fit.errors[~is_even & (mode == 5)] = np.inf
        keep_better(fits, blocks, mode, np.zeros(len(blocks), np.int32), fit, fit)
    return fits


def _two_lines(rgba: Array, chosen: Array, effort: Effort, fits: Fits) -> None:
    texels, masks = pick_blocks(rgba, chosen), partition_table()[0]
    for mode, ranked in zip((1, 3), best_partitions(texels, (7, 3), effort.splits), strict=True):
        for partitions in ranked:
            subsets = (
                fit_lines(texels, LINES[mode], effort.rounds, mask) for mask in (~masks[partitions], masks[partitions])
            )
            keep_better(fits, chosen, mode, np.ascontiguousarray(partitions), *subsets)


def _search(rgba: Array, chosen: Array, settings: Any, errors: Array, blocks: Array) -> None:
    """Take the library's block where it is better, and keeps an alpha of 0 or 255 exact."""
    texels = pick_blocks(rgba, chosen)
    found = ispc_texcomp.compress_blocks_bc7(ispc_surface(texels), settings)
    decoded, alpha = np.array(Image.frombytes("RGBA", texels.shape[1::-1], found, "bcn", 7)), texels[0, ::4, 3]
    must_keep = _has_even_alpha(texels) & ((alpha == 0) | (alpha == 255))
    keeps = _has_even_alpha(decoded) & (decoded[0, ::4, 3] == alpha)
    wins = (block_errors(texels, decoded) < errors[chosen]) & (keeps | ~must_keep)
    blocks[chosen[wins]] = as_rows(found, 16).view(np.uint64)[wins]


def error_thresholds(sample: Array, quality: str) -> list[float]:
    """The errors from which each step is taken. Fixing them for a level makes every block's result its own."""
    effort = EFFORTS[quality]
    errors = np.sort(_one_line(sample, _has_even_alpha(sample), effort.rounds).errors)[::-1]
    return [
        max(float(errors[int(share * (len(errors) - 1))]), NEGLIGIBLE_ERROR) if share else np.inf
        for share in effort.shares
    ]


def encode_bc7(rgba: Array, quality: str, thresholds: Sequence[float]) -> Array:
    effort, is_even, alphas = EFFORTS[quality], _has_even_alpha(rgba), rgba[::4, ::4, 3].flatten()
    fits, is_opaque = _one_line(rgba, is_even, effort.rounds), is_even & (alphas == 255)
    steps = zip((is_opaque, is_opaque, ~is_opaque), thresholds, strict=True)
    to_split, *to_search = (np.flatnonzero(among & (fits.errors >= threshold)) for among, threshold in steps)
    if len(to_split):
        _two_lines(rgba, to_split, effort, fits)
    blocks = pack(fits, alphas)
    searches = _OPAQUE_SEARCH, ispc_texcomp.BC7EncSettings.from_profile(effort.alpha_profile)
    for chosen, settings in zip(to_search, searches, strict=True):
        if len(chosen):
            _search(rgba, chosen, settings, fits.errors, blocks)
    return blocks.view(np.uint8)

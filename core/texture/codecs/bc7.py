"""How a BC7 block is chosen. `bc7_tables.py` says what a block, a mode and a partition are.

Trying every mode and partition is slow, and most blocks gain little from it. So effort goes where the error is.
Each step replaces a block only with one whose sum of squared errors is smaller.

1. Every block is fitted with one line (`line_fit.py`): in mode 6, and in mode 5 if its alpha does not vary.
2. The worse of the opaque blocks are split in two. `bc7_partitions.py` guesses which few of the 64 partitions suit
   a block, and each of those is fitted with two lines, in modes 1 and 3.
3. The winners are laid out in bits (`bc7_blocks.py`).
4. The worst go to Intel's ISPC encoder, which searches the modes that we lack.

What counts as worse and worst is a threshold of error, set once for a level by `error_thresholds`.
"""

from typing import Any, NamedTuple

import ispc_texcomp
import numpy as np
from PIL import Image

from ...base.arrays import Array
from .bc7_blocks import Fits, keep_better, pack
from .bc7_partitions import best_partitions
from .bc7_tables import MODE_1, MODE_3, MODE_5, MODE_6, MODES, SECOND_SUBSETS
from .blocks import as_rows, block_errors, ispc_surface, pick_blocks
from .line_fit import fit_lines, grid

GRIDS = {mode: grid(mode.steps, (mode.color_bits,) * 3, mode.p_bit) for mode in MODES}
SPLIT_MODES = MODE_1, MODE_3
NEGLIGIBLE_ERROR = 3.0  # as if three of a block's values were off by one
# The library's four groups of modes are 0 and 2; 1, 3 and 7; 4 and 5; and 6. We ask for the first and the third,
# which we lack or use without rotations. Its mode 6 would make opaque alpha 254.
_OPAQUE_SEARCH = ispc_texcomp.BC7EncSettings([True, False, True, False], [2] * 8, False, 0, 0, 0, 0, 2, 3)


class Steps(NamedTuple):
    """A number for each step that only some blocks take."""

    split: float
    search_opaque: float
    search_translucent: float


class Effort(NamedTuple):
    shares: Steps  # of a level's blocks, the worst first
    partitions: int  # tried in each mode
    rounds: int  # of each line's fit
    alpha_profile: Any  # the library's, for blocks that are not opaque


EFFORTS = {
    "fast": Effort(Steps(0.1, 0, 0.02), partitions=1, rounds=1, alpha_profile="alpha_ultrafast"),
    "balanced": Effort(Steps(0.9, 0, 0.5), partitions=3, rounds=2, alpha_profile="alpha_veryfast"),
    "best": Effort(Steps(1, 0.06, 0.8), partitions=10, rounds=3, alpha_profile="alpha_basic"),
}


def _has_even_alpha(rgba: Array) -> Array:
    """Return (blocks,) bool. As words, texels have alpha in their top byte, and XOR shows the bits that differ."""
    words = rgba.view(np.uint32).reshape(len(rgba) // 4, 4, -1)
    first_texels = words[:, :1, ::4].repeat(4, axis=2)
    by_column = np.bitwise_or.reduce(words ^ first_texels, axis=1).reshape(-1, 4)
    changes = by_column[:, 0] | by_column[:, 1] | by_column[:, 2] | by_column[:, 3]
    return np.asarray(changes >> 24 == 0)


def _one_line(rgba: Array, is_even: Array, rounds: int) -> Fits:
    count = len(is_even)
    fits, blocks, no_partitions = Fits.none(count), np.arange(count), np.zeros(count, np.int32)
    with_alpha = fit_lines(rgba, GRIDS[MODE_6], rounds)
    keep_better(fits, blocks, MODE_6, no_partitions, with_alpha, with_alpha)
    color_only = fit_lines(rgba, GRIDS[MODE_5], rounds)
    color_only.errors[~is_even] = np.inf
    keep_better(fits, blocks, MODE_5, no_partitions, color_only, color_only)
    return fits


def _two_lines(rgba: Array, chosen: Array, effort: Effort, fits: Fits) -> None:
    texels = pick_blocks(rgba, chosen)
    rankings = best_partitions(texels, [mode.steps for mode in SPLIT_MODES], effort.partitions)
    for mode, ranking in zip(SPLIT_MODES, rankings, strict=True):
        for partitions in ranking:  # every block's best guess, then every block's second best, and so on
            masks = SECOND_SUBSETS[partitions]
            first = fit_lines(texels, GRIDS[mode], effort.rounds, ~masks)
            second = fit_lines(texels, GRIDS[mode], effort.rounds, masks)
            keep_better(fits, chosen, mode, np.ascontiguousarray(partitions), first, second)


def _search(rgba: Array, chosen: Array, settings: Any, errors: Array, blocks: Array) -> None:
    """Take the library's block where it is better, and keeps an alpha of 0 or 255 exact."""
    texels = pick_blocks(rgba, chosen)
    found = ispc_texcomp.compress_blocks_bc7(ispc_surface(texels), settings)
    decoded = np.array(Image.frombytes("RGBA", texels.shape[1::-1], found, "bcn", 7))
    alpha = texels[0, ::4, 3]
    must_keep = _has_even_alpha(texels) & ((alpha == 0) | (alpha == 255))
    keeps = _has_even_alpha(decoded) & (decoded[0, ::4, 3] == alpha)
    wins = (block_errors(texels, decoded) < errors[chosen]) & (keeps | ~must_keep)
    blocks[chosen[wins]] = as_rows(found, 16).view(np.uint64)[wins]


def error_thresholds(sample: Array, quality: str) -> Steps:
    """The errors from which each step is taken. Fixing them for a level makes every block's result its own."""
    effort = EFFORTS[quality]
    worst_first = np.sort(_one_line(sample, _has_even_alpha(sample), effort.rounds).errors)[::-1]

    def threshold(share: float) -> float:
        if not share:
            return np.inf
        return max(float(worst_first[int(share * (len(worst_first) - 1))]), NEGLIGIBLE_ERROR)

    return Steps(*map(threshold, effort.shares))


def encode_bc7(rgba: Array, quality: str, thresholds: Steps) -> Array:
    """Return (blocks, 16) bytes for contiguous uint8 RGBA in whole blocks."""
    effort = EFFORTS[quality]
    is_even, alphas = _has_even_alpha(rgba), rgba[::4, ::4, 3].flatten()
    is_opaque = is_even & (alphas == 255)
    fits = _one_line(rgba, is_even, effort.rounds)
    # All three go by the error of one line, as the thresholds do.
    to_split = np.flatnonzero(is_opaque & (fits.errors >= thresholds.split))
    worst_opaque = np.flatnonzero(is_opaque & (fits.errors >= thresholds.search_opaque))
    worst_translucent = np.flatnonzero(~is_opaque & (fits.errors >= thresholds.search_translucent))
    if len(to_split):
        _two_lines(rgba, to_split, effort, fits)
    blocks = pack(fits, alphas)
    if len(worst_opaque):
        _search(rgba, worst_opaque, _OPAQUE_SEARCH, fits.errors, blocks)
    if len(worst_translucent):
        settings = ispc_texcomp.BC7EncSettings.from_profile(effort.alpha_profile)
        _search(rgba, worst_translucent, settings, fits.errors, blocks)
    return blocks.view(np.uint8)

"""How a BC7 block is chosen. `bc7_tables.py` says what a block, a mode and a partition are.

Trying every mode and partition is slow, and most blocks gain little from it. So effort goes where the error is.
Up to step 5, a block is replaced only with one whose error is smaller, as its `Goal` measures that.

1. Every block is fitted with one line (`line_fit.py`, or `filtered_fit.py` if a scene says what matters): in mode 6,
   and in mode 5 if its alpha does not vary.
2. The worse of the opaque blocks are split in two. `bc7_partitions.py` guesses which few of the 64 partitions suit
   a block, and each of those is fitted with two lines, in modes 1 and 3.
3. The winners are laid out in bits (`bc7_blocks.py`).
4. If a scene says what matters, blocks whose alpha varies try a line of its own for that (`bc7_alpha.py`).
5. The worst go to Intel's ISPC encoder, which searches the modes that we lack, by the plain sum of squares.
6. If bits have a price, blocks go back to mode 5 where that saves enough of them. With one alpha, 47 of its bits
   are nearly always the same, and its endpoints and its indices can each repeat an earlier block's (`reuse.py`).

What counts as worse and worst is a threshold of error, set once for a level by `error_thresholds`.
"""

from typing import Any, NamedTuple

import ispc_texcomp
import numpy as np
from PIL import Image

from ...base.arrays import Array
from .bc7_alpha import ALPHA_MODES, encode_alpha_apart
from .bc7_blocks import Fits, keep_better, pack
from .bc7_partitions import best_partitions
from .bc7_tables import MODE_1, MODE_3, MODE_5, MODE_6, MODES, SECOND_SUBSETS, Mode
from .blocks import as_rows, ispc_surface
from .filtered_fit import fit_goal
from .goal import Goal
from .line_fit import Fit, grid
from .reuse import NO_FAMILY, Layout, Rivals, reuse_bytes

GRIDS = {mode: grid(mode.steps, (mode.color_bits,) * 3, mode.p_bit) for mode in MODES}
SPLIT_MODES = MODE_1, MODE_3
MODE_5_GUESSES = 2  # the second is for flat blocks, which it alone can make exact
NEGLIGIBLE_ERROR = 3.0  # as if three of a block's values were off by one
# The library's four groups of modes are 0 and 2; 1, 3 and 7; 4 and 5; and 6. We ask for the first and the third,
# which we lack or use without rotations. Its mode 6 would make opaque alpha 254.
_OPAQUE_SEARCH = ispc_texcomp.BC7EncSettings([True, False, True, False], [2] * 8, False, 0, 0, 0, 0, 2, 3)
# What zstd leaves of a block, as measured on real textures.
OTHER_MODE_BITS = 124.0
_MODE_5_LAYOUT = Layout(own_bits=86.0, head_bits=64.0, tail_bits=68.0, copy_bits=22.0, goes_by_index=True)


class Steps(NamedTuple):
    """A number for each step that only some blocks take."""

    split: float
    search_opaque: float
    search_translucent: float


class Effort(NamedTuple):
    shares: Steps  # of a level's blocks, the worst first
    partitions: int  # tried in each mode
    filtered_partitions: int  # the same, where the slower fit of `filtered_fit.py` is used
    rounds: int  # of each line's fit
    alpha_profile: Any  # the library's, for blocks that are not opaque


EFFORTS = {
    "fast": Effort(Steps(0.1, 0, 0.02), partitions=1, filtered_partitions=1, rounds=1, alpha_profile="alpha_ultrafast"),
    "balanced": Effort(
        Steps(0.9, 0, 0.5), partitions=3, filtered_partitions=1, rounds=2, alpha_profile="alpha_veryfast"
    ),
    "best": Effort(Steps(1, 0.06, 0.8), partitions=10, filtered_partitions=6, rounds=3, alpha_profile="alpha_basic"),
}


def _has_even_alpha(rgba: Array) -> Array:
    """Return (blocks,) bool. As words, texels have alpha in their top byte, and XOR shows the bits that differ."""
    words = rgba.view(np.uint32).reshape(len(rgba) // 4, 4, -1)
    first_texels = words[:, :1, ::4].repeat(4, axis=2)
    by_column = np.bitwise_or.reduce(words ^ first_texels, axis=1).reshape(-1, 4)
    changes = by_column[:, 0] | by_column[:, 1] | by_column[:, 2] | by_column[:, 3]
    return np.asarray(changes >> 24 == 0)


def _keep_one_line(fits: Fits, mode: Mode, fit: Fit) -> None:
    count = len(fit.errors)
    keep_better(fits, np.arange(count), mode, np.zeros(count, np.int32), fit, fit)


def _one_line(goal: Goal, is_even: Array, rounds: int) -> tuple[Fits, Fit]:
    """Return the better of modes 5 and 6, and mode 5's own fit."""
    fits = Fits.none(goal.count)
    _keep_one_line(fits, MODE_6, fit_goal(goal, GRIDS[MODE_6], rounds))
    color_only = fit_goal(goal, GRIDS[MODE_5], rounds, MODE_5_GUESSES)
    color_only.errors[~is_even] = np.inf
    _keep_one_line(fits, MODE_5, color_only)
    return fits, color_only


def _two_lines(goal: Goal, chosen: Array, effort: Effort, fits: Fits) -> None:
    some = goal.picked(chosen)
    ranks = effort.partitions if goal.is_plain else effort.filtered_partitions
    rankings = best_partitions(some.rgba, goal.channels, [mode.steps for mode in SPLIT_MODES], ranks)
    for mode, ranking in zip(SPLIT_MODES, rankings, strict=True):
        for partitions in ranking:  # every block's best guess, then every block's second best, and so on
            masks = SECOND_SUBSETS[partitions]
            first = fit_goal(some, GRIDS[mode], effort.rounds, masks=~masks)
            second = fit_goal(some, GRIDS[mode], effort.rounds, masks=masks)
            keep_better(fits, chosen, mode, np.ascontiguousarray(partitions), first, second)


def _take_better(some: Goal, found: Array, chosen: Array, errors: Array, blocks: Array) -> None:
    """Take a found block if its error is lower, and it leaves a constant alpha of 0 or 255 exact."""
    decoded = np.array(Image.frombytes("RGBA", some.rgba.shape[1::-1], found.tobytes(), "bcn", 7))
    alpha = some.rgba[0, ::4, 3]
    must_keep = _has_even_alpha(some.rgba) & ((alpha == 0) | (alpha == 255))
    keeps = _has_even_alpha(decoded) & (decoded[0, ::4, 3] == alpha)
    found_errors = some.errors_of(decoded)
    wins = (found_errors < errors[chosen]) & (keeps | ~must_keep)
    blocks[chosen[wins]] = found[wins]
    errors[chosen[wins]] = found_errors[wins]


def _search(goal: Goal, chosen: Array, settings: Any, errors: Array, blocks: Array) -> None:
    some = goal.picked(chosen)
    found = ispc_texcomp.compress_blocks_bc7(ispc_surface(some.rgba), settings)
    _take_better(some, as_rows(found, 16).view(np.uint64), chosen, errors, blocks)


def _alpha_apart(goal: Goal, chosen: Array, rounds: int, errors: Array, blocks: Array) -> None:
    some = goal.picked(chosen)
    for mode in ALPHA_MODES:
        _take_better(some, encode_alpha_apart(some, mode, rounds), chosen, errors, blocks)


def _save_bits(goal: Goal, mode_5: Fit, is_even: Array, alphas: Array, errors: Array, blocks: Array) -> None:
    families = np.where(is_even, alphas.astype(np.int32), np.int32(NO_FAMILY))  # alpha is stored among the endpoints
    rivals = Rivals(families, errors, OTHER_MODE_BITS)
    reuse_bytes(goal, mode_5, GRIDS[MODE_5], _MODE_5_LAYOUT, rivals)
    cheap, wins = Fits.none(goal.count), families != NO_FAMILY
    _keep_one_line(cheap, MODE_5, mode_5)
    blocks[wins] = pack(cheap, alphas)[wins]


def error_thresholds(sample: Goal, quality: str) -> Steps:
    """The errors from which each step is taken. Fixing them for a level makes every block's result its own."""
    effort = EFFORTS[quality]
    fits, _ = _one_line(sample, _has_even_alpha(sample.rgba), effort.rounds)
    worst_first = np.sort(fits.errors)[::-1]

    def threshold(share: float) -> float:
        if not share:
            return np.inf
        return max(float(worst_first[int(share * (len(worst_first) - 1))]), NEGLIGIBLE_ERROR)

    return Steps(*map(threshold, effort.shares))


def encode_bc7(goal: Goal, quality: str, thresholds: Steps) -> Array:
    """Return (blocks, 16) bytes."""
    effort = EFFORTS[quality]
    is_even, alphas = _has_even_alpha(goal.rgba), goal.rgba[::4, ::4, 3].flatten()
    is_opaque = is_even & (alphas == 255)
    fits, mode_5 = _one_line(goal, is_even, effort.rounds)
    # All three go by the error of one line, as the thresholds do.
    to_split = np.flatnonzero(is_opaque & (fits.errors >= thresholds.split))
    worst_opaque = np.flatnonzero(is_opaque & (fits.errors >= thresholds.search_opaque))
    worst_translucent = np.flatnonzero(~is_opaque & (fits.errors >= thresholds.search_translucent))
    if len(to_split):
        _two_lines(goal, to_split, effort, fits)
    blocks = pack(fits, alphas)
    if len(worst_opaque):
        _search(goal, worst_opaque, _OPAQUE_SEARCH, fits.errors, blocks)
    if not goal.is_plain and not is_even.all():
        _alpha_apart(goal, np.flatnonzero(~is_even), effort.rounds, fits.errors, blocks)
    if len(worst_translucent):
        settings = ispc_texcomp.BC7EncSettings.from_profile(effort.alpha_profile)
        _search(goal, worst_translucent, settings, fits.errors, blocks)
    if goal.rate:
        _save_bits(goal, mode_5, is_even, alphas, fits.errors, blocks)
    return blocks.view(np.uint8)

"""Encodes UASTC for the least error + rate · bits, where the bits are those left after zstd.

zstd either copies earlier bytes or spells them out. So a block can be, from cheap to dear:

- a copy of an earlier block (`copies.py`), for about 20 bits, or almost none if it continues the last copy;
- an earlier head (`heads.py`) with new indices, which are chosen to be short to spell (`literals.py`);
- a solid color, or a new head (`fit.py`, `ranking.py`, `hints.py`) with such indices, for 70 to 128 bits.

Blocks are chosen greedily, in the file's order. Without a rate only the last kind is tried, and a block's bytes
depend on that block alone.
"""

import numpy as np

from ....base.arrays import Array
from ....base.native.jit import kernel
from ...importance import Importance
from .candidates import Scratch, new_scratch
from .choices import Choice, Past, choose_copy, remember, try_heads, try_solid
from .copies import LastCopy, nothing_written
from .decode import AS_GPU, BETWEEN_BOTH
from .efforts import Effort, effort_for
from .fields import BLOCK_BYTES
from .heads import no_heads
from .lanes import NEVER, TINY
from .layouts import ALPHA
from .literals import FIRST_COUNT, update_code_lengths
from .target import Goal, read_target

COUNTING_PERIOD = 32  # blocks between two updates of the code lengths
FEWEST_BITS = 20  # of a block that is not a copy


@kernel
def _encode(rgba: Array, weights: Array, goal: Goal, effort: Effort, past: Past, scratch: Scratch) -> None:
    """Try each kind of block, from cheap to dear, and skip those whose bits alone cost more than the best so far."""
    last = LastCopy(1, False)
    for place in range(len(past.blocks)):
        target = read_target(rgba, weights, place, goal)
        best = Choice(NEVER, target.colors, 0, 0, 0)
        if goal.rate > 0 and place > 0:
            best = choose_copy(target, effort, past, place, last)
        if target.is_seen and not target.is_flat and best.cost > target.rate * FEWEST_BITS:
            best = try_heads(best, target, effort, past, place, last, scratch)
        best = try_solid(best, target, past, place, scratch)
        if goal.rate > 0:
            remember(best, target, past, place, scratch)
            last = LastCopy(best.distance if best.distance else last.distance, best.stop_literal == 0)
            if place % COUNTING_PERIOD == 0:
                update_code_lengths(past.counts, past.code_lengths)


def encode_uastc(rgba: Array, quality: str, importance: Importance = Importance(), rate: float = 0.0) -> Array:
    """Return (blocks, 16) for uint8 RGBA in whole blocks. The importance's texels are those of `rgba`.

    Where bias counts, colors are rounded as a GPU does it, since the reference decoder's way is itself biased.
    """
    rounding = AS_GPU if importance.filtering > 0 else BETWEEN_BOTH
    channels = np.array(importance.channels, np.float32)
    if not channels.all():  # one value is the cheapest to store, and only opaque blocks have all modes
        rgba = np.where(channels > 0, rgba, np.where(np.arange(4) == ALPHA, 255, 0).astype(np.uint8))
    weights = np.ones(rgba.shape[:2], np.float32) if importance.texels is None else importance.texels
    goal = Goal(np.maximum(channels, TINY), float(importance.filtering), float(rate), rounding)

    effort, blocks = effort_for(quality, rate), np.empty((rgba.size // 64, BLOCK_BYTES), np.uint8)
    remembered = len(blocks) if rate else 0
    counts, code_lengths = np.full(256, FIRST_COUNT, np.float32), np.full(256, 8, np.float32)
    past = Past(
        blocks,
        nothing_written(remembered),
        no_heads(effort.heads),
        np.empty(remembered, np.int64),
        counts,
        code_lengths,
    )
    rgba, weights = np.require(rgba, np.uint8, ["C", "W"]), np.require(weights, np.float32, ["C", "W"])
    _encode(rgba, weights, goal, effort, past, new_scratch())
    return blocks

"""How much each quality tries."""

from typing import NamedTuple

import numpy as np

from ....base.arrays import Array

END = -1  # of a list of modes


class Effort(NamedTuple):
    modes: Array  # (kinds of block, modes)
    layouts: int  # of each mode, the most promising so many are fitted
    rounds: int  # of each fit
    good_enough: float  # without a rate, an error at which no more modes are tried
    tries_biases: bool
    # With a rate:
    heads: int  # remembered, of each number of planes
    head_tries: int
    window: int  # of earlier blocks that may be copied
    copy_tries: int


def _modes(*kinds: tuple[int, ...]) -> Array:
    return np.array([[*modes, *[END] * (12 - len(modes))] for modes in kinds])


# Modes with a selector in common follow each other, so that they share its ranking.
# fmt: off
#                opaque                         with alpha               opaque gray         gray with alpha
_FEW = _modes(   (0, 6),                        (11, 12),                (0,),               (17, 15))
_CHEAP = _modes( (1, 5, 0, 6),                  (11, 14, 12),            (1, 5, 15),         (17, 14))
_MANY = _modes(  (1, 5, 0, 6, 4, 2, 18),        (11, 13, 14, 12, 10, 9), (1, 5, 15, 16, 18), (17, 15, 14, 16))
_ALL = _modes(   (1, 5, 0, 6, 4, 2, 18, 7, 3),  (11, 13, 14, 12, 10, 9), (1, 5, 15, 16, 18), (17, 15, 14, 12, 16))

EFFORTS = {
    #                  modes  layouts  rounds  good enough  biases  heads  tries  window  tries
    "fast":     Effort(_FEW,  1,       1,      800.0,       False,  512,   2,     1024,   16),
    "balanced": Effort(_MANY, 2,       3,      0.0,         True,   2048,  4,     4096,   64),
    "best":     Effort(_ALL,  3,       3,      0.0,         True,   4096,  10,    16384,  256),
}
# fmt: on


def effort_for(quality: str, rate: float) -> Effort:
    """With a rate, a bias costs bits, and would not suit the other blocks that take up the head."""
    effort = EFFORTS[quality]
    if rate == 0:
        return effort
    if quality == "balanced":  # what the last fits gain, the rate would give up again
        effort = effort._replace(layouts=1, rounds=2)
    return effort._replace(modes=_CHEAP if quality == "fast" else effort.modes, tries_biases=False)

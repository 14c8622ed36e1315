"""The values that an endpoint may take, so that a desktop's GPU shows it as a phone's does.

A phone gets a block as ASTC, unchanged. A desktop gets it as BC7, whose endpoints have 7 bits a channel, and in most
modes an eighth that all channels share. Any other value moves by a step, and the whole block's color with it. So
where bias counts, the finer modes keep to values that survive: all even, all odd, or those that 7 bits give.
"""

import numpy as np

from .modes import MODES, VALUE_OF_NUMBER

ANY, EVEN, ODD, SEVEN_BITS = range(4)
_VALUES = np.arange(256)
_IS_ALLOWED = _VALUES >= 0, _VALUES % 2 == 0, _VALUES % 2 == 1, _VALUES % 2 == _VALUES >> 7

# By mode, for all of a block's color but a second plane. With EVEN, an endpoint may as well be ODD. The coarser
# modes have too few values to give up half.
SURVIVING = np.full(len(MODES), ANY)
SURVIVING[[0, 1, 5, 12, 14]] = EVEN
SURVIVING[[6, 13, 17]] = SEVEN_BITS

NEAREST_VALUE = np.zeros((len(MODES), len(_IS_ALLOWED), 256), np.uint8)  # to each value from 0 to 255
for _number, _mode in enumerate(MODES):
    _own = VALUE_OF_NUMBER[_number, : _mode.radix << _mode.endpoint_bits]
    for _lattice, _is_allowed in enumerate(_IS_ALLOWED):
        _kept = _own[_is_allowed[_own]]
        NEAREST_VALUE[_number, _lattice] = _kept[np.abs(_VALUES[:, None] - _kept).argmin(axis=1)]

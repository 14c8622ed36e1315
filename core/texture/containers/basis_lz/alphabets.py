"""The symbols of a slice, and the history of selectors that its writer and its reader both keep."""

from ....base.arrays import Array
from ....base.native.jit import inline

MAX_CODEBOOK = 16128  # a Huffman table has under 2¹⁴ symbols; Khronos' tools stop here

# Where a block's endpoint comes from. One symbol holds this for 2×2 blocks, two bits each in reading order.
LEFT, ABOVE, ABOVE_LEFT, DELTA = range(4)
REPEAT_SOURCES = 256  # the symbol for a run of the last one
MIN_RUN = 3
SOURCE_RUN_BITS, SELECTOR_RUN_BITS = 4, 7  # a run's length comes in chunks of so many bits
LONG_RUN = 63  # runs of selectors have symbols for their lengths, and this one says that chunks follow

# A selector's symbol is its index in the codebook; or, after those, a slot of the history; or, last, a run of slot 0.
HISTORY_SLOTS = 64
HISTORY_SIZE_BITS = 13

# An endpoint's channel is coded as a step from the entry before, by one of three tables for low, middle and high.
CHANNEL_START, LAST_LOW, LAST_MIDDLE = 16, 9, 21


@inline
def clear_history(history: Array) -> None:
    """The array holds the slots, and then the number of the slot to overwrite next."""
    slots = len(history) - 1
    for slot in range(slots):
        history[slot] = 0
    history[slots] = slots // 2


@inline
def add_to_history(history: Array, selector: int) -> int:
    """Newcomers take turns in the back half. Return the slot."""
    slots = len(history) - 1
    slot = int(history[slots])
    history[slot] = selector
    history[slots] = slot + 1 if slot + 1 < slots else slots // 2
    return slot


@inline
def promote(history: Array, slot: int) -> None:
    """A selector that is used again moves halfway to the front."""
    history[slot], history[slot // 2] = history[slot // 2], history[slot]

"""Encodes and decodes at once, to see what a format would do to some texels."""

import numpy as np

from ...base.arrays import Array
from ...base.tasks import parallel, spans
from ..mips.transfer import as_rgba
from .blocks import as_blocks, whole_blocks
from .decode import decode_blocks
from .encode import LevelEncoder

BATCH_BLOCKS = 4096


def round_trip(encoder: LevelEncoder, rgba: Array) -> Array:
    """`rgba` is contiguous, in whole blocks."""
    format = encoder.format
    return decode_blocks(encoder.encode(rgba), format, encoder.srgb, rgba.shape[1] // format.block[0])


def round_trip_chosen(encoder: LevelEncoder, chosen: Array) -> Array:
    """Return the encoder's level as RGBA, in which only the chosen blocks have been through the format."""
    format, (height, width) = encoder.format, encoder.level.shape[:2]
    rgba = whole_blocks(as_rgba(encoder.level), format.block)
    if np.may_share_memory(rgba, encoder.level):
        rgba = rgba.copy()

    def fill(some: slice) -> None:
        blocks = encoder.encode_chosen(rgba, chosen[some])
        decoded = decode_blocks(blocks, format, encoder.srgb, len(blocks))
        places = np.divmod(chosen[some], rgba.shape[1] // format.block[0])
        as_blocks(rgba, format.block)[places] = as_blocks(decoded, format.block)[0]

    parallel(fill, spans(len(chosen), BATCH_BLOCKS))
    return rgba[:height, :width]

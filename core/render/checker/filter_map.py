"""Makes a filterMap, and reads widths from it through the simulated sampler."""

from typing import NamedTuple

import numpy as np

from ...base.arrays import Array
from ...base.memo import remember
from ...texture.codecs.decode import decode_blocks
from ...texture.codecs.encode import LevelEncoder
from ...texture.encoded_chain import EncodedChain
from ...texture.formats import FORMATS
from ...texture.mips.chain import MipChain
from ...texture.mips.sizes import level_sizes
from ...texture.sampling.filtering import filter_texels
from ...texture.sampling.footprint import TEXELS_A_TAP, measure_footprints
from ...texture.sampling.rows import Lookups
from ...texture.sampling.settings import Sampler
from ...texture.sampling.state import sampler_state
from ...texture.sampling.texels import Texels, widen
from .contract import DECODE_SCALE, TOP_LEVEL, FilterMap


def stored_map(size: int, format_name: str) -> EncodedChain:
    """Every block of a level is the same, so one is encoded and repeated."""
    format, levels = FORMATS[format_name], []
    for value, sides in zip(FilterMap(size).level_values, level_sizes(size, size), strict=True):
        encoder = LevelEncoder(np.full((*format.block, 1), value, np.uint8), format, False, "best")
        block = encoder.encode_rows(slice(None))
        levels.append(np.tile(block, (format.level_bytes(*sides) // format.block_bytes, 1)))
    return EncodedChain(format, False, size, size, tuple(levels))


def decoded_values(stored: EncodedChain) -> list[int]:
    """Each level's one value, or -1 where its texels differ."""
    values = []
    for level in stored.levels:
        reds = decode_blocks(level[:1], stored.format, False, 1)[..., 0]
        is_even = (level.min(axis=0) == level.max(axis=0)).all() and not np.ptp(reds)
        values.append(int(reds[0, 0]) if is_even else -1)
    return values


def _texels(size: int, format_name: str) -> Texels:
    def make() -> Texels:
        values = decoded_values(stored_map(size, format_name))
        levels = [np.full(sides, value, np.uint8) for value, sides in zip(values, level_sizes(size, size), strict=True)]
        return widen(MipChain.from_levels(levels))

    return remember(("filterMap", size, format_name), make)


# On the finest level; in range; on the top level, but rescued by the second lookup; past all range.
BELOW, WITHIN, FALLBACK, ABOVE = np.arange(-1, 3, dtype=np.float32)


class MapReading(NamedTuple):
    width: Array
    clamp: Array  # one of the four above
    reads: Array


def read_widths(lookups: Lookups, size: int, format_name: str, model: str, has_fallback: bool) -> MapReading:
    """Within a level all texels are equal, so trilinear returns what the contract's sampler does."""
    texels = _texels(size, format_name)
    state = sampler_state(Sampler("trilinear", model=model), size, size, size.bit_length())
    exponent = filter_texels(texels, lookups, state)[:, 0] * np.float32(DECODE_SCALE)
    width, is_top = np.exp2(-exponent), exponent < TOP_LEVEL
    footprints = measure_footprints(lookups, state)
    clamp = np.select([footprints.lod < 0, is_top], [BELOW, ABOVE], WITHIN)
    taps = footprints.reads / TEXELS_A_TAP
    if not has_fallback:
        return MapReading(width, clamp, taps)
    past = lookups.take(np.flatnonzero(is_top))
    past[:][:] /= size
    exponent = filter_texels(texels, past, state)[:, 0] * np.float32(DECODE_SCALE)
    width[is_top] = size * np.exp2(-exponent)
    clamp[is_top] = np.where(exponent < TOP_LEVEL, ABOVE, FALLBACK)
    # The second lookup reads the finest level, or two levels where the first was at the top.
    return MapReading(width, clamp, taps + 1 + is_top)

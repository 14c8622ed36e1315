"""BC7 with effort where it pays: a quick line fit for every block, then the library's search for the worst."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import ispc_texcomp
import numpy as np
from PIL import Image

from ..arrays import Array
from .blocks import as_rows, block_errors, ispc_surface, pick_blocks
from .line_fit import fit_lines, grid, reversed_where, two_bits_each

_MODE_5, _MODE_6 = grid(3), grid(15, has_alpha=True)
NEGLIGIBLE_ERROR = 3.0


class Search(NamedTuple):
    share: float  # of a level's blocks, the worst first
    opaque: Any
    with_alpha: Any


def _search(share: float, partitions: int, other_modes: bool, alpha_profile: str) -> Search:
    # Mode 6 is left out: it has been tried, and the library's makes opaque alpha 254.
    modes = [other_modes, True, other_modes, False]
    opaque = ispc_texcomp.BC7EncSettings(modes, [2, 2, 2, 2, 2, 2, 1, 0], True, partitions, partitions, 0, 0, 2, 3)
    return Search(share, opaque, ispc_texcomp.BC7EncSettings.from_profile(alpha_profile))  # type: ignore[arg-type]


SEARCHES = {
    "fast": [_search(0.015, 1, False, "alpha_ultrafast")],
    "balanced": [_search(0.42, 3, False, "alpha_veryfast")],
    "best": [_search(0.7, 8, False, "alpha_fast"), _search(0.12, 16, True, "alpha_basic")],
}


def _packed(fields: Sequence[tuple[Any, int]]) -> Array:
    """Lay (values, bits) fields from the lowest bit up, and return (blocks, 2) uint64."""
    words: list[Any] = [np.uint64(0), np.uint64(0)]
    position = 0
    for values, bits in fields:
        word, shift = divmod(position, 64)
        values = np.asarray(values, np.uint64)
        words[word] = words[word] | values << np.uint64(shift)
        if shift + bits > 64:
            words[1] = words[1] | values >> np.uint64(64 - shift)
        position += bits
    return np.stack(np.broadcast_arrays(*words), axis=1)


def _line(rgba: Array, mode: int) -> tuple[Array, Array]:
    """Return blocks in mode 6, or in mode 5 with the first texel's alpha throughout, and their errors."""
    line, bits = (_MODE_6, 4) if mode == 6 else (_MODE_5, 2)
    fit, top_bit = fit_lines(rgba, line, 2), np.uint64(1 << bits - 1)
    swaps = fit.indices & top_bit > 0  # the first index is stored without its top bit
    indices = reversed_where(swaps, fit.indices, 2**bits - 1)
    indices = indices if mode == 6 else two_bits_each(indices)
    words = fit.endpoints.view(np.uint32)[..., 0]
    start, end = (np.where(swaps, words[:, 1 - i], words[:, i]).view(np.uint8).reshape(-1, 4).T for i in (0, 1))
    colors = [(each[channel] >> 1, 7) for channel in range(mode - 2) for each in (start, end)]
    alpha = rgba[::4, ::4, 3].ravel()
    fields = (
        [(1 << 6, 7), *colors, (start[0] & 1, 1), (end[0] & 1, 1)]
        if mode == 6
        else [(1 << 5, 8), *colors, (alpha, 8), (alpha, 8)]
    )
    return _packed(
        [*fields, (indices & top_bit - np.uint64(1), bits - 1), (indices >> np.uint64(bits), 15 * bits)]
    ), fit.errors


def _has_even_alpha(rgba: Array) -> Array:
    rows = np.ascontiguousarray(rgba[..., 3]).view(np.uint32).reshape(len(rgba) // 4, 4, -1)
    same = (rows[:, 0] & 255) * np.uint32(0x01010101)
    return np.asarray(
        ((rows[:, 0] == same) & (rows[:, 1] == same) & (rows[:, 2] == same) & (rows[:, 3] == same)).ravel()
    )


def _first_pass(rgba: Array) -> tuple[Array, Array, Array]:
    """Return the blocks, their errors, and which have one alpha throughout."""
    (blocks, errors), (others, other_errors), is_even = _line(rgba, 6), _line(rgba, 5), _has_even_alpha(rgba)
    wins = is_even & (other_errors < errors)
    return np.where(wins[:, None], others, blocks), np.where(wins, other_errors, errors), is_even


def error_thresholds(sample: Array, quality: str) -> list[float]:
    """The errors above which blocks are searched. Fixing them for a level makes every block's result its own."""
    errors = _first_pass(sample)[1]
    return [max(float(np.quantile(errors, 1 - search.share)), NEGLIGIBLE_ERROR) for search in SEARCHES[quality]]


def encode_bc7(rgba: Array, quality: str, thresholds: Sequence[float]) -> Array:
    blocks, errors, is_even = _first_pass(rgba)
    alpha = rgba[::4, ::4, 3].ravel()
    is_opaque, is_clear, first_errors = is_even & (alpha == 255), is_even & (alpha == 0), errors.copy()
    for search, threshold in zip(SEARCHES[quality], thresholds, strict=True):
        for settings, among in (search.opaque, is_opaque), (search.with_alpha, ~is_opaque):
            chosen = np.flatnonzero(among & (first_errors >= threshold))
            if len(chosen):
                texels = pick_blocks(rgba, chosen)
                found = ispc_texcomp.compress_blocks_bc7(ispc_surface(texels), settings)
                decoded = np.asarray(Image.frombytes("RGBA", texels.shape[1::-1], found, "bcn", 7))
                found_errors = block_errors(texels, decoded)
                keeps_alpha = _has_even_alpha(decoded) & (decoded[0, ::4, 3] == alpha[chosen])
                wins = (found_errors < errors[chosen]) & (keeps_alpha | ~(is_opaque | is_clear)[chosen])
                blocks[chosen[wins]], errors[chosen[wins]] = (
                    as_rows(found, 16).view(np.uint64)[wins],
                    found_errors[wins],
                )
    return blocks.view(np.uint8)

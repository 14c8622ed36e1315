"""Encodes levels. A block's bytes depend on its level alone, not on threads or on which other blocks are encoded.

In ETC1S they depend on its image's whole chain, whose levels share their codebooks. With a `rate` they depend on
the blocks before them in their strip, so a trial of a few blocks only comes close.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import etcpak
import ispc_texcomp
import numpy as np

from ...base.arrays import Array
from ...base.tasks import Job, fan_out, portion, side_by_side, spans
from ..formats import Format
from ..importance import Importance
from ..mips.transfer import as_rgba
from . import bc1, bc7
from .astc import encode_astc
from .blocks import as_rows, ispc_surface, pick_blocks, whole_blocks
from .etc1s.chain import encode_etc1s_chain, fit_etc1s
from .goal import Goal
from .uastc.encode import encode_uastc

SAMPLE_TEXELS = 1 << 17
THRESHOLD_TEXELS = 1 << 15
_SIMPLE = {"bc1": bc1.encode_bc1, "bc1a": bc1.encode_bc1a, "bc2": bc1.encode_bc2, "bc3": bc1.encode_bc3}
_SIMPLE |= {"bc4": bc1.encode_bc4, "bc5": bc1.encode_bc5}
_ETC = {"etc2-rgb": "etc2_rgb", "etc2-rgba": "etc2_rgba", "eac-r": "eac_r", "eac-rg": "eac_rg"}
_BC6H_PROFILES = {"fast": "veryfast", "balanced": "basic", "best": "slow"}


def strip_texels(format: Format, quality: str) -> int:
    """About as many as one thread encodes in 20 to 50 ms."""
    if format.name == "uastc":  # somewhat more, since a block can only copy from its own strip
        return 1 << 18
    if format.family == "astc" or format.name == "bc6h":
        return {"fast": 1 << 16, "balanced": 1 << 15, "best": 1 << 13}[quality]
    return {"fast": 1 << 19, "balanced": 1 << 18, "best": 1 << 16}[quality] if format.name == "bc7" else 1 << 19


class LevelEncoder:
    """`level` has its top row first, and is of the format's `dtype`.

    Our own encoders heed `importance`, and `rate`: the weighted squared error, in steps of 1/255, that they may add
    to save one bit of the file. ETC1S takes `rate`, `filtering` and the weights of channels from a chain's first level.
    Of the libraries, only ASTC's can be told something: the weights of channels.
    """

    def __init__(
        self,
        level: Array,
        format: Format,
        srgb: bool,
        quality: str,
        importance: Importance | None = None,
        rate: float = 0.0,
    ) -> None:
        self.level, self.format, self.srgb, self.quality = level, format, srgb, quality
        self.importance, self.rate = importance or Importance(), rate

    def _padded(self, rows: Array) -> Array:
        return whole_blocks(as_rgba(rows), self.format.block)

    def _texel_weights(self, rows: slice | Array) -> Array | None:
        """(H, W, 1) in whole blocks."""
        weights = self.importance.texels
        return None if weights is None else whole_blocks(weights[rows, :, None], self.format.block)

    def _goal(self, rgba: Array, weights: Array | None) -> Goal:
        return Goal(rgba, weights, self.importance.channels, self.importance.filtering, self.rate)

    def _sample_rows(self, texels: int) -> Array:
        height, width = self.level.shape[:2]
        tall = self.format.block[1]
        firsts = np.arange(0, height, tall * -(-height * width // texels))
        return np.asarray(np.minimum(firsts[:, None] + np.arange(tall), height - 1).ravel())

    def sample(self, texels: int = SAMPLE_TEXELS) -> Array:
        """Evenly spread rows of blocks, as one RGBA image."""
        return self._padded(self.level[self._sample_rows(texels)])

    @cached_property
    def _thresholds(self) -> bc7.Steps:
        rows = self._sample_rows(THRESHOLD_TEXELS)
        return bc7.error_thresholds(self._goal(self._padded(self.level[rows]), self._texel_weights(rows)), self.quality)

    def strips(self) -> list[slice]:
        tall, (height, width) = self.format.block[1], self.level.shape[:2]
        return spans(height, tall * max(1, strip_texels(self.format, self.quality) // (width * tall)))

    def encode_rows(self, rows: slice) -> Array:
        return self.encode(self._padded(self.level[rows]), self._texel_weights(rows))

    def encode_chosen(self, padded: Array, chosen: Array) -> Array:
        """Encode some blocks of the level, given as RGBA in whole blocks."""
        weights, block = self._texel_weights(slice(None)), self.format.block
        return self.encode(
            pick_blocks(padded, chosen, block), None if weights is None else pick_blocks(weights, chosen, block)
        )

    def encode(self, rgba: Array, weights: Array | None = None) -> Array:
        """Return (blocks, bytes) for a contiguous RGBA image in whole blocks, and its texels' weights."""
        name, quality = self.format.name, self.quality
        if name in _SIMPLE:
            return _SIMPLE[name](self._goal(rgba, weights), quality)
        if name == "bc7":
            return bc7.encode_bc7(self._goal(rgba, weights), quality, self._thresholds)
        if name == "bc6h":
            settings = ispc_texcomp.BC6HEncSettings.from_profile(_BC6H_PROFILES[quality])  # type: ignore[arg-type]
            return as_rows(ispc_texcomp.compress_blocks_bc6h(ispc_surface(rgba.astype(np.float16)), settings), 16)
        if self.format.family == "astc":
            return encode_astc(rgba, self.format.block, self.srgb, quality, self.importance.channels)
        if self.format.is_etc1s:
            return fit_etc1s(rgba, self.format, replace(self.importance, texels=None))
        if name == "uastc":
            texels = None if weights is None else weights.reshape(rgba.shape[:2])
            return encode_uastc(rgba, quality, replace(self.importance, texels=texels), self.rate)
        if name in _ETC:
            blocks = getattr(etcpak, f"compress_{_ETC[name]}")(rgba.tobytes(), rgba.shape[1], rgba.shape[0])
            # For EAC R the library returns twice the bytes that it fills.
            return as_rows(blocks, self.format.block_bytes)[: rgba.size // 64]
        texels = rgba[..., : self.format.channels].astype(self.format.word_dtype, order="C")
        return texels.view(np.uint8).reshape(-1, self.format.block_bytes)


def _encode_strips(encoders: Sequence[LevelEncoder], label: str) -> Job[list[Array]]:
    encoded = [
        np.empty(
            (each.format.level_bytes(*each.level.shape[1::-1]) // each.format.block_bytes, each.format.block_bytes),
            np.uint8,
        )
        for each in encoders
    ]

    def fill(strip: tuple[LevelEncoder, Array, slice]) -> None:
        encoder, blocks, rows = strip
        found = encoder.encode_rows(rows)
        first = rows.start // encoder.format.block[1] * encoder.format.block_counts(encoder.level.shape[1], 1)[0]
        blocks[first : first + len(found)] = found

    yield from fan_out(
        label, fill, [(e, b, rows) for e, b in zip(encoders, encoded, strict=True) for rows in e.strips()]
    )
    return encoded


def _encode_whole(chain: Sequence[LevelEncoder]) -> Job[list[Array]]:
    levels, importances, first = [each.level for each in chain], [each.importance for each in chain], chain[0]
    return encode_etc1s_chain(levels, importances, first.format, first.quality, first.rate)


def _is_whole(chain: Sequence[LevelEncoder]) -> bool:
    return any(encoder.format.is_etc1s for encoder in chain)


def encode_chains(chains: Sequence[Sequence[LevelEncoder]], label: str) -> Job[list[list[Array]]]:
    """Return each level's (blocks, bytes), for the levels of several images."""
    apart = [encoder for chain in chains if not _is_whole(chain) for encoder in chain]
    share = len(apart) / max(1, sum(map(len, chains)))
    levels = iter((yield from portion(_encode_strips(apart, label), 0, share)))
    jobs = [_encode_whole(chain) for chain in chains if _is_whole(chain)]
    wholes = iter((yield from portion(side_by_side(label, jobs), share, 1)))
    return [next(wholes) if _is_whole(chain) else [next(levels) for _ in chain] for chain in chains]


def encode_levels(encoders: Sequence[LevelEncoder], label: str) -> Job[list[Array]]:
    """Return each level's (blocks, bytes), for the levels of one image."""
    return (yield from encode_chains([encoders], label))[0]

"""Encodes levels. A block's bytes depend on its level alone, not on threads or on which other blocks are encoded."""

from collections.abc import Sequence
from functools import cached_property

import etcpak
import ispc_texcomp
import numpy as np

from ...base.arrays import Array
from ...base.tasks import Job, fan_out, spans
from ..formats import Format
from ..mips.transfer import as_rgba
from . import bc1, bc7
from .astc import encode_astc
from .blocks import as_rows, ispc_surface, pick_blocks, whole_blocks

SAMPLE_TEXELS = 1 << 17
_SIMPLE = {"bc1": bc1.encode_bc1, "bc1a": bc1.encode_bc1a, "bc2": bc1.encode_bc2, "bc3": bc1.encode_bc3}
_SIMPLE |= {"bc4": bc1.encode_bc4, "bc5": bc1.encode_bc5}
_ETC = {"etc2-rgb": "etc2_rgb", "etc2-rgba": "etc2_rgba", "eac-r": "eac_r", "eac-rg": "eac_rg"}
_BC6H_PROFILES = {"fast": "veryfast", "balanced": "basic", "best": "slow"}


def strip_texels(format: Format, quality: str) -> int:
    """About as many as one thread encodes in 20 to 50 ms."""
    if format.family == "astc" or format.name == "bc6h":
        return {"fast": 1 << 16, "balanced": 1 << 15, "best": 1 << 13}[quality]
    return {"fast": 1 << 19, "balanced": 1 << 18, "best": 1 << 16}[quality] if format.name == "bc7" else 1 << 19


class LevelEncoder:
    """`level` has its top row first, and is of the format's `dtype`."""

    def __init__(self, level: Array, format: Format, srgb: bool, quality: str) -> None:
        self.level, self.format, self.srgb, self.quality = level, format, srgb, quality

    def _padded(self, rows: Array) -> Array:
        return whole_blocks(as_rgba(rows), self.format.block)

    def sample(self, texels: int = SAMPLE_TEXELS) -> Array:
        """Evenly spread rows of blocks, as one RGBA image."""
        height, width = self.level.shape[:2]
        tall = self.format.block[1]
        firsts = np.arange(0, height, tall * -(-height * width // texels))
        return self._padded(self.level[np.minimum(firsts[:, None] + np.arange(tall), height - 1).ravel()])

    @cached_property
    def _thresholds(self) -> bc7.Steps:
        return bc7.error_thresholds(self.sample(), self.quality)

    def strips(self) -> list[slice]:
        tall, (height, width) = self.format.block[1], self.level.shape[:2]
        return spans(height, tall * max(1, strip_texels(self.format, self.quality) // (width * tall)))

    def encode_rows(self, rows: slice) -> Array:
        return self.encode(self._padded(self.level[rows]))

    def encode_chosen(self, padded: Array, chosen: Array) -> Array:
        """Encode some blocks of the level, given as RGBA in whole blocks."""
        return self.encode(pick_blocks(padded, chosen, self.format.block))

    def encode(self, rgba: Array) -> Array:
        """Return (blocks, bytes) for a contiguous RGBA image in whole blocks."""
        name, quality = self.format.name, self.quality
        if name in _SIMPLE:
            return _SIMPLE[name](rgba, quality)
        if name == "bc7":
            return bc7.encode_bc7(rgba, quality, self._thresholds)
        if name == "bc6h":
            settings = ispc_texcomp.BC6HEncSettings.from_profile(_BC6H_PROFILES[quality])  # type: ignore[arg-type]
            return as_rows(ispc_texcomp.compress_blocks_bc6h(ispc_surface(rgba.astype(np.float16)), settings), 16)
        if self.format.family == "astc":
            return encode_astc(rgba, self.format.block, self.srgb, quality)
        if name in _ETC:
            blocks = getattr(etcpak, f"compress_{_ETC[name]}")(rgba.tobytes(), rgba.shape[1], rgba.shape[0])
            # For EAC R the library returns twice the bytes that it fills.
            return as_rows(blocks, self.format.block_bytes)[: rgba.size // 64]
        texels = rgba[..., : self.format.channels].astype(self.format.word_dtype, order="C")
        return texels.view(np.uint8).reshape(-1, self.format.block_bytes)


def encode_levels(encoders: Sequence[LevelEncoder], label: str) -> Job[list[Array]]:
    """Return each level's (blocks, bytes)."""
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

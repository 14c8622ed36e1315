"""ASTC through Arm's encoder."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from astc_encoder import ASTCConfig, ASTCConfigFlags, ASTCContext, ASTCImage, ASTCProfile, ASTCSwizzle, ASTCType

from ...base.arrays import Array
from .blocks import as_rows

EFFORTS = {"fast": 10.0, "balanced": 60.0, "best": 98.0}  # the library's fast, medium and thorough
EVEN = 1.0, 1.0, 1.0, 1.0  # weights of the channels
_idle: dict[Any, list[ASTCContext]] = defaultdict(list)


@contextmanager
def _context(
    block: tuple[int, int], srgb: bool, effort: float, flags: int, channels: tuple[float, ...] = EVEN
) -> Iterator[ASTCContext]:
    """A context serves one thread at a time, and is slow to make."""
    idle = _idle[block, srgb, effort, flags, channels]
    try:
        context = idle.pop()
    except IndexError:
        config = ASTCConfig(ASTCProfile.LDR_SRGB if srgb else ASTCProfile.LDR, *block, 1, effort, flags)
        config.cw_r_weight, config.cw_g_weight, config.cw_b_weight, config.cw_a_weight = channels  # type: ignore[assignment]
        context = ASTCContext(config)
    yield context
    idle.append(context)


def encode_astc(rgba: Array, block: tuple[int, int], srgb: bool, quality: str, channels: tuple[float, ...]) -> Array:
    image = ASTCImage(ASTCType.U8, rgba.shape[1], rgba.shape[0], data=rgba.tobytes())
    flags = ASTCConfigFlags.USE_DECODE_UNORM8 | ASTCConfigFlags.SELF_DECOMPRESS_ONLY
    with _context(block, srgb, EFFORTS[quality], flags, channels) as context:
        return as_rows(context.compress(image, ASTCSwizzle()), 16)


def decode_astc(blocks: bytes, width: int, height: int, block: tuple[int, int], srgb: bool) -> Array:
    with _context(block, srgb, EFFORTS["fast"], ASTCConfigFlags.DECOMPRESS_ONLY) as context:
        image = context.decompress(blocks, ASTCImage(ASTCType.U8, width, height), ASTCSwizzle())
    return np.frombuffer(image.data or b"", np.uint8).reshape(height, width, 4)

"""The lesson's table of what a texture weighs in each format."""

from ..texture.formats import FORMATS
from .columns import columns

SIZE_TABLE_SIDE = 2048
SIZE_TABLE_FORMATS = "rgba8", "bc1", "bc7", "astc-4x4", "astc-8x8"


def size_table() -> list[str]:
    side, formats = SIZE_TABLE_SIDE, [FORMATS[name] for name in SIZE_TABLE_FORMATS]
    rows = [
        (each.label, f"{each.bits_per_texel:g}", f"{each.chain_bytes(side, side) / 1e6:.1f} MB") for each in formats
    ]
    return [f"A {side}×{side} texture with its mips:", "", *columns(("Format", "Bits per texel", "Size"), rows)]

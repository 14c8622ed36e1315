"""What a filterMap's baker and its shaders agree on. Importing this module loads no numpy.

Level k of a map of size 2ⁿ is the constant byte 16·(n − k). The level that the GPU picks for a pixel thus comes
back as a number L, and the pixel's width is 2^−L.
"""

from dataclasses import dataclass
from typing import Any

from ...base.errors import InputError
from ...base.limits import MAX_IMAGE_SIDE
from ...base.options import Settings, option
from ...texture.formats import FORMATS

CONTRACT_VERSION = 1
LEVEL_STEP = 16
DECODE_SCALE = 255 / LEVEL_STEP
TOP_LEVEL = 0.01  # an L below this has hit the 1×1 level
MAP_FORMATS = {"r8": ("R8", "One byte a texel"), "bc4": ("BC4", "Half a byte a texel, and just as exact")}


@dataclass(frozen=True)
class FilterMap(Settings):
    size: int = option(
        512, "Size", "The map's side, a power of two; it reports widths down to 1/size", low=2, high=MAX_IMAGE_SIDE
    )
    format: str = option("r8", "Format", "How the map is stored", MAP_FORMATS)

    def __post_init__(self) -> None:
        super().__post_init__()
        below = 2 ** (self.size.bit_length() - 1)
        if self.size != below:
            raise InputError(f"A filterMap cannot be {self.size} wide. Use a power of two, such as {below}")

    @property
    def level_values(self) -> list[int]:
        return [LEVEL_STEP * exponent for exponent in reversed(range(self.size.bit_length()))]

    def as_json(self) -> dict[str, Any]:
        return {
            "version": CONTRACT_VERSION,
            "size": self.size,
            "levels": len(self.level_values),
            "level_values": self.level_values,
            "format": self.format,
            "srgb": False,
            "bytes": FORMATS[self.format].chain_bytes(self.size, self.size),
            "sampler": {"min_filter": "nearest", "mag_filter": "nearest", "mip_filter": "linear", "wrap": "repeat"}
            | {"max_anisotropy": 1, "bias": 0},
            "decode_scale": DECODE_SCALE,
            "decode": "width = exp2(-decode_scale * sample)",
            "width_range": [1 / self.size, 1],
            "fallback": {"below": TOP_LEVEL, "scale": self.size, "width_range": [1, self.size]},
        }

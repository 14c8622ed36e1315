"""Images that need not be there at all: those of one flat color, and copies of others."""

import hashlib
from collections.abc import Iterable

import numpy as np

from ..scene.texture import Texture
from ..texture.mips.transfer import as_rgba, full_scale

FLAT_SPREAD = 2.5 / 255  # what JPEG leaves of one color
SMALLEST_WASTE = 8 * 8  # texels; a smaller image is a constant already
GLANCE = 64


def flat_color(texture: Texture) -> list[float] | None:
    """The stored RGBA that all its texels have, with 1 as full scale."""
    chain = texture.chain()
    pixels, full = chain.levels[0], full_scale(chain.levels[0].dtype)
    if texture.width * texture.height <= SMALLEST_WASTE or texture.tile or texture.part:
        return None
    for texels in pixels[:: len(pixels) // GLANCE + 1], pixels:  # most images fail at a glance
        if not np.all(texels.max(axis=0).max(axis=0) - texels.min(axis=0).min(axis=0) <= FLAT_SPREAD * full):
            return None
    return [round(float(value) / full, 4) for value in as_rgba(chain.levels[-1])[0, 0]]


def content_digest(texture: Texture) -> bytes:
    """Equal for images with the same texels and color space, whatever their files."""
    pixels = texture.chain().levels[0]
    if pixels.shape[2] == 4 and pixels[..., 3].min() == full_scale(pixels.dtype):
        pixels = pixels[..., :3]
    total = hashlib.sha256(repr((pixels.shape, pixels.dtype, texture.srgb)).encode())
    total.update(np.ascontiguousarray(pixels))
    return total.digest()


def originals(digests: Iterable[tuple[Texture, bytes]]) -> dict[Texture, Texture]:
    """For each copy, the image that it repeats. Tiles and frames cannot be swapped for others, so they are left out."""
    firsts: dict[bytes, Texture] = {}
    copies = {}
    for texture, digest in sorted(digests, key=lambda each: (len(each[0].title), each[0].title, each[0].file)):
        if not (texture.tile or texture.part) and firsts.setdefault(digest, texture) != texture:
            copies[texture] = firsts[digest]
    return copies

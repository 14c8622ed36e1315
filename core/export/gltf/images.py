"""The file that a glTF gets for a recipe: KTX2 with Basis Universal, or else an image that a browser decodes."""

import io

import numpy as np
from PIL import Image

from ...base.arrays import Array
from ...base.memo import remember
from ...base.tasks import Job, drain
from ...texture.containers.ktx2 import ktx2_pieces
from ...texture.mips.chain import MipChain, box_filtered
from ..encoding import as_filed, as_read, uncompressed_chain
from ..importance import grown
from ..preview import encoded
from ..recipe import Recipe
from .document import ImageFile

LARGEST_WEBP_SIDE = 16383
LOSSLESS_RATE = 1  # at and below it; above, a WebP's quality is 100 less the rate
WEBP_BLOCK = 8


def _without_unused(recipe: Recipe, level: Array) -> Array:
    """Blur the texels that no face comes near. They keep their mean, since the browser's mips will mix it in."""
    height, width = level.shape[:2]
    if recipe.source.used is None or min(width, height) < 4 * WEBP_BLOCK:
        return level
    is_near = grown(recipe.source.used.mask((width, height)), WEBP_BLOCK // 2)
    coarse = box_filtered(level, (width // WEBP_BLOCK, height // WEBP_BLOCK), recipe.meaning.srgb)
    rows, columns = np.arange(height) * coarse.shape[0] // height, np.arange(width) * coarse.shape[1] // width
    return np.where(is_near[..., None], level, coarse[rows][:, columns])


def _with_read_channels(recipe: Recipe, pixels: Array) -> Array:
    """A channel that nobody reads repeats one that is read, which costs an image codec next to nothing."""
    slots = [recipe.meaning.usage.slots[origin] for origin in recipe.swizzle.origins]
    read = [channel for channel in (1, 0, 2) if slots[channel]]
    if pixels.shape[2] < 3 or not read or recipe.meaning.role == "normal":
        return pixels
    order = [channel if slots[channel] else read[0] for channel in range(3)]
    return pixels[..., [*order, 3] if recipe.stores_alpha else order]


def _picture_file(recipe: Recipe) -> ImageFile:
    level, rate = _without_unused(recipe, uncompressed_chain(recipe).levels[0]), recipe.source.rate
    pixels = np.ascontiguousarray(_with_read_channels(recipe, as_filed(recipe, level, "uint8")))
    image, file = Image.fromarray(pixels[..., 0] if pixels.shape[2] == 1 else pixels), io.BytesIO()
    if recipe.settings.textures != "webp" or max(image.size) > LARGEST_WEBP_SIDE:
        image.save(file, "PNG")
    elif rate <= LOSSLESS_RATE:
        image.save(file, "WEBP", lossless=True, exact=True, quality=25, method=2)
    else:
        image.save(file, "WEBP", quality=100 - rate, exact=True)
    return ImageFile(file.getvalue())


def _basis_file(recipe: Recipe) -> ImageFile:
    stored = drain(encoded(recipe.source, recipe.settings))
    return ImageFile(b"".join(ktx2_pieces(stored, zstd=True, srgb_code=False if recipe.settings.for_godot else None)))


def image_file(recipe: Recipe) -> ImageFile:
    make = _basis_file if recipe.format.family == "basis" else _picture_file
    return remember(("glTF image", recipe), lambda: make(recipe))


def making_image_file(recipe: Recipe) -> Job[ImageFile]:
    if recipe.format.family == "basis":
        yield from encoded(recipe.source, recipe.settings)
    return image_file(recipe)


def browser_chain(recipe: Recipe) -> MipChain:
    """What a material reads of a PNG or a WebP: its pixels, and the mips that a GPU makes of them."""
    pixels = np.asarray(Image.open(io.BytesIO(image_file(recipe).data)).convert("RGBA"))
    return MipChain.build(np.ascontiguousarray(as_read(recipe, pixels)), recipe.stores_srgb)

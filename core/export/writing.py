"""Writes one image's files, and describes them for the manifest."""

from functools import partial
from pathlib import Path

import numpy as np

from ..base.arrays import Array
from ..base.output import write_bytes
from ..scene.slots import CHANNEL_NAMES
from ..texture.containers.dds import dds_pieces
from ..texture.containers.ktx2 import ktx2_pieces
from ..texture.encoded_chain import EncodedChain
from ..texture.image_files import write_exr, write_png
from ..texture.mips.chain import MipChain
from ..texture.mips.transfer import as_rgba
from ..texture.mips.transparency import weighted
from .encoding import as_filed
from .folder import OutputFolder
from .manifest import Entry
from .recipe import Recipe


def write_container(folder: OutputFolder, stem: str, recipe: Recipe, stored: EncodedChain) -> list[str]:
    settings = recipe.settings
    container = settings.container_for(stored.format.name)
    if container == "dds":
        pieces = dds_pieces(stored, settings.legacy_dds)
    else:
        pieces = ktx2_pieces(stored, settings.zstd, settings.platform.srgb_codes.get(stored.format.family))
    folder.write(f"{stem}.{container}", partial(write_bytes, pieces=pieces))
    return [f"{stem}.{container}"]


def _picture(recipe: Recipe, level: Array) -> Array:
    format = recipe.format
    keeps_depth = bool(recipe.settings.platform.table) and level.dtype == np.uint16 and not format.is_float
    pixels = as_filed(recipe, level, "uint16" if keeps_depth else format.dtype)
    if format.family == "plain" and format.channels == 1:
        return pixels[..., :1]
    if pixels.shape[2] == 2:
        pixels = as_rgba(pixels)
    is_premultiplied = format.is_float and recipe.meaning.role in ("cutout", "blend", "hdr") and pixels.shape[2] == 4
    return weighted(pixels.copy()) if is_premultiplied else pixels  # as EXR color is


def _write_picture(recipe: Recipe, level: Array, path: Path) -> None:
    write = write_exr if recipe.format.is_float else write_png
    write(path, _picture(recipe, level), replaces_any=True)  # the folder has decided that already


def write_pictures(folder: OutputFolder, stem: str, recipe: Recipe, chain: MipChain) -> list[str]:
    """One file a level, or only the first for an engine that makes its own."""
    suffix = "exr" if recipe.format.is_float else "png"
    if recipe.settings.platform.table:
        names = [f"{stem}.{suffix}"]
    else:
        names = [f"{stem}.mip{index}.{suffix}" for index in range(len(chain.levels))]
    for name, level in zip(names, chain.levels, strict=False):
        folder.write(name, partial(_write_picture, recipe, level))
    return names


def describe(recipe: Recipe) -> Entry:
    meaning, texture, swizzle = recipe.meaning, recipe.source.texture, recipe.swizzle
    kept = zip(CHANNEL_NAMES[: recipe.format.channels], swizzle.origins, strict=False)
    return {
        "source": texture.file or None,
        "name": texture.title,
        "role": meaning.role,
        "reason": meaning.reason,
        "format": recipe.format.name,
        "srgb": recipe.stores_srgb,
        "size": list(recipe.size),
        "has_mips": recipe.has_mips,
        "bytes": recipe.nbytes,
        "cutoff": meaning.cutoff if meaning.mask_channels else None,
        "green_flipped": meaning.role == "normal" and recipe.settings.flip_green,
        "channels": {name: sorted(meaning.usage.slots[origin]) for name, origin in kept},
        "has_alpha": recipe.stores_alpha,
        "is_spread": meaning.is_weighted,
        "wraps": list(recipe.wraps),
        "closest": meaning.usage.closest,
        "max_anisotropy": recipe.settings.platform.max_anisotropy,
    }

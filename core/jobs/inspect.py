"""Describes a DDS or KTX2 file, and writes its levels as pictures."""

from pathlib import Path
from typing import Any

from ..base.output import safe_name
from ..base.tasks import Job, Progress
from ..texture.codecs.decode import decode_level
from ..texture.encoded_chain import EncodedChain
from ..texture.image_files import write_exr, write_png


def describe(stored: EncodedChain) -> dict[str, Any]:
    return {
        "format": stored.format.name,
        "srgb": stored.srgb,
        "size": [stored.width, stored.height],
        "bytes": stored.nbytes,
        "premultiplied": stored.is_premultiplied,
        "top_row_first": stored.is_top_first,
        "levels": [{"size": list(stored.size_of(k)), "bytes": level.nbytes} for k, level in enumerate(stored.levels)],
    }


def extract(stored: EncodedChain, stem: str, folder: Path) -> Job[None]:
    for level in range(len(stored.levels)):
        pixels, name = decode_level(stored, level), f"{safe_name(stem)}.mip{level}"
        if stored.format.is_float:
            write_exr(folder / f"{name}.exr", pixels)
        else:
            write_png(folder / f"{name}.png", pixels[..., :1] if stored.format.channels == 1 else pixels)
        yield Progress("Extracting", 1 - 0.25 ** (level + 1))

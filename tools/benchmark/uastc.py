"""UASTC against libktx at equal bytes after zstd, with no scene to guide it. Times are processor time, without zstd."""

import sys
import time
from collections.abc import Callable
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import zstandard
from checkout import ASSETS, ROOT, SHIP
from mipscope.core.base.arrays import Array
from mipscope.core.base.tasks import drain
from mipscope.core.jobs.compare_formats import psnr
from mipscope.core.texture.codecs.decode import decode_blocks
from mipscope.core.texture.codecs.encode import LevelEncoder, encode_levels
from mipscope.core.texture.containers.headers import FileBytes
from mipscope.core.texture.containers.ktx2 import read_ktx2
from mipscope.core.texture.formats import FORMATS
from PIL import Image
from timing import heading, race_heading, race_row, row

Result = TypeVar("Result")
HULL = sorted((SHIP.parent / "textures").glob("*hull*.jpg"))
IMAGES = [*sorted((ASSETS / "images").glob("*.png")), *HULL]
SIDE = 512  # of the middle of each image, since libktx takes 10 s for a 1K one with RDO
ZSTD_LEVEL = 18
RATES = 0, 1, 3, 10, 30, 100
# Our quality, and libktx's level and RDO.
PAIRS = ("fast", 0, 0.0), ("balanced", 2, 0.0), ("balanced", 2, 1.0)
SPEED_TARGET, ALLOWED_DB = 4, 0.3
LOWEST_RATE, HIGHEST_RATE, BISECTIONS = 0.01, 100.0, 7


def _middle(path: Path) -> Array:
    image = Image.open(path)
    left, top = (image.width - SIDE) // 2, (image.height - SIDE) // 2
    return np.array(image.convert("RGBA" if image.mode == "RGBA" else "RGB").crop((left, top, left + SIDE, top + SIDE)))


def _encode(pixels: Array, quality: str, rate: float) -> Array:
    return drain(encode_levels([LevelEncoder(pixels, FORMATS["uastc"], False, quality, rate=rate)], ""))[0]


def _bits(blocks: Array) -> float:
    return 8 * len(zstandard.compress(blocks.tobytes(), ZSTD_LEVEL)) / SIDE**2


def _psnr(pixels: Array, blocks: Array) -> float:
    return psnr(decode_blocks(blocks, FORMATS["uastc"], False, SIDE // 4)[..., : pixels.shape[2]], pixels)


def _timed(work: Callable[[], Result]) -> tuple[float, Result]:
    start = time.process_time()
    result = work()
    return time.process_time() - start, result


def _rate_for(pixels: Array, quality: str, bits: float) -> float:
    """The lowest rate that gives no more bits, to within 3%."""
    if _bits(_encode(pixels, quality, 0)) <= 1.03 * bits:
        return 0
    low, high = LOWEST_RATE, HIGHEST_RATE
    for _ in range(BISECTIONS):
        middle = (low * high) ** 0.5
        low, high = (middle, high) if _bits(_encode(pixels, quality, middle)) > bits else (low, middle)
    return high


def _race(path: Path, libktx: Any) -> None:
    pixels, name = _middle(path), path.stem.removeprefix("dutch_ship_medium_")
    for quality, level, rdo in PAIRS:
        their_seconds, file = _timed(partial(libktx.encode_uastc, [pixels], False, level, rdo, zstd=0))
        theirs = read_ktx2(FileBytes(file, "benchmark")).levels[0]
        seconds, ours = _timed(partial(_encode, pixels, quality, _rate_for(pixels, quality, _bits(theirs))))
        our_db, their_db = _psnr(pixels, ours), _psnr(pixels, theirs)
        agreement = f"{our_db:.2f} dB at {_bits(ours):.2f} bits against {their_db:.2f} at {_bits(theirs):.2f}"
        if our_db < their_db - ALLOWED_DB:
            agreement += " (missed)"
        work = f"{name}, level {level}, RDO {rdo:g}"
        race_row(work, seconds, their_seconds, SPEED_TARGET, agreement, our_db > their_db - 2)


def _curve() -> None:
    images = [_middle(path) for path in HULL]
    heading("UASTC by rate, on the ship's hull", "Rate", *(path.stem.split("hull_")[1] for path in HULL))
    for rate in RATES:
        results = [(pixels, _encode(pixels, "balanced", rate)) for pixels in images]
        row(str(rate), *(f"{_bits(blocks):.2f} bits, {_psnr(pixels, blocks):.1f} dB" for pixels, blocks in results))


def run() -> None:
    _curve()
    if import_module("bpy").app.version < (5, 3):
        print("\nThe race against libktx needs Blender 5.3, which carries it.")
        return
    sys.path.append(str(ROOT / "tests/support"))
    race_heading("UASTC at equal bits a texel", "libktx")
    for path in IMAGES:
        _race(path, import_module("libktx"))

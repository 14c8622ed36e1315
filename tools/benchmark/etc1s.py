"""ETC1S against libktx at equal bytes, with no scene to guide it. Times are processor time, from levels to a file."""

import sys
import time
from collections.abc import Callable
from functools import partial
from importlib import import_module
from pathlib import Path

import numpy as np
from checkout import ASSETS, ROOT, SHIP
from mipscope.core import MipChain
from mipscope.core.base.arrays import Array
from mipscope.core.base.tasks import drain
from mipscope.core.texture.codecs.decode import decode_level
from mipscope.core.texture.codecs.encode import LevelEncoder, encode_levels
from mipscope.core.texture.containers.headers import FileBytes
from mipscope.core.texture.containers.ktx2 import ktx2_pieces, read_ktx2
from mipscope.core.texture.encoded_chain import EncodedChain
from mipscope.core.texture.formats import FORMATS
from PIL import Image
from timing import heading, race_heading, race_row, row

IMAGES = [*sorted((ASSETS / "images").glob("*.png")), *sorted((SHIP.parent / "textures").glob("*.jpg"))]
CURVE_IMAGE = SHIP.parent / "textures/dutch_ship_medium_hull_diff_1k.jpg"
RATES = 2000, 600, 200, 60, 20, 10, 3
PAIRS = ("fast", 128), ("balanced", 255)  # our quality, and libktx's
SPEED_TARGET, ALLOWED_DB = 4, 0.3
LOWEST_RATE, HIGHEST_RATE, BISECTIONS = 1, 1000, 7


def _levels(path: Path) -> list[Array]:
    image = Image.open(path)
    return list(MipChain.build(np.array(image.convert("RGBA" if image.mode == "RGBA" else "RGB"))).levels)


def _encode(levels: list[Array], rate: float, quality: str) -> bytes:
    format = FORMATS["etc1s-alpha" if levels[0].shape[2] == 4 else "etc1s"]
    blocks = drain(encode_levels([LevelEncoder(level, format, False, quality, rate=rate) for level in levels], ""))
    return b"".join(ktx2_pieces(EncodedChain(format, False, levels[0].shape[1], levels[0].shape[0], tuple(blocks))))


def _psnr(levels: list[Array], file: bytes) -> float:
    """Over all texels of all levels."""
    stored = read_ktx2(FileBytes(file, "benchmark"))
    gaps = [decode_level(stored, k)[..., : level.shape[2]] - level.astype(float) for k, level in enumerate(levels)]
    return float(10 * np.log10(255**2 / np.mean(np.concatenate(gaps, axis=None) ** 2)))


def _timed(work: Callable[[], bytes]) -> tuple[float, bytes]:
    times = []
    for _ in range(2):
        start = time.process_time()
        file = work()
        times.append(time.process_time() - start)
    return min(times), file


def _rate_for(levels: list[Array], quality: str, size: int) -> float:
    """The lowest rate whose file is no larger."""
    low, high = float(LOWEST_RATE), float(HIGHEST_RATE)
    for _ in range(BISECTIONS):
        middle = (low * high) ** 0.5
        low, high = (middle, high) if len(_encode(levels, middle, quality)) > size else (low, middle)
    return high


def _race(path: Path, encode_with_libktx: Callable[[list[Array], bool, int], bytes]) -> None:
    """Both take the image as linear, since libktx would otherwise favor green, at a cost in PSNR."""
    levels, name = _levels(path), path.stem.removeprefix("dutch_ship_medium_")
    for our_quality, quality in PAIRS:
        their_seconds, theirs = _timed(partial(encode_with_libktx, levels, False, quality))
        seconds, ours = _timed(partial(_encode, levels, _rate_for(levels, our_quality, len(theirs)), our_quality))
        our_db, their_db = _psnr(levels, ours), _psnr(levels, theirs)
        agreement = f"{our_db:.2f} dB in {len(ours) // 1000} kB against {their_db:.2f} in {len(theirs) // 1000}"
        if our_db < their_db - ALLOWED_DB:
            agreement += " (missed)"
        race_row(f"{name}, quality {quality}", seconds, their_seconds, SPEED_TARGET, agreement, our_db > their_db - 2)


def _curve() -> None:
    levels, qualities = _levels(CURVE_IMAGE), ("fast", "balanced", "best")
    heading("ETC1S by rate, on the ship's hull", "Rate", *qualities)
    for rate in RATES:
        results = [_timed(partial(_encode, levels, rate, quality)) for quality in qualities]
        row(str(rate), *(f"{len(file) // 1000} kB, {_psnr(levels, file):.2f} dB, {t:.2f} s" for t, file in results))


def run() -> None:
    _curve()
    if import_module("bpy").app.version < (5, 3):
        print("\nThe race against libktx needs Blender 5.3, which carries it.")
        return
    sys.path.append(str(ROOT / "tests/support"))
    race_heading("ETC1S chains at equal bytes", "libktx")
    for path in IMAGES:
        _race(path, import_module("libktx").encode_etc1s)

"""`mipscope optimize` beside libktx at every uniform size and codec, as three.js draws them. It needs bpy 5.3.

The cameras and the lights are not the audit's. Sizes count textures only, since geometry passes through. libktx takes
minutes, so its results are kept in build/benchmark.
"""

import json
import math
import subprocess
import sys
import time
from functools import partial
from pathlib import Path
from statistics import fmean, geometric_mean
from typing import NamedTuple

import checkout
import numpy as np
from engine_runs.three import Model, draw_models, eyes_around, flips
from mipscope.core.export.gltf.asset import Asset
from mipscope.core.export.gltf.document import ImageFile
from mipscope.core.export.gltf.reading import read_gltf
from mipscope.core.export.gltf.slots import COLOR, image_of, slots_of
from mipscope.core.export.gltf.weight import weight_of
from mipscope.core.texture.image_reading import read_pixels
from mipscope.core.texture.mips.chain import MipChain
from mipscope.core.texture.mips.transfer import as_rgba
from timing import duration, heading, row

sys.path.append(str(checkout.ROOT / "tests/support"))
import libktx

FOLDER = checkout.ROOT / "build/benchmark"
SCENES = {
    "ship": (checkout.SHIP, 12),
    "helmet": (checkout.HELMET, 0.5),
    "tree": (checkout.TREE, 1000),  # its centimeters are read as meters
}
SIZE, LIMITS, HALVINGS = (1280, 720), (0.03, 0.05), range(4)
ENCODERS = {
    "UASTC": libktx.encode_uastc,
    "UASTC with RDO": partial(libktx.encode_uastc, rdo=1.0),
    "ETC1S 255": partial(libktx.encode_etc1s, quality=255),
    "ETC1S 128": libktx.encode_etc1s,
}
CODECS = [(name, name) for name in ENCODERS] + [("ETC1S 255", "UASTC with RDO")]  # for color, and for data


class Point(NamedTuple):
    name: str
    flip: float  # the mean of five views
    download: int
    memory: int


def _encoded(asset: Asset, index: int, is_color: bool, halvings: int) -> dict[str, ImageFile]:
    pixels = as_rgba(read_pixels(bytes(asset.document.images[index].data), ""))[::-1]
    pixels = np.ascontiguousarray(pixels[..., : 4 if pixels[..., 3].min() < 255 else 3])
    levels = MipChain.build(pixels, is_color).levels[halvings:]
    return {name: ImageFile(encode(levels, is_color)) for name, encode in ENCODERS.items()}


def _uniform_files(scene: str) -> dict[str, Path]:
    asset, files = Asset(SCENES[scene][0]), {}
    is_color = {image_of(asset.document, slot): slot.kind == COLOR for slot in slots_of(asset.document.json)}
    for halvings in HALVINGS:
        encoded = {index: _encoded(asset, index, is_color[index], halvings) for index in asset.ours}
        for color, data in CODECS:
            name = f"{' and '.join(dict.fromkeys((color, data)))}, 1/{2**halvings}"
            files[name] = FOLDER / f"{scene}-libktx-{len(files)}.glb"
            asset.write(files[name], {index: own[color if is_color[index] else data] for index, own in encoded.items()})
    return files


def measured(scene: str, files: dict[str, Path]) -> list[Point]:
    path, meters = SCENES[scene]
    original, *others = draw_models([Model(each) for each in (path, *files.values())], eyes_around(path, meters), SIZE)
    weights = [weight_of(read_gltf(file), 0) for file in files.values()]
    return [
        Point(name, fmean(flips(original, drawn)), weight.textures, weight.memory)
        for name, drawn, weight in zip(files, others, weights, strict=True)
    ]


def uniform_points(scene: str) -> list[Point]:
    kept = FOLDER / f"{scene}-libktx.json"
    if not kept.exists():
        kept.write_text(json.dumps(measured(scene, _uniform_files(scene))))
    return [Point(*each) for each in json.loads(kept.read_text())]


def _between(good: Point, poor: Point, flip: float, kind: str) -> float:
    share = math.log(flip / good.flip) / math.log(poor.flip / good.flip)
    return getattr(good, kind) ** (1 - share) * getattr(poor, kind) ** share


def least_bytes(points: list[Point], flip: float, kind: str) -> tuple[float, float]:
    """The smallest file that looks as good; and what would, between two sizes of one codec, in logarithms.

    If none looks as good, both are the one that looks best.
    """
    good = [each for each in points if each.flip <= flip] or [min(points, key=lambda each: each.flip)]
    real = min(getattr(each, kind) for each in good)
    halvings = zip(points, points[len(CODECS) :], strict=False)
    between = [
        _between(larger, smaller, flip, kind) for larger, smaller in halvings if larger.flip <= flip < smaller.flip
    ]
    return real, min([real, *between])


def _optimized(scene: str, limit: float, out: Path) -> float:
    path, meters = SCENES[scene]
    views = "--distance", meters, "--size", "{}x{}".format(*SIZE)
    command = [*checkout.command_line(), "optimize", path, *views, "--max-flip", limit, "--out", out]
    start = time.perf_counter()
    subprocess.run(list(map(str, command)), check=True, capture_output=True)
    return time.perf_counter() - start


def run() -> None:
    columns = "Download", "Times smaller", "GPU memory", "Times smaller"
    heading("Beside libktx at equal FLIP (in brackets: interpolated)", "Scene", "Limit", "Time", "FLIP", *columns)
    ratios = []
    for scene in SCENES:
        files = {f"{limit:g}": FOLDER / f"{scene}-{limit:g}.glb" for limit in LIMITS}
        times = [_optimized(scene, limit, out) for limit, out in zip(LIMITS, files.values(), strict=True)]
        for ours, seconds in zip(measured(scene, files), times, strict=True):
            cells, own = [], []
            for kind in "download", "memory":
                real, between = (
                    each / getattr(ours, kind) for each in least_bytes(uniform_points(scene), ours.flip, kind)
                )
                cells += [f"{getattr(ours, kind) / 1e6:.2f} MB", f"{real:.2f} ({between:.2f})"]
                own += [real, between]
            ratios.append(own)
            row(scene, ours.name, duration(seconds), f"{ours.flip:.4f}", *cells)
    means = [geometric_mean(each) for each in zip(*ratios, strict=True)]
    row("Geometric mean", "", "", "", "", "{:.2f} ({:.2f})".format(*means), "", "{:.2f} ({:.2f})".format(*means[2:]))

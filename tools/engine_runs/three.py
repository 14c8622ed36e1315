"""Draws glTF files in three.js as a product viewer would, and measures how different they look.

The lights are RoomEnvironment and one sun, under Neutral tone mapping. Coordinates are glTF's: meters, with y up.
"""

import base64
import io
import json
import math
import shutil
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote

import flip_evaluator
import numpy as np
from PIL import Image

from .programs import run_page

PAGE = Path(__file__).with_name("three_models.html")
LIGHTS = {"sun": 1.5, "to_sun": (0.5, 0.8, 0.35)}
BACKGROUND = 128
# Degrees around and above the model. The audit's turntable stands at none of them.
ANGLES = (17, 22), (101, 4), (163, 35), (232, 14), (304, -12)


class Eye(NamedTuple):
    position: Sequence[float]
    target: Sequence[float]
    near: float = 0.05
    far: float = 1000
    fov: float = 60  # vertical, in degrees


class Model(NamedTuple):
    path: Path
    replacements: Mapping[str, Path] = {}  # KTX2 files, by the image's name or the stem of its file
    eyes: Sequence[Eye] = ()  # of its own, in place of those that all share


class Drawn(NamedTuple):
    pictures: np.ndarray  # (eyes, H, W, 3) uint8 sRGB over gray, top row first
    masks: np.ndarray  # (eyes, H, W), true where the model shows
    gpu_bytes: int  # of its textures, in the formats that this machine's WebGL was given


def with_exported(path: Path, folder: Path) -> Model:
    """The model with the KTX2 files that `export` or `audit --export` wrote for it."""
    return Model(path, {each.stem: each for each in folder.glob("*.ktx2")})


def _run(models: Sequence[Model], job: dict[str, Any]) -> list[Any]:
    with tempfile.TemporaryDirectory() as name:
        folder, links = Path(name), {}

        def address(path: Path) -> str:
            if path.parent not in links:
                links[path.parent] = f"files{len(links)}"
                (folder / links[path.parent]).symlink_to(path.parent.absolute())
            return f"{links[path.parent]}/{quote(path.name)}"

        listed = [
            {
                "file": address(each.path),
                "replacements": {key: address(it) for key, it in each.replacements.items()},
                "eyes": [eye._asdict() for eye in each.eyes] or None,
            }
            for each in models
        ]
        (folder / "job.json").write_text(json.dumps(job | {"models": listed}))
        shutil.copy(PAGE, folder)
        return run_page(folder, PAGE.name, posts=len(models))


def eyes_around_each(distances: Mapping[Path, float]) -> dict[Path, list[Eye]]:
    """For each model, five eyes that look at its middle, each that many meters from its nearest surface."""
    radians = [(math.radians(turn), math.radians(tilt)) for turn, tilt in ANGLES]
    directions = [(math.sin(turn) * math.cos(up), math.sin(up), math.cos(turn) * math.cos(up)) for turn, up in radians]
    results = _run([Model(path) for path in distances], {"directions": directions, "meters": [*distances.values()]})
    return {path: [Eye(**eye) for eye in each["eyes"]] for path, each in zip(distances, results, strict=True)}


def eyes_around(path: Path, meters: float) -> list[Eye]:
    return eyes_around_each({path: meters})[path]


def drawn_from(files: Sequence[Path | io.BytesIO], gpu_bytes: int = 0) -> Drawn:
    rgba = np.stack([np.asarray(Image.open(each).convert("RGBA")) for each in files])
    alpha = rgba[..., 3:] / np.float32(255)
    pictures = np.rint(rgba[..., :3] * alpha + BACKGROUND * (1 - alpha)).astype(np.uint8)
    return Drawn(pictures, rgba[..., 3] > 0, gpu_bytes)


def _drawn(result: dict[str, Any]) -> Drawn:
    files = [io.BytesIO(base64.b64decode(each.partition(",")[2])) for each in result["pictures"]]
    return drawn_from(files, result["gpu_bytes"])


def draw_models(
    models: Sequence[Model], eyes: Sequence[Eye], size: tuple[int, int] = (1280, 720), anisotropy: int = 1
) -> list[Drawn]:
    """All in one browser. An error in it, such as a texture that does not load, is raised."""
    job = LIGHTS | {"eyes": [eye._asdict() for eye in eyes], "size": size, "anisotropy": anisotropy}
    return [_drawn(each) for each in _run(models, job)]


def mean_flip(reference: np.ndarray, test: np.ndarray, mask: np.ndarray) -> float:
    """NVIDIA's LDR-FLIP at 67 pixels a degree, averaged over the mask."""
    margin = 16  # wider than FLIP's filters, so that cropping changes nothing
    rows, columns = np.nonzero(mask)
    box = np.s_[
        max(rows.min() - margin, 0) : rows.max() + margin, max(columns.min() - margin, 0) : columns.max() + margin
    ]
    before, after = (np.ascontiguousarray(each[box] / np.float32(255)) for each in (reference, test))
    errors, _, _ = flip_evaluator.evaluate(before, after, "LDR", applyMagma=False)
    return float(errors[..., 0][mask[box]].mean())


def flips(reference: Drawn, test: Drawn) -> list[float]:
    """For each eye, the mean FLIP over the pixels where either shows the model."""
    return [
        mean_flip(*each) for each in zip(reference.pictures, test.pictures, reference.masks | test.masks, strict=True)
    ]

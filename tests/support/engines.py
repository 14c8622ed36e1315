"""Godot and three.js as judges: each draws a list of cases in one process, on its own standard material.

A case is a quad that fills the picture, under a slanting sun and an even ambient light, before a magenta background.
Compare an engine's pictures with each other, such as an exported file's with its source PNG's.
"""

import base64
import io
import json
import math
import re
import shutil
import tempfile
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np
from engine_runs.programs import run_godot, run_page
from PIL import Image

SIDE = 64  # of a picture; a texture of this size is drawn texel for pixel
BACKGROUND = 255, 0, 255
FOV = 20
STAGE = {
    "side": SIDE,
    "fov": FOV,
    "distance": 0.5 / math.tan(math.radians(FOV / 2)),
    "background": "#{:02x}{:02x}{:02x}".format(*BACKGROUND),
    "to_sun": (0.3, 0.4, 0.87),  # from the upper right, and near enough to the eye for a highlight
    "sun": 0.5,
    "ambient": 0.4,  # all that occlusion darkens
    "tilt": 30,  # in degrees, of a displaced quad, since height shows only from the side
}
PAGES = Path(__file__).with_name("engine_pages")


@dataclass(frozen=True)
class Case:
    """`maps` gives a DDS, KTX2 or PNG file for any of these slots:

    base-color, normal, roughness, metallic, occlusion, emission, alpha (which Godot lacks) and displacement.
    """

    maps: dict[str, Path]
    alpha: str = "opaque"  # or scissor, or blend
    cutoff: float = 0.5
    repeat: float = 1  # of the maps across the quad; 2 ** k draws level k
    height: float = 0.3  # of a displacement of 1, in quad widths. Godot shifts the other maps, so give it one
    channels: dict[str, str] = field(default_factory=dict)  # r, g, b or a by slot, for Godot, whose default is r


class Drawing(NamedTuple):
    picture: np.ndarray | None  # (SIDE, SIDE, 3) sRGB integers, top row first; None if the engine reported an error
    error: str


def _plain_material(maps):
    """The factors that let these maps show: roughness shows best on metal, and metal where it is smooth."""
    is_black = "emission" in maps and "base-color" not in maps
    roughness = 0.25 if "metallic" in maps else 0.8
    return {
        "color": "#000000" if is_black else "#ffffff",
        "roughness": 1 if "roughness" in maps else roughness,
        "metallic": 1 if "roughness" in maps or "metallic" in maps else 0,
    }


@contextmanager
def _project(cases, page):
    """A folder with the page, the cases and copies of their files."""
    with tempfile.TemporaryDirectory() as name:
        folder, copies, listed = Path(name), {}, []
        for case in cases:
            for path in set(case.maps.values()) - copies.keys():
                copies[path] = f"map{len(copies)}{path.suffix}"
                shutil.copy(path, folder / copies[path])
            maps = {slot: copies[path] for slot, path in case.maps.items()}
            listed.append(vars(case) | _plain_material(maps) | {"maps": maps})
        (folder / "cases.json").write_text(json.dumps({"stage": STAGE, "cases": listed}))
        shutil.copy(PAGES / page, folder)
        yield folder


def _drawing(png, error):
    return Drawing(None, error) if error else Drawing(np.array(Image.open(png).convert("RGB"), int), "")


def draw_with_godot(cases):
    with _project(cases, "draw.gd") as folder:
        log = run_godot(folder, "-s", "draw.gd", draws=True)
        said = re.split(r"(?m)^CASE \d+$", log)[1:]
        assert len(said) == len(cases) + 1, f"Godot stopped early:\n{log[-3000:]}"
        errors = ["\n".join(re.findall(r"(?m)^(?:SCRIPT )?ERROR: (.*)", each)) for each in said[:-1]]
        return [_drawing(folder / f"{index}.png", error) for index, error in enumerate(errors)]


def draw_with_three(cases):
    with _project(cases, "draw.html") as folder:
        (results,) = run_page(folder, "draw.html")
    return [
        _drawing(io.BytesIO(base64.b64decode(each.get("picture", "").partition(",")[2])), each["error"])
        for each in results["drawings"]
    ]

"""A small yard to try Mipscope on, as a glTF document. Three of its textures have a fault that is common in real ones.

Coordinates are glTF's: y is up, and v runs down the picture.
"""

import io
import math
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image

from ..base.arrays import Array
from ..export.gltf.document import Document, ImageFile, Json

FLOAT = 5126  # glTF's code for the type
QUAD = np.array([(0, 1), (1, 1), (1, 0), (0, 1), (1, 0), (0, 0)])  # two triangles, as (right, down)
# For each face of a box, the directions of right and down as it is seen from outside.
BOX_FACES = (
    *(((1, 0, 0), (0, -1, 0)), ((0, 0, -1), (0, -1, 0)), ((-1, 0, 0), (0, -1, 0))),
    *(((0, 0, 1), (0, -1, 0)), ((1, 0, 0), (0, 0, 1)), ((1, 0, 0), (0, 0, -1))),
)
ATLAS_CELL, GUTTER = 128, 2  # texels; the crate's six faces lie three abreast
EYE, PITCH_DEGREES, FIELD_OF_VIEW = (0, 1.5, 4.2), -13, 0.7


class Prop(NamedTuple):
    name: str
    quads: list[Array]  # each (6, 8): position, normal and UV
    image: Array
    material: Json = {}
    places: tuple[Json, ...] = ({},)  # a node for each


def _grid(width: int, height: int) -> tuple[Array, Array]:
    u, v = np.meshgrid((np.arange(width) + 0.5) / width, (np.arange(height) + 0.5) / height)
    return u, v


def _mottle(width: int, height: int, columns: int, rows: int) -> Array:
    """Smooth noise around 1 that tiles."""
    coarse = np.random.default_rng(columns).normal(1, 0.07, (rows, columns)).astype(np.float32)
    tiled = Image.fromarray(np.tile(coarse, (3, 3)))
    return np.asarray(tiled.resize((width, height), Image.Resampling.BICUBIC, (columns, rows, 2 * columns, 2 * rows)))


def _paving() -> Array:
    u, v = _grid(512, 512)
    across, down = (u * 4 + np.floor(v * 8) / 2) % 4, v * 8
    tones = np.random.default_rng(0).uniform(0.85, 1.1, (8, 4))[down.astype(int), across.astype(int)]
    stone = (tones * _mottle(512, 512, 48, 48))[..., None] * (168, 152, 134)
    is_joint = (across % 1 < 0.03) | (down % 1 < 0.06)
    return np.where(is_joint[..., None], (84, 78, 70), stone)


def _wasteful_sign() -> Array:
    """Four million texels for a sign that covers a few thousand pixels."""
    u, v = _grid(2048, 2048)
    rings = 0.5 + 0.5 * np.tanh(4 * np.cos(np.hypot(u - 0.5, v - 0.5) * 10 * np.pi))[..., None]
    return rings * (200, 50, 40) + (1 - rings) * (240, 234, 220)


def _bleeding_crate() -> Array:
    """Its islands lie too close to the magenta between them, which the mips mix in."""
    height, width = 2 * ATLAS_CELL, 3 * ATLAS_CELL
    y, x = np.mgrid[:height, :width] % ATLAS_CELL
    to_edge = np.minimum.reduce([x, y, ATLAS_CELL - 1 - x, ATLAS_CELL - 1 - y])
    shade = np.select([to_edge < 14, to_edge < 16, y % 24 < 2], [0.8, 0.45, 0.55], 1.0)
    wood = (shade * _mottle(width, height, 12, 96))[..., None] * (196, 146, 84)
    return np.where((to_edge < GUTTER)[..., None], (255, 0, 255), wood)


def _wire_fence() -> Array:
    """Thin wires, which plain mips average to below the cutoff."""
    u, v = _grid(256, 256)
    is_wire = ((u + v) * 4 % 1 < 0.12) | ((u - v) * 4 % 1 < 0.12)
    return is_wire[..., None] * np.array((70, 120, 90, 255))


def _quad(middle: Array, right: Array, down: Array, uv_corner: Array, uv_size: Array) -> Array:
    normal = np.cross(down, right)
    positions = middle + (QUAD - 0.5) @ np.array([right, down])
    return np.hstack([positions, np.tile(normal / np.linalg.norm(normal), (6, 1)), uv_corner + QUAD * uv_size])


def _panel(*vectors: tuple[float, float, float], repeats: tuple[float, float] = (1, 1)) -> list[Array]:
    middle, right, down = np.array(vectors, float)
    return [_quad(middle, right, down, np.zeros(2), np.array(repeats))]


def _crate() -> list[Array]:
    atlas, quads = np.array([3, 2]) * ATLAS_CELL, []
    for index, (right, down) in enumerate(np.array(BOX_FACES, float)):
        corner = np.array([index % 3, index // 3]) * ATLAS_CELL + GUTTER
        quads.append(_quad(np.cross(down, right) / 2, right, down, corner / atlas, (ATLAS_CELL - 2 * GUTTER) / atlas))
    return quads


def _standing(x: float, z: float, side: float, degrees: float) -> Json:
    half_turn = math.radians(degrees) / 2
    rotation = [0, math.sin(half_turn), 0, math.cos(half_turn)]
    return {"translation": [x, side / 2, z], "rotation": rotation, "scale": [side] * 3}


def _props() -> list[Prop]:
    crates = _standing(-1.1, 0.2, 0.9, 30), _standing(0.1, -3.5, 0.7, -15), _standing(-2.2, -8, 0.7, 50)
    fence = _panel((2, 0.8, -5), (0, 0, 16), (0, -1.6, 0), repeats=(20, 2))
    return [
        Prop("paving", _panel((0, 0, -10), (40, 0, 0), (0, 0, 30), repeats=(20, 15)), _paving()),
        Prop("wasteful sign", _panel((0.9, 0.35, 0), (0.7, 0, 0.15), (0, -0.7, 0.1)), _wasteful_sign()),
        Prop("bleeding crate", _crate(), _bleeding_crate(), places=crates),
        Prop("cut-out fence", fence, _wire_fence(), {"alphaMode": "MASK", "doubleSided": True}),
    ]


def _png(pixels: Array) -> ImageFile:
    file = io.BytesIO()
    Image.fromarray(pixels.clip(0, 255).round().astype(np.uint8)).save(file, "PNG", compress_level=3)
    return ImageFile(file.getvalue())


def _add_prop(document: Document, prop: Prop) -> None:
    index, vertices = len(document.images), np.concatenate(prop.quads).astype("<f4")
    accessor = {"bufferView": index, "componentType": FLOAT, "count": len(vertices), "type": "VEC3"}
    bounds = {"min": vertices[:, :3].min(axis=0).tolist(), "max": vertices[:, :3].max(axis=0).tolist()}
    attributes = {"POSITION": 3 * index, "NORMAL": 3 * index + 1, "TEXCOORD_0": 3 * index + 2}
    surface = {"baseColorTexture": {"index": index}, "metallicFactor": 0, "roughnessFactor": 0.8}
    entries: dict[str, list[Json]] = {
        "buffers": [{}],
        "bufferViews": [{"buffer": index, "byteLength": vertices.nbytes, "byteStride": 32, "target": 34962}],
        "accessors": [accessor | bounds, accessor | {"byteOffset": 12}, accessor | {"byteOffset": 24, "type": "VEC2"}],
        "images": [{"name": prop.name}],
        "textures": [{"source": index}],
        "materials": [{"name": prop.name, "pbrMetallicRoughness": surface} | prop.material],
        "meshes": [{"primitives": [{"attributes": attributes, "material": index}]}],
        "nodes": [{"name": prop.name, "mesh": index} | place for place in prop.places],
    }
    for name, own in entries.items():
        document.json.setdefault(name, []).extend(own)
    document.buffers.append(vertices.tobytes())
    document.images.append(_png(prop.image))


def demo_scene() -> Document:
    document = Document(Path("demo.glb"), {"asset": {"version": "2.0"}}, [], [])
    for prop in _props():
        _add_prop(document, prop)
    half_pitch, nodes = math.radians(PITCH_DEGREES) / 2, document.array("nodes")
    rotation = [math.sin(half_pitch), 0, 0, math.cos(half_pitch)]
    nodes.append({"name": "Camera", "camera": 0, "translation": EYE, "rotation": rotation})
    lens = {"yfov": FIELD_OF_VIEW, "znear": 0.1, "zfar": 100}
    document.json["cameras"] = [{"type": "perspective", "perspective": lens}]
    document.json |= {"scene": 0, "scenes": [{"nodes": list(range(len(nodes)))}]}
    return document

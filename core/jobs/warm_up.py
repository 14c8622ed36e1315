"""Compiles every kernel into the cache, by doing each kind of work once on a tiny scene."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from ..audit.settings import AuditSettings
from ..audit.subject import Inventory
from ..audit.turntable import turntable
from ..audit.wear import measure_wear
from ..base.tasks import Job, Progress, drain
from ..export.encoding import encode, levels_for, read_looks, recipe_for
from ..export.gltf.packed.attributes import decode_attributes
from ..export.gltf.packed.indices import decode_indices
from ..export.settings import ExportSettings
from ..export.source import Source
from ..present.catalog import OVERLAYS
from ..present.gpu_scene import gpu_scene_of
from ..render.settings import Shading
from ..render.shading.visibility import see
from ..render.used_texels import UsedTexels
from ..scene.camera import framing
from ..scene.checker import virtual_checker
from ..scene.material import BLENDED, CUTOUT, NORMALS, Material, Opacity, Use
from ..scene.meshes import Mesh
from ..scene.snapshot import Shot, Snapshot
from ..scene.texture import Texture
from ..scene.uv_layout import mesh_faces
from ..texture.codecs.encode import LevelEncoder, encode_levels
from ..texture.codecs.trial import round_trip
from ..texture.containers.headers import FileBytes
from ..texture.containers.ktx2 import ktx2_pieces, read_ktx2
from ..texture.encoded_chain import EncodedChain
from ..texture.formats import FORMATS
from ..texture.importance import Importance
from ..texture.mips.fitting import Term, fitted
from ..texture.mips.padding import padded
from ..texture.sampling.settings import Sampler
from .audit import audit
from .overlay import draw_overlays


def _tiny_scene(dtype: Any, is_cut_out: bool = False, side: int = 32) -> Snapshot:
    corners = np.array([(0, 0, 0), (1, 0, 0), (0, 0, 1)], np.float32)
    mesh = Mesh.of_triangles(corners[None], {"": corners[:, ::2] / 2, NORMALS: np.eye(3, 4, dtype=np.float32)})
    use = Use(
        Texture(
            f"warm-up {dtype} {side}",
            "",
            "",
            side,
            side - 26,
            True,
            True,
            True,
            lambda: np.ones((side - 26, side, 4), dtype),
        ),
        slots=("normal",),
    )
    material = Material(
        "", (use,), Opacity(CUTOUT, (use,), cutoff=0.0) if is_cut_out else Opacity(), checkers=(virtual_checker("", 8),)
    )
    return Snapshot.of_mesh(mesh, material)


def _draw(dtype: Any, names: list[str], shading: Shading = Shading(), is_cut_out: bool = False) -> None:
    snapshot = _tiny_scene(dtype, is_cut_out)
    frame = drain(see(snapshot, framing(snapshot.outline_points(), (16, 16)), shading))
    drain(draw_overlays(frame, names, replace(shading, rays_per_side=2), raw=True))
    drain(draw_overlays(frame, [name for name in names if name == "filtered"], shading))
    frame.patches[0].keep(np.ones(frame.patches[0].count, bool))


def _veil() -> None:
    snapshot = replace(_tiny_scene(np.uint8), materials=(Material("", opacity=Opacity(BLENDED, scale=0.5)),))
    drain(see(snapshot, framing(snapshot.outline_points(), (16, 16)), Shading(), layered=True))


def _export(dtype: Any, role: str, format: str) -> None:
    pixels = np.random.default_rng(0).integers(0, 256, (8, 8, 4)).astype(dtype)
    pixels[..., 3], pixels[0, 0, 3] = np.iinfo(dtype).max, 0
    texture = Texture("", "", "", 8, 8, True, True, True, lambda: pixels)
    recipe = recipe_for(Source(texture), ExportSettings(role=role, format=format), read_looks(Source(texture)))
    drain(encode(recipe, levels_for(recipe, pixels)))


def _blocks(format: str) -> None:
    pixels = np.random.default_rng(0).integers(0, 256, (8, 8, 4), np.uint8)
    round_trip(LevelEncoder(pixels, FORMATS[format], True, "balanced", Importance(filtering=1.0), 1.0), pixels)


def _islands() -> None:
    snapshot = _tiny_scene(np.uint8)
    used = UsedTexels.of(faces for _, faces in mesh_faces(snapshot.pool.meshes[0], snapshot.materials) if faces)
    used.mask((8, 8))


def _etc1s() -> None:
    pixels, format = np.random.default_rng(0).integers(0, 256, (64, 64, 3), np.uint8), FORMATS["etc1s"]
    blocks = drain(encode_levels([LevelEncoder(pixels, format, True, "fast")], ""))
    read_ktx2(FileBytes(b"".join(ktx2_pieces(EncodedChain(format, True, 64, 64, tuple(blocks)))), ""))


def _meshopt() -> None:
    """The shortest stream of each kind: one element, one triangle and one index."""
    decode_attributes(np.frombuffer(b"\xa0" + bytes(36), np.uint8), 1, 4)
    decode_indices(np.frombuffer(b"\xe1\xf0" + bytes(16), np.uint8), 3, 2)
    decode_indices(np.frombuffer(b"\xd1" + bytes(5), np.uint8), 1, 2)


class _TinySubject:
    view_count = 1

    def __init__(self) -> None:
        snapshot = _tiny_scene(np.uint8, side=128)
        self.inventory = Inventory("", [Source(each) for each in snapshot.textures], [], [], snapshot, [])

    def shots(self, chosen: Sequence[int]) -> Iterator[Shot]:
        snapshot = self.inventory.snapshot
        yield Shot(snapshot, framing(snapshot.outline_points(), (128, 128)), 1)


def _audit() -> None:
    subject, level = _TinySubject(), np.zeros((4, 4, 4), np.uint8)
    drain(audit([subject], AuditSettings(), ExportSettings(), Shading(rays_per_side=2), (128, 128)))
    drain(measure_wear([subject], subject.inventory.snapshot.textures, Shading()))
    fitted(level, [Term(level, np.ones((1, 1), np.float32))], None, True, ("repeat", "repeat"))


def _scene_steps() -> Iterator[Callable[[], Any]]:
    yield partial(_draw, np.uint8, [])
    yield lambda: drain(gpu_scene_of(_tiny_scene(np.uint8), [()]))
    for name in OVERLAYS:
        yield partial(_draw, np.uint8, [name])
    yield partial(_draw, np.uint8, [], is_cut_out=True)
    for dtype in np.uint16, np.float32:
        yield partial(_draw, dtype, ["error", "filtered"], is_cut_out=True)
        yield partial(_draw, dtype, ["filtered"], Shading(Sampler("ewa")))
    yield partial(_draw, np.uint8, ["error"], Shading(texture="checker"))
    yield _veil
    yield _audit
    yield partial(padded, np.zeros((2, 2, 1), np.uint8), np.eye(2, dtype=bool), 1, ("repeat", "repeat"))
    yield _islands
    yield lambda: drain(turntable(_tiny_scene(np.uint8), 1.0, (16, 16)))


def _codec_steps() -> Iterator[Callable[[], Any]]:
    for depth in np.uint8, np.uint16:
        yield partial(_export, depth, "blend", "bc7")
    yield partial(_export, np.uint8, "normal", "bc5")
    yield partial(_blocks, "bc3")
    yield partial(_blocks, "bc7")
    yield partial(_blocks, "uastc")
    yield _etc1s
    yield _meshopt


PARTS = {"scenes": _scene_steps, "codecs": _codec_steps}  # about equal, and with few kernels in common


def warm_up(parts: Iterable[str] = PARTS) -> Job[None]:
    steps = [step for part in parts for step in PARTS[part]()]
    for done, step in enumerate(steps, 1):
        step()
        yield Progress("Compiling", done / len(steps))

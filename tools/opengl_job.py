"""Hands a snapshot to `opengl_render.py` as an engine would hold it: one indexed draw a material."""

import pickle
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from mipscope.core.base.arrays import Array
from mipscope.core.render.shading.choice import wanted_node
from mipscope.core.scene.camera import Camera
from mipscope.core.scene.material import OPAQUE
from mipscope.core.scene.snapshot import Snapshot
from mipscope.core.scene.texture import Texture
from mipscope.core.texture.mips.transfer import as_rgba


class Rendering(NamedTuple):
    rgba: Array  # top row first
    seconds: list[float]
    driver: str


def _geometry(snapshot: Snapshot, material: int, uv_map: str) -> tuple[Array, Array]:
    vertices, indices, offset = [], [], 0
    for part, matrix in zip(
        (snapshot.parts[i] for i in snapshot.instance_parts), snapshot.instance_matrices, strict=True
    ):
        mesh = snapshot.pool.meshes[part.mesh]
        corners = mesh.triangles[np.take(part.materials, mesh.slots, mode="clip") == material].ravel()
        if len(corners):
            uv, vertex = mesh.attributes[uv_map][corners], mesh.corner_vertices[corners]
            keys = np.ascontiguousarray(uv).view(np.uint64)[:, 0] * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(32)
            _, first, shared = np.unique(
                vertex.astype(np.uint64) << np.uint64(32) | keys, return_index=True, return_inverse=True
            )
            vertices.append(np.hstack([mesh.positions[vertex[first]] @ matrix[:3, :3] + matrix[3, :3], uv[first]]))
            indices.append(shared + offset)
            offset += len(first)
    return np.concatenate(vertices).astype(np.float32), np.concatenate(indices).astype(np.uint32)


def _draws(snapshot: Snapshot, slot: str, levels_of: Callable[[Texture], Sequence[Array]]) -> list[dict[str, Any]]:
    draws = []
    for index, material in sorted(enumerate(snapshot.materials), key=lambda each: each[1].opacity.kind):
        (use,) = wanted_node(material, slot)
        vertices, indices = _geometry(snapshot, index, use.coordinates.uv_map)
        levels = [as_rgba(level) for level in levels_of(use.texture)]
        draws.append(
            {
                "vertices": vertices.tobytes(),
                "indices": indices.tobytes(),
                "levels": [(level.shape, level.tobytes()) for level in levels],
                "srgb": use.texture.srgb,
                "repeats": [wrap == "repeat" for wrap in use.wraps],
                "cutoff": material.opacity.cutoff if material.opacity.kind != OPAQUE else 0,
                "culls_back": material.culls_back,
            }
        )
    return draws


def render_with_opengl(
    snapshot: Snapshot,
    views: Sequence[tuple[Camera, int]],
    repeats: int = 1,
    python: Sequence[str] = (sys.executable,),
    slot: str = "",
    levels_of: Callable[[Texture], Sequence[Array]] = lambda texture: texture.chain().levels,
) -> list[Rendering]:
    """Draw each (camera, anisotropy) `repeats` times. Materials must use plain UVs."""
    draws = _draws(snapshot, slot, levels_of)
    described = [
        {
            "size": (camera.width, camera.height),
            "matrix": (np.diag([1, -1, 1, 1]) @ camera.projection @ camera.view).T.astype(np.float32).tobytes(),
            "anisotropy": anisotropy,
            "encodes": draws[0]["srgb"],
            "repeats": repeats,
        }
        for camera, anisotropy in views
    ]
    with tempfile.TemporaryDirectory() as folder:
        job, answer = Path(folder, "job.pickle"), Path(folder, "result.pickle")
        job.write_bytes(pickle.dumps({"draws": draws, "views": described}))
        subprocess.run(
            [*python, str(Path(__file__).resolve().with_name("opengl_render.py")), str(job), str(answer)], check=True
        )
        result = pickle.loads(answer.read_bytes())
    return [
        Rendering(np.frombuffer(view["pixels"], np.uint8).reshape(view["shape"]), view["seconds"], result["driver"])
        for view in result["views"]
    ]

"""Rasterizing in UV space."""

import numpy as np

from ...base.arrays import Array
from ...base.tasks import drain
from ...scene.camera import Camera
from ...scene.material import Material
from ...scene.meshes import Mesh
from ...scene.snapshot import Snapshot
from .frame import rasterize


def unit_square(width: int, height: int) -> Camera:
    return Camera("", width, height, np.eye(4), np.array([[2.0, 0, 0, -1], [0, 2, 0, -1], [0, 0, -1, 0], [0, 0, 0, 1]]))


def rasterize_flat(uv: Array, width: int, height: int) -> Array:
    """Return the first of (n, 3, 2) triangles on each texel, or -1, with row 0 at v = 0."""
    snapshot = Snapshot.of_mesh(Mesh.of_triangles(np.pad(uv, ((0, 0), (0, 0), (0, 1)))), Material(""))
    frame = drain(rasterize(snapshot, unit_square(width, height), lambda *_: None))
    return frame.triangle_ids[::-1]

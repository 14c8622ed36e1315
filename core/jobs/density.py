"""The texel density that is typical of a scene."""

import numpy as np

from ..base.errors import InputError
from ..base.tasks import Job
from ..present.gpu_scene import MAX_TRIANGLES, MEASURED, gpu_scene_of
from ..render.shading.choice import wanted_node
from ..scene.snapshot import Snapshot


def median_density(snapshot: Snapshot, texture: str) -> Job[float | None]:
    """Texels per meter that half of the textured area stays below. An object's instances count as its first."""
    gpu_scene = yield from gpu_scene_of(snapshot, [wanted_node(material, texture) for material in snapshot.materials])
    if gpu_scene is None:
        raise InputError(f"That is more than {MAX_TRIANGLES:,} triangles. Select a few typical objects")
    matrices = snapshot.instance_matrices[gpu_scene.order, :3, :3]
    found = [np.empty((2, 0))]
    for batch in gpu_scene.batches:
        corners, extras = batch.positions.reshape(-1, 3, 3), batch.extras.reshape(-1, 3, 4)
        instances, rows = extras[:, 0, 2:].astype(int).T
        width, height, _, kind = gpu_scene.table[rows, 0].T
        with np.errstate(invalid="ignore"):  # broken vertices and UVs drop out below
            edges = (corners[:, 1:] - corners[:, :1]) @ matrices[instances] * snapshot.meters_per_unit
            areas = np.linalg.norm(np.cross(edges[:, 0], edges[:, 1]), axis=1)
            texels = np.abs(np.linalg.det(extras[:, 1:, :2] - extras[:, :1, :2])) * width * height
        counts = (kind == MEASURED) & (areas > 0) & (texels > 0) & np.isfinite(areas + texels)
        found.append(np.stack([np.sqrt(texels[counts] / areas[counts]), areas[counts] * batch.copies]))
    densities, areas = np.concatenate(found, axis=1)
    if not len(densities):
        return None
    order = np.argsort(densities)
    return float(densities[order[np.searchsorted(np.cumsum(areas[order]), areas.sum() / 2)]])

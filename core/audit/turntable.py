"""Views of a lone prop from as close as players get.

A ring of views around it would keep a long way from a hull between its masts, so each material is also
looked at squarely from that distance. Nothing nearer is drawn.
"""

import numpy as np

from ..base.arrays import Array
from ..scene.camera import Camera, look_at
from ..scene.snapshot import Snapshot

FIELD_OF_VIEW = np.radians(60)
RING = [(turn, tilt) for tilt, step in ((10, 45), (50, 90), (-35, 120)) for turn in range(0, 360, step)]
CLOSE_UPS, MOST_CLOSE_UPS, SAMPLED_TRIANGLES = 4, 128, 5000


def _close_ups(snapshot: Snapshot) -> list[tuple[str, Array, Array]]:
    """Return (material name, point, normal), spread over each material's area on its largest instance."""
    scales = np.abs(np.linalg.det(snapshot.instance_matrices))
    faces: dict[int, list[Array]] = {}
    order = np.argsort(-scales, kind="stable")
    for instance in order[np.unique(snapshot.instance_parts[order], return_index=True)[1]]:
        part, matrix = snapshot.parts[snapshot.instance_parts[instance]], snapshot.instance_matrices[instance]
        mesh = snapshot.pool.meshes[part.mesh]
        materials = np.take(part.materials, mesh.slots, mode="clip")
        for index in {index for index in part.materials if snapshot.materials[index].uses}:
            corners = mesh.triangles[materials == index]
            corners = corners[:: len(corners) // SAMPLED_TRIANGLES + 1, :: 1 if np.linalg.det(matrix) > 0 else -1]
            faces.setdefault(index, []).append(
                mesh.positions[mesh.corner_vertices[corners]] @ matrix[:3, :3] + matrix[3, :3]
            )
    found = []
    count = max(1, min(CLOSE_UPS, MOST_CLOSE_UPS // max(len(faces), 1)))
    for index, pieces in sorted(faces.items()):
        triangles = np.concatenate(pieces)
        normals = np.nan_to_num(np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0]))
        areas = np.cumsum(np.linalg.norm(normals, axis=1))
        for face in (
            np.unique(np.searchsorted(areas, (np.arange(count) + 0.5) / count * areas[-1])) if areas.any() else ()
        ):
            found.append(
                (
                    snapshot.materials[index].name,
                    triangles[face].mean(axis=0),
                    normals[face] / np.linalg.norm(normals[face]),
                )
            )
    return found


def turntable(snapshot: Snapshot, meters: float, size: tuple[int, int]) -> list[Camera]:
    points, distance = snapshot.outline_points(), meters / snapshot.meters_per_unit
    center = (points.min(axis=0) + points.max(axis=0)) / 2
    aims = [(f"Close-up of {name}", point, normal) for name, point, normal in _close_ups(snapshot)]
    for turn, tilt in RING:
        around, up = np.radians(turn), np.radians(tilt)
        outward = np.array([np.sin(around) * np.cos(up), -np.cos(around) * np.cos(up), np.sin(up)])
        aims.append((f"Turntable {turn}°, {tilt}°", center + outward * ((points - center) @ outward).max(), outward))
    far = 2 * (distance + np.linalg.norm(np.ptp(points, axis=0)))
    return [
        look_at(name, size, point + outward * distance, point, FIELD_OF_VIEW, far).clipped(0.9 * distance, far)
        for name, point, outward in aims
    ]

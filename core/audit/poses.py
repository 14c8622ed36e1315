"""The poses in which an animated asset is circled. A part may grow, and a lid may open."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..base.arrays import Array
from ..base.tasks import Job, nth
from ..scene.snapshot import MESH, Shot, Snapshot
from .clearance import Surfaces
from .turntable import turntable

MOST_GROWN_POSES, MOST_MOVED_POSES = 4, 3
GROWN = 1.1  # times as large as in any chosen pose
SKETCH_POINTS = 20_000


class Sketch(NamedTuple):
    """Enough of a pose to tell it from others."""

    points: Array  # (n, 3) float32
    sizes: dict[str, float]  # by object: the diagonal of its largest instance

    @classmethod
    def of(cls, snapshot: Snapshot) -> "Sketch":
        both = snapshot.outline_points(), np.nan_to_num(snapshot.instance_bounds.reshape(-1, 3), posinf=0, neginf=0)
        points = np.concatenate([each[:: len(each) // SKETCH_POINTS + 1] for each in both], dtype=np.float32)
        low, high = snapshot.pool.bounds[snapshot.part_table[snapshot.instance_parts, MESH]].transpose(1, 0, 2)
        stretches = np.linalg.norm(snapshot.instance_matrices[:, :3, :3], axis=2)
        sizes = np.zeros(len(snapshot.parts))
        np.fmax.at(sizes, snapshot.instance_parts, np.linalg.norm((high - low) * stretches, axis=1))
        return cls(points, {snapshot.parts[index].name: float(sizes[index]) for index in np.argsort(sizes)})

    def distance_to(self, other: "Sketch") -> float:
        """How far the points have moved in all. It is infinite if some have come or gone."""
        is_alike = self.points.shape == other.points.shape
        return float(np.linalg.norm(self.points - other.points)) if is_alike else np.inf


def _add_grown(sketches: Sequence[Sketch], chosen: list[int]) -> None:
    """Add the poses in which the most objects are at their largest, of those that the chosen ones have smaller."""
    names = dict.fromkeys(name for sketch in sketches for name in sketch.sizes)
    sizes = np.array([[sketch.sizes.get(name, 0) for name in names] for sketch in sketches])
    peaks = sizes.max(axis=0)
    for _ in range(MOST_GROWN_POSES):
        is_wanted = peaks > GROWN * sizes[chosen].max(axis=0)
        if not is_wanted.any():
            return
        shares = sizes[:, is_wanted] / peaks[is_wanted]
        chosen.append(int((shares * (shares * GROWN >= 1)).sum(axis=1).argmax()))


def _add_moved(sketches: Sequence[Sketch], chosen: list[int]) -> None:
    """Add poses one by one, each as unlike all the chosen ones as can be (farthest-point sampling)."""
    for _ in range(MOST_MOVED_POSES):
        distances = [min(sketch.distance_to(sketches[index]) for index in chosen) for sketch in sketches]
        if not any(distances):
            return
        chosen.append(int(np.argmax(distances)))


def telling_poses(first: Sketch, others: Sequence[Sketch]) -> list[int]:
    """Choose the few others that may show a texture larger than the first does."""
    sketches, chosen = [first, *others], [0]
    _add_grown(sketches, chosen)
    _add_moved(sketches, chosen)
    return [index - 1 for index in chosen[1:]]


def circling(poses: Sequence[Shot], meters: float, size: tuple[int, int]) -> Job[list[Shot]]:
    """A turntable around the first pose, and in each further one the views of what it has moved or uncovered."""
    shots: list[Shot] = []
    earlier: list[Surfaces] = []
    for pose in poses:
        cameras = yield from nth(turntable(pose.snapshot, meters, size, earlier), len(earlier), len(poses))
        shots += [pose._replace(camera=camera) for camera in cameras]
        earlier.append(Surfaces(pose.snapshot))
    return shots

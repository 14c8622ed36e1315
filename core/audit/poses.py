"""The poses in which an animated asset is circled. A part may grow, and a lid may open."""

from collections.abc import Sequence

import numpy as np

from ..base.arrays import Array
from ..scene.snapshot import Shot
from .clearance import Surfaces
from .turntable import turntable

MOST_FURTHER_POSES = 3


def _difference(outline: Array, other: Array) -> float:
    """How far the points have moved in all. It is infinite if some have come or gone."""
    return float(np.linalg.norm(outline - other)) if outline.shape == other.shape else np.inf


def most_different(first: Array, outlines: Sequence[Array]) -> list[int]:
    """Choose outlines one by one, each as unlike the first and the chosen as can be (farthest-point sampling)."""
    differences = np.array([_difference(each, first) for each in outlines])
    chosen: list[int] = []
    while len(chosen) < MOST_FURTHER_POSES and differences.any():
        chosen.append(int(differences.argmax()))
        differences = np.minimum(differences, [_difference(each, outlines[chosen[-1]]) for each in outlines])
    return chosen


def circling(poses: Sequence[Shot], meters: float, size: tuple[int, int]) -> list[Shot]:
    """A turntable around the first pose, and in each further one the views of what it has moved or uncovered."""
    earlier = [Surfaces(pose.snapshot) for pose in poses[:-1]]
    return [
        pose._replace(camera=camera)
        for count, pose in enumerate(poses)
        for camera in turntable(pose.snapshot, meters, size, earlier[:count])
    ]

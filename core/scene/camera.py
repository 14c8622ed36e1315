"""A view of a scene. Pixel (0, 0) is the top left one, centered at (0.5, 0.5)."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..base.arrays import Array
from ..base.limits import check_view_size


@dataclass(frozen=True, eq=False)
class Camera:
    name: str
    width: int
    height: int
    view: Array  # (4, 4) float64, world to camera, looking down -Z
    projection: Array  # (4, 4) float64, as OpenGL's

    def __post_init__(self) -> None:
        check_view_size(self.width, self.height)

    @property
    def is_perspective(self) -> bool:
        return bool(self.projection[3, 2])

    @cached_property
    def to_world(self) -> Array:
        return np.linalg.inv(self.view)

    @property
    def to_pixels(self) -> Array:
        """World to (x·w, y·w, nearness·w, w). Nearness falls from 1 to 0, which suits float32."""
        x, y = self.width / 2, self.height / 2
        screen = np.array([[x, 0, 0, x], [0, -y, 0, y], [0, 0, -0.5, 0.5], [0, 0, 0, 1]])
        return np.asarray(screen @ self.projection @ self.view)

    @property
    def key(self) -> tuple[object, ...]:
        """Equal for cameras that see the same."""
        return self.width, self.height, self.view.tobytes(), self.projection.tobytes()

    def clipped(self, near: float, far: float) -> "Camera":
        """Set the clip range at full precision; a float32 projection can lose the far plane."""
        projection = self.projection.copy()
        depth_row = (far + near, 2 * far * near) if self.is_perspective else (2, far + near)
        projection[2] = 0, 0, *(np.array(depth_row) / (near - far))
        return replace(self, projection=projection)


def look_at(name: str, size: tuple[int, int], eye: Array, target: Array, vertical_fov: float, far: float) -> Camera:
    """A perspective camera with Z up; the angle is in radians."""
    back = (eye - target) / np.linalg.norm(eye - target)
    right = np.cross((0, 0, 1), back) if abs(back[2]) < 0.9999 else np.array([1.0, 0, 0])
    right /= np.linalg.norm(right)
    view = np.eye(4)
    view[:3, :3] = right, np.cross(back, right), back
    view[:3, 3] = -view[:3, :3] @ eye
    focal = 1 / np.tan(vertical_fov / 2)
    projection = np.diag([focal * size[1] / size[0], focal, 0, 0])
    projection[3, 2] = -1
    return Camera(name, *size, view, projection).clipped(far * 1e-3, far)


def framing(points: Array, size: tuple[int, int]) -> Camera:
    """Look at (n, 3) points from the front right, a little above, so that they fill the view."""
    fov, direction = np.radians(30), np.array([0.7, -0.66, 0.27])
    trial = look_at("", size, direction, np.zeros(3), fov, 1)
    seen = points @ trial.view[:3, :3].T
    center = (seen.min(axis=0) + seen.max(axis=0)) / 2
    seen -= center
    radius = max(float(np.linalg.norm(seen, axis=1).max()), 1e-6)
    distance = max((np.abs(seen[:, :2]) * np.diag(trial.projection)[:2] * 1.05 + seen[:, 2:]).max(), radius / 10)
    target = center @ trial.view[:3, :3]
    return look_at("Framed view", size, target + trial.view[2, :3] * distance, target, fov, distance + 2 * radius)

"""The scenes of the chapter's experiment: a checkered floor, with one thing varied at a time."""

from dataclasses import dataclass

import numpy as np

from ..scene.checker import virtual_checker
from ..scene.material import Material
from ..scene.meshes import Mesh
from ..scene.snapshot import Snapshot

VIEWS = {  # the eye, and where it looks
    "grazing": ((0, -1.5, 0.8), (0, 6, -2.2)),
    "near": ((0.3, 0, 0.04), (0.3, 0.01, 0)),
    "far": ((0, 0, 45), (0, 12, 0)),
}
FUNCTIONS = {
    "straight": lambda x, y: (x, y),
    "turned": lambda x, y: ((x - y) / 2**0.5, (x + y) / 2**0.5),
    "wavy": lambda x, y: (x + 0.5 * np.sin(y), y + 0.5 * np.sin(x)),
}
FLOOR_CELLS = 120  # a side


@dataclass(frozen=True)
class Trial:
    view: str = "grazing"
    squares: float = 2.0  # a meter
    speed: float = 0.0  # meters a frame
    function: str = "straight"
    map_size: str = "512"
    map_format: str = "r8"
    map_fallback: bool = True
    prefilter: float = 1.0


TRIALS = {
    "Grazing, still": Trial(),
    "Near": Trial(view="near"),
    "Far": Trial(view="far"),
    "Moving": Trial(speed=0.37),
    "Scale ÷ 4": Trial(squares=0.5),
    "Scale × 4": Trial(squares=8),
    "Turned 45°": Trial(function="turned"),
    "Wavy": Trial(function="wavy"),
    "No fallback": Trial(map_fallback=False),
    "Map 16, no fallback": Trial(map_size="16", map_fallback=False),
    "Near, map 16": Trial(view="near", map_size="16"),
    "Map in BC4": Trial(map_format="bc4"),
    "Map in BC1": Trial(map_format="bc1"),
    "Prefilter ¼": Trial(prefilter=0.25),
}


def floor_of(trial: Trial) -> Snapshot:
    """A grid some 800 meters wide, finest at its center, where bent coordinates are seen from close by."""
    side = FLOOR_CELLS + 1
    steps = np.sinh(np.linspace(-6, 6, side)) * 2
    x, y = (each.ravel() for each in np.meshgrid(steps, steps))
    cell_corners = (np.arange(FLOOR_CELLS)[:, None] * side + np.arange(FLOOR_CELLS)).reshape(-1, 1, 1)
    two_triangles = np.array([(0, 1, side + 1), (0, side + 1, side)])
    triangles = (cell_corners + two_triangles).reshape(-1, 3).astype(np.uint32)
    uv = np.stack(FUNCTIONS[trial.function](x, y), axis=1)
    mesh = Mesh(
        np.stack([x, y, 0 * x], axis=1), np.arange(len(x)), triangles, np.zeros(len(triangles), np.int32), {"": uv}
    )
    material = Material("", checkers=(virtual_checker("", trial.squares),))
    return Snapshot.of_mesh(mesh, material)

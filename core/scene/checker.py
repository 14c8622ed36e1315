"""A procedural checker, dressed as a texture of one texel a square so that overlays treat it as one."""

from dataclasses import dataclass

import numpy as np

from .material import Coordinates, Use
from .texture import Texture

Color = tuple[float, float, float, float]
# Blender's own nudge, which decides the color of a face that lies on a cell boundary.
SHRINK, SHIFT = 0.999999, 0.9e-6
VIRTUAL = "UV Checker"


@dataclass(frozen=True)
class Checker(Texture):
    odd: Color = (0.8, 0.8, 0.8, 1.0)
    even: Color = (0.2, 0.2, 0.2, 1.0)

    @property
    def is_loaded(self) -> bool:
        return True

    @property
    def caption(self) -> str:
        return self.name


def checker_use(name: str, coordinates: Coordinates, scale: float, *colors: Color) -> Use:
    """`colors` are those of the odd and even cells."""
    matrix = np.reshape(coordinates.matrix, (3, 4)) * scale * SHRINK + (0, 0, 0, SHIFT)
    checker = Checker(name, name, "", 1, 1, False, True, False, lambda: np.zeros((1, 1, 1)), 0, "", "", None, *colors)
    return Use(checker, Coordinates(coordinates.source, coordinates.uv_map, tuple(matrix.ravel().tolist())))


def virtual_checker(uv_map: str, squares: float) -> Use:
    return checker_use(VIRTUAL, Coordinates(uv_map=uv_map), squares)

"""The scene of the lesson "Textures and sampling": a checkered floor, seen at a slant. Lengths are in meters."""

import numpy as np

from ..base.arrays import Array

SIZE = 96, 60
TEXTURE_NAME, TEXTURE_SIDE, SQUARE_SIDE, LIGHT, DARK = "Lesson Checker", 64, 8, 0.92, 0.12
FLOOR_CORNERS = (-800, -1.5, 0), (800, -1.5, 0), (800, 400, 0), (-800, 400, 0)
METERS_PER_TILE = 4
TILE = METERS_PER_TILE, -METERS_PER_TILE  # the lesson has Y up, and its v grows towards the eye
EYE, SLOPE = (0, -1.5, 0.8), 0.4
LENS_MM, SENSOR_WIDTH_MM, NEAR, FAR = 15.75, 36, 0.1, 500


def checker_pixels() -> Array:
    """Return (side, side, 4) float32."""
    squares = np.arange(TEXTURE_SIDE) // SQUARE_SIDE
    pixels = np.ones((TEXTURE_SIDE, TEXTURE_SIDE, 4), np.float32)
    pixels[..., :3] = np.where((squares[:, None] + squares) % 2, DARK, LIGHT)[..., None]
    return pixels

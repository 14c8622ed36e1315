"""The lights under which every material is judged.

They are white and travel with the camera, so that no view is of a dark side. Directions are in camera space: x to
the right, y up, z toward the viewer. A white matte surface comes out at about 1 where it faces the key.
"""

import numpy as np

# A sky that brightens upward: radiance is SKY + SKY_SLOPE · y. Metals mirror it, and occlusion darkens it.
SKY, SKY_SLOPE = 0.55, 0.4

# Each is a disc in the sky: (x, y, z) toward it, and the irradiance on a surface that faces it.
_SUNS = [
    (-0.5, 0.6, 0.62, 1.7),  # the key, over the left shoulder, whose highlight shows gloss
    (0.93, 0.1, 0.35, 0.8),  # low from the right, to rake across bumps
    (0.1, -0.55, 0.83, 0.35),  # a fill from below, so that gloss shows there too
    (0.3, 0.7, -0.65, 0.9),  # from behind, for the sheen at grazing angles
]
SUNS = np.array([(*np.divide(sun[:3], np.linalg.norm(sun[:3])), sun[3]) for sun in _SUNS], np.float32)
SUN_RADIUS = np.radians(8)

BACKDROP = 0x00505050  # packed sRGB, clear

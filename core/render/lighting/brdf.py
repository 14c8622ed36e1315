"""glTF's metallic-roughness shading, from a material's inputs to a pixel on the screen.

1. The normal map bends the interpolated normal within its tangent frame, as Blender's Normal Map node does.
2. Each sun adds Lambert's diffuse and a Cook-Torrance highlight: the GGX distribution D, Smith's height-correlated
   visibility V, and Schlick's Fresnel term F (glTF 2.0, appendix B). Its disc widens the highlight.
3. The sky adds diffuse light, and its mirror image weighted by the split-sum integral (Karis, "Real Shading in
   Unreal Engine 4", with the Fresnel fit of his "Physically Based Shading on Mobile").
4. Khronos's PBR Neutral curve rolls the highlights off, and the result is rounded to 8-bit sRGB, as on a screen.
"""

import numpy as np

from ...base.arrays import Array
from ...base.native import simd
from ...base.native.jit import inline, kernel
from ...base.native.simd import WIDE, Vector
from ...scene.formula import NORMAL_STRENGTH
from ...texture.mips.curves import linear_to_code
from ..raster.triples import Triple, cross, dot, plus, scaled, unit
from .geometry import FACING, HANDEDNESS, NORMAL, TANGENT, TOWARD_EYE
from .rig import SKY, SKY_SLOPE, SUN_RADIUS, SUNS

# The first row of each of a material's inputs, and what it is where the material does not say.
BASE_COLOR, ALPHA, ROUGHNESS, METALLIC, OCCLUSION, EMISSION, MAP_NORMAL, STRENGTH, INPUT_ROWS = (
    0,
    3,
    4,
    5,
    6,
    7,
    10,
    13,
    14,
)
INPUTS = {
    "base-color": (BASE_COLOR, (0.8, 0.8, 0.8)),
    "alpha": (ALPHA, (1.0,)),
    "roughness": (ROUGHNESS, (0.5,)),
    "metallic": (METALLIC, (0.0,)),
    "occlusion": (OCCLUSION, (1.0,)),
    "emission": (EMISSION, (0.0, 0.0, 0.0)),
    "normal": (MAP_NORMAL, (0.5, 0.5, 1.0)),
    NORMAL_STRENGTH: (STRENGTH, (1.0,)),
}
DIELECTRIC = 0.04  # the reflectance, face-on, of an index of refraction of 1.5
SUN_SPREAD = float(SUN_RADIUS / 3) ** 2  # what a disc adds to α²; its half vectors spread half as far as it does
KNEE, DESATURATION = 0.76, 0.15  # of PBR Neutral


@inline
def _all(value: float) -> Vector:
    return simd.repeat(np.float32(value), WIDE)


@inline
def _row(rows: Array, row: int, first: int) -> Vector:
    return simd.load(rows, row * rows.shape[1] + first, WIDE)


@inline
def _triple(rows: Array, row: int, first: int) -> Triple:
    return _row(rows, row, first), _row(rows, row + 1, first), _row(rows, row + 2, first)


@inline
def _bent_normal(geometry: Array, inputs: Array, first: int) -> Triple:
    n, t = unit(_triple(geometry, NORMAL, first)), _triple(geometry, TANGENT, first)
    across = cross(n, t)
    (red, green, blue), strength = _triple(inputs, MAP_NORMAL, first), _row(inputs, STRENGTH, first)
    bent = scaled(n, 1 + (blue * 2 - 2) * simd.clamp(strength, 0, 1))
    bent = plus(bent, t, (red * 2 - 1) * strength)
    bent = plus(bent, across, (green * 2 - 1) * strength * _row(geometry, HANDEDNESS, first))
    return scaled(unit(bent), _row(geometry, FACING, first))


@inline
def _sun_light(normal: Triple, eye: Triple, n_v: Vector, roughness: Vector) -> tuple[Vector, Vector, Vector]:
    """Sum the suns. Return the factors of the diffuse color, of the reflectance, and of white."""
    alpha2 = simd.minimum(roughness * roughness * roughness * roughness + SUN_SPREAD, 1)
    view_root = simd.sqrt(n_v * n_v * (1 - alpha2) + alpha2)
    diffuse, tinted, white = _all(0), _all(0), _all(0)
    for sun in SUNS:
        light = _all(sun[0]), _all(sun[1]), _all(sun[2])
        n_l, v_l = simd.maximum(dot(normal, light), 0), dot(eye, light)
        over_length = 1 / simd.sqrt(simd.maximum(2 + 2 * v_l, 1e-6))  # of eye + light, which is the half vector
        n_h, away = simd.minimum((n_l + n_v) * over_length, 1), 1 - (1 + v_l) * over_length
        spread = n_h * n_h * (alpha2 - 1) + 1
        smith = n_l * view_root + n_v * simd.sqrt(n_l * n_l * (1 - alpha2) + alpha2)
        irradiance = n_l * (sun[3] / np.pi)
        highlight = irradiance * alpha2 * 0.5 / (spread * spread * smith + 1e-12)  # D · V
        fresnel = away * away * away * away * away
        diffuse, tinted, white = diffuse + irradiance, tinted + highlight * (1 - fresnel), white + highlight * fresnel
    return diffuse, tinted, white


@inline
def _sky_light(normal: Triple, eye: Triple, n_v: Vector, roughness: Vector) -> tuple[Vector, Vector, Vector]:
    """The same three factors for the sky. A cosine lobe keeps two thirds of its slope, and a mirror all."""
    matte = SKY + normal[1] * (SKY_SLOPE * 2 / 3)
    mirrored = SKY + (normal[1] * n_v * 2 - eye[1]) * SKY_SLOPE
    glossy = mirrored + (matte - mirrored) * roughness * roughness
    smooth = 1 - roughness
    grazing = simd.minimum(smooth * smooth, simd.exp2(n_v * -9.28)) * smooth + 0.0425 - roughness * 0.0275
    bias = roughness * 0.022 - 0.04 + grazing * 1.04
    albedo = 1 - roughness * roughness * roughness * 0.62  # about what one bounce off a white GGX surface keeps
    return matte, glossy * (albedo - bias), glossy * bias


@inline
def _tone_mapped(color: Triple) -> Triple:
    """PBR Neutral: take off the dielectric's sheen, keep colors below the knee, and bend the rest toward white."""
    least = simd.minimum(simd.minimum(color[0], color[1]), color[2])
    sheen = simd.where(least < 2 * DIELECTRIC, least - least * least * (0.25 / DIELECTRIC), DIELECTRIC)
    color = color[0] - sheen, color[1] - sheen, color[2] - sheen
    peak = simd.maximum(simd.maximum(simd.maximum(color[0], color[1]), color[2]), KNEE)
    new_peak = 1 - (1 - KNEE) ** 2 / (peak + 1 - 2 * KNEE)
    kept = 1 / (DESATURATION * (peak - new_peak) + 1)
    white = new_peak * (1 - kept)
    return plus((white, white, white), color, new_peak / peak * kept)


@inline
def _byte(linear: Vector) -> Vector:
    return simd.to_int32(linear_to_code(simd.clamp(linear, 0, 1)) + 0.5)


@kernel
def shade(geometry: Array, inputs: Array, count: int, packed: Array) -> None:
    """Fill `packed` with int32 RGBA, red in the low byte. All three arrays are padded to whole vectors."""
    for first in range(0, count, WIDE):
        normal = _bent_normal(geometry, inputs, first)
        eye = unit((_row(geometry, TOWARD_EYE, first), _row(geometry, TOWARD_EYE + 1, first), _all(1)))
        n_v = simd.clamp(dot(normal, eye), 1e-3, 1)
        roughness = simd.clamp(_row(inputs, ROUGHNESS, first), 0, 1)
        metallic = simd.clamp(_row(inputs, METALLIC, first), 0, 1)
        occlusion = simd.clamp(_row(inputs, OCCLUSION, first), 0, 1)
        suns, sky = _sun_light(normal, eye, n_v, roughness), _sky_light(normal, eye, n_v, roughness)
        diffuse, tinted, white = plus(suns, sky, occlusion)
        # A metal reflects its base color. A dielectric reflects a little white, and scatters what is left.
        of_base = diffuse * (1 - DIELECTRIC) * (1 - metallic) + tinted * metallic
        white += tinted * DIELECTRIC * (1 - metallic)
        emission = _triple(inputs, EMISSION, first)
        glow = emission[0] + white, emission[1] + white, emission[2] + white
        red, green, blue = _tone_mapped(plus(glow, _triple(inputs, BASE_COLOR, first), of_base))
        alpha = simd.to_int32(simd.clamp(_row(inputs, ALPHA, first), 0, 1) * 255 + 0.5)
        simd.store(packed, first, _byte(red) | _byte(green) << 8 | _byte(blue) << 16 | alpha << 24)

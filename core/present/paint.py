"""Turns values into pixels: RGBA8 packed in a uint32, red in the low byte, alpha 0 where nothing is."""

from functools import lru_cache

import numpy as np

from ..base.arrays import Array
from ..base.native import simd
from ..base.native.jit import kernel
from ..base.native.simd import LANES, dot
from ..render.raster.derive import world_normal
from ..render.raster.draws import Draws, find_draw, pooled_triangle
from ..render.raster.frame import Frame
from ..render.raster.runs import Patch
from ..texture.mips.curves import linear_to_code
from .catalog import Ramp

RAMP_STEPS = 1001
BAND_SHARPNESS = 2.5
OPAQUE = 0xFF000000
UNTEXTURED = OPAQUE | 0x787878
HATCHED = 0  # stands for the stripes until the pixel's place is known
HATCH_DARK, HATCH_LIGHT = OPAQUE | 0x404040, OPAQUE | 0xC8C8C8
STRIPE_PIXELS = 8  # a power of two
DIMMEST = 0.62  # shading shows the shapes, yet must not pass for another color of the legend
LIGHT_GAIN = 1.25

_IS_ALPHA = np.array([0, 0, 0, 255] * LANES, np.int32)


@lru_cache(maxsize=64)
def ramp_table(ramp: Ramp) -> Array:
    """Return (RAMP_STEPS, 4) uint8 from `low` to `high`."""
    colors = np.frombuffer(bytes.fromhex(ramp.colors), np.uint8).reshape(-1, 3)
    along = np.linspace(0, len(colors) - 1, RAMP_STEPS)
    if ramp.banded:
        along = np.floor(along) + np.clip((along % 1 - 0.5) * BAND_SHARPNESS + 0.5, 0, 1)
    channels = [np.interp(along, range(len(colors)), channel) for channel in colors.T]
    return np.asarray(np.rint(np.stack([*channels, np.full(RAMP_STEPS, 255)], axis=1)), np.uint8)


@kernel
def _look_up(values: Array, log: bool, scale: float, offset: float, table: Array, packed: Array) -> None:
    for start in range(0, len(values), LANES):
        first = min(start, len(values) - LANES)
        value = simd.load(values, first, LANES)
        along = simd.log2(simd.clamp(value, 1e-30, 1e30)) if log else value
        step = simd.to_int32(simd.clamp(along * scale + offset, 0, 1) * (RAMP_STEPS - 1) + 0.5)
        is_number = value >= value
        simd.store(packed, first, simd.where(is_number, simd.look_up(table, step), HATCHED))


def pack_values(values: Array, ramp: Ramp) -> Array:
    padded = simd.at_least_a_vector(values)
    packed = np.empty(len(padded), np.uint32)
    _look_up(padded, ramp.log, *ramp.scale_and_offset, ramp_table(ramp).view(np.uint32), packed)
    return packed[: len(values)]


@kernel
def _encode(colors: Array, is_color: bool, packed: Array) -> None:
    alpha = simd.load(_IS_ALPHA, 0, 32)
    for start in range(0, len(colors), LANES):
        first = 4 * min(start, len(colors) - LANES)
        value = simd.clamp(simd.load(colors, first, 32), 0, 1)
        value = (linear_to_code(value) if is_color else value * 255) + 0.5
        simd.store(packed, first, simd.to_uint8(simd.clamp(simd.to_int32(value) | alpha, 0, 255)))


def pack_colors(colors: Array, is_color: bool) -> Array:
    """Encode (n, 4) linear colors for the screen. Data is shown as stored."""
    padded = simd.at_least_a_vector(colors)
    packed = np.empty((len(padded), 4), np.uint8)
    _encode(padded, is_color, packed)
    return packed.view(np.uint32)[: len(colors), 0]


@kernel
def _put_shaded(draws: Draws, runs: Array, packed: Array, light: Array, image: Array) -> None:
    draw = pixel = 0
    toward_light = simd.load(light, 0, 4)
    for run in runs:
        draw = find_draw(draws.first_ids, run.triangle, draw)
        normal = world_normal(draws, draw, pooled_triangle(draws, draw, run.triangle))[1]
        facing = abs(dot(normal, toward_light)) / np.sqrt(dot(normal, normal))
        brightness = np.uint32(256)  # in 256ths
        if facing >= 0:  # not NaN, which a triangle without area gives
            brightness = np.uint32(256 * (DIMMEST + (1 - DIMMEST) * min(facing * LIGHT_GAIN, 1.0)))
        row = image[run.y, run.x :]
        for step in range(run.length):
            color = packed[np.uint64(pixel + step)]
            stripe = np.uint32(HATCH_DARK if (run.x + step + run.y) & STRIPE_PIXELS else HATCH_LIGHT)
            color = stripe if color == HATCHED else color
            # Red and blue lie far enough apart to be scaled by one multiplication.
            red_blue = (np.uint32((color & 0xFF00FF) * brightness) >> 8) & 0xFF00FF
            green = (np.uint32((color & 0xFF00) * brightness) >> 8) & 0xFF00
            row[np.uint64(step)] = OPAQUE | red_blue | green
        pixel += run.length


def light_direction(camera_to_world: Array) -> Array:
    """From over the viewer's left shoulder."""
    direction = camera_to_world @ (-0.3, 0.6, 0.74, 0)
    return np.asarray(direction / np.linalg.norm(direction))


def put_shaded(frame: Frame, patch: Patch, packed: Array, image: Array) -> None:
    _put_shaded(frame.draws, patch.runs, packed, light_direction(frame.camera.to_world), image)

"""Turns values into pixels: RGBA8 packed in a uint32, red in the low byte, alpha 0 where nothing is."""

from functools import lru_cache

import numpy as np

from ..base.arrays import Array
from ..base.native import simd
from ..base.native.jit import kernel
from ..base.native.simd import LANES, WIDE
from ..render.raster.corners import BATCH, face_normal, position, put, table
from ..render.raster.draws import Draws
from ..render.raster.frame import Frame
from ..render.raster.runs import Patch
from ..render.raster.triples import dot
from ..render.raster.weights import RunBatch, of_run, pixels_at, run_batch, screen_place, take_runs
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
def _look_up(values: Array, log: bool, scale: float, offset: float, colors: Array, packed: Array) -> None:
    for start in range(0, len(values), LANES):
        first = min(start, len(values) - LANES)
        value = simd.load(values, first, LANES)
        along = simd.log2(simd.clamp(value, 1e-30, 1e30)) if log else value
        step = simd.to_int32(simd.clamp(along * scale + offset, 0, 1) * (RAMP_STEPS - 1) + 0.5)
        is_number = value >= value
        simd.store(packed, first, simd.where(is_number, simd.look_up(colors, step), HATCHED))


def pack_values(values: Array, ramp: Ramp) -> Array:
    padded = simd.at_least_a_vector(values)
    packed = np.empty(len(padded), np.uint32)
    _look_up(padded, ramp.log, *ramp.scale_and_offset, ramp_table(ramp).view(np.uint32), packed)
    return packed[: len(values)]


@kernel
def encode_colors(channels: Array, count: int, is_color: bool, packed: Array) -> None:
    for start in range(0, count, WIDE):
        first, word = min(start, count - WIDE), simd.repeat(np.int32(0xFF), WIDE)
        for channel in 2, 1, 0:
            value = simd.clamp(simd.load(channels, channel * channels.shape[1] + first, WIDE), 0, 1)
            word = word << 8 | simd.to_int32((linear_to_code(value) if is_color else value * 255) + 0.5)
        simd.store(packed, first, word)


def pack_colors(colors: Array, is_color: bool) -> Array:
    """Encode (n, 4) linear colors for the screen. Data is shown as stored."""
    channels = simd.at_least_a_vector(colors)
    packed = np.empty(channels.shape[1], np.int32)
    encode_colors(channels, len(packed), is_color, packed)
    return packed[: len(colors)].view(np.uint32)


@kernel
def _shade(draws: Draws, runs: Array, light: Array, batch: RunBatch, brightnesses: Array, packed: Array) -> None:
    """Dim each pixel by how its triangle faces the light, and fill in the stripes. `packed` is padded."""
    done = 0
    for first_run in range(0, len(runs), BATCH):
        count, pixel_count = take_runs(draws, runs, first_run, batch)
        position(draws, batch.triangles, count, draws.to_world)
        for column in range(0, count, LANES):
            normal = face_normal(batch.triangles.points, column)
            facing = simd.absolute(dot(normal, (light[0], light[1], light[2]))) / simd.sqrt(dot(normal, normal))
            lit = simd.minimum(facing * LIGHT_GAIN, 1)  # 1 for NaN, which a triangle without area gives
            put(brightnesses, 0, column, simd.to_int32(256 * (DIMMEST + (1 - DIMMEST) * lit)))  # in 256ths
        for first in range(0, pixel_count, WIDE):
            pixels, color = pixels_at(batch, first), simd.load(packed, done + first, WIDE)
            (x, y), brightness = screen_place(batch, pixels), of_run(brightnesses, 0, pixels)
            stripe = simd.where((x + y) & STRIPE_PIXELS != 0, simd.repeat(np.int32(HATCH_DARK), WIDE), HATCH_LIGHT)
            color = simd.where(color == HATCHED, stripe, color)
            # Red and blue lie far enough apart to be scaled by one multiplication.
            red_blue = (color & 0xFF00FF) * brightness >> 8 & 0xFF00FF
            green = (color & 0xFF00) * brightness >> 8 & 0xFF00
            simd.store_first(packed, done + first, red_blue | green | OPAQUE, pixel_count - first)
        done += pixel_count


def light_direction(camera_to_world: Array) -> Array:
    """From over the viewer's left shoulder."""
    direction = camera_to_world @ (-0.3, 0.6, 0.74, 0)
    return np.asarray(direction / np.linalg.norm(direction))


def put_shaded(frame: Frame, patch: Patch, packed: Array, image: Array) -> None:
    shaded, light = np.empty(simd.padded(patch.count), np.uint32), light_direction(frame.camera.to_world)
    shaded[: patch.count] = packed
    _shade(frame.draws, patch.runs, light, run_batch(), table(1, np.int32), shaded.view(np.int32))
    patch.scatter(shaded[: patch.count], image)

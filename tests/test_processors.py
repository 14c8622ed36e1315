"""What depends on the processor, without Blender, so that it also runs on ARM: the vector operations against numpy,
and one pass through the rasterizer and each kind of encoder."""

import numpy as np
import pytest
import texture2ddecoder
from mipscope.core.base.native import simd
from mipscope.core.base.tasks import drain
from mipscope.core.jobs.filter_table import table_of_shot
from mipscope.core.render.settings import LESSON
from mipscope.core.scene.lesson_shot import lesson_shot
from mipscope.core.texture.codecs.encode import LevelEncoder, encode_levels
from mipscope.core.texture.formats import FORMATS
from numba import njit
from pytest import approx
from waves import picture

LANES = simd.LANES
ODD = np.array([0.5, 1.5, 2.5, -0.5, -3.7, np.nan, np.inf, -np.inf], np.float32)
PLAIN = np.array([1e-6, 0.3, 0.7072, 1, 1.414, 2, 77.7, 255], np.float32)
_reverse, _fetch, _spread = simd.shuffler(range(LANES)[::-1]), simd.fetcher(LANES, 4, 4), simd.spreader([0, 6], 2, 2)


def test_rounding_and_bounds_keep_their_meaning_for_halves_nan_and_infinity():
    @njit
    def work(values, out):
        vector = simd.load(values, 0, LANES)
        results = (
            *(simd.floor(vector), simd.ceil(vector), simd.rint(vector), simd.absolute(vector), _reverse(vector)),
            *(simd.minimum(vector, 1), simd.maximum(vector, 1), simd.where(vector > 1, vector, 9)),
            simd.to_float32(simd.to_uint8(simd.to_int32(simd.clamp(vector, 0, 255)))),
        )
        for row, result in enumerate(results):
            simd.store(out, row * LANES, result)
        masks = vector > 2, vector < -1e30, vector < np.nan
        return [(simd.first_set(mask), simd.any_lane(mask), simd.all_lanes(mask)) for mask in masks]

    out = np.zeros((9, LANES), np.float32)
    assert work(ODD, out) == [(2, True, False), (7, True, False), (LANES, False, False)]
    expected = [np.floor(ODD), np.ceil(ODD), np.rint(ODD), np.abs(ODD), ODD[::-1], np.fmin(ODD, 1), np.fmax(ODD, 1)]
    np.testing.assert_array_equal(out, [*expected, np.where(ODD > 1, ODD, 9), [0, 1, 2, 0, 0, 0, 255, 0]])


def test_roots_logarithms_and_powers():
    @njit
    def work(values, out):
        vector = simd.load(values, 0, LANES)
        for row, result in enumerate((simd.sqrt(vector), simd.log2(vector), simd.exp2(vector / 4 - 20))):
            simd.store(out, row * LANES, result)

    out = np.zeros((3, LANES), np.float32)
    work(PLAIN, out)
    assert np.array_equal(out[0], np.sqrt(PLAIN))
    assert out[1] == approx(np.log2(PLAIN, dtype=float), abs=2e-6)
    assert out[2] == approx(np.exp2(PLAIN / 4 - 20, dtype=float), rel=1e-6, abs=0)


@pytest.mark.parametrize("dtype", [np.uint16, np.float32])
def test_scattered_loads(dtype):
    @njit
    def work(table, places, fetched, looked_up, spread):
        for row, vector in enumerate(_fetch(table, places, 0)):
            simd.store(fetched, row * LANES, vector)
        simd.store(looked_up, 0, simd.look_up(table, simd.load(places, 0, LANES)))
        simd.store(spread, 0, _spread(table, 3))

    table = np.random.default_rng(0).integers(0, 65536, 80).astype(dtype)
    places = np.array([19, 0, 3, 3, 7, 12, 1, 18], np.int32)
    fetched, looked_up, spread = np.zeros((4, LANES), np.float32), np.zeros(LANES, dtype), np.zeros(8, dtype)
    work(table, places, fetched, looked_up, spread)
    assert np.array_equal(fetched, table.reshape(-1, 4)[places].T)
    assert np.array_equal(looked_up, table[places])
    assert np.array_equal(spread, table[[3, 4, 3, 4, 9, 10, 9, 10]])


def test_every_mask_packs_its_lanes_and_stores_no_others():
    @njit
    def work(values, flags, packed, restored):
        vector, mask = simd.load(values, 0, LANES), simd.load(flags, 0, LANES) > 0
        front = simd.permute(vector, simd.packing(mask))
        simd.store_first(packed, 0, front, simd.count_set(mask))
        simd.store(restored, 0, simd.permute(front, simd.unpacking(mask)))
        numbers = simd.where(mask, simd.lane_numbers(), -1)
        return simd.last_set(mask), simd.highest(numbers), simd.lowest(numbers)

    for flags in (np.arange(1 << LANES)[:, None] >> np.arange(LANES) & 1).astype(np.int32):
        packed, restored, chosen = np.zeros(LANES, np.float32), np.zeros(LANES, np.float32), np.flatnonzero(flags)
        last = chosen.max(initial=-1)
        assert work(PLAIN, flags, packed, restored) == (last, last, 0 if flags.all() else -1)
        assert np.array_equal(packed, np.pad(PLAIN[chosen], (0, LANES - len(chosen))))
        assert np.array_equal(restored, PLAIN)


def test_the_lessons_floor_gives_the_figures_of_an_independent_model():
    table = drain(table_of_shot(lesson_shot(), LESSON)).as_json()
    assert (table["pixels"], table["magnified"], table["beyond_last_level"]) == (4512, 1920, 288)
    rows = [(row["reads"], row["error"]) for row in table["filters"].values()]
    known = [(1, 0.10784), (4, 0.08580), (4, 0.04689), (6.0426, 0.04704), (27.3085, 0.02383)]
    assert np.array(rows) == approx(np.array(known), abs=2e-4)


def encoded(pixels, name):
    (blocks,) = drain(encode_levels([LevelEncoder(pixels, FORMATS[name], False, "balanced")], ""))
    return blocks


@pytest.mark.parametrize(
    ("name", "decode", "largest_rms"),
    [
        ("bc1", texture2ddecoder.decode_bc1, 2.1),
        ("bc7", texture2ddecoder.decode_bc7, 0.8),
        ("etc2-rgb", texture2ddecoder.decode_etc2, 2.8),
        ("astc-4x4", lambda *arguments: texture2ddecoder.decode_astc(*arguments, 4, 4), 0.8),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_blocks_show_the_picture_to_another_decoder(name, decode, largest_rms):
    pixels = picture(64, 64, 3)[0]
    bgra = np.frombuffer(decode(encoded(pixels, name).tobytes(), 64, 64), np.uint8).reshape(64, 64, 4)
    assert np.sqrt(np.mean(np.square(bgra[..., 2::-1] - pixels.astype(float)))) < largest_rms

import numpy as np
import pytest
from checkout import HAS_BPY
from mipscope.core import MipChain
from mipscope.core.texture.image_reading import read_pixels
from pytest import approx
from srgb import srgb_decoded, srgb_encoded


@pytest.mark.parametrize(("srgb", "gray"), [(True, 188), (False, 128)])
def test_a_checker_averages_in_linear_light(srgb, gray):
    checker = (np.indices((8, 8)).sum(axis=0) % 2 * 255).astype(np.uint8)
    assert MipChain.build(checker, srgb).levels[1].astype(int) == approx(gray, abs=1)


@pytest.mark.parametrize(("color", "srgb"), [((128, 128, 128), True), ((128, 128, 255), False)])
@pytest.mark.only_if(HAS_BPY, reason="Blender brings the library that reads images")
def test_eight_and_sixteen_bits_agree(tmp_path, color, srgb):
    import OpenImageIO as oiio

    for dtype, scale in (np.uint8, 1), (np.uint16, 257):
        oiio.ImageBuf(np.tile(np.array(color, dtype) * scale, (8, 8, 1))).write(str(tmp_path / "flat.png"))
        chain = MipChain.build(read_pixels(tmp_path / "flat.png", "flat"), srgb)
        assert chain.levels[-1].dtype == dtype
        assert chain.levels[-1][0, 0] / scale == approx(color, abs=0.1)


def test_odd_sizes_keep_their_mean():
    chain = MipChain.build(np.array([[0, 0, 0, 0, 255]], np.uint8), srgb=False)
    assert [level.mean() / 255 for level in chain.levels] == approx([0.2] * 3, abs=0.002)


@pytest.mark.parametrize(("size", "count"), [((4, 32), 6), ((1, 8), 4), ((1, 1), 1)])
def test_a_chain_halves_down_to_one_texel(size, count):
    assert len(MipChain.build(np.zeros(size, np.uint8)).levels) == count


@pytest.mark.parametrize("seed", range(12))
def test_every_level_is_the_area_average_of_the_one_above(seed):
    rng = np.random.default_rng(seed)
    height, width = rng.integers(1, 24, 2) * (1 + seed % 2 * 3)
    srgb, channels = seed % 3 > 0, seed // 3 + 1
    chain = MipChain.build(rng.integers(0, 256, (height, width, channels), np.uint8), srgb)
    colors = (1 if channels < 3 else 3) * srgb
    for above, level in zip(chain.levels, chain.levels[1:], strict=False):
        linear, (rows, columns, _) = above / 255, level.shape
        linear[..., :colors] = srgb_decoded(linear[..., :colors])
        mean = linear.repeat(rows, 0).repeat(columns, 1).reshape(rows, len(above), columns, -1, channels).mean((1, 3))
        mean[..., :colors] = srgb_encoded(mean[..., :colors])
        assert level == approx(mean * 255, abs=0.7)


def test_every_code_survives_a_chain():
    codes = np.arange(256, dtype=np.uint8).repeat(4)[:, None, None]
    assert (MipChain.build(np.tile(codes, (1, 64, 3))).levels[2] == codes[::4]).all()


def test_rounding_does_not_brighten_a_chain():
    pixels = np.random.default_rng(0).integers(0, 256, (512, 512, 4), np.uint8)
    assert MipChain.build(pixels, srgb=False).levels[5].mean() == approx(pixels.mean(), abs=0.06)


def test_one_bad_float_does_not_spread():
    pixels = np.ones((4, 4), np.float32)
    pixels[0, 0] = np.nan
    assert MipChain.build(pixels, srgb=False).levels[-1].item() == approx(15 / 16)

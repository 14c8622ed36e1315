"""Our UASTC codec, against libktx's transcoder and encoder and against what its weights and rate promise."""

import libktx
import numpy as np
import pytest
import zstandard
from mipscope.core.base.tasks import drain, set_thread_limit
from mipscope.core.export.settings import QUALITIES
from mipscope.core.texture.codecs.decode import decode_blocks
from mipscope.core.texture.codecs.encode import LevelEncoder, encode_levels
from mipscope.core.texture.codecs.uastc.decode import AS_GPU, decode_uastc
from mipscope.core.texture.codecs.uastc.modes import MODE_OF_BYTE, MODES
from mipscope.core.texture.containers.ktx2 import ktx2_pieces
from mipscope.core.texture.encoded_chain import EncodedChain
from mipscope.core.texture.formats import FORMATS
from mipscope.core.texture.importance import Importance
from PIL import Image
from waves import picture

UASTC = FORMATS["uastc"]
MAGENTA = 255, 0, 255, 255


def grainy(side=128, channels=3):
    grain = np.random.default_rng(0).normal(0, 4, (side, side, 1))
    return (picture(side, side, channels)[0] + grain).clip(0, 255).astype(np.uint8)


def encode(pixels, quality="balanced", importance=None, rate=0.0):
    return drain(encode_levels([LevelEncoder(pixels, UASTC, True, quality, importance, rate)], ""))[0]


def decode(blocks):
    """Of a square image."""
    return decode_blocks(blocks, UASTC, True, int(len(blocks) ** 0.5))


def file_of(blocks):
    side = 4 * int(len(blocks) ** 0.5)
    return b"".join(ktx2_pieces(EncodedChain(UASTC, True, side, side, (blocks,))))


def bits_per_texel(blocks):
    return len(zstandard.compress(blocks.tobytes(), 18)) / (2 * len(blocks))


def psnr(decoded, source):
    return 10 * np.log10(255**2 / np.mean((decoded[..., : source.shape[-1]] - source.astype(float)) ** 2))


@libktx.needs_libktx
def test_random_blocks_of_every_mode_decode_as_in_libktx():
    blocks = np.random.default_rng(0).integers(0, 256, (128 * 128, 16), np.uint8)
    is_invalid = (decode_uastc(blocks, 1).reshape(-1, 16, 4) == MAGENTA).all(axis=(1, 2))
    assert 0.03 < is_invalid.mean() < 0.04  # the reserved mode, and partitions past their tables' ends
    blocks[is_invalid] = blocks[np.argmin(is_invalid)]  # libktx refuses a whole file for one of them
    assert set(MODE_OF_BYTE[blocks[:, 0]]) == set(range(len(MODES)))
    assert np.array_equal(decode(blocks), libktx.decode(file_of(blocks))[0])


@libktx.needs_libktx
@pytest.mark.parametrize("name", ["ldr-rgb-diffuse", "ldr-rgb-metalrough", "ldr-rgba-base", "ldr-l-occlusion"])
def test_every_target_is_about_as_good_as_from_libktx(assets, name):
    image = Image.open(assets / f"images/{name}.png").convert("RGBA" if "rgba" in name else "RGB")
    source = np.array(image.crop((384, 384, 640, 640)))
    ours, theirs = file_of(encode(source)), libktx.encode_uastc([source], True, level=2)
    for target in libktx.TARGETS:
        kept = source[..., :3] if target in ("etc1", "bc1") else source
        gap = psnr(libktx.decode(ours, target)[0], kept) - psnr(libktx.decode(theirs, target)[0], kept)
        assert gap > -0.6, target


@libktx.needs_libktx
def test_borrowed_heads_have_hints_that_suit_etc():
    source = grainy(channels=4)
    plain, cheap = (libktx.decode(file_of(encode(source, rate=rate)), "etc2")[0] for rate in (0, 3))
    assert psnr(cheap, source) > psnr(plain, source) - 1.5


@pytest.mark.parametrize("rate", [0, 200])
@pytest.mark.parametrize("quality", QUALITIES)
def test_flat_blocks_and_the_ends_of_alpha_are_exact(quality, rate):
    random = np.random.default_rng(1)
    source = grainy(64, 4)
    source[:48, :, 3] = random.choice([0, 1, 90, 254, 255], (48, 64))
    source[:8, :, 3], source[8:16, :, :3] = 255, source[8:16, :, :1]
    source[48:] = random.integers(0, 256, (4, 16, 4)).repeat(4, axis=0).repeat(4, axis=1)
    decoded, is_end = decode(encode(source, quality, rate=rate)), np.isin(source[..., 3], (0, 255))
    assert np.array_equal(decoded[48:], source[48:])
    assert np.array_equal(decoded[is_end, 3], source[is_end, 3])


@pytest.mark.parametrize("rate", [0, 1000])
def test_the_ends_of_alpha_are_exact_however_little_they_weigh(rate):
    random = np.random.default_rng(5)
    source = random.choice([0, 1, 128, 254, 255], (64, 64, 4)).astype(np.uint8)
    importance = Importance((1, 1, 1, 0.01), random.random((64, 64), np.float32) ** 8 + np.float32(1e-6), 8.0)
    decoded, is_end = decode(encode(source, importance=importance, rate=rate)), np.isin(source[..., 3], (0, 255))
    assert np.array_equal(decoded[is_end, 3], source[is_end, 3])


@libktx.needs_libktx
def test_flat_blocks_stay_close_in_etc():
    source = np.random.default_rng(2).integers(0, 256, (16, 16, 3), np.uint8).repeat(4, axis=0).repeat(4, axis=1)
    ours, theirs = file_of(encode(source)), libktx.encode_uastc([source], True)
    assert psnr(libktx.decode(ours, "etc1")[0], source) > psnr(libktx.decode(theirs, "etc1")[0], source) - 0.1


def test_a_higher_rate_gives_fewer_bytes_and_more_error():
    source = grainy(256)
    curve = [encode(source, rate=rate) for rate in (0, 2, 10, 50, 500)]
    sizes, qualities = [bits_per_texel(each) for each in curve], [psnr(decode(each), source) for each in curve]
    assert sizes == sorted(sizes, reverse=True) and qualities == sorted(qualities, reverse=True)
    assert sizes[0] > 5 and sizes[-1] < 1.5


def test_texels_without_weight_cost_nothing():
    source, weights = grainy(), np.ones((128, 128), np.float32)
    weights[:, 62:] = 0
    spoiled = source.copy()
    spoiled[:, 62:] = np.random.default_rng(3).integers(0, 256, (128, 66, 3))
    whole, half = encode(source, rate=1), encode(spoiled, importance=Importance(texels=weights), rate=1)
    assert bits_per_texel(half) < 0.56 * bits_per_texel(whole)
    assert psnr(decode(half)[:, 60:62], source[:, 60:62]) > psnr(decode(whole)[:, 60:62], source[:, 60:62]) - 0.5


def test_a_channel_without_weight_leaves_more_for_the_others():
    source = grainy()
    source[..., 2] = np.random.default_rng(4).integers(0, 256, (128, 128))
    plain, weighted = decode(encode(source)), decode(encode(source, importance=Importance((1, 1, 0, 0))))
    assert psnr(weighted, source[..., :2]) > psnr(plain, source[..., :2]) + 2


def test_filtering_keeps_the_means_of_blocks():
    def bias(filtering):
        blocks = encode(source, importance=Importance(filtering=filtering), rate=30)
        misses = decode_uastc(blocks, 32, AS_GPU)[..., :3] - source.astype(float)
        return misses.reshape(32, 4, 32, 4, 3).mean(axis=(1, 3)).std()

    source = grainy()
    assert bias(16.0) < 0.5 * bias(0.0)


def test_the_bytes_do_not_depend_on_threads():
    source = np.tile(grainy(), (5, 8, 1))
    together = encode(source, "fast", rate=10)
    set_thread_limit(1)
    try:
        assert np.array_equal(encode(source, "fast", rate=10), together)
    finally:
        set_thread_limit(0)


@libktx.needs_libktx
def test_where_bias_counts_blocks_keep_their_colors_as_bc7():
    def shift(filtering):
        blocks = encode(picture(128, 128, 3)[0], importance=Importance(filtering=filtering))
        misses = libktx.decode(file_of(blocks), "bc7")[0].astype(float) - decode_uastc(blocks, 32, AS_GPU)
        return np.abs(misses[..., :3].reshape(32, 4, 32, 4, 3).mean(axis=(1, 3))).mean()

    assert shift(12.0) < 0.4 * shift(0.0)

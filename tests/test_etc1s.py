"""The ETC1S encoder, and the BasisLZ coding of its blocks."""

import heapq
import struct
import time

import libktx
import numpy as np
import pytest
from mipscope.core import InputError
from mipscope.core.base.tasks import drain, set_thread_limit
from mipscope.core.texture.codecs.decode import decode_level
from mipscope.core.texture.codecs.encode import LevelEncoder, encode_chains, encode_levels
from mipscope.core.texture.codecs.trial import round_trip
from mipscope.core.texture.containers.basis_lz.alphabets import MAX_CODEBOOK
from mipscope.core.texture.containers.basis_lz.huffman import code_lengths
from mipscope.core.texture.containers.headers import FileBytes
from mipscope.core.texture.containers.ktx2 import ktx2_pieces, read_ktx2
from mipscope.core.texture.encoded_chain import EncodedChain
from mipscope.core.texture.formats import FORMATS
from mipscope.core.texture.importance import Importance
from PIL import Image
from waves import picture


def encoders(levels, rate=0.0, quality="balanced", importance=None):
    format = FORMATS["etc1s-alpha" if levels[0].shape[2] == 4 else "etc1s"]
    return [LevelEncoder(level, format, False, quality, importance, rate) for level in levels]


def encoded(levels, *arguments, **keywords):
    """Return the blocks and their file."""
    chain = encoders(levels, *arguments, **keywords)
    stored = EncodedChain(chain[0].format, False, *levels[0].shape[1::-1], tuple(drain(encode_levels(chain, ""))))
    return stored, b"".join(ktx2_pieces(stored))


def opened(file):
    return read_ktx2(FileBytes(file, "some.ktx2"))


def gaps(decoded, level):
    return decoded[..., : level.shape[2]].astype(float) - level


def psnr(decoded, level):
    return 10 * np.log10(255**2 / max(np.mean(gaps(decoded, level) ** 2), 1e-6))


def photo(assets, name="hull_diff", reduction=2):
    return np.array(Image.open(assets / f"scenes/ship/textures/dutch_ship_medium_{name}_1k.jpg").reduce(reduction))


@libktx.needs_libktx
@pytest.mark.parametrize("channels", [3, 4])
@pytest.mark.parametrize(
    ("size", "quality"),
    [((1, 1), "fast"), ((4, 200), "best"), ((37, 50), "best"), ((1100, 4), "fast"), ((520, 300), "balanced")],
)
def test_libktx_and_our_reader_get_back_the_very_blocks(size, quality, channels):
    levels = picture(*size, channels)
    stored, file = encoded(levels, quality=quality)
    for index, theirs in enumerate(libktx.decode(file)):
        assert np.array_equal(theirs, decode_level(stored, index))
    assert all(map(np.array_equal, opened(file).levels, stored.levels))
    assert psnr(decode_level(stored, 0), levels[0]) > 31


@libktx.needs_libktx
@pytest.mark.parametrize("target", ["astc", "bc7", "etc2", "bc1", "bc3"])
def test_every_target_of_a_device_shows_the_picture(assets, target):
    color = photo(assets)
    level = np.dstack([color, color[::-1, :, 1]])
    _, file = encoded([level])
    wanted = color if target == "bc1" else level
    assert psnr(libktx.decode(file, target)[0], wanted) > psnr(libktx.decode(file)[0], wanted) - 1


@libktx.needs_libktx
@pytest.mark.parametrize(("name", "rate"), [("hull_diff", 42), ("hull_nor_gl", 130), ("hull_arm", 65)])
def test_it_beats_the_default_of_libktx_in_both_bytes_and_error(assets, name, rate):
    level = photo(assets, name)
    (stored, ours), theirs = encoded([level], rate), libktx.encode_etc1s([level], False)
    assert len(ours) < len(theirs)
    assert psnr(decode_level(stored, 0), level) > psnr(libktx.decode(theirs)[0], level)


def test_a_higher_rate_gives_fewer_bytes_and_more_error():
    (level, *_), curve = picture(256, 256, 3), []
    for rate in 0, 100, 400, 3000:
        stored, file = encoded([level], rate)
        curve.append((len(file), psnr(decode_level(stored, 0), level)))
    assert (np.diff(curve, axis=0) < 0).all() and curve[-1][0] < curve[0][0] / 4


def test_blocks_by_themselves_are_at_least_as_good_as_in_a_file():
    level = picture(128, 128, 4)[0]
    gain = psnr(round_trip(encoders([level])[0], level), level) - psnr(decode_level(encoded([level], 20)[0], 0), level)
    assert 1 < gain < 3


def test_noise_fills_the_codebooks_and_no_more():
    level = np.random.default_rng(0).integers(0, 192, (200, 200, 4), np.uint8).repeat(4, 0).repeat(4, 1)
    level += np.random.default_rng(1).integers(0, 64, (800, 800, 1), np.uint8)
    stored, file = encoded([level], 0.01, "fast")
    sizes = struct.unpack_from("<2H", file, struct.unpack_from("<Q", file, 64)[0])
    assert 0.45 * MAX_CODEBOOK < min(sizes) <= max(sizes) <= MAX_CODEBOOK
    assert np.array_equal(opened(file).levels[0], stored.levels[0])


def test_a_mask_stays_black_and_white():
    y, x = np.mgrid[:128, :128]
    level = picture(128, 128, 4)[0]
    level[..., 3] = np.where(np.sin(x / 5) * np.cos(y / 7) > 0.2, 255, 0)
    assert np.array_equal(decode_level(encoded([level])[0], 0)[..., 3], level[..., 3])


def test_one_odd_block_in_a_large_image_keeps_its_color():
    level = np.random.default_rng(0).integers(90, 110, (1024, 1024, 1), np.uint8).repeat(3, 2)
    level[500:504, 300:304] = 250, 20, 30
    assert np.abs(gaps(decode_level(encoded([level], 100, "fast")[0], 0), level)[500:504, 300:304]).max() <= 5


def test_blocks_without_weight_take_next_to_no_bits():
    level, weights = picture(256, 1024, 3)[0][:512], np.zeros((512, 256), np.float32)
    weights[:128, :128] = 1
    stored, file = encoded([level], 30, importance=Importance(texels=weights))
    seen = level[:128, :128].copy()
    alone, small_file = encoded([seen], 30)
    assert len(file) < 1.15 * len(small_file)
    assert psnr(decode_level(stored, 0)[:128, :128], seen) > psnr(decode_level(alone, 0), seen) - 0.2
    assert len(encoded([level], importance=Importance(texels=0 * weights))[1]) < 400


def test_texels_without_weight_do_not_bend_their_block():
    level, weights = np.full((16, 16, 3), (200, 60, 40), np.uint8), np.ones((16, 16), np.float32)
    level[::2], weights[::2] = (0, 255, 255), 0
    stored, _ = encoded([level], importance=Importance(texels=weights))
    assert np.abs(gaps(decode_level(stored, 0), level)[1::2]).max() <= 4


def test_a_channel_that_is_read_alone_comes_out_as_well_as_gray():
    level = picture(128, 128, 3)[0]
    green = level[..., 1:2]
    stored, _ = encoded([level], 10, importance=Importance((0, 1, 0, 0)))
    gray, _ = encoded([green.repeat(3, 2)], 30)
    assert psnr(decode_level(stored, 0)[..., 1:], green) == pytest.approx(psnr(decode_level(gray, 0), green), abs=0.2)


def test_filtering_trades_noise_for_less_bias_in_as_many_bytes(assets):
    level, results = photo(assets, "sails_diff"), []
    for rate, filtering in (20, 0), (60, 4):
        stored, file = encoded([level], rate, importance=Importance(filtering=filtering))
        biases = gaps(decode_level(stored, 0), level).reshape(32, 16, 32, 16, 3).mean((1, 3))
        results.append((len(file), biases.std()))
    (plain_bytes, plain_bias), (size, bias) = results
    assert size < plain_bytes and bias < plain_bias / 2


def test_images_come_out_the_same_alone_and_together_on_any_threads():
    chains = [encoders(picture(300, 260, 4)), encoders(picture(64, 64, 3), 50), []]
    chains.insert(1, [LevelEncoder(level, FORMATS["bc1"], True, "fast") for level in picture(16, 16, 3)])
    try:
        set_thread_limit(3)
        together = drain(encode_chains(chains, ""))
        set_thread_limit(1)
        alone = [drain(encode_levels(chain, "")) for chain in chains]
    finally:
        set_thread_limit(0)
    assert [b"".join(levels) for levels in together] == [b"".join(levels) for levels in alone]


def test_code_lengths_are_as_short_as_huffmans_and_keep_to_their_limit():
    counts = np.random.default_rng(0).integers(0, 500, 300)
    heap, bits = sorted(counts[counts > 0].tolist()), 0
    while len(heap) > 1:
        joined = heapq.heappop(heap) + heapq.heappop(heap)
        heapq.heappush(heap, joined)
        bits += joined
    assert code_lengths(counts, 32) @ counts == bits
    limited = code_lengths(2 ** np.arange(30))
    assert limited.max() == 16 and (0.5**limited).sum() == 1


@pytest.mark.parametrize("channels", [3, 4])
def test_fuzzed_files_open_or_are_refused_at_once(channels):
    original, rng = np.frombuffer(encoded(picture(72, 600, channels), 300)[1], np.uint8), np.random.default_rng(0)
    opened(original.tobytes())
    causes, started = set(), time.process_time()
    for attempt in range(1000):
        data = original[: rng.integers(100, len(original)) if attempt % 9 == 0 else None].copy()
        places = rng.integers(28, min(len(data), 800 if attempt % 2 else 9999), rng.integers(1, 4))
        data[places] = rng.choice([0, 1, 128, 255, *rng.integers(0, 256, 4)], len(places))
        try:
            assert decode_level(opened(data.tobytes()), 0).shape == (600, 72, 4)
            causes.add("none")
        except InputError as error:
            causes.add(str(error).removeprefix('"some.ktx2" is damaged: ').split(".")[0])
    assert {"none", "its codebooks cannot be decoded", "level 0 cannot be decoded"} <= causes
    assert time.process_time() - started < 20

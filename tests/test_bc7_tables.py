import numpy as np
import pytest
from mipscope.core.texture.codecs.bc7_blocks import Fits, pack
from mipscope.core.texture.codecs.bc7_tables import MODES, PARTITION_COUNT, SECOND_ANCHORS, SECOND_SUBSETS
from PIL import Image


def decoded(blocks):
    """Return (blocks, 16, 4), by Pillow's decoder."""
    return np.asarray(Image.frombytes("RGBA", (4, len(blocks) // 4), blocks, "bcn", 7)).reshape(-1, 16, 4)


def second_subsets(partitions):
    return (SECOND_SUBSETS[partitions, None] >> np.arange(16)) & 1


def test_the_partitions_are_a_decoders():
    """In mode 1, with every index bit set and only the last endpoint white, the second subset comes out white.
    Its anchor has one bit less, and comes out gray."""
    white = sum(63 << (26 + 24 * channel) for channel in range(3))
    indices = (2**46 - 1) << 82
    numbers = np.arange(PARTITION_COUNT)
    blocks = b"".join((0b10 | (number << 2) | white | indices).to_bytes(16, "little") for number in numbers.tolist())
    reds = decoded(blocks)[..., 0]
    assert np.array_equal(reds > 0, second_subsets(numbers))
    assert np.array_equal(np.argmax((reds > 0) & (reds < 200), axis=1), SECOND_ANCHORS)


@pytest.mark.parametrize("mode", MODES, ids=lambda mode: f"mode {mode.number}")
def test_a_packed_fit_decodes_to_its_lines(mode):
    rng, count = np.random.default_rng(mode.number), 4 * PARTITION_COUNT
    partitions = np.arange(count) % 2**mode.partition_bits
    endpoints = rng.integers(0, 256, (count, 4, 4))
    indices = rng.integers(0, mode.steps + 1, (count, 16))
    words = (indices.astype(np.uint64) << np.arange(0, 64, 4, dtype=np.uint64)).sum(axis=1)
    fits = Fits.none(count)
    fits.modes[:], fits.partitions[:], fits.endpoints[:], fits.indices[:] = mode.number, partitions, endpoints, words
    found = decoded(pack(fits, np.full(count, 77, np.uint8)).tobytes())

    starts = 2 * second_subsets(partitions) if mode.subsets == 2 else np.zeros((count, 16), int)
    start, end = (endpoints[np.arange(count)[:, None], starts + side] for side in (0, 1))
    expected = start + (end - start) * (indices / mode.steps)[..., None]
    if mode.number != 6:
        expected[..., 3] = 77 if mode.number == 5 else 255
    assert np.abs(found - expected).max() < 5  # endpoints lose up to 3, and the format's steps are not quite even

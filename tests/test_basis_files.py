"""Basis Universal in KTX2, against the files that libktx writes and what it makes of ours."""

import struct

import libktx
import numpy as np
import pytest
from mipscope.core.texture.containers.ktx2 import ktx2_pieces
from mipscope.core.texture.containers.reading import read_container

pytestmark = libktx.needs_libktx


def picture(width, height, channels):
    """Its mips, with gradients, a flat half and some noise."""
    y, x = np.mgrid[:height, :width]
    waves = np.stack([128 + 100 * np.sin(x / (7 + 3 * k) + y / (19 - 4 * k)) for k in range(channels)], -1)
    texels = waves + np.random.default_rng(0).normal(0, 6, (height, width, 1))
    texels[height // 2 :] = 90
    count = max(width, height).bit_length()
    return [
        texels[:: 2**k, :: 2**k][: max(1, height >> k), : max(1, width >> k)].astype(np.uint8) for k in range(count)
    ]


def opened(tmp_path, file):
    (tmp_path / "file.ktx2").write_bytes(file)
    return read_container(tmp_path / "file.ktx2")


def descriptor_of(file):
    offset, length = struct.unpack_from("<2I", file, 48)
    return file[offset : offset + length]


@pytest.mark.parametrize("channels", [3, 4])
@pytest.mark.parametrize("srgb", [True, False])
@pytest.mark.parametrize("zstd", [0, 18])
def test_uastc_is_read_and_written_as_libktx_has_it(tmp_path, channels, srgb, zstd):
    theirs = libktx.encode_uastc(picture(52, 24, channels), srgb, level=0, zstd=zstd)
    stored = opened(tmp_path, theirs)
    assert (stored.format.name, stored.srgb, stored.is_opaque) == ("uastc", srgb, channels == 3)
    ours = b"".join(ktx2_pieces(stored, zstd > 0))
    assert descriptor_of(ours) == descriptor_of(theirs)
    assert libktx.transcode(ours, "rgba") == libktx.transcode(theirs, "rgba")

"""Basis Universal in KTX2, against the files that libktx writes and what it makes of ours."""

import struct

import libktx
import numpy as np
import pytest
from mipscope.core.texture.codecs.decode import decode_level
from mipscope.core.texture.containers.ktx2 import ktx2_pieces
from mipscope.core.texture.containers.reading import read_container
from waves import picture

pytestmark = libktx.needs_libktx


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


@pytest.mark.parametrize("channels", [3, 4])
@pytest.mark.parametrize(("size", "quality"), [((4, 4), 128), ((52, 24), 1), ((37, 50), 255), ((512, 300), 128)])
def test_etc1s_is_read_and_written_as_libktx_has_it(tmp_path, channels, size, quality):
    srgb = quality == 128
    theirs = libktx.encode_etc1s(picture(*size, channels), srgb, quality)
    stored = opened(tmp_path, theirs)
    assert (stored.format.channels, stored.srgb) == (channels, srgb)
    for index, level in enumerate(libktx.decode(theirs)):
        assert np.array_equal(decode_level(stored, index), level)
    ours = b"".join(ktx2_pieces(stored))
    assert descriptor_of(ours) == descriptor_of(theirs)
    assert libktx.transcode(ours, "etc2") == libktx.transcode(theirs, "etc2")
    assert len(ours) < 1.1 * len(theirs)

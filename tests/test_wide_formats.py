"""Formats of 16 and 32 bits a channel, and KTX2 files whose code differs from their transfer function."""

import struct

import driver
import numpy as np
import pytest
from mipscope.core.base.tasks import drain
from mipscope.core.texture.codecs.decode import decode_level
from mipscope.core.texture.codecs.encode import LevelEncoder, encode_levels
from mipscope.core.texture.containers.dds import dds_pieces
from mipscope.core.texture.containers.ktx2 import ktx2_pieces
from mipscope.core.texture.containers.reading import read_container
from mipscope.core.texture.encoded_chain import EncodedChain
from mipscope.core.texture.formats import FORMATS
from mipscope.core.texture.mips.chain import MipChain
from mipscope.core.texture.mips.transfer import full_scale
from pytest import approx

WIDE = {"r16": "uint16", "rgba16": "uint16", "r32f": "float32", "rgba32f": "float32"}


def random_levels(name):
    rng, format = np.random.default_rng(0), FORMATS[name]
    shape = 6, 11, format.channels
    pixels = rng.normal(0, 1e5, shape) if format.is_float else rng.integers(0, full_scale(format.dtype) + 1, shape)
    return MipChain.build(pixels.astype(format.dtype), srgb=False).levels


def encoded(name, levels, srgb=False):
    blocks = drain(encode_levels([LevelEncoder(level, FORMATS[name], srgb, "fast") for level in levels], ""))
    return EncodedChain(FORMATS[name], srgb, levels[0].shape[1], levels[0].shape[0], tuple(blocks))


def saved(path, pieces):
    path.write_bytes(b"".join(pieces))
    return path


@pytest.mark.parametrize("container", ["dds", "ktx2"])
@pytest.mark.parametrize("name", WIDE)
def test_every_bit_reaches_the_driver_and_our_decoder(tmp_path, name, container):
    levels, channels = random_levels(name), FORMATS[name].channels
    pieces = {"dds": dds_pieces, "ktx2": ktx2_pieces}[container](encoded(name, levels))
    path = saved(tmp_path / f"wide.{container}", pieces)
    for index, (level, theirs) in enumerate(zip(levels, driver.decode(path), strict=True)):
        ours = decode_level(read_container(path), index)
        assert ours.dtype == WIDE[name] and np.array_equal(ours[..., :channels], level)
        assert theirs[..., :channels] / 255 * full_scale(level.dtype) == approx(level, rel=1e-6)


@pytest.mark.parametrize(
    ("name", "pixel_format"),  # flags, D3DFORMAT, bits and red mask, as DirectXTex's DDS.h gives them
    [
        ("r16", (0x20000, 0, 16, 0xFFFF)),
        ("rgba16", (4, 36, 0, 0)),
        ("r32f", (4, 114, 0, 0)),
        ("rgba32f", (4, 116, 0, 0)),
    ],
)
def test_the_legacy_header_names_them(tmp_path, name, pixel_format):
    levels = random_levels(name)
    path = saved(tmp_path / "wide.dds", dds_pieces(encoded(name, levels), legacy=True))
    assert struct.unpack_from("<4I", path.read_bytes(), 80) == pixel_format
    assert np.array_equal(decode_level(read_container(path), 0)[..., : FORMATS[name].channels], levels[0])


@pytest.mark.parametrize(
    ("name", "srgb", "srgb_code", "code"),
    [
        ("bc7", True, None, 146),
        ("bc7", False, None, 145),
        ("bc7", True, False, 145),
        ("rgba8", False, True, 43),
        ("bc4", False, True, 139),
    ],
)
def test_a_forced_code_keeps_the_true_transfer_function(tmp_path, name, srgb, srgb_code, code):
    path = saved(tmp_path / "forced.ktx2", ktx2_pieces(encoded(name, random_levels(name), srgb), False, srgb_code))
    assert struct.unpack_from("<I", path.read_bytes(), 12) == (code,)
    assert read_container(path).srgb is srgb

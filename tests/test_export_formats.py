"""Every format and container, read back by decoders that share nothing with the writer."""

import json
import shutil
import struct
import subprocess

import building
import checkout
import numpy as np
import OpenImageIO as oiio
import pytest
from building import flat
from driver import decode, parse
from exporting import export_file, export_pixels
from mipscope.core.base.tasks import set_thread_limit
from mipscope.core.export.settings import QUALITIES
from mipscope.core.texture.codecs.decode import decode_level
from mipscope.core.texture.containers.ktx2 import descriptor
from mipscope.core.texture.containers.reading import read_container
from mipscope.core.texture.formats import FORMATS, WRITTEN_FORMATS
from mipscope.core.texture.mips.transfer import full_scale
from PIL import Image
from pytest import approx

DRIVER_FORMATS = [name for name in WRITTEN_FORMATS if FORMATS[name].family != "basis"]  # which needs transcoding
DDS_FORMATS = [name for name in WRITTEN_FORMATS if FORMATS[name].dxgi]
# In dB, on `painting`: fast, balanced, best. A drop fails.
BASELINES = json.loads((checkout.ROOT / "tests/data/psnr.json").read_text())


def painting():
    """Soft color, hard edges and grain, in no whole number of any block."""
    pixels = building.smooth(128, 4, cells=5)[:91, :127].astype(int)
    pixels[20:50, 33:70, :3] = 250, 220, 20
    return (pixels + np.random.default_rng(1).integers(-2, 3, (91, 127, 1))).clip(0, 255).astype(np.uint8)


def psnr(first, second):
    return 10 * np.log10(255**2 / max(np.mean((first - second) ** 2.0), 1e-4))


def source_for(name):
    return painting()[..., :3] if name == "bc1a" else painting()


@pytest.mark.parametrize(
    ("name", "container"), [(n, "ktx2") for n in DRIVER_FORMATS] + [(n, "dds") for n in DDS_FORMATS]
)
def test_the_driver_reads_every_level(tmp_path, name, container):
    channels = FORMATS[name].channels
    plain = decode(export_pixels(tmp_path, source_for(name), role="data", format="rgba8", container=container))
    path = export_pixels(tmp_path, source_for(name), role="data", format=name, container=container)
    theirs, stored = decode(path), read_container(path)
    assert [level.shape for level in theirs] == [level.shape for level in plain]
    assert psnr(theirs[0][..., :channels], plain[0][..., :channels]) > BASELINES[name][1] - 0.1
    for index, level in enumerate(theirs):
        assert level[..., :channels].mean(axis=(0, 1)) == approx(plain[index][..., :channels].mean(axis=(0, 1)), abs=20)
        assert decode_level(stored, index) * (255 / full_scale(FORMATS[name].dtype)) == approx(level, abs=2.01)


def measure_quality(folder, name):
    source, channels = source_for(name), FORMATS[name].channels - (name == "bc1a")
    files = (export_pixels(folder, source, role="data", format=name, quality=quality) for quality in QUALITIES)
    return [psnr(decode(path)[0][..., :channels], source[..., :channels]) for path in files]


@pytest.mark.parametrize("name", DRIVER_FORMATS)
def test_quality_baselines(tmp_path, name):
    assert min(np.subtract(measure_quality(tmp_path, name), BASELINES[name])) > -0.1


def test_the_albedo_reaches_its_quality(assets, cli, tmp_path):
    source = assets / "images/ldr-rgb-diffuse.png"
    assert cli("export", source, "--out", tmp_path, "--format", "bc7")[0] == 0
    decoded = np.array(Image.open(tmp_path / "ldr-rgb-diffuse.dds"), float)
    assert psnr(decoded[..., :3], np.array(Image.open(source).convert("RGB"))) > 53
    assert decoded[..., 3].min() == 255


@pytest.mark.parametrize("legacy", [False, True])
@pytest.mark.parametrize("name", ["bc1", "bc2", "bc3", "bc4", "bc5", "bc7", "rgba8"])
def test_openimageio_reads_dds(tmp_path, name, legacy):
    expected = decode(export_pixels(tmp_path, painting(), role="data", format=name))
    path = export_pixels(tmp_path, painting(), role="data", format=name, legacy_dds=legacy and name != "bc7")
    for index, level in enumerate(expected):
        theirs, channels = oiio.ImageBuf(str(path), 0, index), FORMATS[name].channels
        theirs.read(0, index, force=True)
        assert theirs.get_pixels(oiio.UINT8)[..., :channels] == approx(level[..., :channels], abs=2.01)
        oiio.ImageCache().invalidate_all(True)
    assert decode_level(read_container(path), 0) == approx(expected[0], abs=2.01)


@pytest.mark.skipif(not (checkout.ROOT / ".venv-node").is_dir(), reason="ktx-parse is not installed; .ci/run does that")
@pytest.mark.parametrize("zstd", [False, True])
def test_ktx_parse_reads_ktx2(tmp_path, zstd):
    script = """import {read} from 'ktx-parse'; import fs from 'fs';
        const file = read(fs.readFileSync(process.argv[1])), described = file.dataFormatDescriptor[0];
        console.log(JSON.stringify([file.vkFormat, file.supercompressionScheme, file.keyValue.KTXorientation,
            described.transferFunction, described.samples.map(s => [s.bitOffset, s.channelType]),
            file.levels.map(level => Buffer.from(level.levelData).toString('hex'))]));"""
    plain = parse(export_pixels(tmp_path, painting(), format="etc2-rgba"))
    command = [
        "node",
        "--input-type=module",
        "-e",
        script,
        export_pixels(tmp_path, painting(), format="etc2-rgba", zstd=zstd),
    ]
    *facts, levels = json.loads(subprocess.check_output(command, cwd=checkout.ROOT / ".venv-node"))
    assert facts == [152, 2 * zstd, "rd", 2, [[0, 0x1F], [64, 2]]]
    inflate = pytest.importorskip("zstandard").decompress if zstd else bytes
    assert [inflate(bytes.fromhex(level)) for level in levels] == plain.levels


def test_our_descriptors_equal_those_of_valid_files(assets):
    for path in (assets / "ktx2").iterdir():
        data = path.read_bytes()
        (code,), (offset, length) = struct.unpack_from("<I", data, 12), struct.unpack_from("<2I", data, 48)
        format = next(each for each in FORMATS.values() if code in each.vulkan)
        assert descriptor(format, code != format.vulkan[0]) == data[offset : offset + length], path.name


@pytest.mark.parametrize("quality", QUALITIES)
@pytest.mark.parametrize("name", ["bc1", "bc7", "astc-6x6", "etc2-rgba"])
def test_opaque_stays_opaque(tmp_path, name, quality):
    pixels = np.hstack(
        [flat((0, 0, 0), 24), flat((255, 0, 0), 24), flat((255, 255, 255), 24), building.noise(24) // 40]
    )
    levels = decode(export_pixels(tmp_path, pixels, format=name, quality=quality))
    assert all(level[..., 3].min() == 255 for level in levels)
    assert levels[0][:, :72, :3] == approx(pixels[:, :72], abs=0.01 if name != "etc2-rgba" else 8)


def test_clear_stays_clear(tmp_path):
    for level in decode(export_pixels(tmp_path, flat((255, 255, 255, 0), 8), format="bc7")):
        assert level == approx(flat((255, 255, 255, 0), len(level)))


@pytest.mark.parametrize("name", ["bc1", "bc7", "astc-8x8"])
def test_partial_blocks_keep_a_flat_color(tmp_path, name):
    levels = decode(export_pixels(tmp_path, flat((255, 128, 0), 10, 6), format=name))
    assert [level.shape[1::-1] for level in levels] == [(10, 6), (5, 3), (2, 1), (1, 1)]
    assert all(level - (255, 128, 0, 255) == approx(0, abs=1.1) for level in levels)


def test_a_dds_has_the_sizes_that_its_format_implies(tmp_path):
    assert export_pixels(tmp_path, flat((1, 2, 3), 512, 384), format="bc3").stat().st_size == 148 + 262_192
    assert list(map(len, parse(export_pixels(tmp_path, flat((1, 2, 3), 16, 4), format="bc1")).levels)) == [
        32,
        16,
        8,
        8,
        8,
    ]
    for name, flag, size in ("bc7", 0x80000, 4096), ("rgba8", 0x8, 256):
        flags, _, _, stated = struct.unpack_from(
            "<4I", export_pixels(tmp_path, flat((1, 2, 3), 64), format=name).read_bytes(), 8
        )
        assert (flags & 0x80008, stated) == (flag, size)


def test_ktx2_levels_are_aligned_and_smallest_first(tmp_path):
    data = export_pixels(tmp_path, building.noise(16), format="bc7", container="ktx2").read_bytes()
    offsets, lengths, _ = np.frombuffer(data, "<u8", 15, 80).reshape(5, 3).T.tolist()
    assert lengths == [256, 64, 16, 16, 16] and offsets == sorted(offsets, reverse=True)
    assert not any(offset % 16 for offset in offsets) and offsets[0] + 256 == len(data)


@pytest.mark.parametrize("container", ["dds", "ktx2"])
def test_the_top_row_comes_first(tmp_path, container):
    pixels = flat((0, 0, 255), 8)
    pixels[0, 0] = 255, 0, 0
    assert parse(export_pixels(tmp_path, pixels, format="rgba8", container=container)).levels[0][:4] == b"\xff\0\0\xff"


def test_a_flat_normal_survives_bc5(tmp_path):
    for level in decode(export_pixels(tmp_path, flat((204, 128, 230), 8), role="normal")):
        assert level[..., :2] - (204, 128) == approx(0, abs=1.01)


def test_wild_floats_are_clamped_in_bc6h(tmp_path, cli):
    oiio.ImageBuf(np.repeat(np.float32([-0.001, -2, np.nan, 1e5]), 12).reshape(4, 4, 3)).write(
        str(tmp_path / "wild.exr")
    )
    code, _, said = cli("export", tmp_path / "wild.exr", "--out", tmp_path, "--format", "bc6h")
    assert code == 0 and "clamped" in said
    assert all(((level >= 0) & (level <= 65504 * 255)).all() for level in decode(tmp_path / "wild.dds"))


def test_hdr_survives_bc6h(tmp_path):
    sky = 2 ** (building.smooth(32, 1, cells=2).repeat(3, axis=2) / np.float32(32) - 2)
    oiio.ImageBuf(sky).write(str(tmp_path / "sky.exr"))
    assert decode(export_file(tmp_path / "sky.exr"))[0][..., :3] / 255 == approx(sky, rel=0.06)


def test_srgb_is_decoded_for_a_format_that_cannot_say_so(tmp_path):
    assert decode(export_pixels(tmp_path, flat((188, 188, 188), 4), format="bc4"))[0][..., 0] == approx(128, abs=1)


@pytest.mark.parametrize("name", ["bc1", "bc7", "astc-5x4"])
def test_threads_do_not_change_the_bytes(tmp_path, name):
    files = []
    for threads in 1, 3:
        set_thread_limit(threads)
        files.append(
            export_pixels(tmp_path, building.smooth(700, 4, cells=40), format=name, quality="fast").read_bytes()
        )
        shutil.rmtree(tmp_path / "out")
    set_thread_limit(0)
    assert files[0] == files[1]

import json
import struct

import building
import numpy as np
import pytest
import zstandard
from driver import decode
from exporting import export_pixels
from mipscope.core import InputError
from mipscope.core.texture.codecs.decode import decode_chain, decode_level
from mipscope.core.texture.codecs.explain import block_at
from mipscope.core.texture.containers.reading import read_container
from PIL import Image
from pytest import approx


def test_every_dds_matches_another_decoders_picture(assets):
    paths = sorted((assets / "dds").glob("*.dds"))
    assert len(paths) > 30
    for path in paths:
        stored, theirs = (
            read_container(path),
            np.array(Image.open(path.parent / "decoded" / f"{path.stem}.png").convert("RGBA")),
        )
        ours, channels = decode_level(stored, 0), stored.format.channels
        if "BC3n" in path.name:  # only its role says that it is a normal map
            ours, channels = decode_chain(stored, True, False).levels[0][::-1], 2
        ours = ours.clip(0, 1) * 255 if stored.format.is_float else ours.astype(float)
        weight = theirs[..., 3:] / 255 if stored.is_premultiplied else 1
        assert (np.abs(ours - theirs) * weight)[..., :channels].max() <= 3, path.name
        assert len(decode_chain(stored, False, True).levels) == len(stored.levels)


def test_every_ktx2_opens_or_names_what_it_is(assets, cli, tmp_path):
    for path in (assets / "ktx2").iterdir():
        code, printed, said = cli("inspect", path, "--json", "--extract", tmp_path)
        if "array" in path.name:
            assert code == 2 and "is an array" in said
            continue
        levels = decode(path)
        assert len(json.loads(printed)["levels"]) == len(levels)
        for index, level in enumerate(levels):
            assert np.abs(np.array(Image.open(tmp_path / f"{path.stem}.mip{index}.png")) - level).max() <= 2.01


def patched(path, offset, layout, *values):
    data = bytearray(path.read_bytes())
    struct.pack_into(layout, data, offset, *values)
    path.write_bytes(data)


def bomb(path):
    payload = zstandard.compress(bytes(200_000_000))
    patched(path, 80, "<2Q", path.stat().st_size, len(payload))
    path.write_bytes(path.read_bytes() + payload)


@pytest.mark.parametrize(
    ("container", "damage", "words"),
    [
        ("dds", lambda path: path.write_bytes(path.read_bytes()[:300]), "cut off within level 0"),
        ("dds", lambda path: path.write_bytes(path.read_bytes()[:60]), "cut off within its header"),
        ("dds", lambda path: path.write_bytes(b""), "not a DDS"),
        ("dds", lambda path: patched(path, 12, "<I", 2**31), "Use sides from 1"),
        ("dds", lambda path: patched(path, 28, "<I", 200), "200 levels"),
        ("dds", lambda path: patched(path, 112, "<I", 0xFE00), "cube map"),
        ("ktx2", lambda path: patched(path, 20, "<I", 2**31), "Use sides from 1"),
        ("ktx2", lambda path: patched(path, 40, "<I", 200), "200 levels"),
        ("ktx2", lambda path: patched(path, 12, "<I", 0), "vkFormat 0"),
        ("ktx2", bomb, "more than its stated"),
    ],
)
def test_damaged_files_are_refused(cli, tmp_path, container, damage, words):
    path = export_pixels(tmp_path, building.noise(32), container=container, zstd=container == "ktx2")
    damage(path)
    code, _, said = cli("inspect", path)
    assert code == 2 and words in said and path.name in said


@pytest.mark.parametrize(
    "settings",
    [
        *({"format": name} for name in ("bc7", "bc6h", "astc-6x5", "etc2-rgba")),
        *({"format": name, "legacy_dds": True} for name in ("bc3", "rgba8")),
        *({"format": name, "zstd": True} for name in ("eac-rg", "rgba16f")),
    ],
    ids=str,
)
def test_fuzzed_files_open_or_are_refused(tmp_path, settings):
    path, rng = export_pixels(tmp_path, building.noise(13, 4), **settings), np.random.default_rng(0)
    original, outcomes = np.frombuffer(path.read_bytes(), np.uint8), set()
    for attempt in range(250):
        data = original[: rng.integers(len(original)) if attempt % 9 == 0 else None].copy()
        places = rng.integers(0, min(len(data), 200 if attempt % 2 else 9999) or 1, rng.integers(1, 6))[: len(data)]
        data[places] = rng.choice([0, 1, 2, 127, 128, 255, *rng.integers(0, 256, 4)], len(places))
        path.write_bytes(data)
        try:
            outcomes.add(len(decode_chain(read_container(path), False, True).levels) > 0)
        except InputError as error:
            outcomes.add(False)
            assert path.name in str(error)
    assert outcomes == {True, False}


def test_a_bc1_block_is_taken_apart(tmp_path):
    pixels = building.flat((255, 0, 0), 8)
    pixels[4:, 6:] = 0, 0, 255
    block = block_at(read_container(export_pixels(tmp_path, pixels, format="bc1")), 0, 0.99, 0.01)
    assert block.texel == (3, 3)
    assert block.palette[:, :3] == approx(np.array([(255, 0, 0), (0, 0, 255), (170, 0, 85), (85, 0, 170)]))
    assert block.indices.tolist() == [[0, 0, 1, 1]] * 4 and np.array_equal(block.palette[block.indices], block.texels)

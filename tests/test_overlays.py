import json

import building
import numpy as np
import pytest
from building import blank_image, camera, quad, values
from mipscope.core.present.catalog import OVERLAYS
from mipscope.core.present.paint import pack_colors, ramp_table
from mipscope.core.render.shading.difference import color_difference
from mipscope.core.texture.sampling.settings import Sampler
from PIL import Image
from pytest import approx

# Machado, Oliveira and Fernandes 2009, at full severity.
PROTANOPIA = [[0.152, 1.053, -0.205], [0.115, 0.786, 0.099], [-0.004, -0.048, 1.052]]
DEUTERANOPIA = [[0.367, 0.861, -0.228], [0.280, 0.673, 0.047], [-0.012, 0.043, 0.969]]


def test_values_of_a_stretched_quad(scene):
    quad(blank_image(256), uvs=building.SQUARE * (4, 0.75))
    camera()
    expected = {
        "footprint": 16,
        "anisotropy": 16 / 3,
        "lod": np.log2(3),
        "mip-level": np.log2(3),
        "reads": 48,
        "error": 0,
    }
    for name, value in expected.items():
        assert values(name) == approx(value, abs=1e-3), name
    assert values("lod", sampler=Sampler("trilinear", bias=-1)) == approx(3, abs=1e-4)


def test_helper_lanes_lie_along_the_diagonal(scene):
    quad(blank_image(4))
    camera(size=(4, 4))
    assert sorted(values("helper-lanes").ravel()) == [0] * 8 + [0.25] * 6 + [0.75] * 2


def test_mips_cure_shimmer(scene, tmp_path):
    quad(building.file_image(tmp_path / "noise.png", building.noise(512)), uvs=building.SQUARE * 0.93)
    camera()
    assert values("shimmer", sampler=Sampler("nearest")).mean() > 0.2
    assert values("shimmer", sampler=Sampler("trilinear")).mean() < 0.005


def test_diverging_lanes_read_far_too_coarse_a_level(scene):
    quad(blank_image(64))
    camera()
    broken = values("mip-level", diverge=True) > 2
    assert 0.01 < broken.mean() < 0.2 and values("mip-level").max() == 0


def test_encoding_and_difference_follow_the_srgb_curve():
    first, second = np.random.default_rng(0).random((2, 5003, 4), np.float32) ** 3
    assert pack_colors(first, True).view(np.uint8).reshape(-1, 4)[:, :3] == approx(
        building.srgb_encoded(first[:, :3]) * 255, abs=0.62
    )
    gap = np.abs(building.srgb_encoded(first) - building.srgb_encoded(second))[:, :3].mean(axis=1)
    assert color_difference(first, second, True) == approx(gap, abs=1e-5)
    assert color_difference(first[:3], second[:3], False) == approx(np.abs(first - second)[:3, :3].mean(axis=1))


@pytest.mark.parametrize("eye", [np.eye(3), PROTANOPIA, DEUTERANOPIA])
def test_ramps_stay_apart_for_color_blind_eyes(eye):
    for name, overlay in OVERLAYS.items():
        if overlay.ramp:
            colors = (
                ramp_table(overlay.ramp)[:: 1000 // overlay.ramp.colors.count(" ") if overlay.ramp.banded else 250, :3]
                / 255
            )
            seen = building.srgb_encoded(np.clip(building.srgb_decoded(colors) @ np.transpose(eye), 0, 1))
            assert np.linalg.norm(np.diff(seen, axis=0), axis=1).min() > 0.1, name


def test_render_writes_every_overlay_with_a_legend_and_raw_values(scene, cli, tmp_path):
    pixels = building.flat((255, 255, 255), 128)
    pixels[:64] = 255, 0, 0
    quad(building.file_image(tmp_path / "flag.png", pixels))
    camera(ortho_scale=2, size=(65, 64))
    blend, out = building.save_blend(tmp_path / "a.blend"), tmp_path / "out"
    assert cli("render", blend, "--out", out, "--raw", "--overlay", ",".join(OVERLAYS))[0] == 0
    for name in OVERLAYS:
        raw, png = building.read_exr(out / f"{name}.exr"), Image.open(out / f"{name}.png")
        assert raw.shape[:2] == (64, 65) and np.isnan(raw[0, 0]).all()
        assert png.height > png.width * 64 / 65
    assert building.read_exr(out / "filtered.exr")[[20, 44], 32, :3] == approx(
        np.array([(1, 0, 0), (1, 1, 1)]), abs=1e-4
    )
    assert building.read_exr(out / "footprint.exr")[32, 32] == approx([128 / 32.5] * 3, rel=1e-4)
    (texture,) = json.loads((out / "summary.json").read_text())["textures"]
    assert (texture["name"], texture["size"], texture["pixels"]) == ("flag.png", [128, 128], 33 * 32)

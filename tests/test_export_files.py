"""Sources, names, presets, rules and what is left on disk."""

import csv
import json

import bpy
import building
import numpy as np
import pytest
from building import Nodes, file_image, flat, noise, quad, save_blend, save_png
from driver import decode, parse
from exporting import export_file, export_pixels, manifest
from PIL import Image
from pytest import approx


def test_color_management_has_no_say(scene, cli, tmp_path):
    image = building.blank_image(8, name="gray")
    image.pixels.foreach_set(np.tile(np.float32([128, 128, 128, 255]) / 255, 64))
    image.pack()
    quad(image)
    for name, exposure in ("AgX", -6), ("Standard", 0):
        bpy.context.scene.view_settings.view_transform, bpy.context.scene.view_settings.exposure = name, exposure
        assert cli("export", save_blend(tmp_path / f"{name}.blend"), "--out", tmp_path / name)[0] == 0
    assert (tmp_path / "AgX/gray.dds").read_bytes() == (tmp_path / "Standard/gray.dds").read_bytes()
    assert parse(tmp_path / "AgX/gray.dds").srgb and decode(tmp_path / "AgX/gray.dds")[0][..., :3] == approx(128)


@pytest.mark.parametrize(
    ("mode", "name"),
    [("P", "hűtő.PNG"), ("L", "a.png"), ("LA", "a.png"), ("1", "a.png"), ("RGB", "a.jpg"), ("L", "a.jpg"),
     ("RGBA", "a.tga"), ("RGBA", "a.tif"), ("RGBA", "a.webp"), ("RGB", "a.bmp")],
)  # fmt: skip
def test_files_as_people_save_them(tmp_path, mode, name):
    path = tmp_path / "木 材" / name
    path.parent.mkdir()
    Image.fromarray(building.smooth(20, 4)).convert(mode).save(path, lossless=True, exact=True)
    plain = export_pixels(tmp_path, np.array(Image.open(path).convert("RGBA")))
    assert export_file(path).read_bytes() == plain.read_bytes()


def test_names_stay_apart_and_inside(scene, cli, tmp_path):
    for folder, color in ("a", (255, 0, 0)), ("b", (0, 0, 255)):
        quad(file_image(tmp_path / folder / "albedo.png", flat(color, 4)))
    for name in "../x", "<b>", "=1+1", "CON":
        quad(building.blank_image(4, name=name))
    out = tmp_path / "deep/out"
    assert cli("export", save_blend(tmp_path / "s.blend"), "--out", out, "--preset", "unity")[0] == 0
    assert list(out.parent.iterdir()) == [out] and len(list(out.glob("*.png"))) == 6
    with (out / "unity-import-settings.csv").open(encoding="utf-8-sig") as file:
        assert "'=1+1.png" in [row["File"] for row in csv.DictReader(file)]


def test_a_later_run_neither_takes_an_earlier_ones_name_nor_repeats_it(cli, tmp_path):
    first, second = (
        save_png(tmp_path / folder / "albedo.png", noise(8, seed=seed)) for seed, folder in enumerate("ab")
    )
    said = [cli("export", path, "--out", tmp_path / "out")[2] for path in (first, second, first)]
    assert sorted(path.name for path in (tmp_path / "out").glob("*.dds")) == ["albedo-2.dds", "albedo.dds"]
    assert ["1 unchanged" in each for each in said] == [False, False, True]
    (tmp_path / "out/albedo.dds").write_bytes(b"")
    assert "1 image" in cli("export", first, "--out", tmp_path / "out")[2]
    assert "1 image" in cli("export", first, "--out", tmp_path / "out", "--format", "bc1")[2]


def test_one_file_a_tile(assets, cli, tmp_path):
    assert cli("export", assets / "blend/33_udim.blend", "--out", tmp_path, "--max-size", 16)[0] == 0
    assert {"test.1001.dds", "test.1002.dds", "test.1011.dds", "test.1012.dds"} <= {
        path.name for path in tmp_path.iterdir()
    }


def test_sources_are_never_written_over(cli, tmp_path):
    source, other = save_png(tmp_path / "wood.png", noise(16)), save_png(tmp_path / "kept/wood.png", noise(8))
    before = source.read_bytes(), other.read_bytes()
    for out in tmp_path, tmp_path / "kept":
        code, _, said = cli("export", source, "--out", out, "--preset", "unreal", "--max-size", 4)
        assert code == 2 and "another folder" in said
    assert (source.read_bytes(), other.read_bytes()) == before


def test_one_bad_image_does_not_stop_a_batch(cli, tmp_path):
    save_png(tmp_path / "in/good.png", noise(8))
    (tmp_path / "in/junk.png").write_text("junk")
    (tmp_path / "in/._good.png").write_text("left by macOS")
    (tmp_path / "in/cut.png").write_bytes(save_png(tmp_path / "big.png", noise(128)).read_bytes()[:5000])
    code, _, said = cli("export", tmp_path / "in", tmp_path / "gone.png", "--out", tmp_path / "in/out")
    assert code == 3 and all(name in said for name in ("junk.png", "cut.png", "gone.png")) and "._good" not in said
    assert sorted(path.name for path in (tmp_path / "in/out").iterdir()) == ["good.dds", "mipscope-manifest.json"]
    assert cli("export", tmp_path / "in/junk.png", "--out", tmp_path / "none")[0] == 2


@pytest.mark.parametrize(
    ("options", "file", "format", "size"),
    [
        ("", "wood.dds", "bc7", [10, 6]),
        ("--preset desktop", "wood.dds", "bc7", [12, 8]),
        ("--preset desktop --format rgba8", "wood.dds", "rgba8", [10, 6]),
        ("--preset mobile", "wood.ktx2", "astc-6x6", [10, 6]),
        ("--preset godot --format astc-8x8", "wood.ktx2", "astc-8x8", [12, 8]),
        ("--preset three.js", "wood.ktx2", "bc7", [12, 8]),
        ("--preset unity", "wood.png", "bc7", [12, 8]),
        ("--legacy-dds", "wood.dds", "bc3", [10, 6]),
        ("--zstd", "wood.ktx2", "bc7", [10, 6]),
        ("--container png", "wood.mip0.png", "rgba8", [10, 6]),
        ("--container exr", "wood.mip0.exr", "rgba16f", [10, 6]),
    ],
)
def test_presets(cli, tmp_path, options, file, format, size):
    code, _, said = cli(
        "export", save_png(tmp_path / "wood.png", noise(10)[:6]), "--out", tmp_path / "out", *options.split()
    )
    entry = manifest(tmp_path / "out")["wood.png"]
    assert (code, entry["files"][0], entry["format"], entry["size"]) == (0, file, format, size)
    assert ("multiples of 4" in said) == (size != [10, 6])


def test_png_levels_hold_the_chain_the_right_way_up(tmp_path):
    pixels = building.smooth(16, 4)
    expected = decode(export_pixels(tmp_path, pixels, format="rgba8"))
    export_pixels(tmp_path, pixels, container="png")
    for index, level in enumerate(expected):
        assert np.array(Image.open(tmp_path / f"out/image.mip{index}.png")) == approx(level, abs=0.01)


@pytest.mark.parametrize(
    ("options", "alternative"),
    [
        ("--format astc-4x4 --container dds", "ktx2"),
        ("--preset mobile --format bc7", "astc-4x4"),
        ("--preset godot --format astc-6x6", "astc-8x8"),
        ("--preset unreal --container dds", "png"),
        ("--legacy-dds --format bc7", "BC3"),
        ("--zstd --container dds", "ktx2"),
        ("--container png --format bc1", "dds"),
    ],
)
def test_an_impossible_pair_names_the_alternative(cli, tmp_path, options, alternative):
    code, _, said = cli("export", save_png(tmp_path / "a.png", noise(4)), "--out", tmp_path / "out", *options.split())
    assert code == 2 and alternative in said and not (tmp_path / "out").exists()


def test_choices_in_the_blend_and_rules(scene, cli, tmp_path):
    cli("lesson")  # registers the properties
    images = [file_image(tmp_path / f"{name}.png", noise(32)) for name in ("locked", "small", "ruled", "palette")]
    images[0].mipscope.lock, images[1].mipscope.min_size, images[2].mipscope.format = True, 16, "bc3"
    for image in images:
        nodes = Nodes(image)
        nodes.texture.interpolation = "Closest" if image == images[3] else "Linear"
        quad(nodes)
    rules = tmp_path / "rules.toml"
    rules.write_text('[[rule]]\r\nmatch = "RULE*"\r\nrole = "Data"\r\nno-mips = true\r\n', "utf-8-sig")
    assert (
        cli("export", save_blend(tmp_path / "s.blend"), "--out", tmp_path / "out", "--max-size", 4, "--rules", rules)[0]
        == 0
    )
    assert {
        name: (e["size"][0], e["format"], e["role"], e["has_mips"]) for name, e in manifest(tmp_path / "out").items()
    } == {
        "locked.png": (32, "rgba8", "color", True),
        "palette.png": (32, "rgba8", "color", True),
        "ruled.png": (4, "bc3", "data", False),
        "small.png": (16, "bc7", "color", True),
    }


@pytest.mark.parametrize(
    ("text", "words"),
    [("match = ", "not valid TOML"), ('match = "a"', "[[rule]]"), ('[[rule]]\nrole = "data"', "no match"),
     ('[[rule]]\nmatch = "a"\nlok = true', "lock"), ('[[rule]]\nmatch = "a"\nmin_size = "big"', "whole number")],
)  # fmt: skip
def test_bad_rules_are_named(cli, tmp_path, text, words):
    (tmp_path / "rules.toml").write_text(text)
    code, _, said = cli("export", tmp_path, "--out", tmp_path, "--rules", tmp_path / "rules.toml")
    assert code == 2 and words in said and "rules.toml" in said


def test_compress_samples_the_blocks_that_export_writes(scene, cli, tmp_path):
    source = save_png(tmp_path / "wood.png", noise(64))
    quad(bpy.data.images.load(str(source)))
    building.camera()
    blend, shipped = save_blend(tmp_path / "s.blend"), tmp_path / "out/wood.dds"
    assert cli("export", blend, "--format", "bc1", "--out", shipped.parent)[0] == 0
    (tmp_path / "rules.toml").write_text('[[rule]]\nmatch = "wood"\nshipped = "out/wood.dds"')
    for options in ("--compress", "bc1"), ("--rules", tmp_path / "rules.toml"):
        assert cli("render", blend, "--out", tmp_path, "--overlay", "filtered,compression", "--raw", *options)[0] == 0
        seen = building.srgb_encoded(building.read_exr(tmp_path / "filtered.exr")[..., :3]) * 255
        assert seen == approx(decode(shipped)[0][..., :3], abs=1.1)
        gap = np.abs(seen - noise(64)).mean() / 255
        assert json.loads((tmp_path / "summary.json").read_text())["overlays"]["compression"]["mean"] == approx(
            gap, rel=0.01
        )

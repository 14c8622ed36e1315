"""What Godot's `.import` files mean, held to what Godot makes of them."""

import itertools
import re

import numpy as np
import OpenImageIO
import pytest
from engine_runs.programs import run_godot
from mipscope.core.base.errors import InputError
from mipscope.core.export.godot_import import (
    GodotImport,
    held_by_godot,
    import_path,
    read_import,
    settings_for,
    write_import,
)
from mipscope.core.texture.formats import FORMATS
from PIL import Image

# Godot's Image.Format. RGB8 and RGBF gain a channel on their way to the GPU.
GODOT_FORMATS = {0: "r8", 4: "rgba8", 5: "rgba8", 10: "rgba32f", 17: "bc1", 19: "bc3", 21: "bc5", 22: "bc7", 24: "bc6h"}
GODOT_FORMATS |= {23: "bc6h", 28: "eac-rg", 30: "etc2-rgb", 31: "etc2-rgba", 35: "astc-4x4", 36: "astc-4x4"}
LIST_TEXTURES = """extends SceneTree
func _initialize():
	for file in DirAccess.get_files_at("res://"):
		var settings = ConfigFile.new()
		if file.ends_with(".import") and settings.load("res://" + file) == OK:
			for path in settings.get_value("deps", "dest_files"):
				var texture = CompressedTexture2D.new()
				texture.load(path)
				var image = texture.get_image()
				prints("HELD", file.get_basename(), path.get_basename().get_extension(), image.get_format(),
					image.get_width(), image.get_height(), image.has_mipmaps())
	quit()
"""


def imported_by_godot(folder):
    """Return the format, size and has-mips of each image, by its name and whether it is for phones."""
    (folder / "project.godot").write_text("[rendering]\ntextures/vram_compression/import_etc2_astc=true\n")
    (folder / "list.gd").write_text(LIST_TEXTURES)
    run_godot(folder, "--import")
    rows = [line.split() for line in re.findall(r"(?m)^HELD (.*)", run_godot(folder, "-s", "list.gd"))]
    return {
        (name, kind in ("etc2", "astc")): (GODOT_FORMATS[int(code)], (int(width), int(height)), mips == "true")
        for name, kind, code, width, height, mips in rows
    }


def write_noise(path, channels, size):
    noise = np.random.default_rng(0).integers(0, 256, (size[1], size[0], 4), np.uint8)
    if path.suffix == ".exr":
        OpenImageIO.ImageBuf(np.float32(noise[..., :channels] / 50)).write(str(path))
    else:
        Image.fromarray(noise[..., :channels].squeeze()).save(path)


def write_settings(image, *lines):
    import_path(image).write_text("\n".join(["[remap]", 'importer="texture"', "[params]", *lines, ""]))


@pytest.mark.standalone
def test_godot_holds_what_we_read_in_its_settings(tmp_path):
    kinds = {"gray.png": 1, "rgb.png": 3, "normal.png": 3, "alpha.png": 4, "sky.exr": 3}
    limits = itertools.cycle([(0, "true"), (21, "false"), (32, "true"), (64, "false")])
    for kind, mode, quality in itertools.product(kinds, range(5), ("false", "true")):
        image, (limit, mips) = tmp_path / f"{mode}-{quality}-{kind}", next(limits)
        write_noise(image, kinds[kind], (50, 30))
        lines = f"compress/mode={mode}", f"compress/high_quality={quality}", f"process/size_limit={limit}"
        write_settings(image, *lines, f"mipmaps/generate={mips}", f"compress/normal_map={int('normal' in kind)}")
    held = imported_by_godot(tmp_path)
    assert len(held) == 60
    expected = {}
    for name, mobile in held:
        facts = {"has_alpha": "alpha" in name, "is_hdr": "exr" in name, "is_gray_file": "gray" in name}
        ours = held_by_godot(read_import(tmp_path / name), (50, 30), mobile=mobile, **facts)
        expected[name, mobile] = ours.format.name, ours.size, ours.has_mips
    assert expected == held


def test_only_a_texture_has_settings(tmp_path):
    image = tmp_path / "a.png"
    assert read_import(image) is None
    import_path(image).write_text('[remap]\nimporter="keep"\n')
    assert read_import(image) is None
    write_settings(image)
    assert read_import(image) == GodotImport()


def test_an_unknown_value_is_named(tmp_path):
    write_settings(tmp_path / "a.png", "compress/mode=9")
    with pytest.raises(InputError, match=r"a\.png\.import.*compress/mode"):
        read_import(tmp_path / "a.png")


@pytest.mark.standalone
def test_godot_follows_the_settings_that_we_write(tmp_path):
    advice = {"bc1": (32, 16), "bc7": (48, 24), "bc5": (16, 16), "rgba8": (64, 32)}
    for name in advice:
        write_noise(tmp_path / f"{name}.png", 3, (64, 32))
    run_godot(tmp_path, "--import")
    for name, size in advice.items():
        image = tmp_path / f"{name}.png"
        before = import_path(image).read_text().splitlines()
        write_import(image, settings_for(read_import(image), FORMATS[name], (64, 32), size, True))
        pairs = zip(before, import_path(image).read_text().splitlines(), strict=True)
        changed = {new.split("=")[0].split("/")[1] for old, new in pairs if old != new}
        assert changed <= {"mode", "high_quality", "normal_map", "generate", "size_limit"}
    held = imported_by_godot(tmp_path)
    advice["bc5"] = 32, 16  # it keeps the proportions
    assert {name: held[f"{name}.png", False] for name in advice} == {
        name: (name, size, True) for name, size in advice.items()
    }


def test_a_key_that_is_missing_is_added(tmp_path):
    import_path(tmp_path / "a.png").write_bytes(b'[remap]\r\nimporter="texture"\r\n[params]\r\nother=1\r\n')
    write_import(tmp_path / "a.png", GodotImport(size_limit=8))
    assert import_path(tmp_path / "a.png").read_bytes().endswith(b"[params]\r\nprocess/size_limit=8\r\nother=1\r\n")

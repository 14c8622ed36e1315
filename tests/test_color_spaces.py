"""Images in any of Blender's color spaces, and UDIM tiles that are only in memory."""

import bpy
import mipscope
import numpy as np
import odd_files
import pytest
from building import SQUARE, camera, file_image, flat, quad, save_blend
from driver import decode, parse
from mipscope.core.scene.file_texture import loose_texture
from mipscope.core.texture.mips.transfer import linear_to_srgb
from mipscope.operators.scene.images import read_image
from pytest import approx
from shown import in_memory, ours, rendered, stage

needs_blender_5 = pytest.mark.only_if(bpy.app.version >= (5,), reason="Blender 4 has one working space")


def test_display_p3_is_exported_as_srgb(scene, cli, tmp_path):
    image = file_image(tmp_path / "paint.png", flat((204, 102, 51), 4))
    image.colorspace_settings.name = "Display P3"
    quad(image), camera()
    assert cli("export", save_blend(tmp_path / "a.blend"), "--out", tmp_path / "out", "--format", "rgba8")[0] == 0
    assert parse(tmp_path / "out/paint.dds").srgb
    assert decode(tmp_path / "out/paint.dds")[0] == approx(flat((219, 94, 31, 255), 4))


def test_floats_in_every_space_are_what_blender_makes_of_them(scene, tmp_path):
    odd_files.FILES["rgba.exr"](tmp_path / "any.exr")
    image = bpy.data.images.load(str(tmp_path / "any.exr"))
    image.alpha_mode = "STRAIGHT"
    for space in image.colorspace_settings.bl_rna.properties["name"].enum_items.keys():  # noqa: SIM118
        image.colorspace_settings.name = space
        assert ours(read_image(image)[0]) == approx(in_memory(image), rel=1e-3, abs=2e-4), space


@pytest.mark.parametrize("kept", ["file", "packed", "painted", "tile"])
@pytest.mark.parametrize("depth", ["uint8", "uint16"])
@pytest.mark.parametrize("space", ["Display P3", "ACEScg", "Rec.2020", "Rec.1886", "Filmic Log"])
def test_integers_are_what_cycles_makes_of_them(scene, tmp_path, space, depth, kept):
    odd_files.library_file(odd_files.RGBA[..., :3], depth)(tmp_path / "any.1001.png")
    image = bpy.data.images.load(str(tmp_path / "any.1001.png"))
    image.source = "TILED" if kept == "tile" else "FILE"
    image.colorspace_settings.name = space
    stage(image, (8, 4))
    expected = rendered()
    if kept == "packed":
        image.pack()
    elif kept == "painted":
        image.pixels[3] = 1
    (texture,) = read_image(image)
    if texture.srgb:
        assert texture.read().dtype == depth
        expected = expected.clip(0, 1)
    assert linear_to_srgb(ours(texture)) == approx(linear_to_srgb(expected), abs=0.8 / 255, rel=0.003)
    assert space != "Filmic Log" or ours(texture).max() > 2


@needs_blender_5
@pytest.mark.parametrize("name", ["plain.png", "16.png", "rgba.exr"])
def test_the_working_space_changes_no_color(scene, tmp_path, name):
    odd_files.FILES[name](tmp_path / name)
    expected = in_memory(bpy.data.images.load(str(tmp_path / name)))
    bpy.ops.wm.set_working_color_space(working_space="ACEScg")
    image = bpy.data.images.load(str(tmp_path / name))
    assert ours(loose_texture(tmp_path / name, True)) == approx(expected, abs=2e-4)
    assert ours(read_image(image)[0]) == approx(expected, abs=2e-4)
    image.pixels[3] = image.pixels[3]
    assert image.is_dirty and ours(read_image(image)[0]) == approx(expected, abs=2e-4)


def state_of(image):
    tiles = [(tile.number, tile.is_generated_tile, tuple(tile.size)) for tile in image.tiles]
    return image.is_dirty, image.filepath_raw, image.file_format, tiles, image.tiles.active_index, len(bpy.data.scenes)


@pytest.mark.parametrize("space", ["sRGB", "Non-Color", "Display P3"])
@pytest.mark.parametrize("name", ["plain.png", "clear.png", "16.png", "plain.jpg"])
def test_unsaved_paint_on_a_later_tile_is_read_and_stays_unsaved(scene, tmp_path, name, space):
    paths = [tmp_path / f"{number}.{name}" for number in (1001, 1002)]
    for path in paths:
        odd_files.FILES[name](path)
    image, saved = bpy.data.images.load(str(paths[0])), paths[1].read_bytes()
    image.source, image.colorspace_settings.name = "TILED", space
    image.tiles.get(1002) or image.tiles.new(1002)
    for index in 0, 1:  # the one edit that a script can make to a later tile
        image.scale(4, 2, tile_index=index)
    before = state_of(image)
    first, second = read_image(image)
    assert (second.width, second.height) == (4, 2)
    assert ours(second) == approx(ours(first), abs=0.01 if space == "Display P3" else 1e-6)
    assert state_of(image) == before and paths[1].read_bytes() == saved
    assert read_image(image) == [first, second]


@needs_blender_5
def test_the_working_space_changes_no_unsaved_tile(scene):
    bpy.ops.wm.set_working_color_space(working_space="ACEScg")
    image = bpy.data.images.new("skin", 4, 4, tiled=True, float_buffer=True)
    with bpy.context.temp_override(edit_image=image):
        bpy.ops.image.tile_add(number=1002, width=4, height=4, float=True)
    for tile in image.tiles:
        tile.generated_color = 0.6, 0.3, 0.1, 1
    first, second = read_image(image)
    assert ours(second) == approx(ours(first), abs=1e-5) and ours(first)[0, 0, :3].min() < 0.1


def test_generated_tiles_are_exported_and_stay_generated(scene, tmp_path):
    image = bpy.data.images.new("skin", 4, 4, tiled=True)
    with bpy.context.temp_override(edit_image=image):
        bpy.ops.image.tile_add(number=1002, color=(0, 0, 1, 1), width=8, height=8)
    image.scale(12, 12, tile_index=1)
    quad(image, uvs=np.add(SQUARE, (1, 0))), camera()
    mipscope.register()
    before = state_of(image)
    assert bpy.ops.mipscope.export(directory=str(tmp_path)) == {"FINISHED"}
    assert decode(tmp_path / "skin.1002.dds")[0] == approx(flat((0, 0, 255, 255), 12), abs=1.01)
    assert state_of(image) == before and all(tile.is_generated_tile for tile in image.tiles)

"""Which file, layer and pass an Image Texture node shows."""

import ctypes

import bpy
import numpy as np
import odd_files
import pytest
from building import flat, save_png
from mipscope.operators.scene.images import read_image, sequence_frames
from pytest import approx
from shown import ours, rendered, stage


def sequence(folder, numbers, pattern="take2_{:03}_color.png", **user):
    paths = [save_png(folder / pattern.format(number), flat((20 * number, 0, 0), 4)) for number in numbers]
    image = bpy.data.images.load(str(paths[0]))
    image.source = "SEQUENCE"
    node = stage(image, (4, 4))
    for name, value in user.items():
        setattr(node.image_user, name, value)
    return image, node.image_user


@pytest.mark.parametrize("is_cyclic", [False, True])
def test_each_frame_shows_the_file_that_cycles_renders(scene, tmp_path, is_cyclic):
    image, user = sequence(
        tmp_path, range(1, 10), frame_offset=2, frame_start=4, frame_duration=3, use_cyclic=is_cyclic
    )
    titles = set()
    for frame in range(1, 9):
        scene.frame_set(frame)
        (texture,) = read_image(image, user, frame)
        assert ours(texture) == approx(rendered(), abs=1e-3)
        titles.add(texture.title)
    assert titles == {texture.title for texture in sequence_frames(image, user)}


def test_a_duration_of_one_lists_every_frame_on_disk(scene, tmp_path):
    image, user = sequence(tmp_path, [8, 9, 11], "[a]{}.png", frame_duration=1)
    save_png(tmp_path / "[a]007.png", flat((0, 0, 0), 4))
    frames = sequence_frames(image, user)
    assert [each.file for each in frames] == [str(tmp_path / f"[a]{number}.png") for number in (8, 9, 11)]
    assert [each.title for each in frames] == [f"[a]8.png (frame {number})" for number in (8, 9, 11)]
    assert {each.name for each in frames} == {image.name_full}
    image.source = "FILE"
    assert sequence_frames(image, user) == []


def test_a_missing_frame_is_named(scene, tmp_path):
    image, user = sequence(tmp_path, [1, 3], frame_duration=3)
    assert 'take2_002_color.png" is missing' in read_image(image, user, 2)[0].fault


def choose(image_user, layer, index):
    """Only Blender's menus set these two, so write them where its ImageUser struct keeps them."""
    ctypes.c_short.from_address(image_user.as_pointer() + 36).value = layer
    ctypes.c_short.from_address(image_user.as_pointer() + 26).value = index
    assert (image_user.multilayer_layer, image_user.multilayer_pass) == (layer, index)


def passes_in_blender(image, layer):
    if bpy.app.version < (5,):
        bpy.context.scene.use_nodes = True
        tree = bpy.context.scene.node_tree
    else:
        tree = bpy.data.node_groups.new("Passes", "CompositorNodeTree")
    node = tree.nodes.new("CompositorNodeImage")
    node.image, node.layer = image, layer
    return [output.name for output in node.outputs if output.enabled and output.name != "Alpha"]


def test_layers_and_passes_are_numbered_as_in_blender(scene, tmp_path):
    names = ["AO", "Combined", "Depth", "DiffCol", "Emit", "Mist", "Normal", "Shadow", "UV"]
    channels = ["Back.Combined.R", *(f"Front.{name}.R" for name in names)]
    odd_files.exr(" ".join(channels))(tmp_path / "layers.exr")
    image = bpy.data.images.load(str(tmp_path / "layers.exr"))
    assert not image.size[0]  # asking loads it; a multilayer image has no pixels of its own
    user, listed = stage(image, (8, 4)).image_user, passes_in_blender(image, "Front")
    assert sorted(listed) == names
    for index, name in enumerate(listed):
        choose(user, 1, index)
        (texture,) = read_image(image, user)
        assert texture.title == f"layers.exr (Front.{name})"
        assert np.array_equal(texture.read()[::-1, :, 0], odd_files.PLANES[channels.index(f"Front.{name}.R")])

"""The buttons that mend faults, judged by a second audit."""

import bpy
import building
import mipscope
import numpy as np
import pytest
from building import Nodes, camera, detailed, file_image, flat, quad
from mipscope.operators.latest_audit import Latest
from pytest import approx

DONE = {"FINISHED"}


@pytest.fixture
def ops(scene):
    mipscope.register()
    scene.mipscope.audit.views, scene.mipscope.audit.screen = "camera", "scene"
    camera(size=(128, 128))
    return bpy.ops.mipscope


def audited(ops, name):
    """Audit, and choose the row of an image."""
    assert ops.audit() == DONE
    row = next(index for index, each in enumerate(Latest.audit.findings) if each.texture.name == name)
    bpy.context.window_manager.mipscope.active_row = row
    return Latest.audit.findings[row]


def kinds(finding):
    return [fault.kind for fault in finding.faults]


def test_a_wrong_color_space_is_set_right_unless_paint_would_be_lost(ops, tmp_path):
    nodes, rough = Nodes(building.blank_image(4)), file_image(tmp_path / "rough.png", detailed(128))
    quad(nodes.link(nodes.add("TexImage", image=rough).outputs[0], "Roughness"))
    rough.pixels[0] = 0.25
    assert "wrong-tag" in kinds(audited(ops, "rough.png")) and not ops.pad_islands.poll()
    with pytest.raises(RuntimeError, match="unsaved paint"):
        ops.set_non_color()
    rough.save()
    audited(ops, "rough.png")
    assert ops.set_non_color() == DONE and Latest.is_edited
    assert "wrong-tag" not in kinds(audited(ops, "rough.png"))


def test_padding_cures_bleeding_in_a_new_image_that_is_saved_with_the_scene(ops, scene, tmp_path):
    pixels = flat((255, 0, 0), 256)
    pixels[64:192, 64:192] = detailed(128) // 8 + (0, 180, 0)
    quad(file_image(tmp_path / "island.png", pixels), uvs=building.SQUARE / 2 + 0.25)
    scene.camera.data.ortho_scale, before = 8, (tmp_path / "island.png").read_bytes()
    assert [each.has_cure for each in audited(ops, "island.png").faults if each.kind == "bleed"] == [True]
    assert ops.pad_islands() == DONE
    bpy.ops.wm.open_mainfile(filepath=str(building.save_blend(tmp_path / "a.blend")))
    finding = audited(ops, "island_padded.png")
    assert "bleed" not in kinds(finding) and len(Latest.audit.findings) == 1
    padded = finding.texture.read()[::-1]
    assert (padded[64:192, 64:192] == pixels[64:192, 64:192]).all() and (padded[:40] == pixels[:40]).all()
    assert (padded[100, 52:64] == pixels[100, 64]).all()
    assert (tmp_path / "island.png").read_bytes() == before and "island.png" in bpy.data.images


def test_islands_that_touch_are_not_offered_padding(ops, scene, tmp_path):
    pixels = flat((255, 0, 0), 256)
    pixels[:, 125:] = 0, 255, 0
    image = file_image(tmp_path / "tight.png", pixels)
    for side, (left, x) in enumerate([(-0.25, 0.425), (0.25, 0.4895)]):
        quad(image, 0.5, (left, side / 100, 0), building.SQUARE * (1 / 16, 0.8) + (x, 0.1))
    scene.camera.data.ortho_scale = 4
    (fault,) = (each for each in audited(ops, "tight.png").faults if each.kind == "bleed")
    assert not fault.has_cure and "too close together" in fault.message
    assert ops.pad_islands() == DONE and "bleed" in kinds(audited(ops, "tight_padded.png"))


def test_a_row_goes_to_its_own_texture_and_to_its_fault(ops, scene, tmp_path):
    """One material. Its color bleeds along the right edge, and its roughness is hard to compress at the top left."""
    color, rough = flat((0, 180, 0), 256), flat((128, 128, 128), 256)
    color[:, 191:], color[160:176, 80:96], rough[72:88, 72:88] = (255, 0, 0), detailed(16) // 8, building.noise(16)
    nodes = Nodes(file_image(tmp_path / "color.png", color))
    second = nodes.add("TexImage", image=file_image(tmp_path / "rough.png", rough))
    second.image.colorspace_settings.name = "Non-Color"
    quad(nodes.link(second.outputs[0], "Roughness"), uvs=building.SQUARE * (0.495, 0.5) + 0.25)
    scene.camera.data.ortho_scale = 4
    bleeding = audited(ops, "color.png")
    assert "bleed" in kinds(bleeding) and Latest.audit.worst_place(bleeding).middle[0] >= 76
    assert max(Latest.audit.worst_place(audited(ops, "rough.png")).middle) <= 60


def test_a_flat_image_and_a_copy_are_replaced_and_the_picture_stays(ops, scene, tmp_path):
    pictures = {"flat": flat((200, 90, 20), 64), "a": detailed(32), "a copy": detailed(32)}
    for place, (name, pixels) in enumerate(pictures.items()):
        quad(file_image(tmp_path / f"{name}.png", pixels), 0.25, (place / 4 - 0.25, 0, 0))
    before = building.picture("lit").rgba.copy()
    assert "flat" in kinds(audited(ops, "flat.png")) and not ops.use_original.poll()
    scene.mipscope.image = "flat.png"
    assert ops.shrink_flat() == DONE and scene.mipscope.image == "flat_flat.png"
    assert "duplicate" in kinds(audited(ops, "a copy.png"))
    bpy.data.images["a copy.png"].mipscope.lock = True
    with pytest.raises(RuntimeError, match="Lock"):
        ops.use_original()
    bpy.data.images["a copy.png"].mipscope.lock = False
    assert ops.use_original() == DONE
    assert "flat" not in kinds(audited(ops, "flat_flat.png"))
    assert len(Latest.audit.findings) == 2 and (building.picture("lit").rgba == before).all()


def test_advised_sizes_follow_a_cure_without_being_asked_to_audit(ops, tmp_path):
    nodes = Nodes(building.blank_image(4))
    rough = nodes.add("TexImage", image=file_image(tmp_path / "rough.png", detailed(512)))
    quad(nodes.link(rough.outputs[0], "Roughness"))
    audited(ops, "rough.png")
    assert ops.set_non_color() == ops.use_advised_sizes() == DONE
    assert max(rough.image.size) <= 128 and rough.image.colorspace_settings.name == "Non-Color"


def test_advised_sizes_keep_the_picture(ops, scene, tmp_path):
    alpha = np.dstack([detailed(512), detailed(512, seed=1)[..., :1]])
    nodes = Nodes(file_image(tmp_path / "wood.png", alpha))
    nodes.texture.image.alpha_mode = "CHANNEL_PACKED"
    quad(nodes.link(nodes.texture.outputs["Alpha"], "Roughness"))
    before, advised = building.picture("lit").rgba.astype(int), audited(ops, "wood.png").advised_size
    assert ops.use_advised_sizes() == DONE
    assert tuple(nodes.texture.image.size) == advised == (128, 128) and nodes.texture.image.packed_file
    assert np.abs(building.picture("lit").rgba - before).mean() < 2
    with pytest.raises(RuntimeError, match="out of date"):
        ops.use_advised_sizes()


@pytest.mark.parametrize("is_editing", [False, True])
def test_islands_are_scaled_to_one_density(ops, scene, tmp_path, is_editing):
    nodes = Nodes(file_image(tmp_path / "brick.png", detailed(64)))
    mapping = nodes.add("Mapping", nodes.add("TexCoord").outputs["UV"], None, None, (2, 2, 1))
    left, right = (
        quad(nodes.at(mapping.outputs[0]), 0.25, (-0.25, 0, 0)),
        quad(nodes, 0.5, (0.25, 0, 0), building.SQUARE / 8),
    )
    left.scale = 2, 2, 2
    left.select_set(True), right.select_set(True)
    bpy.context.view_layer.objects.active = left
    bpy.context.view_layer.update()
    bpy.ops.object.join()
    assert audited(ops, "brick.png").verdict == "mixed"
    for each in *left.data.vertices, *left.data.edges, *left.data.polygons:
        each.select = False
    if is_editing:
        left.data.polygons[1].select = True
        bpy.ops.object.mode_set(mode="EDIT")
    assert ops.match_density(density=100) == DONE and bpy.context.mode == ("EDIT_MESH" if is_editing else "OBJECT")
    bpy.ops.object.mode_set(mode="OBJECT")
    assert building.values("density")[64, [32, 96]] == approx([256 if is_editing else 100, 100], rel=1e-3)


def test_deleting_an_object_outdates_the_list(ops, tmp_path):
    quad(file_image(tmp_path / "wood.png", detailed(64)))
    other = quad(building.blank_image(4), at=(3, 0, 0))
    audited(ops, "wood.png")
    assert not Latest.warning(bpy.context.scene)
    bpy.data.objects.remove(other)
    bpy.context.view_layer.update()
    assert "out of date" in Latest.warning(bpy.context.scene)


def test_a_preview_gives_the_viewport_back_when_it_ends_and_in_a_saved_file(ops, scene, tmp_path):
    def viewport():
        (space,) = (area.spaces.active for area in bpy.context.screen.areas if area.type == "VIEW_3D")
        return space

    def borrow():
        audited(ops, "wood.png")
        viewport().lens = 20
        assert not viewport().overlay.show_outline_selected

    def is_as_before():
        return viewport().overlay.show_outline_selected and viewport().lens == 50

    quad(file_image(tmp_path / "wood.png", detailed(64)))
    for name, value in ("show", False), ("preview", "source"):
        borrow()
        setattr(scene.mipscope, name, value)
        assert is_as_before()
    borrow()
    building.save_blend(tmp_path / "a.blend")
    assert viewport().lens == 20
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "a.blend"), load_ui=True)
    assert is_as_before()

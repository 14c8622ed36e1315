"""Every operator that makes sense without a window."""

import json

import bpy
import building
import mipscope
import numpy as np
import pytest
from exporting import manifest
from fingerprint import fingerprint
from mipscope.core.base.tasks import drain
from mipscope.core.render.raster.frame import next_quad
from mipscope.operators.export import COMPARISONS
from mipscope.operators.latest_audit import Latest
from mipscope.operators.previews import previewed_sides
from mipscope.operators.settings import screen_size
from PIL import Image
from pytest import approx

DONE = {"FINISHED"}


@pytest.fixture
def ops(scene):
    mipscope.register()
    return bpy.ops.mipscope


@pytest.fixture
def settings(ops, scene, tmp_path):
    """Those of a scene with one textured quad."""
    building.quad(building.file_image(tmp_path / "wood.png", building.noise(256))).select_set(True)
    building.camera()
    scene.mipscope.target = scene.mipscope.audit.screen = "scene"
    scene.mipscope.audit.views, scene.mipscope.export_image = "camera", "wood.png"
    return scene.mipscope


def test_the_lesson_scene_gives_the_lessons_table_also_after_saving(ops, tmp_path):
    assert ops.add_lesson_scene() == DONE
    bpy.ops.wm.open_mainfile(filepath=str(building.save_blend(tmp_path / "lesson.blend")))
    assert ops.compute_table() == DONE
    table = bpy.data.texts["Mipscope Filters"].as_string()
    assert all(figure in table for figure in ("4,512", "1,920", "288", "27.31", "0.108", "0.086", "0.047", "0.024"))


def test_a_wall_costs_what_trilinear_does_and_the_camera_move_returns(ops):
    assert ops.add_floor() == ops.add_wall() == DONE
    scene = bpy.context.scene
    scene.render.resolution_x, scene.render.resolution_y = 96, 60
    reads = building.values("reads")
    assert reads[10, 80] == 8 and reads[16, 10] > 60
    assert ops.add_camera_move() == DONE
    places = [scene.frame_set(frame) or scene.camera.location.y for frame in (1, 125, 250)]
    assert places == approx([-1.5, 0.5, -1.5], abs=0.01)


def test_the_probe_shows_its_arithmetic(ops, settings):
    settings.probe, settings.sampler.bias = (31, 32), 0.25
    assert ops.explain_pixel() == DONE
    text = bpy.data.texts["Mipscope Probe"].as_string()
    for words in "∂u/∂x = 4,", "∂v/∂y = −4", "λ = log₂(4 / 1) +0.25 = 2.25", "75% level 2 + 25% level 3", "8 texels":
        assert words in text


def test_next_quad_visits_every_covered_quad_once(settings):
    bpy.context.scene.camera.data.ortho_scale = 8
    frame, pixels = building.frame(), [(-2, -2)]
    for _ in range(17):
        pixels.append(next_quad(frame, *pixels[-1]))
    assert pixels[1:] == [(x, y) for y in range(28, 36, 2) for x in range(28, 36, 2)] + [(28, 28)]


def test_targets_do_not_depend_on_the_window(settings, scene):
    settings.target = "phone"
    assert {screen_size(scene, *window) for window in ((800, 400), (3000, 1500))} == {(1560, 780)}
    assert settings.sampler.max_anisotropy == 4
    settings.target = "eevee"
    assert (settings.sampler.max_anisotropy, settings.sampler.bias) == approx((2, -0.585))
    settings.use_big_pixels = True
    assert screen_size(scene, 1600, 1000) == (96, 60)


def test_rendering_to_an_image_and_a_sequence(ops, settings, scene, tmp_path):
    settings.overlay, scene.frame_end = "mip-level", 3
    assert ops.render_image() == ops.render_image() == ops.render_animation(directory=str(tmp_path / "frames")) == DONE
    (image,) = [each for each in bpy.data.images if each.name.startswith("Mipscope")]
    assert sorted(path.name for path in (tmp_path / "frames").iterdir()) == [f"mip-level_000{k}.png" for k in (1, 2, 3)]
    frame = np.array(Image.open(tmp_path / "frames/mip-level_0002.png"))
    assert np.reshape(image.pixels[:], (*frame.shape[:2], 4))[::-1, :, :3] * 255 == approx(frame, abs=0.01)


@pytest.mark.parametrize("scope", ["IMAGE", "SELECTED", "SCENE", "FOLDER"])
def test_export_scopes(ops, settings, tmp_path, scope):
    building.quad(building.file_image(tmp_path / "other/stone.png", building.noise(8)))
    settings.source_folder, settings.export.format = str(tmp_path / "other"), "bc1"
    assert ops.export(directory=str(tmp_path / "out"), scope=scope) == DONE
    names = {"SCENE": ["stone.png", "wood.png"], "FOLDER": ["stone.png"]}.get(scope, ["wood.png"])
    assert {name: entry["format"] for name, entry in manifest(tmp_path / "out").items()} == dict.fromkeys(names, "bc1")


def test_formats_are_compared_and_a_shipped_file_is_previewed(ops, settings, scene, tmp_path):
    assert ops.compare_formats() == DONE
    verdicts = {verdict.format.name: verdict for verdict in COMPARISONS["wood.png"][1]}
    assert verdicts["bc1"].psnr < verdicts["bc7"].psnr < verdicts["rgba8"].psnr == np.inf
    assert verdicts["bc7"].is_chosen and verdicts["bc1"].bytes == 43_704
    settings.export.max_size = 32
    ops.export(directory=str(tmp_path / "out"))
    settings.export.max_size = 0
    assert ops.import_shipped(filepath=str(tmp_path / "out/wood.dds")) == DONE
    shipped, source = previewed_sides(scene, building.shot().snapshot)
    assert not source.previews and drain(shipped.previews[0][1].preview.blocks()).width == 32


def test_a_preview_shows_the_chosen_images_slot_and_a_second_click_goes_back(ops, settings, tmp_path):
    nodes = building.Nodes(building.file_image(tmp_path / "rough.png", building.noise(8), is_data=True))
    nodes.tree.links.remove(nodes.texture.outputs[0].links[0])
    building.quad(nodes.link(nodes.texture.outputs[0], "Roughness"))
    settings.overlay, settings.export_image = "lod", "rough.png"
    ops.preview_export()
    assert (settings.overlay, settings.slot, settings.use_split) == ("filtered", "roughness", True)
    ops.preview_export()
    assert (settings.overlay, settings.slot, settings.use_split, settings.preview) == ("lod", "auto", False, "source")


def test_acting_on_an_audit(ops, settings, scene, tmp_path):
    assert not ops.export_recommended.poll()
    assert ops.audit() == ops.preview_recommended() == DONE
    assert previewed_sides(scene, building.shot().snapshot)[0].previews[0][1].width == 64
    assert ops.export_recommended(directory=str(tmp_path / "out")) == ops.write_report(directory=str(tmp_path)) == DONE
    assert manifest(tmp_path / "out")["wood.png"]["size"] == [64, 64] and (tmp_path / "report.html").exists()
    bpy.data.images["wood.png"].mipscope.lock = True
    assert ops.export_recommended(directory=str(tmp_path / "out")) == DONE
    assert manifest(tmp_path / "out")["wood.png"]["size"] == [256, 256]
    bpy.data.objects["Quad"].select_set(False)
    bpy.context.window_manager.mipscope.active_row = 0
    assert bpy.context.selected_objects == [bpy.data.objects["Quad"]]


def test_bakes(ops, settings, tmp_path):
    settings.filter_map.size = "64"
    assert ops.bake_filter_map(directory=str(tmp_path)) == ops.filter_map_strip() == ops.bake_widths() == DONE
    assert (tmp_path / "filter-map-64.wgsl").exists()
    assert np.reshape(bpy.data.images["Mipscope filterMap"].pixels[:], (32, -1, 4))[0, ::32, 0] * 255 == approx(
        range(96, -1, -16)
    )
    assert bpy.data.images["Filter Widths"].pixels[0] == approx(8 / 64, rel=1e-3)


def test_the_scene_is_left_as_it_was(ops, settings, scene, tmp_path):
    scene.frame_end, settings.audit.views = 2, "path"
    before = fingerprint()
    ops.audit()
    ops.compare_formats()
    for operator in ops.render_animation, ops.export, ops.export_recommended, ops.write_report:
        assert operator(directory=str(tmp_path / "out")) == DONE
    assert fingerprint() == before


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda ops, out: ops.export(), "Choose a folder"),
        (lambda ops, out: ops.export(directory="//out"), "not saved"),
        (lambda ops, out: ops.export(directory=out), "no images"),
        (lambda ops, out: ops.export(directory=out, scope="IMAGE"), "No image is chosen"),
        (lambda ops, out: ops.export(directory=out, scope="FOLDER"), "source folder"),
        (lambda ops, out: ops.import_shipped(filepath=out + "/no.dds"), "no file"),
        (lambda ops, out: ops.add_filtered_checker(), "No mesh is active"),
    ],
)
def test_refusals_name_the_remedy(ops, tmp_path, call, words):
    with pytest.raises(RuntimeError, match=words) as refusal:
        call(ops, str(tmp_path))
    assert "Traceback" not in str(refusal.value)


def test_stored_choices_keep_their_numbers(ops):
    """A .blend holds these numbers, so they may never change."""
    overlays = bpy.context.scene.mipscope.bl_rna.properties["overlay"].enum_items
    assert (overlays["fit"].value, overlays["mip-level"].value) == (4983627, 1258496)


@pytest.mark.parametrize("change", ["platform", "distance", "scene", "object", "camera", "uvs", "image"])
def test_stale_advice_is_said_to_be_and_is_never_written(ops, settings, scene, tmp_path, change):
    settings.audit.views = "turntable" if change == "distance" else "camera"
    assert ops.audit() == DONE
    bpy.context.window_manager.mipscope.active_row = 0
    bpy.context.view_layer.update()
    assert not Latest.warning(scene)
    if change == "platform":
        settings.audit.preset = "mobile"
    elif change == "distance":
        settings.audit.distance = 0.5
    elif change == "scene":
        scene = bpy.context.window.scene = scene.copy()
    elif change == "object":
        bpy.data.objects["Quad"].scale = 4, 4, 4
    elif change == "camera":
        scene.camera.data.ortho_scale = 0.2
    elif change == "uvs":
        bpy.data.objects["Quad"].data.uv_layers[0].data[0].uv = 0.5, 0.5
    else:
        building.Nodes(bpy.data.images["wood.png"])
        bpy.data.objects["Quad"].active_material.node_tree.nodes["Image Texture"].image = building.blank_image(8)
    bpy.context.view_layer.update()
    assert "out of date" in Latest.warning(scene)
    with pytest.raises(RuntimeError, match="out of date"):
        ops.export_recommended(directory=str(tmp_path / "out"))
    assert not (tmp_path / "out").exists()
    assert ops.audit() == ops.export_recommended(directory=str(tmp_path / "out")) == DONE


def test_a_click_on_a_row_gives_the_scene_the_deciding_frames_pose(ops, settings, scene, tmp_path):
    lens, prop = scene.camera, bpy.data.objects["Quad"]
    lens.data.type, scene.frame_end, scene.frame_step, settings.audit.views = "PERSP", 50, 49, "path"
    for frame, lens.location.z in (1, 20), (50, 3):
        lens.keyframe_insert("location", frame=frame)
    prop.keyframe_insert("location", frame=1)
    scene.frame_set(1)
    prop.location.x = 0.25
    assert ops.audit() == DONE
    bpy.context.window_manager.mipscope.active_row = 0
    bpy.context.view_layer.update()
    assert (scene.frame_current, lens.matrix_world.translation.z, prop.location.x) == (50, 3, 0.25)
    assert ops.export_recommended(directory=str(tmp_path / "out")) == DONE


def test_the_mobile_preset_has_the_phones_anisotropy(ops, settings, cli, tmp_path):
    settings.audit.preset = "mobile"
    assert ops.audit() == DONE and Latest.audit.sampler.max_anisotropy == 4
    blend = building.save_blend(tmp_path / "a.blend")
    for options, expected in ((), 4), (("--max-anisotropy", 16), 16):
        assert cli("audit", blend, "--out", tmp_path, "--preset", "mobile", "--size", "32x32", *options)[0] == 0
        assert json.loads((tmp_path / "report.json").read_text())["sampler"]["max_anisotropy"] == expected

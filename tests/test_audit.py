import csv
from pathlib import Path

import bpy
import building
import driver
import mipscope
import numpy as np
import pytest
from auditing import kinds
from building import Nodes, camera, detailed, file_image, flat, noise, quad, save_blend
from mipscope.core.audit.turntable import turntable
from mipscope.core.base.tasks import drain
from mipscope.operators.scene.files import open_scene
from opengl_job import render_with_opengl
from pytest import approx


@pytest.fixture
def wood(scene, tmp_path):
    return file_image(tmp_path / "wood.png", detailed(1024))


def test_a_detailed_image_needs_one_texel_a_pixel(scene, audit, tmp_path):
    quad(file_image(tmp_path / "big.png", detailed(2048)))
    camera()
    big = audit()["big.png"]
    assert (big["size"], big["recommended_size"], big["verdict_text"]) == ([2048, 2048], [256, 256], "8× too large")
    assert big["levels_read"][3] == approx(1) and big["seen_share"] == 1 and big["texels_per_meter"] == 2048
    assert big["errors"]["downsizing"] < 1e-5 < big["errors"]["filtering"]
    assert big["users"][0]["object"] == "Quad" and big["bytes"] == 5_592_432


@pytest.mark.parametrize("close_up", [1, 117, 200])
def test_one_close_up_decides(wood, audit, close_up):
    quad(wood)
    lens = camera().data
    for frame in range(1, 201):
        lens.ortho_scale = 0.25 if frame == close_up else 2
        lens.keyframe_insert("ortho_scale", frame=frame)
    found = audit("--frames", "1-200", size="64x64")["wood.png"]
    assert (found["recommended_size"], found["deciding_view"]["frame"], found["views"]) == ([256, 256], close_up, 200)


def test_the_near_object_decides(wood, audit):
    quad(wood, 0.5, (0.25, 0, 0))
    for row in range(8):
        quad(wood, 0.125, (-0.25, row / 8 - 0.4375, 0))
    camera()
    assert audit()["wood.png"]["recommended_size"] == [128, 128]


def test_the_near_file_decides(wood, audit, tmp_path):
    quad(wood)
    lens, files = camera().data, []
    (tmp_path / "scenes").mkdir()
    for name, scale in ("far", 8), ("near", 2), ("farther", 16):
        lens.ortho_scale = scale
        files.append(save_blend(tmp_path / f"scenes/{name}.blend"))
    (found,) = audit("--frames", "1-2", scenes=[tmp_path / "scenes"])["textures"]
    assert found["recommended_size"] == [128, 128] and found["deciding_view"]["scene"].endswith("near.blend")
    assert audit(scenes=[files[0], tmp_path / "gone.blend"], code=3)["wood.png"]["recommended_size"] == [32, 32]


def test_unseen_and_unfollowed_images_keep_their_size(scene, audit, tmp_path):
    images = {
        name: file_image(tmp_path / name, noise(512)) for name in ("behind.png", "hidden.png", "warped.png", "sky.png")
    }
    quad(images["behind.png"], at=(9, 0, 0))
    quad(images["hidden.png"]).hide_render = True
    nodes = Nodes(images["warped.png"])
    warped = nodes.add("TexImage", nodes.add("TexNoise").outputs["Color"], image=images["warped.png"])
    quad(nodes.link(warped.outputs[0], "Emission Color"), 0.1)
    quad(images["sky.png"], 0.1, (0.3, 0, 0))
    scene.world = bpy.data.worlds.new("Sky")
    scene.world.use_nodes = True
    scene.world.node_tree.nodes.new("ShaderNodeTexEnvironment").image = images["sky.png"]
    camera()
    report = audit()
    assert [report[name]["verdict"] for name in images] == ["never-seen"] * 2 + ["not-measurable"] * 2
    assert all(report[name]["recommended_size"] == [512, 512] for name in images)
    assert "Noise Texture" in report["warped.png"]["faults"][0]["message"]
    assert '"Sky"' in report["sky.png"]["faults"][0]["message"]


def island(folder, gutter=3):
    pixels = flat((255, 0, 0), 256)
    pixels[64 - gutter : 192 + gutter, 64 - gutter : 192 + gutter] = 0, 255, 0
    return quad(file_image(folder / "island.png", pixels), uvs=building.SQUARE / 2 + 0.25)


def test_bleeding_and_its_cure(scene, audit, tmp_path):
    island(tmp_path)
    camera(type="PERSP", lens=36, at=(0, 0, 16))
    (fault,) = audit()["island.png"]["faults"]
    assert (fault["kind"], fault["level"], fault["padding"], fault["distance"]) == ("bleed", 2, 12, approx(4))
    building.save_png(tmp_path / "island.png", np.pad(flat((0, 255, 0), 152), ((52, 52), (52, 52), (0, 0))))
    assert not audit()["island.png"]["faults"]


def test_exported_advice_cures_the_bleeding_that_it_reports(scene, audit, tmp_path):
    island(tmp_path)
    camera(type="PERSP", lens=36, at=(0, 0, 16))
    report = audit("--export", tmp_path / "out")
    assert kinds(report["island.png"]) == ["bleed"] and report["look"]["passes"]
    for level in driver.decode(tmp_path / "out/island.dds"):
        if (side := len(level)) >= 8:
            tapped = level[side // 4 - 1 : -side // 4 + 1, side // 4 - 1 : -side // 4 + 1]
            assert tapped[..., 0].max() < 8 and tapped[..., 1].min() > 247


def test_no_alarm_for_levels_never_read_or_stacked_and_tiled_islands(scene, audit, tmp_path):
    island(tmp_path)
    camera(ortho_scale=4)
    assert not audit()["island.png"]["faults"]
    bpy.context.scene.camera.data.ortho_scale = 16
    first = bpy.data.objects["Quad"]
    quad(first.active_material, at=(2, 0, 0), uvs=building.SQUARE * 0.45 + 0.27)
    assert not audit()["island.png"]["faults"]


def test_the_bleed_overlay_lies_along_the_edge_and_select_faces_finds_the_island(scene, tmp_path):
    mipscope.register()
    bleeding = island(tmp_path)
    clean = quad(bleeding.active_material, 0.2, (3, 0, 0), building.SQUARE * 0.02 + 0.1)
    with bpy.context.temp_override(active_object=bleeding, selected_editable_objects=[bleeding, clean]):
        bpy.ops.object.join()
    camera(size=(17, 17))
    shift = building.values("bleed")
    assert shift[0, 8] > 2 / 255 and shift[3:-3, 3:-3].max() == 0
    scene.mipscope.audit.views, scene.mipscope.audit.screen = "camera", "scene"
    assert bpy.ops.mipscope.audit() == bpy.ops.mipscope.select_bleeding() == {"FINISHED"}
    bpy.ops.object.mode_set(mode="OBJECT")
    assert [face.select for face in bleeding.data.polygons] == [True, False]


def test_wild_uvs_are_survived(wood, audit):
    rng, material = np.random.default_rng(0), Nodes(wood)
    for index in range(40):
        uvs = rng.choice([np.nan, np.inf, -np.inf, 0, 1, 0.3, 0.7, 1e-20, 3e38, -1e9], (4, 2))
        quad(material, 0.1, (index % 8 / 8 - 0.4, index // 8 / 8, 0), uvs)
    camera()
    assert audit()["wood.png"]["views"] == 1 and np.isfinite(building.values("bleed")).any()


def test_no_camera_no_advice_to_shrink(assets, audit):
    report = audit(scenes=[assets / "scenes/ship/dutch_ship_medium_1k.gltf"])
    assert len(report["textures"]) == 9 and "--distance" in report["said"] and "--distance" in report["notes"][0]
    assert all(each["recommended_size"] == each["size"] == [1024, 1024] for each in report["textures"])


def test_palettes_locks_and_minimum_sizes_hold(scene, audit, tmp_path):
    mipscope.register()
    palette = Nodes(file_image(tmp_path / "palette.png", noise(16)))
    palette.texture.interpolation = "Closest"
    locked, floored = (file_image(tmp_path / name, flat((9, 9, 9), 256)) for name in ("locked.png", "floored.png"))
    locked.mipscope.lock, floored.mipscope.min_size = True, 50
    for index, each in enumerate([palette, locked, floored]):
        quad(each, 0.02, (index / 9, 0, 0))
    camera()
    report = audit("--budget-mb", 0.001, code=1)
    advice = [
        (report[f"{name}.png"]["recommended_size"][0], report[f"{name}.png"]["recommended_format"])
        for name in ("palette", "locked", "floored")
    ]
    assert advice == [(16, "rgba8"), (256, "rgba8"), (64, "bc1")] and "No advice fits" in report["notes"][0]


def test_render_percentage_and_collapsed_uvs_do_not_change_the_measured_lod(wood, audit):
    quad(wood, 0.5)
    camera()
    plain = audit()["wood.png"]
    bpy.context.scene.render.resolution_percentage = 50
    for name, uvs in ("Point", building.SQUARE * 0 + 0.4), ("Line", building.SQUARE * (0.01, 0)):
        quad(bpy.data.objects["Quad"].active_material, 0.2, (0.4, 0.3 if name == "Point" else 0, 0), uvs, name)
    assert audit()["wood.png"]["lod"] == plain["lod"] == 3


def test_both_surfaces_are_measured_behind_glass(wood, audit):
    quad(wood)
    quad(Nodes(building.blank_image(8, (1, 1, 1, 0.8), "glass")).blended(), at=(0, 0, 1))
    camera()
    assert audit()["wood.png"]["recommended_size"] == [256, 256]


def test_unkeyed_edits_survive(wood, scene):
    mipscope.register()
    animated, lens = quad(wood), camera().data
    animated["weight"] = 1.0
    for owner, path in (animated, "location"), (animated, '["weight"]'), (lens, "ortho_scale"):
        owner.keyframe_insert(path, frame=1)
    scene.frame_end = 4
    scene.frame_set(2)
    animated.location.x, animated["weight"], lens.ortho_scale = 0.25, 3.0, 7
    scene.mipscope.audit.views, scene.mipscope.audit.screen = "path", "scene"
    assert bpy.ops.mipscope.audit() == {"FINISHED"}
    bpy.context.view_layer.update()
    assert (animated.location.x, animated["weight"], lens.ortho_scale, scene.frame_current) == (0.25, 3, 7, 2)


def test_verdicts_and_checks(scene, audit, tmp_path):
    quad(file_image(tmp_path / "tiny.png", noise(8)), 0.5, (-0.25, 0.25, 0))
    mixed = file_image(tmp_path / "mixed.png", noise(64))
    quad(mixed, 0.25, (0.25, 0.25, 0))
    quad(mixed, 0.25, (0.25, -0.25, 0), building.SQUARE * 8)
    nodes = Nodes(file_image(tmp_path / "right.png", noise(128)))
    rough = nodes.add("TexImage", image=file_image(tmp_path / "rough.png", noise(128)))
    quad(nodes.link(rough.outputs[0], "Roughness"), 0.5, (-0.25, -0.25, 0))
    quad(file_image(tmp_path / "gone.png", noise(4)), at=(9, 0, 0))
    (tmp_path / "gone.png").unlink()
    camera()
    report = audit()
    assert [report[f"{name}.png"]["verdict"] for name in ("tiny", "mixed", "right")] == ["too-small", "mixed", "right"]
    for kind, name in ("missing", "gone.png"), ("too-small", "tiny.png"), ("wrong-tag", "rough.png"):
        assert name in audit("--fail-on", kind, code=1)["said"]
    assert audit("--fail-on", "bleed", "--budget-mb", 1)["over_budget"] is False


def test_cutouts_that_dissolve_and_textures_that_shimmer(scene, audit, tmp_path):
    grass = flat((0, 200, 0, 0), 256)
    grass[:, ::4, 3] = 255
    quad(Nodes(file_image(tmp_path / "grass.png", grass)).cut_out(), 0.25)
    pixel_art = Nodes(file_image(tmp_path / "art.png", noise(256)))
    pixel_art.texture.interpolation = "Closest"
    quad(pixel_art, 0.27, (0.3, 0, 0))
    camera()
    report = audit()
    assert "dissolve" in kinds(report["grass.png"]) and kinds(report["art.png"]) == ["shimmer"]


@pytest.mark.parametrize(("preset", "formats"), [("desktop", ("bc1", "bc7")), ("mobile", ("astc-12x12", "astc-4x4"))])
def test_the_cheapest_format_that_passes_or_else_the_best(scene, audit, tmp_path, preset, formats):
    stripes = flat((255, 0, 0), 120)
    stripes[:, ::2] = stripes[::2] = 0
    quad(
        file_image(tmp_path / "two.png", stripes if preset == "desktop" else flat((90, 60, 30), 120)),
        0.5,
        (-0.25, 0, 0),
    )
    quad(file_image(tmp_path / "noise.png", noise(120)), 0.5, (0.25, 0, 0))
    camera(name="A", at=(-0.25, 0, 5), ortho_scale=0.4)
    camera(name="B", at=(0.25, 0, 5), ortho_scale=0.4)
    (tmp_path / "rules.toml").write_text('[[rule]]\nmatch = "*"\nmin_size = 120')
    report = audit("--preset", preset, "--camera", "all", "--rules", tmp_path / "rules.toml")
    assert (report["two.png"]["recommended_format"], report["noise.png"]["recommended_format"]) == formats
    assert "over-limit" in kinds(report["noise.png"]) and "over-limit" not in kinds(report["two.png"])
    assert report["look"]["flip"] > report["look"]["limit"] and not report["look"]["passes"]


def test_a_format_that_fails_in_a_later_view_gives_way(scene, audit, tmp_path):
    pixels = flat((255, 0, 255), 256)
    pixels[:, 200:] = noise(256)[:, 200:]
    quad(file_image(tmp_path / "half.png", pixels))
    pixels[::2, :100] = pixels[:, :100:2] = 0
    building.save_png(tmp_path / "half.png", pixels)
    camera((-0.3, 0, 5), name="A", ortho_scale=0.125)
    camera((0.4, 0, 5), name="B", ortho_scale=0.25)
    assert audit("--camera", "A", size="64x64")["half.png"]["recommended_format"] == "bc1"
    assert audit("--camera", "all", size="64x64")["half.png"]["recommended_format"] == "bc7"


def test_an_image_without_mips_is_really_compressed_too(wood, audit, tmp_path):
    quad(wood)
    camera()
    (tmp_path / "rules.toml").write_text('[[rule]]\nmatch = "*"\nno_mips = true')
    found = audit("--rules", tmp_path / "rules.toml")["wood.png"]
    assert (found["recommended_size"], found["recommended_format"]) == ([1024, 1024], "bc7")


def test_a_budget_is_spent_where_it_shows(scene, audit, tmp_path):
    quad(file_image(tmp_path / "bold.png", detailed(128)), 0.5, (-0.25, 0, 0))
    quad(file_image(tmp_path / "faint.png", detailed(128) // 16 + 100), 0.5, (0.25, 0, 0))
    camera()
    report = audit("--budget-mb", 0.014, code=1)
    assert report["recommended_bytes"] <= 14_000 and "over the budget" in report["said"]
    assert report["bold.png"]["recommended_bytes"] > 2 * report["faint.png"]["recommended_bytes"]


def test_text_stays_text_in_reports(scene, audit, tmp_path):
    for name in "../x", "<b>&", "=1+1":
        quad(building.blank_image(4, name=name), name="<script>")
    camera(name='"><i>')
    audit("--export", tmp_path / "deep/out")
    page = (tmp_path / "report/report.html").read_text("utf-8")
    assert (
        "&lt;b&gt;&amp;" in page
        and "<script>" not in page
        and '"><i>' not in page.replace("<i style", "")
        and "http" not in page
    )
    with (tmp_path / "report/report.csv").open(encoding="utf-8-sig") as file:
        assert {row["name"] for row in csv.DictReader(file)} == {"../x", "<b>&", "'=1+1"}
    assert len(list((tmp_path / "deep").rglob("*.dds"))) == len(list((tmp_path / "deep/out").glob("*.dds"))) == 3
    assert "3 unchanged" in audit("--export", tmp_path / "deep/out")["said"]


def test_the_turntable_comes_as_close_as_stated(wood, audit):
    quad(wood, 2)
    distance = 2 * (256 / 2) / np.tan(np.radians(30)) / 128  # where the quad is 128 pixels wide
    assert audit("--distance", distance * 1.01)["wood.png"]["recommended_size"] == [128, 128]
    assert audit("--distance", distance * 0.505)["wood.png"]["recommended_size"] == [256, 256]


@pytest.mark.parametrize("distance", [15, 60, 240])
def test_a_driver_sees_what_the_report_predicts_on_the_ship(assets, audit, tmp_path, distance):
    ship = assets / "scenes/ship/dutch_ship_medium_1k.gltf"
    report = audit("--distance", distance, "--export", tmp_path / "out", scenes=[ship], size="640x360")
    assert report["recommended_bytes"] < report["bytes"]
    assert not any("bleed" in kinds(each) for each in report["textures"] if "rigging" in each["name"])
    open_scene(ship)
    snapshot = building.shot().snapshot
    views = [(each, 16) for each in drain(turntable(snapshot, distance, (640, 360)))[::6]]

    def exported(texture):
        levels = driver.decode(tmp_path / "out" / f"{Path(texture.file).stem}.dds")
        return [np.rint(level[::-1]).astype(np.uint8) for level in levels]

    for slot in "base-color", "roughness":
        predicted = max(each["errors"]["mean"] for each in report["textures"] if slot in each["slots"])
        before, after = (
            render_with_opengl(snapshot, views, slot=slot),
            render_with_opengl(snapshot, views, slot=slot, levels_of=exported),
        )
        for one, other in zip(before, after, strict=True):
            shown = one.rgba[..., 3] > 0
            assert np.abs(one.rgba[shown, :3] / 255 - other.rgba[shown, :3] / 255).mean() <= predicted + 1 / 255

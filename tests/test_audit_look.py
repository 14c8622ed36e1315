"""The audit's promise: advice is within its limit in the lit picture, or says that it is not."""

import json
import shutil

import bpy
import building
import flip_evaluator
import mipscope
import numpy as np
import pytest
from auditing import kinds
from building import Nodes, camera, detailed, file_image, flat, noise, quad, smooth
from engine_runs.three import Model, draw_models, eyes_around, flips, with_exported
from mipscope.core.audit.forecast import POWER, Forecast, Item
from mipscope.core.audit.plan import foretold_flips, plan_within_budget, plan_within_limits
from mipscope.core.base.tasks import set_thread_limit
from mipscope.core.present.audit_rows import shortened, telling_parts
from mipscope.operators.latest_audit import Latest
from PIL import Image, ImageDraw
from pytest import approx

SHIP, HELMET, TREE = "ship/dutch_ship_medium_1k.gltf", "helmet/FlightHelmet.gltf", "tree/scene.gltf"


def soft(side, waves):
    """A brown pattern that tiles."""
    y, x = np.mgrid[:side, :side] * (2 * np.pi * waves / side)
    return np.uint8((np.sin(x) * np.cos(y) * 0.2 + 0.7)[..., None] * (200, 160, 120))


def test_the_reported_look_is_that_of_the_exported_files(scene, audit, cli, tmp_path):
    quad(file_image(tmp_path / "paint.png", soft(256, 6)))
    camera(size=(200, 200))
    report = audit("--export", tmp_path / "out", size="200x200")
    assert report["recommended_bytes"] < report["bytes"] / 2
    (tmp_path / "rules.toml").write_text(f"[[rule]]\nmatch = '*'\nshipped = '{tmp_path / 'out/paint.dds'}'")
    lit = []
    for more in (), ("--compress", "auto", "--rules", tmp_path / "rules.toml"):
        assert (
            cli("render", tmp_path / "audited.blend", "--overlay", "lit", "--raw", "--out", tmp_path / "lit", *more)[0]
            == 0
        )
        lit.append(np.float32(building.srgb_encoded(building.read_exr(tmp_path / "lit/lit.exr")[..., :3])))
    assert report["look"]["flip"] == approx(flip_evaluator.evaluate(*lit, "LDR", applyMagma=False)[1], rel=0.01)
    assert 0.015 < report["look"]["flip"] <= report["look"]["limit"] == 0.03


def test_the_normal_map_of_glass_keeps_its_angles(scene, audit, tmp_path):
    """The lit picture shows glass as a veil, in which these ripples would pass unseen."""
    tilt = 0.12 * np.sin(np.arange(128) * np.pi / 4)[:, None] * np.ones(128)
    ripples = np.rint(np.dstack([tilt, 0 * tilt, np.sqrt(1 - tilt**2)]) * 127.5 + 127.5).astype(np.uint8)
    glass = Nodes(file_image(tmp_path / "ripples.png", ripples, is_data=True))
    glass.tree.links.remove(glass.shader.inputs["Base Color"].links[0])
    glass.link(glass.add("NormalMap", 1, glass.texture.outputs[0]).outputs[0], "Normal")
    glass.shader.inputs["Transmission Weight"].default_value = 1
    quad(glass)
    camera()
    assert audit("--max-flip", 0.1, size="128x128")["ripples.png"]["recommended_size"][1] >= 48


def test_a_looser_limit_never_takes_more_bytes(scene, audit, tmp_path):
    quad(file_image(tmp_path / "paint.png", soft(256, 10)))
    camera()
    reports = [audit("--max-flip", limit) for limit in (0.02, 0.04, 0.1)]
    assert all(each["look"]["flip"] <= each["look"]["limit"] for each in reports)
    assert reports[0]["recommended_bytes"] > reports[1]["recommended_bytes"] > reports[2]["recommended_bytes"]


def test_a_small_sign_is_not_ruined_inside_a_good_average(scene, audit, tmp_path):
    sign = Image.new("RGB", (512, 512), (200, 200, 190))
    ImageDraw.Draw(sign).multiline_text((66, 290), "FIRE EXIT 12b\nKeep clear\nat all times", "black", spacing=0)
    wall = np.asarray(sign)
    nodes = Nodes(file_image(tmp_path / "wall.png", wall))
    rough = nodes.add("TexImage", image=file_image(tmp_path / "rough.png", smooth(512, 1, cells=3) // 8 + 200, True))
    quad(nodes.link(rough.outputs[0], "Roughness"))
    quad(file_image(tmp_path / "label.png", detailed(32)), 1 / 16, (0.3, 0.3, 0.1))
    camera()
    report = audit(size="512x512")
    assert min(report["wall.png"]["recommended_size"]) >= 256 and min(report["label.png"]["recommended_size"]) >= 24
    assert max(report["rough.png"]["recommended_size"]) <= 32 and report["look"]["passes"]


def test_detail_along_one_axis_keeps_that_axis_only(scene, audit, tmp_path):
    quad(file_image(tmp_path / "planks.png", detailed(256)[:1].repeat(256, axis=0)))
    camera()
    assert audit()["planks.png"]["recommended_size"] == [256, 4]


def test_sizes_lie_between_powers_of_two_only_where_the_engine_allows(scene, audit, tmp_path):
    quad(file_image(tmp_path / "wood.png", soft(256, 20)))
    camera()
    limits = 0.035, 0.042, 0.05, 0.06, 0.07, 0.085
    sides = {
        preset: {
            side
            for limit in limits
            for side in audit("--preset", preset, "--max-flip", limit)["wood.png"]["recommended_size"]
        }
        for preset in ("desktop", "unreal")
    }
    assert any(side % 3 == 0 for side in sides["desktop"]) and all(side.bit_count() == 1 for side in sides["unreal"])


def test_what_light_cannot_judge_keeps_the_limits_of_a_map(scene, audit, tmp_path):
    nodes = Nodes(file_image(tmp_path / "paint.png", flat((90, 60, 30), 256)))
    coat = nodes.add("TexImage", image=file_image(tmp_path / "coat.png", detailed(256) // 4, is_data=True))
    quad(nodes.link(coat.outputs[0], "Coat Weight"))
    camera(ortho_scale=2)
    coat = audit()["coat.png"]
    assert coat["recommended_size"] == [128, 128] and coat["errors"]["mean"] <= 1 / 255
    assert max(audit("--mean-limit", 30, "--tile-limit", 255)["coat.png"]["recommended_size"]) < 64


def test_given_limits_govern_every_map_in_place_of_the_look(scene, audit, tmp_path):
    quad(file_image(tmp_path / "paint.png", soft(256, 10)))
    camera()
    report = audit("--mean-limit", 8, "--tile-limit", 40)
    assert report["look"]["limit"] is None and report["look"]["flip"] > 0.03
    assert 3 / 255 < report["paint.png"]["errors"]["mean"] <= 8 / 255
    assert audit("--mean-limit", 8, "--tile-limit", 40, "--max-flip", 0.03)["look"]["flip"] <= 0.03


def test_only_the_map_that_breaks_the_limit_is_blamed(scene, audit, tmp_path):
    nodes = Nodes(file_image(tmp_path / "noise.png", noise(64)))
    rough = nodes.add("TexImage", image=file_image(tmp_path / "rough.png", flat((200, 200, 200), 64), is_data=True))
    quad(nodes.link(rough.outputs[0], "Roughness"))
    camera()
    report = audit()
    assert "over-limit" in kinds(report["noise.png"]) and report["noise.png"]["recommended_size"] == [64, 64]
    assert kinds(report["rough.png"]) == ["flat"] and report["rough.png"]["recommended_size"] == [4, 4]


def test_a_tile_that_only_a_far_view_shows_is_judged_too(scene, audit, tmp_path):
    for tile in 1001, 1002:
        building.save_png(tmp_path / f"wood.{tile}.png", detailed(256, tile))
    image = bpy.data.images.load(str(tmp_path / "wood.1001.png"))
    image.source = "TILED"
    image.reload()
    nodes = Nodes(image)
    quad(nodes), quad(nodes, 0.25, (5, 0, 0), building.SQUARE + (1, 0))
    lens = camera()
    for frame, lens.location.x in (1, 0), (29, 0), (30, 5):
        lens.keyframe_insert("location", frame=frame)
    sizes = {each["tile"]: each["recommended_size"] for each in audit("--frames", "1-30", size="128x128")["textures"]}
    assert sizes == {1001: [128, 128], 1002: [32, 32]}


def test_swatches_in_a_smooth_atlas_survive(scene, audit, tmp_path):
    atlas = smooth(256, cells=2)
    colors = (255, 0, 0), (10, 200, 40), (30, 30, 250), (250, 250, 0)
    for index, color in enumerate(colors):
        atlas[:8, 8 * index : 8 * index + 8] = color
    nodes = Nodes(file_image(tmp_path / "atlas.png", atlas))
    quad(nodes, uvs=building.SQUARE * (1, 0.9))
    for index in range(4):
        quad(nodes, 0.25, (index / 4 - 0.375, 0, 0.1), building.SQUARE * 0 + ((8 * index + 4) / 256, 1 - 4 / 256))
    camera()
    report = audit("--export", tmp_path / "out", "--max-flip", 0.1)
    mipscope.register()
    scene = bpy.context.scene
    bpy.data.images["atlas.png"].mipscope.shipped = str(tmp_path / "out/atlas.dds")
    scene.mipscope.overlay, scene.mipscope.preview, scene.mipscope.target = "filtered", "exported", "scene"
    bpy.ops.mipscope.render_image()
    shown = np.reshape(bpy.data.images["Mipscope Filtered"].pixels, (-1, 960, 4))[::-1]
    assert shown[480, 120::240, :3] * 255 == approx(np.array(colors), abs=1.6)
    assert report["look"]["flip"] <= 0.1


def test_flat_maps_and_duplicates_are_found_in_a_folder(scene, audit, tmp_path):
    (folder := tmp_path / "images").mkdir()
    building.save_png(folder / "wood.png", noise(64))
    building.save_png(folder / "wood copy.tga", noise(64))
    building.save_png(folder / "stone.png", noise(64, seed=1))
    building.save_png(folder / "blue.png", flat((0, 51, 255), 64))
    almost = flat((0, 51, 255), 256)
    almost[77, 3] = 0
    building.save_png(folder / "dot.png", almost)
    report = audit("--fail-on", "duplicate", scenes=[folder], code=1)
    assert {each["name"]: kinds(each) for each in report["textures"] if each["faults"]} == {
        "wood copy.tga": ["duplicate"],
        "blue.png": ["flat"],
    }
    assert report["blue.png"]["faults"][0]["color"] == [0, 0.2, 1, 1] and report["look"]["flip"] is None
    assert report["wood copy.tga"]["faults"][0]["of"] == "wood.png"


def test_now_is_what_godot_is_told(assets, audit, tmp_path):
    ground = shutil.copytree(assets / "scenes/town/ground", tmp_path / "ground", copy_function=shutil.copyfile)
    settings = ground / "textures/grass_lossy.webp.import"
    settings.parent.chmod(0o755)
    settings.write_text(settings.read_text().replace("size_limit=0", "size_limit=64"))
    (ground / "textures/cement_lossy.webp.import").unlink()
    report = audit(scenes=[ground / "town_model.gltf"])
    grass, cement = (next(each for each in report["textures"] if name in each["name"]) for name in ("grass", "cement"))
    assert (grass["format"], grass["bytes"], grass["format_assumed"]) == ("bc1", 2744, False)
    assert (cement["format"], cement["format_assumed"]) == ("bc7", True)


def test_one_message_says_what_to_do_and_what_it_saves(scene, audit, tmp_path):
    quad(file_image(tmp_path / "tiny.png", detailed(32)), 0.5, (-0.25, 0, 0))
    quad(file_image(tmp_path / "soft.png", soft(128, 1)), 0.5, (0.25, 0, 0))
    camera()
    report = audit()
    assert report["tiny.png"]["advice"].startswith("Enlarge to 128×128, or tile it 4× as densely")
    assert report["soft.png"]["verdict"] == "too-large" and "which saves" in report["soft.png"]["advice"]


def test_the_screen_is_chosen_apart_from_the_preset(scene, cli, tmp_path):
    quad(building.blank_image(8))
    camera()
    blend = building.save_blend(tmp_path / "a.blend")
    assert cli("audit", blend, "--preset", "three.js", "--screen", "phone", "--out", tmp_path)[0] == 0
    report = json.loads((tmp_path / "report.json").read_text())
    assert report["size"] == [1560, 720] and report["sampler"]["max_anisotropy"] == 1


def test_a_walking_player_decides_the_size(scene, audit, tmp_path):
    mipscope.register()
    quad(file_image(tmp_path / "floor.png", detailed(512)), 8, name="Floor")
    low, high = (audit("--walk", "Fl*", "--eye-height", height, size="96x64")["floor.png"] for height in (1.7, 20))
    assert min(low["recommended_size"]) >= 4 * max(high["recommended_size"])
    assert "Roof" in audit("--walk", "Roof", code=2)["said"]
    scene = bpy.context.scene
    bpy.data.objects["Floor"].select_set(True)
    scene.mipscope.audit.views, scene.mipscope.audit.screen, scene.mipscope.audit.level = "walk", "scene", "relaxed"
    scene.render.resolution_x, scene.render.resolution_y = 96, 64
    assert bpy.ops.mipscope.pick_floors() == bpy.ops.mipscope.audit() == {"FINISHED"}
    assert Latest.audit.findings[0].stats.lod == low["lod"] and Latest.audit.settings.max_flip == 0.05


def test_any_number_of_threads_gives_one_answer(assets, audit):
    reports = []
    for threads in 1, 3:
        set_thread_limit(threads)
        reports.append(audit("--distance", 30, scenes=[assets / "scenes" / SHIP], size="320x180"))
    set_thread_limit(0)
    assert reports[0] == reports[1]


@pytest.mark.parametrize("preset", ["desktop", "mobile"])
@pytest.mark.parametrize("distance", [0.7, 2, 10])
def test_advice_for_the_helmet_is_within_its_limit_or_says_so(assets, audit, preset, distance):
    report = audit("--preset", preset, "--distance", distance, scenes=[assets / "scenes" / HELMET], size="480x270")
    look, over = report["look"], [each for each in report["textures"] if "over-limit" in kinds(each)]
    guarded = all(each["flip"] <= 0.045 and each["worst_tile"] <= look["tile_limit"] for each in look["materials"])
    assert look["passes"] == (not over) == (look["flip"] <= 0.03 and guarded)
    assert all(each["recommended_size"] == each["size"] for each in over)


def test_a_budget_is_no_worse_spent_than_on_bc1_for_all(assets, audit, tmp_path):
    (tmp_path / "rules.toml").write_text('[[rule]]\nmatch = "*"\nformat = "bc1"\nlock = true')
    views = {"scenes": [assets / "scenes/town/ground/town_model.gltf"], "size": "480x270"}
    forced = audit("--distance", 20, "--rules", tmp_path / "rules.toml", **views)
    planned = audit("--distance", 20, "--budget-mb", forced["recommended_bytes"] / 1e6 + 1e-6, **views)
    assert planned["recommended_bytes"] <= forced["recommended_bytes"]
    assert planned["look"]["flip"] <= forced["look"]["flip"]


def test_no_padding_is_asked_for_that_would_not_fit(assets, audit):
    report = audit("--distance", 1.5, scenes=[assets / "scenes" / TREE], size="320x180")
    for texture in report["textures"]:
        assert all(fault.get("padding", 0) <= min(texture["size"]) / 16 for fault in texture["faults"])


@pytest.mark.standalone
@pytest.mark.parametrize(("name", "distance"), [(SHIP, 12), (HELMET, 0.7), (TREE, 600)])
def test_three_js_sees_about_what_is_reported(assets, audit, tmp_path, name, distance):
    path, out = assets / "scenes" / name, tmp_path / "out"
    report = audit("--preset", "three.js", "--distance", distance, "--export", out, scenes=[path], size="1280x720")
    before, after = draw_models([Model(path), with_exported(path, out)], eyes_around(path, distance), (1280, 720), 1)
    assert report["look"]["flip"] / 3 < max(flips(before, after)) <= 1.3 * report["look"]["flip"]
    assert name != SHIP or report["recommended_bytes"] <= report["bytes"] / 2


def random_forecast(seed):
    rng, items = np.random.default_rng(seed), {}
    weights = rng.dirichlet(np.ones(3), 4).T
    for name in range(5):
        errors = np.sort(rng.random(4))[::-1, None] ** 2 * 0.05 * np.array([[1], [1], [0.5], [0.1]])
        rows = np.array([name % 3])
        items[name] = Item(
            np.sort(rng.integers(100, 9000, 4)), rows, errors**POWER, np.arange(4), weights[rows], np.zeros(4)
        )
    return Forecast(items, list(range(4)), weights, np.zeros(3), np.zeros(3), 0.02)


def cost_of(forecast, picks):
    return sum(forecast.items[name].costs[pick] for name, pick in picks.items())


@pytest.mark.parametrize("seed", range(12))
def test_the_plan_is_near_the_cheapest_that_passes(seed):
    forecast = random_forecast(seed)
    every = [dict(enumerate(picks)) for picks in np.ndindex(*[4] * 5)]
    cheapest = min(cost_of(forecast, each) for each in every if max(foretold_flips(forecast, each).values()) <= 0.02)
    picks = plan_within_limits(forecast, {}, 1.0)
    assert max(foretold_flips(forecast, picks).values()) <= 0.02001 and cost_of(forecast, picks) <= 1.1 * cheapest


@pytest.mark.parametrize("seed", range(12))
def test_any_budget_that_can_be_kept_is_kept(seed):
    forecast = random_forecast(seed)
    ends = (cost_of(forecast, dict.fromkeys(forecast.items, end)) for end in (0, 3))
    budget = np.random.default_rng(seed).uniform(*ends)
    assert cost_of(forecast, plan_within_budget(forecast, budget)) <= budget


def test_rows_show_what_sets_names_apart():
    assert telling_parts(["ship_hull_diff.png", "ship_hull_nor_gl.png"]) == ["diff", "nor_gl"]
    assert telling_parts(["a_hull_metal-a_hull_rough", "a_hull_diff"]) == ["metal-rough", "diff"]
    assert telling_parts(["wood", "wood.001"]) == ["wood", "wood.001"]
    assert telling_parts(["a.png"]) == ["a.png"] and telling_parts(["", "a"]) == ["", "a"]


def test_names_that_are_too_long_stay_apart():
    assert (
        shortened("OcclusionRoughMetal", ["Normal"], 13) == "Occlus…hMetal" and shortened("Normal", [], 6) == "Normal"
    )
    rng = np.random.default_rng(0)
    for _ in range(200):
        name, place, room = "".join(rng.choice(list("abcdef"), 40)), int(rng.integers(40)), int(rng.integers(12, 30))
        pair = [name, f"{name[:place]}X{name[place + 1 :]}"]
        one, other = (shortened(each, pair, room) for each in pair)
        assert one != other and len(one) <= room


def test_tiling_is_not_advised_for_an_atlas_nor_for_a_scene_in_the_wrong_unit(scene, audit, tmp_path):
    quad(file_image(tmp_path / "atlas.png", detailed(64)), 0.5, (-0.25, 0, 0), building.SQUARE / 2)
    quad(file_image(tmp_path / "giant.png", building.noise(1024)), 0.5, (0.25, 0, 0), building.SQUARE / 256)
    camera()
    report = audit()
    assert (
        report["atlas.png"]["advice"].startswith("Enlarge to 256×256") and "tile" not in report["atlas.png"]["advice"]
    )
    assert "Check the scene's scale" in report["giant.png"]["advice"]

import json

import bpy
import building
import mipscope
import numpy as np
import pytest
from building import values
from cycles_render import base_color, interior, render_with_cycles
from mipscope.core.base.tasks import drain
from mipscope.core.jobs.filter_table import filter_table
from mipscope.core.render.checker.pattern import box_filtered
from mipscope.core.render.settings import Shading
from mipscope.core.texture.sampling.rows import Lookups
from mipscope.core.texture.sampling.settings import Sampler
from mipscope.operators.lecture import props
from pytest import approx

POINT = Sampler(checker_filter="point")


def box(points, widths):
    xy, z = Lookups.empty(len(points)), Lookups.empty(len(points))
    xy[:2][:], z[0][:] = points.T[:2], points.T[2]
    return box_filtered(xy, z, widths.T)


@pytest.mark.parametrize("offset", [0, -7, 40_000, -3_000_000])
def test_the_box_filter_equals_numerical_integration(offset):
    rng = np.random.default_rng(0)
    points = (rng.uniform(-3, 3, (400, 3)) + offset).astype(np.float32)
    widths = 2 ** rng.uniform(-9, 4, (400, 3)) * (rng.random((400, 3)) > 0.3)
    spots = points[..., None] + widths[..., None] * ((np.arange(20_000) + 0.5) / 20_000 - 0.5)
    assert box(points, widths) == approx(
        0.5 - 0.5 * (1 - 2 * (np.floor(spots) % 2)).mean(axis=2).prod(axis=1), abs=1e-3
    )


def test_wild_checker_coordinates_stay_between_the_colors():
    wild = np.random.default_rng(0).choice([np.nan, np.inf, -np.inf, 0, 1e-30, 3e38, -1, 0.5], (2, 999, 3))
    assert ((box(*wild) >= 0) & (box(*wild) <= 1)).all()


@pytest.fixture
def floor(scene):
    mipscope.register()
    bpy.context.view_layer.objects.active = floor = props.add_floor(scene, props.checker_material())
    props.add_camera(scene)
    scene.render.resolution_x, scene.render.resolution_y = props.SIZE
    scene.mipscope.target = "scene"
    return floor


@pytest.mark.parametrize("source", ["Generated", "Object", "UV"])
@pytest.mark.parametrize("shape", ["cube", "monkey"])
def test_the_point_checker_matches_cycles(scene, source, shape):
    material, checker = props.textured_material("Checker", "ShaderNodeTexChecker")
    if source != "Generated":
        material.node_tree.links.new(
            building.add_node(material.node_tree, "TexCoord").outputs[source], checker.inputs[0]
        )
    checker.inputs["Scale"].default_value, checker.inputs["Color1"].default_value = 4, (1, 0, 0, 1)
    getattr(bpy.ops.mesh, f"primitive_{shape}_add")(rotation=(0.6, 0.5, 0.3))
    bpy.context.object.data.materials.append(material)
    building.camera(type="PERSP", size=(128, 128))
    ours, inside = values("filtered", sampler=POINT), interior(building.frame().triangle_ids)
    inside &= np.isfinite(ours[..., 0])
    assert (np.abs(ours - render_with_cycles(base_color))[inside].max(axis=1) < 1e-3).mean() > 0.99


def test_every_filtered_checker_beats_the_point_checker(floor):
    errors = {name: row.error for name, row in drain(filter_table(building.frame(), Shading())).rows.items()}
    assert max(errors["derivatives"], errors["filter-map"], errors["per-axis"]) < 0.7 * errors["point"]
    assert np.nanmean(np.abs(values("reference") - render_with_cycles(base_color, 256))[15:]) < 0.006


def test_widths_are_in_squares_and_the_map_agrees(scene):
    building.quad(props.checker_material(16), uvs=building.SQUARE * (2, 0.5))
    building.camera()
    assert values("filter-width") == approx(0.5, rel=1e-4)
    assert values("filter-width", width_method="filter-map") == approx(0.5, rel=1e-3)
    assert values("width-ratio") == approx(1, rel=1e-3)


def test_the_map_takes_the_two_axes_that_vary_fastest(scene):
    material, _ = props.textured_material("Checker", "ShaderNodeTexChecker")
    wall = building.quad(material)
    wall.data.transform([(1, 0, 0, 0), (0, 0, 1, 0), (0, 1, 0, 0), (0, 0, 0, 1)])
    wall.rotation_euler.x, wall.scale.z = np.pi / 2, 0.5
    building.camera()
    assert np.nanmean(values("filter-width", width_method="filter-map")) == approx(10 / 64, rel=1e-3)


def test_where_the_map_clamps(floor):
    clamp, width = (
        values("width-clamp", map_size="16"),
        values("filter-width", width_method="filter-map", map_size="16"),
    )
    assert clamp[[59, 35, 20, 13], 48].tolist() == [-1, 0, 1, 2] and width[13, 48] == approx(16)
    assert np.nanmax(values("filter-width", width_method="filter-map", map_fallback=False)) == 1


def test_baked_widths_in_both_spaces_agree(scene, cli, tmp_path):
    building.quad(building.blank_image(4), uvs=building.SQUARE * 0.5 + 0.25)
    building.camera((0, -1, 0.7), (1, 0, 0), (200, 200), type="PERSP", lens=25)
    blend, baked = building.save_blend(tmp_path / "a.blend"), {}
    for space in "screen", "uv":
        options = "--space", space, "--map-side", 128, "--margin", 3, "--derivatives", "exact"
        code, _, said = cli("bake", "filter-width", blend, "--out", tmp_path / space, "--raw", *options)
        assert code == 0 and "8 squares" in said and (tmp_path / space / "filter-width.png").exists()
        baked[space] = building.read_exr(tmp_path / space / "filter-width.exr")[..., 0]
    assert np.isfinite(baked["uv"]).sum() == (64 + 6) ** 2
    column = baked["screen"][:, 100][np.isfinite(baked["screen"][:, 100])]
    assert baked["uv"][[32, 95], 64] == approx(column[[0, -1]], rel=0.03)


def test_the_live_node_group_is_our_box_filter_from_any_view(floor, scene):
    assert bpy.ops.mipscope.add_filtered_checker(source="LIVE") == {"FINISHED"}
    tree = floor.active_material.node_tree
    group = next(node for node in tree.nodes if node.type == "GROUP" and "Color" in node.outputs)
    scene.camera.location, scene.camera.rotation_euler = (1, 2, 1.5), (1.1, 0.1, 0.6)
    tree.links.new(tree.nodes["Checker Texture"].outputs[0], tree.nodes["Principled BSDF"].inputs[0])
    ours = values("filtered", derivatives="exact")
    assert np.nanmean(np.abs(render_with_cycles(lambda _: group.outputs[0]) - ours)[..., :3]) < 0.004


@pytest.mark.parametrize("source", ["MAP", "LIVE"])
def test_the_node_group_removes_aliasing_on_a_curved_mesh(scene, source):
    mipscope.register()
    bpy.ops.mesh.primitive_uv_sphere_add()
    building.camera(type="PERSP", size=(48, 48))
    scene.mipscope.target, scene.mipscope.checker_squares = "scene", 40
    bpy.context.object.data.materials.append(props.checker_material(40))
    truth, point = values("reference"), values("filtered", sampler=POINT)
    assert bpy.ops.mipscope.add_filtered_checker(source=source) == {"FINISHED"}
    seen = render_with_cycles(lambda tree: tree.nodes["Principled BSDF"].inputs[0].links[0].from_socket)
    assert np.nanmean(np.abs(seen - truth)[..., :3]) < 0.6 * np.nanmean(np.abs(point - truth)[..., :3])


def test_the_experiment_says_where_the_summary_is_wrong(cli):
    result = json.loads(cli("experiment", "--json")[1])
    wrong = [each["prediction"] for each in result["predictions"] if not each["holds"]]
    assert wrong == ["Motion widens the filter", "Constant levels suit any compression"]
    assert result["trials"]["Map in BC4"]["errors"] == result["trials"]["Grazing, still"]["errors"]

"""The lit picture against Cycles, its tangents against Blender's, and FLIP against NVIDIA's."""

import json

import bpy
import building
import flip_evaluator
import numpy as np
import pytest
from building import Nodes, camera, quad
from mathutils import Vector
from mipscope.core.base.tasks import drain
from mipscope.core.render.lighting import rig
from mipscope.core.render.lighting.painting import LitPicture
from mipscope.core.render.lighting.tiles import look_errors
from mipscope.core.scene.tangents import pool_tangents
from PIL import Image, ImageFilter
from pytest import approx


def as_picture(rgb):
    rgba = np.dstack([rgb, np.full(rgb.shape[:2], 255, np.uint8)])
    return LitPicture(rgba.view(np.uint32)[..., 0].copy(), np.zeros(rgb.shape[:2], np.int32))


@pytest.mark.parametrize("seed", range(4))
def test_flip_is_nvidias(seed):
    first = building.smooth(150, seed=seed, cells=6 + 20 * seed)[:101]
    changes = [
        first // 16 * 16,
        np.asarray(Image.fromarray(first).filter(ImageFilter.GaussianBlur(1))),
        first[..., ::-1],
        np.where(building.noise(150)[:101] > 250, 0, first),
    ]
    second = np.ascontiguousarray(changes[seed])
    theirs = flip_evaluator.evaluate(*(np.float32(each / 255) for each in (first, second)), "LDR", applyMagma=False)[0]
    ours = drain(look_errors(as_picture(first), as_picture(second)))
    assert theirs.mean() > 0.02
    assert ours == approx(theirs[..., 0], abs=2e-3)
    assert ours.mean() == approx(theirs.mean(), rel=2e-3)


def ball(nodes, scale):
    bpy.ops.mesh.primitive_uv_sphere_add(segments=48, ring_count=24, radius=0.45, rotation=(1.2, 0.4, 0.3))
    added = bpy.context.object
    added.data.shade_smooth()
    added.data.materials.append(nodes.material)
    added.scale = scale
    return added


def bumpy(tmp_path, strength=1.0):
    y, x = np.mgrid[:128, :128] * (2 * np.pi / 128)
    normals = np.dstack([0.45 * np.sin(6 * x), 0.45 * np.sin(3 * y), np.ones_like(x)])
    normals /= np.linalg.norm(normals, axis=2, keepdims=True)
    nodes = Nodes(building.file_image(tmp_path / "color.png", building.smooth(64) // 2 + 64))
    bumps = building.file_image(tmp_path / "bumps.png", np.uint8(np.rint(normals * 127.5 + 127.5)), is_data=True)
    return nodes.link(
        nodes.add("NormalMap", strength, nodes.add("TexImage", image=bumps).outputs[0]).outputs[0], "Normal"
    )


def test_tangents_are_blenders(scene, tmp_path):
    bpy.ops.mesh.primitive_monkey_add()
    mesh = bpy.context.object.data
    mesh.shade_smooth()
    bpy.ops.object.modifier_apply(modifier=bpy.context.object.modifiers.new("", "TRIANGULATE").name)
    uv = mesh.uv_layers[0].uv
    for corner in mesh.loops:  # one half is mirrored
        uv[corner.index].vector.x = abs(uv[corner.index].vector.x - 0.5)
    mesh.materials.append(bumpy(tmp_path).material)
    camera()
    ours = pool_tangents(building.shot().snapshot.pool, "")
    mesh.calc_tangents()
    theirs = np.array([(*corner.tangent, corner.bitangent_sign) for corner in mesh.loops])
    assert (theirs[:, 3] < 0).any()
    assert (np.abs(ours - theirs).max(axis=1) < 2e-3).mean() > 0.99


def cycles_under_the_rig(scene, path):
    """The camera looks straight down, so that its space is the world's."""
    for *toward, irradiance in rig.SUNS:
        sun = bpy.data.objects.new("Sun", bpy.data.lights.new("Sun", "SUN"))
        sun.data.energy, sun.data.angle = irradiance, 2 * rig.SUN_RADIUS
        sun.rotation_euler = Vector(toward).to_track_quat("Z").to_euler()
        scene.collection.objects.link(sun)
    scene.world = bpy.data.worlds.new("Sky")
    scene.world.use_nodes = True
    tree = scene.world.node_tree
    up = building.add_node(tree, "SeparateXYZ", building.add_node(tree, "TexCoord").outputs["Generated"]).outputs["Y"]
    sky = building.add_node(tree, "Math", up, rig.SKY_SLOPE, rig.SKY, operation="MULTIPLY_ADD")
    tree.links.new(sky.outputs[0], tree.nodes["Background"].inputs["Color"])
    scene.render.engine, scene.render.filepath, scene.render.dither_intensity = "CYCLES", str(path), 0
    scene.cycles.samples, scene.cycles.use_denoising, scene.cycles.filter_width = 256, False, 0.01
    scene.cycles.use_adaptive_sampling = False
    scene.view_settings.view_transform = "Khronos PBR Neutral"
    bpy.ops.render.render(write_still=True)
    return np.asarray(Image.open(path))[..., :3].astype(float)


@pytest.mark.parametrize(
    ("roughness", "metallic", "strength", "scale", "allowed"),
    [
        (0.9, 0, 1, (1, 1, 1), 3),
        (0.35, 0, 1, (-1, 1, 1), 4),
        (0.35, 1, 0.5, (1, 1, 1), 4),
        (0.15, 1, 0, (1, 0.8, 1), 7),  # a sun's mirror image is a disc in Cycles, and a soft spot here
    ],
)
def test_shading_is_near_cycles(scene, tmp_path, roughness, metallic, strength, scale, allowed):
    nodes = bumpy(tmp_path, strength)
    nodes.shader.inputs["Roughness"].default_value, nodes.shader.inputs["Metallic"].default_value = roughness, metallic
    nodes.shader.distribution, nodes.material.cycles.use_bump_map_correction = "GGX", False
    added = ball(nodes, scale)
    added.visible_shadow = added.visible_diffuse = added.visible_glossy = False
    camera(at=(0, 0, 2), size=(72, 72), type="PERSP", lens=70)
    ours = building.picture("lit").rgba
    theirs = cycles_under_the_rig(scene, tmp_path / "cycles.png")
    y, x = np.mgrid[:72, :72] - 35.5
    inner = np.hypot(x, y / 0.8) < 22  # nearer the rim, a bent normal's light comes from below the true surface
    assert (ours[inner, 3] == 255).all() and theirs[inner].std() > 20
    assert np.abs(ours[inner, :3] - theirs[inner]).mean() < allowed


def test_vertex_colors_tint_the_lit_picture(scene):
    nodes = Nodes(building.blank_image(8, (1, 1, 1, 1)))
    tint = nodes.add("VectorMath", nodes.texture.outputs[0], nodes.add("VertexColor").outputs[0], operation="MULTIPLY")
    mesh = quad(nodes.link(tint.outputs[0], "Base Color")).data
    colors = mesh.color_attributes.new("Paint", "FLOAT_COLOR", "POINT")
    mesh.color_attributes.render_color_index = 0
    for vertex, color in zip(mesh.vertices, colors.data, strict=True):
        color.color = (1, 0, 0, 1) if vertex.co.x < 0 else (0, 0, 1, 1)
    camera()
    left, right = building.picture("lit").rgba[32, [0, 63]]
    assert min(left[0], right[2]) > 220 and max(left[2], right[0], left[1]) < 70


def test_blended_layers_are_drawn_from_back_to_front(scene):
    camera()
    alone = []
    for color, height in ((1, 0, 0, 1), 0), ((0, 0, 1, 0.5), 0.2), ((0, 1, 0, 0.5), 0.1):
        nodes = Nodes(building.blank_image(8, color))
        quad(nodes, at=(0, 0, height))
        alone.append(building.picture("lit").rgba[32, 32, :3].astype(float))
        if color[3] < 1:
            nodes.blended()
    red, blue, blue_on_green = alone
    assert blue_on_green == approx(blue / 2 + blue[[0, 2, 1]] / 2, abs=2)
    assert building.picture("lit").rgba[32, 32, :3] == approx(blue / 2 + blue[[0, 2, 1]] / 4 + red / 4, abs=2)


@pytest.mark.parametrize("has_image_alpha", [False, True])
def test_vertex_alpha_blends_like_a_constant_one(scene, has_image_alpha):
    camera()
    quad(building.blank_image(8, (1, 0, 0, 1)))
    pane = Nodes(building.blank_image(8, (0, 0, 1, 0.999 if has_image_alpha else 1)))
    mesh = quad(pane, at=(0, 0, 0.1)).data
    pane.shader.inputs["Alpha"].default_value = 0.25
    expected = building.picture("lit").rgba[32, 32, :3]
    mesh.color_attributes.new("Fade", "FLOAT_COLOR", "POINT").data.foreach_set("color", [1, 1, 1, 0.25] * 4)
    alpha = pane.add("VertexColor", layer_name="Fade").outputs["Alpha"]
    if has_image_alpha:
        alpha = pane.add("Math", alpha, pane.texture.outputs["Alpha"], operation="MULTIPLY").outputs[0]
    pane.link(alpha, "Alpha")
    assert building.picture("lit").rgba[32, 32, :3] == approx(expected, abs=1) and expected[0] > expected[2]


def test_look_error_is_flip_between_two_lit_renders(scene, cli, tmp_path):
    quad(building.file_image(tmp_path / "paint.png", building.smooth(64, cells=20)))
    camera(size=(96, 96))
    blend = building.save_blend(tmp_path / "a.blend")
    for name, more in {
        "before": ["--overlay", "lit"],
        "after": ["--overlay", "lit,look-error", "--compress", "bc1"],
    }.items():
        assert cli("render", blend, "--raw", "--out", tmp_path / name, *more)[0] == 0
    lit = [
        building.srgb_encoded(building.read_exr(tmp_path / name / "lit.exr")[..., :3]) for name in ("before", "after")
    ]
    theirs = flip_evaluator.evaluate(*map(np.float32, lit), "LDR", applyMagma=False)[1]
    summary = json.loads((tmp_path / "after/summary.json").read_text())
    assert summary["overlays"]["look-error"]["mean"] == approx(theirs, rel=0.01) and theirs > 0.01

"""What an image means, in a scene and loose, and that nothing is destroyed on a guess."""

import csv
import json
import struct

import bpy
import building
import numpy as np
import OpenImageIO as oiio
import pytest
from building import SQUARE, Nodes, file_image, flat, noise, quad, save_png
from driver import decode
from exporting import blades, export_file, export_scene, manifest
from mipscope.core.export.swizzle import Swizzle
from mipscope.operators.scene.files import open_scene
from PIL import Image
from pytest import approx

GREEN = 0, 255, 0


def halves():
    pixels = flat((255, 0, 0, 255), 16)
    pixels[:, 8:] = *GREEN, 0
    return pixels


def photo(side=32):
    """Its channels brighten together, as in a picture of things."""
    return (building.smooth(side, 1) * (0.9, 0.6, 0.4) + noise(side) * 0.1).astype(np.uint8)


def bumps(side=32):
    vectors = np.dstack([(noise(side, 2) - 127.5) / 300, np.ones((side, side))])
    return np.rint((vectors / np.linalg.norm(vectors, axis=2, keepdims=True) + 1) * 127.5).astype(np.uint8)


def unwired(path, pixels, is_data=True):
    nodes = Nodes(file_image(path, pixels, is_data))
    nodes.tree.links.remove(nodes.shader.inputs["Base Color"].links[0])
    quad(nodes)
    return nodes


def table(folder, engine):
    with (folder / f"{engine}-import-settings.csv").open(encoding="utf-8-sig") as file:
        return {row["File"]: row for row in csv.DictReader(file)}


@pytest.mark.parametrize("options", [(), ("--format", "bc1")])
@pytest.mark.parametrize("wiring", ["less than", "shared", "shared with another scene", "animated", "half clear"])
def test_color_under_alpha_0_stays_if_any_use_can_show_it(scene, cli, tmp_path, wiring, options):
    nodes = Nodes(file_image(tmp_path / "a.png", halves()))
    alpha = nodes.texture.outputs["Alpha"]
    quad(nodes.cut_out())
    if wiring == "less than":
        nodes.link(nodes.add("Math", alpha, 0.5, operation="LESS_THAN").outputs[0], "Alpha")
    elif wiring == "half clear":
        nodes.link(nodes.add("Math", alpha, 0.3, operation="MAXIMUM").outputs[0], "Alpha")
    elif wiring == "animated":
        nodes.tree.nodes["Math"].inputs[1].keyframe_insert("default_value")
    else:
        opaque = quad(nodes.texture.image)
        if wiring != "shared":
            scene.collection.objects.unlink(opaque)
            bpy.data.scenes.new("Other").collection.objects.link(opaque)
    export_scene(cli, tmp_path, *options)
    for level in decode(tmp_path / "out/a.dds")[:2]:
        assert level[0, -1, :3] == approx(GREEN, abs=2)


def test_color_that_no_use_can_show_is_replaced(scene, cli, tmp_path):
    quad(Nodes(file_image(tmp_path / "a.png", halves())).cut_out())
    export_scene(cli, tmp_path)
    assert decode(tmp_path / "out/a.dds")[0][0, -1] == approx((255, 0, 0, 0), abs=2)


@pytest.mark.parametrize(("name", "clear"), [("a.tga", 32), ("a.png", 32), ("wall_albedo.png", 16)])
def test_a_loose_picture_under_alpha_0_is_unchanged(tmp_path, name, clear):
    pixels = np.dstack([photo(), flat([255], 32)])
    pixels[:, :clear, 3] = 0
    Image.fromarray(pixels).save(tmp_path / name)
    levels = decode(export_file(tmp_path / name, format="rgba8"))
    assert levels[0] == approx(pixels, abs=0.01)
    light = building.srgb_decoded(pixels[..., :3] / 255).reshape(16, 2, 16, 2, 3).mean(axis=(1, 3))
    assert levels[1][..., :3] == approx(building.srgb_encoded(light) * 255, abs=0.7)


def invert_green(nodes, how):
    color = nodes.texture.outputs[0]
    if how == "curves":
        curves = nodes.add("RGBCurve", 1.0, color)
        curves.mapping.curves[1].points[0].location.y, curves.mapping.curves[1].points[1].location.y = 1, 0
        curves.mapping.update()
        return curves.outputs[0]
    if how == "vector":
        return nodes.add("VectorMath", color, (1, -1, 1), (0, 1, 0), operation="MULTIPLY_ADD").outputs[0]
    red, green, blue = nodes.add("SeparateColor", color).outputs
    inverted = (
        nodes.add("Invert", 1.0, green) if how == "invert" else nodes.add("Math", 1.0, green, operation="SUBTRACT")
    )
    return nodes.add("CombineColor", red, inverted.outputs[0], blue).outputs[0]


@pytest.mark.parametrize(
    "how", ["subtract", "invert", "curves", "vector", "_NormalDX", "_nor_dx_2k", "_Normal_DirectX"]
)
def test_a_directx_normal_map_reaches_each_engine_in_its_convention(scene, cli, tmp_path, how):
    pixels = flat((128, 51, 230), 8)
    if how.startswith("_"):
        source = save_png(tmp_path / f"rock{how}.png", pixels)
    else:
        nodes = unwired(tmp_path / "rock.png", pixels)
        nodes.link(nodes.add("NormalMap", 1.0, invert_green(nodes, how)).outputs[0], "Normal")
        source = building.save_blend(tmp_path / "s.blend")
    for preset, expected in ("any", 204), ("godot", 204), ("three.js", 204), ("unity", 204), ("unreal", 51):
        assert cli("export", source, "--out", tmp_path / preset, "--preset", preset)[0] == 0
        ((name,),) = [entry["files"] for entry in manifest(tmp_path / preset).values()]
        if name.endswith(".png"):
            green = np.array(Image.open(tmp_path / preset / name))[0, 0, 1]
            green = 255 - green if table(tmp_path / preset, preset)[name]["Flip Green Channel"] == "True" else green
        else:
            green = decode(tmp_path / preset / name)[1][0, 0, 1]
        assert green == approx(expected, abs=1.01), preset


@pytest.mark.parametrize(
    ("pixel", "x_channel", "kept"),
    [((204, 128, 0), 0, [0, 1]), ((204, 128, 255), 0, [0, 1]), ((255, 128, 0, 204), 3, [0, 1, 2, 3])],
)
@pytest.mark.parametrize("is_loose", [False, True])
def test_a_normal_without_its_z_keeps_x_and_y(scene, cli, tmp_path, pixel, x_channel, kept, is_loose):
    nodes = unwired(tmp_path / "rock_n.png", flat(pixel, 8))
    channels = *nodes.add("SeparateColor", nodes.texture.outputs[0]).outputs, nodes.texture.outputs[1]
    x, y = channels[x_channel], channels[1]
    flat_part = nodes.add(
        "VectorMath", nodes.add("CombineXYZ", x, y, 0.5).outputs[0], [2] * 3, [-1] * 3, operation="MULTIPLY_ADD"
    )
    squares = nodes.add("VectorMath", *[flat_part.outputs[0]] * 2, operation="DOT_PRODUCT").outputs["Value"]
    z = nodes.add("Math", nodes.add("Math", 1.0, squares, operation="SUBTRACT").outputs[0], operation="SQRT").outputs[0]
    blue = nodes.add("Math", z, 0.5, 0.5, operation="MULTIPLY_ADD").outputs[0]
    nodes.link(nodes.add("NormalMap", 1.0, nodes.add("CombineColor", x, y, blue).outputs[0]).outputs[0], "Normal")
    source = tmp_path / "rock_n.png" if is_loose else building.save_blend(tmp_path / "s.blend")
    for format in "auto", "rgba8":
        assert cli("export", source, "--out", tmp_path / "out", "--format", format)[0] == 0
        for level in decode(tmp_path / "out/rock_n.dds"):
            assert level[0, 0, kept] == approx(np.array(pixel)[kept], abs=1.01)
    if x_channel == 0:  # an engine that reads three channels finds the z that the nodes gave
        assert level[0, 0, 2] == approx(230, abs=1.01)


def test_a_normal_maps_blue_is_kept_where_it_holds_something_else(scene, cli, tmp_path):
    pixels = np.dstack([flat((204, 128), 16), building.smooth(16, 1, cells=2)])
    nodes = unwired(tmp_path / "rock_normal.png", pixels)
    red, green, blue = nodes.add("SeparateColor", nodes.texture.outputs[0]).outputs
    nodes.link(nodes.add("NormalMap", 1.0, nodes.add("CombineColor", red, green, 1.0).outputs[0]).outputs[0], "Normal")
    nodes.link(blue, "Roughness")
    export_scene(cli, tmp_path)
    assert decode(tmp_path / "out/rock_normal.dds")[0][..., :3] == approx(pixels, abs=3)
    assert decode(export_file(tmp_path / "rock_normal.png", overwrite=True))[0][..., :3] == approx(pixels, abs=3)


def test_short_normals_keep_their_direction_in_two_channels(tmp_path):
    pixels = flat((128, 128, 255), 16)
    pixels[:4] = 166, 128, 179  # (0.6, 0, 0.8) at half its length
    assert decode(export_file(save_png(tmp_path / "a_normal.png", pixels)))[0][0, 0, 0] == approx(204, abs=1.01)


DATA_SUFFIXES = "R M H MR MRO ORD AORM metal spec depth flow splat Cavity Curvature Thickness nm ddna"


@pytest.mark.parametrize("content", [noise(16, 1), noise(16), flat((90, 140, 30), 16)], ids=["gray", "noise", "flat"])
@pytest.mark.parametrize("together", [False, True])
def test_loose_data_maps_are_never_srgb_and_say_why(cli, tmp_path, content, together):
    for index, suffix in enumerate(DATA_SUFFIXES.split()):
        save_png(tmp_path / "in" / ("" if together else str(index)) / f"rock_{suffix}.png", content)
    code, printed, _ = cli("export", tmp_path / "in", "--out", tmp_path / "out")
    entries = manifest(tmp_path / "out")
    assert code == 0 and len(entries) == 17 and [name for name in entries if entries[name]["srgb"]] == []
    assert all(any(name in line and entry["role"] in line and entry["reason"] in line for line in printed.splitlines())
               for name, entry in entries.items())  # fmt: skip


@pytest.mark.parametrize(
    ("name", "content", "beside", "role"),
    [
        *[(name, bumps, "", "normal") for name in (
            "normal_rock", "rock_normal_final", "T_Rock_N", "hull_nor_gl_1k", "Wood_2K_NormalGL", "Rock_Normal2",
            "rock_Normal_DirectX_16bit", "wood_NRM_2K_METALNESS", "rock_ddn", "rock_nrm_v2", "untitled", "岩_法線")],
        *[(name, photo, "", "color") for name in (
            "normal_day", "rusty_metal", "metal_plate", "rough_wood_diff_4k", "Wood_COL_2K_METALNESS", "hair_R",
            "grass_albedo_alpha", "robot_arm", "lava_flow", "height_chart_color", "face_mask")],
        ("crate_ORM", photo, "", "data"),
        ("rock_spec", photo, "", "data"),
        ("floor-roughness.1001", photo, "", "data"),
        ("roughness_floor", lambda: noise(8, 1), "", "data"),
        ("rock_normal", lambda: noise(8, 1), "", "data"),
        ("rock_metal", photo, "rock_BaseColor", "data"),
        ("rock_xyz", lambda: noise(8, 1), "rock_albedo", "data"),
        ("rock_xyz", photo, "rock_albedo", "color"),
        ("brushed_metal", lambda: noise(8, 1), "brushed_metal_normal", "color"),
        ("sky", lambda: flat((100, 150, 255), 8), "", "color"),
    ],
)  # fmt: skip
def test_a_loose_file_is_judged_by_its_whole_name_its_set_and_its_pixels(tmp_path, name, content, beside, role):
    if beside:
        save_png(tmp_path / f"{beside}.png", noise(4))
    export_file(save_png(tmp_path / f"{name}.png", content()))
    assert manifest(tmp_path / "out")[f"{name}.png"]["role"] == role


def ramp(path):
    steps = np.tile(30_000 + 16 * np.arange(64), (8, 1))[..., None]
    buffer = oiio.ImageBuf(steps.astype(np.uint16) if path.suffix == ".png" else (steps / 65535).astype(np.float32))
    buffer.write(str(path))
    return path


@pytest.mark.parametrize("suffix", [".png", ".exr"])
@pytest.mark.parametrize("way", ["loose", "unnamed", "bump", "locked"])
@pytest.mark.parametrize("preset", ["any", "mobile", "three.js", "unity", "unreal"])
def test_a_deep_height_keeps_its_steps(scene, cli, tmp_path, suffix, way, preset):
    source = ramp(tmp_path / f"{'land' if way == 'unnamed' else 'land_height'}{suffix}")
    if way in ("bump", "locked"):
        cli("--version")
        nodes = unwired(tmp_path / "x.png", noise(4))
        nodes.texture.image = bpy.data.images.load(str(source))
        nodes.texture.image.colorspace_settings.name = "Non-Color"
        bump = nodes.add("Bump")
        nodes.link(nodes.texture.outputs[0], bump.inputs["Height"]).link(bump.outputs[0], "Normal")
        source = building.save_blend(tmp_path / "s.blend")
    (tmp_path / "rules.toml").write_text(f'[[rule]]\nmatch = "*"\nlock = {str(way == "locked").lower()}')
    assert (
        cli("export", source, "--out", tmp_path / "out", "--preset", preset, "--rules", tmp_path / "rules.toml")[0] == 0
    )
    ((name,),) = [entry["files"] for entry in manifest(tmp_path / "out").values()]
    if name.endswith(".png"):
        assert "16" in table(tmp_path / "out", preset)[name]["Compression"]
        row = np.array(Image.open(tmp_path / "out" / name))[0]
    else:
        row = decode(tmp_path / "out" / name)[0][0, :, 0] * 257
    assert row == approx(30_000 + 16 * np.arange(64), abs=0.6)


@pytest.mark.parametrize(("name", "format"), [("wood_roughness.png", "bc4"), ("wood_color.png", "bc7")])
def test_deep_color_and_roughness_are_still_compressed(tmp_path, name, format):
    export_file(ramp(tmp_path / name))
    assert manifest(tmp_path / "out")[name]["format"] == format


@pytest.mark.parametrize("format", ["auto", "bc3", "astc-6x6", "etc2-rgba"])
@pytest.mark.parametrize("place", ["alpha", "separate", "loose alpha", "loose separate"])
def test_coverage_survives_compression(scene, cli, tmp_path, place, format):
    pixels = blades(5, 0.26)
    pixels[..., :3] = np.where(pixels[..., 3:], noise(256), 0)
    is_separate, channel = place.endswith("separate"), 0 if place.endswith("separate") else 3
    source = save_png(
        tmp_path / ("grass_opacity.png" if is_separate else "grass.png"), pixels[..., 3:] if is_separate else pixels
    )
    if place == "alpha":
        quad(Nodes(bpy.data.images.load(str(source))).cut_out())
    elif place == "separate":
        nodes = unwired(source, pixels[..., 3:])
        nodes.link(nodes.add("Math", nodes.texture.outputs[0], 0.5, operation="GREATER_THAN").outputs[0], "Alpha")
    source = source if place.startswith("loose") else building.save_blend(tmp_path / "s.blend")
    assert cli("export", source, "--out", tmp_path / "out", "--format", format)[0] == 0
    (file,) = (tmp_path / "out").glob("grass*")
    shares = [(level[..., channel] >= 127.5).mean() for level in decode(file)[:5]]
    assert shares == approx([(pixels[..., 3] > 0).mean()] * 5, abs=0.015)


def test_a_gltf_mask_on_vertex_colors_is_a_cutout(scene, cli, tmp_path):
    mesh = quad(Nodes(file_image(tmp_path / "leaf.png", blades(0))).blended()).data
    mesh.color_attributes.active_color = mesh.color_attributes.new("Col", "FLOAT_COLOR", "CORNER")
    bpy.ops.export_scene.gltf(
        filepath=str(tmp_path / "a.gltf"), export_format="GLTF_SEPARATE", export_vertex_color="ACTIVE"
    )
    gltf = json.loads((tmp_path / "a.gltf").read_text())
    assert "COLOR_0" in gltf["meshes"][0]["primitives"][0]["attributes"]
    gltf["materials"][0] |= {"alphaMode": "MASK", "alphaCutoff": 0.3}
    (tmp_path / "a.gltf").write_text(json.dumps(gltf))
    assert cli("export", tmp_path / "a.gltf", "--out", tmp_path / "out")[0] == 0
    (entry,) = manifest(tmp_path / "out").values()
    assert (entry["role"], entry["cutoff"], entry["is_spread"]) == ("cutout", approx(0.3, abs=1e-4), True)


@pytest.mark.parametrize("kind", ["variants", "sequence", "background"])
def test_images_that_one_frame_does_not_show_are_exported_and_counted(scene, cli, tmp_path, kind):
    names = [f"fire.000{number}" for number in (1, 2, 3, 4)][: 4 if kind == "sequence" else 2]
    images = [file_image(tmp_path / f"{name}.png", noise(256, seed=seed)) for seed, name in enumerate(names)]
    nodes, source = Nodes(images[0]), tmp_path / "s.blend"
    quad(nodes)
    building.camera()
    if kind == "sequence":
        images[0].source, nodes.texture.image_user.frame_duration = "SEQUENCE", 4
    else:
        second = quad(images[1], at=(0, 0, 0.1), size=0.5)
    if kind == "background":
        scene.background_set = bpy.data.scenes.new("Set")
        scene.collection.objects.unlink(second)
        scene.background_set.collection.objects.link(second)
    building.save_blend(source)
    if kind == "variants":
        source = tmp_path / "s.gltf"
        bpy.ops.export_scene.gltf(filepath=str(source), export_format="GLTF_SEPARATE", export_cameras=True)
        gltf, key = json.loads(source.read_text()), "KHR_materials_variants"
        gltf |= {"extensionsUsed": [key], "extensions": {key: {"variants": [{"name": "A"}, {"name": "B"}]}}}
        mappings = [{"material": index, "variants": [index]} for index in range(2)]
        for mesh in gltf["meshes"]:
            mesh["primitives"][0] |= {"material": 0, "extensions": {key: {"mappings": mappings}}}
        source.write_text(json.dumps(gltf))
    assert cli("export", source, "--out", tmp_path / "out")[0] == 0
    assert sorted(path.stem for path in (tmp_path / "out").glob("*.dds")) == names
    assert cli("audit", source, "--out", tmp_path, "--size", "64x64")[0] == 0
    textures = json.loads((tmp_path / "report.json").read_text())["textures"]
    assert len(textures) == len(names) and all(each["views"] and each["recommended_size"][0] < 256 for each in textures)


@pytest.mark.parametrize("name", ["UCX_Prop_01", "UBX_Prop", "Prop-colonly", "Prop-convcolonly.001"])
def test_collision_meshes_change_no_advice(scene, cli, tmp_path, name):
    quad(file_image(tmp_path / "a.png", noise(256)), name="Prop")

    def advice():
        bpy.ops.export_scene.fbx(filepath=str(tmp_path / "a.fbx"))
        assert cli("audit", tmp_path / "a.fbx", "--out", tmp_path, "--distance", 4, "--size", "256x256")[0] == 0
        (texture,) = json.loads((tmp_path / "report.json").read_text())["textures"]
        return [texture[key] for key in ("recommended_size", "recommended_format", "verdict", "views", "lod")]

    alone = advice()
    bpy.ops.mesh.primitive_cube_add(size=3)
    bpy.context.object.name = name
    assert advice() == alone


def swatch_scene(tmp_path, side):
    pixels = noise(side)
    nodes = Nodes(file_image(tmp_path / "colors.png", pixels))
    for index in range(16):
        uv = (np.array([index % 4, index // 4]) * 2 + 0.5) / side
        quad(nodes, 0.25, (index % 4 / 4 - 0.375, index // 4 / 4 - 0.375, 0), SQUARE * 0 + uv)
    building.camera()
    return building.save_blend(tmp_path / "s.blend"), pixels


@pytest.mark.parametrize("side", [8, 10, 128, "lamp"])
@pytest.mark.parametrize("preset", ["desktop", "mobile"])
def test_a_palette_is_neither_resized_nor_compressed(scene, assets, cli, tmp_path, side, preset):
    if side == "lamp":
        source = assets / "scenes/town/lamp/scene.gltf"
        pixels = np.array(Image.open(source.parent / "textures/Palette_baseColor.png").convert("RGB"))
    else:
        source, pixels = swatch_scene(tmp_path, side)
    assert cli("export", source, "--out", tmp_path / "a", "--preset", preset)[0] == 0
    options = "--preset", preset, "--distance", 2, "--size", "160x90"
    assert cli("audit", source, "--out", tmp_path, "--export", tmp_path / "b", *options)[0] == 0
    for folder in tmp_path / "a", tmp_path / "b":
        ((name,),) = [entry["files"] for entry in manifest(folder).values()]
        assert decode(folder / name)[0][..., :3] == approx(pixels, abs=1)


def test_a_loose_palette_is_known_by_its_name(assets, cli, tmp_path):
    assert cli("export", assets / "scenes/town/lamp/textures", "--out", tmp_path, "--preset", "desktop")[0] == 0
    assert manifest(tmp_path)["Palette_baseColor.png"]["format"] == "rgba8"


@pytest.mark.parametrize(
    ("slot", "word", "channel"), [("Roughness", "roughness", 1), ("Metallic", "metallic", 2), ("Alpha", "opacity", 1)]
)
@pytest.mark.parametrize("format", ["auto", "bc4"])
def test_a_gray_map_lies_in_the_channel_that_is_read(scene, cli, tmp_path, slot, word, channel, format):
    nodes = unwired(tmp_path / f"a_{word}.png", flat([100], 8))
    nodes.link(nodes.texture.outputs[0], slot)
    for source in tmp_path / f"a_{word}.png", building.save_blend(tmp_path / "s.blend"):
        assert cli("export", source, "--out", tmp_path / "out", "--preset", "three.js", "--format", format)[0] == 0
        assert decode(tmp_path / f"out/a_{word}.ktx2")[0][..., channel] == approx(100, abs=1.01)


@pytest.mark.parametrize(
    ("preset", "name", "expected"),
    [
        ("three.js", "a_MRO", (30, 120, 210, 255)),
        ("three.js", "a_ORM", (210, 120, 30, 255)),
        ("unity", "a_ORM", (30, 210, 255, 135)),
        ("unreal", "a_MRO", (210, 120, 30, 255)),
    ],
)
def test_a_packed_map_is_laid_out_as_the_engine_reads_it(tmp_path, preset, name, expected):
    file = export_file(save_png(tmp_path / f"{name}.png", flat((210, 120, 30), 8)), preset=preset)
    found = np.array(Image.open(file).convert("RGBA")) if file.suffix == ".png" else decode(file)[0]
    assert found[0, 0] == approx(expected, abs=1.01)


@pytest.mark.parametrize("seed", range(10))
def test_a_swizzle_loses_nothing(seed):
    rng, pixels = np.random.default_rng(seed), noise(4, 4, seed)
    swizzle = Swizzle(tuple(rng.permutation(4).tolist()), frozenset(rng.integers(0, 4, 2).tolist()))
    assert np.array_equal(swizzle.inverse.apply(swizzle.apply(pixels)), pixels)


def test_following_the_unity_table_gives_the_audited_texture(scene, cli, tmp_path):
    normal = unwired(tmp_path / "normal.png", flat((128, 204, 230), 8))
    normal.link(normal.add("NormalMap", 1.0, normal.texture.outputs[0]).outputs[0], "Normal")
    quad(file_image(tmp_path / "wide.png", noise(512)[:384]))
    closest, clamped = (Nodes(file_image(tmp_path / f"{name}.png", noise(8))) for name in ("closest", "clamped"))
    closest.texture.interpolation, clamped.texture.extension = "Closest", "EXTEND"
    quad(closest), quad(clamped)
    export_scene(cli, tmp_path, "--preset", "unity", "--flip-green")
    assert (
        cli("export", save_png(tmp_path / "a_ao.png", noise(8, 1)), "--out", tmp_path / "out", "--preset", "unity")[0]
        == 0
    )
    rows = table(tmp_path / "out", "unity")
    assert np.array(Image.open(tmp_path / "out/normal.png"))[0, 0, 1] == 51
    assert (rows["normal.png"]["Flip Green Channel"], rows["normal.png"]["Texture Type"]) == ("True", "Normal map")
    assert (rows["wide.png"]["Non-Power of 2"], rows["wide.png"]["Max Size"]) == ("None", "512")
    assert rows["closest.png"]["Filter Mode"].startswith("Point") and rows["wide.png"]["Filter Mode"] == "Trilinear"
    assert (rows["clamped.png"]["Wrap Mode U"], rows["wide.png"]["Wrap Mode V"]) == ("Clamp", "Repeat")
    assert rows["a_ao.png"]["Compression"].startswith("RGB")  # URP reads occlusion from green


def test_godot_gets_no_bc1_holes_and_no_srgb_code_that_it_refuses(scene, cli, tmp_path):
    quad(Nodes(file_image(tmp_path / "a.png", halves())).cut_out())
    for format in "bc1", "bc1a":
        assert export_scene(cli, tmp_path, "--preset", "godot", "--format", format)["a.png"]["format"] == "bc3"
    export_scene(cli, tmp_path, "--preset", "godot", "--container", "ktx2")
    assert struct.unpack_from("<I", (tmp_path / "out/a.ktx2").read_bytes(), 12) == (145,)


def test_the_panel_says_what_export_does(assets, cli, tmp_path):
    from mipscope.operators import roles

    assert cli("export", assets / "scenes/tree/scene.gltf", "--out", tmp_path, "--max-size", 8)[0] == 0
    open_scene(assets / "scenes/tree/scene.gltf")
    for name, entry in manifest(tmp_path).items():
        assert roles._role_in_words(name).lower() == f"{entry['role']}: {entry['reason']}".lower()

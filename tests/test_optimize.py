"""From a scene to a finished glTF file, by command and by button."""

import io
import json
import signal
import struct
import subprocess
import time

import bpy
import building
import checkout
import libktx
import numpy as np
import pytest
from gltf_files import animated, base_color, blobs, data_uri, load, png, quads, saved, tinted, validator_errors
from mipscope.core.base.tasks import drain
from mipscope.core.export.godot_import import GodotImport, Mode, import_path, read_import
from mipscope.operators.latest_audit import Latest
from mipscope.operators.optimize import exporting
from mipscope.operators.scene.files import open_scene
from mipscope.operators.scene.handover import can_hand_over
from mipscope.ui import registration
from PIL import ExifTags, Image
from pytest import approx

SMALL = "--size", "160x120"


@pytest.fixture
def optimize(cli, tmp_path):
    def run(content, *options, code=0):
        scene = saved(content, tmp_path / "in.gltf") if isinstance(content, dict) else content
        found, printed, said = cli("optimize", scene, "--out", tmp_path / "out.glb", *SMALL, *options)
        assert found == code, said
        return load(tmp_path / "out.glb"), printed + said

    return run


def albedo(file, material=0):
    return file.texture(file.json["materials"][material]["pbrMetallicRoughness"]["baseColorTexture"])


def shape_of(ktx2):
    """The width, the height and the number of levels."""
    assert ktx2.startswith(b"\xabKTX 20")
    width, height, *_, levels = struct.unpack_from("<6I", ktx2, 20)
    return width, height, levels


def pixels_of(file):
    """RGBA, by other decoders than ours."""
    if file.startswith(b"\xabKTX 20"):
        return libktx.decode(file)[0]
    return np.asarray(Image.open(io.BytesIO(file)).convert("RGBA"))


def test_textures_become_small_basis_files_with_mips(optimize, tmp_path):
    file, words = optimize(quads([tinted(0, 1024)], [base_color(0)]), "--report", tmp_path / "report")
    width, height, levels = shape_of(albedo(file))
    assert max(width, height) <= 128 and width % 4 == height % 4 == 0 and levels == max(width, height).bit_length()
    assert file.json["extensionsRequired"] == file.json["extensionsUsed"] == ["KHR_texture_basisu"]
    assert validator_errors(file.path) == [set()]
    assert "the asset fills a 160×120 screen" in words and "GPU memory 5.6 MB →" in words
    assert json.loads((tmp_path / "report/report.json").read_text())["look"]["flip"] <= 0.03


def test_colors_are_marked_as_srgb_unless_the_file_is_for_godot(optimize, tmp_path):
    def is_srgb(*options):
        ktx2 = albedo(optimize(quads([tinted(0)], [base_color(0)]), *options)[0])
        (descriptor,) = struct.unpack_from("<I", ktx2, 48)
        return ktx2[descriptor + 14] == 2  # its transfer function

    assert is_srgb() and not is_srgb("--for-godot")
    (tmp_path / "project.godot").touch()
    assert not is_srgb() and is_srgb("--no-for-godot")


@libktx.needs_libktx
def test_each_image_gets_its_own_pixels_whatever_its_name(optimize, tmp_path):
    pictures = [np.roll(tinted(0), turn, axis=2) for turn in range(3)]
    content = quads(pictures, [base_color(each) for each in (2, 0, 1)])
    (tmp_path / "a b%.png").write_bytes(png(pictures[2]))
    content["images"][2] = {"uri": "a%20b%25.png"}
    for image in content["images"]:
        image["name"] = "../same"
    file, _ = optimize(content)
    for material, picture in enumerate(pictures[each] for each in (2, 0, 1)):
        decoded = libktx.decode(albedo(file, material))[0][..., :3]
        assert decoded.mean(axis=(0, 1)) == pytest.approx(picture.mean(axis=(0, 1)), abs=2)


@libktx.needs_libktx
def test_alpha_is_dropped_only_where_no_material_reads_it(optimize):
    pictures = [np.dstack([tinted(each), blobs(2, channels=1)]) for each in range(2)]
    file, _ = optimize(quads(pictures, [base_color(0), base_color(1, alphaMode="BLEND")]), "--max-flip", 0.1)
    opaque, blended = (libktx.decode(albedo(file, each))[0][..., 3] for each in range(2))
    assert opaque.min() == 255
    assert blended.mean() == pytest.approx(pictures[1][..., 3].mean(), abs=2)


@pytest.mark.parametrize("textures", ["basis", "webp"])
def test_texels_that_no_face_uses_cost_little(optimize, textures):
    plain = np.full((256, 256, 3), 128)
    plain[:72, :72] = building.detailed(128)[:72, :72]
    noisy = np.random.default_rng(0).integers(96, 160, plain.shape)
    noisy[:72, :72] = plain[:72, :72]
    files = [optimize(quads([each], [base_color(0)], 0.25), "--textures", textures)[0] for each in (plain, noisy)]
    assert len(albedo(files[1])) < 2 * len(albedo(files[0]))  # the noise itself would take ten times as much


def test_what_no_codec_holds_becomes_a_small_png(optimize):
    file, words = optimize(quads([blobs(0, 1024)], [base_color(0)]), "--max-flip", 0.02)
    image = Image.open(io.BytesIO(albedo(file)))
    assert image.format == "PNG" and image.width <= 256 and "Pass" in words


def test_what_only_its_own_pixels_hold_stays_and_leaves_room_for_the_rest(optimize):
    file = io.BytesIO()
    Image.fromarray(building.noise(16).repeat(2, 0).repeat(2, 1)[1:29, 1:29]).save(file, "JPEG", quality=20)
    content = quads([tinted(0), tinted(1, 1024)], [base_color(0), base_color(1)])
    content["images"][0] = {"uri": data_uri(file.getvalue()).replace("application/octet-stream", "image/jpeg")}
    result, words = optimize(content)
    assert "Pass" in words and "no Basis codec keeps it within the limit" in words
    assert albedo(result) == file.getvalue() and shape_of(albedo(result, 1))[0] <= 128


def test_webp_is_a_smaller_download(optimize):
    content, limit = quads([building.detailed(256)], [base_color(0)]), ("--max-flip", 0.08)
    basis, webp = (optimize(content, *limit, "--textures", each)[0] for each in ("basis", "webp"))
    assert Image.open(io.BytesIO(albedo(webp))).format == "WEBP"
    assert len(albedo(webp)) < len(albedo(basis))
    assert webp.json["extensionsRequired"] == ["EXT_texture_webp"] and validator_errors(webp.path) == [set()]


def test_a_rule_for_uncompressed_texels_makes_a_webp_lossless(optimize, tmp_path):
    (tmp_path / "rules.toml").write_text('[[rule]]\nmatch = "*"\nformat = "rgba8"\nmin_size = 64\n')
    file, _ = optimize(quads([tinted(0)], [base_color(0)]), "--textures", "webp", "--rules", tmp_path / "rules.toml")
    assert (pixels_of(albedo(file))[..., :3] == tinted(0)).all()


def test_a_download_limit_is_met_and_used(optimize):
    content = quads([building.detailed(128, seed) for seed in range(2)], [base_color(0), base_color(1)])
    file, _ = optimize(content, "--download-mb", 0.008)
    assert 5500 < file.path.stat().st_size <= 8000


def test_a_kept_image_counts_toward_a_download_with_its_file(optimize):
    content = quads(
        [
            building.detailed(128),
            building.flat((9, 9, 9), 512) + building.noise(2, 1).repeat(256, 0).repeat(256, 1) // 2,
        ],
        [base_color(0), base_color(1)],
    )
    content["samplers"], content["textures"][1]["sampler"] = [{"magFilter": 9728}], 0
    file, _ = optimize(content, "--download-mb", 0.01)
    assert 7000 < file.path.stat().st_size <= 10000


def test_an_image_that_is_magnified_as_squares_is_kept(optimize):
    content = quads([tinted(0, 256)], [base_color(0)])
    content["samplers"], content["textures"][0]["sampler"] = [{"magFilter": 9728, "minFilter": 9987}], 0
    file, words = optimize(content)
    assert albedo(file) == png(tinted(0, 256)) and file.json["samplers"] == content["samplers"] and "pixel art" in words


def test_a_sampler_without_mips_gets_none(optimize):
    content = quads([tinted(0, 256)], [base_color(0)])
    content["samplers"], content["textures"][0]["sampler"] = [{"minFilter": 9729}], 0
    file, words = optimize(content)
    assert shape_of(albedo(file)) == (256, 256, 1) and "its sampler reads no mips" in words


@pytest.mark.parametrize("extension", ["KHR_materials_unlit", "KHR_materials_pbrSpecularGlossiness"])
def test_the_data_of_a_fallback_material_is_kept(optimize, extension):
    material = base_color(0, occlusionTexture={"index": 1}, extensions={extension: {}})
    material["pbrMetallicRoughness"]["metallicRoughnessTexture"] = {"index": 1}
    file, _ = optimize(quads([tinted(0), blobs(1)], [material]) | {"extensionsUsed": [extension]})
    assert file.images()[1] == png(blobs(1))


def test_a_part_that_grows_in_a_later_clip_is_not_shrunk_for_its_rest_pose(optimize):
    def advised_side(*clips):
        content = quads([building.detailed(256)], [base_color(0)])
        for start, end in clips:
            content = animated(content, {"node": 0, "path": "scale"}, "VEC3", start, end)
        return max(shape_of(albedo(optimize(content, "--distance", 1.5)[0]))[:2])

    idle, growing = (0.2, 0.21), (0.2, 1)
    assert advised_side(idle, growing) == approx(advised_side(), rel=0.15)
    assert advised_side(idle) < advised_side() / 3


def test_a_flipbook_is_not_shrunk_for_its_first_page(optimize):
    pages = building.detailed(256)
    pages[:80, :80] = 128
    material = base_color(0)
    material["pbrMetallicRoughness"]["baseColorTexture"]["extensions"] = {
        "KHR_texture_transform": {"scale": [0.25] * 2}
    }
    pointer = "/materials/0/pbrMetallicRoughness/baseColorTexture/extensions/KHR_texture_transform/offset"
    target = {"path": "pointer", "extensions": {"KHR_animation_pointer": {"pointer": pointer}}}
    content = animated(quads([pages], [material]), target, "VEC2")
    file, words = optimize(content | {"extensionsUsed": ["KHR_animation_pointer", "KHR_texture_transform"]})
    assert shape_of(albedo(file))[:2] == (256, 256) and "an animation moves it" in words


def seen_from(content, place):
    content["cameras"] = [{"type": "perspective", "perspective": {"yfov": 0.8, "znear": 0.1}}]
    content["scenes"][0]["nodes"].append(len(content["nodes"]))
    content["nodes"].append({"camera": 0, "name": "Lens", "translation": place})
    return content


@libktx.needs_libktx
def test_what_a_lid_hides_is_starved_only_if_the_lid_cannot_move(optimize, tmp_path):
    (tmp_path / "rules.toml").write_text('[[rule]]\nmatch = "*"\nmin_size = 64')
    picture = building.detailed(64) // 2 + 64

    def error_under_the_lid(is_animated):
        content = seen_from(quads([picture], [base_color(0), {}]), [0, 0, 1.3])
        content["nodes"][1] = {"mesh": 1, "name": "Lid", "translation": [0.5, 0, 0.001]}
        if is_animated:
            content["nodes"].append({"children": [1]})
            content["scenes"][0]["nodes"] = [0, 2, 3]
            content = animated(content, {"node": 3, "path": "translation"}, "VEC3")
        decoded = libktx.decode(albedo(optimize(content, "--rules", tmp_path / "rules.toml")[0]))[0][..., :3]
        squares = (decoded.astype(float) - picture) ** 2
        return np.sqrt(squares[:, 40:].mean() / squares[:, :24].mean())

    assert error_under_the_lid(True) < 1.2 and error_under_the_lid(False) > 1.5


def test_a_camera_in_the_file_is_named_and_one_that_sees_nothing_is_passed_over(optimize):
    far, words = optimize(seen_from(quads([tinted(0, 256)], [base_color(0)]), [0, 0, 40]))
    assert shape_of(albedo(far))[0] <= 16 and 'only for the view from "Lens"' in words
    missed, words = optimize(seen_from(quads([tinted(0, 256)], [base_color(0)]), [0, 0, -40]))
    assert 16 < shape_of(albedo(missed))[0] < 256 and "no camera that sees a texture" in words


def test_webp_is_held_against_the_mips_that_a_browser_makes(optimize):
    leaves = np.dstack([tinted(0, 128), np.where(building.noise(128, 1) > 170, 255, 0)])
    _, words = optimize(quads([leaves], [base_color(0, alphaMode="MASK")]), "--textures", "webp", "--distance", 3)
    assert "Pass" in words


def test_a_memory_budget_is_met(optimize, tmp_path):
    optimize(quads([building.detailed(256)], [base_color(0)]), "--budget-mb", 0.006, "--report", tmp_path / "report")
    assert 3000 < json.loads((tmp_path / "report/report.json").read_text())["recommended_bytes"] <= 6000


def test_a_file_of_ours_can_be_optimized_again(optimize, tmp_path):
    first, _ = optimize(quads([building.detailed(128)], [base_color(0)]))
    second, _ = optimize(first.path.rename(tmp_path / "first.glb"), "--distance", 8)
    assert shape_of(albedo(second)) < shape_of(albedo(first))


def test_what_cannot_be_judged_or_read_is_kept_and_named(optimize):
    unknown = {"extensions": {"VENDOR_glow": {"glowTexture": {"index": 1}}}}
    content = quads([tinted(0), blobs(1), blobs(2)], [base_color(0), base_color(1, **unknown), base_color(2)])
    content["extensionsUsed"] = content["extensionsRequired"] = ["VENDOR_glow"]
    content["images"][2] = {"uri": data_uri(png(blobs(2))[:200])}
    file, words = optimize(content, code=3)
    assert shape_of(albedo(file)) and file.images()[1:] == [png(blobs(1)), png(blobs(2))[:200]]
    assert file.json["extensionsRequired"] == ["VENDOR_glow", "KHR_texture_basisu"]
    assert '"Image 1" stays as it is' in words and "damaged" in words


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        ({"images": [{"uri": "gone.png"}]}, (), "gone.png"),
        ({"accessors": []}, (), "in.gltf"),
        ({}, ("--download-mb", 0.0001), "Allow a larger download"),
        ({}, ("--out", "in.gltf", "--overwrite"), "never replaced"),
        ({}, ("--out", "out.fbx"), ".glb or .gltf"),
        ({}, ("--max-flip", 0.1, "--budget-mb", 1), "not allowed with"),
    ],
)
def test_a_refusal_leaves_no_file(cli, tmp_path, monkeypatch, change, options, message):
    monkeypatch.chdir(tmp_path)
    before = saved(quads([blobs(0)], [base_color(0)]) | change, tmp_path / "in.gltf").read_bytes()
    code, _, said = cli("optimize", "in.gltf", "--out", "out.glb", *SMALL, *options)
    assert code == 2 and message in said
    assert [each.read_bytes() for each in tmp_path.iterdir()] == [before]


@pytest.mark.standalone
def test_a_kill_leaves_no_partial_file(assets, tmp_path):
    out = tmp_path / "out/ship.gltf"
    with subprocess.Popen([*checkout.command_line(), "optimize", checkout.SHIP, "--out", out]) as process:
        while not out.parent.exists() and process.poll() is None:
            time.sleep(0.1)
        time.sleep(2)
        process.kill()
    assert process.returncode == -signal.SIGKILL and list(out.parent.iterdir()) == []


@pytest.fixture
def two_quads(scene, tmp_path):
    """Far from a camera; the second one's image is locked."""
    registration.register()
    images = [building.file_image(tmp_path / f"{each}.png", tinted(each, 256)) for each in range(2)]
    for index, image in enumerate(images):
        building.quad(image, at=(1.5 * index, 0, 0))
    images[1].mipscope.lock = True
    building.camera(type="PERSP", at=(0, 0, 60), size=(160, 120))
    settings = scene.mipscope.audit
    settings.views, settings.screen = "camera", "scene"
    return scene


def assert_is_of_two_quads(file, tmp_path):
    assert shape_of(albedo(file, 0))[0] <= 32
    assert albedo(file, 1) == (tmp_path / "1.png").read_bytes()


def test_a_blend_file_goes_through_the_exporter(two_quads, optimize, tmp_path):
    building.save_blend(tmp_path / "scene.blend")
    file, words = optimize(tmp_path / "scene.blend")
    assert_is_of_two_quads(file, tmp_path)
    assert "fills" not in words


def test_an_image_that_the_exporter_cannot_find_is_named(two_quads, optimize, tmp_path):
    building.save_blend(tmp_path / "scene.blend")
    (tmp_path / "1.png").unlink()
    file, words = optimize(tmp_path / "scene.blend", code=3)
    assert '"1.png" is left out' in words and '"0.png"' not in words and len(file.images()) == 1


def test_the_assumed_distance_is_said_in_the_scenes_meters(two_quads, optimize, tmp_path):
    def said_meters():
        words = optimize(building.save_blend(tmp_path / "scene.blend"))[1]
        return float(words.partition("screen, from ")[2].partition(" m")[0])

    bpy.data.objects.remove(two_quads.camera)
    in_meters = said_meters()
    open_scene(tmp_path / "scene.blend").unit_settings.scale_length = 0.01
    assert said_meters() == approx(in_meters / 100)


@pytest.mark.parametrize("orientation", [1, 6])
def test_a_photograph_that_browsers_would_turn_stays_as_it_is(optimize, tmp_path, orientation):
    tags = Image.Exif()
    tags[ExifTags.Base.Orientation] = orientation
    Image.fromarray(tinted(0)).save(tmp_path / "photo.jpg", exif=tags)
    file, words = optimize(quads([tinted(0)], [base_color(0)]) | {"images": [{"uri": "photo.jpg"}]})
    assert (albedo(file) == (tmp_path / "photo.jpg").read_bytes()) == ("EXIF" in words) == (orientation == 6)


def test_an_obj_whose_materials_are_gone_says_so(optimize, tmp_path):
    (tmp_path / "shape.obj").write_text("mtllib old wood.mtl\nv 0 0 0\nv 1 0 0\nv 0 1 0\nusemtl wood\nf 1 2 3\n")
    assert '"old wood.mtl", which is missing' in optimize(tmp_path / "shape.obj", code=3)[1]
    (tmp_path / "old wood.mtl").write_text("newmtl wood\nKd 1 0 0\n")
    assert "missing" not in optimize(tmp_path / "shape.obj")[1]


def test_a_coat_is_judged_by_the_channel_that_it_reads(optimize):
    picture = np.dstack([building.detailed(128)[..., 0], building.smooth(128)[..., 1], building.noise(128)[..., 2]])
    material = {"extensions": {"KHR_materials_clearcoat": {"clearcoatFactor": 1, "clearcoatRoughnessFactor": 1}}}
    material["extensions"]["KHR_materials_clearcoat"]["clearcoatRoughnessTexture"] = {"index": 0}
    file, words = optimize(quads([picture], [material]) | {"extensionsUsed": ["KHR_materials_clearcoat"]})
    assert "Pass: FLIP" in words and "Even at full size" not in words and shape_of(file.images()[0])[0] < 128


@libktx.needs_libktx
@pytest.mark.parametrize(
    ("extension", "slot", "factors", "read"),
    [
        ("volume", "thicknessTexture", {"thicknessFactor": 1}, [1]),
        ("iridescence", "iridescenceTexture", {"iridescenceFactor": 1}, [0]),
        ("iridescence", "iridescenceThicknessTexture", {"iridescenceFactor": 1}, [1]),
        ("anisotropy", "anisotropyTexture", {"anisotropyStrength": 1}, [0, 1, 2]),
        ("diffuse_transmission", "diffuseTransmissionTexture", {"diffuseTransmissionFactor": 1}, [3]),
        ("diffuse_transmission", "diffuseTransmissionColorTexture", {"diffuseTransmissionFactor": 1}, [0, 1, 2]),
        ("pbrSpecularGlossiness", "specularGlossinessTexture", {"glossinessFactor": 0.9}, [0, 1, 2, 3]),
    ],
)
def test_the_maps_of_extensions_shrink_and_keep_what_is_read(optimize, tmp_path, extension, slot, factors, read):
    picture, name = building.smooth(1024, 4, cells=3), f"KHR_materials_{extension}"
    material = {"extensions": {name: {slot: {"index": 0}, **factors}}}
    file, words = optimize(quads([picture], [material]) | {"extensionsUsed": [name]})
    assert "Pass" in words and file.json["materials"] == [material]
    assert validator_errors(file.path) == validator_errors(tmp_path / "in.gltf")
    found = pixels_of(file.images()[0])
    wanted = np.dstack([Image.fromarray(each).resize(found.shape[1::-1]) for each in np.moveaxis(picture, 2, 0)])
    assert len(found) <= 256 and np.abs(found - np.float32(wanted))[..., read].mean(axis=(0, 1)).max() < 3


def test_a_map_whose_stand_in_is_taken_is_kept(optimize):
    extensions = {
        "KHR_materials_iridescence": {"iridescenceTexture": {"index": 0}},
        "KHR_materials_clearcoat": {"clearcoatTexture": {"index": 1}, "clearcoatFactor": 1},
    }
    file, _ = optimize(quads([blobs(0), blobs(1)], [{"extensions": extensions}]) | {"extensionsUsed": [*extensions]})
    assert file.images()[0] == png(blobs(0)) and file.images()[1] != png(blobs(1))


def test_the_closest_frame_of_a_moving_camera_decides(two_quads, optimize, tmp_path):
    two_quads.render.fps = 60
    for each in two_quads.objects:  # the exporter makes an animation of each, and the importer plays one
        each.keyframe_insert("location", frame=1)
        each.location.z = 2 if each.type == "CAMERA" else 0.01
        each.keyframe_insert("location", frame=120)
    building.save_blend(tmp_path / "scene.blend")
    far, near = (shape_of(albedo(optimize(tmp_path / "scene.blend", "--frames", each)[0])) for each in ("48", "120"))
    assert near[0] >= 3 * far[0]


def test_the_button_does_not_put_the_audit_out_of_date(two_quads, tmp_path):
    bpy.data.objects["Quad"].hide_viewport = True
    bpy.ops.mipscope.audit()
    bpy.ops.mipscope.optimize(filepath=str(tmp_path / "shop"))
    bpy.context.view_layer.update()
    assert Latest.warning(two_quads) == ""
    bpy.data.objects["Quad.001"].location.x += 1
    bpy.context.view_layer.update()
    assert Latest.warning(two_quads)


def test_the_button_writes_the_file_and_leaves_the_scene_alone(two_quads, tmp_path):
    def names():
        return [sorted(each.keys()) for each in (bpy.data.objects, bpy.data.images, bpy.data.scenes)]

    before = names()
    assert bpy.ops.mipscope.optimize(filepath=str(tmp_path / "shop")) == {"FINISHED"}
    assert_is_of_two_quads(load(tmp_path / "shop.glb"), tmp_path)
    assert names() == before


def test_a_second_blender_exports_what_this_one_would(two_quads, tmp_path):
    painted = bpy.data.images["0.png"]
    painted.scale(128, 64)
    painted.pixels.foreach_set(np.float32(building.noise(128, 4)[:64] / 255).ravel())
    layer = two_quads.view_layers.new("Other")
    aside = bpy.data.collections.new("Aside")
    two_quads.collection.children.link(aside)
    aside.objects.link(bpy.data.objects.new("Left out", bpy.data.objects["Quad"].data))
    layer.layer_collection.children["Aside"].exclude = True
    bpy.context.window.view_layer = layer
    layer.objects.active = bpy.data.objects["Quad"]
    bpy.ops.object.mode_set(mode="EDIT")
    bpy.ops.mesh.select_all(action="SELECT")
    bpy.ops.mesh.subdivide()

    orphan = building.file_image(tmp_path / "gone.png", tinted(2))
    orphan.pixels[0], orphan.use_fake_user = 1, True
    (tmp_path / "gone.png").unlink()
    bpy.data.use_autopack = True

    assert can_hand_over()
    labels = []
    drain(exporting(tmp_path / "there.glb", True, is_sliced=True), labels.append)
    assert len(labels) > 2 and painted.is_dirty and bpy.context.mode == "EDIT_MESH" and not bpy.data.filepath
    assert bpy.data.use_autopack and not any(each.packed_file for each in bpy.data.images)
    drain(exporting(tmp_path / "here.glb", True, is_sliced=False))
    assert (tmp_path / "there.glb").read_bytes() == (tmp_path / "here.glb").read_bytes()
    assert Image.open(io.BytesIO(albedo(load(tmp_path / "there.glb")))).size == (128, 64)


@pytest.mark.parametrize("cause", ["cloth", "driver", "handler"])
def test_what_only_this_blender_knows_is_exported_by_it(two_quads, cause, request):
    board = bpy.data.objects["Quad"]
    board.driver_add("location", 1).driver.expression = "sin(frame)"
    assert can_hand_over()
    if cause == "cloth":
        board.modifiers.new("Cloth", "CLOTH")
    elif cause == "driver":
        bpy.data.curves.new("Tube", "CURVE").driver_add("bevel_depth").driver.expression = "[1, 2][frame % 2]"
    else:
        bpy.app.handlers.frame_change_pre.append(lambda scene: None)
        request.addfinalizer(bpy.app.handlers.frame_change_pre.pop)
    assert not can_hand_over()


def test_the_advice_goes_into_godots_import_files(two_quads, cli, tmp_path):
    def start_again():
        for image in tmp_path.glob("*.png"):
            import_path(image).write_text('[remap]\nimporter="texture"\n[params]\ncompress/mode=0\nother="kept"\n')

    def assert_is_advised():
        shrunk = read_import(tmp_path / "0.png")
        assert 0 < shrunk.size_limit <= 32 and shrunk.has_mips
        assert read_import(tmp_path / "1.png") in (GodotImport(), GodotImport(Mode.LOSSLESS, has_mips=True))
        assert 'other="kept"' in import_path(tmp_path / "0.png").read_text()

    start_again()
    two_quads.mipscope.audit.preset = "godot"
    bpy.ops.mipscope.audit()
    assert read_import(tmp_path / "0.png") == GodotImport()
    assert bpy.ops.mipscope.write_godot_imports() == {"FINISHED"}
    assert_is_advised()

    start_again()
    building.save_blend(tmp_path / "scene.blend")
    command = "audit", tmp_path / "scene.blend", "--out", tmp_path / "report", *SMALL, "--write-imports"
    assert cli(*command)[0] == 2
    assert cli(*command, "--preset", "godot")[0] == 0
    assert_is_advised()


def test_the_demo_shows_its_three_faults(cli, tmp_path):
    code, _, said = cli("demo", "--out", tmp_path)
    assert code == 0, said
    report = json.loads((tmp_path / "report/report.json").read_text())
    textures = {each["name"]: each for each in report["textures"]}
    assert report["look"]["passes"]  # a shrunken fence also changes the paving behind it
    assert textures["wasteful sign"]["recommended_size"][0] <= 256
    assert "bleed" in [fault["kind"] for fault in textures["bleeding crate"]["faults"]]
    assert "dissolve" in [fault["kind"] for fault in textures["cut-out fence"]["faults"]]
    assert len(list((tmp_path / "overlays").rglob("*.png"))) >= 2
    assert (tmp_path / "optimized.glb").stat().st_size < (tmp_path / "demo.glb").stat().st_size / 3
    assert validator_errors(tmp_path / "demo.glb", tmp_path / "optimized.glb") == [set(), set()]


def test_a_label_that_decides_one_map_does_not_leave_the_others_poor(optimize, tmp_path):
    """The glow must stay large for its label. The cheapest color that passes beside it has a FLIP of 0.041."""
    glow = building.flat((0, 0, 0), 512)
    glow[240:272, 240:272] = building.noise(16, 1).repeat(2, 0).repeat(2, 1) // 128 * 255
    material = base_color(0, emissiveTexture={"index": 1}, emissiveFactor=[1, 1, 1])
    options = "--size", "640x480", "--max-flip", 0.05, "--report", tmp_path / "report"
    file, words = optimize(quads([tinted(0, 512), glow], [material]), *options)
    assert "Pass" in words and json.loads((tmp_path / "report/report.json").read_text())["look"]["flip"] < 0.037
    assert shape_of(albedo(file))[0] < shape_of(file.images()[1])[0] <= 256

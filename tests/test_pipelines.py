"""Projects as studios have them: many files, embedded images, view layers and libraries."""

import json

import bpy
import building
import numpy as np
import pytest
from building import Nodes, camera, file_image, flat, noise, quad, save_blend
from mipscope.operators.scene.files import start_empty
from PIL import Image
from pytest import approx


def color_of(path):
    return tuple(np.array(Image.open(path))[0, 0, :3])


def report_in(folder):
    report = json.loads((folder / "report.json").read_text("utf-8"))
    return report | {each["name"]: each for each in report["textures"]}


def packed(path, pixels):
    image = file_image(path, pixels)
    image.pack()
    path.unlink()
    return image


def collection_of(*objects):
    collection = bpy.data.collections.new("Props")
    for each in objects:
        bpy.context.scene.collection.objects.unlink(each)
        collection.objects.link(each)
    return collection


def instance(collection):
    empty = bpy.data.objects.new("Instance", None)
    empty.instance_type, empty.instance_collection = "COLLECTION", collection
    bpy.context.scene.collection.objects.link(empty)
    return empty


@pytest.mark.parametrize("suffix", [".blend", ".glb"])
def test_embedded_images_of_one_name_keep_their_files_from_run_to_run(cli, tmp_path, suffix):
    colors, out = {"red": (255, 0, 0), "blue": (0, 0, 255)}, tmp_path / "out"
    for name, color in colors.items():
        start_empty()
        quad(packed(tmp_path / "albedo.png", flat(color, 8)))
        path = tmp_path / f"{name}{suffix}"
        save_blend(path) if suffix == ".blend" else bpy.ops.export_scene.gltf(filepath=str(path))
    for names in ["red"], ["blue"], ["blue", "red"], ["red", "blue"]:
        assert cli("export", *(tmp_path / (name + suffix) for name in names), "--out", out, "--format", "rgba8")[0] == 0
    assert [color_of(path) for path in sorted(out.glob("*.dds"), key=lambda path: path.stem)] == [*colors.values()]


def test_a_scene_saved_under_a_new_name_exports_to_the_same_files(scene, cli, tmp_path):
    quad(packed(tmp_path / "albedo.png", noise(8)))
    for path in [save_blend(tmp_path / name) for name in ("v1.blend", "v2.blend")]:
        assert cli("export", path, "--out", tmp_path / "out")[0] == 0
    assert [path.name for path in (tmp_path / "out").glob("*.dds")] == ["albedo.dds"]


def test_packed_twins_both_keep_their_names(scene, cli, tmp_path):
    for name in "barrel", "crate":
        quad(packed(tmp_path / f"{name}.png", noise(8)))
    assert cli("export", save_blend(tmp_path / "a.blend"), "--out", tmp_path / "out")[0] == 0
    assert sorted(path.stem for path in (tmp_path / "out").glob("*.dds")) == ["barrel", "crate"]


def test_a_file_used_with_and_without_alpha_gives_the_plain_name_to_the_alpha(scene, cli, tmp_path):
    opaque = file_image(tmp_path / "leaf.png", noise(8, 4))
    quad(Nodes(opaque.copy()).cut_out())
    opaque.alpha_mode = "NONE"
    quad(opaque)
    assert cli("export", save_blend(tmp_path / "a.blend"), "--out", tmp_path / "out")[0] == 0
    outputs = json.loads((tmp_path / "out/mipscope-manifest.json").read_text())["outputs"]
    assert {each["stem"]: each["role"] for each in outputs} == {"leaf": "cutout", "leaf-2": "color"}


def test_a_missing_library_is_named(scene, cli, tmp_path):
    library = tmp_path / "props.blend"
    bpy.data.libraries.write(str(library), {collection_of(quad(file_image(tmp_path / "a.png", noise(8))))})
    start_empty()
    with bpy.data.libraries.load(str(library), link=True) as (_, linked):
        linked.collections = ["Props"]
    instance(linked.collections[0])
    quad(file_image(tmp_path / "b.png", noise(8)))
    arguments = save_blend(tmp_path / "level.blend"), "--out", tmp_path / "out"
    library.unlink()
    for command, expected in (["export"], 3), (["audit"], 3), (["audit", "--fail-on", "missing"], 1):
        code, _, said = cli(*command, *arguments)
        assert code == expected and "props.blend" in said


def test_instances_hidden_from_viewports_are_exported(scene, cli, tmp_path):
    instance(collection_of(quad(file_image(tmp_path / "a.png", noise(8))))).hide_viewport = True
    assert cli("export", save_blend(tmp_path / "a.blend"), "--out", tmp_path / "out")[0] == 0
    assert (tmp_path / "out/a.dds").exists()


@pytest.mark.parametrize("place", ["layer", "scene", "failed file", "displacement"])
def test_a_use_elsewhere_keeps_an_image_from_shrinking(scene, cli, tmp_path, place):
    nodes, expected = Nodes(file_image(tmp_path / "a.png", noise(256))), 0
    quad(nodes, 1 / 16)
    lens, files = camera(), [save_blend(tmp_path / "far.blend")]
    near = collection_of(quad(nodes, 1, (0, 0, 1)))
    if place == "layer":
        scene.collection.children.link(near)
        scene.view_layers.new("Second")
        scene.view_layers[0].layer_collection.children[0].exclude = True
    elif place == "scene":
        other = bpy.data.scenes.new("Close")
        other.collection.children.link(near)
        other.camera = lens
    elif place == "failed file":
        lens.data.type, expected = "PANO", 3
    else:
        nodes.material.displacement_method = "DISPLACEMENT"
        nodes.link(nodes.texture.outputs[0], nodes.tree.nodes["Material Output"].inputs["Displacement"])
        bpy.data.objects.remove(bpy.data.objects["Quad"])
        instance(near).scale = [1 / 16] * 3
    options = "--out", tmp_path, "--size", "256x256"
    changed = save_blend(tmp_path / "changed.blend")
    assert cli("audit", *files, *options)[0] == 0 and report_in(tmp_path)["a.png"]["recommended_size"][0] < 64
    assert cli("audit", *files * bool(expected), changed, *options)[0] == expected
    assert report_in(tmp_path)["a.png"]["recommended_size"] == [256, 256]


def test_the_scenes_own_rules_hold_and_an_idle_rule_is_named(scene, cli, tmp_path):
    quad(file_image(tmp_path / "a.png", noise(64)), 1 / 64)
    camera()
    (tmp_path / "own.toml").write_text('[[rule]]\nmatch = "a"\nlock = true')
    (tmp_path / "given.toml").write_text('[[rule]]\nmatch = "tpyo"\nlock = true')
    scene.mipscope.rules = str(tmp_path / "own.toml")
    code, _, said = cli(
        "audit", save_blend(tmp_path / "a.blend"), "--out", tmp_path, "--rules", tmp_path / "given.toml"
    )
    assert code == 0 and "tpyo" in said and report_in(tmp_path)["a.png"]["locked"]


def test_the_advised_size_is_the_exported_size_and_missing_files_are_named(scene, cli, tmp_path):
    quad(file_image(tmp_path / "strip.png", noise(30)[:6]))
    quad(file_image(tmp_path / "gone.png", noise(8)), at=(0, 0, -1))
    blend = save_blend(tmp_path / "a.blend")
    (tmp_path / "gone.png").unlink()
    cli("audit", blend, "--out", tmp_path, "--export", tmp_path / "out")
    report = report_in(tmp_path)
    assert report["strip.png"]["recommended_size"] == list(Image.open(tmp_path / "out/strip.dds").size)
    assert 'gone.png" is missing' in report["gone.png"]["faults"][0]["message"]


def test_float_images_with_other_primaries_are_converted(scene, cli, tmp_path):
    from mipscope.core.texture.image_files import write_exr

    write_exr(tmp_path / "wide.exr", np.full((4, 4, 3), (0.3, 0.5, 0.2), np.float32))
    image = bpy.data.images.load(str(tmp_path / "wide.exr"))
    image.colorspace_settings.name = "ACEScg"
    quad(image)
    assert cli("export", save_blend(tmp_path / "a.blend"), "--out", tmp_path / "out", "--container", "exr")[0] == 0
    # The ACEScg to Rec.709 matrix, applied by hand.
    assert building.read_exr(tmp_path / "out/wide.mip0.exr")[0, 0, :3] == approx((0.184, 0.529, 0.159), abs=0.004)


def test_an_earlier_export_is_not_taken_for_a_source(cli, tmp_path):
    building.save_png(tmp_path / "a.png", noise(8))
    for out in "first", "second":
        assert cli("export", tmp_path, "--out", tmp_path / out, "--preset", "unity")[0] == 0
    assert [path.name for path in (tmp_path / "second").glob("*.png")] == ["a.png"]

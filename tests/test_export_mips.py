"""Levels by role, as a driver reads them from uncompressed files."""

import building
import numpy as np
import OpenImageIO as oiio
import pytest
from building import Nodes, file_image, flat, quad
from driver import decode
from exporting import blades, export_file, export_pixels, export_scene, manifest
from mipscope.core.export.settings import MIP_FILTERS
from mipscope.core.scene.material import OPAQUE
from PIL import Image, ImageDraw
from pytest import approx


def levels(folder, pixels, **settings):
    return decode(export_pixels(folder, pixels, format="rgba8", **settings))


@pytest.mark.parametrize("mip_filter", MIP_FILTERS)
@pytest.mark.parametrize(("role", "gray"), [("color", 188), ("data", 128)])
def test_checker(tmp_path, role, gray, mip_filter):
    checker = (np.indices((16, 16, 1)).sum(axis=0) % 2 * 255).astype(np.uint8)
    assert levels(tmp_path, checker, role=role, mip_filter=mip_filter)[1][..., :3] == approx(gray, abs=1.01)


@pytest.mark.parametrize(("role", "color"), [("color", (128, 128, 128)), ("normal", (204, 128, 230))])
def test_sixteen_bits(tmp_path, role, color):
    oiio.ImageBuf(flat(color, 8).astype(np.uint16) * 257).write(str(tmp_path / "deep.png"))
    deep = decode(export_file(tmp_path / "deep.png", role=role, format="rgba8"))
    for ours, theirs in zip(deep, levels(tmp_path, flat(color, 8), role=role), strict=True):
        assert ours == approx(theirs, abs=1.01)


def test_packed_alpha_leaves_color_alone(scene, cli, tmp_path):
    pixels = flat((200, 100, 50, 255), 16)
    pixels[:, :8, 3] = 0
    pixels[:, :4, :3] = 10
    nodes = Nodes(file_image(tmp_path / "packed.png", pixels))
    quad(nodes.link(nodes.texture.outputs["Alpha"], "Roughness"))
    assert export_scene(cli, tmp_path, "--format", "rgba8")["packed.png"]["role"] == "color"
    for level in decode(tmp_path / "out/packed.dds")[:3]:
        assert level[0, [0, len(level) // 4], :3] == approx(np.array([(10, 10, 10), (200, 100, 50)]), abs=0.01)


@pytest.mark.parametrize("mip_filter", MIP_FILTERS)
@pytest.mark.parametrize("role", ["auto", "cutout", "blend"])
def test_no_dark_fringe(tmp_path, role, mip_filter):
    disc = Image.new("RGBA", (64, 64))
    ImageDraw.Draw(disc).circle((30, 33), 17, (0, 200, 0, 255))
    for level in levels(tmp_path, np.array(disc), role=role, mip_filter=mip_filter):
        assert level[..., 1] == approx(200, abs=2)  # also where it is transparent, which bilinear taps mix in


def test_the_trees_leaves(assets, cli, tmp_path):
    assert cli("export", assets / "scenes/tree/scene.gltf", "--out", tmp_path, "--format", "rgba8")[0] == 0
    assert {entry["role"] for entry in manifest(tmp_path).values()} == {"blend", "color"}
    chain = decode(tmp_path / "Leav_material_baseColor.dds")
    leaf_green = chain[0][chain[0][..., 3] > 250, 1].mean()
    for level in chain[1:]:
        assert np.average(level[..., 1], weights=level[..., 3]) > 0.93 * leaf_green
        assert level[..., 1].mean() > 0.75 * leaf_green


@pytest.mark.parametrize(
    ("seed", "cutoff", "format"), [(0, 0.5, "rgba8"), (1, 0.5, "bc1"), (2, 0.8, "rgba8"), (3, 0.3, "bc1")]
)
def test_coverage_is_kept(scene, cli, tmp_path, seed, cutoff, format):
    pixels = blades(seed)
    quad(Nodes(file_image(tmp_path / "grass.png", pixels)).cut_out(cutoff))
    assert export_scene(cli, tmp_path, "--format", format)["grass.png"]["cutoff"] == approx(cutoff)
    chain = decode(tmp_path / "out/grass.dds")
    assert chain[0][..., 3] == approx(pixels[..., 3], abs=0.01)
    assert [(level[..., 3] >= cutoff * 255).mean() for level in chain[:5]] == approx([0.25] * 5, abs=0.02)


def test_a_separate_mask_keeps_its_coverage_too(scene, cli, tmp_path):
    nodes = Nodes(building.blank_image(4))
    mask = nodes.add("TexImage", image=file_image(tmp_path / "holes.png", blades(0)[..., 3:], is_data=True))
    quad(nodes.link(nodes.add("Math", mask.outputs[0], operation="ROUND").outputs[0], "Alpha"))
    assert export_scene(cli, tmp_path)["holes.png"]["format"] == "bc4"
    assert (decode(tmp_path / "out/holes.dds")[3][..., 0] >= 128).mean() == approx(0.25, abs=0.03)


def test_normals_are_renormalized_and_may_be_flipped(tmp_path):
    pixels = flat((204, 128, 230), 8)
    pixels[:, ::2, 0] = 51
    assert levels(tmp_path, pixels, role="normal")[1][..., :3] == approx(flat((128, 128, 255), 4), abs=1.01)
    assert levels(tmp_path, flat((128, 204, 230), 8), role="normal", flip_green=True)[2][..., 1] == approx(51, abs=1.01)


def test_odd_and_thin_sizes(tmp_path):
    strip = levels(tmp_path, np.uint8([[[0], [0], [0], [0], [255]]]), role="data")
    assert [level[..., 0].mean() for level in strip] == approx([51] * 3, abs=0.5)
    assert [len(decode(export_pixels(tmp_path, flat((1, 2, 3), *size)))) for size in ((4, 32), (1, 8), (1, 1))] == [
        6,
        4,
        1,
    ]


def test_wrap_per_axis(tmp_path):
    pixels = building.noise(32)
    pixels[:12], pixels[-12:] = 255, 0
    settings = {"mip_filter": "kaiser", "wrap_u": "repeat", "wrap_v": "clamp"}
    plain, rolled = (levels(tmp_path, each, **settings)[1] for each in (pixels, np.roll(pixels, 2, axis=1)))
    assert np.array_equal(np.roll(plain, 1, axis=1), rolled)
    assert (plain[0, :, :3].min(), plain[-1, :, :3].max()) == approx((255, 0))
    assert levels(tmp_path, pixels, mip_filter="kaiser")[1][-1, :, :3].max() > 20


def test_lanczos_matches_pillows_away_from_the_edges(tmp_path):
    pixels = building.noise(64, 1) // 2 + 64
    theirs = np.array(Image.fromarray(pixels[..., 0].astype(np.float32)).resize((32, 32), Image.Resampling.LANCZOS))
    assert levels(tmp_path, pixels, role="data", mip_filter="lanczos")[1][4:-4, 4:-4, 0] == approx(
        theirs[4:-4, 4:-4], abs=0.51
    )


def test_max_size_drops_whole_levels(tmp_path):
    pixels = building.noise(64)[:32]
    assert all(map(np.array_equal, levels(tmp_path, pixels, max_size=20), levels(tmp_path, pixels)[2:]))


def test_unusual_wirings_keep_their_meaning(scene, cli, tmp_path):
    def wired(name, pixels=None):
        nodes = Nodes(file_image(tmp_path / f"{name}.png", building.noise(8) if pixels is None else pixels))
        nodes.tree.links.remove(nodes.shader.inputs["Base Color"].links[0])
        quad(nodes)
        return nodes, nodes.texture.outputs[0]

    nodes, color = wired("unlit")
    nodes.link(color, nodes.tree.nodes["Material Output"].inputs[0])
    nodes, color = wired("tint")
    nodes.link(color, "Specular Tint")
    nodes, color = wired("object")
    nodes.link(nodes.add("NormalMap", 1.0, color, space="OBJECT").outputs[0], "Normal")
    nodes, color = wired("green", building.noise(8, 1))
    nodes.link(nodes.add("SeparateColor", color).outputs["Green"], "Roughness")
    assert all(material.opacity.kind == OPAQUE for material in building.shot().snapshot.materials)
    found = {entry["stem"]: (entry["role"], entry["format"]) for entry in export_scene(cli, tmp_path).values()}
    assert found == dict.fromkeys(("unlit", "tint"), ("color", "bc7")) | dict.fromkeys(
        ("object", "green"), ("data", "bc7")
    )


def test_exr_alpha_is_premultiplied_in_and_out(tmp_path):
    oiio.ImageBuf(np.full((2, 2, 4), (0.25, 0.25, 0.25, 0.5), np.float32)).write(str(tmp_path / "veil.exr"))
    assert decode(export_file(tmp_path / "veil.exr", format="rgba16f"))[0][0, 0] / 255 == approx([0.5] * 4)
    assert building.read_exr(export_file(tmp_path / "veil.exr", container="exr"))[0, 0] == approx(
        (0.25, 0.25, 0.25, 0.5), abs=1e-4
    )


def test_roles_come_from_links(assets, cli, tmp_path):
    assert cli("export", assets / "scenes/ship/dutch_ship_medium_1k.gltf", "--out", tmp_path, "--max-size", 64)[0] == 0
    found = {
        (entry["stem"].split("_")[4], entry["role"], entry["format"], entry["srgb"])
        for entry in manifest(tmp_path).values()
    }
    assert found == {("diff", "color", "bc7", True), ("nor", "normal", "bc5", False), ("arm", "data", "bc7", False)}

"""Which texels the faces of a file touch, and when that cannot be known."""

import bpy
import mipscope
import numpy as np
import pytest
from building import SQUARE, Nodes, blank_image, quad
from mipscope.core.export.identity import fingerprint
from mipscope.core.export.settings import ExportSettings
from mipscope.core.render.used_texels import UsedTexels
from mipscope.core.scene.material import IDENTITY
from mipscope.core.scene.uv_layout import Faces
from mipscope.operators.scene.sources import SourceFinder

PAD_MODES = {"repeat": "wrap", "mirror": "symmetric", "clamp": "edge"}


def source_of(scene):
    mipscope.register()
    (source,) = SourceFinder().of_scene(scene, [])
    return source


@pytest.mark.parametrize("wraps", [("repeat", "repeat"), ("mirror", "clamp"), ("clamp", "mirror")])
@pytest.mark.parametrize("seed", range(4))
def test_the_mask_holds_the_texels_under_points_of_the_faces(wraps, seed):
    random, size = np.random.default_rng(seed), (24, 17)
    uv = (random.uniform(-1.5, 2.5, (6, 1, 2)) + random.normal(0, 0.2, (6, 3, 2))).astype(np.float32)
    faces = Faces(uv.reshape(-1, 2), np.arange(18).reshape(6, 3), IDENTITY, wraps, False)
    points = (random.dirichlet([0.3] * 3, 100_000) @ uv).reshape(-1, 2)
    x, y = (
        np.pad(np.arange(side), 4 * side, PAD_MODES[wrap])[np.floor((along + 4) * side).astype(int)]
        for along, side, wrap in zip(points.T, size, wraps, strict=True)
    )
    expected = np.zeros(size[::-1], bool)
    expected[y, x] = True
    mask = UsedTexels.of([faces]).mask(size)
    assert (expected & ~mask).sum() <= 1 and (mask & ~expected).sum() <= 3


def test_faces_of_other_scenes_count_and_edges_take_no_neighbor(scene):
    nodes = Nodes(blank_image(16))
    quad(nodes, uvs=SQUARE / 4)
    other = quad(nodes, uvs=SQUARE / 4 + (0.5, 0.75))
    scene.collection.objects.unlink(other)
    bpy.data.scenes.new("Other").collection.objects.link(other)
    expected = np.zeros((16, 16), bool)
    expected[:4, :4] = expected[12:, 8:12] = True
    assert np.array_equal(source_of(scene).used.mask((16, 16)), expected)


def test_a_changed_layout_is_exported_again_and_a_changed_shape_is_not(scene):
    mesh = quad(blank_image(16), uvs=SQUARE / 4).data

    def mark():
        mesh.update()
        return fingerprint(source_of(scene), ExportSettings())

    first = mark()
    mesh.vertices[0].co.z = 0.1
    assert mark() == first
    mesh.uv_layers[0].uv[0].vector = 0.1, 0.1
    assert mark() != first


def on_text(nodes, _):
    text = bpy.data.curves.new("Text", "FONT")
    text.materials.append(nodes.material)
    bpy.context.scene.collection.objects.link(bpy.data.objects.new("Text", text))


def scrolling(nodes, _):
    mapping = nodes.add("Mapping", nodes.add("TexCoord").outputs["UV"])
    mapping.inputs["Location"].keyframe_insert("default_value")
    nodes.at(mapping.outputs[0])


def in_a_spare_material(nodes, _):
    Nodes(nodes.texture.image).material.use_fake_user = True


def in_a_modifier(nodes, holder):
    texture = holder.modifiers.new("", "DISPLACE").texture = bpy.data.textures.new("Height", "IMAGE")
    texture.image = nodes.texture.image


UNKNOWN_USES = {
    "text": on_text,
    "scrolling": scrolling,
    "spare material": in_a_spare_material,
    "displace": in_a_modifier,
    "generated": lambda nodes, _: nodes.at(nodes.add("TexCoord").outputs["Generated"]),
    "noise": lambda nodes, _: nodes.at(nodes.add("TexNoise").outputs["Color"]),
    "warp": lambda _, holder: holder.modifiers.new("", "UV_WARP"),
    "mirrored uvs": lambda _, holder: setattr(holder.modifiers.new("", "MIRROR"), "use_mirror_u", True),
}


@pytest.mark.parametrize("use", UNKNOWN_USES)
def test_one_unknown_use_leaves_all_texels_in_doubt(scene, use):
    nodes = Nodes(blank_image(16))
    holder = quad(nodes, uvs=SQUARE / 4)
    holder.modifiers.new("", "SUBSURF")
    known = source_of(scene)
    UNKNOWN_USES[use](nodes, holder)
    unknown = source_of(scene)
    assert known.used is not None and unknown.used is None
    assert known.joined(unknown).used is None and known.joined(known) == known

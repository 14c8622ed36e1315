"""Coverage, UVs and the reference, against an independent renderer."""

import bpy
import building
import numpy as np
import pytest
from cycles_render import adopt_camera, base_color, interior, render_with_cycles, uv
from mipscope.core.render.raster.derive import derive
from mipscope.core.render.settings import Shading
from mipscope.core.scene.material import Coordinates
from mipscope.core.texture.sampling.settings import Sampler
from mipscope.operators.lecture import props
from mipscope.operators.scene.files import open_scene
from mipscope.operators.scene.shots import Shots

LEVEL_0 = Shading(Sampler("bilinear"))  # as Cycles reads alpha
SCENES = {
    "ship": "ship/dutch_ship_medium_1k.gltf",
    "tree": "tree/scene.gltf",
    **{name: f"{name}/{name}.gltf" for name in ("01_alpha_mask", "09_texture_transform", "13_texture_wrapping")},
}


def assert_same_coverage_and_uvs():
    frame = building.frame(LEVEL_0)
    ours = np.zeros((*frame.triangle_ids.shape, 2), np.float32)
    for patch in frame.patches:
        uv_map = frame.snapshot.materials[patch.material].uses[0].coordinates.uv_map
        patch.scatter(derive(frame, patch, Coordinates(uv_map=uv_map), "exact")[:2].T, ours)
    theirs, covered = render_with_cycles(uv), frame.triangle_ids >= 0
    assert (covered == (theirs[..., 3] > 0.5))[interior(covered)].mean() > 0.9995
    inside = interior(frame.triangle_ids) & covered
    step = np.hypot(*np.gradient(ours, axis=(0, 1))).max(axis=2)
    assert inside.sum() > 200
    assert (np.abs(ours - theirs[..., :2]).max(axis=2) < 0.05 * step + 1e-4)[inside].mean() > 0.98


def assert_same_color(tolerance=0.004, shading=LEVEL_0):
    frame, ours = building.frame(shading), building.picture("reference", shading).values
    theirs = render_with_cycles(base_color, 256)
    inside = interior(frame.triangle_ids) & (frame.triangle_ids >= 0) & (theirs[..., 3] > 0.999)
    assert inside.sum() > 200
    assert np.abs(ours - theirs)[inside, :3].mean() < tolerance


def open_asset(assets, name):
    scene = open_scene(assets / "scenes" / SCENES[name])
    adopt_camera(scene, next(iter(Shots(scene, size=(400, 440) if name in ("ship", "tree") else (160, 160)))).camera)


@pytest.mark.parametrize("name", SCENES)
def test_coverage_and_uvs_of_real_assets(assets, name):
    open_asset(assets, name)
    assert_same_coverage_and_uvs()


@pytest.mark.parametrize("name", SCENES)
def test_reference_of_real_assets(assets, name):
    open_asset(assets, name)
    assert_same_color(0.012)  # Cycles blends 8-bit texels before it decodes them


@pytest.mark.parametrize(
    "change",
    [
        {},
        {"shift_x": 0.2, "shift_y": -0.1},
        {"size": (61, 97)},
        {"size": (61, 97), "sensor_fit": "HORIZONTAL", "shift_x": 0.1},
        {"type": "ORTHO", "ortho_scale": 3, "shift_y": 0.2},
        {"aspect": (2, 1)},
        {"aspect": (1, 1.5), "sensor_fit": "VERTICAL"},
        {"mirror": -1},
    ],
    ids=str,
)
def test_every_kind_of_camera_sees_what_cycles_sees(scene, change):
    lens = {"type": "PERSP", "lens": 20, "size": (97, 61)} | change
    scene.render.pixel_aspect_x, scene.render.pixel_aspect_y = lens.pop("aspect", (1, 1))
    building.quad(building.blank_image(4), 40, uvs=building.SQUARE * 9).scale.x = lens.pop("mirror", 1)
    building.camera((0.3, -1, 0.8), (1.3, 0.1, 0.2), **lens).scale = 2, 2, 2
    assert_same_coverage_and_uvs()


@pytest.fixture
def nodes(scene, tmp_path):
    """A material on a turned and scaled cube."""
    nodes = building.Nodes(building.file_image(tmp_path / "blotches.png", building.smooth(64), is_data=True))
    bpy.ops.mesh.primitive_cube_add(location=(0.2, 0.1, 0), rotation=(0.6, 0.5, 0.3))
    cube = bpy.context.object
    cube.scale = 1, 0.8, 0.6
    cube.data.materials.append(nodes.material)
    second = cube.data.uv_layers.new(name="Second")
    second.data.foreach_set("uv", np.tile(building.SQUARE * (1.5, 0.7), (6, 1)).ravel())
    building.camera(type="PERSP")
    return nodes


def test_uvs_are_followed_through_groups_reroutes_and_muted_nodes(nodes):
    inner = None
    for _ in range(2):
        group = bpy.data.node_groups.new("group", "ShaderNodeTree")
        for side in "INPUT", "OUTPUT":
            group.interface.new_socket("Vector", in_out=side, socket_type="NodeSocketVector")
        value = building.add_node(group, "NodeGroupInput").outputs[0]
        value = building.add_node(group, "Mapping", value, (0.1, 0.2, 0), (0, 0, 0.4), (1.5, 0.7, 1)).outputs[0]
        value = building.add_node(group, "Group", value, node_tree=inner).outputs[0] if inner else value
        building.add_node(group, "NodeGroupOutput", value)
        inner = group
    value = nodes.add("NodeReroute", nodes.add("UVMap", uv_map="Second").outputs[0]).outputs[0]
    value = nodes.add("Mapping", value, None, None, (9, 9, 9), mute=True).outputs[0]
    nodes.at(nodes.add("Group", value, node_tree=inner).outputs[0])
    nodes.link(nodes.add("Mix", 0.5, nodes.texture.outputs[0], data_type="RGBA").outputs[2], "Base Color")
    assert_same_color()


@pytest.mark.parametrize("projection", ["FLAT", "BOX"])
@pytest.mark.parametrize("source", ["Object", "Generated", "Position", "Empty"])
def test_coordinates_other_than_uvs_match_cycles(nodes, source, projection):
    nodes.texture.projection = projection
    node = nodes.add("NewGeometry" if source == "Position" else "TexCoord")
    if source == "Empty":
        bpy.ops.object.empty_add(location=(0.3, 0, 0), rotation=(0, 0.2, 0.5))
        node.object, source = bpy.context.object, "Object"
    nodes.at(node.outputs[source])
    assert_same_color()


def test_generated_coordinates_stick_to_a_deformed_mesh(nodes):
    bpy.data.objects["Cube"].modifiers.new("Twist", "SIMPLE_DEFORM")
    nodes.at(nodes.add("TexCoord").outputs["Generated"])
    assert_same_color()


@pytest.mark.parametrize("extension", ["REPEAT", "MIRROR", "EXTEND", "CLIP"])
@pytest.mark.parametrize("kind", ["POINT", "TEXTURE", "VECTOR"])
def test_mappings_and_extensions(nodes, kind, extension):
    nodes.texture.extension = extension
    nodes.texture.texture_mapping.scale = 2, 1.5, 1
    inputs = [(0.3, -0.2, 0)] * (kind != "VECTOR") + [(0.2, 0, 0.7), (1.5, 0.8, 1)]
    nodes.at(nodes.add("Mapping", nodes.add("TexCoord").outputs["UV"], *inputs, vector_type=kind).outputs[0])
    assert_same_color()


def test_arithmetic_on_coordinates(nodes):
    value = nodes.add(
        "VectorMath", nodes.add("TexCoord").outputs["UV"], (2, 3, 1), (0.1, 0, 0), operation="MULTIPLY_ADD"
    )
    value = nodes.add("VectorRotate", value.outputs[0], (0.5, 0.5, 0), 0.6, rotation_type="Z_AXIS")
    x, y, _ = nodes.add("SeparateXYZ", value.outputs[0]).outputs
    first = nodes.add("Math", nodes.add("Math", x, y, operation="SUBTRACT").outputs[0], 1, operation="PINGPONG")
    nodes.at(
        nodes.add("CombineXYZ", first.outputs[0], nodes.add("Math", x, 2, operation="DIVIDE").outputs[0]).outputs[0]
    )
    nodes.texture.extension = "EXTEND"
    assert_same_color()


def test_reference_of_the_lessons_floor(scene):
    props.add_floor(scene, props.image_material(props.checker_image()))
    props.add_camera(scene)
    scene.render.resolution_x, scene.render.resolution_y = props.SIZE
    assert_same_color()

"""A scene on its way through Blender's exporter: the file has what a render has, or says what it lacks."""

from pathlib import Path

import bpy
import building
import pytest
from building import Nodes, quad
from gltf_files import load, validator_errors
from mipscope.core.export.gltf.document import Document
from mipscope.core.export.gltf.mending import mend_export
from mipscope.operators.scene.files import open_scene
from mipscope.operators.scene.gltf_export import export_scene


@pytest.fixture
def wood(scene, tmp_path):
    return building.file_image(tmp_path / "wood.png", building.noise(8))


@pytest.fixture
def export(tmp_path):
    """Return the file's JSON and the messages, for the scene as it is after it was saved and opened."""

    def run():
        open_scene(building.save_blend(tmp_path / "scene.blend"))
        before = visibility()
        lacking, changes = export_scene(tmp_path / "out.glb", with_cameras=True)
        assert visibility() == before and validator_errors(tmp_path / "out.glb") == [set()]
        return load(tmp_path / "out.glb").json, " ".join([*lacking, *changes])

    return run


def visibility():
    shown = [(each.visible_get(), each.select_get(), each.hide_get()) for each in bpy.context.view_layer.objects]
    flags = [(each.hide_render, each.hide_viewport, each.hide_select) for each in bpy.data.objects]
    modifiers = [modifier.show_viewport for each in bpy.data.objects for modifier in each.modifiers]
    return shown, flags, modifiers, bpy.data.collections.keys()


def in_collection(holder, parent=None):
    """Move it to a collection of its own. Return that, and its place in the view layer."""
    parent = parent or bpy.context.view_layer.layer_collection
    collection = bpy.data.collections.new(holder.name)
    parent.collection.children.link(collection)
    holder.users_collection[0].objects.unlink(holder)
    collection.objects.link(holder)
    return collection, parent.children[collection.name]


def places(content):
    return {each["name"]: each.get("translation", [0])[0] for each in content["nodes"] if "mesh" in each}


def test_the_file_has_what_renders_wherever_the_viewport_hides_it(wood, export):
    names = "Plain", "Eye", "Screen", "Locked", "In a hidden one", "Excluded", "Unrendered", "Outer", "Nested"
    quads = {name: quad(wood, at=(index + 1, 0, 0), name=name) for index, name in enumerate(names)}
    bpy.context.view_layer.update()
    quads["Unrendered"].select_set(True)
    quads["Eye"].hide_set(True)
    quads["Screen"].hide_viewport = quads["Locked"].hide_select = quads["Unrendered"].hide_render = True
    in_collection(quads["In a hidden one"])[0].hide_viewport = True
    outer, branch = in_collection(quads["Outer"])
    in_collection(quads["Nested"], branch)
    outer.hide_render = True
    in_collection(quads["Excluded"])[1].exclude = True
    content, words = export()
    assert places(content) == {name: index + 1 for index, name in enumerate(names[:5])} and not words


def test_instances_come_without_their_excluded_source(wood, export, scene):
    rock, ground = quad(wood, name="Rock"), quad(wood, name="Ground")
    rocks, branch = in_collection(rock)
    branch.exclude = True
    pile = bpy.data.objects.new("Pile", None)
    pile.instance_type, pile.instance_collection = "COLLECTION", rocks
    scene.collection.objects.link(pile)
    tree = bpy.data.node_groups.new("Scatter", "GeometryNodeTree")
    for side in "INPUT", "OUTPUT":
        tree.interface.new_socket("Geometry", in_out=side, socket_type="NodeSocketGeometry")
    kinds = "NodeGroupInput", "GeometryNodeObjectInfo", "GeometryNodeInstanceOnPoints", "NodeGroupOutput"
    points, source, scatter, result = map(tree.nodes.new, kinds)
    source.inputs["Object"].default_value = rock
    tree.links.new(points.outputs[0], scatter.inputs["Points"])
    tree.links.new(source.outputs["Geometry"], scatter.inputs["Instance"])
    tree.links.new(scatter.outputs[0], result.inputs[0])
    ground.modifiers.new("Scatter", "NODES").node_group = tree
    content, _ = export()
    assert sum("mesh" in each for each in content["nodes"]) == 1 + len(bpy.data.objects["Ground"].data.vertices)


@pytest.mark.parametrize("is_beside_hidden_particles", [False, True])
def test_a_text_and_vertex_instances_come_once(wood, export, is_beside_hidden_particles):
    bpy.ops.object.text_add(location=(1, 2, 3))
    leaf, branch = quad(wood, name="Leaf"), quad(wood, at=(5, 0, 0), name="Branch")
    leaf.parent, branch.instance_type = branch, "VERTS"
    if is_beside_hidden_particles:
        blade, lawn = quad(wood, name="Blade"), quad(wood, name="Lawn")
        grass = lawn.modifiers.new("Grass", "PARTICLE_SYSTEM").particle_system.settings
        grass.type, grass.count, grass.render_type, grass.instance_object = "HAIR", 3, "OBJECT", blade
        in_collection(blade)[1].exclude = True
    nodes = export()[0]["nodes"]

    def meshes_under(name):
        (node,) = (each for each in nodes if each["name"] == name)
        return sum("mesh" in nodes[index] for index in node.get("children", []))

    assert meshes_under("Text") == 0 and meshes_under("Branch") == len(bpy.data.objects["Branch"].data.vertices)
    assert not is_beside_hidden_particles or meshes_under("Lawn") == 3


def test_an_instance_at_its_parents_origin_is_no_twin_of_another_shape():
    def is_kept(reach):
        accessors = [{"count": 4, "min": [0, 0, 0], "max": [each, 1, 0]} for each in (1, reach)]
        meshes = [{"primitives": [{"attributes": {"POSITION": index}}]} for index in range(2)]
        nodes = [{"mesh": 0, "children": [1]}, {"mesh": 1, "name": "GN Instance"}]
        mend_export(Document(Path(), {"accessors": accessors, "meshes": meshes, "nodes": nodes}, [], []))
        return "mesh" in nodes[1]

    assert is_kept(reach=0.2) and not is_kept(reach=1)


def test_keyed_visibility_counts_on_the_current_frame(wood, export, scene):
    for name, flags in {"Unseen": ["hide_viewport"], "Late": ["hide_viewport", "hide_render"]}.items():
        holder = quad(wood, name=name)
        for flag in flags:
            for frame in 1, 12:
                setattr(holder, flag, frame == 1 or name == "Unseen")
                holder.keyframe_insert(flag, frame=frame)
    scene.frame_set(12)
    assert places(export()[0]).keys() == {"Unseen", "Late"}
    bpy.context.scene.frame_set(1)
    assert bpy.data.objects["Late"].hide_render


def test_edit_mode_is_taken_up_again(scene, tmp_path):
    bpy.ops.mesh.primitive_cube_add(enter_editmode=True)
    bpy.ops.mesh.subdivide()
    export_scene(tmp_path / "out.glb", with_cameras=False)
    content = load(tmp_path / "out.glb").json
    assert content["accessors"][content["meshes"][0]["primitives"][0]["indices"]]["count"] == 6 * 4 * 2 * 3
    assert bpy.context.mode == "EDIT_MESH"


def test_a_hidden_moving_parent_and_a_mesh_without_uvs_are_named(wood, export):
    lift, crate = quad(wood, name="Lift"), quad(wood, name="Crate")
    crate.parent, lift.hide_render = lift, True
    lift.keyframe_insert("location", frame=1)
    crate.data.uv_layers.remove(crate.data.uv_layers[0])
    content, words = export()
    assert '"Lift" is hidden' in words and "loses textures" in words and "images" not in content


def test_a_hidden_rig_still_moves_its_mesh(wood, export):
    bpy.ops.object.armature_add()
    rig, skin = bpy.context.object, quad(wood)
    skin.parent = skin.modifiers.new("Rig", "ARMATURE").object = rig
    skin.vertex_groups.new(name="Bone").add(range(len(skin.data.vertices)), 1, "REPLACE")
    for frame in 1, 9:
        rig.pose.bones[0].location.x = frame
        rig.pose.bones[0].keyframe_insert("location", frame=frame)
    rig.hide_render = in_collection(rig)[0].hide_render = True
    content, _ = export()
    assert len(content["skins"]) == len(content["animations"]) == 1


@pytest.mark.parametrize(
    ("modifier", "keeps", "said"), [("SUBSURF", True, "not subdivided"), ("ARRAY", False, "loses")]
)
def test_animated_shape_keys_are_kept_or_named(wood, export, modifier, keeps, said):
    face = quad(wood, name="Face")
    face.shape_key_add()
    smile = face.shape_key_add()
    smile.data[0].co.z = 1
    for smile.value, frame in (0, 1), (1, 9):
        smile.keyframe_insert("value", frame=frame)
    face.modifiers.new("Modifier", modifier)
    content, words = export()
    assert ("targets" in content["meshes"][0]["primitives"][0]) == ("animations" in content) == keeps
    assert words.startswith('"Face"') and said in words


def test_materials_that_gltf_cannot_hold_are_named(wood, export):
    bumpy, mixed, boxed = Nodes(wood), Nodes(wood), Nodes(wood)
    bump = bumpy.add("Bump")
    bumpy.link(bumpy.texture.outputs[0], bump.inputs["Height"]).link(bump.outputs[0], "Normal")
    dirt = mixed.add("TexImage", image=building.blank_image(4))
    mixed.link(mixed.add("MixRGB", 0.5, mixed.texture.outputs[0], dirt.outputs[0]).outputs[0], "Base Color")
    boxed.at(boxed.add("TexCoord").outputs["Generated"])
    for name, nodes in {"Bumpy": bumpy, "Mixed": mixed, "Boxed": boxed, "Plain": Nodes(wood)}.items():
        nodes.material.name = name
        quad(nodes, name=name)
    layers = bpy.data.objects["Boxed"].data.uv_layers
    layers.remove(layers[0])
    _, words = export()
    assert 'no Bump node, so "Bumpy"' in words and 'no mix of images, so "Mixed"' in words
    assert 'other than UVs, so "Boxed"' in words and "Plain" not in words


@pytest.mark.parametrize("name", ["01_alpha_mask", "09_texture_transform", "12_orm_two_uvmaps", "13_texture_wrapping"])
def test_what_came_from_gltf_raises_no_alarm(assets, tmp_path, name):
    open_scene(assets / "scenes" / name / f"{name}.gltf")
    assert export_scene(tmp_path / "out.glb", with_cameras=False) == ([], [])


def test_a_missing_image_counts_only_if_it_would_render(wood, export, tmp_path):
    in_collection(quad(wood))[0].hide_render = True
    (tmp_path / "wood.png").unlink()
    assert export()[1] == ""

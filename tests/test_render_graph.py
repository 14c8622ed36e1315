"""We read what a render sees, whatever the scene's output settings, and leave no trace."""

import os
import subprocess

import bpy
import building
import checkout
import numpy as np
import pytest
from building import blank_image, camera, quad, shot
from fingerprint import fingerprint
from mipscope.core import InputError
from mipscope.operators.scene.render_graph import with_render_graph
from mipscope.operators.scene.shots import Shots, rendered_snapshots


def instances(depsgraph):
    """The name, place and face count of every mesh that is drawn."""
    return sorted(
        (each.object.name, np.round(each.matrix_world.translation, 4).tolist(), len(each.object.data.polygons))
        for each in depsgraph.object_instances
        if each.object.type == "MESH" and each.show_self
    )


def really_rendered(scene, layer):
    """What an engine is given in a true render of the scene."""
    found = {}

    class Witness(bpy.types.RenderEngine):
        bl_idname = bl_label = "WITNESS"

        def render(self, depsgraph):
            found[depsgraph.view_layer.name] = instances(depsgraph)

    bpy.utils.register_class(Witness)
    engine, scene.render.engine = scene.render.engine, "WITNESS"
    bpy.ops.render.render()
    scene.render.engine = engine
    bpy.utils.unregister_class(Witness)
    return found[layer]


def moved(thing, collection):
    bpy.context.scene.collection.objects.unlink(thing)
    collection.objects.link(thing)
    return thing


def new_collection(name):
    collection = bpy.data.collections.new(name)
    bpy.context.scene.collection.children.link(collection)
    return collection


def delete_in_viewport(thing):
    tree = bpy.data.node_groups.new("Only in renders", "GeometryNodeTree")
    for side in "INPUT", "OUTPUT":
        tree.interface.new_socket("Geometry", in_out=side, socket_type="NodeSocketGeometry")
    kinds = "NodeGroupInput", "GeometryNodeIsViewport", "GeometryNodeDeleteGeometry", "NodeGroupOutput"
    source, is_viewport, delete, output = map(tree.nodes.new, kinds)
    tree.links.new(source.outputs[0], delete.inputs["Geometry"])
    tree.links.new(is_viewport.outputs[0], delete.inputs["Selection"])
    tree.links.new(delete.outputs[0], output.inputs[0])
    thing.modifiers.new("Nodes", "NODES").node_group = tree


@pytest.fixture
def tangle(scene):
    """A scene with every way in which a render differs from the viewport."""
    image = blank_image(4)
    camera(size=(4, 4))
    quad(image, name="Not rendered").hide_render = True
    quad(image, name="Not in the viewport").hide_viewport = True
    smooth = quad(image, name="Smooth").modifiers.new("Smooth", "SUBSURF")
    smooth.levels, smooth.render_levels = 1, 3
    delete_in_viewport(quad(image, name="Nodes"))

    blinking = quad(image, name="Blinking")
    for frame, blinking.hide_render in (1, False), (3, True):
        blinking.keyframe_insert("hide_render", frame=frame)
    cutter = quad(image, name="Cutter")
    cutter.hide_render = True
    quad(image, name="Cut", at=(0, 0, 3)).modifiers.new("Cut", "BOOLEAN").object = cutter

    emitter = quad(image, name="Emitter")
    hair = emitter.modifiers.new("Hair", "PARTICLE_SYSTEM").particle_system.settings
    hair.type, hair.count, hair.display_percentage, hair.render_type = "HAIR", 10, 20, "OBJECT"
    hair.instance_object, emitter.show_instancer_for_render = quad(image, name="Blade"), False

    moved(quad(image, name="In a hidden collection"), new_collection("Hidden")).users_collection[0].hide_render = True
    moved(quad(image, name="First layer only"), new_collection("First"))
    scene.view_layers.new("Second").layer_collection.children["First"].exclude = True
    scene.background_set = bpy.data.scenes.new("Backdrop")
    moved(quad(image, name="Far"), scene.background_set.collection)
    return scene


@pytest.mark.parametrize("layer", ["ViewLayer", "Second"])
@pytest.mark.parametrize("frame", [1, 3])
@pytest.mark.parametrize("mode", ["OBJECT", "EDIT", "SCULPT"])
def test_it_is_what_a_true_render_is_given(tangle, layer, frame, mode):
    bpy.context.view_layer.objects.active = tangle.objects["Smooth"]
    bpy.ops.object.mode_set(mode=mode)
    found = with_render_graph(tangle, layer, [], lambda graph: instances(graph.at_frame(frame)))
    assert tangle.objects["Smooth"].mode == mode
    tangle.frame_set(frame)
    assert found == really_rendered(tangle, layer)
    names = [name for name, _, _ in found]
    assert {"Far", "Not in the viewport", "Nodes"} <= set(names) and names.count("Blade") == 11
    assert ("Blinking" in names, "First layer only" in names) == (frame == 1, layer == "ViewLayer")


@pytest.mark.parametrize("played_frames", [0, 11])
def test_rigid_bodies_lie_where_a_true_render_has_them(scene, played_frames):
    camera(size=(4, 4))
    bpy.context.view_layer.objects.active = quad(blank_image(4), at=(0, 0, 3))
    bpy.ops.rigidbody.object_add()
    for frame in range(played_frames):
        scene.frame_set(frame + 1)
    scene.frame_set(8)
    found = with_render_graph(scene, "ViewLayer", [], lambda graph: instances(graph.at_frame(8)))
    assert found == really_rendered(scene, "ViewLayer") and not scene.rigidbody_world.point_cache.is_baked
    ((_, (_, _, height), _),) = found
    assert (height < 2.7) == bool(played_frames)


def test_no_trace_is_left_and_unkeyed_edits_stay(tangle):
    smooth = bpy.context.view_layer.objects.active = tangle.objects["Smooth"]
    smooth.select_set(True)
    smooth.keyframe_insert("location", frame=1)
    bpy.context.view_layer.update()
    smooth.location.x = 5
    before, users = fingerprint(), {block: block.users for block in bpy.data.user_map()}
    assert len(list(Shots(tangle, frames=[1, 2, 9]))) == 3 and len(rendered_snapshots(tangle)) == 2
    assert fingerprint() == before and {block: block.users for block in bpy.data.user_map()} == users
    assert smooth.matrix_world.translation.x == 5 and bpy.context.selected_objects == [smooth]
    assert bpy.context.object == smooth


def test_frame_handlers_run_in_the_users_context_and_update_handlers_see_nothing_of_ours(scene):
    moving, updated = quad(blank_image(4)), set()

    def move(evaluated_scene, depsgraph):
        bpy.context.scene.objects["Quad"].location.x = evaluated_scene.frame_current

    def watch(updated_scene, depsgraph):
        updated.add(updated_scene.name)

    bpy.app.handlers.frame_change_pre.append(move)
    bpy.app.handlers.depsgraph_update_post.append(watch)
    places = [each.snapshot.instance_matrices[0, 3, 0] for each in Shots(scene, frames=[1, 7])]
    bpy.app.handlers.frame_change_pre.remove(move)
    bpy.app.handlers.depsgraph_update_post.remove(watch)
    assert places == [1, 7] and updated <= {scene.name} and moving.users == 1


def test_a_marker_switches_the_camera_on_its_own_frame(scene):
    quad(blank_image(4))
    for frame, name in (1, "Early"), (3, "Late"):
        scene.timeline_markers.new("", frame=frame).camera = camera(name=name)
    assert [each.camera.name for each in Shots(scene, frames=[2, 3, 1])] == ["Early", "Late", "Early"]


@pytest.mark.parametrize("error", [KeyboardInterrupt, InputError])
def test_an_exception_gets_out_and_leaves_nothing(tangle, error):
    def read(graph):
        raise error

    before = fingerprint()
    with pytest.raises(error):
        with_render_graph(tangle, "ViewLayer", [], read)
    assert fingerprint() == before


def write_video(scene):
    if bpy.app.version >= (5,):
        scene.render.image_settings.media_type = "VIDEO"
    scene.render.image_settings.file_format = "FFMPEG"


def write_stereo_without_views(scene):
    scene.render.use_multiview = True
    for view in scene.render.views:
        view.use = False


def crop_to_nothing(scene):
    scene.render.use_border, scene.render.border_max_x = True, 0


def show_a_strip(scene):
    editor = scene.sequence_editor_create()
    length = {"length": 9} if bpy.app.version >= (5,) else {"frame_end": 9}
    editor.strips.new_effect("Black", "COLOR", channel=1, frame_start=1, **length)


def render_no_layer(scene):
    scene.view_layers[0].use = False


def bake_otherwise(scene):
    bake = scene.render.bake
    bake.use_selected_to_active = bake.use_cage = True
    bake.cage_object, bake.save_mode = scene.camera, "EXTERNAL"


@pytest.mark.parametrize(
    "change", [write_video, write_stereo_without_views, crop_to_nothing, show_a_strip, render_no_layer, bake_otherwise]
)
def test_output_settings_do_not_matter(scene, tmp_path, change):
    quad(blank_image(4))
    camera()
    scene.render.filepath = str(tmp_path / "frames/")
    change(scene)
    assert [part.name for part in shot().snapshot.parts] == ["Quad"] and not list(tmp_path.iterdir())


def test_a_video_with_grease_pencil_is_audited_without_a_gpu_driver(scene, tmp_path):
    quad(building.file_image(tmp_path / "wood.png", building.noise(64)))
    camera()
    write_video(scene)
    bpy.ops.object.grease_pencil_add(type="MONKEY")
    command = [*checkout.command_line(), "audit", building.save_blend(tmp_path / "a.blend"), "--out", tmp_path / "out"]
    no_driver = {"__EGL_VENDOR_LIBRARY_FILENAMES": str(tmp_path / "none.json"), "DISPLAY": ""}
    done = subprocess.run(command, env=os.environ | no_driver, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stderr
    assert "wood.png" in (tmp_path / "out/report.json").read_text()

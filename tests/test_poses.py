"""An animated asset gets the advice that its most demanding pose would get if it stood still."""

import bpy
import numpy as np
import pytest
from building import detailed, file_image, quad, save_blend
from gltf_files import animated, base_color, quads, saved, tinted
from mipscope.core.audit.poses import Sketch, telling_poses
from mipscope.core.audit.settings import AuditSettings
from mipscope.core.base.tasks import drain
from mipscope.operators.scene.files import open_scene
from mipscope.operators.scene.shots import Shots
from mipscope.operators.scene.subject import scene_subjects
from pytest import approx

DISTANCE = 4 / np.tan(np.radians(30)) * 1.01  # where a square of 2 m is just under 64 of 256 pixels wide


@pytest.fixture
def wood(scene, tmp_path):
    return file_image(tmp_path / "wood.png", detailed(256))


def keyed(holder, name, values_by_frame):
    for frame, value in values_by_frame.items():
        setattr(holder, name, value)
        holder.keyframe_insert(name, frame=frame)


def swelling(board):
    keyed(board, "scale", {1: [0.25] * 3, 25: [1] * 3, 49: [0.25] * 3})


def test_the_frame_on_which_a_part_is_largest_decides(wood, audit):
    quad(wood, 2, name="Board")
    full_size = audit("--distance", DISTANCE)["wood.png"]["recommended_size"]
    swelling(bpy.data.objects["Board"])
    found = audit("--distance", DISTANCE)["wood.png"]
    assert found["recommended_size"] == full_size == [64, 64] and found["deciding_view"]["frame"] == 25


def test_chosen_frames_bound_the_poses(wood, audit):
    swelling(quad(wood, 2))
    assert max(audit("--distance", DISTANCE, "--frames", "1-2")["wood.png"]["recommended_size"]) <= 20


def test_a_shape_key_and_a_strip_make_poses_too(wood, audit):
    board = quad(wood, 0.5)
    board.shape_key_add()
    wide = board.shape_key_add()
    for point in wide.data:
        point.co *= 4
    keyed(wide, "value", {1: 0, 10: 1})
    data = board.data.shape_keys.animation_data
    data.nla_tracks.new().strips.new("Later", 300, data.action)
    data.action = None
    found = audit("--distance", DISTANCE)["wood.png"]
    assert found["recommended_size"] == [64, 64] and found["deciding_view"]["frame"] == 309


@pytest.mark.parametrize(
    ("name", "at_first", "later"),
    [("hide_render", True, False), ("scale", [0] * 3, [1] * 3)],
    ids=["hidden", "a point"],
)
def test_a_prop_that_is_not_there_at_first_is_measured(wood, audit, name, at_first, later):
    keyed(quad(wood, 2), name, {1: at_first, 10: later})
    assert audit("--distance", DISTANCE)["wood.png"]["recommended_size"] == [64, 64]


def test_what_a_lid_uncovers_is_measured(wood, audit):
    quad(wood, 2)
    plain = bpy.data.materials.new("Plain")
    quad(plain, 3, (0, 0, -0.01), name="Bottom")
    quad(plain, 3, (0, 0, 0.01), name="Lid")
    assert audit("--distance", DISTANCE)["wood.png"]["verdict"] == "never-seen"
    keyed(bpy.data.objects["Lid"], "location", {1: (0, 0, 0.01), 20: (4, 0, 0.01)})
    assert audit("--distance", DISTANCE)["wood.png"]["recommended_size"] == [64, 64]


def test_motion_that_shows_no_more_of_a_texture_adds_no_view(wood, audit):
    quad(wood, 2)
    quad(bpy.data.materials.new("Plain"), 0.01, (3, 0, 0), name="Fly")
    still = audit("--distance", DISTANCE)["views"]
    keyed(bpy.data.objects["Fly"], "location", {1: (3, 0, 0), 20: (3, 1, 0)})
    assert audit("--distance", DISTANCE)["views"] == still


def test_the_button_leaves_the_frame_and_the_muted_tracks_alone(wood, scene):
    board = quad(wood, 2)
    swelling(board)
    action, track = board.animation_data.action, board.animation_data.nla_tracks.new()
    track.strips.new("Stashed", 1, action.copy())
    track.mute = True
    scene.frame_set(49)
    scene.mipscope.audit.distance = 100
    assert bpy.ops.mipscope.audit() == {"FINISHED"}
    assert scene.frame_current == 49 and board.scale.x == approx(0.25) and board.animation_data.action == action


def test_a_decal_that_swells_for_a_moment_just_above_a_floor_is_caught(wood, audit):
    quad(bpy.data.materials.new("Plain"), 4, name="Floor")
    keyed(quad(bpy.data.materials["Plain"], 4, name="Gate"), "location", {1: (9, 0, 0), 200: (90, 0, 0)})
    keyed(quad(wood, 2, (0, 0, 0.001)), "scale", {60: [0.1] * 3, 63: [1] * 3, 66: [0.1] * 3})
    found = audit("--distance", DISTANCE)["wood.png"]
    assert found["recommended_size"] == [64, 64] and found["deciding_view"]["frame"] == 63


def test_a_later_clip_may_move_another_node_at_other_times(audit, tmp_path):
    content = quads([tinted(0), detailed(256)], [base_color(0), base_color(1)])
    content["images"][1]["name"], content["nodes"][1]["scale"] = "late", [0.2] * 3
    content = animated(content, {"node": 0, "path": "scale"}, "VEC3", 1, 1)
    content = animated(content, {"node": 1, "path": "scale"}, "VEC3", 0.2, 2, seconds=(5, 6))
    found = audit("--distance", DISTANCE, scenes=[saved(content, tmp_path / "clips.gltf")])["late"]
    assert found["recommended_size"] == [64, 64] and found["deciding_view"]["frame"] == 6 * 24


def sketches(*places, **sizes):
    """Each keyword is an object, with its size in each pose."""
    return [
        Sketch(np.full((4, 3), place, np.float32), {name: own[index] for name, own in sizes.items()})
        for index, place in enumerate(places)
    ]


def test_the_extremes_are_chosen_first_and_no_pose_twice():
    first, *others = sketches(0, 0, 1, 5, 10, 9, -4, 0)
    assert telling_poses(first, others) == [3, 2, 5]
    first, *others = sketches(0, 0, 2, 2, 0)
    assert telling_poses(first, others) == [1]


def test_every_object_is_chosen_at_its_largest():
    first, *others = sketches(0, 0, 0, 0, 0, flame=[0, 1, 4, 2, 0], smoke=[1, 1, 2, 3, 9], wall=[5, 5.2, 5, 5, 5])
    assert sorted(telling_poses(first, others)) == [1, 3]


def test_between_two_slices_the_scene_is_as_it_was_and_may_be_reloaded(wood, scene, tmp_path):
    swelling(quad(wood, 4))
    shots = Shots(scene, size=(64, 64))
    save_blend(tmp_path / "same.blend")

    def state():
        return [tuple(each.scale) for each in bpy.data.objects], [each.frame_current for each in bpy.data.scenes]

    before, steps = state(), []

    def look(progress):
        steps.append(progress)
        assert state() == before
        if len(steps) == 30:  # as an undo does, this frees all that Blender has handed out
            open_scene(tmp_path / "same.blend")

    (subject,) = drain(scene_subjects("", shots, AuditSettings(distance=3), []), look)
    assert [each.label for each in steps].count("Reading poses") >= 49 and steps[-1].label == "Choosing views"
    sizes = [np.ptp(shot.snapshot.outline_points()) for shot in subject.shots(range(subject.view_count))]
    assert max(sizes) == approx(4)

"""The lecture's steps, its stage and slides, and the density target."""

import itertools

import bpy
import building
import mipscope
import numpy as np
import pytest
from mipscope.core.present.card_sizes import card_sizes
from mipscope.core.present.cards import CAPTION_HEIGHT, CAPTION_WIDTH, caption_card
from mipscope.core.present.lecture import STEPS
from mipscope.core.present.stage import stage
from mipscope.operators.settings import sides_of
from PIL import Image
from pytest import approx

DONE = {"FINISHED"}


@pytest.fixture
def ops(scene):
    mipscope.register()
    return bpy.ops.mipscope


def data_counts():
    data = bpy.data
    return list(
        map(len, (data.scenes, data.objects, data.meshes, data.cameras, data.materials, data.images, data.actions))
    )


def state():
    scene = bpy.context.scene
    settings = scene.mipscope
    cards = settings.show_probe and tuple(settings.probe), settings.show_chain, settings.show_table
    return settings.lecture_step, sides_of(scene), cards, settings.preview, building.shot().snapshot.pool.digest


def test_a_step_is_the_same_from_either_side_and_leaves_nothing_behind(ops):
    assert not ops.next_step.poll() and ops.start_lecture() == DONE
    forward = [state()]
    for _ in STEPS[1:]:
        ops.next_step()
        forward.append(state())
    counts = data_counts()
    assert [each[0] for each in forward] == list(range(1, len(STEPS) + 1))
    assert ops.next_step() == DONE and state() == forward[-1]
    for expected in reversed(forward[:-1]):
        bpy.context.scene.mipscope.sampler.bias = 3
        ops.previous_step()
        assert state() == expected
    assert ops.start_lecture(step=len(STEPS)) == DONE and data_counts() == counts
    assert ops.end_lecture() == DONE and not ops.next_step.poll()


def test_the_lecture_measures_the_lessons_floor(ops):
    ops.start_lecture(step=1 + next(index for index, step in enumerate(STEPS) if "show_table" in step.settings))
    ops.compute_table()
    assert all(each in bpy.data.texts["Mipscope Filters"].as_string() for each in ("4,512", "27.31", "0.108", "219"))


def test_new_scenes_keep_large_text(ops, scene):
    scene.mipscope.use_large_text = True
    for add in ops.add_checker_scene, ops.add_lesson_scene, ops.start_lecture:
        add()
        assert bpy.context.scene != scene and bpy.context.scene.mipscope.use_large_text


@pytest.mark.parametrize("order", [("add_wall", "add_camera_move"), ("add_camera_move", "add_wall")])
def test_the_moving_camera_never_reaches_the_wall(ops, order):
    ops.add_lesson_scene()
    for name in order:
        getattr(ops, name)()
    scene = bpy.context.scene
    for frame in 1, 60, 125:
        scene.frame_set(frame)
        assert building.values("reads")[10, 80] == 8
    assert scene.camera.location.y == approx(0.5, abs=0.01)


@pytest.mark.parametrize("size", [(715, 530), (1280, 720), (1920, 1080), (3840, 2160), (720, 1280)])
def test_nothing_on_the_stage_covers_anything_else(size):
    names = "probe", "chain", "table", "legend"
    for chosen in (each for count in range(5) for each in itertools.combinations(names, count)):
        layout = stage(size, (96, 60), card_sizes(chosen, "mip-level", True), True, 1.6)
        assert set(layout.cards) == set(chosen)
        covered = np.zeros(size, np.uint8)
        covered[:, : int(CAPTION_HEIGHT * layout.caption_scale)] = 1
        for left, top, width, height in np.rint([layout.picture, *layout.cards.values()]).astype(int):
            assert min(left, top) >= 0 and left + width <= size[0] and top + height <= size[1]
            covered[left : left + width, top : top + height] += 1
        assert covered.max() == 1
        assert layout.picture.width / layout.picture.height == approx(1.6, abs=0.01)
        assert layout.picture.width >= 0.4 * size[0]
        if size == (1280, 720) and len(chosen) <= 2:
            assert layout.scale >= 1


@pytest.mark.parametrize("scale", [1, 1.6])
def test_no_caption_is_cut_short(scale):
    width = round(CAPTION_WIDTH * scale)
    for number in range(1, len(STEPS) + 1):
        tight, roomy = (caption_card(number, each, scale)[round(32 * scale) :] for each in (width, 2 * width))
        assert np.array_equal(tight, roomy[:, :width]), STEPS[number - 1].title


def test_slides_are_numbered_all_differ_and_leave_the_file_as_it_was(ops, cli, tmp_path):
    before = data_counts()
    assert ops.write_slides(directory=str(tmp_path)) == DONE and data_counts() == before
    files = sorted(tmp_path.iterdir())
    assert [int(path.name[:2]) for path in files] == list(range(1, len(STEPS) + 1))
    assert {Image.open(path).size for path in files} == {(1920, 1080)}
    assert len({Image.open(path).crop((0, 150, 1920, 1080)).tobytes() for path in files}) == len(STEPS)
    Image.new("RGB", (4, 4)).save(files[0])
    code, _, said = cli("lesson", "--slides", tmp_path)
    assert code == 2 and files[0].name in said and Image.open(files[0]).size == (4, 4)


def test_the_density_target_is_that_of_most_of_the_area_or_of_the_selection(ops, scene):
    material = building.Nodes(building.blank_image(1024))
    building.quad(material).scale = 8, 8, 8
    small = building.quad(material, 2, uvs=building.SQUARE / 2)
    building.quad(material, 100, uvs=building.SQUARE * 0)
    assert ops.take_density_target() == DONE and scene.mipscope.density_target == 128
    with pytest.raises(RuntimeError, match="Select a textured object"):
        ops.take_density_target(selected_only=True)
    small.select_set(True)
    scene.unit_settings.scale_length = 0.5
    assert ops.take_density_target(selected_only=True) == DONE and scene.mipscope.density_target == 512

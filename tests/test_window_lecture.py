"""The lecture and the artist's aids in a real window of a projector's size. The steps build on each other."""

import building
import numpy as np
import pytest
from mipscope.core.present.lecture import STEPS
from mipscope.core.present.probe_card import FOOTPRINT_COLOR
from mipscope.core.present.text import BACKDROP
from pytest import approx
from window import REAL_BLENDER_MARKS, Window

pytestmark = REAL_BLENDER_MARKS
OVER_SIDEBAR = 0.88, 0.3
LEAF = """
bpy.data.objects.remove(bpy.data.objects["Cube"])
bpy.ops.mesh.primitive_plane_add()
leaf, material = bpy.context.object, bpy.data.materials.new("Leaf")
material.use_nodes = True
texture, shader = material.node_tree.nodes.new("ShaderNodeTexImage"), material.node_tree.nodes["Principled BSDF"]
texture.image = bpy.data.images.load({path!r})
material.node_tree.links.new(texture.outputs["Color"], shader.inputs["Base Color"])
material.node_tree.links.new(texture.outputs["Alpha"], shader.inputs["Alpha"])
leaf.data.materials.append(material)
view.view_perspective, view.view_rotation, view.view_distance = "ORTHO", (1, 0, 0, 0), 3
space.overlay.show_cursor = space.overlay.show_ortho_grid = False
space.show_region_ui = True
settings.overlay, settings.target, settings.sampler.filter = "filtered", "viewport", "nearest"
"""


@pytest.fixture(scope="module")
def window(profile, tmp_path_factory):
    opened = Window(profile, tmp_path_factory.mktemp("window"), 1280, 720)
    pixels = np.dstack([building.noise(1024), np.full((1024, 1024), 255, np.uint8)])
    pixels[:, 512:, 3] = 0
    try:
        opened.do(LEAF.format(path=str(building.save_png(opened.folder / "leaf.png", pixels))))
        opened.move(0.5, 0.1)
        opened.input("key Escape")
        opened.do("next(each for each in area.regions if each.type == 'UI').active_panel_category = 'Mipscope'")
        yield opened
    finally:
        opened.close()


@pytest.fixture(autouse=True)
def clean_console(window):
    yield
    assert "Traceback" not in window.log.read_text()


def settle(window):
    """Wait without forcing a redraw, so that a missing one shows."""
    for _ in range(3):
        window.wait_for("is_settled()")


def test_no_gray_card_shows_through_a_cut_out(window):
    background = window.color(0.15, 0.4)
    assert window.color(0.6, 0.4).min() > background.max() + 30
    window.do("settings.show = True")
    assert window.color(0.6, 0.4) == approx(background, abs=3)


def test_the_loupe_magnifies_the_very_pixels(window):
    window.do("settings.opacity = 1")
    window.move(0.38, 0.45)
    x, y = window.spot(0.38, 0.45)
    plain = window.screenshot()[y - 10 : y + 11, x - 10 : x + 11]
    window.do("settings.use_loupe, settings.loupe_zoom = True, 5")
    magnified = window.screenshot("loupe")[y - 50 : y + 51 : 5, x - 50 : x + 51 : 5]
    assert plain.std() > 40 and magnified == approx(plain, abs=2)


def test_the_readout_and_the_loupe_go_when_the_mouse_is_over_the_sidebar(window):
    assert "leaf.png" in window.ask("views()[0].reading")
    window.move(*OVER_SIDEBAR)
    window.wait_for("views()[0].reading == '' and views()[0].cursor is None", 10)
    window.do("settings.use_loupe = False")


def test_hatched_faces_bring_up_their_panel_at_once(window):
    window.do("settings.overlay = 'fit'")
    x, y = window.spot(*OVER_SIDEBAR)
    sidebar = np.s_[y + 80 : y + 280, x - 100 : x + 60]  # below any tooltip
    before = window.screenshot()[sidebar]
    window.ask("leaf.data.uv_layers[0].data[3].uv = 0, 0\nNone")
    window.wait_for("module('ui.viewport.hooks').current_session().problems", 30)
    settle(window)
    assert (window.screenshot("hatched")[sidebar] != before).any(axis=2).mean() > 0.05


def test_buttons_stay_lit_while_a_job_runs_and_start_no_second_one(window):
    start = f"bpy.ops.mipscope.write_slides('INVOKE_DEFAULT', directory={str(window.folder / 'slides')!r})"
    assert window.ask(f"[*{start}, bpy.ops.mipscope.audit.poll(), *{start}]") == [
        "RUNNING_MODAL",
        1,
        "CANCELLED",
    ]
    window.wait_for(f"Path({str(window.folder / 'slides/03-nearest.png')!r}).exists()")
    window.input("key Escape")
    window.do()
    assert window.ask("bpy.data.scenes.keys(), bpy.data.images.find('Lesson Checker')") == [["Scene"], -1]


def test_a_clicker_steps_wherever_the_mouse_is_and_only_in_the_lecture(window):
    window.input("key Next", "key Prior")
    assert window.ask("len(bpy.data.scenes), settings.lecture_step") == [1, 0]
    window.do("settings.use_large_text = True\nbpy.ops.mipscope.start_lecture()")
    for number, spot in enumerate([OVER_SIDEBAR, (0.4, 0.5), (1.1, 0.6)], 2):
        window.move(*spot)
        window.input("key Next")
        window.wait_for(f"settings.lecture_step == {number}", 10)
    for key, is_playing in ("Next", True), ("Prior", False):
        window.input(f"key {key}")
        window.wait_for(f"bpy.context.screen.is_animation_playing == {is_playing}", 10)
    assert window.ask("settings.lecture_step, bpy.context.scene.frame_current") == [4, 1]


def test_the_cards_leave_the_whole_picture_in_sight(window):
    window.do("settings.show_chain = settings.show_table = True\nsettings.use_split = False")
    assert window.ask("sorted(views()[0].shown_cards)") == ["chain", "probe", "table"]
    left, bottom, right, top = map(
        int, window.ask("[a + b for a, b in zip(views()[0].rect, (region.x, region.y) * 2)]")
    )
    screen = window.screenshot("stage")
    shown = screen[window.height - top : window.height - bottom, left:right]
    rows, columns = (
        ((np.arange(n) + 0.5) * side / n).astype(int) for n, side in zip((60, 96), shown.shape, strict=False)
    )
    expected = np.array(window.ask("views()[0].drawn[0].picture.rgba.tolist()"))
    differs = np.abs(shown[rows][:, columns] - expected[..., :3]).max(axis=2) > 60
    assert differs[expected[..., 3] > 0].mean() < 0.01
    assert (np.abs(shown - FOOTPRINT_COLOR).max(axis=2) < 60).any()
    assert screen[window.height - top + 20, right + 3] == approx(BACKDROP, abs=10)


def test_the_lecture_takes_the_window_so_that_no_card_shrinks_beside_the_sidebar(window):
    window.do("bpy.ops.mipscope.end_lecture()")
    window.do("bpy.ops.mipscope.start_lecture('INVOKE_DEFAULT')")
    assert window.ask("len(bpy.context.screen.areas), space.show_region_ui") == [1, True]
    cards = {(*filter(step.settings.get, ("show_probe", "show_chain", "show_table")),): step for step in STEPS}
    for number in (STEPS.index(step) + 1 for step in cards.values()):
        window.do(f"bpy.ops.mipscope.start_lecture(step={number})")
        assert window.ask("views()[0].stage.layout.scale >= 1 and views()[0].rect.width > 400"), number
    window.do("bpy.ops.mipscope.end_lecture()")
    assert window.ask("len(bpy.context.screen.areas)") > 1


def test_every_kind_of_step_draws_on_the_full_screen(window):
    window.do("bpy.ops.mipscope.start_lecture('INVOKE_DEFAULT')")
    window.do("bpy.ops.mipscope.fill_screen()")
    kinds = {step.props: number for number, step in enumerate(STEPS, 1) if not step.is_moving}
    for number in kinds.values():
        window.do(f"bpy.ops.mipscope.start_lecture(step={number})")
        assert window.ask("[task.failure for task in views()[0].tasks]") == [""] * 5
        assert window.ask("views()[0].drawn and views()[0].rect.width > 550 and views()[0].stage.layout.scale > 1.1")


def test_escape_leaves_the_full_screen_and_the_lecture_goes_on(window):
    assert window.ask("not space.show_region_header and not views()[0].reading")
    window.move(0.5, 0.5)
    window.input("key Escape")
    window.do()
    assert window.ask("space.show_region_ui, len(bpy.context.screen.areas), settings.lecture_step > 0") == [
        True,
        1,
        True,
    ]
    window.input("key Escape")
    assert window.ask("space.show_region_ui, len(bpy.context.screen.areas)") == [True, 1]

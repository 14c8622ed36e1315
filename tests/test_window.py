"""The built zip in a real Blender: under -b, and in a window with mouse and keys. The steps build on each other."""

import json
import zipfile

import building
import numpy as np
import pytest
from gltf_files import base_color, quads, saved, tinted
from mipscope.core.present.catalog import LEVEL_COLORS, OVERLAYS
from packers import with_draco
from pytest import approx
from window import REAL_BLENDER_MARKS, Window, blender

pytestmark = REAL_BLENDER_MARKS
LEVELS = np.frombuffer(bytes.fromhex(LEVEL_COLORS), np.uint8).reshape(-1, 3).astype(int)
POPUP_SPOT = 0.4, 0.15
SCENE = """
sys.path.append(str(Path(__file__).parent))
from fingerprint import fingerprint
bpy.data.objects.remove(bpy.data.objects["Cube"])
bpy.ops.mesh.primitive_plane_add()
plane, material = bpy.context.object, bpy.data.materials.new("Wood")
material.use_nodes = True
texture = material.node_tree.nodes.new("ShaderNodeTexImage")
texture.image = bpy.data.images.load({path!r})
material.node_tree.links.new(texture.outputs[0], material.node_tree.nodes["Principled BSDF"].inputs[0])
plane.data.materials.append(material)
plane.data.uv_layers[0].data.foreach_set("uv", [0, 0, 4, 0, 4, 4, 0, 4])
# From above, the 1080p target then has 512 pixels, and the plane 2048 texels, to the meter: level 2.
view.view_perspective, view.view_rotation, view.view_distance = "ORTHO", (1, 0, 0, 0), 1920 / 512 * 50 / 72
space.overlay.show_cursor = False
settings.overlay, settings.opacity = "mip-level", 1
"""


@pytest.fixture(scope="module")
def window(profile, tmp_path_factory):
    opened = Window(profile, tmp_path_factory.mktemp("window"))
    try:
        opened.do(SCENE.format(path=str(building.save_png(opened.folder / "wood.png", building.noise(1024)))))
        opened.move(0.5, 0.1)
        opened.input("key Escape")
        yield opened
    finally:
        opened.close()


@pytest.fixture(autouse=True)
def clean_console(request):
    yield
    if "window" in request.fixturenames:
        assert "Traceback" not in request.getfixturevalue("window").log.read_text()
        assert request.getfixturevalue("window").ask("kernels_compiled_here()") == []


def level_at(window, across=0.45, down=0.4):
    """The level whose color the screen shows, whatever the shading; None if it shows none."""
    color = window.color(across, down)
    gaps = np.abs(LEVELS * (color.max() / LEVELS.max(axis=1, keepdims=True)) - color).max(axis=1)
    return int(gaps.argmin()) if gaps.min() < 12 and color.max() > 70 else None


def close_popup(window):
    window.move(0.02, 0.98)  # a button under the mouse would take the key
    window.input("key Escape")


def test_the_zip_is_valid_and_has_no_numpy(archive, profile):
    blender(profile, "-c", "extension", "validate", archive)
    wheels = [name for name in zipfile.ZipFile(archive).namelist() if name.endswith(".whl")]
    assert not any("numpy" in name for name in wheels) and any("numba" in name for name in wheels)


def test_the_first_overlay_compiles_in_a_child(window, profile):
    assert level_at(window) is None and not window.ask("'numba' in sys.modules")
    window.ask("before = fingerprint()\nsettings.show = True\nNone")
    window.do()
    assert level_at(window) == 2
    assert 5 < len(list(profile.rglob("*.nbc"))) < 30  # the rest waits until it is needed


def test_the_value_under_the_cursor_compiles_in_a_child_too(window):
    window.move(0.02, 0.98)
    window.do("settings.overlay = 'filtered'")  # which is drawn by other kernels than its value is read by
    window.move(0.55, 0.25)
    window.do()
    assert window.ask("views()[0].reading").endswith("wood.png, 1024×1024")
    window.do("settings.overlay = 'mip-level'")


def test_the_preferences_size_the_cache(window):
    window.do("preferences = bpy.context.preferences.addons['bl_ext.user_default.mipscope'].preferences")
    assert window.ask("preferences.cache_mb = 700\nmodule('core.base.memo').budget_bytes()") == 700 * 10**6
    window.do("preferences.cache_mb = 0")


def test_under_b_it_is_the_same_program(profile, window, cli, tmp_path):
    blend = tmp_path / "scene.blend"
    window.ask(f"bpy.ops.wm.save_as_mainfile(filepath={str(blend)!r}, copy=True)")
    options = "--overlay", "lod,error", "--raw", "--size", "200x120", "--out"
    blender(profile, "-b", blend, "-c", "mipscope", "render", *options, tmp_path / "theirs")
    assert cli("render", blend, *options, tmp_path / "ours")[0] == 0
    for name in "lod.exr", "error.exr":
        assert building.read_exr(tmp_path / "theirs" / name) == approx(
            building.read_exr(tmp_path / "ours" / name), abs=1e-4, nan_ok=True
        )
    assert cli("lesson")[1] in blender(profile, "-b", "-c", "mipscope", "lesson").stdout
    assert (
        blender(
            profile, "-b", blend, "-c", "mipscope", "render", "--out", tmp_path, "--camera", "x", check=False
        ).returncode
        == 2
    )
    script = f"import bpy; bpy.ops.mipscope.audit(); bpy.ops.mipscope.export_recommended(directory={str(tmp_path)!r})"
    blender(profile, "-b", blend, "--python-exit-code", 1, "--python-expr", script)
    assert (tmp_path / "wood.dds").exists()
    plain = blender(tmp_path / "no add-on", "-b", blend, "--python-expr", "import bpy; print(*bpy.data.objects.keys())")
    assert "Plane" in plain.stdout and "Error" not in plain.stdout + plain.stderr


def test_the_zip_opens_draco_geometry_in_a_blender_that_lacks_it(profile, tmp_path):
    packed = with_draco(saved(quads([tinted(0)], [base_color(0)]), tmp_path / "plain.gltf"), tmp_path / "draco.glb")
    options = "--overlay", "lod", "--raw", "--size", "32x32", "--out", tmp_path
    blender(profile, "-b", "-c", "mipscope", "render", packed, *options)
    assert np.isfinite(building.read_exr(tmp_path / "lod.exr")).mean() > 0.05


def test_under_b_a_farms_tasks_give_the_report_of_one_process(profile, tmp_path):
    def run(*arguments):
        blender(profile, "-b", "-c", "mipscope", *arguments)

    scene, job = saved(quads([tinted(0)], [base_color(0)]), tmp_path / "quad.gltf"), tmp_path / "job"
    audit = "audit", scene, "--distance", 9, "--size", "160x90", "--out"
    run(*audit, tmp_path / "alone")
    run(*audit, tmp_path / "farmed", "--farm", job, "--farm-rounds", 1)
    task = json.loads((job / "template.json").read_text("utf-8"))["steps"][0]["script"]["actions"]["onRun"]
    assert task["args"][:5] == ["-b", "-c", "mipscope", "farm", "measure"]
    part = "--scene 1 --part 1"
    for words in (
        f"measure {part}",
        "plan --round 1",
        f"verify --round 1 {part}",
        "plan --round 2",
        f"explain {part}",
        "report",
    ):
        step, *options = words.split()
        run("farm", step, job, *options)
    assert (tmp_path / "farmed/report.json").read_bytes() == (tmp_path / "alone/report.json").read_bytes()


def test_under_b_an_interrupt_and_a_bug_have_their_own_exit_codes(profile, tmp_path):
    def audit_after(script):
        command = "-c", "mipscope", "audit", "--out", tmp_path / "out"
        return blender(profile, "-b", "--python-expr", script, *command, check=False)

    interrupt = "lambda *_: signal.raise_signal(signal.SIGINT)"
    assert audit_after(f"import bpy, signal; bpy.app.handlers.frame_change_pre.append({interrupt})").returncode == 130
    broken = audit_after("from bl_ext.user_default.mipscope.ui.cli import console; console.drain = None")
    assert broken.returncode == 70 and "report it" in broken.stderr
    assert not (tmp_path / "out/report.json").exists()


def test_the_gpu_draws_while_the_view_moves(window):
    window.do()  # a scene that is slow to read waits until the view rests
    window.ask(
        "pace = module('ui.viewport.view')\n"
        "pace.REST_SECONDS, pace.INSTANT_SECONDS = 999, 0\nview.view_distance *= 2\n0"
    )
    window.ask("bpy.ops.wm.redraw_timer(type='DRAW_WIN_SWAP', iterations=2)")
    while_moving = window.ask("views()[0].drawn, views()[0].geometry.failure"), level_at(window)
    window.do("pace.REST_SECONDS, pace.INSTANT_SECONDS = 0.06, 0.02")
    assert while_moving == ([[], ""], 3)
    assert window.ask("len(views()[0].drawn)") == 1 and level_at(window) == 3


def test_orbiting(window):
    window.ask("kept = view.view_rotation.copy()\n0")
    before = window.screenshot()
    window.move(0.5, 0.5)
    window.input("mousedown 2", "mousemove_relative -- 20 -60", "mousemove_relative -- 20 -60", "mouseup 2")
    window.do()
    assert (window.screenshot() != before).any(axis=2).mean() > 0.02 and window.ask("len(views()[0].drawn)") == 1
    window.do("view.view_rotation, view.view_perspective = kept, 'ORTHO'\nview.view_distance /= 2")


def test_the_value_under_the_cursor_and_the_probe(window):
    window.move(0.55, 0.25)
    window.do()
    assert window.ask("views()[0].reading").startswith("level 2.00 · wood.png")
    window.ask("bpy.ops.mipscope.probe('INVOKE_DEFAULT')")
    window.input("click 1")
    x, y = window.ask("tuple(settings.probe)")
    window.input("key Right", "key Up")
    window.do()
    assert window.ask("tuple(settings.probe)") == [x + 1, y - 1] and x == approx(0.55 * 1920, abs=3)
    is_yellow = (np.abs(window.screenshot("probe") - (255, 214, 51)).max(axis=2) < 25).sum()
    window.input("key q", "key Escape")
    window.do()
    assert (
        is_yellow > 150 and window.ask("settings.probe[0]") == (x + 1 | 1) + 1 and not window.ask("settings.show_probe")
    )


def test_dragging_the_split(window):
    window.do("settings.use_split, settings.other_sampler.bias = True, 1")
    assert (level_at(window, 0.42), level_at(window, 0.58)) == (2, 3)
    window.move(0.5, 0.3)
    window.input("mousedown 1")
    for across in 0.45, 0.35:
        window.move(across, 0.3)
    window.input("mouseup 1")
    window.do()
    assert level_at(window, 0.42) == 3
    window.do("settings.use_split = False")


def test_every_overlay_and_panel_draws(window):
    window.do("space.show_region_ui = True\nsettings.show_table = settings.show_chain = settings.use_big_pixels = True")
    window.do("next(each for each in area.regions if each.type == 'UI').active_panel_category = 'Mipscope'")
    for name in OVERLAYS:
        window.do(f"settings.overlay = {name!r}")
        assert window.ask("[views()[0].drawn[0].picture.name, *(task.failure for task in views()[0].tasks)]") == [
            name,
            *[""] * 5,
        ]
    window.do("settings.overlay = 'mip-level'\nsettings.audit.views, settings.export_image = 'camera', 'wood.png'")
    window.do("bpy.ops.mipscope.audit('INVOKE_DEFAULT')")
    window.do("bpy.ops.mipscope.compare_formats('INVOKE_DEFAULT')")
    for panel in window.ask("[each.__name__ for each in module('ui.registration').CLASSES if '_PT_' in each.__name__]"):
        window.move(*POPUP_SPOT)
        window.ask(
            f"bpy.ops.wm.call_panel(name={panel!r})\nbpy.ops.wm.redraw_timer(type='DRAW_WIN_SWAP', iterations=1)"
        )
        close_popup(window)
    window.do("space.show_region_ui = settings.show_table = settings.show_chain = settings.use_big_pixels = False")
    assert window.ask("len(bpy.context.window_manager.mipscope.rows)") == 1
    assert level_at(window, *POPUP_SPOT) == 2, "A popup is still open"


def test_the_scene_is_as_it_was(window):
    assert window.ask("fingerprint()") == window.ask("before")


@pytest.mark.parametrize(
    ("edit", "level"),
    [
        ("bpy.context.object.scale = 2, 2, 2", 1),
        (
            "bpy.ops.object.mode_set(mode='EDIT')\nbpy.ops.mesh.select_all(action='SELECT')\n"
            "bpy.ops.transform.resize(value=(0.5, 0.5, 0.5))",
            3,
        ),
        (
            "for corner in bpy.context.object.data.uv_layers[0].data: corner.uv *= 4",
            4,
        ),
        (
            "bpy.data.materials['Wood'].node_tree.nodes[-1].image = bpy.data.images.new('Other', 256, 256)",
            0,
        ),
        ("bpy.context.object.hide_set(True)", None),
        ("bpy.ops.object.select_all(action='INVERT')\nbpy.ops.view3d.localview(frame_selected=False)", None),
    ],
    ids=["object", "mesh", "uvs", "material", "hiding", "local view"],
)
def test_edits_and_undo(window, edit, level):
    window.do("bpy.ops.ed.undo_push(message='Before')")
    window.do(edit + "\nbpy.ops.ed.undo_push(message='Edit')")
    found = level_at(window)
    window.do("space.local_view and bpy.ops.view3d.localview(frame_selected=False)\nbpy.ops.ed.undo()")
    assert (found, level_at(window)) == (level, 2)


def test_frames_and_images_are_followed(window):
    window.do("bpy.ops.ed.undo_push(message='Before')")
    window.do("""
        plane = bpy.context.object
        plane.shape_key_add()
        key = plane.shape_key_add()
        for point in key.data: point.co *= 0.5
        for frame, key.value in (2, 1), (1, 0): key.keyframe_insert("value", frame=frame)
        bpy.context.scene.frame_set(1)""")
    assert level_at(window) == 2
    window.do("bpy.context.scene.frame_set(2)")
    assert level_at(window) == 3
    window.do("bpy.context.scene.frame_set(1)\nsettings.overlay = 'filtered'")
    for color in (1, 0, 0, 1), (0, 0, 1, 1):
        window.do(f"image = bpy.data.images['wood.png']\nimage.pixels = {color} * 1024**2\nimage.update_tag()")
        assert window.color(0.45, 0.4) == approx(np.multiply(color[:3], 255), abs=2)
    window.do("image.reload()\nsettings.overlay = 'mip-level'")


def test_several_viewports(window):
    window.do("bpy.ops.screen.region_quadview()")
    assert window.ask("[len(each.drawn) for each in views()]") == [1] * 4
    window.do("bpy.ops.screen.region_quadview()")


@pytest.mark.parametrize("interruption", ["escape", "undo", "delete", "load"])
def test_a_long_job_can_be_interrupted(window, interruption):
    folder, blend = window.folder / interruption, window.folder / "saved.blend"
    window.ask(f"bpy.ops.wm.save_as_mainfile(filepath={str(blend)!r}, copy=True)")
    window.ask("bpy.ops.ed.undo_push(message='Before')\nbpy.ops.ed.undo_push(message='After')")
    window.ask(
        f"bpy.context.scene.frame_end = 9999\n"
        f"bpy.ops.mipscope.render_animation('INVOKE_DEFAULT', directory={str(folder)!r})"
    )
    window.wait_for(f"Path({str(folder)!r}, 'mip-level_0002.png').exists()")
    if interruption == "delete":
        window.ask(
            "bpy.data.objects.remove(bpy.data.objects['Light'])\nbpy.data.objects.remove(bpy.context.scene.camera)\n0"
        )
        window.wait_for(f"len(list(Path({str(folder)!r}).iterdir())) > 5 or is_settled()")
    if interruption in ("escape", "delete"):
        window.move(0.5, 0.1)
        window.input("key Escape")
    window.do(
        {"undo": "bpy.ops.ed.undo()", "load": f"bpy.ops.wm.open_mainfile(filepath={str(blend)!r})"}.get(
            interruption, ""
        )
    )
    assert all(path.suffix == ".png" for path in folder.iterdir())
    window.do(f"bpy.ops.wm.open_mainfile(filepath={str(blend)!r})")
    assert window.ask("len(views()[0].drawn)") == 1


def test_a_popup_stays_open_while_a_job_reads_the_scene(window):
    folder = window.folder / "behind a popup"
    window.move(*POPUP_SPOT)
    window.do("bpy.ops.wm.call_panel(name='MIPSCOPE_PT_lecture')")
    window.ask(
        f"bpy.context.scene.frame_end = 9999\n"
        f"bpy.ops.mipscope.render_animation('INVOKE_DEFAULT', directory={str(folder)!r})"
    )
    window.wait_for(f"Path({str(folder)!r}, 'mip-level_0002.png').exists()")
    assert level_at(window, *POPUP_SPOT) is None
    window.input("key Escape")
    close_popup(window)
    window.wait_for("not module('operators.scene.render_engine').ReadingEngine.is_registered")
    window.do("bpy.context.scene.frame_end = 250")
    assert level_at(window, *POPUP_SPOT) == 2


def test_reading_in_edit_mode_leaves_no_trace_and_no_undo_step(window):
    window.do("""
        bpy.ops.object.mode_set(mode='EDIT')
        bpy.ops.mesh.select_all(action='SELECT')
        bpy.ops.ed.undo_push(message='Before')
        bpy.ops.mesh.subdivide()
        bpy.ops.ed.undo_push(message='Edit')
        before = fingerprint()
        (shot,) = module('operators.scene.shots').Shots(bpy.context.scene)""")
    assert window.ask("len(shot.snapshot.pool.meshes[0].triangles), fingerprint() == before") == [8, True]
    window.do("bpy.ops.ed.undo()")
    assert window.ask("bpy.context.mode, bpy.context.object.data.total_face_sel") == ["EDIT_MESH", 1]
    window.do("bpy.ops.object.mode_set(mode='OBJECT')")


def test_a_second_blender_optimizes_the_scene(window):
    out = window.folder / "shop.glb"
    window.ask("bpy.context.scene.mipscope.audit.views = 'camera'\nearlier = fingerprint()\nNone")
    window.ask(f"bpy.ops.mipscope.optimize('INVOKE_DEFAULT', filepath={str(out)!r})")
    window.wait_for("module('operators.jobs').Running.job is None")
    assert b"KHR_texture_basisu" in out.read_bytes()
    assert window.ask("fingerprint() == earlier")
    window.do("bpy.context.scene.mipscope.audit.property_unset('views')")


def test_disabling_and_enabling(window):
    window.do(
        "view.view_perspective, view.view_rotation, view.view_distance = 'ORTHO', (1, 0, 0, 0), 1920 / 512 * 50 / 72"
    )
    window.ask(
        "bpy.ops.preferences.addon_disable(module=PACKAGE)\nbpy.ops.wm.redraw_timer(type='DRAW_WIN_SWAP', iterations=2)"
    )
    assert level_at(window) is None
    window.do("bpy.ops.preferences.addon_enable(module=PACKAGE)")
    assert level_at(window) == 2


def test_the_lesson_in_one_click(window):
    window.do("bpy.ops.mipscope.add_lesson_scene()")
    assert window.color(0.55, 0.75) == approx([31] * 3, abs=8) or window.color(0.55, 0.75) == approx([235] * 3, abs=2)
    assert window.ask("views()[0].cards['table'].result is not None and views()[0].camera.key[:2]") == [96, 60]


def test_a_render_opens_in_a_window_and_its_operator_ends(window):
    window.do("bpy.ops.mipscope.render_image('INVOKE_DEFAULT')")
    window.wait_for("len(bpy.context.window_manager.windows) == 2")
    shown = window.ask("bpy.context.window_manager.windows[1].screen.areas[0].spaces.active.image.name")
    assert shown == "Mipscope Filtered" and "Rendered" in window.log.read_text()

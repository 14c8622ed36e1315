"""An artist's way through the audit in a real window. The steps build on each other."""

import shutil

import building
import checkout
import numpy as np
import pytest
from window import REAL_BLENDER_MARKS, Window

pytestmark = REAL_BLENDER_MARKS
# On the screen. A click there proves that each is in sight in the default sidebar.
FIRST_ROW, FIRST_CURE, EXPORT_MENU, GODOT_ENTRY = (1150, 385), (1105, 613), (1220, 335), (1230, 403)
SCENE = """
bpy.data.objects.remove(bpy.data.objects["Cube"])
bpy.ops.import_scene.gltf(filepath={path!r})
space.overlay.show_cursor, space.show_region_ui = False, True
settings.audit.distance, settings.audit.screen = 12, "phone"
rough = next(each for each in bpy.data.images if "sails_rough" in each.name or "sails_arm" in each.name)
rough.colorspace_settings.name, rough = "sRGB", rough.name
bpy.ops.ed.undo_push()
sizes = lambda: sorted(
    tuple(node.image.size) for each in bpy.data.materials if each.node_tree for node in each.node_tree.nodes
    if node.type == "TEX_IMAGE"
)
latest = lambda: module("operators.latest_audit").Latest
"""
ISLAND = """
bpy.data.batch_remove([each for each in bpy.data.objects if each.type == "MESH"])
bpy.ops.mesh.primitive_plane_add()
material = bpy.data.materials.new("Island")
material.use_nodes = True
texture = material.node_tree.nodes.new("ShaderNodeTexImage")
texture.image = bpy.data.images.load({path!r})
material.node_tree.links.new(texture.outputs[0], material.node_tree.nodes["Principled BSDF"].inputs[0])
bpy.context.object.data.materials.append(material)
bpy.context.object.data.uv_layers[0].data.foreach_set("uv", [0.25, 0.25, 0.75, 0.25, 0.75, 0.75, 0.25, 0.75])
settings.audit.distance = 40
bpy.ops.ed.undo_push()
"""


@pytest.fixture(scope="module")
def window(profile, tmp_path_factory):
    if not checkout.SHIP.exists():
        pytest.skip("The public assets are missing")
    opened = Window(profile, tmp_path_factory.mktemp("window"), 1600, 900)
    try:
        opened.do(SCENE.format(path=str(checkout.SHIP)))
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


def run(window, operator):
    window.ask(f"bpy.ops.mipscope.{operator}('INVOKE_DEFAULT', True)")
    window.wait_for("module('operators.jobs').Running.job is None", 600)
    window.do()


def undo(window):
    window.move(0.3, 0.5)
    window.input("key ctrl+z")
    window.do()


def click_row(window, name):
    rows = "[each.texture.name for each in latest().audit.findings]"
    window.do(f"bpy.context.window_manager.mipscope.active_row = [{name!r} in each for each in {rows}].index(True)")


def close_ups(window):
    """The two framed squares on the screen, which the white line of the split runs between."""
    screen, (x, top) = window.screenshot("close-up"), window.spot(0.5, 0.1)
    is_white = screen.min(axis=2) > 200
    first, *_, last = top + np.flatnonzero(is_white[top:800, x - 150 : x + 150].all(axis=1))
    rows, side = slice(first + 4, last - 40), last - first  # without the labels at their feet
    return screen[rows, x - side + 8 : x - 8], screen[rows, x + 8 : x + side - 8]


def test_rows_are_grouped_by_material_and_name_what_differs(window):
    run(window, "audit")
    rows = window.ask("[(each.name, each.is_heading) for each in sorted(latest().rows)]")
    assert {name for name, _ in rows[::4]} == {"hull", "rigging", "sails"} and ["diff", False] in rows
    assert [is_heading for _, is_heading in rows] == [True, False, False, False] * 3
    assert max(len(name) for name, _ in rows) <= len("metal-rough")
    window.screenshot("audited")


def test_a_fault_comes_first_with_its_cure_in_sight_which_is_one_step_of_undo(window):
    window.click(*FIRST_ROW)
    window.screenshot("fault")
    window.click(*FIRST_CURE)
    assert window.ask("bpy.data.images[rough].colorspace_settings.name") == "Non-Color"
    undo(window)
    assert window.ask("bpy.data.images[rough].colorspace_settings.name") == "sRGB"
    assert window.ask("settings.preview, len(latest().cured)") == ["recommended", 0]


def test_a_row_shows_its_worst_place_lit_and_split_with_no_outline(window):
    click_row(window, "hull_diff")
    assert window.ask("[each.picture.name for each in views()[0].drawn]") == ["lit", "lit"]
    assert not window.ask("space.overlay.show_outline_selected") and window.ask("len(bpy.context.selected_objects)")
    window.do("shown = views()[0].drawn[0].picture.rgba[..., 3] > 0\ny, x = (side // 2 for side in shown.shape)")
    assert window.ask("float(shown[y - 16 : y + 16, x - 16 : x + 16].mean())") > 0.2
    assert window.ask("shown.shape[1]") == 1560
    left = window.screenshot("row")[100:800, 50:1000]
    assert not (np.abs(left - (255, 160, 40)).max(axis=2) < 20).any()


def test_advised_sizes_stop_on_escape_and_are_one_step_of_undo(window):
    before = window.ask("sizes()")
    window.escape_from("use_advised_sizes")
    assert window.ask("sizes()") == before
    run(window, "use_advised_sizes")
    assert np.prod(window.ask("sizes()"), axis=1).sum() < np.prod(before, axis=1).sum() / 2
    window.screenshot("stale")
    undo(window)
    assert window.ask("sizes()") == before


def test_the_density_target_comes_from_the_scene(window):
    window.do("settings.overlay = 'density'")
    run(window, "take_density_target")
    assert 20 < window.ask("settings.density_target") < 200  # 1K maps on a ship of over 20 m
    window.screenshot("density")
    window.do("settings.overlay = 'lit'")


def test_optimizing_shows_its_progress_and_stops_on_escape(window):
    out = window.folder / "stopped" / "ship.glb"
    window.ask(f"bpy.ops.mipscope.optimize('INVOKE_DEFAULT', filepath={str(out)!r})")
    window.wait_for("module('operators.jobs').Running.progress.label.startswith('Measuring view')")
    assert window.ask("bpy.ops.mipscope.audit.poll() and bpy.ops.mipscope.use_advised_sizes.poll()")
    window.move(0.3, 0.5)
    window.input("key Escape")
    window.do()
    assert not list(out.parent.glob("*"))


def test_the_window_answers_while_the_exporter_runs_and_stops_it_on_escape(window):
    out, progress = window.folder / "unexported" / "ship.glb", "module('operators.jobs').Running.progress"
    window.do("""
        slow = bpy.data.objects.new("Slow", bpy.context.object.data)
        bpy.context.scene.collection.objects.link(slow)
        for frame in 1, 30000:  # the exporter samples each
            slow.keyframe_insert("location", frame=frame)
            slow.location.x += 1""")
    window.ask(f"bpy.ops.mipscope.optimize('INVOKE_DEFAULT', filepath={str(out)!r})")
    window.wait_for(f"'exporter' in {progress}.label")
    assert all("exporter" in window.ask(f"{progress}.label") for _ in range(5))
    window.move(0.3, 0.5)
    window.input("key Escape")
    window.do("bpy.data.objects.remove(slow)")
    assert window.ask("module('operators.jobs').Running.job is None") and not list(out.parent.glob("*"))


def test_matching_density_is_one_step_of_undo(window):
    window.do("settings.density_target = 1024\nbpy.ops.ed.undo_push()")
    first_uv = "list(bpy.context.object.data.uv_layers[0].uv[0].vector)"
    before = window.ask(first_uv)
    run(window, "match_density")
    assert window.ask(first_uv) != before
    undo(window)
    assert window.ask(first_uv) == before


def test_a_far_object_is_magnified_on_both_sides(window):
    pixels = building.flat((255, 0, 0), 256)
    pixels[64:192, 64:192] = 0, 255, 0
    window.do(ISLAND.format(path=str(building.save_png(window.folder / "island.png", pixels))))
    run(window, "audit")
    click_row(window, "island")
    assert window.ask("int((views()[0].drawn[1].picture.rgba[..., 3] > 0).any(axis=0).sum())") < 50
    for side in close_ups(window):
        assert (side[..., 1] > side[..., 2] + 40).any(axis=0).sum() > 150


def test_the_bleed_is_shown_where_it_is(window):
    window.do("bpy.ops.mipscope.show_bleeding()")
    assert window.ask("views()[0].drawn[1].picture.name, settings.image") == ["bleed", "island.png"]
    click_row(window, "island")
    assert window.ask("settings.overlay") == "lit"


def test_padding_stops_on_escape_and_is_one_step_of_undo(window):
    shown = "bpy.data.materials['Island'].node_tree.nodes['Image Texture'].image.name"
    window.escape_from("pad_islands")
    assert window.ask(shown) == "island.png"
    run(window, "pad_islands")
    assert window.ask(shown) == "island_padded.png"
    undo(window)
    assert window.ask(shown) == "island.png"


def test_the_outline_returns_when_undo_ends_the_preview(window):
    window.do("bpy.ops.mipscope.preview_recommended('EXEC_DEFAULT', True)")
    click_row(window, "island")
    undo(window)
    assert window.ask("settings.preview, space.overlay.show_outline_selected") == ["source", True]


def test_the_menu_writes_godots_import_settings(window):
    ground = shutil.copytree(checkout.ASSETS / "scenes/town/ground", window.folder / "ground")
    settings_file = ground / "textures/grass_lossy.webp.import"
    before = settings_file.read_text()
    window.do(f"""
        bpy.data.batch_remove(list(bpy.data.objects))
        bpy.ops.import_scene.gltf(filepath={str(ground / "town_model.gltf")!r})
        settings.audit.preset, settings.audit.distance = 'godot', 200""")
    run(window, "audit")
    window.click(*EXPORT_MENU)
    window.click(*GODOT_ENTRY)
    assert "process/size_limit=0" in before and "process/size_limit=0" not in settings_file.read_text()

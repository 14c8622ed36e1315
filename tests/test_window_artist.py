"""An artist's way through the audit in a real window. The steps build on each other."""

import building
import checkout
import numpy as np
import pytest
from window import REAL_BLENDER_MARKS, Window

pytestmark = REAL_BLENDER_MARKS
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
    window.do("bpy.ops.ed.undo_push()")  # as a real click does


def test_rows_are_grouped_by_material_and_name_what_differs(window):
    run(window, "audit")
    rows = window.ask("[(each.material, each.name) for each in sorted(latest().rows)]")
    assert [material for material, _ in rows[::3]] == [material for material, _ in rows[2::3]]
    assert {material for material, _ in rows} == {"hull", "rigging", "sails"} and ["hull", "diff"] in rows
    window.screenshot("audited")


def test_a_row_shows_its_worst_place_lit_and_split_with_no_outline(window):
    click_row(window, "hull_diff")
    assert window.ask("[each.picture.name for each in views()[0].drawn]") == ["lit", "lit"]
    assert not window.ask("space.overlay.show_outline_selected") and window.ask("len(bpy.context.selected_objects)")
    window.do("shown = views()[0].drawn[0].picture.rgba[..., 3] > 0\ny, x = (side // 2 for side in shown.shape)")
    assert window.ask("float(shown[y - 16 : y + 16, x - 16 : x + 16].mean())") > 0.2
    assert window.ask("shown.shape[1]") == 1560
    left = window.screenshot("row")[100:800, 50:1000]
    assert not (np.abs(left - (255, 160, 40)).max(axis=2) < 20).any()


def test_advised_sizes_are_one_step_of_undo(window):
    before = window.ask("sizes()")
    run(window, "use_advised_sizes")
    assert np.prod(window.ask("sizes()"), axis=1).sum() < np.prod(before, axis=1).sum() / 2
    window.screenshot("stale")
    undo(window)
    assert window.ask("sizes()") == before


def test_a_cure_is_one_step_of_undo(window):
    click_row(window, window.ask("rough"))
    window.screenshot("fault")
    run(window, "set_non_color")
    assert window.ask("bpy.data.images[rough].colorspace_settings.name") == "Non-Color"
    undo(window)
    assert window.ask("bpy.data.images[rough].colorspace_settings.name") == "sRGB"


def test_matching_density_is_one_step_of_undo(window):
    first_uv = "list(bpy.context.object.data.uv_layers[0].uv[0].vector)"
    before = window.ask(first_uv)
    run(window, "match_density")
    assert window.ask(first_uv) != before
    undo(window)
    assert window.ask(first_uv) == before


def test_padding_is_one_step_of_undo(window):
    pixels = building.flat((255, 0, 0), 256)
    pixels[64:192, 64:192] = 0, 255, 0
    window.do(ISLAND.format(path=str(building.save_png(window.folder / "island.png", pixels))))
    run(window, "audit")
    click_row(window, "island")
    window.screenshot("bleeding")
    run(window, "pad_islands")
    shown = "bpy.data.materials['Island'].node_tree.nodes['Image Texture'].image.name"
    assert window.ask(shown) == "island_padded.png"
    undo(window)
    assert window.ask(shown) == "island.png"

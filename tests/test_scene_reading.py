import json

import bpy
import building
import numpy as np
import pytest
from building import Nodes, blank_image, camera, file_image, flat, quad, shot, values
from mipscope.core.base.tasks import drain
from mipscope.core.jobs.overlay import draw_overlays
from mipscope.core.render.settings import Shading
from mipscope.core.scene.material import BLENDED, CUTOUT, OPAQUE
from mipscope.core.texture.sampling.settings import Sampler
from mipscope.operators.scene.files import open_scene
from mipscope.operators.scene.reader import SceneReader
from mipscope.operators.scene.shots import Shots
from PIL import Image
from pytest import approx

RED, BLUE = (1, 0, 0, 1), (0, 0, 1, 1)


def densities():
    found = values("density")
    return sorted(set(np.rint(found[np.isfinite(found)]).tolist()))


def test_density_follows_parents_mappings_and_units(scene):
    nodes = Nodes(blank_image(1024))
    parent = quad(nodes).parent = camera().copy()
    scene.collection.objects.link(parent)
    parent.location, parent.scale = (0, 0, 0), (2, 2, 2)
    assert densities() == [512]
    nodes.at(nodes.add("Mapping", nodes.add("TexCoord").outputs["UV"], None, None, (4, 4, 4)).outputs[0])
    assert densities() == [2048]
    scene.unit_settings.scale_length = 2
    assert densities() == [1024]


def test_linked_duplicates_share_their_mesh(scene):
    twin = quad(blank_image(300), at=(-2, 0, 0)).copy()
    twin.location, twin.scale = (1, 0, 0), (3, 3, 3)
    scene.collection.objects.link(twin)
    camera(ortho_scale=6)
    assert densities() == [100, 300]
    assert len(shot().snapshot.pool.meshes) == 1


@pytest.mark.parametrize(("kind", "triangles"), [("ARRAY", 4), ("MIRROR", 4), ("SUBSURF", 32)])
def test_modifiers_at_their_render_settings(scene, kind, triangles):
    quad(blank_image(4)).modifiers.new(kind, kind)
    assert shot().snapshot.triangle_count == triangles


@pytest.mark.parametrize("kind", ["collection", "particles", "nodes"])
def test_instances(scene, kind):
    source = quad(blank_image(300), at=(0, 0, 0))
    collection = bpy.data.collections.new("Props")
    collection.objects.link(source)
    scene.collection.objects.unlink(source)
    host = quad(None, 4, name="Host")
    if kind == "collection":
        scene.collection.objects.unlink(host)
        bpy.ops.object.collection_instance_add(collection="Props")
        bpy.context.object.scale = 3, 3, 3
    elif kind == "particles":
        settings = host.modifiers.new("", "PARTICLE_SYSTEM").particle_system.settings
        settings.count, settings.frame_end, settings.particle_size, settings.physics_type = 3, 1, 3, "NO"
        settings.render_type, settings.instance_object, settings.use_rotations = "OBJECT", source, True
        settings.rotation_mode, host.show_instancer_for_render = "GLOB_X", False
    else:
        tree = host.modifiers.new("", "NODES").node_group = bpy.data.node_groups.new("", "GeometryNodeTree")
        for side in "INPUT", "OUTPUT":
            tree.interface.new_socket("Geometry", in_out=side, socket_type="NodeSocketGeometry")
        info, scatter = tree.nodes.new("GeometryNodeObjectInfo"), tree.nodes.new("GeometryNodeInstanceOnPoints")
        info.inputs["Object"].default_value, scatter.inputs["Scale"].default_value = source, (3, 3, 3)
        tree.links.new(tree.nodes.new("NodeGroupInput").outputs[0], scatter.inputs["Points"])
        tree.links.new(info.outputs["Geometry"], scatter.inputs["Instance"])
        tree.links.new(scatter.outputs[0], tree.nodes.new("NodeGroupOutput").inputs[0])
    camera(ortho_scale=8)
    assert densities() == [100]
    assert shot().snapshot.triangle_count == {"collection": 2, "particles": 6, "nodes": 8}[kind]


def test_bad_meshes_are_named_and_the_good_one_measured(scene, cli, tmp_path):
    nodes = Nodes(file_image(tmp_path / "a.png", building.noise(64)))
    quad(nodes, at=(-1.5, 0, 0), name="Good")
    bare = quad(nodes, at=(-0.5, 0, 0), name="Bare").data
    bare.uv_layers.remove(bare.uv_layers[0])
    quad(nodes, at=(0.5, 0, 0), uvs=building.SQUARE * 0 + 0.3, name="Point")
    quad(nodes, at=(1.5, 0, 0), name="Broken").data.attributes["position"].data.foreach_set("vector", [np.nan] * 12)
    camera(ortho_scale=4)
    overlays = "lod,density,anisotropy,error,fit,footprint"
    code, _, said = cli("render", building.save_blend(tmp_path / "s.blend"), "--out", tmp_path, "--overlay", overlays)
    summary = json.loads((tmp_path / "summary.json").read_text(), parse_constant=pytest.fail)
    assert code == 0
    assert [name for name in ("Good", "Bare", "Point", "Broken") if f'"{name}"' in said] == ["Bare", "Point", "Broken"]
    assert summary["overlays"]["lod"] == approx({"pixels": 256, "mean": 2, "min": 2, "max": 2}, abs=1e-4)


def udim_image(folder):
    building.save_png(folder / "skin.1002.png", flat((0, 0, 255), 16))
    image = file_image(folder / "skin.1001.png", flat((255, 0, 0), 64))
    image.source = "TILED"
    if len(image.tiles) < 2:
        image.tiles.new(1002)
    return image


@pytest.mark.parametrize("packed", [False, True])
def test_udim_tiles_have_their_own_pixels_and_size(scene, tmp_path, packed):
    image = udim_image(tmp_path)
    if packed:
        image.pack()
        for file in tmp_path.iterdir():
            file.unlink()
    quad(image, uvs=building.SQUARE + (1, 0))
    camera(size=(8, 8))
    assert values("filtered") == approx(np.broadcast_to(BLUE, (8, 8, 4)), abs=1e-4)
    assert values("lod") == approx(1, abs=1e-4)


def test_packed_painted_missing_and_damaged_images(scene, tmp_path):
    images = [file_image(tmp_path / f"{name}.png", flat((255, 0, 0), 8)) for name in ("packed", "painted", "gone")]
    images.append(file_image(tmp_path / "cut.png", building.noise(256)))
    images[0].pack()
    images[1].pixels.foreach_set(np.tile(np.array(BLUE, np.float32), 64))
    (tmp_path / "packed.png").unlink()
    (tmp_path / "gone.png").unlink()
    (tmp_path / "cut.png").write_bytes((tmp_path / "cut.png").read_bytes()[:9000])
    for index, image in enumerate(images):
        quad(image, at=(index - 1.5, 0, 0))
    camera(ortho_scale=4, size=(4, 5), sensor_fit="HORIZONTAL")
    picture = building.picture("filtered")
    assert picture.values[2, :2] == approx(np.array([RED, BLUE]), abs=1e-4)
    assert np.isnan(picture.values[2, 2:]).all() and picture.has_hatching and picture.rgba[2, 2:, 3].all()
    assert "gone.png" in shot().snapshot.all_problems()[0]
    assert images[1].is_dirty and tuple(images[1].pixels[:4]) == BLUE


def test_painted_floats_are_neither_decoded_twice_nor_premultiplied(scene):
    image = bpy.data.images.new("float", 2, 2, alpha=True, float_buffer=True)
    image.pixels.foreach_set(np.tile(np.float32([0.1, 0.1, 0.1, 0.5]), 4))
    quad(image)
    camera(size=(2, 2))
    assert values("filtered")[0, 0] == approx((0.2, 0.2, 0.2, 0.5))


def test_distorted_coordinates_are_hatched_and_named(scene):
    nodes = Nodes(blank_image(8))
    noise = nodes.add("TexNoise", label="Wobble").outputs["Color"]
    quad(nodes.at(nodes.add("VectorMath", nodes.add("TexCoord").outputs["UV"], noise).outputs[0]))
    camera()
    picture = building.picture("lod")
    assert np.isnan(picture.values).all() and len(np.unique(picture.packed)) == 2
    assert '"Wobble"' in shot().snapshot.all_problems()[0]


def test_a_wall_shows_through_a_fence_and_lies_behind_glass(scene, tmp_path):
    bars = flat((255, 0, 0, 255), 64)
    bars[:, 32:, 3] = 0
    quad(blank_image(8, BLUE))
    fence = quad(Nodes(file_image(tmp_path / "fence.png", bars)).cut_out(), at=(0, 0, 1))
    camera()
    assert values("filtered")[5, [10, 50]] == approx(np.array([RED, BLUE]), abs=1e-4)
    fence.data.materials[0] = Nodes(blank_image(8, (1, 1, 1, 0.7))).blended().material
    assert sorted(patch.count for patch in building.frame(layered=True).patches) == [4096, 4096]


@pytest.mark.parametrize(
    ("wire", "kind", "shown"),
    [
        (lambda n: n, OPAQUE, 16),
        (lambda n: n.cut_out(0.75), CUTOUT, 4),
        (lambda n: n.blended(), BLENDED, 8),
        (
            lambda n: n.link(n.add("Math", n.texture.outputs[1], 0.25, operation="LESS_THAN").outputs[0], "Alpha"),
            CUTOUT,
            4,
        ),
        (lambda n: n.link(n.add("Math", n.texture.outputs[1], operation="ROUND").outputs[0], "Alpha"), CUTOUT, 8),
        (
            lambda n: n.link(
                n.add(
                    "MixShader", n.texture.outputs[1], n.add("BsdfTransparent").outputs[0], n.shader.outputs[0]
                ).outputs[0],
                n.tree.nodes["Material Output"].inputs[0],
            ),
            BLENDED,
            8,
        ),
    ],
)
def test_ways_to_wire_alpha(scene, tmp_path, wire, kind, shown):
    ramp = flat((255, 255, 255, 0), 16, 1)
    ramp[..., 3] = np.arange(16) * 16 + 8
    quad(wire(Nodes(file_image(tmp_path / "ramp.png", ramp))))
    camera(size=(16, 16))
    assert shot().snapshot.materials[0].opacity.kind == kind
    assert np.isfinite(values("lod")[3]).sum() == shown


def test_renders_and_the_viewport_see_different_objects(scene):
    image = blank_image(4)
    quad(image, name="NotRendered").hide_render = True
    quad(image, name="NotInViewport").hide_viewport = True
    bpy.context.view_layer.objects.active = quad(image, name="Edited")
    bpy.ops.object.mode_set(mode="EDIT")
    viewport = SceneReader().read(bpy.context.evaluated_depsgraph_get())
    assert {part.name for part in viewport.parts} == {"NotRendered", "Edited"}
    assert {part.name for part in shot().snapshot.parts} == {"NotInViewport", "Edited"}
    assert not viewport.all_problems() and not shot().snapshot.all_problems()
    assert bpy.context.object.mode == "EDIT"


def test_far_uvs_and_far_objects(scene, tmp_path):
    image = file_image(tmp_path / "a.png", building.smooth(256))
    ground = quad(image, 64, uvs=building.SQUARE * 16)
    eye = camera((0, -2, 1), (1.3, 0, 0), type="PERSP")
    near = values("lod"), values("filtered")
    ground.data.uv_layers[0].data.foreach_set("uv", (building.SQUARE * 16 + 10_000).ravel())
    ground.location.x = eye.location.x = 10_000
    assert values("lod") == approx(near[0], abs=0.001, nan_ok=True)
    assert values("filtered") == approx(near[1], abs=0.002, nan_ok=True)


def test_no_base_color_and_a_second_uv_map(assets):
    open_scene(assets / "scenes/12_orm_two_uvmaps/12_orm_two_uvmaps.gltf").render.resolution_x = 200
    uses = [use for _, use in shot().snapshot.uses()]
    assert sorted(slot for use in uses for slot in use.slots) == ["metallic", "occlusion", "roughness"]
    assert len({use.coordinates for use in uses}) == 2
    assert all(np.isfinite(values("lod", texture=slot)).any() for slot in ("", "occlusion", "roughness"))


def test_texture_picks_a_slot_or_an_image_and_fit_the_worst(scene):
    nodes = Nodes(blank_image(64, name="albedo"))
    bumps = nodes.add("TexImage", image=blank_image(1024, name="bumps"))
    nodes.add("TexImage", image=blank_image(8, name="unlinked"))
    normal_map = nodes.add("NormalMap")
    quad(nodes.link(bumps.outputs[0], normal_map.inputs["Color"]).link(normal_map.outputs[0], "Normal"))
    camera()
    assert [values("lod", texture=wanted)[9, 9] for wanted in ("", "normal", "bumps")] == approx([0, 4, 4], abs=1e-4)
    assert [texture.name for texture in building.picture("fit").textures] == ["bumps"]
    assert len(shot().snapshot.textures) == 2


def test_closest_images_are_sampled_nearest(scene):
    nodes = Nodes(blank_image(256))
    nodes.texture.interpolation = "Closest"
    quad(nodes)
    camera()
    assert (values("reads", sampler=Sampler()) == 1).all()


def test_the_users_render_slots_and_handlers_are_left_alone(scene, tmp_path):
    camera(size=(4, 4))
    scene.render.engine, scene.cycles.samples, scene.world = "CYCLES", 1, bpy.data.worlds.new("World")
    for slot in 0, 1:
        scene.render.film_transparent = bool(slot)
        for image in bpy.data.images:
            image.render_slots.active_index = slot
        bpy.ops.render.render()
    (result,), fired = bpy.data.images, []

    def slots():
        for slot in 1, 0:
            result.render_slots.active_index = slot
            result.save_render(str(tmp_path / "slot.png"))
            yield np.array(Image.open(tmp_path / "slot.png")).tolist()

    before = list(slots())
    bpy.app.handlers.render_complete.append(lambda *_: fired.append(True))
    shot()
    bpy.app.handlers.render_complete.pop()
    assert list(slots()) == before and before[0] != before[1]
    assert not fired and bpy.data.images.keys() == ["Render Result"]


def test_an_image_that_shrinks_on_disk_is_named_and_not_read_past_its_end(scene, tmp_path):
    quad(file_image(tmp_path / "a.png", building.noise(512)))
    camera()
    frame = building.frame()
    building.save_png(tmp_path / "a.png", building.noise(4))
    assert drain(draw_overlays(frame, ["filtered"], Shading()))[0].has_hatching
    assert "changed" in frame.snapshot.all_problems()[0]


def test_frames_cameras_and_markers(scene):
    moving = quad(blank_image(4))
    for frame in 1, 60:
        moving.location.x = frame
        moving.keyframe_insert("location", frame=frame)
    hidden = camera(at=(0, 0, 9), name="Hidden")
    hidden.hide_render = hidden.hide_viewport = True
    hidden.parent = moving
    for frame, each in (1, camera()), (30, camera(name="Late")):
        scene.timeline_markers.new("", frame=frame).camera = each
    shots = list(Shots(scene, frames=range(1, 61)))
    assert [shots[i].snapshot.instance_matrices[0, 3, 0] for i in (0, -1)] == [1, 60]
    assert [shots[i].camera.name for i in (0, -1)] == ["Camera", "Late"]
    assert len({each.snapshot.pool for each in shots}) == 1
    assert next(iter(Shots(scene, "Hidden", [60]))).camera.to_world[:3, 3] == approx((60, 0, 9))


@pytest.mark.parametrize("name", ["01_missing_textures", "01_morphed_cube_no_uv", "25_mesh_instances_apply_modifier",
                                  "32_uvmap_indices", "33_udim", "gn_nested_instances"])  # fmt: skip
def test_other_peoples_files_render(assets, cli, tmp_path, name):
    arguments = "--overlay", "fit,error", "--size", "160x90", "--out", tmp_path
    assert cli("render", assets / f"blend/{name}.blend", *arguments)[0] == 0
    assert json.loads((tmp_path / "summary.json").read_text())["triangles"] > 0

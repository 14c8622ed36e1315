from dataclasses import replace
from pathlib import Path

import building
import numpy as np
import pytest
from mipscope.core.base.tasks import drain, set_thread_limit
from mipscope.core.render.raster.derive import derive
from mipscope.core.render.raster.tile import NOTHING
from mipscope.core.render.settings import Shading
from mipscope.core.render.shading.visibility import see
from mipscope.core.scene.camera import Camera, look_at
from mipscope.core.scene.material import BLENDED, CUTOUT, Coordinates, Material, Opacity, Use
from mipscope.core.scene.meshes import Mesh
from mipscope.core.scene.snapshot import Part, Snapshot
from mipscope.core.scene.texture import Texture
from mipscope.core.texture.sampling.api import sample
from mipscope.core.texture.sampling.settings import Sampler
from mipscope.operators.lecture import props
from pytest import approx

VEIL = Material("veil", opacity=Opacity(BLENDED, scale=0.0, offset=0.5))


def soup(corners, material=Material("")):
    return Snapshot.of_mesh(Mesh.of_triangles(np.array(corners)), material)


def pixel_camera(width, height):
    """World x and y are pixels from the top left; higher z is nearer."""
    projection = np.array([[2 / width, 0, 0, -1], [0, -2 / height, 0, 1], [0, 0, -0.01, 0], [0, 0, 0, 1]])
    return Camera("", width, height, np.eye(4), projection)


def layer_counts(corners, camera):
    counts = np.zeros((camera.height, camera.width), int)
    for patch in drain(see(soup(corners, VEIL), camera, Shading(), layered=True)).patches:
        np.add.at(counts, patch.pixels()[::-1], 1)
    return counts


def grid_triangles(points):
    a, b, c, d = points[:-1, :-1], points[:-1, 1:], points[1:, 1:], points[1:, :-1]
    return np.concatenate([np.stack(each, axis=2).reshape(-1, 3, 3) for each in ((a, b, c), (a, c, d))])


@pytest.mark.parametrize("seed", range(6))
def test_a_tessellation_covers_every_pixel_exactly_once(seed):
    rng = np.random.default_rng(seed)
    points = np.stack(np.meshgrid(np.arange(-8.0, 90, 4), np.arange(-8.0, 80, 4), [0]), axis=-1)[:, :, 0]
    jitter = rng.uniform(-0.9, 0.9, (*points.shape[:2], 2))
    points[..., :2] += np.round(jitter * 2) / 2 if seed % 2 else jitter  # halves put edges on pixel centers
    assert (layer_counts(grid_triangles(points), pixel_camera(77, 67)) == 1).all()


def test_tiles_meet_without_seams():
    points = np.stack(np.meshgrid(np.arange(-40.0, 640, 37), np.arange(-40.0, 600, 37), [0]), axis=-1)[:, :, 0]
    points[..., :2] += np.round(np.random.default_rng(0).uniform(-16, 16, (*points.shape[:2], 2))) / 2
    corners, camera = grid_triangles(points), pixel_camera(557, 513)
    assert (layer_counts(corners, camera) == 1).all()
    frame = drain(see(soup(corners), camera, Shading()))
    assert sum(patch.count for patch in frame.patches) == 557 * 513 and frame.triangle_ids.min() >= 0


@pytest.mark.parametrize("seed", range(6))
def test_clipping_leaves_no_crack_around_the_camera(seed):
    rng = np.random.default_rng(seed)
    turn, tilt = np.meshgrid(np.arange(8) % 7 / 7 * 2 * np.pi, np.linspace(0, np.pi, 5))
    sphere = np.stack(
        [np.cos(turn) * np.sin(tilt).round(9), np.sin(turn) * np.sin(tilt).round(9), np.cos(tilt)], axis=-1
    )
    camera = look_at("", (150, 90), rng.uniform(-0.3, 0.3, 3), rng.normal(size=3), 2.4, 10).clipped(1e-5, 10)
    assert (layer_counts(grid_triangles(sphere), camera) == 1).all()


def test_the_top_left_rule():
    counts = layer_counts([[(0.5, 0.5, 0), (3.5, 0.5, 0), (0.5, 3.5, 0)]], pixel_camera(4, 4))
    assert counts.tolist() == [[1, 1, 1, 0], [1, 1, 0, 0], [1, 0, 0, 0], [0, 0, 0, 0]]


def test_the_nearest_triangle_wins_as_a_ray_cast_finds():
    corners = np.round(np.random.default_rng(1).uniform(-10, 70, (60, 3, 3)) * 256) / 256
    ids = drain(see(soup(corners), pixel_camera(61, 47), Shading())).triangle_ids
    centers = np.stack([*np.meshgrid(np.arange(61) + 0.5, np.arange(47) + 0.5), np.ones((47, 61))], axis=-1)
    weights = np.einsum("yxi,tij->tyxj", centers, np.linalg.inv(corners * (1, 1, 0) + (0, 0, 1)))
    heights = np.where((weights > 0).all(axis=-1), np.einsum("tyxj,tj->tyx", weights, corners[..., 2]), -np.inf)
    assert (ids == np.where(np.isfinite(heights.max(axis=0)), heights.argmax(axis=0), NOTHING)).mean() > 0.999


def cards(corners, uvs, pixels):
    use = Use(Texture(pixels.tobytes().hex(), "", "", *pixels.shape[1::-1], False, True, True, lambda: pixels))
    mesh = Mesh.of_triangles(corners, {"": uvs.reshape(-1, 2).astype(np.float32)})
    return Snapshot.of_mesh(mesh, Material("", (use,), Opacity(CUTOUT, (use,)))), use.texture


@pytest.mark.parametrize("dtype", [np.uint8, np.float32])
@pytest.mark.parametrize("name", ["nearest", "trilinear", "anisotropic", "ewa"])
def test_cut_outs_show_the_nearest_fragment_whose_sampled_alpha_passes(name, dtype):
    rng, (width, height), sampler = np.random.default_rng(4), (290, 40), Sampler(name)
    corners = np.round(rng.uniform((-20, -20, 0), (310, 60, 50), (40, 3, 3)) * 256) / 256
    uvs, pixels = rng.uniform(-1, 2, (40, 3, 2)), (rng.random((19, 50, 4)) * (255 if dtype == np.uint8 else 1))
    snapshot, texture = cards(corners, uvs, pixels.astype(dtype))
    ids = drain(see(snapshot, pixel_camera(width, height), Shading(sampler))).triangle_ids

    centers = np.stack([*np.meshgrid(np.arange(width) + 0.5, np.arange(height) + 0.5), np.ones((height, width))], -1)
    expected, nearest = np.full((height, width), NOTHING), np.full((height, width), -np.inf)
    for index, to_weights in enumerate(np.linalg.inv(corners * (1, 1, 0) + (0, 0, 1))):
        weights = centers @ to_weights
        wins, z = (weights > 0).all(axis=-1), weights @ corners[index, :, 2]
        ddx, ddy = (np.tile(slope, (wins.sum(), 1)) for slope in to_weights[:2] @ uvs[index])
        wins[wins] = sample(texture.chain(), weights[wins] @ uvs[index], ddx, ddy, sampler).color[:, 3] >= 0.5
        wins &= z > nearest
        expected[wins], nearest[wins] = index, z[wins]
    assert len(np.unique(expected)) > 30
    assert (ids != expected).sum() <= 3


def test_of_cut_outs_in_one_plane_the_last_is_on_top_wherever_its_center_lies():
    flat = np.random.default_rng(5).integers(0, 64, (30, 3, 2))
    corners = np.concatenate([flat, flat[..., :1] / 4], axis=-1)
    snapshot, _ = cards(corners, flat, np.full((2, 2, 4), 255, np.uint8))
    covers = [layer_counts([each], pixel_camera(64, 64)) > 0 for each in corners]
    expected = np.max([np.where(each, index, NOTHING) for index, each in enumerate(covers)], axis=0)
    assert np.array_equal(drain(see(snapshot, pixel_camera(64, 64), Shading())).triangle_ids, expected)


def test_of_opaque_twins_the_first_is_seen_and_a_cut_out_lies_over_both():
    corners = np.array([[(0, 0, 1), (40, 3, 9), (5, 30, 4)]] * 3)
    assert set(drain(see(soup(corners), pixel_camera(40, 30), Shading())).triangle_ids.flat) == {NOTHING, 0}
    mesh = replace(Mesh.of_triangles(corners), slots=np.array([0, 1, 1], np.int32))
    materials = Material("decal", opacity=Opacity(CUTOUT)), Material("wall")
    snapshot = replace(Snapshot.of_mesh(mesh, materials[0]), parts=(Part("", 0, (0, 1)),), materials=materials)
    assert set(drain(see(snapshot, pixel_camera(40, 30), Shading())).triangle_ids.flat) == {NOTHING, 0}


def test_many_batches_give_the_same_picture_on_any_number_of_threads():
    rng = np.random.default_rng(2)
    snapshot = soup(rng.uniform(0, 90, (600_000, 1, 3)) + rng.uniform(-1, 1, (600_000, 3, 3)))
    pictures = []
    for threads in 1, 5:
        set_thread_limit(threads)
        pictures.append(drain(see(snapshot, pixel_camera(90, 90), Shading())).triangle_ids)
    set_thread_limit(0)
    assert np.array_equal(*pictures)
    assert pictures[0].min() >= 0 and pictures[0].max() > 590_000


@pytest.mark.parametrize("material", [Material(""), VEIL])
def test_wild_vertices_are_survived(material):
    wild = np.array([np.nan, np.inf, -np.inf, 0, 1, -1, 0.3, 1e-20, 3e38, -3e38, 1e9, 5])
    snapshot = soup(np.random.default_rng(3).choice(wild, (20_000, 3, 3)), material)
    for camera in pixel_camera(33, 35), look_at("", (33, 35), np.array([1.0, 2, 3]), np.zeros(3), 1, 100):
        frame = drain(see(snapshot, camera, Shading()))
        assert sum(derive(frame, each, Coordinates("world"), "plane").count for each in frame.patches) > 0
        assert frame.triangle_ids.max() < 20_000


def test_back_faces_are_culled_only_if_the_material_asks(scene):
    nodes = building.Nodes(building.blank_image(4))
    quad = building.quad(nodes)
    building.camera()
    seen = []
    for culls, turn, mirror in (False, np.pi, 1), (True, np.pi, 1), (True, 0, 1), (True, 0, -1):
        nodes.material.use_backface_culling, quad.rotation_euler.x, quad.scale.x = culls, turn, mirror
        seen.append(bool(building.frame().patches))
    assert seen == [True, False, True, True]


def floor_lookups(derivatives):
    frame = building.frame()
    image = np.full((60, 96, 6), np.nan, np.float32)
    for patch in frame.patches:
        patch.scatter(derive(frame, patch, Coordinates(), derivatives)[:].T, image)
    return image


def test_the_floors_derivatives_and_colors_match_a_real_gpu(scene):
    gpu = np.load(Path(__file__).parent / "data/nvidia-h100.npz")
    image = props.checker_image()
    image.pixels.foreach_set((np.array(image.pixels[:]) < 0.5).astype(np.float32))
    props.add_floor(scene, props.image_material(image), (4, 4))
    props.add_camera(scene)
    scene.render.resolution_x, scene.render.resolution_y = props.SIZE
    rows = slice(16, None)
    assert floor_lookups("fine")[rows, :, :2] == approx(
        gpu["floor_uv_lod"][rows, :, :2] - (0, 0.375), rel=5e-3, abs=2e-3
    )
    assert floor_lookups("fine")[rows, :, 2:] == approx(gpu["floor_fine"][rows], rel=1e-2, abs=1e-4)
    assert floor_lookups("coarse")[rows, :, 2:] == approx(gpu["floor_coarse"][rows], rel=1e-2, abs=1e-4)
    level = building.values("mip-level", sampler=Sampler("trilinear"))
    assert np.abs(level - gpu["floor_uv_lod"][..., 2])[rows].mean() < 0.03


def test_exact_derivatives_are_the_slope_of_the_closed_form(scene):
    props.add_floor(scene, props.image_material(props.checker_image()))
    props.add_camera(scene)
    scene.render.resolution_x, scene.render.resolution_y = props.SIZE

    def uv(x, y):
        right, up, pitch = (x - 48) / 42, (30 - y) / 42, np.arctan(0.4)
        reach = 0.8 / (np.sin(pitch) - up * np.cos(pitch))
        return np.stack([right * reach, 1.5 - reach * (np.cos(pitch) + up * np.sin(pitch))], axis=-1) / 4

    x, y = np.meshgrid(np.arange(96) + 0.5, np.arange(14, 60) + 0.5)
    slopes = [(uv(x + dx, y + dy) - uv(x - dx, y - dy)) / 2e-4 for dx, dy in ((1e-4, 0), (0, 1e-4))]
    assert floor_lookups("exact")[14:] == approx(np.concatenate([uv(x, y), *slopes], axis=-1), rel=1e-4, abs=1e-5)

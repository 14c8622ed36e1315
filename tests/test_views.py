"""Turntable and Walk, held to Blender's own tree of triangles."""

import time
from dataclasses import replace

import building
import numpy as np
import pytest
from mathutils import Matrix
from mathutils.bvhtree import BVHTree
from mipscope.core.audit.clearance import Surfaces
from mipscope.core.audit.turntable import filling_distance, turntable
from mipscope.core.audit.walk import walk
from mipscope.core.base.errors import InputError
from mipscope.core.base.tasks import drain
from mipscope.core.scene.material import Material, Use
from mipscope.core.scene.meshes import Mesh, MeshPool
from mipscope.core.scene.snapshot import Part, Snapshot
from mipscope.core.scene.texture import Texture
from mipscope.operators.scene.files import open_scene

SIZE = 320, 180
USE = Use(Texture("flat", "", "", 4, 4, True, True, True, lambda: np.ones((4, 4, 4), np.uint8)))
SQUARE = np.array([(-1.0, -1, 0), (1, -1, 0), (1, 1, 0), (-1, 1, 0)])[[[0, 1, 2], [0, 2, 3]]]
CUBE = np.concatenate([np.roll((SQUARE + (0, 0, 1)) * (1, up, up), turn, 2) for up in (1, -1) for turn in range(3)])


def placing(at=(0, 0, 0), scale=(1, 1, 1), turn=(0, 0, 0)):
    turned = [np.array(Matrix.Rotation(angle, 3, axis)) for angle, axis in zip(turn, "XYZ", strict=True)]
    matrix = np.diag([*scale, 1.0])
    matrix[:3, :3] = matrix[:3, :3] @ (turned[2] @ turned[1] @ turned[0]).T
    matrix[3, :3] = at
    return matrix


def snapshot_of(**objects):
    """Each object is its triangles and a matrix for each instance, and has a textured material of its name."""
    pool = MeshPool([Mesh.of_triangles(corners) for corners, *_ in objects.values()])
    parts = tuple(Part(name, index, (index,)) for index, name in enumerate(objects))
    owners = [index for index, (_, *matrices) in enumerate(objects.values()) for _ in matrices]
    matrices = np.array([matrix for _, *matrices in objects.values() for matrix in matrices])
    return Snapshot(pool, parts, tuple(Material(name, (USE,)) for name in objects), np.int32(owners), matrices)


def blenders_tree(snapshot):
    corners = []
    for part, matrix in zip(snapshot.instance_parts, snapshot.instance_matrices, strict=True):
        mesh = snapshot.pool.meshes[snapshot.parts[part].mesh]
        corners.append(mesh.positions[mesh.corner_vertices[mesh.triangles]] @ matrix[:3, :3] + matrix[3, :3])
    corners = np.concatenate(corners).reshape(-1, 3)
    return BVHTree.FromPolygons(corners.tolist(), np.arange(len(corners)).reshape(-1, 3).tolist())


def eyes_of(views):
    return np.array([view.to_world[:3, 3] for view in views])


def clearances(snapshot, points):
    tree = blenders_tree(snapshot)
    return np.array([tree.find_nearest(point)[3] for point in points])


def is_in_view(view, points):
    x, y, _, w = view.to_pixels @ np.c_[points, np.ones(len(points))].T
    return (x > 0) & (x < view.width * w) & (y > 0) & (y < view.height * w)


def test_nearest_triangles_and_rays_agree_with_blender_under_any_scale():
    random = np.random.default_rng(1)

    def soup(count):
        matrices = [placing(*random.normal(size=(3, 3)) * [[4], [1], [2]]) for _ in range(7)]
        return random.normal(size=(count, 1, 3)) + random.normal(size=(count, 3, 3)) / 2, *matrices

    snapshot = snapshot_of(one=soup(1), few=soup(13), many=soup(500))
    surfaces, tree = Surfaces(snapshot), blenders_tree(snapshot)
    points, directions = random.normal(size=(2, 1500, 3)) * 5
    directions /= np.linalg.norm(directions, axis=1, keepdims=True)
    assert surfaces.nearest(points).distances == pytest.approx(clearances(snapshot, points), abs=1e-4)
    expected = [tree.ray_cast(*ray)[3] or np.inf for ray in zip(points, directions, strict=True)]
    assert 200 < np.isfinite(expected).sum() < 1300
    assert surfaces.cast(points, directions).distances == pytest.approx(expected, abs=1e-3)


def test_broken_and_empty_meshes_are_passed_over():
    broken = np.concatenate([SQUARE, np.full((1, 3, 3), np.nan), np.full((1, 3, 3), np.inf), np.zeros((1, 3, 3))])
    empty = np.empty((0, 3, 3)), placing()
    views = drain(turntable(snapshot_of(broken=(broken, placing()), empty=empty), 2, SIZE))
    assert clearances(snapshot_of(whole=(SQUARE, placing())), eyes_of(views)) == pytest.approx(2, rel=0.01)
    assert drain(turntable(snapshot_of(empty=empty), 2, SIZE)) == []


@pytest.mark.parametrize(
    ("file", "meters"),
    [("helmet/FlightHelmet.gltf", 0.7), ("ship/dutch_ship_medium_1k.gltf", 2), ("ship/dutch_ship_medium_1k.gltf", 12)],
)
def test_every_eye_keeps_the_distance_and_no_more(assets, file, meters):
    open_scene(assets / "scenes" / file)
    snapshot = building.shot().snapshot
    views = drain(turntable(snapshot, meters, SIZE))
    found = clearances(snapshot, eyes_of(views))
    assert 8 <= len(views) <= 32
    assert found.min() >= meters * 0.9999 and found.max() <= meters * 1.01


def test_a_flat_quad_needs_few_views_and_one_is_square_on_in_the_scenes_units():
    views = drain(turntable(replace(snapshot_of(quad=(SQUARE, placing())), meters_per_unit=0.1), 0.4, SIZE))
    assert len(views) <= 4
    square_on = [view for view in views if view.to_world[2, 2] > 0.9999]
    assert eyes_of(square_on)[0, 2] == pytest.approx(4, rel=0.002)


def test_a_long_hull_is_seen_closely_from_end_to_end_on_every_side():
    views = drain(turntable(snapshot_of(hull=(CUBE, placing(scale=(10, 1, 1)))), 2, SIZE))
    for side in (0, 1, 0), (0, -1, 0), (0, 0, 1), (0, 0, -1):
        points = np.linspace((-9, 0, 0), (9, 0, 0), 37) + side
        is_seen = np.zeros(len(points), bool)
        for view, eye in zip(views, eyes_of(views), strict=True):
            is_seen |= is_in_view(view, points) & ((eye - points) @ side > 1) & (np.abs(eye - points).max(axis=1) < 4)
        assert is_seen.mean() > 0.85


def test_a_room_is_seen_from_within_and_a_buried_box_is_not():
    room = snapshot_of(room=(CUBE[:, ::-1], placing(scale=(4, 4, 4))))
    assert (np.abs(eyes_of(drain(turntable(room, 1, SIZE)))).max(axis=1) < 4).any()
    solid = snapshot_of(solid=(CUBE, placing(scale=(4, 4, 4))), buried=(CUBE, placing()))
    assert (np.abs(eyes_of(drain(turntable(solid, 1, SIZE)))).max(axis=1) > 4).all()


def test_each_of_many_materials_is_seen_from_the_distance():
    centers = np.array([(index % 10 * 9, index // 10 * 9, 0) for index in range(100)])
    snapshot = snapshot_of(**{f"sign {index}": (SQUARE / 10, placing(at)) for index, at in enumerate(centers)})
    eyes = eyes_of(drain(turntable(snapshot, 1, SIZE)))
    assert np.linalg.norm(eyes[:, None] - centers, axis=2).min(axis=0).max() < 1.05


def test_many_instances_of_many_triangles_are_not_searched_one_by_one():
    random = np.random.default_rng(0)
    bush = snapshot_of(bush=(random.normal(size=(2000, 1, 3)) + random.normal(size=(2000, 3, 3)) / 10, placing()))
    matrices = np.tile(np.eye(4), (100_000, 1, 1))
    matrices[:, 3, :2] = random.random((100_000, 2)) * 3000
    drain(turntable(bush, 2, SIZE))
    start = time.process_time()
    views = drain(
        turntable(replace(bush, instance_parts=np.zeros(100_000, np.int32), instance_matrices=matrices), 2, SIZE)
    )
    assert len(views) <= 32 and time.process_time() - start < 20


def test_at_the_filling_distance_the_asset_touches_the_edge_of_the_first_view():
    snapshot = replace(snapshot_of(box=(CUBE, placing((5, 6, 7), (1, 2, 3)))), meters_per_unit=0.5)
    view = drain(turntable(snapshot, filling_distance(snapshot, SIZE), SIZE))[0]
    x, y, _, w = view.projection @ view.view @ np.c_[snapshot.outline_points(), np.ones(36)].T
    assert np.abs([x / w, y / w]).max() == pytest.approx(1, abs=0.01)


@pytest.fixture
def yard():
    return snapshot_of(
        ground=(SQUARE, placing(scale=(10, 10, 1))),
        cliff=(SQUARE, placing((15, 0, 0), (3, 3, 1), (1.0, 0, 0))),
        block=(CUBE, placing((-5, -5, 2), (4, 4, 3))),
        table=(SQUARE, placing((5, -5, 0.3), (4, 4, 1))),
        sign=(SQUARE, placing((3, 9, 1.7), (0.2, 0.2, 1), (np.pi / 2, 0, 0))),
    )


@pytest.mark.parametrize("meters_per_unit", [1, 0.01])
def test_a_walker_stands_only_where_there_is_room(yard, meters_per_unit):
    scaled = yard.instance_matrices @ placing(scale=[1 / meters_per_unit] * 3)
    views = drain(
        walk(replace(yard, instance_matrices=scaled, meters_per_unit=meters_per_unit), ["gr*", "cliff"], 1.7, SIZE)
    )
    eyes = eyes_of(views) * meters_per_unit
    assert 80 <= len(views) <= 96
    assert eyes[:, 2] == pytest.approx(1.7) and np.abs(eyes[:, :2]).max() <= 10
    assert clearances(yard, eyes).min() >= 0.2999
    for center in (-5, -5), (5, -5):
        assert np.abs(eyes[:, :2] - center).max(axis=1).min() > 4


def test_a_walker_goes_everywhere_looks_down_and_steps_up_to_a_small_sign(yard):
    views = drain(walk(yard, ["ground"], 1.7, SIZE))
    eyes = eyes_of(views)
    open_ground = np.mgrid[-9:10, 1:10, 0:1].reshape(3, -1).T
    assert np.linalg.norm(eyes[:, None, :2] - open_ground[:, :2], axis=2).min(axis=0).max() < 4
    assert sum(view.to_world[2, 2] > 0.9 for view in views) >= 16
    (at_sign,) = (view for view in views if view.name == "Walk up to sign")
    assert np.linalg.norm(eyes_of([at_sign]) - (3, 9, 1.7)) < 0.42 and is_in_view(at_sign, [(3, 9, 1.7)]).all()
    assert [view.key for view in drain(walk(yard, ["ground"], 1.7, SIZE))] == [view.key for view in views]


@pytest.mark.parametrize(
    ("names", "meters", "words"),
    [
        (["ground", "raod"], 1.7, 'no object "raod".*"ground"'),
        ([], 1.7, "Choose the floors"),
        (["cliff"], 1.7, 'nowhere on "cliff".*point up'),
        (["ground"], float("nan"), "height above 0"),
    ],
)
def test_a_walk_that_cannot_be_is_refused_with_the_remedy(yard, names, meters, words):
    with pytest.raises(InputError, match=words):
        drain(walk(yard, names, meters, SIZE))

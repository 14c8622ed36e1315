"""Draco and meshopt geometry, held to their reference encoders and decoders."""

import contextlib
import struct

import bpy
import building
import numpy as np
import pytest
from gltf_files import base_color, load, quads, saved, tinted
from mathutils.kdtree import KDTree
from mipscope.core.export.gltf.packed.geometry import decode_meshopt
from mipscope.operators.scene.files import open_scene
from packers import meshopt_streams, with_draco, with_gltfpack

PACKERS = {
    "draco": with_draco,
    "meshopt": lambda source, out: with_gltfpack(source, out, "-cc"),
    "meshopt 1": lambda source, out: with_gltfpack(source, out, "-cz", "-ce", "khr"),
    "with a fallback": lambda source, out: with_gltfpack(source, out, "-cf"),
}


def attribute_jobs(random):
    """Walks of bytes, shorts and floats, and bits that flicker, so that the encoder takes each of its modes."""
    for count, channels in (1, 1), (17, 2), (300, 3), (1000, 5), (70, 64):
        for step in 0, 0.4, 3, 40:
            walk = random.normal(0, step, (count, 4 * channels)).cumsum(axis=0)
            kinds = (
                walk.astype(int).astype(np.uint8),
                (walk[:, ::2] * 30).astype(int).astype(np.uint16),
                walk[:, ::4].astype(np.float32),
                random.integers(0, 16, (count, channels), np.uint32) << 6,
            )
            for values in kinds:
                for version in 0, 1:
                    yield values, {"mode": "ATTRIBUTES", "count": count, "byteStride": 4 * channels, "version": version}


def index_jobs(random):
    corners = np.arange(40 * 40).reshape(40, 40)
    a, b, c, d = corners[:-1, :-1], corners[:-1, 1:], corners[1:, :-1], corners[1:, 1:]
    grid = np.stack([a, b, c, c, b, d], axis=2).ravel()
    _, firsts, inverse = np.unique(grid, return_index=True, return_inverse=True)
    in_order = np.argsort(np.argsort(firsts))[inverse]
    shuffled = random.permutation(in_order.reshape(-1, 3)).ravel()
    soups = random.integers(0, 12, 300), random.integers(0, 2**28, 300), np.arange(30)
    for indices in grid, grid[::-1], in_order, np.tile(in_order[:60], 3), shuffled, *soups:
        for mode in "TRIANGLES", "INDICES":
            for dtype in np.uint16, np.uint32:
                yield indices.astype(dtype), {"mode": mode, "count": len(indices), "byteStride": dtype().itemsize}


def test_streams_decode_to_the_bytes_that_the_reference_gives():
    random = np.random.default_rng(0)
    jobs = [*attribute_jobs(random), *index_jobs(random)]
    modes = set()
    for (_, packing), (stream, expected) in zip(jobs, meshopt_streams(jobs), strict=True):
        assert np.array_equal(decode_meshopt(stream, packing).ravel(), expected), packing
        modes.update(stream[-packing["byteStride"] // 4 :] if packing.get("version") else ())
    assert {0, 1} < modes and any(mode & 15 == 2 and mode >> 4 for mode in modes)  # the last is a rotated XOR


@pytest.mark.parametrize(
    ("name", "encoder", "dtype", "bits"),
    [
        ("OCTAHEDRAL", "Oct", np.int8, 6),
        ("OCTAHEDRAL", "Oct", np.int16, 12),
        ("QUATERNION", "Quat", np.int16, 10),
        ("EXPONENTIAL", "Exp", np.float32, 15),
        ("COLOR", "Color", np.uint8, 5),
        ("COLOR", "Color", np.uint16, 11),
    ],
)
def test_filters_are_within_one_step_of_the_reference(name, encoder, dtype, bits):
    values = np.random.default_rng(1).normal(size=(500, 4)).astype(np.float32)
    values /= np.linalg.norm(values[:, : 3 if name == "OCTAHEDRAL" else 4], axis=1, keepdims=True)
    values = np.abs(values) if name == "COLOR" else values.clip(-1, 1)
    packing = {"mode": "ATTRIBUTES", "count": 500, "byteStride": 4 * dtype().itemsize, "version": 1, "filter": name}
    ((stream, expected),) = meshopt_streams([(values, packing | {"encoder": f"encodeFilter{encoder}", "bits": bits})])
    gaps = np.abs(decode_meshopt(stream, packing).ravel().view(dtype).astype(float) - expected.view(dtype))
    assert gaps.max() <= (0 if name == "EXPONENTIAL" else 1)


def test_a_damaged_stream_is_refused_or_decodes_to_its_stated_size():
    random = np.random.default_rng(2)
    jobs = [*list(attribute_jobs(random))[::7], *index_jobs(random)]
    for (_, packing), (stream, _) in zip(jobs, meshopt_streams(jobs), strict=True):
        for cut in 1, 5, len(stream) // 2, len(stream) - 1:
            with pytest.raises(ValueError):
                decode_meshopt(stream[:1] + stream[1 + cut :][: len(stream) // 2 - 3], packing)
        with pytest.raises(ValueError):
            decode_meshopt(stream, packing | {"count": 3 * 2**40})
        for _ in range(20):
            damaged = np.frombuffer(stream, np.uint8).copy()
            damaged[random.integers(0, len(stream), 4)] = random.integers(0, 256, 4)
            with contextlib.suppress(ValueError):
                assert decode_meshopt(damaged.tobytes(), packing).shape == (packing["count"], packing["byteStride"])


@pytest.fixture
def monkey(scene, tmp_path):
    """A textured mesh with seams, as a plain GLB."""
    bpy.ops.mesh.primitive_monkey_add(rotation=(0.3, 0.2, 0.1))
    image = building.file_image(tmp_path / "fur.png", building.detailed(512))
    bpy.context.object.data.materials.append(building.Nodes(image).material)
    bpy.ops.export_scene.gltf(filepath=str(tmp_path / "plain.glb"))
    return tmp_path / "plain.glb"


def face_middles(path):
    open_scene(path)
    faces = [(each, face) for each in bpy.data.objects if each.type == "MESH" for face in each.data.polygons]
    return [each.matrix_world @ face.center for each, face in faces]


@pytest.mark.parametrize("packer", PACKERS)
def test_a_packed_file_opens_with_the_faces_of_the_plain_one(monkey, tmp_path, packer):
    plain, packed = face_middles(monkey), face_middles(PACKERS[packer](monkey, tmp_path / "packed.glb"))
    tree = KDTree(len(packed))
    for index, middle in enumerate(packed):
        tree.insert(middle, index)
    tree.balance()
    assert len(packed) == len(plain) and max(tree.find(middle)[2] for middle in plain) < 0.001


@pytest.mark.parametrize("packer", ["draco", "meshopt"])
def test_a_packed_file_gets_the_textures_of_the_plain_one_and_stays_packed(monkey, cli, tmp_path, packer):
    def optimized(path):
        assert cli("optimize", path, "--distance", 4, "--size", "320x240", "--out", tmp_path / "out.glb")[0] == 0
        file = load(tmp_path / "out.glb")
        return file, struct.unpack_from("<2I", file.images()[0], 20)

    packed = PACKERS[packer](monkey, tmp_path / "packed.glb")
    (_, expected), (file, size) = optimized(monkey), optimized(packed)
    assert size == pytest.approx(expected, rel=0.2) and max(size) < 512
    assert set(load(packed).json["extensionsRequired"]) < set(file.json["extensionsRequired"])
    assert file.json["accessors"] == load(packed).json["accessors"]


def test_geometry_that_does_not_decode_is_named(cli, tmp_path):
    content = quads([tinted(0)], [base_color(0)])
    packing = {"bufferView": 0, "attributes": {"POSITION": 0}}
    content["meshes"][0]["primitives"][0]["extensions"] = {"KHR_draco_mesh_compression": packing}
    code, _, said = cli("optimize", saved(content, tmp_path / "in.gltf"), "--out", tmp_path / "out.glb")
    assert code == 2 and f'"{tmp_path / "in.gltf"}" is damaged (its packed geometry' in said

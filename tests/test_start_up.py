"""Commands that need no scene do not start Blender, and give what they give inside it."""

import subprocess
import sys

import building
import checkout
import numpy as np
import odd_files
import pytest
from mipscope.core.scene.lesson_shot import lesson_shot
from mipscope.operators.lecture.props import build_lesson_scene
from mipscope.operators.scene.shots import Shots
from pytest import approx


def alone(*arguments):
    """Run a command in a new process, and return what it printed and the modules that it imported."""
    command = [sys.executable, "-X", "importtime", checkout.__file__, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, encoding="utf-8", errors="replace")
    assert done.returncode == 0, done.stderr[-2000:]
    return done.stdout, {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}


def files_in(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_help_loads_nothing_heavy():
    printed, modules = alone("--help")
    assert "export" in printed and "argparse" in modules and not {"bpy", "numba", "numpy"} & modules


@pytest.mark.parametrize("command", ["lesson --out {out}", "bake filter-map --out {out}/map.dds"])
def test_a_command_without_input_gives_the_same_without_blender(cli, tmp_path, command):
    inside = cli(*(word.format(out=tmp_path / "inside") for word in command.split()))[1]
    printed, modules = alone(*(word.format(out=tmp_path / "alone") for word in command.split()))
    assert "numba" in modules and "bpy" not in modules
    assert printed.splitlines() == inside.splitlines()
    assert files_in(tmp_path / "alone") == files_in(tmp_path / "inside")


def test_loose_images_are_exported_and_inspected_alike_without_blender(cli, tmp_path):
    """Among them are files that name their color space, which Blender's configuration has to resolve."""
    pixels = np.random.default_rng(0).random((odd_files.HEIGHT, odd_files.WIDTH, 3), np.float32)
    folder = building.save_png(tmp_path / "in/plain.png", building.noise(8)).parent
    odd_files.library_file(pixels, "uint16", CICP=(12, 13, 0, 1))(folder / "p3.png")
    odd_files.library_file(pixels, "half", colorInteropID="lin_ap1_scene")(folder / "acescg.exr")
    aces = 0.7347, 0.2653, 0.0, 1.0, 0.0001, -0.077, 0.32168, 0.33767
    odd_files.library_file(pixels, "half", chromaticities=aces)(folder / "aces.exr")

    assert cli("export", folder, "--out", tmp_path / "inside")[0] == 0
    assert "bpy" not in alone("export", folder, "--out", tmp_path / "alone")[1]
    for name in "plain.dds", "p3.dds", "acescg.dds", "aces.dds":
        assert (tmp_path / "alone" / name).read_bytes() == (tmp_path / "inside" / name).read_bytes(), name

    assert cli("inspect", tmp_path / "alone/aces.dds", "--extract", tmp_path / "levels inside")[0] == 0
    assert "bpy" not in alone("inspect", tmp_path / "alone/aces.dds", "--extract", tmp_path / "levels alone")[1]
    assert files_in(tmp_path / "levels alone") == files_in(tmp_path / "levels inside")


def test_a_scene_among_loose_images_starts_blender(scene, tmp_path):
    building.quad(building.file_image(tmp_path / "wood.png", building.noise(8)))
    inputs = building.save_png(tmp_path / "loose.png", building.noise(8)), building.save_blend(tmp_path / "a.blend")
    alone("export", *inputs, "--out", tmp_path / "out")
    assert {"loose.dds", "wood.dds"} <= files_in(tmp_path / "out").keys()


def test_the_lesson_without_blender_is_the_one_built_in_it(scene):
    ours, (theirs,) = lesson_shot(), Shots(build_lesson_scene())
    assert ours.camera.to_pixels == approx(theirs.camera.to_pixels, rel=1e-5, abs=1e-6)
    (mesh,), (read,) = ours.snapshot.pool.meshes, theirs.snapshot.pool.meshes
    assert np.array_equal(mesh.positions, read.positions[read.corner_vertices[read.triangles.ravel()]])
    assert np.array_equal(mesh.attributes[""], read.attributes[""][read.triangles.ravel()])
    assert np.array_equal(ours.snapshot.textures[0].read(), theirs.snapshot.textures[0].read())

import json
import subprocess

import bpy
import building
import checkout
import pytest
from PIL import Image
from pytest import approx


def test_the_lessons_figures_come_out(tmp_path):
    done = subprocess.run(
        [*checkout.command_line(), "lesson", "--json", "--out", tmp_path], capture_output=True, check=True, timeout=240
    )
    table = json.loads(done.stdout)
    assert (table["pixels"], table["magnified"], table["beyond_last_level"]) == (4512, 1920, 288)
    assert (table["max_lod"], table["max_anisotropy"]) == approx((12.072, 218.64), rel=1e-4)
    assert [row["reads"] for row in table["filters"].values()] == approx([1, 4, 4, 6.0426, 27.3085], abs=1e-4)
    errors = [row["error"] for row in table["filters"].values()]
    assert errors == approx([0.10784, 0.08580, 0.04689, 0.04704, 0.02383], abs=2e-4)
    assert Image.open(tmp_path / "lesson.png").width > 1000


def test_the_lesson_prints_its_size_table(cli):
    sizes = [line.split()[-2] for line in cli("lesson")[1].splitlines() if line.endswith("MB")]
    assert sizes == ["22.4", "2.8", "5.6", "5.6", "1.4"]


@pytest.fixture
def blend(scene, tmp_path):
    building.quad(building.file_image(tmp_path / "wood.png", building.noise(16)))
    building.camera(name="../Top")
    building.camera(name="Side")
    building.camera(name="Fisheye", type="PANO")
    return building.save_blend(tmp_path / "scene.blend")


def test_several_views_get_folders_of_their_own(cli, blend, tmp_path):
    assert cli("render", blend, "--out", tmp_path / "out", "--camera", "all", "--frames", "1-5:4")[0] == 0
    found = sorted(path.parent.relative_to(tmp_path).as_posix() for path in tmp_path.rglob("summary.json"))
    assert found == ["out/Side/1", "out/Side/5", "out/__Top/1", "out/__Top/5"]


@pytest.mark.parametrize("suffix", ["obj", "fbx", "glb"])
def test_other_formats_are_framed(cli, blend, tmp_path, suffix):
    path = tmp_path / f"scene.{suffix}"
    for each in [each for each in bpy.data.objects if each.type == "CAMERA"]:
        bpy.data.objects.remove(each)
    {"obj": bpy.ops.wm.obj_export, "fbx": bpy.ops.export_scene.fbx, "glb": bpy.ops.export_scene.gltf}[suffix](
        filepath=str(path)
    )
    code, _, said = cli("render", path, "--out", tmp_path, "--size", "64x64", "--overlay", "error")
    assert code == 0 and "no camera" in said
    assert json.loads((tmp_path / "summary.json").read_text())["overlays"]["error"]["pixels"] > 100


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("nowhere.blend", "no file"),
        ("wood.png", "not a scene"),
        ("junk.blend", "cannot open"),
        ("junk.gltf", "cannot open"),
        ("junk.fbx", "cannot open"),
        ("", "Name a scene"),
        ("scene.blend --camera Nope", "Fisheye, Side"),
        ("scene.blend --camera Fisheye", "not a perspective"),
        ("scene.blend --camera Side --texture normal", "base-color, wood.png"),
        ("scene.blend --camera Side --out wood.png", "cannot be written"),
        ("scene.blend --overlay mips", "mip-level"),
        ("scene.blend --size 10", "1920x1080"),
        ("scene.blend --size 99999x99999", "16384"),
        ("scene.blend --frames 9-1", "1-250"),
        ("scene.blend --filter cubic", "trilinear"),
        ("scene.blend --max-anisotropy 0", "1 to 16"),
        ("scene.blend --bias nan", "--bias"),
        ("scene.blend --threads -1", "--threads"),
        ("scene.blend --wat", "--help"),
    ],
)
def test_mistakes_give_one_line_and_exit_2(cli, blend, tmp_path, monkeypatch, arguments, words):
    monkeypatch.chdir(tmp_path)
    for suffix in "blend", "gltf", "fbx":
        (tmp_path / f"junk.{suffix}").write_text("junk")
    code, _, said = cli("render", "--out", "out", *arguments.split())
    assert code == 2
    assert words in said and said.count("\n") == 1


def test_opening_a_file_never_runs_its_scripts(scene, cli, tmp_path):
    script = bpy.data.texts.new("trap.py")
    script.write(f"open({str(tmp_path / 'ran')!r}, 'w')")
    script.use_module = True
    blend = building.save_blend(tmp_path / "trap.blend")
    bpy.context.preferences.filepaths.use_scripts_auto_execute = True
    try:
        assert cli("render", blend, "--out", tmp_path, "--size", "8x8")[0] == 0
    finally:
        bpy.context.preferences.filepaths.use_scripts_auto_execute = False
    assert not (tmp_path / "ran").exists()

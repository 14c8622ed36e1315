"""An output folder is not trusted: nothing that is someone else's is lost there."""

import json
import os
import shutil
import subprocess
import sys
import threading
import unicodedata

import bpy
import building
import checkout
import mipscope
import numpy as np
import pytest
from building import flat, noise, save_png
from driver import decode
from exporting import manifest
from mipscope.operators.latest_audit import question_of
from PIL import Image

RED, BLUE = (255, 0, 0), (0, 0, 255)
MANIFEST = "mipscope-manifest.json"


def albedos(tmp_path):
    for folder, color in ("a", RED), ("b", BLUE):
        (tmp_path / folder).mkdir()
        Image.fromarray(flat(color, 8)).save(tmp_path / folder / "albedo.tga")
    return tmp_path / "a/albedo.tga", tmp_path / "b/albedo.tga"


def colors_in(folder):
    return sorted(tuple(np.rint(decode(path)[0][0, 0, :3] / 255) * 255) for path in folder.glob("*.dds"))


@pytest.mark.parametrize(
    ("name", "options"),
    [("wood.dds", ()), ("wood.ktx2", ("--preset", "mobile")), ("wood.png", ("--preset", "unity"))],
)
def test_another_tools_file_is_kept_until_overwrite_is_given(cli, tmp_path, name, options):
    source, theirs = save_png(tmp_path / "wood.png", noise(8)), tmp_path / "out" / name
    theirs.parent.mkdir()
    theirs.write_bytes(b"theirs")
    code, _, said = cli("export", source, "--out", theirs.parent, *options)
    assert code == 2 and name in said and "--overwrite" in said and theirs.read_bytes() == b"theirs"
    assert cli("export", source, "--out", theirs.parent, "--overwrite", *options)[0] == 0
    assert theirs.read_bytes() != b"theirs"


def test_our_file_is_no_longer_ours_once_someone_has_edited_it(cli, tmp_path):
    arguments = "export", save_png(tmp_path / "wood.png", noise(8)), "--out", tmp_path / "out"
    cli(*arguments, "--preset", "unreal")
    (tmp_path / "out/unreal-import-settings.csv").write_text("my notes")
    assert cli(*arguments, "--preset", "unreal")[0] == 3
    assert (tmp_path / "out/unreal-import-settings.csv").read_text() == "my notes"
    cli(*arguments)
    edited = (tmp_path / "out/wood.dds").read_bytes()[:-1] + b"!"
    (tmp_path / "out/wood.dds").write_bytes(edited)
    assert cli(*arguments)[0] == 2 and (tmp_path / "out/wood.dds").read_bytes() == edited


def test_a_file_stays_ours_through_a_change_of_container(cli, tmp_path):
    arguments = "export", save_png(tmp_path / "wood.png", noise(8)), "--out", tmp_path / "out"
    assert [cli(*arguments, *options)[0] for options in ((), ("--zstd",), ("--format", "bc1"))] == [0, 0, 0]


def test_overwrite_is_a_checkbox_in_blender_and_spares_sources(scene, tmp_path):
    mipscope.register()
    building.quad(building.file_image(tmp_path / "wood.png", noise(8)))
    (tmp_path / "wood.dds").write_bytes(b"theirs")
    with pytest.raises(RuntimeError, match="Overwrite"):
        bpy.ops.mipscope.export(directory=str(tmp_path))
    scene.mipscope.export.overwrite = True
    assert bpy.ops.mipscope.export(directory=str(tmp_path)) == {"FINISHED"}
    scene.mipscope.export.preset = "unity"
    with pytest.raises(RuntimeError, match="source image"):
        bpy.ops.mipscope.export(directory=str(tmp_path))


def test_two_exports_at_once_lose_nothing(tmp_path):
    sources = albedos(tmp_path)
    for source in sources:  # enough work for the two to overlap
        for index in range(3):
            save_png(source.with_name(f"{source.parent.name}{index}_ao.png"), noise(1024, 1))
    out = tmp_path / "out"
    runs = [subprocess.Popen([*checkout.command_line(), "export", each.parent, "--out", out]) for each in sources]
    assert [run.wait() for run in runs] == [0, 0]
    assert len(json.loads((out / MANIFEST).read_text())["outputs"]) == 8
    assert sorted(tuple(decode(path)[0][0, 0, :3].round() // 254) for path in out.glob("albedo*")) == [
        (0, 0, 1),
        (1, 0, 0),
    ]


def without(key):
    def damage(text):
        content = json.loads(text)
        del (content if key in content else content["outputs"][0])[key]
        return json.dumps(content)

    return damage


@pytest.mark.parametrize(
    "damage",
    [lambda text: "<<<<<<< HEAD\n" + text, lambda text: text[:99], lambda text: "[]", lambda text: ""]
    + [without(key) for key in ("outputs", "digests", "identity", "stem", "files", "fingerprint", "bytes", "reason")],
)
def test_a_damaged_manifest_loses_nothing(cli, tmp_path, damage):
    (first, second), out = albedos(tmp_path), tmp_path / "out"
    cli("export", first, "--out", out)
    damaged = damage((out / MANIFEST).read_text())
    (out / MANIFEST).write_text(damaged)
    code, _, said = cli("export", second, "--out", out)
    if code == 0:
        assert colors_in(out) == [BLUE, RED]
    else:
        assert code == 2 and colors_in(out) == [RED] and "--overwrite" in said
    if "damaged, and" in said:
        assert [path.read_text() for path in out.glob("*.damaged-*")] == [damaged]
    assert cli("export", first, "--out", out)[0] == 0 and RED in colors_in(out)


@pytest.mark.parametrize("seed", range(30))
def test_a_manifest_with_any_value_anywhere_is_survived(cli, tmp_path, seed):
    rng, out = np.random.default_rng(seed), tmp_path / "out"
    first, second = albedos(tmp_path)
    cli("export", first, "--out", out, "--preset", "unity")
    content = json.loads((out / MANIFEST).read_text())
    wild = [None, 7, -1.5, "../../x", [], [[]], {}, {"a": 1}, ["a", "b"], True]
    for holder in content["outputs"][0], content["outputs"][0], content if seed % 3 == 0 else {"": 0}:
        holder[list(holder)[rng.integers(len(holder))]] = wild[rng.integers(len(wild))]
    (out / MANIFEST).write_text(json.dumps(content))
    assert cli("export", first, second, "--out", out, "--preset", "unity")[0] in (0, 2, 3)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a", "b", "out"]


def test_a_source_edited_without_a_change_of_size_or_time_is_exported_again(cli, tmp_path):
    source, other = albedos(tmp_path)
    cli("export", source, "--out", tmp_path / "out")
    status = source.stat()
    source.write_bytes(other.read_bytes())
    os.utime(source, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert cli("export", source, "--out", tmp_path / "out")[0] == 0 and colors_in(tmp_path / "out") == [BLUE]


def test_a_rule_matches_a_name_whose_accents_are_decomposed(cli, tmp_path):
    source = save_png(tmp_path / unicodedata.normalize("NFD", "café/hűtő.png"), noise(8))
    for index, pattern in enumerate(["hűtő", "HŰ*", "café/h?tő.png"]):
        (tmp_path / "rules.toml").write_text(f'[[rule]]\nmatch = "{pattern}"\nformat = "bc1"', "utf-8")
        cli("export", source, "--out", tmp_path / str(index), "--rules", tmp_path / "rules.toml")
        assert manifest(tmp_path / str(index))[source.name]["format"] == "bc1"


def test_subfolders_are_kept_only_if_asked(cli, tmp_path):
    albedos(tmp_path)
    for out, options, expected in (
        (".flat", (), ["albedo-2.dds", "albedo.dds"]),
        (".kept", ("--keep-folders",), ["a/albedo.dds", "b/albedo.dds"]),
    ):
        said = [cli("export", tmp_path, "--out", tmp_path / out, *options)[2] for _ in range(2)]
        assert (
            sorted(path.relative_to(tmp_path / out).as_posix() for path in (tmp_path / out).rglob("*.dds")) == expected
        )
        assert "2 unchanged" in said[1]


@pytest.mark.parametrize(
    ("command", "name"),
    [("audit", "report.html"), ("audit", "report.json"), ("audit", "report.csv"), ("render", "mip-level.png"),
     ("render", "summary.json"), ("filter-map", "map.dds"), ("filter-map", "map.json"), ("filter-map", "map.glsl"),
     ("inspect", "a.mip0.png")],
)  # fmt: skip
def test_no_command_replaces_a_file_that_is_not_ours(scene, cli, tmp_path, command, name):
    building.quad(building.file_image(tmp_path / "a.png", noise(8)))
    blend, out = building.save_blend(tmp_path / "s.blend"), tmp_path / "out"
    cli("export", tmp_path / "a.png", "--out", tmp_path)
    arguments = {
        "filter-map": ("bake", command, "--out", out / "map.dds"),
        "inspect": (command, tmp_path / "a.dds", "--extract", out),
    }.get(command, (command, blend, "--out", out, "--size", "32x32"))
    assert cli(*arguments)[0] == cli(*arguments)[0] == 0
    (out / name).write_text("theirs")
    code, _, said = cli(*arguments)
    assert code == 2 and name in said and (out / name).read_text() == "theirs"


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    """A command that runs version 0.1.0, from this repository's history."""
    folder = tmp_path_factory.mktemp("release")
    archive = subprocess.run(["git", "-C", checkout.ROOT, "archive", "43eb050"], capture_output=True)
    if archive.returncode:
        pytest.skip("The history back to 0.1.0 is not in this checkout")
    subprocess.run(["tar", "-xC", folder], input=archive.stdout, check=True)
    return [sys.executable, folder / "tools/checkout.py"]


@pytest.mark.standalone
def test_a_folder_that_the_first_release_wrote_goes_on_under_the_same_names(release, scene, cli, tmp_path):
    albedos(tmp_path)
    save_png(tmp_path / "a/rock_metal.png", noise(8, 1))
    building.quad(building.file_image(tmp_path / "a/wood.png", noise(8)))
    blend, out = building.save_blend(tmp_path / "s.blend"), tmp_path / "out"
    commands = [
        ("export", tmp_path / "b", tmp_path / "a", "--out", out / "dds", "--format", "rgba8"),
        ("export", tmp_path / "a", "--out", out / "unity", "--preset", "unity"),
        ("audit", blend, "--out", out / "report"),
        ("bake", "filter-map", "--out", out / "map.dds", "--size", "8"),
    ]
    for command in commands:
        subprocess.run([*release, *command], check=True, capture_output=True)
    shutil.copytree(out, tmp_path / "copy", copy_function=shutil.copy)  # as a checkout does, with new times
    shutil.rmtree(out)
    (tmp_path / "copy").rename(out)
    names = sorted(out.rglob("*"))
    assert cli("export", tmp_path / "a/wood.png", "--out", out / "unity", "--preset", "unity")[0] == 0
    assert len((out / "unity/unity-import-settings.csv").read_text("utf-8").splitlines()) == 4
    assert [cli(*command)[0] for command in commands] == [0] * 4 and sorted(out.rglob("*")) == names
    assert not manifest(out / "dds")["rock_metal.png"]["srgb"]
    assert decode(out / "dds/albedo.dds")[0][0, 0, :3].round().tolist() == list(BLUE)


@pytest.mark.standalone
def test_settings_that_the_first_release_saved_open_whole(release, scene, tmp_path):
    """Every property is moved off its default there, and read back here."""
    script = """
import json, sys
sys.path.insert(0, sys.argv[1])
import checkout
checkout.load_package()
import bpy, mipscope
mipscope.register()

def changed(group, path):
    for each in group.bl_rna.properties:
        name = each.identifier
        if name in ("rna_type", "name"):
            continue
        if each.type == "POINTER":
            yield from changed(getattr(group, name), f"{path}.{name}")
            continue
        if each.type == "ENUM":
            setattr(group, name, each.enum_items[-1].identifier)
        elif each.type in ("INT", "FLOAT") and not each.array_length:
            setattr(group, name, each.default + 1 if each.default + 1 <= each.hard_max else each.hard_min)
        elif each.type in ("BOOLEAN", "STRING"):
            setattr(group, name, not each.default if each.type == "BOOLEAN" else "text")
        yield f"{path}.{name}"

image = bpy.data.images.new("Kept", 4, 4)
image.use_fake_user = True
paths = [*changed(bpy.context.scene.mipscope, "context.scene.mipscope")]
paths += changed(image.mipscope, "data.images['Kept'].mipscope")
with open(sys.argv[2] + "/saved.json", "w") as file:
    json.dump({path: eval("bpy." + path) for path in paths if not path.endswith(".probe")}, file)
bpy.ops.wm.save_as_mainfile(filepath=sys.argv[2] + "/old.blend")
"""
    subprocess.run([release[0], "-c", script, release[1].parent, tmp_path], check=True, timeout=300)
    mipscope.register()
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "old.blend"))
    saved = json.loads((tmp_path / "saved.json").read_text())
    assert len(saved) > 70 and {path: eval("bpy." + path) for path in saved} == saved
    assert question_of(bpy.context.scene).settings.limits_every_map


@pytest.mark.only_if(sys.platform == "win32", reason="Other systems replace a file that is open")
def test_a_file_that_another_program_has_open_is_waited_for_or_named(cli, tmp_path):
    def export(seed):
        return cli("export", save_png(tmp_path / "wood.png", noise(8, seed=seed)), "--out", tmp_path / "out")

    export(0)
    path = tmp_path / "out/wood.dds"
    with path.open("rb") as held:
        before = held.read()
        code, _, said = export(1)
        assert code == 2 and "wood.dds" in said and "open in another program" in said
        assert path.read_bytes() == before and not list(path.parent.glob("*.part"))
        threading.Timer(0.5, held.close).start()
        assert export(1)[0] == 0 and path.read_bytes() != before

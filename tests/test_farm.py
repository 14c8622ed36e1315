"""An audit in tasks gives the report of one process, wherever the workers mount the project."""

import json
import os
import shlex
import shutil
import subprocess
import sys
import zipfile
from functools import partial
from itertools import product
from pathlib import Path, PurePosixPath, PureWindowsPath

import bpy
import checkout
import numpy as np
import pytest
from building import Nodes, blank_image, camera, detailed, file_image, flat, noise, quad, save_blend, smooth
from mipscope.core.audit import measure
from mipscope.core.audit.farm.archive import HEADER, TABLE, open_archive, write_archive
from mipscope.core.audit.farm.folder import JobFolder, Name
from mipscope.core.audit.farm.mounts import Mounts
from mipscope.core.audit.farm.portable import Translator
from mipscope.core.audit.reads import Reads
from mipscope.core.base.errors import InputError
from mipscope.core.base.tasks import drain, set_thread_limit
from mipscope.core.jobs.farm import Farm
from mipscope.operators.scene.files import start_empty
from mipscope.ui.cli.audit import open_input

REPORTS = "report.json", "report.csv", "report.html"
VIEWS = "--frames", "1-8", "--size", "128x128"
needs_a_shell = pytest.mark.only_if(os.name == "posix", reason="The program that openjd runs is a shell script")


def fly_over(count):
    """A camera that passes the quads one by one, and on its last frame looks at one that lies apart."""
    eye = camera(type="PERSP")
    for frame, place in (1, (0, 0, 1.6)), (7, (count - 1, 0, 1.2)), (8, (0, 5, 1.2)):
        eye.location = place
        eye.keyframe_insert("location", frame=frame)


def small_sign():
    """Its view is so easy on average that only verifying every view finds the one tile that a plan ruins."""
    pixels = flat((128, 128, 128), 128)
    pixels[66:90, 66:90] = (noise(6, 1) // 128 * 160 + 48).repeat(4, 0).repeat(4, 1)
    return pixels


def build_project(project):
    """Two scenes that share an image, with every kind of texture and path, and one scene that is broken."""
    images, scenes = project / "images", project / "scenes"
    scenes.mkdir(parents=True)
    start_empty()
    material = Nodes(file_image(images / "linked.png", detailed(64, 9))).material
    bpy.data.libraries.write(str(project / "library.blend"), {material}, fake_user=True)

    start_empty()
    packed, gone = file_image(images / "packed.png", smooth(64)), file_image(images / "gone.png", smooth(16))
    packed.pack()
    # No format holds colored noise, so its views stay the hardest, which the plans are first proved on.
    pictures = detailed(128, 0), detailed(128, 1), noise(64, seed=2), noise(64, seed=3), noise(64, seed=4)
    shown = [file_image(images / f"{index}.png", pixels) for index, pixels in enumerate(pictures)]
    leaf = Nodes(file_image(images / "leaf.png", smooth(64, 4))).cut_out()
    leaf.link(leaf.add("TexChecker").outputs[1], "Roughness")
    cut_short = file_image(images / "cut short.png", detailed(64, 7))
    for index, each in enumerate([*shown, packed, gone, leaf, blank_image(32), cut_short]):
        quad(each, at=(index, 0, 0))
    fly_over(10)
    save_blend(scenes / "a.blend")
    (images / "gone.png").unlink()
    (images / "cut short.png").write_bytes((images / "cut short.png").read_bytes()[:900])

    start_empty()
    with bpy.data.libraries.load(str(project / "library.blend"), link=True) as (there, here):
        here.materials = there.materials
    quad(here.materials[0])
    quad(bpy.data.images.load(str(images / "0.png")), at=(1, 0, 0))
    quad(file_image(images / "copy of 1.png", detailed(128, 1)), at=(2, 0, 0))
    quad(file_image(images / "sign.png", small_sign()), at=(0, 5, 0))
    fly_over(3)
    save_blend(scenes / "b.blend")
    (scenes / "c.blend").write_text("not a scene")
    start_empty()


def reports_in(folder):
    return {name: (folder / name).read_text("utf-8") for name in REPORTS}


def tasks_of(scenes, parts, rounds):
    shares = [("--scene", scene + 1, "--part", part + 1) for scene, part in product(range(scenes), range(parts))]
    tasks = [("measure", *share) for share in reversed(shares)]
    for number in range(1, rounds + 1):
        tasks += [("plan", "--round", number), *(("verify", "--round", number, *share) for share in shares)]
    return [*tasks, ("plan", "--round", rounds + 1), *(("explain", *share) for share in shares), ("report",)]


def write_rules(path, home, mount):
    rule = {"source_path_format": "POSIX", "source_path": str(home), "destination_path": str(mount)}
    path.write_text(json.dumps({"version": "pathmapping-1.0", "path_mapping_rules": [rule]}))
    return path


@pytest.mark.parametrize(("parts", "rounds"), [(1, 0), (3, 1), (2, 4)])
def test_tasks_on_workers_with_other_mounts_give_the_report_of_one_process(cli, tmp_path, monkeypatch, parts, rounds):
    monkeypatch.setattr(measure, "KEPT_SAMPLES", 14)  # as in a large batch: a scene alone keeps more than the whole
    monkeypatch.setattr(measure, "FEWEST_KEPT", 1)
    project = home = tmp_path / "home"
    build_project(home)
    asked = "audit", home / "scenes", *VIEWS, "--out", home / "report"
    code, _, _ = cli(*asked)
    expected = reports_in(home / "report")
    textures = json.loads(expected["report.json"])["textures"]
    assert code == 3 and sum(each["verdict"] == "not-measurable" for each in textures) == 2 and len(textures) == 13
    shutil.rmtree(home / "report")
    assert cli(*asked, "--farm", home / "job", "--farm-parts", parts, "--farm-rounds", rounds)[0] == 0
    for number, task in enumerate(tasks_of(3, parts, rounds)):
        mount = tmp_path.joinpath(*["mounts"] * (number % 3), f"worker {number}")
        mount.parent.mkdir(parents=True, exist_ok=True)
        project = project.rename(mount)
        os.utime(project / "images/0.png", (number, number))
        found = cli("farm", *task, project / "job")
        assert found[0] == (code if task == ("report",) else 0), found[2]
    assert reports_in(project / "report") == expected
    folder = JobFolder.at(project / "job", Mounts())
    searches = [Name("search", "plan", number + 1) for number in range(rounds + 1)]
    plans = [folder.read(each, folder.stamp(each)).plan for each in searches]
    assert plans[0] != plans[-1] or not rounds, "the first plan should fail, so that the steps really take turns"
    assert [each.read_bytes() for each in project.glob("job/steps/packed/*")] == [
        (project / "images/packed.png").read_bytes()
    ]
    for file in project.glob("job/steps/*.npz"):
        assert b"worker" not in zipfile.ZipFile(file).read(TABLE).replace(tmp_path.name.encode(), b"")


@needs_a_shell
def test_openjd_runs_the_template(cli, tmp_path):
    home, mount = tmp_path / "home", tmp_path / "mnt/the studio's"
    build_project(home)
    asked = "audit", home / "scenes/a.blend", home / "scenes/b.blend", *VIEWS, "--out", home / "report"
    assert cli(*asked)[0] == 0
    expected = reports_in(home / "report")
    shutil.rmtree(home / "report")
    job = tmp_path / "job"  # outside the project, so that only the rules tell where that is
    assert cli(*asked, "--farm", job, "--farm-rounds", 1)[0] == 0
    mount.parent.mkdir()
    home.rename(mount)
    program = tmp_path / "mipscope"
    program.write_text(f'#!/bin/sh\nexec {shlex.join(checkout.command_line())} "$@"\n')
    program.chmod(0o755)
    rules = write_rules(tmp_path / "rules.json", home, mount)
    options = "--job-param", f"Program={program}", "--path-mapping-rules", f"file://{rules}"
    done = subprocess.run([sys.executable, "-m", "openjd", "run", job / "template.json", *options], capture_output=True)
    assert done.returncode == 0, done.stdout.decode()[-3000:]
    assert reports_in(mount / "report") == expected


@needs_a_shell
def test_openjd_takes_a_job_of_thousands_of_scenes(cli, tmp_path):
    for number in range(3000):
        (tmp_path / f"{number}.blend").touch()
    assert cli("audit", tmp_path, "--out", tmp_path / "report", "--farm", tmp_path / "job", "--farm-parts", 2)[0] == 0
    asking = sys.executable, "-m", "openjd", "summary", tmp_path / "job/template.json", "--output", "json"
    summary = json.loads(subprocess.check_output(asking))
    assert summary["total_tasks"] == 5 * 6000 + 5


@pytest.fixture
def farm(scene, cli, tmp_path):
    """Runs a task of a small job that is measured already, and returns what it says if it fails."""
    quad(file_image(tmp_path / "wood.png", detailed(64)))
    camera()
    asked = save_blend(tmp_path / "a.blend"), "--size", "64x64", "--frames", "1-6", "--out", tmp_path / "report"

    def run(*task):
        if task == ("write",):
            code, _, said = cli("audit", *asked, "--farm", tmp_path / "job", "--farm-parts", 2, "--farm-rounds", 1)
        else:
            code, _, said = cli("farm", *task, tmp_path / "job")
        assert code == 0 or (code == 2 and said.count("\n") == 1), said
        return said if code else ""

    assert run("write") == run("measure") == run("measure", "--part", 2) == ""
    return run


def test_a_task_that_was_killed_runs_again(farm, tmp_path, monkeypatch, cli):
    def die(*_, **__):
        raise KeyboardInterrupt

    assert farm("plan") == ""
    before = {file: file.read_bytes() for file in (tmp_path / "job/steps").iterdir()}
    with monkeypatch.context() as patch:
        patch.setattr(np, "save", die)  # in the middle of a file
        assert cli("farm", "plan", tmp_path / "job")[0] == cli("farm", "verify", tmp_path / "job")[0] == 130
    assert {file: file.read_bytes() for file in (tmp_path / "job/steps").iterdir()} == before
    for task in tasks_of(1, 2, 1):
        assert farm(*task) == farm(*task) == ""
    assert farm("measure") == farm("plan") == farm("report") == ""  # later files still hold


def test_missing_foreign_and_damaged_files_are_named_with_their_task(farm, tmp_path):
    steps = tmp_path / "job/steps"
    assert "order-round1-scene1.npz" in (said := farm("verify")) and "`mipscope farm plan` with --round 1" in said
    assert "--part cannot be 3" in farm("measure", "--part", 3)
    assert "--round cannot be 2" in farm("verify", "--round", 2)
    assert "no path mapping rules" in farm("plan", "--path-mapping", tmp_path / "wood.png")
    second = steps / "stats-scene1-part2.npz"
    second.write_bytes(second.read_bytes()[:-100])
    assert "is damaged" in (said := farm("plan")) and "`mipscope farm measure` with --scene 1 --part 2" in said
    shutil.copy(steps / "stats-scene1-part1.npz", second)
    assert "of another job or task" in farm("plan")
    with zipfile.ZipFile(second, "w") as archive:
        archive.writestr(HEADER, '{"version": 1, "mipscope": "9.0"}')
    assert "another Mipscope (9.0)" in farm("plan")
    assert farm("measure", "--part", 2) == farm("plan") == farm("write") == ""
    assert "of another job or task" in farm("plan")
    (tmp_path / "job/template.json").write_text("mine")
    assert "not written by Mipscope" in farm("write")


def test_a_changed_image_or_scene_makes_later_files_stale(farm, tmp_path):
    assert farm("plan") == farm("verify") == farm("verify", "--part", 2) == ""
    file_image(tmp_path / "wood.png", detailed(64, 1))
    assert 'wood.png" has changed' in farm("verify")
    assert farm("measure") == ""
    assert 'stats-scene1-part2.npz" is out of date' in farm("plan")
    assert 'search-round1.npz" is out of date' in farm("plan", "--round", 2)
    assert farm("measure", "--part", 2) == farm("plan") == ""
    assert 'losses-round1-scene1-part1.npz" is out of date' in farm("plan", "--round", 2)
    bpy.context.scene.camera.location.z += 1
    save_blend(tmp_path / "a.blend")
    assert 'a.blend" has changed' in farm("verify")


@needs_a_shell
def test_a_job_is_the_same_under_another_name(scene, cli, tmp_path):
    quad(file_image(tmp_path / "wood.png", detailed(64)))
    camera()
    (tmp_path / "disk/jobs").mkdir(parents=True)
    (tmp_path / "jobs").symlink_to(tmp_path / "disk/jobs")
    asked = "audit", save_blend(tmp_path / "a.blend"), "--size", "64x64", "--out", tmp_path / "report"
    assert cli(*asked, "--farm", tmp_path / "jobs/night", "--farm-rounds", 0)[0] == 0
    assert not any(cli("farm", *task, tmp_path / "disk/jobs/night")[0] for task in tasks_of(1, 1, 0))
    assert "wood.png" in reports_in(tmp_path / "report")["report.csv"]


def test_a_task_that_is_killed_outright_leaves_no_step_half_done(farm, tmp_path):
    assert farm("plan") == ""
    before = {file: file.read_bytes() for file in (tmp_path / "job/steps").iterdir()}
    dying = "import numpy, os, runpy, sys; numpy.save = lambda *_, **__: os._exit(9); del sys.argv[0]; "
    dying += "runpy.run_path(sys.argv[0], run_name='__main__')"
    command = [sys.executable, "-c", dying, checkout.__file__, "farm", "plan", tmp_path / "job"]
    assert subprocess.run(command, capture_output=True).returncode == 9
    assert {file: file.read_bytes() for file in before} == before
    assert not any(farm(*task) for task in tasks_of(1, 2, 1)[2:])


def unchanged(value):
    return value


def test_damage_anywhere_in_a_file_is_noticed_or_harmless(tmp_path):
    path, rng = tmp_path / "file.npz", np.random.default_rng(0)
    write_archive(
        path, {}, (Reads(np.arange(900), np.float32(0.1), b"bytes"), {1: range(3), (2,): {np.inf}}), unchanged
    )
    whole, refusals = path.read_bytes(), 0
    for place in [*range(600), *range(len(whole) - 400, len(whole))]:
        damaged = bytearray(whole)
        damaged[place] ^= rng.integers(1, 256)
        path.write_bytes(damaged if place % 5 else whole[:place])
        try:
            with open_archive(path, "") as archive:
                reads, rest = archive.record(unchanged)
        except InputError:
            refusals += 1
            continue
        assert reads.lods.tolist() == list(range(900)) and reads[1:] == (np.float32(0.1), b"bytes")
        assert rest == {1: range(3), (2,): {np.inf}}
    assert refusals > 500


@pytest.mark.parametrize("kind", ["os.system", ".base.output.Path", ".base.output.write_text", "..ui.cli.main.main"])
def test_a_file_can_name_nothing_but_records(tmp_path, kind):
    write_archive(tmp_path / "sound.npz", {}, (), unchanged)
    with zipfile.ZipFile(tmp_path / "odd.npz", "w") as odd:
        odd.writestr(HEADER, zipfile.ZipFile(tmp_path / "sound.npz").read(HEADER))
        odd.writestr(TABLE, json.dumps([[kind, {}]]))
    with pytest.raises(InputError, match="damaged"), open_archive(tmp_path / "odd.npz", "") as archive:
        archive.record(unchanged)


@needs_a_shell
def test_a_job_from_windows_runs_on_other_systems():
    pairs = (PureWindowsPath("P:/Show"), Path("/mnt/show")), (PureWindowsPath("//nas/art"), Path("/art"))
    from_linux = Translator(PurePosixPath("/mnt/show/job"), Mounts(pairs), Path())  # for scenes saved on Windows
    assert from_linux.restored(from_linux.stored(Path("/mnt/show/a.png"))) == Path("/mnt/show/a.png")
    translator = Translator(PureWindowsPath(r"P:\Show\jobs\night"), Mounts(pairs), Path())
    for here, stored in ("/mnt/show/maps/a.png", r"..\..\maps\a.png"), ("/art/b.png", r"\\nas\art\b.png"):
        assert translator.stored(Path(here)).from_job == stored
        assert translator.restored(translator.stored(Path(here))) == PurePosixPath(here)
    assert translator.mounts.moved(r"p:\show\Maps\a.png") == "/mnt/show/Maps/a.png"
    assert translator.stored('"/mnt/show/a.png" and "/mnt/shows"') == r'"P:\Show\a.png" and "/mnt/shows"'


def test_views_that_are_not_verified_again_would_give_the_same_losses(cli, tmp_path):
    build_project(tmp_path)
    asked = tmp_path / "scenes", *VIEWS, "--out", tmp_path / "report"
    assert cli("audit", *asked, "--farm", tmp_path / "job", "--farm-rounds", 1)[0] == 0
    assert not any(cli("farm", *task, tmp_path / "job")[0] for task in tasks_of(3, 1, 1)[:-4])
    folder, name = JobFolder.at(tmp_path / "job", Mounts()), Name("search", "plan", 2)
    search, tour = folder.read(name, folder.stamp(name)), Farm(folder, partial(open_input, folder.request)).tour
    assert 0 < len(search.outcomes[-2].losses.views) < len(search.losses.views) == 16  # the last plan took some over
    afresh = drain(tour.verify(search.docket, search.plan, search.losses.views))
    set_thread_limit(0)
    assert (afresh.materials, afresh.maps) == (search.losses.materials, search.losses.maps)
    assert (afresh.worst.rank, afresh.first.rank) == (search.losses.worst.rank, search.losses.first.rank)
    assert {key: crop.rank for key, crop in afresh.crops.items()} == {
        key: crop.rank for key, crop in search.losses.crops.items()
    }


def test_a_job_takes_gltf_loose_images_and_rules_and_exports(scene, cli, tmp_path):
    home = tmp_path / "home"
    quad(file_image(home / "wood.png", detailed(64)))
    bpy.ops.export_scene.gltf(filepath=str(home / "apart.gltf"), export_format="GLTF_SEPARATE")
    bpy.ops.export_scene.gltf(filepath=str(home / "whole.glb"))
    file_image(home / "loose/stone.png", smooth(32))
    rules = '[[rule]]\nmatch = "stone"\nlock = true'
    (home / "rules.toml").write_text(rules)
    inputs = home / "apart.gltf", home / "whole.glb", home / "loose", "--rules", home / "rules.toml"
    asked = "audit", *inputs, "--distance", 4, "--size", "64x64", "--out", home / "report", "--export", home / "dds"

    def take_results(project):
        results = reports_in(project / "report"), {each.name: each.read_bytes() for each in project.glob("dds/*.dds")}
        shutil.rmtree(project / "report")
        shutil.rmtree(project / "dds")
        return results

    assert cli(*asked)[0] == 0
    expected = take_results(home)
    (home / "rules.toml").write_text("")
    assert cli(*asked, "--farm", home / "job", "--farm-rounds", 0)[0] == 0
    (home / "rules.toml").write_text(rules)  # after the job was written
    mount = home.rename(tmp_path / "mount")
    assert not any(cli("farm", *task, mount / "job")[0] for task in tasks_of(3, 1, 0))
    assert take_results(mount) == expected and len(expected[1]) == 3

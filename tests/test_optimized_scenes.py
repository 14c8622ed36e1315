"""The public scenes, optimized: judged by Khronos' validator, the reference transcoder, three.js and Godot."""

import json
import subprocess
from statistics import fmean

import checkout
import pytest
from engine_runs.godot import draw_in_godot
from engine_runs.programs import recent
from engine_runs.three import Model, draw_models, eyes_around_each, flips
from gltf_files import load, validator_errors

pytestmark = pytest.mark.standalone

SIZE, LIMIT = (320, 240), 0.03
# Other cameras, lights and shaders than the audit's see a little more. Decoding sRGB twice gives 0.57.
MOST_FLIP = 1.5 * LIMIT
# Godot averages an original's mips without decoding sRGB, which darkens them, and most where color meets clear black.
# Each halving that we make in its place adds 0.04 on the cut-out, where three.js sees 0.002 for both together.
MOST_IN_GODOT = 0.07
OTHERWISE_IN_GODOT = {
    "ship/dutch_ship_medium_1k.gltf": MOST_FLIP,
    "helmet/FlightHelmet.gltf": MOST_FLIP,
    "01_alpha_mask/01_alpha_mask.gltf": 0.1,
    "tree/scene.gltf": 0.15,
}
METERS = {
    "ship/dutch_ship_medium_1k.gltf": 12,
    "helmet/FlightHelmet.gltf": 0.5,
    "tree/scene.gltf": 1000,
    "town/ground/town_model.gltf": 100,
    "town/lamp/scene.gltf": 5,
    "01_alpha_mask/01_alpha_mask.gltf": 3,
    "09_texture_transform/09_texture_transform.gltf": 3,
    "12_orm_two_uvmaps/12_orm_two_uvmaps.gltf": 3,
    "13_texture_wrapping/13_texture_wrapping.gltf": 3,
}
SCENES = {checkout.ASSETS / "scenes" / name: meters for name, meters in METERS.items()}


def optimized(folder):
    from mipscope.ui.cli.main import main

    if not checkout.ASSETS.is_dir():
        pytest.skip(f"The public test assets are not in {checkout.ASSETS}; set MIPSCOPE_ASSETS")
    files = {scene: folder / f"{scene.parent.name}.glb" for scene in SCENES}
    for scene, out in files.items():
        views = "--distance", SCENES[scene], "--size", "{}x{}".format(*SIZE), "--report", out.with_suffix("")
        assert main(list(map(str, ["optimize", scene, "--out", out, *views]))) == 0
    return files


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    return optimized(tmp_path_factory.mktemp("standard"))


@pytest.fixture(scope="module")
def eyes(files):
    return {scene: own[:3] for scene, own in eyes_around_each(SCENES).items()}


def too_different(drawn, most):
    """`drawn` has each original, then its result."""
    pairs = zip(METERS, drawn[::2], drawn[1::2], strict=True)
    found = {name: round(fmean(flips(before, after)), 3) for name, before, after in pairs}
    return {name: flip for name, flip in found.items() if flip > most}


def test_the_validator_finds_no_new_error(files):
    pairs = zip(validator_errors(*files), validator_errors(*files.values()), strict=True)
    assert [after - before for before, after in pairs] == [set()] * len(files)


def test_each_is_within_its_limit(files):
    for file in files.values():
        look = json.loads((file.with_suffix("") / "report.json").read_text())["look"]
        assert (look["flip"] or 0) <= LIMIT and look["passes"], file


def test_the_reference_transcoder_accepts_every_texture(files, tmp_path):
    images = [image for file in files.values() for image in load(file).images() if image.startswith(b"\xabKTX")]
    assert len(images) >= 20
    names = [f"{index}.ktx2" for index in range(len(images))]
    for name, image in zip(names, images, strict=True):
        (tmp_path / name).write_bytes(image)
    result = subprocess.run([*recent("basisu"), "-validate", *names], cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode == 0 and "Success" in result.stdout, result.stdout[-2000:] + result.stderr


def test_three_js_draws_them_like_their_originals(files, eyes):
    models = [Model(path, eyes=eyes[scene]) for scene, file in files.items() for path in (scene, file)]
    assert too_different(draw_models(models, [], SIZE), MOST_FLIP) == {}


def test_godot_draws_them_like_their_originals(tmp_path, eyes):
    (tmp_path / "project.godot").touch()
    files = optimized(tmp_path)
    models = [(path, eyes[scene]) for scene, file in files.items() for path in (scene, file)]
    found = too_different(draw_in_godot(models, SIZE), 0)
    assert {name: flip for name, flip in found.items() if flip > OTHERWISE_IN_GODOT.get(name, MOST_IN_GODOT)} == {}

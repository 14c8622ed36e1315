"""Every role in every format that the Godot and three.js presets offer, drawn by that engine beside its source."""

import json
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pytest
from building import save_png, smooth
from engines import BACKGROUND, SIDE, Case, draw_with_godot, draw_with_three
from mipscope.core.export.presets import PRESETS
from mipscope.core.texture.formats import FORMATS
from mipscope.core.texture.image_files import write_png
from mipscope.ui.cli.main import main

pytestmark = pytest.mark.standalone

ENGINES = {"godot": draw_with_godot, "three.js": draw_with_three}
OFFERS = [
    (engine, container, format)
    for engine in ENGINES
    for container, formats in PRESETS[engine].containers.items()
    for format in ("auto", *formats)
]
TOLERANCE = 2.6  # mean steps of 255. BC2's four bits of alpha take 2.5; a wrong channel or curve takes 11 or more
ETC1S_TOLERANCE = 4.2  # its blocks have one hue each, which takes 3.8 on the steep colors of a small level
HEIGHT_STEP = 16  # of 65535: all the steps of the fine height map lie within four of 8 bits


class Sample(NamedTuple):
    role: str
    slot: str
    pixels: np.ndarray
    alpha: str = "opaque"
    repeat: int = 1


def samples():
    """By file name, from which export tells each one's role."""
    y, x = np.mgrid[:SIDE, :SIDE] / (SIDE - 1)
    color, gray = smooth(SIDE, cells=2) * 0.6 + 50, 50 + 190 * x[..., None]
    normal = np.dstack([x - 0.5, 0.5 - y, np.sqrt(1 - (x - 0.5) ** 2 - (y - 0.5) ** 2)]) * 127.5 + 127.5
    return {
        "wall_basecolor": Sample("color", "base-color", color),
        "far_basecolor": Sample("color", "base-color", color, repeat=4),
        "leaf_basecolor": Sample("cutout", "base-color", np.dstack([color / 4, 255 * (x > 0.5)]), "scissor"),
        "glass_basecolor": Sample("blend", "base-color", np.dstack([color, 20 + 200 * x]), "blend"),
        "wall_emission": Sample("color", "emission", color),
        "lamp_emission": Sample("hdr", "emission", color),
        "wall_normal": Sample("normal", "normal", normal),
        "wall_roughness": Sample("data", "roughness", gray),
        "wall_metallic": Sample("data", "metallic", gray),
        "wall_occlusion": Sample("data", "occlusion", gray),
        "wall_opacity": Sample("data", "alpha", gray, "blend"),
        "wall_height": Sample("data", "displacement", gray),
    }


SAMPLES = samples()


def as_bytes(pixels):
    return np.rint(pixels).astype(np.uint8)


def export(source, out, *options):
    """Return the manifest's entries by the source's stem."""
    assert main(["export", str(source), "--out", str(out), *map(str, options)]) == 0
    entries = json.loads((out / "mipscope-manifest.json").read_text("utf-8"))["outputs"]
    return {entry["name"].removesuffix(".png"): entry for entry in entries}


def case_for(name, file, folder):
    sample = SAMPLES[name]
    maps = {sample.slot: file}
    if sample.slot == "displacement":
        maps["base-color"] = folder / "stripes.png"
    return Case(maps, sample.alpha, repeat=sample.repeat)


def can_show(engine, name, format):
    """A format that the user chose may lack the alpha, and Godot's material has no opacity map."""
    sample = SAMPLES[name]
    if sample.role in ("cutout", "blend"):
        return FORMATS[format].channels == 4 and (sample.role == "cutout" or format != "bc1a")
    return engine != "godot" or sample.slot != "alpha"


def offered_cases(engine, container, format, folder):
    out = folder / f"{container}-{format}"
    options = "--preset", engine, "--container", container, "--format", format
    export(folder / "sources", out, *options)
    entries = export(folder / "hdr", out, *options, "--role", "hdr")
    assert {name: entry["role"] for name, entry in entries.items()} == {n: each.role for n, each in SAMPLES.items()}
    return {
        (container, format, name): case_for(name, out / entry["files"][0], folder)
        for name, entry in entries.items()
        if can_show(engine, name, "rgba8" if format == "auto" else entry["format"])
    }


def odd_cases(engine, folder):
    """A height map that only 16 bits can hold, and a picture in no whole number of blocks."""
    columns = np.tile(np.arange(SIDE), (SIDE, 1))[..., None]
    (folder / "odd").mkdir()
    write_png(folder / "odd/fine_height.png", (columns * HEIGHT_STEP).astype(np.uint16))
    coarse = case_for("wall_height", save_png(folder / "coarse.png", as_bytes(columns * 4)), folder)
    uneven = save_png(folder / "odd/uneven_basecolor.png", as_bytes(SAMPLES["wall_basecolor"].pixels[:30, :50]))
    cases = {("source", "fine_height"): coarse, ("source", "uneven_basecolor"): Case({"base-color": uneven})}
    for container in PRESETS[engine].containers:
        out = folder / f"odd-{container}"
        export(folder / "odd", out, "--preset", engine, "--container", container)
        fine = case_for("wall_height", out / f"fine_height.{container}", folder)
        cases[container, "fine_height"] = replace(fine, height=fine.height * 4 * 257 / HEIGHT_STEP)
        cases[container, "uneven_basecolor"] = Case({"base-color": out / f"uneven_basecolor.{container}"})
    return cases


def draw_everything(engine, folder):
    """Return the drawings by key: of the sources, of black maps, and of all that is exported."""
    stripes = 127 + 100 * np.sin(np.linspace(0, 6 * np.pi, SIDE, endpoint=False))
    save_png(folder / "stripes.png", as_bytes(np.tile(stripes[:, None], (SIDE, 1, 3))))
    black, cases = save_png(folder / "black.png", np.zeros((4, 4, 3), np.uint8)), odd_cases(engine, folder)
    for name, sample in SAMPLES.items():
        source = folder / ("hdr" if sample.role == "hdr" else "sources") / f"{name}.png"
        cases["source", name] = case_for(name, save_png(source, as_bytes(sample.pixels)), folder)
        cases["black", name] = case_for(name, black, folder)
    for offer in OFFERS:
        if offer[0] == engine:
            cases |= offered_cases(*offer, folder)
    return dict(zip(cases, ENGINES[engine](list(cases.values())), strict=True))


@pytest.fixture(scope="module")
def by_godot(tmp_path_factory):
    return draw_everything("godot", tmp_path_factory.mktemp("godot"))


@pytest.fixture(scope="module")
def by_three(tmp_path_factory):
    return draw_everything("three.js", tmp_path_factory.mktemp("three"))


@pytest.fixture
def drawn(request, engine):
    return request.getfixturevalue("by_godot" if engine == "godot" else "by_three")


def gap(first, second):
    assert not first.error and not second.error
    return np.abs(first.picture - second.picture).mean()


@pytest.mark.parametrize("engine", ENGINES)
def test_every_slot_shows_in_the_picture(drawn, engine):
    for name in SAMPLES:
        if can_show(engine, name, "rgba8"):
            assert gap(drawn["source", name], drawn["black", name]) > 4 * TOLERANCE, name
    leaf, lit = drawn["source", "leaf_basecolor"].picture, drawn["source", "wall_normal"].picture[..., 0]
    assert (leaf[:, : SIDE // 2] == BACKGROUND).all() and leaf[:, SIDE // 2 :].max() < 100
    assert lit[0, -1] > max(lit[0, 0], lit[-1, -1]) + 10  # green points up and red to the right, at the sun


@pytest.mark.parametrize(("engine", "container", "format"), OFFERS)
def test_an_exported_file_is_drawn_like_its_source(drawn, engine, container, format):
    ours = {key[2]: drawing for key, drawing in drawn.items() if key[:2] == (container, format)}
    assert len(ours) >= len(SAMPLES) - 3
    assert {name: each.error for name, each in ours.items() if each.error} == {}
    gaps = {name: gap(each, drawn["source", name]) for name, each in ours.items()}
    tolerance = ETC1S_TOLERANCE if format.startswith("etc1s") else TOLERANCE
    assert {name: round(each, 1) for name, each in gaps.items() if each > tolerance} == {}


@pytest.mark.parametrize("name", ["fine_height", "uneven_basecolor"])
@pytest.mark.parametrize(("engine", "container"), sorted({offer[:2] for offer in OFFERS}))
def test_fine_heights_and_uneven_sizes_are_drawn_like_their_sources(drawn, engine, container, name):
    assert gap(drawn[container, name], drawn["source", name]) < TOLERANCE

"""Blocks that are made for the mesh that wears them, and blocks that zip well. Pillow and the driver decode them."""

import building
import numpy as np
import pytest
import zstandard
from building import SQUARE, Nodes, file_image, flat, noise, quad
from driver import decode, parse
from exporting import blades, export_pixels, export_scene
from mipscope.core.base.tasks import drain, set_thread_limit
from mipscope.core.texture.codecs.blocks import as_blocks
from mipscope.core.texture.codecs.decode import decode_blocks
from mipscope.core.texture.codecs.encode import LevelEncoder, encode_levels
from mipscope.core.texture.codecs.filtered_fit import fit_goal
from mipscope.core.texture.codecs.goal import Goal
from mipscope.core.texture.codecs.line_fit import grid
from mipscope.core.texture.codecs.trial import round_trip_chosen
from mipscope.core.texture.formats import FORMATS
from mipscope.core.texture.importance import Importance
from PIL import Image
from pytest import approx

FILTERED = Importance(filtering=12.0)


def wood(side=128):
    """Brown blotches with some grain."""
    blotches = building.smooth(side, 1) * (0.5, 0.35, 0.2) + building.smooth(side, seed=1) * 0.1
    return (blotches + noise(side, 1) * 0.05 + noise(side, seed=2) * 0.01 + 20).astype(np.uint8)


def encoded(pixels, name, importance=None, rate=0.0):
    (blocks,) = drain(encode_levels([LevelEncoder(pixels, FORMATS[name], False, "balanced", importance, rate)], ""))
    return blocks


def decoded(pixels, name, importance=None, rate=0.0):
    return decode_blocks(encoded(pixels, name, importance, rate), FORMATS[name], False, pixels.shape[1] // 4)


def misses(pixels, name, importance=None, rate=0.0):
    channels = min(FORMATS[name].channels, pixels.shape[2])
    return decoded(pixels, name, importance, rate)[..., :channels].astype(float) - pixels[..., :channels]


def rms(values):
    return np.sqrt(np.mean(np.square(values)))


def blurred(values):
    for axis in 0, 1:
        values = (np.roll(values, 1, axis) + 2 * values + np.roll(values, -1, axis)) / 4
    return values


@pytest.mark.parametrize("name", ["bc1", "bc4", "bc5", "bc7"])
def test_less_error_is_left_after_filtering(name):
    plain, fitted = (misses(wood(), name, importance) for importance in (None, FILTERED))
    assert rms(as_blocks(fitted).mean(axis=(2, 3))) < 0.8 * rms(as_blocks(plain).mean(axis=(2, 3)))
    assert rms(blurred(fitted)) < 0.95 * rms(blurred(plain))
    assert rms(fitted) < 1.4 * rms(plain)


def test_a_fit_reports_the_error_that_its_colors_have():
    weights = np.random.default_rng(0).uniform(0.1, 1, (32, 32, 1)).astype(np.float32)
    goal = Goal(np.dstack([wood(32), flat((0,), 32)]), weights, (0.5, 1.0, 0.2, 1.0), 12.0)
    fit = fit_goal(goal, grid(3, (7, 7, 7)), 2)
    shares = np.array([0, 21, 43, 64])[(fit.indices[:, None] >> np.arange(0, 64, 4, dtype=np.uint64)) & np.uint64(3)]
    start, end = fit.endpoints[:, :1].astype(int), fit.endpoints[:, 1:].astype(int)
    colors = (start * (64 - shares[..., None]) + end * shares[..., None] + 32) >> 6  # as BC7 decodes
    errors = (colors - as_blocks(goal.rgba).reshape(-1, 16, 4)) * np.sqrt(as_blocks(weights).reshape(-1, 16, 1))
    expected = np.einsum("bic,ij,bjc,c->b", errors, goal.metric.coupling, errors, goal.channels)
    assert fit.errors == approx(expected, rel=1e-3)


@pytest.mark.parametrize("importance", [None, FILTERED])
def test_bc1_knows_how_its_endpoints_widen(importance):
    fives, sixes = np.arange(64) // 2, np.arange(64)
    colors = np.stack([fives << 3 | fives >> 2, sixes << 2 | sixes >> 4, fives << 3 | fives >> 2], axis=1)
    pixels = np.tile(np.stack([colors, colors[::-1]] * 2, axis=1).reshape(1, -1, 3), (4, 1, 1)).astype(np.uint8)
    assert not misses(pixels, "bc1", importance).any()


@pytest.mark.parametrize(("name", "mode"), [("bc1a", "RGBA"), ("bc2", "RGBA"), ("bc3", "RGBA"), ("bc5", "RGB")])
def test_decoding_rounds_where_pillow_rounds_down(name, mode):
    blocks = np.random.default_rng(0).integers(0, 256, (1024, FORMATS[name].block_bytes), np.uint8)
    theirs = np.array(Image.frombytes(mode, (128, 128), blocks.tobytes(), "bcn", int(name[2])), int)
    gaps = decode_blocks(blocks, FORMATS[name], False, 32)[..., : len(mode)] - theirs
    assert (gaps.min(), gaps.max()) == (0, 1)


@pytest.mark.parametrize("name", ["bc1", "bc7", "astc-6x6"])
def test_a_channel_that_is_read_alone_comes_back_better(name):
    pixels, only_green = noise(48), Importance((0.0, 1.0, 0.0, 1.0))
    format = FORMATS[name]
    every = np.arange(48 * 48 // format.block[0] ** 2)
    plain, weighed = (
        round_trip_chosen(LevelEncoder(pixels, format, False, "balanced", each), every)[..., 1] - 1.0 * pixels[..., 1]
        for each in (None, only_green)
    )
    assert rms(weighed) < 0.6 * rms(plain)


@pytest.mark.parametrize("name", ["bc1", "bc7"])
def test_texels_that_count_come_back_better(name):
    pixels, weights = wood(64), np.ones((64, 64), np.float32)
    pixels[::4], weights[::4] = noise(64)[::4], 1 / 32
    plain, weighed = (misses(pixels, name, each)[weights == 1] for each in (None, Importance(texels=weights)))
    assert rms(weighed) < 0.6 * rms(plain)


def test_a_trial_of_some_blocks_gives_what_the_file_holds():
    importance = Importance((0.5, 1.0, 0.2, 1.0), noise(64, 1)[..., 0] / np.float32(255), 12.0)
    chosen = np.arange(3, 256, 7)
    trial = round_trip_chosen(LevelEncoder(wood(64), FORMATS["bc7"], False, "balanced", importance), chosen)
    whole = decoded(wood(64), "bc7", importance)
    assert np.array_equal(*(as_blocks(each).reshape(256, -1)[chosen] for each in (trial, whole)))


@pytest.mark.parametrize("rate", [0.0, 50.0])
@pytest.mark.parametrize("name", ["bc3", "bc7"])
def test_clear_and_opaque_blocks_stay_so(name, rate):
    pixels = np.dstack([wood(256), blades(0)[..., 3]])
    pixels[:64, :, 3], pixels[64:128, :, 3] = 0, 255
    alpha = misses(pixels, name, FILTERED, rate)[..., 3]
    assert not alpha[:128].any()
    assert np.abs(alpha).max() < 16


def test_alpha_gets_a_line_of_its_own():
    pixels = np.dstack([wood(), building.smooth(128, 1, seed=3, cells=48)])
    blocks = encoded(pixels, "bc7", FILTERED)
    assert {0x10, 0x90, 0x20} <= set(blocks[:, 0] & np.where(blocks[:, 0] & 0x1F == 0x10, 0x9F, 0x3F))
    assert rms(blurred(misses(pixels, "bc7", FILTERED))) < 0.9 * rms(blurred(misses(pixels, "bc7")))


def exported(cli, folder, *options):
    (entry,) = export_scene(cli, folder, "--format", "bc1", *options).values()
    return decode(folder / "out" / entry["files"][0])[0][..., :3]


def test_a_scene_spends_nothing_on_channels_that_it_does_not_read(scene, cli, tmp_path):
    pixels = noise(64)
    nodes = Nodes(file_image(tmp_path / "maps.png", pixels, is_data=True))
    nodes.tree.links.remove(nodes.shader.inputs["Base Color"].links[0])
    quad(nodes.link(nodes.add("SeparateColor", nodes.texture.outputs["Color"]).outputs["Green"], "Roughness"))
    in_scene = exported(cli, tmp_path) - pixels
    loose = decode(export_pixels(tmp_path / "loose", pixels, format="bc1", role="data"))[0][..., :3] - pixels
    assert rms(in_scene[..., 1]) < 0.6 * rms(loose[..., 1])
    assert rms(loose[..., 0]) == approx(rms(loose[..., 1]), rel=0.15)


def test_a_scene_spends_little_on_texels_that_no_face_touches(scene, cli, tmp_path):
    pixels = wood(128)
    quad(file_image(tmp_path / "color.png", pixels), uvs=SQUARE * (1, 0.5))
    errors = exported(cli, tmp_path, "--rdo", 2) - pixels
    assert 1.5 * rms(errors[64:]) < rms(errors[:60]) < 10


def zipped_bytes(blocks):
    return len(zstandard.compress(bytes(blocks), 12))


@pytest.mark.parametrize(("name", "rate"), [("bc1", 40.0), ("bc5", 10.0), ("bc7", 10.0)])
def test_a_rate_saves_bytes_for_little_error(name, rate):
    pixels = wood(256)
    plain, cheaper, cheapest = (zipped_bytes(encoded(pixels, name, FILTERED, each)) for each in (0, rate, 4 * rate))
    assert cheapest < cheaper < 0.85 * plain
    assert rms(blurred(misses(pixels, name, FILTERED, rate))) < rms(blurred(misses(pixels, name, FILTERED))) + 0.5


def test_a_loose_file_zips_smaller_if_asked(tmp_path):
    plain = zipped_bytes(parse(export_pixels(tmp_path, wood(256), format="bc7")).levels[0])
    path = export_pixels(tmp_path, wood(256), format="bc7", rdo=2)
    assert zipped_bytes(parse(path).levels[0]) < 0.8 * plain
    assert rms(decode(path)[0][..., :3] - wood(256)) < 2.5


def test_a_rate_gives_the_same_blocks_on_any_number_of_threads():
    results = []
    for threads in 1, 0:
        set_thread_limit(threads)
        results.append(encoded(np.tile(wood(), (10, 2, 1)), "bc7", FILTERED, 3.0))
    assert np.array_equal(*results)

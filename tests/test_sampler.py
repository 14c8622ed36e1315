import itertools
from pathlib import Path

import numpy as np
import pytest
from mipscope.core import InputError, MipChain, Sampler, list_taps, sample
from mipscope.core.texture.sampling import plain
from mipscope.core.texture.sampling.filtering import filter_alike
from mipscope.core.texture.sampling.rows import Lookups
from mipscope.core.texture.sampling.settings import FILTERS, MODELS, WRAPS
from mipscope.core.texture.sampling.state import sampler_state
from mipscope.core.texture.sampling.texels import widen
from pytest import approx
from srgb import srgb_decoded

GPU = np.load(Path(__file__).parent / "data/nvidia-h100.npz")


def random_samples(count, seed, reach=2.5):
    rng = np.random.default_rng(seed)
    steps = rng.normal(size=(2, count, 2)) * 2 ** rng.uniform(-8, -1, (2, count, 1))
    return rng.uniform(-reach, reach, (count, 2)), *steps


def random_chain(width=37, height=20, seed=1):
    return MipChain.build(np.random.default_rng(seed).random((height, width, 4), np.float32), srgb=False)


@pytest.mark.parametrize("limit", [1, 2, 4, 8, 16])
def test_hardware_model_matches_a_real_gpu(limit):
    chain = MipChain.from_levels([GPU[f"noise_level{k}"] for k in range(9)])
    steps = GPU["probe_gradients"]
    result = sample(chain, GPU["probe_uv"], steps[:, :2], steps[:, 2:], Sampler(max_anisotropy=limit))
    assert np.abs(result.level - GPU[f"probe_lod_x{limit}"]).mean() < 0.03
    assert np.abs(result.color[:, 0] - GPU[f"probe_value_x{limit}"]).mean() < 0.5 / 255


def test_paired_taps_trace_the_gpus_kernel():
    column = np.zeros((256, 256), np.float32)
    column[:, 128] = 1
    stretch, offset = (
        each.ravel() for each in np.meshgrid(GPU["kernel_stretch"], GPU["kernel_offsets"], indexing="ij")
    )
    uv = np.stack([(128.5 + offset) / 256, np.full_like(offset, 0.5)], axis=1)
    result = sample(MipChain.build(column, srgb=False), uv, np.outer(stretch, (1 / 256, 0)), uv * 0 + (0, 1 / 256))
    assert np.abs(result.color[:, 0] - GPU["kernel_weights"].ravel()).max() < 0.006


def plainly(chain, inputs, sampler):
    colors, lods = zip(
        *(plain.sample_pixel(chain.levels, *each, sampler) for each in zip(*inputs, strict=True)), strict=True
    )
    return np.array(colors), np.array(lods)


@pytest.mark.parametrize("limit", [1, 4, 16])
def test_the_plain_sampler_matches_a_real_gpu(limit):
    chain = MipChain.from_levels([GPU[f"noise_level{k}"] for k in range(9)])
    levels = [level / 255 if level.dtype == np.uint8 else level for level in chain.levels]
    inputs = GPU["probe_uv"][:500], GPU["probe_gradients"][:500, :2], GPU["probe_gradients"][:500, 2:]
    colors, _ = plainly(MipChain.from_levels(levels), inputs, Sampler(max_anisotropy=limit))
    assert np.abs(colors[:, 0] - GPU[f"probe_value_x{limit}"][:500]).mean() < 0.55 / 255


@pytest.mark.parametrize("wraps", [*zip(WRAPS, WRAPS, strict=True), ("repeat", "clamp"), ("border", "mirror")])
@pytest.mark.parametrize(("name", "model"), list(itertools.product(FILTERS, MODELS)))
def test_the_kernels_match_the_plain_sampler(name, model, wraps):
    chain, inputs = random_chain(), random_samples(40 if name == "ewa" else 150, 2, reach=1.5)
    sampler = Sampler(name, 8, model, bias=0.3, min_lod=0.2, max_lod=3.6, wrap_u=wraps[0], wrap_v=wraps[1])
    result = sample(chain, *inputs, sampler)
    colors, lods = plainly(chain, inputs, sampler)
    assert result.color == approx(colors, abs=1e-3 if name == "ewa" else 1e-4)  # EWA's weights come from a table
    assert result.lod == approx(lods, abs=1e-4)


@pytest.mark.parametrize(("name", "model"), list(itertools.product(FILTERS, MODELS)))
def test_the_plain_sampler_agrees_on_points_lines_and_huge_footprints(name, model):
    chain, sampler = random_chain(), Sampler(name, model=model)
    ddx = np.array([(0, 0), (0.2, 0.1), (0.01, 0), (40, 3), (3 / 37, 0)])
    ddy = np.array([(0, 0), (0, 0), (0, 0.001), (-2, 9), (0, 3 / 20)])
    inputs = np.full((5, 2), (0.31, 0.77)), ddx, ddy
    assert sample(chain, *inputs, sampler).color == approx(plainly(chain, inputs, sampler)[0], abs=1e-3)


def test_hardware_lod_is_the_ellipse_by_singular_values():
    uv, ddx, ddy = random_samples(2000, 3)
    major, minor = np.linalg.svd(np.stack([ddx, ddy], axis=1) * (37, 20), compute_uv=False).T
    assert sample(random_chain(), uv, ddx, ddy, Sampler("trilinear")).lod == approx(np.log2(major), abs=1e-4)
    assert sample(random_chain(), uv, ddx, ddy).lod == approx(np.log2(np.maximum(minor, major / 16)), abs=1e-4)


@pytest.mark.parametrize(("name", "model"), list(itertools.product(FILTERS, MODELS)))
def test_listed_taps_add_up_to_the_color_and_the_reads(name, model):
    chain, sampler = random_chain(), Sampler(name, model=model)
    inputs = [each.astype(np.float32) for each in random_samples(25, 4)]
    result = sample(chain, *inputs, sampler)
    read, texels = (plain.nearest, 1) if name in ("nearest", "ewa") else (plain.bilinear, 4)
    for index, one in enumerate(zip(*inputs, strict=True)):
        taps = list_taps(chain, *one, sampler)
        color = sum(tap.weight * read(chain.levels[tap.level], np.array([tap.u, tap.v]), sampler) for tap in taps)
        assert color == approx(result.color[index], abs=1e-4)
        assert len(taps) * texels == result.reads[index]


@pytest.mark.parametrize("model", MODELS)
def test_a_face_on_wall_costs_what_trilinear_does(model):
    angles = np.linspace(0, 6, 50)
    ddx = np.stack([np.cos(angles), np.sin(angles)], axis=1) * 3 / 32
    assert set(sample(random_chain(32, 32), ddx, ddx, ddx[:, ::-1] * (-1, 1), Sampler(model=model)).reads) == {8}


@pytest.mark.parametrize("channels", [1, 2, 3, 4])
def test_srgb_is_decoded_before_filtering_and_alpha_is_not(channels):
    pixels = np.repeat(np.array([[[0], [200]]], np.uint8), channels, axis=2)
    color = sample(MipChain.build(pixels), [[0.5, 0.5]], [[0, 0]], [[0, 0]], Sampler("bilinear")).color[0]
    expected = [srgb_decoded(200 / 255) / 2] * channels
    if channels % 2 == 0:
        expected[-1] = 100 / 255
    assert color.dtype == np.float32
    assert color == approx(expected, abs=2e-5)


def test_far_coordinates_keep_their_precision():
    uv, ddx, ddy = random_samples(100, 5)
    assert sample(random_chain(), uv + 1e7, ddx, ddy).color == approx(
        sample(random_chain(), uv, ddx, ddy).color, abs=1e-4
    )


@pytest.mark.parametrize(("name", "wrap"), list(itertools.product(FILTERS, WRAPS)))
def test_wild_coordinates_give_colors_of_the_texture(name, wrap):
    rng = np.random.default_rng(6)
    wild = np.array([np.nan, np.inf, -np.inf, 0, -0.0, 1, -1e-9, 1e-30, 3e38, -3e38, 1e9, 0.5, 1 - 1e-8], np.float32)
    for size, model in zip([(1, 1), (5, 1), (2, 64), (37, 20)], itertools.cycle(MODELS)):
        sampler = Sampler(name, model=model, wrap_u=wrap, wrap_v=wrap, bias=float(rng.choice([-16, 0, 16])))
        result = sample(random_chain(*size), *rng.choice(wild, (3, 600, 2)), sampler)
        assert ((result.color >= 0) & (result.color <= 1.0001)).all()
        assert np.isfinite(result.lod).all()


def test_maps_that_share_their_taps_read_as_each_does_alone():
    chains, inputs = [random_chain(seed=seed) for seed in range(8)], random_samples(301, 7, reach=1)
    lookups = Lookups.empty(301)
    lookups[:][:] = np.concatenate(inputs, axis=1).T
    together = filter_alike([widen(chain) for chain in chains], lookups, sampler_state(Sampler(), 37, 20, 6))
    for chain, colors in zip(chains, together, strict=True):
        assert colors == approx(sample(chain, *inputs).color, abs=1e-6)


def test_no_samples():
    assert sample(random_chain(), *np.zeros((3, 0, 2))).color.shape == (0, 4)


@pytest.mark.parametrize(
    ("mistake", "words"),
    [
        (lambda: Sampler(filter="cubic"), "one of nearest"),
        (lambda: Sampler(max_anisotropy=17), "1 to 16"),
        (lambda: Sampler(bias=float("nan")), "bias"),
        (lambda: Sampler(min_lod=3, max_lod=1), "Swap"),
        (lambda: MipChain.build(np.zeros((4, 4, 5), np.uint8)), "1 to 4 channels"),
        (lambda: MipChain.build(np.zeros((4, 4), np.int64)), "uint8"),
        (lambda: MipChain.build(np.zeros((0, 4), np.uint8)), "sides from 1"),
        (lambda: MipChain.from_levels([np.zeros((4, 4)), np.zeros((3, 3))]), "Level 1"),
        (lambda: sample(random_chain(), np.zeros((3, 2)), np.zeros((2, 2)), np.zeros((3, 2))), "ddx"),
    ],
)
def test_mistakes_are_named(mistake, words):
    with pytest.raises(InputError, match=words):
        mistake()

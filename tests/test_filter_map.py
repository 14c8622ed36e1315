import json
import shutil
import subprocess
import sys

import driver
import filter_map_probe
import numpy as np
import pytest
from pytest import approx

on_linux = pytest.mark.only_if(sys.platform == "linux", reason="This takes Linux's shader compilers and drivers")


@pytest.fixture
def bake(cli, tmp_path):
    def baked(name="map.dds", *options):
        assert cli("bake", "filter-map", "--out", tmp_path / name, *options)[0] == 0
        return tmp_path / name

    return baked


@pytest.mark.parametrize(("name", "format", "size"), [("a.dds", "r8", 512), ("a.ktx2", "bc4", 64), ("a.dds", "bc4", 2)])
def test_levels_are_exact_and_match_the_contract(bake, name, format, size):
    path = bake(name, "--format", format, "--size", size)
    contract, levels = json.loads(path.with_suffix(".json").read_text()), driver.decode(path)
    assert (contract["version"], contract["size"], contract["levels"]) == (1, size, len(levels))
    for level, value in zip(levels, contract["level_values"], strict=True):
        assert np.abs(level[..., 0] - 16 * np.log2(len(level))).max() < 1e-3 and value == round(level[0, 0, 0])
    assert contract["bytes"] == sum(map(len, driver.parse(path).levels))


@pytest.mark.parametrize(("name", "format"), [("a.dds", "r8"), ("a.ktx2", "bc4")])
def test_the_glsl_reports_the_longer_derivative(bake, name, format):
    ratios = filter_map_probe.width_ratios(bake(name, "--format", format))
    assert ratios.min() > 0.9 and np.log2(ratios.max()) < 0.6


def test_the_glsl_checker_equals_numerical_integration(bake):
    steps = np.random.default_rng(1).uniform(-3, 3, (filter_map_probe.SIDE**2, 4))
    _, width, checker = filter_map_probe.run(bake(), steps)
    spots = steps[:, :2, None] + np.abs(steps[:, 2:3, None]) * np.linspace(-0.5, 0.5, 2001)
    assert checker == approx(0.5 - 0.5 * (1 - 2 * (np.floor(spots) % 2)).mean(axis=2).prod(axis=1), abs=3e-3)
    assert width == approx(np.abs(steps).max(axis=1), rel=1e-4)


@on_linux
@pytest.mark.skipif(not shutil.which("glslangValidator"), reason="glslangValidator is not installed")
def test_the_hlsl_compiles(bake, tmp_path):
    main = """Texture2D map; SamplerState state;
    float4 main(float2 uv : TEXCOORD0) : SV_Target {
        return filteredChecker(uv, filterMapWidth(map, state, uv)) + derivativeWidth(uv); }"""
    (tmp_path / "test.hlsl").write_text(bake().with_suffix(".hlsl").read_text() + main)
    command = ["glslangValidator", "-D", "-V", "-S", "frag", "-e", "main", "test.hlsl"]
    assert subprocess.run(command, cwd=tmp_path).returncode == 0


@on_linux
def test_the_wgsl_compiles(bake):
    main = """@group(0) @binding(0) var map: texture_2d<f32>; @group(0) @binding(1) var state: sampler;
    @fragment fn main(@location(0) uv: vec2<f32>) -> @location(0) vec4<f32> {
        return vec4<f32>(filteredChecker(uv, filterMapWidth(map, state, uv)) + derivativeWidth(uv)); }"""
    script = "import sys, wgpu.utils; wgpu.utils.get_default_device().create_shader_module(code=sys.stdin.read())"
    source = bake().with_suffix(".wgsl").read_text() + main
    done = [subprocess.run([sys.executable, "-c", script], input=each, text=True) for each in (source, source + "?")]
    assert [each.returncode for each in done] == [0, 1]


@pytest.mark.parametrize(("options", "words"), [("--out a.dds --size 500", "256"), ("--out a.png", ".ktx2")])
def test_mistakes(cli, tmp_path, monkeypatch, options, words):
    monkeypatch.chdir(tmp_path)
    code, _, said = cli("bake", "filter-map", *options.split())
    assert code == 2 and words in said and not list(tmp_path.iterdir())

"""Runs a baked filterMap's GLSL on an OpenGL driver. As a script: `python filter_map_probe.py MAP.dds`."""

import sys
from pathlib import Path

import driver
import numpy as np

SIDE = 64
MAIN = """
uniform sampler2D filterMap, gradients;
out vec4 color;
void main() {
    vec4 steps = texelFetch(gradients, ivec2(gl_FragCoord.xy) / 2, 0);
    vec2 lane = vec2(ivec2(gl_FragCoord.xy) & 1), uv = 0.3 + lane.x * steps.xy + lane.y * steps.zw;
    color = vec4(filterMapWidth(filterMap, uv), derivativeWidth(uv), filteredChecker(steps.xy, abs(steps.z)), 1);
}"""


def run(path, steps):
    """Return the three functions' results for (SIDE², 4) derivatives."""
    gl = driver.context()
    source = f"#version 330\n{path.with_suffix('.glsl').read_text()}{MAIN}"
    program = gl.program(vertex_shader=driver.FULLSCREEN, fragment_shader=source)
    program["gradients"] = 1
    gl.texture((SIDE, SIDE), 4, steps.astype("f4"), dtype="f4").use(1)
    driver.upload(driver.parse(path)).use(0)
    return driver.draw(program, (2 * SIDE, 2 * SIDE))[::2, ::2, :3].reshape(-1, 3).T


def width_ratios(path):
    """The reported width over the longer derivative, for footprints of every shape across the whole range."""
    rng, octaves = np.random.default_rng(0), np.log2(driver.parse(path).sizes[0][0])
    longer = 2 ** rng.uniform(-octaves, octaves, SIDE * SIDE)
    lengths = rng.permuted(np.stack([longer, longer * rng.random(SIDE * SIDE)], axis=1), axis=1)
    angles = rng.uniform(0, 2 * np.pi, lengths.shape)
    steps = np.stack([lengths * np.cos(angles), lengths * np.sin(angles)], axis=2).reshape(-1, 4)
    return run(path, steps)[0] / longer


if __name__ == "__main__":
    for name in sys.argv[1:]:
        ratios = width_ratios(Path(name))
        print(
            driver.context().info["GL_RENDERER"],
            name,
            f"least {ratios.min():.3f}, most {np.log2(ratios.max()):.3f} levels",
        )

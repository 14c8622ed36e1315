"""Draws a scene with a real OpenGL driver: `python opengl_render.py JOB.pickle RESULT.pickle`.

This is the peer of the frame benchmark and the independent renderer of the tests. It needs only numpy and
moderngl, so that it can run on another system's Mesa. `opengl_job.py` makes its input.
"""

import pickle
import sys
import time
from pathlib import Path
from typing import Any

import moderngl
import numpy as np

FRAMEBUFFER_SRGB, SRGB8_ALPHA8 = 0x8DB9, 0x8C43
VERTEX = """#version 330
uniform mat4 matrix;
in vec3 position;
in vec2 corner_uv;
out vec2 uv;
void main() { gl_Position = matrix * vec4(position, 1); uv = corner_uv; }"""
FRAGMENT = """#version 330
uniform sampler2D image;
in vec2 uv;
out vec4 color;
void main() { color = texture(image, uv); %s color.a = 1; }"""


def new_context() -> Any:
    backend = {"backend": "egl"} if sys.platform == "linux" else {}  # there, the default needs a screen
    return moderngl.create_standalone_context(require=330, **backend)


def upload(gl: Any, draw: dict[str, Any]) -> Any:
    levels = draw["levels"]
    texture = gl.texture(levels[0].shape[1::-1], 4, levels[0], internal_format=SRGB8_ALPHA8 if draw["srgb"] else None)
    texture.build_mipmaps()
    for index, level in enumerate(levels):
        texture.write(level, level=index)
    texture.repeat_x, texture.repeat_y = draw["repeats"]
    return texture


def prepare(gl: Any, draw: dict[str, Any]) -> tuple[Any, Any, bool]:
    test = f"if (color.a < {draw['cutoff']}) discard;" if draw["cutoff"] else ""
    program = gl.program(vertex_shader=VERTEX, fragment_shader=FRAGMENT % test)
    layout = [(gl.buffer(draw["vertices"]), "3f 2f", "position", "corner_uv")]
    return gl.vertex_array(program, layout, gl.buffer(draw["indices"])), upload(gl, draw), draw["culls_back"]


def render(gl: Any, draws: list[Any], view: dict[str, Any]) -> dict[str, Any]:
    width, height = view["size"]
    color = gl.texture((width, height), 4, internal_format=SRGB8_ALPHA8 if view["encodes"] else None)
    gl.framebuffer(color, gl.depth_renderbuffer((width, height))).use()
    for vertices, texture, _ in draws:
        vertices.program["matrix"].write(view["matrix"])
        texture.anisotropy = view["anisotropy"]
    seconds = []
    for _ in range(view["repeats"]):
        start = time.perf_counter()
        gl.clear()
        for vertices, texture, culls_back in draws:
            gl.enable_only(moderngl.DEPTH_TEST | moderngl.CULL_FACE * culls_back)
            texture.use()
            vertices.render()
        gl.finish()
        seconds.append(time.perf_counter() - start)
    return {"seconds": seconds, "shape": (height, width, 4), "pixels": color.read()}


def main(job_path: str, result_path: str) -> None:
    job = pickle.loads(Path(job_path).read_bytes())
    gl = new_context()
    gl.enable_direct(FRAMEBUFFER_SRGB)
    gl.front_face = "cw"  # the matrices put the top row first
    for draw in job["draws"]:
        draw["levels"] = [np.frombuffer(data, np.uint8).reshape(shape) for shape, data in draw["levels"]]
    draws = [prepare(gl, draw) for draw in job["draws"]]
    views = [render(gl, draws, view) for view in job["views"]]
    Path(result_path).write_bytes(
        pickle.dumps({"driver": f"{gl.info['GL_RENDERER']}, {gl.info['GL_VERSION']}", "views": views})
    )


if __name__ == "__main__":
    main(*sys.argv[1:])

"""Cycles as an independent judge of coverage, coordinates and true color. It rewires the open file's materials."""

import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import bpy
import numpy as np
import OpenImageIO as oiio
from mipscope.core.base.arrays import Array
from mipscope.core.scene.camera import Camera


def base_color(tree: Any) -> Any:
    """The output of the image node that the base color comes from, or of any."""
    images = [node for node in tree.nodes if node.type in ("TEX_IMAGE", "TEX_CHECKER")]
    return max(images, key=lambda node: node.label == "BASE COLOR").outputs["Color"]


def uv(tree: Any) -> Any:
    return tree.nodes.new("ShaderNodeTexCoord").outputs["UV"]


def adopt_camera(scene: Any, camera: Camera) -> None:
    """Give the scene a camera like one of ours, which must be a centered perspective."""
    lens = bpy.data.cameras.new("Adopted")
    lens.sensor_fit, lens.clip_end = "HORIZONTAL", 1e5
    lens.lens = camera.projection[0, 0] * lens.sensor_width / 2
    scene.camera = bpy.data.objects.new(lens.name, lens)
    scene.collection.objects.link(scene.camera)
    scene.camera.matrix_world = camera.to_world.T.tolist()
    scene.render.resolution_x, scene.render.resolution_y = camera.width, camera.height


def _emit(tree: Any, color: Any) -> None:
    nodes, link = tree.nodes, tree.links.new
    emission, clear, mix = (nodes.new(f"ShaderNode{kind}") for kind in ("Emission", "BsdfTransparent", "MixShader"))
    link(color, emission.inputs["Color"])
    shown = emission
    for cut in next(node.inputs["Alpha"].links for node in nodes if node.type == "BSDF_PRINCIPLED"):
        shown, step = mix, nodes.new("ShaderNodeMath")
        step.operation = "ROUND"
        link(cut.from_socket, step.inputs[0])
        for node, socket in zip((step, clear, emission), mix.inputs, strict=True):
            link(node.outputs[0], socket)
    link(shown.outputs[0], tree.get_output_node("CYCLES").inputs["Surface"])


def render_with_cycles(color_of: Callable[[Any], Any], samples: int = 1) -> Array:
    """Return RGBA, top row first: at pixel centers for one sample, else box-filtered."""
    scene = bpy.context.scene
    for material in bpy.data.materials:
        _emit(material.node_tree, color_of(material.node_tree))
        material.cycles.emission_sampling = "NONE"
    render, cycles = scene.render, scene.cycles
    render.engine, render.film_transparent, render.resolution_percentage = "CYCLES", True, 100
    render.image_settings.file_format, render.image_settings.color_mode = "OPEN_EXR", "RGBA"
    if hasattr(render, "use_texture_cache"):
        render.use_texture_cache = False  # it would read smaller copies
    cycles.samples, cycles.max_bounces, cycles.transparent_max_bounces = samples, 0, 128
    cycles.use_denoising = cycles.use_adaptive_sampling = False
    cycles.pixel_filter_type, cycles.filter_width = ("BOX", 1) if samples > 1 else ("GAUSSIAN", 0.01)
    with tempfile.TemporaryDirectory() as folder:
        render.filepath = str(Path(folder, "cycles.exr"))
        bpy.ops.render.render(write_still=True)
        return oiio.ImageBuf(render.filepath).get_pixels(oiio.FLOAT)


def interior(labels: Array) -> Array:
    """True where a pixel and its eight neighbors have the same label."""
    padded, (height, width) = np.pad(labels, 1, mode="edge"), labels.shape
    return np.all([padded[y : y + height, x : x + width] == labels for y in range(3) for x in range(3)], axis=0)

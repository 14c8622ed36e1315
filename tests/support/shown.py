"""What Blender shows of an image, as straight linear RGBA with row 0 at the bottom, and what we read of it."""

import tempfile
from pathlib import Path

import bpy
import numpy as np
import OpenImageIO as oiio
from building import Nodes, camera, quad
from mipscope.core.texture.mips.transfer import as_rgba, srgb_to_linear, to_linear


def ours(texture):
    assert not texture.fault
    pixels = texture.read()
    assert pixels.shape[:2] == (texture.height, texture.width)
    return as_rgba(to_linear(pixels, texture.srgb))


def in_memory(image):
    """`image.pixels` holds bytes as they are stored, and floats linear and premultiplied."""
    pixels = np.array(image.pixels[:]).reshape(image.size[1], image.size[0], 4)
    if image.colorspace_settings.is_data:
        return pixels
    color, alpha = pixels[..., :3], pixels[..., 3:]
    return np.dstack([color / alpha if image.is_float else srgb_to_linear(color), alpha])


def stage(image, size, **placing):
    """Set up a quad that fills the camera and emits the image through its alpha. Return the Image Texture node."""
    nodes = Nodes(image)
    nodes.texture.interpolation = "Closest"
    clear, emission = nodes.add("BsdfTransparent"), nodes.add("Emission", nodes.texture.outputs["Color"])
    mix = nodes.add("MixShader", nodes.texture.outputs["Alpha"], clear.outputs[0], emission.outputs[0])
    nodes.link(mix.outputs[0], nodes.tree.get_output_node("ALL").inputs["Surface"])
    quad(nodes, **placing).scale.y = size[1] / size[0]
    camera(size=size)
    return nodes.texture


def rendered():
    scene = bpy.context.scene
    render, cycles = scene.render, scene.cycles
    render.engine, render.film_transparent = "CYCLES", True
    render.image_settings.file_format, render.image_settings.color_mode = "OPEN_EXR", "RGBA"
    if hasattr(render, "use_texture_cache"):
        render.use_texture_cache = False
    cycles.samples, cycles.use_denoising, cycles.filter_width = 1, False, 0.01
    with tempfile.TemporaryDirectory() as folder:
        render.filepath = str(Path(folder, "cycles.exr"))
        bpy.ops.render.render(write_still=True)
        pixels = oiio.ImageBuf(render.filepath).get_pixels(oiio.FLOAT)[::-1]
    return np.dstack([pixels[..., :3] / np.maximum(pixels[..., 3:], 1e-9), pixels[..., 3]])

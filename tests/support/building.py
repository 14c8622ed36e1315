"""Small scenes for tests, and short ways to measure them."""

import bpy
import numpy as np
import OpenImageIO as oiio
from mipscope.core.base.tasks import drain
from mipscope.core.jobs.overlay import draw_overlays
from mipscope.core.render.settings import Shading
from mipscope.core.render.shading.visibility import see
from mipscope.core.scene.material import LIT
from mipscope.operators.lecture import props
from mipscope.operators.scene.shots import Shots
from PIL import Image
from srgb import srgb_decoded as srgb_decoded
from srgb import srgb_encoded as srgb_encoded

SQUARE = np.array([(0, 0), (1, 0), (1, 1), (0, 1)], float)


def noise(side, channels=3, seed=0):
    return np.random.default_rng(seed).integers(0, 256, (side, side, channels), np.uint8)


def smooth(side, channels=3, seed=0, cells=8):
    """Blotches that stay alike under any resampling."""
    bands = [Image.fromarray(band) for band in noise(cells, channels, seed).transpose(2, 0, 1)]
    return np.stack([band.resize((side, side), Image.Resampling.BICUBIC) for band in bands], axis=2)


def detailed(side, seed=0):
    """Gray noise in every octave, so that no mip level is smooth. Codecs hold gray well."""
    rng = np.random.default_rng(seed)
    octaves = (
        rng.normal(size=(side >> k,) * 2).repeat(1 << k, 0).repeat(1 << k, 1) for k in range(side.bit_length() - 2)
    )
    return np.uint8(np.clip(128 + 20 * sum(octaves), 0, 255))[..., None].repeat(3, axis=2)


def flat(color, width, height=None):
    return np.tile(np.array(color, np.uint8), (height or width, width, 1))


def save_png(path, pixels):
    """`pixels` has its top row first."""
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels[..., 0] if pixels.shape[2] == 1 else pixels).save(path, "PNG", compress_level=1)
    return path


def read_exr(path):
    return oiio.ImageBuf(str(path)).get_pixels(oiio.FLOAT)


def file_image(path, pixels, is_data=False):
    image = bpy.data.images.load(str(save_png(path, pixels)))
    if is_data:
        image.colorspace_settings.name = "Non-Color"
    return image


def blank_image(side, color=(0.5, 0.5, 0.5, 1), name="blank"):
    image = bpy.data.images.new(name, side, side, alpha=True)
    image.generated_color = color
    return image


class Nodes:
    """A material with an image on its base color, to be wired further."""

    def __init__(self, image):
        self.material, self.texture = props.textured_material(image.name, "ShaderNodeTexImage")
        self.texture.image = image
        self.tree = self.material.node_tree
        self.shader = self.tree.nodes["Principled BSDF"]

    def add(self, kind, *inputs, **properties):
        return add_node(self.tree, kind, *inputs, **properties)

    def link(self, output, socket):
        self.tree.links.new(output, self.shader.inputs[socket] if isinstance(socket, str) else socket)
        return self

    def at(self, output):
        return self.link(output, self.texture.inputs["Vector"])

    def cut_out(self, cutoff=0.5):
        return self.link(
            self.add("Math", self.texture.outputs["Alpha"], cutoff, operation="GREATER_THAN").outputs[0], "Alpha"
        )

    def blended(self):
        self.material.surface_render_method = "BLENDED"
        return self.link(self.texture.outputs["Alpha"], "Alpha")


def add_node(tree, kind, *inputs, **properties):
    node = tree.nodes.new(kind if kind.startswith("Node") else "ShaderNode" + kind)
    for name, value in properties.items():
        setattr(node, name, value)
    for socket, value in zip([each for each in node.inputs if each.enabled], inputs, strict=False):
        if isinstance(value, bpy.types.NodeSocket):
            tree.links.new(value, socket)
        elif value is not None:
            socket.default_value = value
    return node


def quad(material, size=1.0, at=(0, 0, 0), uvs=SQUARE, name="Quad"):
    """A square that faces +Z. `material` may be an image or Nodes."""
    material = Nodes(material) if isinstance(material, bpy.types.Image) else material
    corners = [(*(corner - 0.5) * size, 0) for corner in SQUARE]
    added = props.add_quad(bpy.context.scene, name, corners, uvs, getattr(material, "material", material))
    added.location = at
    return added


def camera(at=(0, 0, 5), turn=(0, 0, 0), size=(64, 64), name="Camera", **lens):
    """By default orthographic, one meter across, looking down."""
    scene = bpy.context.scene
    data = bpy.data.cameras.new(name)
    for key, value in ({"type": "ORTHO", "ortho_scale": 1} | lens).items():
        setattr(data, key, value)
    added = scene.camera = bpy.data.objects.new(name, data)
    added.location, added.rotation_euler = at, turn
    scene.collection.objects.link(added)
    scene.render.resolution_x, scene.render.resolution_y = size
    return added


def shot():
    (only,) = Shots(bpy.context.scene, extras=LIT)
    return only


def frame(shading=Shading(), layered=False):
    snapshot, view, _ = shot()
    return drain(see(snapshot, view, shading, layered))


def picture(name, shading=Shading()):
    return drain(draw_overlays(frame(shading), [name], shading, raw=True, tally=True))[0]


def values(name, **shading):
    return picture(name, Shading(**shading)).values


def save_blend(path):
    bpy.ops.wm.save_as_mainfile(filepath=str(path), copy=True)
    return path

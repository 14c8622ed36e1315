"""Gives a scene's materials a new, packed image in place of an old one. No source file is written."""

import tempfile
from pathlib import Path
from typing import Any, NamedTuple

import bpy

from ..core.base.arrays import Array
from ..core.base.errors import InputError
from ..core.base.output import safe_name
from ..core.export.settings import ImageChoices
from ..core.export.source import Source
from ..core.scene.texture import Texture
from ..core.texture.image_files import write_exr, write_png
from .scene.contents import materials_of, scene_objects
from .scene.images import image_path, read_image


def images_of(texture: Texture) -> list[Any]:
    """The images that still hold this texture; several if they load one file."""
    alike = (
        each for each in bpy.data.images if each.name_full == texture.name or image_path(each) == texture.file != ""
    )
    return [image for image in alike if texture in read_image(image)]


def _node_trees(scene: Any) -> list[Any]:
    trees = [material.node_tree for material in materials_of(scene_objects(scene)) if material.node_tree]
    for tree in trees:  # which grows by the groups that are found
        groups = {node.node_tree for node in tree.nodes if node.type == "GROUP" and node.node_tree}
        trees += groups.difference(trees)
    return trees


def swappable_nodes(scene: Any, texture: Texture) -> list[Any]:
    """The image nodes of the scene's materials that show this texture."""
    if texture.tile or texture.part:
        raise InputError(f'"{texture.title}" is one part of an image, which cannot be swapped alone. Edit its file')
    images = images_of(texture)
    nodes = [
        node for tree in _node_trees(scene) for node in tree.nodes if node.type == "TEX_IMAGE" and node.image in images
    ]
    if not nodes:
        raise InputError(f'No material shows "{texture.title}" as it was audited. Audit again')
    if not all(node.id_data.is_editable for node in nodes):
        raise InputError(f'"{texture.title}" is in a linked material. Make that local, or mend it in its own file')
    return nodes


class Replacement(NamedTuple):
    """An image file in memory. Making one is the slow part of a swap, and any thread may do it."""

    source: Source
    file_name: str
    data: bytes

    @classmethod
    def of(cls, source: Source, suffix: str, pixels: Array) -> "Replacement":
        """`pixels` are stored as the source's are."""
        is_float = pixels.dtype.kind == "f"
        file_name = safe_name(f"{source.stem}_{suffix}") + (".exr" if is_float else ".png")
        with tempfile.TemporaryDirectory() as folder:
            (write_exr if is_float else write_png)(Path(folder, file_name), pixels[::-1])
            return cls(source, file_name, Path(folder, file_name).read_bytes())


def _packed_image(replacement: Replacement) -> Any:
    texture, file_name = replacement.source.texture, replacement.file_name
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, file_name).write_bytes(replacement.data)
        image = bpy.data.images.load(str(Path(folder, file_name)))
        image.pack()
    image.filepath_raw = image.packed_files[0].filepath = f"//textures/{file_name}"
    image.colorspace_settings.name = "sRGB" if texture.srgb else "Linear Rec.709" if texture.is_color else "Non-Color"
    return image


def show_instead(scene: Any, nodes: list[Any], new: Any) -> None:
    """The old image stays in the file, so that nothing is lost. The overlay and the Export panel follow the new."""
    for node in nodes:
        if node.image.is_editable:
            node.image.use_fake_user = True
        for name in "image", "export_image":
            if getattr(scene.mipscope, name) == node.image.name:
                setattr(scene.mipscope, name, new.name)
        node.image = new


def swap_image(scene: Any, replacement: Replacement) -> Any:
    nodes = swappable_nodes(scene, replacement.source.texture)
    old, new = nodes[0].image, _packed_image(replacement)
    new.alpha_mode = "STRAIGHT" if old.alpha_mode == "PREMUL" else old.alpha_mode
    for name, _ in ImageChoices.options():
        setattr(new.mipscope, name, getattr(old.mipscope, name))
    show_instead(scene, nodes, new)
    return new

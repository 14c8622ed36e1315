"""A glTF file on its way to having new textures.

Blender's importer does not say which image is which, and refuses a file that requires an extension it lacks. So it is
shown a copy in which every image is a file of its own, and we know each again by its path.
"""

import io
import json
from collections.abc import Iterable, Mapping
from copy import deepcopy
from pathlib import Path
from urllib.parse import quote

from PIL import ExifTags, Image

from ...base.output import safe_name
from .document import IMAGE_KINDS, JPEG, Document, ImageFile, sources_of
from .editing import declare_extensions, point_at, prune, replace_image, settle_images
from .flat import replace_flat_maps
from .motion import (
    animated_materials,
    can_uncover_faces,
    overruled,
    played_together,
    sliding_materials,
    unplaced_materials,
)
from .reading import read_gltf
from .samplers import mip_readings, show_as_closest
from .slots import fill_stand_ins, foreign_images, image_of, may_renumber, slots_of
from .weight import Weight, weight_of
from .writing import write_gltf, written_bytes


def _one_texel() -> ImageFile:
    file = io.BytesIO()
    Image.new("RGB", (1, 1)).save(file, "PNG")
    return ImageFile(file.getvalue())


def _is_turned(file: ImageFile) -> bool:
    """Browsers obey a photograph's orientation tag. Blender and most engines do not."""
    if file.mime_type != JPEG:
        return False
    try:
        return Image.open(io.BytesIO(file.data)).getexif().get(ExifTags.Base.Orientation) in range(2, 9)
    except (OSError, Image.DecompressionBombError):  # the audit will name what is wrong with it
        return False


class Asset:
    def __init__(self, path: Path, is_from_blender: bool = False) -> None:
        self.document = document = read_gltf(path)
        self.weight = weight_of(document, sum(file.stat().st_size for file in document.files))
        self._may_renumber = may_renumber(document)
        self.foreign = foreign_images(document)  # which stay as they are
        settled = set(settle_images(document))
        self.flat = replace_flat_maps(document, settled)
        self.turned = {
            each for each in settled - self.flat if not is_from_blender and _is_turned(document.images[each])
        }
        self.ours = settled - self.flat - self.turned  # to replace
        self.spare = set(range(len(document.images))) - self.foreign - settled  # duplicates and fallbacks
        self.sliding = self._images_of(sliding_materials(document))
        # Faces may come to read other texels of these than Blender shows us.
        self.read_anywhere = self.sliding | self._images_of(animated_materials(document) | unplaced_materials(document))
        self.can_uncover_faces, self.reads_mips = can_uncover_faces(document), mip_readings(document)
        self._indices: dict[Path, int] = {}

    def _images_of(self, materials: set[int]) -> set[int | None]:
        return {image_of(self.document, slot) for slot in slots_of(self.document.json) if slot.material in materials}

    def index_of(self, file: str) -> int | None:
        """Which image a file of the copy is."""
        return self._indices.get(Path(file).resolve())

    def write_copy(self, folder: Path) -> Path:
        """Return the file for Blender to import."""
        document, content, indices = self.document, deepcopy(self.document.json), self._indices
        for index, (entry, file) in enumerate(zip(content.get("images", []), document.images, strict=True)):
            path = file.path
            if path is None or path.resolve() in indices:
                suffix = file.mime_type.replace("image/", ".") if file.mime_type in IMAGE_KINDS else ""
                path = folder / str(index) / (safe_name(document.image_name(index)).removesuffix(suffix) + suffix)
                path.parent.mkdir()
                path.write_bytes(file.data)
            entry.pop("bufferView", None)
            entry.update(uri=quote(path.resolve().as_posix(), safe="/:"), name=document.image_name(index))
            indices[path.resolve()] = index
        for texture in content.get("textures", []):
            if sources := sources_of(texture):
                point_at(texture, sources[0]["source"])
        for index, material in enumerate(content.get("materials", [])):
            material.setdefault("name", f"Material_{index}")  # the importer cannot animate one that has none
        fill_stand_ins(content)
        for sampler in content.get("samplers", []):
            show_as_closest(sampler)
        for index, (entry, data) in enumerate(zip(content.get("buffers", []), document.buffers, strict=True)):
            if data is not None:
                entry["uri"] = f"{index}.bin"
                (folder / entry["uri"]).write_bytes(data)
        if content.get("animations"):  # the importer would play only the first
            content["animations"] = [played_together(content["animations"]), *overruled(content["animations"])]
        content.pop("extensionsRequired", None)
        copy = folder / f"{document.path.stem}.gltf"
        copy.write_text(json.dumps(content))
        return copy

    def _with_images(self, images: Mapping[int, ImageFile]) -> Document:
        ours = self.document
        document = Document(ours.path, deepcopy(ours.json), ours.buffers, list(ours.images))
        for index, file in images.items():
            replace_image(document, index, file)
        if self._may_renumber:
            prune(document)
        else:  # an image that has lost its users keeps its place, with next to nothing in it
            for index in self.flat | self.spare:
                replace_image(document, index, _one_texel())
        declare_extensions(document)
        return document

    def bytes_without(self, images: Iterable[int], path: Path) -> int:
        return written_bytes(self._with_images(dict.fromkeys(images, _one_texel())), path)

    def write(self, path: Path, images: Mapping[int, ImageFile]) -> Weight:
        """Write it with these images in place of its own."""
        document = self._with_images(images)
        return weight_of(document, write_gltf(document, path))

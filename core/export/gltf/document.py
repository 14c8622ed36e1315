"""A glTF file in memory: its JSON as it was parsed, and the bytes of its buffers and images."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

Json = dict[str, Any]
Bytes = bytes | memoryview
KTX2, WEBP, PNG, JPEG = "image/ktx2", "image/webp", "image/png", "image/jpeg"
BASIS, DRACO = "KHR_texture_basisu", "KHR_draco_mesh_compression"
MESHOPT = "EXT_meshopt_compression", "KHR_meshopt_compression"
# For each kind of image: bytes near its start, and the extension through which a texture names it.
IMAGE_KINDS = {
    PNG: (b"\x89PNG", ""),
    JPEG: (b"\xff\xd8\xff", ""),
    WEBP: (b"WEBP", "EXT_texture_webp"),
    "image/avif": (b"ftypavif", "EXT_texture_avif"),
    KTX2: (b"\xabKTX 20", BASIS),
}
SOURCE_EXTENSIONS = tuple(extension for _, extension in IMAGE_KINDS.values() if extension)


class ImageFile(NamedTuple):
    data: Bytes
    path: Path | None = None  # if it lies beside the glTF file

    @property
    def nbytes(self) -> int:
        return len(self.data)

    @property
    def mime_type(self) -> str:
        """Empty for a kind that glTF does not know."""
        start = bytes(self.data[:12])
        return next((kind for kind, (signature, _) in IMAGE_KINDS.items() if signature in start), "")


@dataclass
class Document:
    path: Path
    json: Json
    buffers: list[Bytes | None]  # None for one that a decoder fills, as meshopt's does
    images: list[ImageFile]
    files: list[Path] = field(default_factory=list)  # all that it was read from

    def array(self, name: str) -> list[Json]:
        return self.json.get(name, [])

    def image_name(self, index: int) -> str:
        path, name = self.images[index].path, self.array("images")[index].get("name")
        return path.name if path else str(name or f"Image {index}")


def objects_in(value: Any, with_extras: bool = False) -> Iterator[Json]:
    """Every JSON object at any depth."""
    pending = [value]
    while pending:
        value = pending.pop()
        if isinstance(value, dict):
            yield value
            pending += [inner for key, inner in value.items() if with_extras or key != "extras"]
        elif isinstance(value, list):
            pending += value


def byte_ranges(json: Json) -> list[Json]:
    """The buffer views, and what extensions such as meshopt's describe in the same words."""
    return [each for each in objects_in(json) if "buffer" in each and "byteLength" in each]


def is_index(value: Any, count: int) -> bool:
    return type(value) is int and 0 <= value < count


def sources_of(texture: Json) -> list[Json]:
    """The objects through which a texture names an image, the plain one first."""
    extensions = texture.get("extensions", {})
    holders = [texture, *(extensions[name] for name in SOURCE_EXTENSIONS if name in extensions)]
    return [each for each in holders if "source" in each]

"""Gets the KTX2 textures of a glTF file past Blender's importer, as image files that the core then reads.

Before 5.3 the importer refuses KHR_texture_basisu, and from then on it decodes such images into pixels without a file.
"""

import json
import struct
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import quote

EXTENSION = "KHR_texture_basisu"
GLB_START = struct.Struct("<4s3I4s")  # the magic, version and length; the length and type of the JSON chunk


def _without_extension(gltf: Any, folder: Path) -> bytes:
    """The JSON with those images as plain sources, and with paths that hold from any folder."""
    for texture in gltf.get("textures", []):
        if basis := texture.get("extensions", {}).pop(EXTENSION, None):
            texture.setdefault("source", basis["source"])  # a fallback is nearer to the artist's image
    for names in gltf.get("extensionsUsed", []), gltf.get("extensionsRequired", []):
        names[:] = [name for name in names if name != EXTENSION]
    for each in gltf.get("buffers", []) + gltf.get("images", []):
        if "uri" in each and not each["uri"].startswith("data:"):
            each["uri"] = Path(quote(folder.as_posix(), safe="/:"), each["uri"]).as_posix()
    text = json.dumps(gltf).encode()
    return text + b" " * (-len(text) % 4)


def _rewritten(path: Path) -> list[bytes]:
    """The pieces of the copy, or none if the file needs no copy."""
    with path.open("rb") as file:
        magic, version, _, text_bytes, kind = GLB_START.unpack(file.read(GLB_START.size))
        if magic != b"glTF":
            file.seek(0)
        text = file.read(text_bytes if magic == b"glTF" else -1)
        if EXTENSION.encode() not in text:
            return []
        text, rest = _without_extension(json.loads(text), path.parent), file.read()
    if magic != b"glTF":
        return [text]
    return [GLB_START.pack(magic, version, GLB_START.size + len(text) + len(rest), len(text), kind), text, rest]


@contextmanager
def importable(path: Path) -> Iterator[Path]:
    """The file itself, or a temporary copy in which the extension's images are ordinary ones."""
    try:
        pieces = _rewritten(path)
    except (struct.error, ValueError, LookupError, TypeError, AttributeError):  # the importer will say what is wrong
        pieces = []
    if not pieces:
        yield path
        return
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder, path.name)
        with copy.open("wb") as file:
            file.writelines(pieces)
        yield copy

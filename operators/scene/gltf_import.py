"""Gets a glTF file's KTX2 textures and its packed geometry past Blender's importer.

Before 5.3 the importer refuses KHR_texture_basisu, and from then on it decodes such images into pixels without a file.
For Draco and meshopt it needs libraries that the bpy module and distributions' builds may lack.
"""

import json
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import quote

from ...core.export.gltf.document import BASIS, DRACO, MESHOPT, Document
from ...core.export.gltf.reading import read_gltf

EXTENSIONS = BASIS, DRACO, *MESHOPT


def _write_copy(document: Document, folder: Path) -> Path:
    """Its KTX2 images are ordinary sources, which the core then reads. Images that are files stay where they are."""
    content = document.json
    for texture in document.array("textures"):
        if "source" in (basis := texture.get("extensions", {}).pop(BASIS, {})):
            texture.setdefault("source", basis["source"])  # a fallback is nearer to the artist's image
    for names in content.get("extensionsUsed", []), content.get("extensionsRequired", []):
        names[:] = [name for name in names if name not in EXTENSIONS]
    for image in document.array("images"):
        if isinstance(image.get("uri"), str) and not image["uri"].startswith("data:"):
            image["uri"] = Path(quote(document.path.parent.as_posix(), safe="/:"), image["uri"]).as_posix()
    for index, data in enumerate(document.buffers):
        content["buffers"][index] = {"uri": f"{index}.bin", "byteLength": len(data or b"")}
        (folder / f"{index}.bin").write_bytes(data or b"")
    copy = folder / f"{document.path.stem}.gltf"
    copy.write_text(json.dumps(content))
    return copy


@contextmanager
def importable(path: Path) -> Iterator[Path]:
    """The file itself, or a temporary copy without those extensions."""
    data = path.read_bytes()
    named = {name for name in EXTENSIONS if name.encode() in data}
    del data
    if not named:
        yield path
        return
    document = read_gltf(path, with_images=False)
    if named != {BASIS}:
        from ...core.export.gltf.packed.geometry import unpack_geometry

        unpack_geometry(document)
    with tempfile.TemporaryDirectory() as folder:
        yield _write_copy(document, Path(folder))

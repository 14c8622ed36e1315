"""Gets a glTF file's KTX2 textures, glossiness and packed geometry past Blender's importer.

Before 5.3 the importer refuses KHR_texture_basisu, and from then on it decodes such images into pixels without a file.
For Draco and meshopt it needs libraries that the bpy module and distributions' builds may lack.
It bakes glossiness into a second image, which the file does not have.
"""

import json
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import quote

import bpy

from ...core.export.gltf.document import BASIS, DRACO, MESHOPT, Document
from ...core.export.gltf.reading import read_gltf

EXTENSIONS = BASIS, DRACO, *MESHOPT
SPECULAR_GLOSSINESS, GLOSSINESS = "KHR_materials_pbrSpecularGlossiness", "mipscope_glossiness"


def _withhold_glossiness(document: Document) -> None:
    """Extras become the imported material's properties."""
    for material in document.array("materials"):
        own = material.get("extensions", {}).get(SPECULAR_GLOSSINESS)
        if (
            isinstance(own, dict)
            and "specularGlossinessTexture" in own
            and isinstance(material.setdefault("extras", {}), dict)
        ):
            material["extras"][GLOSSINESS], own["glossinessFactor"] = own.get("glossinessFactor", 1), 0


def wire_glossiness() -> None:
    """After the import: roughness is 1 less the factor times the alpha of the specular color's image."""
    for material in (each for each in bpy.data.materials if isinstance(each.get(GLOSSINESS), int | float)):
        nodes, links = material.node_tree.nodes, material.node_tree.links
        for image in [each for each in nodes if each.type == "TEX_IMAGE" and each.label == "SPECULAR COLOR"]:
            math = nodes.new("ShaderNodeMath")
            math.operation = "MULTIPLY_ADD"
            math.inputs[1].default_value, math.inputs[2].default_value = -material[GLOSSINESS], 1
            links.new(image.outputs["Alpha"], math.inputs[0])
            links.new(
                math.outputs[0], next(each for each in nodes if each.type == "BSDF_PRINCIPLED").inputs["Roughness"]
            )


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
    named = {name for name in (*EXTENSIONS, SPECULAR_GLOSSINESS) if name.encode() in data}
    del data
    if not named:
        yield path
        return
    document = read_gltf(path, with_images=False)
    _withhold_glossiness(document)
    if named & {DRACO, *MESHOPT}:
        from ...core.export.gltf.packed.geometry import unpack_geometry

        unpack_geometry(document)
    with tempfile.TemporaryDirectory() as folder:
        yield _write_copy(document, Path(folder))

"""The changes that we make to a document. Textures and images keep their indices until `prune`."""

import hashlib
from copy import deepcopy

from .document import IMAGE_KINDS, SOURCE_EXTENSIONS, Document, ImageFile, Json, objects_in, sources_of
from .slots import ALPHA_ONLY, COLOR, DATA, foreign_images, image_of, slots_of


def point_at(texture: Json, image: int, extension: str = "") -> None:
    """Make this its only image. Fallbacks in other formats go."""
    others = {name: part for name, part in texture.pop("extensions", {}).items() if name not in SOURCE_EXTENSIONS}
    texture.pop("source", None)
    if extension:
        others[extension] = {"source": image}
    else:
        texture["source"] = image
    if others:
        texture["extensions"] = others


def _copy_of(entries: list[Json], index: int) -> int:
    entries.append(deepcopy(entries[index]))
    return len(entries) - 1


def settle_images(document: Document) -> dict[int, str]:
    """Give each picture one image, or two if it is read as color and as data, since a KTX2 file is one or the other.

    Return the kind of each image that is ours to replace.
    """
    foreign, textures = foreign_images(document), document.array("textures")
    found = [(slot, image_of(document, slot)) for slot in slots_of(document.json)]
    ours = [(slot, image) for slot, image in found if image is not None and image not in foreign]
    digests = [hashlib.sha256(image.data).digest() for image in document.images]
    colors = {digests[image] for slot, image in ours if slot.kind == COLOR}
    images: dict[tuple[bytes, str], int] = {}
    settled: dict[tuple[int, str], int] = {}
    for slot, image in ours:
        kind, texture = slot.kind, slot.info["index"]
        if kind == ALPHA_ONLY:  # alpha is the same in both
            kind = COLOR if digests[image] in colors else DATA
        if (digests[image], kind) not in images:
            is_taken = image in images.values()
            images[digests[image], kind] = _copy_of(document.array("images"), image) if is_taken else image
            if is_taken:
                document.images.append(ImageFile(document.images[image].data))
        if (texture, kind) not in settled:
            settled[texture, kind] = _copy_of(textures, texture) if texture in settled.values() else texture
        slot.info["index"], target = settled[texture, kind], images[digests[image], kind]
        point_at(textures[slot.info["index"]], target, _extension_for(document.images[target]))
    return {image: kind for (_, kind), image in images.items()}


def _extension_for(file: ImageFile) -> str:
    return IMAGE_KINDS[file.mime_type][1] if file.mime_type else ""


def replace_image(document: Document, index: int, file: ImageFile) -> None:
    document.images[index] = file
    for texture in document.array("textures"):
        if any(holder["source"] == index for holder in sources_of(texture)):
            point_at(texture, index, _extension_for(file))


def _keep(document: Document, name: str, users: list[Json], key: str) -> list[int]:
    """Keep the entries of one array that these users name under `key`, and return their old indices."""
    kept = sorted({each[key] for each in users})
    new_indices = {old: new for new, old in enumerate(kept)}
    for each in users:
        each[key] = new_indices[each[key]]
    document.json[name] = [document.array(name)[index] for index in kept]
    if not kept:
        del document.json[name]  # glTF allows no empty list
    return kept


def prune(document: Document) -> None:
    """Remove the textures, images and buffer views that nothing uses any more. See `may_renumber`."""
    _keep(document, "textures", [slot.info for slot in slots_of(document.json)], "index")
    holders = [holder for texture in document.array("textures") for holder in sources_of(texture)]
    document.images = [document.images[index] for index in _keep(document, "images", holders, "source")]
    _keep(document, "bufferViews", [each for each in objects_in(document.json) if "bufferView" in each], "bufferView")


def declare_extensions(document: Document) -> None:
    """An image format is required as soon as one texture has no fallback for it."""
    textures = document.array("textures")
    without_fallback = [each for each in textures if "source" not in each]
    for key, needing in ("extensionsUsed", textures), ("extensionsRequired", without_fallback):
        needed = [name for name in SOURCE_EXTENSIONS if any(name in each.get("extensions", {}) for each in needing)]
        kept = [name for name in document.json.pop(key, []) if name in needed or name not in SOURCE_EXTENSIONS]
        if kept or needed:
            document.json[key] = list(dict.fromkeys(kept + needed))

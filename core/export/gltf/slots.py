"""Who uses a glTF file's textures: the material slots that we follow, and whatever else might."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from .document import SOURCE_EXTENSIONS, Document, Json, is_index, objects_in, sources_of

COLOR, DATA, ALPHA_ONLY = "color", "data", "alpha"
# The slots that we follow, by the object of a material that holds them.
FOLLOWED_SLOTS = {
    "": {"normalTexture": DATA, "occlusionTexture": DATA, "emissiveTexture": COLOR},
    "pbrMetallicRoughness": {"baseColorTexture": COLOR, "metallicRoughnessTexture": DATA},
    "KHR_materials_anisotropy": {"anisotropyTexture": DATA},
    "KHR_materials_clearcoat": dict.fromkeys(
        ("clearcoatTexture", "clearcoatRoughnessTexture", "clearcoatNormalTexture"), DATA
    ),
    "KHR_materials_diffuse_transmission": {
        "diffuseTransmissionTexture": ALPHA_ONLY,
        "diffuseTransmissionColorTexture": COLOR,
    },
    "KHR_materials_iridescence": {"iridescenceTexture": DATA, "iridescenceThicknessTexture": DATA},
    "KHR_materials_pbrSpecularGlossiness": {"diffuseTexture": COLOR, "specularGlossinessTexture": COLOR},
    "KHR_materials_sheen": {"sheenColorTexture": COLOR, "sheenRoughnessTexture": ALPHA_ONLY},
    "KHR_materials_specular": {"specularColorTexture": COLOR, "specularTexture": ALPHA_ONLY},
    "KHR_materials_transmission": {"transmissionTexture": DATA},
    "KHR_materials_volume": {"thicknessTexture": DATA},
}
# Not every Blender's importer wires up these slots. So it is shown one that reads the same channels, if that is free.
STAND_INS = {
    "iridescenceTexture": ("KHR_materials_clearcoat", "clearcoat", 1),
    "iridescenceThicknessTexture": ("KHR_materials_clearcoat", "clearcoatRoughness", 1),
    "diffuseTransmissionTexture": ("KHR_materials_sheen", "sheenRoughness", 1),
    "diffuseTransmissionColorTexture": ("KHR_materials_sheen", "sheenColor", [1, 1, 1]),
}
# These name textures only as materials do, images only as textures do, and buffer views only by that word.
KNOWN_EXTENSIONS = re.compile(
    "|".join(SOURCE_EXTENSIONS)
    + r"|KHR_materials_\w+|(KHR|EXT)_meshopt_compression|EXT_mesh_gpu_instancing"
    + r"|KHR_(animation_pointer|draco_mesh_compression|lights_punctual|mesh_quantization|texture_transform|xmp_json_ld)"
)
TEXTURE_WORDS = re.compile(r"tex(?!coord)|map$|maps$|^index$", re.IGNORECASE)
IMAGE_WORDS = re.compile(r"image|source", re.IGNORECASE)


class Slot(NamedTuple):
    material: int
    holder: Json
    name: str
    kind: str

    @property
    def info(self) -> Any:
        """glTF's textureInfo."""
        return self.holder[self.name]


def _is_fallback(material: Json, name: str, kind: str) -> bool:
    """Data that only an engine without the material's extension reads. The importer leaves it out."""
    extensions = material.get("extensions", {})
    if "KHR_materials_unlit" in extensions:
        return kind == DATA
    return "KHR_materials_pbrSpecularGlossiness" in extensions and name == "metallicRoughnessTexture"


def _lacks_stand_in(material: Json, name: str) -> bool:
    if name not in STAND_INS:
        return False
    extension, stem, _ = STAND_INS[name]
    holder = material["extensions"].get(extension, {})
    return not isinstance(holder, dict) or f"{stem}Texture" in holder


def slots_of(json: Json) -> Iterator[Slot]:
    for index, material in enumerate(json.get("materials", [])):
        holders = {"": material, "pbrMetallicRoughness": material.get("pbrMetallicRoughness")}
        for key, holder in (holders | material.get("extensions", {})).items():
            for name, kind in FOLLOWED_SLOTS.get(key, {}).items():
                is_filled = isinstance(holder, dict) and name in holder
                if is_filled and not (_is_fallback(material, name, kind) or _lacks_stand_in(material, name)):
                    yield Slot(index, holder, name, kind)


def fill_stand_ins(json: Json) -> None:
    """For the copy that Blender imports."""
    for slot in [each for each in slots_of(json) if each.name in STAND_INS]:
        extension, stem, factor = STAND_INS[slot.name]
        holder = json["materials"][slot.material]["extensions"].setdefault(extension, {})
        holder.update({f"{stem}Texture": slot.info, f"{stem}Factor": factor})


def image_of(document: Document, slot: Slot) -> int | None:
    sources = sources_of(document.array("textures")[slot.info["index"]])
    return sources[0]["source"] if sources else None


def _unknown_parts(json: Json) -> Iterator[Any]:
    """The contents of extras, and of the extensions that we do not know."""
    for each in objects_in(json):
        yield each.get("extras")
        yield [part for name, part in each.get("extensions", {}).items() if not KNOWN_EXTENSIONS.fullmatch(name)]


def _numbers_under(words: re.Pattern[str], parts: Any, count: int) -> set[int]:
    """The indices that stand under such keys, alone or in lists."""
    values = [value for each in objects_in(parts, True) for key, value in each.items() if words.search(key)]
    for value in values:
        if isinstance(value, list):
            values += value
    return {value for value in values if is_index(value, count)}


def foreign_textures(document: Document) -> set[int]:
    """The textures that something we do not follow may use. One that no slot names is there for such a user."""
    textures, slots = document.array("textures"), list(slots_of(document.json))
    followed = {id(slot.info) for slot in slots}
    others = [each for each in objects_in(document.array("materials")) if id(each) not in followed]
    found = {each["index"] for each in others if is_index(each.get("index"), len(textures))}
    found |= _numbers_under(TEXTURE_WORDS, list(_unknown_parts(document.json)), len(textures))
    found |= set(range(len(textures))) - {slot.info["index"] for slot in slots}
    found |= {index for index, each in enumerate(textures) if each.get("extensions", {}).keys() - {*SOURCE_EXTENSIONS}}
    return found


def foreign_images(document: Document) -> set[int]:
    """The images that must stay as they are, for the same reason."""
    textures, count = document.array("textures"), len(document.images)
    named = [{holder["source"] for holder in sources_of(texture)} for texture in textures]
    found = {image for index in foreign_textures(document) for image in named[index]}
    found |= _numbers_under(IMAGE_WORDS, list(_unknown_parts(document.json)), count)
    return found | (set(range(count)) - set().union(*named))


def may_renumber(document: Document) -> bool:
    """False if something that we cannot read may hold the index of a texture, an image or a buffer view."""
    names = {name for each in objects_in(document.json) for name in each.get("extensions", {})}
    return all(map(KNOWN_EXTENSIONS.fullmatch, names)) and not foreign_images(document)

"""What a glTF file's samplers say, beyond what Blender's importer keeps of it."""

from collections import defaultdict

from .document import Document, Json, is_index
from .slots import image_of, slots_of

NEAREST, LINEAR = 9728, 9729  # OpenGL's codes; as a `minFilter`, neither reads mips


def show_as_closest(sampler: Json) -> None:
    """An engine draws hard squares if `magFilter` is NEAREST. The importer sees that only if `minFilter` is too."""
    if sampler.get("magFilter") == NEAREST:
        sampler["minFilter"] = NEAREST


def mip_readings(document: Document) -> dict[int | None, set[bool]]:
    """For each image, whether the samplers that read it read its mips."""
    samplers, found = document.array("samplers"), defaultdict(set)
    for slot in slots_of(document.json):
        index = document.array("textures")[slot.info["index"]].get("sampler")
        sampler = samplers[index] if is_index(index, len(samplers)) else {}
        found[image_of(document, slot)].add(sampler.get("minFilter") not in (NEAREST, LINEAR))
    return found

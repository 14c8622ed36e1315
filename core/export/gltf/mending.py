"""Takes out what Blender's exporter leaves invalid, and what its own importer then refuses."""

from .document import Document, Json, objects_in
from .editing import prune
from .slots import may_renumber, slots_of


def morphing_nodes(document: Document) -> list[Json]:
    morphs = [any("targets" in each for each in objects_in(mesh)) for mesh in document.array("meshes")]
    return [node for node in document.array("nodes") if "mesh" in node and morphs[node["mesh"]]]


def _drop_idle_weights(document: Document) -> None:
    """The animation of shape keys stays when a modifier has taken the keys."""
    nodes, morphing = document.array("nodes"), set(map(id, morphing_nodes(document)))

    def is_idle(target: Json) -> bool:
        return target["path"] == "weights" and id(nodes[target["node"]]) not in morphing

    for clip in document.array("animations"):
        clip["channels"] = [each for each in clip["channels"] if not is_idle(each["target"])]
    if clips := [clip for clip in document.json.pop("animations", []) if clip["channels"]]:
        document.json["animations"] = clips


def _drop_unmapped_textures(document: Document) -> None:
    """A material keeps its textures even if none of its meshes has the UVs for them."""
    primitives = (each for mesh in document.array("meshes") for each in mesh["primitives"])
    mapped = {(each.get("material"), name) for each in primitives for name in each["attributes"]}
    worn = {material for material, _ in mapped}
    unmapped = [
        slot
        for slot in slots_of(document.json)
        if slot.material in worn and (slot.material, f"TEXCOORD_{slot.info.get('texCoord', 0)}") not in mapped
    ]
    may_prune = may_renumber(document)
    for slot in unmapped:
        del slot.holder[slot.name]
    if unmapped and may_prune:
        prune(document)


def mend_export(document: Document) -> None:
    _drop_idle_weights(document)
    _drop_unmapped_textures(document)

"""Takes out what Blender's exporter writes twice, or leaves so invalid that its own importer refuses it."""

from .document import Document, Json, objects_in
from .editing import prune
from .slots import may_renumber, slots_of

INSTANCE_NAME = "GN Instance"
AT_REST = {"translation": [0, 0, 0], "rotation": [0, 0, 0, 1], "scale": [1, 1, 1]}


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


def _empty_twin_instances(document: Document) -> None:
    """Asked for instances, it also adds those that it has written otherwise: particles, and the mesh of a text."""
    nodes, meshes, accessors = map(document.array, ("nodes", "meshes", "accessors"))

    def likeness(node: Json, placing: Json) -> tuple[float, ...]:
        """Its place, and the number and the bounds of its vertices."""
        numbers = [value for key, rest in AT_REST.items() for value in placing.get(key, rest)]
        for primitive in meshes[node["mesh"]]["primitives"]:
            positions = accessors[primitive["attributes"]["POSITION"]]
            numbers += [positions["count"], *positions["min"], *positions["max"]]
        return tuple(round(each, 4) for each in numbers)

    for parent in nodes:
        children = [nodes[index] for index in parent.get("children", []) if "mesh" in nodes[index]]
        written = {likeness(each, each) for each in children if each.get("name") != INSTANCE_NAME}
        if "mesh" in parent:
            written.add(likeness(parent, AT_REST))
        for child in children:
            if child.get("name") == INSTANCE_NAME and likeness(child, child) in written:
                del child["mesh"]


def _drop_unmapped_textures(document: Document) -> list[str]:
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
    return list(dict.fromkeys(document.array("materials")[slot.material].get("name", "") for slot in unmapped))


def mend_export(document: Document) -> list[str]:
    """Return the names of the materials that lose textures by it."""
    _drop_idle_weights(document)
    _empty_twin_instances(document)
    return _drop_unmapped_textures(document)

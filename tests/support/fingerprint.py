"""A digest of the open file's data, apart from Mipscope's own settings. It also runs inside a real Blender."""

import bpy


def _values(block):
    plain = (each for each in block.bl_rna.properties if each.type not in ("POINTER", "COLLECTION"))
    skipped = "session_uid", "tag", "users", "pixels", "has_data", "bindcode", "is_runtime_data"
    values = (
        getattr(block, each.identifier) for each in plain if each.identifier not in skipped and not each.is_readonly
    )
    return [repr(tuple(value) if hasattr(value, "foreach_get") else value) for value in values]


def fingerprint():
    bpy.context.view_layer.update()
    data = bpy.data
    found = {
        "names": [sorted(getattr(data, kind).keys()) for kind in ("scenes", "objects", "cameras", "images", "texts")]
    }
    for scene in data.scenes:
        found[f"scene {scene.name}"] = (
            _values(scene),
            _values(scene.render),
            repr(scene.camera),
            len(scene.timeline_markers),
        )
    for each in data.objects:
        found[f"object {each.name}"] = _values(each), each.select_get(), [repr(s.material) for s in each.material_slots]
    for mesh in data.meshes:
        found[f"mesh {mesh.name}"] = mesh.attributes.keys(), [tuple(vertex.co) for vertex in mesh.vertices[:50]]
    for material in data.materials:
        nodes = material.node_tree.nodes if material.node_tree else ()
        found[f"material {material.name}"] = _values(material), [_values(node) for node in nodes]
    for image in data.images:
        found[f"image {image.name}"] = image.filepath, image.is_dirty, image.colorspace_settings.name, image.alpha_mode
    return repr(found)

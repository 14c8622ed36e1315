"""Scales the selection's UV islands to one texel density."""

from typing import TYPE_CHECKING, Any

import bpy

from ..core.base.errors import InputError
from ..core.base.tasks import Job, Progress
from ..core.base.words import counted
from .jobs import JobOperator
from .settings import meters_per_unit, shading_of

if TYPE_CHECKING:
    from ..core.scene.material import Use


def _measured_uses(target: Any, wanted: str) -> dict[int, "Use"]:
    """By material slot, the image that the overlay would show, where it lies on a UV map."""
    from ..core.render.shading.choice import wanted_node
    from .scene.reader import SceneReader

    reader = SceneReader()
    nodes = [wanted_node(reader.material(slot.material), wanted) for slot in target.material_slots]
    uses = {slot: node[0] for slot, node in enumerate(nodes) if node and node[0].is_measurable}
    return {slot: use for slot, use in uses.items() if use.coordinates.source == "uv" and not use.texture.tile}


def _match(target: Any, wanted: str, density: float, only_selected: bool, meters: float) -> int:
    """Return the number of faces whose UVs were scaled."""
    import numpy as np

    from ..core.render.uv_scaling import matched_uvs
    from .scene.meshes import bulk

    mesh, uses = target.data, _measured_uses(target, wanted)
    triangles, faces = (
        bulk(mesh.loop_triangles, "loops", 3, np.uint32),
        bulk(mesh.loop_triangle_polygons, "value", 1, np.int32),
    )
    vertices = bulk(mesh.loops, "vertex_index", 1, np.int32)[triangles]
    positions = bulk(mesh.vertices, "co", 3, np.float32) @ np.array(target.matrix_world)[:3, :3].T * meters
    slots, count = bulk(mesh.polygons, "material_index", 1, np.int32)[faces], 0
    is_open = bulk(mesh.polygons, "select", 1, bool)[faces] if only_selected else np.ones(len(faces), bool)
    for layer in mesh.uv_layers:
        texels = np.zeros(len(target.material_slots) + 1)  # in a square unit of this layer's UVs, by slot
        for slot, use in uses.items():
            if use.coordinates.uv_map == layer.name or (not use.coordinates.uv_map and layer.active_render):
                stretch = abs(np.linalg.det(np.reshape(use.coordinates.matrix, (3, 4))[:2, :2]))
                texels[slot] = use.texture.width * use.texture.height * stretch
        per_triangle, uv = texels.take(slots, mode="clip"), bulk(layer.uv, "vector", 2, np.float32)
        chosen = is_open & (per_triangle > 0) & np.isfinite(uv[triangles]).all(axis=(1, 2))
        if chosen.any():
            corners, own = triangles[chosen], vertices[chosen]
            uv[corners] = matched_uvs(uv[corners], positions[own], own, per_triangle[chosen], density)
            # In Blender 4.3, writing to `layer.uv` would also change the copy that undo keeps.
            mesh.attributes[layer.name].data.foreach_set("vector", uv.ravel())
            count += len(np.unique(faces[chosen]))
    mesh.update()
    return count


class MIPSCOPE_OT_match_density(JobOperator):
    """Scale the UV islands of the selected objects, or in Edit Mode of the selected faces, to one texel density.
    A tiling texture follows; one that was painted for these UVs must be baked again"""

    bl_idname, bl_label = "mipscope.match_density", "Match Texel Density"
    bl_options = {"UNDO"}
    __annotations__ = {
        "density": bpy.props.FloatProperty(
            name="Texels/m", description="0 takes the overlay's target", min=0, options={"SKIP_SAVE"}
        ),
        "image": bpy.props.StringProperty(
            name="Image", description="Whose texels count; by default the overlay's", options={"SKIP_SAVE"}
        ),
    }

    def start(self, context: Any) -> Job[Any]:
        yield Progress(self.bl_label, 1.0)

    def finish(self, context: Any, result: Any) -> None:
        shading, meters = shading_of(context.scene), meters_per_unit(context.scene.unit_settings)
        density, is_editing = self.density or shading.density_target, context.mode == "EDIT_MESH"
        chosen = context.objects_in_mode if is_editing else context.selected_objects
        targets = {each.data: each for each in chosen if each.type == "MESH" and each.data.is_editable}
        if is_editing:
            bpy.ops.object.mode_set(mode="OBJECT")
        count = sum(
            _match(each, self.image or shading.texture, density, is_editing, meters) for each in targets.values()
        )
        if is_editing:
            bpy.ops.object.mode_set(mode="EDIT")
        if not count:
            raise InputError("No selected face shows such an image through its UVs. Select a textured mesh")
        self.report({"INFO"}, f"Scaled the UVs of {counted(count, 'face')} to {density:.4g} texels/m")

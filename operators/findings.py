"""Takes the user to a finding: its objects, its worst place, and the faces that bleed."""

from typing import Any

import bpy
from mathutils import Matrix, Vector

from .latest_audit import Latest
from .lecture.operators import look_through_camera
from .preview_switch import show_preview
from .scene.unkeyed import go_to_frame
from .settings import meters_per_unit

VIEWPORT_SENSOR = 72  # millimeters across the viewport's long side


def select_users(context: Any, finding: Any) -> list[Any]:
    names, layer = {name for _, name, _ in finding.case.users}, context.view_layer
    users = [each for each in layer.objects if each.name_full in names and each.visible_get()]
    for each in layer.objects:
        each.select_set(each in users)
    layer.objects.active = users[0] if users else layer.objects.active
    return users


def _aim_at(context: Any, camera: Any, pixel: tuple[int, int]) -> None:
    """Look at a pixel of the view from the same eye, so that the same mip levels are read."""
    space = context.area.spaces.active
    to_world, region = Matrix(camera.to_world.tolist()), space.region_3d
    across, down = camera.projection[0, 0], camera.projection[1, 1]
    x, y = (2 * pixel[0] / camera.width - 1) / across, (1 - 2 * pixel[1] / camera.height) / down
    eye, turn = to_world.translation, to_world.to_quaternion()
    if camera.is_perspective:
        turn = (turn @ Vector((x, y, -1))).to_track_quat("-Z", "Y")
        space.lens = min(250, VIEWPORT_SENSOR / 2 * min(across, down))
        # The view then orbits the place itself.
        is_hit, hit, *_ = context.scene.ray_cast(context.evaluated_depsgraph_get(), eye, turn @ Vector((0, 0, -1)))
        distance = (hit - eye).length if is_hit else max(context.scene.mipscope.audit.distance, 1)
        space.clip_end = max(space.clip_end, 2 * distance)
    else:
        eye, distance = eye + turn @ Vector((x, y, 0)), space.lens / min(across, down) / (VIEWPORT_SENSOR / 2)
    region.view_perspective = "PERSP" if camera.is_perspective else "ORTHO"
    region.view_distance, region.view_rotation = distance, turn
    region.view_location = eye + turn @ Vector((0, 0, -distance))


def _jump_to(context: Any, view: Any, pixel: tuple[int, int]) -> None:
    scene, camera = context.scene, view.camera
    if view.frame != scene.frame_current:
        go_to_frame(scene, view.frame)
    place = 0.5, 0.5
    if scene.camera and scene.camera.name == camera.name:
        look_through_camera(context)
        place = pixel[0] / camera.width, pixel[1] / camera.height
    elif context.area and context.area.type == "VIEW_3D":
        _aim_at(context, camera, pixel)
    listing = context.window_manager.mipscope
    scene.mipscope.split, listing.close_up_at, listing.use_close_up = place[0], place, True


def show_finding(listing: Any, context: Any) -> None:
    """Called when a row is clicked."""
    audit, finding = Latest.audit, Latest.active_finding(context)
    if audit is None or finding is None:
        return
    if image := next((each for each in bpy.data.images if each.name_full == finding.texture.name), None):
        context.scene.mipscope.export_image = image.name
    if context.mode == "OBJECT":
        select_users(context, finding)
    if place := audit.worst_place(finding):
        show_preview(context.scene, "recommended", None)
        _jump_to(context, place.view, place.middle)
    else:
        listing.use_close_up = False
    if not bpy.app.background:  # Blender keeps no step for a list, so undoing a cure would undo the click too
        bpy.ops.ed.undo_push(message="Show Texture")


class MIPSCOPE_OT_show_bleeding(bpy.types.Operator):
    """Step back until this image's UV islands bleed, and mark where in the Bleed overlay"""

    bl_idname, bl_label = "mipscope.show_bleeding", "Show Bleed"

    @classmethod
    def poll(cls, context: Any) -> bool:
        return _has_bleed(cls, context)

    def execute(self, context: Any) -> set[str]:
        finding, settings = Latest.active_finding(context), context.scene.mipscope
        assert finding is not None
        show_preview(context.scene, "recommended", None)
        settings.overlay, settings.slot, settings.image = "bleed", "image", finding.texture.name
        onset = next(fault.figures["distance"] for fault in finding.faults if fault.kind == "bleed")
        if onset and context.region_data and context.region_data.view_perspective == "PERSP":
            far = 2 * onset / meters_per_unit(context.scene.unit_settings)  # where that level is read alone
            context.region_data.view_distance = max(context.region_data.view_distance, far)
        return {"FINISHED"}


def _has_bleed(operator: Any, context: Any) -> bool:
    operator.poll_message_set("Choose a texture whose islands bleed")
    finding = Latest.active_finding(context)
    return bool(finding and finding.case.bleed)


def select_faces(mesh: Any, chosen: Any) -> None:
    import numpy as np

    from .scene.meshes import bulk

    corners = np.repeat(chosen, bulk(mesh.polygons, "loop_total", 1, np.int32))
    for elements, key in (mesh.vertices, "vertex_index"), (mesh.edges, "edge_index"):
        selected = np.zeros(len(elements), bool)
        selected[bulk(mesh.loops, key, 1, np.int32)[corners]] = True
        elements.foreach_set("select", selected)
    mesh.polygons.foreach_set("select", chosen)


def _select_bleeding(target: Any, texture: Any, mask: Any) -> int:
    """Faces are matched by where their UVs lie, which holds under any modifier."""
    import numpy as np

    from .scene.meshes import face_uvs
    from .scene.reader import SceneReader

    reader, chosen = SceneReader(), np.zeros(len(target.data.polygons), bool)
    for slot, holder in enumerate(target.material_slots):
        for use in (use for use in reader.material(holder.material).uses if use.texture == texture):
            uv, slots = face_uvs(target.data, use.coordinates.uv_map)
            matrix = np.reshape(use.coordinates.on_tile(texture.tile).matrix, (3, 4))
            uv = np.nan_to_num(uv @ matrix[:2, :2].T + matrix[:2, 3])
            column, row = np.minimum(uv % 1 * mask.shape[::-1], np.subtract(mask.shape[::-1], 1)).astype(np.intp).T
            chosen |= (slots == slot) & mask[row, column] & ((np.floor(uv) == 0).all(axis=1) | (not texture.tile))
    select_faces(target.data, chosen)
    return int(chosen.sum())


class MIPSCOPE_OT_select_bleeding(bpy.types.Operator):
    """Select the faces of the UV islands that bleed, and enter Edit Mode"""

    bl_idname, bl_label = "mipscope.select_bleeding", "Select Faces"
    bl_options = {"UNDO"}

    @classmethod
    def poll(cls, context: Any) -> bool:
        return _has_bleed(cls, context)

    def execute(self, context: Any) -> set[str]:
        finding = Latest.active_finding(context)
        assert finding and finding.case.bleed
        if context.mode != "OBJECT":
            bpy.ops.object.mode_set(mode="OBJECT")
        meshes = [each for each in select_users(context, finding) if each.type == "MESH" and each.data.is_editable]
        count = sum(_select_bleeding(each, finding.texture, finding.case.bleed.mask) for each in meshes)
        if not count:
            self.report({"ERROR"}, "Those faces are hidden, linked or changed since the audit. Run it again")
            return {"CANCELLED"}
        context.view_layer.objects.active = meshes[0]
        context.tool_settings.mesh_select_mode = False, False, True
        bpy.ops.object.mode_set(mode="EDIT")
        self.report({"INFO"}, f"Selected {count} faces")
        return {"FINISHED"}

"""The operators of filterMaps and filter widths."""

from dataclasses import replace
from typing import Any

import bpy

from ..core.base.errors import InputError
from ..core.base.tasks import Job, Progress
from ..core.render.checker.contract import FilterMap
from ..core.render.settings import WidthBake
from .editors import show_in_editor
from .jobs import FolderJobOperator, JobOperator, folder_property
from .render import camera_shots
from .settings import record_from, shading_of


def _contract(scene: Any) -> FilterMap:
    return FilterMap(int(scene.mipscope.filter_map.size), scene.mipscope.filter_map.format)


class MIPSCOPE_OT_bake_filter_map(FolderJobOperator):
    """Write a filterMap with its JSON contract and GLSL, HLSL and WGSL functions"""

    bl_idname, bl_label = "mipscope.bake_filter_map", "Bake filterMap"
    __annotations__ = {"directory": folder_property()}

    def start(self, context: Any) -> Job[Any]:
        from ..core.jobs.bake import bake_filter_map

        contract = _contract(context.scene)
        return bake_filter_map(
            contract, self.folder() / f"filter-map-{contract.size}.{context.scene.mipscope.filter_map.container}"
        )

    def finish(self, context: Any, result: Any) -> None:
        self.report({"INFO"}, f"Wrote {result[0]}, with its contract and shaders")


class MIPSCOPE_OT_filter_map_strip(JobOperator):
    """Create an image with the filterMap's levels side by side"""

    bl_idname, bl_label = "mipscope.filter_map_strip", "Strip to Image"
    bl_options = {"UNDO"}

    def start(self, context: Any) -> Job[Any]:
        from ..core.present.width_map import filter_map_strip

        contract = _contract(context.scene)
        yield Progress(self.bl_label, 0.0)
        return filter_map_strip(contract)

    def finish(self, context: Any, result: Any) -> None:
        from .pictures import result_image

        show_in_editor("IMAGE_EDITOR", image=result_image("Mipscope filterMap", result, is_data=True))


def _width_image(name: str, widths: Any) -> Any:
    """Packed, so that it is saved with the file. Where there is no width it is 0."""
    import numpy as np

    from .pictures import result_image

    image = result_image(name, np.nan_to_num(np.atleast_3d(widths)), is_data=True, replaces=False)
    image.pack()
    return image


def _active_mesh(context: Any) -> Any:
    active = context.view_layer.objects.active
    if active is None or active.type != "MESH":
        raise InputError("No mesh is active. Click the object first")
    return active


class MIPSCOPE_OT_bake_widths(JobOperator):
    """Create a float image of the checker's filter widths, as the camera sees them"""

    bl_idname, bl_label = "mipscope.bake_widths", "Bake Filter Widths"
    bl_options = {"UNDO"}

    def start(self, context: Any) -> Job[Any]:
        from ..core.jobs.bake import bake_widths

        settings = record_from(context.scene.mipscope.width_bake, WidthBake)
        settings = replace(settings, object=_active_mesh(context).name_full) if settings.space == "uv" else settings
        (shot,) = camera_shots(self, context.scene, overlay="filter-width")
        return bake_widths(shot, shading_of(context.scene), settings)

    def finish(self, context: Any, result: Any) -> None:
        image = _width_image("Filter Widths", result.widths)
        show_in_editor("IMAGE_EDITOR", image=image)
        self.warn(result.notes)
        self.report({"INFO"}, f'Baked "{image.name}"')


def _checker_node(material: Any) -> Any:
    nodes = material.node_tree.nodes if material and material.node_tree else ()
    return next(
        (node for node in nodes if node.type == "TEX_CHECKER" and any(each.is_linked for each in node.outputs)), None
    )


class MIPSCOPE_OT_add_filtered_checker(JobOperator):
    """Create an anti-aliased checker in place of the active material's Checker Texture, or in a new material"""

    bl_idname, bl_label = "mipscope.add_filtered_checker", "Add Filtered Checker"
    bl_options = {"UNDO"}
    __annotations__ = {
        "source": bpy.props.EnumProperty(
            name="Widths",
            items=[
                ("LIVE", "Live Estimate", "From the camera's distance and angle; stays right as the view moves"),
                ("MAP", "Baked Map", "Baked now on the object's UVs; right for this camera position"),
            ],
        )
    }

    def start(self, context: Any) -> Job[Any]:
        from ..core.jobs.bake import bake_widths
        from ..core.render.settings import CHECKERS
        from ..core.render.shading.choice import wanted_node
        from .checker_nodes import pattern_per_unit

        active, shading = _active_mesh(context), replace(shading_of(context.scene), width_method="per-axis")
        shading = replace(shading, texture="checker" if _checker_node(active.active_material) else "uv-checker")
        self._object, slot = active.name, active.active_material_index
        (shot,) = camera_shots(self, context.scene, overlay="filter-width")
        part = next((each for each in shot.snapshot.parts if each.name == active.name_full), None)
        if part is None:
            raise InputError(f'"{active.name}" is hidden in renders. Show it first')
        (use,) = wanted_node(shot.snapshot.materials[part.materials[slot]], shading.texture, CHECKERS)
        if use.obstacle:
            raise InputError(f'The checker of "{active.name}" cannot be filtered: {use.obstacle}')
        if self.source == "MAP":
            settings = record_from(context.scene.mipscope.width_bake, WidthBake, space="uv", object=part.name)
            return (yield from bake_widths(shot, shading, settings)).widths
        camera, (rows, spread) = shot.camera, pattern_per_unit(shot.snapshot.pool.meshes[part.mesh], use.coordinates)
        pixel = 2 / camera.projection[0, 0] / camera.width
        return [
            pixel * camera.is_perspective,
            pixel * (not camera.is_perspective),
            use.coordinates.source == "world",
            *rows,
            spread,
        ]

    def finish(self, context: Any, result: Any) -> None:
        from . import checker_nodes
        from .lecture.props import checker_material

        target, shading = bpy.data.objects.get(self._object), shading_of(context.scene)
        if target is None:
            raise InputError(f'"{self._object}" is gone. Start again')
        if _checker_node(target.active_material) is None:
            target.active_material = checker_material(shading.checker_squares, shading.uv_map)
        node = checker_nodes.add_filtered_checker(_checker_node(target.active_material))
        if self.source == "MAP":
            checker_nodes.feed_map(node, _width_image(f"{target.name} Filter Widths", result), shading.uv_map)
        else:
            checker_nodes.feed_estimate(node, result)
        context.scene.mipscope.show = False  # it would cover the result
        self.report(
            {"INFO"}, f'Added a filtered checker to "{target.active_material.name}". See it in Material Preview'
        )

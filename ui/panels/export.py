"""The export panels, the same in the 3D View and the Image Editor, and the File menu's entries."""

import math
from typing import Any

import bpy

from ...core.base.errors import InputError
from ...core.export.settings import AUTO, ExportSettings
from ...operators.export import COMPARISONS
from ...operators.roles import role_of
from ...operators.settings import chosen_image, record_from
from .base import SidebarPanel, draw_progress, paragraph


def draw_in_export_menu(self: Any, context: Any) -> None:
    self.layout.operator("mipscope.export", text="Mip Chains (.dds/.ktx2)").scope = "SCENE"
    self.layout.operator("mipscope.optimize", text="Optimized glTF (.glb/.gltf)")


def draw_in_import_menu(self: Any, context: Any) -> None:
    self.layout.operator("mipscope.import_shipped", text="Shipped Textures (.dds/.ktx2)")


def _draw_export(panel: SidebarPanel, context: Any) -> None:
    layout, export = panel.form(), context.scene.mipscope.export
    column = layout.column()
    for name in "preset", "format", "container", "quality", "max_size":
        column.prop(export, name, text="Max (0: any)" if name == "max_size" else None)
    try:
        record_from(export, ExportSettings).check()
    except InputError as error:
        paragraph(layout, context, str(error), "ERROR")
    if context.area.type == "VIEW_3D":
        layout.operator(
            "mipscope.preview_export", icon="HIDE_OFF", depress=context.scene.mipscope.preview == "exported"
        )
    grid = layout.grid_flow(row_major=True, columns=2, align=True)
    for scope in "IMAGE", "SELECTED", "SCENE", "FOLDER":
        cell = grid.row(align=True)
        cell.enabled = scope != "IMAGE" or chosen_image(context) is not None
        cell.operator("mipscope.export", text=f"{scope.title()}…", icon="EXPORT").scope = scope
    draw_progress(layout, context)


def _draw_options(panel: SidebarPanel, context: Any) -> None:
    column, settings = panel.form().column(), context.scene.mipscope
    for name in (
        "mip_filter",
        "wrap_u",
        "wrap_v",
        "flip_green",
        "anti_glitter",
        "zstd",
        "rdo",
        "legacy_dds",
        "keep_folders",
        "overwrite",
    ):
        column.prop(settings.export, name)
    column.prop(settings, "rules")
    column.prop(settings, "source_folder")


def draw_image_choices(layout: Any, image: Any) -> None:
    column = layout.column()
    for name in "role", "format", "min_size", "lock", "no_mips":
        column.prop(image.mipscope, name)


def _draw_image(panel: SidebarPanel, context: Any) -> None:
    layout, image = panel.form(), chosen_image(context)
    if context.area.type == "VIEW_3D":
        layout.prop_search(context.scene.mipscope, "export_image", bpy.data, "images")
    if image is None:
        return
    settings, trials = COMPARISONS.get(image.name_full, (None, []))
    is_current = settings == record_from(context.scene.mipscope.export, ExportSettings)
    if image.mipscope.role == AUTO and (words := role_of(image)):
        paragraph(layout, context, words, "INFO")
    draw_image_choices(layout, image)
    row = layout.row(align=True)
    row.prop(image.mipscope, "shipped", text="Shipped")
    layout.operator("mipscope.compare_formats", icon="SORTSIZE")
    column = layout.column(align=True)
    if is_current:
        _draw_row(column, "NONE", "Format", "Size", "PSNR")
        for each in trials:
            quality = "exact" if math.isinf(each.psnr) else f"{each.psnr:.1f} dB"
            icon = "EXPORT" if each.is_chosen else "NONE"
            _draw_row(column, icon, each.format.label, f"{each.bytes / 1e6:.2f} MB", quality)


def _draw_row(layout: Any, icon: str, name: str, *figures: str) -> None:
    row = layout.split(factor=0.42)
    row.label(text=name, icon=icon)
    for words in figures:
        cell = row.row()
        cell.alignment = "RIGHT"
        cell.label(text=words)


def _panels(space: str, prefix: str) -> list[type]:
    parent = f"MIPSCOPE_PT_{prefix}export"
    is_alone = space == "IMAGE_EDITOR"
    shared: dict[str, Any] = {"bl_space_type": space} | ({"bl_options": set()} if is_alone else {})
    return [
        type(parent, (SidebarPanel,), shared | {"bl_label": "Export", "draw": _draw_export}),
        type(
            f"{parent}_image",
            (SidebarPanel,),
            shared | {"bl_label": "Image", "bl_parent_id": parent, "draw": _draw_image},
        ),
        type(
            f"{parent}_options",
            (SidebarPanel,),
            {"bl_space_type": space, "bl_label": "Options", "bl_parent_id": parent, "draw": _draw_options},
        ),
    ]


PANELS = _panels("VIEW_3D", "") + _panels("IMAGE_EDITOR", "editor_")

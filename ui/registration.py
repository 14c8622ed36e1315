"""Everything that the add-on adds to Blender, in order."""

import atexit
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any

import bpy

from ..operators import audit, bake, cures, export, findings, godot_imports, match_density, optimize, render
from ..operators.density_target import MIPSCOPE_OT_take_density_target
from ..operators.host import let_bpy_exit
from ..operators.lecture import operators as lecture
from ..operators.lecture import presenting
from . import keys, preferences, properties
from .panels import audit as audit_panel
from .panels import export as export_panel
from .panels import filter_width as width_panel
from .panels import findings as findings_list
from .panels import lecture as lecture_panel
from .panels import overlay as overlay_panel
from .viewport import hooks, tools

CLASSES = (
    preferences.MipscopePreferences,
    properties.MipscopeSampler,
    properties.MipscopeExport,
    properties.MipscopeFilterMap,
    properties.MipscopeWidthBake,
    properties.MipscopeRow,
    properties.MipscopeAudit,
    properties.MipscopeListing,
    properties.MipscopeImage,
    properties.MipscopeSettings,
    export.MIPSCOPE_OT_export,
    export.MIPSCOPE_OT_compare_formats,
    export.MIPSCOPE_OT_import_shipped,
    export.MIPSCOPE_OT_preview_export,
    render.MIPSCOPE_OT_render_image,
    render.MIPSCOPE_OT_render_animation,
    presenting.MIPSCOPE_OT_start_lecture,
    presenting.MIPSCOPE_OT_next_step,
    presenting.MIPSCOPE_OT_previous_step,
    presenting.MIPSCOPE_OT_end_lecture,
    presenting.MIPSCOPE_OT_fill_screen,
    presenting.MIPSCOPE_OT_leave_full_screen,
    presenting.MIPSCOPE_OT_write_slides,
    lecture.MIPSCOPE_OT_add_lesson_scene,
    lecture.MIPSCOPE_OT_add_checker_scene,
    lecture.MIPSCOPE_OT_run_experiment,
    lecture.MIPSCOPE_OT_add_floor,
    lecture.MIPSCOPE_OT_add_wall,
    lecture.MIPSCOPE_OT_add_camera_move,
    lecture.MIPSCOPE_OT_compute_table,
    bake.MIPSCOPE_OT_bake_filter_map,
    bake.MIPSCOPE_OT_filter_map_strip,
    bake.MIPSCOPE_OT_bake_widths,
    bake.MIPSCOPE_OT_add_filtered_checker,
    audit.MIPSCOPE_OT_audit,
    audit.MIPSCOPE_OT_pick_floors,
    audit.MIPSCOPE_OT_export_recommended,
    audit.MIPSCOPE_OT_write_report,
    audit.MIPSCOPE_OT_preview_recommended,
    optimize.MIPSCOPE_OT_optimize,
    godot_imports.MIPSCOPE_OT_write_godot_imports,
    findings.MIPSCOPE_OT_show_bleeding,
    findings.MIPSCOPE_OT_select_bleeding,
    *cures.CURES.values(),
    cures.MIPSCOPE_OT_use_advised_sizes,
    match_density.MIPSCOPE_OT_match_density,
    tools.MIPSCOPE_OT_probe,
    tools.MIPSCOPE_OT_next_quad,
    tools.MIPSCOPE_OT_explain_pixel,
    tools.MIPSCOPE_OT_refresh,
    tools.MIPSCOPE_OT_leave_view,
    MIPSCOPE_OT_take_density_target,
    tools.MIPSCOPE_GT_pointer,
    tools.MIPSCOPE_GGT_pointer,
    overlay_panel.MIPSCOPE_PT_overlay,
    overlay_panel.MIPSCOPE_PT_overlay_settings,
    overlay_panel.MIPSCOPE_PT_sampler,
    overlay_panel.MIPSCOPE_PT_split,
    overlay_panel.MIPSCOPE_PT_probe,
    overlay_panel.MIPSCOPE_PT_render,
    findings_list.MIPSCOPE_UL_findings,
    audit_panel.MIPSCOPE_MT_audit_exports,
    audit_panel.MIPSCOPE_PT_audit_figures,
    audit_panel.MIPSCOPE_PT_audit,
    *export_panel.PANELS,
    width_panel.MIPSCOPE_PT_filter_width,
    width_panel.MIPSCOPE_PT_filter_map,
    width_panel.MIPSCOPE_PT_width_map,
    lecture_panel.MIPSCOPE_MT_lecture_steps,
    lecture_panel.MIPSCOPE_PT_lecture,
    lecture_panel.MIPSCOPE_PT_lecture_props,
)
STORED = (
    ("Scene", properties.MipscopeSettings),
    ("Image", properties.MipscopeImage),
    ("WindowManager", properties.MipscopeListing),
)
ENTRIES: tuple[tuple[str, Callable[[Any, Any], None]], ...] = (
    ("VIEW3D_PT_overlay", overlay_panel.draw_in_overlays_popover),
    ("TOPBAR_MT_file_export", export_panel.draw_in_export_menu),
    ("TOPBAR_MT_file_import", export_panel.draw_in_import_menu),
)
_undo = ExitStack()


def register() -> None:
    if hasattr(bpy.types.Scene, "mipscope"):
        return
    for each in CLASSES:
        bpy.utils.register_class(each)
        _undo.callback(bpy.utils.unregister_class, each)
    for owner, group in STORED:
        getattr(bpy.types, owner).mipscope = bpy.props.PointerProperty(type=group)
        _undo.callback(delattr, getattr(bpy.types, owner), "mipscope")
    for menu, draw in ENTRIES:
        getattr(bpy.types, menu).append(draw)
        _undo.callback(getattr(bpy.types, menu).remove, draw)
    preferences.apply_preferences()
    keys.register(_undo)
    hooks.register()
    _undo.callback(hooks.unregister)
    if not bpy.app.binary_path:  # the bpy module hangs at exit while handlers are registered
        atexit.register(unregister)
    let_bpy_exit()


def unregister() -> None:
    _undo.close()

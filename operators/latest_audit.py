"""The last audit, and whether it still holds."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import TYPE_CHECKING, Any, NamedTuple

import bpy

from ..core.audit.settings import AuditSettings
from ..core.export.presets import PRESETS
from ..core.export.settings import AUTO, ExportSettings
from ..core.render.screens import SCREENS
from .settings import record_from, render_size, scene_frames

if TYPE_CHECKING:
    from ..core.audit.findings import Audit, Finding
    from ..core.present.audit_rows import Row

EDITED = "This list may be out of date: the scene was edited. Audit again"


class Question(NamedTuple):
    """What an audit is asked, as the scene's settings have it."""

    scene: str
    settings: AuditSettings
    export: ExportSettings
    views: str
    size: tuple[int, int]
    frames: range | None  # none for the current one


def limits_every_map(chosen: Any) -> bool:
    """Whoever changes a map's limits wants them kept."""
    return (chosen.mean_limit, chosen.tile_limit) != (AuditSettings.mean_limit, AuditSettings.tile_limit)


def question_of(scene: Any) -> Question:
    chosen = scene.mipscope.audit
    settings = record_from(
        chosen,
        AuditSettings,
        distance=chosen.distance if chosen.views == "turntable" else 0.0,
        floors=tuple(each.name for each in chosen.floors) if chosen.views == "walk" else (),
        max_flip=round(chosen.max_flip, 6),  # Blender stores single floats
        limits_every_map=limits_every_map(chosen),
    )
    screen = PRESETS[chosen.preset].screen if chosen.screen == AUTO else chosen.screen
    # Only what changes the texels; the rest of the Export panel has no say in the advice.
    export = scene.mipscope.export
    export = ExportSettings(
        quality=export.quality, mip_filter=export.mip_filter, wrap_u=export.wrap_u, wrap_v=export.wrap_v
    )
    frames = scene_frames(scene) if chosen.views == "path" else None
    return Question(scene.name_full, settings, export, chosen.views, SCREENS[screen].size or render_size(scene), frames)


class Latest:
    """It holds no Blender data, and lasts until another file is opened."""

    audit: "Audit | None" = None
    rows: "list[Row]" = []  # one for each finding, then the headings
    cured: "set[tuple[Finding, str]]" = set()  # with the fault's kind, since the last undo
    question: Question | None = None
    frame = 0  # that was current
    object_count = 0
    digest = ""  # of all that it looked at
    is_edited = False

    @classmethod
    def active_finding(cls, context: Any) -> "Finding | None":
        index = context.window_manager.mipscope.active_row
        return cls.audit.findings[cls.rows[index].first_finding] if cls.audit and 0 <= index < len(cls.rows) else None

    @classmethod
    def change_of_question(cls, scene: Any) -> str:
        """Say in what the scene's settings differ from the audit's, if they do."""
        asked, now = cls.question, question_of(scene)
        if asked is None or asked == now:
            return ""
        if asked.scene != now.scene:
            return f'This list is out of date: it is of scene "{asked.scene}". Audit again'
        return "This list is out of date: the settings have changed. Audit again"

    @classmethod
    def warning(cls, scene: Any) -> str:
        return cls.change_of_question(scene) or (EDITED if cls.is_edited else "")

    @classmethod
    def note_updates(cls, depsgraph: Any) -> None:
        if cls.audit is None or cls.question is None:
            return
        if depsgraph.scene.name_full == cls.question.scene and len(depsgraph.scene.objects) != cls.object_count:
            cls.is_edited = True  # a deleted object has no update of its own
        for update in depsgraph.updates:
            is_moved = update.is_updated_transform or update.is_updated_geometry
            if isinstance(update.id, bpy.types.Object) and is_moved:
                cls.is_edited = True
            if isinstance(update.id, bpy.types.ShaderNodeTree):
                cls.is_edited = True

    @classmethod
    @contextmanager
    def overlooking_updates(cls) -> Iterator[None]:
        """For work that puts back all that it changes."""
        bpy.context.view_layer.update()
        was_edited = cls.is_edited
        try:
            yield
        finally:
            bpy.context.view_layer.update()
            cls.is_edited = was_edited

    @classmethod
    def export_settings(cls, scene: Any) -> ExportSettings:
        assert cls.audit is not None
        chosen = scene.mipscope.export
        return replace(cls.audit.export, flip_green=chosen.flip_green, overwrite=chosen.overwrite)

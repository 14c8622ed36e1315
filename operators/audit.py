"""Auditing the open scene, and acting on the result."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import bpy

from ..core.base.errors import InputError
from ..core.base.tasks import Job, Progress, portion
from ..core.export.presets import PRESETS
from ..core.render.settings import Shading
from ..core.texture.sampling.settings import Sampler
from .export import report_export
from .jobs import WINDOW_BATCH_SECONDS, FolderJobOperator, JobOperator, folder_property, redraw
from .latest_audit import Latest, Question, question_of
from .preview_switch import toggle_preview

if TYPE_CHECKING:
    from ..core.audit.findings import Audit
    from ..core.audit.subject import Subject
    from ..core.export.source import Source


def _subjects(operator: JobOperator, scene: Any, question: Question, frame: int) -> Job[Sequence["Subject"]]:
    from .scene.shots import Shots
    from .scene.sources import scene_rules
    from .scene.subject import scene_subjects

    shots = Shots(scene, "all" if question.views == "cameras" else "", question.frames or [frame], question.size)
    if question.views == "walk" and not question.settings.floors:
        raise InputError("Walk has no floors. Select them, and click Use Selected as Floors")
    if question.views in ("turntable", "walk"):
        shots.cameras = []
    if operator.is_sliced:
        shots.batch_seconds = WINDOW_BATCH_SECONDS
    return scene_subjects(bpy.data.filepath or scene.name, shots, question.settings, scene_rules(scene))


def _audit_anew(operator: JobOperator, scene: Any) -> Job["Audit"]:
    """Audit the scene, and make that the list."""
    from ..core.audit.subject import subjects_digest
    from ..core.jobs.audit import audit
    from ..core.present.audit_rows import rows_of

    question, frame = question_of(scene), scene.frame_current
    subjects = yield from portion(_subjects(operator, scene, question, frame), 0, 0.03)
    digest = yield from portion(subjects_digest(subjects), 0.03, 0.05)
    # The platform's sampler: whatever the viewport is set to demonstrate must not decide what ships.
    shading = Shading(Sampler(max_anisotropy=PRESETS[question.settings.preset].max_anisotropy))
    result = yield from portion(audit(subjects, question.settings, question.export, shading, question.size), 0.05, 1)

    context = bpy.context
    Latest.rows, Latest.cured = rows_of(result), set()
    context.view_layer.update()  # so that what we touched while reading is not taken for an edit
    Latest.audit, Latest.question, Latest.frame, Latest.digest = result, question, frame, digest
    Latest.object_count = len(context.scene.objects)
    Latest.is_edited, listing = False, context.window_manager.mipscope
    listing.rows.clear()
    for row in Latest.rows:
        listing.rows.add().name = row.name if row.is_heading else result.findings[row.first_finding].texture.title
    if operator.is_sliced:  # a lit row would look as if the viewport showed its place
        listing.active_row, listing.use_close_up = -1, False
    redraw(["UI"])
    return result


class MIPSCOPE_OT_audit(JobOperator):
    """Find how small and how compressed each texture can be, and what is wrong with it. Nothing is changed"""

    bl_idname, bl_label = "mipscope.audit", "Audit Textures"

    def start(self, context: Any) -> Job[Any]:
        return _audit_anew(self, context.scene)

    def finish(self, context: Any, result: Any) -> None:
        self.warn(result.notes)
        self.report({"INFO"}, f"{result.saving_words}. {result.look_words}")


class MIPSCOPE_OT_pick_floors(bpy.types.Operator):
    """Let the audit's player walk on the selected objects"""

    bl_idname, bl_label = "mipscope.pick_floors", "Use Selected as Floors"
    bl_options = {"UNDO"}

    @classmethod
    def poll(cls, context: Any) -> bool:
        cls.poll_message_set("Select the floors or roads first")
        return bool(context.selected_objects)

    def execute(self, context: Any) -> set[str]:
        floors = context.scene.mipscope.audit.floors
        floors.clear()
        for each in context.selected_objects:
            if each.type == "MESH":
                floors.add().name = each.name_full
        return {"FINISHED"}


def current_advice(operator: JobOperator, scene: Any) -> Job[list["Source"]]:
    """The last audit's advice, or after a cure a new one's. Raises InputError if anything else has changed since."""
    from ..core.audit.subject import subjects_digest
    from ..core.export.source import merged_sources

    audit, question = Latest.audit, Latest.question
    assert audit is not None and question is not None
    if change := Latest.change_of_question(scene):
        raise InputError(change)
    if Latest.cured:
        audit = yield from _audit_anew(operator, scene)
    subjects = yield from portion(_subjects(operator, scene, question, Latest.frame), 0, 0.5)
    Latest.is_edited = Latest.digest != (yield from portion(subjects_digest(subjects), 0.5, 1))
    if Latest.is_edited:
        raise InputError("This list is out of date: the scene has changed. Audit again")
    return audit.advice_for(merged_sources(source for subject in subjects for source in subject.inventory.sources))


def has_audit(operator: Any) -> bool:
    operator.poll_message_set("Run Audit Textures first")
    return Latest.audit is not None


class _AuditFolderOperator(FolderJobOperator):
    @classmethod
    def poll(cls, context: Any) -> bool:
        return has_audit(cls)


class MIPSCOPE_OT_export_recommended(_AuditFolderOperator):
    """Write every texture at its recommended size and format. The sources are not changed"""

    bl_idname, bl_label = "mipscope.export_recommended", "Export Recommended"
    __annotations__ = {"directory": folder_property()}

    def start(self, context: Any) -> Job[Any]:
        from ..core.jobs.export import export
        from .scene.sources import image_files

        folder, settings, protected = self.folder(), Latest.export_settings(context.scene), image_files()
        advice = yield from portion(current_advice(self, context.scene), 0, 0.1)
        return (yield from portion(export(advice, settings, folder, protected), 0.1, 1))

    def draw(self, context: Any) -> None:
        self.layout.prop(context.scene.mipscope.export, "overwrite")

    def finish(self, context: Any, result: Any) -> None:
        report_export(self, result)


class MIPSCOPE_OT_write_report(_AuditFolderOperator):
    """Write the audit as a web page, with JSON and CSV beside it"""

    bl_idname, bl_label = "mipscope.write_report", "Write Report"
    __annotations__ = {"directory": folder_property()}

    def start(self, context: Any) -> Job[Any]:
        from ..core.present.report_files import write_reports

        audit, folder = Latest.audit, self.folder()
        assert audit is not None
        yield Progress(self.bl_label, 0.0)
        return write_reports(audit, folder)

    def finish(self, context: Any, result: Any) -> None:
        self.report({"INFO"}, f"Wrote {result}")


class MIPSCOPE_OT_preview_recommended(bpy.types.Operator):
    """Show the textures at their recommended size and format, beside the sources. Click again to go back"""

    bl_idname, bl_label = "mipscope.preview_recommended", "Preview Recommended"
    bl_options = {"UNDO"}

    @classmethod
    def poll(cls, context: Any) -> bool:
        return has_audit(cls)

    def execute(self, context: Any) -> set[str]:
        toggle_preview(context.scene, "recommended", None)
        context.window_manager.mipscope.use_close_up = False
        return {"FINISHED"}

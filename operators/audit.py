"""Auditing the open scene, and acting on the result."""

from typing import TYPE_CHECKING, Any

import bpy

from ..core.audit.settings import AuditSettings
from ..core.base.tasks import Job, Progress
from ..core.export.presets import PRESETS
from ..core.export.settings import ExportSettings
from ..core.render.screens import SCREENS
from ..core.render.settings import Shading
from .export import report_export, toggle_preview
from .jobs import WINDOW_BATCH_SECONDS, FolderJobOperator, JobOperator, folder_property, redraw
from .render import scene_frames
from .settings import record_from, render_size

if TYPE_CHECKING:
    from ..core.audit.findings import Audit, Finding


class Latest:
    """The last audit. It holds no Blender data, and lasts until another file is opened."""

    audit: "Audit | None" = None

    @classmethod
    def active_finding(cls, context: Any) -> "Finding | None":
        index = context.window_manager.mipscope.active_row
        return cls.audit.findings[index] if cls.audit and 0 <= index < len(cls.audit.findings) else None


def audit_size(scene: Any) -> tuple[int, int]:
    settings = scene.mipscope
    target = PRESETS[settings.audit.preset].target if settings.audit.screen == "auto" else settings.audit.screen
    return SCREENS[target].size or render_size(scene)


class MIPSCOPE_OT_audit(JobOperator):
    """Find how small and how compressed each texture can be, and what is wrong with it. Nothing is changed"""

    bl_idname, bl_label = "mipscope.audit", "Audit Textures"

    def start(self, context: Any) -> Job[Any]:
        from ..core.jobs.audit import audit
        from .scene.shots import Shots
        from .scene.sources import scene_rules
        from .scene.subject import layer_subjects

        scene, chosen = context.scene, context.scene.mipscope.audit
        settings = record_from(chosen, AuditSettings, distance=chosen.distance * (chosen.views == "turntable"))
        frames = scene_frames(scene) if chosen.views == "path" else None
        shots = Shots(scene, "all" if chosen.views == "cameras" else "", frames, audit_size(scene))
        if chosen.views == "turntable":
            shots.cameras = []
        if self.is_sliced:
            shots.batch_seconds = WINDOW_BATCH_SECONDS
        subjects = layer_subjects(bpy.data.filepath or scene.name, shots, settings.distance, scene_rules(scene))
        export = record_from(
            scene.mipscope.export, ExportSettings, format="auto", container="auto", zstd=False, legacy_dds=False
        )
        # The usual sampler: whatever the viewport is set to demonstrate must not decide what ships.
        return audit(subjects, settings, export, Shading(), shots.size)

    def finish(self, context: Any, result: Any) -> None:
        Latest.audit, listing = result, context.window_manager.mipscope
        listing.rows.clear()
        for finding in result.findings:
            listing.rows.add().name = finding.case.texture.title
        redraw(["UI"])
        self.warn(result.notes)
        self.report(
            {"INFO"}, f"{result.bytes_now / 1e6:.1f} MB of textures could be {result.advised_bytes / 1e6:.1f} MB"
        )


def _has_audit(operator: Any) -> bool:
    operator.poll_message_set("Run Audit Textures first")
    return Latest.audit is not None


class _AuditFolderOperator(FolderJobOperator):
    @classmethod
    def poll(cls, context: Any) -> bool:
        return _has_audit(cls) and super().poll(context)


class MIPSCOPE_OT_export_recommended(_AuditFolderOperator):
    """Write every texture at its recommended size and format. The sources are not changed"""

    bl_idname, bl_label = "mipscope.export_recommended", "Export Recommended"
    __annotations__ = {"directory": folder_property()}

    def start(self, context: Any) -> Job[Any]:
        from ..core.jobs.export import export
        from .scene.sources import image_files, scene_rules, scene_sources

        assert Latest.audit is not None
        sources = scene_sources(context.scene, scene_rules(context.scene))
        names = {source.texture.name for source in sources}
        others = [each.advice for each in Latest.audit.findings if each.case.texture.name not in names]
        return export(Latest.audit.orders_for(sources) + others, self.folder(), image_files())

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

    @classmethod
    def poll(cls, context: Any) -> bool:
        return _has_audit(cls)

    def execute(self, context: Any) -> set[str]:
        finding = Latest.active_finding(context)
        toggle_preview(context.scene, "recommended", finding and finding.case.order.source)
        return {"FINISHED"}

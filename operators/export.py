"""Exporting, comparing formats, and previewing shipped files."""

from pathlib import Path, PurePath
from typing import Any

import bpy

from ..core.base.errors import InputError
from ..core.base.tasks import Job, Progress
from ..core.export.settings import ExportSettings
from .jobs import PATH_OPTIONS, FolderJobOperator, JobOperator, folder_property, redraw
from .preview_switch import toggle_preview
from .settings import record_from

SCOPES = [
    ("IMAGE", "Image", "The chosen image"),
    ("SELECTED", "Selection", "The images of the selected objects"),
    ("SCENE", "Scene", "The images of every object in the scene"),
    ("FOLDER", "Folder", "The image files in the source folder"),
]
COMPARISONS: dict[str, tuple[Any, list[Any]]] = {}  # by image name: the settings, and each format's trial


class MIPSCOPE_OT_export(FolderJobOperator):
    """Write images with their mips, compressed, to a folder. The sources are not changed"""

    bl_idname, bl_label = "mipscope.export", "Export Mip Chains"
    __annotations__ = {
        "directory": folder_property(),
        "scope": bpy.props.EnumProperty(name="Export", items=SCOPES, default="SCENE"),
    }

    def draw(self, context: Any) -> None:
        self.layout.use_property_split, self.layout.use_property_decorate = True, False
        self.layout.prop(self, "scope")
        if self.scope == "IMAGE":
            self.layout.label(text=self.image_name, icon="IMAGE_DATA", translate=False)
        if self.scope == "FOLDER":
            self.layout.prop(context.scene.mipscope, "source_folder")
            self.layout.prop(context.scene.mipscope.export, "keep_folders")
        for name in "preset", "format", "container", "quality", "max_size", "overwrite":
            self.layout.prop(context.scene.mipscope.export, name)

    def start(self, context: Any) -> Job[Any]:
        from ..core.export.loose import folder_sources
        from ..core.export.rules import with_rules
        from ..core.jobs.export import export
        from .scene import sources

        rules, settings = sources.scene_rules(context.scene), context.scene.mipscope
        if self.scope == "IMAGE":
            found = sources.SourceFinder().of_image(_required_image(self, context), rules)
        elif self.scope == "FOLDER":
            if not settings.source_folder:
                raise InputError("No source folder is set. Choose one under Export > Options")
            found = with_rules(folder_sources(Path(bpy.path.abspath(settings.source_folder)), self.folder()), rules)
        elif self.scope == "SELECTED":
            found = sources.SourceFinder().of_objects(context.view_layer.objects.selected, rules)
        else:
            found = sources.SourceFinder().of_scene(context.scene, rules)
        chosen = record_from(settings.export, ExportSettings)
        return export(found, chosen, self.folder(), sources.image_files())

    def finish(self, context: Any, result: Any) -> None:
        report_export(self, result)


def report_export(operator: FolderJobOperator, result: Any) -> None:
    if not result.written and not result.unchanged:
        raise InputError(result.notes[0])
    operator.warn(result.notes)
    operator.report({"WARNING" if result.failures else "INFO"}, result.summary(operator.folder()))


def _required_image(operator: JobOperator, context: Any) -> Any:
    image = bpy.data.images.get(operator.image_name)
    if image is None:
        raise InputError("No image is chosen. Choose one in the Image panel, or open one in the Image Editor")
    return image


class MIPSCOPE_OT_compare_formats(JobOperator):
    """Show each format's size with mips, and its quality on this image"""

    bl_idname, bl_label = "mipscope.compare_formats", "Compare Formats"

    def start(self, context: Any) -> Job[Any]:
        from ..core.jobs.compare_formats import compare_formats
        from .scene.sources import SourceFinder, scene_rules

        image = _required_image(self, context)
        self._name, self._settings = image.name_full, record_from(context.scene.mipscope.export, ExportSettings)
        return compare_formats(SourceFinder().of_image(image, scene_rules(context.scene))[0], self._settings)

    def finish(self, context: Any, result: Any) -> None:
        COMPARISONS[self._name] = self._settings, result
        redraw(["UI"])


class MIPSCOPE_OT_import_shipped(JobOperator):
    """Preview DDS or KTX2 files, with their own mips, in place of the images of the same name"""

    bl_idname, bl_label = "mipscope.import_shipped", "Preview Shipped Files"
    bl_options = {"UNDO"}
    __annotations__ = {
        "filepath": bpy.props.StringProperty(subtype="FILE_PATH", options={"SKIP_SAVE", *PATH_OPTIONS}),
        "files": bpy.props.CollectionProperty(type=bpy.types.OperatorFileListElement, options={"HIDDEN", "SKIP_SAVE"}),
        "filter_glob": bpy.props.StringProperty(default="*.dds;*.ktx2", options={"HIDDEN"}),
    }
    asks_for = "filepath"

    def start(self, context: Any) -> Job[Any]:
        from ..core.texture.containers.reading import read_container

        first = Path(bpy.path.abspath(self.filepath))
        paths = [first.with_name(each.name) for each in self.files if each.name] or [first]
        for index, path in enumerate(paths):
            read_container(path)
            yield Progress("Reading", index / len(paths))
        return paths

    def finish(self, context: Any, result: Any) -> None:
        from .scene.images import image_path

        by_stem = {PurePath(image_path(each) or each.name).stem.casefold(): each for each in bpy.data.images}
        fallback = bpy.data.images.get(self.image_name) if len(result) == 1 else None
        matches = {path: by_stem.get(path.stem.casefold(), fallback) for path in result}
        if not any(matches.values()):
            raise InputError(f'No image is named like "{result[0].name}". Choose its source in the Image panel first')
        self.warn(f'No image is named like "{path.name}"' for path, image in matches.items() if image is None)
        for path, image in matches.items():
            if image:
                image.mipscope.shipped = str(path)
        if context.scene.mipscope.preview != "exported":
            toggle_preview(context.scene, "exported", None)


class MIPSCOPE_OT_preview_export(JobOperator):
    """Show the scene with its textures as they would be exported, beside the sources. Click again to go back"""

    bl_idname, bl_label = "mipscope.preview_export", "Preview in Viewport"

    def start(self, context: Any) -> Job[Any]:
        from .scene.sources import SourceFinder

        image = bpy.data.images.get(self.image_name)
        source = image and SourceFinder().of_image(image, [])[0]
        yield Progress(self.bl_label, 1.0)
        return source

    def finish(self, context: Any, result: Any) -> None:
        toggle_preview(context.scene, "exported", result)

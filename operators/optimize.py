"""Exporting the scene as a finished glTF file.

What is audited is the exported file, and importing that would fill the user's own with copies. So a second Blender
runs `mipscope optimize` on it. The exporter cannot be put down once it runs, so from the window it too runs in another.
"""

import os
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING, Any

import bpy

from ..core.base.errors import InputError
from ..core.base.native.cache import cache_root
from ..core.base.tasks import Job, Progress
from ..core.export.settings import GLTF_TEXTURES
from . import host
from .children import CHILD_PYTHON, CHILD_SCRIPT, start_child
from .jobs import PATH_OPTIONS, JobOperator
from .latest_audit import Latest, Question, question_of
from .progress_log import PROGRESS_VARIABLE, ProgressLog

if TYPE_CHECKING:
    from .scene.gltf_export import Exported

EXPORTING = "Running Blender's glTF exporter"


def _program(folder: Path) -> tuple[list[str], dict[str, str]]:
    """The start of the command, and what its environment needs."""
    if not bpy.app.binary_path:  # the bpy module puts its own scripts on the path, where they would hide it
        return list(CHILD_PYTHON), {"PYTHONPATH": os.environ.get("PYTHONPATH", "")}
    options = "--background", "--factory-startup", "--python-use-system-env", "--python-exit-code", "70"
    # A Blender that shared the user's folders would uninstall the wheels of extensions that it does not have enabled.
    profile = {f"BLENDER_USER_{kind}": str(folder) for kind in ("RESOURCES", "CONFIG", "EXTENSIONS", "SCRIPTS")}
    return [bpy.app.binary_path, *options, "--python", CHILD_SCRIPT, "--", host.PACKAGE], profile


def _view_arguments(scene: Any, question: Question) -> list[str]:
    from .scene.gltf_export import active_camera, gltf_frame, gltf_meters

    settings, arguments = question.settings, ["--size={}x{}".format(*question.size)]
    if question.views == "turntable":
        return [*arguments, f"--distance={gltf_meters(scene, settings.distance)}"]
    if question.views == "walk":
        if not settings.floors:
            raise InputError("Walk has no floors. Select them, and click Use Selected as Floors")
        floors = ",".join(name.replace(",", "?") for name in settings.floors)
        return [*arguments, f"--walk={floors}", f"--eye-height={gltf_meters(scene, settings.eye_height)}"]
    frames = question.frames or range(scene.frame_current, scene.frame_current + 1)
    first, last = gltf_frame(scene, frames[0]), gltf_frame(scene, frames[-1])
    camera = "all" if question.views == "cameras" else active_camera(scene)
    return [*arguments, f"--camera={camera}", f"--frames={first}-{last}:{frames.step}"]


def _run(label: str, arguments: list[str], folder: Path) -> Job[tuple[int, list[str], list[str]]]:
    """Return the exit code, the printed lines and the messages. Closing the job ends the process."""
    program, environment = _program(folder)
    log = ProgressLog(folder / "progress")
    environment |= {PROGRESS_VARIABLE: str(log.path), "TMPDIR": str(folder)}  # a stopped child cannot clean up
    with (folder / "printed").open("wb") as printed, (folder / "said").open("wb") as said:
        child = start_child([*program, *arguments], printed, said, environment)
    try:
        while child.poll() is None:
            yield log.latest() or Progress(label, 0.0, is_waiting=True)
    finally:
        child.kill()
        child.wait()
    lines, messages = ((folder / name).read_text("utf-8", "replace").splitlines() for name in ("printed", "said"))
    return child.returncode, lines, messages


def exporting(path: Path, with_cameras: bool, is_sliced: bool) -> Job["Exported"]:
    from .scene.gltf_export import export_unmended, mend
    from .scene.handover import can_hand_over, hand_over

    yield Progress(EXPORTING, 0.0, is_waiting=True)
    if is_sliced and can_hand_over():
        with Latest.overlooking_updates():
            hand_over(path.parent)
        arguments = ["export", str(path.parent), str(path), str(with_cameras)]
        code, _, messages = yield from _run(EXPORTING, arguments, path.parent)
        if code:
            reason = next((line for line in reversed(messages) if "Error" in line), f"It ended with code {code}")
            raise InputError(f"Nothing was written. {reason.rpartition('InputError: ')[2]}")
    else:
        with Latest.overlooking_updates():
            export_unmended(path, with_cameras)
    return mend(path)


class MIPSCOPE_OT_optimize(JobOperator):
    """Write the scene as a glTF file, with the smallest textures that look right from the audit's views"""

    bl_idname, bl_label = "mipscope.optimize", "Export Optimized glTF"
    asks_for = "filepath"
    __annotations__ = {
        "filepath": bpy.props.StringProperty(name="File", subtype="FILE_PATH", options={"SKIP_SAVE", *PATH_OPTIONS}),
        "filter_glob": bpy.props.StringProperty(default="*.glb;*.gltf", options={"HIDDEN"}),
        "textures": bpy.props.EnumProperty(
            name="Textures", items=[(name, *words) for name, words in GLTF_TEXTURES.items()]
        ),
        "for_godot": bpy.props.BoolProperty(
            name="For Godot",
            description="Do not mark Basis colors as sRGB, which Godot 4.6 would draw too dark. "
            "A file within a Godot project is always written so",
        ),
        "overwrite": bpy.props.BoolProperty(
            name="Overwrite", description="Also replace a file that Mipscope did not write", options={"SKIP_SAVE"}
        ),
    }

    def invoke(self, context: Any, event: Any) -> set[str]:
        if context.scene.mipscope.audit.preset == "godot" and not self.properties.is_property_set(
            "for_godot", ghost=False
        ):
            self.for_godot = True
        outcome = super().invoke(context, event)
        if not self.properties.is_property_set("filepath"):  # a name for the file browser to offer
            self.filepath = str(Path(bpy.data.filepath or "untitled").with_suffix(".glb"))
        return outcome

    def draw(self, context: Any) -> None:
        layout, settings = self.layout, context.scene.mipscope.audit
        layout.use_property_split, layout.use_property_decorate = True, False
        layout.prop(self, "textures")
        layout.prop(self, "for_godot")
        layout.prop(settings, "screen")
        layout.prop(settings, "views")
        if settings.views == "turntable":
            layout.prop(settings, "distance", text="Closest (m)")
        layout.prop(settings, "max_flip")
        layout.prop(self, "overwrite")

    def _path(self) -> Path:
        if not self.filepath or (self.filepath.startswith("//") and not bpy.data.filepath):
            raise InputError("Choose a file to write to, with its full path")
        path = Path(bpy.path.abspath(self.filepath)).absolute()
        return path if path.suffix.lower() in (".glb", ".gltf") else path.with_name(path.name + ".glb")

    def start(self, context: Any) -> Job[Any]:
        from ..core.export.gltf.writing import check_output
        from ..core.export.rules import rules_as_toml
        from .scene.gltf_export import own_files, saved_choices
        from .scene.sources import scene_rules

        scene, path = context.scene, self._path()
        question, budget = question_of(scene), scene.mipscope.audit.budget_mb
        check_output(path, own_files(), self.overwrite)
        arguments = [f"--out={path}", "--overwrite", f"--textures={self.textures}", *_view_arguments(scene, question)]
        arguments.append(f"--budget-mb={budget}" if budget else f"--max-flip={question.settings.max_flip}")
        arguments.append(f"--cache-mb={host.preferred_cache_mb()}")
        if self.for_godot:
            arguments.append("--for-godot")
        with tempfile.TemporaryDirectory() as name:
            exported, rules = Path(name, "exported.glb"), Path(name, "rules.toml")
            rules.write_text(rules_as_toml(saved_choices() + scene_rules(scene)), "utf-8")
            lacks, changes = yield from exporting(exported, question.views not in ("turntable", "walk"), self.is_sliced)
            arguments += [f"--rules={rules}", f"--quality={question.export.quality}", f"--cache-dir={cache_root()}"]
            command = ["command", "optimize", str(exported), *arguments]
            code, lines, messages = yield from _run("Reading the scene", command, Path(name))
        summary = next((line for line in lines if "→" in line), "")
        if not summary:
            reason = messages[-1].removeprefix("mipscope: ") if messages else f"It ended with code {code}"
            raise InputError(f"Nothing was written. {reason}")
        notes = [each for each in messages if each.startswith(('"', "It is over", "With no"))]
        return f'Wrote "{path}". {summary}', [*lacks, *changes, *notes]

    def finish(self, context: Any, result: Any) -> None:
        summary, notes = result
        self.warn(notes)
        self.report({"INFO"}, summary)

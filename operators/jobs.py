"""The base of operators that run a job: at once from a script, in slices with progress and Esc from the interface."""

import time
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import bpy

from ..core.base.errors import EXPECTED, InputError, explain
from ..core.base.tasks import SLICE_SECONDS, Job, Progress, advance, drain
from .compiler import COMPILER
from .settings import chosen_image

PATH_OPTIONS = {"PATH_SUPPORTS_BLEND_RELATIVE"} if bpy.app.version >= (4, 5) else set()
REDRAW_SECONDS = 0.2
BUSY = "Wait for the running job, or stop it with Esc"
WINDOW_BATCH_SECONDS = 0.1  # of reading frames, between two slices


class Running:
    """The one job that may run in the interface."""

    job: Job[Any] | None = None
    operator = ""  # its idname
    progress = Progress("", 0.0)

    @classmethod
    def cancel(cls) -> None:
        if cls.job is not None:
            cls.job.close()
            cls.job = None


def redraw(kinds: Iterable[str] = ("UI", "WINDOW")) -> None:
    for window in bpy.context.window_manager.windows:
        for area in window.screen.areas:
            for region in area.regions if area.type in ("VIEW_3D", "IMAGE_EDITOR") else ():
                if region.type in kinds:
                    region.tag_redraw()


def _rest_if_waiting(progress: Progress) -> None:
    """Leave the processor to the child that does the work."""
    if progress.is_waiting:
        time.sleep(SLICE_SECONDS)


class JobOperator(bpy.types.Operator):
    """Subclasses give `start`, which gathers from the context and returns the job, and `finish`, which reports."""

    is_sliced = False
    asks_for = ""  # the property that a file browser fills first
    image_name = ""

    def start(self, context: Any) -> Job[Any]:
        raise NotImplementedError

    def finish(self, context: Any, result: Any) -> None:
        raise NotImplementedError

    def warn(self, notes: Iterable[str]) -> None:
        for note in notes:
            self.report({"WARNING"}, note)

    def _job(self) -> Job[Any]:
        yield from COMPILER.wait()
        return (yield from self.start(bpy.context))

    def invoke(self, context: Any, event: Any) -> set[str]:
        self.is_sliced = True
        self._note_image(context)
        must_ask = self.asks_for and not self.properties.is_property_set(self.asks_for)
        if must_ask and Running.job is None and not bpy.app.background:
            context.window_manager.fileselect_add(self)
            return {"RUNNING_MODAL"}
        return self.execute(context)

    def _note_image(self, context: Any) -> None:
        """Now, since a file browser or a timer has another context."""
        if not self.image_name and (image := chosen_image(context)):
            self.image_name = image.name

    def execute(self, context: Any) -> set[str]:
        if Running.job is not None:  # not in a poll: Blender keeps a gray button gray while the mouse is on it
            self.report({"WARNING"}, BUSY)
            return {"CANCELLED"}
        self._note_image(context)
        if self.is_sliced and not bpy.app.background:
            Running.job = self._running = self._job()
            Running.operator = type(self).bl_idname
            Running.progress, self._redrawn = Progress(self.bl_label, 0.0), 0.0
            self._timer = context.window_manager.event_timer_add(0.001, window=context.window)
            context.window_manager.modal_handler_add(self)
            return {"RUNNING_MODAL"}
        try:
            self.finish(context, drain(self._job(), _rest_if_waiting))
        except EXPECTED as error:
            self.report({"ERROR"}, explain(error))
            return {"CANCELLED"}
        return {"FINISHED"}

    def modal(self, context: Any, event: Any) -> set[str]:
        outcome = {"CANCELLED"}
        try:
            if (event.type, event.value) == ("ESC", "PRESS") or Running.job is not self._running:
                self.report({"WARNING"}, f"{self.bl_label} stopped. Files that it finished are whole")
            elif event.type != "TIMER":
                outcome = {"PASS_THROUGH"}
            else:
                outcome = self._step(context)
        except EXPECTED as error:
            self.report({"ERROR"}, explain(error))
        finally:
            if outcome != {"PASS_THROUGH"}:
                self.cancel(context)
        return outcome

    def _step(self, context: Any) -> set[str]:
        try:
            Running.progress = advance(self._running)
        except StopIteration as finished:
            self.finish(context, finished.value)
            return {"FINISHED"}
        _rest_if_waiting(Running.progress)
        if time.monotonic() > self._redrawn + REDRAW_SECONDS:
            self._redrawn = time.monotonic()
            context.workspace.status_text_set(
                f"{Running.progress.label}: {Running.progress.fraction:.0%}    Esc to stop"
            )
            redraw(["UI"])
        return {"PASS_THROUGH"}

    def cancel(self, context: Any) -> None:
        if not hasattr(self, "_timer"):  # a file browser was closed before the job began
            return
        if Running.job is self._running:
            Running.cancel()
        context.window_manager.event_timer_remove(self._timer)
        if context.workspace:
            context.workspace.status_text_set(None)
        redraw()


class FolderJobOperator(JobOperator):
    """A job that writes to a folder, which the user picks first."""

    asks_for = "directory"

    def folder(self) -> Path:
        if not self.directory:
            raise InputError("Choose a folder to write to")
        if self.directory.startswith("//") and not bpy.data.filepath:
            raise InputError(f'"{self.directory}" is relative to a file that is not saved. Save it, or use a full path')
        return Path(bpy.path.abspath(self.directory))


def folder_property() -> Any:
    return bpy.props.StringProperty(name="Folder", subtype="DIR_PATH", options={"SKIP_SAVE", *PATH_OPTIONS})

"""All views of this Blender, and the watchers of their scenes."""

import time
from typing import Any

import bpy

from ...core.base.errors import EXPECTED, explain
from ...operators.jobs import redraw
from .hud import Hud
from .view import View
from .watcher import Watcher

PROGRESS_REDRAW_SECONDS = 0.25
HATCHED_FACES = "The UVs of the hatched faces have no area, or lie on no tile. Unwrap them"


class Session:
    def __init__(self) -> None:
        self.views: dict[int, View] = {}  # by region
        self.watchers: dict[tuple[str, str], Watcher] = {}
        self.problems: list[str] = []  # as the sidebar lists them
        self._redrawn_at = 0.0

    def view_of(self, region: Any) -> View | None:
        return self.views.get(region.as_pointer()) if region else None

    def note_updates(self, scene: Any, depsgraph: Any) -> None:
        watcher = self.watchers.get((scene.name_full, depsgraph.view_layer.name))
        if watcher and depsgraph.mode == "VIEWPORT":
            watcher.note_updates(depsgraph)

    def draw_picture(self, context: Any) -> None:
        view = self.views.setdefault(context.region.as_pointer(), View())
        layer = context.scene.name_full, context.view_layer.name
        if layer not in self.watchers:
            self.watchers[layer] = Watcher()
        try:
            view.update(context, self.watchers[layer])
        except EXPECTED as error:
            view.picture.drop()
            view.picture.failure = explain(error)
            return
        if not view.stage:  # which is drawn later, over Blender's texts and camera frame
            view.hide_solids(context)
            view.draw(context.scene.mipscope)
        if view.drawn:
            snapshot = view.drawn[0].frame.snapshot
            view.problems = view.kept("problems", snapshot, snapshot.all_problems)
            if not view.problems and any(each.picture.has_hatching for each in view.drawn):
                view.problems.append(HATCHED_FACES)  # kept with the snapshot, so the sidebar holds still in an orbit

    def draw_hud(self, context: Any) -> None:
        if view := self.view_of(context.region):
            Hud(view, context).draw()

    def work(self) -> bool:
        """Do one slice for one view at rest, and return whether there is more to do."""
        windows = [window for window in bpy.context.window_manager.windows if window.scene.mipscope.show]
        regions = {
            each.as_pointer(): each for window in windows for area in window.screen.areas for each in area.regions
        }
        self.views = {address: view for address, view in self.views.items() if address in regions}
        problems = list(dict.fromkeys(problem for view in self.views.values() for problem in view.problems))
        if problems != self.problems:
            self.problems = problems
            redraw(["UI"])
        waiting = {
            a: view for a, view in self.views.items() if view.pending or not (view.snapshot or view.picture.failure)
        }
        for address, view in waiting.items():
            if view.is_moving:
                continue
            task, before = view.pending, view.picture.result
            if task is None:  # the scene is still to be read, which takes the region's context
                regions[address].tag_redraw()
                continue
            if task.is_waiting:
                continue
            task.step()
            is_due = (
                time.monotonic() > self._redrawn_at + PROGRESS_REDRAW_SECONDS and task.seconds > PROGRESS_REDRAW_SECONDS
            )
            if is_due or not task.is_pending or view.picture.result is not before:
                self._redrawn_at = time.monotonic()
                regions[address].tag_redraw()
            break
        return bool(waiting)

"""Keeps a snapshot of what the viewport shows, and reads again only what Blender says has changed."""

import time
from typing import Any

import bpy

from ...core.jobs.needs import extras_for
from ...core.scene.snapshot import Snapshot
from ...operators.scene.reader import SceneReader
from ...operators.scene.sources import SourceFinder
from ...operators.settings import shading_of

QUICK_SECONDS = 0.03


class Watcher:
    """One for each view layer."""

    def __init__(self) -> None:
        self.changed_at = 0.0
        self.finder = SourceFinder()
        self._reader = SceneReader()
        self._snapshots: dict[int, Snapshot] = {}  # by the viewport that hides objects of its own, or 0
        self._current: set[int] = set()
        self._is_quick = True
        self._painted: set[str] = set()

    def note_updates(self, depsgraph: Any) -> None:
        reshaped, images = [], []
        for update in depsgraph.updates:
            block = update.id
            if isinstance(block, bpy.types.Object) and update.is_updated_geometry:
                reshaped.append(block.name_full)
            elif isinstance(block, bpy.types.Image):
                images.append(block.name_full)
            elif isinstance(block, bpy.types.Material | bpy.types.ShaderNodeTree):
                self._reader.forget_materials()
                self.finder = SourceFinder()
        if reshaped or images:
            self.finder = SourceFinder()
        if reshaped:
            self._reader.forget_geometry(reshaped)
        if images:
            self._reader.forget_images(images)
        self._current.clear()
        self.changed_at = time.monotonic()

    def snapshot(self, context: Any, may_wait: bool) -> Snapshot | None:
        """Return None if reading would hold up an edit that is still going on."""
        space = context.space_data
        extras = extras_for([context.scene.mipscope.overlay], shading_of(context.scene))
        if extras != self._reader.extras:
            self._reader.extras, self._current = extras, set()
            self._reader.forget_materials()
        painted = {image.name_full for image in bpy.data.images if image.is_dirty}
        if painted != self._painted:  # scripts can write pixels without telling the depsgraph
            self._reader.forget_images(painted ^ self._painted)
            self._painted, self._current = painted, set()
        hides = space.local_view is not None or space.use_local_collections or not space.show_object_viewport_mesh
        key = space.as_pointer() if hides else 0
        if key not in self._current:
            if may_wait and not self._is_quick:
                return None
            start = time.monotonic()
            is_shown = (lambda each: each.visible_in_viewport_get(space)) if hides else None
            snapshot = self._reader.read(context.evaluated_depsgraph_get(), is_shown)
            self._is_quick = time.monotonic() - start < QUICK_SECONDS
            if key not in self._snapshots or not snapshot.equals(self._snapshots[key]):
                self._snapshots[key] = snapshot
            self._current.add(key)
        return self._snapshots[key]

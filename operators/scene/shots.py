"""Reads what a render would see. Only a render engine is handed that depsgraph, so we briefly are one."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from typing import Any

import bpy

from ...core.base.errors import InputError
from ...core.scene.camera import framing
from ...core.scene.material import Use
from ...core.scene.snapshot import Shot, Snapshot
from ..settings import render_size
from .cameras import camera_names, read_camera
from .reader import SceneReader
from .unkeyed import keeping_unkeyed_edits

ENGINE = "MIPSCOPE_READER"
# Frames are read in batches, since each render call builds the depsgraph anew; a batch is held in memory.
BATCH_FRAMES = 25
BATCH_MESH_BYTES = 500 * 10**6
PARKED_FRAME = 1_000_000


def render_layers(scene: Any) -> list[str]:
    """The view layers that are rendered, the active one first."""
    active = bpy.context.view_layer if bpy.context.scene == scene else scene.view_layers[0]
    used = [each.name for each in scene.view_layers if each.use]
    return sorted(used, key=lambda name: name != active.name) or [active.name]


def rendered_snapshots(scene: Any) -> list[Snapshot]:
    """Each view layer on the current frame, whatever the cameras."""
    found: list[Snapshot] = []
    for layer in render_layers(scene):
        _as_render_engine(scene, layer, [], lambda _, depsgraph: found.append(SceneReader().read(depsgraph)))
    return found


class Shots:
    """The chosen cameras on the chosen frames. Holds no Blender data between two shots."""

    def __init__(
        self,
        scene: Any,
        camera: str = "",
        frames: Sequence[int] | None = None,
        size: tuple[int, int] | None = None,
        virtual_checker: Use | None = None,
    ) -> None:
        self.scene_name, self.cameras = scene.name, camera_names(scene, camera)
        self.frames = [scene.frame_current] if frames is None else frames
        self.layer = render_layers(scene)[0]
        self.size = size or render_size(scene)
        self.batch_seconds = 5.0
        self._reader = SceneReader(virtual_checker)
        self._framed: Any = None

    def __len__(self) -> int:
        return len(self.frames) * max(1, len(self.cameras))

    def __iter__(self) -> Iterator[Shot]:
        done = 0
        while done < len(self.frames):
            batch = self._read_batch(self.frames[done : done + BATCH_FRAMES])
            done += len(batch)
            while batch:
                yield from batch.pop(0)

    def _read_batch(self, frames: Sequence[int]) -> list[list[Shot]]:
        scene = bpy.data.scenes.get(self.scene_name)
        if scene is None:
            raise InputError(f'Scene "{self.scene_name}" is gone. Start again')
        batch: list[list[Shot]] = []

        def read(engine: Any, depsgraph: Any) -> None:
            deadline = time.perf_counter() + self.batch_seconds
            for frame in frames:
                if frame != depsgraph.scene.frame_current:
                    engine.frame_set(frame, 0.0)
                batch.append(self._read_frame(depsgraph, frame))
                pools = {shots[0].snapshot.pool for shots in batch}
                held = sum(
                    array.nbytes for pool in pools if len(pools) > 1 for mesh in pool.meshes for array in mesh.arrays
                )
                if held > BATCH_MESH_BYTES or time.perf_counter() > deadline:
                    break

        _as_render_engine(scene, self.layer, [name for name in self.cameras if name], read)
        return batch

    def _read_frame(self, depsgraph: Any, frame: int) -> list[Shot]:
        self._reader.forget_geometry()
        self._reader.forget_materials()
        snapshot = self._reader.read(depsgraph)
        if not self.cameras:
            self._framed = self._framed or framing(snapshot.outline_points(), self.size)
            return [Shot(snapshot, self._framed, frame)]
        scene = depsgraph.scene
        cameras = [scene.objects[name] if name else scene.camera for name in self.cameras]
        return [Shot(snapshot, read_camera(camera, depsgraph, self.size), frame) for camera in cameras]


def _as_render_engine(scene: Any, layer: str, cameras: list[str], read: Callable[[Any, Any], None]) -> None:
    """Call `read` inside a render of a copy of the scene, and leave no trace of it."""
    failures: list[Exception] = []

    class Engine(bpy.types.RenderEngine):
        bl_idname, bl_label = ENGINE, "Mipscope"
        bl_use_postprocess = False

        def render(self, depsgraph: Any) -> None:
            try:
                read(self, depsgraph)
            except Exception as error:  # Blender would print it and go on
                failures.append(error)

    with keeping_unkeyed_edits(), ExitStack() as undo:
        bpy.utils.register_class(Engine)
        undo.callback(bpy.utils.unregister_class, Engine)
        undo.callback(_remove_new_results, set(bpy.data.images))
        _shield_results()
        _mute_render_handlers(undo)
        copy = _stand_in(scene, cameras, undo)
        for each in copy.view_layers:
            each.use = each.name == layer
        try:
            bpy.ops.render.render(scene=copy.name)
        except RuntimeError as error:
            raise InputError(f'Blender cannot evaluate scene "{scene.name}" now: {error}') from None
    if failures:
        raise failures[0]


def _stand_in(scene: Any, cameras: list[str], undo: ExitStack) -> Any:
    copy = scene.copy()
    undo.callback(bpy.data.batch_remove, [copy])  # `scenes.remove` crashes Blender 4.3 in a context without a window
    render = copy.render
    render.engine = ENGINE
    render.resolution_x = render.resolution_y = 4
    render.resolution_percentage = 100
    render.use_compositing = render.use_sequencer = render.use_freestyle = render.use_multiview = False
    render.use_border = render.use_persistent_data = render.use_single_layer = render.use_stamp = False
    if copy.camera is None:
        lens = bpy.data.cameras.new("Mipscope")
        undo.callback(bpy.data.cameras.remove, lens)
        copy.camera = bpy.data.objects.new("Mipscope", lens)
    for name in cameras:
        if name not in scene.objects:
            raise InputError(f'Camera "{name}" is gone. Start again')
        # A camera that is hidden from renders is still evaluated if a marker points at it.
        copy.timeline_markers.new(name, frame=PARKED_FRAME).camera = scene.objects[name]
    return copy


def _shield_results() -> None:
    """A render reshuffles the slots of the first Render Result by name, so put a copy in front of the user's."""
    for image in [each for each in bpy.data.images if each.type == "RENDER_RESULT"][:1]:
        image.copy().name = " "


def _mute_render_handlers(undo: ExitStack) -> None:
    """Other add-ons save, notify or shut down after a render, which this is not."""
    for event in "init", "pre", "post", "complete", "stats":
        handlers = getattr(bpy.app.handlers, f"render_{event}")
        undo.callback(handlers.extend, list(handlers))
        handlers.clear()


def _remove_new_results(before: set[Any]) -> None:
    for image in [each for each in bpy.data.images if each not in before and each.type == "RENDER_RESULT"]:
        bpy.data.images.remove(image)

"""Reads what a render would see: each chosen camera on each chosen frame."""

import time
from collections.abc import Iterator, Sequence
from typing import Any

import bpy

from ...core.base.errors import InputError
from ...core.scene.camera import framing
from ...core.scene.material import Extras
from ...core.scene.snapshot import Shot, Snapshot
from ..settings import render_size
from .cameras import camera_names, read_camera
from .reader import SceneReader
from .render_graph import RenderGraph, with_render_graph

# Frames are read in batches, since the depsgraph is built anew for each; a batch is held in memory.
BATCH_FRAMES = 25
BATCH_MESH_BYTES = 500 * 10**6


def render_layers(scene: Any) -> list[str]:
    """The view layers that are rendered, the active one first."""
    active = bpy.context.view_layer if bpy.context.scene == scene else scene.view_layers[0]
    used = [each.name for each in scene.view_layers if each.use]
    return sorted(used, key=lambda name: name != active.name) or [active.name]


def rendered_snapshots(scene: Any) -> list[Snapshot]:
    """Each view layer on the current frame, whatever the cameras."""

    def read(graph: RenderGraph) -> Snapshot:
        return SceneReader().read(graph.at_frame(scene.frame_current))

    return [with_render_graph(scene, layer, [], read) for layer in render_layers(scene)]


class Shots:
    """The chosen cameras on the chosen frames. Holds no Blender data between two shots."""

    def __init__(
        self,
        scene: Any,
        camera: str = "",
        frames: Sequence[int] | None = None,
        size: tuple[int, int] | None = None,
        extras: Extras = Extras(),
    ) -> None:
        self.scene_name, self.cameras = scene.name, camera_names(scene, camera)
        self.frames = [scene.frame_current] if frames is None else frames
        self.layer = render_layers(scene)[0]
        self.size = size or render_size(scene)
        self.batch_seconds = 5.0
        self.reader = SceneReader(extras)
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

    @property
    def scene(self) -> Any:
        if self.scene_name not in bpy.data.scenes:
            raise InputError(f'Scene "{self.scene_name}" is gone. Start again')
        return bpy.data.scenes[self.scene_name]

    def _read_batch(self, frames: Sequence[int]) -> list[list[Shot]]:
        scene = self.scene
        for name in self.cameras:
            if name and name not in scene.objects:
                raise InputError(f'Camera "{name}" is gone. Start again')
        if self.layer not in scene.view_layers:
            raise InputError(f'View layer "{self.layer}" is gone. Start again')
        named = [scene.objects[name] for name in self.cameras if name]
        return with_render_graph(scene, self.layer, named, lambda graph: self._read_frames(graph, frames))

    def _read_frames(self, graph: RenderGraph, frames: Sequence[int]) -> list[list[Shot]]:
        """Read the first frame, and as many more as time and memory allow."""
        deadline = time.perf_counter() + self.batch_seconds
        batch = []
        for frame in frames:
            batch.append(self._read_frame(graph, frame))
            pools = {shots[0].snapshot.pool for shots in batch}
            held_bytes = sum(array.nbytes for pool in pools for mesh in pool.meshes for array in mesh.arrays)
            is_full = len(pools) > 1 and held_bytes > BATCH_MESH_BYTES
            if is_full or time.perf_counter() > deadline:
                break
        return batch

    def _read_frame(self, graph: RenderGraph, frame: int) -> list[Shot]:
        depsgraph = graph.at_frame(frame)
        self.reader.forget_geometry()
        self.reader.forget_materials()
        snapshot = self.reader.read(depsgraph)
        if not self.cameras:
            self._framed = self._framed or framing(snapshot.outline_points(), self.size)
            return [Shot(snapshot, self._framed, frame)]
        scene = depsgraph.scene
        cameras = [scene.objects[name] if name else scene.camera for name in self.cameras]
        if None in cameras:
            raise InputError(f'The camera of scene "{self.scene_name}" is gone. Start again')
        return [Shot(snapshot, read_camera(camera, depsgraph, self.size), frame) for camera in cameras]

"""Goes through a scene's animation, and reads the few poses that may decide an audit."""

import math
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from copy import copy
from typing import Any

import bpy
import numpy as np

from ...core.audit.poses import Sketch, telling_poses
from ...core.scene.snapshot import Shot, Snapshot
from .contents import scene_objects
from .images import HOLDER
from .shots import Shots

# So many frames are tried, among all clips, as can be read in about a second.
FEWEST_FRAMES, MOST_FRAMES, FEWEST_IN_A_CLIP = 12, 240, 2
TRIANGLES_A_SECOND, TRIANGLES_LIKE_AN_OBJECT = 10**7, 10**4
Clip = Sequence[tuple[Any, Any]]  # each holder's animation data, with the strip that it plays


def _animation_data(scene: Any) -> list[Any]:
    """Of all that may move a surface."""
    objects = [each for each in scene_objects(scene) if each.type not in ("CAMERA", "LIGHT")]
    shape_keys = [keys for each in objects if (keys := getattr(each.data, "shape_keys", None))]
    return [holder.animation_data for holder in objects + shape_keys if holder.animation_data]


def _spanning(frames: Sequence[float]) -> range:
    return range(round(min(frames)), round(max(frames)) + 1) if frames else range(0)


def _keyed_frames(scene: Any) -> range:
    ends: list[float] = []
    for data in _animation_data(scene):
        strips = [strip for track in data.nla_tracks if not track.mute for strip in track.strips]
        ends += [end for strip in strips for end in (strip.frame_start, strip.frame_end)]
        ends.extend(data.action.frame_range if data.action else ())
    return _spanning(ends)


def _other_clips(scene: Any) -> list[Clip]:
    """The glTF importer plays one clip, and puts each on muted tracks of its name. A user's own stay muted."""
    clips: dict[str, list[tuple[Any, Any]]] = {}
    for data in _animation_data(scene) if HOLDER in scene else ():
        for track in data.nla_tracks:
            for strip in (each for each in track.strips if each.action != data.action):
                clips.setdefault(track.name, []).append((data, strip))
    return [clips[name] for name in sorted(clips)]


@contextmanager
def _playing(clip: Clip) -> Iterator[None]:
    with ExitStack() as undo:
        for data, strip in clip:
            names = ["action", "action_slot"] if hasattr(strip, "action_slot") else ["action"]  # since Blender 4.4
            for name in reversed(names if data.action else ["action"]):  # without an action, no slot can be set
                undo.callback(setattr, data, name, getattr(data, name))
            for name in names:
                setattr(data, name, getattr(strip, name))
        yield


def _frames_of(clip: Clip) -> range:
    return _spanning([end for _, strip in clip for end in strip.action.frame_range])


def _spread(frames: Sequence[int], count: int) -> list[int]:
    """The first, and so many more at even steps."""
    places = np.unique(np.linspace(0, len(frames) - 1, count + 1).round().astype(int))
    return [frames[place] for place in places] if frames else []


def _affordable_frames(snapshot: Snapshot) -> int:
    cost = len(snapshot.pool.triangles) + TRIANGLES_LIKE_AN_OBJECT * (len(snapshot.parts) + len(snapshot.materials) + 1)
    return min(max(TRIANGLES_A_SECOND // cost, FEWEST_FRAMES), MOST_FRAMES)


def further_poses(shots: Shots, first: Shot) -> list[Shot]:
    """They come from the chosen frames if there are several, and otherwise from all that is keyed."""
    scene = bpy.data.scenes[shots.scene_name]

    def read(clip: Clip, frames: Sequence[int]) -> Iterator[Shot]:
        some = copy(shots)
        some.cameras, some.frames, some.batch_seconds = [], frames, math.inf
        with _playing(clip):
            yield from some

    runs: list[tuple[Clip, Sequence[int]]] = [((), shots.frames)]
    if len(shots.frames) == 1:
        runs = [((), _keyed_frames(scene)), *((clip, _frames_of(clip)) for clip in _other_clips(scene))]
    count = max(_affordable_frames(first.snapshot) // len(runs), FEWEST_IN_A_CLIP)
    tried, sketches = [], []  # whole poses would take too much room, so the chosen are read again
    for clip, frames in runs:
        for shot in read(clip, _spread(frames, count)):
            tried.append((clip, [shot.frame]))
            sketches.append(Sketch.of(shot.snapshot))
    if not tried:
        return []
    chosen = telling_poses(Sketch.of(first.snapshot), sketches)
    return [shot for index in chosen for shot in read(*tried[index])]

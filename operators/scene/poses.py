"""Goes through a scene's animation, and reads the few poses that may decide an audit."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from copy import copy
from typing import Any

import numpy as np

from ...core.audit.poses import Sketch, telling_poses
from ...core.base.tasks import Job, Progress
from ...core.scene.snapshot import Shot, Snapshot
from .contents import scene_objects
from .images import HOLDER
from .shots import Shots

LABEL = "Reading poses"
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


def _other_clips(scene: Any) -> dict[str, Clip]:
    """The glTF importer plays one clip, and puts each on muted tracks of its name. A user's own stay muted."""
    clips: dict[str, list[tuple[Any, Any]]] = {}
    for data in _animation_data(scene) if HOLDER in scene else ():
        for track in data.nla_tracks:
            for strip in (each for each in track.strips if each.action != data.action):
                clips.setdefault(track.name, []).append((data, strip))
    return {name: clips[name] for name in sorted(clips)}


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


def _read(shots: Shots, clip: str | None, frames: Sequence[int]) -> Iterator[Shot]:
    """Between two shots we hold none of Blender's data, which an undo would free."""
    some = copy(shots)
    some.cameras, some.frames = [], frames
    unread = iter(some)
    for _ in frames:
        with _playing(() if clip is None else _other_clips(shots.scene).get(clip, ())):
            shot = next(unread)
        yield shot


def _runs(shots: Shots) -> dict[str | None, Sequence[int]]:
    """The frames of what plays now, under None, and those of each other clip."""
    if len(shots.frames) > 1:
        return {None: shots.frames}
    others = [(name, _frames_of(clip)) for name, clip in _other_clips(shots.scene).items()]
    return dict([(None, _keyed_frames(shots.scene)), *others])


def further_poses(shots: Shots, first: Shot) -> Job[list[Shot]]:
    """They come from the chosen frames if there are several, and otherwise from all that is keyed."""
    runs = _runs(shots)
    count = max(_affordable_frames(first.snapshot) // len(runs), FEWEST_IN_A_CLIP)
    runs = {clip: _spread(frames, count) for clip, frames in runs.items()}
    tried = [(clip, frame) for clip, frames in runs.items() for frame in frames]
    sketches = []  # whole poses would take too much room, so the chosen are read again
    for clip, frames in runs.items():
        for shot in _read(shots, clip, frames):
            sketches.append(Sketch.of(shot.snapshot))
            yield Progress(LABEL, len(sketches) / len(tried))
    poses: list[Shot] = []
    for index in telling_poses(Sketch.of(first.snapshot), sketches) if tried else ():
        clip, frame = tried[index]
        poses += _read(shots, clip, [frame])
        yield Progress(LABEL, 1.0)
    return poses

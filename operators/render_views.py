"""Renders overlays for any cameras and frames."""

from collections.abc import Sequence
from pathlib import Path

from ..core.files.output import UniqueNames
from ..core.jobs.render import render_shot
from ..core.settings import Shading
from ..core.tasks import Job, nth
from .scene.shots import Shots

NO_CAMERA = "The scene has no camera, so one was framed around it"


def render_views(shots: Shots, overlays: Sequence[str], shading: Shading, out: Path, raw: bool) -> Job[list[str]]:
    """Write one view to `out`, or several to `out/<camera>/<frame>`. Return what the user should know."""
    notes = dict.fromkeys([] if shots.cameras else [NO_CAMERA])
    names = UniqueNames()
    folders: dict[str, str] = {}
    for index, shot in enumerate(shots):
        if shot.camera.name not in folders:
            folders[shot.camera.name] = names.take(shot.camera.name)
        folder = out / folders[shot.camera.name] / str(shot.frame) if len(shots) > 1 else out
        summary = yield from nth(render_shot(shot, overlays, shading, folder, raw), index, len(shots))
        notes |= dict.fromkeys(summary["problems"])
        if not summary["pixels"]:
            notes[f'Camera "{shot.camera.name}" sees no mesh'] = None
    return list(notes)

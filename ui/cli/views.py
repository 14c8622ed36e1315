"""Runs a command's work on each of the cameras and frames that its arguments name."""

from argparse import Namespace
from collections.abc import Callable
from functools import cache
from pathlib import Path

from ...core.base.output import UniqueNames, check_folder
from ...core.base.tasks import Job, nth
from ...core.scene.material import Extras
from ...core.scene.snapshot import Shot
from ...operators.scene.files import open_scene
from ...operators.scene.shots import Shots
from .console import run_job, say

NO_CAMERA = "The scene has no camera, so one was framed around it"


def for_each_view(arguments: Namespace, extras: Extras, work: Callable[[Shot, Path], Job[list[str]]]) -> int:
    """One view goes to the output folder, several to `<camera>/<frame>` in it. `work` returns notes for the user."""
    shots = Shots(open_scene(arguments.scene), arguments.camera, arguments.frames, arguments.size, extras)
    notes, folder_name = dict.fromkeys([] if shots.cameras else [NO_CAMERA]), cache(UniqueNames().take)

    def job() -> Job[None]:
        for index, shot in enumerate(shots):
            folder = (
                arguments.out / folder_name(shot.camera.name) / str(shot.frame) if len(shots) > 1 else arguments.out
            )
            check_folder(folder)
            notes.update(dict.fromkeys((yield from nth(work(shot, folder), index, len(shots)))))

    run_job(job())
    say(*notes)
    return len(shots)

"""`mipscope lesson`."""

import json
from argparse import Namespace

import numpy as np

from ...core.jobs.filter_table import filter_table
from ...core.jobs.lesson import comparison_sheet
from ...core.present.size_table import size_table
from ...core.render.settings import LESSON
from ...core.render.shading.visibility import see
from ...core.scene.lesson_shot import lesson_shot
from ...core.texture.image_files import write_png
from .console import DONE, run_job, say


def run(arguments: Namespace) -> int:
    shot = lesson_shot()
    frame = run_job(see(shot.snapshot, shot.camera, LESSON))
    table = run_job(filter_table(frame, LESSON))
    if arguments.out:
        path = arguments.out / "lesson.png"
        write_png(path, np.asarray(run_job(comparison_sheet(frame, LESSON, table))))
        say(f"Wrote {path}")
    if arguments.slides:
        from ...operators.lecture.steps import write_slides  # only these need Blender

        say(f"Wrote {run_job(write_slides(arguments.slides))} slides to {arguments.slides}")
    if arguments.json:
        print(json.dumps(table.as_json(), indent=2))
    else:
        print(*table.lines(), "", *size_table(), sep="\n")
    return DONE

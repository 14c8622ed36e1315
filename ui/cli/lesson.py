"""`mipscope lesson`."""

import json
from argparse import Namespace

import numpy as np

from ...core.files.images import write_png
from ...core.jobs.filter_table import FilterTable, filter_table
from ...core.jobs.lesson import SIZE_TABLE_SIDE, comparison_sheet, size_table
from ...core.settings import LESSON
from ...core.shading.visibility import see
from ...operators.lecture.props import build_lesson_scene
from ...operators.scene.shots import Shots
from .console import DONE, print_table, run_job, say


def run(arguments: Namespace) -> int:
    (shot,) = Shots(build_lesson_scene())
    frame = run_job(see(shot.snapshot, shot.camera, LESSON))
    table = run_job(filter_table(frame, LESSON))
    if arguments.out:
        path = arguments.out / "lesson.png"
        write_png(path, np.asarray(run_job(comparison_sheet(frame, LESSON, table))))
        say(f"Wrote {path}")
    if arguments.json:
        print(json.dumps(table.as_json(), indent=2))
    else:
        _print_tables(table)
    return DONE


def _print_tables(table: FilterTable) -> None:
    floor = table.coverage
    print(f"The floor covers {floor.pixels:,} pixels, sampled by the {table.model} model.")
    print(f"{floor.magnified:,} are magnified, and {floor.beyond_last_level:,} lie past the last level.")
    print(f"λ reaches {floor.lod.high:.1f}, and the footprint's ratio {floor.anisotropy.high:.0f}.\n")
    filters = ((row.title, f"{row.reads:.2f}", f"{row.error:.3f}") for row in table.rows.values())
    print_table(("Filter", "Texels read", "Mean error"), filters)
    print(f"\nA {SIZE_TABLE_SIDE}×{SIZE_TABLE_SIDE} texture with its mips:\n")
    sizes = ((label, f"{bits:g}", f"{size / 1e6:.1f} MB") for label, bits, size in size_table())
    print_table(("Format", "Bits per texel", "Size"), sizes)

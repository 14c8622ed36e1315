"""How the audit's time grows with the number of textures, and of materials that each need a close-up."""

import json
import os
import tempfile
from pathlib import Path

import scenes
from large import process, saved
from timing import duration, heading, row

SERIES = {"One view": ((200, 2000), ()), "`--distance 1`": ((50, 1000), ("--distance", 1))}


def _cpu_seconds() -> float:
    return os.times().children_user + os.times().children_system


def run() -> None:
    heading(
        "Growth, whole processes on one thread at 320×180",
        "Views",
        "Materials",
        "CPU time",
        "For each material",
        "Peak memory",
    )
    for name, (counts, options) in SERIES.items():
        for count in counts:
            with tempfile.TemporaryDirectory() as folder:
                scenes.scattered(Path(folder), count)
                scene, start = saved(Path(folder)), _cpu_seconds()
                _, gigabytes = process("audit", scene, "--size", "320x180", "--threads", 1, *options, "--out", folder)
                seconds = _cpu_seconds() - start
                views = json.loads(Path(folder, "report.json").read_text("utf-8"))["views"]
            figures = duration(seconds), duration(seconds / count), f"{gigabytes:.1f} GB"
            row(f"{name} ({views})" if options else name, f"{count:,}", *figures)

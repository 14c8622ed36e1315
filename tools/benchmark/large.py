"""Time and peak memory of whole processes on large inputs."""

import io
import subprocess
import tempfile
import time
from contextlib import redirect_stdout
from pathlib import Path

import bpy
import scenes
from checkout import ALBEDO, command_line
from PIL import Image
from timing import duration, heading, row

CACHE_MB_IN_3_GB = 1000  # 40% of what Blender leaves of it
# A fresh, small parent, since a child's peak starts from its parent's size.
_WATCHER = "import resource as r, subprocess, sys; subprocess.run(sys.argv[1:], check=True, capture_output=True); "
_WATCHER += "print(r.getrusage(r.RUSAGE_CHILDREN).ru_maxrss)"


def process(*arguments: object) -> tuple[float, float]:
    """Return the seconds and the peak gigabytes of one `mipscope` command."""
    start, (python, *_) = time.perf_counter(), command_line()
    printed = subprocess.check_output([python, "-c", _WATCHER, *command_line(), *map(str, arguments)])
    return time.perf_counter() - start, int(printed) * 1024 / 1e9


def saved(folder: Path) -> Path:
    with redirect_stdout(io.StringIO()):
        bpy.ops.wm.save_as_mainfile(filepath=str(folder / "scene.blend"), copy=True, compress=False)
    return folder / "scene.blend"


def _row(work: str, figures: tuple[float, float], seconds: float = 0, gigabytes: float = 0) -> None:
    is_missed = 0 < seconds < figures[0] or 0 < gigabytes < figures[1]
    limit = duration(seconds) if seconds else f"{gigabytes:g} GB" if gigabytes else ""
    row(work, duration(figures[0]), f"{figures[1]:.1f} GB", limit + " (missed)" * is_missed)


def run() -> None:
    heading("Large inputs, whole processes", "Work", "Time", "Peak memory", "Limit")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        out = "--out", folder / "out"
        scenes.floor()
        _row(
            "4K reference of the floor",
            process("render", saved(folder), *out, "--overlay", "reference", "--size", "3840x2160"),
            0,
            2,
        )
        scenes.painted_hills(folder, 1_000_000, 50, 2048, 100)
        for frames, limit in ("1-100:10", 0), ("1-100", 60):
            figures = process("audit", saved(folder), *out, "--frames", frames)
            _row(f"Audit, frames {frames} at 1080p, 1M triangles, 50 2K textures", figures, limit)
        scenes.painted_hills(folder, 100_000, 40, 4096)
        figures = process("audit", saved(folder), *out, "--cache-mb", CACHE_MB_IN_3_GB)
        _row("Audit, 40 4K textures, with the cache of a 3 GB container", figures, 0, 3)
        scenes.painted_hills(folder, 100_000, 100, 4096)
        _row("Filtered frame, 100 4K textures", process("render", saved(folder), *out, "--overlay", "filtered"), 0, 12)
        _row("Audit, 100 4K textures", process("audit", saved(folder), *out), 0, 12)
        Image.open(ALBEDO).convert("RGBA").resize((16384, 16384)).save(folder / "huge.png", compress_level=1)
        _row("16K RGBA image to BC7", process("export", folder / "huge.png", *out), 0, 6)

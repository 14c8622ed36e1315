"""Carries a job's progress from a child process to the window, through a file with a line for each step."""

from pathlib import Path
from typing import NamedTuple

from ..core.base.tasks import Progress

PROGRESS_VARIABLE = "MIPSCOPE_PROGRESS_FILE"


class ProgressLog(NamedTuple):
    path: Path

    def add(self, progress: Progress) -> None:
        with self.path.open("a", encoding="utf-8") as file:
            file.write(f"{progress.fraction:.3f} {' '.join(progress.label.split())}\n")

    def latest(self) -> Progress | None:
        text = self.path.read_text("utf-8", "replace") if self.path.exists() else ""
        whole_lines = text.split("\n")[:-1]
        if not whole_lines:
            return None
        fraction, label = whole_lines[-1].split(" ", 1)
        return Progress(label, float(fraction), is_waiting=True)

"""Progress and messages go to stderr, results to stdout."""

import os
import sys
from pathlib import Path
from typing import TypeVar

from tqdm import tqdm

from ...core.base.tasks import Job, Progress, drain
from ...operators.progress_log import PROGRESS_VARIABLE, ProgressLog
from .interrupts import stop_if_interrupted

Result = TypeVar("Result")
DONE, CHECK_FAILED, NOTHING_DONE, PARTLY_DONE = range(4)
INTERNAL_ERROR = 70  # EX_SOFTWARE of sysexits.h
INTERRUPTED = 130  # as a shell reports SIGINT


class _Bar(tqdm):  # type: ignore[type-arg]
    monitor_interval = 0  # no thread may outlive a call


def run_job(job: Job[Result]) -> Result:
    """Run a job under a progress bar, which appears after a second and only in a terminal."""
    stop_if_interrupted()
    layout = "{desc:<32.32} {percentage:3.0f}% {bar} {elapsed}<{remaining}"
    with _Bar(total=1.0, bar_format=layout, leave=False, delay=1, disable=None, miniters=0) as bar:

        def show(progress: Progress) -> None:
            stop_if_interrupted()
            if log_path := os.environ.get(PROGRESS_VARIABLE):  # Blender's window started us
                ProgressLog(Path(log_path)).add(progress)
            bar.set_description_str(progress.label, refresh=False)
            bar.update(min(progress.fraction, 0.999) - bar.n)

        return drain(job, show)


def say(*messages: str) -> None:
    for message in messages:
        print(message, file=sys.stderr)

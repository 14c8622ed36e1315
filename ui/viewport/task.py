"""A job whose result is wanted for as long as its inputs stay the same."""

import time
from collections.abc import Callable
from typing import Any

from ...core.base.errors import EXPECTED, explain
from ...core.base.native.deferral import NotCompiled
from ...core.base.tasks import Job, Progress, advance
from ...operators.compiler import COMPILER, LABEL


class Task:
    def __init__(self) -> None:
        self.key: Any = None
        self.result: Any = None
        self.failure = ""
        self.progress = Progress("", 0.0)
        self.seconds = self.last_seconds = 0.0  # of work on this job, and on the last that was finished
        self._job: Job[Any] | None = None
        self._start: Callable[[], Job[Any]] | None = None
        self._lacked: str | None = None  # the kernel for which the job last had to start again

    @property
    def is_pending(self) -> bool:
        return self._job is not None

    @property
    def is_waiting(self) -> bool:
        return COMPILER.is_compiling(self._lacked)

    def want(self, key: Any, start: Callable[[], Job[Any]]) -> bool:
        """Start over if the key is new, and say so."""
        if key == self.key:
            return False
        self.drop()
        self._job = start()
        self.key, self._start = key, start
        return True

    def drop(self) -> None:
        if self._job is not None:
            self._job.close()
            self.last_seconds = max(self.last_seconds, self.seconds)
        self.key, self.result, self.failure, self.seconds, self._job = None, None, "", 0.0, None
        self._start = self._lacked = None

    def step(self, seconds: float = 0.0) -> None:
        """Work for one slice, or for as many as begin within `seconds`."""
        if self.is_waiting:
            return
        start, job = time.monotonic(), self._job
        try:
            self._job = None  # stays so if the job fails
            while job is not None:
                self.progress = advance(job)
                if time.monotonic() >= start + seconds:
                    self._job = job
                    break
        except StopIteration as finished:
            self.result = finished.value
            self.last_seconds = self.seconds + time.monotonic() - start
        except NotCompiled as missing:
            assert self._start
            self._lacked, self.progress = COMPILER.request(missing), Progress(LABEL, COMPILER.fraction)
            self._job = self._start()
        except EXPECTED as error:
            self.failure = explain(error)
        self.seconds += time.monotonic() - start

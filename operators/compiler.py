"""Compiles the kernels in child processes, so that Blender's window neither freezes nor dies with it.

The viewport's work can start again at no harm, so it has each kernel compiled when it first calls it. An operator's
cannot, so the first one waits for all the rest.
"""

import importlib.util
import os
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

import bpy

from ..core.base.errors import EXPECTED, InputError, explain
from ..core.base.native.cache import CORE, cache_root, fingerprint
from ..core.base.native.deferral import NotCompiled, deferring_compiles
from ..core.base.output import write_text
from ..core.base.tasks import Job, Progress
from . import host
from .children import TRIAL, CompilingChild, KernelServer

Result = TypeVar("Result")
LABEL = "Compiling, first use only"
POLL_SECONDS = 0.03
IDLE_SECONDS = 20  # after which the servers give their memory back
SERVERS = 2  # a view's exact picture and the GPU's geometry lack different kernels at the same time
HALFWAY_KERNELS = 5  # how many an overlay will need is not known, so its progress only approaches the end


def _marker(name: str) -> Path:
    """An empty file, whose presence says that something was done with this code."""
    return cache_root() / fingerprint(CORE / "jobs/warm_up.py") / name


def _tried_marker() -> Path:
    numba = importlib.util.find_spec("numba")
    return _marker(f"tried-{os.stat(numba.origin).st_mtime_ns if numba and numba.origin else 0:x}")


def _warm_marker() -> Path:
    from ..core.base.native.jit import machine

    return _marker(f"warm-{machine()}")


class Compiler:
    def __init__(self) -> None:
        self.is_ready = False  # numba is loaded
        self.failure = ""
        self.fraction = 0.0
        self.on_change: Callable[[], None] = lambda: None
        self._requests: dict[str, bytes] = {}  # by kernel, in the order of asking
        self.blocker: str | None = None  # the kernel that the last attempt lacked
        self._servers: list[KernelServer] = []
        self._served: set[str] = set()
        self._busy_at = 0.0
        self._warmers: list[CompilingChild] = []  # compile everything
        self._announced: object = None
        self._timer = self._tick  # Blender knows a timer by the identity of its function

    @property
    def is_running(self) -> bool:
        return bool(self._requests or self._warmers)

    def is_compiling(self, kernel: str | None) -> bool:
        return kernel in self._requests

    def poll(self) -> bool:
        """Start or check on the children, and return whether numba is loaded."""
        if not self.failure:
            try:
                self._load()
                self._serve()
                self._check_warmers()
            except EXPECTED as error:
                self.stop()
                self.failure = explain(error)
            if (self._servers or self._warmers) and not bpy.app.timers.is_registered(self._timer):
                bpy.app.timers.register(self._timer, first_interval=POLL_SECONDS, persistent=True)
        return self.is_ready

    def attempt(self, work: Callable[[], Result]) -> Result | None:
        """Do the work, or return None and have what it lacks compiled. `on_change` says when to try again."""
        if not self.is_ready or self.failure or self.is_compiling(self.blocker):
            return None
        self.blocker = None
        try:
            with deferring_compiles():
                return work()
        except NotCompiled as missing:
            self.blocker = self.request(missing)
            return None

    def if_compiled(self, work: Callable[[], Result]) -> Result | None:
        """Like `attempt`, for a trifle that nothing else should wait for."""
        try:
            with deferring_compiles():
                return work()
        except NotCompiled as missing:
            self.request(missing)
            return None

    def request(self, missing: NotCompiled) -> str:
        """Have a kernel compiled, and return its name for `is_compiling`."""
        kernel = str(missing)
        if kernel in self._served:
            self.stop()
            self.failure = f'Compiled code has vanished from "{cache_root()}". Try again'
        else:
            self._requests[kernel] = missing.request
            self.poll()
        return kernel

    def wait(self) -> Job[None]:
        """Until every kernel can be called. Without a window, each simply compiles when it is."""
        self.failure = ""
        yield from self._until(lambda: self.is_ready)
        if not (bpy.app.background or self._warmers or _warm_marker().exists()):
            self.warm_up()
        yield from self._until(lambda: not self._warmers)

    def warm_up(self) -> None:
        from ..core.jobs.warm_up import PARTS

        self._warmers, self.fraction = [CompilingChild("warm-up", part) for part in PARTS], 0.0

    def stop(self) -> None:
        for child in [*self._servers, *self._warmers]:
            child.stop()
        self._servers, self._warmers, self._requests, self._served = [], [], {}, set()

    def close(self) -> None:
        self.stop()
        if bpy.app.timers.is_registered(self._timer):
            bpy.app.timers.unregister(self._timer)

    def _until(self, is_over: Callable[[], bool]) -> Job[None]:
        while True:
            self.poll()
            if self.failure:
                raise InputError(self.failure)
            if is_over():
                return
            yield Progress(LABEL, self.fraction, is_waiting=True)

    def _tick(self) -> float | None:
        self.poll()
        state = self.is_ready, self.is_running, self.failure, self.fraction, list(self._requests)
        if state != self._announced:
            self._announced = state
            self.on_change()
        return POLL_SECONDS if self._servers or self._warmers else None

    def _load(self) -> None:
        if self.is_ready or self._requests:
            return
        host.choose_cache()
        if bpy.app.background or _tried_marker().exists():
            host.prepare()
            importlib.import_module("numba")
            self.is_ready = True
        else:
            self._requests[TRIAL] = b""  # before Blender risks loading it

    def _serve(self) -> None:
        if not self._requests:
            while self._servers and time.monotonic() > self._busy_at + IDLE_SECONDS:
                self._servers.pop().stop()
                self._served.clear()
            return
        self._busy_at = time.monotonic()
        while len(self._servers) < SERVERS:
            self._servers.append(KernelServer())
        for server in self._servers:
            finished = server.take_finished()
            if finished is not None and finished in self._requests:
                self._note_served(finished)
            taken = [each.kernel for each in self._servers]
            if server.kernel is None and (waiting := [each for each in self._requests if each not in taken]):
                server.ask(waiting[0], self._requests[waiting[0]])

    def _note_served(self, kernel: str) -> None:
        del self._requests[kernel]
        self._served.add(kernel)
        if kernel == TRIAL:
            write_text(_tried_marker(), "")
        if not self._warmers:
            self.fraction = len(self._served) / (len(self._served) + HALFWAY_KERNELS)

    def _check_warmers(self) -> None:
        if not self._warmers:
            return
        last_lines = [child.printed()[-1] for child in self._warmers]
        with suppress(ValueError):  # one has not printed a fraction yet
            self.fraction = sum(map(float, last_lines)) / len(last_lines)
        if all(child.has_ended for child in self._warmers):
            while self._warmers:
                self._warmers.pop().stop()
            write_text(_warm_marker(), "")


COMPILER = Compiler()

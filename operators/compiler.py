"""Compiles the kernels in a child process, so that Blender's window neither freezes nor dies with it."""

import importlib.util
import os
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import IO

import bpy

from ..core.base.errors import InputError, explain
from ..core.base.native.cache import CORE, cache_root, fingerprint
from ..core.base.tasks import Job, Progress
from . import host

LABEL = "Compiling, first use only"
CHILD_SCRIPT = str(Path(__file__).with_name("child.py"))
CHILD_PYTHON = sys.executable, "-P", CHILD_SCRIPT, "--", host.PACKAGE


def start_child(
    command: list[str], stdout: IO[bytes], stderr: IO[bytes], **environment: str
) -> subprocess.Popen[bytes]:
    return subprocess.Popen(
        command,
        stdin=subprocess.DEVNULL,
        stdout=stdout,
        stderr=stderr,
        env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path), "PYTHONIOENCODING": "utf-8"} | environment,
        creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
    )


def _marker() -> Path:
    """A file whose presence says that this code, with this numba, is in the cache."""
    numba = importlib.util.find_spec("numba")
    stamp = os.stat(numba.origin).st_mtime_ns if numba and numba.origin else 0
    return cache_root() / f"ready-{fingerprint(CORE / 'jobs' / 'warm_up.py')}-{stamp:x}"


class Compiler:
    def __init__(self) -> None:
        self.is_ready = False
        self.failure = ""
        self.fraction = 0.0
        self._child: subprocess.Popen[bytes] | None = None
        self._log: IO[bytes] | None = None

    @property
    def is_running(self) -> bool:
        return self._child is not None

    def poll(self) -> bool:
        """Start or check on the compile, and return whether the kernels can be used."""
        if not self.is_ready and not self.failure:
            try:
                self._poll()
            except (ImportError, OSError) as error:
                self.failure = explain(error)
        return self.is_ready

    def _poll(self) -> None:
        if self._child is None or self._log is None:
            host.choose_cache()
            if bpy.app.background or _marker().exists():
                self._load()
            else:
                self.start()
            return
        code = self._child.poll()
        lines = Path(self._log.name).read_text("utf-8", "replace").strip().splitlines() or [""]
        with suppress(ValueError):
            self.fraction = float(lines[-1])
        if code is None:
            return
        self.stop()
        if code:
            reason = lines[-1] if "Error" in lines[-1] else f"it ended with code {code}"
            self.failure = f"The compiler failed: {reason}. Try again; if it fails again, reinstall Mipscope"
        else:
            with suppress(OSError):
                _marker().touch()
            self._load()

    def start(self) -> None:
        self._log, self.fraction = tempfile.NamedTemporaryFile(suffix=".log", delete=False), 0.0  # noqa: SIM115
        self._child = start_child([*CHILD_PYTHON, "compile", str(cache_root())], self._log, self._log)

    def _load(self) -> None:
        host.prepare()
        importlib.import_module("numba")
        self.is_ready = True

    def stop(self) -> None:
        if self._child is not None:
            self._child.kill()
            self._child.wait()
        if self._log is not None:
            self._log.close()
            Path(self._log.name).unlink(missing_ok=True)
        self._child = self._log = None

    def wait(self) -> Job[None]:
        self.failure = ""
        while not self.poll():
            if self.failure:
                raise InputError(self.failure)
            yield Progress(LABEL, self.fraction, is_waiting=True)


COMPILER = Compiler()

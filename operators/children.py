"""Starts `child.py` in other processes."""

import os
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import IO

from ..core.base.errors import InputError
from ..core.base.native.cache import cache_root
from . import host
from .child import DONE, UNSAVED

TRIAL = ""  # a request for no kernel, which shows that numba loads
CHILD_SCRIPT = str(Path(__file__).with_name("child.py"))
CHILD_PYTHON = sys.executable, "-P", CHILD_SCRIPT, "--", host.PACKAGE


def start_child(
    command: list[str],
    stdout: IO[bytes],
    stderr: IO[bytes],
    environment: dict[str, str],
    stdin: int = subprocess.DEVNULL,
) -> subprocess.Popen[bytes]:
    return subprocess.Popen(
        command,
        stdin=stdin,
        stdout=stdout,
        stderr=stderr,
        env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path), "PYTHONIOENCODING": "utf-8"} | environment,
        creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
    )


class CompilingChild:
    """A process that compiles into the cache. It prints to a file, which can be read without waiting."""

    def __init__(self, task: str, *arguments: str) -> None:
        self._log = tempfile.NamedTemporaryFile(suffix=".log", delete=False)  # noqa: SIM115
        command = [*CHILD_PYTHON, task, str(cache_root()), *arguments]
        self._process = start_child(command, self._log, self._log, {}, subprocess.PIPE)
        self.has_ended = False

    def printed(self) -> list[str]:
        """Its lines so far. Raises InputError if it has failed."""
        code = self._process.poll()
        lines = Path(self._log.name).read_text("utf-8", "replace").strip().splitlines() or [""]
        if code == UNSAVED:
            raise InputError(f"Compiled code cannot be saved. {lines[-1]}")
        if code:
            reason = lines[-1] if "Error" in lines[-1] else f"it ended with code {code}"
            raise InputError(f"The compiler failed: {reason}. Try again; if it fails again, reinstall Mipscope")
        self.has_ended = code is not None
        return lines

    def stop(self) -> None:
        self._process.kill()
        self._process.communicate()
        self._log.close()
        with suppress(OSError):  # on Windows a virus scanner may still hold it
            Path(self._log.name).unlink()


class KernelServer(CompilingChild):
    """Compiles one requested kernel at a time. It is asked only while idle, or writing to its pipe could block."""

    def __init__(self) -> None:
        super().__init__("compile")
        self.kernel: str | None = None  # that it is working on
        self._asked = 0
        self.ask(TRIAL, b"")

    def ask(self, kernel: str, request: bytes) -> None:
        assert self._process.stdin
        self.kernel, self._asked = kernel, self._asked + 1
        with suppress(OSError):  # it has died, and `printed` will say why
            self._process.stdin.write(f"{request.hex()}\n".encode())
            self._process.stdin.flush()

    def take_finished(self) -> str | None:
        """The kernel that it has just finished, if any."""
        if self.printed().count(DONE) < self._asked:
            return None
        finished, self.kernel = self.kernel, None
        return finished

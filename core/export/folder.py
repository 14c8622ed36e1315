"""An output folder, in which one export works at a time and no one else's file is lost."""

import filecmp
import os
import tempfile
import time
from collections.abc import Callable, Iterable
from pathlib import Path

import filelock

from ..base.errors import InputError
from ..base.tasks import Job, Progress
from .manifest import Manifest

LOCK_NAME = ".mipscope.lock"
LONGEST_WAIT_SECONDS = 1800
POLL_SECONDS = 0.02


def lock_folder(folder: Path) -> Job[filelock.BaseFileLock]:
    """Wait for other exports to end. The lock of one that was killed on this machine is taken over."""
    lock, deadline = filelock.SoftFileLock(folder / LOCK_NAME), time.monotonic() + LONGEST_WAIT_SECONDS
    while time.monotonic() < deadline:
        try:
            lock.acquire(POLL_SECONDS, POLL_SECONDS / 2)
        except filelock.Timeout:
            yield Progress("Waiting for another export", 0.0, is_waiting=True)
        else:
            return lock
    raise InputError(f'Another export still holds "{folder}". If none is running, delete "{lock.lock_file}"')


def _real(path: str | Path) -> str:
    return os.path.normcase(os.path.realpath(path))


class OutputFolder:
    def __init__(self, path: Path, sources: Iterable[str], overwrite: bool) -> None:
        """`sources` are the image files that must never be written over."""
        self.path, self.manifest, self._overwrite = path, Manifest(path), overwrite
        self._sources = {_real(each) for each in sources if each}

    def write(self, name: str, write: Callable[[Path], None]) -> None:
        """Have `write` make the file, unless that would replace one that is not ours."""
        path = self.path / name
        if _real(path) in self._sources:
            raise InputError(f'"{path}" is a source image, and will not be written over. Export to another folder')
        is_free = not path.exists() or (path.is_file() and not path.stat().st_size)
        if is_free or self._overwrite or self.manifest.is_ours(name):
            write(path)
        elif not _is_what_we_would_write(path, write):  # as an export leaves it that is killed before its manifest
            raise InputError(
                f'"{path}" was not written by Mipscope, or has changed since, so it is kept. '
                "Export to another folder, or replace it with --overwrite (Overwrite, in Blender)"
            )
        self.manifest.claim(name)


def _is_what_we_would_write(path: Path, write: Callable[[Path], None]) -> bool:
    with tempfile.TemporaryDirectory() as scratch:
        write(Path(scratch, path.name))
        return filecmp.cmp(Path(scratch, path.name), path, shallow=False)

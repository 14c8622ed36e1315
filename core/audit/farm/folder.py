"""A job's folder. Each file in it says which job and task it is of, and bears a stamp of what it was made from."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePath, PureWindowsPath
from typing import Any, NamedTuple

from ...base.errors import InputError
from ...base.output import check_folder, refuse_foreign
from ..request import Request
from .archive import HEADER, Archive, open_archive, write_archive
from .mounts import PATH_FORMATS, Mounts
from .portable import Translator
from .textures import START_AGAIN

JOB_NAME, STEPS, PACKED = "job.npz", "steps", "steps/packed"
WRITE_JOB = "Write the job with `mipscope audit --farm`"


class Split(NamedTuple):
    parts: int  # of each scene's views
    rounds: int  # of verifying all views side by side


class Name(NamedTuple):
    """A file, and the task that writes it. Numbers count from 1, and are 0 where the task has none."""

    content: str
    command: str
    round: int = 0
    scene: int = 0
    part: int = 0

    @property
    def _numbers(self) -> dict[str, int]:
        return {name: getattr(self, name) for name in ("round", "scene", "part") if getattr(self, name)}

    @property
    def file(self) -> str:
        return "-".join([self.content, *(f"{name}{number}" for name, number in self._numbers.items())]) + ".npz"

    @property
    def remedy(self) -> str:
        options = {"round": self.round} if self.command == "plan" else self._numbers
        return f"Run `mipscope farm {self.command}` with {' '.join(f'--{name} {n}' for name, n in options.items())}"


def _project_depth(folder: Path, request: Request) -> int:
    """How far the job's folder lies below the one that holds the job, its scenes and its report."""
    given = [request.report_folder, *(each.path for each in request.inputs if each.path)]
    paths = [Path(os.path.abspath(each)) for each in given]
    holders = (all(path.is_relative_to(each) for path in paths) for each in (folder, *folder.parents))
    return next((depth for depth, holds_all in enumerate(holders) if holds_all), 0)


def write_job(folder: Path, request: Request, split: Split) -> None:
    folder = Path(os.path.abspath(folder))
    check_folder(folder)
    refuse_foreign(folder / JOB_NAME, HEADER)
    header = {
        "job": secrets.token_hex(8),
        "home": str(folder),
        "path_format": "WINDOWS" if isinstance(folder, PureWindowsPath) else "POSIX",
        "project_depth": _project_depth(folder, request),
    }
    write_archive(folder / JOB_NAME, header, (request, split), Translator(folder, Mounts(), folder / PACKED).stored)


def _with_project(mounts: Mounts, home: PurePath, folder: Path, depth: int) -> Mounts:
    """If no rule tells why the job is here, its project is taken to have come with it."""
    expected = Path(mounts.moved(str(home)))
    if (expected.is_dir() and expected.samefile(folder)) or depth > len(folder.parents):
        return mounts
    return Mounts((*mounts.pairs, ((home, *home.parents)[depth], (folder, *folder.parents)[depth])))


@dataclass(frozen=True)
class JobFolder:
    path: Path
    job: str
    translator: Translator
    request: Request
    split: Split

    @classmethod
    def at(cls, folder: Path, mounts: Mounts) -> "JobFolder":
        folder = Path(os.path.abspath(folder))
        with open_archive(folder / JOB_NAME, WRITE_JOB) as archive:
            header = archive.header
            home = PATH_FORMATS[header["path_format"]](header["home"])
            translator = Translator(home, _with_project(mounts, home, folder, header["project_depth"]), folder / PACKED)
            return cls(folder, header["job"], translator, *archive.record(translator.restored))

    def _path_of(self, name: Name) -> Path:
        return self.path / STEPS / name.file

    def write(self, name: Name, stamp: str, record: Any) -> None:
        header = {"job": self.job, "name": name.file, "stamp": stamp}
        write_archive(self._path_of(name), header, record, self.translator.stored)

    @contextmanager
    def _opened(self, name: Name) -> Iterator[Archive]:
        with open_archive(self._path_of(name), name.remedy) as archive:
            if (archive.header["job"], archive.header.get("name")) != (self.job, name.file):
                raise InputError(f'"{self._path_of(name)}" is of another job or task. {name.remedy}')
            yield archive

    def stamp(self, name: Name) -> str:
        with self._opened(name) as archive:
            return str(archive.header["stamp"])

    def read(self, name: Name, stamp: str) -> Any:
        with self._opened(name) as archive:
            if archive.header["stamp"] != stamp:
                raise InputError(
                    f'"{self._path_of(name)}" is out of date: an earlier step has since run on other input. '
                    f"{START_AGAIN}"
                )
            return archive.record(self.translator.restored)

"""What stands for a path or a texture in a farm's files, so that every worker knows it again.

A path is told from the job's folder, since workers may mount the project anywhere.
"""

import ntpath
import posixpath
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path, PurePath, PureWindowsPath
from typing import Any, NamedTuple

from ...scene.material import Material
from ...scene.texture import Texture
from ..findings import Audit, Finding
from .mounts import Mounts
from .textures import StoredTexture, restored_texture, stored_texture


class StoredPath(NamedTuple):
    from_job: str


@dataclass(frozen=True)
class Translator:
    home: PurePath  # the job's folder, on the machine that wrote the job
    mounts: Mounts
    packed_folder: Path  # where the job keeps the images that scenes have packed

    @cached_property
    def _homeward(self) -> Mounts:
        """A rule for another system's paths serves the scenes that were saved there, and does not lead home."""
        is_windows = isinstance(self.home, PureWindowsPath)
        pairs = ((new, old) for old, new in self.mounts.pairs if isinstance(old, PureWindowsPath) == is_windows)
        return Mounts(tuple(pairs))

    @property
    def _paths(self) -> Any:
        return ntpath if isinstance(self.home, PureWindowsPath) else posixpath

    def stored(self, value: Any) -> Any:
        if isinstance(value, Path):
            path = type(self.home)(self._homeward.moved(str(value.absolute())))
            is_beside = path.anchor == self.home.anchor  # Windows has no way from one drive to another
            return StoredPath(self._paths.relpath(path, self.home) if is_beside else str(path))
        if isinstance(value, Texture):
            return stored_texture(value, self.packed_folder)
        if isinstance(value, Material):  # an audit draws no checker
            return replace(value, checkers=())
        return self._homeward.reworded(value) if isinstance(value, str) else value

    def restored(self, value: Any) -> Any:
        if isinstance(value, StoredPath):
            return Path(self.mounts.moved(self._paths.normpath(self.home / value.from_job)))
        if isinstance(value, StoredTexture):
            return restored_texture(value, self.packed_folder)
        return self.mounts.reworded(value) if isinstance(value, str) else value

    def _finding_at_home(self, finding: Finding) -> Finding:
        homeward, source = self._homeward, finding.case.source
        source = replace(source, texture=replace(source.texture, file=homeward.moved(source.texture.file)))
        faults = []
        for fault in finding.faults:
            original = fault.figures.get("of_file")
            figures = fault.figures | {"of_file": homeward.moved(original)} if original else fault.figures
            faults.append(fault._replace(message=homeward.reworded(fault.message), figures=figures))
        return replace(finding, case=replace(finding.case, source=source), faults=faults)

    def audit_at_home(self, audit: Audit) -> Audit:
        """For a report, which names files as its reader knows them."""
        findings = [self._finding_at_home(each) for each in audit.findings]
        return replace(audit, findings=findings, notes=[self._homeward.reworded(note) for note in audit.notes])

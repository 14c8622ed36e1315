"""What stands for a path or a texture in a farm's files, so that every worker knows it again.

A path is told from the job's folder. An image file is known by that path and by its content, since workers agree on
neither its absolute path nor its time.
"""

import ntpath
import posixpath
from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from functools import cached_property, lru_cache
from pathlib import Path, PurePath, PureWindowsPath
from typing import Any, NamedTuple

from ...base.arrays import Array
from ...base.errors import InputError
from ...export.manifest import file_digest
from ...scene.file_texture import FileReader, ImageSettings, unread_texture
from ...scene.texture import Texture, file_key
from ..findings import Audit, Finding
from .mounts import Mounts

START_AGAIN = "Run the job again from its first step"


class StoredPath(NamedTuple):
    from_job: str


class StoredTexture(NamedTuple):
    facts: Mapping[str, Any]  # its fields; the key lacks the file's identity
    source: Path | bytes | Array | None  # its file, its packed file, its pixels, or nothing if it has none
    settings: ImageSettings | None
    content: str  # a file's digest


@lru_cache(maxsize=2**16)
def _content(path: Path, _key: str) -> str:
    return file_digest(path)


def content_of(path: Path) -> str:
    """Empty if there is no such file."""
    return _content(path, file_key(path)) if path.is_file() else ""


def _changed(path: Path) -> InputError:
    if path.is_file():
        return InputError(f'"{path}" has changed since it was measured. {START_AGAIN}')
    return InputError(f'There is no file "{path}", which was measured. Check this worker\'s path mapping rules')


def _stored_texture(texture: Texture) -> StoredTexture:
    facts, reader = {each.name: getattr(texture, each.name) for each in fields(texture)}, texture.read
    facts |= {name: facts[name] and Path(facts[name]) for name in ("file", "holder")}
    del facts["read"]
    if not isinstance(reader, FileReader):
        if texture.width:
            return StoredTexture(facts, reader(), None, "")
        return StoredTexture(facts | {"key": ""}, None, None, "")
    if isinstance(reader.source, bytes):
        return StoredTexture(facts, reader.source, reader.settings, "")
    if not texture.key.startswith(identity := file_key(reader.source)):
        raise _changed(reader.source)
    facts["key"] = texture.key.removeprefix(identity)
    return StoredTexture(facts, reader.source, reader.settings, content_of(reader.source))


def _restored_texture(stored: StoredTexture) -> Texture:
    facts, source = dict(stored.facts), stored.source
    facts |= {name: str(facts[name]) for name in ("file", "holder")}
    if source is None:
        unread = unread_texture(facts["name"], facts["file"], facts["is_color"])
        facts["key"] = unread.key
        return replace(unread, **facts)
    if not isinstance(source, Path | bytes):
        return Texture(**facts, read=lambda: source)
    if isinstance(source, Path):
        if content_of(source) != stored.content:
            raise _changed(source)
        facts["key"] = file_key(source) + facts["key"]
    return Texture(**facts, read=FileReader(source, facts["file"] or facts["name"], stored.settings or ImageSettings()))


@dataclass(frozen=True)
class Translator:
    home: PurePath  # the job's folder, on the machine that wrote the job
    mounts: Mounts

    @cached_property
    def _homeward(self) -> Mounts:
        return self.mounts.reversed()

    @property
    def _paths(self) -> Any:
        return ntpath if isinstance(self.home, PureWindowsPath) else posixpath

    def stored(self, value: Any) -> Any:
        if isinstance(value, Path):
            path = type(self.home)(self._homeward.moved(str(value.absolute())))
            is_beside = path.anchor == self.home.anchor  # Windows has no way from one drive to another
            return StoredPath(self._paths.relpath(path, self.home) if is_beside else str(path))
        if isinstance(value, Texture):
            return _stored_texture(value)
        return self._homeward.reworded(value) if isinstance(value, str) else value

    def restored(self, value: Any) -> Any:
        if isinstance(value, StoredPath):
            return Path(self.mounts.moved(self._paths.normpath(self.home / value.from_job)))
        if isinstance(value, StoredTexture):
            return _restored_texture(value)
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

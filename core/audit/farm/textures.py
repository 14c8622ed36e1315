"""A texture in a farm's files. Its pixels stay outside them, and are read only by a task that needs them.

An image file is known by its path and its content. A packed one is written out once, under its digest.
"""

import errno
import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any, NamedTuple

from ...base.arrays import Array
from ...base.errors import InputError, explain
from ...base.output import write_bytes
from ...export.manifest import file_digest
from ...scene.file_texture import FileReader, ImageSettings, unread_texture
from ...scene.texture import Texture, file_key

START_AGAIN = "Run the job again from its first step"
_digests: dict[str, str] = {}  # by file_key


class StoredFile(NamedTuple):
    path: Path
    digest: str
    stamp: tuple[int, int]  # its size and time; a worker that sees the same ones need not read it to know it


class StoredTexture(NamedTuple):
    facts: Mapping[str, Any]  # its fields; the key lacks the file's identity
    source: StoredFile | str | Array | None  # its file, its packed file's digest, its pixels, or nothing if it has none
    settings: ImageSettings = ImageSettings()


def content_of(path: Path) -> str:
    """A digest; empty if there is no such file."""
    if not path.is_file():
        return ""
    if (key := file_key(path)) not in _digests:
        try:
            _digests[key] = file_digest(path)
        except OSError as error:  # or the archive that names the file would be blamed
            raise InputError(explain(error)) from None
    return _digests[key]


def _stamp(path: Path) -> tuple[int, int]:
    return path.stat().st_size, path.stat().st_mtime_ns


def _changed(path: Path) -> InputError:
    if path.is_file():
        return InputError(f'"{path}" has changed since it was measured. {START_AGAIN}')
    return InputError(f'There is no file "{path}", which was measured. Check this worker\'s path mapping rules')


@dataclass(frozen=True)
class _PackedReader:
    path: Path  # named after its digest
    name: str
    settings: ImageSettings

    def __call__(self) -> Array:
        data = self.path.read_bytes() if self.path.is_file() else b""
        if hashlib.sha256(data).hexdigest() != self.path.name:  # an InputError would pass for the image's own fault
            raise OSError(errno.EIO, f"missing or damaged, so delete it. {START_AGAIN}", str(self.path))
        return FileReader(data, self.name, self.settings)()


def _written(data: bytes, folder: Path) -> str:
    digest = hashlib.sha256(data).hexdigest()
    if not (folder / digest).is_file():
        write_bytes(folder / digest, [data])
    return digest


def stored_texture(texture: Texture, packed_folder: Path) -> StoredTexture:
    facts, reader = {each.name: getattr(texture, each.name) for each in fields(texture)}, texture.read
    facts |= {name: facts[name] and Path(facts[name]) for name in ("file", "holder")}
    del facts["read"]
    if isinstance(reader, _PackedReader):
        return StoredTexture(facts, reader.path.name, reader.settings)
    if not isinstance(reader, FileReader):
        return StoredTexture(facts, reader()) if texture.width else StoredTexture(facts | {"key": ""}, None)
    if isinstance(reader.source, bytes):
        return StoredTexture(facts, _written(reader.source, packed_folder), reader.settings)
    if not texture.key.startswith(identity := file_key(reader.source)):
        raise _changed(reader.source)
    facts["key"] = texture.key.removeprefix(identity)
    file = StoredFile(reader.source, content_of(reader.source), _stamp(reader.source))
    return StoredTexture(facts, file, reader.settings)


def _checked(file: StoredFile) -> Path:
    if file.path.is_file() and _stamp(file.path) == file.stamp:
        _digests.setdefault(file_key(file.path), file.digest)
    if content_of(file.path) != file.digest:
        raise _changed(file.path)
    return file.path


def restored_texture(stored: StoredTexture, packed_folder: Path) -> Texture:
    facts, source = dict(stored.facts), stored.source
    facts |= {name: str(facts[name]) for name in ("file", "holder")}
    title = facts["file"] or facts["name"]
    if source is None:
        unread = unread_texture(facts["name"], facts["file"], facts["is_color"])
        facts["key"] = unread.key
        return replace(unread, **facts)
    if isinstance(source, StoredFile):
        facts["key"] = file_key(_checked(source)) + facts["key"]
        return Texture(**facts, read=FileReader(source.path, title, stored.settings))
    if isinstance(source, str):
        return Texture(**facts, read=_PackedReader(packed_folder / source, title, stored.settings))
    return Texture(**facts, read=lambda: source)

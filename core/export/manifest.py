"""The record, in an output folder, of which source became which files, and of which files are ours to replace."""

import hashlib
import json
import re
from contextlib import suppress
from pathlib import Path
from typing import Any

from ..base.errors import InputError
from ..base.output import write_bytes, write_json

MANIFEST_NAME = "mipscope-manifest.json"
FORMAT_VERSION = 1
Entry = dict[str, Any]
Identity = tuple[str, str, bool, int]  # the file or scene, the name within a scene, whether it is color, a count
_REQUIRED: dict[str, Any] = {
    "identity": [str, str, bool, int],
    "size": [int, int],
    "stem": str,
    "name": str,
    "role": str,
}
_REQUIRED |= {"format": str, "bytes": int, "srgb": bool, "has_mips": bool}
# What later entries add to 0.1.0's, which have "stamps".
_ADDED = {"reason": str, "wraps": [str, str], "channels": dict}


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:32]


def _stem(name: str) -> str:
    return re.sub(r"(\.mip\d+)?\.\w+$", "", name)


def _is_whole(entry: Any) -> bool:
    if not isinstance(entry, dict):
        return False
    required = _REQUIRED if "stamps" in entry else _REQUIRED | _ADDED
    files = _types(entry.get("files"))
    has_files = isinstance(files, list) and set(files) == {str}
    return has_files and all(_types(entry.get(key)) == wanted for key, wanted in required.items())


def _types(value: Any) -> Any:
    return [type(each) for each in value] if isinstance(value, list) else type(value)


class Manifest:
    def __init__(self, folder: Path) -> None:
        self.folder, self.path = folder, folder / MANIFEST_NAME
        self.entries: dict[Identity, Entry] = {}
        self.digests: dict[str, str] = {}  # of every file that we wrote, by name
        self.notes: list[str] = []
        if self.path.exists() and not self._read():
            self._keep_damaged()

    def _read(self) -> bool:
        """Take what can be trusted, and return whether that was all."""
        try:
            content = json.loads(self.path.read_text("utf-8-sig"))
        except (ValueError, RecursionError):
            return False
        if not isinstance(content, dict) or not isinstance(content.get("outputs"), list):
            return False
        if isinstance(content.get("version"), int) and content["version"] > FORMAT_VERSION:
            raise InputError(f'"{self.path}" is from a later Mipscope. Update this one, or export to another folder')
        whole = [entry for entry in content["outputs"] if _is_whole(entry)]
        self.entries = {tuple(entry["identity"]): entry for entry in whole}
        if isinstance(content.get("digests"), dict):
            # A file whose entry is lost may be another image's, so it is no longer ours to replace.
            stems = {entry["stem"] for entry in whole}
            digests = content["digests"].items()
            self.digests = {name: each for name, each in digests if name.endswith(".csv") or _stem(name) in stems}
        else:
            self._adopt_stamped_files()
        return len(whole) == len(content["outputs"])

    def _adopt_stamped_files(self) -> None:
        """0.1.0 noted each file's size and time. Copying a project changes the time, so the size must do."""
        for entry in self.entries.values():
            with suppress(KeyError, TypeError, ValueError, OSError):
                for name, (size, _) in zip(entry["files"], entry["stamps"], strict=True):
                    if (self.folder / name).stat().st_size == size:
                        self.digests[name] = file_digest(self.folder / name)
        for table in self.folder.glob("*-import-settings.csv") if self.digests else ():
            if table.read_bytes().startswith("\ufeffFile,Max Size,Compression,".encode()):
                self.digests[table.name] = file_digest(table)

    def _keep_damaged(self) -> None:
        kept = self.path.with_name(f"{self.path.stem}.damaged-{file_digest(self.path)[:8]}.json")
        write_bytes(kept, [self.path.read_bytes()])
        self.notes.append(
            f'"{self.path}" is damaged, and was kept as "{kept.name}". '
            "Restore it, or pass --overwrite to replace the files that it no longer lists"
        )

    def is_ours(self, name: str) -> bool:
        """True if the file is as we wrote it."""
        path = self.folder / name
        return name in self.digests and path.is_file() and file_digest(path) == self.digests[name]

    def claim(self, name: str) -> None:
        self.digests[name] = file_digest(self.folder / name)

    def record(self, entries: list[Entry]) -> None:
        stems = {entry["stem"] for entry in entries}
        self.entries = {key: entry for key, entry in self.entries.items() if entry["stem"] not in stems}
        self.entries |= {tuple(entry["identity"]): entry for entry in entries}

    @property
    def outputs(self) -> list[Entry]:
        return sorted(self.entries.values(), key=lambda entry: entry["stem"])

    def save(self, failures: dict[str, str]) -> None:
        content = {"version": FORMAT_VERSION, "outputs": self.outputs, "failures": dict(sorted(failures.items()))}
        write_json(self.path, content | {"digests": dict(sorted(self.digests.items()))})

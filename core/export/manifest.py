"""The record, in an output folder, of which source became which files. It also keeps names apart across runs."""

import hashlib
import json
import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..files.images import is_written_by_us
from ..files.output import UniqueNames, write_json
from ..version import VERSION
from .shipment import Order

NAME, FORMAT_VERSION = "mipscope-manifest.json", 1
Entry = dict[str, Any]


def identity(order: Order) -> tuple[str, str, bool]:
    texture = order.source.texture
    return texture.file, "" if texture.file else texture.title, texture.is_color


def fingerprint(order: Order) -> str:
    source = order.source
    usage = {
        name: sorted(value) if isinstance(value, frozenset) else value for name, value in vars(source.usage).items()
    }
    facts = VERSION, source.texture.key, source.texture.srgb, usage, source.choices, order.settings, order.dropped
    return hashlib.sha256(repr(facts).encode(errors="replace")).hexdigest()[:32]


class Manifest:
    def __init__(self, folder: Path, orders: Sequence[Order], protected: Iterable[str]) -> None:
        """`protected` are further image files that must never be written over."""
        self.folder = folder
        try:
            outputs = json.loads((folder / NAME).read_text("utf-8"))["outputs"]
            self.entries = {tuple(each["identity"]): each for each in outputs if each["files"] and each["stem"]}
        except (FileNotFoundError, NotADirectoryError, ValueError, KeyError, TypeError):
            self.entries = {}
        ours = {_real(folder / name) for entry in self.entries.values() for name in entry["files"]}
        sources = [*protected, *(order.source.texture.file for order in orders)]
        shipped = {_real(order.source.choices.shipped) for order in orders} - ours
        self._sources = shipped | {_real(path) for path in sources if path}
        # A file that has moved gives up its name, so that a copied project exports to the same files.
        self._earlier = {
            key: each for key, each in self.entries.items() if not each.get("was_on_disk") or os.path.exists(key[0])
        }
        self._names = UniqueNames()
        self._stems = {key: self._names.take(each["stem"]) for key, each in self._earlier.items()}

    def stem_for(self, order: Order) -> str:
        return self._stems.pop(identity(order), "") or self._names.take(order.source.stem)

    def unchanged(self, order: Order) -> Entry | None:
        """The entry of an export that is still on disk as it was written."""
        entry = self.entries.get(identity(order))
        if not entry or entry.get("fingerprint") != fingerprint(order):
            return None
        return entry if entry.get("stamps") == self._stamps(entry["files"]) else None

    def _stamps(self, names: list[str]) -> list[list[int]]:
        paths = [self.folder / name for name in names]
        return [[path.stat().st_size, path.stat().st_mtime_ns] if path.is_file() else [] for path in paths]

    def path_for(self, name: str) -> Path:
        path = self.folder / name
        is_foreign = path.suffix in (".png", ".exr") and path.exists() and not is_written_by_us(path)
        if is_foreign or _real(path) in self._sources:
            raise InputError(f'"{path}" is a source image, and will not be written over. Export to another folder')
        return path

    def record(self, order: Order, entry: Entry) -> None:
        replaced = [key for key, each in self.entries.items() if each["stem"] == entry["stem"]]
        for key in replaced:
            del self.entries[key]
        marks = {
            "identity": identity(order),
            "was_on_disk": os.path.exists(identity(order)[0]),
            "fingerprint": fingerprint(order),
            "stamps": self._stamps(entry["files"]),
        }
        self.entries[identity(order)] = entry | marks

    @property
    def outputs(self) -> list[Entry]:
        return sorted(self.entries.values(), key=lambda entry: entry["stem"])

    def save(self, failures: dict[str, str]) -> None:
        write_json(self.folder / NAME, {"version": FORMAT_VERSION, "outputs": self.outputs, "failures": failures})


def _real(path: str | Path) -> str:
    return os.path.normcase(os.path.realpath(path))

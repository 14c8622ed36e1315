"""The record, in an output folder, of which source became which files. It also keeps names apart across runs."""

import hashlib
import json
import os
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from ..base.errors import InputError
from ..base.output import UniqueNames, write_json
from ..base.version import VERSION
from ..scene.texture import Texture
from ..texture.image_files import is_written_by_us
from .shipment import Order
from .source import MANIFEST_NAME

FORMAT_VERSION = 1
Entry = dict[str, Any]
Identity = tuple[str, str, bool, int]


def _identities(orders: Sequence[Order]) -> dict[Texture, Identity]:
    """Tell images apart in a way that holds from run to run: by file, or else by scene file and name."""
    found, seen = {}, Counter[tuple[str, str, bool]]()
    for texture in sorted((order.source.texture for order in orders), key=lambda each: (not each.has_alpha, each.key)):
        is_held = not os.path.exists(texture.file)
        place = texture.holder if is_held else texture.file, texture.title * is_held, texture.is_color
        found[texture] = *place, seen[place]
        seen[place] += 1
    return found


def _digest(facts: object) -> str:
    return hashlib.sha256(repr(facts).encode(errors="replace")).hexdigest()[:32]


def fingerprint(order: Order) -> str:
    source = order.source
    usage = {
        name: sorted(value) if isinstance(value, frozenset) else value for name, value in vars(source.usage).items()
    }
    texture = source.texture
    return _digest((VERSION, texture.key, texture.srgb, usage, source.choices, order.settings, order.dropped))


class Manifest:
    def __init__(self, folder: Path, orders: Sequence[Order], protected: Iterable[str]) -> None:
        """`protected` are further image files that must never be written over."""
        self.folder = folder
        try:
            outputs = json.loads((folder / MANIFEST_NAME).read_text("utf-8"))["outputs"]
            self.entries = {tuple(each["identity"]): each for each in outputs if each["files"] and each["stem"]}
        except (FileNotFoundError, NotADirectoryError, ValueError, KeyError, TypeError):
            self.entries = {}
        ours = {_real(folder / name) for entry in self.entries.values() for name in entry["files"]}
        sources = [*protected, *(order.source.texture.file for order in orders)]
        shipped = {_real(order.source.choices.shipped) for order in orders} - ours
        self._sources = shipped | {_real(path) for path in sources if path}
        self._identities = _identities(orders)
        self._stems = self._name(orders)

    def _name(self, orders: Sequence[Order]) -> dict[Texture, str]:
        # A file that has moved gives up its name, so that a copied project exports to the same files.
        earlier = {
            key: each for key, each in self.entries.items() if not each.get("was_on_disk") or os.path.exists(key[0])
        }
        names, due = UniqueNames(), set(self._identities.values())
        taken = {key: names.take(each["stem"]) for key, each in earlier.items()}
        # So does a scene file, to its copy under a new name that holds the very same image.
        heirs = {(each.get("content"), key[2]): taken[key] for key, each in earlier.items() if key not in due}
        stems = {}
        for order in sorted(orders, key=lambda each: self._identities[each.source.texture][3]):
            texture = order.source.texture
            stems[texture] = (
                taken.get(self._identities[texture])
                or heirs.pop((_digest(texture.key), texture.is_color), "")
                or names.take(order.source.stem)
            )
        return stems

    def stem_for(self, order: Order) -> str:
        return self._stems[order.source.texture]

    def unchanged(self, order: Order) -> Entry | None:
        """The entry of an export that is still on disk as it was written."""
        entry = self.entries.get(self._identities[order.source.texture])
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
        identity = self._identities[order.source.texture]
        marks = {
            "identity": identity,
            "content": _digest(order.source.texture.key),
            "was_on_disk": os.path.exists(identity[0]),
            "fingerprint": fingerprint(order),
            "stamps": self._stamps(entry["files"]),
        }
        self.entries[identity] = entry | marks

    @property
    def outputs(self) -> list[Entry]:
        return sorted(self.entries.values(), key=lambda entry: entry["stem"])

    def save(self, failures: dict[str, str]) -> None:
        write_json(
            self.folder / MANIFEST_NAME, {"version": FORMAT_VERSION, "outputs": self.outputs, "failures": failures}
        )


def _real(path: str | Path) -> str:
    return os.path.normcase(os.path.realpath(path))

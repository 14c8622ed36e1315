"""Knows an image again in a later run, so that it keeps its file's name and is skipped if nothing has changed."""

import hashlib
import os
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import is_dataclass, replace
from pathlib import Path
from typing import Any

from ..base.output import UniqueNames
from ..base.version import VERSION
from ..render.used_texels import UsedTexels
from ..scene.texture import Texture
from ..texture.wear import Wear
from .manifest import Entry, Identity, file_digest
from .settings import ExportSettings
from .source import Source


def _ordered(facts: Any) -> Any:
    """Sets print in an order that changes from run to run."""
    if isinstance(facts, UsedTexels | Wear):
        return facts.digest
    if isinstance(facts, Texture):
        return facts.key
    if is_dataclass(facts):
        return _ordered(list(vars(facts).values()))
    if isinstance(facts, frozenset):
        return sorted(facts)
    return [_ordered(each) for each in facts] if isinstance(facts, list | tuple) else facts


def digest(facts: object) -> str:
    return hashlib.sha256(repr(_ordered(facts)).encode(errors="replace")).hexdigest()[:32]


def fingerprint(source: Source, settings: ExportSettings) -> str:
    """All that decides an exported file. It reads the source, whose size and time may stay through an edit."""
    texture, path = source.texture, Path(source.texture.file)
    content = file_digest(path) if path.is_file() else ""
    choices = source.facts, source.bumps if settings.anti_glitter else None, replace(settings, overwrite=False)
    return digest((VERSION, texture.key, content, texture.srgb, choices))


def identities(sources: Sequence[Source]) -> dict[Texture, Identity]:
    """Tell images apart in a way that holds from run to run: by file, or else by scene file and name."""
    found, seen = {}, Counter[tuple[str, str, bool]]()
    for texture in sorted((source.texture for source in sources), key=lambda each: (not each.has_alpha, each.key)):
        if os.path.exists(texture.file):
            place = texture.file, "", texture.is_color
        else:
            place = texture.holder, texture.title, texture.is_color
        found[texture] = *place, seen[place]
        seen[place] += 1
    return found


def output_stems(
    sources: Sequence[Source], known: Mapping[Texture, Identity], entries: Mapping[Identity, Entry], keeps_folders: bool
) -> dict[Texture, str]:
    """Each source's file name without its suffix: the one that it had, or else one that no other image has."""
    names, due = UniqueNames(), set(known.values())
    # A file that has moved gives up its name, so that a copied project exports to the same files.
    earlier = {key: each for key, each in entries.items() if not each.get("was_on_disk") or os.path.exists(key[0])}
    taken = {key: names.take(*each["stem"].split("/")) for key, each in earlier.items()}
    # So does a scene file, to its copy under a new name that holds the very same image.
    heirs = {(str(each.get("content")), key[2]): taken[key] for key, each in earlier.items() if key not in due}
    # And an image that 0.1.0 took for color, to itself as data, or the other way round.
    for (place, title, is_color, count), entry in earlier.items():
        if "stamps" in entry and (place, title, is_color, count) not in due:
            taken.setdefault((place, title, not is_color, count), taken[place, title, is_color, count])
    stems = {}
    for source in sorted(sources, key=lambda each: known[each.texture][3]):
        texture = source.texture
        folders = source.subfolder.split("/") if keeps_folders and source.subfolder else []
        stem = taken.get(known[texture]) or heirs.pop((digest(texture.key), texture.is_color), "")
        stems[texture] = stem if stem and stem.count("/") == len(folders) else names.take(*folders, source.stem)
    return stems

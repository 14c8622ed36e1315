"""Reads textures ahead of their use: side by side, and no more at once than the cache holds."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace

from ...base.errors import InputError
from ...base.memo import budget_bytes
from ...base.tasks import Job, fan_out, nth
from ...scene.texture import Texture


def _fault_of(texture: Texture) -> str:
    try:
        texture.texels()
    except InputError as error:
        return str(error)
    return ""


def load_textures(textures: Iterable[Texture]) -> Job[dict[Texture, Texture]]:
    """Return a copy that names the fault for each texture that turns out to be damaged."""
    waiting = [texture for texture in dict.fromkeys(textures) if not texture.fault and not texture.is_loaded]
    for index, texture in enumerate(waiting):
        if texture.preview:  # here, where encoding can be done in slices
            with suppress(InputError):
                yield from nth(texture.preview.blocks(), index, len(waiting))
    faults = yield from fan_out("Reading images", _fault_of, waiting)
    return {texture: replace(texture, fault=fault) for texture, fault in zip(waiting, faults, strict=True) if fault}


def cache_loads(textures: Iterable[Texture]) -> list[list[Texture]]:
    """Group textures so that each group fits in the cache."""
    groups: list[list[Texture]] = [[]]
    held = 0
    for texture in dict.fromkeys(textures):
        held += texture.loaded_bytes
        if held > budget_bytes() / 2 and groups[-1]:
            groups.append([])
            held = texture.loaded_bytes
        groups[-1].append(texture)
    return groups

"""Bakes filterMaps and filter-width maps."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from ..base.errors import InputError
from ..base.output import refuse_foreign, whole_file, write_json, write_text
from ..base.tasks import Job, Progress, portion
from ..present.width_map import WidthMap
from ..render.checker.contract import FilterMap
from ..render.checker.filter_map import decoded_values, stored_map
from ..render.checker.shader_source import LANGUAGES, shader_source
from ..render.settings import CHECKERS, Shading, WidthBake
from ..render.shading.checker_surface import CheckerSurface
from ..render.shading.choice import wanted_node
from ..render.shading.surface import Surface
from ..render.shading.visibility import see
from ..render.shading.visit import chosen_nodes, pieces_of, visit
from ..render.uv_bake import add_margin, bake_uv_widths
from ..scene.checker import VIRTUAL
from ..scene.snapshot import Shot
from ..texture.containers.dds import dds_pieces
from ..texture.containers.ktx2 import ktx2_pieces
from ..texture.containers.reading import read_container

WRITERS: dict[str, Callable[..., list[Any]]] = {".dds": dds_pieces, ".ktx2": ktx2_pieces}


def _is_filter_map(path: Path) -> bool:
    try:
        found = read_container(path)
        return found.format.channels == 1 and decoded_values(found) == FilterMap(found.width).level_values
    except InputError:
        return False


def bake_filter_map(contract: FilterMap, path: Path) -> Job[list[Path]]:
    """Write the map, its contract and its shaders, and return their paths."""
    if path.suffix.lower() not in WRITERS:
        raise InputError(f'"{path}" names no container. End it in .dds or .ktx2')
    refuse_foreign(path.with_suffix(".json"), r'"version": \d+,\s+"size": \d+,\s+"levels"')
    for language in LANGUAGES:
        refuse_foreign(path.with_suffix(f".{language}"), "Made by Mipscope")
    if path.exists() and not _is_filter_map(path):
        raise InputError(f'"{path}" is not a filterMap, so it is kept. Move it, or choose another name')
    yield Progress("Baking the filterMap", 0.0)
    with whole_file(path) as draft:
        with draft.open("wb") as file:
            file.writelines(WRITERS[path.suffix.lower()](stored_map(contract.size, contract.format)))
        found = decoded_values(read_container(draft))
        if found != contract.level_values or found != sorted(set(found), reverse=True):
            raise InputError(f"The levels decode to {found}, not {contract.level_values}. Use the format r8")
    described = contract.as_json() | {"file": path.name}
    write_json(path.with_suffix(".json"), described)
    for language in LANGUAGES:
        write_text(path.with_suffix(f".{language}"), shader_source(described, language))
    return [path, *(path.with_suffix(f".{suffix}") for suffix in ("json", *LANGUAGES))]


def _screen_widths(shot: Shot, shading: Shading) -> Job[WidthMap]:
    frame = yield from portion(see(shot.snapshot, shot.camera, shading), 0, 0.5)
    is_per_axis = shading.width_method == "per-axis"
    shape = shot.camera.height, shot.camera.width
    baked = np.full((*shape, 3) if is_per_axis else shape, np.nan, np.float32)

    def fill(surface: Surface) -> str:
        assert isinstance(surface, CheckerSurface)
        surface.patch.scatter(
            surface.widths.per_axis.T if is_per_axis else surface.widths.single(shading.width_method), baked
        )
        return surface.use.texture.name

    pieces = pieces_of(frame, chosen_nodes(frame, shading, CHECKERS))
    names = yield from portion(visit("Baking widths", frame, pieces, shading, fill, False), 0.5, 1)
    return WidthMap(baked, _virtual_note(VIRTUAL in names, shading))


def _virtual_note(applies: bool, shading: Shading) -> list[str]:
    if not applies or shading.texture:
        return []
    return [f"Materials without a Checker Texture got {shading.checker_squares:g} squares across their UVs"]


def _uv_widths(shot: Shot, shading: Shading, settings: WidthBake) -> Job[WidthMap]:
    snapshot = shot.snapshot
    unwrapped = {
        index: [wanted_node(snapshot.materials[each], shading.texture, CHECKERS) for each in part.materials]
        for index, part in sorted(enumerate(snapshot.parts), key=lambda each: each[1].name)
        if shading.uv_map in snapshot.pool.meshes[part.mesh].attributes and settings.object in ("", part.name)
    }
    if not unwrapped:
        which = f'object "{settings.object}"' if settings.object else "object"
        layout = f'the UV map "{shading.uv_map}"' if shading.uv_map else "a UV map"
        raise InputError(f"No {which} that renders has {layout}. Unwrap it, or name another")
    # The first object with a checker of its own, or else the first.
    part = min(unwrapped, key=lambda index: all(node[0].texture.name == VIRTUAL for node in unwrapped[index] if node))
    checkers = [node[0] if node and node[0].is_measurable else None for node in unwrapped[part]]
    instance = int(np.argmax(snapshot.instance_parts == part))
    baked = yield from portion(
        bake_uv_widths(shot, instance, checkers, shading.uv_map, settings.map_side, shading), 0, 0.6
    )
    if not np.isfinite(baked).any():
        raise InputError(
            f'"{snapshot.parts[part].name}" has no checker on UVs between 0 and 1. Pack its UVs, or name another UV map'
        )
    yield from portion(add_margin(baked, settings.margin), 0.6, 1)
    notes = _virtual_note(any(use and use.texture.name == VIRTUAL for use in checkers), shading)
    if len(unwrapped) > 1:
        notes.append(f'Baked "{snapshot.parts[part].name}", the first of several objects')
    return WidthMap(baked if shading.width_method == "per-axis" else baked[..., 0], notes)


def bake_widths(shot: Shot, shading: Shading, settings: WidthBake) -> Job[WidthMap]:
    """The shot must have been read with a virtual checker."""
    return _uv_widths(shot, shading, settings) if settings.space == "uv" else _screen_widths(shot, shading)

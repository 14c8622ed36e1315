"""Lays a snapshot out for the viewport's GPU shader: triangles with final UVs, drawn once for each instance."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..base.arrays import Array
from ..base.native.jit import kernel
from ..base.tasks import Job, fan_out, spans
from ..render.raster import corners
from ..render.raster.coordinates import CORNER_US, CORNER_VS, UvInput, find_uvs, uv_input_of, uv_table
from ..render.raster.corners import BATCH, OWN_DRAW, cell, gather_positions, locate
from ..render.raster.draws import Draws, draws_of, material_of, pooled_triangle
from ..render.shading.choice import Node
from ..render.shading.loading import load_textures
from ..scene.material import Coordinates, Material, Use
from ..scene.snapshot import Snapshot
from ..texture.mips.transfer import as_rgba, to_linear

MAX_TRIANGLES = 6_000_000  # before instancing; past this the overlay appears at rest only
CHUNK_TRIANGLES = 65536
MASK_SIDE, MAX_MASKS = 128, 64
UNTEXTURED, HATCHED, MEASURED = range(3)


class Batch(NamedTuple):
    positions: Array  # (corners, 3) float32, in object space
    extras: Array  # (corners, 4) float32: u, v, the first of its matrices, its row of the table
    copies: int


class GpuScene(NamedTuple):
    batches: list[Batch]
    order: Array  # the instances whose matrices the batches refer to
    table: Array  # (rows, 2, 4): width, height, last level, kind; culls back, mask or -1, closest, 0
    masks: Array  # (MASK_SIDE * masks, MASK_SIDE) float32, 1 where a cut-out is solid


@kernel
def _write_triangles(
    draws: Draws,
    uv_input: UvInput,
    wanted: Array,
    first: int,
    batch: corners.Batch,
    uvs: Array,
    positions: Array,
    extras: Array,
) -> None:
    for start in range(0, len(positions), BATCH):
        count = min(BATCH, len(positions) - start)
        for column in range(count):
            batch.ids[column] = first + start + column
        locate(draws, batch, count)
        find_uvs(draws, uv_input, batch, count, uvs)
        gather_positions(draws, batch, count)
        for column in range(count):
            draw = batch.owners[cell(OWN_DRAW, column)]
            material = material_of(draws, draw, pooled_triangle(draws, draw, batch.ids[column]))
            if not wanted[material]:
                continue
            for number in range(3):
                for axis in range(3):
                    positions[start + column, number, axis] = batch.values[cell(4 * number + axis, column)]
                extra = extras[start + column, number]
                extra[0], extra[1] = uvs[cell(CORNER_US + number, column)], uvs[cell(CORNER_VS + number, column)]
                extra[2], extra[3] = draw, material


def _mask(material: Material) -> Array:
    opacity = material.opacity
    chain = opacity.uses[0].texture.chain()
    level = next((each for each in chain.levels if max(each.shape[:2]) <= 2 * MASK_SIDE), chain.levels[-1])
    rows, columns = (np.arange(MASK_SIDE) * side // MASK_SIDE for side in level.shape[:2])
    alpha = as_rgba(to_linear(level[rows][:, columns], chain.srgb))[..., opacity.channel]
    return np.asarray(alpha * opacity.scale + opacity.offset >= opacity.cutoff, np.float32)


def _row(material: Material, use: Use | None, masks: list[Array]) -> list[float]:
    opacity, mask = material.opacity, -1
    shares_uvs = opacity.uses and (use is None or use.coordinates == opacity.uses[0].coordinates)
    if not opacity.uses and opacity.scale + opacity.offset < opacity.cutoff:
        mask = 0
    elif shares_uvs and len(masks) < MAX_MASKS and not opacity.uses[0].texture.tile:
        mask = len(masks)
        masks.append(_mask(material))
    if use is None or not use.is_measurable:
        return [1, 1, 0, UNTEXTURED if use is None else HATCHED, material.culls_back, mask, 0, 0]
    texture = use.texture
    return [texture.width, texture.height, texture.level_count - 1, MEASURED, material.culls_back, mask, use.closest, 0]


def depends_on_placement(nodes: Sequence[Node]) -> bool:
    return any(node[0].coordinates.source == "world" for node in nodes if node)


def gpu_scene_of(snapshot: Snapshot, nodes: Sequence[Node]) -> Job[GpuScene | None]:
    """`nodes` has the image node to show for each material. None if the scene is too large."""
    # Instances share a mesh's corners only if their coordinates do not depend on where they stand.
    placed = np.array(
        [depends_on_placement([nodes[index] for index in part.materials]) for part in snapshot.parts], bool
    )
    kinds = np.where(
        placed[snapshot.instance_parts], -1 - np.arange(len(snapshot.instance_parts)), snapshot.instance_parts
    )
    _, firsts, groups, copies = np.unique(kinds, return_index=True, return_inverse=True, return_counts=True)
    by_copies = np.argsort(copies, kind="stable")
    draws, copies = draws_of(snapshot, firsts[by_copies], snapshot.instance_matrices), copies[by_copies]
    if draws.first_ids[-1] > MAX_TRIANGLES:
        return None
    masked = (use.texture for material in snapshot.materials for use in material.opacity.uses)
    materials = snapshot.with_textures((yield from load_textures(masked))).materials
    masks = [np.zeros((MASK_SIDE, MASK_SIDE), np.float32)]
    table = [_row(material, node[0] if node else None, masks) for material, node in zip(materials, nodes, strict=True)]
    tiles = {(index, use.texture.tile): use for index, node in enumerate(nodes) for use in node if use.texture.tile}
    tile_rows = {key: len(table) + place for place, key in enumerate(tiles)}
    table += [_row(materials[index], use, masks) for (index, _), use in tiles.items()]
    # A material without the image that is shown may still need coordinates, for its cut-out.
    leading_uses = [
        (node or material.opacity.uses or [None])[0] for material, node in zip(materials, nodes, strict=True)
    ]
    coordinates = [use.coordinates if use else Coordinates() for use in leading_uses]
    passes = [
        (uv_input_of(snapshot.pool, one), np.array([each == one for each in coordinates])) for one in set(coordinates)
    ]
    first_matrices = np.cumsum(copies) - copies

    def lay_out(chunk: tuple[slice, int]) -> Batch:
        ids, count = chunk
        positions, extras = (np.empty((ids.stop - ids.start, 3, width), np.float32) for width in (3, 4))
        for uv_input, wanted in passes:
            _write_triangles(draws, uv_input, wanted, ids.start, corners.empty_batch(), uv_table(), positions, extras)
        extras[..., 2] = first_matrices[extras[:, :1, 2].astype(np.int64)]
        numbers = 1001 + np.floor(extras[..., :2].mean(axis=1)) @ (1, 10) if tile_rows else None
        for (material, tile), row in tile_rows.items():
            extras[(extras[:, 0, 3] == material) & (numbers == tile), :, 3] = row
        return Batch(positions.reshape(-1, 3), extras.reshape(-1, 4), count)

    chunks = []
    for count in np.unique(copies).tolist():
        start, stop = draws.first_ids[np.searchsorted(copies, (count, count + 1))].tolist()
        chunks += [
            (slice(start + each.start, start + each.stop), count) for each in spans(stop - start, CHUNK_TRIANGLES)
        ]
    batches = yield from fan_out("Preparing the viewport", lay_out, chunks)
    order = np.argsort(np.argsort(by_copies)[groups], kind="stable")
    return GpuScene(batches, order, np.array(table, np.float32).reshape(-1, 2, 4), np.concatenate(masks))

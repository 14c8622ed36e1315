"""Rasterizes a snapshot: chunks of triangles are set up on all threads, then drawn a tile a thread."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from ...base.arrays import Array
from ...base.tasks import Job, fan_out, portion, spans
from ...scene.camera import Camera
from ...scene.material import BLENDED, CUTOUT, OPAQUE
from ...scene.snapshot import Snapshot
from .draws import Draws, gather_draws
from .opaque import draw_opaque
from .project import CULLS_BACK, Choice, front_signs, project
from .projected import Projected
from .runs import Patch, by_material, merged
from .see_through import front_to_back, unhidden
from .tile import NOTHING, Box, Tile, tile_box, visible_runs

CHUNK_TRIANGLES = 16384
FEW_TRIANGLES = 8192  # are set up sooner than a thread starts
CHUNKS_AT_ONCE = 64  # bounds the memory of triangles that wait to be drawn
LABEL = "Rasterizing"


@dataclass(eq=False)
class Frame:
    snapshot: Snapshot
    camera: Camera
    draws: Draws
    patches: list[Patch] = field(default_factory=list)  # sorted by material

    @cached_property
    def triangle_ids(self) -> Array:
        """(H, W) int32, NOTHING where there is none."""
        ids = np.full((self.camera.height, self.camera.width), NOTHING, np.int32)
        for patch in self.patches:
            solid = patch.keep(patch.per_pixel(patch.runs["nearness"] < 0))
            solid.scatter(solid.per_pixel(solid.runs["triangle"]), ids)
        return ids

    def patch_at(self, x: int, y: int) -> Patch | None:
        if not (0 <= x < self.camera.width and 0 <= y < self.camera.height) or self.triangle_ids[y, x] == NOTHING:
            return None
        pixel = Tile.cleared(Box(x, y, x + 1, y + 1))
        pixel.triangles[0, 0] = self.triangle_ids[y, x]
        run = visible_runs(self.draws, pixel).copy()
        return Patch(run, 1, int(run["material"][0]))

    def parts_of(self, triangle_ids: Array) -> Array:
        draws = np.searchsorted(self.draws.first_ids, triangle_ids, side="right") - 1
        return np.asarray(self.snapshot.instance_parts[self.draws.instances[draws]])


def next_quad(frame: Frame, x: int, y: int) -> tuple[int, int]:
    """Return the first covered pixel of the next quad that has one, in reading order."""
    rows, columns = np.nonzero(frame.triangle_ids != NOTHING)
    order = rows // 2 * frame.camera.width + columns // 2
    if not len(order):
        return x, y
    is_later = order > y // 2 * frame.camera.width + x // 2
    first = np.argmin(np.where(is_later, order, order + order.max() + 1))
    return int(columns[first]), int(rows[first])


# Draws those fragments of a see-through patch that hide what is behind them. It may return others, to keep as a layer.
AlphaTest = Callable[[Frame, Patch, Tile], Patch | None]


def rasterize(snapshot: Snapshot, camera: Camera, alpha_test: AlphaTest) -> Job[Frame]:
    """Find what every pixel shows."""
    frame = Frame(snapshot, camera, gather_draws(snapshot, camera))
    rasterizer = _Rasterizer(frame, alpha_test)
    yield from rasterizer.draw_all()
    frame.patches = merged(patch for _, share in sorted(rasterizer.shares.items()) for patch in share.patches)
    return frame


class _Chunk(NamedTuple):
    kind: int  # of opacity
    ids: slice


@dataclass
class _Share:
    """A tile's share of the work."""

    box: Box
    tile: Tile | None = None  # only while it is drawn in, so that most frames reuse memory that is in the cache
    layers: list[Patch] = field(default_factory=list)
    patches: list[Patch] = field(default_factory=list)


class _Rasterizer:
    def __init__(self, frame: Frame, alpha_test: AlphaTest) -> None:
        self.frame, self.alpha_test, self.size = frame, alpha_test, (frame.camera.width, frame.camera.height)
        self.shares: dict[tuple[int, int], _Share] = {}  # by row and column, of the tiles that triangles touch
        self.fronts = front_signs(frame.draws)
        materials = frame.snapshot.materials
        self.flags = np.array(
            [each.opacity.kind | (CULLS_BACK if each.culls_back else 0) for each in materials], np.uint8
        )

    def draw_all(self) -> Job[None]:
        """Draw the opaque triangles, then the cut-out ones, then the blended."""
        total = int(self.frame.draws.first_ids[-1])
        present = {material.opacity.kind for material in self.frame.snapshot.materials}
        kinds = [kind for kind in (OPAQUE, CUTOUT, BLENDED) if kind in present]
        pending = [_Chunk(kind, ids) for kind in kinds for ids in spans(total, CHUNK_TRIANGLES)]
        projected = Projected.empty(min(CHUNKS_AT_ONCE, len(pending)), min(total, CHUNK_TRIANGLES), self.size)
        chunk_count, done = len(pending), 0.0
        while pending:
            chunks, pending = pending[:CHUNKS_AT_ONCE], pending[CHUNKS_AT_ONCE:]
            set_up, numbered = partial(self._set_up, projected), list(enumerate(chunks))
            if total < FEW_TRIANGLES:
                left_over = list(map(set_up, numbered))
            else:
                left_over = yield from portion(fan_out(LABEL, set_up, numbered), done, done)
            pending = [chunk for chunk in left_over if chunk.ids.start < chunk.ids.stop] + pending
            in_order = [chunk.kind for chunk in chunks]
            by_kind = {
                kind: projected.chunks(bisect_left(in_order, kind), bisect_right(in_order, kind)) for kind in in_order
            }
            touches = projected.touches[: len(chunks)].sum(axis=0)
            for row, column in np.argwhere(touches).tolist():
                self.shares.setdefault((row, column), _Share(tile_box(row, column, *self.size)))
            # The busiest first, so that the threads end together.
            shares = [self.shares[place] for place in sorted(self.shares, key=touches.item, reverse=True)]
            start, done = done, 1 - len(pending) / chunk_count
            yield from portion(fan_out(LABEL, partial(self._draw, by_kind, not pending), shares), start, done)

    def _set_up(self, projected: Projected, numbered: tuple[int, _Chunk]) -> _Chunk:
        """Return what there was no room for."""
        place, (kind, ids) = numbered
        choice, out = Choice(kind, self.flags, self.fronts), projected.chunks(place, place + 1)
        return _Chunk(kind, project(self.frame.draws, choice, ids, self.size, out))

    def _draw(self, by_kind: dict[int, Projected], is_last: bool, share: _Share) -> None:
        tile = share.tile or Tile.cleared(share.box)
        for kind, projected in by_kind.items():
            if kind == OPAQUE:
                draw_opaque(projected, tile)
                continue
            for runs in front_to_back(projected, kind, tile.box):
                layers = [self.alpha_test(self.frame, patch, tile) for patch in by_material(runs, len(self.flags))]
                share.layers += [layer for layer in layers if layer]
        share.tile = None if is_last else tile
        if is_last:
            share.patches = [patch for patch in (unhidden(layer, tile) for layer in share.layers) if patch.count]
            share.patches += by_material(visible_runs(self.frame.draws, tile), len(self.flags))
            share.layers = []

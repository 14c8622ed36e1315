"""Rasterizes a snapshot: batches of triangles are set up on all threads, then drawn a band a thread."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from ...base.arrays import Array
from ...base.tasks import Job, fan_out, nth, portion, spans
from ...scene.camera import Camera
from ...scene.material import BLENDED, CUTOUT, OPAQUE
from ...scene.snapshot import Snapshot
from .draws import Draws, gather_draws
from .fill import BAND_ROWS, GROUP_RUNS, NOTHING, Buffers, depth_test, fill_band, visible_runs
from .project import CULLS_BACK, GROUP, Projected, front_signs, project
from .runs import RUN, Patch, by_material, merged

CHUNK_TRIANGLES = 16384
BATCH_CHUNKS = 32
QUEUED_RUNS = 256
FRAGMENT_RUNS = 2048  # more would save calls, but hide fewer fragments before their alpha test
LABEL = "Rasterizing"


@dataclass(eq=False)
class Frame:
    snapshot: Snapshot
    camera: Camera
    draws: Draws
    buffers: Buffers
    patches: list[Patch] = field(default_factory=list)  # sorted by material

    @property
    def triangle_ids(self) -> Array:
        """(H, W) int32, NOTHING where there is none."""
        return self.buffers.triangles[:, : self.camera.width]

    def patch_at(self, x: int, y: int) -> Patch | None:
        if not (0 <= x < self.camera.width and 0 <= y < self.camera.height) or self.triangle_ids[y, x] == NOTHING:
            return None
        runs = visible_runs(self.draws, self.buffers, slice(y, y + 1))
        run = runs[(runs["x"] <= x) & (x < runs["x"] + runs["length"])]
        run["x"], run["length"] = x, 1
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


SOLID, FAINT = 254 / 255, 1 / 255  # a blended surface hides all from the first on, and shows from the second
# Gives the least and the most that each pixel of a see-through patch may be opaque. They differ if one frame
# is to serve several versions of a texture.
Alpha = Callable[[Frame, Patch], tuple[Array, Array]]


def rasterize(snapshot: Snapshot, camera: Camera, alpha: Alpha, layered: bool = False) -> Job[Frame]:
    """Find what every pixel shows. If `layered`, patches overlap where a surface lets light through."""
    frame = Frame(snapshot, camera, gather_draws(snapshot, camera), Buffers.empty(camera.width, camera.height))
    rasterizer = _Rasterizer(frame, alpha, layered)
    present = {material.opacity.kind for material in snapshot.materials}
    kinds = [kind for kind in (OPAQUE, CUTOUT, BLENDED) if kind in present] or [OPAQUE]
    for index, kind in enumerate(kinds):
        yield from nth(rasterizer.sweep(kind, kind == kinds[-1]), index, len(kinds))
    frame.patches = merged(patch for band in rasterizer.bands for patch in band.patches)
    return frame


@dataclass
class _Band:
    rows: slice
    is_cleared: bool = False
    layers: list[Patch] = field(default_factory=list)
    patches: list[Patch] = field(default_factory=list)


class _Rasterizer:
    def __init__(self, frame: Frame, alpha: Alpha, layered: bool) -> None:
        self.frame, self.alpha, self.layered = frame, alpha, layered
        self.bands = [_Band(rows) for rows in spans(frame.camera.height, BAND_ROWS)]
        self.fronts = front_signs(frame.draws)
        materials = frame.snapshot.materials
        self.flags = np.array(
            [each.opacity.kind | (CULLS_BACK if each.culls_back else 0) for each in materials], np.uint8
        )
        self.total = int(frame.draws.first_ids[-1])
        # Clipping can make more triangles than it is given; what does not fit waits for the next batch.
        self.room = (min(self.total, CHUNK_TRIANGLES) // GROUP + 8) * GROUP
        self.projected = Projected.empty(self.room * min(BATCH_CHUNKS, self.total // CHUNK_TRIANGLES + 1))

    def sweep(self, kind: int, is_last: bool) -> Job[None]:
        """Draw every triangle of one opacity kind."""
        pending = spans(self.total, CHUNK_TRIANGLES) or [slice(0, 0)]
        chunk_count, done = len(pending), 0.0
        while pending:
            batch, pending = pending[:BATCH_CHUNKS], pending[BATCH_CHUNKS:]
            setup = fan_out(LABEL, partial(self._set_up, kind), list(enumerate(batch)))
            left_over = yield from portion(setup, done, done)
            pending = [ids for ids in left_over if ids.start < ids.stop] + pending
            drawn = self.projected.stretch(0, self.room * len(batch))
            start, done = done, 1 - len(pending) / chunk_count
            draw = partial(self._draw, drawn, kind, is_last and not pending)
            yield from portion(fan_out(LABEL, draw, self.bands), start, done)

    def _set_up(self, kind: int, chunk: tuple[int, slice]) -> slice:
        place, ids = chunk
        camera, out = self.frame.camera, self.projected.stretch(place * self.room, (place + 1) * self.room)
        return project(self.frame.draws, self.fronts, self.flags, kind, ids, (camera.width, camera.height), out)

    def _draw(self, projected: Projected, kind: int, is_last: bool, band: _Band) -> None:
        if not band.is_cleared:
            self.frame.buffers.clear(band.rows)
            band.is_cleared = True
        if kind == OPAQUE:
            runs = np.empty(GROUP_RUNS + QUEUED_RUNS, RUN)
            fill_band(projected, 0, band.rows.start, band.rows.stop, self.frame.buffers, True, runs)
        else:
            self._draw_see_through(projected, kind, band)
        if is_last:
            band.patches = [patch for patch in map(self._unhidden, band.layers) if patch.count]
            band.patches += by_material(visible_runs(self.frame.draws, self.frame.buffers, band.rows), len(self.flags))

    def _draw_see_through(self, projected: Projected, kind: int, band: _Band) -> None:
        runs, start = np.empty(GROUP_RUNS + FRAGMENT_RUNS, RUN), 0
        while start < len(projected.tags):
            start, count = fill_band(projected, start, band.rows.start, band.rows.stop, self.frame.buffers, False, runs)
            for patch in by_material(runs[:count], len(self.flags)):
                least, most = self.alpha(self.frame, patch)
                shows_from = hides_from = self.frame.snapshot.materials[patch.material].opacity.cutoff
                if self.layered and kind == BLENDED:
                    shows_from, hides_from = FAINT, SOLID
                is_solid = least >= hides_from
                if self.layered and (is_layer := ~is_solid & (most >= shows_from)).any():
                    band.layers.append(patch.keep(is_layer))
                depth_test(patch.runs, self.frame.buffers, True, is_solid)

    def _unhidden(self, patch: Patch) -> Patch:
        passing = np.ones(patch.count, bool)
        depth_test(patch.runs, self.frame.buffers, False, passing)
        return patch.keep(passing)

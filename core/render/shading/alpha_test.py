"""The alpha test: see-through fragments are drawn where their filtered alpha is high enough, as on a GPU.

Foliage has many fragments for each pixel. So they are taken a few at a time, from front to back, and only those that
nothing hides yet are sampled:

1. Cut off the runs' hidden ends, and derive the lookups of the rest.
2. Pack those that pass the depth test, and filter their alpha.
3. Draw the solid ones, which then hide some of the next.

All that is one kernel, since steps this small would be outweighed by calls from Python.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from ...base.arrays import Array
from ...base.native import simd
from ...base.native.jit import inline, kernel
from ...base.native.simd import LANES, Vector
from ...base.scratch import per_thread
from ...scene.material import BLENDED, CUTOUT, Opacity, Use
from ...scene.texture import Texture
from ...texture.sampling import filtering
from ...texture.sampling.filtering import Unit, filter_texels, mask_unit
from ...texture.sampling.rows import BASIC_ROWS, Lookups, end_lookups
from ...texture.sampling.state import EWA
from ...texture.sampling.taps import NO_TAPS
from ...texture.sampling.texels import Texels
from ..raster import derive
from ..raster.draws import Draws
from ..raster.frame import Frame
from ..raster.runs import Patch
from ..raster.see_through import draw_marked, mark_unhidden, trim
from ..raster.tile import TILE_SIDE, Tile
from ..settings import Shading
from .surface import Surface, tile_masks

Version = Callable[[Texture], Texels]  # gives the texels that are drawn in a texture's name
SOLID, FAINT = 254 / 255, 1 / 255  # a blended surface hides all from the first on, and shows from the second
STEP_PIXELS = 2048
ROOM = simd.padded(STEP_PIXELS + TILE_SIDE)


class AlphaTest(NamedTuple):
    """One frame may serve two versions of each texture. A fragment is then solid if it is so under both."""

    shading: Shading
    versions: Sequence[Version] = (Texture.texels,)
    is_layered: bool = False  # a fragment that is not solid, but shows under either version, is kept as a layer
    slack: float = 0.0  # so is one of a cut-out that is this close to showing

    def draw(self, frame: Frame, patch: Patch, tile: Tile) -> Patch | None:
        """Draw a patch's solid fragments, and return its layer."""
        opacity = frame.snapshot.materials[patch.material].opacity
        limits = self._limits(opacity)
        is_layer = np.empty(simd.padded(patch.count) if self.is_layered else 0, np.uint8)
        surface = Surface(frame, patch, opacity.uses[0], self.shading) if opacity.uses else None
        if surface and not surface.use.texture.tile and surface.state.filter != EWA:
            all_texels = [version(surface.use.texture) for version in self.versions]
            units = [mask_unit(texels, opacity.channel, surface.state_for(texels)) for texels in all_texels]
            derivation = surface.derivation(self.shading.derivatives)
            rooms = _room(), derive.room(), filtering.room()
            counts = _test(
                frame.draws, patch.runs, tile, derivation, (units[0], units[-1]), len(units), limits, *rooms, is_layer
            )
            patch = Patch(patch.runs[: counts[0]], counts[1], patch.material)
        else:
            marks = np.ones(simd.padded(patch.count), np.uint8)
            _settle(patch.runs, patch.count, self._all_alphas(frame, patch, opacity), limits, tile, marks, is_layer)
        return patch.keep(is_layer[: patch.count].view(bool)) if self.is_layered else None

    def _limits(self, opacity: Opacity) -> "_Limits":
        shows_from = hides_from = opacity.cutoff
        if self.is_layered and opacity.kind == BLENDED:
            shows_from, hides_from = FAINT, np.inf if opacity.is_painted else SOLID
        slack = self.slack if opacity.kind == CUTOUT else 0
        return _Limits(*map(float, (opacity.scale, opacity.offset, shows_from - slack, hides_from)))

    def _all_alphas(self, frame: Frame, patch: Patch, opacity: Opacity) -> Array:
        """(versions, padded) for what the kernel does not sample itself: no image, UDIM tiles, or EWA."""
        alphas = np.ones((len(self.versions), simd.padded(patch.count)), np.float32)
        parts: Iterable[tuple[Use, Array]] = [(use, np.ones(patch.count, bool)) for use in opacity.uses[:1]]
        if opacity.uses and opacity.uses[0].texture.tile:
            parts = tile_masks(frame, patch, opacity.uses)
        for use, mask in parts:
            surface = Surface(frame, patch.keep(mask), use, self.shading)
            for row, version in zip(alphas, self.versions, strict=True):
                texels = version(use.texture)
                colors = filter_texels(texels, surface.lookups, surface.state_for(texels))
                row[: patch.count][mask] = colors[:, opacity.channel]
        return alphas


class _Limits(NamedTuple):
    scale: float  # this and the next are the Opacity's
    offset: float
    shows_from: float
    hides_from: float


class _Room(NamedTuple):
    lookups: Array
    marks: Array
    alphas: Array  # (versions, ROOM)
    filtered: Array  # the same, with each row in the shape that the filter writes
    no_taps: Array


@per_thread
def _room() -> _Room:
    lookups = Lookups.empty(STEP_PIXELS + TILE_SIDE).rows
    alphas = np.zeros((2, ROOM), np.float32)
    return _Room(lookups, np.zeros(ROOM, np.uint8), alphas, alphas.reshape(2, 1, 1, ROOM), NO_TAPS)


@inline
def _is_marked(marks: Array, first: int, count: int) -> Vector:
    return (simd.load(marks, first, LANES) != 0) & (simd.lane_numbers() < count - first)


@inline
def _pack(lookups: Array, count: int, marks: Array) -> int:
    """Move the marked lookups to the front, and return their number."""
    kept = 0
    for first in range(0, count, LANES):
        is_marked = _is_marked(marks, first, count)
        order = simd.packing(is_marked)
        for row in range(BASIC_ROWS):
            simd.store(lookups, row * ROOM + kept, simd.permute(simd.load(lookups, row * ROOM + first, LANES), order))
        kept += simd.count_set(is_marked)
    end_lookups(lookups, kept)
    return kept


@kernel
def _settle(runs: Array, count: int, alphas: Array, limits: _Limits, tile: Tile, marks: Array, is_layer: Array) -> None:
    """`alphas` has a row for each version, with the marked fragments' values end to end. `is_layer` may be empty."""
    taken, last_row = 0, (len(alphas) - 1) * alphas.shape[1]
    for first in range(0, count, LANES):
        is_marked = _is_marked(marks, first, count)
        order = simd.unpacking(is_marked)
        one = simd.permute(simd.load(alphas, taken, LANES), order) * limits.scale + limits.offset
        other = simd.permute(simd.load(alphas, last_row + taken, LANES), order) * limits.scale + limits.offset
        is_solid = is_marked & (simd.minimum(one, other) >= limits.hides_from)
        simd.store(marks, first, simd.to_uint8(is_solid))
        if len(is_layer):
            shows = is_marked & (simd.maximum(one, other) >= limits.shows_from)
            simd.store(is_layer, first, simd.to_uint8(shows & ~is_solid))
        taken += simd.count_set(is_marked)
    draw_marked(runs, marks, tile)


@kernel
def _test(
    draws: Draws,
    runs: Array,
    tile: Tile,
    derivation: derive.Derivation,
    units: tuple[Unit, Unit],
    version_count: int,
    limits: _Limits,
    room: _Room,
    derive_room: Any,
    filter_room: Any,
    is_layer: Array,
) -> tuple[int, int]:
    """The trimmed runs end up at the front of `runs`. Return their number, and their pixels."""
    read = kept = done = 0
    while read < len(runs):
        first, count = kept, 0
        while read < len(runs) and count < STEP_PIXELS:
            run = runs[np.uint64(read)]
            trim(run, tile)
            runs[np.uint64(kept)] = run
            read, kept, count = read + 1, kept + (run.length > 0), count + run.length
        some = runs[first:kept]
        derive.derive_runs(draws, some, derivation, derive_room, room.lookups)
        mark_unhidden(some, tile, room.marks)
        unhidden = _pack(room.lookups, count, room.marks)
        for version in range(version_count):
            filtering.filter_lookups(
                units[version], room.lookups, unhidden, filter_room, room.filtered[version], room.no_taps
            )
        _settle(some, count, room.alphas[:version_count], limits, tile, room.marks, is_layer[done:])
        done += count
    return kept, done

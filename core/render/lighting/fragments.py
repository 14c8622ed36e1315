"""Fragments: pixels of one material, with all that it takes to shade them again under other textures."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from ...base.arrays import Array
from ...base.native import simd
from ...scene.formula import IMAGE, VERTEX_COLOR, Step
from ...scene.material import OPAQUE, Material, Use
from ...texture.sampling.rows import Lookups
from ..raster.runs import Patch
from ..settings import Shading
from ..shading.surface import Surface, tile_masks
from .brdf import ALPHA, INPUT_ROWS, INPUTS, shade
from .geometry import FrameGeometry
from .painting import NO_OWNER, Layer

# What an image is taken to be where we cannot read it.
GRAY, FLAT_NORMAL = (0.5, 0.5, 0.5, 1.0), (0.5, 0.5, 1.0, 1.0)


class Fetch(NamedTuple):
    """Where some fragments read one texture."""

    use: Use
    lookups: Lookups
    fragments: Array | None = None  # their indices, if not all read it, as with a UDIM tile


Sample = Callable[[Fetch], Array]  # gives (n, 4) linear RGBA


@dataclass(frozen=True, eq=False)
class Fragments:
    material: Material
    number: int  # the material's, for telling whose a pixel is
    places: Array  # (n,) int32 indices into the flat picture
    nearness: Array | None  # (n,) if the material is see-through; below 0 for the surface that ends the ray
    geometry: Array  # (rows, padded)
    vertex_colors: dict[str, Array]  # (4, padded) by name
    fetches: tuple[Fetch, ...]

    def take(self, chosen: Array, places: Array) -> "Fragments":
        """Some of the fragments, at new places."""
        padded = np.resize(chosen, simd.padded(len(chosen)))
        taken: dict[int, Lookups] = {}  # a material's maps mostly share their lookups

        def take_fetch(fetch: Fetch) -> Fetch:
            if fetch.fragments is not None:
                _, ours, theirs = np.intersect1d(chosen, fetch.fragments, assume_unique=True, return_indices=True)
                return Fetch(fetch.use, fetch.lookups.take(theirs), ours)
            if id(fetch.lookups) not in taken:
                taken[id(fetch.lookups)] = fetch.lookups.take(chosen)
            return Fetch(fetch.use, taken[id(fetch.lookups)])

        return replace(
            self,
            places=places,
            nearness=None if self.nearness is None else self.nearness[chosen],
            geometry=self.geometry.take(padded, axis=1),
            vertex_colors={name: rows.take(padded, axis=1) for name, rows in self.vertex_colors.items()},
            fetches=tuple(fetch for fetch in map(take_fetch, self.fetches) if fetch.lookups.count),
        )

    def for_painting(self) -> Layer:
        return Layer(self.places, self.nearness, self.number if self.fetches else NO_OWNER)

    def places_of(self, fetch: Fetch) -> Array:
        return self.places if fetch.fragments is None else self.places[fetch.fragments]

    def _node_values(self, samples: Sequence[Array | None]) -> dict[int, Any]:
        """Each image node's four channels, as rows or as constants."""
        values: dict[int, Any] = {
            use.node: FLAT_NORMAL if "normal" in use.slots else GRAY for use in self.material.uses
        }
        for fetch, sample in zip(self.fetches, samples, strict=True):
            node = fetch.use.node
            if sample is None or not fetch.use.is_shown:
                continue
            if fetch.fragments is None:
                values[node] = sample.T
                continue
            if isinstance(values[node], tuple):
                values[node] = np.repeat(np.array(values[node], np.float32)[:, None], len(self.places), axis=1)
            values[node][:, fetch.fragments] = sample.T
        return values

    def shaded(self, samples: Sequence[Array | None]) -> Array:
        """Return (n,) packed sRGB and alpha, given what each fetch read."""
        count, formula, nodes = len(self.places), self.material.formula, self._node_values(samples)

        def read(step: Step) -> Any:
            if step.operation == IMAGE:
                return nodes[step.detail[0]][step.detail[1]]
            if step.operation == VERTEX_COLOR:
                return self.vertex_colors[step.detail[0]][step.detail[1], :count]
            return None

        inputs = simd.aligned((INPUT_ROWS, self.geometry.shape[1]), np.float32)
        inputs[:, count:] = 0
        values = iter(formula.evaluate([step for name in INPUTS for step in formula.shaded(name)], read))
        for name, (row, defaults) in INPUTS.items():
            for offset, default in enumerate(defaults):
                inputs[row + offset, :count] = next(values) if formula.shaded(name) else default
        opacity = self.material.opacity
        if not opacity.uses:  # as the rasterizer has it, which also knows of glass
            inputs[ALPHA] = opacity.scale + opacity.offset
        packed = np.empty(inputs.shape[1], np.int32)
        shade(self.geometry, inputs, count, packed)
        return packed[:count].view(np.uint32)


def _fetches(geometry: FrameGeometry, patch: Patch, shading: Shading) -> tuple[Fetch, ...]:
    frame = geometry.frame
    material, fetches = frame.snapshot.materials[patch.material], []
    shared: dict[object, Lookups] = {}
    for use in material.uses:
        if use.is_measurable and not use.texture.tile:
            key = use.coordinates, use.wraps
            if key not in shared:
                shared[key] = Surface(frame, patch, use, shading).lookups
            fetches.append(Fetch(use, shared[key]))
    for node in material.nodes:
        if node[0].texture.tile and not node[0].obstacle:
            masks: dict[Use, Array] = {}
            for use, mask in tile_masks(frame, patch, node):
                masks[use] = masks.get(use, False) | mask
            fetches += [
                Fetch(use, Surface(frame, patch.keep(mask), use, shading).lookups, np.flatnonzero(mask))
                for use, mask in masks.items()
                if use.is_measurable
            ]
    return tuple(fetches)


def fragments_of(geometry: FrameGeometry, patch: Patch, shading: Shading) -> Fragments:
    material, runs = geometry.frame.snapshot.materials[patch.material], patch.runs
    starts = np.cumsum(runs["length"], dtype=np.int32) - runs["length"]
    numbers, nearness = np.arange(patch.count, dtype=np.int32), None
    places = numbers + patch.per_pixel(runs["y"] * geometry.frame.camera.width + runs["x"] - starts)
    if material.opacity.kind != OPAQUE:
        steps = (numbers - patch.per_pixel(starts)).astype(np.float32)
        nearness = patch.per_pixel(runs["nearness"]) + patch.per_pixel(runs["slope"]) * steps
    rows = geometry.of_patch(patch, material.tangent_uv_map)
    colors = {name: geometry.vertex_colors(patch, rows, name) for name in material.vertex_colors}
    return Fragments(material, patch.material, places, nearness, rows, colors, _fetches(geometry, patch, shading))

"""Fragments: pixels of one material, with all that it takes to shade them again under other textures."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np

from ...base.arrays import Array
from ...base.native import simd
from ...scene.formula import IMAGE, VERTEX_COLOR, Step
from ...scene.material import OPAQUE, Material, Use
from ...texture.sampling.filtering import filter_alike
from ...texture.sampling.rows import Lookups
from ...texture.sampling.settings import Sampler
from ...texture.sampling.state import State, sampler_state
from ...texture.sampling.texels import Texels
from ..raster.frame import Frame
from ..raster.runs import Patch
from ..settings import Shading
from ..shading.surface import Surface, sampler_for, tile_masks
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

    def state(self, sampler: Sampler, width: int, height: int, level_count: int) -> State:
        return sampler_state(sampler_for(sampler, self.use.wraps, self.use.closest), width, height, level_count)

    def read(self, texels: Texels, sampler: Sampler) -> Array:
        """Return (n, 4) linear RGBA: what is read if the texture has these texels."""
        return read_together([self], [texels], sampler)[0]


def read_together(fetches: Sequence[Fetch], all_texels: Sequence[Texels], sampler: Sampler) -> list[Array]:
    """`Fetch.read` for each. A material's maps mostly have one size and one UV map, and then share their taps."""
    alike: dict[tuple[Lookups, State, Hashable], list[int]] = {}
    for index, (fetch, texels) in enumerate(zip(fetches, all_texels, strict=True)):
        state = fetch.state(sampler, texels.width, texels.height, len(texels.starts))
        alike.setdefault((fetch.lookups, state, texels.layout), []).append(index)
    colors: dict[int, Array] = {}
    for (lookups, state, _), indices in alike.items():
        colors.update(zip(indices, filter_alike([all_texels[index] for index in indices], lookups, state), strict=True))
    return [colors[index] for index in range(len(fetches))]


@dataclass(frozen=True, eq=False)
class Fragments:
    material: Material
    number: int  # the material's, for telling whose a pixel is
    places: Array  # (n,) int32 indices into the flat picture
    nearness: Array | None  # (n,) if the material is see-through; below 0 for the surface that ends the ray
    geometry: Array  # (rows, padded)
    vertex_colors: dict[str, Array]  # (4, padded) by name
    fetches: tuple[Fetch, ...]

    @classmethod
    def joined(cls, groups: Sequence["Fragments"]) -> "Fragments":
        """Several groups of one material as one, which is quicker to shade."""
        first, counts = groups[0], [len(group.places) for group in groups]

        def side_by_side(blocks: Sequence[Array], counts: Sequence[int]) -> Array:
            rows = simd.aligned((len(blocks[0]), simd.padded(sum(counts))), np.float32)
            rows[:, sum(counts) :] = 0
            np.concatenate(
                [block[:, :count] for block, count in zip(blocks, counts, strict=True)], 1, rows[:, : sum(counts)]
            )
            return rows

        by_use: dict[Use, list[tuple[Lookups, Array]]] = {}
        for group, start in zip(groups, accumulate(counts, initial=0), strict=False):
            for use, lookups, some in group.fetches:
                by_use.setdefault(use, []).append(
                    (lookups, start + (np.arange(lookups.count) if some is None else some))
                )
        fetches = []
        for use, parts in by_use.items():
            sizes = [lookups.count for lookups, _ in parts]
            lookups = Lookups(side_by_side([lookups.rows for lookups, _ in parts], sizes), sum(sizes))
            fetches.append(
                Fetch(use, lookups, np.concatenate([some for _, some in parts]) if use.texture.tile else None)
            )
        nearness = [group.nearness for group in groups if group.nearness is not None]
        return replace(
            first,
            places=np.concatenate([group.places for group in groups]),
            nearness=np.concatenate(nearness) if nearness else None,
            geometry=side_by_side([group.geometry for group in groups], counts),
            vertex_colors={
                name: side_by_side([group.vertex_colors[name] for group in groups], counts)
                for name in first.vertex_colors
            },
            fetches=tuple(fetches),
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
        if not (opacity.uses or opacity.is_painted):  # as the rasterizer has it, which also knows of glass
            inputs[ALPHA] = opacity.scale + opacity.offset
        packed = np.empty(inputs.shape[1], np.int32)
        shade(self.geometry, inputs, count, packed)
        return packed[:count].view(np.uint32)


def fetches_of(frame: Frame, patch: Patch, shading: Shading) -> tuple[Fetch, ...]:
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
    material = geometry.frame.snapshot.materials[patch.material]
    places, nearness = patch.places(geometry.frame.camera.width)
    rows = geometry.of_patch(patch, material.tangent_uv_map)
    colors = {name: geometry.vertex_colors(patch, rows, name) for name in material.vertex_colors}
    return Fragments(
        material,
        patch.material,
        places,
        None if material.opacity.kind == OPAQUE else nearness,
        rows,
        colors,
        fetches_of(geometry.frame, patch, shading),
    )

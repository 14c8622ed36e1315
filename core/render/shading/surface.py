"""A patch of pixels with the texture that it shows. Each quantity is computed when first asked for."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

import numpy as np

from ...base.arrays import Array
from ...scene.material import Use
from ...texture.sampling.ewa import filter_ewa
from ...texture.sampling.filtering import filter_texels
from ...texture.sampling.footprint import Footprints, measure_footprints
from ...texture.sampling.reference import reference_color
from ...texture.sampling.rows import Lookups, U, V
from ...texture.sampling.settings import Sampler
from ...texture.sampling.state import EWA, State, sampler_state
from ...texture.sampling.taps import NO_TAPS
from ...texture.sampling.texels import Texels
from ..raster.derive import Derivation, derive, lookups_of
from ..raster.frame import Frame
from ..raster.runs import Patch
from ..settings import Shading
from .divergence import diverged

COLLAPSED_TEXELS = 1e-6  # a footprint thinner than this comes from UVs without area


@lru_cache(maxsize=1024)
def sampler_for(sampler: Sampler, wraps: tuple[str, str], closest: bool) -> Sampler:
    return replace(sampler, wrap_u=wraps[0], wrap_v=wraps[1], filter="nearest" if closest else sampler.filter)


def has_area(lookups: Lookups, footprints: Footprints) -> Array:
    """(n,) bool: false where the UVs are collapsed or not numbers, so that λ means nothing."""
    is_thin = footprints.minor <= np.maximum(footprints.major * 1e-6, COLLAPSED_TEXELS)
    return np.asarray(~is_thin & np.isfinite(lookups[U] + lookups[V]))


@dataclass(eq=False)
class Surface:
    frame: Frame
    patch: Patch
    use: Use
    shading: Shading
    shift: tuple[float, float] = (0.0, 0.0)

    @property
    def sampler(self) -> Sampler:
        return sampler_for(self.shading.sampler, self.use.wraps, self.use.closest)

    @property
    def is_color(self) -> bool:
        return self.use.texture.is_color

    def state_of(self, sampler: Sampler) -> State:
        texture = self.use.texture
        return sampler_state(sampler, texture.width, texture.height, texture.level_count)

    def state_for(self, texels: Texels) -> State:
        """For another version of the texture, which may be smaller."""
        return sampler_state(self.sampler, texels.width, texels.height, len(texels.starts))

    @cached_property
    def state(self) -> State:
        return self.state_of(self.sampler)

    def derivation(self, derivatives: str) -> Derivation:
        u, v = (wrap in ("repeat", "mirror") for wrap in self.use.wraps)
        coordinates = self.use.coordinates.on_tile(self.use.texture.tile)
        return Derivation.of(self.frame.snapshot.pool, coordinates, derivatives, (u, v), self.shift)

    def derive(self, derivatives: str) -> Lookups:
        return lookups_of(self.frame, self.patch, self.derivation(derivatives))

    @cached_property
    def lookups(self) -> Lookups:
        lookups = self.derive(self.shading.derivatives)
        return diverged(lookups, self.planes, self.patch) if self.shading.diverge else lookups

    @cached_property
    def planes(self) -> Lookups:
        return self.derive("plane")

    @cached_property
    def footprints(self) -> Footprints:
        return measure_footprints(self.lookups, self.state)

    @cached_property
    def has_area(self) -> Array:
        return has_area(self.lookups, self.footprints)

    @cached_property
    def _ewa(self) -> tuple[Array, Array]:
        return filter_ewa(self.use.texture.texels(), self.lookups, self.state, NO_TAPS)

    @cached_property
    def filtered(self) -> Array:
        """(n, 4) linear RGBA."""
        if self.state.filter == EWA:
            return self._ewa[0]
        return filter_texels(self.use.texture.texels(), self.lookups, self.state)

    @property
    def reads(self) -> Array:
        return self._ewa[1] if self.state.filter == EWA else self.footprints.reads

    @cached_property
    def original(self) -> "Surface":
        """The same pixels with the source image, where this one shows its preview."""
        return replace(self, use=replace(self.use, texture=self.use.texture.original))

    @cached_property
    def reference(self) -> Array:
        """(n, 4) linear RGBA."""
        if self.use.texture.preview:
            return self.original.reference
        nearest = self.use.closest or self.shading.nearest_reference
        state = self.state_of(sampler_for(Sampler(filter="bilinear"), self.use.wraps, nearest))
        return reference_color(self.use.texture.texels(), self.planes, state, self.shading.rays_per_side)


def tile_masks(frame: Frame, patch: Patch, uses: Sequence[Use]) -> Iterator[tuple[Use, Array]]:
    """Share a patch among the UDIM tiles of one image node."""
    lookups = derive(frame, patch, uses[0].coordinates, "exact")
    # A pixel center can lie a hair outside its triangle, and so outside the tile that the triangle fills.
    reach = np.minimum(np.abs(lookups[2:6]).sum(axis=0) / 128, 0.01) + 1e-6
    free = np.ones(patch.count, bool)
    for margin in 0, reach:
        for use in uses:
            v, u = divmod(use.texture.tile - 1001, 10)
            mask = free & (np.maximum(np.abs(lookups[U] - u - 0.5), np.abs(lookups[V] - v - 0.5)) <= 0.5 + margin)
            if mask.any():
                free &= ~mask
                yield use, mask


def split_by_use(frame: Frame, patch: Patch, uses: Sequence[Use]) -> Iterator[tuple[Use, Patch]]:
    """`uses` is one image node: a single use, or one for each tile. Pixels on no tile are left out."""
    if not uses[0].texture.tile:
        yield uses[0], patch
    else:
        yield from ((use, patch.keep(mask)) for use, mask in tile_masks(frame, patch, uses))

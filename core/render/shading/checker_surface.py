"""A surface that shows a procedural checker."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from ...base.arrays import Array
from ...scene.checker import Checker
from ...texture.sampling.rows import Lookups
from ..checker.filter_map import MapReading, read_widths
from ..checker.pattern import box_filtered, derivative_widths, fastest_two, ray_averaged
from ..raster.derive import derive
from ..settings import Shading
from .surface import Surface


class Widths:
    """A batch's filter widths by every method, each computed when first asked for."""

    def __init__(self, xy: Lookups, z: Lookups, shading: Shading) -> None:
        self.xy, self.z, self._shading = xy, z, shading
        found = derivative_widths(xy, z)
        self.per_axis, self.largest = found[:3], found[3]

    @cached_property
    def from_map(self) -> MapReading:
        shading, lookups = self._shading, fastest_two(self.xy, self.z, self.per_axis)
        size = int(shading.map_size)
        return read_widths(lookups, size, shading.map_format, shading.sampler.model, shading.map_fallback)

    def single(self, method: str) -> Array:
        return self.from_map.width if method == "filter-map" else self.largest

    def box(self, method: str) -> Array:
        """(3, n). An axis that does not vary is point-sampled, or a face on a cell boundary would turn gray."""
        if method == "per-axis":
            return self.per_axis
        varies = self.per_axis > 0
        return self.single(method) * varies


class CheckerSurface(Surface):
    """Its `lookups` and `planes` hold the two axes that vary fastest."""

    def _axes(self, derivatives: str) -> tuple[Lookups, Lookups]:
        xy = self.use.coordinates
        z = replace(xy, matrix=xy.matrix[8:] * 3)  # its third row, three times
        first, second = (
            derive(self.frame, self.patch, each, derivatives, (True, True), self.shift) for each in (xy, z)
        )
        return first, second

    def derive(self, derivatives: str) -> Lookups:
        return fastest_two(*self._axes(derivatives), self.widths.per_axis)

    @cached_property
    def widths(self) -> Widths:
        return Widths(*self._axes(self.shading.derivatives), self.shading)

    def colors(self, odd_share: Array) -> Array:
        checker = self.use.texture
        assert isinstance(checker, Checker)
        even, odd = np.array([checker.even, checker.odd], np.float32)
        return np.asarray(np.stack([1 - odd_share, odd_share], axis=1) @ np.stack([even, odd]))

    def odd_share(self, method: str) -> Array:
        widths = self.widths
        box = np.zeros(1) if method == "point" else widths.box(method) * np.float32(self.shading.prefilter)
        return box_filtered(widths.xy, widths.z, box)

    @cached_property
    def filtered(self) -> Array:
        return self.colors(self.odd_share(self.shading.sampler.checker_filter))

    @property
    def reads(self) -> Array:
        uses_map = self.shading.sampler.checker_filter == "filter-map"
        return self.widths.from_map.reads if uses_map else np.zeros(self.patch.count, np.float32)

    @cached_property
    def reference(self) -> Array:
        return self.colors(ray_averaged(*self._axes("plane"), self.shading.rays_per_side))

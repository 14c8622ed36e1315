"""All that an audit gathers about one texture. Its size does not grow with the number of views."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from ..base.arrays import Array
from ..export.settings import ExportSettings
from ..export.source import Source
from ..scene.camera import Camera
from ..scene.texture import Texture
from ..texture.mips.sizes import level_size
from .reads import Reads
from .sight import Sight
from .versions import Choice

SMALLEST_SIDE = 4
DENSITY_STEPS, DENSITY_BINS = 4, 160  # of an octave, from 2⁻¹⁶ texels a meter


class ViewId(NamedTuple):
    number: int
    scene: str
    frame: int
    camera: Camera


class Evidence(NamedTuple):
    """A sample, in whole tiles, of the view that decides."""

    view: ViewId
    lod: float
    pixels: int
    sights: list[Sight]
    finest: Array


@dataclass(eq=False)
class Case:
    source: Source
    export: ExportSettings
    users: dict[tuple[str, str, str], None] = field(default_factory=dict)  # scene, object, material
    obstacles: dict[str, None] = field(default_factory=dict)
    fault: str = ""
    layouts: list[Array] = field(default_factory=list)
    recipe: Any = None
    # From measuring.
    reads: Reads = field(default_factory=Reads.none)
    densities: Array = field(default_factory=lambda: np.zeros(DENSITY_BINS))
    view_count: int = 0
    has_collapsed: bool = False  # some of its pixels' UVs have no area
    coarsest: int = 0  # that any one view reads much of
    closest_lod: float | None = None  # at the percentile, in the view where that is lowest
    dropped: int = 0
    evidence: Evidence | None = None
    # From deciding and proving.
    ladder: list[Choice] = field(default_factory=list)  # the present choice first
    errors: dict[str, float] = field(default_factory=dict)
    crops: list[Array] = field(default_factory=list)
    is_pinned: bool = False  # the budget leaves no room for a better format
    is_squeezed: bool = False  # the budget costs it quality

    @property
    def texture(self) -> Texture:
        return self.source.texture

    @property
    def droppable(self) -> int:
        """How many levels may go at most."""
        texture, source = self.texture, self.source
        if self.obstacles or self.fault or source.choices.no_mips:
            return 0
        return min(
            0
            if source.is_kept
            else max((max(texture.width, texture.height) // source.choices.min_size).bit_length() - 1, 0),
            max((min(texture.width, texture.height) // SMALLEST_SIDE).bit_length() - 1, 0),
        )

    def size_at(self, dropped: int) -> tuple[int, int]:
        return level_size(self.texture.width, self.texture.height, dropped)

    def note_densities(self, per_meter: Array) -> None:
        bins = (np.log2(per_meter[(per_meter > 0) & (per_meter < np.inf)]) + 16) * DENSITY_STEPS + 0.5
        self.densities += np.bincount(bins.clip(0, DENSITY_BINS - 1).astype(np.intp), minlength=DENSITY_BINS)

    def density_at(self, percentile: float) -> float | None:
        if not self.densities.any():
            return None
        place = np.searchsorted(np.cumsum(self.densities), self.densities.sum() * percentile / 100)
        return float(2 ** (place / DENSITY_STEPS - 16))

"""How a frame's pixels fall on the mip chains of their textures."""

from typing import NamedTuple

import numpy as np

from ..base.tasks import Job
from ..scene.texture import Texture
from .raster.frame import Frame
from .settings import Shading
from .shading.surface import Surface
from .shading.visit import Piece, visit
from .tally import Tally


class Coverage(NamedTuple):
    pixels: int
    magnified: int
    beyond_last_level: int
    lod: Tally
    anisotropy: Tally

    @classmethod
    def joined(cls, parts: list["Coverage"]) -> "Coverage":
        return cls(
            sum(part.pixels for part in parts),
            sum(part.magnified for part in parts),
            sum(part.beyond_last_level for part in parts),
            Tally.joined(part.lod for part in parts),
            Tally.joined(part.anisotropy for part in parts),
        )

    def as_json(self) -> dict[str, float | None]:
        return {
            "pixels": self.pixels,
            "magnified": self.magnified,
            "beyond_last_level": self.beyond_last_level,
            "min_lod": self.lod.as_json()["min"],
            "mean_lod": self.lod.as_json()["mean"],
            "max_lod": self.lod.as_json()["max"],
            "max_anisotropy": self.anisotropy.as_json()["max"],
        }


def _of_surface(surface: Surface) -> tuple[Texture, Coverage]:
    footprints, texture = surface.footprints, surface.use.texture
    lod = footprints.lod[surface.has_area]
    magnified, beyond = np.count_nonzero(lod <= 0), np.count_nonzero(lod >= texture.level_count - 1)
    stretch = Tally.of((footprints.major / footprints.minor)[surface.has_area])
    return texture, Coverage(surface.patch.count, int(magnified), int(beyond), Tally.of(lod), stretch)


def measure_coverage(frame: Frame, pieces: list[Piece], shading: Shading) -> Job[dict[Texture, Coverage]]:
    parts: dict[Texture, list[Coverage]] = {}
    for texture, coverage in (yield from visit("Measuring", frame, pieces, shading, _of_surface, False)):
        parts.setdefault(texture, []).append(coverage)
    return {texture: Coverage.joined(each) for texture, each in parts.items()}

"""Which places of a texture are read, at which level, and by how many pixels."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from ..base.arrays import Array


@dataclass(frozen=True)
class Wear:
    digest: str
    # By the source's level: (H, W) float32 pixels a unit of UV area, with row 0 at v = 0. They add up to about 1 where
    # the texture is commonly read. A 1×1 map knows the level and not the place.
    maps: Mapping[int, Array] = field(compare=False, repr=False)

    @classmethod
    def of(cls, maps: Mapping[int, Array]) -> "Wear":
        maps = {level: np.ascontiguousarray(maps[level], np.float32) for level in sorted(maps)}
        total = hashlib.sha256(repr([(level, each.shape) for level, each in maps.items()]).encode())
        for each in maps.values():
            total.update(each)
        return cls(total.hexdigest()[:32], maps)

    @classmethod
    def by_level(cls, pixels: Array) -> "Wear":
        return cls.of({int(level): np.full((1, 1), pixels[level] / pixels.sum()) for level in np.flatnonzero(pixels)})

    @property
    def knows_places(self) -> bool:
        return any(each.size > 1 for each in self.maps.values())

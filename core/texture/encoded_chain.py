"""A texture as a GPU holds it, and as containers store it."""

from dataclasses import dataclass

from ..base.arrays import Array
from .formats import Format
from .mips.sizes import level_size


@dataclass(frozen=True, eq=False)
class EncodedChain:
    format: Format
    srgb: bool | None  # None if the file does not say
    width: int
    height: int
    levels: tuple[Array, ...]  # each (blocks, bytes) uint8, largest first
    is_top_first: bool = True
    is_premultiplied: bool = False
    is_opaque: bool = False  # whatever its alpha bits hold

    def size_of(self, level: int) -> tuple[int, int]:
        return level_size(self.width, self.height, level)

    @property
    def nbytes(self) -> int:
        return sum(level.nbytes for level in self.levels)

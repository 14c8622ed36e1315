"""A drawn overlay, before it gets its title and legend."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from ..base.arrays import Array
from ..render.raster.frame import Frame
from ..render.settings import Side
from ..render.shading.choice import Node
from ..render.tally import Tally
from ..scene.texture import Texture
from .catalog import Overlay


@dataclass(eq=False)
class Picture:
    """One overlay. Rows run from the top."""

    name: str
    overlay: Overlay
    packed: Array  # (H, W) uint32
    values: Array | None  # (H, W) or (H, W, 4) float32, NaN where there is none
    tallies: dict[Texture | None, list[Tally]] = field(default_factory=dict)
    textures: list[Texture] = field(default_factory=list)  # those shown
    nodes: dict[int, Node] = field(default_factory=dict)  # the image node shown, by material
    has_hatching: bool = False
    has_untextured: bool = False

    @property
    def rgba(self) -> Array:
        return self.packed.view(np.uint8).reshape(*self.packed.shape, 4)

    @property
    def tally(self) -> Tally:
        return Tally.joined(tally for tallies in self.tallies.values() for tally in tallies)


class Drawn(NamedTuple):
    """One side of a view, with the frame that it was drawn from."""

    side: Side
    frame: Frame
    picture: Picture

"""The settings of an overlay. Importing this module loads no numpy."""

from dataclasses import dataclass
from typing import Any

from ..base.options import Settings, option
from ..texture.sampling.settings import WIDTH_METHODS, Sampler
from .checker.contract import MAP_FORMATS

# What an overlay needs beyond the rasterized frame, from least to most.
GEOMETRY, DERIVATIVES_ONLY, TEXELS, RAYS = range(4)
# Which of a material's textures it looks at.
IMAGES, WORST_FITTING, PATTERNS, CHECKERS, MATERIALS = range(5)

DERIVATIVES = {
    "coarse": ("Coarse", "One pair for each 2×2 quad, from its top row and left column"),
    "fine": ("Fine", "From the pixel's own row and column of its quad"),
    "exact": ("Exact", "The true slope at the pixel's center"),
}
MAP_SIZES = {str(2**power): (str(2**power), f"Widths from 1/{2**power}") for power in range(1, 13)}
LIT_SLOT = "lit"  # for Shimmer, the whole material; other overlays take their default image
CHECKER_SLOTS = {"checker": "Checker Texture", "uv-checker": "UV Checker"}


@dataclass(frozen=True)
class Shading(Settings):
    """How surfaces are shaded for an overlay. Wrap modes come from each material, not from `sampler`."""

    sampler: Sampler = Sampler()
    derivatives: str = option("coarse", "Derivatives", "How a quad finds its footprint", DERIVATIVES)
    texture: str = option("", "Texture", "The slot or the image to look at; by default the base color")
    density_target: float = option(
        1024.0, "Target Density", "Texels per meter that count as right", low=0.001, high=1e6
    )
    nearest_reference: bool = option(
        False, "Nearest Reference", "Let the reference's rays read the nearest texel, as the lesson does"
    )
    rays_per_side: int = 16  # of the reference; a preview takes fewer
    diverge: bool = option(
        False,
        "Diverging Lanes",
        "Sample inside a branch that only some lanes of a quad take, which breaks the derivatives",
    )
    width_method: str = option("derivatives", "Width", "How a checker's filter width is found", WIDTH_METHODS)
    checker_squares: float = option(8.0, "Squares", "Squares of the UV checker across the UV map", low=0.001, high=1e6)
    uv_map: str = option("", "UV Map", "The UV checker's UV map; by default the one that renders use")
    map_size: str = option("512", "Map Size", "The side of the simulated filterMap", MAP_SIZES)
    map_format: str = option("r8", "Map Format", "How it is stored", {**MAP_FORMATS, "bc1": ("BC1", "Not exact")})
    map_fallback: bool = option(True, "Fallback", "Take a second lookup for widths past the top level")
    prefilter: float = option(1.0, "Prefilter", "The share of the width that the box filter covers", low=0, high=4)


@dataclass(frozen=True)
class WidthBake(Settings):
    space: str = option(
        "screen",
        "Space",
        "How the map is laid out",
        {"screen": ("Screen", "As the view"), "uv": ("UV", "On an object's UV map")},
    )
    object: str = option("", "Object", "Whose UV map; by default the first with a Checker Texture")
    map_side: int = option(1024, "Size", "The side of a map in UV space", low=4, high=8192)
    margin: int = option(4, "Margin", "Texels by which UV islands are grown", low=0, high=64)


LESSON = Shading(Sampler(model="textbook"), nearest_reference=True)


@dataclass(frozen=True)
class Side:
    """What one side of a split view shows."""

    overlay: str
    shading: Shading
    title: str = ""
    previews: tuple[tuple[Any, Any], ...] = ()  # pairs of a source texture and its preview

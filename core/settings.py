"""The settings of a sampler and of an overlay. Importing this module loads no numpy."""

from dataclasses import dataclass
from typing import Any

from .checker.contract import MAP_FORMATS
from .errors import InputError
from .options import Settings, option

FILTERS = {
    "nearest": ("Nearest", "The one texel under the pixel, without mips"),
    "bilinear": ("Bilinear", "Four texels, without mips"),
    "nearest-mip": ("Nearest Mip", "Four texels of the nearest level"),
    "trilinear": ("Trilinear", "Four texels from each of two levels"),
    "anisotropic": ("Anisotropic", "Several trilinear taps along the footprint"),
    "ewa": ("EWA", "A Gaussian over the footprint's ellipse, as offline renderers use"),
}
MODELS = {
    "hardware": ("Hardware", "The ellipse rule with paired taps, held to recordings of a real GPU"),
    "textbook": ("Textbook", "The longer derivative and evenly spaced taps, as in the OpenGL specification"),
}
WRAPS = {
    "repeat": ("Repeat", "Tile the texture"),
    "mirror": ("Mirror", "Tile the texture, flipping every other copy"),
    "clamp": ("Clamp", "Extend the edge texels"),
    "border": ("Border", "Transparent black outside the texture"),
}
DERIVATIVES = {
    "coarse": ("Coarse", "One pair for each 2×2 quad, from its top row and left column"),
    "fine": ("Fine", "From the pixel's own row and column of its quad"),
    "exact": ("Exact", "The true slope at the pixel's center"),
}
WIDTH_METHODS = {
    "derivatives": ("Derivatives", "The largest component of the two derivatives"),
    "filter-map": ("filterMap", "What sampling a filterMap reports"),
    "per-axis": ("Per Axis", "A width for each axis, from its own derivatives"),
}
CHECKER_FILTERS = {
    "point": ("Point", "One sample at the pixel's center"),
    **{name: (f"Box, {label}", description) for name, (label, description) in WIDTH_METHODS.items()},
}
MAP_SIZES = {str(2**power): (str(2**power), f"Widths from 1/{2**power}") for power in range(1, 13)}
CHECKER_SLOTS = {"checker": "Checker Texture", "uv-checker": "UV Checker"}
SLOTS = {
    "base-color": "Base Color",
    "normal": "Normal",
    "roughness": "Roughness",
    "metallic": "Metallic",
    "occlusion": "Occlusion",
    "emission": "Emission",
    "tint": "Tint",
    "alpha": "Alpha",
    "displacement": "Displacement",
    "other": "Other",
}


@dataclass(frozen=True)
class Sampler(Settings):
    """A GPU's sampler state."""

    filter: str = option("anisotropic", "Filter", "How texels are combined into a pixel", FILTERS)
    max_anisotropy: int = option(16, "Anisotropy", "Most taps along a stretched footprint", low=1, high=16)
    model: str = option("hardware", "Model", "Whose rule picks the level and the taps", MODELS)
    bias: float = option(0.0, "Bias", "Levels added to λ; below zero is sharper", low=-16, high=16)
    min_lod: float = option(0.0, "Min Level", "Finest level that may be read", low=0, high=16)
    max_lod: float = option(16.0, "Max Level", "Coarsest level that may be read", low=0, high=16)
    wrap_u: str = option("repeat", "Wrap U", "What lies past the left and right edges", WRAPS)
    wrap_v: str = option("repeat", "Wrap V", "What lies past the top and bottom edges", WRAPS)
    checker_filter: str = option("per-axis", "Checker Filter", "How a procedural checker is filtered", CHECKER_FILTERS)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.min_lod > self.max_lod:
            raise InputError(f"min_lod {self.min_lod:g} is above max_lod {self.max_lod:g}. Swap them")

    def as_json(self) -> dict[str, Any]:
        """Less the wrap modes, which a scene's materials decide."""
        return {name: getattr(self, name) for name, _ in self.options() if not name.startswith("wrap")}

    @property
    def title(self) -> str:
        stretches = self.filter in ("anisotropic", "ewa")
        return FILTERS[self.filter][0] + (f" {self.max_anisotropy}×" if stretches else "")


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
    stand_ins: tuple[tuple[Any, Any], ...] = ()  # (source, shipped) textures

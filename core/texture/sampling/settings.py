"""The settings of a sampler. Importing this module loads no numpy."""

from dataclasses import dataclass
from typing import Any

from ...base.errors import InputError
from ...base.options import Settings, option
from .models import MODEL_PARAMETERS, Model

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
WIDTH_METHODS = {
    "derivatives": ("Derivatives", "The largest component of the two derivatives"),
    "filter-map": ("filterMap", "What sampling a filterMap reports"),
    "per-axis": ("Per Axis", "A width for each axis, from its own derivatives"),
}
CHECKER_FILTERS = {
    "point": ("Point", "One sample at the pixel's center"),
    **{name: (f"Box, {label}", description) for name, (label, description) in WIDTH_METHODS.items()},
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
    def is_anisotropic(self) -> bool:
        return self.filter in ("anisotropic", "ewa")

    @property
    def max_ratio(self) -> int:
        """The most that a footprint may be longer than wide. Other filters take it to be square."""
        return self.max_anisotropy if self.is_anisotropic else 1

    @property
    def model_parameters(self) -> Model:
        model = MODEL_PARAMETERS[self.model]
        return model.for_ewa() if self.filter == "ewa" else model

    @property
    def title(self) -> str:
        label = FILTERS[self.filter][0]
        return f"{label} {self.max_anisotropy}×" if self.is_anisotropic else label

"""Every overlay with its words and its ramp: the one definition behind PNGs, legends and the viewport's shader.

The level and diverging colors are Paul Tol's, the others from Matplotlib's viridis and magma; all are made
to stay apart for color-blind eyes. Importing this module loads no numpy.
"""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

from ..base.errors import InputError
from ..render.settings import (
    CHECKERS,
    DERIVATIVES_ONLY,
    GEOMETRY,
    IMAGES,
    MATERIALS,
    PATTERNS,
    RAYS,
    TEXELS,
    WORST_FITTING,
)

LEVEL_COLORS = "882E72 1965B0 7BAFDE 4EB265 CAE0AB F7F056 F4A736 E8601C DC050C 72190E D1BBD7"
VIRIDIS = "440154 472D7B 3B528B 2C728E 21918C 28AE80 5EC962 ADDC30 FDE725"
MAGMA = "51127C 792282 A3307E CD4071 F1605D FD9668 FECA8D FCFDBF"
DIVERGING = "A50026 DD3D2D F67E4B FDB366 EAECCC C2E4EF 6EA6CD 4A7BB7 364B9A"


@dataclass(frozen=True)
class Ramp:
    """Colors spread evenly from `low` to `high`, or over their logarithms."""

    colors: str
    low: float
    high: float
    ticks: tuple[tuple[float, str], ...]
    log: bool = False
    banded: bool = False  # each color holds for a while, so that whole levels read as bands
    words: tuple[tuple[float, str], ...] = ()

    @property
    def scale_and_offset(self) -> tuple[float, float]:
        """Map a value, or its log2, to 0..1."""
        low, high = (math.log2(self.low), math.log2(self.high)) if self.log else (self.low, self.high)
        return 1 / (high - low), -low / (high - low)

    def position(self, value: float) -> float:
        scale, offset = self.scale_and_offset
        return (math.log2(value) if self.log else value) * scale + offset


def _ticks(values: Iterable[float], label: Callable[[float], str] = "{:g}".format) -> tuple[tuple[float, str], ...]:
    return tuple((value, label(value).replace("-", "−")) for value in values)


@dataclass(frozen=True)
class Overlay:
    label: str
    description: str
    needs: int
    unit: str = ""  # the legend's caption
    ramp: Ramp | None = None  # none for the overlays that show color
    reading: str = "{:.2f}"  # formats one value
    reading_scale: float = 1.0
    shows: int = IMAGES


_ERROR = Ramp(MAGMA, 1 / 255, 128 / 255, _ticks((2**k / 255 for k in range(8)), lambda v: f"{v * 255:.0f}"), log=True)


def _difference(label: str, description: str, needs: int) -> Overlay:
    return Overlay(
        label,
        description,
        needs,
        "Mean RGB difference, in 1/255",
        _ERROR,
        "{:.1f}/255",
        255,
        PATTERNS if needs == RAYS else IMAGES,
    )


OVERLAYS = {
    "fit": Overlay(
        "Fit",
        "Where a texture is too small for the view, right, or larger than needed",
        DERIVATIVES_ONLY,
        "Mip levels too few (−) or wasted (+)",
        Ramp(
            "A50026 DD3D2D F67E4B FDB366 EAECCC EAECCC 98CAE1 6EA6CD 4A7BB7 364B9A",
            -4,
            5,
            _ticks(range(-4, 6), lambda v: f"{v:+g}" if v else "0"),
            words=((-2.5, "Too small"), (0.5, "Right"), (3.3, "Wasted")),
        ),
        "{:+.1f} levels",
        shows=WORST_FITTING,
    ),
    "mip-level": Overlay(
        "Mip Level",
        "The level that each pixel reads",
        DERIVATIVES_ONLY,
        "Level read; 0 is full size",
        Ramp(LEVEL_COLORS, 0, 10, (*_ticks(range(10)), (10, "10+")), banded=True),
        "level {:.2f}",
    ),
    "lod": Overlay(
        "Level of Detail",
        "λ before it is clamped to the levels that exist",
        DERIVATIVES_ONLY,
        "λ, in levels; below 0 is magnified",
        Ramp(VIRIDIS, -4, 12, _ticks(range(-4, 13, 2))),
        "λ = {:.2f}",
    ),
    "footprint": Overlay(
        "Footprint",
        "The long side of the area that a pixel covers on the texture",
        DERIVATIVES_ONLY,
        "Long side, in level-0 texels",
        Ramp(VIRIDIS, 1 / 4, 256, _ticks(4.0**k for k in range(-1, 5)), log=True),
        "{:.2f} texels",
    ),
    "anisotropy": Overlay(
        "Anisotropy",
        "How stretched each pixel's footprint is",
        DERIVATIVES_ONLY,
        "Long side over short side",
        Ramp(VIRIDIS, 1, 64, _ticks((2**k for k in range(7)), "{:g}:1".format), log=True),
        "{:.1f}:1",
    ),
    "density": Overlay(
        "Texel Density",
        "Texels per unit of length on the surface, against a target",
        DERIVATIVES_ONLY,
        "Texels per meter",
        Ramp(DIVERGING, 1 / 16, 16, (), log=True),
        "{:.0f} texels/m",
    ),
    "filtered": Overlay("Filtered", "The color that the sampler returns", TEXELS, shows=PATTERNS),
    "lit": Overlay("Lit", "The whole material under neutral lights, as an engine shades it", TEXELS, shows=MATERIALS),
    "look-error": Overlay(
        "Look Error",
        "How different the lit picture looks with the exported textures (FLIP)",
        TEXELS,
        "FLIP against the sources",
        Ramp("000004 " + MAGMA, 0, 0.2, _ticks((0, 0.03, 0.1, 0.15, 0.2))),
        "FLIP {:.3f}",
        shows=MATERIALS,
    ),
    "reference": Overlay("Reference", "The true color: 256 rays through every pixel", RAYS, shows=PATTERNS),
    "error": _difference("Error", "How far the sampler's color is from the true color", RAYS),
    "shimmer": _difference("Shimmer", "Flicker under a half-pixel camera move, beyond the true change", RAYS),
    "compression": _difference(
        "Compression Error", "How far the exported texture is from its source on screen", TEXELS
    ),
    "bleed": _difference("Bleed", "Where the levels that are read mix foreign color into a UV island", TEXELS),
    "reads": Overlay(
        "Texel Reads",
        "What each pixel costs the texture unit",
        DERIVATIVES_ONLY,
        "Texels read per pixel",
        Ramp(VIRIDIS, 1, 256, _ticks(2**k for k in range(9)), log=True),
        "{:.0f} reads",
    ),
    "helper-lanes": Overlay(
        "Helper Lanes",
        "The share of each 2×2 quad's shading that is thrown away",
        GEOMETRY,
        "Share of shaded lanes thrown away",
        Ramp(MAGMA, 0, 0.75, _ticks((0, 0.25, 0.5, 0.75), "{:.0%}".format)),
        "{:.0%} helpers",
    ),
    "filter-width": Overlay(
        "Filter Width",
        "How many squares of a procedural checker each pixel spans",
        DERIVATIVES_ONLY,
        "Width, in checker squares",
        Ramp(
            VIRIDIS,
            1 / 256,
            16,
            _ticks((4.0**k for k in range(-4, 3)), lambda v: f"1/{1 / v:g}" if v < 1 else f"{v:g}"),
            log=True,
        ),
        "{:.3g} squares",
        shows=CHECKERS,
    ),
    "width-ratio": Overlay(
        "Width Ratio",
        "The filterMap's width over the width from derivatives",
        DERIVATIVES_ONLY,
        "filterMap width over derivative width",
        Ramp(
            DIVERGING,
            1 / 4,
            4,
            _ticks(2.0**k for k in range(-2, 3)),
            log=True,
            words=((0.4, "Aliases"), (2.5, "Blurs")),
        ),
        "{:.2f}×",
        shows=CHECKERS,
    ),
    "width-clamp": Overlay(
        "filterMap Range",
        "Where the filterMap runs out of levels, at either end",
        DERIVATIVES_ONLY,
        "The width against the filterMap's range",
        Ramp(
            "4A7BB7 EAECCC FDB366 A50026",
            -1,
            2,
            ((-1, "Below"), (0, "Within"), (1, "Fallback"), (2, "Above")),
            banded=True,
        ),
        "{:+.0f} (0 is within range)",
        shows=CHECKERS,
    ),
}
COMPARISONS = {"compression", "look-error"}  # of the exported textures with their sources


def _three_digits(value: float) -> str:
    return f"{value:.0f}" if value >= 100 else f"{value:.3g}"


def overlay_for(name: str, density_target: float, unit: tuple[str, float]) -> Overlay:
    """The overlay as it is shown: density centers on its target and reads in the scene's unit of length."""
    overlay = OVERLAYS[name]
    if name != "density" or overlay.ramp is None:
        return overlay
    symbol, meters = unit
    ticks = _ticks((density_target * 4.0**k for k in range(-2, 3)), lambda v: _three_digits(v * meters))
    words = tuple(
        zip((density_target / 6, density_target, density_target * 6), ("Sparse", "Target", "Dense"), strict=True)
    )
    ramp = replace(overlay.ramp, low=density_target / 16, high=density_target * 16, ticks=ticks, words=words)
    return replace(
        overlay, ramp=ramp, unit=f"Texels per {symbol}", reading=f"{{:.5g}} texels/{symbol}", reading_scale=meters
    )


def check_overlays(names: Iterable[str]) -> None:
    for name in names:
        if name not in OVERLAYS:
            raise InputError(f'There is no overlay "{name}". Use any of {", ".join(OVERLAYS)}')

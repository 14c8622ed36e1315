"""The value of each overlay on a surface: (n,) numbers, NaN where there is none, or (n, 4) linear colors."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from ..base.arrays import Array
from ..base.native.jit import kernel
from ..texture.sampling.rows import UV_PER_UNIT
from .bleed import bleed
from .raster.frame import Frame
from .raster.runs import Patch
from .shading.checker_surface import CheckerSurface
from .shading.difference import color_difference
from .shading.surface import Surface

SHIMMER_SHIFTS = (0.5, 0.0), (0.0, 0.5)


def _with_area(surface: Surface, values: Array) -> Array:
    return values if surface.has_area.all() else np.where(surface.has_area, values, np.float32(np.nan))


def _lod(surface: Surface) -> Array:
    return _with_area(surface, surface.footprints.lod)


def density(surface: Surface) -> Array:
    texture, per_unit = surface.use.texture, surface.planes[UV_PER_UNIT]
    scale = (texture.width * texture.height) ** 0.5 / surface.frame.snapshot.meters_per_unit
    return np.where((per_unit > 0) & (per_unit < np.inf), per_unit * np.float32(scale), np.float32(np.nan))


def _width_ratio(checker: CheckerSurface) -> Array:
    widths = checker.widths
    return widths.from_map.width / np.where(widths.largest > 0, widths.largest, np.float32(np.nan))


def error(surface: Surface) -> Array:
    return color_difference(surface.filtered, surface.reference, surface.is_color)


def shimmer(surface: Surface) -> Array:
    """A small turn of the camera slides the image, so we slide the samples over their own triangles."""
    total = np.zeros(surface.patch.count, np.float32)
    for shift in SHIMMER_SHIFTS:
        moved = replace(surface, shift=shift)
        seen = color_difference(moved.filtered, surface.filtered, surface.is_color)
        total += np.maximum(seen - color_difference(moved.reference, surface.reference, surface.is_color), 0)
    return total / len(SHIMMER_SHIFTS)


@kernel
def _count_helpers(runs: Array, triangles: Array, width: int, shares: Array) -> None:
    pixel = 0
    for run in runs:
        for x in range(run.x, run.x + run.length):
            covered = 0
            top, left = run.y // 2 * 2, x // 2 * 2  # of the pixel's quad
            for row in range(top, min(top + 2, len(triangles))):
                for column in range(left, min(left + 2, width)):
                    covered += triangles[row, column] == run.triangle
            shares[pixel] = 1 - covered / 4
            pixel += 1


def helper_share(frame: Frame, patch: Patch) -> Array:
    """Lanes that their triangle misses, or that something nearer hides, run only as helpers."""
    shares = np.empty(patch.count, np.float32)
    _count_helpers(patch.runs, frame.triangle_ids, frame.camera.width, shares)
    return shares


MEASURES: dict[str, Callable[[Any], Array]] = {
    "fit": _lod,
    "lod": _lod,
    "mip-level": lambda surface: _with_area(surface, surface.footprints.level),
    "footprint": lambda surface: _with_area(surface, surface.footprints.major),
    "anisotropy": lambda surface: _with_area(surface, surface.footprints.major / surface.footprints.minor),
    "density": density,
    "filtered": lambda surface: surface.filtered,
    "reference": lambda surface: surface.reference,
    "error": error,
    "shimmer": shimmer,
    "compression": lambda surface: color_difference(surface.filtered, surface.original.filtered, surface.is_color),
    "bleed": bleed,
    "reads": lambda surface: surface.reads,
    "filter-width": lambda checker: checker.widths.single(checker.shading.width_method),
    "width-ratio": _width_ratio,
    "width-clamp": lambda checker: checker.widths.from_map.clamp,
}

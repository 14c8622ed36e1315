"""Everything about one pixel's sample, in words and figures."""

from dataclasses import dataclass

import numpy as np

from ..base.arrays import Array
from ..base.words import counted
from ..render.checker.filter_map import ABOVE, BELOW, FALLBACK, WITHIN
from ..render.shading.checker_surface import CheckerSurface
from ..render.shading.surface import Surface
from ..texture.codecs.explain import Block
from ..texture.sampling.rows import DU_DX, DV_DY, Q_DX, Q_DY, U, V
from ..texture.sampling.settings import CHECKER_FILTERS
from ..texture.sampling.state import BILINEAR, NEAREST, NEAREST_MIP
from ..texture.sampling.taps import Tap

# By a filterMap reading's clamp.
_MAP_RANGES = {
    BELOW: "Below its range",
    WITHIN: "Within its range",
    FALLBACK: "From its fallback",
    ABOVE: "Above its range",
}


@dataclass(frozen=True, eq=False)
class Probe:
    x: int
    y: int
    object_name: str
    covered: Array  # (2, 2) bool: the quad's lanes that are not helpers
    surface: Surface
    taps: list[Tap]
    block: Block | None  # of a compressed texture

    @property
    def uv(self) -> Array:
        return self.surface.lookups[U : V + 1][:, 0].astype(float)

    @property
    def outline(self) -> Array:
        """The pixel's four corners on the texture, (4, 2) in UV units."""
        plane = self.surface.planes[:][:, 0].astype(float)
        corners = np.array([(-0.5, -0.5), (0.5, -0.5), (0.5, 0.5), (-0.5, 0.5)])
        depth = np.maximum(1 + corners @ plane[[Q_DX, Q_DY]], 0.1)  # a corner may lie past the horizon
        return plane[U : V + 1] + corners @ plane[DU_DX : DV_DY + 1].reshape(2, 2) / depth[:, None]

    @property
    def helper_count(self) -> int:
        return int((~self.covered).sum())

    @property
    def filter_title(self) -> str:
        sampler = self.surface.sampler
        return CHECKER_FILTERS[sampler.checker_filter][0] if isinstance(self.surface, CheckerSurface) else sampler.title

    def derivative_lines(self) -> list[str]:
        texture = self.surface.use.texture
        ux, vx, uy, vy = self.surface.lookups[DU_DX : DV_DY + 1][:, 0] * np.tile((texture.width, texture.height), 2)
        return [f"∂u/∂x = {_figure(ux)},  ∂v/∂x = {_figure(vx)}", f"∂u/∂y = {_figure(uy)},  ∂v/∂y = {_figure(vy)}"]

    def level_lines(self) -> list[str]:
        """The formula for λ with its numbers, and what was read."""
        if isinstance(self.surface, CheckerSurface):
            widths = self.surface.widths
            return [
                f"Per axis: {', '.join(map(_figure, widths.per_axis[:, 0]))}",
                f"Largest component: {_figure(widths.largest[0])} squares",
                f"filterMap: {_figure(widths.from_map.width[0])} squares",
                _MAP_RANGES[widths.from_map.clamp[0]],
            ]
        cost = f"{counted(len(self.taps), 'tap')}, {counted(int(self.surface.reads[0]), 'texel')} read"
        return [*self._formula_lines(), self._levels_read() + self._level_reason(), cost]

    def _formula_lines(self) -> list[str]:
        sampler, footprints = self.surface.sampler, self.surface.footprints
        model = sampler.model_parameters
        major, minor, lod = float(footprints.major[0]), float(footprints.minor[0]), float(footprints.lod[0])
        shape = "Ellipse" if model.ellipse_axes else "Sides"
        lines = [f"{shape}: long {_figure(major)}, short {_figure(minor)} texels"]
        length = _figure(major)
        if sampler.is_anisotropic:
            ratio = major / 2 ** (lod - sampler.bias)
            quotient = f"{_figure(major)} / {_figure(minor)}"
            if model.whole_ratio:
                quotient = f"ceil({quotient})"
            lines.append(f"N = min({quotient}, {sampler.max_anisotropy}) = {ratio:.3g}")
            length += f" / {ratio:.3g}"
        bias = f" {sampler.bias:+.2f}" if sampler.bias else ""
        lines.append(f"λ = log₂({length}){bias} = {lod:.2f}".replace("-", "−"))
        return lines

    def _levels_read(self) -> str:
        shares: dict[int, float] = {}
        for tap in self.taps:
            shares[tap.level] = shares.get(tap.level, 0) + tap.weight
        return " + ".join(f"{share:.0%} level {level}" for level, share in shares.items())

    def _level_reason(self) -> str:
        """Why the level read is not λ itself."""
        state, lod = self.surface.state, float(self.surface.footprints.lod[0])
        if state.filter in (NEAREST, BILINEAR):
            return " (no mips)"
        if lod <= 0:
            return " (magnified)"
        if lod >= state.max_level:
            return " (the last)"
        if state.filter == NEAREST_MIP:
            return " (rounded)"
        return ""

    def lines(self) -> list[str]:
        """All of it as text."""
        surface = self.surface
        return [
            f"Pixel {self.x}, {self.y} on {self.object_name}: {surface.use.texture.title}, {self.filter_title}",
            f"Helper lanes in its quad: {self.helper_count}",
            *self.derivative_lines(),
            *self.level_lines(),
            *(f"  u {tap.u:.4f}, v {tap.v:.4f}, level {tap.level}, weight {tap.weight:.3f}" for tap in self.taps),
            "Filtered {:.3f} {:.3f} {:.3f}".format(*surface.filtered[0]),
            "True color {:.3f} {:.3f} {:.3f}".format(*surface.reference[0]),
        ]


def _figure(value: float) -> str:
    """About three digits, with a true minus sign."""
    if abs(value) >= 1000:
        text = f"{value:.0f}"
    else:
        decimals = 3 if abs(value) < 0.01 else 2
        text = f"{round(float(value), decimals) + 0:.3g}"  # adding 0 turns −0 into 0
    return text.replace("-", "−")

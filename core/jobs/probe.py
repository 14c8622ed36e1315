"""Everything about one pixel's sample, from the same code that draws the overlays."""

from dataclasses import dataclass, replace

import numpy as np

from ..base.arrays import Array
from ..base.tasks import Job
from ..render.measures import MEASURES, helper_share
from ..render.raster.fill import NOTHING
from ..render.raster.frame import Frame
from ..render.raster.runs import Patch
from ..render.settings import GEOMETRY, TEXELS, Side
from ..render.shading.checker_surface import CheckerSurface
from ..render.shading.choice import wanted_node
from ..render.shading.loading import load_textures
from ..render.shading.surface import Surface, split_by_use
from ..render.shading.visit import surface_of
from ..scene.material import Use
from ..scene.snapshot import Shot
from ..texture.codecs.explain import Block, block_at
from ..texture.sampling.filtering import filter_texels
from ..texture.sampling.rows import DU_DX, DV_DY, Q_DX, Q_DY, U, V
from ..texture.sampling.settings import CHECKER_FILTERS
from ..texture.sampling.state import ANISOTROPIC, BILINEAR, NEAREST_MIP
from ..texture.sampling.taps import Tap, new_log, read_log
from .view import Drawn, draw_sides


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
    def filter_title(self) -> str:
        sampler = self.surface.sampler
        return CHECKER_FILTERS[sampler.checker_filter][0] if isinstance(self.surface, CheckerSurface) else sampler.title

    def derivative_lines(self) -> list[str]:
        texture = self.surface.use.texture
        ux, vx, uy, vy = self.surface.lookups[DU_DX : DV_DY + 1][:, 0] * ((texture.width, texture.height) * 2)
        return [f"∂u/∂x = {_figure(ux)},  ∂v/∂x = {_figure(vx)}", f"∂u/∂y = {_figure(uy)},  ∂v/∂y = {_figure(vy)}"]

    def level_lines(self) -> list[str]:
        """The formula for λ with its numbers, and what was read."""
        if isinstance(self.surface, CheckerSurface):
            widths = self.surface.widths
            return [
                f"Per axis: {', '.join(map(_figure, widths.per_axis[:, 0]))}",
                f"Largest component: {_figure(widths.largest[0])} squares",
                f"filterMap: {_figure(widths.from_map.width[0])} squares",
                ("Below its range", "Within its range", "From its fallback", "Above its range")[
                    int(widths.from_map.clamp[0]) + 1
                ],
            ]
        state, sampler, footprints = self.surface.state, self.surface.sampler, self.surface.footprints
        major, minor, lod = float(footprints.major[0]), float(footprints.minor[0]), float(footprints.lod[0])
        lines = [
            f"{'Ellipse' if state.model.ellipse_axes else 'Sides'}: long {_figure(major)}, short {_figure(minor)} texels"
        ]
        side = _figure(major)
        if state.filter >= ANISOTROPIC:
            ratio = major / 2 ** (lod - sampler.bias)
            opening, closing = ("ceil(", ")") if state.model.whole_ratio else ("", "")
            lines.append(
                f"N = min({opening}{side} / {_figure(minor)}{closing}, {sampler.max_anisotropy}) = {ratio:.3g}"
            )
            side += f" / {ratio:.3g}"
        lines.append(f"λ = log₂({side}){f' {sampler.bias:+.2f}' * bool(sampler.bias)} = {lod:.2f}".replace("-", "−"))
        shares: dict[int, float] = {}
        for tap in self.taps:
            shares[tap.level] = shares.get(tap.level, 0) + tap.weight
        levels = " + ".join(f"{share:.0%} level {level}" for level, share in shares.items())
        reason = " (no mips)" if state.filter <= BILINEAR else " (magnified)" if lod <= 0 else ""
        reason = reason or " (the last)" * (lod >= state.max_level) or " (rounded)" * (state.filter == NEAREST_MIP)
        reads = int(self.surface.reads[0])
        return [
            *lines,
            levels + reason,
            f"{len(self.taps)} tap{'s' * (len(self.taps) > 1)}, {reads} texel{'s' * (reads > 1)} read",
        ]


def _figure(value: float) -> str:
    return (
        f"{value:.0f}" if abs(value) >= 1000 else f"{round(float(value), 2 + (abs(value) < 0.01)) + 0:.3g}"
    ).replace("-", "−")


def _shown_piece(drawn: Drawn, x: int, y: int) -> tuple[Use, Patch] | str:
    """Return what the pixel shows, or in words why there is nothing."""
    frame = drawn.frame
    if (patch := frame.patch_at(x, y)) is None:
        return ""
    material = frame.snapshot.materials[patch.material]
    node = drawn.picture.nodes.get(patch.material) or wanted_node(material, drawn.side.shading.texture)
    if not node:
        return "No such texture here"
    if not any(use.is_measurable for use in node):
        return f"{node[0].texture.name}: {node[0].texture.fault or node[0].obstacle}"
    pieces = [piece for piece in split_by_use(frame, patch, node) if piece[0].is_measurable]
    return pieces[0] if pieces else f"{node[0].texture.name} has no tile here"


def reading_at(drawn: Drawn, x: int, y: int) -> str:
    """The overlay's value at a pixel, in words."""
    overlay, frame = drawn.picture.overlay, drawn.frame
    if overlay.needs == GEOMETRY:
        patch = frame.patch_at(x, y)
        return overlay.reading.format(helper_share(frame, patch)[0]) if patch else ""
    piece = _shown_piece(drawn, x, y)
    if isinstance(piece, str):
        return piece
    texture = piece[0].texture
    if overlay.needs >= TEXELS and not texture.is_loaded:
        return texture.title
    value = MEASURES[drawn.picture.name](surface_of(frame, *piece, drawn.side.shading))[0]
    if overlay.ramp is None:
        words = " ".join(f"{channel:.3f}" for channel in value[:3])
    else:
        words = overlay.reading.format(value * overlay.reading_scale) if np.isfinite(value) else "UVs without area"
    return f"{words.replace('-', '−')} · {texture.caption}"


def probe_pixel(drawn: Drawn, x: int, y: int) -> Job[Probe | str]:
    """Explain a pixel, or say why it has no sample."""
    frame, piece = drawn.frame, _shown_piece(drawn, x, y)
    if isinstance(piece, str):
        return piece or "No surface here"
    use, patch = piece
    for damaged in (yield from load_textures([use.texture])).values():
        return damaged.fault
    surface, log = surface_of(frame, use, patch, drawn.side.shading), new_log()
    if not np.isfinite(surface.planes[:][: Q_DY + 1]).all():
        return "The UVs here are not numbers"
    if not isinstance(surface, CheckerSurface):
        filter_texels(use.texture.texels(), surface.lookups, surface.state, log)
    covered = np.zeros((2, 2), bool)
    quad = frame.triangle_ids[y & -2 : (y | 1) + 1, x & -2 : (x | 1) + 1] == frame.triangle_ids[y, x]
    covered[: quad.shape[0], : quad.shape[1]] = quad
    name = frame.snapshot.parts[frame.parts_of(patch.runs["triangle"])[0]].name
    taps, block = read_log(log), None
    if use.texture.shipped:
        spot = surface.lookups[U : V + 1][:, 0].tolist()
        folded = (
            {"repeat": at % 1, "mirror": abs((at + 1) % 2 - 1)}.get(wrap, min(max(at, 0), 1))
            for at, wrap in zip(spot, use.wraps, strict=True)
        )
        block = block_at(
            (yield from use.texture.shipped.blocks()), max(taps, key=lambda tap: tap.weight).level, *folded
        )
    return Probe(x, y, name, covered, surface, taps, block)


def next_quad(frame: Frame, x: int, y: int) -> tuple[int, int]:
    """Return the first covered pixel of the next quad that has one, in reading order."""
    rows, columns = np.nonzero(frame.triangle_ids != NOTHING)
    order = (rows >> 1) * frame.camera.width + (columns >> 1)
    if not len(order):
        return x, y
    is_later = order > (y >> 1) * frame.camera.width + (x >> 1)
    first = np.argmin(np.where(is_later, order, order + order.max() + 1))
    return int(columns[first]), int(rows[first])


def explain_pixel(shot: Shot, side: Side, x: int, y: int) -> Job[list[str]]:
    (drawn,) = yield from draw_sides(shot.snapshot, shot.camera, [replace(side, overlay="filtered")])
    probe = yield from probe_pixel(drawn, x, y)
    if isinstance(probe, str):
        return [probe]
    surface, helpers = probe.surface, int((~probe.covered).sum())
    return [
        f"Pixel {x}, {y} on {probe.object_name}: {surface.use.texture.title}, {probe.filter_title}",
        f"Helper lanes in its quad: {helpers}",
        *probe.derivative_lines(),
        *probe.level_lines(),
        *(f"  u {tap.u:.4f}, v {tap.v:.4f}, level {tap.level}, weight {tap.weight:.3f}" for tap in probe.taps),
        "Filtered {:.3f} {:.3f} {:.3f}".format(*surface.filtered[0]),
        "True color {:.3f} {:.3f} {:.3f}".format(*surface.reference[0]),
    ]

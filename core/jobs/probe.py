"""Probes one pixel's sample, with the same code that draws the overlays."""

from dataclasses import replace

import numpy as np

from ..base.tasks import Job
from ..present.picture import Drawn
from ..present.probe import Probe
from ..present.reading import shown_piece
from ..render.settings import Side
from ..render.shading.checker_surface import CheckerSurface
from ..render.shading.loading import load_textures
from ..render.shading.visit import surface_of
from ..scene.snapshot import Shot
from ..texture.codecs.explain import block_at
from ..texture.sampling.filtering import filter_texels
from ..texture.sampling.rows import Q_DY, U, V
from ..texture.sampling.taps import new_log, read_log
from .view import draw_sides


def _wrapped(coordinate: float, wrap: str) -> float:
    if wrap == "repeat":
        return coordinate % 1
    if wrap == "mirror":
        return abs((coordinate + 1) % 2 - 1)
    return min(max(coordinate, 0), 1)


def probe_pixel(drawn: Drawn, x: int, y: int) -> Job[Probe | str]:
    """Explain a pixel, or say why it has no sample."""
    frame, piece = drawn.frame, shown_piece(drawn, x, y)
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
    top, left = y - y % 2, x - x % 2
    quad = frame.triangle_ids[top : top + 2, left : left + 2] == frame.triangle_ids[y, x]
    covered[: quad.shape[0], : quad.shape[1]] = quad
    name = frame.snapshot.parts[frame.parts_of(patch.runs["triangle"])[0]].name
    taps, block = read_log(log), None
    if use.texture.preview:
        spot = surface.lookups[U : V + 1][:, 0].tolist()
        u, v = map(_wrapped, spot, use.wraps)
        level = max(taps, key=lambda tap: tap.weight).level
        block = block_at((yield from use.texture.preview.blocks()), level, u, v)
    return Probe(x, y, name, covered, surface, taps, block)


def explain_pixel(shot: Shot, side: Side, x: int, y: int) -> Job[list[str]]:
    (drawn,) = yield from draw_sides(shot.snapshot, shot.camera, [replace(side, overlay="filtered")])
    probe = yield from probe_pixel(drawn, x, y)
    return [probe] if isinstance(probe, str) else probe.lines()

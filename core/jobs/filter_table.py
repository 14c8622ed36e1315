"""The lesson's table, for any frame: what each filter reads, and how far it is from the reference."""

from collections.abc import Mapping
from dataclasses import replace

from ..base.tasks import Job, portion
from ..present.filter_table import FilterTable, Row
from ..render.coverage import Coverage, measure_coverage
from ..render.raster.frame import Frame
from ..render.settings import PATTERNS, Shading
from ..render.shading.difference import color_difference
from ..render.shading.surface import Surface
from ..render.shading.visibility import see
from ..render.shading.visit import Piece, chosen_nodes, for_rays, pieces_of, visit
from ..render.tally import Tally
from ..scene.checker import Checker
from ..scene.snapshot import Shot
from ..texture.sampling.settings import CHECKER_FILTERS

LESSON_FILTERS = "nearest", "bilinear", "nearest-mip", "trilinear", "anisotropic"


def with_filter(shading: Shading, name: str) -> Shading:
    return replace(shading, sampler=replace(shading.sampler, filter=name))


def _compare(
    frame: Frame, pieces: list[Piece], shading: Shading, variants: Mapping[str, Shading]
) -> Job[dict[str, tuple[float, float]]]:
    """Return each variant's mean reads and error. The reference is computed once, under `shading`."""

    def measure(surface: Surface) -> list[tuple[Tally, Tally]]:
        tried = [replace(surface, shading=variant) for variant in variants.values()]
        errors = [color_difference(each.filtered, surface.reference, surface.is_color) for each in tried]
        return [(Tally.of(each.reads), Tally.of(error)) for each, error in zip(tried, errors, strict=True)]

    parts = yield from visit("Comparing filters", frame, pieces, shading, measure)
    return {
        name: (Tally.joined(part[i][0] for part in parts).mean, Tally.joined(part[i][1] for part in parts).mean)
        for i, name in enumerate(variants)
    }


def filter_table(frame: Frame, shading: Shading) -> Job[FilterTable]:
    """Compare the checker's filters if checkers fill most of the view, and the sampler's otherwise."""
    pieces = pieces_of(frame, chosen_nodes(frame, shading, PATTERNS))
    checkers = [piece for piece in pieces if isinstance(piece[0].texture, Checker)]
    checker_pixels = sum(patch.count for _, patch in checkers)
    if 2 * checker_pixels > sum(patch.count for _, patch in pieces):
        pieces, coverage = checkers, Coverage.joined([])._replace(pixels=checker_pixels)
        variants = {
            name: replace(shading, sampler=replace(shading.sampler, checker_filter=name)) for name in CHECKER_FILTERS
        }
        titles = {name: label for name, (label, _) in CHECKER_FILTERS.items()}
    else:
        pieces = [piece for piece in pieces if not isinstance(piece[0].texture, Checker)]
        coverages = yield from portion(measure_coverage(frame, pieces, with_filter(shading, "trilinear")), 0, 0.05)
        coverage = Coverage.joined(list(coverages.values()))
        variants = {name: with_filter(shading, name) for name in LESSON_FILTERS}
        titles = {name: variant.sampler.title for name, variant in variants.items()}
    figures = yield from portion(_compare(frame, for_rays(pieces), shading, variants), 0.05, 1)
    return FilterTable(coverage, {name: Row(titles[name], *figures[name]) for name in variants}, shading.sampler.model)


def table_of_shot(shot: Shot, shading: Shading) -> Job[FilterTable]:
    frame = yield from portion(see(shot.snapshot, shot.camera, shading), 0, 0.05)
    return (yield from portion(filter_table(frame, shading), 0.05, 1))

"""The first pass over a view: what each texture's pixels read, and how many levels they can do without."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import reduce
from typing import NamedTuple

import numpy as np

from ..base.arrays import Array
from ..base.errors import InputError
from ..base.tasks import Job, fan_out, portion
from ..export.encoding import read_looks, recipe_for
from ..render.measures import density
from ..render.raster.frame import Frame
from ..render.settings import Shading
from ..render.shading.surface import Surface
from ..render.shading.visit import all_pieces, other_frames_pieces, visit
from ..scene.texture import Texture
from .case import Case, Evidence, ViewId
from .reads import Reads, reads_of
from .settings import AuditSettings
from .sight import TILE, Loss, Sight, loss_between
from .versions import full_version

EVIDENCE_PIXELS = 40_000
DENSITY_PIXELS = 256  # of each piece
MUCH_READ = 0.02
CLOSER_LEVELS = 0.25
LABEL = "Measuring"


class _Measured(NamedTuple):
    texture: Texture
    sight: Sight
    reads: Reads
    densities: Array


def sight_of(surface: Surface, finest: int, may_collapse: bool = False) -> Sight:
    camera, has_area = surface.frame.camera, surface.has_area if may_collapse else None
    return Sight(surface.patch, surface.lookups, surface.sampler, (camera.width, camera.height), finest, has_area)


def _measure(surface: Surface) -> _Measured:
    reads, patch = reads_of(surface), surface.patch
    some = patch.thinned(max(1, min(patch.count // DENSITY_PIXELS, len(patch.runs) // 8)))
    densities = density(replace(surface, patch=some))[:: some.count // DENSITY_PIXELS + 1]
    weighted = np.resize(densities, -(-patch.count // 64))  # so that a piece counts by its size
    return _Measured(
        surface.use.texture, sight_of(surface, int(reads.finest.min()), reads.lods.sum() < patch.count), reads, weighted
    )


def load(case: Case, finest: int | None = None) -> None:
    """Learn the recipe, and have the levels from `finest` on at hand. A damaged file becomes the case's fault."""
    try:
        case.recipe = case.recipe or recipe_for(case.source, case.export, read_looks(case.source, case.texture.chain()))
        if finest is not None:
            full_version(case.recipe, finest)
    except InputError as error:
        case.fault, case.dropped = case.fault or str(error), 0


def _lower_until_within(sights: Mapping[Case, list[Sight]], settings: AuditSettings) -> Job[set[Case]]:
    """Give levels back to each texture until this view is within the limit. Return the cases that needed it."""
    lowered: set[Case] = set()
    full_colors: dict[Sight, Array] = {}

    def loss(case: Case, sight: Sight) -> Loss:
        if sight.finest >= case.dropped:
            return Loss(pixels=sight.patch.count)
        full = full_version(case.recipe, sight.finest)
        if sight not in full_colors:
            full_colors[sight] = sight.colors(full)
        assert case.recipe is not None
        return loss_between(sight, case.recipe, full_colors[sight], sight.colors(full.without(case.dropped)))

    pending = [case for case, own in sights.items() if min(sight.finest for sight in own) < case.dropped]
    yield from fan_out("Reading images", lambda case: load(case, min(sight.finest for sight in sights[case])), pending)
    while pending := [case for case in pending if case.dropped]:
        losses = iter(
            (yield from fan_out(LABEL, lambda each: loss(*each), [(c, s) for c in pending for s in sights[c]]))
        )
        pending = [
            case for case in pending if not Loss.joined([next(losses) for _ in sights[case]]).is_within(settings)
        ]
        for case in pending:
            case.dropped -= 1
        lowered.update(pending)
    return lowered


def _sample_of(sights: Iterable[Sight], pixels: int) -> list[Sight]:
    every, kept = pixels // EVIDENCE_PIXELS + 1, []
    for sight in sights:
        x, y = sight.patch.pixels()
        mask = (x // TILE * 7 + y // TILE * 13 + x // TILE * (y // TILE)) % every == 0
        kept += [sight.keep(mask)] if mask.any() else []
    return kept


def measure_view(
    frame: Frame, view: ViewId, cases: Mapping[Texture, Case], shading: Shading, settings: AuditSettings
) -> Job[None]:
    pieces = [piece for piece in all_pieces(frame) + other_frames_pieces(frame) if piece[0].texture in cases]
    parts: dict[Case, list[_Measured]] = {}
    for part in (yield from portion(visit(LABEL, frame, pieces, shading, _measure, False), 0, 0.5)):
        parts.setdefault(cases[part.texture], []).append(part)
    sights = {case: [part.sight for part in own] for case, own in parts.items()}
    lowered = yield from portion(_lower_until_within(sights, settings), 0.5, 1)

    def record(case: Case) -> None:
        reads, pixels = (
            reduce(Reads.joined, (part.reads for part in parts[case])),
            sum(s.patch.count for s in sights[case]),
        )
        case.reads, case.view_count = case.reads.joined(reads), case.view_count + 1
        case.has_collapsed |= any(part.sight.has_area is not None for part in parts[case])
        case.coarsest = max(case.coarsest, reads.coarsest(MUCH_READ))
        case.note_densities(np.concatenate([part.densities for part in parts[case]]))
        lod = reads.lod_at(settings.percentile)
        if lod is not None:
            case.closest_lod = lod if case.closest_lod is None else min(lod, case.closest_lod)
        lod = np.inf if lod is None else lod
        if case in lowered or case.evidence is None or lod < case.evidence.lod - CLOSER_LEVELS:
            case.evidence = Evidence(view, lod, pixels, _sample_of(sights[case], pixels), reads.finest)

    yield from portion(fan_out(LABEL, record, list(parts)), 1, 1)

"""The second pass over a view: the advised texture, really compressed, against the full-size one."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from ..base.arrays import Array
from ..base.memo import remember
from ..base.tasks import Job, fan_out, portion
from ..present.paint import pack_colors
from ..render.measures import shimmer
from ..render.raster.frame import Frame
from ..render.settings import Shading
from ..render.shading.surface import Surface
from ..render.shading.visit import all_pieces, other_frames_pieces, visit
from ..scene.texture import Texture
from .case import Case, ViewId
from .measure import sight_of
from .settings import AuditSettings
from .sight import TILE, Loss, Sight, Version, loss_between, pixel_errors
from .versions import full_version, shipped_version

RAY_PIXELS = 6000  # of a deciding view are enough for a mean
CROP_SIDE = 96
LABEL = "Proving"


def _versions(case: Case) -> tuple[Version, Version]:
    choice, finest = case.ladder[0], case.reads.finest
    shipped = remember(
        ("shipped", case.recipe, choice, finest.tobytes()), lambda: shipped_version(case.recipe, choice, finest)
    )
    return full_version(case.recipe, int(finest.min())), shipped


def _loss(case: Case, sight: Sight) -> Loss:
    assert case.recipe is not None
    return loss_between(sight, case.recipe, *map(sight.colors, _versions(case)))


def _crops(case: Case, sights: list[Sight], loss: Loss) -> list[Array]:
    """The worst tile and its surroundings, before and after."""
    assert case.recipe is not None
    row, column = divmod(int(loss.tiles.argmax()), sights[0].tiles_across)
    if not loss.tiles.any():
        middle = max(sights, key=lambda sight: sight.patch.count).patch.runs
        row, column = middle["y"][len(middle) // 2] // TILE, middle["x"][len(middle) // 2] // TILE
    left, top = (each * TILE + TILE // 2 - CROP_SIDE // 2 for each in (column, row))
    crops = [np.zeros((CROP_SIDE, CROP_SIDE), np.uint32) for _ in range(2)]
    for sight in sights:
        x, y = sight.patch.pixels()
        inside = (x >= left) & (x < left + CROP_SIDE) & (y >= top) & (y < top + CROP_SIDE)
        for crop, version in zip(crops, _versions(case), strict=True) if inside.any() else ():
            colors = sight.keep(inside).colors(version)
            shows = (
                colors[:, 3] >= case.recipe.meaning.cutoff
                if case.recipe.meaning.role in ("cutout", "blend")
                else np.ones(len(colors), bool)
            )
            crop[y[inside][shows] - top, x[inside][shows] - left] = pack_colors(colors, case.recipe.meaning.is_color)[
                shows
            ]
    return [crop.view(np.uint8).reshape(CROP_SIDE, CROP_SIDE, 4) for crop in crops]


def _explain(case: Case, surfaces: list[Surface], sights: list[Sight], loss: Loss) -> None:
    """In the deciding view: what filtering, downsizing and compression each add."""
    recipe, (full, shipped) = case.recipe, _versions(case)
    assert recipe is not None
    small, steps = full.without(case.ladder[0].dropped), []
    for sight in sights:
        before, between, after = map(sight.colors, (full, small, shipped))
        steps.append((loss_between(sight, recipe, before, between), loss_between(sight, recipe, between, after)))
    case.errors["downsizing"], case.errors["compression"] = (
        Loss.joined(each).mean for each in zip(*steps, strict=True)
    )
    every = sum(surface.patch.count for surface in surfaces) // RAY_PIXELS + 1
    some = [replace(surface, patch=surface.patch.thinned(every)) for surface in surfaces]
    errors = [pixel_errors(recipe, each.reference, each.filtered) for each in some]
    case.errors["filtering"] = sum(float(each.sum()) for each, _ in errors) / max(sum(count for _, count in errors), 1)
    case.errors["shimmer"] = float(np.concatenate([shimmer(each) for each in some]).mean()) * 255
    case.crops = _crops(case, sights, loss)


def prove_view(
    frame: Frame, view: ViewId, cases: Mapping[Texture, Case], shading: Shading, settings: AuditSettings
) -> Job[None]:
    """A format that fails here gives way to the next, which is taken to pass wherever the cheaper one did."""
    pieces = [
        piece
        for piece in all_pieces(frame) + other_frames_pieces(frame)
        if (case := cases.get(piece[0].texture)) and case.ladder and case.evidence
    ]
    surfaces: dict[Case, list[Surface]] = {}
    sights: dict[Case, list[Sight]] = {}

    def look(surface: Surface) -> tuple[Surface, Sight]:
        return surface, sight_of(surface, 0, cases[surface.use.texture].has_collapsed)

    for surface, sight in (yield from portion(visit(LABEL, frame, pieces, shading, look, False), 0, 0.3)):
        surfaces.setdefault(cases[surface.use.texture], []).append(surface)
        sights.setdefault(cases[surface.use.texture], []).append(sight)
    pending = list(sights)
    losses: dict[Case, Loss] = {}
    while pending:
        yield from portion(fan_out("Compressing", lambda case: _versions(case)[1].first, pending), 0.3, 0.3)
        found = iter(
            (
                yield from portion(
                    fan_out(LABEL, lambda each: _loss(*each), [(c, s) for c in pending for s in sights[c]]), 0.3, 0.9
                )
            )
        )
        losses |= {case: Loss.joined([next(found) for _ in sights[case]]) for case in pending}
        pending = [case for case in pending if len(case.ladder) > 1 and not losses[case].is_within(settings)]
        for case in pending:
            del case.ladder[0]
            case.evidence, case.crops = case.evidence and case.evidence._replace(view=view), []
    for case, loss in losses.items():
        case.is_squeezed |= case.is_pinned and not loss.is_within(settings)
        case.errors["mean"] = max(case.errors.get("mean", 0), loss.mean)
        case.errors["worst_tile"] = max(case.errors.get("worst_tile", 0), loss.worst_tile)
    decided = [case for case in losses if case.evidence and case.evidence.view.number == view.number]
    yield from portion(
        fan_out(LABEL, lambda case: _explain(case, surfaces[case], sights[case], losses[case]), decided), 0.9, 1
    )

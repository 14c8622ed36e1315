"""Audits the textures of one or more scenes."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace

from ..audit.case import Case, ViewId
from ..audit.decide import bytes_of, fit_budget, offers, shortlist
from ..audit.findings import Audit, conclude
from ..audit.measure import measure_view
from ..audit.prove import prove_view
from ..audit.settings import AuditSettings
from ..audit.subject import Inventory, Subject
from ..base.tasks import Job, Progress, fan_out, nth, portion
from ..export.settings import ExportSettings
from ..export.source import merged_sources
from ..render.raster.frame import Frame
from ..render.settings import Shading
from ..render.shading.loading import cache_loads
from ..render.shading.visibility import see
from ..scene.snapshot import Shot
from ..scene.texture import Texture
from ..scene.uv_layout import layouts_of

WITHOUT_CAMERA = "Add one, or state how close players get (--distance)"


Work = Callable[[Frame, ViewId, Mapping[Texture, Case], Shading, AuditSettings], Job[None]]


def _open_cases(inventories: Sequence[Inventory], export: ExportSettings) -> dict[Texture, Case]:
    sources = merged_sources(source for inventory in inventories for source in inventory.sources)
    cases = {source.texture: Case(source, export, fault=source.texture.fault) for source in sources}
    for inventory in inventories:
        for texture, *names in inventory.users:
            cases[texture].users[inventory.name, names[0], names[1]] = None
        for texture, why in inventory.obstacles:
            cases[texture].obstacles[why] = None
        for texture, layouts in layouts_of(inventory.snapshot).items():
            if texture in cases:
                cases[texture].layouts += layouts
    for case in cases.values():
        case.dropped = case.droppable
    return cases


def _walk(
    subjects: Sequence[Subject], work: Work, cases: Mapping[Texture, Case], shading: Shading, settings: AuditSettings
) -> Job[None]:
    count = sum(subject.view_count for subject in subjects)
    shots = ((subject.inventory.name, shot) for subject in subjects if subject.view_count for shot in subject.shots())

    def visit(number: int, scene: str, shot: Shot) -> Job[None]:
        frame = yield from portion(see(shot.snapshot, shot.camera, shading, layered=True), 0, 0.3)
        for material, use in frame.snapshot.uses():
            if use.obstacle and use.texture in cases and not cases[use.texture].obstacles:
                cases[use.texture].obstacles[f'in "{material.name}", {use.obstacle}'] = None
                cases[use.texture].dropped = 0
        # Each image is wanted several times over, and must stay in the cache meanwhile.
        view, groups = ViewId(number, scene, shot.frame, shot.camera), cache_loads(cases)
        for index, group in enumerate(groups):
            job = work(frame, view, {texture: cases[texture] for texture in group}, shading, settings)
            yield from portion(nth(job, index, len(groups)), 0.3, 1)

    verb = "Measuring" if work is measure_view else "Proving"
    for number, (scene, shot) in enumerate(shots):
        yield from nth(visit(number, scene, shot), number, count, f"{verb} view {number + 1} of {count}")


def _squeeze(cases: Iterable[Case], budget: float) -> Job[list[str]]:
    """Fit the advice into the budget; the formats to be proven are counted at their dearest."""
    sized = [case for case in cases if case.ladder]
    if not budget or sum(bytes_of(case, case.ladder[-1]) for case in sized) <= budget:
        return []
    menus = yield from fan_out("Weighing the budget", offers, sized)
    taken = fit_budget(menus, budget)
    for case, offer in zip(sized, taken, strict=True):
        case.is_pinned = len(case.ladder) > 1
        case.ladder, case.is_squeezed = [offer.choice], offer.choice != case.ladder[0]
    needed = sum(offer.bytes for offer in taken)
    return [f"No advice fits the budget: what may not shrink takes {needed / 1e6:.1f} MB"] * (needed > budget)


def audit(
    subjects: Sequence[Subject],
    settings: AuditSettings,
    export: ExportSettings,
    shading: Shading,
    size: tuple[int, int],
) -> Job[Audit]:
    yield Progress("Reading the scene", 0.0)
    export = replace(export, preset=settings.preset, max_size=0)
    export.check()
    cases = _open_cases([subject.inventory for subject in subjects], export)
    view_count = sum(subject.view_count for subject in subjects)
    for subject in subjects:
        for source in subject.inventory.sources if view_count and not subject.view_count else ():
            cases[source.texture].obstacles[
                f'"{subject.inventory.name}" uses it, and has no camera. {WITHOUT_CAMERA}'
            ] = None
            cases[source.texture].dropped = 0
    yield from portion(_walk(subjects, measure_view, cases, shading, settings), 0, 0.4)
    yield from portion(
        fan_out("Trying formats", lambda case: shortlist(case, settings), list(cases.values())), 0.4, 0.5
    )
    notes = yield from portion(_squeeze(cases.values(), settings.budget_mb * 1e6), 0.5, 0.5)
    yield from portion(_walk(subjects, prove_view, cases, shading, settings), 0.5, 0.95)
    findings = yield from portion(
        fan_out("Looking for faults", lambda case: conclude(case, view_count > 0), list(cases.values())), 0.95, 1
    )
    findings.sort(key=lambda each: (each.advised_bytes - each.bytes_now, each.case.texture.title))
    notes += [f"There is no camera, so nothing is advised to shrink. {WITHOUT_CAMERA}"] * (not view_count)
    notes += [note for subject in subjects for note in subject.inventory.notes]
    names = list(dict.fromkeys(subject.inventory.name for subject in subjects))
    return Audit(findings, settings, export, shading.sampler, names, size, view_count, list(dict.fromkeys(notes)))

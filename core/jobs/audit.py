"""Audits the textures of one or more scenes: measures every view, plans, and verifies the plan in every view."""

from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import TypeVar

from ..audit.case import WITHOUT_CAMERA, Case, list_cases, with_recipe
from ..audit.docket import Docket, Plan
from ..audit.explain import explain
from ..audit.findings import Audit, Finding
from ..audit.losses import Losses
from ..audit.measure import ViewStats, measure
from ..audit.search import make_menus, search
from ..audit.settings import AuditSettings
from ..audit.subject import Subject, View, count_views, each_view
from ..audit.verdicts import Judge
from ..audit.verify import verify
from ..audit.waste import content_digest, originals
from ..base.tasks import Job, Progress, fan_out, nth, portion
from ..base.words import byte_count
from ..export.settings import ExportSettings
from ..render.settings import Shading
from ..scene.snapshot import Snapshot
from ..scene.texture import Texture
from ..texture.mips.sizes import Size

Record = TypeVar("Record")
Explained = dict[Texture, dict[str, float]]


class _Tour:
    """Goes through some of the views, and merges what is found in each."""

    def __init__(self, subjects: Sequence[Subject], cases: Mapping[Texture, Case]) -> None:
        self.subjects, self.cases = subjects, cases

    def _readable(self, snapshot: Snapshot) -> Snapshot:
        """Mark the images that turned out damaged, or that only another frame has."""
        faults = {each: self.cases[each].fault if each in self.cases else "not audited" for each in snapshot.textures}
        return snapshot.with_textures(
            {each: replace(each, fault=fault) for each, fault in faults.items() if fault != each.fault}
        )

    def merged(
        self,
        verb: str,
        numbers: Collection[int],
        step: Callable[[View, Snapshot], Job[Record]],
        total: Record,
        join: Callable[[Record, Record], Record],
    ) -> Job[Record]:
        for index, (view, snapshot) in enumerate(each_view(self.subjects, numbers)):
            label = f"{verb} view {index + 1} of {len(numbers)}"
            total = join(total, (yield from nth(step(view, self._readable(snapshot)), index, len(numbers), label)))
        return total

    def measure(self, settings: AuditSettings, shading: Shading) -> Job[ViewStats]:
        material_count = len({material for case in self.cases.values() for *_, material in case.users})
        step = partial(measure, shading=shading, percentile=settings.percentile)
        join = partial(ViewStats.joined, material_count=max(material_count, 1))
        return self.merged("Measuring", range(count_views(self.subjects)), step, ViewStats(), join)

    def verify(self, docket: Docket, plan: Plan, numbers: Collection[int]) -> Job[Losses]:
        return self.merged("Verifying", numbers, partial(verify, docket, plan), Losses(), Losses.joined)

    def explain(self, docket: Docket, plan: Plan) -> Job[Explained]:
        decided: dict[int, set[Texture]] = defaultdict(set)
        for texture, stats in docket.stats.textures.items():
            decided[stats.view.number].add(texture)

        def step(view: View, snapshot: Snapshot) -> Job[Explained]:
            return explain(docket, plan, decided[view.number], view, snapshot)

        return self.merged("Explaining", decided, step, {}, dict.__or__)


def _notes(subjects: Sequence[Subject], settings: AuditSettings, findings: list[Finding]) -> list[str]:
    notes, advised_bytes = [], sum(finding.advised_bytes for finding in findings)
    if 0 < settings.budget_mb * 1e6 < advised_bytes:
        notes.append(f"No advice fits the budget: what may not shrink takes {byte_count(advised_bytes)}")
    if not count_views(subjects) and any(subject.inventory.snapshot.parts for subject in subjects):
        notes.append(f"There is no camera, so nothing is advised to shrink. {WITHOUT_CAMERA}")
    return list(dict.fromkeys([*notes, *(note for subject in subjects for note in subject.inventory.notes)]))


def audit(
    subjects: Sequence[Subject], settings: AuditSettings, export: ExportSettings, shading: Shading, size: Size
) -> Job[Audit]:
    yield Progress("Reading the scene", 0.0)
    export = replace(export, preset=settings.preset, max_size=0)
    export.check()
    listed = yield from portion(fan_out("Reading images", partial(with_recipe, export), list_cases(subjects)), 0, 0.05)
    cases = {case.texture: case for case in listed}
    readable = [case.texture for case in listed if case.recipe]
    digests = yield from portion(fan_out("Reading images", content_digest, readable), 0.05, 0.05)
    tour = _Tour(subjects, cases)
    docket = Docket(cases, (yield from portion(tour.measure(settings, shading), 0.05, 0.2)), settings, shading)
    menus = yield from portion(make_menus(docket), 0.2, 0.4)
    result = yield from portion(search(docket, menus, partial(tour.verify, docket)), 0.4, 0.9)
    explained = yield from portion(tour.explain(docket, result.plan), 0.9, 0.95)
    judge = Judge(docket, result, explained, originals(zip(readable, digests, strict=True)))
    findings = yield from portion(fan_out("Looking for faults", judge.finding, listed), 0.95, 1)
    findings.sort(key=lambda each: (each.advised_bytes - each.bytes_now, each.texture.title))
    names = list(dict.fromkeys(subject.inventory.name for subject in subjects))
    notes, views = _notes(subjects, settings, findings), count_views(subjects)
    return Audit(findings, settings, export, shading.sampler, names, size, views, notes, result.losses, result.curve)

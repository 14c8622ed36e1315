"""Audits the textures of one or more scenes: measures every view, plans, and verifies the plan in every view.

`audit` takes the steps one after the other. `farm.py` takes the same ones, with files between them.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import groupby

from ..audit.case import WITHOUT_CAMERA, Case, list_cases, with_recipe
from ..audit.crew import threads_for, with_threads
from ..audit.docket import Docket
from ..audit.download_search import search_for
from ..audit.findings import Audit, Finding
from ..audit.measure import ViewStats
from ..audit.search import Search
from ..audit.settings import AuditSettings
from ..audit.subject import Subject
from ..audit.survey import Listing, Survey, count_materials, listings_of, survey
from ..audit.tour import Explained, Stop, Tour, view_numbers
from ..audit.verdicts import Judge
from ..audit.waste import originals
from ..audit.worn_islands import with_islands
from ..base.tasks import Job, Progress, fan_out, nth, portion
from ..base.words import byte_count
from ..export.settings import ExportSettings
from ..render.settings import Shading
from ..scene.texture import Texture
from ..texture.mips.sizes import Size


def export_for(settings: AuditSettings, export: ExportSettings) -> ExportSettings:
    """What the advice is exported with."""
    export = replace(export, preset=settings.preset, max_size=0)
    export.check()
    return export


def read_cases(surveys: Sequence[Survey], export: ExportSettings) -> Job[Mapping[Texture, Case]]:
    cases = yield from fan_out("Reading images", partial(with_recipe, export), list_cases(listings_of(surveys)))
    return {case.texture: case for case in cases}


def open_docket(
    cases: Mapping[Texture, Case], stats: ViewStats, settings: AuditSettings, shading: Shading
) -> Job[Docket]:
    found = yield from fan_out("Looking at islands", partial(with_islands, stats), list(cases.values()))
    return Docket(dict(zip(cases, found, strict=True)), stats, settings, shading)


def _notes(listings: Sequence[Listing], settings: AuditSettings, findings: list[Finding]) -> list[str]:
    notes, advised_bytes = [], sum(finding.advised_bytes for finding in findings)
    if 0 < settings.budget_mb * 1e6 < advised_bytes:
        notes.append(f"No advice fits the budget: what may not shrink takes {byte_count(advised_bytes)}")
    if not any(each.view_count for each in listings) and any(each.has_parts for each in listings):
        notes.append(f"There is no camera, so nothing is advised to shrink. {WITHOUT_CAMERA}")
    return list(dict.fromkeys([*notes, *(note for each in listings for note in each.notes)]))


def conclude(
    surveys: Sequence[Survey], search: Search, explained: Explained, export: ExportSettings, size: Size
) -> Job[Audit]:
    docket, result, listings = search.docket, search.result(), listings_of(surveys)
    digests = {texture: digest for each in surveys for texture, digest in each.digests.items()}
    judge = Judge(docket, result, explained, originals(digests.items()))
    findings = yield from fan_out("Looking for faults", judge.finding, list(docket.cases.values()))
    findings.sort(key=lambda each: (each.advised_bytes - each.bytes_now, each.texture.title))
    names, views = list(dict.fromkeys(each.name for each in listings)), sum(each.view_count for each in listings)
    settings, sampler = docket.settings, docket.shading.sampler
    notes = _notes(listings, settings, findings)
    return Audit(findings, settings, export, sampler, names, size, views, notes, result.losses, result.curve)


def _steps(
    subjects: Sequence[Subject], settings: AuditSettings, export: ExportSettings, shading: Shading, size: Size
) -> Job[Audit]:
    yield Progress("Reading the scene", 0.0)
    export = export_for(settings, export)
    scenes = [list(own) for _, own in groupby(subjects, lambda subject: subject.inventory.name)]
    surveys = []
    for place, own in enumerate(scenes):
        surveys.append((yield from portion(nth(survey(own), place, len(scenes)), 0, 0.04)))
    cases = yield from portion(read_cases(surveys, export), 0.04, 0.05)
    tour = Tour(lambda place: Stop(scenes[place], surveys[place].faults))
    numbers = [number for place, own in enumerate(scenes) for number in view_numbers(place, own)]
    stats = yield from portion(tour.measure(numbers, shading, settings.percentile, count_materials(surveys)), 0.05, 0.2)
    docket = yield from portion(open_docket(cases, stats, settings, shading), 0.2, 0.2)
    search, verify = search_for(docket, export), partial(tour.verify, docket)
    yield from portion(search.begin(verify), 0.2, 0.55)
    yield from portion(search.finish(verify), 0.55, 0.9)
    explained = yield from portion(tour.explain(docket, search.plan, docket.deciding_views), 0.9, 0.95)
    return (yield from portion(conclude(surveys, search, explained, export, size), 0.95, 1))


def audit(
    subjects: Sequence[Subject], settings: AuditSettings, export: ExportSettings, shading: Shading, size: Size
) -> Job[Audit]:
    count = threads_for(source.texture for subject in subjects for source in subject.inventory.sources)
    return with_threads(count, _steps(subjects, settings, export, shading, size))

"""The steps of `audit.py` as tasks over a job's folder.

    measure ─▶ plan 1 ─▶ verify 1 ─▶ plan 2 ─▶ … ─▶ last plan ─▶ explain ─▶ report

A farm wants its steps fixed beforehand, but nobody knows how often a plan will fail. So each plan task takes the search
up where the last one put it down, goes on until it needs all views verified, and orders that. Once the plan has passed
it orders nothing; and the last one verifies by itself whatever is still needed. The search thus asks the same questions
and gets the same answers, however many rounds and parts there are.
"""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache, partial, reduce
from typing import Any, NamedTuple

from ..audit.crew import threads_for
from ..audit.docket import Docket, Plan
from ..audit.download_search import search_for
from ..audit.farm.folder import JobFolder, Name
from ..audit.farm.textures import START_AGAIN, content_of
from ..audit.findings import Audit
from ..audit.losses import Losses
from ..audit.measure import ViewStats
from ..audit.request import Input, Opened, Remarks
from ..audit.search import Search
from ..audit.survey import Survey, count_materials, listings_of, survey
from ..audit.tour import Stop, Tour, by_scene, view_numbers
from ..base.errors import InputError
from ..base.tasks import Job, portion, set_thread_limit
from ..export.identity import digest
from ..scene.texture import Texture
from .audit import conclude, export_for, open_docket, read_cases


class Surveyed(NamedTuple):
    survey: Survey
    remarks: Remarks
    content: str  # a digest of the scene's files


class Order(NamedTuple):
    """What a plan wants of one scene."""

    docket: Docket
    plan: Plan
    numbers: list[int]  # of the views


def _survey_of(scene: int) -> Name:
    return Name("survey", "measure", scene=scene, part=1)


def _content(opened: Opened) -> str:
    return digest([[content_of(file) for file in opened.files], [each.view_count for each in opened.subjects]])


def _order(search: Search, plan: Plan, textures: Collection[Texture], numbers: list[int]) -> Order:
    """With no more than these textures take, so that a task does not grow with the number of scenes."""
    docket, wanted = search.docket, textures if numbers else ()

    def own(known: Any) -> dict[Texture, Any]:
        return {texture: known[texture] for texture in wanted if texture in known}

    cases = {texture: replace(case, users=(), layouts=()) for texture, case in own(docket.cases).items()}
    stats = ViewStats(own(docket.stats.textures), obstacles=own(docket.stats.obstacles))
    return Order(replace(docket, cases=cases, stats=stats), own(plan), numbers)


class Farm:
    """Runs one task, which has the process to itself. Scenes, parts and rounds count from 1."""

    def __init__(self, folder: JobFolder, open_input: Callable[[Input], Opened]) -> None:
        self.folder, self.open_input, self.request = folder, open_input, folder.request
        self.scenes, self.parts = range(1, len(self.request.inputs) + 1), range(1, folder.split.parts + 1)
        self.last_round = folder.split.rounds + 1
        self.export = export_for(self.request.settings, self.request.export)
        self.tour = Tour(lru_cache(maxsize=1)(self._stop_at))

    def _share(self, numbers: Sequence[int], part: int) -> Sequence[int]:
        return numbers[len(numbers) * (part - 1) // len(self.parts) : len(numbers) * part // len(self.parts)]

    def _scene_stamp(self, scene: int) -> str:
        return self.folder.stamp(_survey_of(scene))

    def _surveyed(self, scene: int) -> Surveyed:
        surveyed: Surveyed = self.folder.read(_survey_of(scene), self._scene_stamp(scene))
        set_thread_limit(threads_for(surveyed.survey.faults))
        return surveyed

    def _stop_at(self, place: int) -> Stop:
        surveyed, scene = self._surveyed(place + 1), self.request.inputs[place]
        opened = self.open_input(scene)
        if _content(opened) != surveyed.content:
            problems = "".join(f" ({each})" for each in opened.remarks.problems[:1])
            raise InputError(f'"{scene.path}" has changed since it was measured{problems}. {START_AGAIN}')
        return Stop(opened.subjects, surveyed.survey.faults)

    def measure(self, scene: int, part: int) -> Job[None]:
        opened, request = self.open_input(self.request.inputs[scene - 1]), self.request
        set_thread_limit(threads_for(source.texture for each in opened.subjects for source in each.inventory.sources))
        found = yield from portion(survey(opened.subjects), 0, 0.2)
        numbers = self._share(view_numbers(scene - 1, opened.subjects), part)
        # Fewer materials keep more samples each, so these include all that the whole audit will keep.
        measuring = Tour(lambda _: Stop(opened.subjects, found.faults)).measure(
            numbers, request.shading, request.settings.percentile, count_materials([found])
        )
        stats = yield from portion(measuring, 0.2, 1)
        stamp = digest([_content(opened), list(found.digests.values())])
        if part == 1:
            surveyed = Surveyed(found, opened.remarks, _content(opened))
            self.folder.write(_survey_of(scene), stamp, surveyed)
        self.folder.write(Name("stats", "measure", scene=scene, part=part), stamp, stats)

    def _first_search(self, surveyed: Sequence[Surveyed]) -> Job[Search]:
        surveys = [each.survey for each in surveyed]
        if not listings_of(surveys):
            raise InputError(surveyed[0].remarks.problems[0])
        cases = yield from portion(read_cases(surveys, self.export), 0, 0.1)
        parts = (
            self.folder.read(Name("stats", "measure", scene=scene, part=part), self._scene_stamp(scene))
            for scene in self.scenes
            for part in self.parts
        )
        stats = reduce(partial(ViewStats.joined, material_count=count_materials(surveys)), parts, ViewStats())
        opening = open_docket(cases, stats, self.request.settings, self.request.shading)
        search = search_for((yield from portion(opening, 0.1, 0.1)), self.export)
        yield from portion(search.begin(partial(self.tour.verify, search.docket)), 0.1, 1)
        return search

    def _job_stamp(self) -> str:
        return digest([self._scene_stamp(scene) for scene in self.scenes])

    def _orders_stamp(self, search: Search) -> str:
        choices = [(each.size, each.format.name, each.rate) for each in search.plan.values()]
        return digest([self._job_stamp(), choices, sorted(search.unverified_views)])

    def _search_of(self, round: int) -> Search:
        return self.folder.read(Name("search", "plan", round), self._job_stamp())

    def _answers(self, search: Search, name: Name) -> Iterator[Any]:
        """To the search's orders, from every scene and part in turn."""
        stamp = self._orders_stamp(search)
        for scene in self.scenes:
            for part in self.parts:
                yield self.folder.read(name._replace(scene=scene, part=part), stamp)

    def plan(self, round: int) -> Job[None]:
        surveyed = [self._surveyed(scene) for scene in self.scenes]
        search = (yield from self._first_search(surveyed)) if round == 1 else self._search_of(round - 1)
        verify = partial(self.tour.verify, search.docket)
        if round > 1 and not search.is_settled:
            found = reduce(Losses.joined, self._answers(search, Name("losses", "verify", round - 1)))
            yield from search.resume(verify, found)
        if round == self.last_round:
            yield from search.finish(verify)
        wanted = by_scene(search.docket.deciding_views if round == self.last_round else search.unverified_views)
        stamp, plan = self._orders_stamp(search), search.plan
        for scene, own in zip(self.scenes, surveyed, strict=True):
            order = _order(search, plan, own.survey.faults, wanted.get(scene - 1, []))
            self.folder.write(Name("order", "plan", round, scene), stamp, order)
        self.folder.write(Name("search", "plan", round), self._job_stamp(), search)

    def _answer(self, round: int, name: Name, work: Callable[[Docket, Plan, Sequence[int]], Job[Any]]) -> Job[None]:
        ordered = Name("order", "plan", round, name.scene)
        stamp = self.folder.stamp(ordered)
        docket, plan, numbers = self.folder.read(ordered, stamp)
        self.folder.write(name, stamp, (yield from work(docket, plan, self._share(numbers, name.part))))

    def verify(self, round: int, scene: int, part: int) -> Job[None]:
        return self._answer(round, Name("losses", "verify", round, scene, part), self.tour.verify)

    def explain(self, scene: int, part: int) -> Job[None]:
        return self._answer(self.last_round, Name("errors", "explain", scene=scene, part=part), self.tour.explain)

    def report(self) -> Job[tuple[Audit, Remarks]]:
        surveyed, search = [self._surveyed(scene) for scene in self.scenes], self._search_of(self.last_round)
        answers = self._answers(search, Name("errors", "explain"))
        explained = {texture: errors for answer in answers for texture, errors in answer.items()}
        surveys = [each.survey for each in surveyed]
        result = yield from conclude(surveys, search, explained, self.export, self.request.size)
        return result, Remarks.joined([each.remarks for each in surveyed])

"""Plans and verifies in turn, until a plan has passed in every view.

A few views are the proving ground, since verifying is the slow step. The first plans are verified there only to put
the forecast right. After that a failure can only give back bytes, so the search ends: with a plan that passes, or with
the textures that are to blame at their full size and best format.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from ..base.tasks import Job, fan_out, portion, spans, thread_count
from ..scene.texture import Texture
from .candidates import Choice, own_size
from .docket import Docket, Plan
from .download_trials import neighbors
from .forecast import Forecast, Outcome, forecast
from .losses import Failure, Losses, failures_in
from .plan import Picks, foretold_flips, look_against_bytes, plan_within_budget, plan_within_limits
from .samples import Sample
from .trials import FLIP, Menu, try_texture, with_choices, with_samples

PROVING_VIEWS, TUNING_ROUNDS = 3, 2
TARGET = 0.97  # of each limit, which leaves room for the views that the forecast knows less well
BLAMED_SHARE = 0.3  # of the largest error among a failure's textures
Verify = Callable[[Plan, Collection[int]], Job[Losses]]  # in the views with these numbers


class Result(NamedTuple):
    plan: Plan
    losses: Losses  # in every view
    curve: list[tuple[int, float]]  # foretold FLIP by bytes
    menus: Mapping[Texture, Menu]
    failures: list[Failure]  # that are left, the gravest first


def _by_texture(docket: Docket, samples: Sequence[Sample]) -> dict[Texture, list[Sample]]:
    found: dict[Texture, list[Sample]] = defaultdict(list)
    for sample in samples:
        for fetch in {fetch.use.texture: fetch for fetch in sample.fragments.fetches}.values():
            found[fetch.use.texture].append(sample)
    return found


def _run_trials(trials: Mapping[Texture, Iterator[Menu | None]]) -> Job[dict[Texture, Menu]]:
    """A few textures at a time, since each holds its samples' colors while it is tried."""
    menus: dict[Texture, Menu] = {}
    for batch in spans(len(trials), 8 * thread_count()):
        waiting = list(trials)[batch]
        while waiting:
            done, running = len(menus) / len(trials), [trials[each] for each in waiting]
            steps = yield from portion(fan_out("Trying sizes and formats", next, running), done, done)
            menus |= {texture: menu for texture, menu in zip(waiting, steps, strict=True) if menu}
            waiting = [texture for texture in waiting if texture not in menus]
    return {texture: menus[texture] for texture in trials}


def make_menus(docket: Docket) -> Job[dict[Texture, Menu]]:
    samples = _by_texture(docket, [sample for own in docket.stats.samples.values() for sample in own])
    textures = sorted(samples, key=lambda each: -each.width * each.height)
    return (yield from _run_trials({each: try_texture(docket, each, samples[each]) for each in textures}))


def _differ(picks: Picks, others: Picks, failure: Failure) -> bool:
    return any(picks.get(texture) != others.get(texture) for texture in failure.involved)


class _Search:
    def __init__(self, docket: Docket, menus: Mapping[Texture, Menu], verify: Verify) -> None:
        self.docket, self.menus, self.verify = docket, dict(menus), verify
        self.outcomes: list[Outcome] = []
        self.strides = dict.fromkeys(menus, 1)  # how many choices each gives back when the forecast sees no cure
        self.fixed = {
            texture: Choice(own_size(recipe), recipe.format)
            for texture, recipe in docket.recipes.items()
            if texture not in menus
        }
        self.fixed_bytes = sum(docket.cost(texture, choice) for texture, choice in self.fixed.items())

    def forecast(self) -> Forecast:
        return forecast(self.docket, self.menus, self.outcomes)

    def choose(self, floors: Picks) -> Picks:
        if budget := self.docket.settings.budget_bytes:
            return plan_within_budget(self.forecast(), budget - self.fixed_bytes)
        return plan_within_limits(self.forecast(), floors, TARGET)

    def plan_of(self, picks: Picks) -> Plan:
        return self.fixed | {texture: self.menus[texture].choices[pick] for texture, pick in picks.items()}

    def worst_views(self, picks: Picks) -> set[int]:
        flips = foretold_flips(self.forecast(), picks)
        return set(sorted(flips, key=lambda view: -flips[view])[:PROVING_VIEWS])

    def losses(self, picks: Picks, views: Collection[int]) -> Job[Losses]:
        """Verify a plan in these views, and in those in which it was verified before."""
        plan = self.plan_of(picks)
        known = self.outcomes.pop().losses if self.outcomes and self.outcomes[-1].plan == plan else Losses()
        losses = known.joined((yield from self.verify(plan, set(views) - known.materials.keys())))
        if self.outcomes:  # only the last one's pictures are wanted
            earlier = self.outcomes[-1].losses
            self.outcomes[-1] = self.outcomes[-1]._replace(losses=replace(earlier, crops={}, worst=None, first=None))
        self.outcomes.append(Outcome(plan, losses))
        return losses

    def learn_worst_tiles(self, losses: Losses) -> Job[None]:
        found = _by_texture(self.docket, [tile.sample for tile in losses.worst_tiles.values()])
        new = {
            texture: [each for each in own if each not in self.menus[texture].errors]
            for texture, own in found.items()
            if texture in self.menus
        }
        textures = [texture for texture, own in new.items() if own]
        menus = yield from fan_out(
            "Trying the worst places",
            lambda each: with_samples(self.docket, each, self.menus[each], new[each]),
            textures,
        )
        self.menus |= zip(textures, menus, strict=True)

    def failures(self, picks: Picks, losses: Losses) -> list[Failure]:
        """Each is blamed only on the textures whose own error is a fair part of it."""
        errors = {
            texture: max(each[picks[texture], FLIP] for each in menu.errors.values())
            for texture, menu in self.menus.items()
        }
        failures = []
        for failure in failures_in(self.docket, losses):
            least = BLAMED_SHARE * max(errors.get(texture, 0) for texture in failure.blamed)
            failures.append(
                failure._replace(blamed=frozenset(each for each in failure.blamed if errors.get(each, 0) >= least))
            )
        return failures

    def widened(self, picks: Picks) -> Job[Picks]:
        """For a download, try the choices around these picks, and pick again."""
        docket, trials = self.docket, {}
        for texture, pick in picks.items():
            recipe, menu = docket.recipes[texture], self.menus[texture]
            if not recipe.settings.platform.is_downloaded or recipe.source.is_kept or docket.is_fixed(texture):
                continue
            if choices := neighbors(docket, texture, menu, menu.choices[pick]):
                trials[texture] = with_choices(docket, texture, menu, choices)
        self.menus |= yield from _run_trials(trials)
        return self.choose({}) if trials else picks

    def mendable(self, picks: Picks, losses: Losses) -> list[Failure]:
        """The failures for which something can still be given back."""
        failures = self.failures(picks, losses)
        if self.docket.settings.budget_bytes or not failures:
            return []
        better = self.choose(picks)
        return [each for each in failures if self._short_of_fullest(picks, each) or _differ(picks, better, each)]

    def _short_of_fullest(self, picks: Picks, failure: Failure) -> list[Texture]:
        return [each for each in failure.blamed if each in picks and picks[each] < len(self.menus[each].choices) - 1]

    def given_back(self, picks: Picks, failures: list[Failure]) -> Picks:
        """Plan again, so that no texture gets cheaper, and for each failure some texture moves up its menu."""
        better = self.choose(picks)
        floors = dict(better)
        stuck = [failure for failure in failures if not _differ(picks, better, failure)]
        for texture in {texture for failure in stuck for texture in self._short_of_fullest(picks, failure)}:
            floors[texture] = min(picks[texture] + self.strides[texture], len(self.menus[texture].choices) - 1)
            self.strides[texture] *= 2
        return better if floors == better else self.choose(floors)


def search(docket: Docket, menus: Mapping[Texture, Menu], verify: Verify) -> Job[Result]:
    state, all_views = _Search(docket, menus, verify), docket.stats.showings.keys()
    picks = yield from portion(state.widened(state.choose({})), 0, 0)
    proving = state.worst_views(picks)
    for step in range(TUNING_ROUNDS):
        losses = yield from portion(state.losses(picks, proving), step * 0.1, step * 0.1 + 0.1)
        yield from portion(state.learn_worst_tiles(losses), step * 0.1 + 0.1, step * 0.1 + 0.1)
        picks = yield from portion(state.widened(state.choose({})), step * 0.1 + 0.1, step * 0.1 + 0.1)
        proving = state.worst_views(picks) | {failure.view for failure in failures_in(docket, losses)[:1]}
    while True:
        losses = yield from portion(state.losses(picks, proving), 0.2, 0.3)
        if not state.mendable(picks, losses):
            losses = yield from portion(state.losses(picks, all_views), 0.3, 1)
        failures = state.mendable(picks, losses)
        if not failures:
            curve = [(cost + state.fixed_bytes, flip) for cost, flip in look_against_bytes(state.forecast())]
            return Result(state.plan_of(picks), losses, curve, state.menus, state.failures(picks, losses))
        yield from portion(state.learn_worst_tiles(losses), 0.2, 0.2)
        picks = state.given_back(picks, failures)
        proving = set(list(dict.fromkeys(failure.view for failure in failures))[:PROVING_VIEWS])

"""Plans and verifies in turn, until a plan has passed in every view.

A few views are the proving ground, since verifying is the slow step. The first plans are verified there only to put
the forecast right. After that a failure can only give back bytes, so the search ends: with a plan that passes, or with
the textures that are to blame at their full size and best format.
"""

from collections import defaultdict, deque
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from ..base.tasks import Job, fan_out, nth, portion, thread_count
from ..scene.texture import Texture
from .candidates import Choice, own_size
from .docket import Docket, Plan
from .forecast import Forecast, Outcome, forecast
from .losses import Failure, Losses, failures_in
from .plan import Picks, foretold_flips, look_against_bytes, plan_within_budget, plan_within_limits
from .samples import Sample
from .settings import MATERIAL_GUARD
from .trials import FLIP, Menu, try_texture, with_samples

PROVING_VIEWS, SPREAD_VIEWS, TUNING_ROUNDS = 3, 12, 2
TARGET = 0.97  # of each limit, which leaves room for the views that the forecast knows less well
STEPS_AT_ONCE = 32  # for each thread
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


def run_trials(trials: Mapping[Texture, Iterator[Menu | None]]) -> Job[dict[Texture, Menu]]:
    """Each thread stays with one texture until it is done, since a trial holds several versions of it."""
    menus: dict[Texture, Menu] = {}
    waiting = deque(trials)

    def step(_: int) -> None:
        try:
            texture = waiting.popleft()
        except IndexError:  # the other threads have the rest
            return
        if menu := next(trials[texture]):
            menus[texture] = menu
            deque(trials[texture])  # to its end, where it lets go of them
        else:
            waiting.appendleft(texture)

    while waiting:
        steps = range(STEPS_AT_ONCE * thread_count() if len(waiting) > 1 else 1)  # the last one gets all threads
        done = len(menus) / len(trials)
        yield from portion(fan_out("Trying sizes and formats", step, steps), done, done)
    return {texture: menus[texture] for texture in trials}


def _make_menus(docket: Docket) -> Job[dict[Texture, Menu]]:
    samples = _by_texture(docket, [sample for own in docket.stats.samples.values() for sample in own])
    textures = sorted(samples, key=lambda each: -each.width * each.height)
    return (yield from run_trials({each: try_texture(docket, each, samples[each]) for each in textures}))


def _differ(picks: Picks, others: Picks, failure: Failure) -> bool:
    return any(picks.get(texture) != others.get(texture) for texture in failure.involved)


def gravest_views(failures: Sequence[Failure]) -> set[int]:
    """For each set of textures that is blamed, the view where it fails most."""
    gravest = {failure.blamed: failure for failure in reversed(failures)}.values()
    views = dict.fromkeys(each.view for each in sorted(gravest, key=lambda each: (-each.excess, each.view)))
    return set(list(views)[:SPREAD_VIEWS])


@dataclass(eq=False)
class Search:
    """Its fields are all that it knows, so it can be put down while all views are verified, and taken up elsewhere."""

    docket: Docket
    menus: dict[Texture, Menu] = field(default_factory=dict)
    picks: Picks = field(default_factory=dict)
    outcomes: list[Outcome] = field(default_factory=list)
    strides: Picks = field(default_factory=dict)  # how many choices each gives back when the forecast sees no cure
    is_settled: bool = False

    @cached_property
    def fixed(self) -> dict[Texture, Choice]:
        return {
            texture: Choice(own_size(recipe), recipe.format)
            for texture, recipe in self.docket.recipes.items()
            if texture not in self.menus
        }

    @cached_property
    def fixed_bytes(self) -> int:
        return sum(self.docket.cost(texture, choice) for texture, choice in self.fixed.items())

    def plan_of(self, picks: Picks) -> Plan:
        return self.fixed | {texture: self.menus[texture].choices[pick] for texture, pick in picks.items()}

    @property
    def plan(self) -> Plan:
        return self.plan_of(self.picks)

    @property
    def losses(self) -> Losses:
        """Of the plan, as far as it has been verified."""
        return self.outcomes[-1].losses

    @property
    def unverified_views(self) -> set[int]:
        return self.docket.stats.showings.keys() - self.losses.materials.keys()

    def forecast(self) -> Forecast:
        return forecast(self.docket, self.menus, self.outcomes)

    def choose(self, floors: Picks) -> Picks:
        if budget := self.docket.settings.budget_bytes:
            return plan_within_budget(self.forecast(), budget - self.fixed_bytes)
        return plan_within_limits(self.forecast(), floors, TARGET)

    def worst_views(self) -> set[int]:
        flips = foretold_flips(self.forecast(), self.picks)
        return set(sorted(flips, key=lambda view: -flips[view])[:PROVING_VIEWS])

    def spread_views(self) -> set[int]:
        """Some of many views, evenly spaced. They find most of what the forecast misses, for a part of the work."""
        views = sorted(self.docket.stats.showings)
        return set(views[:: len(views) // SPREAD_VIEWS]) if len(views) >= 4 * SPREAD_VIEWS else set()

    def take(self, picks: Picks) -> None:
        """Go over to another plan. Views that show none of the textures that change need not be verified again."""
        self.picks = picks
        plan, carried = self.plan, Losses()
        if self.outcomes:
            earlier, losses = self.outcomes.pop()
            changed = {texture for texture in picks if plan[texture] != earlier[texture]}
            # Another version of a mask may show where nothing of it showed before.
            if not any("alpha" in self.docket.cases[each].source.usage.all_slots for each in changed):
                carried = losses.unaffected_by(changed)
            self.outcomes.append(Outcome(earlier, losses.within(losses.views.keys() - carried.views.keys())))
        self.outcomes.append(Outcome(plan, carried))

    def note(self, found: Losses) -> None:
        """Add to what is known of the plan."""
        self.outcomes[-1] = self.outcomes[-1]._replace(losses=self.losses.joined(found))

    def prove(self, verify: Verify, views: set[int]) -> Job[None]:
        self.note((yield from verify(self.plan, views & self.unverified_views)))

    def learn_worst_tiles(self) -> Job[None]:
        found = _by_texture(self.docket, [tile.sample for tile in self.losses.worst_tiles.values()])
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

    def _own_error(self, texture: Texture) -> float:
        return float(max(each[self.picks[texture], FLIP] for each in self.menus[texture].errors.values()))

    def _with_masks(self, failure: Failure) -> Failure:
        """If its own textures are at their best and do little harm, the cause is a cut-out or a veil before it."""
        errors = [self._own_error(each) for each in failure.blamed if each in self.menus]
        if self._short_of_fullest(failure) or max(errors, default=0) > self.docket.settings.look_limit * MATERIAL_GUARD:
            return failure
        shown, cases = self.losses.maps[failure.view], self.docket.cases
        masks = frozenset(each for each in shown if "alpha" in cases[each].source.usage.all_slots)
        return failure._replace(blamed=failure.blamed | masks, involved=failure.involved | masks)

    def failures(self) -> list[Failure]:
        """Each is blamed only on the textures whose own error is a fair part of it."""
        errors, failures = {texture: self._own_error(texture) for texture in self.menus}, []
        for failure in failures_in(self.docket, self.losses):
            least = BLAMED_SHARE * max(errors.get(texture, 0) for texture in failure.blamed)
            failures.append(
                failure._replace(blamed=frozenset(each for each in failure.blamed if errors.get(each, 0) >= least))
            )
        return failures

    def pick_anew(self) -> Job[None]:
        self.take(self.choose({}))
        yield from ()

    def mendable(self) -> list[Failure]:
        """The failures for which something can still be given back."""
        failures = [self._with_masks(each) for each in self.failures()]
        if self.docket.settings.budget_bytes or not failures:
            return []
        better = self.choose(self.picks)
        return [each for each in failures if self._short_of_fullest(each) or _differ(self.picks, better, each)]

    def _short_of_fullest(self, failure: Failure) -> list[Texture]:
        picks = self.picks
        return [each for each in failure.blamed if each in picks and picks[each] < len(self.menus[each].choices) - 1]

    def give_back(self, failures: list[Failure]) -> None:
        """Plan again, so that no texture gets cheaper, and for each failure some texture moves up its menu."""
        better = self.choose(self.picks)
        floors = dict(better)
        stuck = [failure for failure in failures if not _differ(self.picks, better, failure)]
        for texture in {texture for failure in stuck for texture in self._short_of_fullest(failure)}:
            floors[texture] = min(self.picks[texture] + self.strides[texture], len(self.menus[texture].choices) - 1)
            self.strides[texture] *= 2
        self.take(better if floors == better else self.choose(floors))

    def can_mend(self) -> bool:
        return bool(self.mendable())

    def mend(self, verify: Verify) -> Job[None]:
        """Give back bytes until the plan passes where it has last failed."""
        while failures := self.mendable():
            yield from self.learn_worst_tiles()
            self.give_back(failures)
            yield from self.prove(verify, gravest_views(failures))

    def tune(self, verify: Verify, views: set[int]) -> Job[None]:
        """Put the forecast right on the proving ground, which at first includes these views."""
        for step in range(TUNING_ROUNDS):
            done = (step + 1) / (TUNING_ROUNDS + 1)
            yield from nth(self.prove(verify, self.worst_views() | views), step, TUNING_ROUNDS + 1)
            views = {failure.view for failure in failures_in(self.docket, self.losses)[:1]}
            yield from portion(self.learn_worst_tiles(), done, done)
            yield from portion(self.pick_anew(), done, done)
        proving = self.worst_views() | views | self.spread_views()
        yield from nth(self.prove(verify, proving), TUNING_ROUNDS, TUNING_ROUNDS + 1)

    def begin(self, verify: Verify) -> Job[None]:
        """Find a plan that passes on the proving ground."""
        self.menus = yield from portion(_make_menus(self.docket), 0, 0.6)
        self.strides = dict.fromkeys(self.menus, 1)
        yield from portion(self.pick_anew(), 0.6, 0.6)
        yield from portion(self.tune(verify, set()), 0.6, 1)
        yield from portion(self.mend(verify), 1, 1)

    def resume(self, verify: Verify, found: Losses) -> Job[None]:
        """Take the losses in all the unverified views. The plan is then settled, or gives way to a better one."""
        self.note(found)
        self.is_settled = not self.can_mend()
        if not self.is_settled:
            yield from self.mend(verify)

    def finish(self, verify: Verify) -> Job[None]:
        while not self.is_settled:
            found = yield from verify(self.plan, self.unverified_views)
            yield from portion(self.resume(verify, found), 0, 0)

    def result(self) -> Result:
        curve = [(cost + self.fixed_bytes, flip) for cost, flip in look_against_bytes(self.forecast())]
        return Result(self.plan, self.losses, curve, self.menus, self.failures())

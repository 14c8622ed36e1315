"""The search for a file that is downloaded. It adds three steps to the usual one.

- Menus grow toward wherever the plan is heading: see `download_trials.py`.
- A texture that fails even at its best is tried uncompressed, once.
- A plan that passes is haggled over. Mending may have given back far more than was needed.
  And where one small place has decided the sizes, a few more bytes may better the whole picture by much.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field

from ..base.tasks import Job
from ..export.settings import ExportSettings
from ..scene.texture import Texture
from .docket import Docket
from .download_trials import neighbors, with_plain
from .losses import Failure, failures_in
from .plan import Offer, Picks, offers
from .search import TARGET, Search, Verify, gravest_views, run_trials
from .trials import with_choices

HAGGLES, RISKS = 3, 8  # at most, in one search
LEAST_VALUE, LEAST_RISKY_VALUE = 1.02, 1.1
MOST_FOR_LOOKS = 1.4  # times the cost of a plan that passes


@dataclass(eq=False)
class DownloadSearch(Search):
    tried_plain: set[Texture] = field(default_factory=set)
    haggles_left: int = HAGGLES
    risks_left: int = RISKS
    hard_views: set[int] = field(default_factory=set)  # in which some plan has failed

    def _open(self, textures: Iterable[Texture]) -> list[Texture]:
        """Those whose menus may grow."""
        docket = self.docket
        return [each for each in textures if not (docket.is_fixed(each) or docket.recipes[each].source.is_kept)]

    def _cost(self, picks: Picks) -> int:
        return sum(int(self.menus[texture].costs[pick]) for texture, pick in picks.items())

    def pick_anew(self) -> Job[None]:
        """First try the choices around the picks."""
        docket, picks, trials = self.docket, self.choose({}), {}
        for texture in self._open(picks):
            menu = self.menus[texture]
            if choices := neighbors(docket, texture, menu, menu.choices[picks[texture]]):
                trials[texture] = with_choices(docket, texture, menu, choices)
        self.menus |= yield from run_trials(trials)
        self.take(self.choose({}) if trials else picks)

    def _incompressible(self) -> list[Texture]:
        """Once nothing can be mended, the textures that are to blame and have yet to be tried uncompressed."""
        if self.docket.settings.budget_bytes:
            return []
        blamed = {texture for failure in self.failures() for texture in failure.blamed} - self.tried_plain
        return self._open(each for each in self.menus if each in blamed)

    def can_mend(self) -> bool:
        return super().can_mend() or bool(self._incompressible())

    def give_back(self, failures: list[Failure]) -> None:
        self.hard_views |= gravest_views(failures)
        super().give_back(failures)

    def _give_up_compressing(self, verify: Verify, textures: list[Texture]) -> Job[None]:
        """Plan afresh, since one exact texture may leave room for the others to shrink.

        What was measured of those is forgotten, as a cut-out's errors are charged to what lies behind it.
        """
        views = gravest_views(self.failures())
        yield from self.learn_worst_tiles()
        self.tried_plain.update(textures)
        self.menus |= yield from run_trials(
            {each: with_plain(self.docket, each, self.menus[each]) for each in textures}
        )
        self.strides = dict.fromkeys(self.menus, 1)
        self.outcomes = [each._replace(losses=each.losses.tiles_with(set(textures))) for each in self.outcomes]
        yield from self.pick_anew()
        yield from self.tune(verify, views)
        yield from self.prove(verify, views)

    def _pass(self, verify: Verify) -> Job[None]:
        yield from super().mend(verify)
        while textures := self._incompressible():
            yield from self._give_up_compressing(verify, textures)
            yield from super().mend(verify)

    def _haggle(self, verify: Verify) -> Job[None]:
        """Take the best offer again and again. One that is not safe is first verified where plans have failed."""
        forecast, picks, views = self.forecast(), self.picks, self.hard_views or self.worst_views()
        most_bytes, refused = self._cost(picks) * MOST_FOR_LOOKS, set[tuple[Texture, int]]()

        def is_worth_it(offer: Offer) -> bool:
            if offer.is_safe:
                return offer.value > LEAST_VALUE
            return offer.value > LEAST_RISKY_VALUE and self.risks_left > 0 and offer[1:3] not in refused

        while offer := next(filter(is_worth_it, offers(forecast, picks, TARGET, most_bytes)), None):
            trial, choices = picks | {offer.texture: offer.pick}, self.menus[offer.texture].choices
            if not offer.is_safe:
                self.risks_left -= 1
                if failures_in(self.docket, (yield from verify(self.plan_of(trial), views))):
                    format = choices[offer.pick].format
                    refused |= {
                        (offer.texture, each) for each in range(offer.pick + 1) if choices[each].format == format
                    }
                    continue
            picks = trial
        if picks != self.picks:
            self.take(picks)
            yield from self.prove(verify, views)

    def mend(self, verify: Verify) -> Job[None]:
        yield from self._pass(verify)
        if self.haggles_left and not (self.failures() or self.docket.settings.budget_bytes):
            self.haggles_left -= 1
            yield from self._haggle(verify)
            yield from self._pass(verify)


def search_for(docket: Docket, export: ExportSettings) -> Search:
    return DownloadSearch(docket) if export.platform.is_downloaded else Search(docket)

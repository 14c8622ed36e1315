"""Goes through some of the views, and merges what is found in each.

A view's number holds its scene's place in the audit, so that a scene can be measured with no word of the others.
"""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import groupby
from typing import NamedTuple, TypeVar

from ..base.tasks import Job, nth
from ..render.settings import Shading
from ..scene.snapshot import Snapshot
from ..scene.texture import Texture
from .docket import Docket, Plan
from .explain import explain
from .losses import Losses
from .measure import ViewStats, measure
from .subject import Subject, View, count_views, each_view
from .verify import verify

VIEWS_A_SCENE = 2**32
UNLISTED = "not audited"
Record = TypeVar("Record")
Explained = dict[Texture, dict[str, float]]


class Stop(NamedTuple):
    """One scene file."""

    subjects: Sequence[Subject]
    faults: Mapping[Texture, str]  # as its survey has them

    def readable(self, snapshot: Snapshot) -> Snapshot:
        """Mark the images that turned out damaged, or that only another frame has."""
        faults = {each: self.faults.get(each, UNLISTED) for each in snapshot.textures}
        return snapshot.with_textures(
            {each: replace(each, fault=fault) for each, fault in faults.items() if fault != each.fault}
        )


def view_numbers(place: int, subjects: Sequence[Subject]) -> range:
    return range(place * VIEWS_A_SCENE, place * VIEWS_A_SCENE + count_views(subjects))


def by_scene(numbers: Collection[int]) -> dict[int, list[int]]:
    return {place: list(own) for place, own in groupby(sorted(numbers), lambda number: number // VIEWS_A_SCENE)}


def _obstacles(view: View, snapshot: Snapshot) -> dict[Texture, str]:
    """Why textures must keep their size, by what this frame's materials do."""
    obstacles = {}
    for material, use in snapshot.uses():
        if use.texture.fault == UNLISTED:  # another scene may list it
            obstacles[replace(use.texture, fault="")] = f'"{view.scene}" shows it on some frames only'
        elif use.obstacle:
            obstacles[use.texture] = f'in "{material.name}", {use.obstacle}'
    return obstacles


@dataclass(frozen=True)
class Tour:
    stop_at: Callable[[int], Stop]  # by place

    def _views(self, numbers: Collection[int]) -> Iterator[tuple[View, Snapshot]]:
        for place, own in by_scene(numbers).items():
            stop, last, readable = self.stop_at(place), None, None
            for view, snapshot in each_view(stop.subjects, set(own), place * VIEWS_A_SCENE):
                if readable is None or snapshot is not last:  # a turntable's views share one
                    last, readable = snapshot, stop.readable(snapshot)
                yield view, readable

    def _merged(
        self,
        verb: str,
        numbers: Collection[int],
        step: Callable[[Record, View, Snapshot], Job[Record]],
        total: Record,
        join: Callable[[Record, Record], Record],
    ) -> Job[Record]:
        """A step is shown the total so far, so that it can leave out what merging would drop."""
        for index, (view, snapshot) in enumerate(self._views(numbers)):
            label = f"{verb} view {index + 1} of {len(numbers)}"
            total = join(total, (yield from nth(step(total, view, snapshot), index, len(numbers), label)))
        return total

    def measure(
        self, numbers: Collection[int], shading: Shading, percentile: float, material_count: int
    ) -> Job[ViewStats]:
        last: Snapshot | None = None

        def step(known: ViewStats, view: View, snapshot: Snapshot) -> Job[ViewStats]:
            nonlocal last
            obstacles, last = {} if snapshot is last else _obstacles(view, snapshot), snapshot
            found = yield from measure(view, snapshot, shading, percentile, partial(known.would_keep, material_count))
            return replace(found, obstacles=obstacles)

        join = partial(ViewStats.joined, material_count=material_count)
        return self._merged("Measuring", numbers, step, ViewStats(), join)

    def verify(self, docket: Docket, plan: Plan, numbers: Collection[int]) -> Job[Losses]:
        return self._merged("Verifying", numbers, partial(verify, docket, plan), Losses(), Losses.joined)

    def explain(self, docket: Docket, plan: Plan, numbers: Collection[int]) -> Job[Explained]:
        """`numbers` are among the docket's deciding views."""

        def step(_: Explained, view: View, snapshot: Snapshot) -> Job[Explained]:
            return explain(docket, plan, docket.deciding_views[view.number], view, snapshot)

        return self._merged("Explaining", numbers, step, {}, dict.__or__)

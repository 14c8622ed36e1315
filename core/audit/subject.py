"""What an audit is given: scenes, each with its images and its views."""

import hashlib
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple, Protocol

import numpy as np

from ..base.tasks import Job, Progress
from ..export.identity import digest
from ..export.source import Source
from ..scene.camera import Camera
from ..scene.meshes import MeshPool
from ..scene.snapshot import Shot, Snapshot
from ..scene.texture import Texture


class Inventory(NamedTuple):
    """A scene's images, also those that no render shows."""

    name: str
    sources: list[Source]
    users: list[tuple[Texture, str, str]]  # with the object's and the material's name
    obstacles: list[tuple[Texture, str]]  # why an image must keep its size
    snapshot: Snapshot
    notes: list[str]


class Subject(Protocol):
    """A scene that can be gone through several times."""

    @property
    def inventory(self) -> Inventory: ...

    @property
    def view_count(self) -> int: ...

    def shots(self, chosen: Sequence[int]) -> Iterator[Shot]:
        """`chosen` are in order, and count from 0."""


class View(NamedTuple):
    number: int  # rises through the views of all subjects
    scene: str
    frame: int
    camera: Camera


class LooseImages(NamedTuple):
    """Images without a scene, which can be listed and searched for waste, but not seen."""

    inventory: Inventory
    view_count: int = 0

    @classmethod
    def of(cls, name: str, sources: list[Source]) -> "LooseImages":
        nothing = Snapshot(MeshPool([]), (), (), np.zeros(0, np.int32), np.zeros((0, 4, 4)))
        note = f'"{name}" holds no scene, so nothing in it is advised to shrink. Audit the scenes that use it'
        return cls(Inventory(name, sources, [], [], nothing, [note]))

    def shots(self, chosen: Sequence[int]) -> Iterator[Shot]:
        return iter(())


def count_views(subjects: Sequence[Subject]) -> int:
    return sum(subject.view_count for subject in subjects)


def each_view(subjects: Sequence[Subject], numbers: Collection[int], first: int = 0) -> Iterator[tuple[View, Snapshot]]:
    """`first` is the number of the first subject's first view."""
    for subject in subjects:
        if chosen := [index for index in range(subject.view_count) if first + index in numbers]:
            for index, shot in zip(chosen, subject.shots(chosen), strict=True):
                yield View(first + index, subject.inventory.name, shot.frame, shot.camera), shot.snapshot
        first += subject.view_count


def subjects_digest(subjects: Sequence[Subject]) -> Job[str]:
    """It changes with anything that could change the advice, apart from locks, which always hold."""
    total, count = hashlib.sha256(), count_views(subjects)
    for subject in subjects:
        inventory = subject.inventory
        facts = [(each.texture.key, each.usage, each.choices.role, each.choices.no_mips) for each in inventory.sources]
        total.update(digest((facts, [why for _, why in inventory.obstacles])).encode())
    for view, snapshot in each_view(subjects, range(count)):
        total.update(repr((snapshot.digest, view.camera.key)).encode())
        yield Progress("Reading the scene", view.number / count)
    return total.hexdigest()

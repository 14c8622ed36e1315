"""What an audit is given: scenes, each with its images and its views."""

import hashlib
from collections.abc import Iterator, Sequence
from typing import NamedTuple, Protocol

from ..base.tasks import Job, Progress
from ..export.identity import digest
from ..export.source import Source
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

    def shots(self) -> Iterator[Shot]: ...


def subjects_digest(subjects: Sequence[Subject]) -> Job[str]:
    """It changes with anything that could change the advice, apart from locks, which always hold."""
    total, count = hashlib.sha256(), sum(subject.view_count for subject in subjects)
    for subject in subjects:
        inventory = subject.inventory
        facts = [(each.texture.key, each.usage, each.choices.role, each.choices.no_mips) for each in inventory.sources]
        total.update(digest((facts, [why for _, why in inventory.obstacles])).encode())
    for number, shot in enumerate(shot for subject in subjects if subject.view_count for shot in subject.shots()):
        total.update(repr((shot.snapshot.digest, shot.camera.key)).encode())
        yield Progress("Reading the scene", number / count)
    return total.hexdigest()

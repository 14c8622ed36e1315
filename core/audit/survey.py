"""What one scene file holds, as plain data: all that an audit needs of it, apart from its views."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from ..base.arrays import Array
from ..base.errors import InputError
from ..base.tasks import Job, fan_out
from ..export.source import Source
from ..scene.texture import Texture
from ..scene.uv_layout import layouts_of
from .subject import Subject
from .waste import content_digest


class Listing(NamedTuple):
    """A subject's inventory, less its meshes."""

    name: str
    sources: list[Source]
    users: list[tuple[Texture, str, str]]
    obstacles: list[tuple[Texture, str]]
    notes: list[str]
    layouts: Mapping[Texture, list[Array]]
    view_count: int
    has_parts: bool

    @classmethod
    def of(cls, subject: Subject) -> "Listing":
        name, sources, users, obstacles, snapshot, notes = subject.inventory
        return cls(
            name, sources, users, obstacles, notes, layouts_of(snapshot), subject.view_count, bool(snapshot.parts)
        )


class Survey(NamedTuple):
    listings: list[Listing]
    faults: Mapping[Texture, str]  # of every texture; empty if it can be read
    digests: Mapping[Texture, bytes]  # of those that can


def _fault_and_digest(texture: Texture) -> tuple[str, bytes]:
    try:
        return texture.fault, b"" if texture.fault else content_digest(texture)
    except InputError as error:
        return str(error), b""


def survey(subjects: Sequence[Subject]) -> Job[Survey]:
    textures = list(dict.fromkeys(source.texture for subject in subjects for source in subject.inventory.sources))
    found = dict(zip(textures, (yield from fan_out("Reading images", _fault_and_digest, textures)), strict=True))
    return Survey(
        [Listing.of(subject) for subject in subjects],
        {texture: fault for texture, (fault, _) in found.items()},
        {texture: digest for texture, (fault, digest) in found.items() if not fault},
    )


def listings_of(surveys: Iterable[Survey]) -> list[Listing]:
    return [listing for each in surveys for listing in each.listings]


def count_materials(surveys: Iterable[Survey]) -> int:
    """Of those that have a texture; at least 1."""
    return max(len({material for listing in listings_of(surveys) for *_, material in listing.users}), 1)

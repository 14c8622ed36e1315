"""An image to export, with what is known of its use and what the user chose for it."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import PurePath

from ..render.used_texels import UsedTexels
from ..scene.texture import Texture
from ..texture.image_files import IMAGE_SUFFIXES
from ..texture.mips.sizes import Size
from ..texture.wear import Wear
from .glitter import Bumps
from .names import Clue
from .settings import ImageChoices
from .usage import Usage

LARGEST_NAMED_PALETTE = 256  # a side; a larger image of that name is an atlas of broad swatches


@dataclass(frozen=True)
class Source:
    texture: Texture
    usage: Usage = Usage()
    choices: ImageChoices = ImageChoices()
    clue: Clue | None = None  # set if no material uses it, so that its usage must be guessed
    subfolder: str = ""  # within the folder that it was found in
    size: Size | None = None  # that an audit advises
    has_plain_mips: bool = False  # it advises to filter alpha, islands and normals plainly, which keeps the look
    wear: Wear | None = None  # what its views read
    rate: float = 0.0  # that it advises for a download: the error that a bit is worth, or 100 less a WebP's quality
    used: UsedTexels | None = None  # None unless we know every face that wears it
    bumps: Bumps | None = None  # if it gives roughness under one and the same normal map in every use

    @property
    def is_kept(self) -> bool:
        """Palettes, pixel art and locked images are neither shrunk nor compressed unless they are told to."""
        is_small = max(self.texture.width, self.texture.height) <= LARGEST_NAMED_PALETTE
        is_named_palette = self.clue is not None and self.clue.is_palette and is_small
        return self.choices.lock or self.usage.closest or self.usage.is_palette or is_named_palette

    @property
    def stem(self) -> str:
        texture = self.texture
        if texture.file:
            return PurePath(texture.file).stem
        name, dot, suffix = texture.name.rpartition(".")
        if dot + suffix.lower() not in IMAGE_SUFFIXES:
            name = texture.name
        return f"{name}.{texture.tile}" if texture.tile else name

    @property
    def facts(self) -> tuple[object, ...]:
        """All that shapes its export, beyond its pixels."""
        return (
            self.usage,
            self.choices,
            self.clue,
            self.used,
            self.size,
            self.rate,
            self.has_plain_mips,
            self.wear,
        )

    def advised_like(self, other: "Source", format: str) -> "Source":
        advised = self.advised(format, other.size, other.rate)
        return replace(advised, has_plain_mips=other.has_plain_mips, wear=other.wear)

    def advised(self, format: str, size: Size | None, rate: float = 0.0) -> "Source":
        return replace(self, choices=replace(self.choices, format=format, shipped=""), size=size, rate=rate)

    def joined(self, other: "Source") -> "Source":
        """The same image, met again: it takes the most careful of the choices, and a material's word over a guess."""
        ours, theirs = self.choices, other.choices
        choices = replace(
            ours if ours != ImageChoices() else theirs,
            lock=ours.lock or theirs.lock,
            min_size=max(ours.min_size, theirs.min_size),
        )
        used = self.used.joined(other.used) if self.used and other.used else None
        bumps = self.bumps if self.bumps == other.bumps else None
        merged = replace(self, choices=choices, used=used, bumps=bumps)
        if self.clue or other.clue:
            known = other if self.clue else self
            return replace(merged, usage=known.usage, clue=known.clue)
        return replace(merged, usage=self.usage.joined(other.usage))


def merged_sources(sources: Iterable[Source]) -> list[Source]:
    merged: dict[Texture, Source] = {}
    for source in sources:
        known = merged.get(source.texture)
        merged[source.texture] = known.joined(source) if known else source
    return list(merged.values())

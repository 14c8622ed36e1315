"""An image to export, with what its materials do with it."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path, PurePath

from ..base.errors import InputError
from ..scene.file_texture import loose_texture
from ..scene.material import CUTOUT, Material, Use
from ..scene.texture import Texture
from ..texture.image_files import IMAGE_SUFFIXES, is_written_by_us
from .settings import ImageChoices

MANIFEST_NAME = "mipscope-manifest.json"
COLOR_SLOTS = frozenset({"base-color", "emission", "tint"})
_NOISE = re.compile(r"(?i)open_?gl|direct_?x|\d+_?bits?|\d+x\d+")
_NOISE_WORDS = re.compile(r"\d+k?|gl|dx|ogl|map|tex|texture|v\d+|lod\d*")
_WORD_SLOTS = {
    "base-color": "albedo basecolor bc col color colour diff diffuse emission emissive",
    "normal": "n ddn nor norm nrm nml normal normals normalgl normaldx normalmap",
    "other": "ao arm orm rma mra mrao occlusion ambientocclusion rgh rough roughness gloss glossiness smoothness "
    "metallic metalness metalrough metallicroughness metallicsmoothness occlusionroughnessmetallic disp displacement "
    "height bump mask opacity alpha",
}
_TRAILERS = (
    "metal",
    "metalness",
    "specular",
    "alpha",
    "opacity",
)  # name a workflow or a fourth channel, after a telling word


@dataclass(frozen=True)
class Usage:
    color_slots: frozenset[str] = frozenset()
    alpha_slots: frozenset[str] = frozenset()
    wraps: tuple[str, str] = ("repeat", "repeat")
    closest: bool = False
    cutoff: float = 0.0  # above 0 if a material cuts this image off
    mask_channel: int = 3
    is_soft: bool = False  # a material really blends it
    is_unpacked: bool = False

    def joined(self, other: "Usage") -> "Usage":
        cutting = self if self.cutoff else other
        u, v = (ours if ours == theirs else "clamp" for ours, theirs in zip(self.wraps, other.wraps, strict=True))
        slots = self.color_slots | other.color_slots, self.alpha_slots | other.alpha_slots
        return Usage(
            *slots,
            (u, v),
            self.closest or other.closest,
            cutting.cutoff,
            cutting.mask_channel,
            self.is_soft or other.is_soft,
            self.is_unpacked or other.is_unpacked,
        )


@dataclass(frozen=True)
class Source:
    texture: Texture
    usage: Usage
    choices: ImageChoices = ImageChoices()

    @property
    def is_kept(self) -> bool:
        """Palettes, pixel art and locked images are neither shrunk nor compressed unless they are told to."""
        return self.choices.lock or self.usage.closest

    @property
    def stem(self) -> str:
        texture = self.texture
        if texture.file:
            return PurePath(texture.file).stem
        name, dot, suffix = texture.name.rpartition(".")
        return (name if dot + suffix.lower() in IMAGE_SUFFIXES else texture.name) + f".{texture.tile}" * bool(
            texture.tile
        )


def _usage(material: Material, use: Use) -> Usage:
    usage, opacity = (
        Usage(
            frozenset(use.color_slots), frozenset(use.alpha_slots), use.wraps, use.closest, is_unpacked=use.is_unpacked
        ),
        material.opacity,
    )
    if use not in opacity.uses:
        return usage
    if opacity.kind == CUTOUT:
        return replace(usage, cutoff=min(max(abs(opacity.cutoff), 1e-3), 1), mask_channel=opacity.channel)
    return replace(usage, mask_channel=opacity.channel, is_soft=not opacity.is_dithered)


def sources_of(materials: Iterable[Material], choices: Mapping[str, ImageChoices]) -> list[Source]:
    """`choices` are by image name."""
    sources = (
        Source(use.texture, _usage(material, use), choices.get(use.texture.name, ImageChoices()))
        for material in materials
        for use in material.uses
    )
    return merged_sources(sources)


def merged_sources(sources: Iterable[Source]) -> list[Source]:
    """An image that is used several times is one source, with the most careful of its choices."""
    merged: dict[Texture, Source] = {}
    for source in sources:
        if known := merged.get(source.texture):
            ours, theirs = known.choices, source.choices
            choices = replace(
                ours if ours != ImageChoices() else theirs,
                lock=ours.lock or theirs.lock,
                min_size=max(ours.min_size, theirs.min_size),
            )
            source = Source(known.texture, known.usage.joined(source.usage), choices)
        merged[source.texture] = source
    return list(merged.values())


def usage_by_name(name: str, is_color: bool = True) -> Usage:
    """Guess for an image without a material. Only the last telling word counts: metal_plate_color is color."""
    words = [
        word.lower() for word in re.findall(r"[vV]\d+|[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+[kK]?", _NOISE.sub("_", name))
    ]
    slots = {word: slot for slot, known in _WORD_SLOTS.items() for word in known.split()}
    *_, before, last = "", "", *(word for word in words if not _NOISE_WORDS.fullmatch(word))
    slot = slots.get(before if last in _TRAILERS and before in slots else last, "base-color" if is_color else "other")
    return Usage(frozenset({slot}), frozenset({"alpha"} if slot == "base-color" else ()))


def loose_source(path: Path) -> Source:
    """A fault of the file is kept in the texture, so that it stops no batch."""
    usage = usage_by_name(path.stem)
    return Source(loose_texture(path, usage.color_slots <= COLOR_SLOTS), usage)


def folder_sources(folder: Path, out: Path) -> list[Source]:
    """The images in a folder and below, apart from hidden files and earlier exports."""
    if not folder.is_dir():
        raise InputError(f'There is no folder "{folder}". Check the path')
    found = (path for path in sorted(folder.rglob("*")) if path.suffix.lower() in IMAGE_SUFFIXES and path.is_file())
    exports = (
        out.resolve() if out.resolve() != folder.resolve() and out.resolve().is_relative_to(folder.resolve()) else None
    )
    return [
        loose_source(path)
        for path in found
        if exports not in path.resolve().parents
        and not any(part.startswith(".") for part in path.relative_to(folder).parts)
        and not re.search(r"\.mip\d+$", path.stem)
        and not (path.parent != folder and (path.parent / MANIFEST_NAME).exists() and is_written_by_us(path))
    ]

"""Decides how one image is exported: its size, its format, and the channel that each value goes to."""

from dataclasses import dataclass, replace

import numpy as np

from ..scene.slots import ALPHA
from ..texture.formats import FORMATS, Format
from ..texture.mips.sizes import Size, level_size
from .looks import Looks
from .meaning import Meaning, meaning_of
from .presets import ASTC_LADDERS, PLAIN_FORMATS
from .settings import AUTO, ExportSettings
from .source import Source
from .swizzle import Swizzle, swizzle_for

NEXT_BEST = {"bc7": "bc3", "bc6h": "rgba16f"}  # for containers that lack the first choice
EXACTING_SLOTS = frozenset({"displacement", "other"})  # where lost bits become terraces, or we cannot tell
BASIS_MULTIPLE = 4  # of its sides, since it may be transcoded to a BC format on any platform
CHANNELS_NEEDED = {"gray": 1, "deep-gray": 1, "float-gray": 1, "normal": 2}


@dataclass(frozen=True)
class Recipe:
    source: Source
    settings: ExportSettings
    meaning: Meaning
    content: str  # which of the preset's ladders of formats suits it
    swizzle: Swizzle
    format: Format = FORMATS["rgba8"]

    @property
    def size(self) -> tuple[int, int]:
        return export_size(self.source, self.settings)

    @property
    def has_mips(self) -> bool:
        return not self.source.choices.no_mips

    @property
    def cures_alpha(self) -> bool:
        """Its mips keep their coverage, or keep hidden color out."""
        return bool(self.meaning.is_weighted or self.meaning.mask_channels) and not self.source.has_plain_mips

    @property
    def wraps(self) -> tuple[str, str]:
        told, used = (self.settings.wrap_u, self.settings.wrap_v), self.source.usage.wraps
        return used[0] if told[0] == AUTO else told[0], used[1] if told[1] == AUTO else told[1]

    @property
    def stores_srgb(self) -> bool:
        return self.meaning.is_color and self.format.has_srgb

    @property
    def stores_alpha(self) -> bool:
        return _stores_alpha(self.meaning, self.swizzle)

    @property
    def channels_needed(self) -> int:
        return 4 if self.stores_alpha else CHANNELS_NEEDED.get(self.content, 3)

    @property
    def nbytes(self) -> int:
        """On the GPU."""
        return self.format.chain_bytes(*self.size, self.has_mips)

    def advised(self, format: Format, size: Size, rate: float = 0.0) -> "Recipe":
        return replace(self, source=self.source.advised(format.name, size, rate), format=format)


def _stores_alpha(meaning: Meaning, swizzle: Swizzle) -> bool:
    return meaning.has_alpha or swizzle.origins[ALPHA] != ALPHA


def _deep_content(looks: Looks, is_gray: bool) -> str:
    """16 bits serve floats too, if those lie within 0 to 1 and span at least 8 bits of that."""
    if looks.is_within_unit_range and (looks.full > 1 or np.ptp(looks.sample[:, :3]) > 1 / 256):
        return "deep-gray" if is_gray else "deep"
    if is_gray:
        return "float-gray"
    with np.errstate(over="ignore"):
        return "half" if np.array_equal(looks.sample, looks.sample.astype(np.float16)) else "float"


def _content(source: Source, settings: ExportSettings, meaning: Meaning, looks: Looks, has_alpha: bool) -> str:
    usage, slots = meaning.usage, meaning.usage.color_slots
    if meaning.role == "hdr":
        return "half" if has_alpha else "hdr"
    # One channel is only safe where one value is read: shaders take a packed map's green and blue.
    is_one_value = len(slots) <= 1 and usage.slots[0] == slots and meaning.role in ("data", "cutout")
    is_gray = is_one_value and not (meaning.is_color or has_alpha) and looks.is_gray
    is_exacting = meaning.role == "data" and bool(usage.all_slots & EXACTING_SLOTS or not looks.is_within_unit_range)
    if not meaning.is_color and (is_exacting or source.is_kept) and looks.is_deep:
        reads_red = all(map(settings.platform.reads_red, slots - EXACTING_SLOTS))
        return _deep_content(looks, is_gray and reads_red)
    if has_alpha:
        return "cutout" if meaning.is_cut and usage.is_only_cut else "alpha"
    if meaning.role == "normal":
        return "whole-normal" if meaning.needs_blue else "normal"
    return "gray" if is_gray and all(map(settings.platform.reads_red, slots)) else "opaque"


def wanted_size(source: Source, settings: ExportSettings) -> Size:
    """The advised or the present size, within Max Size and the image's own choices."""
    full = source.texture.width, source.texture.height
    size = source.size or full
    while settings.max_size and max(size) > settings.max_size:
        size = level_size(*size, 1)
    if source.is_kept:
        return full
    if max(size) < source.choices.min_size:
        return level_size(*full, max((max(full) // source.choices.min_size).bit_length() - 1, 0))
    return size


def own_format(source: Source, settings: ExportSettings) -> str:
    """The format that the user asked for, if any. A locked image only takes one of its own."""
    return source.choices.format if source.choices.format != AUTO or source.choices.lock else settings.format


def export_size(source: Source, settings: ExportSettings) -> tuple[int, int]:
    """It does not depend on the pixels, so a preview knows it before they are read."""
    name = own_format(source, settings)
    if name == AUTO:
        is_plain = source.is_kept or settings.container in ("png", "exr")
    else:
        is_plain = FORMATS[name].family == "plain"
    step = 1 if is_plain else settings.platform.multiple
    if name != AUTO and FORMATS[name].family == "basis":
        step = BASIS_MULTIPLE
    width, height = wanted_size(source, settings)
    return -(-width // step) * step, -(-height // step) * step


def _told_format(recipe: Recipe) -> Format | None:
    """The user's format, or its nearest kin that the engine draws right. None leaves the choice to us."""
    name, meaning, preset = own_format(recipe.source, recipe.settings), recipe.meaning, recipe.settings.platform
    if name == AUTO:
        return None
    if name == "bc1" and meaning.role == "cutout" and meaning.is_weighted:
        name = "bc1a"
    if FORMATS[name].is_etc1s:
        name = "etc1s-alpha" if recipe.stores_alpha else "etc1s"
    format = FORMATS[preset.replacements.get(name, name)]
    is_too_narrow = format.channels < min(recipe.channels_needed, 3)
    return None if preset.has_materials and is_too_narrow else format


def format_ladder(recipe: Recipe) -> list[Format]:
    """The formats that suit it, from the cheapest to the best; just one if the user chose it."""
    if told := _told_format(recipe):
        return [told]
    settings = recipe.settings
    loadable = settings.formats_in(settings.containers[0])
    wished = () if recipe.source.is_kept else settings.platform.ladders.get(recipe.content, ())
    names = [name if name in loadable else NEXT_BEST.get(name, "") for name in wished]
    if ladder := [FORMATS[name] for name in names if name in loadable]:
        return ladder
    return plain_formats(recipe)[:1]


def plain_formats(recipe: Recipe) -> list[Format]:
    """The uncompressed formats that hold it and that the engine loads, the smallest first."""
    loadable = recipe.settings.formats_in(recipe.settings.containers[0])
    names = *PLAIN_FORMATS.get(recipe.content, ()), "rgba8", "rgba16f"
    return [FORMATS[name] for name in names if name in loadable]


def usual_format(recipe: Recipe) -> Format:
    """The best, but for ASTC the block that engines start from, as its best is as large as BC7."""
    ladder = format_ladder(recipe)
    is_astc = len(ladder) > 1 and recipe.settings.platform.ladders is ASTC_LADDERS and recipe.meaning.role != "normal"
    return FORMATS["astc-6x6"] if is_astc else ladder[-1]


def make_recipe(source: Source, settings: ExportSettings, looks: Looks) -> Recipe:
    meaning = meaning_of(source, looks, settings.role, knows_every_use=bool(settings.textures))
    swizzle = swizzle_for(meaning, settings, looks)
    content = _content(source, settings, meaning, looks, _stores_alpha(meaning, swizzle))
    recipe = Recipe(source, settings, meaning, content, swizzle)
    return replace(recipe, format=usual_format(recipe))


def remarks(recipe: Recipe, looks: Looks) -> list[str]:
    """What the user should know about this export."""
    source, format, engine = recipe.source, recipe.format, recipe.settings.platform.label
    texture, notes = source.texture, []
    unresized = wanted_size(source, recipe.settings)
    if recipe.size != unresized:
        needy = format.label if format.family == "basis" else engine
        notes.append(
            "resized from {}×{} to {}×{}, since {} needs multiples of 4".format(*unresized, *recipe.size, needy)
        )
    asked = own_format(source, recipe.settings)
    if asked not in (AUTO, format.name) and format.name != "bc1a" and not format.is_etc1s:
        notes.append(f"written as {format.label}, since {engine} would draw it wrong from {FORMATS[asked].label}")
    if recipe.stores_alpha and format.channels < 4:
        notes.append(f"{format.label} has no alpha, so its alpha is lost")
    if looks.pixels.dtype.kind == "f":
        lowest, highest = format.value_range
        if not np.all((looks.pixels >= lowest) & (looks.pixels <= highest)):
            notes.append(
                f"values that are not numbers from {lowest:g} to {highest:g} were clamped to fit {format.label}"
            )
    if texture.srgb and not recipe.meaning.is_color and source.clue is None:
        notes.append("Blender has it as sRGB, but it holds data and was written as stored")
    if recipe.swizzle != Swizzle() and recipe.meaning.role != "normal":
        notes.append(f"laid out as {engine} reads it: {recipe.swizzle.describe()}")
    return notes

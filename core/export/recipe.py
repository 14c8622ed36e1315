"""Decides how one image is exported: its role, size, format and container."""

from dataclasses import dataclass, replace

import numpy as np

from ..base.arrays import Array
from ..texture.formats import FORMATS, Format
from ..texture.mips.sizes import level_size
from ..texture.mips.transfer import color_channels, full_scale
from .presets import ASTC_LADDERS
from .settings import AUTO, ExportSettings
from .source import COLOR_SLOTS, Source

HARD_ALPHA_SHARE = 0.6  # of the texels that are there at all, this many are solid in a cut-out
COLOR_ROLES = "color", "cutout", "blend", "hdr"
_STAND_INS = {"bc7": "bc3", "bc6h": "rgba16f"}  # for containers that lack the first choice


@dataclass(frozen=True)
class Recipe:
    role: str
    content: str  # which of the preset's ladders of formats suits it
    size: tuple[int, int]
    dropped: int  # levels of the source
    srgb: bool  # of the pixels that the filters read
    is_color: bool
    wraps: tuple[str, str]
    mip_filter: str
    has_mips: bool
    flips_green: bool
    cutoff: float
    is_cut: bool  # a material really tests alpha against the cutoff
    mask_channel: int
    has_alpha: bool
    format: Format = FORMATS["rgba8"]

    @property
    def stores_srgb(self) -> bool:
        return self.is_color and self.format.has_srgb


def role_by_links(source: Source, settings: ExportSettings) -> str:
    """The role before the pixels are seen: they may still show that alpha is unused or hard, or color beyond 1."""
    usage, chosen = source.usage, source.choices.role if source.choices.role != AUTO else settings.role
    if chosen != AUTO:
        return chosen
    is_color = bool(usage.color_slots & COLOR_SLOTS)
    if usage.color_slots == {"normal"}:
        return "normal"
    # Weighting by alpha would spoil color channels that hold something else.
    is_masked = usage.alpha_slots == {"alpha"} and source.texture.has_alpha and usage.color_slots <= COLOR_SLOTS
    if usage.cutoff and (is_masked or usage.color_slots == {"alpha"}):
        return "cutout"
    return "blend" if is_masked else "color" if is_color else "data"


def _role(source: Source, settings: ExportSettings, pixels: Array, has_alpha: bool) -> str:
    role, usage = role_by_links(source, settings), source.usage
    if source.choices.role != AUTO or settings.role != AUTO or role in ("normal", "data"):
        return role
    if pixels.dtype.kind == "f" and not np.all(pixels[..., : color_channels(pixels.shape[2])] <= 1):
        return "hdr"
    if role != "color" and usage.mask_channel == 3 and not has_alpha:
        return "color"
    if role == "blend" and not usage.is_soft:
        alpha = pixels[:: 1 + len(pixels) // 1024, :, -1] / np.float32(full_scale(pixels.dtype))
        is_hard = (alpha > 0.95).sum() >= HARD_ALPHA_SHARE * (alpha > 0.05).sum() and (alpha < 0.05).any()
        return "cutout" if is_hard and (alpha > 0.95).any() else "blend"
    return role


def _content(source: Source, role: str, pixels: Array, has_alpha: bool) -> str:
    if role == "hdr" or (role == "data" and pixels.dtype.kind == "f" and not np.all((pixels >= 0) & (pixels <= 1))):
        return "hdr" if role == "hdr" and not has_alpha else "float"
    if has_alpha:
        return "cutout" if role == "cutout" and source.usage.cutoff else "alpha"
    if role == "normal":
        return "normal"
    # One channel is only safe where one is read: shaders take a packed map's green and blue.
    is_single = (role == "data" or source.usage.color_slots == {"alpha"}) and len(source.usage.color_slots) <= 1
    is_gray = (
        is_single
        and not source.usage.is_unpacked
        and (pixels.shape[2] < 3 or bool((pixels[..., 1:3] == pixels[..., :1]).all()))
    )
    return "gray" if is_gray else "opaque"


def most_dropped(source: Source) -> int:
    """How many levels its choices allow to go."""
    side = max(source.texture.width, source.texture.height)
    return 0 if source.is_kept else max((side // source.choices.min_size).bit_length() - 1, 0)


def own_format(source: Source, settings: ExportSettings) -> str:
    """The format that the user asked for, if any. A locked image only takes one of its own."""
    return source.choices.format if source.choices.format != AUTO or source.choices.lock else settings.format


def export_size(source: Source, settings: ExportSettings, dropped: int = 0) -> tuple[tuple[int, int], int]:
    """Return the size and the levels dropped for it. Neither depends on the pixels."""
    width, height = source.texture.width, source.texture.height
    while settings.max_size and max(width, height) >> dropped > settings.max_size:
        dropped += 1
    dropped, name = min(dropped, most_dropped(source)), own_format(source, settings)
    is_plain = (
        source.is_kept or settings.container in ("png", "exr") if name == AUTO else FORMATS[name].family == "plain"
    )
    step = 1 if is_plain else settings.target.multiple
    width, height = (-(-side // step) * step for side in level_size(width, height, dropped))
    return (width, height), dropped


def format_ladder(source: Source, settings: ExportSettings, recipe: Recipe) -> list[Format]:
    """The formats that suit it, from the cheapest to the best; just one if the user chose it."""
    name, content = own_format(source, settings), recipe.content
    if name != AUTO:
        return [FORMATS["bc1a" if name == "bc1" and recipe.role == "cutout" and recipe.has_alpha else name]]
    plain = "rgba16f" if content in ("hdr", "float") or settings.container == "exr" else "rgba8"
    loadable = settings.formats_in(settings.containers[0])
    names = [] if source.is_kept else settings.target.ladders.get(content, ())
    names = [each if each in loadable else _STAND_INS.get(each, "") for each in names]
    return [FORMATS[each] for each in names if each in loadable] or [FORMATS[plain]]


def usual_format(source: Source, settings: ExportSettings, recipe: Recipe) -> Format:
    """The best, but for ASTC the block that engines start from, as its best is as large as BC7."""
    ladder = format_ladder(source, settings, recipe)
    is_astc = len(ladder) > 1 and settings.target.ladders is ASTC_LADDERS and recipe.role != "normal"
    return FORMATS["astc-6x6"] if is_astc else ladder[-1]


def make_recipe(source: Source, settings: ExportSettings, pixels: Array, dropped: int = 0) -> Recipe:
    usage, texture = source.usage, source.texture
    has_alpha = pixels.shape[2] % 2 == 0 and not pixels[..., -1].min() >= full_scale(pixels.dtype)
    role = _role(source, settings, pixels, has_alpha)
    is_told = source.choices.role != AUTO or settings.role != AUTO
    is_mask = usage.color_slots == {"alpha"} and usage.mask_channel < 3
    is_color = role in COLOR_ROLES and not is_mask and (texture.is_color or is_told)
    size, dropped = export_size(source, settings, dropped)
    u, v = (
        used if told == AUTO else told
        for used, told in zip(usage.wraps, (settings.wrap_u, settings.wrap_v), strict=True)
    )
    recipe = Recipe(
        role,
        _content(source, role, pixels, has_alpha),
        size,
        dropped,
        is_color and (texture.srgb or (not texture.is_color and pixels.dtype.kind != "f")),
        is_color,
        (u, v),
        settings.mip_filter,
        not source.choices.no_mips,
        settings.flip_green and role == "normal",
        usage.cutoff or 0.5,
        usage.cutoff > 0,
        usage.mask_channel if is_mask else 3,
        has_alpha,
    )
    return replace(recipe, format=usual_format(source, settings, recipe))


def remarks(source: Source, recipe: Recipe, pixels: Array, settings: ExportSettings) -> list[str]:
    """What the user should know about this export."""
    format, texture = recipe.format, source.texture
    is_float, (width, height) = pixels.dtype.kind == "f", recipe.size
    plain = level_size(texture.width, texture.height, recipe.dropped)
    lowest = -65504 if format.name == "rgba16f" else 0
    highest = 65504 if format.is_float else 1
    notes = {
        f"resized from {plain[0]}×{plain[1]} to {width}×{height}, since {settings.target.label} needs multiples of 4": (
            recipe.size != plain
        ),
        f"{format.label} has no alpha, so its alpha is lost": recipe.has_alpha and format.channels < 4,
        f"values that are not numbers from {lowest} to {highest} were clamped to fit {format.label}": is_float
        and not np.all((pixels >= lowest) & (pixels <= highest)),
        "Blender has it as sRGB, but it holds data and was written as stored": texture.srgb and not recipe.is_color,
    }
    return [note for note, applies in notes.items() if applies]

"""What an image is: its role, and so what may be done to it on the way to a file."""

from dataclasses import dataclass, replace

from ..scene.slots import ALPHA, BLUE, CHANNEL_NAMES, COLOR_SLOTS, GREEN, RED, SLOTS
from .guess import guessed_usage
from .looks import Looks
from .settings import AUTO
from .source import Source
from .usage import Usage

COLOR_ROLES = "color", "cutout", "blend", "hdr"
DEFAULT_CUTOFF = 0.5


@dataclass(frozen=True)
class Meaning:
    role: str
    reason: str
    usage: Usage  # the materials', or our guess
    has_alpha: bool
    is_color: bool = False  # it is stored as sRGB where the format allows
    srgb: bool = False  # its pixels are sRGB-encoded now
    is_weighted: bool = False  # color is averaged by alpha, and replaced where alpha is 0
    mask_channels: tuple[int, ...] = ()  # those in which every level keeps the first one's coverage
    cutoff: float = DEFAULT_CUTOFF
    is_renormalized: bool = False
    rebuilds_z: bool = False  # blue is unused, so a normal's z is put there
    needs_blue: bool = True  # false for a normal map that x and y describe

    @property
    def is_cut(self) -> bool:
        """A material really tests the mask against the cutoff."""
        return bool(self.mask_channels and self.usage.cutoff)


def _feeds(usage: Usage) -> str:
    """Say where the channels go, as in "red feeds Occlusion, green feeds Roughness"."""
    groups = dict(zip(CHANNEL_NAMES, usage.slots, strict=True))
    if len(set(usage.slots[:3])) == 1:
        groups = {"it": usage.color_slots, "its alpha": usage.slots[ALPHA]}
    words = {name: " and ".join(SLOTS[slot] for slot in SLOTS if slot in slots) for name, slots in groups.items()}
    return ", ".join(f"{name} feeds {slots}" for name, slots in words.items() if slots)


def _mask_channels(usage: Usage, looks: Looks) -> tuple[int, ...]:
    """The channels that give opacity and nothing else."""
    if usage.mask_channel is None or usage.slots[usage.mask_channel] != {"alpha"}:
        return ()
    if usage.mask_channel == ALPHA:
        return (ALPHA,) if looks.has_alpha else ()
    return (GREEN, RED, BLUE) if usage.color_slots == {"alpha"} else (usage.mask_channel,)


def _keeps_coverage(usage: Usage, looks: Looks) -> bool:
    masks = _mask_channels(usage, looks)
    return bool(masks) and not usage.is_soft and (usage.cutoff > 0 or looks.is_hard(masks[0]))


def _role(usage: Usage, looks: Looks) -> str:
    if usage.is_normal:
        return "normal"
    is_color = bool(usage.color_slots & COLOR_SLOTS)
    if is_color and looks.is_hdr:
        return "hdr"
    if _keeps_coverage(usage, looks) and (is_color or usage.color_slots <= {"alpha"}):
        return "cutout"
    if is_color:
        return "blend" if usage.hides_clear and looks.has_alpha else "color"
    return "data"


def _as_told(role: str, usage: Usage, looks: Looks) -> Usage:
    """A role that the user chose overrules what we found."""
    if role in ("cutout", "blend") and looks.has_alpha:
        slots = (frozenset({"base-color"}),) * 3 + (frozenset({"alpha"}),)
        return replace(usage, slots=slots, mask_channel=ALPHA, hides_clear=True, is_only_cut=usage.cutoff > 0)
    if role == "cutout" and looks.is_gray:
        return replace(usage, slots=(frozenset({"alpha"}),) * 4, mask_channel=GREEN)
    if role == "normal" and not usage.is_normal:
        return replace(usage, slots=(frozenset({"normal"}),) * 3 + usage.slots[ALPHA:], is_normal=True)
    if role == "data" and usage.color_slots & (COLOR_SLOTS | {"normal"}):
        return replace(usage, slots=(frozenset({"other"}),) * 4, is_normal=False)
    return usage


def _normal(meaning: Meaning, looks: Looks, is_told: bool) -> Meaning:
    blue = meaning.usage.slots[BLUE]
    if blue - {"normal"} and not is_told:  # it holds something else, and is filtered as it is
        return meaning
    is_empty = looks.is_flat(BLUE) and looks.vectors[0, BLUE] <= 0
    rebuilds_z = not blue or is_empty
    # A map whose vectors are not of unit length points elsewhere once a shader rebuilds z from x and y.
    is_stretched = not rebuilds_z and looks.points_outward and not looks.is_unit_length
    return replace(meaning, is_renormalized=True, rebuilds_z=rebuilds_z, needs_blue=is_stretched and not is_told)


def meaning_of(source: Source, looks: Looks, role_for_all: str = AUTO, knows_every_use: bool = False) -> Meaning:
    usage, reason = guessed_usage(source.clue, looks) if source.clue else (source.usage, _feeds(source.usage))
    role = source.choices.role if source.choices.role != AUTO else role_for_all
    is_told = role != AUTO
    if is_told:
        usage, reason = _as_told(role, usage, looks), "you chose it"
        keeps_coverage = role == "cutout"
    else:
        role, keeps_coverage = _role(usage, looks), _keeps_coverage(usage, looks)
    texture, is_float = source.texture, looks.pixels.dtype.kind == "f"
    is_mask_only = role == "cutout" and usage.color_slots <= {"alpha"}
    is_color = role in COLOR_ROLES and not is_mask_only and (texture.is_color or is_told or source.clue is not None)
    meaning = Meaning(
        role,
        reason,
        usage,
        looks.has_alpha and bool(usage.slots[ALPHA] or not knows_every_use),
        is_color,
        srgb=is_color and (texture.srgb or (not texture.is_color and not is_float)),
        is_weighted=role in ("cutout", "blend") and usage.hides_clear and looks.has_alpha,
        mask_channels=_mask_channels(usage, looks) if keeps_coverage else (),
        cutoff=usage.cutoff or DEFAULT_CUTOFF,
    )
    return _normal(meaning, looks, is_told) if role == "normal" and looks.pixels.shape[2] > 2 else meaning

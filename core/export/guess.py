"""Guesses what a material would do with a loose image, from its name, the set beside it and its pixels."""

from dataclasses import replace

from ..scene.slots import ALPHA, BLUE, COLOR_SLOTS, GREEN
from .looks import Looks
from .names import COLOR, Clue
from .usage import NO_SLOTS, Usage

OTHER = ("other",)
# How far a normal map's mean x and y may be from 0: where its name hints at one, and where nothing does.
ROUGHLY_CENTERED, CENTERED = 0.25, 0.06


def _without_name(clue: Clue, looks: Looks) -> tuple[tuple[str, ...], str]:
    if looks.is_unit_length and looks.points_outward and looks.is_centered(CENTERED):
        return ("normal",), "its pixels are unit vectors that point outward"
    if clue.is_sure:
        return clue.slots, "its color space is Non-Color"
    if looks.is_gray and looks.has_fine_steps and not (looks.has_alpha or looks.is_hdr) and not clue.set_member:
        return ("displacement",), "it is gray, in finer steps than 8 bits have"
    if clue.set_color and not looks.is_photo and (looks.is_grayish or not looks.has_alpha):
        return OTHER, f'"{clue.set_color}" is the color map of its set, and it does not look like a picture'
    return (COLOR,), "nothing in its name or its pixels says otherwise"


def _slots(clue: Clue, looks: Looks) -> tuple[tuple[str, ...], str]:
    """Return one slot for the image or one for each channel, and why."""
    named = f'its name has "{clue.word}"'
    if not clue.word:
        return _without_name(clue, looks)
    if clue.slots[0] in COLOR_SLOTS:
        if clue.alpha_slot and looks.is_gray and not looks.has_alpha:  # as in wood_color_roughness
            return (clue.alpha_slot,), f"its name ends in a word for {clue.alpha_slot}, and it is gray"
        return clue.slots, named
    if clue.slots == ("alpha",) and looks.has_alpha and not looks.is_grayish:
        return (COLOR,), f"{named}, and it has both color and alpha"
    if clue.is_sure:
        return clue.slots, named
    if clue.set_member:
        return (COLOR,), f'"{clue.set_member}" beside it is another map of it'
    if clue.set_color:
        return clue.slots, f'{named}, and "{clue.set_color}" is the color map of its set'
    is_normal_like = looks.is_unit_length or looks.is_centered(ROUGHLY_CENTERED)
    if looks.is_photo or (clue.slots == ("normal",) and not clue.is_last and not is_normal_like):
        return (COLOR,), f"{named}, but it looks like a picture"
    return clue.slots, f"{named}, and it does not look like a picture"


def _normal_usage(clue: Clue, looks: Looks) -> Usage:
    normal, other = frozenset({"normal"}), frozenset(OTHER)
    is_whole = looks.is_unit_length and looks.points_outward
    if not is_whole and (looks.is_grayish or not looks.fits_unit_circle or looks.is_unit_length):
        return Usage((other,) * 4)  # a bump map, another packing, or normals in object space
    blue = normal if is_whole else NO_SLOTS if looks.is_flat(BLUE) else other
    return Usage((normal, normal, blue, other), normal if clue.is_directx else NO_SLOTS, is_normal=True)


def guessed_usage(clue: Clue, looks: Looks) -> tuple[Usage, str]:
    """Return the usage, and the reason for it in words."""
    usage, reason = _by_slots(clue, looks, *_slots(clue, looks))
    if not looks.has_alpha:
        usage = replace(usage, slots=(*usage.slots[:ALPHA], NO_SLOTS))
    return usage, reason


def _by_slots(clue: Clue, looks: Looks, slots: tuple[str, ...], reason: str) -> tuple[Usage, str]:
    if slots == ("normal",):
        usage = _normal_usage(clue, looks)
        if not usage.is_normal:
            return usage, f"{reason}, but its channels are not a tangent-space normal's x, y and z"
        return usage, f"{reason}, for DirectX" if clue.is_directx else reason
    if len(slots) > 1 and looks.is_gray:  # one value, which cannot be all that the name lists
        slots = OTHER
    is_color = slots[0] in COLOR_SLOTS
    by_channel = list(slots * 3 if len(slots) == 1 else slots)
    if len(by_channel) < 4:
        is_opacity = is_color and clue.alpha_slot in ("", "alpha") and not looks.is_all_clear
        by_channel.append("alpha" if is_opacity else clue.alpha_slot or "other")
    inverted = frozenset({"roughness"} if "gloss" in by_channel else ())
    usage = Usage(tuple(frozenset({slot.replace("gloss", "roughness")}) for slot in by_channel), inverted)
    if by_channel[ALPHA] == "alpha" and is_color and looks.has_alpha:
        return replace(usage, mask_channel=ALPHA, hides_clear=looks.is_flat_where_clear), reason
    if slots == ("alpha",):
        return replace(usage, mask_channel=GREEN), reason
    return usage, reason

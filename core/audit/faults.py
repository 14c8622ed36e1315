"""What is wrong with a texture, in words that say what to do."""

import math
from typing import Any, NamedTuple

from ..render.bleed import Bleed
from ..scene.slots import COLOR_SLOTS
from ..texture.mips.transfer import as_rgba
from ..texture.mips.transparency import coverage
from .case import Case

DISSOLVED = 0.7  # of the first level's coverage
SHIMMERS = 3.0  # in 1/255
UNVIEWED_LEVEL = 2  # without views, these levels are taken to be read


class Fault(NamedTuple):
    kind: str
    message: str
    figures: dict[str, Any]


def coarsest_read(case: Case, has_views: bool) -> int:
    return min(case.coarsest if has_views else UNVIEWED_LEVEL, case.texture.level_count - 1)


def _wrong_tag(case: Case) -> Fault | None:
    slots = case.source.usage.color_slots
    if case.texture.srgb and slots and not slots & (COLOR_SLOTS | {"other"}):
        message = f"It feeds {', '.join(sorted(slots))} but is tagged sRGB. Set its color space to Non-Color"
        return Fault("wrong-tag", message, {})
    return None


def _distance_of(case: Case, level: int) -> float | None:
    """Where a surface seen face-on starts to blend into this level."""
    density, camera = case.density_at(50), case.evidence.view.camera if case.evidence else None
    if not (density and camera and camera.is_perspective and level):
        return None
    return float(2 ** (level - 1) * camera.projection[0, 0] * camera.width / 2 / density)


def _onset(case: Case, level: int) -> str:
    distance = _distance_of(case, level)
    return f"from level {level}" + (f", about {distance:.3g} m away" if distance else "")


def _bleed(case: Case, bleed: Bleed, coarsest: int) -> Fault:
    # A tap at an island's edge reaches one and a half of its level's texels.
    padding, count = math.ceil(1.5 * 2**coarsest), bleed.island_count
    message = (
        f"Foreign color reaches {count} UV island{'s' * (count > 1)} {_onset(case, bleed.level)}. "
        f"Pad the islands by {padding} texels to keep them clean down to level {coarsest}"
    )
    return Fault(
        "bleed", message, {"level": bleed.level, "distance": _distance_of(case, bleed.level), "padding": padding}
    )


def _dissolve(case: Case, coarsest: int) -> Fault | None:
    recipe = case.recipe
    if recipe is None or not recipe.meaning.mask_channels:
        return None
    levels = case.texture.chain().levels[: coarsest + 1]
    shares = [
        coverage(as_rgba(each)[..., recipe.meaning.mask_channels[0]], recipe.meaning.cutoff)
        for each in levels
        if each.size >= 64
    ]
    level = next((index for index, share in enumerate(shares) if share < DISSOLVED * shares[0]), None)
    if level is None:
        return None
    message = (
        f"With plain mips its coverage falls from {shares[0]:.0%} to {shares[level]:.0%} {_onset(case, level)}. "
        "Export it with Mipscope, or have the engine preserve coverage"
    )
    return Fault(
        "dissolve", message, {"level": level, "distance": _distance_of(case, level), "coverage": shares[level]}
    )


def _shimmer(case: Case) -> Fault | None:
    flicker = case.errors.get("shimmer", 0)
    if flicker < SHIMMERS:
        return None
    remedy = (
        "Sample it linearly, with mips" if case.source.usage.closest else "Soften its finest detail, or raise the bias"
    )
    return Fault(
        "shimmer", f"It flickers by {flicker:.1f}/255 when the view moves half a pixel. {remedy}", {"flicker": flicker}
    )


def faults_of(case: Case, verdict: str, bleed: Bleed | None, coarsest: int) -> list[Fault]:
    if case.fault:
        return [Fault("missing", case.fault, {})]
    too_small = verdict in ("too-small", "mixed") and (case.closest_lod or 0) < -1 and not case.dropped
    found = [
        Fault("too-small", f"A texel spans {2 ** -(case.closest_lod or 0):.1f} pixels up close. Enlarge or tile it", {})
        if too_small
        else None,
        *(Fault("unmeasurable", f"{why[0].upper()}{why[1:]}", {}) for why in case.obstacles),
        _wrong_tag(case),
        bleed and _bleed(case, bleed, coarsest),
        _dissolve(case, coarsest),
        _shimmer(case),
    ]
    return [fault for fault in found if fault]

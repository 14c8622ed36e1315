"""Moves and inverts channels, so that each value lies where the engine's standard material reads it. None is lost."""

from dataclasses import dataclass

from ..base.arrays import Array
from ..scene.slots import ALPHA, CHANNEL_NAMES, GREEN
from ..texture.mips.transfer import as_rgba, full_scale
from .looks import Looks
from .meaning import Meaning
from .settings import ExportSettings

IN_PLACE = 0, 1, 2, 3


@dataclass(frozen=True)
class Swizzle:
    origins: tuple[int, ...] = IN_PLACE  # the image's channel that each of the file's holds
    inverted: frozenset[int] = frozenset()  # of the file's channels

    def apply(self, pixels: Array) -> Array:
        if self == Swizzle():
            return pixels
        moved = as_rgba(pixels)[..., self.origins]
        for channel in self.inverted:
            moved[..., channel] = full_scale(moved.dtype) - moved[..., channel]
        is_opaque = pixels.shape[2] % 2 and self.origins[ALPHA] == ALPHA
        return moved[..., :3].copy() if is_opaque else moved.copy(order="C")

    @property
    def inverse(self) -> "Swizzle":
        places = tuple(self.origins.index(channel) for channel in IN_PLACE)
        return Swizzle(places, frozenset(self.origins[channel] for channel in self.inverted))

    def describe(self) -> str:
        changes = []
        for channel, origin in enumerate(self.origins):
            if channel in self.inverted:
                changes.append(f"{CHANNEL_NAMES[channel]} holds its {CHANNEL_NAMES[origin]}, inverted")
            elif origin != channel:
                changes.append(f"{CHANNEL_NAMES[channel]} holds its {CHANNEL_NAMES[origin]}")
        return "; ".join(changes)


def _for_gray(meaning: Meaning, settings: ExportSettings) -> Swizzle:
    """A gray value lies in red, green and blue alike, so it can only be the wrong way round."""
    slots, reads = meaning.usage.color_slots, settings.platform.reads
    if slots and slots <= meaning.usage.inverted and all(reads.get(slot, ALPHA) != ALPHA for slot in slots):
        return Swizzle(inverted=frozenset(range(3)))
    return Swizzle()


def _for_packed(meaning: Meaning, settings: ExportSettings) -> Swizzle:
    usage, preset = meaning.usage, settings.platform
    origins: dict[int, int] = {}
    inverted = set()
    for slot in sorted(usage.all_slots & preset.reads.keys()):
        feeding = [channel for channel in IN_PLACE if slot in usage.slots[channel]]
        wanted = preset.reads[slot]
        if feeding == [ALPHA] and (not meaning.has_alpha or (slot == "alpha" and usage.color_slots)):
            continue
        if len(feeding) != 1 or wanted in origins or feeding[0] in origins.values():
            return Swizzle()  # no order of these channels suits the engine
        origins[wanted] = feeding[0]
        if (slot in usage.inverted) != (slot in preset.reads_inverted):
            inverted.add(wanted)
    # The rest stay in place where they can, and otherwise take the places that were freed.
    origins |= {channel: channel for channel in IN_PLACE if channel not in origins and channel not in origins.values()}
    displaced = iter([channel for channel in IN_PLACE if channel not in origins.values()])
    return Swizzle(
        tuple(origins[each] if each in origins else next(displaced) for each in IN_PLACE), frozenset(inverted)
    )


def swizzle_for(meaning: Meaning, settings: ExportSettings, looks: Looks) -> Swizzle:
    if meaning.role == "normal":
        is_directx = "normal" in meaning.usage.inverted
        return Swizzle(inverted=frozenset({GREEN})) if is_directx != settings.flip_green else Swizzle()
    if meaning.role not in ("data", "cutout") or meaning.is_color:
        return Swizzle()
    if not settings.platform.reads:
        return Swizzle()
    if looks.is_grayish and len(meaning.usage.color_slots) == 1:
        return _for_gray(meaning, settings)
    return _for_packed(meaning, settings)

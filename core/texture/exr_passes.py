"""Sorts an EXR's channels by name into layers and passes, numbered as Blender's menus list them.

A channel is called layer.pass.letter, where the layer, or the layer and the pass, may be left out.
"""

from collections.abc import Sequence
from typing import NamedTuple

# Blender lists its own passes first, in this order, and then the others by name. Version 5 renamed them.
_LIGHT = "Direct", "Indirect", "Color"
OWN_PASSES = {
    4: (
        *("Combined", "Depth", "Shadow", "AO", "Normal", "Vector", "IndexOB", "UV", "Mist", "Emit", "Env", "IndexMA"),
        *(lobe + light[:3] for lobe in ("Diff", "Gloss", "Trans", "Subsurface") for light in _LIGHT),
    ),
    5: (
        *("Combined", "Depth", "Shadow", "Ambient Occlusion", "Normal", "Vector", "Object Index", "UV", "Mist"),
        *("Emission", "Environment", "Material Index"),
        *(f"{lobe} {light}" for lobe in ("Diffuse", "Glossy", "Transmission", "Subsurface") for light in _LIGHT),
    ),
}
LETTERS = {"RED": "R", "GREEN": "G", "BLUE": "B", "ALPHA": "A"}


class PassChoice(NamedTuple):
    layer: int = 0
    place: int = 0  # within the layer
    blender: int = 5  # the major version that numbered them


class Pass(NamedTuple):
    name: str
    part: int
    channels: tuple[int | None, ...]  # the part's that give gray or RGB, then alpha if any; None reads as 0


def _split(channel: str, has_vector: bool) -> tuple[str, str, str]:
    """Return a channel's layer, pass and letter."""
    rest, _, last = channel.rpartition(".")
    layer, _, name = rest.rpartition(".")
    letter = LETTERS.get(last.upper(), last.upper())
    if name:
        return layer, name, letter
    if letter == "Z" and not has_vector:
        return "", "Depth", letter
    return "", "Combined" if letter in tuple("RGBAVXYZ") else last, letter


def _arranged(found: dict[str, int]) -> tuple[int | None, ...]:
    """Put one pass's channels, given by letter, in the order of gray or RGB, and alpha."""
    if len(found) == 1:
        return tuple(found.values())
    alpha = (found["A"],) if "A" in found else ()
    for letters in "RGB", "XYZ", "UVA":
        if sum(letter in found for letter in letters) > 1 and letters[0] in found:
            return *(found.get(letter) for letter in letters), *(() if "A" in letters else alpha)
    colors = [index for letter, index in found.items() if letter != "A"]
    if "Y" in found or len(colors) == 1:
        return found.get("Y", colors[0]), *alpha
    if found.keys() & set("RGB"):
        return *(found.get(letter) for letter in "RGB"), *alpha
    return *[*colors, None][:3], *alpha


def choose_pass(parts: Sequence[tuple[str, Sequence[str]]], choice: PassChoice) -> Pass:
    """`parts` are each part's name and its channels' names. A choice that the file lacks gives the first."""
    layers: dict[str, dict[str, tuple[int, dict[str, int]]]] = {}
    for part, (title, channels) in enumerate(parts):
        has_vector = {"X", "Y", "Z"} <= {channel.upper() for channel in channels}
        for channel in sorted(channels):  # the file's own order, which the library changes
            needs_title = len(parts) > 1 and not channel.startswith(f"{title}.")
            layer, name, letter = _split(f"{title}.{channel}" if needs_title else channel, has_vector)
            home, found = layers.setdefault(layer, {}).setdefault(name, (part, {}))
            if home == part:
                found[letter] = channels.index(channel)
    layer = list(layers)[choice.layer if choice.layer < len(layers) else 0]
    own = OWN_PASSES[min(choice.blender, max(OWN_PASSES))]
    names = sorted(layers[layer], key=lambda name: (own.index(name) if name in own else len(own), name))
    name = names[choice.place if choice.place < len(names) else 0]
    part, found = layers[layer][name]
    return Pass(f"{layer}.{name}" if layer else name, part, _arranged(found))

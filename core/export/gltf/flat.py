"""Replaces a map of one color by its material's factors, which cost no texture at all."""

from functools import cache

import numpy as np

from ...base.arrays import Array
from ...base.errors import InputError
from ...texture.image_reading import read_pixels
from ...texture.mips.transfer import as_rgba, full_scale, srgb_to_linear
from .document import Document, Json
from .motion import animated_materials
from .slots import Slot, image_of, slots_of

SPREAD = 2.5 / 255  # the values of a flat channel differ by no more than a JPEG's rounding


def _times(holder: Json, name: str, default: list[float], values: Array) -> Json | None:
    factor = holder.get(name, default if len(default) > 1 else default[0])
    numbers = factor if isinstance(factor, list) else [factor]
    if len(numbers) != len(default) or not all(type(each) in (int, float) and abs(each) < 1e30 for each in numbers):
        return None
    product = [round(float(each * value), 6) for each, value in zip(numbers, values, strict=True)]
    return {name: product if len(product) > 1 else product[0]}


def _factors(slot: Slot, material: Json, low: Array, high: Array) -> Json | None:
    """What stands for a map whose RGBA values lie between `low` and `high`. None if nothing can."""
    value, is_flat, holder = (low + high) / 2, high - low <= SPREAD, slot.holder
    if slot.name == "baseColorTexture":
        is_opaque = material.get("alphaMode", "OPAQUE") == "OPAQUE"
        if is_flat[:3].all() and (is_opaque or low[3] == high[3]):
            color = np.append(srgb_to_linear(value[:3]), 1 if is_opaque else value[3])
            return _times(holder, "baseColorFactor", [1, 1, 1, 1], color)
    if slot.name == "emissiveTexture" and (low == high)[:3].all():  # its strength can make any difference show
        return _times(holder, "emissiveFactor", [0, 0, 0], srgb_to_linear(value[:3]))
    if slot.name == "metallicRoughnessTexture" and is_flat[1:3].all():
        roughness = _times(holder, "roughnessFactor", [1], value[1:2])
        metallic = _times(holder, "metallicFactor", [1], value[2:3])
        return roughness | metallic if roughness and metallic else None
    if slot.name == "occlusionTexture" and low[0] >= 1 - SPREAD / 2:
        return {}
    if slot.name == "normalTexture" and np.abs([low[:2] - 0.5, high[:2] - 0.5]).max() <= SPREAD / 2:
        return {}
    return None


def replace_flat_maps(document: Document, images: set[int]) -> set[int]:
    """Of these images, replace those that factors can stand for in every use, and return them."""

    @cache
    def extremes(image: int) -> tuple[Array, Array]:
        pixels = read_pixels(bytes(document.images[image].data), document.image_name(image))
        planes = np.moveaxis(pixels, 2, 0)
        both = np.array([[plane.min() for plane in planes], [plane.max() for plane in planes]], pixels.dtype)
        low, high = as_rgba(both[None])[0] / full_scale(pixels.dtype)
        return low, high

    changes: dict[int, list[tuple[Slot, Json]]] = {image: [] for image in images}
    animated = animated_materials(document)
    for slot in slots_of(document.json):
        image = image_of(document, slot)
        if image not in changes:
            continue
        try:
            factors = _factors(slot, document.array("materials")[slot.material], *extremes(image))
        except InputError:  # the audit will name it
            factors = None
        if factors is None or slot.material in animated:
            del changes[image]
        else:
            changes[image].append((slot, factors))
    for slot, factors in (change for own in changes.values() for change in own):
        del slot.holder[slot.name]
        slot.holder.update(factors)
    return set(changes)

"""Pixels as runs: stretches of one row that show one triangle. A patch is the runs of one material.

Whatever is computed for a patch is a flat array with one entry a pixel, in the order of its runs.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from ...base.arrays import Array
from ...base.native import simd
from ...base.native.jit import inline, kernel
from ...base.native.simd import WIDE

RUN = np.dtype(
    [
        ("x", np.int32),  # of its first pixel
        ("y", np.int32),
        ("length", np.int32),
        ("triangle", np.int32),
        ("material", np.int32),
        ("nearness", np.float32),  # at its first pixel; -1 once it has won the depth test for good
        ("slope", np.float32),
    ]
)
PATCH_PIXELS = 32768  # enough to outweigh the calls from Python, and few enough to stay in the processor's cache
COPIED_RUNS = 4096  # to copy more into a joint patch takes longer than the calls that it saves
MASK_LANES = 32  # bytes that are looked through at once
GOLDEN_RATIO = 1.618034
RUN_COUNT, PIXEL_COUNT = range(2)  # the columns of the totals by material


@dataclass(frozen=True, eq=False)
class Patch:
    runs: Array
    count: int
    material: int

    def keep(self, mask: Array) -> "Patch":
        """Return the pixels where the (count,) mask is set."""
        # A kept run starts where an old one does, or where the mask turns on.
        turns_on = int(np.count_nonzero(mask[1:] > mask[:-1]))
        kept = np.empty(min(self.count, len(self.runs) + turns_on), RUN)
        padded = np.concatenate([mask, np.zeros(MASK_LANES, bool)]).view(np.uint8)
        return Patch(kept[: _keep(self.runs, padded, kept)], int(np.count_nonzero(mask)), self.material)

    def split(self, pixels: int) -> list["Patch"]:
        """Cut between runs into patches of about this many pixels."""
        if self.count <= pixels:
            return [self]
        ends = np.searchsorted(np.cumsum(self.runs["length"]), range(pixels, self.count, pixels), side="right")
        return [
            Patch(runs, int(runs["length"].sum()), self.material) for runs in np.split(self.runs, ends) if len(runs)
        ]

    def thinned(self, step: int) -> "Patch":
        """One in every so many runs, as a sample. Each takes another place in its turn, lest it follow a pattern."""
        firsts = np.arange(0, len(self.runs), step)
        offsets = (np.arange(len(firsts)) * GOLDEN_RATIO % 1 * step).astype(np.intp)
        runs = self.runs[np.minimum(firsts + offsets, len(self.runs) - 1)]
        return Patch(runs, int(runs["length"].sum()), self.material)

    def pixels(self) -> tuple[Array, Array]:
        """Return each pixel's x and y."""
        lengths = self.runs["length"]
        pixels_before = np.cumsum(lengths) - lengths
        x = np.arange(self.count, dtype=np.int32) + self.per_pixel(self.runs["x"] - pixels_before)
        return x, self.per_pixel(self.runs["y"])

    def places(self, width: int) -> tuple[Array, Array]:
        """Return each pixel's index in a flat picture of this width, and its nearness."""
        places, nearness = np.empty(simd.padded(self.count), np.int32), np.empty(simd.padded(self.count), np.float32)
        _place(self.runs, width, places, nearness)
        return places[: self.count], nearness[: self.count]

    def per_pixel(self, per_run: Array) -> Array:
        return np.repeat(per_run, self.runs["length"])

    def scatter(self, values: Array, image: Array) -> None:
        """Write (count, ...) values into an (H, W, ...) image of the same 4-byte type."""
        words = image.view(np.int32).reshape(*image.shape[:2], -1)
        flat = np.ascontiguousarray(values, image.dtype).view(np.int32).ravel()
        scatter_words(self.runs, flat, words.shape[2], words.reshape(len(image), -1))


@kernel
def _place(runs: Array, width: int, places: Array, nearness: Array) -> None:
    pixel = 0
    for run in runs:
        for offset in range(0, run.length, WIDE):  # what is too much, the next run overwrites
            steps = simd.lane_numbers(WIDE) + offset
            simd.store(places, pixel + offset, steps + (run.y * width + run.x))
            simd.store(nearness, pixel + offset, simd.to_float32(steps) * run.slope + run.nearness)
        pixel += run.length


@inline
def _next_with(mask: Array, value: int, start: int, end: int) -> int:
    """The first entry of a padded mask from `start` on that has this value, or `end`."""
    while start < end:
        found = simd.first_set(simd.load(mask, start, MASK_LANES) == value)
        start += found
        if found < MASK_LANES:
            break
    return min(start, end)


@kernel
def _keep(runs: Array, mask: Array, kept: Array) -> int:
    """Write a run for each stretch of set pixels, and return their number."""
    count = pixel = 0
    for run in runs:
        end = pixel + run.length
        first = _next_with(mask, 1, pixel, end)
        while first < end:
            stop = _next_with(mask, 0, first, end)
            kept[count] = run
            kept[count].x, kept[count].length = run.x + first - pixel, stop - first
            kept[count].nearness = run.nearness + run.slope * (first - pixel)
            count += 1
            first = _next_with(mask, 1, stop, end)
        pixel = end
    return count


@kernel
def scatter_words(runs: Array, values: Array, words: int, image: Array) -> None:
    start = 0
    for run in runs:
        at, length = run.y * image.shape[1] + run.x * words, run.length * words
        if start + length + WIDE <= len(values):
            for step in range(0, length, WIDE):
                simd.store_first(image, at + step, simd.load(values, start + step, WIDE), length - step)
        else:  # a whole vector would reach past the last value
            for step in range(length):
                image[run.y, run.x * words + step] = values[start + step]
        start += length


@inline
def _stretch(runs: Array, start: int) -> tuple[int, int]:
    """Return where the runs of one material from `start` on end, and their pixels."""
    end, pixels, material = start, 0, runs[start].material
    while end < len(runs) and runs[np.uint64(end)].material == material:
        end, pixels = end + 1, pixels + runs[np.uint64(end)].length
    return end, pixels


@kernel
def _sort(runs: Array, totals: Array, ordered: Array) -> None:
    """Counting sort by material. `totals` ends with where each material's runs end, and with its pixels.

    Both passes take a whole stretch of one material at a time, since neighbors mostly share theirs.
    """
    start = 0
    while start < len(runs):
        end, pixels = _stretch(runs, start)
        totals[runs[start].material + 1, RUN_COUNT] += end - start
        totals[runs[start].material, PIXEL_COUNT] += pixels
        start = end
    for material in range(1, len(totals)):  # now the runs before each material: where its own start
        totals[material, RUN_COUNT] += totals[material - 1, RUN_COUNT]
    start = 0
    while start < len(runs):
        material = runs[start].material
        place = totals[material, RUN_COUNT]
        while start < len(runs) and runs[np.uint64(start)].material == material:
            ordered[np.uint64(place)] = runs[np.uint64(start)]
            start, place = start + 1, place + 1
        totals[material, RUN_COUNT] = place


def by_material(runs: Array, material_count: int) -> list[Patch]:
    totals, ordered = np.zeros((material_count + 1, 2), np.int64), np.empty(len(runs), RUN)
    _sort(runs, totals, ordered)
    present = totals[:, PIXEL_COUNT].nonzero()[0]
    patches, start = [], 0
    for material, (end, count) in zip(present.tolist(), totals[present].tolist(), strict=True):
        patches.append(Patch(ordered[start:end], count, material))
        start = end
    return patches


def merged(patches: Iterable[Patch]) -> list[Patch]:
    """Sort by material and join small patches, since each costs a few calls from Python."""
    groups: list[list[Patch]] = []
    room = 0
    for patch in sorted(patches, key=lambda each: each.material):
        size = patch.count if len(patch.runs) < COPIED_RUNS else PATCH_PIXELS
        if not groups or groups[-1][0].material != patch.material or size > room:
            groups.append([])
            room = PATCH_PIXELS
        groups[-1].append(patch)
        room -= size
    return [joined_patch(group) for group in groups]


def joined_patch(patches: Sequence[Patch]) -> Patch:
    """They must be of one material."""
    if len(patches) == 1:
        return patches[0]
    runs = np.concatenate([patch.runs.view(np.int32) for patch in patches]).view(RUN)  # faster than records
    return Patch(runs, sum(patch.count for patch in patches), patches[0].material)

"""What an image's pixels say about it. Questions of likelihood go by a sample; those that risk data, by all texels."""

from functools import cached_property

import numpy as np

from ..base.arrays import Array
from ..base.tasks import spans
from ..scene.slots import ALPHA, BLUE, RED
from ..texture.mips.transfer import as_rgba, color_channels, full_scale

SAMPLE_SIDE = 181  # a prime, so that the sample does not fall in step with a pattern
STRIP_ROWS = 256
HARD_SHARE = 0.6  # of the texels that are there at all, this many are solid in a cut-out
NEARLY_ALL = 0.9
LENGTH_TOLERANCE = 0.1  # of a normal, after JPEG
PHOTO_CORRELATION = 0.6  # between a photograph's channels; packed maps and noise have far less
JPEG_TINT = 3 / 255  # how far from gray a gray picture comes back from a lossy file
FINE_VALUES = 8  # distinct values between the 8-bit ones, before we believe that they matter


class Looks:
    def __init__(self, pixels: Array) -> None:
        self.pixels, self.full = pixels, full_scale(pixels.dtype)

    @cached_property
    def sample(self) -> Array:
        """(n, 4) float32 stored values, with 1 as full scale."""
        rows, columns = (
            np.linspace(0, side - 1, min(side, SAMPLE_SIDE)).astype(np.intp) for side in self.pixels.shape[:2]
        )
        texels = as_rgba(self.pixels[rows][:, columns]).reshape(-1, 4) / np.float32(self.full)
        return np.clip(np.nan_to_num(texels), -1e6, 1e6)

    @property
    def colors(self) -> Array:
        return self.pixels[..., : color_channels(self.pixels.shape[2])]

    @cached_property
    def has_alpha(self) -> bool:
        return self.pixels.shape[2] % 2 == 0 and not self.pixels[..., -1].min() >= self.full

    @cached_property
    def is_gray(self) -> bool:
        if np.ptp(self.sample[:, :3], axis=1).any():
            return False
        return bool((self.colors[..., 1:] == self.colors[..., :1]).all())

    @cached_property
    def is_grayish(self) -> bool:
        return bool(np.ptp(self.sample[:, :3], axis=1).mean() < JPEG_TINT)

    @cached_property
    def is_photo(self) -> bool:
        """In a picture of things, the channels differ, but brighten and darken together."""
        colors = self.sample[:, :3]
        if self.is_grayish or colors.std(axis=0).min() < 1 / 255:
            return False
        return bool(np.corrcoef(colors.T).min() > PHOTO_CORRELATION)

    @cached_property
    def is_within_unit_range(self) -> bool:
        return self.pixels.dtype.kind != "f" or bool(np.all((self.pixels >= 0) & (self.pixels <= 1)))

    @cached_property
    def is_hdr(self) -> bool:
        return self.pixels.dtype.kind == "f" and not np.all(self.colors <= 1)

    @cached_property
    def is_deep(self) -> bool:
        """It has values that 8 bits cannot hold."""
        if self.pixels.dtype == np.uint8:
            return False
        codes = self.sample * 255
        return not self.is_within_unit_range or bool((np.abs(codes - np.rint(codes)) > 1e-3).any())

    @property
    def has_fine_steps(self) -> bool:
        return self.is_deep and len(np.unique(self.sample[:, RED])) >= FINE_VALUES

    def is_hard(self, channel: int) -> bool:
        """The channel is mostly 0 or 1, and has both."""
        values = self.sample[:, channel]
        solid, there = np.count_nonzero(values > 0.95), np.count_nonzero(values > 0.05)
        return bool(solid > 0 and there < len(values) and solid >= HARD_SHARE * there)

    @cached_property
    def is_flat_where_clear(self) -> bool:
        """All texels of alpha 0 have one color, which is what a paint program leaves there."""
        found = None
        for rows in spans(len(self.pixels), STRIP_ROWS):
            clear = self.colors[rows][self.pixels[rows, :, -1] <= 0]
            if len(clear):
                found = clear[0] if found is None else found
                if (clear != found).any():
                    return False
        return True

    @cached_property
    def vectors(self) -> Array:
        return self.sample[:, :3] * 2 - 1

    @cached_property
    def lengths(self) -> Array:
        return np.linalg.norm(self.vectors, axis=1)

    @property
    def is_unit_length(self) -> bool:
        """Careless resizing shortens many normals, but makes none longer."""
        is_typical = abs(np.median(self.lengths) - 1) < LENGTH_TOLERANCE
        return bool(is_typical and np.mean(self.lengths < 1 + LENGTH_TOLERANCE) >= NEARLY_ALL)

    @property
    def points_outward(self) -> bool:
        """As normals do in tangent space, and do not in object space."""
        return bool(np.mean(self.vectors[:, BLUE] > -0.05) >= NEARLY_ALL)

    @property
    def fits_unit_circle(self) -> bool:
        """Red and green could be a normal's x and y."""
        is_swizzled = self.has_alpha and self.is_flat(RED) and abs(self.vectors[0, RED]) > 0.99  # x is in alpha
        return not is_swizzled and bool(np.mean(np.hypot(*self.vectors[:, :2].T) < 1.05) >= NEARLY_ALL)

    def is_centered(self, tolerance: float) -> bool:
        """Red and green are a half on average, as a normal map's slopes cancel out."""
        return bool(np.abs(self.vectors[:, :2].mean(axis=0)).max() < tolerance)

    def is_flat(self, channel: int) -> bool:
        return bool(self.sample[:, channel].std() < 1 / 255)

    @property
    def is_all_clear(self) -> bool:
        return self.has_alpha and not self.sample[:, ALPHA].any() and not self.pixels[..., -1].any()

"""The sampler models. The specifications leave a GPU some freedom; a model is one set of choices.

The plain sampler, the kernels and the viewport's shader all read these records. Importing this module loads no numpy.
"""

from typing import NamedTuple

# A level or a ratio this close to a whole number counts as that number, so that rounding noise does not cost a
# face-on wall a second level or a second tap.
TIE = 1e-4


class Model(NamedTuple):
    """The ratio is the footprint's long side over its short side: how many taps it takes to cover it."""

    ellipse_axes: bool  # the sides are the axes of the pixel's ellipse; otherwise the two derivatives themselves
    whole_ratio: bool  # the ratio is rounded up before it sharpens the level
    taps_a_texel_apart: bool  # a magnified footprint gets no more taps than it is texels long
    ratio_steps: int  # the taps follow the ratio in steps of 1 / this; 0 for no steps
    paired_taps: bool  # taps come in pairs, and the outermost fade in; otherwise all weigh the same

    def for_ewa(self) -> "Model":
        """EWA takes no taps along a line, so its ratio stays as it is."""
        return self._replace(whole_ratio=False, taps_a_texel_apart=False, ratio_steps=0)


MODEL_PARAMETERS = {
    # The axes are Direct3D 11.3's (7.18.11). The rest is fitted to recordings of an NVIDIA H100: see docs/sampler.md.
    "hardware": Model(ellipse_axes=True, whole_ratio=False, taps_a_texel_apart=True, ratio_steps=64, paired_taps=True),
    # The formulas of OpenGL's EXT_texture_filter_anisotropic.
    "textbook": Model(ellipse_axes=False, whole_ratio=True, taps_a_texel_apart=False, ratio_steps=0, paired_taps=False),
}

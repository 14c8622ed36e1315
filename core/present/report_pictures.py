"""The report's pictures: a view before and after under a slider, and crops of it side by side."""

from pathlib import PurePath

import numpy as np
from PIL import Image

from ..audit.losses import Pictures
from ..audit.subject import View
from ..base.arrays import Array
from .markup import Markup, embedded, tag

MARGIN = 24


def view_words(view: View) -> str:
    return f"{view.camera.name}, frame {view.frame}, {PurePath(view.scene).name}"


def _image(packed: Array) -> Image.Image:
    return Image.fromarray(np.ascontiguousarray(packed).view(np.uint8).reshape(*packed.shape, 4)).convert("RGB")


def _around_drawn(packed: Array) -> tuple[slice, slice]:
    is_drawn = packed >> 24 > 0
    rows, columns = (np.flatnonzero(is_drawn.any(axis=axis)) for axis in (1, 0))
    return slice(max(rows[0] - MARGIN, 0), rows[-1] + MARGIN), slice(max(columns[0] - MARGIN, 0), columns[-1] + MARGIN)


def slider(pictures: Pictures) -> Markup:
    box = _around_drawn(pictures.before | pictures.after)
    before, after = _image(pictures.before[box]), _image(pictures.after[box])
    move = "this.parentNode.style.setProperty('--split', this.value + '%')"
    compare = tag(
        "div",
        embedded(before, "With the sources"),
        embedded(after, "As advised", class_="after"),
        tag("span", "Sources"),
        tag("span", "Advice", class_="after-label"),
        tag("input", type="range", min=0, max=100, step=0.1, value=50, oninput=move, aria_label="Where the two meet"),
        class_="compare",
    )
    caption = f"{view_words(pictures.view)}: FLIP {pictures.error:.3f}. Drag across it to compare."
    return tag("figure", compare, tag("figcaption", caption), class_="opening")


def crops(pictures: Pictures) -> Markup:
    """Around a material's worst tile, pixel for pixel."""
    pair = (
        tag("figure", embedded(_image(packed), label), tag("figcaption", label))
        for packed, label in ((pictures.before, "Sources"), (pictures.after, "Advice"))
    )
    place = "Its worst place: pixel {}, {} of ".format(*pictures.middle) + view_words(pictures.view)
    return tag("div", tag("div", *pair, class_="parts"), tag("p", place, class_="faint"))

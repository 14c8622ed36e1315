"""A ramp with its caption, ticks and words."""

import numpy as np
from PIL import Image, ImageDraw

from .catalog import Overlay
from .paint import ramp_table
from .text import FAINT_INK, INK, PAPER, ink_on, write

ASPECT = 0.15


def legend(overlay: Overlay, width: int) -> Image.Image:
    """Return an RGB image; it is blank for an overlay that shows color."""
    height = round(width * ASPECT)
    image = Image.new("RGB", (width, height), PAPER)
    ramp = overlay.ramp
    if ramp is None:
        return image
    pen, size = ImageDraw.Draw(image), height * 0.22
    left, length, top, thickness = round(width * 0.055), round(width * 0.89), round(height * 0.35), round(height * 0.3)
    table = ramp_table(ramp)[:, :3]
    image.paste(Image.fromarray(np.ascontiguousarray(table[None])).resize((length, thickness)), (left, top))
    write(pen, (left, height * 0.17), overlay.unit, size, FAINT_INK, room=length)
    for value, label in ramp.ticks:
        x = left + ramp.position(value) * (length - 1)
        pen.line((x, top + thickness, x, top + thickness * 1.15), INK, max(1, width // 600))
        write(pen, (x, height * 0.85), label, size, anchor="mm")
    for value, word in ramp.words:
        behind = table[round(ramp.position(value) * (len(table) - 1))]

        write(pen, (left + ramp.position(value) * length, top + thickness / 2), word, size, ink_on(behind), "mm")
    return image
